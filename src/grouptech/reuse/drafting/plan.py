"""A past plan, with the parts that each of its steps is about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grouptech.messages import _
from grouptech.reuse.drafting.bill import Bill, Part, Reference
from grouptech.reuse.words import STOPS, Phrase, stretches_between, tokens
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
    def words(self) -> Phrase:
        return tokens(self.text)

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
            named = step.parts
            # Unless labels say, a step is about the parts that it brings in, or else the rarest that it names.
            new = [part for part in named if part not in seen]
            rarest = [part for part in named if uses[part] == min(uses[other] for other in named)]
            step.subjects = list(dict.fromkeys(labelled)) or ([] if any(labels) else new or rarest)
            seen.update(named)
        return steps

    @cached_property
    def patterns(self) -> set[Phrase]:
        return {step.pattern for step in self.steps}


def resemblance(one: PlanStep, other: PlanStep) -> float:
    ours, theirs = set(one.pattern), set(other.pattern)
    return len(ours & theirs) / max(len(ours | theirs), 1)
