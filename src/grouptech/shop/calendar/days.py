"""Which rows of a calendar are time off. A list of dates may be of holidays, of working days, or of both."""

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import N_, _
from grouptech.shop.calendar.columns import CALENDAR
from grouptech.shop.statuses import filled_values, meanings_in, translated, unknown_values
from grouptech.tables.roles import header_key
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.values import numbers

DAY_KINDS = {"open": N_("worked"), "hold": N_("time off")}
_SUNDAY = 7


def with_kinds(sheet: Sheet) -> Sheet:
    """In a plain list of dates, a column that calls some of them working days says each one's kind."""
    found = sheet.matches(CALENDAR)
    if {"type", "start", "working"} & {*found, *sheet.chosen(CALENDAR)}:
        return sheet
    taken, kinds = {header for headers in found.values() for header in headers}, meanings_in("period")
    for header in (h for h in sheet.headers if h not in taken):
        if any(kinds.get(header_key(value)) == "open" for value in filled_values(sheet.text(header))):
            return sheet.assign(type=header)
    return sheet


def time_off(table: Table, dates: pl.Series, timed: pl.Series) -> pl.Series:
    """True for time off, False for work, and null for an ordinary day of which the calendar says nothing.

    `timed` tells the rows that have hours of the day.
    """
    every_day = _lists_most_days(dates)
    said = [_by_working(table)] if "working" in table else []
    said += [_by_type(table, dates, timed, every_day)] if "type" in table else []
    said += [table.frame["day_worked"].is_null().replace(True, None)] if "day_worked" in table else []
    if "closed" in table:
        marked = _by_closed(table, every_day)
        sundays = marked.filter(dates.dt.weekday() == _SUNDAY).fill_null(False)
        # A Saturday that is no holiday is worked only if the calendar marks the weekly days off too.
        said.append(marked if 2 * sundays.sum() > len(sundays) else marked.replace(False, None))
        unmarked = marked.eq_missing(False)
    elif every_day and not said and not timed.any() and "day_off" not in table:
        raise _worked_or_off(table)
    else:
        unmarked = timed.clear(len(timed)).fill_null(every_day and bool(said))
    otherwise = pl.when(timed).then(False).when(~unmarked).then(True)
    return pl.select(pl.coalesce(*said, otherwise)).to_series()


def _lists_most_days(dates: pl.Series) -> bool:
    """As a factory calendar does. A shutdown has no gaps either, but is over within weeks."""
    days = dates.drop_nulls().dt.epoch("d").unique().to_numpy()
    span = days.max() - days.min() + 1 if len(days) else 0
    return bool(len(days) >= 0.6 * span and span >= (28 if len(days) == span else 19))


def _worked_or_off(table: Table) -> InputError:
    sheet, header = table.sheet, table.headers["date"]
    unread = [h for h in sheet.headers if h not in table.headers.values() and sheet.frame[h].n_unique() <= 4]
    flags = [h for h in unread if numbers.to_flags(sheet.text(h)).count()]
    choices = [sheet.column_choice(_("yes is a working day"), working=h) for h in flags[:1]]
    choices += [sheet.column_choice(_("yes is a day off"), closed=h) for h in flags[:1]]
    choices += [
        sheet.column_choice(_("it says which are worked"), type=h) for h in unread[:2] if h not in flags
    ]
    choices = choices or [sheet.column_choice(_("all are worked"), day_worked=header)]
    choices.append(sheet.column_choice(_("all are days off"), day_off=header))
    return sheet.question(
        _('"{header}" lists most days. Which of them are worked?', header=header), choices, None, header
    )


def _by_working(table: Table) -> pl.Series:
    """A flag, or the day's hours or shifts."""
    sheet, header = table.sheet, table.headers["working"]
    text = table.frame["working"]
    worked = numbers.to_flags(text)
    if (worked.is_null() & ~numbers.is_missing(text)).any():
        worked = sheet.hours(header) > 0 if text.str.contains(r"^\d").any() else sheet.flags(header)
    # Blanks are the opposite of what is written, as beside ticks.
    return _accounted(sheet, header, ~worked.fill_null(not worked.any()))


def _by_closed(table: Table, every_day: bool) -> pl.Series:
    """A flag, or the holiday's name. In a short list of holidays, one without a name is a holiday too."""
    text = table.frame["closed"]
    flags, named = numbers.to_flags(text), ~numbers.is_missing(text)
    closed = flags.fill_null(named) if every_day or flags.count() else named.replace(False, None)
    return _accounted(table.sheet, table.headers["closed"], closed)


def _by_type(table: Table, dates: pl.Series, timed: pl.Series, every_day: bool) -> pl.Series:
    sheet, header, text = table.sheet, table.headers["type"], table.frame["type"]
    kinds = {v: sheet.status_of(v) or meanings_in("period").get(header_key(v)) for v in filled_values(text)}
    meanings = translated(text, kinds)
    # A weekly row with hours is a shift, and a date in a list of holidays is one, whatever their names.
    in_doubt = dates.is_not_null() & (timed | every_day | (meanings == "open").any())
    if unknown := filled_values(text.filter(in_doubt & meanings.is_null())):
        weekday = dates.dt.weekday() < _SUNDAY - 1
        usual = [
            v
            for v in unknown
            if timed.filter(text == v).any()
            or (every_day and 2 * (weekday & (text == v)).sum() > weekday.sum())
        ]
        raise unknown_values(
            sheet, "type", header, {v: "open" if v in usual else "hold" for v in unknown}, DAY_KINDS
        )
    return _accounted(sheet, header, meanings != "open")


def _accounted(sheet: Sheet, header: str, off: pl.Series) -> pl.Series:
    pairs = pl.DataFrame({"value": sheet.text(header), "off": off}).drop_nulls().unique(maintain_order=True)
    sheet.understood(
        header, {value: _(DAY_KINDS["hold" if is_off else "open"]) for value, is_off in pairs.rows()}
    )
    return off
