"""What people read for the tables, columns and metrics of the case library's results."""

from grouptech.core.messages import _
from grouptech.report import Label


def labels() -> dict[str, Label]:
    return _library_labels() | _similarity_labels() | _rule_labels() | _step_labels()


def time_label(unit: str | None) -> Label:
    return Label(f"{_('Time')} ({unit})" if unit else _("Time"))


def facet_titles() -> dict[str, str]:
    return {
        "parts_similarity": _("Parts"),
        "category_similarity": _("Categories"),
        "structure_similarity": _("Structure"),
        "mates_similarity": _("Mates"),
    }


def change_words() -> dict[str, str]:
    return {
        "added": _("added"),
        "replaced": _("replaced"),
        "removed": _("removed"),
        "new": _("only in the new bill"),
        "absent": _("only in the past bill"),
        "quantity": _("other quantity"),
        "kept": _("kept"),
        "substituted": _("adapted"),
        "borrowed": _("borrowed"),
        "dropped": _("dropped"),
    }


def _library_labels() -> dict[str, Label]:
    return {
        "cases": Label(_("Cases")),
        "assembly": Label(_("Assembly")),
        "assemblies": Label(_("Assemblies")),
        "revision": Label(_("Revision")),
        "bill_lines": Label(_("Bill lines")),
        "mates": Label(_("Mates")),
        "steps": Label(_("Steps")),
        "terms": Label(_("Terms")),
        "added": Label(_("Added")),
        "replaced": Label(_("Replaced")),
        "removed": Label(_("Removed")),
        "overwritten": Label(_("What was replaced")),
        "past_bill_lines": Label(_("Bill lines before")),
        "past_steps": Label(_("Steps before")),
        "change": Label(_("Change"), words=change_words()),
        "part": Label(_("Part")),
        "description": Label(_("Description")),
        "quantity": Label(_("Quantity")),
    }


def _similarity_labels() -> dict[str, Label]:
    return {name: Label(title, "percent") for name, title in facet_titles().items()} | {
        "matches": Label(
            _("Closest cases"),
            about=_("Each share is what two assemblies have in common, out of what either has."),
        ),
        "differences": Label(_("Differences between the bills")),
        "query": Label(_("New assembly")),
        "matches.assembly": Label(_("Past case")),
        "differences.assembly": Label(_("Past case")),
        "rank": Label(_("Rank")),
        "similarity": Label(_("Similarity"), "percent"),
        "metrics.similarity": Label(_("Similarity of the closest case"), "percent"),
        "new_quantity": Label(_("Quantity now")),
        "past_quantity": Label(_("Quantity then")),
        "recall": Label(
            _("Closest cases found"),
            "percent",
            _("The share of the exact answer that the narrowed search found."),
        ),
        "narrowing": Label(
            _("Narrowing"), about=_("The library's size over the size of the bucket searched.")
        ),
        "families": Label(_("Families")),
        "family": Label(_("Family")),
        "members": Label(_("Members")),
        "outliers": Label(_("In no family")),
        "size": Label(_("Size")),
        "typical": Label(_("Most typical")),
        "likeness": Label(_("Similarity to the most typical"), "percent"),
        "usual_parts": Label(_("Usual parts")),
    }


def _rule_labels() -> dict[str, Label]:
    fields = {
        "datum": _("datum part"),
        "part": _("component"),
        "tool": _("tool"),
        "consumable": _("consumable"),
        "method": _("method type"),
        "action": _("action"),
    }
    return {
        "rules": Label(_("Rules")),
        "values": Label(_("Values")),
        "value": Label(_("Value")),
        "unit": Label(_("Unit")),
        "plans": Label(_("Past plans")),
        "if": Label(_("If the step has")),
        "then": Label(_("Then it has")),
        "if_fields": Label(_("Kinds of condition"), words=fields, technical=True),
        "then_field": Label(_("Kind"), words=fields, technical=True),
        "support": Label(_("Share of all"), "percent", technical=True),
        "confidence": Label(_("Holds in"), "percent"),
        "lift": Label(_("Times as often as usual"), "hundredths", technical=True),
        "count": Label(_("Past steps")),
        "examples": Label(_("Seen in"), technical=True),
        "example": Label(_("Example")),
        "coverage": Label(_("Steps that a rule applies to"), "percent"),
        "distinct_steps": Label(_("Distinct past steps"), about=_("Steps with the same text count once.")),
        "method_types": Label(_("Method types"), technical=True),
        "method": Label(_("Method type")),
        "proposed_terms": Label(
            _("Proposed terms"),
            about=_(
                "Frequent phrases that match no term. Fill in the kind, and add this sheet with --terms."
            ),
            technical=True,
        ),
        "term": Label(_("Term")),
        "kind": Label(_("Kind")),
        "transactions": Label(_("Past steps, field by field"), technical=True),
        "findings": Label(_("Findings")),
        "findings.then": Label(_("Missing")),
        "findings.if": Label(_("Usual with")),
        "has": Label(_("Has instead")),
        "flagged": Label(_("Steps with a finding")),
        "checked": Label(_("Steps checked")),
    }


def _step_labels() -> dict[str, Label]:
    return {
        "step": Label(_("Step")),
        "text": Label(_("Instruction")),
        "datum": Label(_("Datum part")),
        "parts": Label(_("Components")),
        "tools": Label(_("Tools")),
        "consumables": Label(_("Consumables")),
        "action": Label(_("Action")),
        "actions": Label(_("Actions")),
        "probability": Label(_("How sure"), "percent"),
        "tool_probabilities": Label(_("Probability of each tool"), "percent", technical=True),
        "consumable_probabilities": Label(_("Probability of each consumable"), "percent", technical=True),
        "action_probability": Label(_("Probability of the action"), "percent", technical=True),
        "evidence": Label(_("Evidence")),
        "with_tool": Label(_("Steps with a tool")),
        "doubtful": Label(_("Doubtful"), about=_("Suggestions with a probability below 60%.")),
        "review": Label(_("Review")),
        "source": Label(_("Source")),
        "details": Label(_("What changed")),
        "original": Label(_("Original wording")),
        "to_review": Label(_("Steps to review")),
        "changes": Label(_("Changes to the past plan")),
        "uncovered": Label(_("Bill lines in no step")),
        "possible": Label(_("Steps that may be needed"), about=_("They are not in the draft.")),
        "possible.details": Label(_("Evidence")),
        "routing": Label(_("Routing for the ERP")),
        "bill": Label(_("Bill of materials")),
        "work_centre": Label(_("Work centre")),
        "time_unit": Label(_("Time unit")),
        "notes": Label(_("Notes")),
        "operation_number": Label(_("Operation number")),
        "short_text": Label(_("Short text")),
        "hold_point": Label(_("Hold point")),
        "hold_points": Label(_("Hold points")),
        "parent": Label(_("Parent")),
        "category": Label(_("Category")),
    }
