"""The prices that stand in the shop's own tables: each part's cost, and each machine's to move and to buy."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, note
from grouptech.shop.model import Shop
from grouptech.studies.business_case.inputs.thousands import Multiples, doubt, first_stated, is_absurd
from grouptech.tables import Columns, Role, Table, match_names
from grouptech.tables.clues import is_open, unclaimed, which_column
from grouptech.tables.values.kinds import could_be
from grouptech.tables.values.multiples import multiple_in

UNIT_COST = Role(
    "unit_cost",
    "part cost, standard cost, std cost, cost per piece, cost per unit, cost per part, piece cost, cost each, "
    "herstellkosten, stückkosten, 单位成本, 单件成本, 标准成本, 零件成本",
    kind="number",
    required=False,
    minimum=0,
    scaled=True,
)
MOVE_COST = Role(
    "move_cost",
    "relocation cost, relocation, moving cost, cost to move, rigging cost, umzugskosten, 搬迁费, 搬迁费用, 搬迁成本, 移机费",
    kind="number",
    required=False,
    minimum=0,
    scaled=True,
)
_COST_OF_SALES = 0.6


class Prices(NamedTuple):
    """NaN where a table gives none."""

    parts: Floats
    moves: Floats
    machines: Floats
    usual_part: float | None
    """A guess for the parts that have no cost: the mean of the others, or else a share of the mean price."""


class _Money(NamedTuple):
    multiples: Multiples
    currency: str

    def factor(self, table: Table, role: str, key: str) -> float:
        """What a column still needs after its header's own multiple: that of a title, or the user's."""
        sheet, header, amounts = table.sheet, table.headers[role], table.frame[role].drop_nulls().to_numpy()
        own = multiple_in(header)
        if said := self.multiples.of(header):
            return said / own
        titles = [cell for row in reversed(sheet.titles) for cell in row]
        factor = (first_stated([header, *titles], of_money=False) or 1) if own == 1 else 1
        middle = float(np.median(amounts[amounts > 0])) if (amounts > 0).any() else 0
        if is_absurd(key, middle * factor, self.currency, inherited=factor > 1):
            raise sheet.question(
                *doubt(header, key, middle / own, middle * factor, self.currency), None, header
            )
        if factor > 1:
            note(_('"{header}" was multiplied by {factor}.', header=header, factor=f"{factor:,.10g}"))
        return factor


def read_prices(
    shop: Shop,
    routings: Table,
    demand: Table | None,
    machines: Table | None,
    multiples: Multiples,
    currency: str,
) -> Prices:
    money = _Money(multiples, currency)
    parts = _by_name(demand, "part", UNIT_COST, shop.parts, money, "(?i)cost|kosten|成本")
    if np.isnan(parts).all():
        parts = _by_name(routings, "part", UNIT_COST, shop.parts, money)
    usual, known = None, ~np.isnan(parts)
    if shop.quantity is not None and shop.quantity[known].sum():
        usual = np.average(parts[known], weights=shop.quantity[known])
    elif shop.quantity is not None and shop.revenue is not None and shop.quantity.sum():
        usual = _COST_OF_SALES * np.nansum(shop.revenue) / shop.quantity.sum()
    moves = _by_name(
        machines,
        "machine",
        MOVE_COST,
        pl.Series(shop.machines),
        money,
        "(?i)reloc|mov|rigg|[搬移迁]",
        shop.types,
    )
    factor = money.factor(machines, "cost", "machine_price") if machines and "cost" in machines else 1
    return Prices(
        parts, moves, shop.equipment.cost * factor, None if usual is None else float(f"{usual:.2g}")
    )


def _by_name(
    table: Table | None,
    key: str,
    role: Role,
    names: pl.Series,
    money: _Money,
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
    prices = found.frame[role.name] * money.factor(
        found, role.name, "part_cost" if key == "part" else role.name
    )
    listed = sheet.names(table.headers[key]).forward_fill().replace(types or {})
    matched = match_names(listed, names, source=str(sheet.origin), target=_("the routings"), report=False)
    means = pl.DataFrame({"name": matched, "price": prices}).group_by("name").mean()
    return (
        names.to_frame("name").join(means, on="name", how="left", maintain_order="left")["price"].to_numpy()
    )
