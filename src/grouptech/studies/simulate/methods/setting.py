"""A plan as the engine's stations and tasks, and the load that follows from them by arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy.special import gammainc, gammaincinv

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.messages import _
from grouptech.shop.cell_plan import REMAINDER, SHARED, Plan
from grouptech.shop.clock import DAY
from grouptech.shop.crews import Staffing, staffed
from grouptech.shop.incidence import totals
from grouptech.shop.model import Crew, Station
from grouptech.shop.simulation.floor import PLENTY, Floor, Tasks, Variation, build_floor, staffed_machines
from grouptech.shop.working_hours import ALWAYS
from grouptech.studies.simulate.inputs.model import Model
from grouptech.studies.simulate.inputs.shifts import either, open_share
from grouptech.tables import match_names

_SAMPLES = 4096
_MOST_REMEMBERED = 50
"""Of a larger pool, the copies share one memory of their last family."""


@dataclass(frozen=True)
class Setting:
    """The stations are the plan's, and then one for all outside work. Rates are for a calendar hour."""

    model: Model
    plan: Plan
    cells: Sequence[str]
    families: Ints
    """For each part, the same in every setting of a comparison. A part below 0 is like no other."""
    bare: bool = False
    """The cells gain nothing in setups, moves or transfer batches."""
    other_cells: Sequence[str] = ()
    """Those of the settings that this one is compared with, which the operators' table may name."""

    @classmethod
    def of(cls, model: Model, plan: Plan | None, families: Ints, cells: Sequence[str] = ()) -> "Setting":
        """Without a plan, the copies of each machine are one pool."""
        plan = plan or Plan.whole(model.shop, np.full(len(model.shop.machines), REMAINDER))
        return cls(
            model, plan, cells or [_("Cell {number}", number=n + 1) for n in range(plan.cell_count)], families
        )

    @cached_property
    def places(self) -> list[str]:
        return [[*self.cells, _("Remainder shop"), _("Shared")][place] for place in self.plan.stations.place]

    @cached_property
    def names(self) -> list[str]:
        machine, place, _copies = self.plan.stations
        alone = (np.bincount(machine)[machine] == 1) & np.isin(place, (SHARED, REMAINDER))
        names = [self.model.shop.machines[number] for number in machine]
        return [name if alone[n] else f"{name} ({self.places[n]})" for n, name in enumerate(names)]

    @cached_property
    def route_parts(self) -> Ints:
        """A route is a part's, or in a log an order's."""
        shop = self.model.shop
        if shop.orders is None:
            return np.arange(len(shop.parts))
        parts = np.zeros(len(shop.orders), np.int64)
        parts[shop.operations.route] = shop.operations.part
        return parts

    @cached_property
    def rates(self) -> Floats:
        """The lots of each route."""
        steps, rates = self.model.shop.operations, np.zeros(len(self.route_parts))
        rates[steps.part if self.model.shop.orders is None else steps.route] = steps.lots / self.model.period
        return rates

    @cached_property
    def lot_sizes(self) -> Floats:
        """For each part."""
        shop = self.model.shop
        lots = totals(self.route_parts, self.rates, len(shop.parts)) * self.model.period
        return np.ones(len(lots)) if shop.quantity is None else shop.quantity / np.where(lots > 0, lots, 1)

    @cached_property
    def _steps(self) -> tuple[Ints, Floats]:
        """Each task's operation, and for a task that is done outside after that operation, its hours."""
        steps = self.plan.shop.operations
        last = np.append(np.diff(steps.route) != 0, True)
        away = np.where(last, 0, np.diff(steps.leg, append=0))
        # The outside steps that begin a route delay it as much at its end.
        away[last] = (
            self.plan.shop.outside_steps[steps.route] - np.bincount(steps.route, away)[steps.route]
        )[last]
        operation = np.repeat(np.arange(len(away)), 1 + (away > 0))
        outside = np.diff(operation, prepend=-1) == 0
        return operation, np.where(
            outside, away[operation] * self.model.assumptions.outside_days * DAY, np.nan
        )

    @cached_property
    def task_routes(self) -> Ints:
        steps = self.plan.shop.operations
        return (steps.part if self.model.shop.orders is None else steps.route)[self._steps[0]]

    @cached_property
    def bounds(self) -> Ints:
        """Where each route's tasks begin, and where the last one's stop."""
        return np.searchsorted(self.task_routes, np.arange(len(self.rates) + 1))

    @property
    def saving(self) -> float:
        return 0.0 if self.bare else self.model.assumptions.setup_saving

    @cached_property
    def tasks(self) -> Tasks:
        steps, sites, assumed = self.plan.shop.operations, self.plan.sites, self.model.assumptions
        assert steps.hours is not None
        station, pace, lots = (
            self.plan.operation_stations,
            self.model.pace[steps.machine],
            steps.lots.clip(1e-300),
        )
        follows = np.diff(steps.route, prepend=-1) == 0
        direct = follows & (np.diff(steps.leg, prepend=-1) == 0)
        moves = follows & ~steps.extra & ~(direct & (station == np.roll(station, 1)))
        inside = moves & direct & (sites == np.roll(sites, 1)) & (sites >= 0) & (not self.bare)
        if assumed.transfer_batch:
            batches = self.lot_sizes[steps.part] / assumed.transfer_batch
        else:
            batches = steps.trips / lots * (self.plan.shop.trip_unit == "containers" and self.model.by_piece)
        # The further machines of a step run beside the first, as if each piece went straight on.
        batches = np.where(steps.extra, 1e6, np.ceil(batches * inside - 1e-6)).clip(1, 1e6)
        # The routings' setups are today's means, in which some lots already follow their own family.
        today = self.model.shop.operations
        alike = _shares(today.machine, self.families[today.part], today.lots)
        alike = self.model.shop.by_machine(alike * today.lots * today.setup)
        alike /= self.model.shop.by_machine(today.lots * today.setup).clip(1e-300)
        setup = steps.setup / (1 - self.saving * alike[steps.machine]) / pace
        operation, away = self._steps
        here = np.isnan(away)
        return Tasks(
            station=np.where(here, station[operation], len(self.names)),
            hours=np.where(here, ((steps.hours / lots - steps.setup).clip(0) / pace)[operation], away),
            setup=setup[operation] * here,
            family=self.families[steps.part[operation]].clip(-1),
            move=(np.where(inside, assumed.cell_move_hours, assumed.move_hours * moves) / pace)[operation]
            * here,
            batches=batches[operation].astype(np.int64),
        )

    @cached_property
    def staffing(self) -> Staffing:
        """A copy is a machine of its own where it matters which family it ran last."""
        model, stations = self.model, []
        shrinks = (
            self.saving * self.by_station(np.where(np.less(self.tasks.family, 0), 0.0, self.tasks.setup)) > 0
        )
        for name, machine, copies, own in zip(self.names, *self.plan.stations[::2], shrinks, strict=True):
            hours, apart = model.hours[machine], own and copies <= _MOST_REMEMBERED
            others = [(1, hours)] * (copies - 1) * int(apart)
            stations.append(
                Station(name, copies - len(others), hours, others=others, attended=model.assumptions.attended)
            )
        return Staffing(stations, []) if model.operators is None else self._with_crews(stations)

    def _with_crews(self, stations: list[Station]) -> Staffing:
        """A cell's own crew takes its machines over from those that are named after machines."""
        table, shop, (machine, place, _copies) = self.model.operators, self.model.shop, self.plan.stations
        assert table is not None
        cells = pl.Series([*self.cells, *self.other_cells], dtype=pl.String)
        cell = match_names(
            table.frame["crew"], cells, source=_("the operators"), target=_("the plan"), report=False
        )
        rows = table.frame.with_columns(machine=pl.when(cell.is_null()).then("machine"))
        free = ~np.isin(self.places, cell.drop_nulls().to_list())
        named = {name: np.flatnonzero((machine == n) & free).tolist() for n, name in enumerate(shop.machines)}
        named |= {name: named[kind] for name, kind in shop.types.items() if kind in named}
        named |= {name: [] for name in self.other_cells}
        named |= {name: np.flatnonzero(place == n).tolist() for n, name in enumerate(self.cells)}
        shifts = self.model.shifts
        stations, crews = staffed(
            replace(table, frame=rows), stations, named, shifts.own if shifts else lambda _: None
        )
        return Staffing(stations, [crew for crew in crews if crew.stations])

    def by_station(self, amounts: Floats | float) -> Floats:
        """The sum of an amount for each task, without the outside work."""
        station = self.tasks.station
        return totals(station, np.broadcast_to(amounts, len(station)), len(self.names) + 1)[:-1]

    @cached_property
    def visits(self) -> Floats:
        return self.by_station(self.rates[self.task_routes])

    @cached_property
    def capacity(self) -> Floats:
        """The hours of all of a station's copies."""
        stations, crews = self.staffing
        hours = [station.hours for station in stations]
        for crew in crews:
            for number in crew.stations:
                hours[number] = staffed_machines(stations[number], crew)[0][1]
        capacity: Floats = self.plan.stations.copies * np.array([open_share(each) for each in hours])
        return capacity.clip(1e-12)

    @cached_property
    def setups(self) -> Floats:
        """The mean setup of each task, if lots come in no order."""
        tasks, rates = self.tasks, self.rates[self.task_routes]
        return np.asarray(
            tasks.setup * (1 - self.saving * _shares(tasks.station, np.asarray(tasks.family), rates))
        )

    @cached_property
    def uptime(self) -> Floats:
        return self.model.uptime[self.plan.stations.machine]

    @cached_property
    def loads(self) -> Floats:
        work = self.by_station(self.rates[self.task_routes] * (self.tasks.hours + self.setups))
        return np.asarray(work / self.uptime / self.capacity)

    @cached_property
    def labour(self) -> Floats:
        """The operators' hours at each station. One who never leaves the machine stays for its repairs too."""
        attended = np.array([station.attended for station in self.staffing.stations])
        setups, runs = (
            self.by_station(self.rates[self.task_routes] * h) for h in (self.setups, self.tasks.hours)
        )
        return np.asarray((setups + runs * attended) / np.where(attended < 1, 1, self.uptime))

    @cached_property
    def crew_loads(self) -> Floats:
        loads = []
        for crew in self.staffing.crews:
            machines = Station("", 1, either([self.staffing.stations[n].hours for n in crew.stations]))
            hours = sum(
                people * open_share(staffed_machines(machines, Crew("", [], [(1, shift)]))[0][1])
                for people, shift in crew.shifts
            )
            loads.append(self.labour[list(crew.stations)].sum() / max(hours, 1e-12))
        return np.array(loads)

    def floor(self, unlimited: Flags, crews: Sequence[Crew]) -> Floor:
        """The `unlimited` stations have a machine for every lot."""
        assumed, pace = self.model.assumptions, self.model.pace[self.plan.stations.machine]
        stations = [
            station._replace(copies=PLENTY, others=()) if free else station
            for station, free in zip(self.staffing.stations, unlimited, strict=True)
        ]
        variations = [
            Variation(_ratios(assumed.run_cv), failure_rate=(1 / uptime - 1) / repair, repair=repair)
            for uptime, repair in zip(self.uptime, assumed.repair_hours / pace, strict=True)
        ]
        stations.append(Station("", 1, ALWAYS, outside=True))
        return build_floor(
            stations, [*variations, Variation()], self.tasks, crews=crews, family_setup=1 - self.saving
        )


def _shares(station: Ints, family: Ints, lots: Floats) -> Floats:
    """For each task, its family's share of the lots at its station."""
    _pairs, pair = np.unique(station * (family.max() + 3) + family.clip(-1), return_inverse=True)
    shares: Floats = np.bincount(pair, lots)[pair] / np.bincount(station, lots)[station].clip(1e-300)
    return shares * (family >= 0)


@lru_cache
def _ratios(cv: float) -> Floats:
    """The means of equally likely slices of a gamma distribution with a mean of 1."""
    if cv < 1e-3:
        return np.ones(1)
    shape = cv**-2
    edges = gammaincinv(shape, np.linspace(0, 1, _SAMPLES + 1))
    means: Floats = np.diff(gammainc(shape + 1, edges)) * _SAMPLES
    # The slices lose a little of the long tail's variance, which is what makes queues.
    return np.asarray(1 + (means - 1) * cv / means.std()).clip(0)
