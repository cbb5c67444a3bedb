"""Monte Carlo replications of one scenario, with run times and releases drawn anew for each.

Under one seed, the nth replications of two scenarios share their draws (common random numbers), however many
are played, however far releases go on, and whatever job is added.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from grouptech.algorithms.timelines import spans
from grouptech.core.arrays import Floats
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled, map_seeded
from grouptech.shop.clock import DAY, SECOND, WEEK
from grouptech.shop.model import Crew, Station
from grouptech.shop.simulation.floor import Floor, Tasks, Variation, build_floor
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.play import Played, play
from grouptech.shop.working_hours import Hours, joined, without

_BATCH = 25
_MOST_BLOCKS = 5000
_GOLDEN = (5**0.5 - 1) / 2


class Plant(NamedTuple):
    """What a floor is built from."""

    stations: Sequence[Station]
    crews: Sequence[Crew]
    variations: Sequence[Variation]
    tasks: Tasks
    detours: Tasks
    shortest_first: bool

    def floor(self) -> Floor:
        return build_floor(
            self.stations,
            self.variations,
            self.tasks,
            self.detours,
            crews=self.crews,
            shortest_first=self.shortest_first,
        )


@dataclass(frozen=True)
class Occupant:
    """Its whole length in working hours is one of `lengths`. `row` is its place among the replay's jobs."""

    row: int
    station: int
    lengths: Floats
    elapsed: float
    after: int | None = None
    """The row of the repair that interrupts it."""
    hours: Hours | None = None
    """Where they are not the station's: a repair goes on while that is closed for it."""
    machine: str | None = None
    """Its name in the log."""
    stops: Sequence[tuple[float, float]] = ()
    """Those of the station's stops that take this very machine."""

    def own_hours(self, station: Station, now: float) -> Hours | None:
        """The station's less the machine's stops. None if the run is over before the first."""
        longest = max(self.lengths.max(initial=0) - self.elapsed, self.elapsed)
        if not self.stops or (self.after is None and station.hours.after(now, longest) <= min(self.stops)[0]):
            return None
        starts, ends = np.transpose(self.stops)
        return Hours(*without(station.hours.periods, joined((starts, ends))))

    def rest(self, rng: Generator) -> Floats:
        longer = self.lengths[self.lengths > self.elapsed] - self.elapsed
        # A run that has outlasted all others may go on for a good while yet.
        return rng.choice(longer, _BATCH) if len(longer) else self.elapsed * rng.exponential(0.3, _BATCH)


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
    days_off: Floats
    """The midnights that begin days on which nothing is released."""


@dataclass(frozen=True)
class Scenario:
    """A floor, the jobs on it at the moment `now`, and those to come."""

    plant: Plant
    floor: Floor
    jobs: Jobs
    occupants: list[Occupant]
    releases: Releases
    dated_ranks: bool
    """Ranks are moments, so they move with a release."""
    now: float
    draw_ranks: Callable[[int, Generator], Floats] | None = None
    """Ranks for so many jobs, where theirs are not known."""
    added: int = 0
    """So many of the last jobs were added by `with_jobs`, and keep their ranks."""

    def on(self, plant: Plant) -> "Scenario":
        """A stop takes any copy that is free. But a run that may meet its own machine's stop has to wait it out."""
        stations, on, attended = [*plant.stations], np.zeros_like(self.jobs.on), np.ones_like(self.jobs.on)
        for run in self.occupants:
            station = stations[run.station]
            stopped = run.after is not None or any(start <= self.now for start, _end in run.stops)
            attended[run.row] = run.hours is None and not stopped
            if station.copies and (hours := run.own_hours(station, self.now)):
                stops = [*(Counter(station.stops) - Counter(run.stops)).elements()]
                others = [*station.others, (1, hours)]
                stations[run.station] = station._replace(
                    copies=station.copies - 1, stops=stops, others=others
                )
                on[run.row] = len(others)
        jobs = self.jobs._replace(on=on, attended=attended)
        return replace(self, plant=plant, floor=plant._replace(stations=stations).floor(), jobs=jobs)

    def with_jobs(self, jobs: Jobs, tasks: Tasks) -> "Scenario":
        """`jobs` count their tasks from the first of `tasks`."""
        own, count = self.plant.tasks, len(self.jobs.key)
        first, keys = len(own.station), count + np.arange(len(jobs.key))
        jobs = jobs._replace(task=jobs.task + first, stop=jobs.stop + first, key=keys)
        both = Tasks(np.append(own.station, tasks.station), np.append(own.hours, tasks.hours))
        more = replace(self, jobs=Jobs.joined([self.jobs, jobs]), added=self.added + len(keys))
        return more.on(self.plant._replace(tasks=both))

    def prolonged(self, hours: float) -> "Scenario":
        return replace(self, releases=replace(self.releases, until=self.releases.until + hours))

    def without_queues(self) -> "Scenario":
        """The same jobs with a machine each, and no rework."""
        releases = replace(self.releases, until=self.now)
        return replace(self, floor=self.floor.without_queues(), releases=releases, draw_ranks=None)


def simulate(scenario: Scenario, replications: int, seed: int) -> Floats:
    """When each of the scenario's jobs finishes, in each replication."""
    return np.array([played.finish for played in replicate(scenario, replications, seed)]).T


def replicate(scenario: Scenario, replications: int, seed: int, *, record: bool = False) -> list[Played]:
    batches = np.diff(np.append(np.arange(0, replications, _BATCH), replications)).tolist()
    task = partial(_batch, scenario, record)
    return [
        one for some in map_seeded(task, batches, seed=seed, label=_("Replaying the shop")) for one in some
    ]


def _batch(scenario: Scenario, record: bool, count: int, rng: Generator) -> list[Played]:
    seeds = rng.integers(2**31, size=_BATCH)[:count].tolist()
    moments, watched = _moments(scenario, rng), len(scenario.jobs.key)
    found = []
    for seed, moment, future in zip(seeds, moments, _futures(scenario, count, rng), strict=False):
        check_cancelled()
        jobs = Jobs.joined([scenario.jobs._replace(moment=moment), future])
        if scenario.draw_ranks:
            drawn = np.r_[: watched - scenario.added, watched : len(jobs.key)]
            jobs.rank[drawn] = scenario.draw_ranks(len(drawn), np.random.default_rng(seed))
        found.append(play(scenario.floor, jobs, watched, scenario.now, seed, record=record))
    return found


def _moments(scenario: Scenario, rng: Generator) -> Floats:
    """When each job comes free. An occupant's own moment is the soonest that it can."""
    moments = np.tile(scenario.jobs.moment, (_BATCH, 1))
    for occupant in scenario.occupants:
        resumed = scenario.now if occupant.after is None else moments[:, occupant.after]
        station = scenario.plant.stations[occupant.station]
        hours = occupant.hours or occupant.own_hours(station, scenario.now) or station.hours
        moments[:, occupant.row] = np.maximum(
            moments[:, occupant.row], hours.after(resumed, occupant.rest(rng))
        )
    return moments


def _futures(scenario: Scenario, count: int, rng: Generator) -> list[Jobs]:
    """A block bootstrap (Künsch 1989): each coming day gets the releases of a past one, by weekday if it can."""
    releases, now = scenario.releases, scenario.now
    span, past = max(now - releases.since, SECOND), releases.jobs
    block = DAY if span >= 4 * DAY else span / 8
    cycle = WEEK if span >= 3 * WEEK else block
    ahead = block * np.arange(min(np.ceil((releases.until - now) / block), _MOST_BLOCKS))
    which, thinning = rng.random((len(ahead), _BATCH, 2))[:, :count].T
    shifts = cycle * ((ahead + SECOND / 1000) // cycle + 1 + np.floor(which * int(span / cycle + 1e-9)))
    begins = (now + ahead - shifts).ravel()
    owner, rows = spans(*(np.searchsorted(past.moment, begins + edge, "right") for edge in (0, block)))
    shift = shifts.ravel()[owner]
    moment = past.moment[rows] + shift
    kept = (moment > releases.planned_until) | (
        (thinning.ravel()[owner] + rows * _GOLDEN) % 1 < releases.unplanned_share
    )
    kept &= ~np.isin(moment // DAY * DAY, releases.days_off)
    replication, day = np.divmod(owner[kept], max(len(ahead), 1))
    rows = rows[kept]
    jobs = past.take(rows)._replace(
        moment=moment[kept],
        rank=past.rank[rows] + shift[kept] * scenario.dated_ranks,
        key=-1 - rows - day * len(past.key),
    )
    bounds = np.searchsorted(replication, np.arange(count + 1)).tolist()
    return [Jobs._make(column[first:stop] for column in jobs) for first, stop in pairwise(bounds)]
