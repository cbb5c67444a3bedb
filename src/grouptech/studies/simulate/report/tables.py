"""The tables of a simulation."""

from typing import Any

import numpy as np
import polars as pl

from grouptech.core.messages import _
from grouptech.shop.clock import DAY
from grouptech.studies.simulate.methods.comparison import Comparison, Scenario
from grouptech.studies.simulate.methods.outcome import Estimate, Outcome
from grouptech.studies.simulate.methods.replication import family_count

Row = dict[str, Any]


def tables(found: Comparison) -> dict[str, pl.DataFrame]:
    """In reading order, without the empty ones."""
    usual = [each for each in found.scenarios if each.demand == 1 and each.kind != "bare"]
    frames = {
        "scenarios": _frame([_scenario(each) for each in found.scenarios]),
        "validation": _frame(_validation(found)),
        "overloaded": _frame(
            [
                {"scenario": each.name, "name": name, "load": load}
                for each in found.scenarios
                for name, load in each.outcome.overloads
            ]
        ),
        "families": _frame(_families(found, [1.0])),
        "pools": _frame(_pools(found)),
        "machines": _frame([row for each in usual[::-1] for row in _machines(each)]),
        "operators": _frame([row for each in usual[::-1] for row in _teams(each)]),
        "families_by_demand": _frame(
            _families(found, sorted({each.demand for each in found.scenarios} - {1.0}))
        ),
        "parts": _parts(found),
    }
    return {name: frame for name, frame in frames.items() if frame.height}


def family_names(found: Comparison) -> dict[int, str]:
    """Of those that have lots. The last is for the parts that belong to no cell."""
    if (plan := found.plan) is None:
        return {}
    names = [*plan.setting.cells[: family_count(plan.setting) - 1], _("Remainder shop")]
    return {family: name for family, name in enumerate(names) if plan.part_rates[plan.members(family)].any()}


def _frame(rows: list[Row]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return frame.with_columns(
        pl.selectors.float().fill_nan(None), pl.selectors.by_dtype(pl.Null).cast(pl.Int64)
    )


def _figures(outcome: Outcome, family: int | None) -> Row:
    lead, wip, setting = outcome.lead_time_of(family), outcome.wip_of(family), outcome.setting
    own = (
        outcome.members(family)[setting.route_parts[setting.task_routes]] * setting.rates[setting.task_routes]
    )
    visited = np.flatnonzero(setting.by_station(own))
    busiest = max(visited, key=lambda station: outcome.loads[station].mean)
    return {
        "lead_time_days": lead.mean / DAY,
        "lead_time_margin_days": lead.half / DAY,
        "nine_in_ten_days": outcome.nine_in_ten(family) / DAY,
        "lead_time_hours": lead.mean,
        "lead_time_margin_hours": lead.half,
        "wip_lots": wip.mean,
        "wip_margin": wip.half,
        "wip_pieces": outcome.pieces[outcome.members(family)].sum(),
        "busiest": setting.names[busiest],
        "peak_load": outcome.loads[busiest].mean,
        "peak_load_margin": outcome.loads[busiest].half,
    }


def _scenario(scenario: Scenario) -> Row:
    outcome = scenario.outcome
    return {
        "name": scenario.name,
        "demand": scenario.demand,
        **_figures(outcome, None),
        "operators": scenario.operators,
        "setup_hours": outcome.setup_hours,
        "overloaded": "; ".join(outcome.overloaded),
        "replications": outcome.replications,
        "warm_up_days": outcome.run.warm_up / DAY,
        "run_days": outcome.run.length / DAY,
        "operations": outcome.details.played,
    }


def _families(found: Comparison, demands: list[float]) -> list[Row]:
    rows = []
    for demand in demands:
        for family, name in family_names(found).items():
            for each in filter(None, (found.find("today", demand), found.find("plan", demand))):
                outcome = each.outcome
                labour = Estimate.of(outcome.samples.labour[:, family]).times(
                    1 / outcome.run.length / outcome.opened
                )
                crew = [
                    t.needed for t in each.teams if t.cell >= 0 and t.name == name and each.kind == "plan"
                ]
                rows.append(
                    {"family": name, "scenario": each.name}
                    | _figures(outcome, family)
                    | {
                        "busy": labour.mean,
                        "busy_margin": labour.half,
                        "operators": crew[0] if crew else None,
                    }
                )
    return rows


def _validation(found: Comparison) -> list[Row]:
    names = family_names(found)
    return [
        {
            "family": _("All") if check.family is None else names[check.family],
            "orders": check.orders,
            "logged_days": check.logged.mean / DAY,
            "logged_margin_days": check.logged.half / DAY,
            "simulated_days": check.simulated / DAY,
            "error": check.error,
            "holds": bool(check.holds),
        }
        for check in found.checks
    ]


def _pools(found: Comparison) -> list[Row]:
    shop = found.model.shop
    return [
        {
            "machine": shop.machines[split.machine],
            "copies": int(shop.equipment.copies[split.machine]),
            "queues": split.queues,
            "wait_today_hours": split.today,
            "wait_plan_hours": split.plan,
            "longer": split.longer,
        }
        for split in found.splits
    ]


def _machines(scenario: Scenario) -> list[Row]:
    outcome, setting = scenario.outcome, scenario.outcome.setting
    machine, place, copies = setting.plan.stations
    rows = []
    for n in sorted(np.flatnonzero(setting.visits), key=lambda n: -outcome.loads[n].mean):
        wait = Estimate.of(outcome.waits(np.array([n])))
        rows.append(
            {
                "scenario": scenario.name,
                "machine": setting.model.shop.machines[machine[n]],
                "cell": setting.places[n] if setting.cells or place[n] >= 0 else "",
                "copies": int(copies[n]),
                "load": outcome.loads[n].mean,
                "load_margin": outcome.loads[n].half,
                "wait_hours": wait.mean,
                "wait_margin": wait.half,
            }
        )
    return rows


def _teams(scenario: Scenario) -> list[Row]:
    return [
        {
            "scenario": scenario.name,
            "team": team.name,
            "machines": team.machines,
            "busy": team.busy.mean,
            "busy_margin": team.busy.half,
            "needed": team.needed,
        }
        for team in scenario.teams
    ]


def _parts(found: Comparison) -> pl.DataFrame:
    today, plan = found.today, found.plan
    columns: Row = {"part": found.model.shop.parts}
    if plan:
        columns["family"] = pl.Series([*plan.setting.cells, _("Remainder shop")]).gather(
            plan.setting.families.clip(-1)
        )
    columns |= {"lots": today.part_rates * found.model.period, "today_days": today.part_lead_times / DAY}
    if plan:
        columns["plan_days"] = plan.part_lead_times / DAY
    return pl.DataFrame(columns).fill_nan(None).sort("lots", descending=True, maintain_order=True)
