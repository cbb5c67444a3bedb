"""Cross-validation: which families suit new recipes best, and how often they do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.messages import _
from grouptech.core.running import map_tasks
from grouptech.studies.recipes.methods.conditions import Rule
from grouptech.studies.recipes.methods.settings.targets import Targets
from grouptech.studies.recipes.methods.settings.tree import PRICES, Tree, grow
from grouptech.tables.wide import Feature

_FOLDS = 10
# How far apart, in tolerances, the sets of two pieces may be if they are to be one family.
_LOOSE, _TIGHT = 2.0, 0.25
# In standard errors: a lead that is worth a larger tree, and one that is more than luck.
_SLIGHT, CLEAR = 0.3, 1.65


@dataclass(frozen=True)
class Proposal:
    """Families made of pieces, which are the leaves of a tree or groups of like recipes."""

    owners: Ints
    """Each piece's family."""
    held_out: Floats
    """For each counted recipe, the share of trials in which it was suited by a set that was chosen without it."""
    misses: Floats
    """How far off those sets were."""
    rules: list[Rule] | None = None
    """Each leaf's conditions."""


def lead(first: Floats, second: Floats) -> float:
    """By how many standard errors the first suits more recipes than the second."""
    gaps = first - second
    return float(gaps.sum() / np.sqrt(gaps @ gaps)) if gaps.any() else 0.0


class Folds(NamedTuple):
    """Who is held out in each trial."""

    new: list[Flags]
    """A recipe goes with its variants, so that it is truly new."""
    counted: Flags
    """One recipe for each cluster of variants."""
    variants: list[Flags]
    """Where there are many variants: trials that part them."""

    @classmethod
    def of(cls, values: Floats, targets: Targets, bases: Ints) -> "Folds":
        counted = bases == np.arange(len(bases))
        places = (counted.cumsum() - 1)[bases]
        new = [fold[places] for fold in _deal(values[counted], targets.take(counted))]
        return cls(new, counted, _deal(values, targets) if counted.mean() < 0.9 else [])


def _deal(values: Floats, targets: Targets) -> list[Flags]:
    """The order of the rows has no say."""
    rows = np.ascontiguousarray(np.column_stack([values, targets.values]))
    ranks = rows.view(f"S{rows.shape[1] * 8}").ravel().argsort(kind="stable").argsort()
    rng, count = np.random.default_rng(0), min(_FOLDS if len(rows) < 2000 else _FOLDS // 2, len(rows))
    deals = [rng.permutation(len(rows))[ranks] % count for _repeat in range(2 if len(rows) < 500 else 1)]
    return [deal == fold for deal in deals for fold in range(count)]


def by_pieces(pieces: Ints, count: int, targets: Targets, folds: Folds, *, join: bool) -> Proposal:
    """Given pieces, such as one for all recipes. A recipe in none, with -1, is never suited."""
    trials = [
        _Trial([np.flatnonzero(pieces[~fold] == piece) for piece in range(count)], pieces[fold])
        for fold in folds.new
    ]
    whole = [np.flatnonzero(pieces == piece) for piece in range(count)]
    return (
        _joined(whole, trials, targets, folds)
        if join
        else Proposal(np.arange(count), *_held_out(trials, targets, folds, 0))
    )


def by_rules(features: Sequence[Feature], values: Floats, targets: Targets, folds: Folds) -> Proposal:
    """The tree, pruned to the size that suits most held-out recipes."""
    tests = [*folds.new, *folds.variants]
    tree, *trees = map_tasks(
        partial(_grown, features, values, targets),
        [np.zeros(len(values), bool), *tests],
        label=_("Testing the settings"),
    )
    ends = [other.ends(values[fold]) for other, fold in zip(trees, tests, strict=True)]
    new, variants = np.zeros((2, len(PRICES), len(values)))
    for place, (other, fold, end) in enumerate(zip(trees, tests, ends, strict=True)):
        sets = np.array([node.best_set for node in other.nodes])
        (new if place < len(folds.new) else variants)[:, fold] += targets.take(fold).suited_by(sets[end.T])

    def price(recipes: Flags) -> int:
        return _price(new[:, recipes & folds.counted], variants[:, recipes] if folds.variants else None)

    trials = []
    for other, fold, end in zip(trees, folds.new, ends, strict=False):
        # A recipe has no say in the size of the tree that it tests.
        leaves = other.leaves(own := price(~fold))
        trials.append(
            _Trial([other.nodes[leaf].recipes for leaf in leaves], np.searchsorted(leaves, end[:, own]))
        )
    leaves = tree.leaves(price(np.ones(len(values), bool)))
    found = _joined([tree.nodes[leaf].recipes for leaf in leaves], trials, targets, folds)
    owners = tree.collapsed(dict(zip(leaves.tolist(), found.owners.tolist(), strict=True)))
    return replace(found, owners=np.array(list(owners.values())), rules=[tree.rule(node) for node in owners])


def _grown(features: Sequence[Feature], values: Floats, targets: Targets, held_out: Flags) -> Tree:
    return grow(features, values[~held_out], targets.take(~held_out))


def _price(new: Floats, variants: Floats | None) -> int:
    """The dearest price, and so the smallest tree, that does about as well as the best.

    The tree may grow to suit further variants of known recipes, as long as new ones are not clearly worse off.
    """
    prices = np.arange(len(PRICES))
    if variants is not None:
        prices = _near_best(new, prices, CLEAR)
    return int(_near_best(new if variants is None else variants, prices, _SLIGHT)[0])


def _near_best(curves: Floats, prices: Ints, errors: float) -> Ints:
    smoothed = np.convolve(np.pad(curves.sum(axis=1), 1, "edge"), [1, 2, 1], "valid")
    best = curves[prices[smoothed[prices].argmax()]]
    return np.array([price for price in prices if lead(best, curves[price]) <= errors])


class _Trial(NamedTuple):
    members: list[Ints]
    """Each piece's recipes, numbered among those that were not held out."""
    held_out: Ints
    """The piece of each recipe that was."""


def _joined(members: list[Ints], trials: list[_Trial], targets: Targets, folds: Folds) -> Proposal:
    """The fewest families, unless new recipes clearly need more room than those leave."""
    loose, tight = (_held_out(trials, targets, folds, reach) for reach in (_LOOSE, _TIGHT))
    reach, held_out = (_TIGHT, tight) if lead(tight[0], loose[0]) > CLEAR else (_LOOSE, loose)
    return Proposal(_join(members, targets, reach)[0], *held_out)


def _held_out(trials: list[_Trial], targets: Targets, folds: Folds, reach: float) -> Floats:
    """Each counted recipe's share of trials in which it was suited, and its mean miss."""
    scores = np.zeros((2, len(targets)))
    for trial, fold in zip(trials, folds.new, strict=True):
        owners, sets = _join(trial.members, targets.take(~fold), reach)
        own, given = targets.take(fold), sets[owners[trial.held_out]]
        scores[:, fold] += np.array([own.suited_by(given) & (trial.held_out >= 0), own.missed_by(given)])
    shares: Floats = (scores / np.sum(folds.new, axis=0))[:, folds.counted]
    return shares


def _join(members: list[Ints], targets: Targets, reach: float) -> tuple[Ints, Floats]:
    """Each piece's family, and each family's set. Pieces are joined where one set suits about as many as two."""

    def tried(recipes: Ints) -> tuple[Ints, Floats, int]:
        own = targets.take(recipes)
        return recipes, (best := own.best_set()), int(own.suited_by(best).sum())

    owners, families = np.zeros(len(members), np.int64), list[tuple[Ints, Floats, int]]()
    for piece in sorted(range(len(members)), key=lambda piece: -len(members[piece])):
        recipes, own, suited = alone = tried(members[piece])
        sets = np.reshape([family[1] for family in families], (len(families), len(own)))
        gaps = np.nan_to_num(np.abs(sets - own) / (targets.tolerances + 1e-100)).max(axis=1)
        for family in np.argsort(gaps, kind="stable")[: min(np.count_nonzero(gaps < reach), 2)]:
            both = tried(np.append(families[family][0], recipes))
            apart, size = families[family][2] + suited, len(both[0])
            if gaps[family] < _TIGHT or apart - both[2] <= min(size / 100, (size - apart) / 4):
                owners[piece], families[family] = family, both
                break
        else:
            owners[piece] = len(families)
            families.append(alone)
    return owners, np.array([family[1] for family in families])
