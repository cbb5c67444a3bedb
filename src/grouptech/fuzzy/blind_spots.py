"""Two things that validity indices misjudge: scattered noise, and near clusters among far ones."""

import numpy as np
from numpy.typing import NDArray

from grouptech.fuzzy.cloud import FuzzyPartition, fuzzy_cmeans
from grouptech.fuzzy.steps import Floats

_FEWEST_POINTS = 40


def scattered(points: Floats, partition: FuzzyPartition) -> NDArray[np.bool_]:
    """The points that an even scatter over the bounding box explains better than their own cluster does.

    An index rewards a centre placed among stray points, because it makes their memberships less vague.
    """
    size, labels = len(points), partition.labels
    extent = np.ptp(points, axis=0)
    if size < _FEWEST_POINTS or not extent.any():
        return np.zeros(size, bool)
    # In the unit box, the scatter has density 1.
    unit = (points - points.min(axis=0))[:, extent > 0] / extent[extent > 0]
    members = (labels == np.arange(partition.count)[:, None]).astype(float)
    price = (unit.shape[1] + 0.5) * np.log(size)
    belief = np.full(size, 0.9)
    for step in range(40):
        masses = members @ belief + 1e-12
        squares = (unit - ((members * belief) @ unit / masses[:, None])[labels]) ** 2
        sums = (members * belief) @ squares
        variances = (sums + sums.sum(axis=0) / masses.sum()) / (masses[:, None] + 1) + 1e-12
        heights = (
            np.log(masses / max(size - masses.sum(), 0.5)) - np.log(2 * np.pi * variances).sum(axis=1) / 2
        )
        log_odds = heights[labels] - (squares / variances[labels]).sum(axis=1) / 2
        evidence = np.logaddexp(0, log_odds)
        belief = np.exp(log_odds - evidence)
        if step >= 20:
            # A cluster must earn its parameters, as in the Bayesian information criterion.
            belief[(members @ evidence - masses < price)[labels]] = 0
    stray = belief < 0.5
    return stray if stray.mean() < 0.5 else np.zeros(size, bool)


def split_pairs(points: Floats, partition: FuzzyPartition, most: int) -> Floats:
    """The centres, with each cluster that has an empty valley through it cut in two, up to `most` centres.

    An index sees two near clusters as one when all the others are far away.
    """
    waiting = [(centre, points[partition.labels == i]) for i, centre in enumerate(partition.centres)]
    centres: list[Floats] = []
    while waiting:
        centre, members = waiting.pop(0)
        # With few points for each dimension, some direction always shows a valley.
        if len(centres) + len(waiting) + 1 < most and len(members) >= max(20, 2 * points.shape[1]):
            halves = fuzzy_cmeans(members, 2, m=1.3, tol=1e-3, n_init=2)
            if _has_valley(members, *halves.centres):
                waiting += [(halves.centres[i], members[halves.labels == i]) for i in range(2)]
                continue
        centres.append(centre)
    return np.array(centres)


def _has_valley(points: Floats, first: Floats, second: Floats) -> bool:
    axis = second - first
    if not axis.any():
        return False
    places = (points - first) @ axis / (axis @ axis)
    left, middle, right = (int((np.abs(places - place) < 1 / 6).sum()) for place in (0, 0.5, 1))
    peak = min(left, right)
    return 3 * middle < peak and peak - middle > 3 * (peak + middle) ** 0.5
