"""The figures of a floor plan, and the decision in a sentence or two."""

import numpy as np
from scipy.spatial import ConvexHull

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, ngettext, sentences
from grouptech.studies.layout.methods.design import Design

Figures = dict[str, float]


def metrics(design: Design, km: float) -> Figures:
    """`km` is the kilometres a year for a unit of travel. What is not known of today is left out."""
    today, planned = design.brief.today, design.brief.planned
    before, after = today.travel(today.today), planned.travel(design.boxes)
    placed = ~np.isnan(today.today[:, 0])
    known = np.isfinite(before)
    figures = {
        "km_today": before * km,
        "km_a_year": after * km,
        "saving": 1 - after / before if before else np.nan,
        "moved": int(design.moved.sum()) if design.moved.any() or known else np.nan,
        "floor_area": _hull_area(design.boxes[~today.fixed]),
        "floor_area_today": _hull_area(today.today[~today.fixed & placed]) if known else np.nan,
        "hall_area": today.hall[0] * today.hall[1],
        "hall_width": today.hall[0],
        "hall_depth": today.hall[1],
        "travel": after,
        "travel_today": before,
    }
    return {name: value for name, value in figures.items() if np.isfinite(value)}


def _hull_area(boxes: Floats) -> float:
    corners = boxes[:, None, :2] + boxes[:, None, 2:] * [[0, 0], [0, 1], [1, 0], [1, 1]]
    return float(ConvexHull(corners.reshape(-1, 2)).volume) if len(boxes) else 0.0


def kilometres(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def headline(design: Design, figures: Figures) -> str:
    broken = _("These positions cannot be built as they are.") if design.faults else ""
    return sentences(broken, _travel(design, figures))


def _travel(design: Design, figures: Figures) -> str:
    after = kilometres(figures["km_a_year"])
    if "saving" not in figures:
        return _(
            "In this plan, loads travel {km} km a year, and the blocks span {area:,.0f} m² of the {hall:,.0f} m² hall.",
            km=after,
            area=figures["floor_area"],
            hall=figures["hall_area"],
        )
    moved, before = int(figures["moved"]), kilometres(figures["km_today"])
    facts = {"before": before, "after": after, "share": abs(figures["saving"])}
    if not moved:
        first = _("With nothing moved, loads travel {km} km a year.", km=after)
    elif figures["saving"] > 0 and design.cells:
        first = _(
            "Forming the cells moves {count} machines, and cuts travel by {share:.0%}, from {before} to {after} km a year.",
            count=moved,
            **facts,
        )
    elif figures["saving"] > 0:
        first = ngettext(
            "Moving {count} block cuts travel by {share:.0%}, from {before} to {after} km a year.",
            "Moving {count} blocks cuts travel by {share:.0%}, from {before} to {after} km a year.",
            moved,
            **facts,
        )
    else:
        first = _(
            "This plan raises travel by {share:.0%}, from {before} to {after} km a year.",
            **facts,
        )
    return sentences(first, _alternative(design, figures))


def _alternative(design: Design, figures: Figures) -> str:
    """The fewest moves that give half the saving; or, where the moves were limited, what more would give."""
    if not design.steps:
        return ""
    today = design.brief.today
    options = [
        (int(design.moved_in(step).sum()), 1 - today.travel(step) / figures["travel_today"])
        for step in design.steps
    ]
    # Forming cells must be seen beside a plan that does as well without them.
    fewer = [
        option
        for part in ((1, 0.5) if design.cells else (0.5,))
        for option in options
        if option[0] < figures["moved"] + bool(design.cells) and option[1] >= part * figures["saving"] > 0
    ]
    count, share = fewer[0] if fewer else options[-1]
    if share <= 0 or (not fewer and share <= figures["saving"] + 0.005):
        return ""
    if design.cells:
        return _("Without cells, moving {count} would save {share:.0%}.", count=count, share=share)
    return _("Moving {count} would save {share:.0%}.", count=count, share=share)
