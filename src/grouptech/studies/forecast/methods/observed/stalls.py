"""Which open jobs have stalled, and which are dead: left behind while others go by, and unlikely to move again."""

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import overtakes
from grouptech.core.arrays import Flags, Floats
from grouptech.shop.clock import DAY, WEEK
from grouptech.studies.forecast.inputs.history import as_codes, highest_so_far
from grouptech.studies.forecast.methods.observed.traffic import Traffic, remembered

_LEAST_PAUSES = 20
_LEAST_OVERTAKES = 3
_ODDS = 10
"""Against ever moving again, for a job to count as left behind."""


@remembered
def stalls(traffic: Traffic) -> pl.DataFrame:
    """For each open job: `job, idle` hours, `left_behind` and `stalled`."""
    now, stays = traffic.history.now, _stays(traffic)
    place, begin, end = (stays[name].to_numpy() for name in ("place", "begin", "end"))
    over, clock = np.isfinite(end), traffic.shifts.shop
    passed = overtakes(place, begin, end)
    worked = clock.worked(np.minimum(end, now)) - clock.worked(begin)
    enough = over.sum() >= _LEAST_PAUSES
    too_long, too_often = (_seldom_ends(lengths, over) & enough for lengths in (worked, passed.astype(float)))
    # Being overtaken tells a forgotten job from one in a long queue, at a broken machine or in a shutdown.
    overtaken, idle = passed >= _LEAST_OVERTAKES, (now - pl.col("begin")).clip(0)
    lengths = (pl.col("end") - pl.col("begin")).filter(pl.col("end").is_finite())
    long = pl.when(lengths.len() >= _LEAST_PAUSES).then(lengths.quantile(0.95))
    usual = pl.coalesce(long.over("place"), long, 1.5 * WEEK)
    limit = (
        pl.when(pl.lit(too_long) & ~pl.col("running"))
        .then(2 * DAY)
        .otherwise(usual.clip(pl.when("running").then(3 * WEEK).otherwise(WEEK)))
    )
    moving = pl.col("end").filter(pl.col("end").is_finite()).max().over("place") > now - limit.clip(
        upper_bound=WEEK
    )
    in_turn = moving.fill_null(False) & ~pl.col("running") & ~pl.lit(overtaken)
    behind = pl.lit(overtaken & (too_long | too_often))
    stalled = (behind & (idle > DAY)) | ((idle > limit) & ~in_turn)
    unexplained = pl.lit((traffic.history.jobs["ready"] < now - WEEK).fill_null(True)).gather("job")
    stays = stays.with_columns(idle=idle, left_behind=behind & unexplained, stalled=stalled & unexplained)
    is_open = pl.lit(traffic.history.jobs["finish"].is_null()).gather("job")
    return stays.filter(pl.col("end").is_infinite(), is_open).select("job", "idle", "left_behind", "stalled")


def without_dead_jobs(traffic: Traffic) -> Traffic:
    """A job that has been left behind for over a week is dead, and leaves the queues and the training."""
    dead = stalls(traffic).filter("left_behind", pl.col("idle") > WEEK)["job"]
    if dead.is_empty():
        return traffic
    reasons = pl.repeat(None, traffic.given.jobs.height, dtype=pl.String, eager=True).scatter(dead, "dead")
    return Traffic(traffic.given.set_aside(reasons), traffic.shifts)


def _stays(traffic: Traffic) -> pl.DataFrame:
    """Each run and each pause as `job, place, running, begin, end`. An unfinished job's last one has no end.

    A run's place is its resource. A pause's is the next station, or without a route the last operation.
    The three kinds are numbered in turn.
    """
    history, job = traffic.history, pl.col("job")
    runs = history.runs.select("job", "operation", "resource", "step", "start", "begun", "end", "marker")
    runs = runs.with_columns(
        operation=as_codes(runs["operation"]),
        resource=as_codes(runs["resource"].fill_null(runs["operation"])),
    )
    releases = history.jobs.select(job=pl.int_range(pl.len()), end="release", step=pl.lit(traffic.first - 1))
    rows = pl.concat([releases, runs.with_columns(pl.col("step").replace(-1, None))], how="diagonal")
    rows = rows.sort("job", maintain_order=True).with_columns(pl.col("step").forward_fill())
    # A row that only marks the release ends no wait.
    rows = rows.filter(
        ~(job.is_first_distinct() & (job.shift(-1) == job) & pl.col("marker").shift(-1)).fill_null(False)
    )
    unfinished = history.jobs.select(
        pl.col("finish").is_null() | pl.col("aside").eq_missing("dead")
    ).to_series()
    last, going = job.is_last_distinct(), pl.lit(unfinished).gather(job)
    step = pl.col("step") + 1
    station = pl.lit(np.append(traffic.step_station, -1)).gather(
        pl.when(step < pl.lit(traffic.stop).gather(job)).then(step)
    )
    pauses = rows.select(
        "job",
        place=pl.coalesce(3 * (station + 1), 3 * pl.col("operation").fill_null(0) + 1),
        running=False,
        begin=pl.when(~last | pl.col("end").is_not_null()).then(
            highest_so_far(rows, pl.coalesce("end", "begun"))
        ),
        end=pl.when(~last).then(pl.col("begun").shift(-1)).when(going).then(np.inf),
    )
    work = rows.select(
        "job",
        place=3 * pl.col("resource") + 2,
        running=True,
        begin=pl.when(~pl.col("marker") | pl.col("end").is_null()).then("start"),
        end=pl.col("end").fill_null(pl.when(last & going).then(np.inf)),
    )
    stays = pl.concat([pauses, work]).drop_nulls(["begin", "end"])
    return stays.with_columns(end=pl.max_horizontal("begin", "end"))


def _seldom_ends(lengths: Floats, over: Flags) -> Flags:
    """Of the stays that reached half of each one's length, those that go on far outnumber those that ended."""
    ended, going = (
        len(some) - np.searchsorted(some, lengths / 2)
        for some in map(np.sort, (lengths[over], lengths[~over]))
    )
    seldom: Flags = going > _ODDS * ended
    return seldom
