"""The architecture that the team has today, and the moves that lead away from it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.core.messages import _, listing, note
from grouptech.studies.modules.methods.architecture import BUS, Architecture
from grouptech.studies.modules.methods.membership import pulls_on
from grouptech.studies.modules.methods.search import Search

_MOST_QUICK_WINS = 20


@dataclass(frozen=True)
class Today:
    architecture: Architecture
    module_names: list[str]
    unplaced: int
    """How many components have no module today."""

    @classmethod
    def of(cls, modules: list[str | None], search: Search) -> "Today":
        """With the proposal's buses set aside too, so that the two are scored alike."""
        names, members = search.dsm.names, search.members.tolist()
        if unplaced := [names[member] for member in members if modules[member] is None]:
            note(
                _(
                    "These have no module today, so each counts as a module of its own: {names}.",
                    names=listing(unplaced),
                )
            )
        if any(modules[bus] for bus in search.buses):
            note(
                _(
                    "Components that serve the whole product are set aside today too, so that both are scored alike."
                )
            )
        keys = [(modules[member] is None, modules[member] or names[member]) for member in members]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return cls(
            search.architecture(np.array([numbers[key] for key in keys])),
            [name for _alone, name in numbers],
            len(unplaced),
        )

    def movers(self, proposal: Architecture) -> Ints:
        """The components that change module, once each proposed module is paired with one of today's."""
        from scipy.sparse import csr_array, eye_array, hstack
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        members = np.flatnonzero(proposal.labels != BUS)
        old, new = self.architecture.labels[members], proposal.labels[members]
        overlap = csr_array((np.ones(len(members)), (old, new)))
        overlap.data += 1
        # The spare columns let a module go without a partner.
        choices = hstack([overlap, eye_array(overlap.shape[0])], format="csr")
        _rows, partners = min_weight_full_bipartite_matching(choices, maximize=True)
        moving: Ints = members[partners[old] != new]
        return moving

    def changes(self, proposal: Architecture, new_names: pl.Series) -> pl.DataFrame:
        """`change, today, proposed`. Modules merge where most of each goes to one; one splits if it is most of several."""
        members = proposal.labels != BUS
        old, new = (
            pl.Series(self.module_names).gather(self.architecture.labels[members]),
            new_names.gather(proposal.labels[members]),
        )
        overlap = (
            pl.DataFrame({"today": old, "proposed": new})
            .group_by("today", "proposed", maintain_order=True)
            .len()
        )

        def several(change: str, parts: str, whole: str) -> pl.DataFrame:
            mostly = overlap.filter(2 * pl.col("len") > pl.col("len").sum().over(parts))
            found = mostly.group_by(whole, maintain_order=True).agg(parts, size=pl.col("len").sum())
            found = found.filter(pl.col(parts).list.len() > 1).with_columns(pl.concat_list(whole))
            return found.select(pl.lit(change).alias("change"), "today", "proposed", "size")

        both = pl.concat([several("merge", "today", "proposed"), several("split", "proposed", "today")])
        return both.sort("size", descending=True, maintain_order=True).drop("size")

    def quick_wins(self, search: Search) -> pl.DataFrame:
        """The single moves between today's modules that save the most coordination cost."""
        today, rules = self.architecture, search.rules
        components, modules, pulls = pulls_on(today, "thebeau")
        at_home = modules == today.labels[components]
        own = np.bincount(components[at_home], pulls[at_home], len(today.labels))
        savings = pulls - own[components]
        bound = [node for group in [*rules.together, *rules.apart] for node in group]
        free = ~np.isin(components, bound) & (today.sizes[modules] < (rules.max_size or np.inf))
        best = np.flatnonzero(free & (savings > 1e-9 * today.cost))
        best = best[np.argsort(-savings[best], kind="stable")]
        best = best[np.sort(np.unique(components[best], return_index=True)[1])][:_MOST_QUICK_WINS]
        return self.moves(components[best], pl.Series(self.module_names).gather(modules[best])).with_columns(
            saving=savings[best] / (today.cost or 1)
        )

    def moves(self, components: Ints, destinations: pl.Series) -> pl.DataFrame:
        names = pl.Series(self.architecture.dsm.names).gather(components)
        homes = pl.Series(self.module_names).gather(self.architecture.labels[components])
        return pl.DataFrame({"component": names, "today": homes, "move_to": destinations})
