"""What people read for each table, column and metric of a cell plan."""

from grouptech.core.messages import _
from grouptech.report import Label
from grouptech.shop.model import Shop
from grouptech.studies.cells.methods.layout import place_words

_DETAIL = ("neighbours", "sizes", "methods", "machines", "parts", "operations")


def labels_of(shop: Shop) -> dict[str, Label]:
    return _tables() | _columns(shop) | _metrics(shop)


def _tables() -> dict[str, Label]:
    titles = {
        "cells": (
            _("Cells"),
            _("Where the routings have a sequence, machines are in the order of least backtracking."),
        ),
        "virtual_cells": (
            _("Virtual cells"),
            _(
                "Nothing is moved. Schedule each family together, and reserve it this share of its machines' time."
            ),
        ),
        "segments": (
            _("Shared route segments"),
            _("Many parts pass these machines in this order. Set them side by side."),
        ),
        "comparison": (
            _("Today against the plan"),
            _("Both are counted by one rule: a machine that the plan shares counts as shared today too."),
        ),
        "allocation": (
            _("Machines for each cell"),
            _("Needed is the work done in the cell, over the hours of one machine."),
        ),
        "shortages": (
            _("Machines lacking"),
            _("No layout gives these enough hours. --duplicates buys them first."),
        ),
        "transfers": (
            _("What moving a machine would save"),
            _(
                "These machines can be spared where they stand. Each move is judged alone, and makes its cell larger."
            ),
        ),
        "operations": (_("Operations"), _("Where each operation is done.")),
        "new_parts": (
            _("New parts"),
            _("Parts that the current plan did not have, and the cell that suits each."),
        ),
        "bought": (
            _("Machines bought"),
            _(
                "Each saves this much once those above it are in place. One that ends an overload may save no move."
            ),
        ),
        "purchases": (
            _("What one more machine would save"),
            _("Each purchase is judged alone, on top of this plan."),
        ),
        "exceptions": (
            _("Parts that leave their cell"),
            _("Re-route a part that its cell can mostly make. Consider buying in one that it cannot."),
        ),
        "bottlenecks": (_("Machines that several cells need"), _("Parts of other cells come to these.")),
        "families": (_("Part families"), ""),
        "neighbours": (
            _("Plans with smaller and larger cells"),
            _("One row for each cell. To take a plan, set its size as the limit."),
        ),
        "sizes": (
            _("Cell sizes tried"),
            _("Before any machine is bought or split. The sizes not chosen had a quick search."),
        ),
        "machines": (_("Machines"), _("Edit the cells in the workbook, and score your plan with --current.")),
        "parts": (_("Parts"), ""),
        "methods": (_("Methods compared"), _("Without purchases.")),
    }
    return {
        f"tables.{name}": Label(title, about=about, technical=name in _DETAIL)
        for name, (title, about) in titles.items()
    }


def _columns(shop: Shop) -> dict[str, Label]:
    methods = {
        "search": _("Search"),
        "roc": _("Rank order clustering"),
        "weighted-roc": _("Weighted rank order clustering"),
        "single-linkage": _("Single linkage"),
        "bond-energy": _("Bond energy"),
    }
    advice = {
        "cells": _("Cells"),
        "pilot": _("One pilot cell"),
        "virtual": _("Virtual cells"),
        "segments": _("Shared route segments"),
        "none": _("No change"),
    }
    return {
        "name": Label(_("Cell")),
        "cell": Label(_("Cell"), words=place_words()),
        "today": Label(_("Made today in"), words=place_words()),
        "machine": Label(_("Machine")),
        "machines": Label(_("Machines")),
        "part": Label(_("Part")),
        "parts": Label(_("Parts")),
        "part_count": Label(_("Parts")),
        "parts_served": Label(_("Parts served")),
        "members": Label(_("Stands for")),
        "copies": Label(_("Number of machines")),
        "machines.bought": Label(_("To buy")),
        "allocation.copies": Label(_("Allocated")),
        "cells.copies": Label(_("Physical machines")),
        "needed": Label(_("Needed"), "hundredths"),
        "short": Label(_("Short")),
        "work_share": Label(_("Share of this machine's work"), "percent"),
        "order": Label(_("Order")),
        "step": Label(_("Step")),
        "family": Label(_("Cell of the part"), words=place_words()),
        "alternative": Label(_("Alternative")),
        "source": Label(_("Taken from"), words=place_words()),
        "finished_parts": Label(_("Parts finished inside")),
        "move_share": Label(_("Share of all moves"), "percent"),
        "reserve": Label(_("Time to reserve")),
        "advice": Label(_("Advice"), words=advice),
        "hours": Label(_("Hours of work"), "whole"),
        "capacity": Label(_("Hours available")),
        "load": Label(_("Load"), "percent"),
        "quantity": Label(_("Quantity")),
        "revenue": Label(_("Revenue"), "whole"),
        "cells.revenue": Label(_("Revenue"), "whole", technical=True),
        "cells.backward_moves": Label(_("Backward moves"), technical=True),
        "cells.crossing_moves": Label(_("Moves in and out")),
        "moves_saved": Label(_("Moves saved") if shop.ordered else _("Visits saved")),
        "cost": Label(_("Cost")),
        "saved_per_cost": Label(_("Saved per 1,000 of cost"), "hundredths"),
        "fits": Label(_("Within the size limit")),
        "foreign_machines": Label(_("Machines outside its cell")),
        "remedy": Label(_("Remedy"), words={"re-route": _("re-route"), "buy in": _("buy in")}),
        "visitors": Label(_("Parts of other cells")),
        "visiting_cells": Label(_("Other cells served")),
        "part_share": Label(_("Share of all parts"), "percent"),
        "plan": Label(_("Plan"), words={"current": _("Today"), "proposed": _("Proposed")}),
        "chosen": Label(_("Chosen")),
        "cell_count": Label(_("Cells")),
        "largest_cell": Label(_("Largest cell")),
        "method": Label(_("Method"), words=methods),
        "objective": Label(
            _("Objective"), words={"flow": _("Fewest moves"), "efficacy": _("Grouping efficacy")}
        ),
    }


def _metrics(shop: Shop) -> dict[str, Label]:
    move = {
        "containers": _("A move is one container going from one machine to the next."),
        "lots": _("A move is one lot going from one machine to the next."),
        "pieces": _("A move is one piece going from one machine to the next."),
    }[shop.trip_unit]
    finished = _("Every operation is in the part's own cell. A shared machine is outside it.")
    inside = _("Of all moves in the plant, those to and from shared machines included.")
    return {
        "cells": Label(_("Cells")),
        "finished_part_share": Label(_("Parts finished in one cell"), "percent", finished),
        "finished_volume_share": Label(
            _("Volume finished in one cell"), "percent", _("The same, in pieces.")
        ),
        "crossing_moves": Label(
            _("Moves not inside a cell"),
            about=_("Between cells, at shared machines and in the remainder shop."),
            technical=True,
        ),
        "current_finished_part_share": Label(_("Parts finished in one cell today"), "percent"),
        "current_finished_volume_share": Label(_("Volume finished in one cell today"), "percent"),
        "current_crossing_moves": Label(_("Moves not inside a cell today")),
        "inside_share": Label(_("Moves inside a cell"), "percent", inside),
        "inter_cell_moves": Label(_("Moves between cells")),
        "shared_moves": Label(_("Moves to or from shared machines")),
        "remainder_moves": Label(
            _("Moves in the remainder shop"), about=_("To, from or between its machines."), technical=True
        ),
        "inside_moves": Label(_("Moves inside")),
        "backward_moves": Label(
            _("Backward moves"), about=_("Inside cells, against the order of the machines.")
        ),
        "moves": Label(_("All moves in the plant"), about=move),
        "outside_moves": Label(_("Moves to or from suppliers"), about=_("No plan changes these.")),
        "current_inside_share": Label(_("Moves inside a cell today"), "percent"),
        "current_inter_cell_moves": Label(_("Moves between cells today")),
        "current_shared_moves": Label(_("Moves to or from shared machines today")),
        "current_efficacy": Label(_("Grouping efficacy today"), "percent"),
        "kept_share": Label(
            _("Best share kept, shared machines aside"),
            "percent",
            _("For cells of this size, passing over the steps on other machines."),
        ),
        "shuffled_share": Label(
            _("Kept if routes were random"),
            "percent",
            _("The same, if parts went to machines at random."),
        ),
        "max_machines": Label(_("Most machines in a cell")),
        "max_copies": Label(_("Most physical machines in a cell")),
        "peak_load": Label(_("Highest load"), "percent"),
        "overloaded": Label(_("Overloaded machines")),
        "investment": Label(_("Cost of the machines bought")),
        "efficacy": Label(
            _("Grouping efficacy"),
            "percent",
            _("Visits inside cells, over all visits plus idle pairs. Shared machines apart."),
            technical=shop.ordered,
        ),
        "efficiency": Label(
            _("Grouping efficiency"),
            "percent",
            _("The mean of how full the cells are and how empty the rest is."),
            technical=True,
        ),
        "exceptional_elements": Label(
            _("Visits to other cells"),
            about=_("A part needs a machine outside its cell: an exceptional element."),
            technical=shop.ordered,
        ),
        "voids": Label(
            _("Idle pairs"), about=_("A part does not need a machine of its cell: a void."), technical=True
        ),
        "machine_utilisation": Label(
            _("Machines that a part uses"),
            "percent",
            _("The share of a cell's machines that its parts visit. It is not a load."),
            technical=True,
        ),
        "unplaced_operations": Label(_("Unplaced operations"), about=_("They have no work centre.")),
    }
