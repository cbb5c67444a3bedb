"""A job shop in SimPy that can be stopped, changed and played on. It shares no code with the forecast that it judges."""

import random
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from math import inf

import polars as pl
import simpy

MONDAY = datetime(2026, 1, 5)
SUPPLIER = "Coater"


@dataclass(frozen=True)
class Design:
    seed: int
    kinds: int = 8
    load: float = 0.96
    """Of the busiest kind of machine."""
    shift: tuple[int, int] = (6, 22)
    days: int = 5
    rule: str = "first in"
    noise: float = 0.25
    rework: float = 0.0
    operators: int | None = None
    weeks: int = 16


@dataclass
class Job:
    name: str
    part: str
    quantity: int
    release: float
    due: float
    steps: list
    """(kind of machine, hours, in the routing) still to do, with the hours as they will turn out."""
    came: float = 0.0
    running: tuple | None = None
    """(machine, start) of its first step."""
    rushed: bool = False
    held_until: float = 0.0
    finish: float = inf


def wall(hours):
    return None if hours in (None, inf) else MONDAY + timedelta(seconds=round(hours * 3600))


def hours_of(moment):
    return (moment - MONDAY) / timedelta(hours=1)


class Plant:
    def __init__(self, design):
        rng, self.design = random.Random(design.seed), design
        self.copies = {
            f"{chr(65 + n % 26)}{'x' * (n // 26)} mill": rng.choice([1, 1, 2, 3]) for n in range(design.kinds)
        }
        self.routes = {}
        for number in range(3 * design.kinds):
            kinds = rng.sample(list(self.copies), rng.randint(3, 5))
            route = [
                (kind, rng.uniform(0.2, 1), rng.uniform(0.01, 0.06) * self.copies[kind]) for kind in kinds
            ]
            self.routes[f"P{number}"] = route[:2] + [(SUPPLIER, 0, 0)] * (number % 6 == 0) + route[2:]
        work = dict.fromkeys(self.copies, 0.0)
        for kind, setup, each in (
            step for route in self.routes.values() for step in route if step[0] != SUPPLIER
        ):
            work[kind] += (setup + 50 * each) * (1 + design.rework / 2) / len(self.routes)
        self.busiest = sorted(work, key=lambda kind: -work[kind] / self.copies[kind])
        self.gap = max(
            work[self.busiest[0]] / self.copies[self.busiest[0]],
            sum(work.values()) / (design.operators or inf),
        )
        self.gap /= design.load
        self.periods = [
            (24 * day + design.shift[0], 24 * day + design.shift[1])
            for day in range(7 * (design.weeks + 30))
            if day % 7 < design.days
        ]

    def machines(self, kind):
        return [f"{kind} {n + 1}" for n in range(self.copies[kind])] if self.copies[kind] > 1 else [kind]

    def worked(self, start, end):
        """In working days."""
        hours = sum(
            min(max(end, opens), closes) - min(max(start, opens), closes) for opens, closes in self.periods
        )
        return hours / (self.design.shift[1] - self.design.shift[0])

    def drawn(self, part, quantity, rng, first=0):
        steps, noise = [], self.design.noise
        for kind, setup, each in self.routes[part][first:]:
            hours = 60 if kind == SUPPLIER else setup + each * quantity
            steps.append((kind, hours * rng.lognormvariate(-(noise**2) / 2, noise), True))
            if kind != SUPPLIER and rng.random() < self.design.rework:
                steps.append((kind, hours / 2, False))
        return steps

    def arrivals(self, start, end, rng, prefix):
        jobs, week = [], self.design.days * (self.design.shift[1] - self.design.shift[0])
        while (start := after(self.periods, start, rng.expovariate(1 / self.gap))) < end:
            part, quantity = rng.choice(list(self.routes)), rng.randint(20, 80)
            work = sum(
                30 if kind == SUPPLIER else setup + each * quantity + week / 25
                for kind, setup, each in self.routes[part]
            )
            due = after(self.periods, start, work * rng.uniform(0.9, 1.8)) // 24 * 24 + 24 - 1 / 60
            jobs.append(
                Job(
                    f"{prefix}{len(jobs) + 1}",
                    part,
                    quantity,
                    start,
                    due,
                    self.drawn(part, quantity, rng),
                    start,
                )
            )
        return jobs


def after(periods, start, hours):
    """When so many hours have been worked."""
    for opens, closes in periods[max(bisect_right(periods, (start, inf)) - 1, 0) :]:
        if closes > start and hours <= closes - max(opens, start):
            return max(opens, start) + hours
        hours -= max(closes - max(opens, start), 0)
    return inf


@dataclass
class Floor:
    plant: Plant
    now: float
    calendars: dict
    """For each machine: its kind, and its working periods."""
    log: list = field(default_factory=list)

    def play(self, jobs, watched=(), until=None):
        env = self.env = simpy.Environment(self.now)
        self.queues = {kind: [] for kind in self.plant.copies}
        self.busy = {job.running[0] for job in jobs if job.running} - {SUPPLIER}
        self.alarms = set()
        processes = {job.name: env.process(self._job(job)) for job in jobs}
        env.run(until or env.all_of([processes[name] for name in watched]))

    def _job(self, job):
        env = self.env
        yield env.timeout(max(job.release - env.now, 0))
        while job.steps:
            kind, hours, _routed = job.steps[0]
            if not job.running and job.held_until > env.now:
                yield env.timeout(job.held_until - env.now)
                job.came = env.now
            if not job.running and kind == SUPPLIER:
                job.running = (SUPPLIER, env.now)
            elif not job.running:
                turn = env.event()
                self.queues[kind].append((job, turn))
                env.timeout(0).callbacks.append(self._dispatch)
                yield turn
            machine, start = job.running
            end = start + hours if kind == SUPPLIER else after(self.calendars[machine][1], start, hours)
            yield env.timeout(max(end - env.now, 0))
            self.log.append((job.name, kind, machine, wall(start), wall(end)))
            job.running, job.came, job.steps = None, env.now, job.steps[1:]
            self.busy.discard(machine)
            env.timeout(0).callbacks.append(self._dispatch)
        job.finish = max(env.now, job.held_until)

    def _rank(self, entry):
        job = entry[0]
        return (
            not job.rushed,
            {"due": job.due, "shortest": job.steps[0][1]}.get(self.plant.design.rule, 0),
            job.came,
        )

    def _dispatch(self, _event):
        env = self.env
        while len(self.busy) < (self.plant.design.operators or inf):
            offers = []
            for machine, (kind, periods) in self.calendars.items():
                if machine not in self.busy and self.queues[kind]:
                    opens = after(periods, env.now, 1e-9) - 1e-9
                    if opens <= env.now + 1e-6:
                        offers.append((min(self.queues[kind], key=self._rank), machine, kind))
                    elif opens < inf and round(opens, 4) not in self.alarms:
                        self.alarms.add(round(opens, 4))
                        env.timeout(opens - env.now).callbacks.append(self._dispatch)
            if not offers:
                return
            entry, machine, kind = min(offers, key=lambda offer: self._rank(offer[0]))
            self.queues[kind] = [other for other in self.queues[kind] if other is not entry]
            self.busy.add(machine)
            entry[0].running = (machine, env.now)
            entry[1].succeed()


class StoppedShop:
    """The shop on a Wednesday morning: what its ERP would export, and any number of futures."""

    def __init__(self, design):
        self.plant = plant = Plant(design)
        self.now = 168 * design.weeks + 48 + 11
        self.jobs = plant.arrivals(0, self.now, random.Random(design.seed), "W")
        floor = Floor(plant, 0, self._calendars([]))
        floor.play(self.jobs, until=self.now)
        self.open = [job for job in self.jobs if job.finish == inf]
        running = [
            (job.name, job.steps[0][0], job.running[0], wall(job.running[1]), None)
            for job in self.open
            if job.running
        ]
        self.log = floor.log + running

    def inputs(self):
        plant, design = self.plant, self.plant.design
        orders = [
            (job.name, job.part, job.quantity, wall(job.release), wall(job.due).date()) for job in self.jobs
        ]
        steps = [(part, *step, step[0] == SUPPLIER) for part, route in plant.routes.items() for step in route]
        week = {
            "weekday": "Mon-Fri" if design.days == 5 else "Mon-Sun",
            "start": f"{design.shift[0]}:00",
            "end": f"{design.shift[1]}:00",
        }
        crew = {"crew": "All", "machine": list(plant.copies), "operators": design.operators}
        return {
            "log": pl.DataFrame(self.log, ["order", "operation", "resource", "start", "end"], orient="row"),
            "orders": pl.DataFrame(orders, ["order", "part", "quantity", "release", "due"], orient="row"),
            "routings": pl.DataFrame(steps, ["part", "machine", "setup", "time", "outside"], orient="row"),
            "calendar": pl.DataFrame([week]),
            "operators": pl.DataFrame(crew) if design.operators else None,
            "as_of": wall(self.now),
        }

    def futures(self, changes, count, *, first=0, enquiry=None):
        """For each of `count` futures, the finish of each open order. `changes` are rows of a what-if table."""
        calendars, plant, found = self._calendars(changes), self.plant, []
        on_order = {change["order"]: change for change in changes if change.get("order")}
        for number in range(first, first + count):
            rng, jobs = random.Random(f"{plant.design.seed} {number}"), []
            for job in self.open:
                # The run under way, and rework that is known, stay as they are.
                kept = job.steps[:1] if job.running or not job.steps[0][2] else []
                passed = len(plant.routes[job.part]) - sum(step[2] for step in job.steps[len(kept) :])
                job, change = (
                    replace(job, steps=kept + plant.drawn(job.part, job.quantity, rng, passed)),
                    on_order.get(job.name, {}),
                )
                job.rushed = change.get("action") == "expedite"
                job.held_until = hours_of(change["end"]) if change.get("action") == "hold" else 0
                job.steps = job.steps[: bool(job.running)] if change.get("action") == "cancel" else job.steps
                jobs.append(job)
            coming = plant.arrivals(self.now, max(self.now + 5 * 168, enquiry[3] if enquiry else 0), rng, "N")
            if enquiry:
                jobs.append(Job("enquiry", *enquiry, plant.drawn(*enquiry[:2], rng), enquiry[2]))
            Floor(plant, self.now, calendars).play(jobs + coming, [job.name for job in jobs])
            found.append({job.name: job.finish for job in jobs})
        return pl.DataFrame(found)

    def _calendars(self, changes):
        plant = self.plant
        calendars = {
            machine: (kind, plant.periods) for kind in plant.copies for machine in plant.machines(kind)
        }
        for change in changes:
            start, end = (
                hours_of(change[edge]) if change.get(edge) else usual
                for edge, usual in (("start", self.now), ("end", inf))
            )
            if change["action"] == "add-machine":
                calendars["the new one"] = (change["resource"], _without(plant.periods, 0, start))
            for machine, (kind, periods) in calendars.items():
                if change["action"] in ("down", "overtime") and change.get("resource") in (
                    None,
                    kind,
                    machine,
                ):
                    extra = [(start, end)] * (change["action"] == "overtime")
                    calendars[machine] = (kind, sorted(_without(periods, start, end) + extra))
        return calendars


def _without(periods, start, end):
    pieces = [
        piece
        for opens, closes in periods
        for piece in ((opens, min(closes, start)), (max(opens, end), closes))
    ]
    return [(opens, closes) for opens, closes in pieces if opens < closes]
