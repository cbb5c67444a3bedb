"""Giving any recipe its family: by likeness or by rules, with a confidence, and with an eye for slips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from grouptech.algorithms.cluster_metrics import size_ranks
from grouptech.core.arrays import Floats, Ints
from grouptech.studies.recipes.methods.conditions import Rule, rules_met
from grouptech.studies.recipes.methods.families import Families, Grouping, Placement
from grouptech.studies.recipes.methods.limits import Limits
from grouptech.studies.recipes.methods.mixture.latent_class import as_memberships
from grouptech.studies.recipes.methods.relations import Relations
from grouptech.tables.wide import Feature


class Verdict(NamedTuple):
    placement: Placement
    far: Ints
    """The column in which each recipe is far from like recipes, or -1."""
    suspect: Ints
    """The column whose value looks like a slip beside the recipe's other columns, or -1."""


@dataclass(frozen=True)
class Classifier:
    """A family is made of pieces: families of like recipes or, if there are rules, the recipes that meet one."""

    features: Sequence[Feature]
    like: Families
    limits: Limits
    """For the families of like recipes."""
    owners: Ints
    """Each piece's family."""
    rules: list[Rule] | None = None
    affinity: Floats | None = None
    """Families of like recipes, and the rest, by rules: the share that meets each. It decides where a blank cannot."""

    seen: Floats | None = None
    """The lowest and the highest of each column that the rules were learnt from."""
    relations: Relations | None = None

    @classmethod
    def of(cls, features: Sequence[Feature], values: Floats, grouping: Grouping) -> "Classifier":
        like = grouping.families
        found = cls(features, like, Limits.of(features, values, grouping.labels), np.arange(like.count))
        far = found._slips(values, grouping.placement)[0] >= 0
        return replace(found, relations=Relations.of(features, values, found.limits, far))

    @property
    def count(self) -> int:
        return int(self.owners.max(initial=-1)) + 1

    @property
    def ruling_columns(self) -> list[int]:
        return sorted({condition.column for rule in self.rules or () for condition in rule})

    def with_rules(self, rules: list[Rule], values: Floats, like: Placement, sound: Ints) -> "Classifier":
        met = rules_met(rules, values)
        sure = met.sum(axis=1) == 1
        groups = as_memberships(like.labels[sure] % (self.like.count + 1), self.like.count + 1)
        counts = groups.T.astype(float) @ met[sure] + met[sure].mean(axis=0) + 1e-9
        seen = np.array([np.fmin.reduce(values[sound]), np.fmax.reduce(values[sound])])
        return replace(self, rules=rules, affinity=counts / counts.sum(axis=1, keepdims=True), seen=seen)

    def settled(self, values: Floats, like: Placement) -> tuple["Classifier", Verdict]:
        """For the recipes that it was fitted to: its families numbered by size, and none of them left empty."""
        (labels, nearest, memberships), *slips = self.place(values, like)
        labels = np.where(np.isin(nearest, labels), labels, nearest)
        ranks = np.append(size_ranks(labels, self.count), -1)
        settled = replace(self, owners=ranks[self.owners])
        memberships = memberships @ as_memberships(ranks[:-1], settled.count)
        return settled, Verdict(Placement(ranks[labels], ranks[nearest], memberships), *slips)

    def place(self, values: Floats, like: Placement | None = None) -> Verdict:
        like = self.like.place(self.like.sample(values)) if like is None else like
        far, suspect = self._slips(values, like)
        owned, owners = as_memberships(self.owners, self.count), np.append(self.owners, -1)
        if self.rules is None or self.affinity is None:
            labels = np.where(far >= 0, -1, owners[like.labels])
            return Verdict(Placement(labels, owners[like.nearest], like.memberships @ owned), far, suspect)
        rest = np.maximum(1 - like.memberships.sum(axis=1), 1e-6)
        odds = (
            np.column_stack([like.memberships, rest])
            @ self.affinity
            * (rules_met(self.rules, values) + 1e-12)
        ) @ owned
        memberships = odds / odds.sum(axis=1, keepdims=True)
        nearest = memberships.argmax(axis=1)
        # A rule cannot be trusted with a mistyped value, unless the family is the same whatever was meant.
        labels, odd = nearest.copy(), np.flatnonzero(np.isin(far, self.ruling_columns))
        for column in np.unique(far[odd]):
            rows, others = (
                odd[far[odd] == column],
                [[c for c in rule if c.column != column] for rule in self.rules],
            )
            labels[
                rows[(rules_met(others, values[rows]) & (self.owners != nearest[rows, None])).any(axis=1)]
            ] = -1
        return Verdict(Placement(labels, nearest, memberships), far, suspect)

    def _slips(self, values: Floats, like: Placement) -> tuple[Ints, Ints]:
        # Where many recipes belong to no family, it is no slip to be far from the nearest.
        groups = like.labels if -1 in self.like.owners else like.nearest
        if self.relations is None:
            return self.limits.far_columns(self.features, values, groups), np.full(len(values), -1)
        wide, (expected, evidence) = self.relations.wide, self.relations.expect(values)
        far = self.limits.far_columns(self.features, values, groups, dict(zip(wide, expected.T, strict=True)))
        return far, np.where(evidence.max(axis=1) > 0, wide[evidence.argmax(axis=1)], -1)
