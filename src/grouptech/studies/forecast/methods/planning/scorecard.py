"""How the dates that were issued earlier have held."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from grouptech.shop.clock import DAY
from grouptech.studies.forecast.inputs.previous import Issued
from grouptech.studies.forecast.methods.observed.traffic import Traffic

_MINUTE = 1 / 60


class Score(NamedTuple):
    card: pl.DataFrame
    """A row for each kind of date."""
    misses: pl.DataFrame
    """`order, finish` (as issued), `due, actual` (null while open), `days_off, unforeseen, waited_at, waited_days`."""


def score(issued: Issued, traffic: Traffic) -> Score:
    history, now = traffic.history, traffic.history.now
    facts = history.orders.select("order", "aside", actual="finish", due_now="due", erp_now="erp_finish")
    cases = issued.dates.drop_nulls("finish").join(facts, on="order", maintain_order="left")
    cases = cases.filter(pl.col("aside").ne_missing("cancelled")).with_columns(
        # An order that is dead or on hold has not finished. A due date counts as it stood, where the file tells.
        actual=pl.when(pl.col("aside").is_null()).then("actual").otherwise(np.inf),
        due=pl.coalesce("due", "due_now"),
        erp_finish=pl.coalesce("erp_finish", "erp_now"),
    )
    actual, due = pl.col("actual"), pl.col("due")
    cases = cases.with_columns(late=pl.when(actual.is_finite() | (due < now)).then(actual > due))
    kinds = {"forecast": "finish", "latest": "latest", "erp": "erp_finish", "due": "due"}
    rows = [
        {"dates": kind} | _figures(cases, column, now, issued.moment)
        for kind, column in kinds.items()
        if cases[column].count()
    ]
    counts = dict.fromkeys(("judged", "passed", "still_open", "missed_lates", "false_alarms"), pl.Int64)
    amounts = dict.fromkeys(("kept", "kept_of_passed", "bias_days", "error_days"), pl.Float64)
    order = [
        "dates",
        "judged",
        "kept",
        "passed",
        "kept_of_passed",
        "bias_days",
        "error_days",
        "missed_lates",
        "false_alarms",
        "still_open",
    ]
    card = pl.DataFrame(rows, {"dates": pl.String} | counts | amounts).select(order)
    unforeseen = (pl.col("late") & (pl.col("finish") <= due)).fill_null(False)
    misses = cases.filter((actual.clip(upper_bound=now) > pl.col("finish") + _MINUTE) | unforeseen).select(
        "order",
        "finish",
        "due",
        actual=pl.when(actual.is_finite()).then(actual),
        days_off=(actual.clip(upper_bound=now) - pl.col("finish")) / DAY,
        unforeseen=unforeseen,
    )
    waits = _longest_waits(traffic, misses["order"], -np.inf if issued.moment is None else issued.moment)
    misses = misses.join(waits, on="order", how="left").sort(
        "unforeseen", "days_off", "order", descending=[True, True, False]
    )
    return Score(card, misses)


def _figures(cases: pl.DataFrame, column: str, now: float, then: float | None) -> dict[str, Any]:
    """A date is judged once its order has finished or it has passed. Errors are those of the finished orders."""
    date, actual, late = pl.col(column), pl.col("actual"), pl.col("late")
    judged = date.is_not_null() & (actual.is_finite() | (date < now))
    error = ((actual - date) / DAY).filter(actual.is_finite())
    # Even a due date warns of an order that was already overdue.
    warned = date.clip(then) > pl.col("due")
    return cases.select(
        judged=judged.sum(),
        kept=(actual <= date + _MINUTE).filter(judged).mean(),
        # A date to come can only have been kept, so the share that tests a forecast is that of the dates gone by.
        passed=(date < now).sum(),
        kept_of_passed=(actual <= date + _MINUTE).filter(date < now).mean(),
        bias_days=error.mean(),
        error_days=error.abs().mean(),
        missed_lates=pl.when(pl.col("due").count() > 0).then((late & ~warned).sum()),
        false_alarms=pl.when(pl.col("due").count() > 0).then((~late & warned).sum()),
        still_open=(judged & actual.is_infinite()).sum(),
    ).row(0, named=True)


def _longest_waits(traffic: Traffic, orders: pl.Series, since: float) -> pl.DataFrame:
    """For each order, the place at which it waited longest since the forecast. Time at a supplier counts."""
    history, job = traffic.history, pl.col("job")
    asked = pl.lit(history.jobs["order"].is_in(orders.implode())).gather(job)
    outside = pl.lit(traffic.outside).gather("station")
    past = traffic.visits.filter(asked).select(
        "job", "station", begin="ready", end=pl.when(outside).then("end").otherwise("start")
    )
    present = traffic.waits.filter(asked, pl.col("end").is_infinite(), pl.col("begin").is_finite())
    stays = pl.concat([past, present.select(past.columns)]).with_columns(
        order=pl.lit(history.jobs["order"]).gather(job),
        waited_at=pl.lit(pl.Series([*traffic.names[:-1], None, None], dtype=pl.String)).gather("station"),
        waited_days=(pl.col("end").clip(upper_bound=history.now) - pl.col("begin").clip(since)).clip(0) / DAY,
    )
    totals = (
        stays.group_by("order", "waited_at")
        .agg(pl.col("waited_days").sum())
        .filter(pl.col("waited_days") > 0)
    )
    return totals.sort("waited_days", "waited_at").unique("order", keep="last")
