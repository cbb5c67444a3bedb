"""The column roles of a calendar, and of downtime."""

import re

from grouptech.shop.calendar.weekdays import days_named
from grouptech.shop.event_log import END, RESOURCE, START
from grouptech.shop.exports import holds_flags
from grouptech.shop.plants import PLANT
from grouptech.shop.statuses import meanings_in
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.kinds import could_be
from grouptech.tables.values.units import words_of

_CLOCK = r"\d{1,2}(?:[:：.]\d\d)?(?:\s?[ap]m)?"
SPAN = rf"({_CLOCK})\s*(?:[-–—~～至]|to|bis)\s*({_CLOCK})"
"""A shift in one cell, as in 08:00-17:00."""


def is_break(header: str) -> bool:
    return bool(
        re.search(
            r"\b(?:breaks?|lunch|meal|rest)\b|pause|休息(?!日)|[午晚中]休|[用就午晚]餐", words_of(header)
        )
    )


def _holds_dates(sheet: Sheet, header: str) -> bool:
    return could_be("moment", sheet.sample(header))


def _holds_weekdays(sheet: Sheet, header: str) -> bool:
    named = [days_named(cell, 1) is not None for cell in sheet.sample(header)]
    # Under its own header, a wrong value is a fault to be named.
    return _WEEKDAY.rank(header) == 0 or (any(named) and not holds_flags(sheet, header))


def _says_worked(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    return holds_flags(sheet, header) or (
        could_be("number", cells) and not holds_spans(sheet, header) and not _holds_dates(sheet, header)
    )


def holds_spans(sheet: Sheet, header: str) -> bool:
    """Working hours, as in `08:00-12:00, 13:00-17:00`. Under "Days", `1-5` is none, and neither is a break."""
    if (
        is_break(header)
        or meanings_in("period").get(header_key(header)) == "hold"
        or _WEEKDAY.rank(header) is not None
    ):
        return False
    return any(re.fullmatch(rf"(?i){SPAN}(?:[,;/，；、\s]+{SPAN})*", cell) for cell in sheet.sample(header))


def _lists_days(sheet: Sheet) -> bool:
    found = sheet.matches(CALENDAR)
    dated = {"date", "day_off", "day_worked"} & found.keys() and (len(sheet.headers) <= 3 or len(found) > 1)
    return bool(dated) or any(holds_spans(sheet, header) for header in sheet.headers)


_WORKDAY = "working day, workday, work day, arbeitstag, werktag, 工作日"
_HOLIDAY = "holiday, public holiday, feiertag, 节假日, 假日, 休息日"
_HOURS = "hours, working hours, work hours, available hours, shift hours, stunden, arbeitszeit, 工时, 工作时长, 工作时间"
_WEEKDAY = Role(
    "weekday",
    "day of week, wochentag, 星期, 周几",
    "day, tag, working day, workday, 工作日",
    kind="text",
    required=False,
    fits=_holds_weekdays,
)
CALENDAR: Columns = Columns(
    Role(
        "start",
        "start time, shift start, from, begin, beginn, von, 开始, 开始时间, 上班时间",
        "上班, start date, from date, 开始日期",
        kind="text",
    ),
    Role(
        "end",
        "end time, shift end, to, until, finish, ende, bis, 结束, 结束时间, 下班, 下班时间",
        "end date, to date, 结束日期",
        kind="text",
    ),
    Role(
        "date", "datum, 日期", "calendar date, day, tag, start date, 开始日期", kind="moment", required=False
    ),
    Role("day_off", weak=f"{_HOLIDAY}, holiday date, closed on", kind="moment", required=False),
    Role("day_worked", weak=_WORKDAY, kind="moment", required=False),
    Role(
        "working",
        weak=f"{_WORKDAY}, is working day, is workday, work, open, 是否工作日, 是否上班, 是否工作, 上班, {_HOURS}, shifts",
        kind="text",
        required=False,
        fits=_says_worked,
    ),
    _WEEKDAY,
    Role(
        "valid_from",
        "effective from, effective date, starting, gültig ab, gültig von, 生效日期, 生效时间, 有效起始日",
        "effective, since, as of, ab, from date",
        kind="moment",
        required=False,
    ),
    Role(
        "valid_to",
        "valid until, effective to, effective until, gültig bis, 失效日期, 截止日期, 有效截止日",
        "expires, expiry date, to date, end date",
        kind="moment",
        required=False,
    ),
    RESOURCE,
    Role(
        "closed",
        "off, geschlossen, 休息, 停工",
        f"non working day, non working, is holiday, 是否休息, 是否节假日, {_HOLIDAY}, holiday name",
        kind="text",
        required=False,
    ),
    Role("type", "kind, day type, tagesart, 类型, 日期类型", "status, 状态", kind="text", required=False),
    PLANT.but(weak=f"{PLANT.weak}, calendar, factory calendar, 日历"),
    other_shape=_lists_days,
    sheet_names="calendar, shifts, holidays, kalender, schichten, 日历, 班次",
    kinds=["calendars"],
)
BACK = (
    r"^(?:expected |machine )?(?:back|restored|repaired|fixed|resumed?|up)(?: (?:at|on|by|up|date|time))*$"
    r"|[恢修]复(?:日期|时间)"
)
"""The headers that tell when a machine works again."""
DOWNTIME = Columns(
    RESOURCE.but(required=True),
    START.but(weak="from, von, down since, down from, 停机时间, 故障时间, 停机开始, 故障开始"),
    END.but(weak="to, bis, until, repaired, up again, 恢复时间, 修复时间, 停机结束, 故障结束", keywords=BACK),
    sheet_names="downtime, breakdowns, stoppages, störungen, 停机, 停机记录, 故障",
)
