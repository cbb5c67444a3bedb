"""What a check finds in a written plan."""

from collections.abc import Sequence
from typing import get_args

import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Bars, Label
from grouptech.report.values import shortened
from grouptech.studies.reuse.methods.master.checking import Finding, Kind
from grouptech.studies.reuse.methods.rules.base import RuleBase
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import labels
from grouptech.studies.reuse.report.columns import table_of
from grouptech.studies.reuse.report.rules import evidence, rule_table
from grouptech.studies.reuse.result import PlanCheck


def check_result(base: RuleBase, plan: pl.DataFrame, departures: Sequence[Finding]) -> PlanCheck:
    """`departures` are those from the master plan. The rules that steps break follow them."""
    broken = list(base.broken(plan))
    lacks = (
        (
            *(
                step.assembly,
                step.number,
                "rule",
                sentences(_("It lacks {then}.", then=rule.then.name), evidence(rule)),
            ),
            *(step.text, [term.name for term in step.needs(rule.then.field)]),
        )
        for step, rule in broken
    )
    rules = rule_table([rule for _step, rule in broken], base.experience.steps)
    ordered = sorted(departures, key=lambda finding: get_args(Kind).index(finding.kind))
    table = pl.concat(
        [
            table_of(ordered, "assembly step kind finding text examples"),
            table_of(lacks, "assembly step kind finding text has").hstack(rules),
        ],
        how="diagonal",
    )
    flagged = table.drop_nulls("step").n_unique(["assembly", "step", "text"]) + table["step"].null_count()
    table = table.select(
        *(["assembly"] if plan["assembly"].drop_nulls().n_unique() > 1 else []),
        *(
            "step",
            "kind",
            "finding",
            "text",
            "then",
            "if",
            "confidence",
            "count",
            "has",
            "then_field",
            "examples",
        ),
    )
    kinds = {
        "value": _("wrong value"),
        "missing": _("missing step"),
        "order": _("wrong order"),
        "extra": _("needless step"),
        "part": _("part without a step"),
        "review": _("not yet reviewed"),
        "rule": _("broken rule"),
    }
    found = [(table["kind"] == kind).sum() for kind in kinds]
    chart = Bars(title=_("Findings of each kind"), names=list(kinds.values()), series={_("Findings"): found})
    return PlanCheck(
        "reuse check",
        _("Plan check"),
        _headline(table, len(base.rules)),
        metrics={"flagged": flagged, "checked": plan.height, "rules": len(base.rules)},
        tables={"findings": table},
        charts=[chart] if table.height else [],
        data={"findings": table},
        decision=decisions.on_check(table, flagged, plan.height, len(base.rules), len(base.experience.steps)),
        labels=labels()
        | {
            "kind": Label(_("Kind"), words=kinds),
            "finding": Label(_("Finding")),
            # The finding says these in words.
            **{
                f"findings.{name}": (labels().get(f"findings.{name}") or labels()[name])._replace(
                    technical=True
                )
                for name in ("then", "if", "confidence", "count")
            },
            "then_field": labels()["then_field"]._replace(title=_("Kind of rule")),
        },
    )


def _headline(findings: pl.DataFrame, rules: int) -> str:
    if findings.is_empty():
        few = _(
            "The library has no strong rule on tools to check against. Add more plans, or lower --min-count."
        )
        return sentences(_("Nothing departs from past plans."), "" if rules else few)
    first = []
    for row in findings.head(3).iter_rows(named=True):
        step = row["step"] and _("Step {step}", step=row["step"])
        place = listing(filter(None, [row.get("assembly"), step]))
        finding = shortened(row["finding"], 200)
        first.append(_("{place}: {problem}", place=place, problem=finding) if place else finding)
    return sentences(
        ngettext("There is {count:,} finding.", "There are {count:,} findings.", findings.height), *first
    )
