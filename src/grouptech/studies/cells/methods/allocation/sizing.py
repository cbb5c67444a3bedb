"""Cells from the copies that the plant owns, at the size that is asked or else the smallest that does well."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.core.messages import _
from grouptech.core.running import progress
from grouptech.shop.cell_plan import SHARED, main_places
from grouptech.shop.incidence import totals
from grouptech.shop.model import Shop
from grouptech.shop.plans.annealing import Schedule, anneal, taken_steps
from grouptech.shop.plans.jobs import POOL, Jobs, Rules, State
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.allocation.search import USUAL_LOAD, Search
from grouptech.studies.cells.methods.flow import STEERING_SEED, Structure, look_random
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.scores import crossings, loads
from grouptech.studies.cells.methods.tidying import twins_joined, without_crumbs

# Two families share a cell only for a gain of about 1% of their moves.
_VARIETY, _BULK = 0.02, 0.005
# A size does well if the next gains at most 2 points, and one half as large again at most 3.
_NEXT_GAIN, _LOOK_AHEAD, _FURTHER_GAIN = 0.02, 1.5, 0.03
_NEXT_WHOLE = 0.08
"""Nor may the next size bring this many more parts into one cell: it would be mending a family."""
_LARGE = 25
"""Cells above this size must beat shuffled routings clearly, or they are only copies of the shop."""
_TWINS_GROW = 1.75
_NEARLY_ALL, _SEPARATE = 0.965, 0.5
# Machines are filled beyond their usual load only for 2 points more, or for cells that nothing leaves.
_WORTH_FILLING = 0.02


class Rung(NamedTuple):
    """The best cells found for one limit."""

    limit: int
    copies: Ints
    kept: float
    """The share inside a cell, of the moves between machines that may be in one."""
    whole: float
    """The share of the moves made by parts that need only one cell, shared machines aside."""
    chance: float
    """The share that cells with this much traffic would keep if moves went anywhere."""
    trial: Trial


def plan_by_allocation(shop: Shop, brief: Brief, places: Ints) -> Outcome:
    # Only contradictions are refused beforehand: copies that fit no cell can be shared.
    replace(brief.rules, count=None, min_size=1).blocks(len(places))
    tight = Search(shop, brief, places)
    if brief.max_copies or brief.rules.max_size:
        # A small shop gets many runs in the same time.
        found = tight.best(tight.rules, tight.pooled, int(np.clip(1e7 / tight.effort, 3, 24)), persist=True)
        return Outcome(tight.plan(found, tight.rules), brief.max_copies, limit_name="max_copies")
    search = Search(shop, brief, places, cautious=True)
    rules = search.rules._replace(variety=_VARIETY, bulk=_BULK)
    with progress(_("Trying cell sizes")):
        ladder, chosen = _climb(search, rules)
    rules = rules._replace(most_copies=chosen.limit)
    found = search.best(rules, chosen.copies, int(np.clip(3e6 / search.effort, 2, 8)))
    plan = search.plan(found, rules)
    fewer = without_crumbs(plan.busiest_first(), brief)
    if 0 < fewer.cell_count < np.count_nonzero(plan.sizes) and not brief.rules.pins:
        # The other cells may have a use for the copies that are set free.
        found = search.polish(rules, search.columns(fewer.copies))
        plan = search.plan(found, rules)
    if crossings(plan) and np.nanmax(loads(plan), initial=0) > USUAL_LOAD / 2:
        fuller = tight.plan(tight.polish(rules, found.state.copies), rules)
        gain = (crossings(plan) - crossings(fuller)) / shop.moves.trips.sum()
        plan = fuller if gain > _WORTH_FILLING or not crossings(fuller) else plan
    curve, limit = {rung.limit: rung.trial for rung in ladder}, chosen.limit
    if brief.may_share and not brief.constrained.any():
        joined = twins_joined(plan := plan.busiest_first(), search.capacity, _TWINS_GROW * limit)
        if joined.cell_count < plan.cell_count:
            plan, limit = joined, max(limit, int(joined.physical_sizes.max()))
    structure = _structure(search, rules, chosen)
    by_bulk = structure is not None and chosen.limit > _LARGE and structure.kept - structure.shuffled < 0.05
    return Outcome(
        plan, limit, curve, structure, limit_name="max_copies", familyless=by_bulk or look_random(shop)
    )


def _climb(search: Search, rules: Rules) -> tuple[list[Rung], Rung]:
    """Each limit starts from the cells of the one before, until one is seen to do well."""
    ladder: list[Rung] = []
    rng, copies, least = np.random.default_rng(STEERING_SEED), search.pooled, _room_for_a_part(search)
    limits = {*_limits(max(2, rules.least_machines, int(0.75 * least)), search.total), search.brief.size}
    for limit in sorted(limits - {0}):
        if ladder and limit > max(0.75 * search.total, 3) and not rules.fill_all:
            break
        schedule = Schedule(search.effort, deadline=search.deadline)
        found = anneal(search.sample, rules._replace(most_copies=limit), copies, schedule, rng)
        if found.sound and not (rules.no_pool and found.overloaded and limit < search.total):
            copies = found.state.copies
            ladder.append(_rung(search, search.sample, found.state, limit))
            if search.brief.size:
                if limit >= search.brief.size:
                    return ladder, ladder[-1]
            elif chosen := _doing_well(ladder, rules, least, complete=False):
                return ladder, chosen
    if not ladder:
        raise search.brief.unmet()
    # Where no size separates the flow, the best is the one that beats chance by most.
    by_modularity = max(ladder, key=lambda rung: rung.kept - rung.chance)
    return ladder, _doing_well(ladder, rules, least, complete=True) or by_modularity


def _room_for_a_part(search: Search) -> int:
    """The copies that nine parts in ten can be made on, but for one stray visit. Smaller cells cut routes in two."""
    jobs, machines = search.jobs, len(search.pooled)
    # Of alternatives, only the first counts.
    first = (jobs.extra_cost == 0) & (search.rules.bundle[jobs.machine] > 0)
    first &= np.arange(len(first)) < jobs.options[jobs.steps[jobs.routes[:-1] + 1]][jobs.owners]
    visits, visit = np.unique((jobs.owners * machines + jobs.machine)[first], return_inverse=True)
    needs = totals(
        visits // machines, np.maximum(np.ceil(np.bincount(visit, jobs.load[first])), 1), jobs.size
    )
    order = np.argsort(needs)
    usual = needs[order][np.searchsorted(np.cumsum(jobs.weights[order]), 0.9 * jobs.weights.sum())]
    return min(int(usual) - 1, search.total // 3)


def _limits(limit: int, total: int) -> Iterator[int]:
    while limit < total:
        yield limit
        limit = max(limit + 1, round(1.17 * limit))
    yield total


def _doing_well(ladder: list[Rung], rules: Rules, least: int, *, complete: bool) -> Rung | None:
    """The smallest rung on which larger ones gain little. None while those have yet to be tried."""
    limits = [rung.limit for rung in ladder]
    kept, whole = np.maximum.accumulate([(rung.kept, rung.whole) for rung in ladder]).T
    for rung, following in zip(ladder, [*ladder[1:], ladder[-1]], strict=True):
        if rung.limit < least or not (rules.fill_all or _separates(rung)):
            continue
        # If most parts need two cells, these may be the halves of lines, which gain nothing until they are joined.
        halves = rung.whole < 0.5
        reach = (2.2 if halves else _LOOK_AHEAD) * rung.limit
        if reach > limits[-1] and not complete:
            break
        next_gain = following.kept - rung.kept
        # A leap after a plateau comes from joining two families for their stray parts.
        further = _FURTHER_GAIN * (2 if next_gain <= _NEXT_GAIN / 4 else 1)
        flat = (
            next_gain <= _NEXT_GAIN
            and np.interp(_LOOK_AHEAD * rung.limit, limits, kept) - rung.kept <= further
            and following.whole - rung.whole <= _NEXT_WHOLE
        )
        joined = halves and np.interp(reach, limits, whole) - rung.whole > 0.25
        # The last step to cells that nothing leaves is always worth taking.
        last_step = rung.kept < 1 - 1e-9 <= following.kept and _separates(following)
        seen = following is not rung or rung.kept > Structure.PLAIN or rules.fill_all
        if (flat or rung.kept > _NEARLY_ALL) and seen and not joined and not last_step:
            return rung
    return None


def _separates(rung: Rung) -> bool:
    """By Newman's (2003) assortativity, so that one large cell and a few crumbs do not count."""
    return rung.kept - rung.chance > _SEPARATE * (1 - rung.chance) + 1e-9


def _rung(search: Search, jobs: Jobs, state: State, limit: int) -> Rung:
    steps = taken_steps(jobs, state)
    place, machine, trips = state.place[0, steps], jobs.machine[state.option[0, steps]], jobs.trips[steps]
    job = jobs.owners[state.option[0, steps]]
    homes = main_places(job, np.where(place == POOL, SHARED, place), jobs.size)
    if search.brief.may_share:
        # A group that is no part's main cell will be shared, and its moves are then not inside.
        place = np.where(np.isin(place, homes), place, POOL)
    before, movable = np.roll(place, 1), search.rules.bundle[machine] > 0
    in_cells = (place != POOL) & (before != POOL)
    inside, between = (float(trips[in_cells & same].sum()) for same in (place == before, place != before))
    reachable = float(trips[movable & np.roll(movable, 1)].sum()) or 1
    traffic = totals(place, trips * movable, state.copies.shape[1])
    cells = [search.shop.ranking[state.copies[:, cell] > 0] for cell in np.unique(place[place != POOL])]
    total = float(trips.sum()) or 1
    trial = Trial(cells, inside / total, between / total * float(search.shop.moves.trips.sum()), 0.0)
    whole = float(trips @ (totals(job, movable & (place != homes[job]), jobs.size) == 0)[job]) / total
    chance = float(((traffic[1:] / (traffic.sum() or 1)) ** 2).sum())
    return Rung(limit, state.copies, inside / reachable, whole, chance, trial)


def _structure(search: Search, rules: Rules, chosen: Rung) -> Structure | None:
    """What the same search keeps once machines are dealt out to the operations at random."""
    if chosen.kept > Structure.PLAIN and chosen.limit <= _LARGE:
        return None
    jobs, rng = search.sample, np.random.default_rng(STEERING_SEED)
    movable = np.flatnonzero(rules.bundle[jobs.machine] > 0)
    order = np.arange(len(jobs.machine))
    order[movable] = rng.permutation(movable)
    shuffled = jobs._replace(machine=jobs.machine[order], load=jobs.load[order])
    found = anneal(shuffled, rules, search.pooled, Schedule(search.effort, deadline=search.deadline), rng)
    return Structure(chosen.kept, _rung(search, shuffled, found.state, chosen.limit).kept)
