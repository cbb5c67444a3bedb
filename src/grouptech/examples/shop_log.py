"""A simulated shop and the tables that its MES would export. It shares no code with the forecast that it judges."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
import simpy

from grouptech.examples.machine_shop import MachineShop, machine_shop

Process = Generator[simpy.Event, Any, None]

OPENING = datetime(2026, 1, 5)
SHIFT = (6, 22)
_DAILY = SHIFT[1] - SHIFT[0]


@dataclass(frozen=True)
class Ways:
    """How the shop runs. The defaults are first in, first out, around the clock, with nothing going wrong."""

    days: int = 120
    load: float = 0.92
    """Of the busiest machine."""
    noise: float = 0.15
    """The spread of actual around true run times."""
    shifts: bool = False
    """Two shifts from Monday to Friday."""
    rule: Literal["first_in", "due", "shortest", "random", "classes"] = "first_in"
    """With classes, each order has one of three priorities, which no table shows."""
    rush: float = 0.0
    """The share of orders that pass every queue."""
    breakdowns: float = 0.0
    """The share of working time that a machine is down."""
    rework: float = 0.0
    """The chance that an operation must be done again."""
    wrong_times: float = 0.0
    """The spread of true around standard times."""


class ShopRecords(NamedTuple):
    """Every order is followed to its end; `until` gives the export of one moment."""

    log: pl.DataFrame
    """`order, part, quantity, operation, resource, start, end`. The operation is the machine's kind."""
    orders: pl.DataFrame
    """`order, part, quantity, release, due, rush, finish`."""
    routings: pl.DataFrame
    """`part, step, machine, setup, time, outside`, in hours."""
    downtime: pl.DataFrame
    """`resource, start, end`."""

    def until(self, moment: datetime) -> "ShopRecords":
        def known(periods: pl.DataFrame) -> pl.DataFrame:
            begun = periods.filter(pl.col("start") <= moment)
            return begun.with_columns(end=pl.when(pl.col("end") <= moment).then("end"))

        orders = self.orders.filter(pl.col("release") <= moment).drop("finish")
        return ShopRecords(known(self.log), orders, self.routings, known(self.downtime))


def simulate(ways: Ways, seed: int = 0, plant: MachineShop | None = None) -> ShopRecords:
    return _Simulation(ways, plant or machine_shop(), seed).run()


class _Simulation:
    """Its clock counts working hours only."""

    def __init__(self, ways: Ways, plant: MachineShop, seed: int) -> None:
        self.ways, self.plant, self.rng = ways, plant, np.random.default_rng(seed)
        self.env = simpy.Environment()
        self.daily = _DAILY if ways.shifts else 24
        self.end = ways.days * self.daily * (5 / 7 if ways.shifts else 1)
        self.routings = plant.routings.with_columns(pl.col("setup", "time") / 60)
        copies = dict(plant.machines.select("machine", "copies").iter_rows())
        self.queues = {name: simpy.PriorityResource(self.env, count) for name, count in copies.items()}
        self.free = {
            name: [f"{name} {number + 1}" for number in range(count)] if count > 1 else [name]
            for name, count in copies.items()
        }
        bias = {name: self._factor(ways.wrong_times) for name in copies}
        self.steps: dict[str, list[tuple[str, float, float]]] = {}
        for part, machine, setup, time in self.routings.select(
            "part", "machine", "setup", "time"
        ).iter_rows():
            factor = bias.get(machine, 1) * self._factor(ways.wrong_times)
            self.steps.setdefault(part, []).append((machine, setup * factor, time * factor))
        self.log: list[tuple[Any, ...]] = []
        self.orders: list[tuple[Any, ...]] = []
        self.downtime: list[tuple[Any, ...]] = []

    def run(self) -> ShopRecords:
        self.env.process(self._releases())
        for machine in self.queues if self.ways.breakdowns else ():
            self.env.process(self._breakdowns(machine))
        self.env.run()
        log = pl.DataFrame(
            self.log, ["order", "part", "quantity", "operation", "resource", "start", "end"], orient="row"
        )
        orders = pl.DataFrame(
            self.orders, ["order", "part", "quantity", "release", "due", "rush", "finish"], orient="row"
        )
        stops = {"resource": pl.String, "start": pl.Datetime, "end": pl.Datetime}
        downtime = pl.DataFrame(self.downtime, stops, orient="row")
        return ShopRecords(
            log.sort("start", maintain_order=True),
            orders.sort("order"),
            self.routings,
            downtime.sort("start"),
        )

    def _factor(self, spread: float) -> float:
        return self.rng.lognormal(-(spread**2) / 2, spread)

    def _wall(self, hours: float) -> datetime:
        if self.ways.shifts:
            day, hour = divmod(hours, _DAILY)
            hours = (day // 5 * 7 + day % 5) * 24 + SHIFT[0] + hour
        return OPENING + timedelta(seconds=int(hours * 3600))

    def _releases(self) -> Process:
        parts, lots, yearly = (self.plant.parts[name].to_numpy() for name in ("part", "lot_size", "quantity"))
        shares = yearly / lots / np.sum(yearly / lots)
        hours = dict.fromkeys(self.queues, 0.0)
        for part, lot, share in zip(parts, lots, shares, strict=True):
            for machine, setup, time in self.steps[part]:
                if machine in hours:
                    hours[machine] += share * (setup + time * lot) / self.queues[machine].capacity
        gap = max(hours.values()) * (1 + self.ways.rework / 2) / (self.ways.load - self.ways.breakdowns)
        number = 100_000
        while self.env.now < self.end:
            yield self.env.timeout(self.rng.exponential(gap))
            pick, number = self.rng.choice(len(parts), p=shares), number + 1
            quantity = max(1, round(lots[pick] * self.rng.uniform(0.5, 1.5)))
            self.env.process(self._order(f"WO-{number}", parts[pick], quantity))

    def _order(self, order: str, part: str, quantity: int) -> Process:
        env, rng, ways, release = self.env, self.rng, self.ways, self.env.now
        grade = int(rng.integers(3)) if ways.rule == "classes" else 0
        rush = bool(rng.random() < ways.rush)
        steps = [(machine, setup + time * quantity) for machine, setup, time in self.steps[part]]
        allowance = sum(hours + (8 if machine in self.queues else 4 * self.daily) for machine, hours in steps)
        due = release + allowance * (0.7 if rush else rng.uniform(1.1, 2))
        while steps:
            machine, hours = steps.pop(0)
            if machine in self.queues:
                rank = {"due": due, "shortest": hours, "random": rng.random()}.get(ways.rule, grade)
                resource, start = yield from self._occupy(
                    machine, hours * self._factor(ways.noise), -1 if rush else float(rank)
                )
                if rng.random() < ways.rework:
                    steps.insert(0, (machine, hours / 2))
            else:
                resource, start = machine, env.now
                yield env.timeout(3 * self.daily * self._factor(ways.noise))
            self.log.append(
                (order, part, quantity, machine, resource, self._wall(start), self._wall(env.now))
            )
        due_day = self._wall(due).replace(hour=0, minute=0, second=0)
        self.orders.append((order, part, quantity, self._wall(release), due_day, rush, self._wall(env.now)))

    def _occupy(
        self, machine: str, hours: float, rank: float
    ) -> Generator[simpy.Event, Any, tuple[str, float]]:
        with self.queues[machine].request(priority=rank) as turn:  # type: ignore[arg-type]
            yield turn
            resource, start = self.free[machine].pop(0), self.env.now
            yield self.env.timeout(hours)
            self.free[machine].append(resource)
        return resource, start

    def _breakdowns(self, machine: str) -> Process:
        repair = 8.0
        while self.env.now < self.end:
            yield self.env.timeout(
                self.rng.exponential(repair / self.ways.breakdowns / self.queues[machine].capacity)
            )
            resource, start = yield from self._occupy(machine, repair * self._factor(0.8), -2)
            self.downtime.append((resource, self._wall(start), self._wall(self.env.now)))
