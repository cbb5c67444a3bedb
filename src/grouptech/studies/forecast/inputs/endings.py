"""Which jobs are finished: by status, by `--done`, by routing, or by the operations that usually end orders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, ngettext, note
from grouptech.shop.clock import DAY, SECOND, WEEK
from grouptech.studies.forecast.inputs.history import History, highest_so_far
from grouptech.studies.forecast.inputs.last_operations import (
    SURE,
    by_usual_last_operation,
    ended_for_sure,
    hours_in_doubt,
    long_pause_of,
    with_steps_told_apart,
)
from grouptech.studies.forecast.inputs.routes import route_bounds
from grouptech.tables import Table, match_names

_NEARLY_ALL = 0.9
_KEPT_UP = 0.95
"""Where this share of the orders that look finished is closed, the statuses are believed."""
_MANY_JOBS = 100
_RUN_COLUMNS = ("job", "operation", "resource", "start", "end", "begun", "share", "marker", "step", "row")


@dataclass(frozen=True)
class Endings:
    """How this shop's orders end. A saved model keeps it, since a short log cannot show it."""

    done: Sequence[str]
    usual: Mapping[str, float]
    """For each operation that often ends an order: how often nothing follows it."""
    doubt: float = 0.0
    """For this many hours after its last run, a finished order may still look open."""


def closing_operations(wanted: list[str], log: Table, history: History) -> list[str]:
    """The operations that `--done` names, as the log spells them."""
    logged = log.frame["operation"].drop_nulls().unique(maintain_order=True)
    given = pl.Series(wanted, dtype=pl.String).str.strip_chars()
    found = match_names(given, logged, source="--done", target=_("the log"), report=False)
    for name in given.filter(found.is_null()):
        # A young log may not have reached the operation yet; in an older one, the name is a slip.
        if (
            get_close_matches(name.lower(), logged.str.to_lowercase().head(5000), 1, 0.75)
            or history.jobs.height >= _MANY_JOBS
        ):
            problem = _(
                'no operation is called "{name}". The operations are: {names}.',
                name=name,
                names=listing(logged, 60),
            )
            raise log.sheet.error(problem, option="done")
        note(_('No order has reached "{name}" yet.', name=name))
    return found.fill_null(given).to_list()


def settle(history: History, endings: Endings) -> tuple[History, Endings]:
    """The history with each finished job's `finish`, and with held and cancelled orders set aside."""
    runs = _with_shares(_dated_last(history.runs), history.now)
    is_done = pl.col("operation").is_in(list(endings.done))
    # A closing row that copies the times of the last operation is no second run of it.
    echo = is_done & (pl.col("end") == pl.col("end").shift()) & (pl.col("job") == pl.col("job").shift())
    start = pl.col("start")
    same_run = echo & (start.is_null() | (start == start.shift()) | (start == pl.col("end")))
    jobs = history.jobs.with_row_index("job").with_columns(
        pl.col("job").cast(pl.Int64), rule=pl.lit(None, pl.String)
    )
    last = runs.group_by("job").agg(last=pl.coalesce("end", "begun").max())
    jobs = jobs.join(last, on="job", how="left", maintain_order="left")
    stop = route_bounds(history.routings, jobs)[1]
    jobs = jobs.with_columns(routed=stop > 0)
    by_routing = _last_rows(
        runs.filter(pl.col("step") >= 0).sort("job", "end", "step", nulls_last=True, maintain_order=True)
    )
    by_routing = by_routing.filter(pl.col("step") == stop[by_routing["job"].to_numpy()] - 1, "whole")
    jobs = _finish(jobs, by_routing, "routing")
    told_apart = with_steps_told_apart(runs, endings.usual)
    if endings.done:
        jobs = _by_done(jobs, runs, is_done)
        usual = endings.usual
    else:
        by_habit, usual = by_usual_last_operation(told_apart, history.now, endings.usual)
        told = jobs["routed"] | jobs["to_do"]
        jobs = _finish(jobs, by_habit.filter(~told.gather(by_habit["job"])), "habit")
    jobs = _by_status(jobs, ended_for_sure(told_apart, usual))
    doubt = (
        hours_in_doubt(told_apart, usual)
        if 5 * (jobs["rule"] == "habit").sum() > jobs["rule"].count()
        else 0.0
    )
    _explain(jobs, endings.done, list(usual))
    runs = (
        runs.sort("position")
        .with_columns(marker=pl.col("marker") | same_run.fill_null(False))
        .select(_RUN_COLUMNS)
    )
    kept = jobs.select(
        *("order", "part", "quantity", "priority", "release", "due", "finish"),
        *("ready", "customer", "value", "erp_finish"),
        aside=pl.lit(None, pl.String),
    )
    if (jobs["status"] == "cancelled").fill_null(False).all():
        raise InputError(_("Every order in the log is cancelled according to its status."), input="orders")
    status, routed = pl.col("status"), pl.col("routed")
    new_part = (
        routed.any() & ~routed & pl.col("part").is_not_null() & pl.col("last").is_null().all().over("part")
    )
    reasons = jobs.select(
        pl.when(status.is_in(["hold", "cancelled"])).then(status).when(new_part).then(pl.lit("no route"))
    )
    settled = replace(history, jobs=kept, runs=runs).set_aside(reasons.to_series())
    return settled, replace(endings, usual=usual, doubt=doubt)


def _dated_last(runs: pl.DataFrame) -> pl.DataFrame:
    """An operation that is logged with a date but no time of day follows the others of its day."""
    midnight = pl.col("begun") % DAY == 0
    dated = midnight & ~pl.col("marker") & (midnight.mean() > _NEARLY_ALL).over("operation")
    return runs.with_row_index("position").sort(
        "job", pl.col("begun") + dated * (DAY - SECOND), maintain_order=True
    )


def _with_shares(runs: pl.DataFrame, now: float) -> pl.DataFrame:
    """Add `share`, `gap` until the job's next run, `idle` until now, and `whole`: the operation is over."""
    job, completed = pl.col("job"), pl.col("completed")
    busy_until = pl.lit(highest_so_far(runs, pl.col("end")))
    runs = runs.with_columns(
        gap=pl.when(job.shift(-1) == job).then((pl.col("begun").shift(-1) - busy_until).clip(0).fill_null(0)),
        idle=now - busy_until,
    )
    over = pl.col("end").is_not_null() & ~pl.col("partial")
    if not runs["completed"].count():
        return runs.with_columns(share=pl.lit(None, pl.Float64), whole=over)
    place = pl.when(pl.col("step") >= 0).then(pl.col("step").cast(pl.String)).otherwise("operation")
    runs = runs.with_columns(place=place).with_columns(
        through=pl.when((completed > 0).any().over("operation")).then(
            completed.cum_sum().over("job", "place")
        ),
        scrapped=pl.col("scrap").fill_null(0).cum_sum().over("job"),
    )
    moved_on = pl.col("place") != pl.col("place").shift()
    runs = runs.with_columns(
        share=pl.when(pl.col("quantity") > 0).then(
            (pl.col("through") + pl.col("scrapped")) / pl.col("quantity")
        ),
        upstream=pl.when(moved_on).then(pl.col("through").shift()).forward_fill().over("job"),
    )
    share = pl.col("share")
    # Pieces also go missing without a scrap report. Then all that arrived are through, or nothing more happens.
    unreported = _NEARLY_ALL if runs["scrap"].count() else 0.75
    whole = (
        (share >= 1 - 1e-9).fill_null(True)
        | ((share >= unreported) & (pl.col("through") >= pl.col("upstream")))
        | (
            (share >= _NEARLY_ALL)
            & pl.col("gap").is_null()
            & (pl.col("idle") > max(long_pause_of(runs), WEEK))
        )
    )
    return runs.with_columns(whole=whole.fill_null(False) & over)


def _last_rows(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.filter(pl.col("job").is_last_distinct())


def _finish(jobs: pl.DataFrame, rows: pl.DataFrame, rule: str) -> pl.DataFrame:
    end = jobs["job"].replace_strict(rows["job"], rows["end"], default=None, return_dtype=pl.Float64)
    return jobs.with_columns(
        finish=end.fill_null(jobs["finish"]),
        rule=pl.when(end.is_not_null()).then(pl.lit(rule)).otherwise("rule"),
    )


def _by_done(jobs: pl.DataFrame, runs: pl.DataFrame, is_done: pl.Expr) -> pl.DataFrame:
    """Jobs finish with their closing row; or with their last step, once that row is overdue."""
    rows, last = _last_rows(runs.filter(is_done)), _last_rows(runs)
    followed = runs.with_columns(closed_next=is_done.shift(-1)).drop_nulls("gap").filter(~is_done)
    overdue = 2 * long_pause_of(followed.filter("closed_next"))
    # A closing that takes days is a step of its own. A prompt one shows which operations are last.
    if overdue < DAY:
        counts = followed.group_by("operation").agg(pl.len(), pl.col("closed_next").mean())
        last_steps = counts.filter(pl.col("len") >= SURE, pl.col("closed_next") >= 0.95)
        unrouted = last.filter("whole", ~pl.lit(jobs["routed"]).gather("job"))
        jobs = _finish(jobs, unrouted.join(last_steps, on="operation", how="semi"), "last step")
    closes = pl.col("part").is_in(jobs["part"].gather(rows["job"]).implode()).fill_null(True)
    awaited = pl.concat([last.filter(pl.col("idle") < overdue), rows.filter(~pl.col("whole"))])
    jobs = jobs.with_columns(
        pl.when(~(closes & pl.col("job").is_in(awaited["job"].implode()))).then(pl.col("finish", "rule"))
    )
    jobs = _finish(jobs, rows.filter("whole"), "done")
    closed = pl.col("rule").eq_missing("done")
    several = (
        jobs.group_by("order")
        .agg(pl.len(), closed=closed.sum())
        .filter(pl.col("len") > 1, pl.col("closed") > 0)
    )
    if several.height < 3 or (several["closed"] > 1).sum() >= 0.2 * several.height:
        return jobs
    # Here the closing operation is reported once for the order, not for each of its parts.
    ended = closed.any().over("order")
    return jobs.with_columns(
        finish=pl.when(ended & ~closed).then(pl.coalesce("last", "release")).otherwise("finish"),
        rule=pl.when(ended).then(pl.lit("done")).otherwise("rule"),
    )


def _by_status(jobs: pl.DataFrame, sure: pl.Series) -> pl.DataFrame:
    """An open status outweighs a guess at the last step; but not a sure one, in a shop that often forgets to close."""
    status, finish = pl.col("status"), pl.col("finish")
    closed = status.eq_missing("finished")
    through = pl.col("job").is_in(sure.implode()) & ~pl.col("to_do")
    forgets = (closed.filter(through & status.is_not_null()).mean() < _KEPT_UP).fill_null(False)
    guessed = pl.col("rule").eq_missing("habit") & ~(through & forgets)
    reopened = (status.is_not_null() & guessed) | status.eq_missing("cancelled")
    return jobs.with_columns(
        finish=pl.when(closed).then(pl.coalesce("finish", "last", "release")).when(~reopened).then(finish),
        rule=pl.when(closed).then(pl.lit("status")).when(~reopened).then("rule"),
    )


def _explain(jobs: pl.DataFrame, done: Sequence[str], usual: Sequence[str]) -> None:
    finished = jobs.filter(pl.col("finish").is_not_null().all().over("order")).unique("order", keep="last")
    counts = dict(finished["rule"].value_counts().iter_rows())
    for rule in ("status", "done", "routing", "last step", "habit"):
        if rule in counts:
            note(_finished_by(rule, counts[rule], listing(done if rule == "done" else usual)))
    if len(
        names := finished.filter(rule="habit").drop_nulls("status").sort("finish", descending=True)["order"]
    ):
        note(
            _(
                "These are taken as finished, though their status does not say so: {names}.",
                names=listing(names),
            )
        )
    if "habit" in counts:
        note(_("To say exactly which orders are finished, add --done, --routings or the orders' status."))
    if len(names := jobs.filter(status="cancelled")["order"].unique(maintain_order=True)):
        note(_("Cancelled orders were left out: {names}.", names=listing(names)))


def _finished_by(rule: str, count: int, names: str) -> str:
    return {
        "status": ngettext(
            "{count:,} order is finished according to its status.",
            "{count:,} orders are finished according to their status.",
            count,
        ),
        "done": ngettext(
            "{count:,} order is finished because it has completed {names}.",
            "{count:,} orders are finished because they have completed {names}.",
            count,
            names=names,
        ),
        "routing": ngettext(
            "{count:,} order is finished according to its routing.",
            "{count:,} orders are finished according to their routings.",
            count,
        ),
        "last step": ngettext(
            "{count:,} order was never closed, but has completed its last step.",
            "{count:,} orders were never closed, but have completed their last step.",
            count,
        ),
        "habit": ngettext(
            "{count:,} order is taken as finished because it stops at an operation that usually ends orders: {names}.",
            "{count:,} orders are taken as finished because they stop at operations that usually end orders: {names}.",
            count,
            names=names,
        ),
    }[rule]
