"""The shop as arrays: its parts, its machines, their operations and the moves between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.incidence import Incidence, totals
from grouptech.shop.working_hours import ALWAYS, Hours


class Operations(NamedTuple):
    """The operations on the plant's own machines, route by route and in the order of their steps."""

    part: Ints
    machine: Ints
    step: Floats
    """As the routings number it; in a log or without numbers, from 1."""
    route: Ints
    """A part has one route, or in a log one for each order."""
    leg: Ints
    """A route's next leg begins when it is back from an outside operation."""
    extra: Flags
    """A further resource of the step before, to which nothing moves."""
    trips: Floats
    """Containers where their size is known, or else lots where those are, or else pieces."""
    lots: Floats
    time: Floats
    setup: Floats
    hours: Floats | None
    """Setting up and running the whole demand, where that can be known."""

    def only(self, kept: Flags) -> "Operations":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: Ints) -> "Operations":
        return Operations._make(column if column is None else column[rows] for column in self)


class Choices(NamedTuple):
    """Every way in which the parts may be made: each primary routing, followed by its alternatives."""

    operations: Operations
    fallback: Flags
    """The operation belongs to an alternative routing."""
    instead: Flags
    """The operation is the step before, on another machine."""

    @classmethod
    def none(cls, operations: Operations) -> "Choices":
        return cls(operations, *np.zeros((2, len(operations.part)), bool))


class Moves(NamedTuple):
    """Consecutive steps on different machines, as positions in `Operations`."""

    start: Ints
    end: Ints
    trips: Floats


class Equipment(NamedTuple):
    """What is known of each machine. An unknown amount is NaN."""

    copies: Ints
    hours: Floats
    """Of one copy, for the period of the demand."""
    cost: Floats
    fixed: Flags
    reliability: Floats


class Station(NamedTuple):
    """A machine with its copies, which share one queue; or an outside supplier, who has none."""

    name: str
    copies: int
    hours: Hours = ALWAYS
    outside: bool = False
    stops: Sequence[tuple[float, float]] = ()
    """When one of `copies` takes no new job: (start, end)."""
    others: Sequence[tuple[int, Hours]] = ()
    """Further copies that serve the same queue in other hours: (copies, hours)."""
    attended: float = 1.0
    """The share of a run for which an operator must stay, after the setup."""


class Crew(NamedTuple):
    """Operators, each of whom can work any of some stations. A station has one crew at most."""

    name: str
    stations: Sequence[int]
    shifts: Sequence[tuple[int, Hours]]
    """(people, hours). With ALWAYS, they are there whenever their machines are open."""


@dataclass(frozen=True)
class Shop:
    parts: pl.Series
    machines: list[str]
    operations: Operations
    equipment: Equipment
    ordered: bool
    """The steps have a sequence, so there are moves."""
    quantity: Floats | None
    revenue: Floats | None
    trip_unit: Literal["containers", "lots", "pieces"]
    outside: list[str]
    outside_moves: float
    outside_steps: Ints
    """For each route."""
    unplaced_operations: int
    types: dict[str, str]
    """The type that stands in for a machine of the input."""
    orders: pl.Series | None = None
    """In a log, the order that each route is for."""
    choices: Choices | None = None
    """Where the routings list alternatives."""

    @cached_property
    def ones(self) -> Incidence:
        return Incidence.of(
            len(self.parts), len(self.machines), self.operations.part, self.operations.machine
        )

    @cached_property
    def one_of(self) -> Ints:
        """For each operation, its position among the ones."""
        count = len(self.machines)
        keys = self.operations.part * count + self.operations.machine
        return np.searchsorted(self.ones.part * count + self.ones.machine, keys)

    @cached_property
    def moves(self) -> Moves:
        return moves_of(self.operations)

    @cached_property
    def work(self) -> Floats:
        """Each operation's workload: in hours where they are known, and otherwise in trips."""
        return self.operations.trips if self.operations.hours is None else self.operations.hours

    @cached_property
    def rated(self) -> Flags:
        """The machines whose load can be known."""
        return (self.equipment.hours > 0) & (self.operations.hours is not None)

    @cached_property
    def capacity(self) -> Floats:
        """The workload that a plan may give to one copy of each machine.

        Without hours, that is twice the mean of its copies. A machine that is overloaded whatever the plan
        may have a tenth more than the mean.
        """
        mean = self.by_machine(self.work) / self.equipment.copies
        certain = mean
        if self.choices:
            rows, fallback, instead = self.choices
            free = np.isin(rows.part, rows.part[fallback]) | instead | np.roll(instead, -1)
            work = rows.trips if rows.hours is None else rows.hours
            certain = totals(rows.machine, work * ~free, len(mean)) / self.equipment.copies
        hours = np.where(certain > self.equipment.hours * (1 + 1e-9), 1.1 * certain, self.equipment.hours)
        return np.where(self.rated, hours, np.where(mean > 0, 2 * mean, np.inf))

    @cached_property
    def ranking(self) -> Ints:
        """The machines, busiest first: an order that depends on neither the order nor the language of the input."""
        trips = self.by_machine(self.operations.trips).round(6)
        return np.lexsort((np.array(self.machines), -self.ones.parts_served, -trips))

    @cached_property
    def alternative(self) -> Flags:
        """The operations that their part's primary routing does not have."""
        if self.choices is None:
            return np.zeros(len(self.operations.part), bool)
        offered, fallback, instead = self.choices
        taken, primary = (
            pl.DataFrame([rows.route, rows.step, rows.machine]).to_struct()
            for rows in (self.operations, offered.only(~fallback & ~instead))
        )
        return ~taken.is_in(primary.implode()).to_numpy()

    def by_machine(self, amounts: Floats | Flags) -> Floats:
        return totals(self.operations.machine, amounts, len(self.machines))

    def by_part(self, amounts: Floats | Flags) -> Floats:
        return totals(self.operations.part, amounts, len(self.parts))

    def named(self, machines: Ints | Flags) -> list[str]:
        return [self.machines[machine] for machine in np.arange(len(self.machines))[machines]]


def moves_of(operations: Operations) -> Moves:
    steps = np.flatnonzero(~operations.extra)
    start, end = steps[:-1], steps[1:]
    moving = (operations.leg[start] == operations.leg[end]) & (
        operations.machine[start] != operations.machine[end]
    )
    return Moves(start[moving], end[moving], operations.trips[start[moving]])
