"""What people read for each table, column and figure of a floor plan."""

from grouptech.core.messages import _
from grouptech.report import Label


def labels() -> dict[str, Label]:
    span = _("The floor inside a string drawn around all the blocks that may move.")
    return {
        "km_today": Label(_("Today (km a year)")),
        "km_a_year": Label(
            _("Planned (km a year)"), about=_("Loaded trips only, between centres, along x and y.")
        ),
        "saving": Label(_("Travel saved"), "percent"),
        "moved": Label(_("Blocks to move")),
        "floor_area": Label(_("Floor area (m²)"), about=span),
        "floor_area_today": Label(_("Floor area today (m²)"), about=span),
        "hall_area": Label(_("Hall (m²)")),
        "hall_width": Label(_("Hall width (m)")),
        "hall_depth": Label(_("Hall depth (m)")),
        "tables.faults": Label(_("What to mend")),
        "fault": Label(
            _("Fault"),
            words={
                "overlap": _("overlap"),
                "aisle": _("no aisle"),
                "outside": _("outside the hall"),
                "shape": _("wrong size or shape"),
            },
        ),
        "faults.other": Label(_("With")),
        "travel": Label(_("Travel"), about=_("Trips times metres, for the period of the flows.")),
        "travel_today": Label(_("Travel today")),
        "routes.km_a_year": Label(_("Planned (km a year)"), "hundredths"),
        "tables.blocks": Label(_("Blocks"), about=_("Each lower left corner, from that of the hall.")),
        "tables.moves": Label(_("What to move")),
        "tables.cells": Label(
            _("Cells"), about=_("The travel is that of the cell's parts, wherever they go.")
        ),
        "tables.trade": Label(
            _("Moves against travel"),
            about=_(
                "The best plan found for each number of moves, without forming cells. Draw one with --max-moves."
            ),
        ),
        "tables.routes": Label(_("Routes"), about=_("Those with the most travel in the plan come first.")),
        "name": Label(_("Name")),
        "machine": Label(_("Machine")),
        "machines": Label(_("Machines, in the order of the flow")),
        "trade.blocks": Label(_("Blocks")),
        "cell": Label(_("Cell")),
        "x": Label("x (m)", "hundredths"),
        "y": Label("y (m)", "hundredths"),
        "x_today": Label(_("From x (m)"), "hundredths"),
        "y_today": Label(_("From y (m)"), "hundredths"),
        "cells.x": Label("x (m)", "hundredths", technical=True),
        "cells.y": Label("y (m)", "hundredths", technical=True),
        "cells.area": Label(_("Area (m²)"), "whole", technical=True),
        "moves.x": Label(_("To x (m)"), "hundredths"),
        "moves.y": Label(_("To y (m)"), "hundredths"),
        "width": Label(_("Width (m)"), "hundredths"),
        "depth": Label(_("Depth (m)"), "hundredths"),
        "area": Label(_("Area (m²)")),
        "fixed": Label(_("Cannot be moved")),
        "shape": Label(_("Shape"), words={"line": _("line"), "u": "U"}),
        "change": Label(
            _("Change"), words={"moved": _("moved"), "turned": _("turned"), "reshaped": _("reshaped")}
        ),
        "distance": Label(_("Distance (m)"), "hundredths"),
        "distance_today": Label(_("Distance today (m)"), "hundredths"),
        "source": Label(_("From")),
        "target": Label(_("To")),
        "trips": Label(_("Trips")),
    }
