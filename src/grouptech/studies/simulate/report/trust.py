"""What the figures rest on: what was measured, and what was assumed."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.clock import WEEK
from grouptech.studies.simulate.methods.comparison import Comparison
from grouptech.studies.simulate.report.captions import scenario_titles
from grouptech.studies.simulate.report.words import duration, overloads


def trust(found: Comparison) -> list[str]:
    return [
        text
        for text in (_log(found), _gains(found), _purchases(found), _operators(found), _chance(found))
        if text
    ]


def _log(found: Comparison) -> str:
    if not found.checks or found.history is None:
        return _(
            "Nothing was checked against a log. Real lots also wait for transport, material and decisions, so trust "
            "the comparison more than the days."
        )
    check = found.checks[0]
    pace = _(
        "The log has {orders:,} whole orders, released at {logged:,.1f} a week; the demand makes {demand:,.1f}.",
        orders=len(found.history.lead_times),
        logged=found.history.pace * WEEK,
        demand=found.today.part_rates.sum() * WEEK,
    )
    if check.holds:
        return pace
    if check.error < 0:
        return f"{pace} " + _(
            "Look for time that the routings leave out: moves, outside work, breakdowns, operators."
        )
    return f"{pace} " + _(
        "Look for hours or machines that the tables leave out, or for steadier releases than assumed."
    )


def _gains(found: Comparison) -> str:
    if (bare := found.find("bare")) is None or (plan := found.plan) is None:
        return ""
    assumed, ours, theirs = found.model.assumptions, plan.setting, bare.outcome.setting
    gains = {
        _("setups {share:.0%} shorter within a family", share=assumed.setup_saving): (
            ours.setups,
            theirs.setups,
        ),
        _(
            "moves of {inside:g} h instead of {between:g} h",
            inside=assumed.cell_move_hours,
            between=assumed.move_hours,
        ): (
            ours.tasks.move,
            theirs.tasks.move,
        ),
        _("transfer batches inside cells"): (ours.tasks.batches, theirs.tasks.batches),
    }
    named = listing(text for text, pair in gains.items() if not np.allclose(*pair))
    if bare.outcome.overloaded:
        return _(
            "Assumed, not measured: {gains}. Without that, the plan overloads {names}.",
            gains=named,
            names=overloads(bare.outcome),
        )
    return _(
        "Assumed, not measured: {gains}. Without that, the plan takes {time}.",
        gains=named,
        time=duration(bare.outcome.lead_time.mean, found),
    )


def _purchases(found: Comparison) -> str:
    if not found.bought:
        return ""
    return _(
        "The plan has more copies than today of {names}, which would help without cells too.",
        names=listing(found.bought),
    )


def _operators(found: Comparison) -> str:
    today, plan = found.scenarios[0], found.find("plan")
    if plan is None or (plan.operators or np.inf) >= (today.operators or 0):
        return ""
    return _(
        "The plan needs fewer operators only if each can work every machine of the cell. On average, {plan:.1f} are "
        "at work in the plan, and {today:.1f} today.",
        plan=sum(team.busy.mean for team in plan.teams),
        today=sum(team.busy.mean for team in today.teams),
    )


def _chance(found: Comparison) -> str:
    outcomes = [each for each in (found.today, found.plan) if each and not each.overloaded]
    if not all(each.settled for each in outcomes):
        return _(
            "A machine is so near its limit that its queue had not settled: the true lead time may be longer."
        )
    if found.today.peak_load > 2:
        return _(
            "No shop runs at such a load. Check the time unit, the period of the demand, and the machines' copies."
        )
    if not outcomes:
        return _("The loads follow from the routings, the demand and the hours alone.")
    return _(
        "Chance alone could shift the lead time by {share:.1%}.",
        share=max(each.lead_time.half / each.lead_time.mean for each in outcomes),
    )


def assumptions(found: Comparison) -> pl.DataFrame:
    """Those that bear on this shop."""
    model, planned = found.model, found.plan is not None
    assumed, cells = model.assumptions, planned or bool(found.today.setting.cells)
    rows = [
        ("setup_saving", f"{assumed.setup_saving:.0%}", planned and model.shop.operations.setup.any()),
        ("move_hours", f"{assumed.move_hours:g}", True),
        ("cell_move_hours", f"{assumed.cell_move_hours:g}", cells),
        ("transfer_batch", _transfer_batch(found), cells),
        ("arrival_cv", f"{assumed.arrival_cv:g}", True),
        ("run_cv", f"{assumed.run_cv:g}", True),
        ("repair_hours", f"{assumed.repair_hours:g}", (model.uptime < 1).any()),
        ("outside_days", f"{assumed.outside_days:g}", model.shop.outside_steps.any()),
        ("attended", f"{assumed.attended:.0%}", True),
    ]
    return pl.DataFrame([row[:2] for row in rows if row[2]], ["assumption", "value"], orient="row")


def _transfer_batch(found: Comparison) -> str:
    model = found.model
    if model.assumptions.transfer_batch:
        return f"{model.assumptions.transfer_batch:g}"
    return _("a container") if model.shop.trip_unit == "containers" and model.by_piece else _("the whole lot")


def note_limits(found: Comparison) -> None:
    model = found.model
    if model.shifts is None and (model.pace < 0.99).any():
        note(
            _(
                "Without a calendar, each machine's hours are spread evenly over the period. Lead times are in "
                "calendar time, nights and weekends included."
            )
        )
    if model.shop.outside_steps.any():
        note(
            _(
                "Each outside operation is taken to last {days:g} days. To change that, add --outside-days.",
                days=model.assumptions.outside_days,
            )
        )
    if unsettled := [
        scenario_titles(found)[each.name]
        for each in found.scenarios
        if not (each.outcome.settled or each.outcome.overloaded)
    ]:
        note(
            _(
                "The queues had not settled, so lead times may be longer, in: {names}.",
                names=listing(unsettled),
            )
        )
