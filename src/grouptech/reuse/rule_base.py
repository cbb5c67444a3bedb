"""What the plant does in a kind of step: IF-THEN rules, without those that a simpler rule makes redundant."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grouptech.reuse.mining import Itemsets, find_itemsets, min_count_for
from grouptech.reuse.vocabulary import Term
from grouptech.running import check_cancelled

# A further condition must add this much confidence, or it only fits the rule to its few exceptions.
_LEAST_GAIN = 0.05
_PREFERENCE = ("part", "action", "datum", "consumable", "tool", "method")


class Thresholds(NamedTuple):
    min_count: int
    min_support: float
    min_confidence: float
    min_lift: float
    max_length: int


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Term, ...]
    then: Term
    support: float
    confidence: float
    lift: float
    steps: NDArray[np.int32]
    """The transactions that hold both sides."""

    @property
    def sureness(self) -> float:
        """The confidence after two more steps that disagree, so that 19 of 20 ranks above 3 of 3."""
        return len(self.steps) / (len(self.steps) / self.confidence + 2)


def mine_rule_base(
    transactions: Sequence[Sequence[Term]], broader: Mapping[str, str], limits: Thresholds
) -> list[Rule]:
    """The rules, surest first."""
    terms = sorted(
        {term for row in transactions for term in row}, key=lambda t: (_PREFERENCE.index(t.field), t)
    )
    codes = {term: code for code, term in enumerate(terms)}
    owners = np.repeat(np.arange(len(transactions), dtype=np.int32), [len(row) for row in transactions])
    items = np.array([codes[term] for row in transactions for term in row], np.int32)
    least = max(limits.min_count, min_count_for(limits.min_support, len(transactions)))
    found = find_itemsets(owners, items, least, limits.max_length, len(transactions))
    holders = np.split(owners[np.argsort(items, kind="stable")], np.cumsum(np.bincount(items))[:-1])

    rules: dict[tuple[int, float, bytes], Rule] = {}
    for conditions, then, confidence, lift in sorted(
        _productive(found, limits), key=lambda r: (len(r[0]), r[0])
    ):
        check_cancelled()
        named = tuple(terms[code] for code in conditions)
        if not _tells_something(named, terms[then], broader):
            continue
        steps, *others = sorted((holders[code] for code in (*conditions, then)), key=len)
        for other in others:
            steps = steps[other.take(other.searchsorted(steps), mode="clip") == steps]
        # Of rules that say the same about the same steps, the first is the plainest.
        rule = Rule(named, terms[then], len(steps) / len(transactions), confidence, lift, steps)
        rules.setdefault((then, confidence, steps.tobytes()), rule)
    return sorted(rules.values(), key=lambda rule: -rule.sureness)


def _productive(found: Itemsets, limits: Thresholds) -> Iterator[tuple[tuple[int, ...], int, float, float]]:
    """The rules that are clearly surer than every rule with only some of their conditions."""
    lengths = np.diff(found.starts)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    # Each entry of an itemset is one rule: IF the other items THEN this one.
    confidence = found.counts[owner] / np.where(
        found.without >= 0, found.counts[found.without], found.transactions
    )
    simpler = np.zeros(len(confidence))
    for length in range(2, int(lengths.max(initial=0)) + 1):
        firsts = found.starts[:-1][lengths == length]
        for then in range(length):
            for left_out in set(range(length)) - {then}:
                entry = found.starts[found.without[firsts + left_out]] + then - (left_out < then)
                simpler[firsts + then] = np.maximum.reduce(
                    [simpler[firsts + then], simpler[entry], confidence[entry]]
                )
    lift = confidence * found.transactions / found.item_counts[found.items]
    strong = (confidence >= limits.min_confidence - 1e-12) & (lift >= limits.min_lift - 1e-12)
    first_to_pass = (simpler < limits.min_confidence - 1e-12) & (lengths[owner] > 2)
    always = (confidence == 1) & (lengths[owner] == 2)
    gains = (confidence >= simpler + _LEAST_GAIN) | first_to_pass | always
    for entry in np.flatnonzero(strong & gains & (lengths[owner] > 1)):
        itemset = found.without[entry]
        conditions = found.items[found.starts[itemset] : found.starts[itemset + 1]]
        yield (
            tuple(sorted(conditions.tolist())),
            int(found.items[entry]),
            float(confidence[entry]),
            float(lift[entry]),
        )


def _tells_something(conditions: tuple[Term, ...], then: Term, broader: Mapping[str, str]) -> bool:
    """Not "a ball bearing is a bearing", and no method type or exact part number as the advice."""
    if then.field == "part":
        return then.name not in broader and all(
            term.field != "method" and broader.get(term.name) != then.name for term in conditions
        )
    # A method type is made of the step's own words, so it would merely repeat them.
    return then.field != "method" and not any(
        term.field == "method" and then.name in term.name.split(" / ") for term in conditions
    )
