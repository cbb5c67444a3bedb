"""Suggested tools as a report."""

import polars as pl

from grouptech.core.messages import _, ngettext
from grouptech.report import Bars
from grouptech.report.values import shortened
from grouptech.studies.reuse.methods.needs.adviser import Advice, Suggestion
from grouptech.studies.reuse.methods.steps import Step
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import labels
from grouptech.studies.reuse.report.columns import table_of
from grouptech.studies.reuse.result import StepSuggestions


def suggest_result(found: list[Suggestion], learnt: int) -> StepSuggestions:
    chances = dict.fromkeys(("tool_probabilities", "consumable_probabilities"), pl.List(pl.Float64))
    columns = (
        f"step text tools probability consumables action evidence {' '.join(chances)} action_probability"
    )
    rows = (_row(*suggestion) for suggestion in found)
    steps = table_of(rows, columns, **chances)
    with_tool = int((steps["tools"].list.len() > 0).sum())
    doubtful = int((steps["probability"] < decisions.DOUBTFUL).sum())
    kit = steps.select(pl.col("tools").explode().drop_nulls()).group_by("tools").len("steps")
    kit = kit.sort(["steps", "tools"], descending=[True, False])
    headline = ngettext(
        "{count:,} of {total:,} steps needs a tool. Suggestions that deserve a second look: {doubtful:,}.",
        "{count:,} of {total:,} steps need a tool. Suggestions that deserve a second look: {doubtful:,}.",
        with_tool,
        total=steps.height,
        doubtful=doubtful,
    )
    chart = Bars(title=_("Tools to lay out"), names=kit["tools"], series={_("Steps"): kit["steps"]})
    return StepSuggestions(
        "reuse suggest",
        _("Suggested tools"),
        headline,
        metrics={"with_tool": with_tool, "doubtful": doubtful, "distinct_steps": learnt},
        tables={"steps": steps},
        charts=[chart] if kit.height else [],
        data={"steps": steps},
        labels=labels(),
        decision=decisions.on_suggestions(steps, kit.height, learnt),
    )


def _row(
    step: Step, tools: Advice, consumables: Advice, actions: Advice, past: Step | None
) -> tuple[object, ...]:
    if past and step.words:
        evidence = _("Like {source}: {text}", source=past.source, text=shortened(past.text, 200))
    else:
        evidence = _("Named in the text.") if set(tools.terms) & set(step.named("tool")) else ""
    return (
        *(step.number, step.text, [term.name for term in tools.terms], tools.probability),
        *([term.name for term in consumables.terms], next((t.name for t in actions.terms), None), evidence),
        *(tools.chances, consumables.chances, actions.probability if actions.terms else None),
    )
