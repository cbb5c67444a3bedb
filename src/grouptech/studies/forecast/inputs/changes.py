"""The what-if table: scenarios, each a list of changes to the weeks to come."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.calendar.columns import BACK
from grouptech.shop.clock import DAY, SECOND, YEAR
from grouptech.shop.event_log.columns import is_day
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.jobs import in_hours
from grouptech.tables import Columns, Role, Table, TableSource, header_key, match_names, read_sheet
from grouptech.tables.clues import is_open, says, taken, unclaimed, which_column
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import words_of
from grouptech.tables.vocabulary import MACHINE, ORDER

Action = Literal["expedite", "hold", "cancel", "down", "overtime", "add-machine"]
Overtime = Literal["daily", "continuous"]

WHAT_IF = Columns(
    Role(
        "scenario",
        "scenario name, szenario, 方案, 方案名称, 情景, 场景",
        "what if, name, option",
        required=False,
        fill_down=True,
    ),
    Role("action", "aktion, maßnahme, 措施, 动作, 操作", "change, what, event", kind="text"),
    ORDER.optional(),
    Role("resource", f"machine, {MACHINE.headers}", MACHINE.weak, required=False),
    Role(
        "start", "from, start date, start time, von, 开始, 开始时间, 开始日期", "date, 日期", "moment", False
    ),
    Role(
        "end",
        "to, until, end date, end time, bis, ende, 结束, 结束时间, 结束日期",
        "",
        "moment",
        False,
        keywords=BACK,
    ),
    sheet_names="what if, scenarios, szenarien, 方案, 假设",
)
_STOPS = ("hold", "cancel")
ON_ORDERS = ("expedite", *_STOPS)
_SPELLINGS: dict[Action, str] = {
    "expedite": "rush, eilauftrag, 加急, 插单",
    "hold": "on hold, sperren, 暂停, 挂起",
    "cancel": "cancelled, stornieren, 取消",
    "down": "breakdown, machine down, machine breakdown, maintenance, closed, shutdown, ausfall, 停机, 故障, 停工, "
    "设备故障, 设备停机, 检修",
    "overtime": "extra shift, saturday, saturday shift, überstunden, 加班, 周六加班, 周末加班",
    "add-machine": "add a machine, one more machine, extra machine, zusatzmaschine, 增加设备, 新增设备, 加设备",
}
_ACTIONS = {
    header_key(word): name for name, words in _SPELLINGS.items() for word in [name, *words.split(",")]
}
_WHOLE_SHOP = ("all", "shop", "wholeshop", "allmachines", "alle", "全厂", "全部", "全车间")
_LENGTH = r"\b(?:hours|hrs|days|weeks|shifts|duration|lead ?time|dauer|stunden|tage)\b|小时|时长|[天周班]数|周期|提前期"
_COUNT = r"\b(?:qty|quantity|count|copies|machines|anzahl)\b|台数|数量"
_MOST_SCENARIOS, _MOST_CHANGES = 200, 5000


class Change(NamedTuple):
    """It acts from `start`, which is never in the past, until `end`. No resource means the whole shop."""

    action: Action
    start: float
    end: float = np.inf
    order: str | None = None
    resource: str | None = None
    whole_days: bool = False
    """Overtime in the usual shifts of each day."""
    daily: tuple[float, float] | None = None
    """Overtime between these hours after each midnight."""


def with_dates(sheet: Sheet, columns: Columns, *dates: str) -> Table:
    """A column of dates under an unknown header would change the answer, so it is asked about.

    So would a length of time, but that could be in working or in calendar time, and count from several moments.
    """
    free = [
        header for header in unclaimed(sheet, columns) if is_day(sheet, header) and not says(header, "record")
    ]
    for role in dates:
        if free and sheet.has(columns) and is_open(sheet, columns, role):
            raise which_column(sheet, role, free)
    table = sheet.typed(columns)
    # Beside the date that it leads to, a length of time tells nothing more.
    undated = table.frame.filter(pl.col(dates[-1]).is_null()) if dates[-1] in table else table.frame
    for header, row in _amounts(sheet, columns, _LENGTH, undated["row"]):
        problem = _(
            '"{header}" gives a length of time, but only dates are read. Give the date in a column "{role}".',
            header=header,
            role=dates[-1],
        )
        raise table.error(problem, row)
    return table


def _amounts(
    sheet: Sheet, columns: Columns, words: str, rows: pl.Series, plain: str = "0"
) -> list[tuple[str, int]]:
    """Each unread column with one of the `words`, and each of the `rows` where it has a number other than `plain`."""
    found = []
    for header in unclaimed(sheet, columns):
        if re.search(words, words_of(header)):
            cells = sheet.text(header)
            telling = cells.str.contains(r"\d") & ~cells.str.contains(rf"^{plain}(?:[.,]0*)?$")
            found += [(header, row) for row in sheet.rows.filter(telling & sheet.rows.is_in(rows.implode()))]
    return found


def read_what_if(source: TableSource) -> Table:
    table = with_dates(_with_action(read_sheet(source, WHAT_IF, "what_if")), WHAT_IF, "start", "end")
    sheet = table.sheet
    adding = [_ACTIONS.get(header_key(word or "")) == "add-machine" for word in table.frame["action"]]
    for header, row in _amounts(sheet, WHAT_IF, _COUNT, table.frame["row"].filter(adding), "1"):
        problem = _('"{header}" is not read: a row adds one machine. Give a row for each.', header=header)
        raise table.error(problem, row)
    free = [header for header in unclaimed(sheet, WHAT_IF) if not says(header, "aside", "person", "amount")]
    if free and table.frame.height > 1 and is_open(sheet, WHAT_IF, "scenario"):
        raise which_column(sheet, "scenario", free)
    return table


def _with_action(sheet: Sheet) -> Sheet:
    """Under any header, the one column that holds nothing but actions."""
    if not is_open(sheet, WHAT_IF, "action"):
        return sheet
    free = unclaimed(sheet, WHAT_IF)
    found = [header for header in free if all(header_key(word) in _ACTIONS for word in sheet.sample(header))]
    return taken(sheet, action=found[0]) if len(found) == 1 else sheet


def read_scenarios(
    table: Table | None, expedite: Sequence[str], history: History, overtime: Overtime | None
) -> dict[str, list[Change]]:
    scenarios = {} if table is None else _scenarios(table, history, overtime)
    if expedite:
        given = pl.Series(expedite, dtype=pl.String).str.strip_chars()
        orders = known_names(given, history.jobs["order"], "--expedite")
        for name in given.filter(orders.is_null()):
            raise InputError(unknown(_("order"), name, history.jobs["order"]), option="expedite")
        changes = [
            Change("expedite", history.now, order=order) for order in orders.unique(maintain_order=True)
        ]
        name = _("Expedite {order}", order=listing(change.order for change in changes))
        scenarios.setdefault(name, []).extend(changes)
    named = {change.order for changes in scenarios.values() for change in changes}
    if names := sorted(filter(None, named - {*history.jobs["order"].gather(history.open_jobs)})):
        note(
            _(
                "These orders are finished or have no date, so no change acts on them: {names}.",
                names=listing(names),
            )
        )
    return scenarios


def known_names(names: pl.Series, known: pl.Series, source: str) -> pl.Series:
    return match_names(names, known, source=source, target=_("the log"), report=False)


def unknown(kind: str, name: str, known: pl.Series) -> str:
    names = known.drop_nulls().unique(maintain_order=True).tail(5000).to_list()
    nearest = get_close_matches(name[:80], names, 3, 0.5) or names[-6:]
    if not nearest:
        return _('There is no {kind} "{name}".', kind=kind, name=name[:80])
    return _(
        'There is no {kind} "{name}". The nearest are: {names}.',
        kind=kind,
        name=name[:80],
        names=listing(nearest),
    )


def _scenarios(table: Table, history: History, overtime: Overtime | None) -> dict[str, list[Change]]:
    table.require_filled("action")
    frame = in_hours(table, history.clock, "start", "end")
    frame = frame.with_columns(
        pl.lit(None, pl.String).alias(role) for role in ("scenario", "order") if role not in frame.columns
    )
    if frame["scenario"].n_unique() > _MOST_SCENARIOS or frame.height > _MOST_CHANGES:
        problem = _(
            "one run takes up to {scenarios} scenarios and {rows:,} rows.",
            scenarios=_MOST_SCENARIOS,
            rows=_MOST_CHANGES,
        )
        raise table.error(problem)
    frame = frame.with_columns(
        known_order=known_names(frame["order"], history.jobs["order"], _("the what-if table")),
        known_resource=known_names(frame["resource"], history.machines, _("the what-if table")),
        start_is_day=_is_bare(table, frame, "start"),
        end_is_day=_is_bare(table, frame, "end"),
    )
    scenarios: dict[str, list[Change]] = {}
    over = []
    for row in frame.iter_rows(named=True):
        change, changes = (
            _change(table, row, history, overtime),
            scenarios.setdefault(row["scenario"] or _("What if"), []),
        )
        if change.end > change.start:
            _require_one_wait(table, row["row"], change, changes, history)
            changes.append(change)
        else:
            over.append(row["row"])
    if over:
        table.sheet.leave_out(over, _("changes that are over, or take no time"))
        note(
            _(
                "A change acts on the future only. In the what-if table, these rows do nothing: {rows}.",
                rows=listing(over),
            )
        )
    return scenarios


def _require_one_wait(table: Table, row: int, new: Change, others: list[Change], history: History) -> None:
    """The replay stops an order once, so it would lose the work between two stops."""
    if new.action not in _STOPS:
        return
    ready = history.ready[(history.jobs["order"] == new.order).to_numpy()].max()
    waits = [(c.start, c.end) for c in [*others, new] if c.order == new.order and c.action in _STOPS]
    starts, ends = np.sort(waits + [(history.now, ready)] * bool(ready > history.now), axis=0).T
    if (starts[1:] > ends[:-1]).any():
        problem = _(
            "{order} already waits at another time. In one scenario, an order can be stopped only once.",
            order=new.order,
        )
        raise table.error(problem, row, "start")


def _is_bare(table: Table, frame: pl.DataFrame, role: str) -> pl.Series:
    """A date without a time of day. A workbook stores it as midnight."""
    midnight = (frame[role] % DAY == 0).fill_null(False)
    if role not in table or table.sheet.origin.sheet is not None:
        return midnight
    return midnight & ~table.sheet.text(table.headers[role]).str.contains(":").fill_null(False)


def _change(table: Table, row: dict[str, Any], history: History, overtime: Overtime | None) -> Change:
    def fault(problem: str, role: str) -> InputError:
        return table.error(problem, row["row"], role)

    if (action := _ACTIONS.get(header_key(row["action"]))) is None:
        problem = _(
            '"{value}" is no action. The actions are: {names}.',
            value=row["action"][:80],
            names=listing(_SPELLINGS),
        )
        raise fault(problem, "action")
    order, resource, start, end = row["known_order"], row["known_resource"], row["start"], row["end"]
    if row["order"] and not order:
        raise fault(unknown(_("order"), row["order"], history.jobs["order"]), "order")
    if row["resource"] and not resource and header_key(row["resource"]) not in _WHOLE_SHOP:
        raise fault(unknown(_("machine"), row["resource"], history.machines), "resource")
    if action in ON_ORDERS and (resource or not order):
        raise fault(_("{action} needs an order, and no machine.", action=action), "order")
    if action not in ON_ORDERS and order:
        raise fault(_("{action} acts on machines. Leave the order blank.", action=action), "order")
    if action == "add-machine" and not resource:
        raise fault(_("add-machine needs the machine of which there is to be one more."), "resource")
    if start is not None and end is not None and end + DAY * row["end_is_day"] < start + row["end_is_day"]:
        raise fault(_("the end is before the start."), "end")
    whole_days = action == "overtime" and row["start_is_day"] and (end is None or row["end_is_day"])
    end = start if whole_days and end is None else end
    if action == "overtime" and (start is None or end is None):
        raise fault(_("overtime needs a start and an end, or a date for a whole working day."), "end")
    if action == "down" and end is None:
        raise fault(_("down needs an end: the moment at which work can go on."), "end")
    if action in ("expedite", "cancel") and end is not None:
        note(_("An order is expedited or cancelled for good, so the end of such a row is not used."))
        end = None
    # A bare end date includes its day. But a hold ends as that day begins, and an evening's overtime at midnight.
    includes_day = whole_days or (row["end_is_day"] and action in ("down", "add-machine"))
    if includes_day or (action == "overtime" and end < start):
        end += DAY
    timed = action == "overtime" and not whole_days
    daily = _daily(table, row["row"], start, end, overtime) if timed else None
    start = history.now if start is None else max(start, history.now)
    end = np.inf if end is None else min(end, history.now + 50 * YEAR)
    return Change(action, start, end, order, resource, whole_days, daily)


def _daily(
    table: Table, row: int, start: float, end: float, said: Overtime | None
) -> tuple[float, float] | None:
    """Monday 18:00 to Friday 21:00 may be five evenings, or 99 hours on end. None for the latter."""
    opens, length = start % DAY, (end - start) % DAY
    if end - start <= DAY or not SECOND < length < DAY - SECOND or said == "continuous":
        return None
    if said == "daily":
        return opens, opens + length
    choices = [
        Choice(_("{hours:.3g} hours on each day", hours=length), {"overtime": "daily"}),
        Choice(
            _("{hours:,.0f} hours on end, through the nights", hours=end - start), {"overtime": "continuous"}
        ),
    ]
    problem = _("this overtime spans several days, and can be read in two ways.")
    raise table.sheet.question(problem, choices, table.sheet.rows.index_of(row))
