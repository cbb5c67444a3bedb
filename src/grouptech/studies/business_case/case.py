"""The projects, appraised under one set of assumptions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grouptech.studies.business_case.assumptions import ITEMS, Assumptions
from grouptech.studies.business_case.methods import money, sensitivity
from grouptech.studies.business_case.methods.projects import NOTHING, PILOT, SOME, WHOLE, Plant, Project
from grouptech.studies.business_case.methods.terms import Term

OPTIONS = {NOTHING: "do nothing", PILOT: "pilot cell", SOME: "partial conversion", WHOLE: "whole conversion"}


@dataclass(frozen=True)
class Case:
    """A project is known by its place in `projects`."""

    plant: Plant
    projects: list[Project]
    assumptions: Assumptions

    @cached_property
    def lines(self) -> dict[str, Term]:
        return money.appraise(self.assumptions.values, [project.changes for project in self.projects])

    def amount(self, line: str, project: int) -> float:
        # Adding 0 turns -0.0 into 0.0.
        return float(self.lines[line].value[project]) + 0.0

    def payback(self, project: int) -> float | None:
        return money.payback(self.amount("investment", project), self.amount("annual_saving", project))

    @cached_property
    def recommended(self) -> int:
        return int(money.best(self.lines))

    def ranked(self, kind: int) -> list[int]:
        """The projects of one kind, the best first."""
        merit = self.lines["merit"].value
        return sorted(
            (n for n, project in enumerate(self.projects) if project.kind == kind), key=lambda n: -merit[n]
        )

    @cached_property
    def options(self) -> list[int]:
        """The best project of each kind."""
        return [n for kind in OPTIONS for n in self.ranked(kind)[:1]]

    @cached_property
    def subject(self) -> int:
        """The project to talk about: the recommended one, or else that which comes nearest."""
        return self.recommended or max(self.options[1:], key=lambda n: self.amount("merit", n), default=0)

    @cached_property
    def switches(self) -> list[sensitivity.Switch]:
        kinds = np.array([project.kind for project in self.projects])
        return sensitivity.switches(self.assumptions, [project.changes for project in self.projects], kinds)

    @cached_property
    def thresholds(self) -> dict[str, sensitivity.Switch]:
        """For each assumption, where the subject starts or stops being better than doing nothing."""
        pair = [self.projects[number].changes for number in (0, self.subject)]
        return {switch.key: switch for switch in sensitivity.switches(self.assumptions, pair, np.arange(2))}

    @cached_property
    def open_figures(self) -> list[str]:
        """The assumed figures of which an ordinary value would turn the answer, the likeliest first."""
        values, near = self.assumptions.values, [*self.thresholds.values(), *self.switches]
        keys = dict.fromkeys(switch.key for switch in near if switch.distance < 1)
        return [
            key for key in keys if key in self.assumptions.assumed and (values[key] or not ITEMS[key].adds_up)
        ]

    @cached_property
    def rests_on(self) -> list[str]:
        """The assumed figures that count. One of 0 does where the answer hangs on it, or could turn on it."""
        assumed, values = self.assumptions.assumed, self.assumptions.values
        hinge = [switch.key for switch in self.switches[:1] if switch.key in assumed]
        amounts = self._at_work([key for key in ITEMS if key in assumed and values[key]], "npv", self.options)
        return list(dict.fromkeys([*hinge, *amounts, *self.open_figures]))

    def assumed_in(self, line: str, projects: list[int]) -> list[str]:
        """Those of them that are part of this line."""
        return self._at_work(self.rests_on, line, projects)

    def _at_work(self, keys: list[str], line: str, projects: list[int]) -> list[str]:
        changes = [self.projects[n].changes for n in projects]
        return sensitivity.at_work(self.assumptions.values, keys, changes, line)
