"""From a shop and a brief to a plan."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from grouptech.cells.brief import Brief
from grouptech.cells.flow import Structure, flow_graph, kept_share, nodes_of, structure
from grouptech.cells.incidence import Flags, Incidence, Integers
from grouptech.cells.methods import Ordering, order_and_cut
from grouptech.cells.plan import REMAINDER, SHARED, Plan
from grouptech.cells.search import Judge, best_efficacy
from grouptech.cells.sharing import find_shared
from grouptech.cells.shop import Shop
from grouptech.cells.sizing import part_strangers, size_curve
from grouptech.errors import InputError
from grouptech.messages import _, listing, note
from grouptech.partition import Constraints, Graph, partition
from grouptech.running import progress

_KING_ROUNDS = 5


@dataclass(frozen=True)
class Outcome:
    """A plan, and what was learnt on the way to it."""

    plan: Plan
    limit: int | None = None
    curve: dict[int, Plan] = field(default_factory=dict)
    """Where the limit was chosen: the plan for each limit tried, without copies or part families."""
    structure: Structure | None = None
    ordering: Ordering | None = None
    """The order of the machines that were `grouped`."""
    grouped: Flags | None = None
    proved: bool = False


def make_plan(shop: Shop, brief: Brief) -> Outcome:
    places = np.zeros(len(shop.machines), np.int64)
    places[list(brief.kept_out)] = list(brief.kept_out.values())
    split = np.zeros(len(places), bool)
    if brief.split is None:
        split = find_shared(shop, places == 0, (places == 0) & ~brief.constrained, brief.seed)
        if not split.any():
            note(_("No machine is enough of a bottleneck to split. Name one with --split."))
    split[list(brief.split or ())] = True
    places[split] = SHARED
    if brief.find_shared:
        places[find_shared(shop, places == 0, (places == 0) & ~brief.constrained, brief.seed)] = SHARED
    if not (places == 0).any():
        raise InputError(_("Every machine is kept out of the cells. Share fewer."), option="shared")
    group = _by_flow if brief.objective == "flow" else _by_efficacy
    outcome = group(shop, _with_room(brief, shop.named(split)), places)
    return replace(
        outcome, plan=_with_split(outcome.plan, split), limit=brief.rules.max_size or outcome.limit
    )


def _with_room(brief: Brief, split: list[str]) -> Brief:
    """Cells are formed small enough to take a copy of each machine that is split."""
    if not split or (limit := brief.rules.max_size) is None:
        return brief
    if limit <= len(split):
        message = _(
            "--max-machines {limit} leaves no room for the copies of --split ({names}).",
            limit=limit,
            names=listing(split),
        )
        raise InputError(message, option="split")
    room = limit - len(split)
    return replace(brief, rules=replace(brief.rules, max_size=room))


def _by_efficacy(shop: Shop, brief: Brief, places: Integers) -> Outcome:
    grouped = places == 0
    ones, rules = shop.ones.of_machines(grouped), brief.rules_over(np.flatnonzero(grouped))
    _check_count(rules, ones, brief.residual)
    judge = Judge(ones, rules.count, brief.residual)

    def cluster(matrix: Incidence) -> tuple[Ordering | None, Integers]:
        if brief.method == "search":
            return None, best_efficacy(matrix, rules, brief.residual, brief.seed, brief.time_limit)
        worth = Judge(matrix, rules.count, brief.residual).worth
        return order_and_cut(brief.method, shop, grouped, matrix, rules, worth)

    ordering, cells = cluster(ones)
    best = judge.grouping(cells)
    for _round in range(_KING_ROUNDS if brief.set_aside else 0):
        again, cells = cluster(ones.only(best.cells[ones.machine] == best.families[ones.part]))
        found = judge.grouping(cells)
        if found.efficacy < best.efficacy:
            break
        ordering, best, settled = again, found, found.efficacy == best.efficacy
        if settled:
            break
    places = places.copy()
    places[grouped] = best.cells
    return Outcome(Plan(shop, places, best.families), rules.max_size, ordering=ordering, grouped=grouped)


def _check_count(rules: Constraints, ones: Incidence, residual: bool) -> None:
    needed = rules.count or -(-ones.machine_count // (rules.max_size or ones.machine_count))
    if needed > ones.machine_count or (needed > ones.part_count and not residual):
        message = _(
            "{cells} cells cannot each have a machine and a part: there are {machines:,} machines and {parts:,} parts.",
            cells=needed,
            machines=ones.machine_count,
            parts=ones.part_count,
        )
        raise InputError(message, option="cells" if rules.count else "max_machines")


def _by_flow(shop: Shop, brief: Brief, places: Integers) -> Outcome:
    places = _without_unlinked(shop, brief, places) if brief.remainder else places
    grouped = places == 0
    nodes = nodes_of(grouped)[shop.operations.machine]
    graph, rules = (
        flow_graph(shop.operations, nodes, int(grouped.sum())),
        brief.rules_over(np.flatnonzero(grouped)),
    )
    pairs_fit = brief.remainder and rules.max_size != 1 and graph.nodes >= 2 * (rules.count or 1)
    if pairs_fit and rules.count and rules.min_size == 1 and not brief.constrained.any():
        rules = replace(rules, min_size=2)

    def placed(labels: Integers) -> Integers:
        """The place of every machine. One that is alone, and not by the engineer's wish, fits no cell."""
        alone = (np.bincount(labels)[labels] == 1) & ~brief.constrained[grouped]
        found = places.copy()
        found[grouped] = np.where(
            alone & (pairs_fit and not rules.count and not alone.all()), REMAINDER, labels
        )
        return found

    points, knee = ([], None) if rules.max_size else size_curve(graph, rules, len(places) // 2, brief.seed)
    rules = replace(rules, max_size=knee.limit) if knee else rules
    ordering, proved = None, False
    if brief.method == "search":
        with progress(_("Searching for cells")):
            best, proved, _pinned = partition(graph, rules, seed=brief.seed, time_limit=brief.time_limit)
            labels = min(best, knee.labels, key=graph.cut) if knee else best
            if (placed(labels) == REMAINDER).sum() > len(places) // 5:
                labels = _paired_up(graph, labels, rules, brief)
            if points and not rules.count:
                labels = part_strangers(graph, labels, rules, brief.seed)
        proved = proved and graph.cut(labels) <= graph.cut(best)
    else:
        ones, worth = shop.ones.of_machines(grouped), partial(kept_share, graph)
        ordering, labels = order_and_cut(brief.method, shop, grouped, ones, rules, worth)
    limit = int(np.bincount(labels).max()) if points else rules.max_size
    tried = {point.limit: point.labels for point in points} | {limit: labels} if points else {}
    nobody = np.full(len(shop.parts), REMAINDER)
    telling = graph.weights.any() and 1 < limit < graph.nodes
    return Outcome(
        Plan.around(shop, placed(labels)),
        limit,
        {size: Plan(shop, placed(tried[size]), nobody) for size in sorted(tried)},
        structure(shop.operations, nodes, replace(rules, max_size=limit), brief.seed) if telling else None,
        ordering,
        grouped,
        proved,
    )


def _without_unlinked(shop: Shop, brief: Brief, places: Integers) -> Integers:
    """A machine that shares no part with another goes to the remainder, if that leaves enough for cells."""
    ones = shop.ones.only(places[shop.ones.machine] == 0)
    linked = brief.constrained & (places == 0)
    linked[ones.machine[np.diff(ones.starts)[ones.part] > 1]] = True
    enough = linked.sum() >= max(2, brief.rules.min_size) * (brief.rules.count or 1)
    return np.where(enough & (places == 0) & ~linked, REMAINDER, places)


def _paired_up(graph: Graph, labels: Integers, rules: Constraints, brief: Brief) -> Integers:
    """Cells of two machines or more, where the constraints allow it."""
    if np.bincount(labels).min() > 1:
        return labels
    try:
        return partition(
            graph, replace(rules, min_size=2), seed=brief.seed, time_limit=brief.time_limit
        ).labels
    except InputError:
        return labels


def _with_split(plan: Plan, split: Flags) -> Plan:
    """King's split: a copy for each part lands in that part's cell, and those in one cell are merged."""
    ones, owned = plan.shop.ones, plan.shop.equipment.copies
    for machine in np.flatnonzero(split).tolist():
        homes = plan.families[ones.part[ones.machine == machine]]
        visits = np.bincount(homes[homes >= 0], minlength=1)
        main, *others = np.argsort(-visits, kind="stable")[: max(1, np.count_nonzero(visits))].tolist()
        plan = replace(plan, places=np.where(np.arange(len(split)) == machine, main, plan.places))
        for copy, cell in enumerate(others, start=2):
            plan = plan.with_station(machine, cell, buy=copy > owned[machine])
    if split.any():
        note(
            _(
                "Split into one copy for each cell that needs it: {names}.",
                names=listing(plan.shop.named(split)),
            )
        )
    return plan
