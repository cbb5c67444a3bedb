"""A design as the study's result."""

import polars as pl

from grouptech.core.messages import _
from grouptech.report import LazyCharts
from grouptech.studies.layout.methods.design import Design, Fault
from grouptech.studies.layout.report import tables
from grouptech.studies.layout.report.captions import labels
from grouptech.studies.layout.report.charts import charts
from grouptech.studies.layout.report.decision import decision
from grouptech.studies.layout.report.headline import headline, metrics
from grouptech.studies.layout.result import FloorPlan


def floor_plan(design: Design, km: float) -> FloorPlan:
    figures = metrics(design, km)
    found = {"blocks": tables.blocks_table(design), "moves": tables.moves_table(design)}
    if 0 < design.moved.mean() <= 0.5:
        # Where few move, they are the decision.
        found = {"moves": found["moves"]} | found
    if design.brief.families:
        found = {"cells": tables.cells_table(design, km)} | found
    if design.faults:
        found = {
            "faults": pl.DataFrame(design.faults, dict.fromkeys(Fault._fields, pl.String), orient="row")
        } | found
    if design.steps:
        found["trade"] = tables.trade_table(design, km)
    found["routes"] = tables.routes_table(design, km)
    return FloorPlan(
        "layout",
        _("Floor plan"),
        headline(design, figures),
        metrics=dict(figures),
        tables=found,
        charts=LazyCharts(lambda: charts(design, figures, found.get("trade"))),
        data={"blocks": found["blocks"]},
        labels=labels(),
        main_table="blocks",
        decision=decision(design, figures, found),
    )
