"""The decision in a sentence or two, and the figures behind it."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats
from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Metric
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.methods.campaign import Campaign
from grouptech.studies.recipes.methods.grouping import varies
from grouptech.studies.recipes.methods.linkage import HANDFUL
from grouptech.studies.recipes.methods.settings.parameters import Tuning
from grouptech.studies.recipes.report.statements import number

_SHAKY = 0.6
ENOUGH = 0.97

Tables = Mapping[str, pl.DataFrame]


def metrics(findings: Findings, tables: Tables, campaign: Campaign | None) -> dict[str, Metric]:
    overview, tuning, flags = findings.model.overview, findings.model.tuning, tables["recipes"]["flag"]
    figures: dict[str, Metric] = {}
    trial: dict[str, Metric] = {"within_tolerance": tuning.within, "within_tolerance_one_set": tuning.one_set}
    if findings.is_new and tuning.reliability is not None and len(known := _known_misses(findings)):
        figures["within_tolerance_placed"] = float(1 - known.mean())
    if _leads_with_trial(findings):
        figures |= trial
    figures |= {"families": len(overview), "recipes": len(flags), "outliers": int((flags == "outlier").sum())}
    if findings.explained is not None:
        shares = findings.explained.filter(families=len(overview))["explained"].drop_nulls().to_numpy()
        figures["explained"] = float(shares.mean()) if len(shares) else None
    if findings.comparison:
        figures |= {"agreement": findings.comparison.agreement, "misfits": len(tables.get("misfits", ()))}
    if overview["stability"].count() and not findings.is_new:
        figures["stability"] = float(np.average(overview["stability"], weights=overview["recipes"]))
    if tuning.within is not None:
        figures |= trial
    if odd := int((flags == "odd_value").sum()):
        figures["odd_values"] = odd
    if campaign and campaign.cost is not None:
        figures |= {"changeover_cost": campaign.cost, "changeover_cost_as_listed": campaign.cost_as_listed}
        figures |= {"forbidden_changeovers": campaign.forbidden} if campaign.forbidden else {}
        figures |= {"unlisted_changeovers": len(campaign.unlisted)} if campaign.unlisted else {}
    if campaign:
        figures |= {"change": campaign.change, "change_as_listed": campaign.change_as_listed}
    return figures


def headline(
    findings: Findings,
    tables: Tables,
    figures: dict[str, Metric],
    campaign: Campaign | None,
    like: int | None,
) -> str:
    outliers = int((tables["recipes"]["flag"] == "outlier").sum())
    parts = [] if like is None else _nearest(findings.table.names[like], tables["like"])
    if "within_tolerance_placed" in figures:
        known = _known_misses(findings)
        text = _(
            "{within:,} of the {count:,} placed recipes that state their settings are within tolerance of their family's.",
            within=int((known == 0).sum()),
            count=len(known),
        )
        parts.append(text)
        stated = zip(findings.table.settings.features, _stated(findings), strict=True)
        if unread := [
            f.name for f, given in stated if not given and findings.model.tuning.tolerances.get(f.name)
        ]:
            parts.append(_("That leaves out {names}.", names=listing(unread)))
    parts += [_trial(findings)] if _leads_with_trial(findings) else [_decision(findings, outliers)]
    if findings.overlapping:
        parts.append(_("The families shade into each other, so their borders are a matter of choice."))
    if outliers:
        parts.append(
            ngettext(
                "{count} recipe is unlike every family.",
                "{count:,} recipes are unlike every family.",
                outliers,
            )
        )
    if odd := int((tables["recipes"]["flag"] == "odd_value").sum()):
        parts.append(
            ngettext(
                "{count} recipe has a value that looks mistyped.",
                "{count:,} recipes have a value that looks mistyped.",
                odd,
            )
        )
    parts += _on_settings(findings, figures.get("explained"))
    if findings.table.labels is not None and figures["agreement"] is not None:
        text = ngettext(
            'Agreement with "{column}" is {share:.0%}, with {count} misfit.',
            'Agreement with "{column}" is {share:.0%}, with {count:,} misfits.',
            len(tables.get("misfits", ())),
            column=findings.table.labels.name,
            share=figures["agreement"],
        )
        parts.append(text)
    if not findings.is_new and len(
        shaky := findings.model.overview.filter(pl.col("stability") < _SHAKY)["name"]
    ):
        parts.append(
            _(
                "Treat {names} with care: a different sample of the recipes is grouped differently.",
                names=listing(shaky),
            )
        )
    return sentences(*parts, *(_on_campaign(campaign) if campaign else ()))


def _known_misses(findings: Findings) -> Floats:
    """For each recipe that states all the settings that any recipe does, whether it misses one."""
    stated = findings.misses[:, _stated(findings)]
    worst = stated.max(axis=1) if stated.size else np.zeros(0)
    known: Floats = worst[~np.isnan(worst)]
    return known


def _stated(findings: Findings) -> Flags:
    return np.asarray(~np.isnan(findings.misses).all(axis=0))


def _leads_with_trial(findings: Findings) -> bool:
    tuning = findings.model.tuning
    return tuning.reliability is not None and not (findings.is_new and tuning.gains)


def limits_text(tuning: Tuning) -> str:
    return listing(
        f"{name} ±{number(value)}" if value else _("the right {name}", name=name)
        for name, value in tuning.tolerances.items()
    )


def _trial(findings: Findings) -> str:
    tuning = findings.model.tuning
    facts = {"within": tuning.within, "one_set": tuning.one_set, "limits": limits_text(tuning)}
    if tuning.gains:
        return ngettext(
            "{count} family puts {within:.0%} of test recipes within {limits}; one set for all puts {one_set:.0%}.",
            "{count} families put {within:.0%} of test recipes within {limits}; one set for all puts {one_set:.0%}.",
            len(findings.model.overview),
            **facts,
        )
    if (tuning.one_set or 0) >= ENOUGH:
        return _("One set for all is enough: it puts {one_set:.0%} of test recipes within {limits}.", **facts)
    return _(
        "Do not use these recipes' families to choose settings: they put {within:.0%} of test recipes within "
        "{limits}, no clear gain on the {one_set:.0%} of one set for all.",
        **facts,
    )


def _on_settings(findings: Findings, explained: Metric) -> Iterator[str]:
    tuning = findings.model.tuning
    if tuning.within is None or (not findings.is_new and not len(findings.model.overview)):
        return
    if _leads_with_trial(findings):
        if not tuning.gains and (tuning.one_set or 0) < ENOUGH:
            yield _("That one set is given.")
        if not tuning.is_stated:
            yield _(
                "Like recipes need different settings here, so the families follow the settings. "
                "Add --tolerance to give your own limits."
            )
    elif not tuning.gains:
        yield _trial(findings)
    elif tuning.reliability is not None:
        yield _(
            "When the families were saved, {within:.0%} of test recipes were within tolerance.",
            within=tuning.within,
        )
    elif explained is not None:
        yield _(
            "One parameter set for each family covers {share:.0%} of the variation in the settings.",
            share=explained,
        )


def _nearest(name: str, like: pl.DataFrame) -> list[str]:
    return [
        _(
            "{other} is nearest to {name}. Largest differences: {differences}.",
            name=name,
            other=other,
            differences="; ".join(differences.split("; ")[:3]),
        )
        for other, differences in like.select("recipe", "differences").head(1).iter_rows()
    ]


def _on_campaign(campaign: Campaign) -> Iterator[str]:
    if campaign.cost is not None and campaign.cost_as_listed is not None:
        costs = {"cost": number(campaign.cost), "listed": number(campaign.cost_as_listed)}
        yield _(
            "The campaign's changeovers cost {cost} in the proposed order, and {listed} as listed.", **costs
        )
    elif campaign.change < campaign.change_as_listed:
        saved = 1 - campaign.change / campaign.change_as_listed
        yield _("The proposed campaign order makes the changes {share:.0%} smaller.", share=saved)
    if campaign.unlisted:
        yield _(
            "That leaves out changeovers whose cost is not listed: {names}.", names=listing(campaign.unlisted)
        )


def _decision(findings: Findings, outliers: int) -> str:
    total, count = len(findings.table.names), len(findings.model.overview)
    placed = total - outliers
    if findings.is_new:
        return ngettext(
            "{placed} of {count} recipe fits a saved family.",
            "{placed:,} of {count:,} recipes fit the saved families.",
            total,
            placed=placed,
        )
    if total == 1:
        return _("There is one recipe, and nothing to compare it with.")
    if not varies(findings.table.compared.values):
        return _(
            "The {count:,} recipes do not differ in any column that is compared, so they are one family.",
            count=total,
        )
    if count:
        return ngettext(
            "{placed:,} recipes form {count} family.",
            "{placed:,} recipes form {count} families.",
            count,
            placed=placed,
        )
    if total <= HANDFUL:
        return _(
            "No families found: any grouping of {count} recipes could be chance. Add --families to group them anyway.",
            count=total,
        )
    return _(
        "No families found: the {count:,} recipes do not fall into groups. Add --families to divide them anyway.",
        count=total,
    )
