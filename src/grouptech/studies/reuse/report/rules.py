"""The rule base as a report, and a written plan checked against it."""

from collections.abc import Sequence
from typing import get_args

import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Bars
from grouptech.report.values import shortened
from grouptech.studies.reuse.inputs.instructions import source_of
from grouptech.studies.reuse.methods.rules.asking import answers
from grouptech.studies.reuse.methods.rules.base import RuleBase
from grouptech.studies.reuse.methods.rules.mining import Rule
from grouptech.studies.reuse.methods.rules.past_values import PastValue
from grouptech.studies.reuse.methods.rules.proposals import proposed_terms
from grouptech.studies.reuse.methods.steps import Step
from grouptech.studies.reuse.methods.text.vocabulary import Field, Term
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import labels
from grouptech.studies.reuse.report.columns import table_of
from grouptech.studies.reuse.result import AssemblyRules


def rules_result(base: RuleBase, ask: str, values: Sequence[PastValue]) -> AssemblyRules:
    """`values` are the numbers that answer the question `ask`, if any do."""
    experience = base.experience
    rules = answers(base.rules, ask, experience.vocabulary) if ask else base.rules
    table = rule_table(rules, experience.steps)
    sources = (source_of(value.source[0], value.source[1]) for value in values)
    rows = ((*value[:-1], source) for value, source in zip(values, sources, strict=True))
    numbers = table_of(rows, "value unit plans parts example source", value=pl.Float64())
    tables = {"values": numbers, "rules": table} if values else {"rules": table}
    if not ask:
        transactions = _transaction_table(experience.steps, base.transactions)
        tables |= {
            "proposed_terms": proposed_terms(experience.steps),
            "method_types": transactions.drop_nulls("method")
            .group_by("method")
            .agg(steps=pl.len(), example=pl.col("text").first())
            .sort(["steps", "method"], descending=[True, False]),
            "transactions": transactions,
        }
    coverage = sum(any(base.firing(terms)) for terms in base.transactions) / len(base.transactions)
    decision = decisions.on_rules(table, len(experience.steps), coverage) if rules else None
    top = table.head(15)
    chart = Bars(
        title=_("The rules that fit best") if ask else _("The surest rules"),
        caption=_("Past steps that meet each rule's conditions. Steps with the same text count once."),
        names=top["if"].list.join(" + ") + " → " + top["then"],
        series={
            _("Follow the rule"): top["count"],
            _("Do not"): (top["count"] / top["confidence"]).round() - top["count"],
        },
    )
    return AssemblyRules(
        "reuse rules",
        _("Assembly rules"),
        _values_headline(values) if values else _rules_headline(rules, ask),
        metrics={
            "rules": len(rules),
            "coverage": coverage,
            "distinct_steps": len(experience.steps),
            "method_types": len(base.methods.terms),
        },
        tables=tables,
        charts=[chart] if rules else [],
        data={"rules": table, "values": numbers},
        main_table="rules",
        labels=labels(),
        decision=decisions.on_values(numbers) if values else decision,
    )


def _transaction_table(steps: Sequence[Step], transactions: Sequence[Sequence[Term]]) -> pl.DataFrame:
    rows = (
        (
            step.assembly,
            step.number,
            step.text,
            *([t.name for t in terms if t.field == f] for f in get_args(Field)),
        )
        for step, terms in zip(steps, transactions, strict=True)
    )
    names, columns = pl.List(pl.String), "assembly step text datum parts tools consumables method actions"
    table = table_of(rows, columns, datum=names, method=names).with_columns(
        pl.col("datum", "method").list.first()
    )
    return table.sort("assembly", pl.col("step").str.len_chars(), "step")


def evidence(rule: Rule) -> str:
    return _(
        "Of {total:,} past steps with {conditions}, {count:,} have {then}.",
        total=round(len(rule.steps) / rule.confidence),
        conditions=listing(term.name for term in rule.conditions),
        count=len(rule.steps),
        then=rule.then.name,
    )


def _values_headline(values: Sequence[PastValue]) -> str:
    said = (
        f"{value.value:g} {value.unit} "
        + _(
            "({evidence})",
            evidence=listing([*value.parts[:2], ngettext("{count:,} plan", "{count:,} plans", value.plans)]),
        )
        for value in values
    )
    return _("Past plans have {values}.", values=listing(said, 4))


def _rules_headline(rules: Sequence[Rule], ask: str | None) -> str:
    if not rules and ask:
        return _('No rule bears on "{question}".', question=shortened(ask, 80))
    if not rules:
        return _("No rule reaches these thresholds. Lower them, or add the proposed terms to the dictionary.")
    return sentences(
        evidence(rules[0]), ngettext("{count:,} rule was found.", "{count:,} rules were found.", len(rules))
    )


def rule_table(rules: Sequence[Rule], steps: Sequence[Step]) -> pl.DataFrame:
    rows = [
        (
            [term.name for term in rule.conditions],
            rule.then.name,
            rule.confidence,
            len(rule.steps),
            rule.support,
            rule.lift,
            shortened(min((steps[step].text for step in rule.steps[:10]), key=len), 200),
            [term.field for term in rule.conditions],
            rule.then.field,
            [steps[step].source for step in rule.steps[:3]],
        )
        for rule in rules
    ]
    return table_of(rows, "if then confidence count support lift example if_fields then_field examples")
