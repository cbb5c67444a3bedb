"""The projects, appraised under one set of assumptions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grouptech.studies.business_case.assumptions import Assumptions
from grouptech.studies.business_case.methods import money, sensitivity
from grouptech.studies.business_case.methods.projects import NOTHING, PILOT, SOME, WHOLE, Plant, Project
from grouptech.studies.business_case.methods.terms import Term

OPTIONS = {NOTHING: "do nothing", PILOT: "pilot cell", SOME: "paying cells", WHOLE: "whole conversion"}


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

    @cached_property
    def pilots(self) -> list[int]:
        """The best first."""
        merit = self.lines["merit"].value
        return sorted(
            (n for n, project in enumerate(self.projects) if project.kind == PILOT), key=lambda n: -merit[n]
        )

    @cached_property
    def options(self) -> list[int]:
        """Doing nothing, the best pilot, the paying cells and the whole conversion, as far as they exist."""
        larger = [
            n for kind in (SOME, WHOLE) for n, project in enumerate(self.projects) if project.kind == kind
        ]
        return [0, *self.pilots[:1], *larger]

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

    def is_assumed(self, line: str, projects: list[int]) -> bool:
        """Whether an assumed figure is part of this line."""
        return bool(sensitivity.at_work(self.assumptions, [self.projects[n].changes for n in projects], line))

    @cached_property
    def rests_on(self) -> list[str]:
        """The assumed figures that are part of the options' values."""
        return sensitivity.at_work(self.assumptions, [self.projects[n].changes for n in self.options])
