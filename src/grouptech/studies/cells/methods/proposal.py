"""The steps from a brief to named cells."""

from dataclasses import replace

import numpy as np

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.shop.cell_plan import REMAINDER, Plan, main_places
from grouptech.shop.model import Shop
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.planner import make_plan
from grouptech.studies.cells.methods.purchases import as_bought, buy_copies, most_lacking, relieve_overloads


def propose(shop: Shop, brief: Brief) -> tuple[Layout, Outcome]:
    """Machines that the plant lacks hours on are bought first, and the cells are formed with them."""
    outcome = make_plan(shop, brief)
    plan, lacking = outcome.plan, most_lacking(outcome.plan, brief.duplicates)
    if lacking:
        copies = shop.equipment.copies + np.bincount(lacking, minlength=len(shop.machines))
        outcome = make_plan(replace(shop, equipment=shop.equipment._replace(copies=copies)), brief)
        plan = as_bought(outcome.plan, lacking)
    plan = buy_copies(plan, replace(brief, duplicates=brief.duplicates - len(lacking)))
    plan = _with_closed(_without_unchosen(plan), brief).busiest_first()
    return Layout.named(plan, brief), outcome


def _with_closed(plan: Plan, brief: Brief) -> Plan:
    """The closed cells' machines waited in the remainder. Parts that are made mostly on them go along."""
    for name in dict.fromkeys(brief.closed.values()):
        machines, cell = [m for m in brief.closed if brief.closed[m] == name], plan.cell_count
        copies, steps = np.insert(plan.copies, cell, 0, axis=1), plan.shop.operations
        copies[machines, cell], copies[machines, REMAINDER] = copies[machines, REMAINDER], 0
        sites = np.where(np.isin(steps.machine, machines) & (plan.sites == REMAINDER), cell, plan.sites)
        main = main_places(steps.part, sites, len(plan.families))
        plan = replace(plan, copies=copies, sites=sites, families=np.where(main == cell, cell, plan.families))
    return plan


def keep_current(today: Layout | None, brief: Brief) -> tuple[Layout, Outcome]:
    if today is None:
        raise InputError(_("--keep needs the plan to keep. Add --current FILE."), option="keep")
    plan = relieve_overloads(today.plan, brief.duplicates)
    plan = buy_copies(plan, replace(brief, duplicates=brief.duplicates - len(plan.bought)))
    return replace(today, plan=_without_unchosen(plan)), Outcome(today.plan)


def _without_unchosen(plan: Plan) -> Plan:
    """A machine that only an alternative names is no part of a plan that does not take it."""
    if (choices := plan.shop.choices) is None:
        return plan
    copies = plan.copies.copy()
    primary = choices.operations.machine[~choices.fallback & ~choices.instead]
    copies[np.setdiff1d(np.flatnonzero(plan.shop.ones.parts_served == 0), primary), REMAINDER] = 0
    return replace(plan, copies=copies)
