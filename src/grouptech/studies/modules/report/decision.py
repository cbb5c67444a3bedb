"""The first page of the modules report."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Decision, KeyFigure
from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.today import Today
from grouptech.studies.modules.report.headline import is_comparable, is_weak, worth_standardising

_WORTH_REGROUPING = 0.1


def decision(proposal: Proposal, family: Family | None, today: Today | None) -> Decision:
    today = today if today and is_comparable(today) else None
    wins = worth_standardising(family) if family and family.attributes else pl.DataFrame()
    return Decision(
        sentences(
            _recommendation(proposal, today),
            _("Standardise {names}.", names=listing(wins["component"], 3)) if wins.height else "",
        ),
        list(_figures(proposal, family, today, wins))[:4],
        [_on_chance(proposal), _on_borderline(proposal), _on_products(family) if family else ""],
    )


def _recommendation(proposal: Proposal, today: Today | None) -> str:
    new = proposal.architecture
    if today and (new.cost >= today.architecture.cost or not len(today.movers(new))):
        return _("Keep today's modules.")
    if new.count < 2 or not (new.dsm.strengths > 0).any() or is_weak(new):
        return _("Do not divide the product on these interactions alone.")
    if today and new.cost > (1 - _WORTH_REGROUPING) * today.architecture.cost:
        return _("Keep today's modules until a redesign is due: regrouping gains little.")
    if today:
        return _("Regroup the product into {count:,} modules.", count=new.count)
    return _("Divide the product into {count:,} modules.", count=new.count)


def _figures(
    proposal: Proposal, family: Family | None, today: Today | None, wins: pl.DataFrame
) -> Iterator[KeyFigure]:
    new = proposal.architecture
    yield KeyFigure(
        _("Interaction kept inside modules"),
        f"{new.shares[0]:.0%}",
        _("today {value}", value=f"{today.architecture.shares[0]:.0%}") if today else "",
    )
    if today:
        moving = _("{count:,} of {total:,}", count=len(today.movers(new)), total=len(new.labels))
        yield KeyFigure(_("Components that move"), moving)
    if family:
        shared = _("{count:,} of {total:,}", count=family.platform.height, total=family.components.height)
        yield KeyFigure(_("Components in the platform"), shared)
    if wins.height:
        saving = (
            _("saves {amount:,.0f} a year", amount=wins["saving"].sum()) if wins["saving"].count() else ""
        )
        yield KeyFigure(_("Part numbers removed"), f"{wins['parts_removed'].sum():,}", saving)
    yield KeyFigure(
        _("Modules"), f"{new.count:,}", _("components in the largest: {count:,}", count=new.sizes.max())
    )
    was = _("today {value}", value=f"{today.architecture.interfaces:,}") if today else ""
    yield KeyFigure(_("Interfaces to agree"), f"{new.interfaces:,}", was)


def _on_chance(proposal: Proposal) -> str:
    new = proposal.architecture
    if new.count < 2 or not (new.dsm.strengths > 0).any():
        return ""
    graph = new.dsm.graph
    totals = np.bincount(new.units[graph.owners], graph.weights.clip(min=0), new.count)
    return _(
        "If the components were linked at random, these modules would keep {chance:.0%} of the interaction "
        "inside, and not {share:.0%}.",
        chance=((totals[: new.count] / (totals.sum() or 1)) ** 2).sum(),
        share=new.shares[0],
    )


def _on_borderline(proposal: Proposal) -> str:
    if proposal.architecture.count < 2:
        return ""
    if (names := proposal.names.filter(proposal.memberships.borderline)).is_empty():
        return _("No component would fit another module nearly as well.")
    return ngettext(
        "{count:,} component of {total:,} would fit another module nearly as well, so ask its designer: {names}.",
        "{count:,} components of {total:,} would fit another module nearly as well, so ask their designers: {names}.",
        len(names),
        total=len(proposal.names),
        names=listing(names, 4),
    )


def _on_products(family: Family) -> str:
    unsure = family.components.drop_nulls("could_be")["component"]
    text = (
        _("The platform rests on {count:,} products, weighed by their volumes.", count=family.products.height)
        if family.has_volumes
        else _(
            "The platform rests on {count:,} products, which count alike for want of volumes.",
            count=family.products.height,
        )
    )
    return sentences(
        text,
        _("They are too few to tell why these vary: {names}.", names=listing(unsure, 4)) * bool(len(unsure)),
    )
