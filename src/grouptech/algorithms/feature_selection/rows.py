"""An order and groups for a table's rows that follow from their contents, so that shuffling changes nothing."""

import numpy as np

from grouptech.algorithms.feature_selection.binning import Singles
from grouptech.core.arrays import Flags, Floats, Ints

FOLDS = 5
_GROUP_ROWS = 20
_FITTED_ROWS = 4_000
_MOST_COLUMNS = 300
_FEWEST_COLUMNS = 10
"""With fewer, rows that are alike are no copies, and an additive model cannot learn them by heart."""


def content_order(values: Floats, target: Floats) -> Ints:
    """The rows sorted by a hash of their values, then mixed so that equal rows do not stand together."""
    keys = np.zeros(len(target), np.uint64)
    for column in [*values[:, _spaced(values.shape[1])].T, target]:
        keys += np.nan_to_num(column + 0.0, nan=np.pi).view(np.uint64)
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return np.random.default_rng(0).permutation(np.argsort(keys, kind="stable"))


def gathered(values: Floats, rows: Ints, columns: Ints | slice) -> Floats:
    """A copy of these rows of these columns, read along the grain of the table."""
    if values.flags.f_contiguous:
        return values.T[columns].take(rows, axis=1).T
    return values[rows, columns] if isinstance(columns, slice) else values[np.ix_(rows, columns)]


def deal_turns(values: Floats, nominal: Flags, order: Ints) -> Ints:
    """The fold of each row. Snapshots of one order are near copies, and would flatter any model if parted."""
    turns = np.empty(len(order), np.int64)
    columns = np.arange(len(nominal))[_spaced(len(nominal))]
    groups, centres = _k_means(gathered(values, order, columns[~nominal[columns]]))
    islands = _islands(centres)[groups]
    names = gathered(values, order[:_FITTED_ROWS], np.flatnonzero(nominal))
    if _are_small(islands) and not any(_stands_for(own, islands[:_FITTED_ROWS]) for own in names.T):
        groups = islands
    turns[order] = deal_groups(groups) if _are_small(groups) else np.arange(len(order)) % FOLDS
    return turns


def _are_small(groups: Ints) -> bool:
    return bool(np.bincount(groups).max() <= len(groups) / FOLDS)


def _islands(centres: Singles) -> Ints:
    """Single linkage, cut at half the usual distance: k-means slices each order where there are only a few."""
    squares = (centres**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * centres @ centres.T
    near, islands = distances <= np.median(distances) / 4, np.arange(len(centres))
    while ((lowest := np.where(near, islands, islands[:, None]).min(axis=1)) < islands).any():
        islands = lowest
    return islands


def _stands_for(names: Floats, islands: Ints) -> bool:
    """Whether each island has a name of its own. It is then a product that will come again, and no order."""
    codes = np.unique(names, return_inverse=True)[1]
    count, pairs = len(np.unique(islands)), np.unique(codes * (islands.max() + 1) + islands)
    return bool(0.8 * len(pairs) <= min(count, codes.max() + 1))


def deal_groups(groups: Ints) -> Ints:
    """The fold of each row: the largest group first, and each to the emptiest fold."""
    sizes = np.bincount(groups)
    loads, turn_of = np.zeros(FOLDS), np.zeros(len(sizes), np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        turn_of[group] = loads.argmin()
        loads[turn_of[group]] += sizes[group]
    return turn_of[groups]


def _spaced(width: int) -> slice:
    return slice(None, None, -(-width // _MOST_COLUMNS))


def _k_means(values: Floats) -> tuple[Ints, Singles]:
    """Each row's group, and the centres. A few steps of Lloyd's algorithm, on columns scaled by their usual range."""
    ordered = np.sort(values[:1000], axis=0)
    places = np.outer([0.02, 0.5, 0.98], (~np.isnan(ordered)).sum(axis=0)).astype(np.int64)
    low, middle, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0), posinf=0, neginf=0)
    varied = high > low
    if varied.sum() < _FEWEST_COLUMNS:
        return np.zeros(len(values), np.int64), np.zeros((1, 1), np.float32)
    scaled = (values[:, varied] - middle[varied]) / (high - low)[varied]
    points = np.nan_to_num(scaled.clip(-1, 1).astype(np.float32), copy=False)
    centres, sample = points[: np.clip(len(points) // _GROUP_ROWS, 50, 200)], points[:_FITTED_ROWS]
    for _step in range(4):
        groups = _nearest(sample, centres)
        members = (groups == np.unique(groups)[:, None]).astype(np.float32)
        centres = members @ sample / members.sum(axis=1, keepdims=True)
    return _nearest(points, centres), centres


def _nearest(points: Singles, centres: Singles) -> Ints:
    nearest: Ints = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    return nearest
