"""Pairs of signals that act together: FAST (Lou et al. 2013), on what an additive model leaves unexplained."""

import numpy as np

from grouptech.algorithms.feature_selection.binning import BINS, GAP, Codes, Singles
from grouptech.algorithms.feature_selection.rows import gathered
from grouptech.algorithms.feature_selection.signals import Pair, Signals, without_extremes
from grouptech.algorithms.feature_selection.stepwise import pick_stepwise
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.kernels import kernel

MOST_SCREENED = 1_000
_MOST_PAIRS = 8
_MOST_LEVELS = 24
_SCREEN_WORK = 4e7
"""Pairs times rows. A wide table is screened on fewer rows, and the best pairs are then tested on all."""
_FEWEST_ROWS = 400
_LEAST_GAIN = 0.005


def pair_effect(pair: Pair, signals: Signals, values: Floats, rows: Ints) -> Floats:
    first, second = _bins(signals, pair.members, values, rows)
    effect: Floats = pair.table[first, second]
    return effect


def find_pairs(
    signals: Signals, values: Floats, target: Floats, nominal: Flags, rows: Ints, turns: Ints
) -> tuple[Pair, ...]:
    """The pairs that predict `rows` better than their members do apart, judged on one turn's rows at a time."""
    size = len(signals.columns)
    if size < 2 or len(rows) < 30:
        return ()
    picks = pick_stepwise(signals, np.arange(size), min(size, len(rows) // 20, 30))
    news, slopes = signals.stepwise_fit(picks)
    fitted = slopes @ news @ signals.coding.take(picks).apply(gathered(values, rows, signals.columns[picks]))
    residual = (without_extremes(target[rows]) - signals.target_mean) / signals.target_scale - fitted

    screened = np.append(picks, np.setdiff1d(np.arange(size), picks))[:MOST_SCREENED]
    # Of several copies of a signal only the first is tried, so a pair uses one that is kept anyway.
    screened = screened[~np.triu(signals.correlations[np.ix_(screened, screened)] ** 2 > 0.9, 1).any(axis=0)]
    named = nominal[signals.columns] & ~signals.coding.lookups.astype(bool)
    sample = rows[: max(_FEWEST_ROWS, int(2 * _SCREEN_WORK / len(screened) ** 2))]
    binned = _bins(signals, screened, values, sample)
    cells = np.array([_merged(bins, named[j], 4)[bins] for j, bins in zip(screened, binned, strict=True)])

    pairs: list[Pair] = []
    while len(pairs) < _MOST_PAIRS and residual.var() > _LEAST_GAIN:
        part = residual[: len(sample)]
        strengths = _screen(cells, (part - part.mean()) / (part.std() or 1))
        leaders = np.argsort(-strengths.max(axis=1), kind="stable")[:5]
        tried = (screened[[j, strengths[j].argmax()]] for j in leaders if strengths[j].any())
        fits = (
            _fit(two, _bins(signals, two, values, rows), named[two], count, residual, turns[rows])
            for two in tried
            for count in (4, 8)
        )
        best = max(filter(None, fits), key=lambda pair: pair.gain, default=None)
        if best is None:
            break
        pairs.append(best)
        residual = residual - pair_effect(best, signals, values, rows)
    return tuple(pairs)


def with_pairs(signals: Signals, picks: Ints) -> Ints:
    """As many picks, with the members of each pair placed by what they add together."""
    if not signals.pairs or not len(picks):
        return picks
    worth = np.full(len(signals.columns), -1.0)
    # A pick is worth as much as any later one, which may need it.
    worth[picks] = np.maximum.accumulate(signals.stepwise_fit(picks)[1][::-1] ** 2)[::-1]
    for pair in signals.pairs:
        worth[pair.members] = np.maximum(worth[pair.members], pair.gain / 2)
    order = np.append(picks, np.setdiff1d(np.flatnonzero(worth >= 0), picks))
    return order[np.argsort(-worth[order], kind="stable")][: len(picks)]


def _bins(signals: Signals, positions: Ints, values: Floats, rows: Ints) -> Codes:
    return signals.coding.take(positions).binned(values[np.ix_(rows, signals.columns[positions])])[1]


def _merged(bins: Codes, nominal: bool, count: int) -> Codes:
    """A cell for each bin: `count` of equal size and the gap, or for names one each for the commonest."""
    sizes = np.bincount(bins, minlength=BINS)
    if nominal:
        return np.argsort(np.argsort(-sizes, kind="stable")).clip(max=_MOST_LEVELS - 1).astype(np.uint8)
    middles = (sizes.cumsum() - sizes / 2) / max(sizes[:GAP].sum(), 1)
    return np.append((middles[:GAP] * count).clip(max=count - 1), count).astype(np.uint8)


def _fit(
    members: Ints, bins: Codes, nominal: Flags, count: int, residual: Floats, turns: Ints
) -> Pair | None:
    """None unless the cell means from other turns lower the squared error by three standard errors."""
    down, across = (
        _merged(own, named, count).astype(np.int64) for own, named in zip(bins, nominal, strict=True)
    )
    first, second, joint = down[bins[0]], across[bins[1]], residual
    for own in (first, second, first, second):
        joint = joint - _means(own, joint)[own]
    cells, unseen = first * _MOST_LEVELS + second, np.zeros(len(joint))
    for turn in np.unique(turns):
        unseen[turns == turn] = _means(cells[turns != turn], joint[turns != turn])[cells[turns == turn]]
    gains = joint**2 - (joint - unseen) ** 2
    if gains.mean() < max(_LEAST_GAIN, 3 * gains.std() / len(gains) ** 0.5):
        return None
    return Pair(members, float(gains.mean()), _means(cells, residual)[down[:, None] * _MOST_LEVELS + across])


def _means(cells: Ints, values: Floats) -> Floats:
    """Each cell's mean, with one more row of 0."""
    means: Floats = np.bincount(cells, values, _MOST_LEVELS**2) / (
        np.bincount(cells, minlength=_MOST_LEVELS**2) + 1
    )
    return means


def _screen(cells: Codes, residual: Floats) -> Floats:
    """Above the diagonal: how far a pair's interaction sum of squares exceeds chance, as √χ² − √df."""
    starts = np.append(0, (cells.max(axis=1).astype(np.int64) + 1).cumsum())
    marks = np.zeros((cells.shape[1], starts[-1]), np.uint8)
    sums, counts = np.empty((2, starts[-1]))
    for own, start, end in zip(cells, starts, starts[1:], strict=False):
        marks[np.arange(len(own)), start + own] = 1
        sums[start:end], counts[start:end] = np.bincount(own, residual), np.bincount(own)
    alone = np.add.reduceat(sums**2 / np.maximum(counts, 1), starts[:-1])
    levels = np.add.reduceat(counts > 0, starts[:-1], dtype=np.float64)
    strengths = np.zeros((len(cells), len(cells)))
    _cross(marks, starts, residual.astype(np.float32), sums, counts, alone, levels, strengths)
    return strengths


@kernel(fastmath={"contract"}, error_model="numpy")
def _cross(
    marks: Codes,
    starts: Ints,
    residual: Singles,
    sums: Floats,
    counts: Floats,
    alone: Floats,
    levels: Floats,
    strengths: Floats,
) -> None:
    """`marks` is rows by the cells of all signals, end to end. A sum of rows crosses one signal with all later ones."""
    for j in range(len(strengths) - 1):
        first, later = starts[j], starts[j + 1]
        rest_sums, rest_counts = sums[later:].copy(), counts[later:].copy()
        width = len(rest_sums)
        squares, filled = np.zeros(width), np.zeros(width)
        # The commonest cell is what the others leave.
        commonest = first + counts[first:later].argmax()
        for cell in range(first, later):
            if cell == commonest:
                continue
            own_sums, own_counts = np.zeros(width, np.float32), np.zeros(width, np.float32)
            for row in range(len(residual)):
                if marks[row, cell]:
                    line, value = marks[row, later:], residual[row]
                    for at in range(width):
                        own_sums[at] += value * np.float32(line[at])
                        own_counts[at] += np.float32(line[at])
            for at in range(width):
                squares[at] += own_sums[at] ** 2 / max(own_counts[at], np.float32(1))
                filled[at] += own_counts[at] > 0
                rest_sums[at] -= own_sums[at]
                rest_counts[at] -= own_counts[at]
        for k in range(j + 1, len(strengths)):
            joint, freedom = -alone[j] - alone[k], 1 - levels[j] - levels[k]
            for at in range(starts[k] - later, starts[k + 1] - later):
                joint += squares[at] + rest_sums[at] ** 2 / max(rest_counts[at], 1)
                freedom += filled[at] + (rest_counts[at] > 0)
            strengths[j, k] = max(np.sqrt(max(joint, 0)) - np.sqrt(max(freedom, 1)), 0)
