"""Where each open job is now, and whether it has stalled."""

import polars as pl

from grouptech.studies.forecast.methods.observed.stalls import stalls
from grouptech.studies.forecast.methods.observed.traffic import Traffic, remembered


@remembered
def positions(traffic: Traffic) -> pl.DataFrame:
    """One row for each open job.

    `job`; `holds`, the station at which it runs or -1, with `held_step` and the `elapsed` working hours;
    `since`, when it came free; the `step`, `station` and share `left` that come next; its last `operation`
    and that operation's `share`; and the columns of `stalls`.
    """
    history, now = traffic.history, traffic.history.now
    last = pl.col("job").is_last_distinct()
    waits = traffic.waits.filter(last).filter(history.jobs["finish"].is_null())
    running = traffic.visits.filter(last, pl.col("end").is_infinite()).select(
        "job",
        holds="station",
        held_step="step",
        elapsed=pl.when(pl.lit(traffic.outside).gather("station"))
        .then(now - pl.col("ready"))
        .otherwise("work"),
    )
    where = (
        waits.join(running, on="job", how="left", maintain_order="left")
        .join(history.pauses.filter(last), on="job", how="left", maintain_order="left")
        .join(stalls(traffic), on="job", how="left", maintain_order="left")
    )
    down = traffic.downtime.filter(pl.col("start") <= now, pl.col("end") > now)["station"]
    return where.with_columns(
        pl.col("stalled") & ~pl.coalesce("holds", "station").is_in(down.implode()),
        pl.col("holds", "held_step").fill_null(-1),
        pl.col("elapsed").fill_null(0),
        since=pl.when(pl.col("begin").is_finite()).then("begin").otherwise(now),
    )
