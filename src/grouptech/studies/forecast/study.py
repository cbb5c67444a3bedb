"""The studies: from an operation log to a finish date for each open order, or for each enquiry."""

from datetime import date, datetime
from typing import Annotated, Unpack

from annotated_types import Interval

from grouptech.core.options import MAIN, InputFile, Names, OutputFile, Pairs, Seed, Shared, names
from grouptech.core.study import study
from grouptech.shop.calendar import CALENDAR, DOWNTIME
from grouptech.shop.crews import OPERATORS
from grouptech.shop.machines import TYPES
from grouptech.shop.orders import ORDER_LOG, ORDERS
from grouptech.shop.routings.reader import ROUTINGS
from grouptech.shop.routings.times import TimeUnit
from grouptech.studies.forecast.inputs.changes import WHAT_IF, Overtime, read_scenarios, read_what_if
from grouptech.studies.forecast.inputs.endings import Endings
from grouptech.studies.forecast.inputs.enquiries import ENQUIRIES, read_asked, read_enquiries
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.previous import PREVIOUS, read_issued
from grouptech.studies.forecast.inputs.shop import Sources
from grouptech.studies.forecast.methods.ensemble import Method
from grouptech.studies.forecast.methods.observed.stalls import without_dead_jobs
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.planning.quotes import quote_all
from grouptech.studies.forecast.methods.planning.remedies import find_remedies
from grouptech.studies.forecast.methods.planning.trials import Trials
from grouptech.studies.forecast.methods.replay.replay import Replay
from grouptech.studies.forecast.model import Model
from grouptech.studies.forecast.model_file import load_model, save_model
from grouptech.studies.forecast.result import FinishDates, QuotedDates
from grouptech.tables import TableSource, finish_reading, read_table


@study
def forecast_orders(
    log: Annotated[TableSource, ORDER_LOG],
    *,
    routings: Annotated[TableSource | None, ROUTINGS] = None,
    orders: Annotated[TableSource | None, ORDERS] = None,
    calendar: Annotated[TableSource | None, CALENDAR] = None,
    downtime: Annotated[TableSource | None, DOWNTIME] = None,
    types: Annotated[TableSource | None, TYPES] = None,
    operators: Annotated[TableSource | None, OPERATORS] = None,
    what_if: Annotated[TableSource | None, WHAT_IF] = None,
    previous: Annotated[TableSource | None, PREVIOUS] = None,
    overtime: Overtime | None = None,
    expedite: Names | None = None,
    remedies: Annotated[Annotated[int, Interval(ge=0, le=1000)] | None, MAIN] = None,
    as_of: Annotated[str | datetime | date | None, MAIN] = None,
    done: Annotated[Names | None, MAIN] = None,
    method: Method = "auto",
    holidays: str | None = None,
    copies: Pairs | None = None,
    time_unit: TimeUnit | None = None,
    save: OutputFile | None = None,
    model: InputFile | None = None,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> FinishDates:
    """Forecast when each open order will finish, which will be late, why, and what to do about it.

    Args:
        log: Operation log. The operation log: order, operation, end, and if known start, resource, part and
            quantities.
        routings: Routings. Each part's machines in sequence, with the time for one piece and the setup time.
        orders: Orders. The order list: order, and if known due date, status, release, part, quantity and priority.
        calendar: Calendar. The shifts and holidays. Default: working hours are learnt from the log.
        downtime: Downtime. When machines were down: resource, start, end. A blank end means still down.
        types: Machine types. Interchangeable machines: machine, type. Those of one type share a queue.
        operators: Operators. How many operators work which machines. Default: they are never short.
        what_if: What if. Changes to try: scenario, action, order, resource, start, end. The actions are expedite,
            hold, cancel, down, overtime and add-machine.
        previous: Previous forecast. An earlier result as it was saved, to score its dates and show what has changed.
        overtime: Overtime over several days. Whether a what-if row from Monday 18:00 to Friday 21:00 means those
            hours daily, or continuous work. Default: ask.
        expedite: Expedite. Try putting this order first in every queue.
        remedies: Remedies. Try the plausible actions, and list so many of the best.
        as_of: Forecast from. The moment to forecast from. Nothing later is used. Default: the end of the log.
        done: Finishing operation. An operation that finishes an order. Default: by status, routing or the usual last
            operations.
        method: Method. How to forecast. auto blends the methods that do best in a backtest on this log.
        holidays: Public holidays. A country or region whose public holidays close the shop, such as CN or DE-BY.
        copies: Machine copies. How many jobs a machine takes at once, as MACHINE=COUNT. Default: learnt from the log.
        time_unit: Time unit. The unit of routing times where the table does not state one. Default: hours.
        save: Keep the model. Save the trained model to this file.
        model: Saved model. Use this saved model, and skip the training.
        seed: Seed. The same seed gives the same forecast.
    """
    saved = None if model is None else load_model(model, method)
    sources = Sources(
        log, routings, orders, calendar, downtime, types, operators, as_of, done, holidays, copies, time_unit
    )
    history, recent, endings = sources.read(saved.endings if saved else None)
    changes = None if what_if is None else read_what_if(what_if)
    scenarios = read_scenarios(changes, names(expedite), history, overtime)
    issued = None if previous is None else read_issued(read_table(previous, PREVIOUS, "previous"), history)
    finish_reading()
    trials = _forecast(recent, endings, saved, method, seed)
    outcomes = {name: trials.outcome(changes) for name, changes in scenarios.items()}
    result = FinishDates.of(trials, outcomes, find_remedies(trials, remedies) if remedies else None, issued)
    if save is not None:
        save_model(trials.model, save)
    return result


@study
def quote_dates(
    log: Annotated[TableSource, ORDER_LOG],
    *,
    enquiries: Annotated[TableSource, ENQUIRIES],
    routings: Annotated[TableSource | None, ROUTINGS] = None,
    orders: Annotated[TableSource | None, ORDERS] = None,
    calendar: Annotated[TableSource | None, CALENDAR] = None,
    downtime: Annotated[TableSource | None, DOWNTIME] = None,
    types: Annotated[TableSource | None, TYPES] = None,
    operators: Annotated[TableSource | None, OPERATORS] = None,
    as_of: Annotated[str | datetime | date | None, MAIN] = None,
    done: Annotated[Names | None, MAIN] = None,
    holidays: str | None = None,
    copies: Pairs | None = None,
    time_unit: TimeUnit | None = None,
    model: InputFile | None = None,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> QuotedDates:
    """Give the dates that can be promised for new orders, and the open orders that each would make late.

    Args:
        log: Operation log. The operation log: order, operation, end, and if known start, resource, part and
            quantities.
        enquiries: Enquiries. What to quote: enquiry, part, quantity, and if known like (a similar part, for a new
            one), material_date and wanted.
        routings: Routings. Each part's machines in sequence, with the time for one piece and the setup time.
        orders: Orders. The order list: order, and if known due date, status, release, part, quantity and priority.
        calendar: Calendar. The shifts and holidays. Default: working hours are learnt from the log.
        downtime: Downtime. When machines were down: resource, start, end. A blank end means still down.
        types: Machine types. Interchangeable machines: machine, type. Those of one type share a queue.
        operators: Operators. How many operators work which machines. Default: they are never short.
        as_of: Forecast from. The moment to forecast from. Nothing later is used. Default: the end of the log.
        done: Finishing operation. An operation that finishes an order. Default: by status, routing or the usual last
            operations.
        holidays: Public holidays. A country or region whose public holidays close the shop, such as CN or DE-BY.
        copies: Machine copies. How many jobs a machine takes at once, as MACHINE=COUNT. Default: learnt from the log.
        time_unit: Time unit. The unit of routing times where the table does not state one. Default: hours.
        model: Saved model. Use this saved model, and skip the training.
        seed: Seed. The same seed gives the same forecast.
    """
    saved = None if model is None else load_model(model, "auto")
    asked = read_asked(enquiries)
    sources = Sources(
        log, routings, orders, calendar, downtime, types, operators, as_of, done, holidays, copies, time_unit
    )
    _history, recent, endings = sources.read(saved.endings if saved else None, asked.parts)
    lines = read_enquiries(asked, recent)
    finish_reading()
    trials = _forecast(recent, endings, saved, "auto", seed)
    quotes = quote_all(trials, lines, asked)
    return QuotedDates.of(trials, quotes, asked.refused)


def _forecast(history: History, endings: Endings, saved: Model | None, method: Method, seed: int) -> Trials:
    traffic = without_dead_jobs(Traffic(history))
    replay = Replay.of(traffic)
    model = saved or Model.train(traffic, endings, method, seed)
    return Trials(traffic, replay, model, model.forecast(traffic, replay, seed), seed)
