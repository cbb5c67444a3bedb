"""Itemsets and rules as tables, a chart and a headline."""

from typing import Any

import polars as pl

from grouptech.algorithms.itemsets.frequent import Itemsets, Rules
from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Bars, Decision, KeyFigure, Label
from grouptech.studies.mine.result import AssociationRules

_TELLING = 1.5


def rules_result(found: Itemsets, rules: Rules, names: pl.Series, min_count: int) -> AssociationRules:
    counts, total = found.counts.take(found.by_count), found.transactions
    rule_table = pl.DataFrame(
        {
            "if": found.lists(rules.antecedent, names),
            "then": names.gather(rules.consequent),
            "support": rules.count / total,
            "confidence": rules.confidence,
            "lift": rules.lift,
            "count": rules.count,
        }
    )
    itemsets = pl.DataFrame(
        {"items": found.lists(found.by_count, names), "support": counts / total, "count": counts}
    )
    top = itemsets.head(20)
    chart = Bars(
        title=_("The most frequent combinations"),
        names=[" + ".join(members) for members in top["items"].to_list()],
        series={_("Share of all"): top["support"]},
        percent=True,
    )
    return AssociationRules(
        study="mine",
        title=_("Items that go together"),
        headline=_headline(rule_table),
        metrics={
            "rules": rule_table.height,
            "itemsets": itemsets.height,
            "transactions": total,
            "items": len(names),
            "min_count": min_count,
        },
        tables={"rules": rule_table, "itemsets": itemsets},
        charts=[chart] if itemsets.height else [],
        data={"rules": rule_table},
        labels=_labels(),
        decision=_decision(rule_table, total, len(names)),
    )


def _best(rules: pl.DataFrame) -> dict[str, Any]:
    """The rule that holds in the most transactions beyond what chance would give."""
    return rules.row((rules["count"] * (1 - 1 / rules["lift"])).arg_max() or 0, named=True)


def _headline(table: pl.DataFrame) -> str:
    if table.is_empty():
        return _("No rule reaches these thresholds. Lower --min-support or --min-confidence.")
    best = _best(table)
    return sentences(
        ngettext("{count:,} rule was found.", "{count:,} rules were found.", table.height),
        _(
            "Of the transactions with {items}, {confidence:.0%} also have {item}, against {usual:.0%} of all.",
            items=listing(best["if"]),
            item=best["then"],
            confidence=best["confidence"],
            usual=best["confidence"] / best["lift"],
        ),
    )


def _decision(rules: pl.DataFrame, total: int, items: int) -> Decision:
    telling = rules.filter(pl.col("lift") >= _TELLING)
    figures = [
        KeyFigure(_("Rules"), f"{rules.height:,}"),
        KeyFigure(_("Telling rules"), f"{telling.height:,}", _("at least 1.5 times as often as usual")),
        KeyFigure(_("Transactions"), f"{total:,}"),
        KeyFigure(_("Items"), f"{items:,}"),
    ]
    if rules.is_empty():
        return Decision(_("Treat the items one by one."), figures, [])
    trust = [
        _(
            "Each rule rests on at least {count:,} of the {total:,} transactions, "
            "and held at least {share:.0%} of the time.",
            count=rules["count"].min(),
            total=total,
            share=rules["confidence"].min(),
        ),
        _(
            "Rules that say little, since their item is nearly as common anyway: {count:,}.",
            count=rules.height - telling.height,
        )
        * (telling.height < rules.height),
    ]
    if telling.is_empty():
        return Decision(
            _("Do not act on these rules: they say little more than which items are common."), figures, trust
        )
    best = _best(telling)
    return Decision(
        _("With {items}, plan for {item} too.", items=listing(best["if"]), item=best["then"]), figures, trust
    )


def _labels() -> dict[str, Label]:
    return {
        "rules": Label(_("Rules")),
        "itemsets": Label(_("Frequent combinations")),
        "transactions": Label(_("Transactions")),
        "items": Label(_("Items")),
        "min_count": Label(_("Fewest transactions for a rule")),
        "if": Label(_("If")),
        "then": Label(_("Then")),
        "support": Label(_("Share of all"), "percent"),
        "confidence": Label(_("Holds in"), "percent"),
        "lift": Label(_("Times as often as usual"), "hundredths"),
        "count": Label(_("Transactions")),
    }
