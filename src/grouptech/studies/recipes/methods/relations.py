"""Slips that a wide column's limits let through: a value ten times, or a tenth of, what the other columns suggest.

The columns are taken as jointly normal on a log scale, so that each is predicted from whichever others are given.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.studies.recipes.methods.limits import Limits
from grouptech.studies.recipes.methods.profiles import thinned
from grouptech.tables.wide import Feature

_TEN = math.log(10)
_FEWEST, _MOST_RECIPES, _MOST_WIDE, _MOST_OTHERS = 20, 2000, 100, 48
_FOLDS, _BLOCK = 10, 2000
# A slip must be so many times likelier than the value as typed, and more where over this share would be flagged.
_ODDS, _BUDGET = math.log(20), 0.04
_STEP, _REACH = 0.05, 240
RESIDUALS = np.arange(-_REACH, _REACH + 1) * _STEP
_LEAST_BLUR = 0.12
_RIDGE = 2


class Expectation(NamedTuple):
    """Recipes by wide columns."""

    values: Floats
    """What the recipe's other columns suggest."""
    evidence: Floats
    """Above 0 where a slip is suspected."""


@dataclass(frozen=True)
class Terms:
    """Columns as standardised numbers: the log of a quantity, or whether a category has one level."""

    columns: Ints
    levels: Floats
    """NaN for a quantity."""
    shifts: Floats
    """What is added before the log. Where it is 0, a zero counts as a blank."""
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, features: Sequence[Feature], values: Floats, wide: list[int]) -> "Terms":
        """The wide columns, and then the others that correlate most with one of them."""
        entries = np.array([*((index, np.nan, 0) for index in wide), *_others(features, values, wide)])
        columns, levels, shifts = entries.T
        raw = cls(columns.astype(np.int64), levels, shifts, np.zeros(1), np.ones(1))
        logs = raw.points(values)
        centres, scales = np.nanmean(logs, axis=0), np.nanstd(logs, axis=0)
        points = np.nan_to_num((logs - centres) / scales)
        ties = np.abs(points[:, len(wide) :].T @ points[:, : len(wide)]).max(axis=1) / len(points)
        best = np.argsort(-ties.round(9), kind="stable")[: min(_MOST_OTHERS, len(points) // 5)]
        kept = np.append(np.arange(len(wide)), len(wide) + best[ties[best] > 2 / len(points) ** 0.5])
        return cls(raw.columns[kept], levels[kept], shifts[kept], centres[kept], scales[kept])

    def points(self, values: Floats) -> Floats:
        own = values[:, self.columns]
        logs = np.log(own + self.shifts, out=np.full(own.shape, np.nan), where=own + self.shifts > 0)
        terms = np.where(np.isnan(self.levels) | np.isnan(own), logs, own == self.levels)
        return (terms - self.centres) / self.scales


@dataclass(frozen=True)
class Relations:
    terms: Terms
    precision: Floats
    """The inverse of the terms' correlations."""
    densities: Floats
    """Wide columns by `RESIDUALS`: the log density of the logs of value / expectation, on held-out recipes."""
    thresholds: Floats
    """Wide columns by too small and too large: the log likelihood ratio above which a slip is suspected."""

    @classmethod
    def of(
        cls, features: Sequence[Feature], values: Floats, limits: Limits, far: Flags
    ) -> "Relations | None":
        """None if the limits catch every slip. The `far` recipes are flagged already."""
        values = values[thinned(np.flatnonzero(~far), _MOST_RECIPES)]
        wide = [
            index
            for index, (feature, column) in enumerate(zip(features, values.T, strict=True))
            if (feature.type, feature.source) == ("numeric", "column")
            and _is_wide(column, limits.low[:, index].min(), limits.high[:, index].max())
        ][:_MOST_WIDE]
        if not wide:
            return None
        terms = Terms.of(features, values, wide)
        found = cls(terms, np.eye(len(terms.columns)), np.empty((len(wide), 0)), np.empty((len(wide), 2)))
        points, odds = found._points(values), np.zeros((len(values), len(wide)))
        # The table's own slips would blur the relations, so each round leaves out those of the last.
        for _round in range(3):
            found, residuals, stretches = found._refitted(points, odds > _ODDS)
            for term, (own, stretch) in enumerate(zip(residuals.T, stretches.T, strict=True)):
                odds[:, term], found.thresholds[term] = _tested(own, stretch)
        spare = max(_BUDGET - far.mean(), _BUDGET / 3)
        # Each column is one more chance of a false alarm.
        threshold = max(
            _ODDS, math.log(4 * len(wide)), np.quantile(odds.max(axis=1), 1 - spare, method="higher")
        )
        # A plain slip must not vouch for itself or the next; a doubtful one may be the tail of the sound values.
        sound = np.where(odds > threshold + _TEN, np.nan, residuals / stretches)
        densities = np.array([_log_density(own) for own in sound.T])
        return replace(found, densities=densities, thresholds=np.maximum(found.thresholds, threshold))

    @property
    def wide(self) -> Ints:
        return self.terms.columns[: len(self.densities)]

    def expect(self, values: Floats) -> Expectation:
        expected, evidence = np.empty((2, len(values), len(self.wide)))
        for start in range(0, len(values), _BLOCK):
            check_cancelled()
            rows = slice(start, start + _BLOCK)
            residuals, stretches = self._residuals(self._points(values[rows]))
            expected[rows] = values[rows, self.wide] / np.exp(residuals)
            for term, (own, stretch) in enumerate(zip(residuals.T, stretches.T, strict=True)):
                threshold = self.thresholds[term, (own > 0).astype(int)]
                evidence[rows, term] = _odds(self.densities[term], own, stretch) - threshold
        return Expectation(expected, evidence)

    def _points(self, values: Floats) -> Floats:
        points = self.terms.points(values)
        # A rare material or level must not decide alone.
        others = points[:, len(self.wide) :]
        np.clip(others, -4, 4, out=others)
        return points

    def _refitted(self, points: Floats, slips: Flags) -> tuple["Relations", Floats, Floats]:
        """One step of EM, with the `slips` as blanks; and the held-out residuals and their stretches."""
        sound = points.copy()
        sound[:, : len(self.wide)][slips] = np.nan
        filled, doubts = _completed(sound, self.precision, 0)[0], np.isnan(sound) / self.precision.diagonal()

        def fitted(rows: Flags) -> Relations:
            scatter = filled[rows].T @ filled[rows] + np.diag(doubts[rows].sum(axis=0) + _RIDGE)
            return replace(self, precision=np.linalg.inv(scatter / rows.sum()))

        folds = np.lexsort(points.T.round(9)).argsort() % _FOLDS
        residuals, stretches = np.empty((2, *slips.shape))
        for own in folds == np.arange(_FOLDS)[:, None]:
            residuals[own], stretches[own] = fitted(~own)._residuals(points[own])
        return fitted(folds >= 0), residuals, stretches

    def _residuals(self, points: Floats) -> tuple[Floats, Floats]:
        """The log of value / expectation, and how many times wider than usual the recipe's blanks make its spread."""
        count = len(self.wide)
        filled, certainty = _completed(points, self.precision, count)
        certainty[np.isnan(points[:, :count])] = np.nan
        residuals = filled @ self.precision[:, :count] / certainty * self.terms.scales[:count]
        return residuals, np.sqrt(self.precision.diagonal()[:count] / certainty)


def _is_wide(column: Floats, low: float, high: float) -> bool:
    used = column[column > 0]
    if len(used) < _FEWEST or (column < 0).any() or used.min() == used.max():
        return False
    return bool(10 * used.min() <= high or used.max() / 10 >= low)


def _others(
    features: Sequence[Feature], values: Floats, wide: list[int]
) -> Iterator[tuple[int, float, float]]:
    for index, (feature, column) in enumerate(zip(features, values.T, strict=True)):
        filled = column[~np.isnan(column)]
        if index in wide or len(filled) < _FEWEST or (least := filled.min()) == filled.max():
            continue
        if feature.type == "nominal":
            yield from (
                (index, float(level), 0) for level in np.flatnonzero(np.bincount(filled.astype(int)) >= 5)
            )
        else:
            yield index, np.nan, 0 if least > 0 else np.quantile(filled[filled > least], 0.25) - 2 * least


def _completed(points: Floats, precision: Floats, count: int) -> tuple[Floats, Floats]:
    """The points with each blank at its expectation, and the precision that is left to the first `count` terms."""
    blank, filled = np.isnan(points), np.nan_to_num(points)
    certainty, sizes = np.zeros((len(points), 1)) + precision.diagonal()[:count], blank.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        gaps = np.nonzero(blank[rows])[1].reshape(-1, size)
        spread, ties = np.linalg.inv(precision[gaps[:, :, None], gaps[:, None, :]]), precision[gaps, :count]
        pulls = np.take_along_axis(filled[rows] @ precision, gaps, axis=1)
        filled[rows[:, None], gaps] = -(spread @ pulls[:, :, None])[:, :, 0]
        certainty[rows] -= (ties * (spread @ ties)).sum(axis=1)
    return filled, certainty


def _log_density(residuals: Floats) -> Floats:
    """A kernel of Student's t around each residual. Unlike one bell, their sum knows skew and second set points."""
    known = residuals[~np.isnan(residuals)]
    blur = max(_LEAST_BLUR, 0.75 * float(np.median(np.abs(known))))
    counts = np.bincount(
        np.round(known / _STEP).clip(-_REACH, _REACH).astype(int) + _REACH, minlength=len(RESIDUALS)
    )
    kernel = (1 + (np.arange(-2 * _REACH, 2 * _REACH + 1) * _STEP / blur) ** 2 / 4) ** -2.5
    density: Floats = np.log(np.convolve(kernel, counts, "valid"))
    return density


def _odds(density: Floats, residuals: Floats, stretches: Floats, own: float = 0) -> Floats:
    """The log likelihood ratio of a slip. `own` is what the residual itself adds to the density."""
    typed, *mended = (
        np.interp((residuals + step) / stretches, RESIDUALS, density) for step in (0, _TEN, -_TEN)
    )
    odds: Floats = np.maximum(*mended) - np.log(np.maximum(np.exp(typed) - own, 1e-9))
    return np.nan_to_num(odds)


def _tested(residuals: Floats, stretches: Floats) -> tuple[Floats, Floats]:
    """Each residual's odds without its own say, and the thresholds for values that are too small and too large.

    Where not even a typical slip stands out, the few alarms would all be chance, and none is raised.
    """
    residuals = np.round(residuals / stretches / _STEP) * _STEP * stretches
    density, given = _log_density(residuals / stretches), ~np.isnan(residuals)
    typical = [np.median(_odds(density, residuals + step, stretches)[given]) for step in (-_TEN, _TEN)]
    thresholds = np.where(np.greater(typical, _ODDS), _ODDS, np.inf)
    is_judged = np.isfinite(thresholds)[(residuals > 0).astype(int)]
    return _odds(density, residuals, stretches, own=1) * is_judged, thresholds
