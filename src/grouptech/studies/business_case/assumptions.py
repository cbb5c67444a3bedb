"""The numbers that the money model needs besides the plant's own data, and what is assumed without them.

A cost that nobody gave is assumed, and a benefit that nobody priced is not counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grouptech.core.messages import N_, _


class Item(NamedTuple):
    title: str
    kind: Literal["money", "share", "rate", "count"]
    """A share is of a whole, so that a bare 1 is 100%. In a rate, it is 1%."""
    unit: str
    assumed: float
    usual: float
    """Its order of size, by which a change from 0 is judged."""
    most: float = 1e12
    adds_up: bool = False
    """Several lines of the costs may each give a part of it."""
    least: float = 0
    """A smaller amount is most likely in thousands."""


_ONCE, _YEARLY = N_("once"), N_("per year")
ITEMS = {
    "move_cost": Item(
        N_("Relocation of one machine"), "money", N_("per machine"), 5000, 5000, adds_up=True, least=100
    ),
    "move_total": Item(N_("Relocation as one sum"), "money", _ONCE, 0, 100_000, adds_up=True, least=1000),
    "days_lost": Item(N_("Days lost for each machine moved"), "count", N_("days"), 2, 2, 120),
    "shutdown_days": Item(N_("Days lost in all"), "count", N_("days"), 0, 10, 5000),
    "day_cost": Item(N_("Cost of one lost day"), "money", N_("per day"), 600, 600, least=20),
    "machine_price": Item(
        N_("Price of a machine that has none"), "money", N_("per machine"), 100_000, 100_000, least=1000
    ),
    "cell_cost": Item(
        N_("Setting up one cell"), "money", N_("per cell"), 10_000, 10_000, adds_up=True, least=100
    ),
    "project_cost": Item(N_("Other one-off costs"), "money", _ONCE, 0, 20_000, adds_up=True, least=200),
    "contingency": Item(N_("Contingency"), "rate", "", 0, 0.1, 1),
    "trip_cost": Item(N_("Cost of one trip"), "money", N_("per trip"), 0, 3, 10_000, least=0.02),
    "km_cost": Item(N_("Cost of one loaded kilometre"), "money", N_("per km"), 0, 15, 1e6),
    "trip_minutes": Item(N_("Minutes for one trip"), "count", N_("minutes"), 0, 5, 600),
    "handling_rate": Item(
        N_("Cost of one hour of handling"), "money", N_("per hour"), 0, 40, 2000, least=0.5
    ),
    "labour_rate": Item(N_("Labour rate"), "money", N_("per hour"), 40, 40, 2000, least=0.5),
    "cash_share": Item(N_("Share of freed hours that becomes cash"), "share", "", 0, 0.5, 1),
    "part_cost": Item(N_("Cost of a part that has none"), "money", N_("per piece"), 20, 20),
    "completion": Item(N_("Share of its cost that a part in progress holds"), "share", "", 0.75, 0.25, 1),
    "carrying_rate": Item(N_("Carrying rate of stock"), "rate", _YEARLY, 0.2, 0.1, 1),
    "floor_rate": Item(N_("Cost of floor"), "money", N_("per m² a year"), 0, 80, 1e5),
    "floor_share": Item(N_("Share of freed floor that becomes cash"), "share", "", 0, 0.5, 1),
    "other_saving": Item(N_("Other yearly savings"), "money", _YEARLY, 0, 20_000, adds_up=True, least=200),
    "running_cost": Item(N_("Other yearly costs"), "money", _YEARLY, 0, 20_000, adds_up=True, least=200),
    "realised": Item(N_("Share of the simulated gains that comes true"), "share", "", 1, 0.5, 1),
    "discount_rate": Item(N_("Discount rate"), "rate", _YEARLY, 0.1, 0.05, 1),
    "years": Item(N_("Years of savings counted"), "count", N_("years"), 5, 3, 50),
    "max_payback": Item(N_("Longest payback allowed (0 for any)"), "count", N_("years"), 0, 3, 50),
}
PRICE_LEVELS = {"": 1, "$": 1, "€": 1, "£": 1, "CHF": 1, "¥": 2}
"""The currencies in which an amount can be assumed, and its multiple in each."""


@dataclass(frozen=True)
class Assumptions:
    values: Mapping[str, float]
    """Of every item. Shares and rates are fractions."""
    assumed: frozenset[str]
    """The items that nobody gave, or that the costs themselves call an estimate."""
    currency: str = ""
    estimated: frozenset[str] = frozenset()
    """Of the assumed items, the user's own estimates."""

    def source(self, key: str) -> str:
        if key in self.estimated:
            return N_("estimate")
        return N_("assumed") if key in self.assumed else N_("given")

    def money(self, amount: float) -> str:
        digits = f"{abs(amount):,.0f}" if abs(amount) >= 100 or amount % 1 == 0 else f"{abs(amount):.2f}"
        return "−" * (amount <= -0.005) + self.currency + " " * self.currency.isalpha() + digits

    def spoken(self, key: str, value: float | None = None) -> str:
        """An item's value, or another value of it, with its unit."""
        item, value = ITEMS[key], self.values[key] if value is None else value
        if item.kind in ("share", "rate"):
            return f"{100 * value:.3g}%"
        return f"{self.money(value) if item.kind == 'money' else format(value, '.3g')} {_(item.unit)}"
