"""Any table's columns as comparable signals: what each says of the target, and how they correlate."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grouptech.algorithms.feature_selection.binning import (
    BINS,
    GAP,
    Codes,
    Singles,
    bin_columns,
    rescale,
    tally,
)
from grouptech.algorithms.feature_selection.levels import encode_levels
from grouptech.algorithms.feature_selection.rows import gathered
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.running import map_tasks

MOST_SIGNALS = 2_500
"""Only this many of the most informative columns are clustered, since the cost grows with their square."""
_EDGE_ROWS = 1_024
_STRIP = 64
_GRAM_WORK = 8e9


class Coding(NamedTuple):
    """How each column becomes a signal of mean 0 and variance 1: shifted, scaled, limited, binned and rescaled."""

    middles: Floats
    scales: Floats
    limits: Singles
    edges: Singles
    slopes: Singles
    levels: Singles
    lookups: NDArray[np.object_]
    """`LevelMeans` for a column with too many levels to bin; None for any other."""

    def bin(self, values: Floats, out: Singles, codes: Codes) -> None:
        with np.errstate(over="ignore"):
            for start in range(0, len(values), 2_048):
                rows = slice(start, start + 2_048)
                np.multiply(values[rows] - self.middles, self.scales, out=out[:, rows].T, casting="same_kind")
        bin_columns(out, self.limits, self.edges, codes)

    def apply(self, values: Floats) -> Singles:
        """Signals by rows, from rows by columns."""
        out, codes = self.binned(values)
        rescale(out, codes, self.slopes, self.levels)
        return out

    def binned(self, values: Floats) -> tuple[Singles, Codes]:
        values = values.copy("K")
        for j in np.flatnonzero(self.lookups):
            values[:, j] = self.lookups[j].apply(values[:, j])
        out, codes = np.empty(values.shape[::-1], np.float32), np.empty(values.shape[::-1], np.uint8)
        self.bin(values, out, codes)
        return out, codes

    def take(self, columns: Ints) -> "Coding":
        return Coding(*(part[columns] for part in self))  # type: ignore[arg-type]


class Pair(NamedTuple):
    members: Ints
    """Two positions among the signals."""
    gain: float
    """The share of the target's variance that they explain beyond their separate effects."""
    table: Floats
    """What they add to the standardised target, by the bin of each."""


@dataclass(frozen=True)
class Signals:
    rows: int
    information: Floats
    """For every column: its mutual information with the target, less what chance gives."""
    columns: Ints
    """The columns that vary, most informative first. Everything below is in this order."""
    coding: Coding
    correlations: Floats
    relevance: Floats
    """Each signal's correlation with the target."""
    freedom: Floats
    """How many numbers were fitted to the target to make each signal: 1 for a straight line."""
    target_mean: float
    target_scale: float
    pairs: tuple[Pair, ...] = ()
    """Signals that act together, strongest first."""

    @property
    def weights(self) -> Floats:
        """The feature weights of Liu et al. (2021). None is quite zero, so that every cluster has a centre."""
        information = self.information[self.columns]
        weights: Floats = information + 1e-3 * (information.mean() or 1)
        return weights / float(weights.sum())

    @property
    def ridge(self) -> float:
        """What a regression adds to the diagonal of the correlations, which have only about six digits."""
        return 2 / self.rows + 1e-4

    def squared_distances(self) -> Floats:
        """2 (1 - r²), so that a signal and its negative coincide."""
        return 2 * np.maximum(1 - self.correlations**2, 0)

    def pairs_among(self, picks: Ints) -> list[tuple[int, Pair]]:
        """The pairs whose members are both picked, each with the place of its later member."""
        places = [np.flatnonzero(np.isin(picks, pair.members)) for pair in self.pairs]
        return [(int(at[1]), pair) for at, pair in zip(places, self.pairs, strict=True) if len(at) == 2]

    def stepwise_fit(self, picks: Ints) -> tuple[Floats, Floats]:
        """A matrix that turns each pick into what it adds to those before it, and the target's slope on that."""
        correlations = self.correlations[np.ix_(picks, picks)] + self.ridge * np.eye(len(picks))
        news = np.linalg.inv(np.linalg.cholesky(correlations)).astype(np.float64)
        return news, news @ self.relevance[picks]


def profile(values: Floats, target: Floats, nominal: Flags, among: Ints) -> Signals:
    """Measure the columns of `values` (NaN is a gap) against a target that has no gaps, on these rows.

    The first of them set the bins, so their order must be as good as random.
    """
    target = target[among]
    rows, width = len(target), values.shape[1]
    tamed = without_extremes(target)
    mean, scale = float(tamed.mean()), float(tamed.std()) or 1.0
    standard = (tamed - mean) / scale
    bins = int(np.clip((rows / 8) ** 0.5, 2, 16))
    classes = _classes(target, bins)
    signals = np.empty((width, rows), np.float32)

    def measure(strip: slice) -> tuple[NDArray[Any], ...]:
        block, out, named = gathered(values, among, strip), signals[strip], nominal[strip].copy()
        lookups = np.full(len(out), None)
        for j in np.flatnonzero(named):
            if len(np.unique(block[:, j])) >= GAP:
                (lookups[j], block[:, j]), named[j] = encode_levels(block[:, j], standard), False
        coding = _cuts(block, named, bins, lookups)
        codes = np.empty(out.shape, np.uint8)
        joint = np.zeros((len(out), BINS, int(classes.max()) + 1))
        sums, moments = np.zeros((len(out), BINS)), np.zeros((len(out), 3))
        coding.bin(block, out, codes)
        tally(out, codes, standard, classes, joint, sums, moments)
        coding.slopes[:], coding.levels[:], freedom = _shapes(joint.sum(axis=2), sums, moments, named)
        rescale(out, codes, coding.slopes, coding.levels)
        return _information(joint), freedom, np.einsum("ij,j->i", out, standard.astype(np.float32)), *coding

    strips = map_tasks(measure, [slice(j, j + _STRIP) for j in range(0, width, _STRIP)], local=True)
    information, freedom, products, *parts = map(np.concatenate, zip(*strips, strict=True))
    coding = Coding(*parts)
    order = np.lexsort((-np.abs(products), -information))
    columns = order[(coding.levels.any(axis=1) | (coding.slopes != 0))[order]][:MOST_SIGNALS]
    # Reordering the correlations is far cheaper than copying the signals.
    gram = _gram(signals[columns]) if width > MOST_SIGNALS else _gram(signals)[np.ix_(columns, columns)]
    norms = np.sqrt(gram.diagonal())
    gram /= norms
    gram /= norms[:, None]
    relevance = products[columns] / norms / rows**0.5
    return Signals(
        rows, information, columns, coding.take(columns), gram, relevance, freedom[columns], mean, scale
    )


def without_extremes(target: Floats) -> Floats:
    """One mistyped value must not decide which signals matter."""
    low, high = np.quantile(target, [0.01, 0.99], method="nearest")
    return target if low == high else np.clip(target, low - (high - low), high + (high - low))


def _classes(target: Floats, bins: int) -> Codes:
    distinct = np.unique(target)
    edges = distinct if len(distinct) <= bins else np.quantile(target, np.arange(1, bins) / bins)
    return np.unique(np.searchsorted(edges, target), return_inverse=True)[1].astype(np.uint8)


def _cuts(block: Floats, nominal: Flags, bins: int, lookups: NDArray[np.object_]) -> Coding:
    """Bins of equal counts. A value that fills a whole bin, like a level, gets one to itself."""
    ordered = np.sort(block[:_EDGE_ROWS].T, axis=1)
    filled = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    places = np.maximum(filled - 1, 0) * np.arange(bins + 1) // bins
    places[:, [0, -1]] += filled // 100 * [1, -1]
    marks = np.nan_to_num(np.take_along_axis(ordered, places, axis=1), posinf=0, neginf=0)
    middles, extent = marks[:, bins // 2], np.ptp(marks, axis=1)
    scales = 1 / np.where(extent > 0, extent, 1)
    # One mistyped value must not hide a signal: none may lie over twice the usual range from the middle.
    limits = np.where((extent > 0) & ~nominal, 2, 1e12).astype(np.float32)
    cuts = ((marks - middles[:, None]) * scales[:, None]).astype(np.float32)
    edges = np.full((len(cuts), GAP - 1), np.inf, np.float32)
    edges[:, : bins - 1] = cuts[:, 1:-1]
    edges[:, bins : 2 * bins] = np.where(cuts[:, 1:] == cuts[:, :-1], _just_below(cuts[:, 1:]), np.inf)
    for j in np.flatnonzero(nominal):
        column = block[:, j]
        levels = ((np.unique(column[~np.isnan(column)]) - middles[j]) * scales[j]).astype(np.float32)
        edges[j] = np.inf
        edges[j, : len(levels)] = levels
    edges.sort(axis=1)
    edges[:, 1:][edges[:, 1:] == edges[:, :-1]] = np.inf
    edges.sort(axis=1)
    slopes, heights = np.zeros(len(marks), np.float32), np.zeros((len(marks), BINS), np.float32)
    return Coding(middles, scales, limits, edges, slopes, heights, lookups)


def _just_below(values: Singles) -> Singles:
    return np.nextafter(values, np.float32(-np.inf))


def _information(joint: Floats) -> Floats:
    def entropy_sum(counts: Floats) -> Floats:
        sums: Floats = (counts * np.log(np.maximum(counts, 1))).reshape(len(counts), -1).sum(axis=1)
        return sums

    by_bin, by_class = joint.sum(axis=2), joint.sum(axis=1)
    rows = by_bin[0].sum()
    found = (entropy_sum(joint) - entropy_sum(by_bin) - entropy_sum(by_class)) / rows + np.log(rows)
    # The Miller-Madow correction (Miller 1955); without it, the column with the most levels would look best.
    chance = ((by_bin > 0).sum(axis=1) - 1) * (joint.shape[2] - 1) / (2 * rows)
    information: Floats = np.maximum(found - chance, 0).round(12)
    return information


def _shapes(counts: Floats, sums: Floats, moments: Floats, nominal: Flags) -> tuple[Floats, Floats, Floats]:
    """Each column's slope, bin levels and freedom.

    A column stays a straight line, with gaps at its mean, unless it is nominal or the target's mean in each
    bin explains far more: then it becomes those means. So U shapes, fault codes and telling gaps all count.
    """
    rows = counts[0].sum()
    mean = moments[:, 0] / np.maximum(rows - counts[:, GAP], 1)
    variance = np.maximum(moments[:, 1] - mean * moments[:, 0], 0) / rows
    slopes = _inverse_root(variance)
    line = ((moments[:, 2] + mean * sums[:, GAP]) * slopes / rows) ** 2
    # Two rows of the overall mean in every bin keep rare levels from standing out.
    curves = sums / (counts + 2)
    freedom = np.maximum((counts / (counts + 2)).sum(axis=1) - 1, 1)
    excess = (curves * sums).sum(axis=1) - freedom - 4 * np.sqrt(2 * freedom) - 4
    curved = nominal | (excess > 2 * line * rows)
    curves -= (curves * counts).sum(axis=1, keepdims=True) / rows
    curves *= (counts > 0) * _inverse_root((curves**2 * counts).sum(axis=1) / rows)[:, None]
    offsets = np.outer(-mean * slopes, np.arange(BINS) != GAP)
    return (
        np.where(curved, 0, slopes),
        np.where(curved[:, None], curves, offsets),
        np.where(curved, freedom, 1),
    )


def _inverse_root(variance: Floats) -> Floats:
    return np.where(variance > 1e-24, np.maximum(variance, 1e-24) ** -0.5, 0)


def _gram(signals: Singles) -> Floats:
    """Summed over fixed runs of rows, so that the number of threads changes nothing."""
    width, rows = signals.shape
    pieces = (
        1 if width * width * rows < _GRAM_WORK / 20 else 2 * int(1 + width * width * rows // _GRAM_WORK // 2)
    )
    runs = [signals[:, a:b] for a, b in pairwise(rows * i // pieces for i in range(pieces + 1))]
    gram = np.zeros((width, width))
    for first in range(0, pieces, 8):
        for part in map_tasks(lambda run: run @ run.T, runs[first : first + 8], local=True):
            gram += part
    return gram
