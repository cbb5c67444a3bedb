"""The jobs of the log and of the order list: each one's quantity, dates and status."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import DAY, SECOND, WEEK, Clock
from grouptech.shop.event_log.progress import ends_as_usual
from grouptech.shop.orders import says_status, statuses_of
from grouptech.shop.plants import require_one_plant
from grouptech.tables import Table, match_names

JOB = ["order", "part"]
_TEXTS = ("resource", "part", "step", "priority", "status")
_NUMBERS = ("quantity", "completed", "scrap")


def in_hours(table: Table, clock: Clock, *moments: str) -> pl.DataFrame:
    """The table with its moments in hours, and a blank column for each role that it lacks."""
    frame = table.frame
    frame = frame.with_columns(
        *(clock.column(frame, role) for role in moments),
        *(pl.lit(None, pl.String).alias(role) for role in _TEXTS if role not in frame.columns),
        *(pl.lit(None, pl.Float64).alias(role) for role in _NUMBERS if role not in frame.columns),
    ).drop(pl.selectors.ends_with("_offset"))
    if "due" not in moments:
        return frame
    return frame.with_columns(to_days_end("due"))


def to_days_end(name: str) -> pl.Expr:
    """A due date without a time of day lasts until that day's end."""
    return pl.col(name) + (pl.col(name) % DAY == 0) * (DAY - 1 / 60)


def listed_orders(
    orders: Table, runs: pl.DataFrame, clock: Clock, now: float, *, is_today: bool
) -> pl.DataFrame:
    """One row for each part of each listed order, with names as the log spells them."""
    orders.require_filled("order")
    require_one_plant(orders, orders.frame, "order")
    frame = in_hours(orders, clock, "due", "release", "material_date", "hold_until", "erp_finish")
    blanks = {"customer": pl.lit(None, pl.String), "value": pl.lit(None, pl.Float64)}
    frame = frame.with_columns(blank.alias(role) for role, blank in blanks.items() if role not in frame)
    for role in JOB:
        known = match_names(
            frame[role], runs[role], source=_("the orders"), target=_("the log"), report=False
        )
        frame = frame.with_columns(known.fill_null(frame[role]).alias(role))
    unlisted = runs["order"].unique(maintain_order=True)
    if len(unlisted := unlisted.filter(~unlisted.is_in(frame["order"].implode()))):
        note(
            _(
                "In {source} but not in {target}: {names}.",
                source=_("the log"),
                target=_("the orders"),
                names=listing(unlisted),
            )
        )
    if is_today:
        status = statuses_of(orders, lambda: frame["order"].is_in(ends_as_usual(runs).implode()))
        frame = frame.with_columns(status=status)
    elif says_status(orders):
        note(_("Order statuses were not used: they tell how things are now, not at an earlier --as-of."))
        frame = frame.with_columns(status=pl.lit(None, pl.String))
    # A hold with a date to come is a wait. Without one, nobody can say when the order goes on.
    dated_hold = (pl.col("status") == "hold") & (pl.col("hold_until") > now)
    frame = frame.with_columns(status=pl.when(dated_hold).then(pl.lit("open")).otherwise("status"))
    absent = ~pl.col("order").is_in(runs["order"].implode())
    past = frame.filter(absent, pl.col("status").is_in(["finished", "cancelled"]))
    orders.sheet.leave_out(past["row"], _("finished or cancelled orders that are not in the log"))
    return _by_job(
        frame,
        pl.col("quantity").sum(),
        ready=pl.max_horizontal("material_date", "hold_until").max(),
        customer=pl.col("customer").drop_nulls().first(),
        value=_total("value"),
        erp_finish=to_days_end("erp_finish").max(),
    )


def with_particulars(jobs: pl.DataFrame, listed: pl.DataFrame | None) -> pl.DataFrame:
    """Add what only an order list tells, of the whole order: `ready, customer, value, erp_finish`."""
    if listed is None:
        amounts = dict.fromkeys(("ready", "value", "erp_finish"), pl.lit(None, pl.Float64))
        return jobs.with_columns(**amounts, customer=pl.lit(None, pl.String))
    whole = listed.group_by("order").agg(
        pl.col("ready", "erp_finish").max(), pl.col("customer").drop_nulls().first(), value=_total("value")
    )
    return jobs.join(whole, on="order", how="left", maintain_order="left")


def _total(name: str) -> pl.Expr:
    return pl.when(pl.col(name).count() > 0).then(pl.col(name).sum())


def with_planned(
    listed: pl.DataFrame | None, planned: pl.DataFrame, runs: pl.DataFrame
) -> pl.DataFrame | None:
    """The listed orders, and those of which the log holds only planned operations."""
    for known in [runs] if listed is None else [runs, listed]:
        planned = planned.join(known, on="order", how="anti", maintain_order="left")
    if planned.is_empty():
        return listed
    waiting = _by_job(planned, pl.col("quantity").max())
    return waiting if listed is None else pl.concat([listed, waiting], how="diagonal")


def with_work_listed(jobs: pl.DataFrame, planned: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Add `to_do`: the log lists an operation of its order that is still to come.

    One that the order has gone past does not count, nor one that nobody ever reports.
    """
    step = pl.col("step").cast(pl.Float64, strict=False)
    numbered = all(rows.select(step.is_not_null().all()).item() for rows in (planned, runs))
    place = step if numbered else pl.col("row")
    reached = runs.group_by("order").agg(reached=place.max())
    ahead = planned.join(reached, on="order").filter(
        place > pl.col("reached"), pl.col("operation").is_in(runs["operation"].unique().implode())
    )
    return jobs.with_columns(to_do=pl.col("order").is_in(ahead["order"].implode()))


def _by_job(frame: pl.DataFrame, quantity: pl.Expr, **more: pl.Expr) -> pl.DataFrame:
    return frame.group_by(JOB, maintain_order=True).agg(
        pl.col("release", "due").min(),
        "row",
        pl.col("priority").drop_nulls().first(),
        # An order is open while any of its lines is.
        pl.col("status").max(),
        quantity=pl.when(pl.col("quantity").count() > 0).then(quantity),
        **more,
    )


def jobs_of(runs: pl.DataFrame, listed: pl.DataFrame | None, now: float) -> pl.DataFrame:
    jobs = runs.group_by(JOB, maintain_order=True).agg(
        pl.col("quantity").max(),
        pl.col("due", "priority", "status").drop_nulls().last(),
        release=pl.col("begun").first(),
        marked=pl.col("marker").first(),
    )
    if listed is not None:
        jobs = _with_listed(
            jobs, listed.select(*JOB, "release", "due", "priority", "status", "quantity"), now
        )
    return (
        jobs.with_columns(finish=pl.lit(None, pl.Float64))
        .sort("release", *JOB)
        .with_columns(logged=pl.col("marked").is_not_null())
        .drop("marked")
    )


def _with_listed(jobs: pl.DataFrame, listed: pl.DataFrame, now: float) -> pl.DataFrame:
    """The log's jobs with the facts of the order list, and the listed jobs that have not begun."""
    facts = ["due", "priority", "status", "release"]
    whole = listed.group_by("order").agg(
        pl.col("due", "release").min(),
        pl.col("priority", "status").max(),
        quantity=pl.when(pl.len() == 1).then(pl.col("quantity").first()),
    )
    jobs = jobs.join(listed, on=JOB, how="left", suffix="_part", nulls_equal=True, maintain_order="left")
    jobs = jobs.join(whole, on="order", how="left", suffix="_order", maintain_order="left")
    listed_release = pl.coalesce("release_part", "release_order")
    jobs = jobs.select(
        *JOB,
        "marked",
        *(pl.coalesce(f"{name}_part", f"{name}_order", name).alias(name) for name in facts[:3]),
        release=pl.when("marked").then("release").otherwise(pl.min_horizontal("release", listed_release)),
        quantity=pl.coalesce("quantity_part", "quantity", "quantity_order"),
    )
    begun = listed.join(jobs, on=JOB, how="semi", nulls_equal=True)["order"].implode()
    order, status = pl.col("order"), pl.col("status")
    waiting = listed.join(jobs, on=JOB, how="anti", nulls_equal=True, maintain_order="left").filter(
        # A listed part that the log's rows for its order never name is their assembly, not more work.
        (order.is_in(begun) & pl.col("part").is_not_null()) | ~order.is_in(jobs["order"].implode()),
        status.is_null() | status.is_in(["open", "hold"]),
    )
    old = (
        status.is_null()
        & ~order.is_in(begun)
        & (pl.coalesce("release", "due") < jobs["release"].min()).fill_null(False)
    )
    if len(names := waiting.filter(old)["order"]):
        note(
            _(
                "Orders from before the log that never appear in it were left out: {names}.",
                names=listing(names),
            )
        )
    first_release = jobs.group_by("order").agg(first=pl.col("release").min())
    waiting = waiting.filter(~old).join(first_release, on="order", how="left", maintain_order="left")
    waiting = waiting.with_columns(release=pl.coalesce("release", "first")).drop("first")
    return pl.concat([jobs, _with_releases(waiting, jobs, now)], how="diagonal")


def _with_releases(waiting: pl.DataFrame, begun: pl.DataFrame, now: float) -> pl.DataFrame:
    """Orders without a release date go now, as far as a week's usual number; the rest follow at that pace."""
    undated = waiting.filter(pl.col("release").is_null()).sort("due", nulls_last=True, maintain_order=True)
    if undated.is_empty():
        return waiting
    span = min(now - begun["release"].to_numpy().min(), 12 * WEEK)
    gap = span / max(begun.filter(pl.col("release") >= now - span)["order"].n_unique(), 1)
    turns = undated["order"].unique(maintain_order=True)
    moments = now + np.maximum(np.arange(len(turns)) * gap - WEEK, SECOND)
    if moments[-1] > now + 1:
        note(
            _("Orders without a release date are taken to be released by due date, at the shop's usual pace.")
        )
    else:
        note(
            _(
                "Orders that have not begun and have no release date are taken to be released now: {names}.",
                names=listing(turns),
            )
        )
    return waiting.with_columns(
        pl.col("release").fill_null(pl.col("order").replace_strict(turns, moments, default=None))
    )
