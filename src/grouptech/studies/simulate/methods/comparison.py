"""Today's shop beside the plan, at the usual demand and at more and less."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from grouptech.shop.plans.reader import SavedPlan
from grouptech.studies.simulate.inputs.history import History
from grouptech.studies.simulate.inputs.model import Model
from grouptech.studies.simulate.methods.experiment import play_settings
from grouptech.studies.simulate.methods.outcome import Estimate, Outcome
from grouptech.studies.simulate.methods.setting import Setting
from grouptech.studies.simulate.methods.staffing import Team, teams_of
from grouptech.studies.simulate.methods.validation import Check, checks_of

Kind = Literal["today", "plan", "bare"]
_ROUGHER = 3
"""How much wider the intervals may be at another demand."""


class Scenario(NamedTuple):
    kind: Kind
    outcome: Outcome
    teams: list[Team]

    @property
    def demand(self) -> float:
        return self.outcome.trial.demand

    @property
    def name(self) -> str:
        name = "plan without gains" if self.kind == "bare" else self.kind
        return name if self.demand == 1 else f"{name} {self.demand - 1:+.0%}"

    @property
    def operators(self) -> int | None:
        needed = [team.needed for team in self.teams if team.needed is not None]
        return sum(needed) if len(needed) == len(self.teams) > 0 else None


class Split(NamedTuple):
    """A machine whose copies serve more queues in the plan than today. The waits are of one visit."""

    machine: int
    queues: int
    today: float
    plan: float
    longer: bool


@dataclass(frozen=True)
class Comparison:
    model: Model
    scenarios: list[Scenario]
    """Today first, and then the plan."""
    precision: float
    history: History | None

    def find(self, kind: Kind, demand: float = 1.0) -> Scenario | None:
        return next((each for each in self.scenarios if (each.kind, each.demand) == (kind, demand)), None)

    @property
    def today(self) -> Outcome:
        return self.scenarios[0].outcome

    @property
    def plan(self) -> Outcome | None:
        found = self.find("plan")
        return found.outcome if found else None

    @property
    def bought(self) -> list[str]:
        """The machines of which the plan has more copies than today."""
        now, then = (each.setting.plan.copies.sum(axis=1) for each in (self.today, self.plan or self.today))
        return self.model.shop.named(then > now)

    @cached_property
    def checks(self) -> list[Check]:
        return checks_of(self.history, self.today) if self.history else []

    @cached_property
    def splits(self) -> list[Split]:
        """The longest waits first."""
        if self.plan is None:
            return []
        splits = []
        for machine in range(len(self.model.shop.machines)):
            was, now = (
                (o.setting.plan.stations.machine == machine) & (o.setting.visits > 0)
                for o in (self.today, self.plan)
            )
            if now.sum() > was.sum() > 0:
                before, after = self.today.waits(was), self.plan.waits(now)
                newly_stuck = self.plan.trial.stuck[now].any() and not self.today.trial.stuck[was].any()
                longer = bool(newly_stuck or Estimate.of(after - before).low > 0)
                splits.append(Split(machine, int(now.sum()), before.mean(), after.mean(), longer))
        return sorted(splits, key=lambda split: (not split.longer, -np.nan_to_num(split.plan, nan=np.inf)))


def compare(
    model: Model,
    current: SavedPlan | None,
    planned: SavedPlan | None,
    history: History | None,
    *,
    swing: float,
    precision: float,
    seed: int,
) -> Comparison:
    """The plan's families shorten setups in today's shop too, wherever two lots of one happen to meet."""
    families = planned.plan.families if planned else np.full(len(model.shop.parts), -1)
    today = Setting.of(model, current and current.plan, families, current.names if current else ())
    settings: dict[Kind, Setting] = {"today": today}
    if planned:
        plan = Setting.of(model, planned.plan, families, planned.names)
        settings = {
            "today": replace(today, other_cells=plan.cells),
            "plan": replace(plan, other_cells=today.cells),
            "bare": replace(plan, other_cells=today.cells, bare=True),
        }
        if not _gains(settings["plan"], settings["bare"]):
            del settings["bare"]
    scenarios = []
    for demand in (1.0, 1 + swing, 1 - swing) if swing else (1.0,):
        outcomes = play_settings(
            list(settings.values()), demand, seed, precision * (1 if demand == 1 else _ROUGHER)
        )
        scenarios += [
            Scenario(kind, outcome, [] if kind == "bare" else teams_of(outcome, seed))
            for kind, outcome in zip(settings, outcomes, strict=True)
        ]
        settings.pop("bare", None)
    return Comparison(model, scenarios, precision, history)


def _gains(plan: Setting, bare: Setting) -> bool:
    """Whether any assumption works for the cells."""
    pairs = [(plan.setups, bare.setups), *zip(plan.tasks[-2:], bare.tasks[-2:], strict=True)]
    return not all(np.allclose(one, other) for one, other in pairs)
