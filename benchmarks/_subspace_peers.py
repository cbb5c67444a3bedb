"""Plain versions of CLIQUE and SUBCLU. Each yields its clusters as arrays of rows, lowest dimensions first."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from sklearn.cluster import DBSCAN


def _candidates(found):
    """Apriori: the sorted tuples, one longer, all of whose parts were found."""
    by_prefix = defaultdict(list)
    for key in sorted(found):
        by_prefix[key[:-1]].append(key)
    for keys in by_prefix.values():
        for first, second in combinations(keys, 2):
            joined = (*first, second[-1])
            if all(part in found for part in combinations(joined, len(first))):
                yield joined


def clique(values, intervals, density):
    """Connected grid cells that each hold at least the share `density` of the rows."""
    cells = np.minimum(
        (values - values.min(axis=0)) / np.ptp(values, axis=0) * intervals, intervals - 1
    ).astype(int)
    units = {
        ((c, cell),): np.flatnonzero(cells[:, c] == cell)
        for c in range(cells.shape[1])
        for cell in range(intervals)
    }
    while dense := {unit: rows for unit, rows in units.items() if len(rows) >= density * len(values)}:
        left = set(dense)
        while left:
            connected = [left.pop()]
            for unit in connected:
                for at, (column, cell) in enumerate(unit):
                    beside = {(*unit[:at], (column, cell + step), *unit[at + 1 :]) for step in (-1, 1)} & left
                    connected += beside
                    left -= beside
            yield np.concatenate([dense[unit] for unit in connected])
        units = {}
        for unit in _candidates(dense):
            rows, (column, cell) = dense[unit[:-1]], unit[-1]
            if column != unit[-2][0]:
                units[unit] = rows[cells[rows, column] == cell]


def subclu(values, radius, least):
    """DBSCAN in each subspace, among the rows that the smallest of its parts had clustered."""
    pools = {(column,): [np.arange(len(values))] for column in range(values.shape[1])}
    while pools:
        found = defaultdict(list)
        for subspace, pool in pools.items():
            for rows in pool:
                labels = DBSCAN(radius, min_samples=least).fit_predict(values[np.ix_(rows, subspace)])
                for label in range(labels.max() + 1):
                    found[subspace].append(rows[labels == label])
                    yield found[subspace][-1]
        pools = {
            subspace: min(
                (found[part] for part in combinations(subspace, len(subspace) - 1)),
                key=lambda pool: sum(map(len, pool)),
            )
            for subspace in _candidates(found)
        }
