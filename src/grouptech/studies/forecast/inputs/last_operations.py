"""Where nothing says which orders are finished: the operations after which, in this log, nothing usually follows."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.shop.clock import WEEK

_NEARLY_ALWAYS = 0.8
SURE = 10
"""So many jobs must have ended with an operation before it counts against what the ERP says."""


def long_pause_of(runs: pl.DataFrame) -> float:
    """A pause that few orders come back from."""
    return runs["gap"].quantile(0.99, "higher") or 0.0


def with_steps_told_apart(runs: pl.DataFrame, known: Mapping[str, float]) -> pl.DataFrame:
    """Step 40 ends one route and is in the middle of another; its machine tells which. `known` fixes the naming."""
    if (known and all(map(str.isdecimal, known))) or not runs["operation"].str.contains(r"^\d+$").all():
        return runs
    # A machine that serves one step only is a copy of the others there.
    serves_several = pl.col("operation").n_unique().over("resource") > 1
    named = pl.when(serves_several).then(pl.concat_str("operation", "resource", separator=" "))
    return runs.with_columns(operation=pl.coalesce(named, "operation"))


def by_usual_last_operation(
    runs: pl.DataFrame, now: float, known: Mapping[str, float]
) -> tuple[pl.DataFrame, dict[str, float]]:
    """The `job, end` of the jobs that are more likely over than paused, and the usual last operations."""
    needed = ("job", "part", "operation", "marker", "whole", "begun", "gap", "idle")
    runs = runs.select(*needed, final=pl.col("gap").is_null(), end=now - pl.col("idle"))
    whole = runs.filter("whole", ~pl.col("marker") | ~pl.col("job").is_first_distinct())
    # Only rows old enough for a next one to have come show whether anything follows them.
    long_pause = min(long_pause_of(runs), (now - runs["begun"].to_numpy().min()) / 2)
    old = whole.filter(pl.col("idle") >= long_pause)
    if old["final"].sum() < 10:
        old = whole.filter(
            ~pl.col("final")
            | (pl.col("idle") >= long_pause)
            | ~pl.col("operation").is_in(whole.filter(~pl.col("final"))["operation"].implode())
        )
    counts = (
        old.group_by("operation")
        .agg(pl.len(), ends=pl.col("final").sum())
        .sort("ends", "operation", descending=[True, False])
    )
    rate = pl.col("ends") / pl.col("len")
    counts = counts.with_columns(rate=rate)
    common = (pl.col("ends") >= 0.03 * pl.col("ends").sum()) & (pl.col("ends") >= 5) & (rate >= 0.05)
    # Where most orders end at a clear last step, those that now and then stop short of it are dead, not done.
    common &= 2 * pl.col("ends").filter(rate > _NEARLY_ALWAYS).sum() < pl.col("ends").sum()
    usual = dict(counts.filter(common | (rate > 0.5)).select("operation", "rate").iter_rows())
    usual = dict(known) if known else usual
    # One part's last operation may be in the middle of another's route.
    by_part = old.group_by("part", "operation").agg(pl.len(), ends=pl.col("final").sum())
    last = whole.filter("final").join(
        by_part, on=["part", "operation"], how="left", nulls_equal=True, maintain_order="left"
    )
    prior = pl.col("operation").replace_strict(usual, default=0.0, return_dtype=pl.Float64)
    own = (pl.col("idle") >= long_pause).cast(pl.Float64)
    others, ends = ((pl.col(name).fill_null(0) - own).clip(0) for name in ("len", "ends"))
    # That step 40 ends other parts says nothing of a part that has always gone on from it.
    goes_on = pl.col("operation").str.contains(r"^\d+$") & (others >= 2) & (ends == 0)
    chance = pl.when(goes_on).then(0.0).otherwise((ends + prior) / (others + 1))
    last = last.with_columns(chance=pl.when((prior > 0) | (chance > 0.5)).then(chance).otherwise(0))
    paused = _share_longer(whole.drop_nulls("gap"), last)
    over = last.filter(pl.col("chance") > (1 - pl.col("chance")) * paused).select("job", "end")
    # Reports of earlier steps sometimes trail the operation that nearly always comes last.
    closed = whole.filter(prior > _NEARLY_ALWAYS)["job"].implode()
    trailing = runs.filter("final", pl.col("job").is_in(closed), pl.col("idle") > WEEK).select("job", "end")
    return pl.concat([over, trailing]).unique("job", maintain_order=True), usual


def hours_in_doubt(runs: pl.DataFrame, usual: Mapping[str, float]) -> float:
    """How long an order must be idle after an operation that only sometimes ends it, to count as over."""
    waits = [
        runs.filter(operation=name)["gap"].quantile(1 - rate / (1 - rate)) or 0.0
        for name, rate in usual.items()
        if rate < 0.5
    ]
    return max(waits, default=0.0)


def _share_longer(pauses: pl.DataFrame, last: pl.DataFrame) -> Floats:
    """For each last row, the share of the pauses after its operation that outlasted its idle time."""
    gaps = {
        name: np.sort(rows["gap"].to_numpy())
        for (name,), rows in pauses.select("operation", "gap").group_by("operation")
    }
    shares = np.ones(last.height)
    for (name,), rows in last.select("operation", "idle").with_row_index().group_by("operation"):
        if name in gaps:
            shorter = np.searchsorted(gaps[name], rows["idle"].to_numpy())
            shares[rows["index"].to_numpy()] = 1 - shorter / (len(gaps[name]) + 0.5)
    return shares


def ended_for_sure(runs: pl.DataFrame, usual: Mapping[str, float]) -> pl.Series:
    """The jobs that have come through an operation which nearly always ends orders, and has ended many."""
    last = [name for name, rate in usual.items() if rate > _NEARLY_ALWAYS]
    runs = runs.select("job", "operation", "whole")
    through = runs.filter("whole", pl.col("operation").is_in(last), ~pl.col("job").is_first_distinct())
    return through.filter(pl.len().over("operation") >= SURE)["job"]
