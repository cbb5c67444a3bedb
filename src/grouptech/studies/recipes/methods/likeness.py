"""The recipes that are nearest to one, and those that are all but copies of another."""

from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.studies.recipes.methods.gower import gaps, weights
from grouptech.tables.wide import WideTable

MOST_PAIRS = 1000
# Copies are this near in Gower's distance, and in no column further apart than this share of its range.
_COPY, _WIDEST_GAP = 0.02, 0.05
_SKETCH = 48
_VARIANT, _MOST_VARIANTS, _FEWEST_BASES = 0.005, 12, 15


class Pairs(NamedTuple):
    first: Ints
    second: Ints
    distances: Floats

    def take(self, which: Ints) -> "Pairs":
        return Pairs(self.first[which], self.second[which], self.distances[which])


def column_gaps(table: WideTable, first: Ints, second: Ints) -> Floats:
    """Columns by pairs, from 0 to 1. A blank is as far from a value as two values usually are, and like a blank."""
    found = np.empty((len(table.features), len(first)))
    for own, feature, column in zip(found, table.features, table.values.T, strict=True):
        own[:] = gaps(feature, column, column[first], column[second])
        own[np.isnan(own)] = 0.3 * (np.isnan(column[first]) != np.isnan(column[second]))[np.isnan(own)]
    return found


def nearest(table: WideTable, recipe: int, count: int) -> Pairs:
    others = np.delete(np.arange(len(table.values)), recipe)
    pairs = _measured(table, np.full(len(others), recipe), others)
    return pairs.take(np.argsort(pairs.distances, kind="stable")[:count])


def near_copies(table: WideTable) -> Pairs:
    """Pairs that hardly differ, and are far nearer than neighbours usually are. Each recipe is in one at least."""
    recipes = np.arange(len(table.values))
    twins, thirds = _neighbours(_sketch(table))
    some = recipes[:: 1 + len(recipes) // 2000]
    usual = np.median(_measured(table, some, thirds[some]).distances) if len(recipes) > 8 else np.inf
    keys = np.unique(
        (np.minimum(recipes, twins) * len(recipes) + np.maximum(recipes, twins))[twins != recipes]
    )
    pairs = _measured(table, *np.divmod(keys, len(recipes)))
    close = np.flatnonzero(pairs.distances <= min(_COPY, usual / 3) + 1e-12)
    pairs = pairs.take(close[np.argsort(pairs.distances[close], kind="stable")[:MOST_PAIRS]])
    return pairs.take(
        np.flatnonzero(column_gaps(table, pairs.first, pairs.second).max(axis=0) <= _WIDEST_GAP)
    )


def base_recipes(table: WideTable, settings: Floats, tolerances: Floats) -> Ints:
    """For each recipe, the one that stands for its small cluster of near-copies with like settings, such as shades.

    To predict a variant from its base says nothing about a new recipe. A large cluster is a family that recurs.
    """
    from scipy.sparse import coo_array, csgraph

    recipes = np.arange(count := len(table.values))
    varied = [
        f.type == "numeric" and len(np.unique(c)) > 8
        for f, c in zip(table.features, table.values.T, strict=True)
    ]
    if sum(varied) < 3:
        # In so few columns, recipes coincide by chance.
        return recipes
    sketch = _sketch(table)
    pairs = _measured(table, np.tile(recipes, 2), np.concatenate(_neighbours(sketch)))
    differ = (np.abs(settings[pairs.first] - settings[pairs.second]) > 2 * tolerances).any(axis=1)
    first, second, _distances = pairs.take(np.flatnonzero((pairs.distances <= _VARIANT) & ~differ))
    clusters = csgraph.connected_components(
        coo_array((np.ones(len(first)), (first, second)), (count, count))
    )[1]
    order = np.lexsort((*settings.T, sketch[:, 0]))
    firsts = order[np.unique(clusters[order], return_index=True)[1]]
    bases = np.where(np.bincount(clusters)[clusters] > _MOST_VARIANTS, recipes, firsts[clusters])
    return bases if (bases == recipes).sum() >= _FEWEST_BASES else recipes


def _measured(table: WideTable, first: Ints, second: Ints) -> Pairs:
    scale, distances = weights(table.features), np.empty(len(first))
    for block in np.array_split(np.arange(len(first)), 1 + len(first) * len(scale) // 4_000_000):
        distances[block] = scale @ column_gaps(table, first[block], second[block])
    return Pairs(first, second, distances)


def _sketch(table: WideTable) -> Floats:
    """The recipes in a few random directions, which keep their distances (Johnson and Lindenstrauss, 1984)."""
    rng, size = np.random.default_rng(0), min(_SKETCH, 2 * len(table.features))
    scaled = np.empty(table.values.shape, np.float32, order="F")
    for own, feature, column in zip(scaled.T, table.features, table.values.T, strict=True):
        if feature.type == "nominal":
            own[:] = rng.normal(size=len(feature.levels) + 1)[np.nan_to_num(column, nan=-1).astype(int)]
        else:
            own[:] = np.nan_to_num(gaps(feature, column, column, np.fmin.reduce(column)), nan=-0.3)
    directions = rng.normal(size=(len(table.features), size)) * weights(table.features)[:, None]
    return (scaled @ directions.astype(np.float32)).astype(float)


def _neighbours(points: Floats) -> tuple[Ints, Ints]:
    """Each point's nearest and third nearest, among those beside it in one sort (Hernández and Stolfo, 1995)."""
    order = np.argsort(points[:, 0], kind="stable")
    points = points[order] - points.mean(axis=0)
    squares, step = (points**2).sum(axis=1), int(np.clip(3e6 / len(points), 40, 1000))
    found = np.empty((2, len(points)), np.int64)
    for start in range(0, len(points), step):
        check_cancelled()
        own, near = (
            np.arange(start, min(start + step, len(points))),
            slice(max(start - step, 0), start + 2 * step),
        )
        distances = squares[near] - 2 * points[own] @ points[near].T
        best = own
        for turn in range(3):
            distances[own - start, best - near.start] = np.inf
            best = distances.argmin(axis=1) + near.start
            found[min(turn, 1), order[own]] = order[best]
    return found[0], found[1]
