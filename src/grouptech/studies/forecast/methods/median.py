"""The simple forecast: how many working hours orders usually still take after their last report."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import rows_by_group
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.clock import DAY, SECOND
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.snapshots import Snapshots, Vocabulary, events_of

_ENOUGH_JOBS = 5
_RECENT_JOBS = 300


@dataclass(frozen=True)
class MedianByOperation:
    """The tables have a column for each level and a row for each state.

    The states are: after each known operation, after any other, and before the first; then the same, under way.
    """

    names: Vocabulary
    week: Flags
    """The working time in which the tables count."""
    hours: Floats
    """From entering the state to the finish."""
    stays: Floats | None
    """From entering the state to the next report. None where `hours` already count from any moment."""

    @classmethod
    def fit(cls, traffic: Traffic, levels: Floats) -> "MedianByOperation":
        history, week = traffic.history, traffic.shifts.usual_week
        names, clock, job = Vocabulary.of(history), traffic.shifts.shop, pl.col("job")
        count = 2 * (len(names.operation) + 2)
        events = events_of(history, names, np.flatnonzero(history.whole)).with_columns(
            finish=pl.lit(history.finishes).gather(job),
            next=pl.when(job.shift(-1) == job).then(pl.col("time").shift(-1)),
        )
        events = events.filter(
            pl.col("time").is_between(history.since, history.now),
            pl.col("time") < pl.col("finish"),
        ).sort("time", maintain_order=True)
        time, finish, following = (
            events.select(moment).to_series().to_numpy()
            for moment in ("time", "finish", pl.coalesce("next", "finish"))
        )
        left, stayed = (
            clock.worked(np.minimum(end, history.now)) - clock.worked(time) for end in (finish, following)
        )
        ended, moved = np.isfinite(finish), np.isfinite(following)
        if not ended.any():
            # All that is known is how long orders have lasted so far; they may well last as long again.
            age = float(
                np.median(clock.worked(history.now) - clock.worked(history.jobs["release"].to_numpy()))
            )
            return cls(
                names, week, np.tile(max(age, DAY * week.mean()) * levels / (1 - levels), (count, 1)), None
            )

        def tables(rows: Ints) -> Floats:
            # An open job is seen in a state only if it stays there for a while.
            seen = rows[stayed[rows] > 0]
            rows = seen if ended[seen].sum() >= min(_ENOUGH_JOBS, ended[rows].sum()) else rows
            rows = (
                rows[rows >= rows[ended[rows]][-_RECENT_JOBS:][0]]
                if ended[rows].sum() > _RECENT_JOBS
                else rows
            )
            return np.array(
                [
                    time_to_finish(hours[rows], over[rows], levels)
                    for hours, over in ((left, ended), (stayed, moved))
                ]
            )

        overall = tables(np.arange(len(time)))
        found = np.tile(overall, (count, 1, 1))
        states = _states(names, events["operation"].to_numpy(), events["running"].to_numpy())
        for state, rows in enumerate(rows_by_group(states, count)):
            if finished := ended[rows].sum():
                found[state] += (tables(rows) - overall) * min(finished / _ENOUGH_JOBS, 1)
        return cls(names, week, found[:, 0], found[:, 1])

    def predict(self, traffic: Traffic, seen: Snapshots, levels: Floats) -> Floats:
        """For each job and level, the working hours from its moment."""
        moments, known = seen.moments, seen.features
        states = _states(self.names, known["last operation"], known["running"])
        hours = self.hours[states]
        if self.stays is not None:
            idle = np.subtract(*traffic.shifts.shop.worked(np.array([moments, moments - known["idle"]])))
            rest = [
                _rest(self.stays[state], waited, levels) for state, waited in zip(states, idle, strict=True)
            ]
            hours = np.sort((hours - self.stays[states]).clip(0) + np.reshape(rest, hours.shape), axis=1)
        return hours


def _states(names: Vocabulary, operation: Floats, running: Floats) -> Ints:
    known = len(names.operation)
    states: Ints = (np.nan_to_num(operation, nan=known + 1) + running * (known + 2)).astype(np.int64)
    return states


def _rest(stays: Floats, idle: float, levels: Floats) -> Floats:
    """What is left of a stay that has lasted `idle` hours. One that has outlasted the table may well go on as long."""
    if idle > stays[-1] + SECOND:
        return -idle * np.log1p(-levels)
    passed = np.interp(idle - SECOND, stays, levels, left=0)
    rest: Floats = np.interp(passed + (1 - passed) * levels, levels, stays) - idle
    return rest.clip(0)


def time_to_finish(watched: Floats, ended: Flags, levels: Floats) -> Floats:
    """Quantiles by the estimator of Nelson (1972) and Aalen (1978). Past the last finish, the mean rate goes on."""
    order = np.argsort(watched, kind="stable")
    times, at_risk = watched[order], np.arange(len(order), 0, -1)
    hazard = np.cumsum(ended[order] / at_risk)[ended[order]]
    wanted = -np.log1p(-levels)
    beyond = np.maximum(wanted - hazard[-1], 0)
    hours: Floats = np.where(
        beyond > 0,
        times[-1] + beyond * watched.sum() / ended.sum(),
        np.interp(wanted, hazard, times[ended[order]]),
    )
    return hours
