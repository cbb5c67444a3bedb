"""Play the shop forward from its present queues, many times, with run times and releases drawn from its past."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from grouptech.forecast.clock import DAY, SECOND, WEEK, Floats, Ints
from grouptech.forecast.events import Floor, Jobs, play
from grouptech.forecast.habits import Habits, detours, observed_habits
from grouptech.forecast.present import positions
from grouptech.forecast.shop import Shop
from grouptech.forecast.timelines import spans
from grouptech.forecast.working_hours import Hours
from grouptech.messages import _
from grouptech.running import check_cancelled, map_seeded

_BATCH = 20
_MOST_RELEASES = 50_000
_ASSUMED_REPAIR = np.array([1.0, 2.0, 4.0, 8.0, 16.0])


@dataclass(frozen=True)
class Occupant:
    """A job or a repair that holds a station now. Its whole length is one of `lengths`, which are sorted."""

    row: int
    hours: Hours
    lengths: Floats
    elapsed: float


@dataclass(frozen=True)
class Releases:
    """The recent releases, from which future ones are drawn a block of time at a time."""

    jobs: Jobs
    since: float
    until: float
    """The end of the future that gets releases."""
    planned_until: float
    unplanned_share: float
    """Until `planned_until`, the order list already holds the rest."""


@dataclass(frozen=True)
class Scenario:
    floor: Floor
    jobs: Jobs
    occupants: list[Occupant]
    releases: Releases
    dated_ranks: bool
    now: float


def replay(shop: Shop, jobs: Ints, samples: int, seed: int) -> Floats:
    """Hours until each job finishes, for each replay; NaN for a job without a route, or a stalled one."""
    history = shop.history
    where = positions(shop).filter(~pl.col("stalled") & pl.lit(shop.routed).gather(pl.col("job")))
    hours = np.full((history.jobs.height, samples), np.nan)
    if where.height:
        task = partial(_replays, _scenario(shop, where, observed_habits(shop)))
        batches = np.diff(np.append(np.arange(0, samples, _BATCH), samples))
        finish = np.hstack(map_seeded(task, batches.tolist(), seed=seed, label=_("Replaying the shop")))
        finish = finish[: where.height] + np.random.default_rng(seed).choice(
            _closing_delays(shop), (where.height, samples)
        )
        hours[where["job"].to_numpy()] = np.clip(finish - history.now, SECOND, history.horizon)
    return hours[jobs]


def _closing_delays(shop: Shop) -> Floats:
    """From a job's last run until it counts as finished, as when a clerk closes it."""
    closed = shop.waits.filter(
        pl.col("job").is_last_distinct(), pl.col("end").is_finite(), pl.col("step") < 0, pl.col("origin") >= 0
    )
    closed = closed.filter(shop.routed[closed["job"].to_numpy()])
    return (closed["end"] - closed["begin"]).clip(0).to_numpy()[-500:] if closed.height else np.zeros(1)


def _scenario(shop: Shop, where: pl.DataFrame, habits: Habits) -> Scenario:
    history, now = shop.history, shop.history.now
    where = _with_unreported_starts(shop, where)
    job, step, holds = (where[name].to_numpy() for name in ("job", "step", "holds"))
    release = history.jobs["release"].to_numpy()
    since = max(history.since, now - 12 * WEEK, release[max(0, len(release) - _MOST_RELEASES)])
    recent = np.flatnonzero(shop.routed & (release > since) & (release <= now))
    every = np.concatenate([job, recent])
    first = np.concatenate([np.where(step < 0, shop.stop[job], step), shop.first[recent]])
    owner, steps = spans(first, shop.stop[every])
    stations, hours = shop.step_station[steps], shop.run_times.expected(every[owner], steps)
    bounds = np.searchsorted(owner, np.arange(len(every) + 1))
    begun = np.flatnonzero(step >= 0)
    hours[bounds[begun]] *= where["left"].to_numpy()[begun]
    # A negative time makes the loop draw the outside station's lead time.
    hours[(shop.outside & np.array([len(pool) > 0 for pool in habits.moves]))[stations]] = -1
    occupants = [
        _occupant(shop, habits, row, place)
        for row, place in enumerate(where.iter_rows(named=True))
        if place["holds"] >= 0
    ]
    repairs, broken = _repairs(shop, len(holds))
    none = np.zeros(len(broken), np.int64)
    jobs = Jobs(
        moment=np.concatenate([where["since"].to_numpy(), none]),
        holds=np.concatenate([holds, broken]),
        task=np.concatenate([bounds[: len(job)], none]),
        stop=np.concatenate([bounds[1 : len(job) + 1], none]),
        rank=np.concatenate([habits.ranks[job], none]),
    )
    past = Jobs(
        release[recent],
        np.full(len(recent), -1),
        bounds[len(job) : -1],
        bounds[len(job) + 1 :],
        habits.ranks[recent],
    )
    planned = release[job][release[job] > now + 2 * SECOND]
    planned_until = float(np.quantile(planned, 0.9)) if len(planned) else now
    expected = len(recent) * (planned_until - now) / max(now - since, SECOND)
    longest = max(history.lead_times[-2000:].max(initial=0), now - release[job].min())
    until = planned_until + min(1.5 * longest, (now - since) * _MOST_RELEASES / max(len(recent), 1))
    releases = Releases(past, since, until, planned_until, 1 - 0.9 * len(planned) / max(expected, 1e-9))
    return Scenario(
        _floor(shop, habits, stations, hours),
        jobs,
        occupants + repairs,
        releases,
        habits.rule in ("due", "oldest"),
        now,
    )


def _with_unreported_starts(shop: Shop, where: pl.DataFrame) -> pl.DataFrame:
    """Start the jobs that must be running though the log cannot show it: outside, or first in a queue."""
    station, since = where["station"].to_numpy(), where["since"].to_numpy().copy()
    waiting = (where["holds"].to_numpy() < 0) & (station >= 0) & (since <= shop.history.now)
    starts = waiting & shop.outside[station] & (where["left"].to_numpy() == 1)
    if not shop.history.shows_running:
        for number in np.unique(station[waiting & ~shop.outside[station]]):
            queue = np.flatnonzero(waiting & (station == number) & (where["left"].to_numpy() == 1))
            queue = queue[np.argsort(since[queue], kind="stable")][: shop.copies[number]]
            ends = (
                shop.visits["end"]
                .filter(shop.visits["station"] == number)
                .top_k(int(shop.copies[number]))
                .sort()
            )
            freed = np.append(np.full(shop.copies[number] - len(ends), -np.inf), ends)
            since[queue], starts[queue] = np.maximum(since[queue], freed[: len(queue)]), True
    clock = [
        shop.worked(station.clip(0), moments) for moments in (since, np.full(len(since), shop.history.now))
    ]
    step, started = pl.col("step"), pl.lit(starts)
    return where.with_columns(
        since=since,
        holds=pl.when(started).then("station").otherwise("holds"),
        held_step=pl.when(started).then(step).otherwise("held_step"),
        elapsed=pl.when(started).then(pl.lit(clock[1] - clock[0])).otherwise("elapsed"),
        step=pl.when(step + started < pl.lit(shop.stop).gather("job")).then(step + started).otherwise(-1),
    )


def _occupant(shop: Shop, habits: Habits, row: int, place: dict[str, Any]) -> Occupant:
    station = place["holds"]
    if shop.outside[station] and len(habits.moves[station]):
        lengths = habits.moves[station]
    elif place["held_step"] >= 0:
        expected = shop.run_times.expected(np.array([place["job"]]), np.array([place["held_step"]]))
        lengths = expected * shop.run_times.ratios[station]
    else:
        lengths = shop.visits.filter(station=station, regular=False)["work"].sort().to_numpy()
    return Occupant(row, shop.hours[station], lengths, place["elapsed"])


def _repairs(shop: Shop, first_row: int) -> tuple[list[Occupant], Ints]:
    """The machines that are down now. Each is held by a job without tasks until it is repaired."""
    station = shop.downtime["station"].to_numpy()
    start, end = (
        shop.worked(station, np.minimum(shop.downtime[edge].to_numpy(), shop.history.now))
        for edge in ("start", "end")
    )
    over = shop.downtime["end"].is_finite().to_numpy()
    lengths = np.sort((end - start)[over]) if over.sum() >= 3 else _ASSUMED_REPAIR
    down = np.flatnonzero(~over)
    repairs = [
        Occupant(first_row + n, shop.hours[station[row]], lengths, end[row] - start[row])
        for n, row in enumerate(down)
    ]
    return repairs, station[down]


def _floor(shop: Shop, habits: Habits, stations: Ints, hours: Floats) -> Floor:
    extra_stations, extra_hours, taken, chances = detours(shop)
    pools = [
        pool if len(pool) else np.zeros(1)
        for three in zip(shop.run_times.ratios, habits.moves, habits.gaps, strict=True)
        for pool in three
    ]
    first, stop = np.concatenate(taken).T + len(stations)
    return Floor(
        copies=shop.copies,
        outside=shop.outside,
        hour_bounds=_bounds([periods.opens for periods in shop.hours]),
        opens=np.concatenate([periods.opens for periods in shop.hours]),
        closes=np.concatenate([periods.closes for periods in shop.hours]),
        worked_before=np.concatenate([periods.before for periods in shop.hours]),
        pool_bounds=_bounds(pools),
        pools=np.concatenate(pools),
        detour_chance=chances,
        detour_bounds=_bounds(taken),
        detour_first=first.copy(),
        detour_stop=stop.copy(),
        task_station=np.concatenate([stations, extra_stations]),
        task_hours=np.concatenate([hours, extra_hours]),
        shortest_first=habits.rule == "shortest",
    )


def _bounds(lists: Sequence[Sized]) -> Ints:
    return np.cumsum([0, *map(len, lists)], dtype=np.int64)


def _replays(scenario: Scenario, count: int, rng: Generator) -> Floats:
    moments = np.tile(scenario.jobs.moment, (count, 1))
    for occupant in scenario.occupants:
        longer = occupant.lengths[occupant.lengths > occupant.elapsed] - occupant.elapsed
        # A run that has outlasted all others may go on for a good while yet.
        rest = rng.choice(longer, count) if len(longer) else occupant.elapsed * rng.exponential(0.3, count)
        worked = occupant.hours.worked(scenario.now) + rest - SECOND / 10
        moments[:, occupant.row] = np.maximum(occupant.hours.moment(worked), scenario.now)
    finishes = []
    for moment in moments:
        check_cancelled()
        parts = zip(scenario.jobs._replace(moment=moment), _future(scenario, rng), strict=True)
        jobs = Jobs(*(np.concatenate(pair) for pair in parts))
        finishes.append(play(scenario.floor, jobs, len(moment), scenario.now, int(rng.integers(2**31))))
    return np.array(finishes).T


def _future(scenario: Scenario, rng: Generator) -> Jobs:
    """Each coming day gets the releases of a past day, the same weekday where there are enough weeks."""
    releases, now = scenario.releases, scenario.now
    span, past = max(now - releases.since, SECOND), releases.jobs
    block = DAY if span >= 4 * DAY else span / 8
    cycle = WEEK if span >= 3 * WEEK else block
    begins = now + block * np.arange(min(np.ceil((releases.until - now) / block), 5000))
    shifts = cycle * (
        (begins - now + SECOND / 1000) // cycle + rng.integers(1, int(span / cycle + 1e-9) + 1, len(begins))
    )
    owner, rows = spans(
        *(np.searchsorted(past.moment, begins - shifts + edge, "right") for edge in (0, block))
    )
    moment = past.moment[rows] + shifts[owner]
    kept = (moment > releases.planned_until) | (rng.random(len(rows)) < releases.unplanned_share)
    rank = past.rank[rows] + shifts[owner] * scenario.dated_ranks
    return Jobs(
        moment[kept], past.holds[rows[kept]], past.task[rows[kept]], past.stop[rows[kept]], rank[kept]
    )
