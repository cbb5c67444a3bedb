"""The present departments, or a plan that the engineer has edited."""

from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.messages import _, flag, listing, note
from grouptech.shop.cell_plan import PLACE_NAMES, REMAINDER, Plan
from grouptech.shop.machines import PLAN
from grouptech.shop.model import Shop
from grouptech.shop.plans.places import special_place
from grouptech.shop.plans.reader import read_saved_plan
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.inputs.cell_names import local_names
from grouptech.studies.cells.methods.efficacy.families import Judge
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.purchases import with_purchases
from grouptech.tables import Columns, Role, TableSource, read_table
from grouptech.tables.settings import reading

EDITED = Columns(
    *PLAN.roles.values(),
    Role("bought", "to buy, 待购", kind="number", required=False, minimum=0),
    sheet_names=PLAN.sheet_names,
)


def read_edited(source: TableSource, shop: Shop, brief: Brief) -> Layout:
    """A plan to be scored as it stands. The copies that it marks as bought stay purchases."""
    table = read_table(source, EDITED, "plan")
    number = {name: machine for machine, name in enumerate(shop.machines)}
    rows = table.frame.filter(pl.col("bought") > 0).to_dicts() if "bought" in table else []
    bought = [
        (number[row["machine"]], row["cell"])
        for row in rows
        if row["machine"] in number
        for _copy in range(int(min(row["bought"], row.get("copies") or 1, 100)))
    ]
    copies = shop.equipment.copies + np.bincount([one[0] for one in bought], minlength=len(number))
    layout = read_current(
        source, replace(shop, equipment=shop.equipment._replace(copies=copies)), brief, "plan"
    )
    reading().inputs["plan"] = table.sheet.account
    plan = replace(layout.plan, shop=replace(layout.plan.shop, equipment=shop.equipment))
    places = {name: cell for cell, name in enumerate(layout.names)}
    stations = [(m, places.get(cell, special_place(cell or "") or REMAINDER)) for m, cell in bought]
    plan = with_purchases(plan, [one for one in stations if plan.copies[one]])
    return replace(layout, plan=plan, names=local_names(layout.names))


def read_current(source: TableSource, shop: Shop, brief: Brief, name: str = "current") -> Layout:
    """If the plan is to be kept, the machines that the brief pins or shares are moved there."""
    moved = {machine: PLACE_NAMES[place] for machine, place in brief.asked_out.items()} | dict(
        brief.rules.pins
    )
    saved = read_saved_plan(source, shop, name, moved=moved if brief.keep else None, choose=brief.keep)
    plan = saved.plan
    if brief.objective == "efficacy" and len(plan.stations.machine) == len(plan.copies) and plan.cell_count:
        best = _with_best_families(plan, brief.residual).families
        plan = replace(plan, families=np.where(saved.settled, plan.families, best))
    if brief.keep and (broken := broken_limits(plan, brief)):
        note(_("The current plan is kept, although it breaks {options}.", options=listing(broken)))
    return Layout(plan, saved.names, saved.new_parts)


def _with_best_families(plan: Plan, residual: bool) -> Plan:
    in_cells = plan.places >= 0
    ones = plan.shop.ones.of_machines(in_cells)
    judge = Judge(ones, None, residual or plan.cell_count > ones.part_count)
    families = judge.grouping(plan.places[in_cells]).families
    return replace(plan, families=np.where(np.isin(families, plan.places), families, REMAINDER))


def broken_limits(plan: Plan, brief: Brief) -> list[str]:
    standing, rules = plan.copies[:, :-2] > 0, brief.rules
    checks = {
        "cells": plan.cell_count == (rules.count or plan.cell_count),
        "max_machines": (plan.sizes <= (rules.max_size or np.inf)).all(),
        "max_copies": (plan.physical_sizes <= (brief.max_copies or np.inf)).all(),
        "min_machines": (plan.sizes >= rules.min_size).all(),
        "together": all(standing[list(group)].all(axis=0).any() for group in rules.together),
        "apart": all((standing[list(group)].sum(axis=0) < 2).all() for group in rules.apart),
    }
    return [flag(option) for option, holds in checks.items() if not holds]
