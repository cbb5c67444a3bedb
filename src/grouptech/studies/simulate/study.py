"""The simulation study, from routings and a cell plan to lead times."""

from typing import Annotated, Unpack

from annotated_types import Gt, Interval

from grouptech.core.options import MAIN, Names, Seed, Share, Shared, names
from grouptech.core.study import study
from grouptech.shop.building import shop_of, side_tables
from grouptech.shop.calendar import CALENDAR, read_shifts
from grouptech.shop.crews import OPERATORS, read_operators
from grouptech.shop.demand import DEMAND
from grouptech.shop.event_log import LOG, read_event_log
from grouptech.shop.machines import MACHINES, PLAN, TYPES
from grouptech.shop.plans.reader import read_saved_plan
from grouptech.shop.routings.logged import ROUTINGS_OR_LOG, read_routings_or_log
from grouptech.shop.routings.times import TimePer, TimeUnit
from grouptech.studies.simulate.inputs.history import history_of, in_working_hours
from grouptech.studies.simulate.inputs.model import Assumptions, Period, model_of
from grouptech.studies.simulate.methods.comparison import compare
from grouptech.studies.simulate.methods.experiment import PRECISION
from grouptech.studies.simulate.report.assembly import simulation
from grouptech.studies.simulate.result import Simulation
from grouptech.tables import TableSource, finish_reading
from grouptech.tables.reader import given_or_beside

Spread = Annotated[float, Interval(ge=0, le=4)]
Delay = Annotated[float, Interval(ge=0, le=1000)]
_USUAL = Assumptions()


@study
def simulate_shop(
    routings: Annotated[TableSource, ROUTINGS_OR_LOG],
    *,
    demand: Annotated[TableSource | None, DEMAND] = None,
    machines: Annotated[TableSource | None, MACHINES] = None,
    plan: Annotated[TableSource | None, PLAN] = None,
    log: Annotated[TableSource | None, LOG] = None,
    calendar: Annotated[TableSource | None, CALENDAR] = None,
    operators: Annotated[TableSource | None, OPERATORS] = None,
    current: Annotated[TableSource | None, PLAN] = None,
    types: Annotated[TableSource | None, TYPES] = None,
    setup_saving: Annotated[float, Interval(ge=0, le=0.95), MAIN] = _USUAL.setup_saving,
    move_hours: Annotated[Delay, MAIN] = _USUAL.move_hours,
    cell_move_hours: Annotated[Delay, MAIN] = _USUAL.cell_move_hours,
    transfer_batch: Annotated[Annotated[float, Gt(0)] | None, MAIN] = None,
    arrival_cv: Spread = _USUAL.arrival_cv,
    run_cv: Spread = _USUAL.run_cv,
    repair_hours: Annotated[float, Interval(ge=0.01, le=1000)] = _USUAL.repair_hours,
    attended: Share = _USUAL.attended,
    outside: Names = (),
    outside_days: Delay = _USUAL.outside_days,
    hours: Annotated[float, Gt(0)] | None = None,
    period: Period | None = None,
    time_per: TimePer | None = None,
    time_unit: TimeUnit | None = None,
    swing: Annotated[float, Interval(ge=0, le=0.9)] = 0.2,
    precision: Annotated[float, Interval(ge=0.002, le=0.2)] = PRECISION,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> Simulation:
    """Simulate today's shop and a cell plan: lead time, work in progress, load and operators.

    Args:
        routings: Routings. Each part's machines with their setup and run times, or an MES log.
        demand: Demand. A table of each part's quantity and lot size, and optionally its pieces to a container.
        machines: Machines. A table of each machine's copies and hours available, and optionally its reliability.
        plan: Cell plan. A workbook saved by grouptech cells, or a table of each machine's cell.
        log: Log. An MES log of today's shop, against which the simulated lead time is checked first.
        calendar: Calendar. Shifts and days off. Default: each machine's hours are spread evenly over the period.
        operators: Operators. A table of how many operators work each cell or group of machines. Default: as many
            as are needed.
        current: Today's cells. The cells that the shop already has. Default: none, and the copies of each machine
            share one queue.
        types: Machine types. A table of each machine's type. Machines of one type are planned as copies of each
            other.
        setup_saving: Setup saved within a family. The share of a setup that is saved when a lot follows another
            of its family.
        move_hours: Move between departments (h). The working hours from one machine until a lot is in the queue
            of the next, unless both are in one cell.
        cell_move_hours: Move inside a cell (h). The same between two machines of one cell.
        transfer_batch: Transfer batch. The pieces that go ahead together inside a cell. Default: a container, or
            else the whole lot.
        arrival_cv: Spread of releases. The standard deviation over the mean of the gaps between a part's lots: 0 is
            like clockwork, and 1 is at random.
        run_cv: Spread of run times. The standard deviation over the mean of an operation's time.
        repair_hours: Mean repair (h). The working hours that a breakdown lasts, where machines have a reliability.
        attended: Attended share. The share of a run for which an operator must stay at the machine.
        outside: Outside process. A work centre that is really a supplier.
        outside_days: Days outside. The calendar days that an outside operation takes.
        hours: Hours available. The hours available on each machine over the period of the demand, where no table
            gives them.
        period: Period of the demand. What the quantities are for. Default: from their header, or a year.
        time_per: Times are for a. Whether an operation's time is for a piece or a lot, where the table does not say.
        time_unit: Time unit. The unit of times, where the table does not say. Default: h.
        swing: Change in demand. Also simulate this share more and less demand; 0 for neither.
        precision: Precision. Go on until the lead time's 95% interval is within this share of it.
        seed: Seed. The same seed gives the same figures.
    """
    routes = read_routings_or_log(routings, "routings", None, time_per, time_unit, choose=plan is not None)
    tables = side_tables(routings, routes, demand, machines)
    calendar = given_or_beside(calendar, routings, CALENDAR, "calendar")
    operators = given_or_beside(operators, routings, OPERATORS, "operators")
    shifts = None if calendar is None else read_shifts(calendar)
    routes = in_working_hours(routes, shifts)
    shop = shop_of(routes, *tables, types=types, outside=names(outside), hours=hours, sequenced=True)
    assumed = Assumptions(
        arrival_cv,
        run_cv,
        setup_saving,
        move_hours,
        cell_move_hours,
        transfer_batch,
        repair_hours,
        outside_days,
        attended,
    )
    crews = None if operators is None else read_operators(operators)
    model = model_of(shop, routes, *tables, assumed, shifts, crews, period)
    today = None if current is None else read_saved_plan(current, shop, "current")
    planned = None if plan is None else read_saved_plan(plan, shop, "plan")
    logged = read_event_log(log) if log is not None else routes.table if shop.orders is not None else None
    history = None if logged is None else history_of(logged, shop)
    finish_reading()
    return simulation(compare(model, today, planned, history, swing=swing, precision=precision, seed=seed))
