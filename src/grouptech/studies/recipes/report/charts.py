"""The report's pictures: what defines each family, where the recipes lie, and their settings."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.messages import _
from grouptech.report import Bars, Chart, Heatmap, Plot, Ranges, Series
from grouptech.report.values import shortened
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.methods.campaign import Campaign
from grouptech.studies.recipes.methods.profiles import thinned
from grouptech.studies.recipes.model import Model
from grouptech.studies.recipes.report.recipe_map import map_points
from grouptech.studies.recipes.report.statements import name_and_unit, value_text

_MOST_COLUMNS = 28
_MOST_POINTS = 3000
_MOST_SETTINGS, _PRINTED_SETTINGS = 6, 2


def charts(findings: Findings, campaign: Campaign | None) -> list[Chart]:
    found: list[Chart] = []
    if findings.model.tuning.reliability is not None and findings.model.tuning.gains:
        found.append(_held_out(findings.model))
    if findings.model.profiles.relevance.any():
        found.append(_relevance_map(findings))
    if len(findings.table.names) > 2 and len(findings.model.features) > 1:
        found.append(_recipe_map(findings))
    found += _setting_ranges(findings)
    if findings.explained is not None and findings.explained["families"].n_unique() > 1:
        found.append(_explained(findings.explained, len(findings.model.overview)))
    if campaign and len(campaign.steps) > 1:
        found.append(_changes(campaign.steps))
    return found


def _held_out(model: Model) -> Bars:
    tuning = model.tuning
    return Bars(
        title=_("How often the settings suit a new recipe"),
        caption=_(
            "The share within tolerance, among recipes that had no say in the families or their values."
        ),
        names=[_("One set for all"), _("All families"), *model.overview["name"]],
        series={_("Within tolerance"): [tuning.one_set, tuning.within, *np.asarray(tuning.reliability)]},
        percent=True,
    )


def _relevance_map(findings: Findings) -> Heatmap:
    model = findings.model
    relevance = model.profiles.relevance
    # Every family gets its best column before any gets its second.
    turns = np.argsort(np.argsort(-relevance, axis=1, kind="stable"), axis=1).min(axis=0)
    columns = np.lexsort((-relevance.max(axis=0), turns))[:_MOST_COLUMNS]
    columns = columns[relevance[:, columns].max(axis=0) >= min(0.15, relevance.max())]
    columns = columns[np.lexsort((-relevance[:, columns].max(axis=0), relevance[:, columns].argmax(axis=0)))]
    return Heatmap(
        title=_("What defines each family"),
        caption=_(
            "Each box has the family's typical value. The darker it is, the more it sets the family apart."
        ),
        row_names=[name_and_unit(model.features[column])[0] for column in columns],
        column_names=model.overview["name"],
        values=relevance[:, columns].T,
        value_title=_("Sets it apart"),
        texts=[[_box_text(model, family, column) for family in range(len(relevance))] for column in columns],
    )


def _box_text(model: Model, family: int, column: int) -> str:
    feature, typical = model.features[column], model.profiles.typical[family, column]
    if feature.source == "material" and typical == 0:
        share = model.profiles.share[family, column]
        return _("in {share:.0%} of them", share=share) if share >= 0.01 else "–"
    return shortened(value_text(feature, typical), max(10, 100 // len(model.overview)))


def _recipe_map(findings: Findings) -> Plot:
    shown = thinned(np.arange(len(findings.table.names)), _MOST_POINTS)
    labels, names = findings.placement.labels[shown], findings.table.names.gather(shown)
    points = map_points(findings.model.classifier.like.sample(findings.table.compared.values[shown]), labels)
    titles = [
        *findings.model.overview["name"],
        _("In no family") if len(findings.model.overview) else _("Recipes"),
    ]
    present = sorted(set(labels.tolist()), key=lambda label: label % len(titles))
    return Plot(
        title=_("Map of the recipes"),
        caption=_(
            "Like recipes lie close together. Families that overlap here may differ in ways a flat map cannot show."
        ),
        series=[
            Series(
                titles[label],
                points[labels == label, 0],
                points[labels == label, 1],
                "points",
                names.filter(labels == label),
            )
            for label in present
        ],
        technical=bool(findings.model.profiles.relevance.any()),
    )


def _setting_ranges(findings: Findings) -> Iterator[Ranges]:
    sets = findings.model.tuning.sets.drop_nulls(["family", "value"])
    settings = sets.partition_by("setting", maintain_order=True)[:_MOST_SETTINGS] if len(sets) else []
    for place, own in enumerate(settings):
        yield Ranges(
            title=_("{setting} by family", setting=own["setting"][0]),
            caption=_("The value to set, between the lowest and the highest of the family's recipes."),
            x_title=own["unit"][0] or "",
            names=own["family"],
            low=own["low"],
            middle=own["value"],
            high=own["high"],
            middle_title=_("Value"),
            technical=place >= _PRINTED_SETTINGS,
        )


def _explained(explained: pl.DataFrame, chosen: int) -> Plot:
    curves = explained.drop_nulls().partition_by("setting", maintain_order=True)[: 2 * _MOST_SETTINGS]
    series = [Series(own["setting"][0], own["families"], own["explained"]) for own in curves]
    return Plot(
        title=_("What more families would gain"),
        caption=_(
            "The share of each setting's variation that lies between families. Where a line flattens, more do not help."
        ),
        x_title=_("Families"),
        y_title=_("Variation explained"),
        percent="left",
        series=series + [Series(_("Chosen"), [chosen, chosen], [0, 1], "guide")] * (chosen > 1),
        technical=True,
    )


def _changes(steps: pl.DataFrame) -> Plot:
    series = [Series(_("Size of the change"), steps["position"], steps["change"], "bars", steps["recipe"])]
    if "cost" in steps:
        series.append(
            Series(_("Changeover cost"), steps["position"], steps["cost"], "points", steps["recipe"], True)
        )
    return Plot(
        title=_("Changes along the campaign"),
        caption=_("How much each recipe differs from the one before it."),
        x_title=_("Position"),
        y_title=_("Size of the change"),
        right_title=_("Changeover cost") if "cost" in steps else "",
        percent="left",
        series=series,
        technical=True,
    )
