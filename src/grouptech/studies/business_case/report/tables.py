"""The tables of a business case."""

from typing import Any

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.case import OPTIONS, Case
from grouptech.studies.business_case.methods.projects import PILOT, Project, to_buy

OUTLAYS = ("relocation", "lost_output", "purchases", "works", "reserve", "investment")
SAVINGS = ("handling", "labour", "carrying", "rent", "other", "annual_saving")


def option_name(case: Case, project: int) -> str:
    return OPTIONS[case.projects[project].kind]


def obstacle(project: Project) -> str | None:
    """Why it cannot be recommended at any price."""
    if project.changes.allowed:
        return None
    if project.outcome.overloaded:
        return _("overloads {names}", names=listing(project.outcome.overloaded, 3))
    return _("no room was found in the hall")


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    kinds = {"payback_years": pl.Float64, "cell": pl.String, "obstacle": pl.String}
    frame = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    return frame.cast({name: kind for name, kind in kinds.items() if name in frame.columns})


def appraisal(case: Case, project: int) -> dict[str, float | None]:
    return {
        "investment": case.amount("investment", project),
        "annual_saving": case.amount("annual_saving", project),
        "payback_years": case.payback(project),
        "npv": case.amount("npv", project),
    }


def options_table(case: Case) -> pl.DataFrame:
    return _frame(
        [
            {"name": option_name(case, n), "cell": project.label}
            | appraisal(case, n)
            | {"obstacle": obstacle(project)}
            for n in case.options
            for project in [case.projects[n]]
        ]
    )


def machines_of(case: Case, project: int, *, bought: bool = False) -> list[str]:
    plan, shop = case.projects[project].plan, case.plant.shop
    if plan is None:
        return []
    counts = to_buy(shop, plan) if bought else plan.copies[:, :-2].sum(axis=1)
    return [shop.machines[m] + f" × {counts[m]}" * int(counts[m] > 1) for m in np.flatnonzero(counts)]


def cells_table(case: Case) -> pl.DataFrame:
    return _frame(
        [
            {"rank": rank, "cell": case.projects[n].cells[0]}
            | appraisal(case, n)
            | {"obstacle": obstacle(case.projects[n]), "machines": machines_of(case, n)}
            for rank, n in enumerate(case.ranked(PILOT), start=1)
        ]
    )


def breakdown_table(case: Case) -> pl.DataFrame:
    return _frame(
        [
            {"line": line}
            | {option_name(case, n): case.amount(line, n) for n in case.options[1:]}
            | {"partly_assumed": bool(case.assumed_in(line, case.options))}
            for line in (*OUTLAYS, *SAVINGS, "stock_released")
        ]
    )


def effects_table(case: Case) -> pl.DataFrame:
    rows = []
    for n in case.options:
        project = case.projects[n]
        measured = ("km", "floor") if project.travel_known else ()
        rows.append(
            {
                "name": option_name(case, n),
                "lead_time_days": project.outcome.lead_time.mean / 24,
                "peak_load": project.outcome.peak_load,
                **{
                    key: getattr(project.changes, key) * 1.0
                    for key in ("moved", "trips", "setup_hours", *measured)
                },
                "bought": listing(machines_of(case, n, bought=True), 20) or None,
            }
        )
    return _frame(rows).select(column.name for column in _frame(rows) if column.count())


def _item(case: Case, key: str) -> dict[str, Any]:
    return {
        "item": key,
        "value": float(case.assumptions.values[key]),
        "unit": unit_of(case, key),
        "source": case.assumptions.source(key),
    }


def unit_of(case: Case, key: str) -> str:
    item = ITEMS[key]
    return f"{case.assumptions.currency * (item.kind == 'money')} {_(item.unit) if item.unit else ''}".strip()


def assumptions_table(case: Case) -> pl.DataFrame:
    return _frame([_item(case, key) for key in ITEMS])


def sensitivity_table(case: Case) -> pl.DataFrame:
    return _frame(
        [
            _item(case, switch.key)
            | {"break_even": switch.value, "instead": option_name(case, switch.instead)}
            | {"zero_at": case.thresholds[switch.key].value if switch.key in case.thresholds else np.nan}
            for switch in case.switches
        ]
    )
