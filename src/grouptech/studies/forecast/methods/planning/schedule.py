"""Each machine's coming work: the order in which the replay does it, and each week's load against capacity."""

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import spans
from grouptech.core.arrays import Floats
from grouptech.shop.clock import SECOND, WEEK
from grouptech.shop.simulation.scenario import Scenario, replicate
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.planning.changed_shop import usual_day
from grouptech.studies.forecast.methods.replay.replay import Setting

_MOST_REPLAYS = 25
_MOST_WEEKS = 13


def coming_work(traffic: Traffic, setting: Setting, samples: int, seed: int) -> pl.DataFrame:
    """A row for each operation to do in the plant: `job, station, state, hours`, its likely `start`, and `needed`.

    `needed` is when it must start for the order to be in time with no queue; without a due date, its likely start.
    These medians need only a tenth of the `samples` that the forecast's ranges do.
    """
    replays = min(samples // 10 | 1, _MOST_REPLAYS)
    scenario, count, now = setting.scenario, len(setting.jobs), traffic.history.now
    tasks, jobs = scenario.plant.tasks, scenario.jobs
    row, task = spans(jobs.task[:count], jobs.stop[:count])
    start = _medians(scenario, len(task), replays, seed)[0]
    soonest, finish = _medians(scenario.without_queues(), len(task), replays, seed)
    clock, due = (
        traffic.shifts.shop,
        traffic.history.jobs["due"].fill_null(np.nan).to_numpy()[setting.jobs[row]],
    )
    dated = np.isfinite(due)
    latest = clock.moment(
        clock.worked(np.where(dated, due, now)) - clock.worked(finish[row]) + clock.worked(soonest)
    )
    there = (
        (task == jobs.task[row])
        & (jobs.holds[row] < 0)
        & (np.maximum(jobs.moment, jobs.held_until)[row] <= now)
    )
    coming = pl.DataFrame(
        {
            "job": setting.jobs[row],
            "station": tasks.station[task],
            "state": np.where(there, "waiting", "coming"),
            "hours": tasks.hours[task],
            "start": start,
            "needed": np.where(dated, np.maximum(latest, soonest), start),
        },
        schema_overrides={"state": pl.String},
    )
    runs = [run for run in scenario.occupants if run.row < count]
    rests = [
        np.mean(longer) - run.elapsed if len(longer := run.lengths[run.lengths > run.elapsed]) else 0.0
        for run in runs
    ]
    running = pl.DataFrame(
        [
            (setting.jobs[run.row], run.station, "running", rest, None, now)
            for run, rest in zip(runs, rests, strict=True)
        ],
        coming.schema,
        orient="row",
    )
    return pl.concat([running, coming]).filter(~pl.lit(traffic.outside).gather("station"))


def _medians(scenario: Scenario, tasks: int, count: int, seed: int) -> tuple[Floats, Floats]:
    """Of each open task's start, and of each job's finish."""
    replays = replicate(scenario, count, seed, record=True)
    starts = np.full((len(replays), tasks), np.inf)
    for row, played in zip(starts, replays, strict=True):
        visits = played.visits[played.visits["task"] < tasks]
        np.minimum.at(row, visits["task"], visits["start"])
    return np.median(starts, axis=0), np.median([played.finish for played in replays], axis=0)


def weekly_load(traffic: Traffic, work: pl.DataFrame) -> pl.DataFrame:
    """`station, week` (its Monday), `load_hours, capacity_hours`. What is overdue counts in the first week.

    Less than a working day is no week to plan, so such a rest counts with the next.
    """
    now, shop = traffic.history.now, traffic.shifts.shop
    first, (opens, closes) = now // WEEK * WEEK, usual_day(shop, now)
    if shop.worked(first + WEEK) - shop.worked(now) < np.sum(closes - opens) - SECOND:
        first += WEEK
    load = work.group_by("station", week=pl.col("needed").clip(first) // WEEK * WEEK).agg(
        load_hours=pl.col("hours").sum()
    )
    weeks = np.arange(first, min(load["week"].to_numpy().max(), now + _MOST_WEEKS * WEEK) + 1, WEEK)
    known = traffic.downtime.filter(pl.col("end").is_finite(), pl.col("end") > now)
    rows, stops = [], known.select("station", "start", "end").rows_by_key("station")
    edges = np.append(now, weeks + WEEK)
    for number in load["station"].unique().sort():
        station = traffic.stations[number]
        hours = station.copies * np.diff(station.hours.worked(edges))
        for start, end in stops.get(number, ()):
            hours -= np.diff(station.hours.worked(edges.clip(start, end)))
        rows += [(number, week, max(capacity, 0.0)) for week, capacity in zip(weeks, hours, strict=True)]
    capacity = pl.DataFrame(rows, ["station", "week", "capacity_hours"], orient="row")
    return capacity.join(load, on=["station", "week"], how="left", maintain_order="left").with_columns(
        pl.col("load_hours").fill_null(0)
    )
