"""An appraised case as the study's result."""

from functools import partial

from grouptech.core.messages import _, sentences
from grouptech.report import LazyCharts, Metric
from grouptech.studies.business_case.case import Case
from grouptech.studies.business_case.report import headline, tables
from grouptech.studies.business_case.report.captions import labels
from grouptech.studies.business_case.report.charts import charts
from grouptech.studies.business_case.report.workbook import write_workbook
from grouptech.studies.business_case.result import BusinessCase
from grouptech.studies.layout.report import captions as floor_captions
from grouptech.studies.layout.report.tables import moves_table


def case_result(case: Case) -> BusinessCase:
    design = case.projects[case.subject].design
    every_table = {
        "options": tables.options_table(case),
        "cells": tables.cells_table(case),
        "sensitivity": tables.sensitivity_table(case),
        "breakdown": tables.breakdown_table(case) if case.subject else None,
        "effects": tables.effects_table(case),
        "assumptions": tables.assumptions_table(case),
        "moves": None if design is None else moves_table(design),
    }
    shown = {name: table for name, table in every_table.items() if table is not None and table.height}
    decision = headline.decision(case)
    recommended = tables.option_name(case, case.recommended)
    metrics: dict[str, Metric] = {
        "recommended": recommended,
        **tables.appraisal(case, case.recommended),
        "stock_released": case.amount("stock_released", case.recommended),
        "hangs_on": case.switches[0].key if case.switches else None,
        "break_even": case.switches[0].value if case.switches else None,
        "assumed": len(headline.assumed_figures(case)),
        "currency": case.assumptions.currency or None,
    }
    result = BusinessCase(
        "business-case",
        _("Business case"),
        sentences(headline.advice(case.projects[case.recommended]), headline.reason(case)),
        metrics=metrics,
        tables=shown,
        charts=LazyCharts(partial(charts, case)),
        data={"recommended": recommended, "options": shown["options"]},
        labels=floor_captions.labels() | labels(),
        notes=[*decision.trust],
        decision=decision,
    )
    result.writers[".xlsx"] = partial(write_workbook, case, result)
    return result
