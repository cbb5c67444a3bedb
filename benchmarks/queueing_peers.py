"""Shops with exact answers, and the same shops in SimPy and Ciw. Nothing here uses grouptech's engine."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import polars as pl
import simpy

YEAR = 8760


@dataclass
class Factory:
    """`routes` has each part's (machine, setup, run) in hours for a lot, and `lots` its lots a year."""

    routes: dict
    lots: dict
    copies: dict
    arrival_cv: float = 1.0
    run_cv: float = 1.0
    shift: tuple | None = None
    """Opening and closing hour, Monday to Friday."""
    cells: dict = field(default_factory=dict)
    """For each cell, its machines."""
    families: dict = field(default_factory=dict)
    crews: dict = field(default_factory=dict)
    uptime: dict = field(default_factory=dict)
    batches: int = 1
    setup_saving: float = 0.0
    move_hours: float = 0.0
    cell_move_hours: float = 0.0
    repair_hours: float = 4.0

    def arguments(self):
        """For `simulate_shop`. A lot is 60 pieces."""
        steps = [
            (part, 10 * n, *step) for part, route in self.routes.items() for n, step in enumerate(route, 1)
        ]
        routings = pl.DataFrame(steps, ["part", "step", "machine", "setup (h)", "run"], orient="row")
        demand = {
            "part": list(self.lots),
            "annual demand": [60 * lots for lots in self.lots.values()],
            "lot size": 60,
        }
        machines = pl.DataFrame({"machine": list(self.copies), "copies": list(self.copies.values())})
        given = {
            "routings": routings.with_columns((pl.col("run") / 60).alias("time per piece (h)")).drop("run"),
            "demand": pl.DataFrame(demand),
            "machines": machines.with_columns(
                reliability=pl.Series([self.uptime.get(m, 1.0) for m in self.copies])
            ),
            "transfer_batch": 60 / self.batches,
        }
        if self.shift:
            given["calendar"] = pl.DataFrame(
                {"weekday": ["Mon-Fri"], "start": f"{self.shift[0]}:00", "end": f"{self.shift[1]}:00"}
            )
        else:
            given["hours"] = YEAR
        if self.cells:
            placed = [(machine, cell) for cell, machines in self.cells.items() for machine in machines]
            given["plan"] = pl.DataFrame(placed, ["machine", "cell"], orient="row")
        if self.crews:
            given["operators"] = pl.DataFrame(
                {"cell": list(self.crews), "operators": list(self.crews.values())}
            )
        options = ("arrival_cv", "run_cv", "setup_saving", "move_hours", "cell_move_hours", "repair_hours")
        return given | {name: getattr(self, name) for name in options}


def single_machine(load, run_cv):
    """An M/G/1 queue, and its mean lead time by Pollaczek and Khinchine."""
    shop = Factory({"P": [("M", 0, 2.0)]}, {"P": load * YEAR / 2}, {"M": 1}, run_cv=run_cv)
    return shop, 2 + load * 2 * (1 + run_cv**2) / (2 * (1 - load))


def jackson(machines, parts, top_load, seed):
    """Random routes through pools of exponential machines, and the product-form mean lead time."""
    rng = random.Random(seed)
    names = [f"M{n}" for n in range(machines)]
    visits = {f"P{n}": rng.sample(names, rng.randint(2, min(6, machines))) for n in range(parts)}
    lots = {part: rng.randint(100, 600) for part in visits}
    rate = {m: sum(lots[part] for part in visits if m in visits[part]) / YEAR for m in names}
    copies = {m: rng.choice([1, 1, 2, 3]) for m in names if rate[m]}
    loads = dict(zip(copies, [top_load, *(rng.uniform(0.4, top_load) for _ in copies)], strict=False))
    hours = {m: loads[m] * copies[m] / rate[m] for m in copies}
    shop = Factory({part: [(m, 0, hours[m]) for m in route] for part, route in visits.items()}, lots, copies)
    present = sum(rate[m] * pool_lead_time(rate[m], hours[m], copies[m]) for m in copies)
    return shop, present / (sum(lots.values()) / YEAR)


def pool_lead_time(rate, hours, copies):
    """Of an M/M/c queue, by Erlang's C formula."""
    offered = rate * hours
    queued = offered**copies / math.factorial(copies) / (1 - offered / copies)
    waits = queued / (queued + sum(offered**n / math.factorial(n) for n in range(copies)))
    return hours + waits * hours / (copies - offered)


def two_cells(**changes):
    """Two cells and a shared wash, with setups, transfer batches, two shifts, moves and a machine that breaks."""
    routes = {
        "Shaft": [("Saw", 0.3, 1.2), ("Lathe", 1.0, 4.0), ("Grinder", 0.8, 1.6), ("Wash", 0.3, 0.5)],
        "Pin": [("Saw", 0.3, 1.8), ("Lathe", 1.4, 2.5), ("Grinder", 0.6, 2.0), ("Wash", 0.3, 0.5)],
        "Case": [("Mill", 1.5, 3.0), ("Drill", 0.5, 2.4), ("Hone", 0.4, 1.0), ("Wash", 0.3, 0.9)],
        "Cover": [("Mill", 1.0, 1.5), ("Lathe", 1.2, 1.0), ("Drill", 0.5, 2.0), ("Hone", 0.4, 2.0)],
    }
    facts = {
        "lots": {"Shaft": 550, "Pin": 450, "Case": 450, "Cover": 350},
        "copies": {"Saw": 1, "Lathe": 2, "Grinder": 1, "Mill": 1, "Drill": 1, "Hone": 1, "Wash": 1},
        "cells": {
            "Round": ["Saw", "Lathe", "Grinder"],
            "Flat": ["Mill", "Drill", "Hone"],
            "shared": ["Wash"],
        },
        "families": {"Shaft": "Round", "Pin": "Round", "Case": "Flat", "Cover": "Flat"},
        "uptime": {"Drill": 0.9},
    }
    ways = {
        "run_cv": 0.4,
        "shift": (6, 22),
        "batches": 4,
        "setup_saving": 0.6,
        "move_hours": 2,
        "cell_move_hours": 0.2,
    }
    return Factory(routes, **facts | ways | changes)


def plain_simpy(shop, years, seed):
    """(mean lead time, operations) of a shop without setups or shifts, as briefly as SimPy can do it."""
    env, rng, leads, done = simpy.Environment(), random.Random(seed), [], [0]
    pools = {name: simpy.Resource(env, copies) for name, copies in shop.copies.items()}

    def lot(route):
        released = env.now
        for machine, _setup, run in route:
            with pools[machine].request() as turn:
                yield turn
                yield env.timeout(rng.expovariate(1 / run))
        leads.append(env.now - released)
        done[0] += len(route)

    def source(part):
        while True:
            yield env.timeout(rng.expovariate(shop.lots[part] / YEAR))
            env.process(lot(shop.routes[part]))

    for part in shop.routes:
        env.process(source(part))
    env.run(years * YEAR)
    return _mean(leads[len(leads) // 10 :]), done[0]


def plain_ciw(ciw, shop, years, seed):
    """The same in Ciw."""
    node = {name: number for number, name in enumerate(shop.copies, 1)}
    hours = {machine: run for route in shop.routes.values() for machine, _setup, run in route}
    rest = {part: [node[step[0]] for step in route[1:]] for part, route in shop.routes.items()}
    network = ciw.create_network(
        arrival_distributions={
            part: [ciw.dists.Exponential(shop.lots[part] / YEAR) if m == route[0][0] else None for m in node]
            for part, route in shop.routes.items()
        },
        service_distributions={part: [ciw.dists.Exponential(1 / hours[m]) for m in node] for part in rest},
        routing={
            part: ciw.routing.ProcessBased(lambda _lot, _run, r=route: list(r))
            for part, route in rest.items()
        },
        number_of_servers=list(shop.copies.values()),
    )
    ciw.seed(seed)
    run = ciw.Simulation(network)
    run.simulate_until_max_time(years * YEAR)
    records = [lot.data_records for lot in run.nodes[-1].all_individuals]
    leads = [own[-1].exit_date - own[0].arrival_date for own in records]
    return _mean(leads[len(leads) // 10 :]), sum(map(len, records))


class SimpyShop:
    """A shop in cells, batch by batch and shift by shift, by the rules that the method page states."""

    def __init__(self, shop, seed):
        self.shop, self.env, self.rng = shop, simpy.Environment(), random.Random(seed)
        self.cell = {m: cell for cell, machines in shop.cells.items() if cell != "shared" for m in machines}
        self.idle = {machine: [None] * copies for machine, copies in shop.copies.items()}
        self.people, self.waiting = dict(shop.crews), defaultdict(list)
        self.leads, self.operations = defaultdict(list), 0
        self.full_setup = {machine: self._setup_factor(machine) for machine in shop.copies}

    def run(self, years):
        """The mean lead time of each family, and under None of all."""
        for part in self.shop.routes:
            self.env.process(self._source(part))
        self.env.run(years * YEAR)
        return {family: _mean(leads[len(leads) // 20 :]) for family, leads in self.leads.items()}

    def _setup_factor(self, machine):
        shop, lots, setups = self.shop, Counter(), Counter()
        for part, route in shop.routes.items():
            for setup in (step[1] for step in route if step[0] == machine):
                lots[shop.families[part]] += shop.lots[part]
                setups[shop.families[part]] += shop.lots[part] * setup
        saved = shop.setup_saving * sum(setups[f] * lots[f] / lots.total() for f in lots)
        return setups.total() / (setups.total() - saved)

    def _gamma(self, cv):
        return self.rng.gammavariate(cv**-2, cv**2)

    def _work(self, hours):
        """A timeout that ends when so many hours of shift have passed."""
        now, (opens, closes) = self.env.now, self.shop.shift
        while True:
            day, hour = divmod(now, 24)
            if day % 7 < 5 and hour < closes:
                begin = max(hour, opens)
                if begin + hours <= closes:
                    return self.env.timeout(max(24 * day + begin + hours - self.env.now, 0))
                hours -= closes - begin
            now = 24 * (day + 1)

    def _source(self, part):
        opens, closes = self.shop.shift
        gap = YEAR * (closes - opens) * 5 / 168 / self.shop.lots[part]
        while True:
            yield self._work(gap * self._gamma(self.shop.arrival_cv))
            self.env.process(self._lot(part))

    def _lot(self, part):
        shop, released, route = self.shop, self.env.now, self.shop.routes[part]
        luck, batches = [self._gamma(shop.run_cv) for _step in route], None
        for n, (machine, setup, run) in enumerate(route):
            run, following = run * luck[n], route[n + 1][0] if n + 1 < len(route) else None
            last_family = yield self._ask(machine, shop.families[part])
            setup *= (
                luck[n]
                * self.full_setup[machine]
                * (1 - shop.setup_saving * (last_family == shop.families[part]))
            )
            lost, spent = 0, 0
            if (uptime := shop.uptime.get(machine, 1)) < 1:
                while (
                    spent := spent + self.rng.expovariate((1 - uptime) / uptime / shop.repair_hours)
                ) < setup + run:
                    lost += self.rng.expovariate(1 / shop.repair_hours)
            made = [self.env.event() for _batch in range(shop.batches)]
            done = self.env.process(
                self._operation(machine, shop.families[part], setup + lost, run, batches, made)
            )
            if machine in self.cell and self.cell[machine] == self.cell.get(following):
                # The next machine is asked for once the batches to come can keep it fed.
                after = route[n + 1][2] * luck[n + 1] / shop.batches
                ready = max((k + 1) * run / shop.batches - k * after for k in range(shop.batches))
                yield self._work(setup + lost + ready + shop.cell_move_hours)
                batches = made
            else:
                yield done
                batches = None
                if following:
                    yield self._work(shop.move_hours)
        for family in (None, shop.families[part]):
            self.leads[family].append(self.env.now - released)

    def _operation(self, machine, family, setup, run, coming, made):
        yield self._work(setup)
        for batch, event in enumerate(made):
            if coming:
                yield coming[batch]
            yield self._work(run / len(made))
            event.succeed()
        self.operations += 1
        self.idle[machine].append(family)
        if self.cell.get(machine) in self.people:
            self.people[self.cell[machine]] += 1
        self._dispatch(self.cell.get(machine))

    def _ask(self, machine, family):
        self.waiting[self.cell.get(machine)].append((machine, family, turn := self.env.event()))
        self._dispatch(self.cell.get(machine))
        return turn

    def _dispatch(self, cell):
        for machine, family, turn in list(self.waiting[cell]):
            if (idle := self.idle[machine]) and self.people.get(cell, 1):
                self.waiting[cell].remove((machine, family, turn))
                if cell in self.people:
                    self.people[cell] -= 1
                turn.succeed(idle.pop(idle.index(family) if family in idle else 0))


def _mean(values):
    return sum(values) / len(values)
