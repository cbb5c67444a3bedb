"""The report's charts."""

import numpy as np
import polars as pl

from grouptech.core.messages import _
from grouptech.report import Bars, Chart, Plot, Ranges, Series
from grouptech.shop.clock import DAY
from grouptech.studies.forecast.methods.network import Network
from grouptech.studies.forecast.model import Model

_MOST_ORDERS = 25
_MOST_MACHINES = 15


def pictures(tables: dict[str, pl.DataFrame], model: Model) -> list[Chart]:
    charts: list[Chart] = []
    if (remedies := tables.get("remedies")) is not None and remedies.height:
        charts.append(_gains(_("What each remedy gains"), remedies.head(_MOST_MACHINES)))
    if (scenarios := tables.get("scenarios")) is not None:
        charts.append(_gains(_("What each scenario gains or loses"), scenarios))
    if (dated := tables["orders"].drop_nulls("finish")).height:
        charts.append(_timeline(dated))
    if tables["machines"].height and "utilisation" in tables["machines"].columns:
        charts.append(_queues(tables["machines"].head(_MOST_MACHINES)))
    if model.backtest and model.backtest.cases["actual_hours"].count():
        charts.append(_backtest(model.backtest.cases.drop_nulls("actual_hours")))
    if model.ensemble.network:
        charts.append(_loss_curve(model.ensemble.network))
    return charts


def _gains(title: str, rows: pl.DataFrame) -> Ranges:
    measures = {
        "value_saved": _("Value saved from being late"),
        "late_saved": _("Late orders saved"),
        "days_gained": _("Days gained, all orders"),
    }
    measure = next(name for name in measures if name in rows.columns)
    return Ranges(
        title=title,
        caption=_("The dot is the expected gain, and the bar its range 8 times in 10. Orange is a loss."),
        x_title=measures[measure],
        names=rows["name"],
        low=rows[f"{measure}_low"],
        middle=rows[measure],
        high=rows[f"{measure}_high"],
        middle_title=measures[measure],
        marks={_("No change"): [0] * rows.height},
        alert=rows[measure] < 0,
    )


def _timeline(orders: pl.DataFrame) -> Ranges:
    dated, shown = "due" in orders.columns, orders.head(_MOST_ORDERS)
    return Ranges(
        title=_("The orders most at risk") if dated else _("The next orders to finish"),
        caption=_(
            "Each bar is the range in which the order finishes 8 times in 10. Orange is likely to be late."
        )
        if dated
        else _("Each bar is the range in which the order finishes 8 times in 10. Orange has stalled."),
        names=shown["order"],
        low=shown["earliest"],
        middle=shown["finish"],
        high=shown["latest"].fill_null(shown["finish"]),
        middle_title=_("Forecast finish"),
        marks={_("Due"): shown["due"]} if dated else {},
        alert=(shown["late_chance"] >= 0.5).fill_null(False) if dated else shown["stalled"],
    )


def _queues(machines: pl.DataFrame) -> Bars:
    if "queue_hours" in machines.columns and machines["queue_hours"][0] > 0:
        machines = machines.filter(pl.col("queue_hours") > 0)
        return Bars(
            title=_("The longest queues"),
            caption=_("The working hours that each machine needs to clear the work now waiting for it."),
            x_title=_("Queue (h)"),
            names=machines["machine"],
            series={_("Queue (h)"): machines["queue_hours"]},
        )
    return Bars(
        title=_("The busiest machines"),
        caption=_("The share of working time at work in the last four weeks."),
        names=machines["machine"],
        series={_("Utilisation"): machines["utilisation"]},
        percent=True,
    )


def _backtest(cases: pl.DataFrame) -> Plot:
    in_days = np.median(cases["actual_hours"].to_numpy()) > 2 * DAY
    actual, ours, plain = (
        cases[f"{name}_hours"] / (DAY if in_days else 1) for name in ("actual", "forecast", "plain")
    )
    ends = [0, float(actual.to_numpy().max())]
    return Plot(
        title=_("Past forecasts against what happened"),
        caption=_(
            "Each point is an order that was open at a past moment. A perfect forecast lies on the line."
        ),
        x_title=_("Actual days left") if in_days else _("Actual hours left"),
        y_title=_("Forecast days left") if in_days else _("Forecast hours left"),
        series=[
            Series(_("This forecast"), actual, ours, "points", cases["order"]),
            Series(_("Plain median"), actual, plain, "points", cases["order"]),
            Series(_("Exactly right"), ends, ends, "guide"),
        ],
        technical=True,
    )


def _loss_curve(network: Network) -> Plot:
    training, held_out = network.arrays["losses"].T
    epochs = np.arange(1, len(training) + 1)
    return Plot(
        title=_("How the network learnt"),
        caption=_("The weights of the epoch with the least error on held-out orders are used."),
        x_title=_("Epoch"),
        y_title=_("RMSE (h)"),
        series=[
            Series(_("Training orders"), epochs, training),
            Series(_("Held-out orders"), epochs, held_out),
        ],
        technical=True,
    )
