"""The breaks that are written beside a shift: as a span, as a start and an end, or as a length."""

import re
from collections.abc import Callable

import polars as pl

from grouptech.core.messages import _, note
from grouptech.shop.calendar.columns import CALENDAR, SPAN, is_break
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.values import numbers
from grouptech.tables.values.units import HOURS_IN, time_unit_in

_LONGEST_HOURS = 3
"""No break is longer, so a larger bare number counts minutes."""


def break_headers(sheet: Sheet) -> list[str]:
    """Ticks under 休息, and dates under "Summer break", mark days off instead."""
    said = {*sheet.chosen(CALENDAR).values()}
    return [
        header
        for header in sheet.headers
        if is_break(header)
        and header not in said
        and any(re.search(r"[2-9]|\d[\d.,:]", cell) for cell in sheet.sample(header))
        and not any(re.search(r"\b20\d\d[-/.年]|[-/.]20\d\d\b", cell) for cell in sheet.sample(header))
    ]


def breaks_in(
    table: Table, sheet: Sheet, headers: list[str], hours_of: Callable[[pl.Series], pl.Series]
) -> list[tuple[pl.Expr, pl.Expr]]:
    """The start and the end of each row's breaks, as hours of the day. `sheet` still has their columns."""
    sheet.mark_read(*headers)
    cells = {h: sheet.text(h).set(numbers.is_missing(sheet.text(h)), None) for h in headers}
    spanned = [h for h in headers if cells[h].str.contains(f"(?i){SPAN}").any()]
    edges = []
    for header in spanned:
        spans = cells[header].str.to_lowercase().str.replace_all("：", ":").str.extract_all(SPAN)
        for place in range(spans.list.len().top_k(1).item()):
            span = spans.list.get(place, null_on_oob=True)
            edges += [hours_of(span.str.extract(SPAN, group)) for group in (1, 2)]
    others = [header for header in headers if header not in spanned]
    clocks = [h for h in others if not time_unit_in(h) and _is_time_of_day(cells[h])]
    if len(clocks) % 2:
        raise table.error(_('"{header}" needs both the start and the end of a break.', header=clocks[-1]))
    edges += [hours_of(cells[header]) for header in clocks]
    at = sheet.rows.search_sorted(table.frame["row"])
    own = [pl.lit(edge).gather("at") for edge in (edge[at] for edge in edges)]
    if own or len(others) == len(clocks):
        return list(zip(own[::2], own[1::2], strict=True))
    # A length beside the times of a break only says the same again.
    length = sum(_lengths(sheet, header, cells[header])[at] for header in others)
    note(_("A break that has only a length is placed in the middle of its shift."))
    middle, half = (pl.col("start") + pl.col("end")) / 2, pl.lit(length).gather("at") / 2
    return [(middle - half, middle + half)]


def without_breaks(shifts: pl.DataFrame, breaks: list[tuple[pl.Expr, pl.Expr]]) -> pl.DataFrame:
    """Each shift as its stretches of work. `at` is a shift's position in the table."""
    start, end, since, until = map(pl.col, ("start", "end", "since", "until"))
    for begins, ends in breaks:
        # A night shift's break may come after midnight.
        rows = shifts.with_columns(since=start + (begins - start) % 24, until=(ends - begins) % 24)
        rows = rows.with_columns(until=since + until).with_row_index("order")
        cut = ((since < end) & (until > since) & ~pl.col("closed")).fill_null(False)
        pieces = [rows.filter(cut).with_columns(end=since), rows.filter(cut).with_columns(start=until)]
        rows = pl.concat([rows.filter(~cut), *(piece.filter(start < end) for piece in pieces)])
        shifts = rows.sort("order", "start").select(shifts.columns)
    return shifts


def _is_time_of_day(cells: pl.Series) -> bool:
    """0:30 is a length."""
    hours = numbers.clock_hours(cells.str.replace(r"(?i)\s*[ap]m$", ""))
    return hours.count() == cells.count() and bool((hours > 1.5).any())


def _lengths(sheet: Sheet, header: str, cells: pl.Series) -> pl.Series:
    clock = numbers.clock_hours(cells)
    amounts, units = numbers.split_units(cells.set(clock.is_not_null(), None))
    values = sheet.numbers(header, amounts)
    unit = next(filter(None, map(time_unit_in, [header, *units.drop_nulls()])), None)
    unit = unit or ("min" if (values > _LONGEST_HOURS).any() else "h")
    return (values * HOURS_IN[unit]).fill_null(clock).fill_null(0)
