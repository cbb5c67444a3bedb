"""Known facts bind every method: the calendar, stopped machines, releases, holds and the work that is left."""

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.shop.clock import SECOND
from grouptech.shop.working_hours import ALWAYS, Hours
from grouptech.studies.forecast.methods.observed.present import positions
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.replay import Replay

_USUALLY = 0.8


class Facts:
    """For some open `jobs`. What is learnt from the past assumes the usual week, and no machine stopped for long."""

    def __init__(
        self, traffic: Traffic, jobs: Ints, replay: Replay | None, levels: Floats, seed: int
    ) -> None:
        self._traffic, now = traffic, traffic.history.now
        self._released = traffic.history.moments_seen(jobs)[:, None]
        self._ready = np.maximum(self._released, traffic.history.ready[jobs, None])
        self.earliest = np.tile(np.maximum(self._ready - now, SECOND), len(levels))
        """For each job and level, the hours that it needs even with no queue."""
        if replay:
            # At half the level: where lots overlap or skip steps, the work that is left is less than it seems.
            alone = np.quantile(replay.hours_without_queues(jobs, len(levels), seed), levels / 2, axis=1).T
            self.earliest = np.fmax(self.earliest, alone)
        self._needs = {station: _share_until(traffic, station)[jobs, None] for station in traffic.closures}

    def applied(self, hours: Floats) -> Floats:
        """A learnt forecast's hours, as they will be in the weeks to come."""
        shifts, now, released = self._traffic.shifts, self._traffic.history.now, self._released
        clock = shifts.shop if shifts.given else ALWAYS
        usual = shifts.weekly(shifts.usual_week) if shifts.given else ALWAYS
        work = (usual.worked(now + hours) - usual.worked(released)).clip(SECOND)
        for station, share in self._needs.items():
            for start, end in zip(*self._traffic.closures[station], strict=True):
                through = clock.worked(self._ready) + share * work
                held = (through > clock.worked(start)) & (through < clock.worked(end))
                work = work + np.where(held, clock.worked(end) - through, 0)
        bound: Floats = np.maximum(clock.after(self._ready, work) - now, self.earliest)
        return bound


def _share_until(traffic: Traffic, station: int) -> Floats:
    """For each job, the share of its time left by which it is through the station; NaN if it does not need it."""
    where, history = positions(traffic), traffic.history
    shares = np.full(history.jobs.height, np.nan)
    # Without a route, a job needs what nearly all finished jobs went on to after the same operation.
    through = traffic.visits.filter(station=station).group_by("job").agg(through=pl.col("end").max())
    past = history.pauses.with_columns(finish=pl.lit(history.finishes).gather("job"))
    past = past.filter(pl.col("finish").is_finite(), pl.lit(history.whole).gather("job")).join(
        through, on="job", how="left"
    )
    share = (pl.col("through") - pl.col("seen")) / (pl.col("finish") - pl.col("seen"))
    usual = past.group_by("operation").agg(
        usual=pl.when((share > 0).fill_null(False).mean() >= _USUALLY).then(share.median())
    )
    new = 1.0 if past["through"].count() >= _USUALLY * max(past.height, 1) else None
    for job, holds, step, operation, likely in (
        where.join(usual, on="operation", how="left")
        .select("job", "holds", "step", "operation", "usual")
        .rows()
    ):
        ahead = [holds] * (holds >= 0) + list(
            traffic.step_station[step : traffic.stop[job]] if step >= 0 else []
        )
        if station in ahead:
            shares[job] = (len(ahead) - ahead[::-1].index(station)) / len(ahead)
        elif not traffic.routed[job]:
            shares[job] = (new if operation is None else likely) or np.nan
    return shares


def finishing_hours(traffic: Traffic, *, replayed: bool) -> Hours:
    """The hours in which orders can finish. Learnt ones bind where it follows the machines, or finishes keep to them."""
    shifts = traffic.shifts
    if not shifts.given:
        ends = traffic.history.ends
        kept = shifts.shop.worked(ends + SECOND) > shifts.shop.worked(ends - SECOND)
        return shifts.shop if replayed or kept.sum() > 0.95 * len(ends) else ALWAYS
    return shifts.calendar.union([shifts.shop, *(hours for hours in traffic.hours if hours is not ALWAYS)])


def within_own_shifts(traffic: Traffic, orders: pl.Series, hours: Floats) -> Floats:
    """Where machines have their own shifts or stops, an order ends while its last machine works."""
    history, now = traffic.history, traffic.history.now
    if not (traffic.shifts.calendar.named or traffic.closures):
        return hours
    jobs = history.open_jobs[traffic.routed[history.open_jobs]]
    last = dict(
        zip(history.jobs["order"].gather(jobs), traffic.step_station[traffic.stop[jobs] - 1], strict=True)
    )
    for row, order in enumerate(orders):
        if order in last or traffic.shifts.given:
            shifts = traffic.stations[last[order]].hours if order in last else traffic.shifts.shop
            hours[row] = shifts.inside(now + hours[row], now) - now
    return hours
