"""Good mixtures for every number of families: start with many, and merge them one pair at a time."""

from functools import partial

import numpy as np
from numpy.random import Generator

from grouptech.messages import _
from grouptech.recipes.bins import Ints, basis
from grouptech.recipes.count import DISTINCT, separations
from grouptech.recipes.likelihood import Scores, to_memberships
from grouptech.recipes.mixture import SHARPNESS, Fit, Ladder, Sample, as_memberships, estimate, improve
from grouptech.running import map_seeded

_ROUNDS = 15


def search(sample: Sample, most: int, seed: int) -> Ladder:
    """The best of several descents from `most` families. Small tables get more, since they cost little."""
    starts = 8 if sample.codes.size < 20_000 else 4
    best: Ladder = {}
    label = _("Finding families")
    for ladder in map_seeded(partial(descend, sample), [most] * starts, seed=seed, label=label):
        best |= {
            count: fit for count, fit in ladder.items() if count not in best or fit.gain > best[count].gain
        }
    return dict(sorted(best.items()))


def descend(sample: Sample, most: int, rng: Generator, fewest: int = 1) -> Ladder:
    fit = improve(sample, _seeds(sample, max(2, min(most, len(sample) // 3)), rng), _ROUNDS)
    ladder = {}
    while True:
        count = len(fit.mixture)
        if np.bincount(fit.labels, minlength=count).all():
            ladder[count] = fit
        if count <= fewest:
            return ladder
        pairs = _closest_pairs(sample, fit)[: 1 if count > 8 else 3]
        trials = [improve(sample, _merged(fit.memberships, *pair), 2, fit.mixture) for pair in pairs]
        fit = max(trials, key=lambda trial: trial.gain)
        fit = improve(sample, fit.memberships, _ROUNDS, fit.mixture)


def refined(sample: Sample, fit: Fit, seed: int, most: int) -> Fit:
    """The fit on more recipes, with any distinct family that was too rare to show among the first."""
    labels = fit.mixture.scores(sample).argmax(axis=1)
    fit = improve(sample, as_memberships(labels, len(fit.mixture)), 5, fit.mixture)
    while (count := len(fit.mixture)) < most:
        worst = np.argsort(fit.mixture.scores(sample).max(axis=1))[: len(sample) // 25]
        trials = []
        for found in descend(sample.take(worst), 4, np.random.default_rng(seed), fewest=5).values():
            for family in range(len(found.mixture)):
                labels = fit.labels.copy()
                labels[worst[found.labels == family]] = count
                trials.append(improve(sample, as_memberships(labels, count + 1), 3, fit.mixture))
        better = [
            trial
            for trial in trials
            if len(trial.mixture) > count
            and trial.gain > fit.gain + 50
            and separations(trial.mixture.scores(sample), trial.labels).min() >= DISTINCT
        ]
        if not better:
            break
        fit = max(better, key=lambda trial: trial.gain)
    return fit


def with_count(sample: Sample, ladder: Ladder, count: int) -> Ints:
    """Labels for exactly `count` families, if the recipes differ that much. EM may have kept fewer alive."""
    below = [found for found in ladder if found <= count]
    labels = ladder[max(below)].labels.copy() if below else np.zeros(len(sample), np.int64)
    if labels.max() + 1 == count:
        return labels
    points = basis(sample.bins, sample.codes)[0]
    for new in range(labels.max() + 1, count):
        spreads = [points[labels == old].var(axis=0).sum() * (labels == old).sum() for old in range(new)]
        if max(spreads) < 1e-6:
            break
        members = np.flatnonzero(labels == np.argmax(spreads))
        centred = points[members] - points[members].mean(axis=0)
        side = centred @ centred[(centred**2).sum(axis=1).argmax()]
        for _round in range(10):
            side = centred @ (np.sign(side) @ centred)
        labels[members[side > 0]] = new
    return labels


def _seeds(sample: Sample, count: int, rng: Generator) -> Scores:
    """Memberships in small families around single recipes, chosen in turn to explain the most."""
    bins = sample.bins
    centres = rng.choice(len(sample), min(len(sample), 4 * count), replace=False)
    own = (sample.codes[centres] + bins.starts[:-1])[:, bins.column]
    near = np.exp(-((bins.position[own] - bins.position) ** 2) / 0.18)
    alike = np.where(bins.curved[bins.column], near, own == np.arange(own.shape[1])) * bins.filled[own]
    chance = bins.by_column(alike * bins.reference)[:, bins.column]
    likeness = sample.totals(np.log(0.5 + 0.5 * alike / (chance + 1e-12)) * bins.filled * bins.filled[own])
    neighbours = min(int(np.clip(len(sample) / count / 2, 3, 40)), len(sample) - 1)
    members = np.zeros_like(likeness)
    np.put_along_axis(members, np.argpartition(-likeness, neighbours, axis=0)[:neighbours], 1, axis=0)
    fits = sample.totals(bins.log(estimate(sample, members).shares) - bins.log(bins.reference)).T.copy()
    best = np.zeros(len(sample), np.float32)
    chosen: list[int] = []
    for _seed in range(min(count, len(fits))):
        gains = np.maximum(fits, best).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        best = np.maximum(best, fits[chosen[-1]])
    # The last family takes the recipes that no seed explains.
    scores = np.ascontiguousarray(np.vstack([fits[chosen], np.zeros_like(best)]).T)
    if len(sample) < 100:
        return as_memberships(scores.argmax(axis=1), scores.shape[1])
    to_memberships(scores, SHARPNESS)
    return scores


def _closest_pairs(sample: Sample, fit: Fit) -> list[tuple[int, int]]:
    """All pairs of families, by the log-likelihood that merging them would lose."""
    sizes = fit.mixture.sizes + 1e-6
    counts = (fit.mixture.shares[:, sample.bins.filled] * sizes[:, None] + 1e-9).astype(np.float32)
    others = len(sample.weights) - 1
    alone = (counts * np.log(counts)).sum(axis=1, dtype=np.float64) - others * sizes * np.log(sizes)
    losses = []
    for first in range(1, len(sizes)):
        both, size = counts[:first] + counts[first], sizes[:first] + sizes[first]
        together = (both * np.log(both)).sum(axis=1, dtype=np.float64) - others * size * np.log(size)
        losses += [
            (loss, second, first) for second, loss in enumerate(alone[first] + alone[:first] - together)
        ]
    return [(first, second) for _loss, first, second in sorted(losses)]


def _merged(memberships: Scores, kept: int, gone: int) -> Scores:
    merged = np.delete(memberships, gone, axis=1)
    merged[:, kept] += memberships[:, gone]
    return merged
