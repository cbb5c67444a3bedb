"""When each machine works: from the calendar, or learnt from the times of week at which the log is silent."""

from functools import cached_property

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats
from grouptech.core.kernels import kernel
from grouptech.shop.clock import DAY, SECOND, WEEK
from grouptech.shop.working_hours import NO_PERIODS, Calendar, Hours, Periods, joined, without
from grouptech.studies.forecast.inputs.history import History

_SLOT = 0.25
_SLOTS = round(WEEK / _SLOT)
_WEEK_SLOTS = np.arange(_SLOTS)
_STRAY_RATE = 0.02
_SWITCH_COST = 5.0
_FEW, _BUSY = 30, 200
"""Reports needed to learn the shop's week, and a station's own."""
_RECENT_WEEKS = 16
_WEEKS_AHEAD = 160
_LEAST_SHIFT = 2.0


class Shifts:
    """Working hours. The log has the last word on the past, and the calendar on the future."""

    def __init__(self, history: History) -> None:
        self.given, self._now = history.calendar is not None, history.now
        self.last = history.now + _WEEKS_AHEAD * WEEK
        """The hours are laid out until then."""
        self.calendar = Calendar(
            pl.DataFrame(schema={"resource": pl.String}) if history.calendar is None else history.calendar,
            (min(history.since, history.jobs["release"][0]) // WEEK - 1) * WEEK,
            self.last,
        )
        self._recent = max(history.now - _RECENT_WEEKS * WEEK, history.since - SECOND)
        work = history.runs.select("start", "end").filter(~history.runs["marker"])
        events = work_events(*(edge.to_numpy() for edge in work))
        self._events = events[events >= history.since]
        self._pattern = _open_slots(events[events > self._recent], np.ones(_SLOTS, bool))
        self.shop = self.of([], self._events)

    def of(self, names: list[str], events: Floats) -> Hours:
        """The hours of a station, which the calendar may know by any of `names`. No names mean the shop."""
        calendar, recent = self.calendar, events[events > self._recent]
        stated = self.given and calendar.has_shifts(names)
        if stated and names and not calendar.named.intersection(names):
            return self.shop
        own = bool(names) and len(recent) >= _BUSY
        slots = _own_slots(recent, self._pattern) if own else self._pattern
        if names and not self.given and np.array_equal(slots, self._pattern):
            return self.shop
        week = calendar.weekly(slots)
        if stated:
            planned = calendar.of(names, week)
            return (
                self._as_worked(planned, week, events)
                if len(recent) >= (_BUSY if names else _FEW)
                else planned
            )
        hours = calendar.of(names, week) if self.given else calendar.hours(week)
        return calendar.hours(hours.periods, self._holidays)

    @cached_property
    def _holidays(self) -> Periods:
        """Usual working time in which a busy shop reported nothing at all."""
        events = self._events
        gaps = np.diff(self.calendar.hours(self.calendar.weekly(self._pattern)).worked(events))
        if len(gaps) < _BUSY:
            return NO_PERIODS
        silent = np.flatnonzero(gaps > max(6.0, 4 * float(np.quantile(gaps, 0.99))))
        return events[silent] + 2 * SECOND, events[silent + 1] - 2 * SECOND

    def _as_worked(self, planned: Hours, week: Periods, events: Floats) -> Hours:
        """A calendar that adds or drops a shift must not make past jobs look slower or faster than they were."""

        def past(periods: Periods, *, worked: bool) -> Periods:
            opens, closes = periods[0], np.minimum(periods[1], self._now)
            reports = np.searchsorted(events, closes) - np.searchsorted(events, opens)
            kept = (closes - opens >= _LEAST_SHIFT) & (opens >= events[0]) & ((reports > 0) == worked)
            return opens[kept], closes[kept]

        extra = past(without(week, planned.periods), worked=True)
        missed = past(without(planned.periods, week), worked=False)
        return self.calendar.hours(joined(planned.periods, extra), joined(missed, self._holidays))

    @cached_property
    def usual_week(self) -> Flags:
        """For each five minutes of the week, whether the shop was open in most recent weeks."""
        if not self.given:
            return np.repeat(self._pattern, 3)
        weeks = np.arange(1, max((self._now - self._recent) // WEEK, 1) + 1)
        slots = (np.arange(3 * _SLOTS) + 0.5) * _SLOT / 3
        moments = self._now + (slots - self._now) % WEEK - WEEK * weeks[:, None]
        is_open = self.shop.worked(moments + SECOND) > self.shop.worked(moments)
        week: Flags = is_open.mean(axis=0) > 0.5
        return week if week.any() else np.repeat(self._pattern, 3)

    def weekly(self, week: Flags) -> Hours:
        return self.calendar.hours(self.calendar.weekly(week))


def work_events(start: Floats, end: Floats) -> Floats:
    """Moments at which someone was at work. A run itself may span a night."""
    events = np.concatenate([start + SECOND, end - SECOND])
    return np.sort(events[~np.isnan(events)])


def _open_slots(events: Floats, allowed: Flags) -> Flags:
    """The likeliest weekly pattern of open and closed slots, where a closed one has only stray events."""
    if len(events) < _FEW or events[-1] - events[0] < DAY:
        return allowed
    # Jobs that all start with the shift count once, or they would make the rest of it look silent.
    slots = np.unique((events // _SLOT).astype(np.int64))
    counts = np.bincount(slots % _SLOTS, minlength=_SLOTS)
    passed = ((slots[-1] - _WEEK_SLOTS) // _SLOTS - (slots[0] - 1 - _WEEK_SLOTS) // _SLOTS) * allowed
    counts, pattern = counts * allowed, allowed.copy()
    for _round in range(3):
        rate = min(counts[pattern].sum() / max(int(passed[pattern].sum()), 1), 0.5)
        gains = counts * -np.log(_STRAY_RATE) - passed * rate * (1 - _STRAY_RATE)
        # Where the log has not been yet, open is the better guess.
        _best_runs(np.where(allowed, np.where(passed > 0, gains, 1e-3), -_SWITCH_COST), pattern)
        pattern &= allowed
        if not pattern.any():
            return allowed
    # Reports that come at a regular beat leave the same slots empty every week, though work goes on.
    beat = min(2 * float(np.quantile(np.diff(slots), 0.75)), _LEAST_SHIFT / _SLOT)
    pattern |= _short_runs(~pattern, beat)
    pattern |= _short_runs(~pattern & np.tile(pattern.reshape(7, -1).any(axis=0), 7), beat)
    return pattern & allowed


def _own_slots(events: Floats, shop: Flags) -> Flags:
    """A station's week. Shifts are alike from day to day: hours that are not only show when its work arrives."""
    days = _open_slots(events, shop).reshape(7, -1)
    alike = np.outer(days.any(axis=1), days.any(axis=0)).ravel() & shop
    return shop if alike.sum() > 1.25 * days.sum() else days.ravel()


def _short_runs(flags: Flags, longest: float) -> Flags:
    run = np.cumsum(np.diff(flags, prepend=False))
    short: Flags = flags & (np.bincount(run)[run] <= longest)
    return short


@kernel
def _best_runs(gains: Floats, pattern: Flags) -> None:
    """Viterbi (1967) over two states, into `pattern`. The week is a ring, so it is walked with days to spare."""
    spare = _SLOTS // 4
    # Only open's lead over closed matters, and the chance to switch caps it.
    leads = np.zeros(_SLOTS + 2 * spare)
    for place in range(1, len(leads)):
        leads[place] = (
            max(-_SWITCH_COST, min(_SWITCH_COST, leads[place - 1])) + gains[(place - spare) % _SLOTS]
        )
    is_open = leads[-1] > 0
    for place in range(len(leads) - 1, spare - 1, -1):
        if abs(leads[place]) >= _SWITCH_COST:
            is_open = leads[place] > 0
        pattern[(place - spare) % _SLOTS] = is_open
