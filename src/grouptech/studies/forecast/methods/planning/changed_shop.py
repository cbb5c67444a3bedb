"""A list of changes as it acts on the machines' hours, and on the replay's scenario."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.shop.clock import DAY, SECOND
from grouptech.shop.model import Crew, Station
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.working_hours import ALWAYS, NO_PERIODS, Hours, Periods, joined, without
from grouptech.studies.forecast.inputs.changes import ON_ORDERS, Change
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.replay import Setting

_MOST_DAYS = 1100


class ChangedShop:
    def __init__(self, traffic: Traffic, changes: Sequence[Change]) -> None:
        self._traffic, self.changes = traffic, changes
        on_machines = [change for change in changes if change.action not in ON_ORDERS]
        self._everywhere = [change for change in on_machines if change.resource is None]
        named = [change for change in on_machines if change.resource is not None]
        numbers = traffic.numbered(pl.Series([change.resource for change in named], dtype=pl.String))
        inside = np.flatnonzero(~traffic.outside).tolist() if self._everywhere else []
        self._at = {station: [*self._everywhere] for station in inside}
        for change, station in zip(named, numbers.tolist(), strict=True):
            self._at.setdefault(station, []).append(change)
        self._at.pop(len(traffic.names) - 1, None)
        self._closed = {station: self._covered(station, "down") for station in self._at}
        self._extra = {station: self._covered(station, "overtime") for station in self._at}

    @cached_property
    def stations(self) -> dict[int, Station]:
        """Those that differ from the shop as it is."""
        changed = {number: self._station(number) for number in self._at}
        return {number: new for number, new in changed.items() if new is not self._traffic.stations[number]}

    @cached_property
    def shutdowns(self) -> Periods:
        """When the whole shop is closed, be it in one row or machine by machine."""
        return self._in_all(self._closed, "down")

    @cached_property
    def extra_shifts(self) -> Periods:
        return self._in_all(self._extra, "overtime")

    def clock(self, hours: Hours) -> Hours:
        """The shop's hours with what all of its machines gain or lose."""
        return _changed(hours, self.extra_shifts, self.shutdowns)

    @property
    def needs_replay(self) -> bool:
        """Some change acts through the queues, and not only on the shop's hours or on one order's own date."""
        whole = {"down": self.shutdowns, "overtime": self.extra_shifts}
        return any(
            change.action in ("expedite", "add-machine")
            or (change.resource is not None and not len(whole[change.action][0]))
            for change in self.changes
        )

    def applied(self, setting: Setting) -> Setting:
        scenario, now = setting.scenario, setting.scenario.now
        jobs = Jobs._make(column.copy() for column in scenario.jobs)
        orders = self._traffic.history.jobs["order"].gather(setting.jobs).to_numpy()
        delay = 0.0
        for change in sorted(self.changes, key=lambda change: change.start):
            rows = np.flatnonzero(orders == change.order)
            if change.action == "expedite":
                jobs.rush_from[rows] = np.minimum(jobs.rush_from[rows], change.start)
            elif change.action in ON_ORDERS:
                # Holds that overlap are one hold.
                jobs.held_from[rows[jobs.held_until[rows] < now]] = change.start
                jobs.held_until[rows] = np.maximum(jobs.held_until[rows], change.end)
            stops_work = len(rows) if change.action == "hold" else change.action == "down" and self.stations
            if stops_work and change.start < scenario.releases.until and change.end < np.inf:
                delay = max(delay, change.end - change.start)
        for repair in (occupant for occupant in scenario.occupants if occupant.hours):
            here = self._at.get(repair.station, ())
            ends = [c.end for c in here if c.resource == repair.machine and self._prolongs_repair(c)]
            jobs.moment[repair.row] = max([jobs.moment[repair.row], *ends])
        occupants = [
            run if run.hours else replace(run, stops=[*run.stops, *self._stops(run.station, run.machine)])
            for run in scenario.occupants
        ]
        scenario = replace(scenario, jobs=jobs, occupants=occupants).prolonged(delay)
        if self.stations:
            stations = [*scenario.plant.stations]
            for number, station in self.stations.items():
                stations[number] = station._replace(attended=stations[number].attended)
            scenario = scenario.on(
                scenario.plant._replace(stations=stations, crews=[*map(self._crew, scenario.plant.crews)])
            )
        return setting._replace(scenario=scenario)

    def _crew(self, crew: Crew) -> Crew:
        """Overtime needs people: the largest shift works it."""
        extra = joined(
            NO_PERIODS,
            *(_periods(self._at.get(n, ()), "overtime", self._traffic.hours[n]) for n in crew.stations),
        )
        extra = without(extra, joined(*(hours.periods for _people, hours in crew.shifts)))
        (people, hours), *others = sorted(crew.shifts, key=lambda shift: -shift[0])
        return crew._replace(shifts=[(people, _changed(hours, extra, NO_PERIODS)), *others])

    def _station(self, number: int) -> Station:
        station, changes = self._traffic.stations[number], self._at[number]
        hours, closed = self._hours(number)
        copies, stops, others = station.copies, [*station.stops], [*station.others]
        if station.outside:
            return station if hours is station.hours else station._replace(hours=hours)
        for name in self._named(number, "down"):
            stops += self._stops(number, name) * self._share(number, name)
        for name in self._named(number, "overtime"):
            given = _periods(
                [change for change in changes if change.resource == name], "overtime", station.hours
            )
            if (longer := _changed(hours, given, closed)) is not hours:
                moved = min(self._share(number, name), copies)
                copies, others = copies - moved, [*others, (moved, longer)]
        for change in changes:
            if change.action == "add-machine":
                copies, stops = copies + 1, [*stops, (-np.inf, change.start), (change.end, np.inf)]
        new = station._replace(hours=hours, copies=copies, stops=stops, others=others)
        same = hours is station.hours and len(stops) + len(others) == len(station.stops) + len(station.others)
        return station if same else new

    def _stops(self, number: int, name: str | None) -> list[tuple[float, float]]:
        """When one machine of a group loses working time, while the others go on."""
        traffic, changes = self._traffic, self._at.get(number, ())
        changes = [
            c for c in changes if c.action == "down" and c.resource == name and not self._prolongs_repair(c)
        ]
        if (
            not (name and changes)
            or name not in traffic.resources[number]
            or len(traffic.resources[number]) < 2
        ):
            return []
        hours, closed = self._hours(number)
        starts, ends = without(_periods(changes, "down", hours), joined(closed, self._known_stops(name)))
        worked = (hours.worked(ends) > hours.worked(starts)) & ~traffic.outside[number]
        return [*zip(starts[worked], ends[worked], strict=True)]

    def _hours(self, number: int) -> tuple[Hours, Periods]:
        """A station's new hours, and when it is closed. Overtime does not mend a machine that is known to be down."""
        closed = joined(self._closed[number], self._traffic.closures.get(number, NO_PERIODS))
        return _changed(self._traffic.stations[number].hours, self._extra[number], closed), closed

    def _named(self, station: int, action: str) -> list[str]:
        """The single machines of a station that changes of one kind name."""
        named = {change.resource for change in self._at[station] if change.action == action}
        return [name for name in self._traffic.resources[station] if name in named]

    def _share(self, station: int, name: str) -> int:
        return max(int(self._traffic.copies[station]) // len(self._traffic.resources[station]), 1)

    def _covered(self, station: int, action: str) -> Periods:
        """When changes of one kind hold for all of a station's copies."""
        changes, hours = self._at[station], self._traffic.hours[station]
        singles = self._traffic.resources[station]
        whole = _periods([change for change in changes if change.resource not in singles], action, hours)
        each = [_periods([c for c in changes if c.resource == name], action, hours) for name in singles]
        if self._traffic.copies[station] == 1:
            return without(joined(whole, *each), NO_PERIODS)
        return without(joined(whole, _common(each)), NO_PERIODS)

    def _in_all(self, periods: dict[int, Periods], action: str) -> Periods:
        traffic = self._traffic
        stated = _periods(self._everywhere, action, traffic.shifts.shop)
        each = (periods.get(station, NO_PERIODS) for station in traffic.at_work)
        return joined(stated, _common([*each]) if len(periods) >= len(traffic.at_work) else NO_PERIODS)

    def _known_stops(self, name: str) -> Periods:
        rows = self._traffic.history.downtime.filter(resource=name).drop_nulls("end")
        return rows["start"].to_numpy(), rows["end"].to_numpy()

    def _prolongs_repair(self, change: Change) -> bool:
        """It names a machine that is down already, with no repair date: that is not one more machine down."""
        history = self._traffic.history
        if change.action != "down" or change.resource is None or change.start > history.now:
            return False
        return history.downtime.filter(pl.col("end").is_null(), resource=change.resource).height > 0


def usual_day(hours: Hours, now: float) -> Periods:
    """The shifts of an ordinary working day of the coming weeks, from its midnight."""
    days = (now // DAY + np.arange(1, 29)) * DAY
    worked = hours.worked(days + DAY) - hours.worked(days)
    ranked = np.argsort(worked, kind="stable")[np.sum(worked <= SECOND) :]
    if not len(ranked):
        return NO_PERIODS
    day = days[ranked[len(ranked) // 2]]
    opens, closes = _common([hours.periods, (np.array([day]), np.array([day + DAY]))])
    return opens - day, closes - day


def _periods(changes: Sequence[Change], action: str, hours: Hours) -> Periods:
    found = [NO_PERIODS]
    for change in (change for change in changes if change.action == action):
        span = np.array([change.start]), np.array([change.end])
        if change.whole_days or change.daily:
            days: Floats = np.arange((change.start // DAY - 1) * DAY, change.end, DAY)[:_MOST_DAYS, None]
            opens, closes = usual_day(hours, change.start) if change.daily is None else np.array(change.daily)
            span = _common([span, ((days + opens).ravel(), (days + closes).ravel())])
        found.append(span)
    return joined(*found)


def _common(several: Sequence[Periods]) -> Periods:
    if not several:
        return NO_PERIODS
    return reduce(lambda first, second: without(first, without(ALWAYS.periods, second)), several)


def _changed(hours: Hours, extra: Periods, closed: Periods) -> Hours:
    """The very same object if no working time is gained or lost."""
    if not len(extra[0]) + len(closed[0]):
        return hours
    opens, closes = without(joined(hours.periods, extra), closed)
    same = len(opens) == len(hours.opens) and np.allclose([opens, closes], hours.periods, rtol=0, atol=SECOND)
    return hours if same else Hours(opens, closes)
