"""A plan as people see it: named cells, and machines and parts in the order in which they are shown."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _
from grouptech.shop.cell_plan import PLACE_NAMES, REMAINDER, SHARED, Plan
from grouptech.shop.incidence import Incidence, cross_totals, ranks, totals
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.inputs.cell_names import cell_key, cell_name, local_name
from grouptech.studies.cells.methods.line_order import line_order


def place_words() -> dict[str, str]:
    return {PLACE_NAMES[SHARED]: _("Shared"), PLACE_NAMES[REMAINDER]: _("Remainder shop")}


@dataclass(frozen=True)
class Layout:
    plan: Plan
    names: list[str]
    new_parts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The parts that a saved plan did not have."""

    @classmethod
    def named(cls, plan: Plan, brief: Brief) -> "Layout":
        """Cells have the names that pins give them, and otherwise numbers."""
        pinned: dict[int, str] = {}
        pins = brief.all_pins
        groups = {local_name(name): [m for m in pins if pins[m] == name] for name in pins.values()}
        if groups:
            # Copies of a pinned machine may stand in other cells too, so names and cells are matched.
            from scipy.optimize import linear_sum_assignment

            share = plan.work[:, :-2] / np.maximum(plan.work.sum(axis=1, keepdims=True), 1e-300)
            fit = [
                share[group].mean(axis=0) + len(groups) * plan.copies[group, :-2].all(axis=0)
                for group in groups.values()
            ]
            pinned = dict(zip(linear_sum_assignment(fit, maximize=True)[1].tolist(), groups, strict=False))
        taken = {cell_key(name) for name in pinned.values()}
        free = (name for name in map(cell_name, count(1)) if cell_key(name) not in taken)
        return cls(plan, [pinned.get(cell) or next(free) for cell in range(plan.cell_count)])

    def places(self, places: Ints) -> pl.Series:
        """The names of places, with codes for those that are no cell."""
        names = [*self.names[: self.plan.cell_count], PLACE_NAMES[REMAINDER], PLACE_NAMES[SHARED]]
        return pl.Series(names).gather(places % self.plan.width)

    def spoken(self, places: Ints) -> list[str]:
        return self.places(places).replace(place_words()).to_list()

    @cached_property
    def station_names(self) -> pl.Series:
        return pl.Series(self.plan.shop.machines).gather(self.plan.stations.machine)

    @cached_property
    def parts_served(self) -> Ints:
        """For each station."""
        plan, count = self.plan, len(self.station_names)
        return Incidence.of(
            len(plan.families), count, plan.shop.operations.part, plan.operation_stations
        ).parts_served

    def full_names(self, stations: Ints) -> list[str]:
        """With the place, for a machine that stands in several."""
        machine, place, _copies = self.plan.stations
        several = np.bincount(machine)[machine[stations]] > 1
        named = zip(self.station_names.gather(stations), self.spoken(place[stations]), several, strict=True)
        return [f"{name} ({where})" if twice else name for name, where, twice in named]

    @cached_property
    def flows(self) -> Floats:
        """The moves from each station to each other."""
        stations, moves, size = self.plan.operation_stations, self.plan.shop.moves, len(self.station_names)
        return cross_totals(stations[moves.start], stations[moves.end], moves.trips, (size, size))

    @cached_property
    def lines(self) -> list[Ints]:
        """The stations of each place, with the remainder and the shared ones last; a cell's in line order."""
        plan = self.plan
        places = plan.stations.place % plan.width
        lines = np.split(
            np.argsort(places, kind="stable"), np.cumsum(np.bincount(places, minlength=plan.width))[:-1]
        )
        if plan.shop.ordered:
            lines[:-2] = [line[line_order(self.flows[np.ix_(line, line)])] for line in lines[:-2]]
        return lines

    @cached_property
    def stations(self) -> Ints:
        return np.concatenate(self.lines)

    @cached_property
    def parts(self) -> Ints:
        """Family by family, and within one by where the part's machines stand."""
        ones = self.plan.shop.ones
        positions = totals(ones.part, ranks(self.stations)[self.plan.one_stations], ones.part_count)
        return np.lexsort(
            (positions / np.maximum(np.diff(ones.starts), 1), self.plan.families % self.plan.width)
        )

    @cached_property
    def families(self) -> list[Ints]:
        """The parts of each place."""
        return np.split(self.parts, np.cumsum(self.plan.family_sizes)[:-1])
