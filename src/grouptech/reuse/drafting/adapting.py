"""Adapting the closest plan: substitute what was replaced, drop what is absent, borrow what is new."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache

from grouptech.messages import _, listing
from grouptech.reuse.drafting.bill import Bill, Part, replacements
from grouptech.reuse.drafting.plan import Plan, PlanStep, resemblance
from grouptech.reuse.drafting.rewriting import DraftStep, counts_in, rewritten, values_in
from grouptech.running import check_cancelled

_SAME_STEP = 0.7


@dataclass
class Draft:
    base: Plan
    similarity: float
    steps: list[DraftStep] = field(default_factory=list)
    dropped: list[DraftStep] = field(default_factory=list)
    uncovered: list[Part] = field(default_factory=list)
    """New parts for which no past plan has a step."""


class Drafter:
    """`plans` are the past plans to draw on: first the one to start from, then the others, closest first."""

    def __init__(self, bill: Bill, plans: Mapping[Plan, float]) -> None:
        self._bill, self._plans, self._similarity = bill, list(plans), plans
        self._counterparts = cache(self._find_counterparts)

    def draft(self) -> Draft:
        base = self._plans[0]
        draft = Draft(base, self._similarity[base])
        for step, absent in zip(base.steps, self._needless(base), strict=True):
            check_cancelled()
            if absent:
                reason = _("The new bill has no {parts}.", parts=listing(map(str, absent)))
                draft.dropped.append(DraftStep(step, step.text, step.row["tools"], None, "dropped", [reason]))
            else:
                draft.steps.append(self._adapted(step, base))
        covered = set(self._counterparts(base).values())
        for part in self._bill.parts.values():
            check_cancelled()
            if part not in covered and not self._borrow(part, draft, covered):
                draft.uncovered.append(part)
        draft.uncovered = [part for part in draft.uncovered if part not in covered]
        return draft

    def _find_counterparts(self, plan: Plan) -> dict[Part, Part]:
        """For each part of a past bill, the same part or its replacement in the new bill."""
        same = {part: self._bill.parts[key] for key, part in plan.bill.parts.items() if part in self._bill}
        return same | replacements(plan.bill, self._bill)

    def _needless(self, plan: Plan) -> list[list[Part]]:
        """For each step, the absent parts that it is there for; none if the step is still needed."""
        counterparts = self._counterparts(plan)
        absent = [part for part in plan.bill.parts.values() if part not in counterparts]
        found = []
        for step in plan.steps:
            if step.subjects:
                found.append(step.subjects if counterparts.keys().isdisjoint(step.subjects) else [])
            else:
                found.append([part for part in absent if self._goes_with(step, part, plan)])
        return found

    def _goes_with(self, step: PlanStep, part: Part, plan: Plan) -> bool:
        """Whether a step that names no part, such as a leak test, comes and goes with this part."""
        if step.parts == [part]:
            return True
        having = [other for other in self._plans if step.pattern in other.patterns]
        holding = [other for other in self._plans if part.kind in other.bill.kinds]
        # Only plans that are otherwise alike show that the part makes the difference.
        contrast = any(
            other not in holding and len(other.patterns & plan.patterns) > len(plan.patterns) / 2
            for other in self._plans
        )
        return contrast and len(having) > 1 and having == holding

    def _adapted(self, step: PlanStep, plan: Plan) -> DraftStep:
        """The step for the new bill. A past step that was written for these very parts beats a rewritten one."""
        counterparts = self._counterparts(plan)
        wanted = {counterparts[part].key for part in step.parts if part in counterparts}
        drafted = self._rewritten(step, plan)
        if wanted == {part.key for part in step.parts}:
            return drafted
        new = wanted - {part.key for part in step.parts}
        for other in self._plans:
            if new and new <= other.bill.parts.keys():
                for precedent in other.steps:
                    if {part.key for part in precedent.parts} == wanted and resemblance(
                        step, precedent
                    ) >= _SAME_STEP:
                        return self._in_place_of(drafted, precedent, other)
        return drafted

    def _in_place_of(self, drafted: DraftStep, precedent: PlanStep, plan: Plan) -> DraftStep:
        better = self._rewritten(precedent, plan)
        better.origin, better.change = drafted.origin, "substituted"
        better.details = [*drafted.details, _("Worded as in {source}.", source=precedent.source)]
        old, new = values_in(drafted.origin), values_in(precedent)
        if old != new:
            better.review.append(
                _(
                    "Confirm {values}, taken from {source} in place of {old}.",
                    values=listing(new) or "-",
                    source=precedent.source,
                    old=listing(old) or "-",
                )
            )
        elif old:
            better.review.append(
                _("Confirm {values}, as in {source}.", values=listing(new), source=precedent.source)
            )
        return better

    def _rewritten(self, step: PlanStep, plan: Plan) -> DraftStep:
        counterparts = self._counterparts(plan)
        # A count can be updated only if it is the bill's own, and not shared out among several steps.
        whole = [
            part
            for part in step.parts
            if part in counterparts
            and counterparts[part].quantity != part.quantity
            and all(
                count == part.quantity for other in plan.steps for count in counts_in(other, part).values()
            )
        ]
        drafted = rewritten(step, counterparts, whole)
        if absent := [part for part in step.parts if part not in counterparts]:
            drafted.review.append(_("The new bill has no {parts}.", parts=listing(map(str, absent))))
        return drafted

    def _borrow(self, part: Part, draft: Draft, covered: set[Part]) -> bool:
        """Insert the steps that the closest plan with this part, or else with one like it, has for it."""
        exact = [plan for plan in self._plans[1:] if part in plan.bill]
        similar = [plan for plan in self._plans[1:] if part not in plan.bill and part.kind in plan.bill.kinds]
        for plan in exact + similar:
            counterparts = self._counterparts(plan)
            theirs = [old for old, new in counterparts.items() if new == part]
            if steps := [step for old in theirs for step in plan.steps if self._is_for(step, old, plan)]:
                for step in steps:
                    self._insert(step, plan, part, draft)
                    covered.update(counterparts[old] for old in step.subjects if old in counterparts)
                return True
        return False

    def _is_for(self, step: PlanStep, part: Part, plan: Plan) -> bool:
        return part in step.subjects if step.subjects else self._goes_with(step, part, plan)

    def _insert(self, step: PlanStep, plan: Plan, part: Part, draft: Draft) -> None:
        """Put a borrowed step after the step that it follows in its own plan."""
        position = plan.steps.index(step)
        patterns = [drafted.origin.pattern for drafted in draft.steps]
        blocks = SequenceMatcher(
            None, [other.pattern for other in plan.steps], patterns, False
        ).get_matching_blocks()
        places = {first + offset: ours + offset for first, ours, size in blocks for offset in range(size)}
        if position in places and step.parts == draft.steps[places[position]].origin.parts:
            return
        borrowed = self._adapted(step, plan)
        borrowed.change = "borrowed"
        borrowed.details.insert(0, _("For the new part {part}.", part=part))
        # The step may be the draft's own with one more part in it, such as a washer under its screws.
        for place, drafted in enumerate(draft.steps):
            ours = {self._counterparts(draft.base).get(old) for old in drafted.origin.parts} - {None}
            theirs = {self._counterparts(plan).get(old) for old in step.parts}
            if drafted.text == borrowed.text:
                return
            if (
                set(step.subjects)
                and ours
                and ours < theirs
                and drafted.origin.subjects
                and resemblance(step, drafted.origin) >= 0.6
                and {self._counterparts(draft.base).get(old) for old in drafted.origin.subjects}
                <= {self._counterparts(plan).get(old) for old in step.subjects}
            ):
                draft.steps[place] = borrowed
                return
        earlier = [theirs for theirs in places if theirs < position]
        later = [theirs for theirs in places if theirs > position]
        if earlier:
            place = places[max(earlier)] + 1
        else:
            place = places[min(later)] if later else round(len(draft.steps) * position / len(plan.steps))
        draft.steps.insert(place, borrowed)
