"""The first page of a floor plan's report."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, listing, ngettext
from grouptech.report import Decision, KeyFigure
from grouptech.studies.layout.methods.design import Design
from grouptech.studies.layout.report.headline import Figures, kilometres
from grouptech.studies.layout.report.tables import distances

_MISCOUNT = 0.25


def decision(design: Design, figures: Figures, tables: dict[str, pl.DataFrame]) -> Decision:
    return Decision(
        _recommendation(design, figures, tables["moves"]["name"]),
        list(_figures(design, figures, tables["routes"])),
        [_on_miscounts(design, figures), _on_routes(tables["routes"]), _on_room(design, figures)],
    )


def _recommendation(design: Design, figures: Figures, moved: pl.Series) -> str:
    if design.faults:
        return _("Mend the positions listed before you move anything.")
    if "saving" not in figures:
        return _("Lay out the hall as drawn.")
    if moved.is_empty():
        return _("Leave the floor as it is.")
    if figures["saving"] <= 0:
        return _("Take this plan only if its other aims are worth the extra travel.")
    if design.cells:
        return ngettext("Set up the cell as drawn.", "Set up the {count} cells as drawn.", len(design.cells))
    return _("Move {names}, as drawn.", names=listing(moved, 4))


def _figures(design: Design, figures: Figures, routes: pl.DataFrame) -> Iterator[KeyFigure]:
    compared = "saving" in figures
    today = _("today {value}", value=kilometres(figures["km_today"])) if compared else ""
    yield KeyFigure(_("Loaded travel, km a year"), kilometres(figures["km_a_year"]), today)
    if compared:
        yield KeyFigure(_("Travel saved"), f"{figures['saving']:.0%}")
        movable = int((~design.brief.today.fixed).sum())
        yield KeyFigure(_("To move"), _("{count:,} of {total:,}", count=figures["moved"], total=movable))
    elif trips := routes["trips"].sum():
        yield KeyFigure(_("Average trip"), f"{figures['travel'] / float(trips):,.1f} m")
    yield KeyFigure(
        _("Floor taken up"),
        f"{figures['floor_area']:,.0f} m²",
        _("today {value}", value=f"{figures['floor_area_today']:,.0f} m²")
        if compared
        else _("of {area:,.0f} m²", area=figures["hall_area"]),
    )


def least_saving(before: Floats, after: Floats, error: float) -> float:
    """The saving where each route's trips are wrong by this share, in the worst way (Dinkelbach, 1967)."""
    ratio = -1.0
    weights = np.ones(len(before))
    while (worse := float(weights @ after / (weights @ before))) > ratio:
        ratio, weights = worse, np.where(after > worse * before, 1 + error, 1 - error)
    return 1 - ratio


def _on_miscounts(design: Design, figures: Figures) -> str:
    if figures.get("saving", 0) <= 0:
        return ""
    today, planned = design.brief.today, design.brief.planned
    used = today.trips + planned.trips > 0
    before, after = today.trips * distances(today.today), planned.trips * distances(design.boxes)
    least = least_saving(np.nan_to_num(before[used]), after[used], _MISCOUNT)
    if least < 0.005:
        return _("If the trips on each route are out by {error:.0%}, the saving may vanish.", error=_MISCOUNT)
    return _(
        "If the trips on each route are out by {error:.0%}, in the worst way, the plan still saves {share:.0%}.",
        error=_MISCOUNT,
        share=least,
    )


def _on_routes(routes: pl.DataFrame) -> str:
    if not (travel := routes["km_a_year"].to_numpy()).any():
        return ""
    return ngettext(
        "Half of the plan's travel is on {count:,} route of {total:,}, from {source} to {target}: check its trips first.",
        "Half of the plan's travel is on {count:,} routes of {total:,}, led by {source} to {target}: "
        "check their trips first.",
        int(np.searchsorted(travel.cumsum(), travel.sum() / 2)) + 1,
        total=len(travel),
        source=routes["source"][0],
        target=routes["target"][0],
    )


def _on_room(design: Design, figures: Figures) -> str:
    return _(
        "The blocks cover {share:.0%} of the hall. Distances run from centre to centre, not along aisles.",
        share=design.boxes[:, 2] @ design.boxes[:, 3] / figures["hall_area"],
    )
