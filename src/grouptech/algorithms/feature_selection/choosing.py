"""Which columns to keep, and how many."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grouptech.algorithms.feature_selection.clustering import Clusters, Method, cluster_signals
from grouptech.algorithms.feature_selection.log_loss import deviances, is_event
from grouptech.algorithms.feature_selection.pairs import with_pairs
from grouptech.algorithms.feature_selection.signals import Signals
from grouptech.algorithms.feature_selection.stepwise import pick_stepwise
from grouptech.algorithms.feature_selection.validation import Fold, Observations
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.blas import one_blas_thread
from grouptech.core.messages import _
from grouptech.core.running import progress

MOST_CHOSEN = 120
"""Validation tries no count above this."""


@dataclass(frozen=True)
class Choice:
    signals: Signals
    clusters: Clusters
    picks: Ints
    """Positions among the signals, most useful first."""

    @property
    def selected(self) -> Ints:
        """The chosen columns of the table, most useful first."""
        return self.signals.columns[self.picks]


@dataclass(frozen=True)
class Curve:
    """The mean absolute error on held-out rows for each count of signals."""

    counts: Ints
    by_fold: Floats
    """Folds by counts."""
    is_log_loss: bool = False
    """The errors are log losses instead, as shares of that with no signal."""

    @property
    def errors(self) -> Floats:
        errors: Floats = self.by_fold.mean(axis=0)
        return errors

    @property
    def enough(self) -> int:
        """The fewest signals that bring 99% of the fall in error, allowing 1% to 5% above the lowest.

        Up to 5% is also allowed where the folds disagree: the one-standard-error rule (Breiman et al. 1984).
        """
        lowest = self.errors.min()
        doubt = (self.by_fold - self.by_fold[:, [self.errors.argmin()]]).std(axis=0) / max(
            len(self.by_fold) - 1, 1
        ) ** 0.5
        slack = np.clip(np.maximum(0.01 * (self.errors[0] - lowest), doubt), 0.01 * lowest, 0.05 * lowest)
        return int(self.counts[np.argmax(self.errors <= lowest + slack)])


@one_blas_thread(compiled=True)
def choose_features(
    X: ArrayLike,
    y: ArrayLike,
    count: int | None = None,
    seed: int = 0,
    *,
    nominal: Flags | None = None,
    method: Method = "stepwise",
) -> Choice:
    """`count` columns of `X` that predict `y`, or as many as validation finds worthwhile.

    NaN in `X` is a gap. Constant columns are never chosen, so there may be fewer than `count`.
    """
    values, target = np.asarray(X, np.float64), np.asarray(y, np.float64)
    nominal = np.zeros(values.shape[1], bool) if nominal is None else nominal
    observed = Observations(values, target, nominal, in_pairs=method == "stepwise")
    count = count or error_curve(observed.folds(), method, seed).enough
    return choose(observed.signals(), count, method, seed)


def choose(signals: Signals, count: int, method: Method, seed: int) -> Choice:
    """Cluster the signals, and take a representative of each cluster."""
    count = min(count, len(signals.columns))
    clusters = cluster_signals(signals, count, method, np.random.default_rng(seed))
    if method == "stepwise":
        return Choice(signals, clusters, with_pairs(signals, pick_stepwise(signals, clusters.labels, count)))
    return Choice(signals, clusters, np.sort(clusters.nearest))


def error_curve(folds: list[Fold], method: Method, seed: int, at_least: int = 1) -> Curve:
    """Choose and fit on each fold's training rows, and score on its other rows."""
    folds = [fold for fold in folds if len(fold.signals.columns)]
    if not folds:
        return Curve(np.ones(1, np.intp), np.full((1, 1), np.nan))
    limits = [min(len(fold.signals.columns), max(fold.signals.rows // 3, at_least)) for fold in folds]
    most = min(max(MOST_CHOSEN, at_least), *limits)
    stepwise = method == "stepwise"
    counts = np.arange(1, most + 1) if stepwise else np.unique(np.geomspace(1, most, 16).round()).astype(int)

    actual = np.concatenate([fold.actual for fold in folds])
    by_log_loss = is_event(actual)

    def predictions(fold: Fold) -> Floats:
        predict = fold.scores if by_log_loss else fold.predictions
        if stepwise:
            # Each pick builds on those before it, so one run scores every count.
            return predict(choose(fold.signals, most, method, seed).picks)[1:]
        return np.array([predict(choose(fold.signals, int(n), method, seed).picks)[-1] for n in counts])

    found = []
    with progress(_("Trying each number of signals"), len(folds)) as stage:
        for fold in folds:
            predicted = predictions(fold)
            found.append(predicted if by_log_loss else np.abs(predicted - fold.actual).mean(axis=1))
            stage.advance()
    if not by_log_loss:
        return Curve(counts, np.array(found))
    # One fold may hold too few of a rare value to turn scores into chances.
    turns = np.repeat(np.arange(len(folds)), [len(fold.actual) for fold in folds])
    sums = [np.bincount(turns, deviances(np.concatenate(rows), actual)) for rows in zip(*found, strict=True)]
    return Curve(counts, np.transpose(sums) * len(folds) / len(actual), is_log_loss=True)
