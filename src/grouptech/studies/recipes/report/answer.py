"""The findings as a result."""

from functools import partial

import polars as pl

from grouptech.core.messages import _
from grouptech.report import Label, LazyCharts
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.methods.campaign import Campaign
from grouptech.studies.recipes.methods.grouping import Method
from grouptech.studies.recipes.report import captions, charts, headline, tables
from grouptech.studies.recipes.report.decision import decision
from grouptech.studies.recipes.report.remarks import set_values
from grouptech.studies.recipes.result import RecipeFamilies


def as_result(
    findings: Findings, campaign: Campaign | None, like: int | None, method: Method | None
) -> RecipeFamilies:
    frames = tables.tables(findings, campaign, like)
    figures = headline.metrics(findings, frames, campaign) | ({"method": method} if method else {})
    recipes, first = frames["recipes"], next(iter(frames))
    if (settings := set_values(findings)).width:
        nested = pl.when(settings.to_series().is_not_null() | recipes["family"].is_not_null()).then(
            settings.to_struct()
        )
        recipes = recipes[:, : -settings.width].with_columns(settings=nested)
    return RecipeFamilies(
        study="recipes",
        title=_("Recipe families"),
        headline=headline.headline(findings, frames, figures, campaign, like),
        metrics=figures,
        tables=frames,
        charts=LazyCharts(partial(charts.charts, findings, campaign)),
        data={"recipes": recipes, "families": frames["families"]},
        labels=captions.labels() | {"tables.recipes": Label(_("Recipes"), technical=first != "recipes")},
        main_table=first if first in ("campaign", "like") else "recipes",
        decision=decision(findings, frames, figures, campaign),
    )
