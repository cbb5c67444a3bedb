"""The pictures of a floor plan: spaghetti diagrams before and after, and moves against travel."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _
from grouptech.report import Chart, Plot, Series
from grouptech.report.drawing import Drawing, Footprint, View
from grouptech.studies.layout.floor import Floor
from grouptech.studies.layout.methods.design import Design
from grouptech.studies.layout.report.headline import Figures, kilometres
from grouptech.studies.layout.report.tables import outline


def charts(design: Design, figures: Figures, trade: pl.DataFrame | None) -> Iterator[Chart]:
    brief = design.brief
    title = _(
        "Plan: {km} km a year, on {area:,.0f} m²",
        km=kilometres(figures["km_a_year"]),
        area=figures["floor_area"],
    )
    outlines = [
        Footprint(cell.name, *outline(design.boxes[cell.members]), group=cell.name) for cell in design.cells
    ]
    views = [
        View("PLAN", title, _footprints(design, brief.planned, design.boxes), brief.planned.trips, outlines)
    ]
    if "km_today" in figures and design.moved.any():
        facts = {"km": kilometres(figures["km_today"]), "area": figures["floor_area_today"]}
        title = _("Today: {km} km a year, on {area:,.0f} m²", **facts)
        views.insert(
            0, View("TODAY", title, _footprints(design, brief.today, brief.today.today), brief.today.trips)
        )
    yield Drawing(
        title=_("Spaghetti diagram"),
        caption=_("To scale, in metres. The more trips, the thicker the line."),
        hall=brief.today.hall,
        views=views,
    )
    if trade is not None and trade.height > 1:
        name = _("Without cells") if design.cells else _("Best found")
        yield Plot(
            title=_("What each move buys"),
            x_title=_("Blocks to move"),
            y_title=_("km a year"),
            series=[
                Series(name, trade["moved"], trade["km_a_year"]),
                Series(_("This plan"), [figures["moved"]], [figures["km_a_year"]], "chosen"),
            ],
        )


def _footprints(design: Design, floor: Floor, boxes: Floats) -> list[Footprint]:
    """A block has its cell's colour; without cells, one for those that move and another for those that stay."""
    compared = not np.isnan(floor.today[~floor.fixed]).all()
    footprints = []
    for block, (x, y, width, depth), cell, moved in zip(
        floor.blocks, boxes, design.brief.cells, floor.moved(design.boxes), strict=True
    ):
        group = (
            _("In no cell") if design.cells else "" if not compared else _("To move") if moved else _("Stays")
        )
        group = cell or ("" if block.fixed else group)
        footprints.append(Footprint(block.name, x, y, width, depth, group, block.fixed, block.blocked))
    return footprints
