"""Monte Carlo replications of one scenario, with run times and releases drawn anew for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from grouptech.algorithms.timelines import spans
from grouptech.core.arrays import Floats
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled, map_seeded
from grouptech.shop.clock import DAY, SECOND, WEEK
from grouptech.shop.simulation.floor import Floor
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.play import play
from grouptech.shop.working_hours import Hours

_BATCH = 20


@dataclass(frozen=True)
class Occupant:
    """Its whole length in working hours is one of `lengths`. `row` is its place among the replay's jobs."""

    row: int
    station: int
    hours: Hours
    lengths: Floats
    elapsed: float
    after: int | None = None
    """The row of the repair that interrupts it."""

    def ends(self, resumed: Floats, rng: Generator) -> Floats:
        count, longer = len(resumed), self.lengths[self.lengths > self.elapsed] - self.elapsed
        # A run that has outlasted all others may go on for a good while yet.
        rest = rng.choice(longer, count) if len(longer) else self.elapsed * rng.exponential(0.3, count)
        return self.hours.after(resumed, rest)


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

    floor: Floor
    jobs: Jobs
    occupants: list[Occupant]
    releases: Releases
    dated_ranks: bool
    """Ranks are moments, so they move with a release."""
    now: float
    draw_ranks: Callable[[int, Generator], Floats] | None = None
    """Ranks for so many jobs, where theirs are not known."""


def simulate(scenario: Scenario, replications: int, seed: int) -> Floats:
    """When each of the scenario's jobs finishes, in each replication."""
    batches = np.diff(np.append(np.arange(0, replications, _BATCH), replications)).tolist()
    return np.hstack(
        map_seeded(partial(_replicate, scenario), batches, seed=seed, label=_("Replaying the shop"))
    )


def without_queues(scenario: Scenario) -> Scenario:
    """The same jobs with a machine each, and no rework."""
    floor, releases = scenario.floor.without_queues(), replace(scenario.releases, until=scenario.now)
    return replace(scenario, floor=floor, releases=releases, draw_ranks=None)


def _replicate(scenario: Scenario, count: int, rng: Generator) -> Floats:
    moments = np.tile(scenario.jobs.moment, (count, 1))
    for occupant in scenario.occupants:
        resumed = np.full(count, scenario.now) if occupant.after is None else moments[:, occupant.after]
        moments[:, occupant.row] = occupant.ends(resumed, rng)
    finishes = []
    for moment in moments:
        check_cancelled()
        jobs = Jobs.joined([scenario.jobs._replace(moment=moment), _future(scenario, rng)])
        if scenario.draw_ranks:
            jobs.rank[:] = scenario.draw_ranks(len(jobs.rank), rng)
        finishes.append(
            play(scenario.floor, jobs, len(moment), scenario.now, int(rng.integers(2**31))).finish
        )
    return np.array(finishes).T


def _future(scenario: Scenario, rng: Generator) -> Jobs:
    """A block bootstrap (Künsch 1989): each coming day gets the releases of a past one, by weekday if it can."""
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
    kept &= ~np.isin(moment // DAY * DAY, releases.days_off)
    rank = past.rank[rows] + shifts[owner] * scenario.dated_ranks
    keys = -1 - np.flatnonzero(kept)
    return past.take(rows[kept])._replace(moment=moment[kept], rank=rank[kept], key=keys)
