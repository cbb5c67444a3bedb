"""The answer in a few sentences, and the page that it is decided from."""

import numpy as np

from grouptech.core.messages import _, listing, sentences
from grouptech.report import Decision, KeyFigure, Metric
from grouptech.shop.clock import DAY
from grouptech.studies.simulate.methods.comparison import Comparison
from grouptech.studies.simulate.methods.outcome import Outcome
from grouptech.studies.simulate.report.tables import family_names
from grouptech.studies.simulate.report.trust import trust
from grouptech.studies.simulate.report.words import duration, overloads

_WORTH_SAYING = 0.03
"""A smaller change in lead time is no reason to move a machine."""


def metrics(found: Comparison) -> dict[str, Metric]:
    today, plan = found.today, found.plan
    figures = {"lead_time_today_days": today.lead_time.mean / DAY, "wip_today": today.wip.mean}
    if plan:
        figures |= {
            "lead_time_plan_days": plan.lead_time.mean / DAY,
            "wip_plan": plan.wip.mean,
            "lead_time_change": plan.lead_time.mean / today.lead_time.mean - 1,
        }
    if found.checks:
        figures["log_error"] = found.checks[0].error
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}


def headline(found: Comparison) -> str:
    return sentences(
        _checked(found), _lead_times(found), _pools(found), _slower_families(found), _more_demand(found)
    )


def decision(found: Comparison) -> Decision:
    shown = found.find("plan") or found.scenarios[0]
    now, then = (
        _figures(found, found.today, found.scenarios[0].operators),
        _figures(found, shown.outcome, shown.operators),
    )
    figures = [
        KeyFigure(title, then[title], _("today {value}", value=now[title]) if found.plan else "")
        for title in now
    ]
    return Decision(_recommendation(found), figures, trust(found))


def _figures(found: Comparison, outcome: Outcome, operators: int | None) -> dict[str, str]:
    stuck = bool(outcome.overloaded)
    return {
        _("Lead time"): _("overloaded") if stuck else duration(outcome.lead_time.mean, found),
        _("Lots in progress"): _("overloaded") if stuck else _lots(outcome),
        _("Load of the busiest machine"): f"{outcome.peak_load:.0%}",
        _("Operators needed at a time"): _("overloaded") if operators is None else f"{operators:,}",
    }


def _lots(outcome: Outcome) -> str:
    return format(outcome.wip.mean, ",.0f" if outcome.wip.mean >= 20 else ".1f")


def _direction(plan: Outcome, today: Outcome, family: int | None = None) -> int:
    """-1 if the plan is clearly quicker, 1 if it is clearly slower."""
    change = plan.change_from(today, family)
    clear = abs(change.mean) > max(change.half, _WORTH_SAYING * today.lead_time_of(family).mean)
    return int(np.sign(change.mean)) if clear else 0


def _recommendation(found: Comparison) -> str:
    today, plan, bare = found.today, found.plan, found.find("bare")
    if found.checks and not found.checks[0].holds:
        return _("Bring the model into line with the log before you rely on it.")
    if today.overloaded and (plan is None or plan.overloaded):
        return _("Relieve {names}: the shop cannot make this demand.", names=listing(today.overloaded, 3))
    if plan and plan.overloaded:
        return _("Do not build this plan as it is: relieve {names} first.", names=listing(plan.overloaded, 3))
    if plan is None:
        longest = today.setting.names[int(today.samples.wait.sum(axis=0).argmax())]
        waits = today.samples.wait.sum() > _WORTH_SAYING * today.samples.lead.sum()
        return (
            _("To shorten lead time, begin at {name}.", name=longest)
            if waits
            else _("Lots hardly queue here.")
        )
    if today.overloaded:
        return _("The plan makes a demand that today's shop cannot.")
    if (direction := _direction(plan, today)) > 0:
        return _("Do not build this plan for lead time: it is slower than today.")
    if direction == 0:
        return _("Do not count on this plan for a shorter lead time.")
    if bare and (bare.outcome.overloaded or _direction(bare.outcome, today) >= 0):
        return _("The plan shortens lead time, if its cells make the gains that are assumed.")
    if found.bought:
        return _("The plan shortens lead time, with the machines that it adds.")
    return _("The plan shortens lead time.")


def _checked(found: Comparison) -> str:
    if not found.checks:
        return ""
    check = found.checks[0]
    logged = duration(check.logged.mean, found)
    if np.isnan(check.simulated):
        return _("The log's orders took {logged}, but the model of today is overloaded.", logged=logged)
    facts = {"logged": logged, "simulated": duration(check.simulated, found), "error": check.error}
    if check.holds:
        return _("The model reproduces the log: {simulated} against {logged} ({error:+.0%}).", **facts)
    return _("The model does not reproduce the log: {simulated} against {logged} ({error:+.0%}).", **facts)


def _lead_times(found: Comparison) -> str:
    today, plan = found.today, found.plan
    if plan and not (plan.overloaded or today.overloaded):
        return _(
            "Lead time goes from {before} today to {after} in the plan ({change:+.0%}), and work in progress from "
            "{lots_before} lots to {lots_after}.",
            before=duration(today.lead_time.mean, found),
            after=duration(plan.lead_time.mean, found),
            change=round(plan.lead_time.mean / today.lead_time.mean - 1, 2) + 0,
            lots_before=_lots(today),
            lots_after=_lots(plan),
        )
    now = (
        _("Today the queue grows without end at {names}.", names=overloads(today))
        if today.overloaded
        else _(
            "Today a lot takes {time}, and {lots} lots are in progress.",
            time=duration(today.lead_time.mean, found),
            lots=_lots(today),
        )
    )
    if plan is None:
        return now
    if plan.overloaded:
        return sentences(now, _("In the plan the queue grows without end at {names}.", names=overloads(plan)))
    return sentences(now, _("In the plan a lot takes {time}.", time=duration(plan.lead_time.mean, found)))


def _pools(found: Comparison) -> str:
    names = [found.model.shop.machines[split.machine] for split in found.splits if split.longer]
    return _("Splitting the pool lengthens the queues at {names}.", names=listing(names, 4)) if names else ""


def _slower_families(found: Comparison) -> str:
    today, plan = found.today, found.plan
    if plan is None or _direction(plan, today) > 0:
        return ""
    names = [name for family, name in family_names(found).items() if _direction(plan, today, family) > 0]
    return _("The parts of {names} take longer than today.", names=listing(names, 4)) if names else ""


def _more_demand(found: Comparison) -> str:
    most = max(each.demand for each in found.scenarios)
    today, plan = (found.find(kind, most) for kind in ("today", "plan"))
    if most == 1 or today is None or (found.plan or found.today).overloaded:
        return ""

    def state(outcome: Outcome) -> str:
        if outcome.overloaded:
            return _("overloads {names}", names=listing(outcome.overloaded, 2))
        return _("takes {time}", time=duration(outcome.lead_time.mean, found))

    if plan is None:
        return _("With {more:.0%} more demand, the shop {today}.", more=most - 1, today=state(today.outcome))
    return _(
        "With {more:.0%} more demand, the plan {plan}, and today's shop {today}.",
        more=most - 1,
        plan=state(plan.outcome),
        today=state(today.outcome),
    )
