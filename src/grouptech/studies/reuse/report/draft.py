"""Drafts as a workbook that the planner can edit, and finished plans as documents for the floor."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import polars as pl

from grouptech.core.messages import _, listing, ngettext, note, sentences
from grouptech.report import Bars, Label
from grouptech.studies.reuse.inputs.instructions import items_of
from grouptech.studies.reuse.methods.drafting.plan import Draft, DraftStep
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import change_words, labels, time_label
from grouptech.studies.reuse.report.columns import table_of
from grouptech.studies.reuse.report.contents import bill_table
from grouptech.studies.reuse.report.floor import routing, write_page, write_word
from grouptech.studies.reuse.result import FloorDocument, ProcessDraft

_CHANGES = ("kept", "substituted", "borrowed", "dropped")
_STEP = "text change review tools consumables work_centre time time_unit parts notes source details original"


def draft_result(found: Mapping[str, Draft | None], lines: pl.DataFrame) -> ProcessDraft:
    """`lines` are the bills that were drafted for."""
    drafts = {name: draft for name, draft in found.items() if draft}
    unmatched = [name for name in found if name not in drafts]
    rows = table_of(
        (row for item in drafts.items() for row in _rows(*item)), f"assembly step {_STEP}", step=pl.Int64()
    )
    steps = rows.drop_nulls("step")
    parts = ((name, p.number, p.description, p.quantity) for name, d in drafts.items() for p in d.uncovered)
    possible = (
        (name, s.text, sentences(*s.details), s.origin.source)
        for name, d in drafts.items()
        for s in d.possible
    )
    unused = [name for name in ("work_centre", "time", "time_unit", "notes") if not steps[name].count()]
    tables = {
        "steps": steps.drop("details", "original", *unused),
        "possible": table_of(possible, "assembly text details source"),
        "uncovered": table_of(parts, "assembly part description quantity"),
        "changes": rows.filter(pl.col("change") != "kept").select(
            "assembly", "step", "change", "details", "original", "source"
        ),
        "routing": routing(drafts),
        "bill": bill_table(lines),
    }
    bases = [
        {"query": name, "assembly": d.base.name, "similarity": d.similarity}
        | {"method": "master" if d.learnt_from else "closest", "time": d.time, "time_unit": d.time_unit}
        for name, d in drafts.items()
    ]
    if unmatched and drafts:
        note(_("No similar case was found for: {names}.", names=listing(unmatched)))
    counts = Counter(rows["change"])
    chart = Bars(
        title=_("The steps beside those of the closest plan"),
        names=[change_words()[change] for change in _CHANGES],
        series={_("Steps"): [counts[change] for change in _CHANGES]},
    )
    revisions = dict(lines.drop_nulls("revision").select("assembly", "revision").rows())
    return ProcessDraft(
        "reuse draft",
        _("Draft process"),
        _headline(drafts, counts, tables) if drafts else _nothing_like(unmatched),
        metrics={
            "steps": steps.height,
            "to_review": steps["review"].count(),
            "uncovered": tables["uncovered"].height,
            "time": _total(drafts),
            "similarity": sum(d.similarity for d in drafts.values()) / len(drafts) if drafts else None,
        },
        tables=tables,
        charts=[chart] if drafts else [],
        data={"steps": steps, "based_on": bases, "unmatched": unmatched},
        labels=_labels(drafts) | _off_paper(len(drafts)),
        writers={".docx": partial(write_word, drafts, revisions)},
        decision=decisions.on_draft(drafts, tables, _total(drafts)) if drafts else None,
    )


def document_result(plans: dict[str, Draft], revision: str | None) -> FloorDocument:
    revisions = {name: revision or plan.base.rows[0]["revision"] for name, plan in plans.items()}
    table, review = routing(plans), sum(bool(step.review) for plan in plans.values() for step in plan.steps)
    counts = {"steps": table.height, "hold_points": int(table["hold_point"].sum()), "to_review": review}
    headline = sentences(
        _("{names}: {steps:,} steps; hold points: {hold_points:,}.", names=listing(plans, 3), **counts),
        _to_review(review),
        _("Save it as .docx for Word, .html to print, or .csv for the ERP."),
    )
    return FloorDocument(
        "reuse document",
        _("Floor document"),
        headline,
        metrics={**counts, "time": _total(plans)},
        tables={"routing": table},
        data={"routing": table},
        labels=_labels(plans),
        writers={
            ".docx": partial(write_word, plans, revisions),
            ".html": partial(write_page, plans, revisions),
        },
    )


def _total(drafts: Mapping[str, Draft]) -> float | None:
    units = {draft.time_unit for draft in drafts.values() if draft.time}
    return round(sum(draft.time or 0 for draft in drafts.values()), 3) if len(units) == 1 else None


def _labels(drafts: Mapping[str, Draft]) -> dict[str, Label]:
    units = {draft.time_unit for draft in drafts.values()}
    return labels() | {"time": time_label(units.pop() if len(units) == 1 else None)}


def _off_paper(drafts: int) -> dict[str, Label]:
    """Paper has room for what a reviewer reads; the floor document has the rest."""
    known, names = (
        labels(),
        ["routing", "bill", "time_unit", "steps.parts", "changes.source", *["assembly"] * (drafts == 1)],
    )
    return {name: known[name.rpartition(".")[2]]._replace(technical=True) for name in names}


def _rows(assembly: str, draft: Draft) -> Iterator[tuple[object, ...]]:
    numbered: list[tuple[int | None, DraftStep]] = list(
        zip(map(int, draft.numbers), draft.steps, strict=True)
    )
    for number, step in [*numbered, *((None, step) for step in draft.dropped)]:
        yield (
            *(assembly, number, step.text, step.change, sentences(*dict.fromkeys(step.review)) or None),
            *(items_of(step.tools), items_of(step.consumables), step.work_centre, step.time, draft.time_unit),
            *([part.number for part in step.parts], step.notes, step.origin.source),
            sentences(*dict.fromkeys(step.details)) or None,
            None if step.change == "kept" else step.origin.text,
        )


def _nothing_like(unmatched: list[str]) -> str:
    return _(
        "There is no similar case with a plan: {names} shares nothing with them.", names=listing(unmatched)
    )


def _to_review(count: int) -> str:
    return ngettext("{count:,} step needs your review.", "{count:,} steps need your review.", count) * bool(
        count
    )


def _headline(drafts: Mapping[str, Draft], counts: Counter[str], tables: Mapping[str, pl.DataFrame]) -> str:
    name, draft = next(iter(drafts.items()))
    if len(drafts) > 1:
        learnt = sum(bool(draft.learnt_from) for draft in drafts.values())
        opening = _(
            "{count:,} assemblies were drafted, {learnt:,} of them from a master plan.",
            count=len(drafts),
            learnt=learnt,
        )
    elif draft.learnt_from:
        opening = _(
            "The draft for {query} has {steps:,} steps, from the master plan of {plans:,} past plans.",
            query=name,
            steps=len(draft.steps),
            plans=draft.learnt_from,
        )
    else:
        opening = sentences(
            _(
                "The draft for {query} starts from {assembly}, which is {similarity:.0%} similar.",
                query=name,
                assembly=draft.base.name,
                similarity=draft.similarity,
            ),
            _(
                "Steps adapted: {substituted:,}; borrowed: {borrowed:,}; dropped: {dropped:,}.",
                **{change: counts[change] for change in _CHANGES},
            ),
        )
    total, possible, uncovered = _total(drafts), tables["possible"].height, tables["uncovered"].height
    return sentences(
        opening,
        _("The total time is {time}.", time=f"{total:g} {draft.time_unit or ''}".strip()) if total else "",
        _to_review(tables["steps"]["review"].count()),
        ngettext("{count:,} more step may be needed.", "{count:,} more steps may be needed.", possible)
        * bool(possible),
        ngettext("{count:,} bill line is in no step.", "{count:,} bill lines are in no step.", uncovered)
        * bool(uncovered),
    )
