"""The business case, from one workbook to a decision."""

from typing import Annotated, Unpack

from annotated_types import Gt, Interval

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing
from grouptech.core.options import MAIN, Count, Names, Pairs, Seed, Shared, names, pairs
from grouptech.core.study import study
from grouptech.shop.building import shop_of, side_tables
from grouptech.shop.calendar import CALENDAR, read_shifts
from grouptech.shop.cell_plan import Plan
from grouptech.shop.crews import OPERATORS, read_operators
from grouptech.shop.demand import DEMAND
from grouptech.shop.machines import MACHINES, PLAN, TYPES
from grouptech.shop.model import Shop
from grouptech.shop.routings.logged import ROUTINGS_OR_LOG, read_routings_or_log
from grouptech.shop.routings.times import TimePer, TimeUnit
from grouptech.studies.business_case.assumptions import ITEMS, PRICE_LEVELS
from grouptech.studies.business_case.case import Case
from grouptech.studies.business_case.inputs.cost_sheet import COSTS, option_lines, sheet_lines
from grouptech.studies.business_case.inputs.costs import (
    MOST_SETUP_SAVING,
    assumptions_of,
    currency_of,
    setup_saving_among,
)
from grouptech.studies.business_case.inputs.prices import MOVE_COST, UNIT_COST, read_prices
from grouptech.studies.business_case.inputs.site import read_own_plan, read_site
from grouptech.studies.business_case.inputs.thousands import Multiples
from grouptech.studies.business_case.methods.projects import Plant, projects_of
from grouptech.studies.business_case.report.assembly import case_result
from grouptech.studies.business_case.result import BusinessCase
from grouptech.studies.cells.inputs.brief import read_brief
from grouptech.studies.cells.methods.proposal import propose
from grouptech.studies.layout.inputs.areas import AREAS
from grouptech.studies.layout.methods.design import Wishes
from grouptech.studies.layout.study import Metres
from grouptech.studies.simulate.inputs.history import in_working_hours
from grouptech.studies.simulate.inputs.model import Assumptions, Period, model_of
from grouptech.studies.simulate.study import Delay
from grouptech.tables import Columns, TableSource, finish_reading
from grouptech.tables.reader import given_or_beside

_DEMAND = Columns(*DEMAND.roles.values(), UNIT_COST, sheet_names=DEMAND.sheet_names)
_MACHINES = Columns(*MACHINES.roles.values(), MOVE_COST, sheet_names=MACHINES.sheet_names)


@study
def business_case(
    workbook: Annotated[TableSource, ROUTINGS_OR_LOG],
    *,
    costs: Annotated[TableSource | None, COSTS] = None,
    plan: Annotated[TableSource | None, PLAN] = None,
    demand: Annotated[TableSource | None, _DEMAND] = None,
    machines: Annotated[TableSource | None, _MACHINES] = None,
    areas: Annotated[TableSource | None, AREAS] = None,
    calendar: Annotated[TableSource | None, CALENDAR] = None,
    operators: Annotated[TableSource | None, OPERATORS] = None,
    types: Annotated[TableSource | None, TYPES] = None,
    cost: Annotated[Pairs, MAIN] = (),
    meaning: Pairs = (),
    multiple: Pairs = (),
    cells: Count | None = None,
    max_copies: Annotated[Count | None, MAIN] = None,
    duplicates: Annotated[int, Interval(ge=0, le=100), MAIN] = 0,
    setup_saving: Annotated[Annotated[float, Interval(ge=0, le=MOST_SETUP_SAVING)] | None, MAIN] = None,
    move_hours: Annotated[Delay, MAIN] = 0.0,
    cell_move_hours: Delay = 0.0,
    transfer_batch: Annotated[float, Gt(0)] | None = None,
    hall: str | None = None,
    aisle: Metres | None = None,
    receiving: str | None = None,
    shipping: str | None = None,
    outside: Names = (),
    hours: Annotated[float, Gt(0)] | None = None,
    period: Period | None = None,
    time_per: TimePer | None = None,
    time_unit: TimeUnit | None = None,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> BusinessCase:
    """Say whether cells pay: investment, saving, payback and net present value, for a pilot, some cells or all.

    Args:
        workbook: Workbook. The routings with their times, and sheets of demand, machines, areas and costs.
        costs: Costs. A name and a value on each line, such as Labour rate, 45. Default: a sheet of the workbook.
        plan: Cell plan. A workbook saved by grouptech cells, or a table of each machine's cell. Default: the cells
            are formed.
        demand: Demand. A table of each part's quantity and lot size, and optionally its pieces to a container and
            unit cost.
        machines: Machines. A table of each machine's copies and hours available, and optionally its price and
            relocation cost.
        areas: Areas. Each machine's width and depth, and today's x and y. Default: a sheet of the workbook.
        calendar: Calendar. Shifts and days off. Default: each machine's hours are spread evenly over the period.
        operators: Operators. A table of how many operators work each cell or group of machines. Default: as many
            as are needed.
        types: Machine types. A table of each machine's type. Machines of one type are planned as copies of each
            other.
        cost: Change a cost. As NAME=VALUE, such as discount_rate=8%. It takes the place of that line of the costs.
        meaning: Meaning of a cost line. As LINE=NAME, such as Crane=project_cost, or LINE=ignore.
        multiple: Multiple of an amount. As LINE=1000 for a line or a column that is in thousands, or LINE=1 for
            one that is not.
        cells: Number of cells. The number of cells. Default: found.
        max_copies: Most physical machines in a cell. Two lathes count as two. Default where copies are known: the
            smallest size that keeps nearly all the moves that larger cells would.
        duplicates: Machines to buy. Buy up to this many more machines, where they save most.
        setup_saving: Setup saved within a family. The share of a setup that is saved when a lot follows another
            of its family. Default: 0.5 is assumed.
        move_hours: Move between departments (h). The working hours from one machine until a lot is in the queue
            of the next, unless both are in one cell.
        cell_move_hours: Move inside a cell (h). The same between two machines of one cell.
        transfer_batch: Transfer batch. The pieces that go ahead together inside a cell. Default: a container, or
            else the whole lot.
        hall: Hall size. The hall's width and depth in metres, such as 60x40. Default: the row of the areas that is
            named Hall, or else what today's floor or the plan spans.
        aisle: Aisle width. The metres to keep clear around a cell. Default: 2.
        receiving: Receiving dock. The block at which every routing starts, or none. Default: one named Receiving.
        shipping: Shipping dock. The block at which every routing ends, or none. Default: one named Shipping.
        outside: Outside process. A work centre that is really a supplier.
        hours: Hours available. The hours available on each machine over the period of the demand, where no table
            gives them.
        period: Period of the demand. What the quantities are for. Default: from their header, or a year.
        time_per: Times are for a. Whether an operation's time is for a piece or a lot, where the table does not say.
        time_unit: Time unit. The unit of times, where the table does not say. Default: h.
        seed: Seed. The same seed gives the same figures.
    """
    routes = read_routings_or_log(workbook, "workbook", None, time_per, time_unit, choose=True)
    tables = side_tables(workbook, routes, demand, machines)
    calendar = given_or_beside(calendar, workbook, CALENDAR, "calendar")
    operators = given_or_beside(operators, workbook, OPERATORS, "operators")
    shifts = None if calendar is None else read_shifts(calendar)
    crews = None if operators is None else read_operators(operators)
    routes = in_working_hours(routes, shifts)
    shop = shop_of(routes, *tables, types=types, outside=names(outside), hours=hours, sequenced=True)
    site = read_site(workbook, areas, hall, {"receiving": receiving, "shipping": shipping}, shop)
    saved = read_own_plan(workbook, plan, shop)
    if saved and (cells or max_copies or duplicates):
        raise InputError(
            _("--cells, --max-copies and --duplicates form cells, but a plan is given."), option="plan"
        )
    listed, lines = setup_saving_among(
        sheet_lines(workbook if costs is None else costs, own_file=costs is not None)
    )
    changed, multiples = option_lines(pairs(cost, "cost")), Multiples(pairs(multiple, "multiple"))
    prices = read_prices(shop, routes.table, *tables, multiples, currency_of([*lines, *changed]))
    assumptions = assumptions_of(lines, changed, pairs(meaning, "meaning"), multiples, prices.usual_part)
    multiples.require_used()
    setup_saving = listed if setup_saving is None else setup_saving
    physics = Assumptions(
        move_hours=move_hours, cell_move_hours=cell_move_hours, transfer_batch=transfer_batch
    )
    physics = physics if setup_saving is None else physics._replace(setup_saving=setup_saving)
    model = model_of(shop, routes, *tables, physics, shifts, crews, period)
    plant = Plant(shop, model, prices, site, setups_assumed=setup_saving is None)
    finish_reading()
    formed = saved[:2] if saved else _formed(shop, cells, max_copies, duplicates, seed)
    case = Case(plant, projects_of(plant, *formed, Wishes(aisle, seed=seed)), assumptions)
    _require_amounts(case)
    return case_result(case)


def _formed(
    shop: Shop, cells: int | None, max_copies: int | None, duplicates: int, seed: int
) -> tuple[Plan, list[str]]:
    """The cells that `grouptech cells` would propose."""
    brief = read_brief(
        shop,
        None,
        "search",
        cells=cells,
        max_machines=None,
        max_copies=max_copies,
        min_machines=None,
        shared=(),
        split=(),
        pins={},
        closed=(),
        together=(),
        apart=(),
        residual=False,
        set_aside=False,
        keep=False,
        duplicates=duplicates,
        seed=seed,
    )
    layout, _outcome = propose(shop, brief)
    return layout.plan, layout.names


def _require_amounts(case: Case) -> None:
    """An assumed amount of dollars is no guide to rupees."""
    assumptions = case.assumptions
    missing = [
        key
        for key in case.rests_on
        if ITEMS[key].kind == "money" and 0 < assumptions.values[key] == ITEMS[key].assumed
    ]
    if missing and assumptions.currency not in PRICE_LEVELS:
        problem = _(
            "No amounts can be assumed in {currency}. Add these lines to the costs: {items}.",
            currency=assumptions.currency,
            items=listing((_(ITEMS[key].title) for key in missing), 12),
        )
        raise InputError(problem, input="costs")
