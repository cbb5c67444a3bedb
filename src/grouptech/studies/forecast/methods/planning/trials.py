"""What a change does to the forecast: its dates are moved by the difference between two replays with shared draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import rows_by_group
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.shop.clock import DAY, SECOND
from grouptech.shop.working_hours import Hours
from grouptech.studies.forecast.inputs.changes import Change
from grouptech.studies.forecast.methods.ensemble import LEVELS, MIDDLE, last_part, owners
from grouptech.studies.forecast.methods.facts import finishing_hours
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.planning.changed_shop import ChangedShop
from grouptech.studies.forecast.methods.replay.replay import Replay, Setting
from grouptech.studies.forecast.model import Forecast, Model, late_chances, replay_count


class Estimate(NamedTuple):
    """An expected amount, and the range that holds it in 8 replays of 10."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, mean: float, replays: Floats) -> "Estimate":
        low, high = np.quantile(replays - replays.mean(), [0.1, 0.9]) + mean
        return cls(float(mean), float(min(low, mean)), float(max(high, mean)))


@dataclass(frozen=True)
class Outcome:
    """Arrays have a row for each order of the forecast."""

    trials: "Trials"
    changes: Sequence[Change]
    forecast: Forecast
    stopped: Flags
    """Cancelled, or held with no end. Such an order keeps its old hours here, so that it counts in no gain."""
    before: Floats
    after: Floats
    """The replays' finishes; `now` for an order that is not replayed."""

    @cached_property
    def chances(self) -> Floats:
        return late_chances(self.forecast.hours, self.trials.due - self.trials.now)

    @property
    def rescued(self) -> list[str]:
        return self.forecast.orders.filter((self.trials.chances >= 0.5) & (self.chances < 0.5)).to_list()

    @property
    def made_late(self) -> list[str]:
        return self.forecast.orders.filter((self.trials.chances < 0.5) & (self.chances >= 0.5)).to_list()

    def late_saved(self, weights: Floats | float = 1.0) -> Estimate:
        due = self.trials.due[:, None]
        saved = (self.before > due).astype(float) - (self.after > due)
        mean = np.nansum((self.trials.chances - self.chances) * weights)
        return Estimate.of(mean, np.sum(saved.T * weights, axis=1))

    @cached_property
    def days(self) -> Floats:
        """The calendar days that each order gains on average."""
        gained: Floats = (self.trials.forecast.hours - self.forecast.hours).mean(axis=1) / DAY
        return gained

    @property
    def days_gained(self) -> Estimate:
        return Estimate.of(self.days.sum(), (self.before - self.after).sum(axis=0) / DAY)

    @property
    def late_days_saved(self) -> float:
        allowed = (self.trials.due - self.trials.now)[:, None]
        old, new = (np.maximum(f.hours - allowed, 0) for f in (self.trials.forecast, self.forecast))
        return float(np.nansum((old - new).mean(axis=1))) / DAY


class Trials:
    def __init__(
        self, traffic: Traffic, replay: Replay | None, model: Model, forecast: Forecast, seed: int
    ) -> None:
        self.traffic, self.replay, self.model, self.forecast, self.seed = (
            traffic,
            replay,
            model,
            forecast,
            seed,
        )
        history = traffic.history
        self.now, self.jobs, self.facts = history.now, history.open_jobs, history.facts_of(forecast.orders)
        self.owner = owners(history.jobs["order"].gather(self.jobs))
        self.listed: Flags = self.facts["aside"].is_null().to_numpy()
        """False for an order that gets no date because another of its parts has none."""
        self.due: Floats = np.where(self.listed, self.facts["due"].to_numpy(), np.nan)
        self.chances = late_chances(forecast.hours, self.due - self.now)
        self.samples = replay_count(len(self.jobs))
        self.clock = finishing_hours(traffic, replayed="replay" in model.blend.weights)
        self._rows = {order: row for row, order in enumerate(forecast.orders)}

    @cached_property
    def base(self) -> Floats:
        return self._finishes(self.replay.queued if self.replay else None, self.samples)

    @property
    def unplayed(self) -> pl.Series:
        return self.forecast.orders.filter(np.isnan(self.base[:, 0]) & self.listed)

    def outcome(self, changes: Sequence[Change], samples: int | None = None) -> Outcome:
        shop = ChangedShop(self.traffic, changes)
        if self.replay is None and shop.needs_replay:
            message = _(
                "To try a change to one machine, or to expedite, the shop must be replayed, but its log shows "
                "no usual routes. Add --routings."
            )
            raise InputError(message, option="routings")
        setting = shop.applied(self.replay.queued) if self.replay else None
        after = self._finishes(setting, min(samples or self.samples, self.samples))
        return self.judged(shop, after, min((change.start for change in changes), default=np.inf))

    def with_added(self, finishes: Floats, start: float) -> Outcome:
        """The outcome of a replay in which jobs were added at `start`."""
        after = np.full((len(self.jobs), finishes.shape[1]), np.nan)
        if self.replay:
            played = self.replay.queued.jobs
            after[np.searchsorted(self.jobs, played)] = np.maximum(finishes[: len(played)], self.now + SECOND)
        return self.judged(ChangedShop(self.traffic, []), self._by_order(after), start)

    def judged(self, shop: ChangedShop, after: Floats, start: float) -> Outcome:
        old, before = self.now + self.forecast.hours, self.base[:, : after.shape[1]]
        held_from, held_until = self._holds(shop.changes)
        stopped = np.isinf(held_until) & (old[:, [MIDDLE]] > held_from)
        after = np.where(
            np.isinf(held_until), before, np.where(after > held_from, np.maximum(after, held_until), after)
        )
        held_until = np.where(np.isinf(held_until), self.now, held_until)
        # Of an order that is not replayed, the time that is left goes on as its hold ends.
        unplayed = np.isnan(before)
        waits_from = np.clip(self.facts["ready"].fill_null(self.now).to_numpy()[:, None], held_from, None)
        before = np.where(unplayed, np.minimum(waits_from, held_until), before)
        after = np.where(unplayed, held_until, after)
        new = self._moved(shop, old, _quantiles(before), _quantiles(after))
        alone = self._alone(shop)
        new = np.fmax(new, np.where(alone > self._base_alone + SECOND, alone, np.minimum(alone, old)))
        new = np.where(old > held_from, np.maximum(new, held_until), new)
        if len(shop.shutdowns[0]) and all(change.action == "down" for change in shop.changes):
            # An order may by chance pass another in the replay, but nobody can plan on a shutdown to help.
            new = np.maximum(new, old)
        new = np.where((old > start) & ~stopped, self._in_hours(shop, old, np.maximum(new, start)), old)
        hours = np.where(new == old, self.forecast.hours, new - self.now)
        least = self.forecast.alone + np.nan_to_num(alone - self._base_alone)[:, -1]
        forecast = Forecast(self.forecast.orders, np.sort(hours, axis=1), least)
        return Outcome(self, shop.changes, forecast, stopped[:, 0], before, after)

    def _holds(self, changes: Sequence[Change]) -> tuple[Floats, Floats]:
        """Columns of each order's start and end. One that is not held has no start, and `now` as its end."""
        start, end = np.full((len(self._rows), 1), np.inf), np.full((len(self._rows), 1), self.now)
        for change in changes:
            if change.action in ("hold", "cancel") and (row := self._rows.get(change.order)) is not None:
                start[row], end[row] = min(start[row, 0], change.start), max(end[row, 0], change.end)
        return start, end

    def _moved(self, shop: ChangedShop, dates: Floats, before: Floats, after: Floats) -> Floats:
        """Each date stays as many working hours from the replay's as it was."""
        differs = np.abs(after - before) > SECOND
        moved = _shifted(dates, before, before, self.clock, shop.clock(self.clock))
        for rows, old, new in self._clocks(shop):
            shifted = _shifted(dates[rows], before[rows], after[rows], old, new)
            moved[rows] = np.where(differs[rows], shifted, moved[rows])
        return moved

    def _in_hours(self, shop: ChangedShop, was: Floats, dates: Floats) -> Floats:
        """An order ends while its last machine works. A date that nothing has touched stays."""
        for rows, old, new in self._clocks(shop):
            touched = (dates[rows] != was[rows]) | _is_open(old, was[rows])
            later = new.moment(new.worked(dates[rows]) + SECOND)
            dates[rows] = np.where(touched & ~_is_open(new, dates[rows]), later, dates[rows])
        return dates

    def _clocks(self, shop: ChangedShop) -> list[tuple[Ints, Hours, Hours]]:
        """Orders with the hours of their last machine, or else of the shop, before and after the change."""
        stations, found = self.traffic.stations, []
        for number, rows in enumerate(self._by_last_station):
            if len(rows) and stations[number].outside:
                found.append((rows, self.clock, shop.clock(self.clock)))
            elif len(rows):
                new = shop.stations.get(number, stations[number])
                every = [new.hours, *(hours for _copies, hours in new.others)]
                found.append(
                    (
                        rows,
                        stations[number].hours,
                        self.traffic.shifts.calendar.union(every) if new.others else new.hours,
                    )
                )
        return found

    @cached_property
    def _by_last_station(self) -> list[Ints]:
        traffic, elsewhere = self.traffic, len(self.traffic.names) - 1
        last = np.append(traffic.step_station, elsewhere)[traffic.stop[self.jobs] - 1]
        of_order = np.full(len(self._rows), elsewhere)
        of_order[self.owner] = last
        of_order[(np.bincount(self.owner, last != of_order[self.owner]) > 0) | np.isnan(self.base[:, 0])] = (
            elsewhere
        )
        return rows_by_group(of_order, elsewhere + 1)

    @cached_property
    def _base_alone(self) -> Floats:
        return self._without_queues(self.replay.everyone if self.replay else None)

    def _alone(self, shop: ChangedShop) -> Floats:
        """The soonest finishes that the work, the holds and the machines' hours allow."""
        if not self.replay or not (shop.stations or any(change.action == "hold" for change in shop.changes)):
            return self._base_alone
        alone = self._without_queues(shop.applied(self.replay.everyone))
        return np.where(np.isfinite(alone), alone, self._base_alone)

    def _without_queues(self, setting: Setting | None) -> Floats:
        alone = setting and setting._replace(scenario=setting.scenario.without_queues())
        return np.sort(self._finishes(alone, len(LEVELS)), axis=1)[:, np.arange(len(LEVELS)) // 2]

    def _finishes(self, setting: Setting | None, samples: int) -> Floats:
        if setting is None:
            return np.full((len(self._rows), samples), np.nan)
        return self._by_order(setting.finishes(self.jobs, samples, self.seed))

    def _by_order(self, finishes: Floats) -> Floats:
        return last_part(finishes, self.owner) if len(self.jobs) else finishes


def _quantiles(samples: Floats) -> Floats:
    """Each is one of the samples, so that none falls between two shifts."""
    return np.sort(samples, axis=1)[:, (LEVELS * samples.shape[1]).astype(int)]


def _shifted(dates: Floats, before: Floats, after: Floats, old: Hours, new: Hours) -> Floats:
    worked = old.worked(dates) + new.worked(after) - old.worked(before)
    return np.where(np.abs(worked - new.worked(dates)) < SECOND, dates, new.moment(worked))


def _is_open(hours: Hours, moments: Floats) -> Flags:
    return hours.worked(moments + SECOND) > hours.worked(moments - SECOND)
