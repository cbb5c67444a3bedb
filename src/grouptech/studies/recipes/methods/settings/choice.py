"""Which families to set the controllers by: like recipes, rules on their columns, or none at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, note
from grouptech.studies.recipes.methods.likeness import base_recipes
from grouptech.studies.recipes.methods.profiles import thinned
from grouptech.studies.recipes.methods.settings.targets import Targets
from grouptech.studies.recipes.methods.settings.validation import (
    CLEAR,
    Folds,
    Proposal,
    by_pieces,
    by_rules,
    lead,
)
from grouptech.tables.wide import Feature, WideTable

_MOST_RECIPES, _MOST_VALUES = 10_000, 2_000_000
# Without a stated tolerance, like recipes give way only to rules that lead by so many standard errors and so much.
_WORTH_RULES = (2.5, 0.05)
_SURE = 3


@dataclass(frozen=True)
class Trial:
    """The families that were chosen, and how they and the alternatives did on held-out recipes."""

    chosen: Proposal
    tolerances: Mapping[str, float]
    is_stated: bool
    """The tolerances are the user's."""
    recipes: Ints
    """Those that were held out in turn."""
    by_families: Floats
    by_one_set: Floats
    gains: bool
    """The families do clearly better than one set."""


def choose_families(
    compared: WideTable,
    settings: WideTable,
    like: Ints,
    usable: Ints,
    stated: Mapping[str, float],
    *,
    keep: bool,
) -> Trial | None:
    """`like` holds the families of like recipes. With `keep` they are only tested. None if too few have settings."""
    tolerances = stated or _implied(settings)
    targets = Targets.of(settings, tolerances)
    recipes = usable[~np.isnan(targets.values[usable]).all(axis=1)]
    recipes = thinned(recipes, min(_MOST_RECIPES, _MOST_VALUES // len(compared.features)))
    if len(recipes) < 2:
        return None
    values, targets, count = compared.values[recipes], targets.take(recipes), int(like.max()) + 1
    bases = base_recipes(WideTable(compared.features, values), targets.values, targets.tolerances)
    folds = Folds.of(values, targets, bases)
    if folds.variants:
        note(
            _(
                "{count:,} recipes are close variants of others, and were not counted in the test of the settings.",
                count=(~folds.counted).sum(),
            )
        )
    one_set = by_pieces(np.zeros(len(recipes), np.int64), 1, targets, folds, join=False)
    best = as_found = by_pieces(like[recipes], count, targets, folds, join=bool(stated)) if count else one_set
    # Where two sets tie, holding recipes out hands the vote to the one that they do not need. So beat both.
    floors = one_set.held_out, targets.suited_by(targets.best_set())[folds.counted].astype(float)

    def gains(proposal: Proposal) -> bool:
        # Hits and misses are few in a small table. If the sets are surely nearer, any lead in hits is no luck.
        is_nearer = bool(stated) and lead(one_set.misses, proposal.misses) > _SURE
        return all(lead(proposal.held_out, floor) > (0 if is_nearer else CLEAR) for floor in floors)

    luck, worth = (0.0, 0.0) if stated else _WORTH_RULES
    if not keep and as_found.held_out.mean() < 1 - worth:
        rules = by_rules(compared.features, values, targets, folds)
        is_better = (
            lead(rules.held_out, best.held_out) > luck and (rules.held_out - best.held_out).mean() > worth
        )
        if is_better or (stated and not gains(best)):
            best = rules
    fallback = replace(one_set, rules=[[]]) if stated else as_found
    chosen = best if gains(best) else fallback
    return Trial(
        chosen, tolerances, bool(stated), recipes[folds.counted], best.held_out, one_set.held_out, gains(best)
    )


def _implied(settings: WideTable) -> dict[str, float]:
    """Tolerances within which one set would suit about a quarter of the recipes, were the settings bell-shaped."""
    features: Sequence[Feature] = settings.features
    deviations = NormalDist().inv_cdf((1 + 0.25 ** (1 / max(len(features), 2))) / 2)
    tolerances = {}
    for feature, column in zip(features, settings.values.T, strict=True):
        filled = column[~np.isnan(column)]
        spread = np.clip(filled, *np.quantile(filled, [0.06, 0.94])).std() or filled.std() or 1
        tolerances[feature.name] = float(f"{deviations * spread:.2g}") if feature.type == "numeric" else 0.0
    return tolerances
