"""The settings that recipes need, and the one set that suits most of a group."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.tables.wide import WideTable

_WINDOWS, _DIMENSIONS = 24, 12
_FURTHEST = 20
_SLACK = 1 + 1e-9


@dataclass(frozen=True)
class Targets:
    values: Floats
    """Recipes by settings. NaN is a setting that is not known."""
    tolerances: Floats
    """0 for a choice, which must be met exactly."""

    @classmethod
    def of(cls, settings: WideTable, tolerances: Mapping[str, float]) -> "Targets":
        names = [feature.name for feature in settings.features]
        columns = [names.index(name) for name in tolerances]
        return cls(settings.values[:, columns], np.array(list(tolerances.values()), float))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, recipes: Ints | Flags) -> "Targets":
        return replace(self, values=self.values[recipes])

    def best_set(self) -> Floats:
        return np.array([set_value(*pair) for pair in zip(self.values.T, self.tolerances, strict=True)])

    def suited_by(self, sets: Floats, share: float = 1) -> Flags:
        """Whether each recipe has all its known settings within that `share` of their tolerance."""
        near = np.abs(self.values - sets) <= self.tolerances * share * _SLACK
        return np.asarray((near | np.isnan(self.values)).all(axis=-1))

    def missed_by(self, sets: Floats) -> Floats:
        """How far off each recipe's worst setting is, in tolerances on a log scale."""
        gaps = np.nan_to_num(np.abs(self.values - sets)) / (self.tolerances + 1e-100)
        misses: Floats = np.log1p(np.minimum(gaps.max(axis=-1), _FURTHEST))
        return misses

    def embedded(self) -> Floats:
        """Points whose squared error is the Brier score for "this value would do", over a grid of values.

        Unlike the settings' own squared error, it ignores what the tolerance forgives, and cannot be led by
        a few extreme recipes. The clipped setting is added, so that broad trends are cut first.
        """
        parts = []
        for column, tolerance in zip(self.values.T, self.tolerances, strict=True):
            filled = column[~np.isnan(column)]
            if not len(filled):
                continue
            if tolerance:
                grid = np.unique(np.quantile(filled, (np.arange(_WINDOWS) + 0.5) / _WINDOWS, method="lower"))
                windows = np.clip(1.5 - np.abs(column[:, None] - grid) / tolerance, 0, 1)
                windows /= np.maximum(np.linalg.norm(windows, axis=1, keepdims=True), 1)
                low, high = np.quantile(filled, [0.06, 0.94])
                trend = np.clip(column, low - 2 * tolerance, high + 2 * tolerance)
                part = np.column_stack([windows, trend / max(np.nanstd(trend), tolerance)])
            else:
                part = np.where(np.isnan(column)[:, None], np.nan, column[:, None] == np.unique(filled))
            parts.append(np.nan_to_num(part - np.nanmean(part, axis=0)))
        points = np.hstack([np.zeros((len(self), 1)), *parts])
        main: Floats = points @ np.linalg.eigh(points.T @ points)[1][:, -_DIMENSIONS:]
        return main


def set_value(column: Floats, tolerance: float) -> float:
    """The median, moved only where that brings all recipes, or clearly more of them, within the tolerance."""
    own = np.sort(column[~np.isnan(column)])
    if not len(own):
        return np.nan
    if not tolerance:
        return float(np.bincount(own.astype(int)).argmax())
    median = (own[len(own) // 2] + own[(len(own) - 1) // 2]) / 2
    if own[-1] - own[0] <= 2 * tolerance * _SLACK:
        return float(min(max(median, own[-1] - tolerance), own[0] + tolerance))
    ends = np.searchsorted(own, own + 2 * tolerance * _SLACK, "right")
    held = ends - np.arange(len(own))
    firsts = np.flatnonzero(held == held.max())
    options = np.clip(median, own[ends[firsts] - 1] - tolerance, own[firsts] + tolerance)
    moved = options[np.abs(options - median).argmin()]
    before, after = (np.abs(own - value) <= tolerance * _SLACK for value in (median, moved))
    # McNemar's test: the best window of a small sample is partly luck.
    return float(moved if after.sum() - before.sum() > 1.2 * np.sqrt((after != before).sum()) else median)
