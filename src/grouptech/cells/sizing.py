"""How large cells should be where the engineer sets no limit: the knee of moves against size."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grouptech.cells.flow import QUICK, kept_share
from grouptech.cells.incidence import Floats, Integers, totals
from grouptech.errors import InputError
from grouptech.messages import _
from grouptech.partition import Constraints, Graph, Objective, partition
from grouptech.running import map_tasks

_POINTS = 11
_NO_KNEE = 0.2
_CHANCE_WEIGHT = 0.3


class Point(NamedTuple):
    limit: int
    labels: Integers
    kept: float
    chance: float
    """The share that groups with this much traffic would keep if moves went anywhere."""

    @property
    def separation(self) -> float:
        """Newman's assortativity: 0 for no better than chance, 1 for no move between cells."""
        return (self.kept - self.chance) / (1 - self.chance) if self.chance < 1 - 1e-9 else 0


def size_curve(graph: Graph, rules: Constraints, half: int, seed: int) -> list[Point]:
    """The best cells for a range of limits. Above `half`, only cells that are all but separate count."""
    _blocks, sizes, _clashes = rules.blocks(graph.nodes)
    least = max(2, rules.min_size, int(sizes.max()), -(-graph.nodes // (rules.count or graph.nodes)))
    most = max(least, graph.nodes - 2 * ((rules.count or 2) - 1))
    usual = min(max(half, least), most)
    limits = np.arange(least, usual + 1) if usual - least < _POINTS else np.geomspace(least, usual, _POINTS)
    wanted = [*sorted({round(limit) for limit in limits}), *sorted({(usual + most + 1) // 2, most} - {usual})]
    found = map_tasks(partial(_point, graph, rules, seed), wanted, label=_("Trying cell sizes"))
    curve = [
        point
        for point in found
        if point and (point.limit <= usual or (point.separation > 0.9 and point.kept - point.chance > 0.2))
    ]
    if curve:
        return curve
    # The constraints need one very large cell, or cannot be met, which this search then says.
    labels = partition(graph, rules, Objective.modularity(graph), seed=seed).labels
    return [_judged(graph, int(np.bincount(labels).max()), labels)]


def knee(curve: list[Point]) -> Point:
    """The smallest limit that separates the flow about as well as any.

    Where no size separates it, the curve has no knee, and there are about as many cells as machines in each.
    """
    best = max(point.separation for point in curve)
    if best < _NO_KNEE:
        customary = np.sqrt(len(curve[0].labels))
        return min(curve, key=lambda point: abs(point.limit - customary))
    enough = max(best - 0.1 * abs(best), 1 - 1.25 * (1 - best) - 0.005)
    return next(point for point in curve if point.separation >= min(enough, best))


def part_strangers(graph: Graph, labels: Integers, rules: Constraints, seed: int) -> Integers:
    """Split cells whose halves exchange far less than chance would give them.

    The fewest moves alone would put two small families in one cell for the sake of a stray part.
    """
    within = graph._replace(weights=graph.weights * (labels[graph.owners] == labels[graph.others]))
    masses = Objective.modularity(graph).masses
    assert masses is not None
    goal = Objective(masses=masses * np.sqrt(_CHANCE_WEIGHT))
    finer = partition(
        within, replace(rules, max_size=int(np.bincount(labels).max())), goal, seed=seed, effort=QUICK
    )
    pieces = np.unique(labels * graph.nodes + finer.labels, return_inverse=True)[1]
    # A cell stays whole if splitting would leave a piece too small, or the search was unlucky.
    small = np.bincount(pieces)[pieces] < max(2, rules.min_size)
    gain = _worth(graph, pieces, labels, masses) - _worth(graph, labels, labels, masses)
    whole = np.isin(labels, labels[small]) | (gain[labels] <= 0)
    return np.unique(np.where(whole, -1 - labels, pieces), return_inverse=True)[1]


def _worth(graph: Graph, groups: Integers, cells: Integers, masses: Floats) -> Floats:
    """For each cell, the moves inside its groups less a share of what chance would put there."""
    count = int(groups.max()) + 1
    cell_of_group = np.zeros(count, np.int64)
    cell_of_group[groups] = cells
    worth = graph.inside(groups, count) - _CHANCE_WEIGHT * totals(groups, masses, count) ** 2
    return totals(cell_of_group, worth, int(cells.max()) + 1)


def _point(graph: Graph, rules: Constraints, seed: int, limit: int) -> Point | None:
    try:
        labels = partition(graph, replace(rules, max_size=limit), seed=seed, effort=QUICK).labels
    except InputError:
        return None
    return _judged(graph, limit, labels)


def _judged(graph: Graph, limit: int, labels: Integers) -> Point:
    traffic = totals(labels[graph.owners], graph.weights, graph.nodes)
    chance = float(((traffic / traffic.sum()) ** 2).sum()) if traffic.any() else 1.0
    return Point(limit, labels, kept_share(graph, labels), chance)
