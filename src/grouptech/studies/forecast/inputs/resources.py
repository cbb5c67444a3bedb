"""What the user says about machines and working time, in the log's names and hours."""

from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import Clock
from grouptech.shop.public_holidays import public_holidays
from grouptech.studies.forecast.inputs.history import History
from grouptech.tables import Table, match_names

_MOST_COPIES = 100_000


def with_resources(
    history: History,
    shifts: pl.DataFrame | None,
    holidays: str | None,
    copies: dict[str, str],
    operators: Table | None,
) -> History:
    first, last = Clock().moments(np.array([history.jobs["release"][0], history.now])).dt.year()
    crews = [] if operators is None else [operators.frame["crew"], operators.frame["shift"]]
    calendars = [] if shifts is None else [_matched(shifts, pl.concat([history.machines, *crews]))]
    calendars += [public_holidays(holidays, range(first, last + 4))] if holidays else []
    calendar = pl.concat(calendars, how="diagonal_relaxed") if calendars else None
    if calendar is not None:
        calendar = calendar.with_columns(
            Clock().hours(days) for days in calendar.select(pl.selectors.datetime())
        )
    return replace(history, calendar=calendar, copies=_counted(copies, history), operators=operators)


def machine_groups(types: pl.DataFrame | None, known: pl.Series) -> dict[str, str]:
    """The group of each machine. One that the log never names still counts, if its group has work."""
    if types is None:
        return {}
    source, target = _("the machine types"), _("the log")
    machine, group = (
        match_names(types[role], known, source=source, target=target, report=False)
        for role in ("machine", "type")
    )
    types = types.with_columns(
        machine.fill_null(types["machine"]), group.fill_null(types["type"]), seen=machine.is_not_null()
    )
    used = pl.col("seen").any().over("type") | group.is_not_null()
    if len(names := types.filter(~used)["machine"]):
        note(
            _("In {source} but not in {target}: {names}.", source=source, target=target, names=listing(names))
        )
    if len(names := types.filter(used, ~pl.col("seen"))["machine"]):
        note(
            _(
                "These machines are not in the log, but count as ready for work: {names}.",
                names=listing(names),
            )
        )
    return dict(types.filter(used).select("machine", "type").rows())


def _matched(shifts: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    known = match_names(shifts["resource"], names, source=_("the calendar"), target=_("the log"))
    matched = shifts["resource"].is_null() | known.is_not_null()
    return shifts.with_columns(resource=known).filter(matched)


def _counted(copies: dict[str, str], history: History) -> dict[str, int]:
    given = pl.Series(list(copies), dtype=pl.String)
    known = match_names(given, history.machines, source="--copies", target=_("the log"), report=False)
    for (name, count), machine in zip(copies.items(), known, strict=True):
        if machine is None:
            names = listing(history.machines, 30)
            message = _('--copies names "{name}", but the machines are: {names}.', name=name, names=names)
            raise InputError(message, option="copies")
        if not (count.isdecimal() and 1 <= float(count) <= _MOST_COPIES):
            message = _(
                '--copies gives "{value}" for {name}, but must give a whole number from 1 to {limit:,}.',
                value=count[:80],
                name=name,
                limit=_MOST_COPIES,
            )
            raise InputError(message, option="copies")
    return dict(zip(known, map(int, copies.values()), strict=True))
