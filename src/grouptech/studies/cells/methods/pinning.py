"""A search with pins: the cells that they name, the room that they need, and the plan that it has to beat."""

from dataclasses import replace

import numpy as np

from grouptech.core.messages import NOTES, _, note, using
from grouptech.shop.cell_plan import Plan
from grouptech.shop.model import Shop
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.inputs.cell_names import cell_key, cell_name
from grouptech.studies.cells.inputs.current import broken_limits
from grouptech.studies.cells.inputs.pins import anchors
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.proposal import propose
from grouptech.studies.cells.methods.purchases import buy_copies
from grouptech.studies.cells.methods.scores import crossings, matrix_scores, overloaded


def search(
    shop: Shop, brief: Brief, today: Layout | None, own: Layout | None
) -> tuple[Layout, Brief, Outcome]:
    """Never worse than the engineer's `own` plan, or else the plan without pins with only the pinned machines moved.

    Where no size is asked, it is that of the plan without pins, or as much more as that rival needs.
    """
    pinned = bool(brief.rules.pins or brief.closed) and brief.rules.max_size != 1
    unsized = brief.objective == "flow" and not (brief.rules.max_size or brief.max_copies)
    numbered = [(-n, cell_name(n), 0) for n in range(1, shop.equipment.copies.sum() + 1)]
    known, rival, size = own or today, own, 0
    if (unsized and (pinned or own)) or (pinned and not known and anchors(brief.rules.pins, numbered)):
        free, outcome = _without_pins(shop, brief)
        brief = _anchored(brief, known or free)
        if unsized and not outcome.remedies:
            rival, size = own or _with_pins(free, brief), outcome.limit or 0
    elif pinned and known:
        brief = _anchored(brief, known)
    if unsized and rival:
        brief = replace(brief, size=max(size, _size(rival.plan, brief)))
    layout, outcome = propose(shop, brief)
    if rival and _is_allowed(rival.plan, brief):
        plan = buy_copies(rival.plan, replace(brief, duplicates=brief.duplicates - len(rival.plan.bought)))
        if _worth(plan, brief) > _worth(layout.plan, brief):
            layout, outcome = _instead(plan, rival, outcome, brief, is_own=rival is own)
    return layout, brief, outcome


def _without_pins(shop: Shop, brief: Brief) -> tuple[Layout, Outcome]:
    out = {machine: place for machine, place in brief.asked_out.items() if machine not in brief.closed}
    free = replace(brief, rules=replace(brief.rules, pins={}), asked_out=out, closed={}, duplicates=0)
    with using(NOTES, None):
        return propose(shop, free)


def _anchored(brief: Brief, known: Layout) -> Brief:
    """A machine that is pinned alone to "Cell 2" joins that cell of the known plan."""
    taken, names = {*brief.kept_out, *(brief.split or ())}, known.plan.shop.machines
    members = [
        (machine, known.names[cell], parts)
        for machine, cell, parts in np.column_stack([*known.plan.stations[:2], known.parts_served]).tolist()
        if cell >= 0 and machine not in taken and not brief.constrained[machine]
    ]
    found = anchors(brief.rules.pins, members)
    for machine, cell in found.items():
        note(_("{cell} is taken to be the cell of {machine}.", cell=cell, machine=names[machine]))
    return replace(brief, rules=replace(brief.rules, pins={**brief.rules.pins, **found}))


def _with_pins(layout: Layout, brief: Brief) -> Layout:
    """Each group of pins takes the cell that holds most of it, and a closed one a new cell."""
    from scipy.optimize import linear_sum_assignment

    plan, groups = layout.plan, _groups(brief)
    copies = np.insert(plan.copies, [plan.cell_count] * len(groups), 0, axis=1)
    fit = np.zeros((len(groups), copies.shape[1] - 2))
    for row, (name, group) in zip(fit, groups.items(), strict=True):
        held = np.count_nonzero(plan.copies[group, :-2], axis=0) * (group[0] not in brief.closed)
        same = np.array([cell_key(name) == cell_key(other) for other in layout.names[: plan.cell_count]])
        row[: plan.cell_count] = np.where(held, held + same / 2, -1)
    sites, machines = plan.sites.copy(), plan.shop.operations.machine
    for cell, group in zip(linear_sum_assignment(fit, maximize=True)[1], groups.values(), strict=True):
        for machine in (machine for machine in group if not copies[machine, cell]):
            # Of a machine that stands in several places, the least busy goes.
            places = plan.stations.place[plan.stations.machine == machine]
            left = places if machine in brief.closed else places[[plan.work[machine, places].argmin()]]
            copies[machine, cell], copies[machine, left] = copies[machine, left].sum(), 0
            sites[(machines == machine) & np.isin(sites, left)] = cell
    return Layout.named(Plan.routed(plan.shop, copies, sites).busiest_first(), brief)


def _groups(brief: Brief) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for machine, name in brief.all_pins.items():
        groups.setdefault(name, []).append(machine)
    return groups


def _size(plan: Plan, brief: Brief) -> int:
    """Of the largest cell that the search has to form, before any purchase."""
    copies = plan.copies.copy()
    for purchase in plan.bought:
        copies[purchase.machine, purchase.cell] -= 1
    copies[[*brief.closed, *(brief.split or ())]] = 0
    sizes = (copies if brief.allocates else copies > 0)[:, :-2].sum(axis=0)
    return int(sizes.max(initial=0))


def _is_allowed(plan: Plan, brief: Brief) -> bool:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import structural_rank

    standing = plan.copies[:, :-2] > 0
    homes = [
        standing[group].all(axis=0) & ((plan.sizes == len(group)) | (group[0] not in brief.closed))
        for group in _groups(brief).values()
    ]
    out = [machine for machine in brief.asked_out if machine not in brief.closed]
    # The search counts the cells without the closed ones.
    count = brief.rules.count and brief.rules.count + len({*brief.closed.values()})
    return bool(
        plan.cell_count
        and len(plan.bought) <= brief.duplicates
        and not broken_limits(plan, replace(brief, rules=replace(brief.rules, count=count)))
        and not standing[out].any()
        and not (brief.all_in_cells and (plan.sites < 0).any())
        and (not homes or structural_rank(csr_array(np.array(homes))) == len(homes))
    )


def _worth(plan: Plan, brief: Brief) -> tuple[int, float]:
    """Fewer moves make up for no overload."""
    measure = -crossings(plan) if brief.objective == "flow" else matrix_scores(plan)["efficacy"] or 0
    return -len(overloaded(plan)), round(measure, 6)


def _instead(
    plan: Plan, rival: Layout, outcome: Outcome, brief: Brief, *, is_own: bool
) -> tuple[Layout, Outcome]:
    if is_own:
        note(_("The search found no better plan than yours."))
    limit = max(outcome.limit or 0, brief.size) or None
    curve = outcome.curve | {limit: Trial.of(rival.plan)} if limit and outcome.curve else {}
    return replace(rival, plan=plan), replace(
        outcome, plan=rival.plan, limit=limit, curve=dict(sorted(curve.items())), proved=False, remedies=None
    )
