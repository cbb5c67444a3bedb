"""An operation log as one row for each run of an operation."""

from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.event_log.clocks import with_clocks
from grouptech.shop.event_log.columns import BY_ORDER, LOG, with_days, with_ends
from grouptech.shop.event_log.evidence import with_evident_roles
from grouptech.shop.event_log.lifecycle import lifecycle_header, paired
from grouptech.shop.event_log.moments import with_moments, without_words_for_ends
from grouptech.shop.event_log.pieces import with_bare_counts
from grouptech.shop.event_log.progress import with_statuses
from grouptech.shop.event_log.tracker import as_runs
from grouptech.shop.exports import flagged, heads_its_rows, voided, with_parent_fields, with_status
from grouptech.shop.plants import require_one_plant
from grouptech.tables.reader import read_sheet
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource
from grouptech.tables.values import numbers

_SPENT = (
    "lifecycle",
    "instance",
    "final",
    "order_closed",
    "running",
    "order_status",
    "reversed",
    "reverses",
    "counter",
    "deleted",
    "plant",
)


def read_event_log(source: TableSource, name: str = "log", columns: Columns = LOG) -> Table:
    """An input's log, from any table or from XES. `name` is the study's parameter."""
    return event_log(read_sheet(source, columns, name), columns)


def event_log(sheet: Sheet, columns: Columns = LOG) -> Table:
    """One row for each run, in file order. Separate start and complete rows are joined.

    The frame always has `order`, `operation`, `start` and `end`. A running operation has no end, a bare
    completion no start, and a row that only marks a release may have no operation. It also has:

    - `status`: the order's, which is open, finished, cancelled, hold or null.
    - `partial`: the run has ended, but its operation is not complete. `aborted`: its order was cancelled then.
    - `planned`: the operation has not begun. It has no start or end, but may have a planned `release`.
    """
    sheet = with_status(with_clocks(with_parent_fields(sheet, BY_ORDER)[0]), columns, "operation")
    sheet = without_words_for_ends(with_moments(as_runs(sheet, columns), columns), columns)
    sheet = with_evident_roles(with_ends(with_days(sheet, columns), columns), columns)
    table = _without_stray_rows(with_bare_counts(sheet, columns).typed(columns))
    table = table.without_rows(voided(table, "operation"), _("cancelled operations"))
    named = [role for role in ("operation", "step", "resource") if role in table]
    if not named:
        problem = _("no column was recognised as the operation. Add --column operation=HEADER.")
        raise sheet.error(problem, None, "operation", "column")
    frame = table.frame.with_columns(
        operation=pl.coalesce(named),
        end=pl.when(~_under_way(table)).then("end"),
        planned=False,
        partial=~flagged(table, "final", _("finished"), blank=True),
        aborted=False,
    )
    require_one_plant(table, frame, "order", "resource")
    table = with_statuses(_as_runs(_without_reversals(replace(table, frame=frame))))
    if table.frame.is_empty():
        raise sheet.error(_("every row is cancelled, reversed or deleted."))
    return replace(table, frame=table.frame.drop(_SPENT, strict=False))


def _under_way(table: Table) -> pl.Series:
    """A flag may say so; or else the date that serves the start and the end stands there without an end's time."""
    running, ends = flagged(table, "running", _("under way")), table.sheet.account.roles["end"]
    if table.headers.get("start") == table.headers["end"]:
        running |= numbers.is_missing(table.sheet.frame[ends.removeprefix(f"{table.headers['end']}+")])
    return running


def _without_stray_rows(table: Table) -> Table:
    """A blank order is the one above it, as under merged cells, unless orders are written on every row."""
    written = table.sheet.frame[table.headers["order"]]
    if written.has_nulls() and not heads_its_rows(written):
        rows = table.frame["row"].filter(written.is_null())
        note(_("Rows without an order were left out (rows {rows}).", rows=listing(rows)))
        table = table.without_rows(written.is_null(), _("no order"))
    table.require_filled("order")
    return table


def _without_reversals(table: Table) -> Table:
    """A reversal and the report that it takes back both go."""
    table = table.without_rows(flagged(table, "deleted", _("deleted")), _("deleted rows"))
    frame, place = table.frame, ["order", "step" if "step" in table else "operation"]
    gone = flagged(table, "reversed", _("reversed"))
    if "reverses" in table:
        # SAP flags the report in STOKZ, and gives its counter in the reversal's STZHL.
        gone |= frame["reverses"].fill_null(0) > 0
        if "counter" in table:
            taken_back = frame.select(*place, counter="reverses").filter(pl.col("counter") > 0)
            gone |= frame["row"].is_in(
                frame.join(taken_back, on=[*place, "counter"], how="semi")["row"].implode()
            )
    if "completed" in table and (frame["completed"] < 0).any():
        # Other systems book the same quantity again with a minus sign.
        pieces = pl.col("completed")
        reports = frame.filter(~gone, pieces != 0).with_columns(
            size=pieces.abs(), turn=pl.int_range(pl.len()).over(*place, pieces)
        )
        gone |= frame["row"].is_in(
            reports.filter(pl.len().over(*place, "size", "turn") == 2)["row"].implode()
        )
    return table.without_rows(gone, _("reversed reports, and their reversals"))


def _as_runs(table: Table) -> Table:
    frame = table.frame
    if "start" not in table:
        table = replace(table, frame=frame.with_columns(start=pl.lit(None, frame.schema["end"])))
        if (header := lifecycle_header(table)) is None:
            return table
        headers = {role: h for role, h in table.headers.items() if (role, h) != ("status", header)}
        return paired(replace(table, headers=headers), header)
    if "end" not in table:
        frame = frame.with_columns(end=pl.lit(None, frame.schema["start"]))
    elif frame.schema["start"] != frame.schema["end"]:
        raise table.error(_("only one of start and end has UTC offsets. Add them to both, or to neither."))
    elif table.headers["start"] == table.headers["end"]:
        # One date for two clock times: an earlier end is on the next morning.
        frame = frame.with_columns(
            pl.col("end") + pl.duration(days=(pl.col("end") < pl.col("start")).fill_null(False).cast(pl.Int8))
        )
    return replace(table, frame=frame)
