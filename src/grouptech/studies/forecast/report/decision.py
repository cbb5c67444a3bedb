"""The report's first page: what to do this week, and how far to trust it."""

import polars as pl

from grouptech.core.messages import _, ngettext
from grouptech.report import Decision, KeyFigure, Metric
from grouptech.studies.forecast.methods.planning.trials import Trials
from grouptech.studies.forecast.model import Model
from grouptech.studies.forecast.report.orders import LATE
from grouptech.studies.forecast.report.reasons import duration
from grouptech.studies.forecast.report.week import Tables, replay_verdict, worst_first


def decision(trials: Trials, tables: Tables, metrics: dict[str, Metric]) -> Decision:
    late = tables["work_list"]
    counts = {kind: late.filter(outlook=kind).height if late.height else 0 for kind in LATE}
    trust = past_record(trials.model)
    if trials.replay and {"scenarios", "remedies"} & tables.keys() and trials.model.trusts_replay:
        trust.append(replay_verdict(trials))
    if "remedies" in tables:
        trust.append(_("Remedies are ranked by what they save, not by what they cost."))
    if not trials.traffic.shifts.given:
        trust.append(
            _("No calendar was given, so working hours are those of the log, and no holiday is foreseen.")
        )
    return Decision(
        _recommendation(tables, counts, dated="late_orders" in metrics),
        _figures(tables, counts, metrics),
        trust,
    )


def past_record(model: Model) -> list[str]:
    backtest = model.backtest
    if backtest is None or backtest.scores["mae_hours"][0] is None:
        return [
            _(
                "The log is too short to test the dates on its own past, so they and their ranges are unchecked."
            )
        ]
    ours, plain = (duration(hours) for hours in backtest.scores["mae_hours"].gather([0, -1]))
    found = [
        _(
            "Tried on this log's past, {count:,} forecasts were off by {ours} on average. "
            "The usual lead time was off by {plain}.",
            count=backtest.cases.height - backtest.unjudged,
            ours=ours,
            plain=plain,
        )
    ]
    if (coverage := backtest.scores["coverage"][0]) is not None:
        found.append(
            _("{share:.0%} of those orders finished within their range, where 80% should.", share=coverage)
        )
    if not backtest.conclusive:
        found.append(_("The errors shown tell only of the quicker orders."))
    return found


def _recommendation(tables: Tables, counts: dict[str, int], *, dated: bool) -> str:
    if "scenarios" in tables:
        return _on_scenarios(tables["scenarios"], dated=dated)
    if "remedies" in tables and tables["remedies"].height:
        # A machine is seldom to be had this week.
        at_hand = tables["remedies"].sort(pl.col("action") == "add-machine", maintain_order=True)
        return _("{action}.", action=at_hand["name"][0])
    if count := counts["recoverable"]:
        return ngettext(
            "Chase the {count} late order that can still be saved.",
            "Chase the {count:,} late orders that can still be saved.",
            count,
        )
    if count := sum(counts.values()):
        return ngettext("Agree a new date for {count} order.", "Agree new dates for {count:,} orders.", count)
    if count := tables["undated"].height:
        return ngettext(
            "Look into the {count} order without a date.",
            "Look into the {count:,} orders without a date.",
            count,
        )
    return (
        _("Keep to the plan.")
        if dated or tables["orders"].is_empty()
        else _("Add due dates to see which orders will be late.")
    )


def _on_scenarios(scenarios: pl.DataFrame, *, dated: bool) -> str:
    measure, ranked = "late_saved" if dated else "days_gained", worst_first(scenarios)
    worst, best = ranked.row(0, named=True), ranked.row(-1, named=True)
    if best[measure] >= max(0.5, -worst[measure]):
        if scenarios.height == 1:
            return _('"{name}" would help.', name=best["name"])
        return _('Of these scenarios, choose "{name}".', name=best["name"])
    if count := len(worst["made_late"]):
        return ngettext(
            'Under "{name}", warn the customer of {count} more order.',
            'Under "{name}", warn the customers of {count:,} more orders.',
            count,
            name=worst["name"],
        )
    return (
        _("Expect little from these changes.")
        if worst[measure] > -0.5
        else _('Avoid "{name}" if you can.', name=worst["name"])
    )


def _figures(tables: Tables, counts: dict[str, int], metrics: dict[str, Metric]) -> list[KeyFigure]:
    total, late, machines = metrics["open_orders"], tables["work_list"], tables["machines"]
    if "late_orders" in metrics:
        figures = [
            KeyFigure(
                _("Likely to be late"),
                f"{metrics['late_orders']:,}",
                _("of {count:,} open orders", count=tables["orders"]["remaining_hours"].count()),
            ),
            KeyFigure(
                _("Can still be saved"),
                f"{counts['recoverable']:,}",
                _("{overdue:,} overdue, {lost:,} lost", **counts),
            ),
        ]
    else:
        figures = [
            KeyFigure(_("Open orders"), f"{total:,}"),
            KeyFigure(_("Stalled orders"), f"{metrics['stalled_orders']:,}"),
        ]
    if "value" in late.columns and late.height:
        whole = _("of {value:,.0f} open", value=tables["orders"]["value"].sum())
        figures.append(KeyFigure(_("Value likely to be late"), f"{late['value'].sum():,.0f}", whole))
    if "bottleneck" in metrics:
        queue = (
            _("{hours:,.0f} h of work waiting", hours=machines["load_hours"][0])
            if "load_hours" in machines.columns
            else ""
        )
        figures.append(KeyFigure(_("Bottleneck"), str(metrics["bottleneck"]), queue))
    if isinstance(error := metrics.get("mae_hours"), float):
        figures.append(KeyFigure(_("Usual error of a date"), duration(error)))
    return figures[:4]
