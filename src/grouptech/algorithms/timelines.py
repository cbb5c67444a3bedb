"""Looking up many groups at many moments at once: the last event of a job, or the length of a queue."""

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.kernels import kernel

_TICKS_PER_HOUR = 100_000
_BITS = 40


def stamps(groups: Ints, hours: Floats) -> Ints:
    """Whole numbers that sort by group and then by time. Infinity is the end of time."""
    ticks = np.clip(np.round(hours * _TICKS_PER_HOUR) + 2 ** (_BITS - 1), 1, 2**_BITS - 1)
    keys: Ints = (groups.astype(np.int64) << _BITS) + ticks.astype(np.int64)
    return keys


class Level:
    """The summed weight of each group's periods that have begun and not yet ended."""

    def __init__(self, groups: Ints, begins: Floats, ends: Floats, weights: Floats | float = 1.0) -> None:
        keys = np.concatenate([stamps(groups, begins), stamps(groups, np.maximum(begins, ends))])
        order = np.argsort(keys, kind="stable")
        weights = np.broadcast_to(weights, len(groups))
        self._keys = keys[order]
        self._levels = np.concatenate([[0], np.cumsum(np.concatenate([weights, -weights])[order])])

    def at(self, groups: Ints, hours: Floats) -> Floats:
        levels: Floats = self._levels[np.searchsorted(self._keys, stamps(groups, hours), "right")]
        # Rounding removes the dust that adding and taking away leaves.
        return np.abs(np.round(levels, 5))

    def time_at_least(self, level: float, groups: int) -> Floats:
        """For each group, the hours for which its level was so high. Every period must have ended."""
        hours = np.diff(self._keys, append=self._keys[-1:]) / _TICKS_PER_HOUR
        return np.bincount(self._keys >> _BITS, hours * (self._levels[1:] >= level), groups).astype(float)


def overtakes(groups: Ints, begins: Floats, ends: Floats) -> Ints:
    """For each period, how many of its group began later and ended sooner."""
    order = np.lexsort((ends, begins, groups))
    counts = np.empty(len(order), np.int64)
    counts[order] = _smaller_after(np.unique(stamps(groups, ends)[order], return_inverse=True)[1])
    return counts


@kernel
def _smaller_after(ranks: Ints) -> Ints:
    """Counted with a binary indexed tree (Fenwick 1994)."""
    tree, counts = np.zeros(len(ranks) + 1, np.int64), np.zeros(len(ranks), np.int64)
    for place in range(len(ranks) - 1, -1, -1):
        node = ranks[place]
        while node > 0:
            counts[place] += tree[node]
            node -= node & -node
        node = ranks[place] + 1
        while node < len(tree):
            tree[node] += 1
            node += node & -node
    return counts


@kernel
def running_max(values: Floats, groups: Ints) -> Floats:
    """Within each run of rows of one group. NaN stays, and is passed over."""
    found, most = values.copy(), -np.inf
    for row in range(len(values)):
        if row and groups[row] != groups[row - 1]:
            most = -np.inf
        if not np.isnan(values[row]):
            found[row] = most = max(most, values[row])
    return found


def spans(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """For every number in each range from `first` to `stop`: which range it is in, and the number."""
    lengths = np.maximum(stop - first, 0)
    owner = np.repeat(np.arange(len(first)), lengths)
    return owner, np.arange(len(owner)) + (first - np.cumsum(lengths) + lengths)[owner]


def rows_by_group(groups: Ints, count: int) -> list[Ints]:
    """The rows of each group from 0 to `count`, in their order."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.searchsorted(groups[order], np.arange(count + 1)))[1:-1]
