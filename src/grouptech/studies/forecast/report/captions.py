"""How people see the report's tables, columns and metrics."""

from grouptech.core.messages import _
from grouptech.report import Label


def labels() -> dict[str, Label]:
    return _orders() | _machines() | _backtest()


def queue_rules() -> dict[str, str]:
    return {
        "first_in": _("first in, first out"),
        "priority": _("by priority"),
        "due": _("earliest due date first"),
        "oldest": _("oldest order first"),
        "shortest": _("shortest job first"),
        "standing": _("by a priority that shows in which orders pass others"),
    }


def _orders() -> dict[str, Label]:
    states = {
        "not released": _("not released"),
        "released": _("released"),
        "waiting": _("waiting"),
        "running": _("running"),
        "coming": _("on its way"),
        "stalled": _("stalled"),
        "dead": _("dead"),
        "on hold": _("on hold"),
        "no route": _("no route"),
    }
    return {
        "orders": Label(
            _("Open orders"), about=_("An order finishes between its earliest and latest 8 times in 10.")
        ),
        "undated": Label(
            _("Orders without a date"),
            about=_("They are kept out of the queues and of the training. Close, cancel or restart them."),
        ),
        "undated_orders": Label(
            _("Orders without a date"), about=_("Dead, on hold, or for a part without a routing.")
        ),
        "last_report": Label(_("Last report")),
        "open_orders": Label(_("Open orders")),
        "late_orders": Label(
            _("Likely to be late"), about=_("Orders with at least an even chance of missing their due date.")
        ),
        "stalled_orders": Label(
            _("Stalled orders"), about=_("Idle for far longer than is usual there, or dead.")
        ),
        "order": Label(_("Order")),
        "part": Label(_("Part")),
        "finish": Label(_("Forecast finish")),
        "due": Label(_("Due")),
        "late_chance": Label(_("Chance of being late"), "percent"),
        "reasons": Label(_("Why")),
        "earliest": Label(_("Earliest")),
        "latest": Label(_("Latest")),
        "quote": Label(_("Date to quote"), technical=True),
        "state": Label(_("State"), words=states),
        "orders.machine": Label(_("Now at")),
        "last_operation": Label(_("Last operation"), technical=True),
        "stalled": Label(_("Stalled"), technical=True),
        "remaining_hours": Label(_("Hours left"), technical=True),
        "low_hours": Label(_("At least (h)"), technical=True),
        "high_hours": Label(_("At most (h)"), technical=True),
    }


def _machines() -> dict[str, Label]:
    about = _(
        "A job between two machines is in the first one's out-buffer, and in transport to the next or in its in-buffer."
    )
    return {
        "machines": Label(_("Machines and queues"), about=about),
        "bottleneck": Label(
            _("Bottleneck"), about=_("The machine with the longest queue; without routes, the busiest.")
        ),
        "machine": Label(_("Machine")),
        "status": Label(
            _("Status"),
            words={
                "down": _("down"),
                "partly down": _("partly down"),
                "running": _("running"),
                "idle": _("idle"),
            },
        ),
        "queue_hours": Label(_("Queue (h)")),
        "load_hours": Label(_("Work waiting (h)"), technical=True),
        "utilisation": Label(_("Utilisation"), "percent"),
        "copies": Label(_("Copies")),
        "running": Label(_("Jobs running")),
        "in_buffer": Label(_("In-buffer"), technical=True),
        "in_transport": Label(_("In transport"), technical=True),
        "out_buffer": Label(_("Out-buffer"), technical=True),
    }


def _backtest() -> dict[str, Label]:
    methods = {
        "forecast": _("This forecast"),
        "hazard": _("Hazard model alone"),
        "regression": _("Median regression alone"),
        "consensus": _("Middle of the three learnt methods"),
        "replay": _("Replay alone"),
        "som-fwfcm-ann": _("SOM-FWFCM network alone"),
        "median": _("Median by last operation"),
        "plain": _("Plain median"),
    }
    about = _(
        "Each method was trained on what was known at past moments, and forecast every order then open."
    )
    return {
        "backtest": Label(_("How far to trust the dates"), about=about, technical=True),
        "backtest_orders": Label(
            _("Past forecasts"), about=_("An order that is still open has no actual hours."), technical=True
        ),
        "method": Label(_("Method"), words=methods),
        "weight": Label(_("Weight in the forecast"), "percent"),
        "mae_hours": Label(
            _("Mean error (h)"),
            about=_("The mean absolute error (MAE) of past forecasts whose orders have finished."),
        ),
        "median_mae_hours": Label(
            _("Mean error of the plain median (h)"),
            about=_("The same for the median lead time less the order's age."),
        ),
        "rmse_hours": Label(
            _("RMSE (h)"), about=_("The root mean square error, in which large misses count more.")
        ),
        "mape": Label(_("MAPE"), "percent", _("The mean error as a share of the time that was really left.")),
        "coverage": Label(
            _("Within the range"), "percent", _("How often past orders finished within their 80% range.")
        ),
        "unjudged_forecasts": Label(
            _("Past forecasts not judged"), about=_("Their orders have not finished.")
        ),
        "moment": Label(_("Forecast made on")),
        "forecast_hours": Label(_("Forecast (h)")),
        "actual_hours": Label(_("Actual (h)")),
        "plain_hours": Label(_("Plain median (h)")),
        "features": Label(
            _("Selected features"), about=_("The inputs of the network, chosen by SOM-FWFCM."), technical=True
        ),
        "feature": Label(_("Feature")),
    }
