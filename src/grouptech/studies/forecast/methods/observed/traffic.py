"""How jobs moved through the shop: their visits to its stations, and the waits in between."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import Level, rows_by_group
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.clock import SECOND
from grouptech.shop.crews import Staffing, staffed
from grouptech.shop.model import Station
from grouptech.shop.working_hours import ALWAYS, NO_PERIODS, Hours, Periods, without
from grouptech.studies.forecast.inputs.history import History, as_codes, highest_so_far
from grouptech.studies.forecast.inputs.routes import route_bounds, with_learnt_routes
from grouptech.studies.forecast.methods.observed.run_times import RunTimes
from grouptech.studies.forecast.methods.observed.shifts import Shifts, work_events

_MOST_UNROUTED = 200
_MINUTE = 1 / 60
_SHARED_TIME = 0.15
Finding = TypeVar("Finding")


class Traffic:
    """Stations are numbered as in `names`. The last one, with no name, is everywhere else."""

    def __init__(self, history: History, shifts: Shifts | None = None) -> None:
        self.given, self.shifts = history, shifts or Shifts(history)
        self.history = history = with_learnt_routes(history)
        self.first, self.stop = route_bounds(history.routings, history.jobs)
        steps = history.routings
        runs = history.runs.filter(~pl.col("marker"))
        runs = runs.with_columns(station=steps["station"].gather(runs["step"].replace(-1, None)))
        homes = runs.drop_nulls(["resource", "station"]).group_by("resource", "station").len()
        self.homes: dict[str, str] = {
            name: home for name, home, _count in homes.sort("resource", "len", "station").rows()
        } | history.groups
        """The station of each resource that serves a routing."""
        named = runs["station"].fill_null(runs["resource"].replace(self.homes))
        busiest = named.drop_nulls().value_counts().sort("count", "station", descending=[True, False])
        routed = steps["station"].unique().sort().to_list()
        self._routed_stations = len(routed)
        self.names: list[str] = [*dict.fromkeys([*routed, *busiest["station"].head(_MOST_UNROUTED)]), ""]
        self.step_station = self.numbered(steps["station"])
        self.outside: Flags = np.arange(len(self.names)) == len(self.names) - 1
        self.outside[self.step_station] = steps.select(
            pl.col("outside").mean().over("station") > 0.5
        ).to_series()
        self._runs = runs.with_columns(station=self.numbered(named))

    def at(self, moment: float) -> "Traffic":
        """As it looked at an earlier moment. The days off in a calendar were known beforehand."""
        return Traffic(self.given.until(moment), self.shifts if self.shifts.given else None)

    def numbered(self, names: pl.Series) -> Ints:
        numbers = {name: number for number, name in enumerate(self.names)}
        found = names.replace(self.homes | {name: name for name in numbers})
        found = found.replace_strict(numbers, default=len(numbers) - 1, return_dtype=pl.Int64)
        return found.to_numpy().copy()

    @property
    def routed(self) -> Flags:
        return self.stop > 0

    @cached_property
    def _members(self) -> list[list[str]]:
        """For each station, its own name and those of its resources."""
        members = {name: [name] for name in self.names}
        for resource, station in self.homes.items():
            members.get(station, []).append(resource)
        return list(members.values())

    @cached_property
    def resources(self) -> list[list[str]]:
        """For each station, the names of its single machines. Its own name stands for all of them."""
        return [[name for name in members[1:] if name != members[0]] for members in self._members]

    @cached_property
    def at_work(self) -> list[int]:
        """The plant's stations that have reported work: those on a route, if any is known."""
        seen = self._runs["station"].unique().sort().to_numpy()
        stations: list[int] = seen[
            ~self.outside[seen] & (seen < (self._routed_stations or len(self.names)))
        ].tolist()
        return stations

    @cached_property
    def hours(self) -> list[Hours]:
        hours = [ALWAYS if outside else self.shifts.shop for outside in self.outside]
        start, end = (self._runs[edge].to_numpy() for edge in ("start", "end"))
        for station, rows in enumerate(rows_by_group(self._runs["station"].to_numpy(), len(hours))):
            if not self.outside[station] and (station < self._routed_stations or self.shifts.given):
                hours[station] = self.shifts.of(self._members[station], work_events(start[rows], end[rows]))
        return hours

    def worked(self, stations: Ints, moments: Floats) -> Floats:
        """Each moment on the working clock of its station."""
        readings, (clocks, clock_of) = np.empty(len(moments)), self._clocks
        for hours, rows in zip(clocks, rows_by_group(clock_of[stations], len(clocks)), strict=True):
            readings[rows] = hours.worked(moments[rows])
        return readings

    @cached_property
    def _clocks(self) -> tuple[list[Hours], Ints]:
        """The distinct hours, and which of them each station keeps."""
        _ids, first, which = np.unique([*map(id, self.hours)], return_index=True, return_inverse=True)
        return [self.hours[station] for station in first], which

    def _given_copies(self, station: int) -> int:
        return next(
            (self.history.copies[name] for name in self._members[station] if name in self.history.copies), 0
        )

    @cached_property
    def reports(self) -> pl.DataFrame:
        """The runs with their `visit`, and with `began` and `work` on the station's clock.

        Where two reports of one visit overlap, as a setter's and an operator's do, the time counts once.
        """
        job, step = pl.col("job"), pl.col("step")
        follows = (job == job.shift()).fill_null(False)
        # A run that nobody closed was over when the job's next one began.
        end = pl.coalesce("end", pl.when(job == job.shift(-1)).then(pl.col("begun").shift(-1)), np.inf)
        runs = self._runs.with_columns(
            end=end, release=self.history.jobs["release"].gather(self._runs["job"])
        )
        ready = pl.when(follows).then(highest_so_far(runs, pl.col("end")).shift()).otherwise("release")
        runs = runs.with_columns(ready=pl.min_horizontal(ready, "begun"))
        runs = self._in_turn(runs.with_columns(start=self._starts(runs)))
        station, now = runs["station"].to_numpy(), self.history.now
        began, ended = (
            self.worked(station, np.minimum(runs[edge].to_numpy(), now)) for edge in ("start", "end")
        )
        runs = runs.with_columns(began=began, ended=ended)
        same_place = follows & (step == step.shift()) & (pl.col("station") == pl.col("station").shift())
        unbroken = (pl.col("began") - pl.col("ended").shift() < 10 * _MINUTE) | (
            pl.col("share").shift() < 0.9
        )
        reached = pl.when(follows).then(highest_so_far(runs, step).shift()).otherwise(-1)
        runs = runs.with_columns(
            regular=step > reached, visit=(~(same_place & unbroken).fill_null(False)).cum_sum()
        )
        fresh = pl.max_horizontal(
            "began", pl.when(same_place).then(highest_so_far(runs, pl.col("ended"), "visit").shift())
        )
        return runs.with_columns(began=fresh, work=(pl.col("ended") - fresh).clip(0))

    @cached_property
    def visits(self) -> pl.DataFrame:
        """One row for each stay at a station, with its partial reports joined.

        `job, step, station, share`; `ready, start, end` (infinite while it runs); `work` in working hours;
        and `regular`, which is false for rework and for runs outside the routing.
        """
        visits = self.reports.group_by("visit", maintain_order=True).agg(
            pl.col("job", "step", "station", "ready", "start", "regular").first(),
            pl.col("end").max(),
            pl.col("share").last(),
            pl.col("work").sum().round(7),
        )
        return visits.drop("visit")

    def _starts(self, runs: pl.DataFrame) -> Floats:
        """Where only completions are logged, a run began once both the job and a machine were free."""
        start, end, ready = (runs[name].to_numpy().copy() for name in ("start", "end", "ready"))
        if np.sum(start == end) > 0.9 * len(start):
            start[start == end] = np.nan
        missing = np.isnan(start)
        for station, rows in enumerate(rows_by_group(runs["station"].to_numpy(), len(self.names))):
            if missing[rows].any() and not self.outside[station]:
                copies = self._given_copies(station) or max(runs["resource"].gather(rows).n_unique(), 1)
                rows = rows[np.argsort(end[rows], kind="stable")]
                ready[rows[copies:]] = np.maximum(ready[rows[copies:]], end[rows[:-copies]])
        return np.where(missing, ready, start)

    def _in_turn(self, runs: pl.DataFrame) -> pl.DataFrame:
        """A resource whose jobs overlap for little of its busy time is `single`: one machine, loosely reported.

        There, a run starts no sooner than the one before it ends.
        """
        over, start, end = pl.col("end").is_finite(), pl.col("start"), pl.col("end")
        resource = as_codes(runs["resource"])
        units = runs.select(
            "job",
            "station",
            "start",
            "end",
            unit=(pl.col("station") + resource * len(self.names)).rank("dense"),
        )
        again = (pl.col("job") == pl.col("job").shift()) & (pl.col("unit") == pl.col("unit").shift())
        closed = units.filter(over).with_columns(
            start=pl.max_horizontal(start, pl.when(again).then(end.shift()))
        )
        edges = (
            self.worked(closed["station"].to_numpy(), closed[edge].to_numpy()) for edge in ("start", "end")
        )
        level, count = Level(closed["unit"].to_numpy(), *edges), runs.height + 1
        single = level.time_at_least(2, count) < _SHARED_TIME * level.time_at_least(1, count)
        units = units.with_columns(
            single=pl.lit(single).gather("unit") & ~pl.lit(self.outside).gather("station")
        )
        free = (
            pl.when(over)
            .then(end)
            .otherwise(-np.inf)
            .cum_max()
            .shift()
            .over("unit", order_by=("start", "end"))
        )
        in_turn = pl.min_horizontal(pl.max_horizontal(start, pl.when("single").then(free)), end)
        return runs.with_columns(units.select("unit", "single", start=in_turn))

    @cached_property
    def copies(self) -> Ints:
        """How many jobs each station takes at once: as given, or the most that it regularly did."""
        station, began, work = (self.reports[name].to_numpy() for name in ("station", "began", "work"))
        # Clocking on a little before the last job is clocked off is no second machine.
        overlap = np.minimum(0.1 * work, 5 * _MINUTE)
        ended = began + np.where(self.reports["end"].is_finite(), work - overlap, work + SECOND)
        at_once = Level(station, began, ended).at(station, began)
        units = self.reports.group_by("station").agg(
            most=pl.when(pl.col("single").all()).then(pl.col("unit").n_unique())
        )
        most, listed = dict(units.drop_nulls().rows()), Counter(self.history.groups.values())
        return np.array(
            [
                self._given_copies(number)
                or max(
                    min(
                        int(np.quantile(np.append(at_once[rows], 1), 0.99, method="higher")),
                        most.get(number, len(rows)),
                    ),
                    listed[self.names[number]],
                )
                for number, rows in enumerate(rows_by_group(station, len(self.names)))
            ]
        ).clip(1)

    @cached_property
    def closures(self) -> dict[int, Periods]:
        """For each station that has any: the times from now on at which all its copies are known to be down."""
        found = {}
        for (station,), rows in self._known_stops.group_by("station", maintain_order=True):
            starts, ends = (
                np.sort(rows["start"].to_numpy().clip(self.history.now)),
                np.sort(rows["end"].to_numpy()),
            )
            down = np.searchsorted(starts, starts, "right") - np.searchsorted(ends, starts, "right")
            if len(starts := starts[down >= (1 if self.outside[station] else self.copies[station])]):
                found[station] = without((starts, ends[np.searchsorted(ends, starts, "right")]), NO_PERIODS)
        return found

    @cached_property
    def _known_stops(self) -> pl.DataFrame:
        start, end, now = pl.col("start"), pl.col("end"), self.history.now
        return self.downtime.filter(end.is_finite(), end > now, end > start)

    @cached_property
    def stations(self) -> list[Station]:
        """As they will be from now on, but for repairs under way on some of their copies."""
        stations = [
            Station(*facts) for facts in zip(self.names, self.copies, self.hours, self.outside, strict=True)
        ]
        for (number,), rows in self._known_stops.group_by("station"):
            hours = Hours(*without(self.hours[number].periods, self.closures.get(number, NO_PERIODS)))
            stations[number] = stations[number]._replace(
                hours=hours,
                stops=rows.filter(pl.col("start") > self.history.now).select("start", "end").rows(),
            )
        return stations

    @cached_property
    def staffing(self) -> Staffing:
        """The stations with the crews that work them, where a table gives any."""
        history, calendar = self.history, self.shifts.calendar
        if history.operators is None:
            return Staffing(self.stations, [])
        numbers = self.numbered(history.machines).tolist()
        named = {name: [n] * (not self.outside[n]) for name, n in zip(history.machines, numbers, strict=True)}
        return staffed(
            history.operators,
            self.stations,
            named,
            lambda name: calendar.of([name]) if name in calendar.named else None,
        )

    @cached_property
    def run_times(self) -> RunTimes:
        return RunTimes(self.history, self.visits, self.step_station, len(self.names))

    @cached_property
    def waits(self) -> pl.DataFrame:
        """One row for each pause of a job, by job and time: after its release, and after each visit.

        `job, begin, end` (infinite if it still waits), `origin` (the station it left, or -1), and as the
        routing had it then: `step` (the next, or -1), `station`, and `left`, the share of that step to do.
        """
        jobs, job = self.history.jobs, pl.col("job")
        released = jobs.select(
            job=pl.int_range(pl.len()),
            begin="release",
            origin=pl.lit(-1, pl.Int64),
            at=pl.lit(self.first - 1),
        )
        partial = (pl.col("share") < 0.9) & (pl.col("step") >= 0)
        after = self.visits.select(
            "job",
            "start",
            begin="end",
            origin="station",
            at=pl.col("step").replace(-1, None),
            left=pl.when(partial).then(1 - pl.col("share")),
        )
        waits = pl.concat([released, after], how="diagonal").sort("job", maintain_order=True)
        waits = waits.select(
            "job",
            "begin",
            "origin",
            end=pl.when(job == job.shift(-1))
            .then(pl.col("start").shift(-1))
            .otherwise(jobs["finish"].gather(waits["job"]).fill_null(np.inf)),
            step=pl.col("at").forward_fill() + pl.col("left").is_null(),
            left=pl.col("left").fill_null(1),
        )
        step = waits["step"].to_numpy()
        step = np.where(step < self.stop[waits["job"].to_numpy()], step, -1)
        return waits.with_columns(step=step, station=np.append(self.step_station, -1)[step])

    @cached_property
    def downtime(self) -> pl.DataFrame:
        """`resource, station, start, end`, a row for each copy; the end is infinite while nobody knows it.

        A name takes its share of the station: one of three lathes, but all seven places of the only oven.
        """
        frame = self.history.downtime
        station = self.numbered(frame["resource"])
        resources = np.array(list(map(len, self.resources)))
        one_of = frame["resource"].ne_missing(pl.Series(self.names).gather(station)).to_numpy()
        copies = self.copies[station] // np.where(one_of, resources[station].clip(1), 1)
        frame = frame.select("resource", "start", pl.col("end").fill_null(np.inf), station=pl.lit(station))
        return frame[np.repeat(np.arange(len(station)), copies.clip(1))].filter(
            pl.col("station") < len(self.names) - 1
        )


def remembered(function: Callable[[Traffic], Finding]) -> Callable[[Traffic], Finding]:
    """Work it out once for each traffic, and forget it with that."""
    found: WeakKeyDictionary[Traffic, Finding] = WeakKeyDictionary()

    @wraps(function)
    def once(traffic: Traffic) -> Finding:
        if traffic not in found:
            found[traffic] = function(traffic)
        return found[traffic]

    return once
