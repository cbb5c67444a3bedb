"""What the engineer should know about a plan before acting on it."""

import numpy as np

from grouptech.core.messages import _, flag, listing, note
from grouptech.shop.cell_plan import REMAINDER, Plan
from grouptech.studies.cells.inputs.brief import Brief
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome
from grouptech.studies.cells.methods.scores import loads, overloaded

_NEARLY_FULL = 0.95


def note_doubts(layout: Layout, brief: Brief, outcome: Outcome) -> None:
    plan, shop = layout.plan, layout.plan.shop
    _note_loads(layout)
    _note_alternatives(plan)
    waiting = layout.lines[REMAINDER]
    spare = (plan.workloads[waiting] == 0) & (plan.work.sum(axis=1)[plan.stations.machine[waiting]] > 0)
    unbought = len(plan.bought) - len(outcome.plan.bought) < brief.duplicates
    sentences = {
        _("These cannot be moved, so their cells must form around them: {names}."): shop.named(
            shop.equipment.fixed & plan.copies[:, :-2].any(axis=1)
        ),
        _("In no cell, and so left in the remainder shop: {names}."): []
        if outcome.remedies
        else layout.station_names.gather(waiting[~spare]),
        _("No cell needs these spare machines, or has room for them: {names}."): [
            f"{layout.station_names[int(station)]} × {plan.stations.copies[station]}"
            for station in waiting[spare]
        ],
        _("No part does most of its steps in these cells, so they have no family: {names}."): layout.places(
            np.flatnonzero(plan.family_sizes[:-2] == 0)
        ),
    }
    for sentence, names in sentences.items():
        if len(names):
            note(sentence.format(names=listing(names)))
    if unbought:
        note(
            _("Fewer machines are bought than --duplicates allows: no other saves a move within the limits.")
        )
    _note_size(plan, outcome)
    if outcome.proved and len(plan.stations.machine) == len(plan.copies):
        note(_("No plan with these machines in cells and these limits has fewer moves between cells."))


def _note_loads(layout: Layout) -> None:
    plan, shares = layout.plan, loads(layout.plan)
    split = (np.count_nonzero(plan.work, axis=1) > 1)[plan.stations.machine]
    full = np.flatnonzero(split & (shares > _NEARLY_FULL) & (shares <= 1 + 1e-9))
    for sentence, stations in (
        (_("These have more work than hours available: {names}."), overloaded(plan)),
        (
            _(
                "These are nearly full, so expect queues. To leave a margin, give fewer hours available: {names}."
            ),
            full,
        ),
    ):
        named = zip(layout.full_names(stations), shares[stations], strict=True)
        if loaded := [name if np.isnan(share) else f"{name} {share:.0%}" for name, share in named]:
            note(sentence.format(names=listing(loaded, 30)))
    if len(unchecked := np.unique(plan.stations.machine[split & np.isnan(shares)])):
        message = _(
            "Without times and hours available, the load on these, which stand in several places, is unchecked: {names}.",
            names=listing(plan.shop.named(unchecked)),
        )
        note(message)


def _note_alternatives(plan: Plan) -> None:
    if (choices := plan.shop.choices) is None:
        return
    parts = np.unique(plan.shop.operations.part[plan.shop.alternative])
    kept = np.setdiff1d(choices.operations.part[choices.fallback | choices.instead], parts)
    if len(parts):
        names = listing(plan.shop.parts.gather(parts))
        note(
            _(
                "These parts take an alternative machine or routing, as the Operations table shows: {parts}.",
                parts=names,
            )
        )
    if len(kept):
        names = listing(plan.shop.parts.gather(kept))
        note(_("The primary routing is used for these parts that have alternatives: {parts}.", parts=names))


def _note_size(plan: Plan, outcome: Outcome) -> None:
    option = flag(outcome.limit_name)
    if outcome.remedies:
        note(_("To see cells all the same, set {option} {limit}.", option=option, limit=outcome.limit))
    elif outcome.curve:
        message = _(
            "Cells are limited to {limit} machines, where larger ones gain little. Set another with {option}.",
            limit=outcome.limit,
            option=option,
        )
        note(message)
        sizes = plan.physical_sizes if outcome.limit_name == "max_copies" else plan.sizes
        if sizes.max(initial=0) > (outcome.limit or 0):
            note(
                _(
                    "A second machine of the same kind comes on top of that size. {option} counts it too.",
                    option=option,
                )
            )
