"""Which groups of cells to measure as partial conversions.

The choice never looks at the user's costs. A workbook with an edited cost then holds the same options as a new run.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from grouptech.core.arrays import Floats
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.methods.money import Changes, appraise

MOST_GROUPS = 25
"""As many as five cells have."""
_DRAWS = 2000


def groups_to_measure(pilots: Sequence[Changes], whole: Changes) -> list[tuple[int, ...]]:
    """Places in `pilots`: every group of two or more short of the whole, or else the most promising."""
    count = len(pilots)
    if 2**count - count - 2 <= MOST_GROUPS:
        return [group for size in range(2, count) for group in combinations(range(count), size)]
    return sorted(_least_regret(pilots, whole), key=lambda group: (len(group), group))


def _least_regret(pilots: Sequence[Changes], whole: Changes) -> list[tuple[int, ...]]:
    """Greedy cover of random costs: each next group adds most to the best option so far, summed over the draws.

    A group is estimated as the sum of its cells, and its share by pairs of what the whole differs from that sum.
    """
    worth, count = _random_worths([*pilots, whole]), len(pilots)
    alone, together = worth[:, :-1], worth[:, -1]
    allowed = np.array([pilot.allowed > 0 for pilot in pilots])
    # Neither the cells that were not tried, nor an overload, say what the tried ones do to each other.
    comparable = whole.cells == count and whole.allowed
    per_pair = (together - alone.sum(axis=1)) / (count * (count - 1)) * comparable
    places = np.where(allowed, -alone, np.inf).argsort(axis=1).argsort(axis=1)
    sizes = np.arange(2, min(allowed.sum(), whole.cells - 1) + 1)
    if not len(sizes):
        return []
    leading = places[:, None, :] < sizes[:, None]
    estimates = (leading * alone[:, None, :]).sum(axis=2) + np.outer(per_pair, sizes * (sizes - 1))
    groups = np.unique(leading[np.arange(len(worth)), estimates.argmax(axis=1)], axis=0)
    sizes = groups.sum(axis=1)
    estimates = alone @ groups.T + np.outer(per_pair, sizes * (sizes - 1))
    best, chosen = (worth * [*allowed, whole.allowed]).max(axis=1, initial=0), list[tuple[int, ...]]()
    while len(chosen) < MOST_GROUPS and (gains := (estimates - best[:, None]).clip(0).sum(axis=0)).any():
        chosen.append(tuple(np.flatnonzero(groups[gains.argmax()]).tolist()))
        best = np.maximum(best, estimates[:, gains.argmax()])
    return chosen


def _random_worths(projects: Sequence[Changes]) -> Floats:
    """For each draw and project, its net value, on a scale that weighs all draws alike."""
    rng, shape = np.random.default_rng(0), (_DRAWS, 1)
    values = {
        key: np.minimum(item.usual * rng.lognormal(0, 1, shape), item.most) * (rng.random(shape) < 0.6)
        for key, item in ITEMS.items()
    }
    # A cost that is borne once is no reason to leave a cell out.
    lines = appraise(values | {"project_cost": 0}, projects)
    outlay, saving = lines["investment"].value + 1, lines["annual_saving"].value
    # The choice is open only where some cell about breaks even, so savings are scaled to make one do so.
    marginal = np.arange(_DRAWS), rng.integers(len(projects), size=_DRAWS)
    telling = saving[marginal] > 0
    years = outlay[marginal] / np.where(telling, saving[marginal], 1) * rng.lognormal(0, 0.3, _DRAWS)
    worth = years[:, None] * saving - outlay
    return np.asarray((worth / np.abs(worth).sum(axis=1, keepdims=True))[telling])
