"""The decision in a few sentences."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.flow import Structure
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.scores import Scores, overloaded

_CLEAR_GAIN, _WORTH_NAMING = 0.025, 0.005


def headline(
    layout: Layout, brief: Brief, outcome: Outcome, scores: Scores, tables: dict[str, pl.DataFrame]
) -> str:
    by_flow = brief.objective == "flow" and scores["inside_share"] is not None
    weak = outcome.structure if by_flow and outcome.structure and outcome.structure.is_weak else None
    if outcome.remedies:
        return sentences(
            _misfit(outcome, weak), _pilot(layout), _alternatives(tables), _overload(layout, tables)
        )
    return sentences(
        _little_structure(weak) if weak and (scores["finished_part_share"] or 0) < 0.5 else "",
        _flow(layout, scores) if by_flow else _efficacy(layout, scores),
        _next_machine(layout, scores, tables, by_flow),
        _new_parts(layout),
        _overload(layout, tables),
    )


def spoken_machine(name: str) -> str:
    """In a sentence, a bare number would read as a count."""
    return name if any(map(str.isalpha, name)) else _("machine {name}", name=name)


def _little_structure(structure: Structure) -> str:
    return _(
        "This shop has little cell structure: shared machines aside, cells can keep {kept:.0%} of its moves, "
        "and would keep {shuffled:.0%} if parts went to machines at random.",
        kept=structure.kept,
        shuffled=structure.shuffled,
    )


def _misfit(outcome: Outcome, weak: Structure | None) -> str:
    reason = _("Most parts need machines from all over this shop.")
    if weak:
        reason = _little_structure(weak)
    elif outcome.familyless:
        reason = _(
            "This shop has no part families: its routes have no more in common than random ones, so cells would "
            "only be small copies of the whole shop."
        )
    return sentences(reason, _("Do not convert it to cells."))


def _pilot(layout: Layout) -> str:
    plan = layout.plan
    if not plan.cell_count:
        return ""
    return _(
        "One pilot cell does fit: {machines} can make {count:,} of {parts:,} parts, with {share:.0%} of all moves inside.",
        machines=listing(layout.station_names.gather(layout.lines[0]), 6),
        count=plan.family_sizes[0],
        parts=len(plan.families),
        share=plan.shop.moves.trips @ plan.inside / plan.shop.moves.trips.sum(),
    )


def _alternatives(tables: dict[str, pl.DataFrame]) -> str:
    if "virtual_cells" in tables:
        virtual = tables["virtual_cells"]
        return ngettext(
            "{count} family, with {share:.0%} of the moves, can be scheduled as a virtual cell, with no machine moved.",
            "{count} families, with {share:.0%} of the moves, can be scheduled as virtual cells, with no machine moved.",
            virtual.height,
            share=virtual["move_share"].sum(),
        )
    if "segments" not in tables:
        return ""
    machines, parts, share = tables["segments"].row(0)
    return _(
        "Set machines side by side where routes agree: {parts:,} parts pass {route}, which is {share:.0%} of all moves.",
        parts=parts,
        route=" → ".join(machines),
        share=share,
    )


def _flow(layout: Layout, scores: Scores) -> str:
    plan, volume = layout.plan, scores.get("finished_volume_share")
    whole = {"whole": int(plan.finished.sum()), "parts": len(plan.families)}
    made = ngettext(
        "{count} cell makes {whole:,} of {parts:,} parts from start to finish.",
        "{count} cells make {whole:,} of {parts:,} parts from start to finish.",
        plan.cell_count,
        **whole,
    )
    if volume is not None:
        made = ngettext(
            "{count} cell makes {whole:,} of {parts:,} parts, and {volume:.0%} of the volume, from start to finish.",
            "{count} cells make {whole:,} of {parts:,} parts, and {volume:.0%} of the volume, from start to finish.",
            plan.cell_count,
            volume=volume,
            **whole,
        )
    kept = _("{share:.0%} of all moves stay inside a cell.", share=scores["inside_share"])
    if (today := scores.get("current_inside_share")) is not None:
        kept = sentences(
            _(
                "Today {count:,} parts finish in one place.",
                count=round((scores["current_finished_part_share"] or 0) * len(plan.families)),
            ),
            _(
                "{share:.0%} of all moves stay inside a cell, against {today:.0%} today.",
                share=scores["inside_share"],
                today=today,
            ),
        )
    kept = sentences(made, kept)
    if (share := (scores["shared_moves"] or 0) / (scores["moves"] or 1)) < _WORTH_NAMING:
        return kept
    shared = layout.lines[-1]
    sharing = _(
        "Another {share:.0%} go to or from shared machines ({names}).",
        share=share,
        names=listing(
            layout.station_names.gather(shared[np.argsort(-layout.parts_served[shared], kind="stable")]), 3
        ),
    )
    return sentences(kept, sharing)


def _efficacy(layout: Layout, scores: Scores) -> str:
    plan, today = layout.plan, scores.get("current_efficacy")
    whole = len(plan.families) - len(np.union1d(plan.shop.ones.part[plan.exceptional], layout.families[-2]))
    return sentences(
        ngettext(
            "{count} cell keeps {whole:,} of {parts:,} parts within it, at a grouping efficacy of {value:.1%}.",
            "{count} cells keep {whole:,} of {parts:,} parts within one cell, at a grouping efficacy of {value:.1%}.",
            plan.cell_count,
            whole=whole,
            parts=len(plan.families),
            value=scores["efficacy"],
        ),
        "" if today is None else _("Today's is {value:.1%}.", value=today),
    )


def _next_machine(layout: Layout, scores: Scores, tables: dict[str, pl.DataFrame], by_flow: bool) -> str:
    if "bought" in tables:
        names = tables["bought"]["machine"]
        return ngettext(
            "The plan buys {count} machine: {names}.",
            "The plan buys {count} machines: {names}.",
            len(names),
            names=listing(map(spoken_machine, names), 4),
        )
    # Hours that are lacking matter more than moves.
    for name in () if "shortages" in tables else ("transfers", "purchases"):
        options = tables.get(name, pl.DataFrame())
        options = options.filter("fits") if "fits" in options else options
        if not by_flow or options.is_empty():
            continue
        best = options.row(0, named=True)
        if (gain := best["moves_saved"] / scores["moves"]) < _CLEAR_GAIN:
            continue
        fields = {
            "machine": spoken_machine(best["machine"]),
            "cell": best["cell"],
            "share": (scores["inside_share"] or 0) + gain,
        }
        if name == "purchases":
            return _(
                "Buying another {machine} for {cell} would keep {share:.0%} of the moves inside.", **fields
            )
        return _(
            "Moving a spare {machine} to {cell} would keep {share:.0%} of the moves inside, with no purchase.",
            **fields,
        )
    return ""


def _new_parts(layout: Layout) -> str:
    if not len(new := layout.new_parts):
        return ""
    return ngettext(
        "The new part {part} goes to {cell}.",
        "{count:,} new parts were placed; {part} goes to {cell}.",
        len(new),
        part=layout.plan.shop.parts[int(new[0])],
        cell=layout.spoken(layout.plan.families[new[:1]])[0],
    )


def _overload(layout: Layout, tables: dict[str, pl.DataFrame]) -> str:
    if not len(stations := overloaded(layout.plan)):
        return ""
    overload = _("Overloaded: {names}.", names=listing(layout.full_names(stations), 3))
    if "shortages" not in tables:
        return overload
    lacking = (
        f"{spoken_machine(name)} × {short}" for name, short in tables["shortages"]["machine", "short"].rows()
    )
    return sentences(
        overload, _("Whatever the layout, the plant needs more machines: {names}.", names=listing(lacking, 3))
    )
