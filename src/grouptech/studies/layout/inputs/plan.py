"""A cell plan as stations, and the moves between them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.core.messages import _
from grouptech.shop.cell_plan import Plan
from grouptech.shop.machines import read_plan
from grouptech.shop.plans.places import special_place
from grouptech.shop.plans.reader import read_saved_plan
from grouptech.studies.layout.inputs.flows import Flows, Moves, routed_moves
from grouptech.tables import TableSource, match_names


class Station(NamedTuple):
    """The copies of one of the flows' places in one cell, or in none."""

    place: int
    cell: str | None
    copies: int = 1


class Cells(NamedTuple):
    names: list[str]
    stations: list[Station]
    moves: Moves
    """Between the stations."""
    families: Ints
    """The cell of each part, or a number below 0."""


def read_cells(source: TableSource, flows: Flows) -> Cells:
    if flows.shop is None:
        return _without_routings(source, flows)
    plan, names, *_rest = read_saved_plan(source, flows.shop, "plan")
    return cells_of(plan, names, flows)


def cells_of(plan: Plan, names: list[str], flows: Flows) -> Cells:
    stations = [
        Station(int(machine), names[place] if place >= 0 else None, int(copies))
        for machine, place, copies in zip(*plan.stations, strict=True)
    ]
    stations += [Station(dock, None) for dock in range(len(plan.shop.machines), len(flows.places))]
    places = [station.place for station in stations]
    docks = [None if dock is None else places.index(dock) for dock in flows.docks]
    return Cells(names, stations, routed_moves(plan.shop, plan.operation_stations, docks), plan.families)


def _without_routings(source: TableSource, flows: Flows) -> Cells:
    """A trip belongs to the cell that it leaves."""
    table, _parts = read_plan(source, "plan")
    known = pl.Series(flows.places, dtype=pl.String)
    matched = match_names(table.frame["machine"], known, source=_("the plan"), target=_("the flows"))
    cells: dict[str, str] = {}
    for machine, cell, row in zip(matched, table.frame["cell"], table.frame["row"], strict=True):
        if machine and cell and special_place(cell) is None and cells.setdefault(machine, cell) != cell:
            problem = _(
                "{name} is in two cells. Only routings can say which trips go to which.", name=machine
            )
            raise table.error(problem, row, "cell")
    if not cells:
        raise table.error(_("no machine of the flows has a cell here."))
    names = list(dict.fromkeys(cells.values()))
    stations = [Station(place, cells.get(name)) for place, name in enumerate(flows.places)]
    families = np.array([names.index(station.cell) if station.cell else -1 for station in stations])
    return Cells(names, stations, flows.moves, families)
