"""The sentences that open the report."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.studies.modules.methods.architecture import Architecture
from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.today import Today

_WEAK_MODULARITY = 0.15
_LARGE = 100
_FEW_UNPLACED = 0.25


def on_modules(proposal: Proposal) -> str:
    architecture = proposal.architecture
    inside, _between, with_buses = architecture.shares
    if not (architecture.dsm.strengths > 0).any():
        return _("No two components have a useful interaction, so there is nothing to group.")
    buses = proposal.names.gather(architecture.buses)
    return sentences(
        ngettext(
            "{count:,} module keeps {share:.0%} of the interaction inside.",
            "{count:,} modules keep {share:.0%} of the interaction inside.",
            architecture.count,
            share=inside,
        ),
        ngettext(
            "Another {share:.0%} goes through {count} component that serves the whole product ({names}).",
            "Another {share:.0%} goes through {count} components that serve the whole product ({names}).",
            len(buses),
            share=with_buses,
            names=listing(buses, 3),
        )
        if len(buses)
        else "",
        _("The division is weak: these modules are little tighter than chance would make them.")
        if is_weak(architecture)
        else "",
    )


def is_weak(architecture: Architecture) -> bool:
    return architecture.count > 1 and architecture.modularity < _by_chance(architecture)


def is_comparable(today: Today) -> bool:
    return today.unplaced <= _FEW_UNPLACED * len(today.architecture.labels)


def worth_standardising(family: Family) -> pl.DataFrame:
    return family.standardise.filter(pl.col("saving").fill_null(0) >= 0, pl.col("differs_in").is_null())


def _by_chance(architecture: Architecture) -> float:
    """A little above the modularity of a random matrix. In a large, sparse one, that is well above 0."""
    graph = architecture.dsm.graph
    squares = np.bincount(graph.owners, graph.weights**2)
    if np.count_nonzero(squares) < _LARGE:
        return _WEAK_MODULARITY
    return max(_WEAK_MODULARITY, 1.1 * float(np.sqrt(squares).sum() / np.abs(graph.weights).sum()))


def on_today(today: Today, proposed: Architecture, changes: pl.DataFrame, movers: int) -> str:
    old = today.architecture
    if not is_comparable(today):
        return _(
            "{count:,} of {total:,} components have no module today, so the comparison with today says little.",
            count=today.unplaced,
            total=len(old.labels),
        )
    if not movers:
        return _("These are the modules of today.")
    if proposed.cost >= old.cost:
        return _("Today's architecture costs no more to coordinate.")
    steps = [
        _("merge {names}", names=" + ".join(before) if len(before) < 4 else listing(before, 2))
        if change == "merge"
        else _("split {name} in {count}", name=before[0], count=len(after))
        for change, before, after in changes.iter_rows()
    ]
    return sentences(
        ngettext(
            "Moving {count:,} component cuts today's coordination cost by {share:.0%}.",
            "Moving {count:,} components cuts today's coordination cost by {share:.0%}.",
            movers,
            share=1 - proposed.cost / old.cost,
        ),
        _("In short: {steps}.", steps=listing(steps, 2)) if steps else "",
    )


def on_platform(family: Family) -> str:
    count, total = family.platform.height, family.components.height
    platform = (
        _("The platform is {count:,} of {total:,} components.", count=count, total=total)
        if count
        else _("No component is shared widely enough to be a platform.")
    )
    return sentences(platform, _on_variety(family))


def _on_variety(family: Family) -> str:
    varying = family.components.filter(pl.col("kind") != "common")
    if varying.is_empty():
        return ""
    if family.attributes is None:
        return _("To tell needed variety from waste, add --attributes.")
    driven = _(
        "Product attributes explain {count:,} of the {total:,} that vary.",
        count=(varying["kind"] == "driven").sum(),
        total=varying.height,
    )
    driven = sentences(driven, _on_forgotten(family))
    wins = worth_standardising(family)
    if wins.is_empty():
        return sentences(
            driven, _("Standardising the others is not shown to pay.") if family.standardise.height else ""
        )
    return sentences(
        driven,
        ngettext(
            "Standardising {names} would remove {count:,} part number.",
            "Standardising {names} would remove {count:,} part numbers.",
            int(wins["parts_removed"].sum()),
            names=listing(wins["component"], 3),
        ),
        "" if family.part_cost is None else _saving(wins),
        _(
            "Check first that nothing besides {names} calls for them.",
            names=listing(family.attributes.names),
        ),
    )


def _on_forgotten(family: Family) -> str:
    names = [
        *family.components.drop_nulls("varies_with")["component"],
        *family.standardise.drop_nulls("differs_in")["component"],
    ]
    return (
        _("An attribute seems to be missing, which would explain {names}.", names=listing(names, 3))
        if names
        else ""
    )


def _saving(wins: pl.DataFrame) -> str:
    if wins["extra_cost"].has_nulls():
        return _("That saves {amount:,.0f} a year, less any dearer parts.", amount=wins["saving"].sum())
    return _("That saves {amount:,.0f} a year.", amount=wins["saving"].sum())
