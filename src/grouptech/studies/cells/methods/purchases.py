"""What one more copy of a machine would save in a cell, whether the plant can spare one, and which to buy."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled, progress
from grouptech.shop.cell_plan import SHARED, Plan, Purchase, copies_for
from grouptech.shop.incidence import cross_totals, totals
from grouptech.studies.cells.inputs.brief import Brief, BuyBy
from grouptech.studies.cells.methods.allocation.search import Search
from grouptech.studies.cells.methods.copies import openings
from grouptech.studies.cells.methods.scores import by_cell, crossings, loads, shortages

_WORK, _WIDEST_BEAM, _MOST_OFFERS = 1e7, 150, 100
_MOSTLY = 0.6


class Gains(NamedTuple):
    """What comes home to a cell that gets one more copy of a machine."""

    operations: Flags
    saved: Floats
    """By machine and cell, as is `work`."""
    work: Floats


def gains(plan: Plan) -> Gains:
    """The visits that a cell's parts make elsewhere come home, most saved for their hours first, while they fit."""
    shop, steps, shape = plan.shop, plan.shop.operations, (len(plan.copies), plan.width)
    saved = steps.trips
    if shop.ordered:
        (start, end), moves = plan.move_places, shop.moves
        saved = np.zeros(len(saved))
        for near, far in ((moves.start, end), (moves.end, start)):
            saved[near] += moves.trips * (1.0 * (far == plan.homes[near]) - plan.inside)
    visit = np.cumsum((np.diff(steps.machine, prepend=-1) != 0) | (np.diff(steps.leg, prepend=-1) != 0)) - 1
    saved, work = totals(visit, saved, 0), totals(visit, shop.work, 0)
    first = np.searchsorted(visit, np.arange(len(saved)))
    away = np.flatnonzero((plan.sites != plan.homes)[first] & (plan.homes[first] >= 0) & (saved >= 0))
    station = (steps.machine * plan.width + plan.homes)[first[away]]
    order = np.lexsort((-saved[away] / (work[away] + 1e-12), station))
    away, station = away[order], station[order]
    running = np.cumsum(work[away])
    running -= (running - work[away])[np.searchsorted(station, station)]
    hours = np.where(shop.rated, shop.equipment.hours, np.inf)[:, None]
    fits = running <= ((plan.copies + 1) * hours * (1 + 1e-9) - plan.work).flat[station]
    away, (machine, cell) = away[fits], np.divmod(station[fits], plan.width)
    sums = (cross_totals(machine, cell, of[away], shape)[:, :-2] for of in (saved, work))
    return Gains(np.isin(visit, away), *sums)


class Offer(NamedTuple):
    """One more copy of a machine in a cell."""

    machine: int
    cell: int
    saved: float
    work: float
    source: int | None
    """The place that can spare a copy. None: it would have to be bought."""


def offers(plan: Plan, brief: Brief) -> list[Offer]:
    """Those that save moves, each judged alone, the best first."""
    found = gains(plan)
    saved = found.saved * _wanted(plan, brief, found, limited=False)
    machines, cells = np.nonzero(saved > 1e-9 * saved.max(initial=0))
    worth = saved[machines, cells] / prices(plan, brief.buy_by)[machines]
    best = np.lexsort((np.array(plan.shop.machines)[machines], -worth))[:_MOST_OFFERS]
    return [
        Offer(
            machine,
            cell,
            saved[machine, cell],
            found.work[machine, cell],
            _source(plan, brief, found, machine, cell),
        )
        for machine, cell in zip(machines[best].tolist(), cells[best].tolist(), strict=True)
    ]


def _wanted(plan: Plan, brief: Brief, found: Gains, *, limited: bool) -> Flags:
    """Where the cell's parts need a copy that the constraints allow, and those that stand there will not do."""
    shop, steps = plan.shop, plan.shop.operations
    needed = np.zeros(plan.copies.shape, bool)
    needed[steps.machine[found.operations], plan.homes[found.operations]] = True
    standing = plan.copies[:, :-2]
    short = (standing == 0) | (copies_for(plan.work[:, :-2] + found.work, shop.capacity[:, None]) > standing)
    wanted: Flags = needed[:, :-2] & short & openings(plan, brief, limited=limited)
    return wanted


def _source(plan: Plan, brief: Brief, found: Gains, machine: int, cell: int) -> int | None:
    """A place that can give up a copy without an overload, and without losing a move inside a cell."""
    shop, copies = plan.shop, plan.copies[machine]
    if copies.sum() < 2 or shop.equipment.fixed[machine] or machine in brief.kept_out:
        return None
    on_machine = shop.operations.machine == machine
    staying = on_machine & ~(found.operations & (plan.homes == cell))
    work = totals(plan.sites[staying] % plan.width, shop.work[staying], plan.width)
    hours = shop.equipment.hours[machine] if shop.rated[machine] else np.inf
    spare = copies - copies_for(work, hours)
    # A last copy may go too, if it only serves parts in passing and the others have hours for them.
    touching = (staying[shop.moves.start] | staying[shop.moves.end]) & plan.inside
    linked = np.append(by_cell(plan, plan.move_places[0], shop.moves.trips * touching) > 0, [False, False])
    passing = (copies == 1) & ~linked & shop.ordered & (plan.work[machine].sum() <= copies.sum() * hours)
    able = ((spare > 0) | passing) & (np.arange(plan.width) != cell)
    if not able.any():
        return None
    return int(plan.place_of(np.argmax(np.where(able, copies - work / shop.capacity[machine], -np.inf))))


def prices(plan: Plan, by: BuyBy) -> Floats:
    """What a saving is divided by. A machine without a price counts as the dearest."""
    cost = plan.shop.equipment.cost
    if by == "moves":
        return np.ones(len(cost))
    if not (cost > 0).any():
        raise InputError(_("--buy-by cost needs a machine table with costs."), option="buy_by")
    return np.where(cost > 0, cost, np.nanmax(cost))


def most_lacking(plan: Plan, count: int) -> list[int]:
    """Up to `count` of the copies that no layout can do without, each for the machine with the highest load."""
    short, copies, found = shortages(plan), plan.copies.sum(axis=1), []
    work = plan.work.sum(axis=1) / np.where(short > 0, plan.shop.equipment.hours, np.inf)
    for _copy in range(min(count, short.sum())):
        found.append(machine := int(np.argmax(work / np.maximum(copies, 1))))
        copies[machine] += 1
    return found


def as_bought(plan: Plan, machines: list[int]) -> Plan:
    """These copies are in the plan already. They are credited to their machine's busiest stations."""
    left, bought = plan.copies.copy(), list(plan.bought)
    for machine in machines:
        column = np.argmax(
            np.where(
                left[machine] > 0,
                plan.work[machine] * left[machine] / np.maximum(plan.copies[machine], 1),
                -1,
            )
        )
        left[machine, column] -= 1
        bought.append(Purchase(machine, int(plan.place_of(column)), 0.0))
    return replace(plan, bought=tuple(bought))


def with_purchases(plan: Plan, stations: list[tuple[int, int]]) -> Plan:
    """These copies, each a machine and a place, are in the plan already. Each saves what closing it would cost."""
    bought, left = [], plan
    for machine, place in reversed(stations):
        fewer = _without_copy(left, machine, place)
        bought.append(Purchase(machine, place, crossings(fewer) - crossings(left)))
        left = fewer
    return replace(plan, bought=tuple(reversed(bought)))


def _without_copy(plan: Plan, machine: int, place: int) -> Plan:
    """The work of a station's last copy goes to the machine's busiest other station."""
    copies = plan.copies.copy()
    copies[machine, place] -= 1
    if copies[machine, place] or not copies[machine].any():
        return replace(plan, copies=copies)
    there = (plan.shop.operations.machine == machine) & (plan.sites == place)
    busiest = plan.place_of(np.argmax(np.where(copies[machine] > 0, plan.work[machine], -1)))
    return replace(plan, copies=copies, sites=np.where(there, busiest, plan.sites))


def relieve_overloads(plan: Plan, count: int) -> Plan:
    """Buy up to `count` copies, each for the station with the highest load above its hours."""
    while len(plan.bought) < count and len(over := np.flatnonzero(loads(plan) > 1 + 1e-9)):
        machine, place, _copies = (int(of[over[loads(plan)[over].argmax()]]) for of in plan.stations)
        copies = plan.copies.copy()
        copies[machine, place] += 1
        plan = replace(plan, copies=copies, bought=(*plan.bought, Purchase(machine, place, 0.0)))
    return plan


def buy_copies(plan: Plan, brief: Brief) -> Plan:
    """Add the machines that together remove most crossings, or most for their cost."""
    if not brief.duplicates or not plan.cell_count:
        return plan
    with progress(_("Choosing machines to buy")):
        best = _buy(plan, brief, limited=True)
        limited = brief.rules.max_size or brief.max_copies
        if (
            limited
            and brief.objective == "flow"
            and brief.method == "search"
            and not brief.keep
            and not plan.bought
        ):
            crowded = _buy(plan, brief, limited=False)
            if crossings(crowded) < crossings(best):
                best = min(best, _regrouped(plan, crowded.bought, brief), key=crossings)
    return best if brief.keep else _relieved(best, brief)


class _Basket(NamedTuple):
    """Some purchases: the plan with all but the last, and the last."""

    worth: float
    work: float
    plan: Plan
    coming: Flags
    last: Purchase

    def filled(self) -> Plan:
        plan, (machine, cell, _saved) = self.plan, self.last
        copies = plan.copies.copy()
        copies[machine, cell] += 1
        coming = self.coming & (plan.shop.operations.machine == machine) & (plan.homes == cell)
        return replace(
            plan, copies=copies, sites=np.where(coming, cell, plan.sites), bought=(*plan.bought, self.last)
        )


def _buy(plan: Plan, brief: Brief, *, limited: bool) -> Plan:
    """A beam search, since two neighbouring machines may save nothing alone and much together."""
    price, noticeable = prices(plan, brief.buy_by), 1e-9 * crossings(plan)
    width = int(
        np.clip(_WORK / (brief.duplicates * (len(plan.sites) + plan.copies.size + 20_000)), 1, _WIDEST_BEAM)
    )
    unspared = np.ones((len(price), 1), bool)
    unspared[[offer.machine for offer in offers(plan, brief) if offer.source is not None]] = False
    beam, best, before = [plan], plan, len(plan.bought)
    # Up to three purchases in a row may save nothing before the search gives up.
    while beam and len(beam[0].bought) < min(before + brief.duplicates, len(best.bought) + 3):
        baskets: dict[tuple[tuple[int, int], ...], _Basket] = {}
        for trial in beam:
            check_cancelled()
            found, bought = gains(trial), trial.bought[before:]
            machines, cells = np.nonzero(_wanted(trial, brief, found, limited=limited) & unspared)
            saved, work = found.saved[machines, cells], found.work[machines, cells]
            worth = (saved + sum(one.saved for one in bought)) / (
                price[machines] + sum(price[one.machine] for one in bought)
            )
            for at in np.lexsort((-work, -worth))[:width].tolist():
                last = Purchase(int(machines[at]), int(cells[at]), float(saved[at]))
                key = tuple(sorted(one[:2] for one in (*bought, last)))
                baskets.setdefault(key, _Basket(worth[at], work[at], trial, found.operations, last))
        beam = [
            basket.filled() for basket in sorted(baskets.values(), key=lambda b: b[:2], reverse=True)[:width]
        ]
        best = next((trial for trial in beam if crossings(trial) < crossings(best) - noticeable), best)
    return best


def _regrouped(plan: Plan, wanted: tuple[Purchase, ...], brief: Brief) -> Plan:
    """Where the cells are full, the search makes room for the purchases by grouping all machines anew."""
    shop, machines = plan.shop, [purchase.machine for purchase in wanted]
    copies = plan.copies.copy()
    np.add.at(copies[:, SHARED], machines, 1)
    richer = replace(shop, equipment=shop.equipment._replace(copies=copies.sum(axis=1)), choices=None)
    pooled = np.where((plan.places == SHARED) & (copies.sum(axis=1) == 1), SHARED, 0)
    pooled[list(brief.kept_out)] = list(brief.kept_out.values())
    found = Search(richer, brief, pooled).improve(copies)
    if found is None:
        return plan
    # Each purchase is taken to be the machine's least used station, and saves what closing that would cost.
    bought, left = [], found
    for machine in reversed(machines):
        work = np.where(left.copies[machine] > 0, left.work[machine], np.nan)
        cell = int(np.argmin(np.nan_to_num(work[:-2], nan=np.inf)))
        work[cell] = np.nan
        if left.copies[machine, cell] != 1 or np.isnan(work).all():
            return plan
        fewer = _without_copy(left, machine, cell)
        bought.append(Purchase(machine, cell, crossings(fewer) - crossings(left)))
        left = fewer
    useful = all(purchase.saved > 0 for purchase in bought[:1])
    return replace(found, shop=shop, bought=tuple(reversed(bought))) if useful else plan


def _relieved(plan: Plan, brief: Brief) -> Plan:
    """A shared machine that a purchase leaves working mostly for one cell may as well stand there."""
    shop = plan.shop
    for machine in {purchase.machine for purchase in plan.bought if purchase.saved} - {*brief.kept_out}:
        shared = (shop.operations.machine == machine) & (plan.sites == SHARED)
        work: Floats = by_cell(plan, plan.homes[shared], shop.work[shared]) * openings(plan, brief)[machine]
        if plan.copies[machine, SHARED] == 1 and work.max() > _MOSTLY * plan.work[machine, SHARED]:
            copies: Ints = plan.copies.copy()
            copies[machine, [int(work.argmax()), SHARED]] += [1, -1]
            plan = replace(plan, copies=copies, sites=np.where(shared, work.argmax(), plan.sites))
    return plan
