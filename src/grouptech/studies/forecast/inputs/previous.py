"""The dates that were issued earlier: a forecast as it was saved, or any list of orders and dates."""

import json
from dataclasses import dataclass, replace

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import DAY
from grouptech.studies.forecast.inputs.changes import known_names
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.jobs import in_hours, to_days_end
from grouptech.tables import Columns, Role, Table
from grouptech.tables.grid import Grid
from grouptech.tables.sources import TableSource, is_file, load_grids, read_bytes
from grouptech.tables.vocabulary import ORDER

_ROUNDING = 2 / 60


def _grids(source: TableSource, name: str) -> list[Grid]:
    if not (is_file(source) and str(source).lower().endswith(".json")):
        return load_grids(source, name)
    file = str(source).replace("\\", "/").rpartition("/")[2]
    try:
        orders = json.loads(read_bytes(str(source)))["orders"]
        frame = pl.DataFrame(orders, infer_schema_length=None)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError, pl.exceptions.PolarsError):
        raise InputError(_("{file} is not a forecast's result.", file=file), input=name) from None
    return [replace(grid, origin=replace(grid.origin, file=file)) for grid in load_grids(frame, name)]


# Beside each key stand its titles in the saved workbook, in every language.
PREVIOUS = Columns(
    ORDER,
    Role("finish", "forecast finish, 预计完工", "promised, promised date, promise date, 承诺日期", "moment"),
    Role("earliest", "最早", kind="moment", required=False),
    Role("latest", "最晚", kind="moment", required=False),
    Role("due", "due date, 交期", kind="moment", required=False),
    Role("erp_finish", "ERP's finish, ERP 完工日期", kind="moment", required=False),
    Role("remaining_hours", "hours left, 剩余小时", kind="number", required=False),
    sheet_names="open orders, 未完工订单",
    grids=_grids,
)


@dataclass(frozen=True)
class Issued:
    dates: pl.DataFrame
    """`order, finish, earliest, latest, due, erp_finish`, in hours. `finish` is null for an order that had no date."""
    moment: float | None
    """When they were forecast, if the file tells."""


def read_issued(table: Table, history: History) -> Issued:
    table.require_filled("order")
    frame = in_hours(table, history.clock, "finish", "earliest", "latest", "due", "erp_finish")
    for row, order in frame.filter(~pl.col("order").is_first_distinct()).select("row", "order").rows():
        raise table.error(_("{order} has a second date.", order=order), row, "order")
    moment = None
    if "remaining_hours" in table:
        moment = frame.select((pl.col("finish") - pl.col("remaining_hours")).median()).item()
    elif (frame["finish"] % DAY == 0).all():
        frame = frame.with_columns(to_days_end("finish"))
    if moment is not None and moment > history.now + _ROUNDING:
        problem = _(
            "it was forecast on {then}, which is later than this forecast, on {now}.",
            then=history.clock.text(moment),
            now=history.clock.text(history.now),
        )
        raise table.error(problem)
    orders = known_names(frame["order"], history.jobs["order"], _("the previous forecast"))
    if not orders.count():
        raise table.error(_("none of its orders is in the log."), role="order")
    if len(names := frame["order"].filter(orders.is_null())):
        table.sheet.leave_out(frame["row"].filter(orders.is_null()), _("orders that the log does not have"))
        note(
            _(
                "These orders of the previous forecast are not in the log, and are not scored: {names}. "
                "Export finished orders too.",
                names=listing(names),
            )
        )
    frame = frame.with_columns(order=orders).drop_nulls("order")
    return Issued(frame.select("order", "finish", "earliest", "latest", "due", "erp_finish"), moment)
