"""A plan as a result: its headline, metrics, tables and charts."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from grouptech.core.messages import _
from grouptech.report import LazyCharts
from grouptech.shop.cell_plan import REMAINDER, SHARED, Plan
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.comparison import summary
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.purchases import offers
from grouptech.studies.cells.methods.scores import (
    Scores,
    finish_scores,
    loads,
    matrix_scores,
    move_scores,
    overloaded,
)
from grouptech.studies.cells.report import advice, tables
from grouptech.studies.cells.report.captions import labels_of
from grouptech.studies.cells.report.charts import charts_of
from grouptech.studies.cells.report.decision import decision
from grouptech.studies.cells.report.headline import headline
from grouptech.studies.cells.report.notes import note_doubts
from grouptech.studies.cells.result import CellPlan


def cell_result(
    layout: Layout, brief: Brief, outcome: Outcome, today: Layout | None, methods: pl.DataFrame | None
) -> CellPlan:
    plan, instead, offered = layout.plan, outcome.remedies, offers(layout.plan, brief)
    allocation = tables.allocation_table(layout)
    every_table = {
        "cells": tables.cells_table(layout),
        "virtual_cells": advice.virtual_cells_table(plan.shop, instead) if instead else None,
        "segments": advice.segments_table(plan.shop, instead) if instead else None,
        "comparison": None if today is None else tables.comparison_table(today.plan, plan),
        "allocation": allocation if tables.has_copies(plan) or plan.shop.rated.any() else None,
        "methods": methods,
        "new_parts": tables.new_parts_table(layout) if len(layout.new_parts) else None,
        "bought": advice.bought_table(layout) if plan.bought else None,
        "shortages": advice.shortages_table(plan),
        "transfers": advice.transfers_table(layout, brief, offered),
        "purchases": advice.purchases_table(layout, brief, offered),
        "exceptions": advice.exceptions_table(layout),
        "bottlenecks": tables.bottlenecks_table(layout),
        "families": tables.families_table(layout),
        "neighbours": tables.neighbours_table(outcome) if outcome.curve and not instead else None,
        "sizes": tables.sizes_table(outcome),
        "machines": tables.machines_table(layout),
        "parts": tables.parts_table(layout, today),
        "operations": tables.operations_table(layout),
    }
    shown = {name: table for name, table in every_table.items() if table is not None and table.width}
    scores = _scores(layout, brief, outcome, today, shown["cells"])
    note_doubts(layout, brief, outcome)
    answer = {
        "cells": shown["cells"].with_columns(shown["families"]["parts"]),
        "allocation": allocation,
        "operations": shown["operations"],
    }
    return CellPlan(
        study="cells",
        title=_("Manufacturing cells"),
        headline=headline(layout, brief, outcome, scores, shown),
        metrics={
            **scores,
            "advice": _advice(plan, outcome),
            "objective": brief.objective,
            "method": brief.method,
        },
        tables=shown,
        charts=LazyCharts(partial(charts_of, layout, outcome)),
        data=answer | _lists(layout, outcome),
        labels=labels_of(plan.shop),
        main_table="machines",
        decision=decision(layout, brief, outcome, scores, shown),
    )


def _advice(plan: Plan, outcome: Outcome) -> str:
    if outcome.remedies is None:
        return "cells"
    offered = {
        "pilot": plan.cell_count,
        "virtual": outcome.remedies.virtual_cells,
        "segments": outcome.remedies.segments,
    }
    return next((name for name, found in offered.items() if found), "none")


def _scores(
    layout: Layout, brief: Brief, outcome: Outcome, today: Layout | None, cells: pl.DataFrame
) -> Scores:
    plan, shop = layout.plan, layout.plan.shop
    matrix, moves = matrix_scores(plan), move_scores(plan) if shop.ordered else {}
    finished = {key: share for key, share in finish_scores(plan).items() if share is not None}
    scores: Scores = {"cells": plan.cell_count}
    scores |= finished | moves | matrix if brief.objective == "flow" else matrix | finished | moves
    if today is not None:
        present = summary(today.plan, like=plan)
        wanted = (*finished, "inside_share", "crossing_moves", "inter_cell_moves", "shared_moves", "efficacy")
        scores |= {f"current_{key}": present[key] for key in wanted if key in present}
    if shop.ordered:
        scores |= {"backward_moves": float(cells["backward_moves"].sum()) if cells.height else 0.0}
        scores |= {"outside_moves": shop.outside_moves}
    shares, costs = loads(plan), shop.equipment.cost[[purchase.machine for purchase in plan.bought]]
    rated = not np.isnan(shares).all()
    optional: Scores = {
        "peak_load": float(np.nanmax(shares)) if rated else None,
        "overloaded": len(overloaded(plan)) if rated else None,
        "investment": float(costs.sum()) if len(costs) and not np.isnan(costs).any() else None,
        "max_machines": brief.rules.max_size or (int(plan.sizes.max(initial=0)) if brief.allocates else None),
        outcome.limit_name: outcome.limit,
        "kept_share": outcome.structure.kept if outcome.structure else None,
        "shuffled_share": outcome.structure.shuffled if outcome.structure else None,
    }
    known = {key: value for key, value in optional.items() if value is not None}
    return scores | known | {"unplaced_operations": shop.unplaced_operations}


def _lists(layout: Layout, outcome: Outcome) -> dict[str, Any]:
    """A classic method's `order` is its own; any other plan's is that of the picture."""
    shop, names = layout.plan.shop, layout.station_names
    machines, parts = names.gather(layout.stations).to_list(), layout.parts
    if outcome.ordering is not None:
        machines = shop.named(outcome.ordering.machines) + machines
        parts = parts if outcome.ordering.parts is None else outcome.ordering.parts
    return {
        "shared": names.gather(layout.lines[SHARED]).to_list(),
        "unassigned": {
            "machines": names.gather(layout.lines[REMAINDER]).to_list(),
            "parts": shop.parts.gather(layout.families[REMAINDER]).to_list(),
        },
        "outside": shop.outside,
        "order": {"machines": list(dict.fromkeys(machines)), "parts": shop.parts.gather(parts)},
    }
