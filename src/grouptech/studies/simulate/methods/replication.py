"""One replication: lots released at random, played on a floor, and added up."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.incidence import totals
from grouptech.shop.simulation.floor import Floor
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.play import play
from grouptech.studies.simulate.inputs.shifts import either, open_share
from grouptech.studies.simulate.methods.setting import Setting

_KEPT = 2000
"""Lead times kept from a replication, for percentiles."""


class Run(NamedTuple):
    """In calendar hours. The lots of the warm-up are not counted; as long again of them follow the last that is."""

    warm_up: float
    length: float


class Lots(NamedTuple):
    jobs: Jobs
    """Their tasks are still to be filled in."""
    route: Ints
    first: int
    middle: int
    stop: int
    """The counted ones, and the middle of their time."""
    seed: int


class Sample(NamedTuple):
    """Sums over the counted lots. With several replications, each field has a first axis for them."""

    lots: Floats
    lead: Floats
    """By family; the last is of the parts that have none."""
    labour: Floats
    """By family."""
    visits: Floats
    wait: Floats
    work: Floats
    expected: Floats
    """The work that these very lots bring on average."""
    staffed: Floats
    """By station."""
    halves: Floats
    """The mean lead time in each half of the run."""


class Details(NamedTuple):
    by_part: Floats
    """Rows of lots, lead time, and the wait and the work of the first operation."""
    lead_times: Floats
    lead_families: Ints
    played: int
    """Operations, with those of the warm-up."""


def release(setting: Setting, demand: float, run: Run, rng: Generator) -> Lots:
    """Each route's lots are a stationary renewal process with gamma gaps, in the time that the shop is open."""
    hours = either(setting.model.hours)
    opening = float(hours.worked(0.0))
    span = float(hours.worked(2 * run.warm_up + run.length)) - opening
    rates = setting.rates * demand / open_share(hours)
    moment, route = _renewals(rates, setting.model.assumptions.arrival_cv, span, rng)
    moment = hours.moment(opening + moment)
    first, middle, stop = np.searchsorted(moment, run.warm_up + run.length * np.array([0, 0.5, 1])).tolist()
    return Lots(Jobs.of(moment, route, route), route, first, middle, stop, int(rng.integers(2**62)))


def _renewals(rates: Floats, cv: float, span: float, rng: Generator) -> tuple[Floats, Ints]:
    shape, route = max(cv, 1e-4) ** -2, np.flatnonzero(rates)
    # The gap that spans the beginning is length-biased.
    latest = rng.random(len(route)) * rng.gamma(shape + 1, 1 / shape, len(route)) / rates[route]
    moments, routes = [latest], [route]
    while (short := latest < span).any():
        route, latest = route[short], latest[short]
        counts = np.ceil((span - latest) * rates[route] + cv).astype(np.int64)
        owner, ends = np.repeat(route, counts), np.cumsum(counts) - 1
        gaps = np.cumsum(rng.gamma(shape, 1 / shape, len(owner)))
        before = np.append(0, gaps[ends[:-1]])
        moments.append(gaps / rates[owner] + np.repeat(latest - before / rates[route], counts))
        routes.append(owner)
        latest = moments[-1][ends]
    moment, route = np.concatenate(moments), np.concatenate(routes)
    order = np.argsort(moment, kind="stable" if np.count_nonzero(rates) < 30 else "quicksort")
    order = order[: np.count_nonzero(moment < span)]
    return moment[order], route[order]


def replicate(setting: Setting, floor: Floor, lots: Lots, blocked: Flags) -> tuple[Sample, Details]:
    """The `blocked` parts are played, but their lead times mean nothing."""
    bounds, parts, width = setting.bounds, len(setting.families), family_count(setting)
    jobs = lots.jobs._replace(task=bounds[lots.route], stop=bounds[1:][lots.route])
    finish, _visits, sums = play(floor, jobs, lots.stop, 0.0, lots.seed, count_from=lots.first)
    counted = slice(lots.first, lots.stop)
    part, lead = setting.route_parts[lots.route[counted]], finish[counted] - jobs.moment[counted]
    family, task_part = setting.families.clip(-1) % width, setting.route_parts[setting.task_routes]
    opening = np.diff(setting.task_routes, prepend=-1) > 0
    by_part = np.array(
        [
            np.bincount(part, minlength=parts),
            totals(part, lead, parts),
            *(totals(task_part, sums[name] * opening, parts) for name in ("wait", "work")),
        ]
    )
    halves = np.split(lead * ~blocked[part], [lots.middle - lots.first])
    sample = Sample(
        lots=totals(family, by_part[0], width),
        lead=totals(family, by_part[1], width),
        labour=totals(family[task_part], sums["labour"], width),
        expected=setting.by_station(sums["visits"] * (setting.tasks.hours + setting.setups)) / setting.uptime,
        staffed=setting.by_station(sums["labour"]),
        **{name: setting.by_station(sums[name]) for name in ("visits", "wait", "work")},
        halves=np.array([half.sum() / max(len(half), 1) for half in halves]),
    )
    kept = slice(None, None, len(lead) // _KEPT + 1)
    played = int(jobs.stop[: lots.stop].sum() - jobs.task[: lots.stop].sum())
    return sample, Details(by_part, lead[kept].copy(), family[part[kept]], played)


def family_count(setting: Setting) -> int:
    return int(max(setting.families.max(), -1)) + 2
