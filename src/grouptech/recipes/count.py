"""How many families there are, and whether one of the fitted ones is only the scattered rest."""

from collections.abc import Sequence

import numpy as np

from grouptech.recipes.bins import Ints
from grouptech.recipes.likelihood import Scores
from grouptech.recipes.mixture import Fit, Ladder, Sample
from grouptech.tables.wide import Feature, Floats

# Ashman's D. Cutting one bell-shaped cloud in two gives 2.7, and an even one 3.5.
DISTINCT = 4.3
_MOST_OVERLAPPING = 12
# One more family must explain, for its size, this share of what the others do on average.
_WORTHWHILE = 0.4
# The log-odds that each further family must win by.
_DOUBT = 3.0


def choose_count(sample: Sample, ladder: Ladder) -> int:
    """The larger of the count that stands clearly apart and the count that pays its way; 1 for no families.

    The likelihood alone only sets a ceiling: on real tables it goes on rising as families are sliced.
    """
    alone = max(ladder[1].gain, 0) if 1 in ladder else 0
    gains = {count: fit.gain - alone for count, fit in ladder.items() if count > 1}
    ceiling = max(gains, key=lambda count: gains[count] - _DOUBT * count, default=1)
    gains = {count: gain for count, gain in gains.items() if count <= ceiling and gain > _DOUBT * (count - 1)}

    def worth(count: int) -> float:
        proportions = ladder[count].mixture.proportions
        return float(gains[count] / (-proportions @ np.log(proportions)) ** _WORTHWHILE)

    paying = max((count for count in gains if count <= _MOST_OVERLAPPING), key=worth, default=1)
    for count in sorted(gains, reverse=True):
        fit = ladder[count]
        if count > paying and separations(fit.mixture.scores(sample), fit.labels).min() >= DISTINCT:
            return count
    return paying


def separations(scores: Scores, labels: Ints) -> Floats:
    """For each family, how many standard deviations lie between it and the nearest, along their log-odds."""
    count = scores.shape[1]
    means, spreads = np.zeros((2, count, count))
    for family in np.unique(labels[labels >= 0]):
        members = scores[labels == family].astype(np.float64)
        leads = members[:, [family]] - members
        means[family], spreads[family] = leads.mean(axis=0), leads.std(axis=0)
    apart = 2 * (means + means.T) / (spreads + spreads.T + 1e-6)
    np.fill_diagonal(apart, np.inf)
    nearest: Floats = apart.min(axis=1)
    return nearest


def scattered_family(features: Sequence[Feature], values: Floats, sample: Sample, fit: Fit) -> int | None:
    """The family, if any, that is distinct from the others although no column holds it together."""
    labels, apart = fit.labels, separations(fit.mixture.scores(sample), fit.labels)
    sizes = np.bincount(labels, minlength=len(apart))
    candidates = [int(family) for family in np.flatnonzero((sizes >= 15) & (apart >= DISTINCT))]
    for feature, column in zip(features, values.T, strict=True):
        filled = ~np.isnan(column)
        if candidates and filled.any():
            everyone, own = column[filled], labels[filled]
            candidates = [c for c in candidates if not _stands_out(feature, everyone[own == c], everyone)]
    return max(candidates, key=lambda family: sizes[family], default=None)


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
