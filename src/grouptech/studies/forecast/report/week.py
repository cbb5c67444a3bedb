"""The tables and sentences on scenarios, remedies and the previous forecast."""

from collections.abc import Sequence
from math import ceil, floor
from typing import Any

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, listing, ngettext, note
from grouptech.shop.clock import DAY, Clock
from grouptech.studies.forecast.inputs.changes import ON_ORDERS, Change
from grouptech.studies.forecast.inputs.previous import Issued
from grouptech.studies.forecast.methods.ensemble import MIDDLE
from grouptech.studies.forecast.methods.planning.remedies import Remedies
from grouptech.studies.forecast.methods.planning.scorecard import score
from grouptech.studies.forecast.methods.planning.trials import Estimate, Outcome, Trials
from grouptech.studies.forecast.report.orders import OrderLists
from grouptech.studies.forecast.report.reasons import duration

Tables = dict[str, pl.DataFrame]
_NOTICEABLE = 0.25
"""Of a day."""
_LISTS = dict.fromkeys(("changes", "rescued", "made_late", "stopped"), pl.List(pl.String))


def described(change: Change, clock: Clock, now: float) -> str:
    start, end = clock.text(change.start), clock.text(change.end)
    words = {
        "order": change.order,
        "machine": change.resource or _("the whole shop"),
        "start": start,
        "end": end,
    }
    if change.action == "overtime" and change.whole_days:
        words |= {"start": start[:10], "end": clock.text(change.end - 1)[:10]}
    elif change.action == "overtime" and start[:10] == end[:10]:
        words["end"] = end[11:]
    what = {
        "expedite": _("Expedite {order}", **words),
        "cancel": _("Cancel {order}", **words),
        "hold": _("Hold {order}", **words),
        "down": _("Stop {machine}", **words),
        "overtime": _("Overtime for {machine}", **words),
        "add-machine": _("Add one more {machine}", **words),
    }[change.action]
    later = change.start > now or change.action == "overtime"
    if change.daily:
        what = _(
            "{change}, {opens} to {closes} each day,",
            change=what,
            opens=clock.text(change.daily[0])[11:],
            closes=end[11:],
        )
    if change.end == np.inf:
        return _("{change} from {start}", change=what, **words) if later else what
    if not later:
        return _("{change} until {end}", change=what, **words)
    if words["start"] == words["end"]:
        return _("{change} on {start}", change=what, **words)
    return _("{change} from {start} to {end}", change=what, **words)


def _effects(outcome: Outcome, values: Floats | None = None) -> dict[str, Any]:
    def ranged(name: str, estimate: Estimate) -> dict[str, float]:
        return {
            name + end: round(amount, 2) + 0.0
            for end, amount in zip(("", "_low", "_high"), estimate, strict=True)
        }

    found: dict[str, Any] = {} if values is None else ranged("value_saved", outcome.late_saved(values))
    if np.isfinite(outcome.trials.due).any():
        found |= {"late_orders": int(np.sum(outcome.chances[~outcome.stopped] >= 0.5))}
        found |= ranged("late_saved", outcome.late_saved())
    found |= {"rescued": outcome.rescued, "made_late": outcome.made_late}
    return (
        found
        | ranged("days_gained", outcome.days_gained)
        | {"days_lost": round(-outcome.days.clip(max=0).sum(), 2) + 0.0}
    )


def _frame(rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    lists = {name: kind for name, kind in _LISTS.items() if rows and name in rows[0]}
    ranges = pl.selectors.ends_with("_low", "_high")
    return pl.DataFrame(rows, schema_overrides=lists, infer_schema_length=None).select(~ranges, ranges)


def _summary(name: str, outcome: Outcome) -> dict[str, Any]:
    clock, now = outcome.trials.traffic.history.clock, outcome.trials.now
    return (
        {"name": name}
        | _effects(outcome)
        | {"changes": [described(change, clock, now) for change in outcome.changes]}
        | {"stopped": outcome.forecast.orders.filter(outcome.stopped).to_list()}
    )


def scenario_tables(outcomes: dict[str, Outcome]) -> Tables:
    if not outcomes:
        return {}
    if idle := [
        name for name, outcome in outcomes.items() if not outcome.days.any() and not outcome.stopped.any()
    ]:
        note(_("These scenarios move no date: {names}.", names=listing(idle)))
    moved = [
        moved_orders(outcome).select(pl.lit(name).alias("name"), pl.all())
        for name, outcome in outcomes.items()
    ]
    return {
        "scenarios": _frame([_summary(name, outcome) for name, outcome in outcomes.items()]),
        "moved_orders": pl.concat(moved),
    }


def moved_orders(outcome: Outcome) -> pl.DataFrame:
    """Those that are rescued or made late, and then the others that move, the furthest first."""
    trials = outcome.trials
    history, order = trials.traffic.history, pl.col("order")
    old, new = (forecast.hours[:, MIDDLE] for forecast in (trials.forecast, outcome.forecast))
    days, replays = (old - new) / DAY, (outcome.before - outcome.after) / DAY
    low, high = np.quantile(replays, [0.1, 0.9], axis=1)
    moved = outcome.forecast.orders.to_frame().with_columns(
        effect=pl.when(order.is_in(outcome.rescued))
        .then(pl.lit("rescued"))
        .when(order.is_in(outcome.made_late))
        .then(pl.lit("made late")),
        due=history.clock.moments(trials.due),
        finish_before=history.clock.moments(trials.now + old),
        finish_after=history.clock.moments(np.where(new <= history.horizon, trials.now + new, np.nan)),
        days_gained=days.round(1),
        days_gained_low=np.minimum(low, days).round(1),
        days_gained_high=np.maximum(high, days).round(1),
        chance_before=pl.Series(trials.chances, nan_to_null=True),
        chance_after=pl.Series(outcome.chances, nan_to_null=True),
    )
    moved = moved.filter(pl.col("effect").is_not_null() | pl.lit(np.abs(days) >= _NOTICEABLE), trials.listed)
    moved = moved.sort(pl.col("effect").is_null(), -pl.col("days_gained").abs(), maintain_order=True)
    return (
        moved
        if np.isfinite(trials.due).any()
        else moved.drop("effect", "due", "chance_before", "chance_after")
    )


def scenario_records(outcomes: dict[str, Outcome], lists: OrderLists) -> list[dict[str, Any]]:
    return [
        _summary(name, outcome)
        | {"replay_trusted": outcome.trials.model.trusts_replay, "orders": _orders(outcome, lists)}
        for name, outcome in outcomes.items()
    ]


def _orders(outcome: Outcome, lists: OrderLists) -> pl.DataFrame:
    """As in the forecast itself, a cancelled order is gone, and one on hold with no end has no date."""
    orders = lists.of(outcome.forecast)
    stopped = pl.col("order").is_in(outcome.forecast.orders.filter(outcome.stopped).implode())
    cancelled = [change.order for change in outcome.changes if change.action == "cancel"]
    held = orders.filter(stopped, ~pl.col("order").is_in(cancelled)).select(
        pl.col("^(order|due|part|customer|value|last_operation|stalled)$"),
        state=pl.lit("on hold"),
        reasons=pl.lit([_("It is on hold")]),
    )
    return pl.concat([orders.filter(~stopped), held], how="diagonal_relaxed")


def remedy_tables(trials: Trials, remedies: Remedies | None) -> Tables:
    if remedies is None:
        return {}
    clock = trials.traffic.history.clock
    note(ngettext("{count} remedy was tried.", "{count:,} remedies were tried.", remedies.tried))
    if not np.isfinite(trials.due).any():
        note(_("No order has a due date, so the remedies are ranked by the days that all orders gain."))

    def table(outcomes: list[Outcome]) -> pl.DataFrame:
        changes = [outcome.changes[-1] for outcome in outcomes]
        rows = [
            {"name": described(change, clock, trials.now)} | _effects(outcome, remedies.values)
            for change, outcome in zip(changes, outcomes, strict=True)
        ]
        texts = (
            pl.Series(name, [getattr(c, name) for c in changes], pl.String)
            for name in ("action", "order", "resource")
        )
        moments = (
            clock.moments(np.array([getattr(c, name) for c in changes], float)).alias(name)
            for name in ("start", "end")
        )
        return pl.DataFrame([*_frame(rows), *texts, *moments])

    return {
        "remedies": table(remedies.ranked),
        "remedy_set": table(remedies.together * (len(remedies.together) > 1)),
    }


def score_tables(trials: Trials, issued: Issued | None) -> Tables:
    if issued is None:
        return {}
    (card, misses), clock = score(issued, trials.traffic), trials.traffic.history.clock
    misses = misses.with_columns(
        clock.moments(misses[name].to_numpy()).alias(name) for name in ("finish", "due", "actual")
    )
    return {"scorecard": card, "misses": misses}


def note_doubts(trials: Trials) -> str:
    """Note the orders that the replay leaves out. Returns a warning if it has not earned trust, or else nothing."""
    if len(names := trials.unplayed):
        note(
            _(
                "These orders have no route or have stalled, so only their own holds and the whole shop's hours "
                "move their dates: {names}.",
                names=listing(names),
            )
        )
    return "" if trials.replay is None or trials.model.trusts_replay else replay_verdict(trials)


def replay_verdict(trials: Trials) -> str:
    if (errors := trials.model.replay_errors) is None:
        return _(
            "Changes are measured by a replay of the shop that could not be tested on this log's past: take them as rough."
        )
    replay, best = map(duration, errors)
    if trials.model.trusts_replay:
        return _(
            "Changes are measured by replaying the shop, which was off by {replay} on average in the past.",
            replay=replay,
        )
    return _(
        "Changes are measured by a replay of the shop that has not earned trust: it was off by {replay} in the past, "
        "against {best} for the best method. Take them as rough.",
        replay=replay,
        best=best,
    )


def worst_first(scenarios: pl.DataFrame) -> pl.DataFrame:
    return scenarios.sort(pl.col("^(late_saved|days_gained)$"), maintain_order=True)


def _telling(scenarios: pl.DataFrame) -> pl.DataFrame:
    """Up to three, with the best and the worst, since the recommendation names one of those."""
    names = pl.concat([worst_first(scenarios)["name"].gather([0, -1]), scenarios["name"]])
    return scenarios.filter(pl.col("name").is_in(names.unique(maintain_order=True).head(3).implode()))


def week_sentences(tables: Tables) -> list[str]:
    found = []
    for row in _telling(tables["scenarios"]).iter_rows(named=True) if "scenarios" in tables else ():
        found.append(_("{name}: {effect}.", name=row["name"], effect=effect(row)))
    if "remedies" in tables:
        rows = tables["remedies"].to_dicts()
        at_hand = [row for row in rows if row["action"] != "add-machine"]
        free = [row for row in rows if row["action"] in ON_ORDERS]
        best = {row["name"]: row for row in [*at_hand[:1], *rows[:1], *free[:1]]}.values()
        found += [_("{name}: {effect}.", name=row["name"], effect=effect(row)) for row in best] or [
            _("No remedy that was tried helps.")
        ]
    if "scorecard" in tables:
        found.append(score_sentence(tables["scorecard"]))
    return found


def effect(row: dict[str, Any]) -> str:
    if abs(row.get("late_saved", 0)) < 0.05:
        days = row["days_gained"]
        gain = _("orders gain {days:,.1f} days in all", days=days)
        return gain if days >= 0 else _("orders lose {days:,.1f} days in all", days=-days)
    saved, low, high = (row[f"late_saved{end}"] for end in ("", "_low", "_high"))
    count, (low, high) = round(abs(saved), 1), (low, high) if saved > 0 else (-high, -low)
    words = (
        _("about {count:.1f} fewer orders are late", count=count)
        if saved > 0
        else _("about {count:.1f} more orders are late", count=count)
    )
    # Whole orders, and never rounded so that the range leaves out its own mean.
    low, high = min(round(low), floor(count)), max(round(high), ceil(count))
    return words if low == high else _("{effect} ({low} to {high})", effect=words, low=low, high=high)


def score_sentence(card: pl.DataFrame) -> str:
    rows = {row["dates"]: row for row in card.iter_rows(named=True) if row["error_days"] is not None}
    if "forecast" not in rows:
        return _("No order of the previous forecast has finished yet.")
    ours, theirs = duration(rows["forecast"]["error_days"] * DAY), rows.get("erp") or rows.get("due")
    if theirs is None:
        return _("The previous forecast was off by {ours} on average.", ours=ours)
    errors = {"ours": ours, "theirs": duration(theirs["error_days"] * DAY)}
    if "erp" in rows:
        return _(
            "The previous forecast was off by {ours} on average, and the ERP's dates by {theirs}.", **errors
        )
    return _("The previous forecast was off by {ours} on average, and the due dates by {theirs}.", **errors)
