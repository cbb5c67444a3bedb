"""Cells with the fewest moves between them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from grouptech.algorithms.partition import Constraints, partition
from grouptech.core.arrays import Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import progress
from grouptech.shop.cell_plan import REMAINDER, Plan
from grouptech.shop.model import Shop
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.classic.orderings import order_and_cut
from grouptech.studies.cells.methods.flow import STEERING_SEED, flow_graph, kept_share, nodes_of, structure
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.sizing import Point, size_curve, split_by_modularity


def plan_by_flow(shop: Shop, brief: Brief, places: Ints) -> Outcome:
    """`places` is 0 for the machines to group, and holds the place of the others."""
    floor = _Floor(shop, brief, _without_unlinked(shop, brief, places) if brief.remainder else places)
    graph, rules = floor.graph, floor.rules
    points, knee = (
        ([], None)
        if rules.max_size
        else size_curve(graph, rules, len(places) // 2, STEERING_SEED, brief.size)
    )
    rules = replace(rules, max_size=knee.limit) if knee else rules
    ordering, proved = None, False
    if brief.method == "search":
        with progress(_("Searching for cells")):
            labels, proved = floor.search(rules, knee)
    else:
        ones, worth = shop.ones.of_machines(floor.grouped), floor.worth
        ordering, cells = order_and_cut(brief.method, shop, floor.grouped, ones, rules, worth)
        labels = cells[floor.listed]
    limit = floor.rules.max_size or int(np.bincount(labels).max())
    tried = {point.limit: point.labels for point in points} | ({limit: labels} if points else {})
    telling = graph.weights.any() and 1 < limit < graph.nodes
    return Outcome(
        Plan.whole(shop, floor.placed(labels)),
        limit,
        {size: _trial(shop, floor.placed(tried[size])) for size in sorted(tried)},
        structure(shop, floor.nodes, replace(rules, max_size=limit)) if telling else None,
        ordering,
        proved,
    )


class _Floor:
    """The machines that are to be grouped, as the nodes of a graph."""

    def __init__(self, shop: Shop, brief: Brief, places: Ints) -> None:
        self.brief, self.places, self.grouped = brief, places, places == 0
        self.machines, nodes = nodes_of(shop, self.grouped)
        self.nodes = nodes[shop.operations.machine]
        self.listed = (np.cumsum(self.grouped) - 1)[self.machines]
        """Each node's position among the grouped machines as the input lists them."""
        self.graph = flow_graph(shop.operations, self.nodes, int(self.grouped.sum()))
        rules = brief.rules_over(self.machines)
        pairs = brief.remainder and rules.max_size != 1 and self.graph.nodes >= 2 * (rules.count or 1)
        # A given number of cells would otherwise be made up with single machines.
        if pairs and rules.count and rules.min_size == 1 and not brief.constrained.any():
            rules = replace(rules, min_size=2)
        self.rules, self.loners_leave = rules, pairs and not rules.count

    def worth(self, cells: Ints) -> float:
        return kept_share(self.graph, cells[self.listed])

    def placed(self, labels: Ints) -> Ints:
        """The place of every machine. One that is alone, and not by the engineer's wish, fits no cell."""
        alone = (np.bincount(labels)[labels] == 1) & ~self.brief.constrained[self.machines]
        places = self.places.copy()
        places[self.machines] = np.where(alone & (self.loners_leave and not alone.all()), REMAINDER, labels)
        return places

    def search(self, rules: Constraints, knee: Point | None) -> tuple[Ints, bool]:
        """The cell of each node, and whether no grouping has fewer moves between cells."""
        graph, seed = self.graph, self.brief.seed
        search = partial(partition, graph, seed=seed, time_limit=self.brief.time_limit)
        best, proved, _pinned = search(rules)
        labels = min(best, knee.labels, key=graph.cut) if knee else best
        if np.bincount(labels).min() == 1 and self._crowds_remainder(labels):
            # Pairs cost a few moves more. Where the constraints rule them out, the loners stay.
            with suppress(InputError):
                labels = search(replace(rules, min_size=2)).labels
        if knee and not rules.count:
            labels = split_by_modularity(graph, labels, rules, STEERING_SEED)
        return labels, proved and graph.cut(labels) <= graph.cut(best)

    def _crowds_remainder(self, labels: Ints) -> bool:
        return self.loners_leave and bool((self.placed(labels) == REMAINDER).sum() > len(self.places) // 5)


def _trial(shop: Shop, places: Ints) -> Trial:
    # Without copies, the moves do not depend on the part families.
    return Trial.of(Plan.whole(shop, places, np.full(len(shop.parts), REMAINDER)))


def _without_unlinked(shop: Shop, brief: Brief, places: Ints) -> Ints:
    """A machine that shares no part with another goes to the remainder, if that leaves enough for cells."""
    ones = shop.ones.only(places[shop.ones.machine] == 0)
    linked = brief.constrained & (places == 0)
    linked[ones.machine[np.diff(ones.starts)[ones.part] > 1]] = True
    enough = linked.sum() >= max(2, brief.rules.min_size) * (brief.rules.count or 1)
    return np.where(enough & (places == 0) & ~linked, REMAINDER, places)
