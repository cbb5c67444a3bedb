"""When machines work: shifts and days off as periods of time, and a clock that runs only within them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats
from grouptech.shop.clock import DAY, SECOND, WEEK

_FAR = 1e7
_MINUTE = 1 / 60
Periods = tuple[Floats, Floats]
"""The moments at which they open, and those at which they close."""


@dataclass(frozen=True)
class Hours:
    """Working periods, sorted and apart. The first and the last reach far beyond any log."""

    opens: Floats
    closes: Floats

    @property
    def periods(self) -> Periods:
        return self.opens, self.closes

    @cached_property
    def before(self) -> Floats:
        """The working clock at the start of each period. It reads as the wall clock does in the first."""
        lengths = self.closes - self.opens
        readings: Floats = np.cumsum(lengths) - lengths + self.opens[0]
        return readings

    def worked(self, moments: Floats | float) -> Floats:
        """The reading of a clock that runs only in working time."""
        period = np.searchsorted(self.opens, moments, "right") - 1
        reading: Floats = self.before[period] + np.minimum(moments, self.closes[period]) - self.opens[period]
        return reading

    def worked_when_seen(self, moments: Floats) -> Floats:
        """As `worked`; but what happens well after closing, such as a delivery, is seen as the next shift begins."""
        reading = self.worked(moments)
        return np.where(reading == self.worked(moments - _MINUTE), reading + _MINUTE, reading)

    def moment(self, worked: Floats) -> Floats:
        period = np.searchsorted(self.before, worked, "right") - 1
        moments: Floats = self.opens[period] + worked - self.before[period]
        return moments

    def after(self, moments: Floats | float, hours: Floats | float) -> Floats:
        """When so many hours have been worked. The end of a shift stays in that shift."""
        return np.maximum(self.moment(self.worked(moments) + hours - SECOND / 10), moments)

    def inside(self, moments: Floats, earliest: Floats | float) -> Floats:
        """The moments, kept clear of closed periods. The end of a shift stays in that shift."""
        worked = np.maximum(self.worked(moments), self.worked(earliest) + 4 * SECOND)
        period = np.searchsorted(self.before, worked - SECOND / 2, "right") - 1
        moved = self.opens[period] + worked - self.before[period]
        return np.clip(moved, self.opens[period] + SECOND, self.closes[period] - SECOND)


ALWAYS = Hours(np.array([-_FAR]), np.array([_FAR]))
NO_PERIODS: Periods = (np.empty(0), np.empty(0))


class Calendar:
    """The rows of `read_shifts`, with dates in hours, laid out from the Monday `first` to the moment `last`."""

    def __init__(self, rows: pl.DataFrame, first: float, last: float) -> None:
        self._rows, self._first, self._last = rows, first, last
        self.named = set(rows["resource"].drop_nulls())
        """The machines with rows of their own."""

    def _rows_of(self, names: list[str]) -> pl.DataFrame:
        return self._rows.filter(pl.col("resource").is_null() | pl.col("resource").is_in(names))

    def has_shifts(self, names: list[str]) -> bool:
        """A few dated shifts are extra ones, and do not tell the usual week."""
        days = self._rows_of(names).filter(~pl.col("closed")).drop_nulls("start")["date"]
        return days.has_nulls() or days.n_unique() > 6

    def union(self, several: list[Hours]) -> Hours:
        return self.hours(joined(*(hours.periods for hours in several)))

    def of(self, names: list[str], usual_week: Periods = NO_PERIODS) -> Hours:
        """A station's hours, under any of its `names`; with none, the shop's. `usual_week` stands in for shifts."""
        rows = self._rows_of(names)
        shifts, closed = rows.filter(~pl.col("closed")), rows.filter("closed")
        swapped = shifts.filter(pl.col("start").is_null())["date"].to_numpy()
        shifts = shifts.drop_nulls("start")
        weekly, dated = _own_first(shifts.filter(pl.col("date").is_null())), shifts.drop_nulls("date")
        opens, closes = self._periods(weekly)
        if not weekly.filter(pl.col("valid_from").is_null(), pl.col("valid_to").is_null()).height:
            # Shifts that hold only for a time leave the other days as usual.
            stated = opens // DAY * DAY
            opens, closes = joined((opens, closes), without(usual_week, (stated, stated + DAY)))
        if weekly.is_empty() and self.has_shifts(names):
            # A list of dated shifts covers its own span; beyond it, its usual week goes on.
            dated = _own_first(dated)
            usual = dated.select(
                "start", "end", "valid_from", "valid_to", weekday=pl.col("date") % WEEK // DAY, date=None
            )
            count = pl.len().over("weekday", "start")
            opens, closes = self._periods(usual.filter(count >= count.max() / 2).unique())
            days = dated["date"].to_numpy()
            replaced = (opens >= days.min()) & (opens < days.max() + DAY)
        else:
            # A dated shift outside the usual hours is overtime. One within them gives that day's hours.
            usual_hours, (first, last) = self.hours((opens, closes)), self._periods(dated)
            within = usual_hours.worked(last) > usual_hours.worked(first)
            replaced = np.isin(opens // DAY, first[within] // DAY)
        # A whole day off takes the shifts that begin on it, and the hours of the night shift that runs into it.
        days_off = closed.filter(pl.col("start") == 0, pl.col("end") == DAY)["date"].drop_nulls().to_numpy()
        kept = ~replaced & ~np.isin(opens // DAY * DAY, days_off)
        extra = joined(self._periods(dated), _as_usual_days(swapped, opens, closes))
        whole_weekday = pl.col("date").is_null() & (pl.col("end") - pl.col("start") == DAY)
        closed = closed.filter(~whole_weekday) if self.has_shifts(names) else closed
        return self.hours(joined((opens[kept], closes[kept]), extra), self._periods(closed))

    def _periods(self, rows: pl.DataFrame) -> Periods:
        """Weekly rows repeat on the days on which they are valid."""
        weeks = pl.DataFrame({"week": np.arange(self._first, self._last, WEEK)})
        date, since = pl.col("date"), pl.col("valid_from").fill_null(-np.inf)
        days = (
            rows.filter(date.is_null())
            .join(weeks, how="cross")
            .with_columns(date=pl.col("week") + pl.col("weekday") * DAY)
        )
        if days["valid_from"].count() + days["valid_to"].count():
            days = (
                days.filter(date >= since, date <= pl.col("valid_to").fill_null(np.inf))
                .with_columns(since=since)
                .with_row_index()
            )
            # A shift that is valid from a later date replaces those that it overlaps.
            replaced = days.join(days, on="date", suffix="_new").filter(
                pl.col("since_new") > pl.col("since"),
                pl.col("start_new") < pl.col("end"),
                pl.col("end_new") > pl.col("start"),
            )
            days = days.join(replaced, on="index", how="anti")
        days = pl.concat(
            [some.select(date.cast(pl.Float64), "start", "end") for some in (days, rows.drop_nulls("date"))]
        )
        return (days["date"] + days["start"]).to_numpy(), (days["date"] + days["end"]).to_numpy()

    def weekly(self, pattern: Flags) -> Periods:
        """The periods of a week that is cut into equal slots, each open or closed."""
        edges = np.flatnonzero(np.diff(pattern, prepend=False, append=False)) * WEEK / len(pattern)
        weeks = np.arange(self._first, self._last, WEEK)[:, None]
        return (weeks + edges[::2]).ravel(), (weeks + edges[1::2]).ravel()

    def hours(self, working: Periods, closed: Periods = NO_PERIODS) -> Hours:
        beyond = np.array([-_FAR, self._last]), np.array([self._first, _FAR])
        return Hours(*without(joined(working, beyond), closed))


def joined(*several: Periods) -> Periods:
    opens, closes = zip(*several, strict=True)
    return np.concatenate(opens), np.concatenate(closes)


def without(working: Periods, closed: Periods) -> Periods:
    """The time that some working period covers and no closed one, as periods that are sorted and apart."""
    edges = np.unique(np.concatenate([*working, *closed]))
    covers = [
        np.searchsorted(np.sort(opens), edges, "right") - np.searchsorted(np.sort(closes), edges, "right")
        for opens, closes in (working, closed)
    ]
    changes = edges[np.diff((covers[0] > 0) & (covers[1] == 0), prepend=False)]
    return changes[::2], changes[1::2]


def _as_usual_days(days: Floats, opens: Floats, closes: Floats) -> Periods:
    """Each of the days that has no shifts gets those of its week's Wednesday, as a swapped working day does."""
    days = days[~np.isin(days, opens // DAY * DAY)]
    shifts = days - (days // WEEK * WEEK + 2 * DAY)
    day, period = np.nonzero((days - shifts)[:, None] == opens // DAY * DAY)
    return opens[period] + shifts[day], closes[period] + shifts[day]


def _own_first(shifts: pl.DataFrame) -> pl.DataFrame:
    """A machine's own shifts replace the shop's."""
    return shifts.drop_nulls("resource") if shifts["resource"].count() else shifts
