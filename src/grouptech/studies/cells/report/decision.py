"""The first page of a cell plan's report."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Decision, KeyFigure
from grouptech.shop.cell_plan import Plan
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.scores import Scores, loads
from grouptech.studies.cells.report.headline import spoken_machine


def decision(
    layout: Layout, brief: Brief, outcome: Outcome, scores: Scores, tables: dict[str, pl.DataFrame]
) -> Decision:
    plan = layout.plan
    return Decision(
        _instead(plan, tables) if outcome.remedies else _recommendation(plan, brief, outcome, scores, tables),
        list(_figures(layout, scores))[:4] if plan.cell_count else _without_cells(plan, outcome, tables),
        [_on_families(outcome), _on_size(plan, outcome, scores), _on_moves(plan), _on_loads(plan)],
    )


def _instead(plan: Plan, tables: dict[str, pl.DataFrame]) -> str:
    if plan.cell_count:
        return _("Try one pilot cell, and leave the rest of the shop as it is.")
    if "virtual_cells" in tables:
        return _("Leave the machines where they are, and schedule like parts together.")
    if "segments" in tables:
        return _("Keep the departments, and bring together the machines that many routes pass in turn.")
    return _("Leave the shop as it is.")


def _recommendation(
    plan: Plan, brief: Brief, outcome: Outcome, scores: Scores, tables: dict[str, pl.DataFrame]
) -> str:
    count = plan.cell_count
    if "shortages" in tables:
        return _(
            "First find more hours on {names}.",
            names=listing(map(spoken_machine, tables["shortages"]["machine"]), 3),
        )
    if scores.get("overloaded"):
        return _("Relieve the overloaded machines before you act on this plan.")
    if brief.keep:
        return ngettext("This is your plan of {count} cell.", "This is your plan of {count} cells.", count)
    measure = "inside_share" if brief.objective == "flow" else "efficacy"
    if (today := scores.get(f"current_{measure}")) is not None and today >= (scores.get(measure) or 0):
        return _("Keep today's grouping: this plan is no better.")
    if not count:
        return _("Leave the shop as it is.")
    if outcome.structure and outcome.structure.is_weak and (scores["finished_part_share"] or 0) < 0.5:
        return _("Expect little from cells here. If you form them, these are the best found.")
    if plan.bought:
        names = listing(map(spoken_machine, tables["bought"]["machine"].unique(maintain_order=True)), 3)
        return ngettext(
            "Form {count} cell, and buy another {names}.",
            "Form {count} cells, and buy another {names}.",
            count,
            names=names,
        )
    return ngettext(
        "Form {count} cell from the machines that you have.",
        "Form {count} cells from the machines that you have.",
        count,
    )


def _figures(layout: Layout, scores: Scores) -> Iterator[KeyFigure]:
    plan, parts = layout.plan, len(layout.plan.families)

    def today(key: str, form: str, scale: float = 1) -> str:
        value = scores.get(f"current_{key}")
        return "" if value is None else _("today {value}", value=format(scale * value, form))

    yield KeyFigure(
        _("Parts finished in one cell"),
        _("{count:,} of {total:,}", count=int(plan.finished.sum()), total=parts),
        today("finished_part_share", ",.0f", parts),
    )
    if (share := scores.get("inside_share")) is not None:
        yield KeyFigure(_("Moves inside a cell"), f"{share:.0%}", today("inside_share", ".0%"))
        between = f"{scores['inter_cell_moves']:,.0f}"
        if plan.cell_count > 1:
            yield KeyFigure(_("Moves between cells"), between, today("inter_cell_moves", ",.0f"))
    else:
        visits = _("{count:,} of {total:,}", count=int(plan.exceptional.sum()), total=len(plan.exceptional))
        yield KeyFigure(_("Visits to a machine of another cell"), visits)
    if investment := scores.get("investment"):
        yield KeyFigure(_("Cost of the machines bought"), f"{investment:,.0f}")
    if (peak := scores.get("peak_load")) is not None:
        busiest = spoken_machine(layout.full_names(np.nanargmax(loads(plan), keepdims=True))[0])
        yield KeyFigure(_("Highest load"), f"{peak:.0%}", busiest)
    largest = _("machines in the largest: {count}", count=plan.physical_sizes.max(initial=0))
    yield KeyFigure(_("Cells"), str(plan.cell_count), largest)


def _without_cells(plan: Plan, outcome: Outcome, tables: dict[str, pl.DataFrame]) -> list[KeyFigure]:
    figures = []
    if found := outcome.structure:
        chance = _("{share:.0%} by chance", share=found.shuffled)
        figures.append(KeyFigure(_("Moves that cells could keep inside"), f"{found.kept:.0%}", chance))
    for name, title in (
        ("virtual_cells", _("Moves in virtual cells")),
        ("segments", _("Moves on the busiest shared route")),
    ):
        if name in tables:
            shares = tables[name]["move_share"]
            figures.append(KeyFigure(title, f"{shares[0] if name == 'segments' else shares.sum():.0%}"))
    sizes = [
        KeyFigure(_("Parts"), f"{len(plan.families):,}"),
        KeyFigure(_("Machines"), f"{plan.copies.sum():,}"),
    ]
    return [*figures, *sizes][:4]


def _on_families(outcome: Outcome) -> str:
    if (found := outcome.structure) is None or (outcome.remedies and found.is_weak):
        return ""
    # Only the gap: the two shares leave out pins and shared machines, and would pass for the plan's own.
    text = (
        _(
            "The routes are little tidier than chance: cells do only {points:.0f} points better than on random routes."
        )
        if found.is_weak
        else _(
            "The routes form real families: the best cells do {points:.0f} points better than on random routes."
        )
    )
    return text.format(points=100 * max(found.kept - found.shuffled, 0))


def _on_size(plan: Plan, outcome: Outcome, scores: Scores) -> str:
    shares = {limit: trial.inside_share or 0 for limit, trial in outcome.curve.items()}
    if outcome.remedies or not plan.shop.ordered or outcome.limit not in shares or len(shares) < 2:
        return (
            _("It is proved that no plan within these limits has fewer moves between cells.") * outcome.proved
        )
    limits = sorted(shares)
    place = limits.index(outcome.limit)
    near = [limit for limit in limits[max(place - 1, 0) : place + 2] if limit != outcome.limit]
    text = _(
        "A limit of {limit} machines in a cell keeps {share:.0%} of the moves inside; {others}.",
        limit=outcome.limit,
        share=shares[outcome.limit],
        others=listing(
            _("{limit} did no better", limit=limit)
            if limit > outcome.limit and round(shares[limit], 2) <= round(shares[outcome.limit], 2)
            else _("{limit} would keep {share:.0%}", limit=limit, share=shares[limit])
            for limit in near
        ),
    )
    same = np.isclose(shares[outcome.limit], scores["inside_share"] or 0)
    if not same:
        return sentences(text, _("That is before any machine is bought or split."))
    larger = plan.physical_sizes.max(initial=0) > outcome.limit
    return sentences(text, _("A second machine of the same kind comes on top.") * bool(larger))


def _on_moves(plan: Plan) -> str:
    shop, parts = plan.shop, len(plan.families)
    if not shop.ordered:
        return _(
            "The routings of the {count:,} parts have no sequence, so moves were not counted.", count=parts
        )
    if shop.quantity is None:
        return _("No quantities were given, so each of the {count:,} parts counts the same.", count=parts)
    if not shop.moves.trips.any():
        return ""
    moves = np.sort(np.bincount(shop.operations.part[shop.moves.start], shop.moves.trips))[::-1]
    return ngettext(
        "Half of all moves come from {count:,} part of {total:,}: check its demand first.",
        "Half of all moves come from {count:,} parts of {total:,}: check their demand first.",
        int(np.searchsorted(moves.cumsum(), moves.sum() / 2)) + 1,
        total=parts,
    )


def _on_loads(plan: Plan) -> str:
    machines = plan.stations.machine
    unchecked, total = len(np.unique(machines[np.isnan(loads(plan))])), len(np.unique(machines))
    if unchecked:
        return _(
            "The load on {count:,} of {total:,} machines is unchecked, for want of times or hours available.",
            count=unchecked,
            total=total,
        )
    return _("The load was checked on all {total:,} machines, as an average over the period.", total=total)
