"""The start and the end of a log's operations, known by their values where no usual header names them."""

from dataclasses import dataclass, replace
from itertools import permutations

import polars as pl

from grouptech.core.messages import _
from grouptech.shop.event_log.columns import END, is_clock, is_day
from grouptech.shop.statuses import meaning_of
from grouptech.tables.clues import says, taken, unclaimed
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet

_SAMPLE = 400


@dataclass(frozen=True)
class _Moment:
    """A column of dates, or a date and a time of day."""

    headers: tuple[str, ...]
    values: pl.Series

    @property
    def name(self) -> str:
        return "+".join(self.headers)

    @property
    def timed(self) -> bool:
        return bool((self.values != self.values.dt.truncate("1d")).any())

    @property
    def side(self) -> str | None:
        """Which of start and end the words speak for. One date may serve both times, so the time's come first."""
        return next(filter(None, map(_side, reversed(self.headers))), None)


def moments_in(sheet: Sheet, *headers: str) -> pl.Series:
    """Moments that are good enough as evidence: what is unreadable is null, and no question is asked."""
    column = sheet.date_column(headers)
    readings = [column.moments(order)[0] for order in column.orders] or [column.moments(None)[0]]
    # Read in the wrong order, the days of one month spread over a year.
    return min(readings, key=lambda values: (values.null_count(), values.dt.epoch("d").std() or 0))


def with_moments(sheet: Sheet, columns: Columns) -> Sheet:
    """Of the moments that are neither plans nor bookkeeping, the start and the end are a pair in that order."""
    found = sheet.matches(columns)
    named = {role: found[role] for role in ("start", "end") if role in found}
    if "end" in named and END.rank(named["end"][0]) != 0 and not _side(named["end"][0]):
        # A bare "Date" only stands in for an end.
        del named["end"]
    if {"start", "end"} & {*sheet.chosen(columns)}:
        return sheet
    free = unclaimed(sheet, columns)
    actual = {_side(h) for h in free if says(h, "actual") and is_day(sheet, h)}
    if {"start", "end"} <= actual and not any(says(headers[0], "actual") for headers in named.values()):
        # Beside actual dates, a plain "Start" is a plan.
        named = {}
    lacks_clocks = all(len(headers) == 1 and is_day(sheet, headers[0]) for headers in named.values())
    if len(named) == 2 and not (lacks_clocks and any(is_clock(sheet, header) for header in free)):
        return sheet
    moments = _candidates(sheet, columns)
    pairs = [
        {"start": start, "end": end}
        for start, end in permutations(moments, 2)
        if _precedes(start, end) and start.side != "end" and end.side != "start"
    ]
    pairs = [p for p in pairs if all({*named[role]} & {*p[role].headers} for role in named)]
    if len(named) == 2:
        pairs = [pair for pair in pairs if all(len(moment.headers) == 2 for moment in pair.values())]
    if pairs:
        return _settled(sheet, pairs, sure=any(pair["start"].side for pair in pairs))
    ends = [moment for moment in moments if moment.side != "start"]
    if "end" in found:
        # A timestamp says more than the day on which it was booked.
        stands_in = any(moment.timed and {*found["end"]} & {*moment.headers} for moment in moments)
        ends = [] if stands_in else [m for m in ends if m.timed and len(m.headers) == 1]
    return _settled(sheet, [{"end": end} for end in ends], sure=True) if ends and not named else sheet


def without_words_for_ends(sheet: Sheet, columns: Columns) -> Sheet:
    """Reports print "running" where the end will be."""
    for header in sheet.matches(columns).get("end", ()):
        if (cells := sheet.frame[header]).dtype != pl.String:
            continue
        words = cells.filter(~cells.str.contains("[0-9]")).unique().sort().head(20)
        if unended := [w for w in words if meaning_of(sheet, w) in ("open", "running", "planned", "hold")]:
            sheet.understood(header, dict.fromkeys(unended, _("no date")))
            sheet = replace(sheet, frame=sheet.frame.with_columns(cells.replace(unended, None)))
    return sheet


def _side(header: str) -> str | None:
    sides = [side for side in ("start", "end") if says(header, side)]
    return sides[0] if len(sides) == 1 else None


def _candidates(sheet: Sheet, columns: Columns) -> list[_Moment]:
    free = [h for h in unclaimed(sheet, columns, "start", "end") if not says(h, "plan", "due", "record")]
    top = replace(sheet, frame=sheet.frame.head(_SAMPLE))
    days = {h: _Moment((h,), moments_in(top, h)) for h in free if is_day(sheet, h)}
    bare = [header for header, day in days.items() if not day.timed]
    joined = []
    for clock in (h for h in free if bare and is_clock(sheet, h) and not says(h, "span")):
        before = [day for day in bare if free.index(day) < free.index(clock)]
        own = [day for day in bare if _side(day) and _side(day) == _side(clock)]
        day = (own or before or bare)[-1]
        joined.append(_Moment((day, clock), moments_in(top, day, clock)))
    moments = joined + [day for h, day in days.items() if all(h not in other.headers for other in joined)]
    moments = [moment for moment in moments if moment.values.count()]
    if order := sheet.matches(columns).get("order"):
        # What stays the same through each order is the order's own.
        orders = top.frame[order[0]].forward_fill()
        moments = [m for m in moments if not is_steady(orders, m.values)] or moments
    return moments


def is_steady(orders: pl.Series, values: pl.Series) -> bool:
    """Whether nearly every order has one value."""
    pairs = pl.DataFrame({"order": orders, "value": values}).drop_nulls()
    return pairs.height > 0 and pairs.n_unique() <= 1.05 * pairs["order"].n_unique()


def _precedes(start: _Moment, end: _Moment) -> bool:
    """Under one date, a night's work ends before it starts."""
    gaps = (end.values - start.values).dt.total_seconds().drop_nulls()
    slips = 0.3 if start.headers[0] == end.headers[0] else 0.05
    return start.timed == end.timed and (gaps > 0).any() and (gaps < 0).sum() <= slips * len(gaps)


def _settled(sheet: Sheet, readings: list[dict[str, _Moment]], *, sure: bool) -> Sheet:
    def weight(reading: dict[str, _Moment]) -> tuple[int, ...]:
        marks = [(bool(m.side), says(m.name, "actual"), m.timed) for m in reading.values()]
        return tuple(map(sum, zip(*marks, strict=True)))

    best = max(map(weight, readings))
    likely = [{role: m.name for role, m in r.items()} for r in readings if weight(r) == best]
    if sure and len(likely) == 1:
        return taken(sheet, **likely[0])
    choices = [sheet.column_choice(" → ".join(headers.values()), **headers) for headers in likely[:4]]
    if not sure:
        choices.append(sheet.column_choice(_("ends alone"), start="", end=likely[0]["end"]))
    raise sheet.question(_("which columns say when each operation started and ended?"), choices, None, "end")
