"""Frequent itemsets and their rules, on integer-coded transactions. The result is exactly Apriori's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from grouptech.algorithms.itemsets import eclat, subsets
from grouptech.algorithms.itemsets.eclat import Baskets, Ints, Stack, Tree
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import progress

MAX_ITEMSETS = 3_000_000
MAX_RULES = 5_000_000

# Thresholds are inclusive, although 0.28 * 25 is a little over 7 in floating point.
_INCLUSIVE = 1 - 1e-13
_STEPS_BETWEEN_CHECKS = 50_000_000
_POSITION_BITS = 24


@dataclass(frozen=True)
class Rules:
    """Rules with one consequent: the surest first, then the most frequent."""

    antecedent: Ints
    """The number of the IF itemset."""
    consequent: Ints
    """The THEN item."""
    count: Ints
    confidence: NDArray[np.float64]
    lift: NDArray[np.float64]


@dataclass(frozen=True)
class Itemsets:
    """Itemset k is `items[starts[k]:starts[k + 1]]`, rarest item first, and is in `counts[k]` transactions."""

    transactions: int
    counts: Ints
    starts: NDArray[np.int64]
    items: Ints
    without: Ints
    """Beside each entry of `items`: the number of the itemset that is left without it, or -1."""
    item_counts: Ints
    by_count: Ints
    """The itemsets' numbers, most frequent first."""

    def rules(self, min_confidence: float, min_lift: float = 0.0) -> Rules:
        shares = self.item_counts / max(self.transactions, 1)
        needed = np.maximum(min_confidence, min_lift * shares) * _INCLUSIVE
        found = np.empty((3, min(len(self.items), MAX_RULES)), np.int32)
        total = subsets.select_rules(
            self.counts, self.starts, self.items, self.without, self.by_count, needed, found
        )
        if total > MAX_RULES:
            message = _(
                "These thresholds give more than the limit of {limit:,} rules. "
                "Raise --min-support or --min-confidence, or set --max-length.",
                limit=MAX_RULES,
            )
            raise InputError(message, option="min_confidence")
        confidence = self.counts.take(found[2, :total]) / self.counts.take(found[0, :total])
        order = _descending((confidence * 2.0 ** (62 - _POSITION_BITS)).astype(np.int64))
        antecedent, consequent, itemset = (column.take(order) for column in found)
        confidence = confidence.take(order)
        lift = confidence / shares.take(consequent)
        return Rules(antecedent, consequent, self.counts.take(itemset), confidence, lift)

    def lists(self, chosen: Ints, names: pl.Series) -> pl.Series:
        """The chosen itemsets as a column of lists, in which item i is `names[i]`."""
        offsets = _offsets(np.diff(self.starts).take(chosen))
        items = np.empty(offsets[-1], np.int32)
        subsets.copy_lists(self.starts, self.items, np.ascontiguousarray(chosen, np.int32), items)
        values = names.gather(pl.Series(items.view(np.uint32))).to_arrow(compat_level=pl.CompatLevel.newest())
        return pl.Series(pa.LargeListArray.from_arrays(pa.array(offsets), values))


def min_count_for(min_support: float, transactions: int) -> int:
    return max(1, math.ceil(min_support * transactions * _INCLUSIVE))


def find_itemsets(
    transactions: NDArray[np.integer[Any]],
    items: NDArray[np.integer[Any]],
    min_count: int,
    max_length: int | None = None,
    total: int = 0,
) -> Itemsets:
    """Every itemset that is in at least `min_count` transactions.

    Row r says that `transactions[r]` holds `items[r]`. Both are numbered from 0; rows may repeat and come in
    any order. `total` is the number of transactions, where the last ones may be empty.
    """
    owners, codes = np.require(transactions, np.int32, ["C", "W"]), items.astype(np.int32)
    starts = np.zeros(max(total, int(owners.max(initial=-1)) + 1), np.int32)
    item_counts = np.zeros(int(codes.max(initial=-1)) + 2, np.int32)
    while not eclat.drop_repeats(owners, codes, starts, item_counts, np.full(len(item_counts), -1, np.int32)):
        order = np.argsort(owners)
        owners, codes = owners.take(order), codes.take(order)
    frequent = np.flatnonzero(item_counts >= max(min_count, 1))
    item_of = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
    tree = _grow(_baskets(owners, codes, starts, item_counts, item_of), max(min_count, 1), max_length)

    lengths = np.empty(len(tree.parent), np.int32)
    subsets.measure(tree.parent, lengths)
    offsets = _offsets(lengths)
    members, without = np.empty((2, offsets[-1]), np.int32)
    subsets.spell(tree, item_of, offsets, members, without)
    by_count = _descending(tree.support.astype(np.int64)).astype(np.int32)
    return Itemsets(len(starts), tree.support, offsets, members, without, item_counts[:-1], by_count)


def _baskets(owners: Ints, codes: Ints, starts: Ints, item_counts: Ints, item_of: Ints) -> Baskets:
    holder_starts = _offsets(item_counts[item_of]).astype(np.int32)
    cursor = np.full(len(item_counts), holder_starts[-1], np.int32)
    cursor[item_of] = holder_starts[:-1]
    ranks, holders, gathered = (np.empty(len(codes) + eclat.STRIDE, np.int32) for _array in range(3))
    baskets = Baskets(starts, starts.copy(), ranks, holder_starts, holders, gathered)
    eclat.fill_baskets(owners, codes, cursor, baskets)
    return baskets


def _grow(baskets: Baskets, min_count: int, max_length: int | None) -> Tree:
    counts = np.diff(baskets.holder_starts)
    singles = len(counts)
    # One step adds at most `singles` nodes. Memory that is never written to costs nothing.
    tree = Tree(*(np.empty(MAX_ITEMSETS + 2 * singles, np.int32) for _field in Tree._fields))
    tree.parent[:singles], tree.rank[:singles], tree.support[:singles] = -1, np.arange(singles), counts
    too_long = MAX_ITEMSETS.bit_length() + 1
    height = min(max_length or too_long, too_long) + 1
    words = ((counts.astype(np.int64) + 63) // 64 * np.arange(singles, 0, -1)).max(initial=0)
    first, waiting, end = np.zeros((3, height), np.int32)
    end[1] = singles
    bits = np.empty((height, words), np.uint64)
    stack = Stack(first, waiting, end, bits, np.array([1, singles, 0], np.int32))
    slots = np.zeros((2, singles), np.int32)
    status = eclat.PAUSED
    with progress(_("Finding frequent itemsets"), singles) as stage:
        while status == eclat.PAUSED:
            status = eclat.search(baskets, tree, stack, slots, min_count, MAX_ITEMSETS, _STEPS_BETWEEN_CHECKS)
            stage.advance(int(waiting[1]) - stage.done)
    if status == eclat.TOO_MANY:
        message = _(
            "More than the limit of {limit:,} itemsets are in {count:,} or more transactions. "
            "Raise --min-support, or set --max-length.",
            limit=MAX_ITEMSETS,
            count=min_count,
        )
        raise InputError(message, option="min_support")
    return Tree(*(column[: stack.state[eclat.NODES]] for column in tree))


def _offsets(lengths: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _descending(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """A stable order, largest key first. Sorting keys with their positions packed in beats `argsort`."""
    packed = np.arange(len(keys)) - (keys << _POSITION_BITS)
    packed.sort()
    return packed & ((1 << _POSITION_BITS) - 1)
