"""The cell study, from routings to a plan."""

from dataclasses import replace
from typing import Annotated, Unpack

from annotated_types import Gt, Interval

from grouptech.core.options import MAIN, Count, Names, Pairs, Seconds, Seed, Shared, names, pairs
from grouptech.core.study import study
from grouptech.shop.building import shop_of, side_tables
from grouptech.shop.demand import DEMAND
from grouptech.shop.machines import MACHINES, PLAN, TYPES
from grouptech.shop.routings.logged import ROUTINGS_OR_LOG, read_routings_or_log
from grouptech.shop.routings.matrix import Rows
from grouptech.shop.routings.times import TimePer, TimeUnit
from grouptech.studies.cells.inputs.brief import BuyBy, Method, Objective, read_brief
from grouptech.studies.cells.inputs.current import EDITED, read_current, read_edited
from grouptech.studies.cells.methods.comparison import compare_methods
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.pinning import search
from grouptech.studies.cells.methods.proposal import keep_current
from grouptech.studies.cells.report.assembly import cell_result
from grouptech.studies.cells.result import CellPlan
from grouptech.tables import TableSource, finish_reading


@study
def form_cells(
    routings: Annotated[TableSource, ROUTINGS_OR_LOG],
    *,
    demand: Annotated[TableSource | None, DEMAND] = None,
    machines: Annotated[TableSource | None, MACHINES] = None,
    current: Annotated[TableSource | None, PLAN] = None,
    types: Annotated[TableSource | None, TYPES] = None,
    plan: Annotated[TableSource | None, EDITED] = None,
    objective: Objective | None = None,
    method: Method = "search",
    cells: Annotated[Count | None, MAIN] = None,
    max_machines: Annotated[Count | None, MAIN] = None,
    max_copies: Annotated[Count | None, MAIN] = None,
    min_machines: Count | None = None,
    residual: bool = False,
    shared: Annotated[Names, MAIN] = (),
    outside: Names = (),
    pin: Pairs = (),
    closed: Names = (),
    together: Names = (),
    apart: Names = (),
    duplicates: Annotated[int, Interval(ge=0, le=100), MAIN] = 0,
    buy_by: BuyBy = "moves",
    keep: bool = False,
    improve: bool = False,
    set_aside: bool = False,
    split: Names = (),
    compare: bool = False,
    rows: Rows | None = None,
    time_per: TimePer | None = None,
    time_unit: TimeUnit | None = None,
    hours: Annotated[float, Gt(0)] | None = None,
    seed: Seed = 0,
    time_limit: Seconds | None = None,
    **_shared: Unpack[Shared],
) -> CellPlan:
    """Group machines into manufacturing cells, and parts into their families.

    Args:
        routings: Routings. The machines that each part visits: a long table, a matrix, one operation a column, route
            strings, or an MES log.
        demand: Demand. A table of each part's quantity, and optionally its lot size, revenue and pieces to a
            container.
        machines: Machines. A table of each machine's copies, hours available, cost and whether it cannot be moved.
        current: Today's grouping. Today's department or cell of each machine, or an edited plan workbook, to compare
            with.
        types: Machine types. A table of each machine's type. Machines of one type are planned as copies of each
            other.
        plan: Edited plan. A plan's workbook with your changes, to be scored as it stands instead of searching.
        objective: Objective. The fewest moves between cells (flow), or the best grouping efficacy. Default: flow
            where the routings have a sequence.
        method: Method. The search, or one of the classic methods.
        cells: Number of cells. Default: as many as the routings show.
        max_machines: Most machines in a cell. Two lathes count as one. Default: the size beyond which larger cells
            save few moves.
        max_copies: Most physical machines in a cell. Two lathes count as two. Default where copies are known: the
            smallest size that keeps nearly all the moves that larger cells would.
        min_machines: Fewest machines in a cell. The fewest different machines in a cell.
        residual: Allow residual cells. For efficacy, allow a cell without parts or without machines.
        shared: Shared machines. A machine that serves all cells, or auto, or none. Default: auto, but none for
            efficacy.
        outside: Outside process. A work centre that is really a supplier.
        pin: Pinned machines. Put a machine in a named cell, as MACHINE=CELL.
        closed: Closed cells. A cell that holds the machines that are pinned to it, and no others.
        together: Keep together. Machines to keep in one cell, separated by commas.
        apart: Keep apart. Machines to keep in different cells, separated by commas.
        duplicates: Machines to buy. Buy up to this many more machines, where they save most.
        buy_by: Rank purchases by. Rank purchases by the moves that they save, or by the moves saved for their cost.
        keep: Keep the current plan. Report the current plan as it is, and place new parts in it, instead of
            searching.
        improve: Improve the edited plan. Search for a better plan than the edited one, instead of only scoring it.
        set_aside: Set exceptions aside. For efficacy, set the exceptional elements aside and cluster again.
        split: Machines to split. A bottleneck machine, or auto, to split into a copy for each cell that needs it.
        compare: Compare the methods. Also run every method, and put them in one table.
        rows: Rows of the matrix. What the rows of a matrix are. Default: from its corner cell.
        time_per: Times are for a. Whether an operation's time is for a piece or a lot, where the table does not say.
        time_unit: Time unit. The unit of times, where the table does not say. Default: h.
        hours: Hours available. The hours available on each machine over the period of the demand, where no table
            gives them.
        seed: Seed. The same seed gives the same plan.
        time_limit: Time limit. Stop the search after this many seconds.
    """
    scored = plan is not None and not improve
    by_flow = method == "search" and objective != "efficacy" and not (residual or set_aside)
    routes = read_routings_or_log(routings, "routings", rows, time_per, time_unit, choose=by_flow)
    shop = shop_of(
        routes,
        *side_tables(routings, routes, demand, machines),
        types=types,
        outside=names(outside),
        hours=hours,
        sequenced=objective == "flow",
    )
    brief = read_brief(
        shop,
        objective,
        method,
        cells=cells,
        max_machines=max_machines,
        max_copies=max_copies,
        min_machines=min_machines,
        shared=names(shared),
        split=names(split),
        pins=pairs(pin, "pin"),
        closed=names(closed),
        together=names(together),
        apart=names(apart),
        residual=residual,
        set_aside=set_aside,
        keep=scored or (keep and plan is None),
        duplicates=0 if scored else duplicates,
        buy_by=buy_by,
        seed=seed,
        time_limit=time_limit,
    )
    keep = keep and plan is None
    today = None if current is None else read_current(current, shop, replace(brief, keep=keep))
    edited = None if plan is None else read_edited(plan, shop, brief)
    finish_reading()
    if edited and scored:
        layout, outcome = edited, Outcome(edited.plan)
    elif keep:
        layout, outcome = keep_current(today, brief)
    else:
        layout, brief, outcome = search(shop, brief, today, edited)
    methods = compare_methods(shop, brief, outcome) if compare else None
    return cell_result(layout, brief, outcome, None if keep else today, methods)
