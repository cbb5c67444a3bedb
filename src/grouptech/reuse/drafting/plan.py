"""A past plan, with the parts that each of its steps is about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grouptech.messages import _
from grouptech.reuse.drafting.bill import Bill, Part, Reference
from grouptech.reuse.words import STOPS, Phrase, receives, stretches_between
from grouptech.tables.instructions import items_of


@dataclass(eq=False)
class PlanStep:
    row: Mapping[str, Any]
    references: list[Reference]
    subjects: list[Part]
    """The parts that the step is there for: without them it would not be needed."""

    @property
    def text(self) -> str:
        return str(self.row["text"])

    @property
    def parts(self) -> list[Part]:
        return list(dict.fromkeys([*self.subjects, *(reference.part for reference in self.references)]))

    @cached_property
    def pattern(self) -> Phrase:
        """The wording without parts and numbers: the same for a step in each size of a product."""
        stretches = stretches_between(self.text, self.references)
        words = (word for stretch in stretches for word in stretch if word.isalpha() and word not in STOPS)
        return (*words, *sorted({part.called.noun for part in self.parts}))

    @property
    def source(self) -> str:
        return _("{assembly}, step {step}", assembly=self.row["assembly"], step=self.row["step"])


@dataclass(eq=False)
class Plan:
    name: str
    bill: Bill
    rows: Sequence[Mapping[str, Any]]

    @cached_property
    def steps(self) -> list[PlanStep]:
        steps = [PlanStep(row, self.bill.references(row["text"]), []) for row in self.rows]
        labels = [
            [part for label in items_of(row["parts"]) for part in self.bill.labelled(label)]
            for row in self.rows
        ]
        uses = Counter(part for step in steps for part in step.parts)
        seen: set[Part] = set()
        for step, labelled in zip(steps, labels, strict=True):
            # Unless labels say, a step is about the parts that it brings in, or else the rarest that it names.
            bases = {place.part for place in step.references if receives(step.text, place.start)}
            named = [part for part in step.parts if part not in bases] or step.parts
            new = [part for part in named if part not in seen]
            rarest = [part for part in named if uses[part] == min(uses[other] for other in named)]
            step.subjects = list(dict.fromkeys(labelled)) or ([] if any(labels) else new or rarest)
            seen.update(step.parts)
        return steps

    @cached_property
    def patterns(self) -> set[Phrase]:
        return {step.pattern for step in self.steps}

    def is_like(self, other: "Plan") -> bool:
        return len(self.patterns & other.patterns) > len(other.patterns) / 3

    def beside(self, place: int) -> tuple[list[Part], list[Part]]:
        """The subjects of the nearest steps before and after this one that have any."""
        before = next((step.subjects for step in reversed(self.steps[:place]) if step.subjects), [])
        return before, next((step.subjects for step in self.steps[place + 1 :] if step.subjects), [])

    def is_only_step_for(self, step: PlanStep) -> bool:
        return sum(other.subjects == step.subjects for other in self.steps) == 1


def resemblance(one: PlanStep, other: PlanStep) -> float:
    ours, theirs = set(one.pattern), set(other.pattern)
    return len(ours & theirs) / max(len(ours | theirs), 1)
