"""From the user's tables to the history of the shop."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from grouptech.core.messages import _, note
from grouptech.shop.clock import WEEK, Clock, read_as_of
from grouptech.shop.routings.reader import Routings
from grouptech.studies.forecast.inputs.history import History, known_at, machine_names
from grouptech.studies.forecast.inputs.jobs import (
    JOB,
    in_hours,
    jobs_of,
    listed_orders,
    with_particulars,
    with_planned,
    with_work_listed,
)
from grouptech.studies.forecast.inputs.resources import machine_groups
from grouptech.studies.forecast.inputs.routes import given_routings, match_steps
from grouptech.studies.forecast.inputs.wrong_dates import without_wrong_dates
from grouptech.tables import Table, match_names

_RELEASE = (
    r"(?i)^(?:order |job |wo )?(?:released?|created?|arriv(?:e|ed|al)|freigabe|freigegeben"
    r"|(?:工单|订单)?下达|投产)(?: order)?$"
)


def read_history(
    log: Table,
    as_of: str | date | None,
    routings: Routings | None,
    orders: Table | None,
    downtime: Table | None,
    types: pl.DataFrame | None = None,
    enquired: Sequence[str] = (),
) -> History:
    """The history with every job still open. Its frames keep the columns that `endings` needs.

    The `enquired` parts keep their routings though they were never ordered.
    """
    clock, moment = read_as_of(as_of, log.frame)
    rows = in_hours(log, clock, "start", "end", "due", "release")
    planned = rows.filter("planned")
    log.sheet.leave_out(planned["row"], _("operations that have not begun"))
    runs = _with_markers(without_wrong_dates(rows.filter(~pl.col("planned")).drop("release", "planned"), log))
    last = float(np.nanmax(runs.select("begun", "end").to_numpy()))
    now = last if moment is None else moment
    log.sheet.leave_out(runs.filter(pl.col("begun") > now)["row"], _("later than the moment of the forecast"))
    runs = _with_status_then(known_at(runs, now, "begun"), is_today=now >= last)
    if moment is None:
        note(_("The forecast is from the log's last report, on {moment}.", moment=clock.text(now)))
    elif now > last + WEEK:
        note(_("The log ends on {moment}, over a week before --as-of.", moment=clock.text(last)))
    if runs.is_empty():
        raise log.sheet.error(
            _("nothing is logged before {moment}. Choose a later --as-of.", moment=clock.text(now)),
            option="as_of",
        )
    runs = runs.with_columns(
        pl.when(pl.col("end").is_not_null()).then(name).alias(name) for name in ("completed", "scrap")
    )
    runs = _with_parts(runs.sort("begun", "end", nulls_last=True, maintain_order=True))
    in_list = None if orders is None else listed_orders(orders, runs, clock, now, is_today=now >= last)
    listed = with_planned(in_list, planned, runs) if now >= last else in_list
    if listed is not None:
        sole = listed.filter(pl.len().over("order") == 1)
        runs = runs.with_columns(
            pl.col("part").fill_null(
                runs["order"].replace_strict(
                    sole["order"], sole["part"], default=None, return_dtype=pl.String
                )
            )
        )
    jobs = with_particulars(jobs_of(runs, listed, now), in_list)
    jobs = with_work_listed(jobs, planned if now >= last else planned.clear(), runs)
    if orders is not None and in_list is not None:
        unused = in_list.join(jobs, on="order", how="anti")["row"].explode()
        orders.sheet.leave_out(unused, _("orders from before the log"))
    runs = runs.drop("quantity", "due", "priority", "status").join(
        jobs.select(*JOB, "quantity").with_row_index("job"), on=JOB, nulls_equal=True, maintain_order="left"
    )
    runs = runs.with_columns(pl.col("job").cast(pl.Int64)).sort("job", maintain_order=True)
    steps, jobs = given_routings(routings, jobs, enquired)
    groups = machine_groups(types, pl.concat([runs["resource"].unique(), steps["station"]]))
    steps, runs = match_steps(steps.with_columns(pl.col("station").replace(groups)), jobs, runs, groups)
    return History(
        jobs=jobs,
        runs=runs,
        routings=steps,
        downtime=_downtime(downtime, machine_names(runs, steps, groups), clock, now if now < last else None),
        now=now,
        since=runs.select(pl.coalesce("end", "begun").min()).item(),
        clock=clock,
        shows_running=runs["end"].has_nulls(),
        groups=groups,
    )


def _with_status_then(runs: pl.DataFrame, *, is_today: bool) -> pl.DataFrame:
    """A status column tells how things are today, while an abort has a moment of its own."""
    aborted = (pl.col("aborted") & pl.col("end").is_not_null()).any().over("order")
    status: pl.Expr = pl.when(aborted).then(pl.lit("cancelled")).when(is_today).then("status")
    return runs.with_columns(status=status).drop("aborted")


def _with_markers(runs: pl.DataFrame) -> pl.DataFrame:
    """Add `begun`, and `marker` for rows that are no work, such as a release."""
    start, end = pl.col("start"), pl.col("end")
    release = pl.col("operation").is_null() | pl.col("operation").str.contains(_RELEASE)
    instant = (start.is_null() | (start == end)).fill_null(False)
    unstaffed = pl.col("resource").is_null() & pl.col("resource").is_not_null().any()
    runs = runs.with_columns(marker=(release & (instant | end.is_null())) | (instant & unstaffed))
    return runs.with_columns(
        pl.col("operation").fill_null(""),
        begun=pl.coalesce(start, end),
        end=pl.when("marker").then(pl.coalesce(end, start)).otherwise(end),
    )


def _with_parts(runs: pl.DataFrame) -> pl.DataFrame:
    """A row without a part belongs to the part that its order was last working on."""
    if 0 < runs["part"].null_count() < runs.height:
        return runs.with_columns(pl.col("part").forward_fill().backward_fill().over("order"))
    return runs


def _downtime(table: Table | None, machines: pl.Series, clock: Clock, past: float | None) -> pl.DataFrame:
    """At a `past` moment, what was known then. Today, later dates are plans and promised repairs."""
    if table is None:
        return pl.DataFrame(schema={"resource": pl.String, "start": pl.Float64, "end": pl.Float64})
    table.require_filled("resource", "start")
    frame = in_hours(table, clock, "start", "end").select("resource", "start", "end", "row")
    names = match_names(frame["resource"], machines, source=_("the downtime"), target=_("the log"))
    frame = frame.with_columns(resource=names)
    faults = {
        _("machines that the log does not have"): pl.col("resource").is_null(),
        _("an end before its start"): (pl.col("end") < pl.col("start")).fill_null(False),
    }
    for reason, fault in faults.items():
        table.sheet.leave_out(frame.filter(fault)["row"], reason)
        frame = frame.filter(~fault)
    if past is not None:
        table.sheet.leave_out(
            frame.filter(pl.col("start") > past)["row"], _("later than the moment of the forecast")
        )
        frame = known_at(frame, past, "start")
    return frame.drop("row")
