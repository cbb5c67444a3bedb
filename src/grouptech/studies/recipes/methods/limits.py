"""The values that are believable in each family, so that a slipped decimal point stands out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.tables.wide import Feature

# On a log scale, the limits lie at least this factor out. Formulators vary a dose more than a temperature.
_RATIO, _DOSE_RATIO = 1.7, 3.0
_FEWEST, _FEWEST_DOSES = 5, 10
# A main material cannot triple. Where it is steady, so many percentage points are far.
_DOSE_POINTS = 20
_TAIL = 8
_LOOSE = 3
# So many far values, and such a share, are a second set point and no error: in a family, and in the whole table.
_RECURRING, _RECURRING_IN_TABLE = (3, 0.015), (8, 0.05)


@dataclass(frozen=True)
class Limits:
    """Each array is families by columns, with a last row for the whole table."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, features: Sequence[Feature], values: Floats, labels: Ints) -> "Limits":
        groups = [np.flatnonzero(labels == family) for family in range(labels.max() + 1)]
        low, high = (np.full((len(groups) + 1, len(features)), side) for side in (-np.inf, np.inf))
        for index, (feature, column) in enumerate(zip(features, values.T, strict=True)):
            check_cancelled()
            if feature.type != "numeric":
                continue
            scale = _Scale.of(feature, column)
            table = scale.search(column)
            own = [scale.search(column[members], column).within(table) for members in groups]
            low[:, index], high[:, index] = np.array([*own, table])[:, :2].T
        return cls(low, high)

    def far_columns(
        self,
        features: Sequence[Feature],
        values: Floats,
        labels: Ints,
        expected: Mapping[int, Floats] | None = None,
    ) -> Ints:
        """For each recipe, the column that is furthest beyond its family's limits, or -1.

        A limit gives way, as far as the whole table's, to a value that is `expected` from the recipe's other columns.
        """
        far, worst = np.full(len(values), -1), np.zeros(len(values))
        for index, (feature, column) in enumerate(zip(features, values.T, strict=True)):
            low, high = self.low[labels, index], self.high[labels, index]
            if expected and (own := expected.get(index)) is not None:
                low = np.where(own < low, np.maximum(own / _RATIO, np.minimum(low, self.low[-1, index])), low)
                high = np.where(
                    own > high, np.minimum(own * _RATIO, np.maximum(high, self.high[-1, index])), high
                )
            excess = np.maximum(low - column, column - high)
            rows = np.flatnonzero((excess > 0) & ((column != 0) | (feature.source != "material")))
            excess = excess[rows] / np.clip(high[rows] - low[rows], 1e-100, 1e100)
            worse = excess > worst[rows]
            far[rows[worse]], worst[rows[worse]] = index, excess[worse]
        return far


class _Span(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    least: float = math.nan
    most: float = math.nan
    """The values that were believed lie from `least` to `most`."""
    has_spread: bool = False
    """They are more than a few set points."""

    def within(self, table: "_Span") -> "_Span":
        """The whole table has more values to go by, unless this family is what it found odd."""
        low, high = self.low, self.high
        if 0 < self.least < self.most / _LOOSE:
            # A column that does not hold a family together says little about its members.
            low, high = min(low, self.least / _LOOSE), max(high, self.most * _LOOSE)
        low = low if self.least < table.low else max(low, table.low)
        return self._replace(low=low, high=high if self.most > table.high else min(high, table.high))


class _Scale(NamedTuple):
    """What a column's values are like, in any family."""

    is_dose: bool
    has_zeros: bool
    """Zero means "none" here, and says nothing about how much is usual."""
    is_positive: bool
    step: float

    @classmethod
    def of(cls, feature: Feature, column: Floats) -> "_Scale":
        is_dose, some = feature.source == "material", column[:2000]
        step = np.diff(np.unique(some[~np.isnan(some)])).min(initial=1)
        has_zeros = is_dose or (column == 0).sum() >= max(3, len(column) / 100)
        return cls(is_dose, has_zeros, not (column < 0).any(), 0 if is_dose else step)

    def search(self, column: Floats, table: Floats | None = None) -> _Span:
        """A forward search (Atkinson and Riani, 2000): from the middle values, take in all within reach.

        With the whole `table`'s values, the `column` is that of one family.
        """
        recurring = _RECURRING_IN_TABLE if table is None else _RECURRING
        values = np.sort(column[~np.isnan(column) & ((column != 0) | (not self.has_zeros))])
        if len(values) < (_FEWEST_DOSES if self.has_zeros else _FEWEST):
            middle = values[len(values) // 2] if len(values) else math.nan
            return _Span(least=middle, most=middle)
        start = 1 if len(values) < 12 else max(2, len(values) // 10)
        end, enough = len(values) - start, max(recurring[0], recurring[1] * len(values))
        while True:
            span = self._reach(values[start:end])
            first, last = int(values.searchsorted(span.low)), int(values.searchsorted(span.high, "right"))
            if first >= start and last <= end:
                first, last = (
                    start - _recur(values[:start], span, enough, table),
                    end + _recur(values[end:], span, enough, table),
                )
                if (first, last) == (start, end):
                    break
            start, end = min(start, first), max(end, last)
        # Where none at all is usual, a little is no surprise.
        is_optional = len(values) < 0.8 * len(column) if self.is_dose else self.has_zeros
        return span._replace(low=min(span.low, 0), high=max(span.high, 0)) if is_optional else span

    def _reach(self, taken: Floats) -> _Span:
        """On each side the nearer of two limits: the range's width away, or as far as the tail runs in logs."""
        distinct = taken[np.diff(taken, prepend=-np.inf) > 0]
        count, low, high, tail = len(taken), distinct[0], distinct[-1], min(len(distinct) // 2, _TAIL)
        margin = (high - low) * (1 + 10 / count + 80 / count**2)
        if len(distinct) <= 3:
            # Set points have no spread to go by.
            margin = max(margin, abs(low) / 2, abs(high) / 2) or math.inf
        margin = max(margin, 3 * self.step)
        if self.is_dose:
            margin = max(margin, _DOSE_POINTS) if high < _RATIO * low else math.inf

        def ratio(smaller: float, larger: float) -> float:
            """An exponential tail (Breiman, Stone and Kooperberg, 1990), allowing for few values."""
            scale = (math.log(larger) - math.log(smaller)) / (math.log(tail + 1) + np.euler_gamma)
            least = math.log(_DOSE_RATIO if self.is_dose else _RATIO) + 8 / count
            return math.exp(min(max(least, scale * (3 + 20 / count)), 50))

        lower, upper = low - margin, high + margin
        # Values that come near zero anyway have no floor on a log scale.
        if low > 0 and (self.is_dose or (self.is_positive and low > high / min(2 + count / 12, 12))):
            lower = max(lower, min(low / ratio(low, distinct[tail]), max(low - 3 * self.step, low / 4)))
        if distinct[-1 - tail] > 0 and self.is_positive:
            upper = min(upper, max(high * ratio(distinct[-1 - tail], high), high + 3 * self.step))
        return _Span(lower, upper, low, high, len(distinct) > 3)


def _recur(far: Floats, span: _Span, enough: float, column: Floats | None) -> bool:
    """Whether far values are a second set point: there are enough, and no misplaced decimal point explains them.

    Where they lie a long way from a tight family and nowhere else in the `column`, they are a group apart.
    """
    if len(far) < enough:
        return False
    width, gap = span.most - span.least, max(span.least - far[-1], far[0] - span.most)
    is_own = column is not None and ((column >= far[0]) & (column <= far[-1])).sum() < len(far) + enough
    if is_own and span.has_spread and gap > 3 * width:
        return False
    shifted, slack = far[:, None] * [0.001, 0.01, 0.1, 10, 100, 1000], width / 4 + 1e-9
    slips = ((shifted >= span.least - slack) & (shifted <= span.most + slack)).any(axis=1)
    return bool((~slips).sum() >= max(enough, slips.sum()))
