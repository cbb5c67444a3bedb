"""The shop with its time: the period of the demand, each machine's hours, and what had to be assumed."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import DAY, WEEK
from grouptech.shop.model import Shop
from grouptech.shop.routings.reader import Routings
from grouptech.shop.routings.times import period_in
from grouptech.shop.working_hours import ALWAYS, Hours
from grouptech.studies.simulate.inputs.history import logged_span
from grouptech.studies.simulate.inputs.shifts import Shifts, open_share
from grouptech.tables import Table

Period = Literal["year", "quarter", "month", "week"]
_YEAR = 365 * DAY
_HOURS = {"year": _YEAR, "quarter": _YEAR / 4, "month": _YEAR / 12, "week": WEEK, "day": DAY}


class Assumptions(NamedTuple):
    """What no export says. The same values hold for today's shop and for a plan."""

    arrival_cv: float = 1.0
    run_cv: float = 0.3
    setup_saving: float = 0.5
    move_hours: float = 0.0
    cell_move_hours: float = 0.0
    transfer_batch: float | None = None
    repair_hours: float = 4.0
    outside_days: float = 5.0
    attended: float = 1.0


@dataclass(frozen=True)
class Model:
    shop: Shop
    assumptions: Assumptions
    period: float
    """The calendar hours that the demand is for."""
    hours: list[Hours]
    """Of each machine."""
    pace: Floats
    """The share of its open time that a machine's available hours fill. Its work is stretched to match."""
    uptime: Floats
    by_piece: bool
    """The times are for a piece, so that part of a lot can go ahead."""
    shifts: Shifts | None = None
    operators: Table | None = None


def model_of(
    shop: Shop,
    routes: Routings,
    demand: Table | None,
    machines: Table | None,
    assumptions: Assumptions,
    shifts: pl.DataFrame | None = None,
    operators: Table | None = None,
    period: Period | None = None,
) -> Model:
    """`shifts` has the rows of a calendar."""
    _require_work(shop, routes, demand)
    people: list[str] = (
        []
        if operators is None
        else pl.concat([operators.frame["crew"], operators.frame["shift"]]).drop_nulls().to_list()
    )
    calendar = None if shifts is None else Shifts(shifts, [*shop.machines, *shop.types, *people])
    counted = demand if demand is not None and "quantity" in demand else routes.table
    of_demand = period_in(counted.headers.get("quantity", ""))
    of_hours = period_in(machines.headers.get("hours", "")) if machines else None
    if "order" in routes.frame and counted is not demand:
        length = logged_span(routes.table)
    else:
        length = _length(period or of_demand or of_hours, shop, calendar)
    # The machine table's hours were brought to the demand's period only if both headers name theirs.
    available = shop.equipment.hours / (
        _length(of_hours, shop, calendar) if of_hours and not of_demand else length
    )
    members = [[name, *(m for m, kind in shop.types.items() if kind == name)] for name in shop.machines]
    hours = [calendar.of(names) if calendar else ALWAYS for names in members]
    pace = _pace(shop, available / [open_share(each) for each in hours], calendar is not None)
    return Model(
        shop, assumptions, length, hours, pace, _uptime(shop), routes.time_per == "piece", calendar, operators
    )


def _require_work(shop: Shop, routes: Routings, demand: Table | None) -> None:
    if "time" not in routes.frame:
        problem = _("a simulation needs each operation's run time. Add --column time=HEADER.")
        raise routes.table.error(problem, role="time")
    if shop.operations.hours is None:
        problem = _(
            '"{header}" may be the time for a piece or for a lot. Add --time-per piece or --time-per lot.',
            header=routes.table.headers["time"],
        )
        raise InputError(problem, option="time_per")
    given = {*routes.frame.columns, *(demand.frame.columns if demand else ())}
    if shop.orders is None and "quantity" in given and "lot_size" not in given:
        problem = _(
            "lead time depends on the lot sizes, but no column has them. Add one, or name it with --column lot_size=HEADER."
        )
        raise (demand or routes.table).error(problem, role="lot_size")
    if shop.orders is None and (shop.quantity is None or "quantity" not in given):
        raise InputError(
            _("A simulation needs each part's quantity and lot size. Add --demand."), option="demand"
        )
    if not shop.operations.hours.sum() > 0:
        raise routes.table.error(_("no part with a demand has a time above 0."), role="time")


def _length(period: str | None, shop: Shop, calendar: Shifts | None) -> float:
    if period is None:
        longest = float(np.nanmax([*shop.equipment.hours, _YEAR]))
        note(
            _("The demand is taken as a year's. For another period, add --period.")
            if longest <= _YEAR + DAY
            else _(
                "The demand is taken as that of {hours:,.0f} hours, which the machines have.", hours=longest
            )
        )
        return longest
    if period not in _HOURS or (period == "day" and calendar):
        problem = _(
            "Amounts for a day or a shift do not say how many are worked. Give them for a week or a year."
        )
        raise InputError(problem, option="demand")
    return _HOURS[period]


def _pace(shop: Shop, shares: Floats, calendar: bool) -> Floats:
    used = shop.by_machine(shop.operations.lots) > 0
    if (none := used & (shares == 0)).any():
        problem = _(
            "These machines have work, but 0 hours available: {names}.", names=listing(shop.named(none))
        )
        raise InputError(problem, option="machines")
    known, over = shares > 0, listing(shop.named(used & (shares > 1.01)))
    if calendar:
        if over:
            note(
                _(
                    "The calendar has fewer hours than the machine table for these, and is followed: {names}.",
                    names=over,
                )
            )
        if fewer := listing(shop.named(used & (shares < 0.99))):
            note(
                _(
                    "These have fewer hours available than the calendar, so they work more slowly: {names}.",
                    names=fewer,
                )
            )
        return np.where(known, np.minimum(shares, 1), 1)
    if not known.any():
        problem = _("How long do the machines work? Add --hours, a machine table with hours, or --calendar.")
        raise InputError(problem, option="hours")
    if over:
        problem = _(
            "These machines have more hours than the period of the demand has: {names}. Give the hours of one "
            "copy, or add --period.",
            names=over,
        )
        raise InputError(problem, option="machines")
    if (used & ~known).any():
        note(
            _(
                "These machines have no hours, and get the median of the others: {names}.",
                names=listing(shop.named(used & ~known)),
            )
        )
    return np.where(known, shares, np.median(shares[known]))


def _uptime(shop: Shop) -> Floats:
    given = shop.equipment.reliability
    shares = np.where(given > 1, given / 100, given)
    if (wrong := (shares < 0.2) | (shares > 1)).any():
        problem = _(
            "Reliability is the share of time that a machine is not broken down, from 20% to 100%. Check {names}.",
            names=listing(shop.named(wrong)),
        )
        raise InputError(problem, option="machines")
    return np.nan_to_num(shares, nan=1.0)
