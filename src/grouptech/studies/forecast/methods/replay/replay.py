"""Play the shop forward from its present queues, many times, with run times and releases drawn from its past."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import spans
from grouptech.core.arrays import Floats, Ints
from grouptech.shop.clock import DAY, SECOND, WEEK
from grouptech.shop.simulation.floor import Tasks, Variation
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.scenario import Plant, Releases, Scenario, simulate
from grouptech.studies.forecast.methods.observed.present import positions
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.habits import Habits, detours, observed_habits
from grouptech.studies.forecast.methods.replay.occupants import occupants, with_unreported_starts

_MOST_RELEASES = 50_000


class Setting(NamedTuple):
    """A scenario whose first rows are these jobs of the history."""

    scenario: Scenario
    jobs: Ints

    def finishes(self, jobs: Ints, samples: int, seed: int) -> Floats:
        """When each of `jobs` finishes in each replication; NaN for one that is not played."""
        found = np.full((len(jobs), samples), np.nan)
        if len(self.jobs):
            _both, asked, rows = np.intersect1d(jobs, self.jobs, assume_unique=True, return_indices=True)
            found[asked] = np.maximum(
                simulate(self.scenario, samples, seed)[rows], self.scenario.now + SECOND
            )
        return found


class Replay:
    """It plays the open jobs that have a route."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic, self.habits = traffic, observed_habits(traffic)
        self._where = positions(traffic).filter(pl.lit(traffic.routed).gather("job"))

    @classmethod
    def of(cls, traffic: Traffic) -> "Replay | None":
        return cls(traffic) if traffic.routed.any() else None

    @cached_property
    def everyone(self) -> Setting:
        return self._setting(self._where)

    @cached_property
    def queued(self) -> Setting:
        """Without the jobs that have been left behind, which hold nobody up."""
        behind = self._where["left_behind"]
        return self._setting(self._where.filter(~behind)) if behind.any() else self.everyone

    @cached_property
    def closing_delays(self) -> Floats:
        return _closing_delays(self._traffic)

    def hours(self, jobs: Ints, samples: int, seed: int) -> Floats:
        """Until each job finishes, in each replication; NaN for a job without a route, or one left behind."""
        hours = self.queued.finishes(jobs, samples, seed) - self._traffic.history.now
        hours += np.random.default_rng(seed).choice(self.closing_delays, hours.shape)
        return hours

    def hours_without_queues(self, jobs: Ints, samples: int, seed: int) -> Floats:
        """The same if each job had the shop to itself: only its release, its work and closed machines count."""
        alone = self.everyone._replace(scenario=self.everyone.scenario.without_queues())
        return alone.finishes(jobs, samples, seed) - self._traffic.history.now

    def _setting(self, where: pl.DataFrame) -> Setting:
        return Setting(_scenario(self._traffic, where, self.habits), where["job"].to_numpy())


def as_tasks(traffic: Traffic, habits: Habits, steps: Ints, hours: Floats) -> Tasks:
    """A negative time makes the engine draw an outside station's lead time."""
    stations = traffic.step_station[steps]
    drawn = traffic.outside & np.array([len(pool) > 0 for pool in habits.moves])
    return Tasks(stations, np.where(drawn[stations], -1.0, hours))


def _closing_delays(traffic: Traffic) -> Floats:
    """From a job's last run until it counts as finished, as when a clerk closes it."""
    closed = traffic.waits.filter(pl.col("job").is_last_distinct(), pl.col("end").is_finite())
    routed = pl.lit(traffic.routed & traffic.history.in_flow).gather("job")
    closed = closed.filter(pl.col("step") < 0, pl.col("origin") >= 0, routed)
    return (closed["end"] - closed["begin"]).clip(0).to_numpy()[-500:] if closed.height else np.zeros(1)


def _scenario(traffic: Traffic, where: pl.DataFrame, habits: Habits) -> Scenario:
    history, now = traffic.history, traffic.history.now
    where = with_unreported_starts(traffic, where)
    job, step, holds = (where[name].to_numpy() for name in ("job", "step", "holds"))
    release = history.jobs["release"].to_numpy()
    since = max(history.since, now - 12 * WEEK, release[max(0, len(release) - _MOST_RELEASES)])
    recent = np.flatnonzero(traffic.routed & (release > since) & (release <= now))
    every = np.concatenate([job, recent])
    first = np.concatenate([np.where(step < 0, traffic.stop[job], step), traffic.first[recent]])
    owner, steps = spans(first, traffic.stop[every])
    hours = traffic.run_times.expected(every[owner], steps)
    bounds = np.searchsorted(owner, np.arange(len(every) + 1))
    begun = np.flatnonzero(step >= 0)
    hours[bounds[begun]] *= where["left"].to_numpy()[begun]
    repairs, runs = occupants(traffic, habits, where)
    # A repair is a job without tasks that holds its machine, unless the run that waits for it does.
    awaited = {run.after for run in runs}
    broken = np.array([-1 if repair.row in awaited else repair.station for repair in repairs], np.int64)
    none = np.zeros(len(broken), np.int64)
    jobs = Jobs.of(
        moment=np.concatenate([where["since"].to_numpy(), none]),
        holds=np.concatenate([holds, broken]),
        task=np.concatenate([bounds[: len(job)], none - 1]),
        stop=np.concatenate([bounds[1 : len(job) + 1], none - 1]),
        rank=np.concatenate([habits.ranks[job], none]),
        held_from=now,
        held_until=np.concatenate([history.ready[job], none]),
    )
    first_task, stop = bounds[len(job) : -1], bounds[len(job) + 1 :]
    past = Jobs.of(release[recent], first_task, stop, rank=habits.ranks[recent])
    extra, taken, chances = detours(traffic)
    variations = list(map(Variation, traffic.run_times.ratios, habits.moves, habits.gaps, taken, chances))
    tasks = as_tasks(traffic, habits, steps, hours)
    plant = Plant(*traffic.staffing, variations, tasks, extra, habits.rule == "shortest")
    releases = _releases(traffic, past, since, release[job], history.ready[job].max(initial=now))
    draw_ranks = habits.standing.only(job).draw if habits.standing else None
    return Scenario(
        plant,
        plant.floor(),
        jobs,
        repairs + runs,
        releases,
        habits.rule in ("due", "oldest"),
        now,
        draw_ranks,
    ).on(plant)


def _releases(
    traffic: Traffic, past: Jobs, since: float, open_releases: Floats, held_until: float
) -> Releases:
    history, now, shifts = traffic.history, traffic.history.now, traffic.shifts
    pace = max(len(past.moment), 1) / max(now - since, SECOND)
    planned = open_releases[open_releases > now + 2 * SECOND]
    planned_until = float(np.quantile(planned, 0.9)) if len(planned) else now
    # Orders released after the last open one has finished cannot hold it up.
    longest = max(history.lead_times[-2000:].max(initial=0), now - open_releases.min(initial=now))
    wait = max(held_until - planned_until, 0)
    until = planned_until + min(wait + 1.5 * longest, _MOST_RELEASES / pace)
    unplanned_share = 1 - 0.9 * len(planned) / max(pace * (planned_until - now), 1e-9)
    days = (now // DAY + np.arange(1000)) * DAY
    usual, planned_hours = (
        hours.worked(days + DAY) - hours.worked(days)
        for hours in (shifts.weekly(shifts.usual_week), shifts.shop)
    )
    return Releases(
        past, since, until, planned_until, unplanned_share, days[(usual > 0) & (planned_hours == 0)]
    )
