"""All that the forecast and the quote read about the shop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from grouptech.core.messages import _
from grouptech.core.options import Names, Pairs, names, pairs
from grouptech.core.running import progress
from grouptech.shop.calendar import CALENDAR, DOWNTIME, read_shifts
from grouptech.shop.crews import OPERATORS, read_operators
from grouptech.shop.event_log import read_event_log
from grouptech.shop.machines import read_types
from grouptech.shop.orders import ORDER_LOG, ORDERS, lists_orders, read_orders
from grouptech.shop.routings.reader import ROUTINGS, read_routings
from grouptech.shop.routings.times import TimeUnit
from grouptech.studies.forecast.inputs.endings import Endings, closing_operations, settle
from grouptech.studies.forecast.inputs.history import History, account_for_rows
from grouptech.studies.forecast.inputs.reader import read_history
from grouptech.studies.forecast.inputs.resources import with_resources
from grouptech.tables import TableSource, read_table
from grouptech.tables.reader import given_or_beside

_SHEETS = {
    "routings": ROUTINGS,
    "orders": ORDERS,
    "calendar": CALENDAR,
    "downtime": DOWNTIME,
    "operators": OPERATORS,
}


@dataclass(frozen=True)
class Sources:
    log: TableSource
    routings: TableSource | None
    orders: TableSource | None
    calendar: TableSource | None
    downtime: TableSource | None
    types: TableSource | None
    operators: TableSource | None
    as_of: str | date | None
    done: Names | None
    holidays: str | None
    copies: Pairs | None
    time_unit: TimeUnit | None

    def read(self, endings: Endings | None, enquired: Sequence[str] = ()) -> tuple[History, History, Endings]:
        """The whole history, the recent part that the forecast learns from, and how orders end."""
        with progress(_("Reading the log")):
            events = read_event_log(self.log, columns=ORDER_LOG)
            evident = {"orders": partial(lists_orders, logged=events.frame["order"])}
            routings, orders, calendar, downtime, operators = (
                given_or_beside(getattr(self, name), self.log, columns, name, evident.get(name))
                for name, columns in _SHEETS.items()
            )
            history = read_history(
                events,
                self.as_of,
                None if routings is None else read_routings(routings, time_unit=self.time_unit),
                None if orders is None else read_orders(orders, logged=events.frame["order"]),
                None if downtime is None else read_table(downtime, DOWNTIME, "downtime"),
                None if self.types is None else read_types(self.types, "types"),
                enquired,
            )
            endings = endings or Endings([], {})
            if self.done:
                endings = replace(endings, done=closing_operations(names(self.done), events, history))
            history, endings = settle(history, endings)
            recent = with_resources(
                history.recent(),
                None if calendar is None else read_shifts(calendar),
                self.holidays,
                pairs(self.copies, "copies"),
                None if operators is None else read_operators(operators),
            )
            account_for_rows(events.sheet, history, recent)
        return history, recent, endings
