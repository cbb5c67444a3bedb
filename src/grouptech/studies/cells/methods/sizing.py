"""How large cells should be where the engineer sets no limit: the knee of moves against size."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grouptech.algorithms.partition import Constraints, Graph, Objective, partition
from grouptech.core.arrays import Floats, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import map_tasks
from grouptech.shop.incidence import totals
from grouptech.studies.cells.methods.flow import QUICK, kept_share

_POINTS = 9
_SMALL_CELL = 12
_CLEAN = 0.9
_FAINT = 0.07
_NO_KNEE = 0.2


class Point(NamedTuple):
    limit: int
    labels: Ints
    kept: float
    chance: float
    """The share that groups with this much traffic would keep if moves went anywhere."""

    @property
    def assortativity(self) -> float:
        """Newman's (2003) assortativity: 0 for no better than chance, 1 for no move between cells."""
        return (self.kept - self.chance) / (1 - self.chance) if self.chance < 1 - 1e-9 else 0


def size_curve(
    graph: Graph, rules: Constraints, half: int, seed: int, wanted: int = 0
) -> tuple[list[Point], Point]:
    """The best cells for a range of limits, and the knee among them.

    The knee is where larger cells gain no more than chance would give them, which is where modularity peaks.
    A `wanted` limit takes its place, or else the next that the rules allow.
    """
    _blocks, sizes, _clashes = rules.blocks(graph.nodes)
    # Fewer than four machines cannot make two cells.
    most_cells = rules.count or (graph.nodes if graph.nodes >= 4 or rules.apart or rules.pins else 1)
    least = max(2, rules.min_size, int(sizes.max()), -(-graph.nodes // most_cells))
    most = max(least, graph.nodes - 2 * ((rules.count or 2) - 1))
    usual = min(max(half, least), most)
    modularity = Objective.modularity(graph)
    try:
        groups = partition(graph, replace(rules, max_size=usual), modularity, seed=seed, effort=QUICK).labels
    except InputError:
        # The constraints need a larger cell, or cannot be met, which this search then says.
        groups = partition(graph, rules, modularity, seed=seed).labels
    natural = _judged(graph, max(int(np.bincount(groups).max()), least), groups)
    spaced = np.arange(least, usual + 1) if usual - least < _POINTS else np.geomspace(least, usual, _POINTS)
    limits = {*map(round, spaced), natural.limit, *range(usual + 1, min(most, _SMALL_CELL) + 1)}
    limits |= {max(wanted, least)} if wanted else set()
    found = map_tasks(partial(_point, graph, rules, seed), sorted(limits), label=_("Trying cell sizes"))
    points = {point.limit: point for point in found if point}
    points[natural.limit] = max(points.get(natural.limit, natural), natural, key=lambda point: point.kept)
    # A small shop may have one cell with most of its machines, if that cell stands all but alone.
    curve = [
        point
        for limit, point in sorted(points.items())
        if limit <= max(usual, natural.limit)
        or (point.assortativity > _CLEAN and point.kept - point.chance > 0.2)
    ]
    if wanted and (allowed := [limit for limit in points if limit >= wanted]):
        return curve, points[min(allowed)]
    return curve, _knee(curve, natural)


def _knee(curve: list[Point], natural: Point) -> Point:
    best = max(point.assortativity for point in [*curve, natural])
    if best < _NO_KNEE:
        # No size separates the flow, so there are about as many cells as machines in each.
        return min(curve, key=lambda point: abs(point.limit - np.sqrt(len(point.labels))))
    larger = [point for point in curve if point.limit >= natural.limit]
    # Modularity would cut a long flow line in two; a larger cell that leaves hardly a move outside is better.
    clean = [point for point in larger if 1 - point.assortativity <= 1.25 * (1 - best) + 0.005]
    return clean[0] if clean and best > _CLEAN and 1 - natural.assortativity > 2 * (1 - best) else larger[0]


def split_by_modularity(graph: Graph, labels: Ints, rules: Constraints, seed: int) -> Ints:
    """Split cells whose halves exchange far less than chance would give them.

    The fewest moves alone would put two small families in one cell for the sake of a stray part.
    """
    within = graph._replace(weights=graph.weights * (labels[graph.owners] == labels[graph.others]))
    strengths = totals(graph.owners, graph.weights, graph.nodes)
    # Modularity with a resolution (Reichardt and Bornholdt, 2006) that rises with the shop's stray moves.
    # Among very many cells the expected weight is next to nothing, so the cell's own traffic is a floor.
    by_shop = min(1.2 - _judged(graph, 0, labels).assortativity, 0.7) / (strengths.sum() or 1)
    by_cell = _FAINT / np.maximum(totals(labels, strengths, graph.nodes), 1e-12)[labels]
    masses = strengths * np.sqrt(np.maximum(by_shop, by_cell) / 2)
    goal = Objective(masses=masses)
    finer = partition(
        within, replace(rules, max_size=int(np.bincount(labels).max())), goal, seed=seed, effort=QUICK
    )
    pieces = np.unique(labels * graph.nodes + finer.labels, return_inverse=True)[1]
    # A cell stays whole if splitting would leave a piece too small, or the search was unlucky.
    small = np.bincount(pieces)[pieces] < max(2, rules.min_size)
    gain = _worth(graph, pieces, labels, masses) - _worth(graph, labels, labels, masses)
    whole = np.isin(labels, labels[small]) | (gain[labels] <= 0)
    return np.unique(np.where(whole, -1 - labels, pieces), return_inverse=True)[1]


def _worth(graph: Graph, groups: Ints, cells: Ints, masses: Floats) -> Floats:
    """For each cell, the moves inside its groups less a share of what chance would put there."""
    count = int(groups.max()) + 1
    cell_of_group = np.zeros(count, np.int64)
    cell_of_group[groups] = cells
    worth = graph.inside(groups, count) - totals(groups, masses, count) ** 2
    return totals(cell_of_group, worth, int(cells.max()) + 1)


def _point(graph: Graph, rules: Constraints, seed: int, limit: int) -> Point | None:
    try:
        labels = partition(graph, replace(rules, max_size=limit), seed=seed, effort=QUICK).labels
    except InputError:
        return None
    return _judged(graph, limit, labels)


def _judged(graph: Graph, limit: int, labels: Ints) -> Point:
    traffic = totals(labels[graph.owners], graph.weights, graph.nodes)
    chance = float(((traffic / traffic.sum()) ** 2).sum()) if traffic.any() else 1.0
    return Point(limit, labels, kept_share(graph, labels), chance)
