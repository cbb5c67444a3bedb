"""How well chosen signals predict rows that had no say in the choice."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grouptech.algorithms.feature_selection.pairs import find_pairs, pair_effect
from grouptech.algorithms.feature_selection.rows import FOLDS, content_order, deal_groups, deal_turns
from grouptech.algorithms.feature_selection.signals import Signals, profile
from grouptech.core.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Fold:
    values: Floats
    target: Floats
    held_out: Flags
    signals: Signals
    """Measured on the rows that are not held out."""

    @property
    def actual(self) -> Floats:
        return self.target[self.held_out]

    @property
    def median_error(self) -> float:
        """The error of always guessing the median."""
        return float(np.abs(self.actual - np.median(self.target[~self.held_out])).mean())

    def predictions(self, picks: Ints) -> Floats:
        """The `scores`, within the range of the target."""
        known = self.target[~self.held_out]
        within: Floats = np.clip(self.scores(picks), known.min(), known.max())
        return within

    def scores(self, picks: Ints) -> Floats:
        """Row k holds the predictions of a ridge regression on the first k picks, and of the pairs among them."""
        signals, rows = self.signals, np.flatnonzero(self.held_out)
        inputs = signals.coding.take(picks).apply(self.values[np.ix_(rows, signals.columns[picks])])
        news, slopes = signals.stepwise_fit(picks)
        steps = np.vstack([np.zeros(len(rows)), slopes[:, None] * (news @ inputs)])
        for place, pair in signals.pairs_among(picks):
            steps[place + 1] += pair_effect(pair, signals, self.values, rows)
        return np.asarray(signals.target_mean + signals.target_scale * steps.cumsum(axis=0))


@dataclass(frozen=True)
class Observations:
    values: Floats
    """Rows by columns. NaN is a gap."""
    target: Floats
    nominal: Flags
    in_pairs: bool = True
    """Whether to look for signals that act together."""
    lots: Ints | None = None
    """Rows with the same number are held out together. By default, rows that are alike are."""

    @cached_property
    def _order(self) -> Ints:
        return content_order(self.values, self.target)

    @cached_property
    def _turns(self) -> Ints:
        return (
            deal_turns(self.values, self.nominal, self._order)
            if self.lots is None
            else deal_groups(self.lots)
        )

    def signals(self, held_out: Flags | None = None) -> Signals:
        rows = self._order if held_out is None else self._order[~held_out[self._order]]
        table = self.values, self.target, self.nominal, rows
        signals = profile(*table)
        return replace(signals, pairs=find_pairs(signals, *table, self._turns)) if self.in_pairs else signals

    def folds(self, cells: float = 1e8) -> list[Fold]:
        """Up to five folds, and fewer where they would hold more than `cells` values in all."""
        count = int(np.clip(cells // self.values.size, 1, FOLDS)) if len(self.target) >= FOLDS else 0
        held = [self._turns == turn for turn in range(count)]
        return [Fold(self.values, self.target, out, self.signals(out)) for out in held]
