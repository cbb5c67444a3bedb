"""The proved best grouping of a few nodes, by dynamic programming over subsets."""

import numpy as np

from grouptech.kernels import kernel
from grouptech.partition.graph import Floats, Integers
from grouptech.partition.level import Level, Scoring

MOST_NODES = 12


def solve_exactly(level: Level, scoring: Scoring, count: int | None) -> Integers | None:
    """The best labels, or None if no grouping meets the constraints."""
    subsets = 2 ** len(level.sizes)
    inner, masses, clashes = np.zeros((3, subsets))
    sizes = np.zeros(subsets, np.int64)
    _subset_sums(*level.links, level.inner, inner)
    _subset_sums(*level.clashes, np.zeros(len(level.sizes)), clashes)
    for node, (size, mass) in enumerate(zip(level.sizes, level.masses, strict=True)):
        sizes[2**node : 2 ** (node + 1)] = sizes[: 2**node] + size
        masses[2**node : 2 ** (node + 1)] = masses[: 2**node] + mass
    scores = inner * scoring.worth[sizes] - masses**2
    scores[(clashes > 0) | (scoring.faults[1, sizes] > 0)] = -np.inf

    # With a fixed count, row k holds the best split into k groups; otherwise one row builds on itself.
    best = np.full(((count or 0) + 1, subsets), -np.inf)
    best[0, 0] = 0
    chosen = np.zeros(best.shape, np.int64)
    step = 1 if count else 0
    for row in range(step, len(best)):
        _add_group(scores, best[row - step], best[row], chosen[row])
    if best[-1, -1] == -np.inf:
        return None
    labels = np.zeros(len(level.sizes), np.int64)
    left, row = subsets - 1, len(best) - 1
    while left:
        group = int(chosen[row, left])
        labels[(group >> np.arange(len(labels))) & 1 == 1] = group.bit_length() - 1
        left, row = left - group, row - step
    return labels


@kernel
def _subset_sums(starts: Integers, others: Integers, weights: Floats, own: Floats, sums: Floats) -> None:
    for node in range(len(own)):
        for subset in range(1 << node):
            total = sums[subset] + own[node]
            for link in range(starts[node], starts[node + 1]):
                total += weights[link] * ((subset >> others[link]) & 1)
            sums[subset + (1 << node)] = total


@kernel
def _add_group(scores: Floats, before: Floats, best: Floats, chosen: Integers) -> None:
    for subset in range(1, len(scores)):
        rest = subset & (subset - 1)
        left = rest
        while True:
            score = scores[subset - left] + before[left]
            if score > best[subset]:
                best[subset] = score
                chosen[subset] = subset - left
            if left == 0:
                break
            left = (left - 1) & rest
