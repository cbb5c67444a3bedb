"""What the statuses in a log say: which rows are only planned, and which orders are open."""

from dataclasses import replace

import polars as pl

from grouptech.core.messages import _
from grouptech.shop.event_log.columns import OPERATION_STATUS
from grouptech.shop.exports import flagged
from grouptech.shop.statuses import filled_values, meaning_of, order_statuses, read_statuses
from grouptech.tables.sheet import Table

_FEWEST_ORDERS = 3
_BEGUN = pl.coalesce("start", "end")
_STATE = pl.col("state")
_UNFINISHED = (_STATE != "finished").fill_null(False)


def with_statuses(table: Table) -> Table:
    """The table with `status`, the order's on each of its rows, and with `planned` and `partial` set."""
    if "order_status" in table:
        said = _meanings(table, "order_status", of_order=True)
        table = replace(table, frame=table.frame.with_columns(order_status=order_statuses(said)))
    elif "order_closed" in table:
        frame = table.frame.with_columns(order_closed=flagged(table, "order_closed", _("finished")))
        closed = pl.col("order_closed").any().over("order")
        status = pl.when(closed).then(pl.lit("finished")).otherwise(pl.lit("open"))
        table = replace(table, frame=frame.with_columns(order_status=status))
    if "status" not in table or _says_nothing(table):
        table = replace(table, frame=table.frame.with_columns(status=pl.lit(None, pl.String)))
        table = (
            _by_operation(table, _states_by_dates(table.frame))
            if _lists_what_is_to_come(table.frame)
            else table
        )
    elif _is_the_orders(table):
        said = order_statuses(_meanings(table, "status", of_order=True))
        table = replace(table, frame=table.frame.with_columns(status=said))
    else:
        table = _by_operation(table, _meanings(table, "status", of_order=False))
    frame = table.frame
    if frame.select(_BEGUN.is_null().any()).item():
        # An order that is listed without any date has not begun.
        waiting = _BEGUN.is_null().all().over("order") & pl.col("operation").is_not_null()
        frame = frame.with_columns(planned=pl.col("planned") | waiting)
    if "order_status" in table or "order_closed" in table:
        frame = frame.with_columns(status=pl.coalesce("order_status", "status"))
    return replace(table, frame=frame)


def ends_as_usual(runs: pl.DataFrame) -> pl.Series:
    """The orders whose last run is over, and of an operation that mostly comes last."""
    last = pl.col("order").is_last_distinct()
    runs = runs.filter(_BEGUN.is_not_null()).sort(_BEGUN, maintain_order=True).with_columns(last=last)
    usual = pl.col("last").mean().over("operation") > 0.5
    return runs.filter("last", usual, pl.col("end").is_not_null())["order"]


def _meanings(table: Table, role: str, *, of_order: bool) -> pl.Series:
    frame = table.frame

    def looks_finished() -> pl.Series:
        if of_order or _is_steady(frame, role):
            return frame["order"].is_in(ends_as_usual(frame).implode())
        return frame["end"].is_not_null()

    # Start rows may have been joined to their completions.
    sheet = table.sheet.filter(table.sheet.rows.is_in(frame["row"].implode()))
    return read_statuses(
        sheet, role, table.headers[role], "status" if of_order else "operation", looks_finished=looks_finished
    )


def _says_nothing(table: Table) -> bool:
    """One unknown value on every row is the state of the bookings."""
    values = table.frame["status"].unique()
    return len(values) == 1 and meaning_of(table.sheet, values[0], "operation") is None


def _is_steady(frame: pl.DataFrame, role: str) -> bool:
    said = frame.select("order", role).drop_nulls()
    return said.n_unique() == said["order"].n_unique()


def _is_the_orders(table: Table) -> bool:
    """A plain "Status" is the order's if it never changes within one, and stays open over operations that ended."""
    frame, system = table.frame, table.sheet.system
    of_operations = system and system.profile.get("status_of") == "operation"
    if (
        of_operations
        or OPERATION_STATUS.rank(table.headers["status"]) == 0
        or not _is_steady(frame, "status")
    ):
        return False
    meanings = {value: meaning_of(table.sheet, value) for value in filled_values(frame["status"])}
    unfinished = [value for value, meaning in meanings.items() if meaning in ("open", "running", "hold")]
    ended = frame.filter(pl.col("status").is_in(unfinished), pl.col("end").is_not_null())
    return "finished" in meanings.values() and ended["order"].is_duplicated().any()


def _lists_what_is_to_come(frame: pl.DataFrame) -> bool:
    """Whether operations without any date close the rows of several orders that have begun. A gap in between is a slip."""
    if not frame.select(
        (_BEGUN.is_null() & pl.col("operation").is_not_null()).sum() >= _FEWEST_ORDERS
    ).item():
        return False
    undated = _BEGUN.is_null()
    each = frame.group_by("order").agg(any=undated.any() & ~undated.all(), last=undated.last()).filter("any")
    return each["last"].sum() >= max(_FEWEST_ORDERS, 0.8 * each.height)


def _states_by_dates(frame: pl.DataFrame) -> pl.Series:
    begun = (
        pl.when(_BEGUN.is_null()).then(pl.lit("planned")).when(pl.col("end").is_null() | pl.col("partial"))
    )
    return frame.select(begun.then(pl.lit("running")).otherwise(pl.lit("finished"))).to_series()


def _by_operation(table: Table, states: pl.Series) -> Table:
    """An order is open while one of its operations is."""
    if not (states == "finished").any():
        # Then "Active" or "Open" tells no operation from another.
        states = states.replace(["open", "running", "hold"], None)
    table = replace(table, frame=table.frame.with_columns(state=states))
    table = table.without_rows(states == "cancelled", _("cancelled operations"))
    frame, finished = _without_plans(table.frame), _STATE.eq_missing("finished")
    # "In progress" on a booking that a finished one has followed only tells how things stood then.
    overtaken = (_BEGUN.filter(finished).max().over("order") >= _BEGUN).fill_null(False)
    frame = frame.with_columns(
        under_way=_UNFINISHED & ~pl.col("planned") & ~overtaken,
        to_come=pl.col("planned") & ~finished.any().over("order", "operation"),
    )
    # Where the log also lists what is to come, an order with nothing left is finished, unless its like go on.
    lists_routings = (pl.col("to_come") & finished.any().over("order")).any()
    frame = frame.with_columns(
        ends=(finished.all() & (_BEGUN.max() == _BEGUN)).over("order").fill_null(False)
    )
    # A log that lists whole routings is believed. Without parts, one order's last operation is often another's second.
    waiting = frame["order"].filter(frame["to_come"])
    if waiting.n_unique() < _FEWEST_ORDERS or ("part" in table and waiting.is_unique().all()):
        usual = pl.col("ends").filter(finished).mean() > 0.5
        frame = frame.with_columns(pl.col("ends") & usual.over("operation", *{"part"} & {*frame.columns}))
    status = (
        pl.when((pl.col("to_come") | pl.col("under_way")).any().over("order"))
        .then(pl.lit("open"))
        .when(lists_routings & pl.col("ends").any().over("order"))
        .then(pl.lit("finished"))
    )
    frame = frame.with_columns(status=status, partial=pl.col("partial") | pl.col("under_way"))
    return replace(table, frame=frame.drop("state", "to_come", "under_way", "ends"))


def _without_plans(frame: pl.DataFrame) -> pl.DataFrame:
    """Systems write planned dates where the actual ones will go. None after the last report has happened."""
    start, end = pl.col("start"), pl.col("end")
    last_report = pl.max_horizontal(
        end.filter(~_UNFINISHED).max(),
        start.filter(~_STATE.is_in(["planned", "open"]).fill_null(False)).max(),
    )
    not_begun = (_STATE == "planned") | _BEGUN.is_null() | ((_STATE == "open") & (start > last_report))
    planned = _UNFINISHED & not_begun.fill_null(False)
    foreseen = _UNFINISHED & (start.is_not_null() & (end > last_report)).fill_null(False)
    return frame.with_columns(
        planned=planned,
        release=pl.when(planned).then(_BEGUN),
        start=pl.when(~planned).then(start),
        end=pl.when(~planned & ~foreseen).then(end),
    )
