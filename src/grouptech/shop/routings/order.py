"""The sequence of a routing's operations."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.columns import STEP_NUMBER
from grouptech.tables.roles import header_key
from grouptech.tables.sheet import Table
from grouptech.tables.vocabulary import ORDER, STEP

_FEW_ROWS = 0.01
_CODES = ("code", "id", "编号", "编码", "代码", "代号")


def with_steps(table: Table) -> Table:
    """The table with `step` as a number: `OP20` is 20, and `20A` follows it. Without numbers, the order of the rows."""
    if "step" not in table:
        return _in_row_order(table)
    header, text = table.headers["step"], table.frame["step"]
    frame = table.frame.with_columns(step=_numbers(text))
    if 2 * frame["step"].count() <= text.count() or not _gives_sequence(frame.head(1000), header):
        note(_('"{header}" holds no step numbers, so the order of the rows is the sequence.', header=header))
        return _in_row_order(table)
    table, bad = replace(table, frame=frame), frame["step"].is_null() & frame["machine"].is_not_null()
    if bad.sum() > _FEW_ROWS * len(bad):
        at = bad.arg_true()[0]
        problem = _('{header} is "{value}", but must be a number.', header=header, value=text[at] or "")
        raise table.error(problem, frame["row"][at], "step")
    if bad.any():
        note(
            _(
                "Operations without a step number were left out (rows {rows}).",
                rows=listing(frame["row"].filter(bad)),
            )
        )
    table = table.without_rows(bad, _("no step number"))
    if rows_in_sequence(table):
        return replace(
            table,
            frame=table.frame.with_columns(pl.col("step").rank("ordinal").over("part").cast(pl.Float64)),
        )
    return table


def _in_row_order(table: Table) -> Table:
    steps = pl.int_range(1, pl.len() + 1).over("part").cast(pl.Float64)
    return replace(table, frame=table.frame.with_columns(step=steps))


def order_header(table: Table) -> str | None:
    """An unread column of orders. Of several, the one whose values each have the fewest parts."""
    sheet = table.sheet

    def parts_each(header: str) -> float:
        rows = table.frame.select("part", order=sheet.text(header).forward_fill()).head(1000)
        return rows.n_unique() / rows["order"].n_unique()

    headers = [h for h in sheet.headers if h not in sheet.account.read and ORDER.rank(h) is not None]
    return min(headers, key=parts_each, default=None)


def with_steps_of_orders(table: Table) -> Table | None:
    """Without step numbers, an order's operations are listed in their sequence, unless they were sorted by machine."""
    if "step" in table or (header := order_header(table)) is None:
        return None
    rows = table.frame.with_columns(order=table.sheet.text(header).forward_fill())
    by_machine = (pl.col("machine") >= pl.col("machine").shift()).over("order").all()
    if rows.select(by_machine | (pl.col("order").rle_id().max() >= pl.col("order").n_unique())).item():
        return None
    note(_("No column numbers the steps, so each order's rows are taken as its sequence."))
    steps = pl.int_range(1, pl.len() + 1).over("part", "order").cast(pl.Float64)
    return replace(table, frame=rows.with_columns(step=steps).drop("order"))


def rows_in_sequence(table: Table) -> bool:
    return bool(table.sheet.system and table.sheet.system.profile.get("rows_in_sequence"))


def _numbers(text: pl.Series) -> pl.Series:
    steps = text.cast(pl.Float64, strict=False)
    if steps.null_count() == text.null_count():
        return steps
    number, letter = text.str.extract_groups(STEP_NUMBER).struct.unnest().get_columns()
    after = letter.str.to_lowercase().str.to_integer(base=36).fill_null(0) / 100
    return number.str.replace(",", ".", literal=True).cast(pl.Float64) + after


def _gives_sequence(frame: pl.DataFrame, header: str) -> bool:
    """Not if the number is the same through each part, or is the code of a kind of operation."""
    parts, steps, machines = (frame[name].to_list() for name in ("part", "step", "machine"))

    def distinct(*columns: list[object]) -> int:
        return len(set(zip(*columns, strict=True)))

    if distinct(parts, steps) == distinct(parts) <= distinct(parts, machines) / 2:
        return False
    if not STEP.rank(header) or not header_key(header).endswith(_CODES):
        return True
    if distinct(steps, machines) > 1.2 * distinct(steps):
        return True
    # A code stands for one machine in every part, and goes up and down along parts that are listed whole.
    changes = [a != b for a, b in pairwise(parts)]
    falls = [not new and (b or 0) < (a or 0) for new, (a, b) in zip(changes, pairwise(steps), strict=True)]
    return sum(changes) >= distinct(parts) or not 0 < sum(falls) < changes.count(False)


def leave_out_dropped(table: Table, before: pl.DataFrame, after: pl.DataFrame, reason: str) -> pl.DataFrame:
    """The operations of the rows that are no longer there, which go into the account."""
    if before.height == after.height:
        return before.clear()
    dropped = before.join(after, on="row", how="anti", maintain_order="left")
    table.sheet.leave_out(dropped["row"], reason)
    return dropped


def is_tidy(frame: pl.DataFrame, *, strictly: bool) -> bool:
    """Whether each part's rows come together and its steps rise. Most exports do, which saves the sorting."""
    parts = frame["part"]
    new_part, rise = parts.ne_missing(parts.shift()), np.diff(frame["step"].to_numpy())
    rises = new_part.to_numpy()[1:] | (rise > 0 if strictly else rise >= 0)
    return bool(rises.all()) and parts.filter(new_part).n_unique() == new_part.sum()


def in_step_order(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    if not is_tidy(frame, strictly=False):
        first_listed = pl.col("position").min().over("part"), pl.int_range(pl.len()).min().over("part")
        frame = frame.sort(*first_listed, "step", maintain_order=True)
    same_step = (
        (pl.col("part") == pl.col("part").shift()) & (pl.col("step") == pl.col("step").shift())
    ).fill_null(False)
    if frame.select(same_step.any()).item():
        repeated = ~frame.select(pl.struct("part", "step", "machine").is_first_distinct()).to_series()
        if repeated.any():
            note(
                _(
                    "Operations that are listed twice count once (rows {rows}).",
                    rows=listing(frame["row"].filter(repeated)),
                )
            )
        frame, listed = frame.filter(~repeated), frame
        leave_out_dropped(table, listed, frame, _("listed twice"))
    frame = frame.with_columns(extra=same_step)
    if frame["extra"].any():
        note(
            _(
                "Where one step lists several machines, the part needs them all and moves to the first: {parts}.",
                parts=listing(frame["part"].filter(frame["extra"]).unique(maintain_order=True)),
            )
        )
    return frame
