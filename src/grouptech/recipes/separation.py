"""How far apart a mixture's components are: which are slices of one family, and which is only the strays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grouptech.recipes.bins import Ints
from grouptech.recipes.mixture import Fit, Sample
from grouptech.tables.wide import Feature, Floats

# Ashman's D. Cutting one bell-shaped cloud in two gives 2.7, and an even one 3.5.
_SLICED = 3.5
_TOUCHING = 4.0
DISTINCT = 4.3
BEYOND_DOUBT = 5.5


def separations(sample: Sample, fit: Fit) -> Floats:
    """For each pair of components, how many standard deviations lie between them, along their log-odds."""
    scores, labels, count = fit.mixture.scores(sample), fit.labels, len(fit.mixture)
    means, spreads = np.zeros((2, count, count))
    for family in np.unique(labels):
        members = scores[labels == family].astype(np.float64)
        leads = members[:, [family]] - members
        means[family], spreads[family] = leads.mean(axis=0), leads.std(axis=0)
    apart: Floats = 2 * (means + means.T) / (spreads + spreads.T + 1e-6)
    np.fill_diagonal(apart, np.inf)
    return apart


def join_slices(apart: Floats) -> Ints:
    """The family of each component. Where columns move together within a family, the mixture slices it.

    Components that touch are joined, and so are near ones where all the rest is much further away. Nothing
    is joined if one family would be left.
    """
    near = _connected(apart < 5)
    if near.any() and apart[near[:, None] != near].min() >= 6.5:
        return near
    touching = _connected(apart < _TOUCHING)
    return touching if touching.any() else np.arange(len(apart))


def _connected(linked: NDArray[np.bool_]) -> Ints:
    reach = linked | np.eye(len(linked), dtype=bool)
    for _doubling in range(len(linked).bit_length()):
        reach = reach @ reach
    return np.unique(reach.argmax(axis=1), return_inverse=True)[1]


def are_slices(apart: Floats, owners: Ints, proportions: Floats) -> bool:
    """Whether most recipes are in families no further apart than the slices of one cloud would be."""
    nearest = np.where(owners[:, None] == owners, np.inf, apart).min(axis=1)
    return bool(proportions @ (nearest < _SLICED) > 0.5)


def scattered_family(features: Sequence[Feature], values: Floats, sample: Sample, fit: Fit) -> int | None:
    """The family, if any, that is distinct from the others although no column holds it together."""
    labels, apart = fit.labels, separations(sample, fit).min(axis=1)
    sizes = np.bincount(labels, minlength=len(apart))
    candidates = [int(family) for family in np.flatnonzero((sizes >= 15) & (apart >= DISTINCT))]
    for feature, column in zip(features, values.T, strict=True):
        filled = ~np.isnan(column)
        if candidates and filled.any():
            everyone, own = column[filled], labels[filled]
            candidates = [c for c in candidates if not _stands_out(feature, everyone[own == c], everyone)]
    candidates = [family for family in candidates if not _lies_aside(sample, values, labels == family)]
    return max(candidates, key=lambda family: sizes[family], default=None)


def _lies_aside(sample: Sample, values: Floats, members: NDArray[np.bool_]) -> bool:
    """Scattered recipes surround the families. A loose family lies to one side of them in most quantities."""
    quantities = values[:, ~sample.bins.categorical]
    quantities = quantities[:, ~np.isnan(quantities).all(axis=0)]
    middle = np.nanmedian(quantities, axis=0)
    above, below = (quantities[members] > middle).mean(axis=0), (quantities[members] < middle).mean(axis=0)
    return bool((np.abs(above - below) > 0.6).sum() > len(middle) / 2)


def _stands_out(feature: Feature, own: Floats, everyone: Floats) -> bool:
    if len(own) < 5:
        return False
    tight = max(0.7 - 2 / np.sqrt(len(own)), 0.1)
    if feature.type in ("binary", "nominal"):
        inside, overall = (
            1 - ((np.bincount(part.astype(int)) / len(part)) ** 2).sum() for part in (own, everyone)
        )
        return bool(inside < tight * overall)
    elsewhere = not own.min() <= np.median(everyone) <= own.max()
    return bool(elsewhere or own.var() < tight * everyone.var())
