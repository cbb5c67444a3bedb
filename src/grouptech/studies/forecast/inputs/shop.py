"""All that the forecast and the quote read about the shop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from grouptech.core.messages import _
from grouptech.core.options import Names, Pairs, names, pairs
from grouptech.core.running import progress
from grouptech.shop.calendar import DOWNTIME, read_shifts
from grouptech.shop.crews import read_operators
from grouptech.shop.event_log import read_event_log
from grouptech.shop.machines import read_types
from grouptech.shop.orders import ORDER_LOG, read_orders
from grouptech.shop.routings.reader import read_routings
from grouptech.shop.routings.times import TimeUnit
from grouptech.studies.forecast.inputs.endings import Endings, closing_operations, settle
from grouptech.studies.forecast.inputs.history import History, account_for_rows
from grouptech.studies.forecast.inputs.reader import read_history
from grouptech.studies.forecast.inputs.resources import with_resources
from grouptech.tables import TableSource, read_table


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
            history = read_history(
                events,
                self.as_of,
                None if self.routings is None else read_routings(self.routings, time_unit=self.time_unit),
                None if self.orders is None else read_orders(self.orders, logged=events.frame["order"]),
                None if self.downtime is None else read_table(self.downtime, DOWNTIME, "downtime"),
                None if self.types is None else read_types(self.types, "types"),
                enquired,
            )
            endings = endings or Endings([], {})
            if self.done:
                endings = replace(endings, done=closing_operations(names(self.done), events, history))
            history, endings = settle(history, endings)
            recent = with_resources(
                history.recent(),
                None if self.calendar is None else read_shifts(self.calendar),
                self.holidays,
                pairs(self.copies, "copies"),
                None if self.operators is None else read_operators(self.operators),
            )
            account_for_rows(events.sheet, history, recent)
        return history, recent, endings
