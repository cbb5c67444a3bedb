"""The first page of each of the case library's reports."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from grouptech.core.messages import _, listing, ngettext
from grouptech.report import Decision, KeyFigure
from grouptech.studies.reuse.methods.drafting.plan import Draft

CLOSE, DOUBTFUL, _SURE, _FEW = 0.5, 0.6, 0.95, 5


def _of(count: object, total: int) -> str:
    return _("{count:,} of {total:,}", count=count, total=total)


def on_similar(matches: pl.DataFrame, changed: pl.DataFrame, asked: int, cases: Any) -> Decision:
    best, searched = matches.filter(rank=1), KeyFigure(_("Past cases"), f"{cases:,}")
    close = best.filter(pl.col("similarity") >= CLOSE).height
    unused = {"structure_similarity": _("structure"), "mates_similarity": _("mates")}
    blind = [word for name, word in unused.items() if name not in matches]
    trust = [_("Not compared, for want of data: {facets}.", facets=listing(blind)) if blind else ""]
    if best.is_empty():
        return Decision(_("Write the plan afresh."), [searched], trust)
    if asked > 1:
        figures = [
            KeyFigure(_("With a case at least 50% similar"), _of(close, asked)),
            KeyFigure(_("With no similar case"), f"{asked - best.height:,}"),
        ]
        weakest = _(
            "The weakest match is {query}, at {similarity:.0%}.", **best.sort("similarity").row(0, named=True)
        )
        return Decision(_("Start each plan from its closest case."), [*figures, searched], [weakest, *trust])
    first, *others = matches.head(2).to_dicts()
    changes = changed.filter(assembly=first["assembly"])["change"]
    return Decision(
        _("Start from the plan of {assembly}.", **first)
        if close
        else _("Use the plan of {assembly} as a guide only.", **first),
        [
            KeyFigure(_("Similarity"), f"{first['similarity']:.0%}", first["assembly"]),
            KeyFigure(_("Parts that it lacks"), f"{(changes == 'new').sum():,}"),
            KeyFigure(_("Parts that only it has"), f"{(changes == 'absent').sum():,}"),
            searched,
        ],
        [
            *(_("The next closest, {assembly}, is {similarity:.0%} similar.", **other) for other in others),
            *trust,
        ],
    )


def on_draft(
    drafts: Mapping[str, Draft], tables: Mapping[str, pl.DataFrame], total: float | None
) -> Decision:
    steps, uncovered = tables["steps"], tables["uncovered"]["part"]
    review, untimed = steps["review"].count(), sum(s.time is None for d in drafts.values() for s in d.steps)
    least = min(drafts.values(), key=lambda draft: draft.similarity)
    learnt = min(draft.learnt_from for draft in drafts.values())
    figures = [
        KeyFigure(_("Steps to review"), _of(review, steps.height)),
        KeyFigure(_("Steps that may be needed"), f"{tables['possible'].height:,}"),
        KeyFigure(_("Bill lines in no step"), f"{len(uncovered):,}"),
    ]
    if total:
        figures.append(KeyFigure(_("Total time"), f"{total:g} {least.time_unit or ''}"))
    return Decision(
        _("Settle the open points, then release the draft.")
        if review or len(uncovered) or tables["possible"].height
        else _("Read the draft through, then release it."),
        figures,
        [
            _("It follows what {count:,} past plans have in common.", count=learnt) if learnt else "",
            _(
                "The closest past case, {name}, is {similarity:.0%} similar.",
                name=least.base.name,
                similarity=least.similarity,
            )
            if len(drafts) == 1
            else _(
                "The draft with the least to go on has a past case that is {share:.0%} similar.",
                share=least.similarity,
            ),
            _(
                "{count:,} of {total:,} steps are word for word from the closest plan.",
                count=steps.filter(change="kept").height,
                total=steps.height,
            ),
            _("Steps that have no time, and so are not in the total: {count:,}.", count=untimed)
            * bool(total and untimed),
        ],
    )


def on_master(counts: Mapping[str, int], operations: pl.DataFrame, smallest: int) -> Decision:
    rare = operations.filter(pl.col("plans").is_between(1, _FEW - 1)).height
    return Decision(
        _("Give each unexplained operation its condition, then draft from this master plan.")
        if counts["unexplained"]
        else _("Draft new variants from this master plan."),
        [
            KeyFigure(_("Past plans"), f"{counts['plans']:,}"),
            KeyFigure(_("Operations"), f"{counts['operations']:,}"),
            KeyFigure(_("Switched by the bill"), f"{counts['optional']:,}"),
            KeyFigure(_("Unexplained"), f"{counts['unexplained']:,}"),
        ],
        [
            _("Each product line rests on {count:,} or more past plans.", count=smallest),
            _(
                "Operations seen in fewer than {few} plans, whose conditions could be chance: {share}.",
                few=_FEW,
                share=_of(rare, operations.height),
            ),
        ],
    )


def on_rules(rules: pl.DataFrame, steps: int, coverage: float) -> Decision:
    sure = rules.filter(pl.col("confidence") >= _SURE).height
    return Decision(
        _("Check new plans against the rules that past steps nearly always follow.")
        if sure
        else _("Take these rules as hints: past steps often depart from them."),
        [
            KeyFigure(_("Rules followed 19 times in 20"), _of(sure, rules.height)),
            KeyFigure(_("Steps that a rule applies to"), f"{coverage:.0%}"),
            KeyFigure(_("Distinct past steps"), f"{steps:,}"),
        ],
        [on_evidence(rules)],
    )


def on_evidence(rules: pl.DataFrame) -> str:
    counts, shares = rules["count"].drop_nulls(), rules["confidence"].drop_nulls()
    if counts.is_empty():
        return ""
    return _(
        "Each rule rests on at least {count:,} past steps, and held at least {share:.0%} of the time. "
        "It shows what was usual, which need not be right.",
        count=counts.min(),
        share=shares.min(),
    )


def on_values(values: pl.DataFrame) -> Decision:
    usual, plans = values.sort("plans", descending=True).row(0, named=True), int(values["plans"].sum())
    return Decision(
        _("Start from {value:g} {unit}, and check it against the drawing.", **usual)
        if values.height == 1
        else _("Take the value that was used with the same parts."),
        [
            KeyFigure(_("Most used"), f"{usual['value']:g} {usual['unit']}"),
            KeyFigure(_("Past plans that use it"), f"{usual['plans']:,}"),
            KeyFigure(_("Other values"), f"{values.height - 1:,}"),
        ],
        [_("It accounts for {share:.0%} of the uses that were found.", share=usual["plans"] / plans)],
    )


def on_suggestions(steps: pl.DataFrame, tools: int, learnt: int) -> Decision:
    doubtful = steps.filter(pl.col("probability") < DOUBTFUL)["step"]
    return Decision(
        _("Lay out the tools suggested, but check step {steps} first.", steps=listing(doubtful, 4))
        if 0 < len(doubtful) <= 4
        else _("Lay out the tools suggested, but check the doubtful steps first.")
        if len(doubtful)
        else _("Lay out the tools suggested."),
        [
            KeyFigure(_("Steps with a tool"), _of((steps["tools"].list.len() > 0).sum(), steps.height)),
            KeyFigure(_("Different tools"), f"{tools:,}"),
            KeyFigure(_("Doubtful steps"), f"{len(doubtful):,}", _("less than 60% sure")),
        ],
        [
            _("The suggestions were learnt from {count:,} different past steps.", count=learnt),
            _(
                "By their own odds, about {count:,.0f} of the {total:,} are right.",
                count=int(steps["probability"].sum()),
                total=steps["probability"].count(),
            ),
        ],
    )


def on_check(findings: pl.DataFrame, flagged: int, checked: int, rules: int, past: int) -> Decision:
    broken = findings.filter(kind="rule").height
    return Decision(
        _("Settle the findings before you release the plan.")
        if findings.height
        else _("Nothing in past plans speaks against releasing this one.")
        if rules
        else _("Check this plan by hand: the library has little to check it against."),
        [
            KeyFigure(_("Steps checked"), f"{checked:,}"),
            KeyFigure(_("Steps with a finding"), f"{flagged:,}"),
            KeyFigure(_("Usual tools or materials missing"), f"{broken:,}"),
            KeyFigure(_("Other findings"), f"{findings.height - broken:,}"),
        ],
        [
            _(
                "The plan was held against {rules:,} rules from {steps:,} different past steps. A mistake that "
                "past plans share is not found.",
                rules=rules,
                steps=past,
            ),
            on_evidence(findings),
        ],
    )


def on_families(families: pl.DataFrame, total: int, likeness: Sequence[float]) -> Decision:
    """`likeness` is each member's similarity to its family's most typical, for the other members."""
    grouped = int(families["size"].sum())
    figures = [
        KeyFigure(_("Families"), f"{families.height:,}"),
        KeyFigure(_("Assemblies in a family"), _of(grouped, total)),
        KeyFigure(_("In no family"), f"{total - grouped:,}"),
    ]
    if not likeness:
        return Decision(_("Plan these assemblies one by one."), figures, [])
    return Decision(
        ngettext(
            "Write {count:,} standard plan, from the family's most typical assembly.",
            "Write {count:,} standard plans, each from its family's most typical assembly.",
            families.height,
        ),
        figures,
        [
            _(
                "Members are {share:.0%} similar to their family's most typical assembly on average, "
                "and {least:.0%} at the least.",
                share=sum(likeness) / len(likeness),
                least=min(likeness),
            ),
            _(
                "The families come from the bills, not from the plans: compare a few plans before you merge them."
            ),
        ],
    )
