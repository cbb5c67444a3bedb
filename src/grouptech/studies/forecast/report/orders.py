"""The lists of orders: all that are open, those to work on, and those without a date."""

import numpy as np
import polars as pl

from grouptech.core.messages import _
from grouptech.shop.clock import DAY
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.previous import Issued
from grouptech.studies.forecast.methods.ensemble import HIGH, LOW, MIDDLE
from grouptech.studies.forecast.methods.observed.shop_state import ShopState
from grouptech.studies.forecast.model import Forecast, late_chances
from grouptech.studies.forecast.report.reasons import duration, explain, why_undated

LATE = ("recoverable", "overdue", "lost")
_FIRST = (
    "order",
    "finish",
    "due",
    "late_chance",
    "reasons",
    "earliest",
    "latest",
    "quote",
    "part",
    "state",
    "machine",
)
_ADDED = ("customer", "value", "days_late", "outlook", "erp_finish", "previous_finish", "slip_days", "change")
_OPTIONAL = ("due", "late_chance", "quote", "part", "machine", *_ADDED)


class OrderLists:
    def __init__(self, state: ShopState, issued: Issued | None) -> None:
        self._history, self._issued, self._explained = state.traffic.history, issued, explain(state)
        self._undated = _undated(self._history)

    @property
    def undated(self) -> pl.DataFrame:
        return _without_blanks(self._undated)

    def of(self, forecast: Forecast) -> pl.DataFrame:
        """The likeliest to be late first, and otherwise the first to finish. Those without a date come last."""
        history, orders = self._history, self._dated(forecast)
        far = pl.lit(
            [_("It ends too far ahead for a date: in over {duration}", duration=duration(history.horizon))]
        )
        orders = orders.join(self._explained, on="order", how="left", maintain_order="left").with_columns(
            reasons=pl.when(pl.col("finish").is_null())
            .then(pl.concat_list(far, "reasons"))
            .otherwise("reasons"),
            # A date to promise is one that is kept nine times in ten.
            quote=pl.when(state="not released").then(pl.col("latest").dt.date()),
        )
        orders = orders.sort(
            pl.col("late_chance").fill_null(0),
            "due",
            "finish",
            descending=[True, False, False],
            nulls_last=True,
            maintain_order=True,
        )
        apart = self._undated.drop("last_report").with_columns(stalled=pl.col("state") == "dead")
        orders = pl.concat([orders, apart], how="diagonal_relaxed")
        added = [name for name in _ADDED if name in orders.columns]
        return _without_blanks(orders.select(*_FIRST, pl.exclude(*_FIRST, *added), *added))

    def _dated(self, forecast: Forecast) -> pl.DataFrame:
        history, hours, moments = self._history, forecast.hours, self._history.clock.moments
        facts = history.facts_of(forecast.orders)
        known, due = np.where(hours <= history.horizon, history.now + hours, np.nan), facts["due"].to_numpy()
        chances = late_chances(hours, due - history.now)
        outlook = np.select(
            [due <= history.now, chances < 0.5, history.now + forecast.alone > due],
            ["overdue", "on time", "lost"],
            "recoverable",
        )
        orders = facts.select(
            "order",
            "part",
            "customer",
            "value",
            finish=moments(known[:, MIDDLE]),
            due=moments(due),
            late_chance=pl.Series(chances, nan_to_null=True),
            earliest=moments(known[:, LOW]),
            latest=moments(known[:, HIGH]),
            remaining_hours=hours[:, MIDDLE],
            low_hours=hours[:, LOW],
            high_hours=hours[:, HIGH],
            days_late=((history.now + pl.lit(hours[:, MIDDLE]) - pl.col("due")) / DAY).clip(0).round(1),
            outlook=pl.when(pl.col("due").is_not_null()).then(pl.Series(outlook, dtype=pl.String)),
            erp_finish=moments(facts["erp_finish"].to_numpy()),
        )
        if self._issued:
            orders = orders.with_columns(self._since(self._issued, orders))
        return orders.filter(facts["aside"].is_null())

    def _since(self, issued: Issued, orders: pl.DataFrame) -> pl.DataFrame:
        """`previous_finish, slip_days` and `change`."""
        then = issued.dates.select(
            "order", then="finish", was_late=pl.col("finish") > pl.col("due"), listed=True
        )
        both = orders.join(then, on="order", how="left", maintain_order="left")
        slip = (self._history.now + pl.col("remaining_hours") - pl.col("then")) / DAY
        late, was_late = pl.col("late_chance") >= 0.5, pl.col("was_late")
        changes = {
            "new": pl.col("listed").is_null(),
            "now late": late & ~was_late,
            "now on time": ~late & was_late,
            "later": slip >= 1,
            "sooner": slip <= -1,
        }
        return both.select(
            previous_finish=self._history.clock.moments(both["then"].to_numpy()),
            slip_days=slip.round(1),
            change=pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in changes.items()),
        )


def work_list(orders: pl.DataFrame) -> pl.DataFrame:
    """The late orders: first those that can be saved, and in each kind the most valuable or the first due."""
    if "outlook" not in orders.columns:
        return pl.DataFrame()
    wanted = (
        "order",
        "outlook",
        "customer",
        "value",
        "due",
        "finish",
        "days_late",
        "late_chance",
        "change",
        "slip_days",
        "machine",
        "reasons",
    )
    late = orders.filter(pl.col("outlook").is_in(LATE)).select(
        name for name in wanted if name in orders.columns
    )
    worth = [-pl.col("value")] if "value" in late.columns else []
    return late.sort(
        pl.col("outlook").cast(pl.Enum(LATE)), *worth, "due", nulls_last=True, maintain_order=True
    )


def _without_blanks(orders: pl.DataFrame) -> pl.DataFrame:
    return orders.drop(column.name for column in orders if column.name in _OPTIONAL and not column.count())


def _undated(history: History) -> pl.DataFrame:
    """The open orders that get no date, the longest silent first."""
    reports = history.pauses.with_columns(order=pl.lit(history.jobs["order"]).gather("job")).sort(
        "seen", maintain_order=True
    )
    last = reports.unique("order", keep="last").select(
        "order", "seen", last_operation=pl.col("operation").replace("", None)
    )
    orders = history.orders.filter(pl.col("aside") != "cancelled").join(last, on="order", how="left")
    orders = orders.sort("aside", "seen", "order", nulls_last=True)
    last_report, due = (history.clock.moments(orders[name].to_numpy()) for name in ("seen", "due"))
    reasons = [
        [why_undated(reason, seen and history.now - seen)]
        for reason, seen in orders.select("aside", "seen").rows()
    ]
    return orders.select(
        "order",
        state=pl.col("aside").replace("hold", "on hold"),
        reasons=pl.Series(reasons, dtype=pl.List(pl.String)),
        last_operation="last_operation",
        last_report=last_report,
        due=due,
        part="part",
        customer="customer",
        value="value",
    )
