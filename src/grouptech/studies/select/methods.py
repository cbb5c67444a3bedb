"""How well a choice of signals predicts held-out rows, and the comparison of methods in Liu et al. (2021)."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import get_args

import numpy as np
import polars as pl

from grouptech.algorithms import mlp as perceptron
from grouptech.algorithms.cluster_metrics import calinski_harabasz, silhouette
from grouptech.algorithms.feature_selection.choosing import choose
from grouptech.algorithms.feature_selection.clustering import Method
from grouptech.algorithms.feature_selection.rows import FOLDS
from grouptech.algorithms.feature_selection.validation import Fold, Observations
from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, note
from grouptech.core.running import map_tasks

_FEWEST_EXAMPLES = 1_500
_SCORES = ("calinski_harabasz", "silhouette", "rmse", "mae", "mape")


@dataclass(frozen=True)
class Skill:
    """Predictions for rows that had no say in the choice of signals."""

    actual: Floats
    predicted: Floats
    median_error: float
    """The mean error of always guessing the median."""
    spurious: bool = False
    """Predictions and target drift alike, but do not rise and fall together."""

    @cached_property
    def error(self) -> float:
        return float(np.abs(self.actual - self.predicted).mean())

    @property
    def root_mean_square(self) -> float:
        return float(np.sqrt(np.mean((self.actual - self.predicted) ** 2)))

    @property
    def beats_median(self) -> bool:
        return not self.spurious and self.error <= 0.97 * self.median_error

    @cached_property
    def concordance(self) -> float:
        """The slope of predicted on actual ranks, from 0.5 by chance to 1. For two values, the area under the ROC curve."""
        actual, predicted = self._ranks
        return float(1 + actual @ predicted / (actual @ actual or 1)) / 2

    @property
    def ranks_rows(self) -> bool:
        """Where most rows share one value, nothing beats guessing it, but the others may still be told in advance."""
        actual, predicted = self._ranks
        by_chance = float(np.linalg.norm(actual) * np.linalg.norm(predicted)) / len(actual) ** 0.5
        return not self.spurious and self.concordance >= 0.6 and bool(actual @ predicted > 3 * by_chance)

    def caught(self, value: float) -> tuple[float, float]:
        """The share of rows that have this value, and how many of those the same share of likeliest rows holds."""
        share = float(np.mean(self.actual == value))
        return share, float(self.found(value, np.array([share]))[0])

    def found(self, value: float, checked: Floats) -> Floats:
        """The share of the rows with this value that each share of likeliest rows holds. Ties count evenly."""
        hits, ties = self.actual == value, np.unique(np.abs(self.predicted - value), return_inverse=True)[1]
        rows, found = (np.append(0, np.bincount(ties, weights).cumsum()) for weights in (None, hits))
        return np.asarray(np.interp(checked, rows / len(hits), found / max(hits.sum(), 1)))

    @cached_property
    def _ranks(self) -> tuple[Floats, Floats]:
        actual, predicted = (pl.Series(values).rank().to_numpy() for values in (self.actual, self.predicted))
        return actual - actual.mean(), predicted - predicted.mean()


def validate(folds: list[Fold], count: int, method: Method, seed: int) -> Skill:
    """Each fold chooses again, from its own training rows."""
    predicted = [fold.predictions(choose(fold.signals, count, method, seed).picks)[-1] for fold in folds]
    median_error = np.average(
        [fold.median_error for fold in folds], weights=[len(rows) for rows in predicted]
    )
    return Skill(
        np.concatenate([fold.actual for fold in folds]), np.concatenate(predicted), float(median_error)
    )


def with_drift(
    skill: Skill, observed: Observations, count: int, method: Method, seed: int, folds: int
) -> Skill:
    """The skill checked on whole stretches of rows, where the target drifts along them.

    Any two series that wander seem to predict each other (Granger and Newbold 1974), but their changes do not.
    """
    target, steps = observed.target, np.diff(observed.target)
    is_sorted = min((steps < 0).mean(), (steps > 0).mean()) < 0.02
    if is_sorted or steps @ steps > 0.2 * len(target) * target.var() or folds < FOLDS:
        return skill
    stretches = replace(observed, lots=np.arange(len(target)) * FOLDS // len(target))
    later = validate(stretches.folds(), count, method, seed)
    lags = {1, max(len(target) // 200, 1), max(len(target) // 50, 1)}
    changes = (Skill(np.diff(later.actual[::lag]), np.diff(later.predicted[::lag]), 0) for lag in lags)
    if later.error > 1.5 * skill.error:
        note(
            _(
                "The target drifts from row to row. Neighbours would flatter the error, so it is that on whole stretches."
            )
        )
        skill = later
    return replace(skill, spurious=not any(change.ranks_rows for change in changes))


def compare_methods(folds: list[Fold], count: int, seed: int) -> pl.DataFrame:
    """One row for each method, all with `count` signals; each figure is the mean over the folds."""
    methods = get_args(Method)
    tasks = [(method, fold) for method in methods for fold in folds]
    scores = map_tasks(partial(_score, count, seed), tasks, label=_("Comparing the methods"), local=True)
    means = np.reshape(scores, (len(methods), len(folds), -1)).mean(axis=1)
    return pl.DataFrame({"method": methods, **dict(zip(_SCORES, means.T, strict=True))}).fill_nan(None)


def _score(count: int, seed: int, task: tuple[Method, Fold]) -> list[float]:
    method, fold = task
    choice = choose(fold.signals, count, method, seed)
    squares, labels = fold.signals.squared_distances(), choice.clusters.labels
    misses, actual = np.abs(_predict(fold, choice.picks, seed) - fold.actual), np.abs(fold.actual)
    shares = misses[actual > 0] / actual[actual > 0]
    errors = [np.sqrt(np.mean(misses**2)), misses.mean(), shares.mean() if len(shares) else np.nan]
    return [calinski_harabasz(squares, labels), silhouette(np.sqrt(squares), labels), *errors]


def _predict(fold: Fold, picks: Ints, seed: int) -> Floats:
    """A perceptron with one hidden layer, stopped by the last seventh of the training rows."""
    signals, known = fold.signals, np.flatnonzero(~fold.held_out)
    if not len(picks):
        return np.full(len(fold.actual), signals.target_mean)
    inputs = signals.coding.take(picks).apply(fold.values[:, signals.columns[picks]]).T.astype(np.float64)
    inputs, targets = inputs.clip(-6, 6), 1 + (fold.target - signals.target_mean) / signals.target_scale
    # The number of epochs is fixed, so a short table is repeated to give the network enough steps.
    rows = known.repeat(-(-_FEWEST_EXAMPLES // len(known)))
    stopping = rows >= known[len(known) * 6 // 7]
    net = perceptron.train(inputs[rows], targets[rows].clip(-20, 20), stopping, np.random.default_rng(seed))
    return signals.target_mean + signals.target_scale * (perceptron.outputs(inputs[fold.held_out], net) - 1)
