"""From a shop and a brief to a plan."""

from dataclasses import replace

import numpy as np

from grouptech.core.arrays import Flags, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, listing, note
from grouptech.shop.cell_plan import SHARED, Plan
from grouptech.shop.incidence import cross_totals
from grouptech.shop.model import Shop
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.allocation.sizing import plan_by_allocation
from grouptech.studies.cells.methods.by_efficacy import plan_by_efficacy
from grouptech.studies.cells.methods.by_flow import plan_by_flow
from grouptech.studies.cells.methods.copies import split_machine, spread_copies
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.remedies import remedies
from grouptech.studies.cells.methods.scores import crossings
from grouptech.studies.cells.methods.sharing import find_shared, hubs
from grouptech.studies.cells.methods.tidying import without_crumbs


def make_plan(shop: Shop, brief: Brief) -> Outcome:
    """Decide which machines stay out of the cells, form cells of the others, and see whether those fit."""
    places, split = _kept_out(shop, brief)
    group = (
        plan_by_allocation
        if brief.allocates
        else plan_by_flow
        if brief.objective == "flow"
        else plan_by_efficacy
    )
    outcome = group(shop, _with_room(brief, shop.named(split)), places)
    if (
        brief.allocates
        and (mistaken := _serve_one_cell(outcome.plan, brief) & (places == SHARED) & ~split).any()
    ):
        places = np.where(mistaken, 0, places)
        outcome = group(shop, _with_room(brief, shop.named(split)), places)
    grouped = plan = outcome.plan.busiest_first()
    if brief.objective == "flow" or brief.allocates:
        plan = without_crumbs(plan, brief)
    if brief.is_open and shop.moves.trips.any() and not _fits(plan, grouped, places, outcome):
        settled = hubs(shop) | np.isin(np.arange(len(places)), list(brief.kept_out))
        plan, instead = remedies(shop, places * settled)
        # A shop that is one family needs no remedy.
        whole = plan.cell_count and (plan.families == 0)[shop.operations.part[shop.moves.start]].all()
        return Outcome(plan) if whole else replace(outcome, plan=plan, proved=False, remedies=instead)
    if outcome.curve and outcome.limit:
        outcome = replace(
            outcome, curve=dict(sorted((outcome.curve | {outcome.limit: Trial.of(plan)}).items()))
        )
    proved = outcome.proved and plan.cell_count == grouped.cell_count
    if not brief.allocates:
        plan = spread_copies(plan, _with_room(brief, shop.named(split)))
    for machine in np.flatnonzero(split).tolist() if plan.cell_count else ():
        plan = split_machine(plan, machine, spare_stay_out=brief.max_copies is not None)
    if split.any():
        note(_("Each cell that needs one of these gets its own: {names}.", names=listing(shop.named(split))))
    asked = brief.max_copies if brief.allocates else brief.rules.max_size
    return replace(outcome, plan=plan, limit=asked or outcome.limit, proved=proved)


def _kept_out(shop: Shop, brief: Brief) -> tuple[Ints, Flags]:
    """The place of each machine that stays out, or 0; and the machines that are split afterwards."""
    places = np.zeros(len(shop.machines), np.int64)
    places[list(brief.kept_out)] = list(brief.kept_out.values())
    split = np.zeros(len(places), bool)
    if brief.split is None:
        split = find_shared(shop, places == 0, (places == 0) & ~brief.constrained)
        if not split.any():
            note(_("No machine is enough of a bottleneck to split. Name one with --split."))
    split[list(brief.split or ())] = True
    places[split] = SHARED
    if brief.find_shared:
        free = (places == 0) & ~brief.constrained
        if brief.allocates:
            # The search shares what no cell needs. Only a hub must go first, since it would join the families.
            free &= (shop.equipment.copies == 1) & hubs(shop)
        places[find_shared(shop, places == 0, free)] = SHARED
    if not (places == 0).any():
        raise InputError(_("Every machine is kept out of the cells. Share fewer."), option="shared")
    return places, split


def _serve_one_cell(plan: Plan, brief: Brief) -> Flags:
    """The machines that only look like hubs because one family has most of the parts."""
    ones = plan.shop.ones
    visits = cross_totals(
        ones.machine, plan.families[ones.part] % plan.width, np.ones(len(ones.part)), plan.copies.shape
    )
    serving: Flags = visits[:, :-2].max(axis=1, initial=0) > 0.9 * ones.parts_served
    serving[list(brief.kept_out)] = False
    return serving


def _with_room(brief: Brief, split: list[str]) -> Brief:
    """Cells are formed small enough to take a copy of each machine that is split."""
    if not split:
        return brief
    limits = {"max_machines": brief.rules.max_size, "max_copies": brief.max_copies}
    for option, limit in limits.items():
        if limit and limit <= len(split):
            message = _(
                "{option} {limit} leaves no room for the copies of --split ({names}).",
                option=flag(option),
                limit=limit,
                names=listing(split),
            )
            raise InputError(message, option="split")
    machines, copies = (limit and limit - len(split) for limit in limits.values())
    return replace(brief, rules=replace(brief.rules, max_size=machines), max_copies=copies)


def _fits(plan: Plan, grouped: Plan, places: Ints, outcome: Outcome) -> bool:
    """Not if the routes are hardly tidier than chance, or if the groups found have no families of their own."""
    if outcome.familyless:
        return False
    leaving = (
        plan.shop.by_part((plan.sites != plan.homes) & (places[plan.shop.operations.machine] != SHARED)) > 0
    )
    if leaving.mean() <= 0.5:
        return bool(plan.cell_count)
    weak = outcome.structure is not None and outcome.structure.is_weak
    shared_away = (crossings(plan) - crossings(grouped)) / plan.shop.moves.trips.sum()
    return not weak and plan.cell_count > 1 and shared_away < 0.2 and leaving.mean() < 0.97
