"""How many families there are, and whether one of the fitted ones is only the scattered rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grouptech.recipes.mixture import Fit, Ladder, Sample
from grouptech.tables.wide import Feature, Floats

# Ashman's D. Cutting one bell-shaped cloud in two gives 2.7, and an even one 3.5.
DISTINCT = 4.3
_SLICED = 3.5
_BEYOND_DOUBT = 5.5
_MOST_OVERLAPPING = 12
# Gains are compared after dividing by this power of the entropy of the family sizes.
_WORTHWHILE = 0.45
# The log-odds that each further family must win by.
_DOUBT = 3.0


def choose_count(sample: Sample, ladder: Ladder) -> int:
    """The larger of the count that stands clearly apart and the count that pays its way; 1 for no families.

    The likelihood alone only sets a ceiling: on real tables it goes on rising as families are sliced.
    """
    alone = max(ladder[1].gain, 0) if 1 in ladder else 0
    gains = {count: fit.gain - alone for count, fit in ladder.items()} | {1: 0.0}
    ceiling = max(gains, key=lambda count: gains[count] - _DOUBT * count)
    possible = [count for count in gains if 1 < count <= ceiling and gains[count] > _DOUBT * (count - 1)]

    def worth(count: int) -> float:
        proportions = ladder[count].mixture.proportions
        return float(gains[count] / (-proportions @ np.log(proportions)) ** _WORTHWHILE)

    def is_natural(count: int) -> bool:
        """The families lie apart, and the gains fall off sharply after the last."""
        last = gains[count] - max(gains[fewer] for fewer in gains if fewer < count)
        further = [(gains[more] - gains[count]) / (more - count) for more in gains if 0 < more - count <= 3]
        needed = DISTINCT if last > 4 * _DOUBT else _BEYOND_DOUBT
        sharp = max(further, default=0) < last / 3 and ladder[count].mixture.sizes.min() > 2.5
        return sharp and separations(sample, ladder[count]).min() >= needed

    paying = max((count for count in possible if count <= _MOST_OVERLAPPING), key=worth, default=1)
    return next(
        (count for count in sorted(possible, reverse=True) if count > paying and is_natural(count)), paying
    )


def count_against_chance(ladder: Ladder, shuffled: Sequence[Ladder]) -> int:
    """For a table too small to pay for its families: the count that gains clearly more than shuffled ones do."""
    leads = {}
    for count, fit in ladder.items():
        by_chance = [other[count].gain for other in shuffled if count in other]
        if count > 1 and len(by_chance) >= len(shuffled) / 3:
            leads[count] = fit.gain - np.mean(by_chance) - 4 * np.std(by_chance) - _DOUBT
    return max(
        (count for count in leads if leads[count] > 0), key=lambda count: ladder[count].gain, default=1
    )


def separations(sample: Sample, fit: Fit) -> Floats:
    """For each family, how many standard deviations lie between it and the nearest, along their log-odds."""
    scores, labels, count = fit.mixture.scores(sample), fit.labels, len(fit.mixture)
    means, spreads = np.zeros((2, count, count))
    for family in np.unique(labels[labels >= 0]):
        members = scores[labels == family].astype(np.float64)
        leads = members[:, [family]] - members
        means[family], spreads[family] = leads.mean(axis=0), leads.std(axis=0)
    apart = 2 * (means + means.T) / (spreads + spreads.T + 1e-6)
    np.fill_diagonal(apart, np.inf)
    nearest: Floats = apart.min(axis=1)
    return nearest


def are_slices(sample: Sample, fit: Fit) -> bool:
    """Whether most recipes are in families no further apart than the slices of one cloud would be."""
    return bool(fit.mixture.proportions @ (separations(sample, fit) < _SLICED) > 0.5)


def scattered_family(features: Sequence[Feature], values: Floats, sample: Sample, fit: Fit) -> int | None:
    """The family, if any, that is distinct from the others although no column holds it together."""
    labels, apart = fit.labels, separations(sample, fit)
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
