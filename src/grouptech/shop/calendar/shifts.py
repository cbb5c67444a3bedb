"""A calendar as periods of work and of time off."""

from dataclasses import replace
from functools import reduce

import polars as pl

from grouptech.core.messages import _, note
from grouptech.shop.calendar.breaks import break_headers, breaks_in, without_breaks
from grouptech.shop.calendar.columns import CALENDAR, SPAN, holds_spans
from grouptech.shop.calendar.days import time_off, with_kinds
from grouptech.shop.calendar.weekdays import days_named
from grouptech.shop.plants import require_one_plant
from grouptech.tables.reader import read_sheet
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource
from grouptech.tables.values.dates import CLOCK_ONLY, DateColumn, with_clock

_LENIENT = Columns(*(role.optional() for role in CALENDAR.roles.values()))
_DATES = ("date", "day_off", "day_worked")
_BARE_DATE = r"^\d+[-./]\d+[-./]\d+(?: 00:00:00)?$"
_NO_TIME = r"(?i)^(?:-+|closed|off|holiday|休息?)$"


def read_shifts(source: TableSource, name: str = "calendar") -> pl.DataFrame:
    """Periods as `resource, weekday, date, start, end, closed`, with either a weekday (0 is Monday) or a date.

    `start` and `end` are hours from that day's midnight, so a night shift ends after 24. They are null for a
    date that is worked at the usual hours. A weekly row holds from `valid_from` to `valid_to`, if it has them.
    """
    sheet = read_sheet(source, CALENDAR, name)
    pauses = break_headers(sheet)
    table = with_kinds(_one_shift_a_row(reduce(Sheet.without, pauses, sheet))).typed(_LENIENT)
    if not any(role in table for role in (*_DATES, "working")):
        table.sheet.typed(CALENDAR)
    frame = _periods(table).with_row_index("at")
    require_one_plant(
        table, frame.with_columns(day=pl.coalesce(pl.col("date").dt.to_string("%F"), "day")), "day"
    )
    start, end, dated = pl.col("start"), pl.col("end"), pl.col("date").is_not_null()
    # 00:00 to 00:00 is a day off beside real shifts, and otherwise a whole day's work.
    timed = start.is_not_null() & ~((start == 0) & (end == 0) & ((start != end).any() | dated))
    frame = frame.with_columns(timed=timed & ~pl.col("days_only"))
    frame = frame.with_columns(closed=time_off(table, frame["date"], frame["timed"]))
    usual = pl.col("closed").is_null() | ~(dated | pl.col("timed") | pl.col("closed"))
    table.sheet.leave_out(frame.filter(usual)["row"], _("ordinary days"))
    # A day that is not a working day is off as a whole, even if its row shows the usual hours.
    timed = pl.col("timed") & ~(pl.col("closed") & dated & ("working" in table))
    days = _each_day(frame.filter(~usual)).select(
        "at",
        "resource",
        "date",
        weekday=pl.when(dated).then(pl.lit([0], pl.List(pl.Int64))).otherwise("weekday"),
        start=pl.when(timed).then(start).when("closed").then(0.0),
        end=pl.when(timed).then(end + 24 * (end <= start)).when("closed").then(24.0),
        closed="closed",
        valid_from="valid_from",
        valid_to="valid_to",
    )
    breaks = breaks_in(table, sheet, pauses, lambda text: _day_and_hour(table, text.alias("start"), 1)[1])
    days = without_breaks(days, breaks).drop("at").explode("weekday").drop_nulls("weekday")
    return _with_days_between(days) if "day_worked" in table and "date" not in table else days


def _one_shift_a_row(sheet: Sheet) -> Sheet:
    """Hours that are written as 06:00-14:00, in any number of cells, as rows with a start and an end."""
    headers = [header for header in sheet.headers if holds_spans(sheet, header)]
    if not headers or "start" in sheet.matches(_LENIENT):
        return sheet
    sheet.mark_read(*headers)
    cells = pl.concat_str(
        (pl.lit(sheet.text(header)) for header in headers), separator=" ", ignore_nulls=True
    )
    spans = pl.select(span=cells.str.to_lowercase().str.replace_all("：", ":").str.extract_all(SPAN))
    spans = spans.with_row_index("at").explode("span")
    names = {"start": headers[0], "end": f"{headers[0]} "}
    edges = (
        spans["span"].str.extract(SPAN, group).alias(name) for group, name in enumerate(names.values(), 1)
    )
    frame = sheet.frame[spans["at"]].with_columns(edges)
    return replace(sheet, frame=frame, rows=sheet.rows[spans["at"]]).assign(**names)


def _periods(table: Table) -> pl.DataFrame:
    """Each row with its `date`, list of `weekday`, `start` and `end`, and whether it runs between bare dates."""
    absent = [
        pl.lit(None, pl.String).alias(role)
        for role in ("start", "end", "weekday", "resource")
        if role not in table
    ]
    frame = table.frame.with_columns(absent)
    if "date" in table and not frame["date"].has_nulls() and frame["start"].str.contains(_BARE_DATE).all():
        # Beside each row's own date, two more are the span of the whole list.
        frame = frame.with_columns(frame[edge].clear(frame.height) for edge in ("start", "end"))
    # Excel keeps a time as a share of a day.
    shares = pl.concat([frame["start"], frame["end"]]).str.replace(",", ".").cast(pl.Float64, strict=False)
    scale = 24 if (shares <= 1).all() and ((shares % 1 > 0).any() or (frame["start"] == "0").all()) else 1
    (first_day, start), (last_day, end) = (_day_and_hour(table, frame[r], scale) for r in ("start", "end"))
    given = [_day(role) for role in _DATES if role in table]
    valid_from, valid_to = (
        _day(role) if role in table else pl.lit(None, pl.Datetime("us"))
        for role in ("valid_from", "valid_to")
    )
    # Beside several weekdays, a date can only be the first on which the row holds.
    several = (
        pl.Series([len(days_named(cell, 1) or []) > 1 if cell else False for cell in frame["weekday"]])
        & start.is_not_null()
    )
    date = pl.coalesce(first_day, *given)
    frame = frame.with_columns(
        date=pl.when(~several).then(date),
        valid_from=pl.coalesce(valid_from, pl.when(several).then(date)),
        valid_to=valid_to,
        start=start,
        end=end + (last_day - first_day).dt.total_hours().fill_null(0),
        day=pl.col("weekday").fill_null("*"),
        days_only=((start == 0) & first_day.is_not_null() & (end == 0).fill_null(True)).fill_null(False),
    )
    for row in frame.filter(pl.col("start").is_null() != pl.col("end").is_null(), ~pl.col("days_only"))[
        "row"
    ].head(1):
        raise table.error(_("a shift needs both a start and an end."), row, "end")
    return frame.with_columns(weekday=_weekdays(table, frame))


def _day(role: str) -> pl.Expr:
    return pl.col(role).dt.replace_time_zone(None).dt.truncate("1d")


def _each_day(frame: pl.DataFrame) -> pl.DataFrame:
    """A period between two bare dates includes the last."""
    count = pl.when("days_only").then(pl.col("end").clip(0, 366 * 24) // 24).fill_null(0).cast(pl.Int64) + 1
    days = frame.with_columns(ahead=pl.int_ranges(count)).explode("ahead")
    return days.with_columns(pl.col("date") + pl.duration(days="ahead"))


def _with_days_between(worked: pl.DataFrame) -> pl.DataFrame:
    """In a list of working days, those that are missing are off. A short list only adds days."""
    every = worked.group_by("resource", maintain_order=True).agg(
        pl.datetime_range(pl.col("date").min(), pl.col("date").max(), "1d"), listed=pl.col("date").n_unique()
    )
    every = every.filter(2 * pl.col("listed") > pl.col("date").list.len()).drop("listed").explode("date")
    missing = every.join(worked, on=["resource", "date"], how="anti", nulls_equal=True).drop_nulls("date")
    return pl.concat(
        [worked, missing.with_columns(weekday=pl.lit(0, pl.Int64), start=0.0, end=24.0, closed=True)],
        how="diagonal",
    )


def _day_and_hour(table: Table, text: pl.Series, scale: int) -> tuple[pl.Series, pl.Series]:
    """The date, where a cell has one, and the hour of the day."""
    text = text.set(text.str.contains(_NO_TIME).fill_null(False), None)
    text = text.str.replace(r"^1900-01-01[ T]00:00(?::00)?$", "24:00").str.replace(
        r"(?i)^(\d\d?) ?([ap]m)$", "$1:00 $2"
    )
    text = text.str.replace(r"^([01]?\d|2[0-4])([0-5]\d)$", "$1:$2")
    text = text.str.replace(r"^([1-9]|[0-2]\d)\.(00|15|30|45)$", "$1:$2")
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    is_hour = number.is_between(0, 24).fill_null(False)
    is_clock = text.str.contains(CLOCK_ONLY).fill_null(False)
    day = pl.repeat("2001-01-01", len(text), eager=True)
    clocks = DateColumn(with_clock(day, text.set(~is_clock, None))).moments(None)[0]
    hours = (clocks - DateColumn(day).moments(None)[0]).dt.total_seconds() / 3600
    hours = (number * scale).zip_with(is_hour, hours.set(~is_clock, None))
    dated = text.set(is_hour | is_clock, None)
    if not dated.count():
        return dated.cast(pl.Datetime("us")), hours
    role = CALENDAR.roles[text.name]
    header = table.headers[role.name]
    sheet = replace(table.sheet, frame=dated.alias(header).to_frame()).assign(**{role.name: header})
    found = sheet.typed(Columns(role.but(kind="moment"))).frame
    wall = found[role.name].dt.replace_time_zone(None)
    if f"{role.name}_offset" in found.columns:
        wall = wall + (found[f"{role.name}_offset"].cast(pl.Int64) * 60_000_000).cast(pl.Duration("us"))
    midnight = wall.dt.truncate("1d")
    return midnight, hours.fill_null((wall - midnight).dt.total_seconds() / 3600)


def _weekdays(table: Table, frame: pl.DataFrame) -> pl.Series:
    """The days that each row names, in a cell or by ticks under the days' names. A blank is every day."""
    sheet, text = table.sheet, frame["weekday"].set(frame["date"].is_not_null(), None)
    free = [header for header in sheet.headers if header not in table.headers.values()]
    ticked = {h: days[0] for h in free if not h.isdecimal() and len(days := days_named(h, 1) or []) == 1}
    if len(ticked) >= 5 and not text.count():
        sheet.mark_read(*ticked)
        ticks = (pl.when(sheet.flags(header)).then(pl.lit(day, pl.Int64)) for header, day in ticked.items())
        return pl.select(pl.concat_list(ticks).list.drop_nulls()).to_series()
    if not text.count() and not frame["date"].count():
        note(_("The calendar names no weekdays, so its shifts apply to every day."))
    monday = 0 if text.str.contains(r"\b0\b").any() else 1
    if text.str.contains(r"\d").any():
        note(_("In the calendar, weekday {number} is taken as Monday.", number=monday))
    found = [days_named(cell or "daily", monday) for cell in text]
    if None in found:
        problem = _(
            '{header} is "{value}", but must be days such as Mon or Mon-Fri.',
            header=table.headers["weekday"],
            value=text[found.index(None)],
        )
        raise table.error(problem, frame["row"][found.index(None)], "weekday")
    return pl.Series(found, dtype=pl.List(pl.Int64))
