"""Drafts as a workbook that the planner can edit."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from grouptech.messages import _, listing, ngettext, note, sentences
from grouptech.report import Bars, Result
from grouptech.reuse.drafting.adapting import Draft
from grouptech.reuse.drafting.rewriting import DraftStep
from grouptech.reuse.labels import change_words, result
from grouptech.tables.instructions import items_of

_NAMES = pl.List(pl.String)
_STEP: dict[str, Any] = {
    "assembly": pl.String,
    "step": pl.Int64,
    "text": pl.String,
    "change": pl.String,
    "review": pl.String,
    "tools": _NAMES,
    "consumables": _NAMES,
    "source": pl.String,
    "details": pl.String,
    "original": pl.String,
}
_PART: dict[str, Any] = {
    "assembly": pl.String,
    "part": pl.String,
    "description": pl.String,
    "quantity": pl.Float64,
}


def draft_result(drafts: Mapping[str, Draft], unmatched: list[str]) -> Result:
    steps = pl.DataFrame(
        [
            _row(name, number, step)
            for name, draft in drafts.items()
            for number, step in enumerate(draft.steps, 1)
        ],
        _STEP,
        orient="row",
    )
    dropped = pl.DataFrame(
        [_row(name, None, step) for name, draft in drafts.items() for step in draft.dropped],
        _STEP,
        orient="row",
    ).select("assembly", "source", "text", "details")
    uncovered = pl.DataFrame(
        [
            (name, p.number, p.description, p.quantity)
            for name, draft in drafts.items()
            for p in draft.uncovered
        ],
        _PART,
        orient="row",
    )
    bases = [
        {"query": name, "assembly": d.base.name, "similarity": d.similarity} for name, d in drafts.items()
    ]
    counts = Counter(steps["change"]) + Counter(dropped=dropped.height)
    if unmatched and drafts:
        note(_("No similar case was found for: {names}.", names=listing(unmatched)))
    chart = Bars(
        title=_("What happened to the steps"),
        names=[change_words()[change] for change in ("kept", "substituted", "borrowed", "dropped")],
        series={_("Steps"): [counts[change] for change in ("kept", "substituted", "borrowed", "dropped")]},
    )
    return result(
        "draft",
        _("Draft process"),
        _headline(drafts, unmatched, counts, steps["review"].count(), uncovered.height),
        metrics={
            "steps": steps.height,
            "to_review": steps["review"].count(),
            "uncovered": uncovered.height,
            "similarity": sum(draft.similarity for draft in drafts.values()) / len(drafts)
            if drafts
            else None,
        },
        tables={"steps": steps, "dropped": dropped, "uncovered": uncovered},
        charts=[chart] if drafts else [],
        data={"steps": steps, "based_on": bases, "unmatched": unmatched},
    )


def _row(assembly: str, number: int | None, step: DraftStep) -> tuple[object, ...]:
    return (
        *(assembly, number, step.text, step.change, sentences(*step.review) or None),
        *(
            items_of(step.tools),
            items_of(step.consumables),
            step.origin.source,
            sentences(*step.details) or None,
        ),
        step.origin.text if step.origin.text != step.text else None,
    )


def _headline(
    drafts: Mapping[str, Draft], unmatched: list[str], counts: Counter[str], review: int, new: int
) -> str:
    if not drafts:
        return _(
            "There is no similar case with a plan: {names} shares nothing with them.",
            names=listing(unmatched),
        )
    name, draft = next(iter(drafts.items()))
    return sentences(
        _(
            "The draft for {query} starts from {assembly}, which is {similarity:.0%} similar.",
            query=name,
            assembly=draft.base.name,
            similarity=draft.similarity,
        )
        if len(drafts) == 1
        else _("{count:,} assemblies were drafted, each from its closest case.", count=len(drafts)),
        _(
            "Steps adapted: {substituted:,}; borrowed: {borrowed:,}; dropped: {dropped:,}.",
            **{change: counts[change] for change in ("substituted", "borrowed", "dropped")},
        ),
        ngettext("{count:,} step needs your review.", "{count:,} steps need your review.", review)
        if review
        else "",
        ngettext("{count:,} new part has no step yet.", "{count:,} new parts have no step yet.", new)
        if new
        else "",
    )
