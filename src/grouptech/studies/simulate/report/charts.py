"""The pictures of a simulation."""

from collections.abc import Iterator

import numpy as np

from grouptech.core.messages import _
from grouptech.report import Bars, Chart, Plot, Series
from grouptech.shop.clock import DAY
from grouptech.studies.simulate.methods.comparison import Comparison
from grouptech.studies.simulate.methods.outcome import Outcome
from grouptech.studies.simulate.report.tables import family_names

_MOST_MACHINES, _MOST_FAMILIES = 15, 20


def charts(found: Comparison) -> Iterator[Chart]:
    shown = found.plan or found.today
    loads = _loads(shown, _("Load in the plan") if found.plan else _("Load today"))
    if shown.overloaded or found.plan is None:
        yield loads
    if found.plan:
        yield _families(found, found.plan)
        if not shown.overloaded:
            yield loads
    if not shown.overloaded:
        yield _waits(shown)
    if any(each.demand != 1 and not each.outcome.overloaded for each in found.scenarios):
        yield _demand(found)


def _days(hours: float) -> float | None:
    return hours / DAY if np.isfinite(hours) else None


def _families(found: Comparison, plan: Outcome) -> Plot:
    names: dict[int | None, str] = {None: _("All")}
    names.update(list(family_names(found).items())[:_MOST_FAMILIES])
    bare = found.find("bare")
    outcomes = {_("Today"): found.today, _("Plan"): plan} | (
        {_("Plan without gains"): bare.outcome} if bare else {}
    )
    return Plot(
        title=_("Lead time of each family"),
        caption=_("From release to the last operation. A missing bar means an overloaded machine."),
        y_title=_("Calendar days"),
        series=[
            Series(title, list(names.values()), [_days(outcome.lead_time_of(f).mean) for f in names], "bars")
            for title, outcome in outcomes.items()
        ],
    )


def _loads(outcome: Outcome, title: str) -> Bars:
    loads = np.array([load.mean for load in outcome.loads])
    busiest = np.argsort(-loads, kind="stable")[:_MOST_MACHINES]
    return Bars(
        title=title,
        caption=_("The busiest machines, with setups and breakdowns. Queues grow steeply above 85%."),
        names=[outcome.setting.names[n] for n in busiest],
        series={_("Load"): loads[busiest]},
        limit=1,
        percent=True,
    )


def _waits(outcome: Outcome) -> Bars:
    waits = outcome.samples.wait.sum(axis=0) / max(outcome.samples.lots.sum(), 1)
    longest = np.argsort(-waits, kind="stable")[:_MOST_MACHINES]
    return Bars(
        title=_("Where lots wait"),
        caption=_("What each queue adds to the mean lead time of all lots."),
        x_title=_("Calendar hours"),
        names=[outcome.setting.names[n] for n in longest],
        series={_("Wait"): waits[longest]},
    )


def _demand(found: Comparison) -> Plot:
    series = []
    for kind, title in (("today", _("Today")), ("plan", _("Plan"))):
        if levels := sorted(
            (each for each in found.scenarios if each.kind == kind), key=lambda each: each.demand
        ):
            days = [_days(each.outcome.lead_time.mean) for each in levels]
            series.append(Series(title, [f"{each.demand:.0%}" for each in levels], days, "bars"))
    return Plot(
        title=_("Lead time against demand"),
        caption=_("From release to the last operation. A missing bar means an overloaded machine."),
        x_title=_("Demand"),
        y_title=_("Calendar days"),
        series=series,
    )
