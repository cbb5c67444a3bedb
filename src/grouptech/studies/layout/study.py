"""The layout study, from flows and areas to a floor plan."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from annotated_types import Ge, Interval

from grouptech.core.options import MAIN, Names, Seed, Shared, names
from grouptech.core.study import study
from grouptech.shop.demand import DEMAND
from grouptech.shop.machines import PLAN
from grouptech.shop.routings.matrix import Rows
from grouptech.studies.layout.inputs.areas import AREAS, read_areas
from grouptech.studies.layout.inputs.brief import brief_of
from grouptech.studies.layout.inputs.checks import check_floor
from grouptech.studies.layout.inputs.flows import FLOWS, read_flows
from grouptech.studies.layout.inputs.plan import read_cells
from grouptech.studies.layout.inputs.positions import POSITIONS, read_positions
from grouptech.studies.layout.methods.cells import CellShape
from grouptech.studies.layout.methods.design import Wishes, design
from grouptech.studies.layout.report.assembly import floor_plan
from grouptech.studies.layout.result import FloorPlan
from grouptech.tables import TableSource, finish_reading

Metres = Annotated[float, Interval(ge=0, le=1000)]


@study
def plan_layout(
    flows: Annotated[TableSource, FLOWS],
    *,
    areas: Annotated[TableSource | None, AREAS] = None,
    hall: Annotated[str | Sequence[float] | None, MAIN] = None,
    plan: Annotated[TableSource | None, PLAN] = None,
    demand: Annotated[TableSource | None, DEMAND] = None,
    positions: Annotated[TableSource | None, POSITIONS] = None,
    aisle: Annotated[Metres | None, MAIN] = None,
    max_moves: Annotated[int | None, Ge(0), MAIN] = None,
    only_cells: bool = False,
    turn: Annotated[bool, MAIN] = False,
    max_aspect: Annotated[float, Ge(1)] | None = None,
    cell_shape: CellShape = "auto",
    gap: Metres = 1.2,
    receiving: str | None = None,
    shipping: str | None = None,
    outside: Names = (),
    rows: Rows | None = None,
    per_year: Annotated[float, Interval(gt=0, le=10**6)] | None = None,
    effort: Annotated[float, Interval(gt=0, le=100)] = 1.0,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> FloorPlan:
    """Place departments, cells or machines in the hall for the least travel.

    Args:
        flows: Flows. Routings, a from-to chart, or a list of source, target and trips.
        areas: Areas. Each block's name with its area, or its width and depth; and optionally max_aspect, min_side,
            today's x and y, and fixed. Default: a sheet of the flows' workbook.
        hall: Hall size. The hall's width and depth in metres, such as 60x40. Default: the row of the areas that is
            named Hall, or else what today's floor or the plan spans.
        plan: Cell plan. A workbook saved by grouptech cells, or a table of each machine's cell.
        demand: Demand. With routings: each part's quantity, and optionally its lot size and pieces to a container.
        positions: Your positions. The name, x and y of blocks that you have placed, such as an edited plan. They are
            scored as they stand, and any other blocks are placed around them.
        aisle: Aisle width. The metres to keep clear between any two blocks. Default: 2 between cells of machines,
            and otherwise 0.
        max_moves: Most blocks to move. Leave all but this many blocks where they are today.
        only_cells: Move only the cells. A machine that is in no cell stays, unless it is in the way.
        turn: Allow quarter turns. Let a block with a width and a depth, or a cell, be turned by 90 degrees.
        max_aspect: Longest shape. The most that long side over short side may be, where a row does not say.
            Default: 4 if the areas have no limits at all.
        cell_shape: Shape of the cells. A line, a U, or auto: a U from four machines on.
        gap: Gap inside a cell. The metres between the machines of one cell, and across its U.
        receiving: Receiving dock. The block at which every routing starts, or none. Default: one named Receiving.
        shipping: Shipping dock. The block at which every routing ends, or none. Default: one named Shipping.
        outside: Outside process. A work centre that is really a supplier.
        rows: Rows of the matrix. What the rows of a matrix are. Default: from its corner cell.
        per_year: Periods in a year. How many times a year the trips are made. Default: from their header, or 1.
        effort: Effort. How long to search, as a multiple of the usual work.
        seed: Seed. The same seed gives the same plan.
    """
    sizes = read_areas(flows if areas is None else areas, hall, own_file=areas is not None)
    docks = {"receiving": receiving, "shipping": shipping}
    trips = read_flows(flows, demand, sizes, docks, names(outside), rows)
    cells = None if plan is None else read_cells(plan, trips)
    brief = brief_of(sizes, trips, cells, max_aspect, turn)
    check_floor(brief.today, sizes)
    km = (per_year or trips.periods_a_year()) / 1000
    chosen = None if positions is None else read_positions(positions, brief.today)
    finish_reading()
    wishes = Wishes(aisle, gap, cell_shape, max_moves, seed, effort, only_cells, chosen)
    return floor_plan(design(brief, wishes, km), km)
