"""Whether a product attribute drives the choice of a component's variant, or only seems to by chance.

A rule is worth what it shortens the list of who uses which variant: minimum description length (Rissanen 1978).
"""

import math
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.kernels import kernel
from grouptech.studies.modules.inputs.attributes import Attributes

ABSENT = _UNKNOWN = -1
_EXCEPTION = 0.02
"""The chance that a product departs from its component's rule."""
_ONE, _TWO, _TENDENCY = 0.7, 0.2, 0.1
"""How needed variety is shared, before any evidence: a rule on one attribute, on two, or a looser tie to one."""
_BY_RANGE = 0.65
"""Of the rules on an attribute with a scale, the share that goes by ranges."""
_TELLING = 10
"""The Bayes factor below which a rule that could fit nearly anything is passed over."""
_SMALL = 10
_MOST_PAIRED = 15


class _Rule(NamedTuple):
    drivers: tuple[int, ...]
    keys: Ints
    """The value that each product has, for this rule."""
    by_range: bool
    prior: float
    natural: bool = True
    """So common in practice that an exact fit is a warning, however weak as evidence."""


class Evidence(NamedTuple):
    odds: float
    """That some attribute drives the choice, against that none does."""
    drivers: tuple[int, ...]
    """The one or two attributes of the likeliest explanation."""
    misses: int | None
    """The products that depart from that explanation, if it is a rule."""
    possible: bool
    """Some rule fits without exceptions, though perhaps only by chance."""


class Rules:
    """Every way in which attributes could decide: a variant for each value, or for each range of values."""

    def __init__(self, attributes: Attributes, usage: Floats | None = None) -> None:
        """`usage` says how much likelier than the average each attribute is to drive anything."""
        self._attributes, self._usage = attributes, np.ones(len(attributes.names)) if usage is None else usage
        rules = _all_rules(attributes.levels, attributes.ordered)
        self._drivers = [rule.drivers for rule in rules]
        self._by_range = np.array([rule.by_range for rule in rules])
        self._natural = np.array([rule.natural for rule in rules])
        self._priors = np.array([rule.prior * self._usage[list(rule.drivers)].prod() for rule in rules])
        self._keys = np.array([np.unique(rule.keys, return_inverse=True)[1] for rule in rules])
        # A blank lies in no range, so it neither bears such a rule out nor breaks it.
        blank = np.array([attributes.blank[list(rule.drivers)].any(axis=0) for rule in rules])
        self._keys[blank & self._by_range[:, None]] = _UNKNOWN

    def weigh(self, variants: Ints, prices: Floats) -> Evidence:
        """`variants` numbers each product's variant from 0, or is `ABSENT`. `prices` has one for each variant."""
        sizes = np.bincount(variants[variants != ABSENT])
        products, count = int(sizes.sum()), len(sizes)
        fits = np.zeros((4, len(self._keys)), np.int64)
        _fit_rules(self._keys, self._by_range, variants, prices, fits)
        values, used, misses, steps = fits

        factorial, onto = self._log_counts
        listed = min(
            onto[products, count],
            factorial[products] - factorial[sizes].sum() + self._log_choose(products - 1, count - 1),
        )
        ranges = self._log_choose(values - 1, used - 1) + factorial[used]
        stated = self._log_choose(count, used) + np.where(self._by_range, ranges, onto[values, used])
        excepted = misses * np.log((count - 1) / _EXCEPTION) - (products - misses) * np.log1p(-_EXCEPTION)
        excepted += (self._keys[:, variants != ABSENT] == _UNKNOWN).sum(axis=1) * np.log(count)
        # Prices that rise from range to range are evidence even where every product has a variant of its own.
        saved = listed - stated - excepted + np.maximum(factorial[steps] - np.log(4), 0)
        # A variant for each value says little where hardly two products share a value.
        telling = (used > 1) & (self._by_range | (3 * values <= 2 * products) | (saved > np.log(_TELLING)))
        factors = np.where(telling, np.exp(np.minimum(saved, 700)), 0)
        odds = np.append(
            self._priors * factors, _TENDENCY * self._tendencies(variants) * self._usage / len(self._usage)
        )

        best = int(odds.argmax())
        # Among the many rules on two attributes one may well fit by luck, but a small family can show no more.
        plausible = (
            self._natural | (self._priors * factors > 1 / _TELLING) | ((products < _SMALL) & (factors > 3))
        )
        possible = (misses == 0) & ((telling & plausible) | (3 * count > 2 * products))
        if possible.any() and odds.sum() < 1:
            best = int(np.argmax(odds[: len(possible)] * possible))
        if best >= len(misses):
            return Evidence(float(odds.sum()), (best - len(misses),), None, bool(possible.any()))
        # The attribute that comes closest on its own is named first.
        drivers = sorted(
            self._drivers[best], key=lambda a: -factors[[d == (a,) for d in self._drivers]].max()
        )
        return Evidence(float(odds.sum()), tuple(drivers), int(misses[best]), bool(possible.any()))

    def _tendencies(self, variants: Ints) -> Floats:
        """For each attribute, the Bayes factor bound (Sellke et al. 2001) of an analysis of variance by variant.

        It sees needed variety that no rule describes, such as two makes of motor in each of three sizes.
        """
        from scipy.special import fdtrc

        users, factors = variants != ABSENT, []
        members = variants[users] == np.arange(variants.max() + 1)[:, None]
        spare = users.sum() - len(members)
        for levels, ordered in zip(self._attributes.levels[:, users], self._attributes.ordered, strict=True):
            scores = levels[:, None] if ordered else levels[:, None] == np.unique(levels)
            scores = scores - scores.mean(axis=0)
            width = max(scores.shape[1] - 1, 1)
            between = ((members @ scores) ** 2 / members.sum(axis=1, keepdims=True)).sum()
            # Ranks and names are coarse: a perfect fit still leaves a little doubt.
            within = (scores**2).sum() - between + 0.5
            ratio = between / (len(members) - 1) / (within / max(spare, 1))
            chance = np.clip(
                fdtrc((len(members) - 1) * width, max(spare, 1) * width, ratio), 1e-12, 1 / math.e
            )
            factors.append(-1 / (math.e * chance * np.log(chance)) if spare > 1 else 1)
        return np.array(factors)

    @cached_property
    def _log_counts(self) -> tuple[Floats, Floats]:
        """ln n!, and the log of the number of ways to give n things k labels, using every label."""
        size = self._keys.shape[1] + 1
        onto = np.full((size, size), -np.inf)
        onto[0, 0] = 0
        for n in range(1, size):
            onto[n, 1:] = np.log(np.arange(1, size)) + np.logaddexp(onto[n - 1, 1:], onto[n - 1, :-1])
        return np.append(0, np.log(np.arange(1, size)).cumsum()), onto

    def _log_choose(self, n: Ints | int, k: Ints | int) -> Floats:
        factorial = self._log_counts[0]
        return np.asarray(factorial[n] - factorial[k] - factorial[n - k])


def _all_rules(levels: Ints, ordered: Flags) -> list[_Rule]:
    count, products = levels.shape
    single = [_Rule((a,), levels[a], False, 1 - _BY_RANGE * ordered[a]) for a in range(count)]
    single += [_Rule((a,), levels[a], True, _BY_RANGE) for a in range(count) if ordered[a]]
    joint, tops = [], levels.max(axis=1)
    for a, b in permutations(range(min(count, _MOST_PAIRED)), 2):
        keys = levels[a] * products + levels[b]
        joint += [_Rule((a, b), keys, False, 1, False)] * (a < b) + [
            _Rule((a, b), keys, True, 1, False)
        ] * int(ordered[b])
        if a < b and ordered[a] and ordered[b] and min(tops[a], tops[b]) > 1:
            # A load grows with both power and pressure.
            joint.append(_Rule((a, b), levels[a] * tops[b] + levels[b] * tops[a], True, 1))
    return [
        *(rule._replace(prior=rule.prior * _ONE / count) for rule in single),
        *(rule._replace(prior=_TWO / len(joint)) for rule in joint),
    ]


@kernel()
def _fit_rules(keys: Ints, by_range: Flags, variants: Ints, prices: Floats, fits: Ints) -> None:
    """For each rule: the values it tells apart, the variants it uses, the products it misses, and rising prices."""
    count = len(prices)
    for rule in range(len(keys)):
        users = np.zeros((keys[rule].max() + 1, count), np.int64)
        for product in np.flatnonzero((variants != ABSENT) & (keys[rule] != _UNKNOWN)):
            users[keys[rule, product], variants[product]] += 1
        users = users[users.sum(axis=1) > 0]
        if not len(users):
            fits[:, rule] = 1, 1, 1, 0
            continue
        chosen = _ranges(users) if by_range[rule] else users.argmax(axis=1)
        hits = sum([users[value, chosen[value]] for value in range(len(users))])
        rises = np.diff(prices[chosen])
        steady = by_range[rule] and (rises >= 0).all() and hits == users.sum()
        fits[:, rule] = (
            len(users),
            len(np.unique(chosen)),
            users.sum() - hits,
            steady * (1 + (rises > 0).sum()),
        )


@kernel()
def _ranges(users: Ints) -> Ints:
    """The variant for each value that suits most products, where each variant takes one unbroken range."""
    values, count = users.shape
    order = np.argsort(
        (users * np.arange(values).reshape(-1, 1)).sum(axis=0) / np.maximum(users.sum(axis=0), 1)
    )
    hits = np.zeros((values + 1, count), np.int64)
    for value in range(values):
        before = 0
        for place in range(count):
            before = max(before, hits[value, place])
            hits[value + 1, place] = before + users[value, order[place]]
    chosen, place = np.zeros(values, np.int64), count - 1
    for value in range(values - 1, -1, -1):
        place = int(hits[value + 1, : place + 1].argmax())
        chosen[value] = order[place]
    return chosen
