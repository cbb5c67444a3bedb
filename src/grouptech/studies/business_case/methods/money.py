"""The money model: discounted cash flow before tax, with the outlay today and equal savings at each year's end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.studies.business_case.methods.terms import IF, MAX, MIN, PV, Term

_SETBACK = 1e11
"""Ranks a project that does not qualify below all that do, and one that is not allowed lower still."""


class Changes(NamedTuple):
    """What a project changes, in a year where it recurs. A gain is positive. All zeros is doing nothing."""

    allowed: float = 1
    """0 if it overloads a machine, or finds no room."""
    cells: float = 0
    share: float = 0
    """Of the machines in all the plan's cells. A sum for the whole conversion is shared out by it."""
    moved: float = 0
    unquoted_moves: float = 0
    quoted_moves: float = 0
    """What the machine table says that moving the others costs."""
    unpriced_machines: float = 0
    priced_machines: float = 0
    trips: float = 0
    km: float = 0
    setup_hours: float = 0
    floor: float = 0
    unpriced_stock: float = 0
    """Pieces."""
    priced_stock: float = 0


def appraise(values: Mapping[str, Any], projects: Sequence[Changes]) -> dict[str, Term]:
    """Every line of the calculation, in order. The last axis of each value is the project."""
    given = {key: Term.named(key, value) for key, value in values.items()}
    change = {
        key: Term.named(key, row) for key, row in zip(Changes._fields, np.array(projects).T, strict=True)
    }
    lines: dict[str, Term] = {}

    def line(name: str, term: Term) -> Term:
        lines[name] = term
        return Term.named(name, term.value)

    def discounted(gain: Term, share: str) -> Term:
        # Only a share of a gain is believed, but all of a loss.
        return MIN(gain, gain * given[share])

    share = change["share"]
    relocation = line(
        "relocation",
        change["quoted_moves"] + change["unquoted_moves"] * given["move_cost"] + share * given["move_total"],
    )
    days = change["moved"] * given["days_lost"] + share * given["shutdown_days"]
    lost = line("lost_output", days * given["day_cost"])
    bought = line(
        "purchases", change["priced_machines"] + change["unpriced_machines"] * given["machine_price"]
    )
    works = line(
        "works", change["cells"] * given["cell_cost"] + MIN(change["cells"], 1) * given["project_cost"]
    )
    outlay = relocation + lost + bought + works
    investment = line("investment", outlay + line("reserve", outlay * given["contingency"]))

    trip = IF(given["trip_cost"] > 0, given["trip_cost"], given["trip_minutes"] / 60 * given["handling_rate"])
    # A priced trip already pays for its driver's time.
    driving = IF(trip > 0, 0, change["trips"] * given["trip_minutes"] / 60)
    hours = line("hours_freed", discounted(change["setup_hours"], "realised") + driving)
    stock = (change["priced_stock"] + change["unpriced_stock"] * given["part_cost"]) * given["completion"]
    # The carrying rate includes the interest on this money, so the release itself is in no total.
    released = line("stock_released", discounted(stock, "realised"))
    saving = line(
        "annual_saving",
        line("handling", change["trips"] * trip + change["km"] * given["km_cost"])
        + line("labour", discounted(hours, "cash_share") * given["labour_rate"])
        + line("carrying", released * given["carrying_rate"])
        + line("rent", MAX(change["floor"], 0) * given["floor_share"] * given["floor_rate"])
        + line("other", share * (given["other_saving"] - given["running_cost"])),
    )
    npv = line("npv", PV(given["discount_rate"], given["years"], -1) * saving - investment)
    too_slow = IF(given["max_payback"] > 0, investment > given["max_payback"] * saving, 0)
    qualifies = line("qualifies", IF(too_slow, 0, IF(npv > 0, change["allowed"], 0)))
    setback = IF(qualifies, 0, IF(change["allowed"], _SETBACK, 2 * _SETBACK))
    line("merit", IF(change["cells"], npv - setback, 0))
    return lines


def payback(investment: float, saving: float) -> float | None:
    """Years, undiscounted. None is never."""
    return investment / saving if saving > 0 else None


def best(lines: Mapping[str, Term]) -> Ints:
    """The project with the highest net present value of those that qualify, or else the first: doing nothing."""
    return np.asarray(lines["merit"].value.argmax(axis=-1))
