"""A calendar's year, repeated for as long as a replication may last."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import WEEK, Clock
from grouptech.shop.working_hours import ALWAYS, Calendar, Hours, joined, without
from grouptech.tables import match_names

CYCLE = 52 * WEEK
CYCLES = 100


class Shifts:
    """The 52 weeks that end with the calendar's last date are the year, which begins at hour 0."""

    def __init__(self, rows: pl.DataFrame, known: Sequence[str]) -> None:
        """`rows` are those of `read_shifts`, and `known` has the names that they may be for."""
        names = pl.Series(list(dict.fromkeys(known)), dtype=pl.String)
        matched = match_names(
            rows["resource"], names, source=_("the calendar"), target=_("the shop"), report=False
        )
        if len(
            strange := rows["resource"].filter(matched.is_null()).drop_nulls().unique(maintain_order=True)
        ):
            note(
                _(
                    "The calendar's rows for these match no machine, crew or shift: {names}.",
                    names=listing(strange),
                )
            )
        rows = in_hours(rows.with_columns(resource=matched.fill_null(rows["resource"])))
        begins = pl.max_horizontal(pl.col("date").max() - CYCLE + WEEK, pl.col("valid_from").max() + WEEK, 0)
        self._first = rows.select(begins).item() // WEEK * WEEK
        self._year = Calendar(rows, self._first - WEEK, self._first + CYCLE)
        self._laid_out: dict[tuple[str, ...], Hours] = {}

    def of(self, names: Sequence[str]) -> Hours:
        """The hours of a machine with these names: its own, or else the shop's."""
        own = tuple(name for name in names if name in self._year.named)
        if own not in self._laid_out:
            year = np.array([-np.inf, self._first + CYCLE]), np.array([self._first, np.inf])
            opens, closes = without(self._year.of(list(own)).periods, year)
            if not len(opens):
                problem = _(
                    "The calendar has no working hours for {name}. Add its weekly shifts.", name=names[0]
                )
                raise InputError(problem, option="calendar")
            starts = CYCLE * np.arange(CYCLES)[:, None] - self._first
            beyond = np.array([ALWAYS.opens[0], CYCLE * CYCLES]), np.array([-WEEK, ALWAYS.closes[0]])
            working = joined(((starts + opens).ravel(), (starts + closes).ravel()), beyond)
            self._laid_out[own] = Hours(*without(working, (np.empty(0), np.empty(0))))
        return self._laid_out[own]

    def own(self, name: str) -> Hours | None:
        return self.of([name]) if name in self._year.named else None


def in_hours(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(Clock().hours(days) for days in rows.select(pl.selectors.datetime()))


def open_share(hours: Hours) -> float:
    """Of the time."""
    return float(hours.worked(CYCLE) - hours.worked(0.0)) / CYCLE


def either(several: Sequence[Hours]) -> Hours:
    distinct = list({id(hours): hours for hours in several}.values())
    if len(distinct) == 1:
        return distinct[0]
    return Hours(*without(joined(*(hours.periods for hours in distinct)), (np.empty(0), np.empty(0))))
