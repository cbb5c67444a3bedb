"""The platform of a proposal, which may take just the shared part of a module that has clear parts."""

from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.messages import _, listing, note
from grouptech.modules.family import Family
from grouptech.modules.proposal import Proposal
from grouptech.modules.search import Search

_SMALLEST_PART = 3


def find_platform(
    uses: pl.DataFrame, proposal: Proposal, search: Search, share: float
) -> tuple[Proposal, Family]:
    """The family, and the proposal with any submodules that the platform needs."""
    labels = proposal.architecture.labels
    family = Family.matched(uses, proposal.placed(), share)
    outside = ~proposal.names.is_in(family.platform["component"].implode()).to_numpy()
    nested = proposal.nested or search.nest(np.where(outside, labels, -1), 2)
    if not nested:
        return proposal, family
    finer = replace(proposal, nested=nested)
    parts = replace(family, placed=finer.placed(divided=outside & (nested[0] > 0))).platform
    gained = parts.filter(pl.len().over("module") >= _SMALLEST_PART)["component"]
    modules = np.unique(labels[outside & proposal.names.is_in(gained.implode()).to_numpy()])
    if not len(modules):
        return proposal, family
    note(
        _(
            "These modules have one part that the family shares and another that varies, so their submodules "
            "are judged separately: {names}.",
            names=listing(proposal.unit_names.gather(modules)),
        )
    )
    divided = np.isin(labels, modules)
    proposal = replace(proposal, nested=proposal.nested or [nested[0] * divided])
    return proposal, replace(family, placed=proposal.placed(divided))
