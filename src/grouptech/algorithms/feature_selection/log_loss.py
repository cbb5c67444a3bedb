"""A proper score for a target that is mostly one value, where the mean miss favours never predicting the other."""

import numpy as np

from grouptech.core.arrays import Floats


def is_event(target: Floats) -> bool:
    """Whether most rows share the lowest or the highest value, as with any yes or no."""
    low, high = np.mean(target == target.min()), np.mean(target == target.max())
    return bool(0.5 <= max(low, high) < 1)


def deviances(scores: Floats, target: Floats) -> Floats:
    """Each row's log loss as a share of the mean loss with no signal, once a logistic curve has made scores chances.

    The curve is that of Platt (1999). A target of more than two values counts as a fraction of its range.
    """
    from scipy.special import expit, xlogy

    shares = (target - target.min()) / np.ptp(target)
    design = np.array([np.ones(len(scores)), (scores - scores.mean()) / (scores.std() or 1)])
    entropy = -xlogy(shares, shares) - xlogy(1 - shares, 1 - shares)

    def losses(line: Floats) -> Floats:
        logits = line @ design
        return np.asarray(np.logaddexp(0, logits) - shares * logits - entropy)

    # A slight penalty keeps the slope finite where the scores part the two values cleanly.
    penalty = np.array([0, 1e-2 * shares.var() / shares.mean() / (1 - shares.mean())])
    line = flat = np.array([np.log(shares.mean() / (1 - shares.mean())), 0])
    for _newton_step in range(25):
        chances = expit(line @ design)
        curvature = design * (chances * (1 - chances)) @ design.T + np.diag(penalty + 1e-12)
        step = np.linalg.solve(curvature, design @ (shares - chances) - penalty * line)
        # Far from the optimum, a whole step overshoots.
        line = line + step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    # Scores that point the wrong way predict nothing.
    return np.asarray(losses(line if line[1] > 0 else flat) / losses(flat).mean())
