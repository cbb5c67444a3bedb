"""Representatives chosen one at a time, each for what it adds to those before it."""

import numpy as np

from grouptech.forecast.selection.signals import Indices, Signals

_OVERRULE = 2.0


def pick_stepwise(signals: Signals, labels: Indices, count: int) -> Indices:
    """`count` signals, by forward selection over the clusters that have no representative yet."""
    size, weights = len(labels), signals.weights
    axes = np.zeros((count, size))
    unexplained, relevance, error = np.full(size, 1 + signals.ridge), signals.relevance.copy(), 1.0
    free, waiting = np.ones(size, bool), np.ones(size, bool)
    chance = signals.freedom - 1 + 2 * np.log(size) + 2 * np.sqrt((signals.freedom - 1) * np.log(size))
    picks = np.zeros(count, np.intp)
    for k in range(count):
        gains = (relevance**2 / unexplained - chance * error / max(signals.rows - k, 1)) * free
        gains *= np.where(waiting, _OVERRULE, 1)
        if gains.max() <= 0:
            gains = np.where(free, weights * unexplained * np.where(waiting, _OVERRULE**3, 1), -1)
        pick = picks[k] = np.argmax(gains >= gains.max() * (1 - 1e-4))
        free[pick] = False
        waiting[labels == labels[pick]] = False
        length = unexplained[pick] ** 0.5
        axes[k] = (signals.correlations[pick] - axes[:k, pick] @ axes[:k]) / length
        step = relevance[pick] / length
        relevance -= axes[k] * step
        unexplained = np.maximum(unexplained - axes[k] ** 2, signals.ridge)
        error = max(error - step**2, 1e-6)
    return picks
