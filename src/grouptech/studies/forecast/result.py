"""The answers of the forecast and of the quote."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, sentences
from grouptech.report import Result
from grouptech.studies.forecast.inputs.previous import Issued
from grouptech.studies.forecast.methods.observed.shop_state import ShopState
from grouptech.studies.forecast.methods.planning.quotes import Quote
from grouptech.studies.forecast.methods.planning.remedies import Remedies
from grouptech.studies.forecast.methods.planning.trials import Outcome, Trials
from grouptech.studies.forecast.report import quotes as quoted
from grouptech.studies.forecast.report.captions import labels
from grouptech.studies.forecast.report.charts import pictures
from grouptech.studies.forecast.report.decision import decision
from grouptech.studies.forecast.report.headline import add_notes, headline, key_figures
from grouptech.studies.forecast.report.orders import OrderLists, work_list
from grouptech.studies.forecast.report.tables import backtest_tables, machine_tables
from grouptech.studies.forecast.report.week import (
    note_doubts,
    remedy_tables,
    scenario_records,
    scenario_tables,
    score_tables,
    week_sentences,
)
from grouptech.studies.forecast.report.week_captions import week_labels

_ASKED_FOR = ("orders", "remedies", "scorecard")


class FinishDates(Result):
    """When each open order will finish, and how far to trust that."""

    @property
    def orders(self) -> pl.DataFrame:
        """Each open order's `finish`, `earliest`, `latest` and `reasons`; the likeliest to be late first."""
        return self.tables["orders"]

    @property
    def undated(self) -> pl.DataFrame | None:
        """The open orders that are dead, on hold or without a routing. None if there are none."""
        return self.tables.get("undated")

    @property
    def machines(self) -> pl.DataFrame | None:
        """Each machine's queue and utilisation, the bottleneck first. None if the log names no machines."""
        return self.tables.get("machines")

    @property
    def backtest(self) -> pl.DataFrame | None:
        """Each method's error at past moments. None if the log is too short."""
        return self.tables.get("backtest")

    @property
    def work_list(self) -> pl.DataFrame | None:
        """The orders that are likely to be late: recoverable, overdue and lost. None if there are none."""
        return self.tables.get("work_list")

    @property
    def dispatch(self) -> pl.DataFrame | None:
        """Each machine's jobs of the next week, in turn. None without routes."""
        return self.tables.get("dispatch")

    @property
    def load(self) -> pl.DataFrame | None:
        """Each machine's load and capacity, by week. None without routes."""
        return self.tables.get("load")

    @property
    def scenarios(self) -> pl.DataFrame | None:
        """For each what-if scenario: the orders `rescued` and `made_late`, and the `days_gained`."""
        return self.tables.get("scenarios")

    @property
    def scenario_orders(self) -> dict[str, pl.DataFrame]:
        """For each scenario's name, `orders` as it would be."""
        return {record["name"]: pl.DataFrame(record["orders"]) for record in self.data.get("scenarios", ())}

    @property
    def remedies(self) -> pl.DataFrame | None:
        """With `remedies`: single actions in the columns of a what-if table, the best first."""
        return self.tables.get("remedies")

    @property
    def scorecard(self) -> pl.DataFrame | None:
        """With `previous`: how its dates and the ERP's have held."""
        return self.tables.get("scorecard")

    @classmethod
    def of(
        cls, trials: Trials, outcomes: dict[str, Outcome], remedies: Remedies | None, issued: Issued | None
    ) -> "FinishDates":
        state, model, history = ShopState(trials.traffic), trials.model, trials.traffic.history
        lists = OrderLists(state, issued)
        orders, as_of = lists.of(trials.forecast), history.clock.moments(np.array([history.now]))[0]
        tables = scenario_tables(outcomes) | remedy_tables(trials, remedies) | score_tables(trials, issued)
        tables |= {"work_list": work_list(orders), "orders": orders, "undated": lists.undated}
        tables |= machine_tables(state, trials, orders) | backtest_tables(state, model)
        metrics = key_figures(orders, tables["machines"], model)
        add_notes(state, model, orders)
        doubt = note_doubts(trials) if outcomes or remedies else ""
        data = {"as_of": as_of, "weights": model.blend.weights, "orders": orders}
        data |= {"scenarios": scenario_records(outcomes, lists)} if outcomes else {}
        return cls(
            study="forecast",
            title=_("Finish dates as of {moment}", moment=history.clock.text(history.now)),
            headline=sentences(
                headline(orders, metrics, model.backtest, as_of), *week_sentences(tables), doubt
            ),
            metrics=metrics,
            tables={name: table for name, table in tables.items() if table.height or name in _ASKED_FOR},
            charts=pictures(tables, model),
            data=data | {name: tables[name] for name in _ASKED_FOR if name in tables},
            labels=labels() | week_labels(),
            main_table="orders",
            decision=decision(trials, tables, metrics),
        )


class QuotedDates(Result):
    """The dates that can be promised for each enquiry."""

    @property
    def quotes(self) -> pl.DataFrame:
        """Each enquiry's `date_50`, `date_80` and `date_95`, its `latest_release` and the orders `displaced`."""
        return self.tables["quotes"]

    @property
    def unquoted(self) -> pl.DataFrame | None:
        """The enquiries that were set aside for a fault, each with its `reason`. None if there are none."""
        return self.tables.get("unquoted")

    @classmethod
    def of(cls, trials: Trials, quotes: list[Quote], refused: pl.DataFrame) -> "QuotedDates":
        clock, tables = trials.traffic.history.clock, quoted.quote_tables(trials, quotes, refused)
        table = tables["quotes"]
        return cls(
            study="quote",
            title=_("Dates to quote as of {moment}", moment=clock.text(trials.now)),
            headline=sentences(quoted.headline(table, refused), note_doubts(trials) if trials.replay else ""),
            metrics=quoted.key_figures(table),
            tables=tables,
            charts=[quoted.picture(table)] if table["date_80"].count() else [],
            data={"as_of": clock.moments(np.array([trials.now]))[0], "quotes": table},
            labels=labels() | week_labels(),
            decision=quoted.decision(trials, table),
        )
