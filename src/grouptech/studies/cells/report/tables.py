"""The tables that describe a plan."""

from typing import Any

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.shop.cell_plan import Plan
from grouptech.shop.incidence import spans_of, totals
from grouptech.studies.cells.inputs.cell_names import cell_name
from grouptech.studies.cells.methods.comparison import summary
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.scores import by_cell, loads, needed


def table(columns: dict[str, Any]) -> pl.DataFrame:
    """Without the columns of which nothing is known."""
    series = [
        pl.Series(name, values, nan_to_null=True) for name, values in columns.items() if values is not None
    ]
    return pl.DataFrame([column for column in series if column.count() or column.is_empty()])


def has_copies(plan: Plan) -> bool:
    return bool((plan.copies.sum(axis=1) > 1).any())


def cells_table(layout: Layout) -> pl.DataFrame:
    plan, shop, count = layout.plan, layout.plan.shop, layout.plan.cell_count
    lines = layout.lines[:count]
    columns: dict[str, Any] = {
        "name": pl.Series(layout.names[:count], dtype=pl.String),
        "machines": _lists(layout.station_names.gather(layout.stations), plan.sizes),
        "copies": plan.physical_sizes if has_copies(plan) else None,
        "part_count": plan.family_sizes[:count],
        "finished_parts": by_cell(plan, plan.families, plan.finished).astype(np.int64),
    }
    if shop.ordered:
        (start, end), trips = plan.move_places, shop.moves.trips
        inside = by_cell(plan, start, trips * (start == end))
        crossing = trips * (start != end)
        columns |= {
            "inside_moves": inside,
            "crossing_moves": by_cell(plan, start, crossing) + by_cell(plan, end, crossing),
            "backward_moves": np.array([np.tril(layout.flows[np.ix_(line, line)]).sum() for line in lines]),
        }
    homes = plan.families[shop.ones.part]
    filled = by_cell(plan, homes, (plan.stations.place[plan.one_stations] == homes).astype(np.float64))
    peaks = loads(plan)
    columns |= {
        "quantity": None if shop.quantity is None else by_cell(plan, plan.families, shop.quantity),
        "revenue": None if shop.revenue is None else by_cell(plan, plan.families, shop.revenue),
        "peak_load": np.array([np.fmax.reduce(peaks[line], initial=np.nan) for line in lines]),
        "machine_utilisation": filled / np.maximum(plan.sizes * layout.plan.family_sizes[:count], 1),
    }
    return table(columns)


def families_table(layout: Layout) -> pl.DataFrame:
    count = layout.plan.cell_count
    families = _lists(layout.plan.shop.parts.gather(layout.parts), layout.plan.family_sizes[:count])
    return table({"cell": layout.places(np.arange(count)), "parts": families})


def _lists(names: pl.Series, sizes: Ints) -> pl.Series:
    """The first names, cut into lists of these sizes."""
    pieces = (names[start:end].implode() for start, end in spans_of(sizes))
    return pl.concat([pl.Series(dtype=pl.List(pl.String)), *pieces])


def machines_table(layout: Layout) -> pl.DataFrame:
    """One row for each station. With edits, it can be read back as the current plan."""
    plan, shop, order = layout.plan, layout.plan.shop, layout.stations
    copies, timed = plan.stations.copies, shop.operations.hours is not None
    machine = plan.stations.machine
    stands_for = {
        kind: [name for name in shop.types if shop.types[name] == kind] for kind in set(shop.types.values())
    }
    return table(
        {
            "machine": layout.station_names,
            "cell": layout.places(plan.stations.place),
            "copies": copies if has_copies(plan) else None,
            "bought": [
                sum(one[:2] == at for one in plan.bought) for at in zip(*plan.stations[:2], strict=True)
            ]
            if plan.bought
            else None,
            "parts_served": layout.parts_served,
            "hours": plan.workloads if timed else None,
            "capacity": copies * shop.equipment.hours[machine] if timed else None,
            "load": loads(plan),
            "members": [stands_for.get(name, [name]) for name in layout.station_names]
            if shop.types
            else None,
        }
    )[order]


def allocation_table(layout: Layout) -> pl.DataFrame:
    """Where loads are not known, `needed` and `short` are empty."""
    plan, (machine, place, copies) = layout.plan, layout.plan.stations
    need = needed(plan)
    columns = {
        "cell": layout.places(place),
        "machine": layout.station_names,
        "needed": need,
        "copies": copies,
        "short": np.maximum(np.ceil(need - 1e-9) - copies, 0),
        "work_share": plan.workloads / np.maximum(plan.work.sum(axis=1), 1e-300)[machine],
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(pl.col("short").cast(pl.Int64))[
        layout.stations
    ]


def operations_table(layout: Layout) -> pl.DataFrame:
    plan, shop, steps = layout.plan, layout.plan.shop, layout.plan.shop.operations
    return table(
        {
            "part": shop.parts.gather(steps.part),
            "order": None if shop.orders is None else shop.orders.gather(steps.route),
            "step": steps.step
            if (steps.step % 1).any() or abs(steps.step).max() > 2**53
            else steps.step.astype(np.int64),
            "machine": pl.Series(shop.machines).gather(steps.machine),
            "cell": layout.places(plan.sites),
            "family": layout.places(plan.homes),
            "alternative": shop.alternative if shop.choices else None,
        }
    )


def parts_table(layout: Layout, today: Layout | None) -> pl.DataFrame:
    plan, shop = layout.plan, layout.plan.shop
    return table(
        {
            "part": shop.parts,
            "cell": layout.places(plan.families),
            "today": None if today is None else today.places(today.plan.families),
            "quantity": shop.quantity,
            "revenue": shop.revenue,
            "exceptional_elements": np.bincount(shop.ones.part[plan.exceptional], minlength=len(shop.parts)),
        }
    )[layout.parts]


def new_parts_table(layout: Layout) -> pl.DataFrame:
    plan, ones = layout.plan, layout.plan.shop.ones
    lacking = [
        plan.shop.named(ones.machine[span][plan.exceptional[span]])
        for span in (slice(ones.starts[part], ones.starts[part + 1]) for part in layout.new_parts)
    ]
    return table(
        {
            "part": plan.shop.parts.gather(layout.new_parts),
            "cell": layout.places(plan.families[layout.new_parts]),
            "foreign_machines": pl.Series(lacking, dtype=pl.List(pl.String)),
        }
    )


def bottlenecks_table(layout: Layout) -> pl.DataFrame:
    """The stations that parts of other cells need, most needed first."""
    plan, ones = layout.plan, layout.plan.shop.ones
    count, homes = len(layout.station_names), plan.families[ones.part]
    foreign = (plan.stations.place[plan.one_stations] != homes) & (homes >= 0)
    visited = np.zeros((count, plan.width), bool)
    visited[plan.one_stations[foreign], homes[foreign]] = True
    visitors = totals(plan.one_stations, foreign, count).astype(np.int64)
    columns = {
        "machine": layout.station_names,
        "cell": layout.places(plan.stations.place),
        "visitors": visitors,
        "visiting_cells": visited.sum(axis=1),
        "part_share": layout.parts_served / ones.part_count,
    }
    return table(columns)[np.argsort(-visitors, kind="stable")[: np.count_nonzero(visitors)]]


def comparison_table(today: Plan, proposed: Plan) -> pl.DataFrame:
    rows = [{"plan": "current"} | summary(today, like=proposed), {"plan": "proposed"} | summary(proposed)]
    return pl.DataFrame(rows, infer_schema_length=None)


def sizes_table(outcome: Outcome) -> pl.DataFrame:
    return pl.DataFrame(
        {
            outcome.limit_name: limit,
            "chosen": limit == outcome.limit and not outcome.remedies,
            "cell_count": len(trial.cells),
        }
        | {key: getattr(trial, key) for key in Trial._fields[1:]}
        for limit, trial in outcome.curve.items()
    )


def neighbours_table(outcome: Outcome) -> pl.DataFrame:
    """The nearest plans with smaller and with larger cells that differ from the chosen one."""
    assert outcome.limit is not None
    cells = {
        limit: sorted(map(outcome.plan.shop.named, trial.cells)) for limit, trial in outcome.curve.items()
    }
    sets = {limit: sorted(map(sorted, lists)) for limit, lists in cells.items()}
    others = [limit for limit in cells if sets[limit] != sets[outcome.limit]]
    smaller, larger = [n for n in others if n < outcome.limit], [n for n in others if n > outcome.limit]
    return pl.DataFrame(
        {
            outcome.limit_name: limit,
            "inside_share": outcome.curve[limit].inside_share,
            "name": cell_name(number),
            "machines": machines,
        }
        for limit in smaller[-1:] + larger[:1]
        for number, machines in enumerate(cells[limit], start=1)
    )
