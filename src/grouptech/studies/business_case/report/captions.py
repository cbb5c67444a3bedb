"""What people read for each table, column, line and figure of a business case."""

from grouptech.core.messages import _
from grouptech.report import Label
from grouptech.studies.business_case.assumptions import ITEMS


def option_words() -> dict[str, str]:
    return {
        "do nothing": _("Do nothing"),
        "pilot cell": _("Pilot cell"),
        "partial conversion": _("Partial conversion"),
        "whole conversion": _("Whole conversion"),
    }


def change_titles() -> dict[str, str]:
    return {
        "allowed": _("Has room and capacity (1 is yes)"),
        "cells": _("Cells to set up"),
        "share": _("Share of the whole conversion"),
        "moved": _("Machines to move"),
        "unquoted_moves": _("Of these, without a cost of their own"),
        "quoted_moves": _("Cost of moving the others"),
        "unpriced_machines": _("Machines to buy that have no price"),
        "priced_machines": _("Price of the other machines to buy"),
        "trips": _("Trips saved a year"),
        "km": _("Kilometres saved a year"),
        "setup_hours": _("Setup hours saved a year"),
        "floor": _("Floor freed (m²)"),
        "unpriced_stock": _("Fewer pieces in progress that have no cost"),
        "priced_stock": _("Cost of the other pieces no longer in progress"),
    }


def line_titles() -> dict[str, str]:
    return {
        "relocation": _("Relocation"),
        "lost_output": _("Days lost"),
        "purchases": _("Machines bought"),
        "works": _("Setting up, and other one-off costs"),
        "reserve": _("Contingency"),
        "investment": _("Investment"),
        "hours_freed": _("Hours freed a year"),
        "stock_released": _("Stock released once (in no total)"),
        "handling": _("Handling"),
        "labour": _("Labour"),
        "carrying": _("Carrying stock"),
        "rent": _("Floor let or given up"),
        "other": _("Other savings, less other costs"),
        "annual_saving": _("Saving a year"),
        "npv": _("Net present value"),
        "qualifies": _("Pays, and is allowed (1 is yes)"),
        "merit": _("Score for the ranking"),
    }


def labels() -> dict[str, Label]:
    options, items = option_words(), {key: _(item.title) for key, item in ITEMS.items()}
    return {
        **{key: Label(title, "whole") for key, title in (change_titles() | line_titles()).items()},
        **{key: Label(title, "whole") for key, title in options.items()},
        "recommended": Label(_("Recommended"), words=options),
        "payback_years": Label(_("Payback (years)"), "hundredths"),
        "stock_released": Label(
            _("Stock released once"),
            "whole",
            _("In no total: the carrying rate already counts what this money costs."),
        ),
        "hangs_on": Label(_("The answer hangs on"), words=items),
        "break_even": Label(_("Break-even value")),
        "assumed": Label(_("Assumed figures that count")),
        "currency": Label(_("Currency")),
        "tables.options": Label(
            _("Options"), about=_("The best of each kind, against today's shop, before tax.")
        ),
        "tables.cells": Label(
            _("Cells, ranked"), about=_("Each as if it alone were built. They need not add up to the whole.")
        ),
        "tables.breakdown": Label(_("Where the money goes, and comes from")),
        "tables.effects": Label(_("What changes in the shop")),
        "tables.sensitivity": Label(
            _("What would change the answer"),
            about=_("One figure at a time, the likeliest first. Shares and rates are fractions: 0.2 is 20%."),
        ),
        "tables.assumptions": Label(_("Assumptions"), about=_("Shares and rates are fractions: 0.2 is 20%.")),
        "tables.moves": Label(_("What to move"), technical=True),
        "options.name": Label(_("Option"), words=options),
        "effects.name": Label(_("Option"), words=options),
        "name": Label(_("Name")),
        "cell": Label(_("Cell")),
        "rank": Label(_("Rank")),
        "machines": Label(_("Machines")),
        "bought": Label(_("To buy")),
        "obstacle": Label(_("Ruled out")),
        "line": Label(_("Item"), words=line_titles()),
        "item": Label(_("Item"), words=items),
        "value": Label(_("Value")),
        "unit": Label(_("Unit")),
        "source": Label(
            _("Source"), words={"given": _("given"), "estimate": _("estimate"), "assumed": _("assumed")}
        ),
        "instead": Label(_("Beyond it"), words=options),
        "partly_assumed": Label(_("Rests on assumed figures")),
        "zero_at": Label(_("Equals doing nothing at")),
        "lead_time_days": Label(_("Lead time (days)")),
        "peak_load": Label(_("Highest load"), "percent"),
    }
