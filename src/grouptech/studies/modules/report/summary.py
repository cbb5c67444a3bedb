"""What the study found, put together as a plan."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import polars as pl

from grouptech.core.messages import _, listing, note, sentences
from grouptech.report import Chart, LazyCharts, Metric
from grouptech.studies.modules.methods.architecture import Architecture
from grouptech.studies.modules.methods.commonality import commonality_indices
from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.frog_leap import Leap
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.search import Search
from grouptech.studies.modules.methods.today import Today
from grouptech.studies.modules.report import captions, charts, headline, tables
from grouptech.studies.modules.report.decision import decision
from grouptech.studies.modules.report.family_tables import family_tables
from grouptech.studies.modules.report.matrix_sheet import write_matrix
from grouptech.studies.modules.result import ModulePlan

_LEADING_TABLES = (
    "modules standardise variety variant_list family freeze comparison changes "
    "quick_wins moves conflicts interfaces components"
)


def summarise(
    search: Search, proposal: Proposal, leap: Leap | None, family: Family | None, today: Today | None
) -> ModulePlan:
    plan = _on_modules(proposal)
    if today:
        _add_today(plan, today, proposal, search)
    if family:
        _add_family(plan, family, proposal)
    if leap:
        levels = pl.Series(leap.level_values[proposal.order], nan_to_null=True)
        plan.tables["components"] = plan.components.with_columns(level_value=levels)
        plan.metrics |= leap.indices
    plan.tables = {
        name: plan.tables[name] for name in _LEADING_TABLES.split() if name in plan.tables
    } | plan.tables
    if family and family.attributes and family.standardise.height:
        plan.tables = {"standardise": plan.standardise} | plan.tables
    if len(proposal.names) <= tables.MOST_IN_MATRIX:
        cells = tables.matrix_cells(proposal)
        plan.tables["matrix"] = tables.sorted_matrix(proposal, cells)
        plan.sheets["matrix"] = partial(write_matrix, proposal.placed, cells)
    plan.decision = decision(proposal, family, today)
    plan.charts = LazyCharts(partial(_charts, search, proposal, leap, family, today))
    return plan


def _charts(
    search: Search, proposal: Proposal, leap: Leap | None, family: Family | None, today: Today | None
) -> list[Chart]:
    return [
        charts.proposed_matrix(proposal),
        *([charts.family_grid(family)] if family else []),
        charts.membership_map(proposal),
        *(
            [charts.index_curves(leap, search.seed)]
            if leap
            else charts.count_curve(search, proposal.architecture)
        ),
        *([replace(charts.todays_matrix(today), technical=True)] if today else []),
    ]


def _on_modules(proposal: Proposal) -> ModulePlan:
    architecture = proposal.architecture
    metrics = _measures(architecture) | {
        "borderline": int(proposal.memberships.borderline.sum()),
        "buses": len(architecture.buses),
        "components": len(architecture.labels),
        "bus_share": architecture.shares[2],
    }
    leading = (
        "modules",
        "inside_share",
        "interfaces",
        "borderline",
        "coordination_cost",
        "buses",
        "components",
    )
    buses = proposal.names.gather(architecture.buses).to_list()
    return ModulePlan(
        "modules",
        _("Modules"),
        headline.on_modules(proposal),
        dict.fromkeys(leading) | metrics,
        tables.module_tables(proposal),
        data={"modules": _module_tree(proposal), "buses": buses},
        labels=captions.labels(proposal.architecture.dsm.names[: tables.MOST_IN_MATRIX]),
        main_table="components",
    )


def _measures(architecture: Architecture) -> dict[str, Any]:
    inside, between, _with_buses = architecture.shares
    return {
        "modules": architecture.count,
        "coordination_cost": architecture.cost,
        "inside_share": inside,
        "between_share": between,
        "interfaces": architecture.interfaces,
        "largest_module": int(architecture.sizes.max()),
        "modularity": architecture.modularity,
    }


def _module_tree(proposal: Proposal) -> list[dict[str, Any]]:
    """`name` and `elements` for each module, and `modules` for one that is split further."""
    names = proposal.unit_names.head(proposal.architecture.count)
    top = pl.DataFrame({"name": names, "elements": proposal.elements}).to_dicts()
    by_name: dict[str | None, dict[str, Any]] = {module["name"]: module for module in top}
    levels = [proposal.module_names(proposal.architecture.labels).to_list(), *proposal.paths]
    for above, level in pairwise(levels):
        for component in proposal.order.tolist():
            if (path := level[component]) is None:
                continue
            if path not in by_name:
                by_name[path] = {"name": path, "elements": []}
                by_name[above[component]].setdefault("modules", []).append(by_name[path])
            by_name[path]["elements"].append(proposal.architecture.dsm.names[component])
    return top


def _add_today(plan: ModulePlan, today: Today, proposal: Proposal, search: Search) -> None:
    old, new = today.architecture, proposal.architecture
    movers, changes = today.movers(new), today.changes(new, proposal.unit_names)
    plan.headline = sentences(plan.headline, headline.on_today(today, new, changes, len(movers)))
    _lead_with(plan, {"cost_saved": 1 - new.cost / old.cost if old.cost else None})
    plan.metrics |= {"current_coordination_cost": old.cost, "current_inside_share": old.shares[0]}
    rows = [{"architecture": "today", **_measures(old)}, {"architecture": "proposed", **_measures(new)}]
    plan.tables["comparison"] = pl.DataFrame(rows)
    plan.tables["changes"] = changes
    plan.tables["quick_wins"] = today.quick_wins(search)
    plan.tables["moves"] = today.moves(movers, proposal.unit_names.gather(new.labels[movers]))


def _add_family(plan: ModulePlan, family: Family, proposal: Proposal) -> None:
    plan.headline = sentences(plan.headline, headline.on_platform(family))
    platform = family.modules.filter("platform")["module"].to_list()
    _lead_with(plan, {"platform_volume_share": family.platform_volume_share})
    plan.metrics |= {
        "products": family.products.height,
        "platform_modules": len(platform),
        "platform_components": family.platform.height,
        **commonality_indices(family.bills.uses),
    }
    plan.data["platform"] = {"modules": platform, "elements": family.platform["component"].to_list()}
    verdicts = family.modules.select("module", "status", "platform", "common_core", "variants", "options")
    by_module = {row.pop("module"): row for row in verdicts.to_dicts()}
    for module in plan.data["modules"]:
        module |= by_module.get(module["name"], {"status": None, "platform": False})
    plan.tables |= family_tables(family, proposal, plan.components)
    plan.data["variety"] = plan.tables["variety"]
    if (
        family.part_cost is not None
        and (unpriced := family.standardise.filter(pl.col("extra_cost").is_null())).height
    ):
        note(
            _(
                "Without unit costs and volumes, these savings leave out any dearer parts: {names}.",
                names=listing(unpriced["component"]),
            )
        )
    if "duplicate_of" in (variants := plan.tables["variant_list"]).columns:
        twice = variants.drop_nulls("duplicate_of")["component"].unique(maintain_order=True)
        note(
            _(
                "These need their sizes or types, but have two variants for the same one: {names}.",
                names=listing(twice),
            )
        )
    if family.attributes is None:
        plan.labels |= captions.without_attributes()


def _lead_with(plan: ModulePlan, metrics: dict[str, Metric]) -> None:
    """Put these among the figures that head the report."""
    items = list(plan.metrics.items())
    plan.metrics = dict(items[:2]) | metrics | dict(items[2:])
