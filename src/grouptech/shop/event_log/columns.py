"""The column roles of an operation log, and the evidence that a column holds the times of operations."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _
from grouptech.shop.exports import DELETED, flag_role, holds_flags
from grouptech.shop.plants import PLANT
from grouptech.shop.routings.times import TimeRole
from grouptech.tables.clues import says
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.dates import CLOCK_AS_NUMBER, CLOCK_ONLY
from grouptech.tables.values.kinds import could_be, kind_of
from grouptech.tables.values.units import HOURS_IN, time_unit_in
from grouptech.tables.vocabulary import MACHINE, MACHINE_COMPOUNDS, ORDER, PART, QUANTITY, STEP, compounds

# These words leave a time an actual one, which "planned" and 计划 do not.
_ACTUAL, _WHEN = "|actual|act|operation|op|job", "|time|date|timestamp|datetime|at|on"
_ACTUAL_ZH, _WHEN_ZH = "|实际|报工|生产|加工|作业|工序", "|时间|日期|日|时刻"
START = Role(
    "start",
    f"{compounds(_ACTUAL, 'start|started|starting|begin|clock in', _WHEN)}, {compounds(_ACTUAL_ZH, '开始|开工', _WHEN_ZH)}, "
    f"{compounds('|ist', 'start|beginn|anfang', '|zeit|uhrzeit|datum|termin')}, time start, date start, date started, "
    "track in, isdd, isdz",
    weak="from, from time, von, time in, in time, move in, clock on, anmeldung, anmeldezeit, 进站时间, 上机时间",
    kind="moment",
)
END = Role(
    "end",
    f"{compounds(_ACTUAL, 'end|ended|ending|finish|finished|complete|completion|stop|clock out', _WHEN)}, "
    f"{compounds(_ACTUAL_ZH, '结束|完工|完成', _WHEN_ZH)}, {compounds('|ist', 'end|ende', '|zeit|uhrzeit|datum|termin')}, "
    "completed at, completed on, completed date, time end, date end, date finished, date completed, "
    "track out, iedd, iedz",
    weak="time:timestamp, timestamp, event time, datetime, zeitstempel, 报工时间, 汇报时间, 时间戳, to, to time, bis, "
    "until, time out, out time, move out, clock off, abmeldung, abmeldezeit, rückmeldedatum, 出站时间, 下机时间, "
    "time, uhrzeit, zeit, 时间, posting date, buchungsdatum, date, datum, "
    "transaction date, trans date, work date, shift date, production date, 报工日期, 生产日期, 日期",
    kind="moment",
)
RESOURCE = Role(
    "resource",
    weak=f"machine, maschine, {MACHINE_COMPOUNDS}, work center, work ctr, wc, arbpl, arbeitsplatz, "
    f"工作中心, org:resource, {MACHINE.headers}, {MACHINE.weak.removeprefix(MACHINE_COMPOUNDS)}, worker, "
    "operator, employee, user",
    required=False,
)
OPERATION = Role(
    "operation",
    "vorgang, arbeitsgang, 工序",
    weak="activity, concept:name, operation name, activity name, op, op name, task, operation description, "
    "operation text, operation short text, process step, step name, process, aktivität, vorgangstext, 工序名称, "
    "报工工序, 制程, 制程名称, 作业, 活动, event, event name",
    required=False,
)
ORDERED_PART = PART.optional(weak=PART.weak.removesuffix(", job"))
ORDER_QUANTITY = QUANTITY.optional(
    headers="order quantity, order qty, work order qty, wo qty, planned qty, planned quantity, "
    "auftragsmenge, sollmenge, 订单数量, 工单数量, 计划数量, 计划数",
    weak="target quantity, target qty, prod qty, qty to make, make qty, qty released, released qty, qty ordered, 预计产量, "
    " operation quantity, qty, menge, stückzahl, 数量, lot size, batch size, "
    "losgröße, 批量, pieces, pcs",
    unreadable="blank",
)
OPERATION_STATUS = Role(
    "operation status", "op status, step status, task status, vorgangsstatus, 工序状态, 任务状态, 报工状态"
)
BY_ORDER = Columns(ORDER)
_DURATION = TimeRole(
    "duration", "actual duration, run time, elapsed, elapsed time, dauer, 时长, 用时, 加工时长"
)
_CLOCK_ENDINGS = ("time", "zeit", "时间", "isdz", "iedz", "clockin", "clockout")
_SPENT_TIME = (
    r"(?i)run|set|elaps|cycle|total|labou?r|mach|process|down|rüst|lauf|bearb|arbeits|加工|准备|运行"
)
_SAMPLE = 200


def _times_operations(sheet: Sheet, header: str) -> bool:
    """A date that stays the same through each order, beside one that moves on, is the order's own."""
    if _is_numbered_clock(sheet, header):
        return True
    if "1" in sheet.sample(header) or not could_be("moment", sheet.sample(header)):
        # Under its own header it is a fault to be named, unless it counts pieces or is a tick.
        return (
            0 in (START.rank(header), END.rank(header))
            and kind_of(sheet.sample(header)[0]) == "text"
            and not holds_flags(sheet, header)
        )
    if not (order := sheet.matches(BY_ORDER).get("order")):
        return True
    orders = sheet.frame[order[0]].head(_SAMPLE).forward_fill().to_list()

    def moves_on(other: str) -> bool:
        pairs = zip(orders, sheet.frame[other].head(_SAMPLE), strict=True)
        filled = {pair for pair in pairs if pair[1] is not None}
        return len(filled) > len({name for name, _cell in filled})

    if moves_on(header) or len(orders) - len(set(orders)) < 5:
        return True
    # A shop may do each order within a day, so a time of day that moves on says nothing against its date.
    dated = [h for h in sheet.headers if is_day(sheet, h) and not says(h, "plan", "due", "record")]
    return not any(map(moves_on, dated))


def _holds_steps(sheet: Sheet, header: str) -> bool:
    return any(map(header_key, sheet.sample(header)))


def _count(name: str, headers: str, weak: str) -> Role:
    return Role(name, headers, weak, kind="number", required=False, unreadable="blank")


LOG = Columns(
    ORDER.but(fill_down=True),
    STEP.optional(
        kind="name", weak="oper no, oper num, oper seq, opr seq, ag, afo, vrg, 加工顺序", fits=_holds_steps
    ),
    OPERATION,
    END.but(fits=_times_operations, unreadable="drop"),
    START.optional(fits=_times_operations, unreadable="drop"),
    RESOURCE,
    ORDERED_PART,
    ORDER_QUANTITY,
    _count(
        "completed",
        "qty completed, quantity completed, completed qty, completed quantity, good qty, good quantity, qty good, "
        "confirmed qty, confirmed yield, lmnga, gutmenge, 完成数量, 完工数量, 合格数量, 合格数, 良品数, 良品数量",
        "good, yield, output quantity, qty complete, labor qty, qty done, quantity done, qty produced, 本次合格数, "
        " 报工数量, 报工数, 汇报数量",
    ),
    _count(
        "scrap",
        "qty rejected, rejected qty, rejected, scrap qty, qty scrap, qty scrapped, scrapped, scrap quantity, "
        "confirmed scrap, xmnga, ausschuss, ausschussmenge, 报废数量, 报废数, 废品数, 废品数量",
        "不良数量, 不良数, 不良品数, 不合格数量, 不合格数",
    ),
    Role("lifecycle", "lifecycle:transition, transition", "lifecycle:state", kind="text", required=False),
    Role("instance", "concept:instance", kind="text", required=False),
    Role(
        "order_status",
        "work order status, wo status, job status, mo status, production order status, auftragsstatus, 订单状态, 工单状态",
        kind="text",
        required=False,
    ),
    Role(
        "status",
        weak=f"{OPERATION_STATUS.name}, {OPERATION_STATUS.headers}, system status, systemstatus, 状态, state",
        kind="text",
        required=False,
    ),
    flag_role(
        "final",
        "",
        "complete, completed, finished, done, 是否完工, 是否完成, endrückmeldung, final confirmation, "
        + compounds("op|oper|operation", "complete|completed|finished"),
    ),
    flag_role("order_closed", "", compounds("job|order|wo", "complete|completed|closed")),
    flag_role("running", "", "active trans, is running"),
    flag_role(
        "reversed",
        "",
        "stokz, reversal, reversal indicator, cancelled, canceled, is cancelled, storniert, storno, stornokennzeichen, "
        "冲销, 已冲销, 冲销标识, 是否冲销",
    ),
    _count(
        "reverses",
        "stzhl, cancelled confirmation, canceled confirmation, cancelled conf, stornierte rückmeldung",
        "",
    ),
    _count("counter", "rmzhl, confirmation counter, confirm counter, rückmeldezähler", ""),
    DELETED,
    PLANT,
    sheet_names="log, event log, events, operations, confirmations, rückmeldungen, 报工, 报工记录, 日志",
    kinds=["logs"],
)


def with_days(sheet: Sheet, columns: Columns) -> Sheet:
    """Give a start or an end that is only a time of day the date from another column."""
    found = sheet.matches(columns)
    timed = {role: found[role] for role in ("start", "end") if role in found}
    taken = {header for headers in found.values() for header in headers}
    for role, (day, *others) in timed.items():
        beside = sheet.headers[sheet.headers.index(day) + 1 :][:1]
        if not others and beside and beside[0] not in taken and _completes(sheet, day, beside[0]):
            sheet = sheet.assign(**{role: f"{day}+{beside[0]}"})
    clocks = {role: h for role, headers in timed.items() for h in headers if is_clock(sheet, h)}
    if all(len(timed[role]) > 1 for role in clocks):
        return sheet
    days = [h for h in sheet.headers if h not in taken and is_day(sheet, h)]
    before = {role: sheet.headers[sheet.headers.index(clock) - 1] for role, clock in clocks.items()}
    if len(clocks) == 2 and {*before.values()} <= {*days}:
        return sheet.assign(**{role: f"{before[role]}+{clock}" for role, clock in clocks.items()})
    own = [h for role in clocks for h in timed[role] if is_day(sheet, h)]
    usual = own[:1] or [header for header in days if END.rank(header) is not None]

    def joined(day: str) -> dict[str, str]:
        return {role: f"{day}+{clock}" for role, clock in clocks.items()}

    if len(usual) == 1 or not days:
        return sheet.assign(**joined(usual[0])) if usual else sheet
    header = next(iter(clocks.values()))
    choices = [sheet.column_choice(sheet.sample(day)[0][:10], **joined(day)) for day in usual or days]
    problem = _('"{header}" holds times of day. Which column has their dates?', header=header)
    raise sheet.question(problem, choices[:6], None, header)


def with_ends(sheet: Sheet, columns: Columns) -> Sheet:
    """Where a log has a start and a duration in a stated unit, but no end, work the end out."""
    found = sheet.matches(columns)
    spans = [h for h in sheet.headers if _DURATION.rank(h) is not None and time_unit_in(h)]
    if "end" in found or len(found.get("start", ())) != 1 or not spans:
        return sheet
    start, header = found["start"][0], spans[0]
    starts = sheet.moments(start, sheet.date_column([start]))[0]
    seconds = sheet.numbers(header) * HOURS_IN[time_unit_in(header) or "h"] * 3600
    ends = starts + (seconds.round() * 1e6).cast(pl.Int64).cast(pl.Duration("us"))
    return replace(sheet, frame=sheet.frame.with_columns(ends.alias(header))).assign(end=header)


def _completes(sheet: Sheet, day: str, header: str) -> bool:
    """Whether a column holds the times of day for a column of bare dates. "Run time" holds durations."""
    if not re.search(r"(?i)time|zeit|uhr|时[间刻]", header) or re.search(_SPENT_TIME, header):
        return False
    bare = not any(re.search(r"[1-9]\d?:|:0?[1-9]", cell) for cell in sheet.sample(day))
    return bare and is_day(sheet, day) and is_clock(sheet, header)


def is_clock(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    return bool(cells) and all(re.search(CLOCK_ONLY, cell) for cell in cells)


def names_a_clock(header: str) -> bool:
    """Under "Start time", 2200 is a time of day. Under "Time" it may be a duration, and under "Complete" a count."""
    return header_key(header).endswith(_CLOCK_ENDINGS) and 0 in (START.rank(header), END.rank(header))


def _is_numbered_clock(sheet: Sheet, header: str) -> bool:
    return names_a_clock(header) and all(re.search(CLOCK_AS_NUMBER, cell) for cell in sheet.sample(header))


def is_day(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    dated = all(kind_of(cell) == "moment" or re.fullmatch(r"(?:19|20)\d{6}", cell) for cell in cells)
    return bool(cells) and dated and not is_clock(sheet, header)
