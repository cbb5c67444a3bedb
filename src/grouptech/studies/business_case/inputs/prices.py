"""The prices that stand in the shop's own tables: each part's cost, and what moving each machine costs."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _
from grouptech.shop.model import Shop
from grouptech.studies.business_case.inputs.cost_words import words_in
from grouptech.tables import Columns, Role, Table, match_names
from grouptech.tables.clues import is_open, unclaimed, which_column
from grouptech.tables.values.kinds import could_be

UNIT_COST = Role(
    "unit_cost",
    "part cost, standard cost, std cost, cost per piece, cost per unit, cost per part, piece cost, cost each, "
    "herstellkosten, stückkosten, 单位成本, 单件成本, 标准成本, 零件成本",
    kind="number",
    required=False,
    minimum=0,
)
MOVE_COST = Role(
    "move_cost",
    "relocation cost, relocation, moving cost, cost to move, rigging cost, umzugskosten, 搬迁费, 搬迁费用, 搬迁成本, 移机费",
    kind="number",
    required=False,
    minimum=0,
)
_COST_OF_SALES = 0.6


class Prices(NamedTuple):
    """NaN where a table gives none."""

    parts: Floats
    moves: Floats
    usual_part: float | None
    """A guess for the parts that have no cost: the mean of the others, or else a share of the mean price."""


def read_prices(shop: Shop, routings: Table, demand: Table | None, machines: Table | None) -> Prices:
    parts = _by_name(demand, "part", UNIT_COST, shop.parts, "(?i)cost|kosten|成本")
    if np.isnan(parts).all():
        parts = _by_name(routings, "part", UNIT_COST, shop.parts)
    usual, known = None, ~np.isnan(parts)
    if shop.quantity is not None and shop.quantity[known].sum():
        usual = np.average(parts[known], weights=shop.quantity[known])
    elif shop.quantity is not None and shop.revenue is not None and shop.quantity.sum():
        usual = _COST_OF_SALES * np.nansum(shop.revenue) / shop.quantity.sum()
    moves = _by_name(
        machines, "machine", MOVE_COST, pl.Series(shop.machines), "(?i)reloc|mov|rigg|[搬移迁]", shop.types
    )
    return Prices(parts, moves, None if usual is None else float(f"{usual:.2g}"))


def _by_name(
    table: Table | None,
    key: str,
    role: Role,
    names: pl.Series,
    hint: str = "",
    types: dict[str, str] | None = None,
) -> Floats:
    """An unread column of numbers whose header matches `hint` is asked about."""
    if table is None or key not in table.headers:
        return np.full(len(names), np.nan)
    sheet, columns = table.sheet, Columns(role)
    if hint and is_open(sheet, columns, role.name):
        unread = [h for h in unclaimed(sheet, columns) if h not in sheet.account.read and re.search(hint, h)]
        if likely := [header for header in unread if could_be("number", sheet.sample(header))]:
            raise which_column(sheet, role.name, likely)
    if role.name not in sheet.matches(columns) or table.headers[key] not in sheet.headers:
        return np.full(len(names), np.nan)
    found = sheet.typed(columns)
    prices = found.frame[role.name] * words_in(found.headers[role.name]).multiple
    listed = sheet.names(table.headers[key]).forward_fill().replace(types or {})
    matched = match_names(listed, names, source=str(sheet.origin), target=_("the routings"), report=False)
    means = pl.DataFrame({"name": matched, "price": prices}).group_by("name").mean()
    return (
        names.to_frame("name").join(means, on="name", how="left", maintain_order="left")["price"].to_numpy()
    )
