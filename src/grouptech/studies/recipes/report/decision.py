"""The first page of the recipes report."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Decision, KeyFigure
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.methods.campaign import Campaign
from grouptech.studies.recipes.report.headline import ENOUGH, Tables, limits_text
from grouptech.studies.recipes.report.statements import number

_FIRM = 0.75


def decision(
    findings: Findings, tables: Tables, figures: Mapping[str, Any], campaign: Campaign | None
) -> Decision:
    flagged = tables["recipes"].filter(pl.col("flag").is_not_null())["recipe"]
    better = campaign and (
        campaign.change < campaign.change_as_listed or (campaign.cost or 0) < (campaign.cost_as_listed or 0)
    )
    return Decision(
        sentences(
            _recommendation(findings, tables, figures),
            _("Run the campaign in the order proposed.") if better else "",
        ),
        list(_figures(findings, figures, campaign, len(flagged)))[:4],
        [_on_test(findings), _on_firmness(findings), _on_flags(flagged, findings)],
    )


def _recommendation(findings: Findings, tables: Tables, figures: Mapping[str, Any]) -> str:
    tuning, count = findings.model.tuning, len(findings.model.overview)
    if "like" in tables and tables["like"].height:
        return _("Start from {name}, the nearest recipe.", name=tables["like"]["recipe"][0])
    if tuning.within is not None and not tuning.gains:
        if (tuning.one_set or 0) >= ENOUGH:
            return _("Run all recipes with one parameter set.")
        return _("Do not choose settings by family.")
    if not count:
        return _("Treat these recipes one by one.")
    if findings.is_new:
        if not (findings.placement.labels >= 0).any():
            return _("Treat these recipes one by one.")
        return _("Treat each recipe that fits as one of its family.")
    if tuning.settings:
        return ngettext(
            "Run the recipes with {count} parameter set.",
            "Run the recipes with {count} parameter sets, one for each family.",
            count,
        )
    if figures.get("stability", 1) < _FIRM:
        return _("Take these families as a rough guide only.")
    return ngettext("Manage the recipes as {count} family.", "Manage the recipes as {count} families.", count)


def _figures(
    findings: Findings, figures: Mapping[str, Any], campaign: Campaign | None, flagged: int
) -> Iterator[KeyFigure]:
    tuning, placed = findings.model.tuning, findings.placement.labels >= 0
    yield KeyFigure(
        _("Recipes in a family"),
        _("{count:,} of {total:,}", count=int(placed.sum()), total=len(placed)),
        ngettext("{count} family", "{count} families", figures["families"]),
    )
    if tuning.within is not None:
        one_set = _("{share:.0%} with one set for all", share=tuning.one_set)
        yield KeyFigure(_("Test recipes within tolerance"), f"{tuning.within:.0%}", one_set)
    if campaign and campaign.cost is not None and campaign.cost_as_listed is not None:
        listed = _("{value} as listed", value=number(campaign.cost_as_listed))
        yield KeyFigure(_("Changeover cost"), number(campaign.cost), listed)
    if "misfits" in figures:
        yield KeyFigure(_("Recipes that fit another of today's families better"), f"{figures['misfits']:,}")
    yield KeyFigure(_("Recipes to look at"), f"{flagged:,}")
    if figures["families"] and not findings.is_new:
        yield KeyFigure(
            _("Recipes in the largest family"), f"{findings.model.overview['recipes'].to_numpy().max():,}"
        )
    else:
        yield KeyFigure(_("Columns compared"), f"{len(findings.model.features):,}")


def _on_test(findings: Findings) -> str:
    tuning = findings.model.tuning
    if not tuning.settings:
        return _(
            "The recipes were compared on {count:,} columns. With no settings given, it is untested whether a "
            "family can share them.",
            count=len(findings.model.features),
        )
    if tuning.within is None:
        return _("The parameter sets are untested: no recipes were kept back to try them on.")
    return sentences(
        _(
            "Of the recipes kept back as a test, {share:.0%} were close to their family's settings ({limits}).",
            limits=limits_text(tuning),
            share=tuning.within,
        ),
        ""
        if tuning.is_stated
        else _("These limits were taken from the data: check that they are tight enough."),
    )


def _on_firmness(findings: Findings) -> str:
    families = findings.model.overview.drop_nulls("stability").sort("stability")
    if families.is_empty():
        return ""
    return (
        _(
            "Grouped again from a part of the recipes, the families came back {low:.0%} to {high:.0%} the same. "
            "{name} is the least firm.",
            low=families["stability"][0],
            high=families["stability"][-1],
            name=families["name"][0],
        )
        if families["stability"][0] < 0.995
        else _("Grouped again from a part of the recipes, every family came back the same.")
    )


def _on_flags(flagged: pl.Series, findings: Findings) -> str:
    if flagged.is_empty():
        return _("No recipe is odd, or lies between families.") if len(findings.model.overview) else ""
    return _("Odd, new or between families, and so worth a look: {names}.", names=listing(flagged, 5))
