"""An ERP system's list of orders, and which of them are open."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.shop.event_log.columns import LOG, ORDER_QUANTITY, ORDERED_PART, is_day
from grouptech.shop.event_log.evidence import due_among, names_things, one_reading, part_among
from grouptech.shop.event_log.moments import moments_in
from grouptech.shop.event_log.pieces import with_bare_counts
from grouptech.shop.exports import DELETED, flag_role, flagged, voided, with_status
from grouptech.shop.plants import PLANT
from grouptech.shop.statuses import filled_values, meaning_of, order_statuses, read_statuses
from grouptech.tables.clues import (
    holders,
    is_open,
    longer_names,
    says,
    shared_names,
    speaking_of,
    taken,
    unclaimed,
    which_column,
)
from grouptech.tables.reader import read_sheet
from grouptech.tables.roles import Columns, Role
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource
from grouptech.tables.vocabulary import ORDER, compounds

DUE = Role(
    "due",
    "due date, due time, due at, date due, liefertermin, fälligkeit, 交期, 交货期, 交货日期, 到期日, 预交日",
    weak="promised date, promise date, promised, delivery date, required date, need date, deadline, "
    "basic finish date, basic finish, gltrp, planned finish, planned finish date, planned end, eckendtermin, "
    "termin, 需求日期, 计划完工日期, 计划完成日期, 计划完工时间, 计划完成时间, 预计完工日期, 计划结束时间, 计划结束日期, "
    "planned end date, scheduled finish, req due date, job delivery date, requested date, request date, "
    "delivery, endtermin, "
    "lieferdatum, 预计完工, 预计完工日, 要求完工日期",
    kind="moment",
    required=False,
    unreadable="blank",
    keywords=r"\bdue\b|^cust(?:omer)? (?:request|requested|required|need|wanted) (?:delivery )?date$"
    r"|liefer(?:termin|datum)|交货|交期",
)
PRIORITY = Role(
    "priority",
    "prio, priorität, 优先级",
    weak="rush, urgent, expedite, eilauftrag, 加急, 急单",
    required=False,
)
RELEASE = Role(
    "release",
    "release date, release time, released at, released on, freigabe, freigabedatum, 下达日期, 下达时间, 投产日期",
    weak="released, actual release date, ftrmi, planned release, start date, start, basic start date, gstrp, planned start, "
    "planned start date, eckstarttermin, 开工日期, 计划开工日期, 计划开始日期, 计划开工时间, 计划开始时间, "
    "scheduled date, scheduled start, bas start date",
    kind="moment",
    required=False,
    unreadable="blank",
)
STATUS = Role(
    "status",
    "order status, work order status, wo status, job status, auftragsstatus, 订单状态, 工单状态",
    weak="system status, systemstatus, sttxt, 业务状态, 生产状态, 执行状态, 状态, state, 单据状态",
    keywords=r"\b(?:job|order|wo|mo|prod\w*) stat(?:us|e)?$|[单令]状态$",
    kind="text",
    required=False,
)


def _holds_amounts(sheet: Sheet, header: str) -> bool:
    try:
        return bool(sheet.numbers(header).count())
    except InputError:
        # No date depends on it, so it must not stop a run. The account lists it as unread.
        return False


CUSTOMER = Role(
    "customer",
    weak="customer name, client, cust, sold to party, kunde, kundenname, 客户名称, 客户简称, 客户",
    required=False,
)
VALUE = Role(
    "value",
    weak="order value, sales value, net value, total value, order amount, net amount, revenue, auftragswert, "
    "nettowert, wert, 订单金额, 销售金额, 金额, 产值",
    kind="number",
    required=False,
    fits=_holds_amounts,
    scaled=True,
)
MATERIAL_DATE = Role(
    "material_date",
    "material available, material available date, material availability date, material ready, material due, "
    "material eta, material arrival, materialtermin, 齐套日期, 到料日期, 物料到货日期, 预计到料日期",
    keywords=r"\b(?:mat(?:erial|l)?s?|stock|parts)\b.*\b(?:avail|ready|eta\b|arriv|in\b)|齐套|到料|料到",
    kind="moment",
    required=False,
    unreadable="blank",
)
_PLANNED_FINISH = Role(
    "erp_finish",
    weak="scheduled finish, scheduled end, planned finish, planned finish date, planned end, planned end date, "
    "gltrs, terminiertes ende, 计划完工日期, 计划完成日期, 计划完工时间, 预计完工日期",
    kind="moment",
    required=False,
    unreadable="blank",
)
ORDERS = Columns(
    ORDER.but(fill_down=True, weak=f"{ORDER.weak}, reference"),
    DUE,
    STATUS,
    RELEASE,
    ORDERED_PART,
    ORDER_QUANTITY.but(weak=f"quantity to produce, 生产数量, {ORDER_QUANTITY.weak}"),
    PRIORITY,
    CUSTOMER,
    VALUE,
    MATERIAL_DATE,
    MATERIAL_DATE.but(
        name="hold_until", headers="on hold until, held until, not before, gesperrt bis, 暂停至"
    ),
    _PLANNED_FINISH.but(weak=""),
    flag_role("closed", "is closed, job closed, 是否结案, 已结案"),
    flag_role("complete", "job complete, is complete, 是否完工", "completed, finished, done"),
    flag_role("hold", "on hold, held, job held, hold flag, 是否挂起, 是否暂停"),
    Role(
        "finished_on",
        weak=f"{compounds('actual', 'finish|end|completion', '|date|time')}, closed on, closed date, date closed, "
        f"completed on, date completed, gltri, istende, {compounds('实际', '完工|完成|结束', '日期|时间')}, 结案日期",
        kind="moment",
        required=False,
        unreadable="blank",
    ),
    DELETED.but(weak=f"{DELETED.weak}, cancelled, canceled"),
    PLANT,
    sheet_names="orders, work orders, production orders, aufträge, 订单, 工单",
    kinds=["orders"],
)
ORDER_LOG = Columns(
    *LOG.roles.values(), DUE.but(weak=""), PRIORITY, sheet_names=LOG.sheet_names, kinds=LOG.kinds
)
"""An operation log that may repeat its orders' due dates and priorities on each row."""


_ENDINGS = ("closed", "complete", "finished_on")


def read_orders(source: TableSource, name: str = "orders", logged: pl.Series | None = None) -> Table:
    """`logged` are the orders of a log, by which their column is known under any header."""
    sheet = read_sheet(source, ORDERS, name)
    if logged is not None and "order" not in sheet.chosen(ORDERS):
        sheet = _with_order(sheet, logged)
    sheet = _with_due(_with_part(with_status(sheet, ORDERS, "status")))
    sheet = _with_particulars(sheet)
    return _with_whole_pieces(with_bare_counts(sheet, ORDERS)).typed(ORDERS)


def lists_orders(sheet: Sheet, logged: pl.Series) -> bool:
    """Whether a sheet has a row for each of most logged orders, with its due date or status."""
    found, logged = sheet.matches(ORDERS), logged.unique()
    return bool({"due", "status"} & {*found}) and any(
        2 * shared_names(sheet, logged, header) > len(logged)
        and sheet.frame[header].n_unique() > 0.9 * len(sheet.rows)
        for header in holders(sheet, ORDERS, "order", logged)
    )


def _with_order(sheet: Sheet, logged: pl.Series) -> Sheet:
    logged = logged.unique()
    named = sheet.matches(ORDERS).get("order", [])
    if len(named) == 1 and shared_names(sheet, logged, named[0]):
        return sheet
    for pair in longer_names(sheet, ORDERS, named[0]) if len(named) == 1 else ():
        if shared_names(sheet, logged, *pair):
            return taken(sheet, order="+".join(pair))
    likely = holders(sheet, ORDERS, "order", logged)
    return taken(sheet, order=likely[0]) if likely and one_reading(sheet, likely) else sheet


def _with_part(sheet: Sheet) -> Sheet:
    if not is_open(sheet, ORDERS, "part"):
        return sheet
    names = [h for h in unclaimed(sheet, ORDERS) if names_things(sheet, h) and len({*sheet.sample(h)}) > 1]
    return part_among(sheet, speaking_of("part", names))


def _with_due(sheet: Sheet) -> Sheet:
    """Of an order's dates, the due date is the latest that every order has."""
    if not is_open(sheet, ORDERS, "due"):
        return sheet
    dates = [header for header in unclaimed(sheet, ORDERS, "release") if is_day(sheet, header)]
    full = [header for header in dates if sheet.frame[header].count() > 0.9 * len(sheet.rows)]
    latest = sorted(full, key=lambda header: moments_in(sheet, header).dt.epoch("s").median() or 0)[-1:]
    free = [header for header in dates if header in unclaimed(sheet, ORDERS)]
    sheet = due_among(sheet, free, latest)
    ends = [h for h in latest if h in free and says(h, "end") and not says(h, "actual", "record")]
    if not ends or not is_open(sheet, ORDERS, "due") or sheet.frame[ends[0]].has_nulls():
        return sheet
    # A finish that open orders have too is a plan.
    statuses = {
        value for h in sheet.matches(ORDERS).get("status", ()) for value in filled_values(sheet.text(h))
    }
    if any(meaning_of(sheet, value) not in ("finished", "cancelled") for value in statuses):
        return taken(sheet, due=ends[0])
    if statuses:
        return sheet
    raise which_column(sheet, "due", ends)


def _with_particulars(sheet: Sheet) -> Sheet:
    """Any of a customer's columns will do. A planned finish is the ERP's own only beside another due date."""
    found = sheet.matches(ORDERS)
    headers: dict[str, str] = {role: found[role][0] for role in ("customer", "value") if role in found}
    planned = sheet.matches(Columns(_PLANNED_FINISH)).get("erp_finish", [])
    free = unclaimed(sheet, ORDERS)
    worded = [
        h for h in free if says(h, "plan") and says(h, "end") and not says(h, "actual", "record", "start")
    ]
    # No date depends on it, so rivals raise no question. The account lists them as unread.
    planned = [h for h in planned if h in free][:1] or [h for h in worded if is_day(sheet, h)]
    if is_open(sheet, ORDERS, "erp_finish") and len(planned) == 1:
        headers["erp_finish"] = planned[0]
    return sheet.assign(**headers)


def _with_whole_pieces(sheet: Sheet) -> Sheet:
    """Where a system keeps three decimals, 20,000 on every row is twenty."""
    if not (sheet.system and sheet.system.profile.get("three_decimals")):
        return sheet
    amounts = [sheet.text(header) for header in sheet.matches(ORDERS).get("quantity", ())]
    whole = [cells.str.head(-4) for cells in amounts if cells.str.contains(r"^\d+[.,]000$").all()]
    return replace(sheet, frame=sheet.frame.with_columns(whole))


def says_status(orders: Table) -> bool:
    return any(role in orders for role in ("status", "hold", "deleted", *_ENDINGS))


def statuses_of(orders: Table, looks_finished: Callable[[], pl.Series]) -> pl.Series:
    """Open, finished, cancelled, hold or null for each row: by its flags, its status or its actual finish."""
    status = pl.lit(None, pl.String)
    if "status" in orders:
        meanings = read_statuses(
            orders.sheet, "status", orders.headers["status"], looks_finished=looks_finished
        )
        status = pl.lit(order_statuses(meanings))
    closed = flagged(orders, "closed", _("finished")) | flagged(orders, "complete", _("finished"))
    dated = orders.frame["finished_on"].is_not_null() if "finished_on" in orders else closed
    tells_open = any(role in orders for role in _ENDINGS)
    by_date = pl.when(dated).then(pl.lit("finished")).when(tells_open).then(pl.lit("open"))
    status = pl.when(closed).then(pl.lit("finished")).otherwise(pl.coalesce(status, by_date))
    # Old orders are flagged for deletion long after they were made.
    status = (
        pl.when(status == "finished")
        .then(status)
        .when(flagged(orders, "deleted", _("cancelled")) | voided(orders, "status"))
        .then(pl.lit("cancelled"))
        .when(flagged(orders, "hold", _("on hold")), status.ne_missing("cancelled"))
        .then(pl.lit("hold"))
        .otherwise(status)
    )
    return pl.select(status=status).to_series()
