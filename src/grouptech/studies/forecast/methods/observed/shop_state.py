"""The state of the shop at any moment: buffers, work in progress and in transport, status, load, utilisation."""

from functools import cached_property

import numpy as np

from grouptech.algorithms.timelines import Level, spans, stamps
from grouptech.core.arrays import Floats, Ints
from grouptech.shop.clock import WEEK
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.habits import Habits, observed_habits

_MOST_PARTS = 40


class ShopState:
    """Every method takes pairs of a station or a job and a moment, and uses nothing later than that moment."""

    def __init__(self, traffic: Traffic) -> None:
        self.traffic = traffic
        self._visits = {column.name: column.to_numpy() for column in traffic.visits}
        self._waits = {column.name: column.to_numpy() for column in traffic.waits}
        self._bound = {name: values[self._waits["step"] >= 0] for name, values in self._waits.items()}

    @property
    def habits(self) -> Habits:
        return observed_habits(self.traffic)

    @cached_property
    def waiting_for(self) -> Level:
        """The jobs whose next step is at the station: its in-buffer, and those on their way to it."""
        return Level(self._bound["station"], self._bound["begin"], self._bound["end"])

    @cached_property
    def load(self) -> Level:
        """The expected hours of the jobs that wait for the station."""
        waits = self._bound
        hours = self.traffic.run_times.expected(waits["job"], waits["step"]) * waits["left"]
        return Level(waits["station"], waits["begin"], waits["end"], hours)

    @cached_property
    def waiting_after(self) -> Level:
        """The jobs that have left the station and not begun anything else: its out-buffer."""
        left = self._waits["origin"] >= 0
        return Level(*(self._waits[name][left] for name in ("origin", "begin", "end")))

    @cached_property
    def in_transport(self) -> Level:
        """A log does not show moves, so a job is on its way for as long as moves to the station usually take."""
        waits = self._bound
        usual = np.array([np.median(pool) if len(pool) else 0 for pool in self.habits.moves])
        arrival = np.minimum(waits["end"], waits["begin"] + usual[waits["station"]])
        return Level(waits["station"], waits["begin"], arrival)

    @cached_property
    def running(self) -> Level:
        return Level(self._visits["station"], self._visits["start"], self._visits["end"])

    @cached_property
    def down(self) -> Level:
        return Level(*(self.traffic.downtime[name].to_numpy() for name in ("station", "start", "end")))

    def running_for(self, stations: Ints, moments: Floats) -> Floats:
        """The mean hours since the station's running jobs began."""
        station, start, end = (self._visits[name] for name in ("station", "start", "end"))
        now, count = self.traffic.history.now, self.running.at(stations, moments)
        ages = Level(station, start, end, now - start).at(stations, moments)
        hours: Floats = np.where(count > 0, ages / np.maximum(count, 1) - (now - moments), 0)
        return hours

    def utilisation(self, stations: Ints, moments: Floats, window: float = WEEK) -> Floats:
        """The share of its working time in the last `window` hours that the station was at work."""
        traffic = self.traffic
        station, began, work = (traffic.reports[name].to_numpy() for name in ("station", "began", "work"))
        ended, forever = began + work, np.full(len(station), np.inf)
        active, starts = Level(station, began, ended), Level(station, began, ended, began)
        done = Level(station, ended, forever, ended - began)

        def worked_by(clock: Floats) -> Floats:
            under_way = active.at(stations, clock) * clock - starts.at(stations, clock)
            return done.at(stations, clock) + under_way

        last = traffic.worked(stations, moments)
        first = traffic.worked(stations, np.maximum(moments - window, traffic.history.since))
        capacity = np.maximum((last - first) * traffic.copies[stations], 1e-3)
        return np.clip((worked_by(last) - worked_by(first)) / capacity, 0, 1)

    def steps_ahead(self, jobs: Ints, moments: Floats) -> tuple[Ints, Ints]:
        """The steps that each job has not begun: which of `jobs` each belongs to, and the step."""
        waits = self._waits
        # While a job runs, the wait that follows tells what comes next.
        row = np.searchsorted(stamps(waits["job"], waits["end"]), stamps(jobs, moments), "right")
        row = np.minimum(row, np.searchsorted(waits["job"], jobs, "right") - 1)
        step = waits["step"][row]
        return spans(step, np.where(step < 0, step, self.traffic.stop[jobs]))

    def outlook(self, jobs: Ints, moments: Floats) -> dict[str, Floats]:
        """What lies ahead of each job on its route; NaN without one."""
        owner, steps = self.steps_ahead(jobs, moments)
        station = self.traffic.step_station[steps]
        inside = ~self.traffic.outside[station]
        queued = self.load.at(station, moments[owner]) / self.traffic.copies[station] * inside
        work = self.traffic.run_times.expected(jobs[owner], steps) * inside
        is_next = np.diff(owner, prepend=-1) > 0
        weights = {
            "steps left": np.ones(len(owner)),
            "outside steps left": ~inside,
            "work left": work,
            "queues ahead": queued,
            "work and queues ahead": work + queued,
            "next queue": queued * is_next,
            "later queues and work": work + queued * ~is_next,
            "machines down ahead": self.down.at(station, moments[owner]),
        }
        unrouted: Floats = np.where(self.traffic.routed[jobs], 0, np.nan)
        return {name: unrouted + np.bincount(owner, weight, len(jobs)) for name, weight in weights.items()}

    def of_stations(self, moments: Floats) -> dict[str, Floats]:
        """The network's candidate features that describe the shop, named "station: feature"."""
        names = self.traffic.names[:-1]
        station, when = np.repeat(np.arange(len(names)), len(moments)), np.tile(moments, len(names))
        moving = self.in_transport.at(station, when)
        kinds = {
            "in-buffer": self.waiting_for.at(station, when) - moving,
            "in transport": moving,
            "out-buffer": self.waiting_after.at(station, when),
            "load": self.load.at(station, when),
            "running": self.running.at(station, when),
            "running for": self.running_for(station, when),
            "down": self.down.at(station, when),
            "utilisation, day": self.utilisation(station, when, WEEK / 7),
            "utilisation, week": self.utilisation(station, when),
        }
        return {
            f"{name}: {kind}": row
            for kind, values in kinds.items()
            for name, row in zip(names, values.reshape(len(names), len(moments)), strict=True)
        }

    def of_parts(self, jobs: Ints, moments: Floats) -> dict[str, Floats]:
        """For the commonest parts: the job's own quantity, the pieces in progress, and the jobs in each buffer."""
        facts, waits = self.traffic.history.jobs, self._bound
        counts = facts["part"].value_counts().sort("count", "part", descending=[True, False])
        quantity = facts["quantity"].fill_null(1).to_numpy()
        release, finish = facts["release"].to_numpy(), facts["finish"].fill_null(np.inf).to_numpy()
        zeros, found = np.zeros(len(jobs), np.int64), {}
        for part in counts["part"].replace("", None).drop_nulls().head(_MOST_PARTS):
            own = (facts["part"] == part).to_numpy()
            found[f"{part}: ordered"] = quantity[jobs] * own[jobs]
            found[f"{part}: in progress"] = Level(
                np.zeros(own.sum(), np.int64), release[own], finish[own], quantity[own]
            ).at(zeros, moments)
            buffers = Level(*(waits[name][own[waits["job"]]] for name in ("station", "begin", "end")))
            for station in np.unique(waits["station"][own[waits["job"]]]):
                found[f"{self.traffic.names[station]}: {part} waiting"] = buffers.at(zeros + station, moments)
        return found
