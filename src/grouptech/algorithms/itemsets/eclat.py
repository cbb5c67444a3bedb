"""Eclat (Zaki, 2000): depth-first search for frequent itemsets, on bitsets of the transactions that hold the rarest item.

Items are numbered by rank, rarest first. The search can stop after any step and be called again.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import void
from numba.extending import intrinsic
from numpy.typing import NDArray

from grouptech.core.kernels import kernel, popcount

Ints = NDArray[np.int32]


class Baskets(NamedTuple):
    """The frequent items, listed both ways round."""

    starts: Ints
    ends: Ints
    """`ranks[starts[t]:ends[t]]` are the items of transaction t that are yet to be searched, rarest last."""
    ranks: Ints
    holder_starts: Ints
    holders: Ints
    """`holders[holder_starts[r]:holder_starts[r + 1]]` are the transactions that hold item r."""
    gathered: Ints
    """Room for a copy of `ranks`. Both are `STRIDE` longer than they need be."""


class Tree(NamedTuple):
    """An itemset is its parent and one more item. Siblings are neighbours, in order of rank."""

    parent: Ints
    rank: Ints
    support: Ints
    first_child: Ints
    children: Ints


class Stack(NamedTuple):
    """At each depth, the siblings `next` to `end` wait to be extended; `first` owns the second bitset.

    Infrequent items write to the first one, which costs less than a branch.
    """

    first: Ints
    next: Ints
    end: Ints
    bits: NDArray[np.uint64]
    state: Ints


DEPTH, NODES, WORDS = range(3)
FINISHED, PAUSED, TOO_MANY = range(3)
STRIDE = 16


def _copy_block(_typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    types = source, start, target, place

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        block = ir.VectorType(ir.IntType(32), STRIDE).as_pointer()
        read, written = (
            builder.bitcast(builder.gep(context.make_array(kind)(context, builder, array).data, [at]), block)
            for kind, array, at in zip(types[::2], values[::2], values[1::2], strict=True)
        )
        builder.store(builder.load(read, align=4), written, align=4)

    return void(*types), generate


copy_block = intrinsic(_copy_block)
"""`target[place:][:STRIDE] = source[start:][:STRIDE]` as one vector move, which numba does not find itself."""


@kernel
def drop_repeats(transactions: Ints, items: Ints, starts: Ints, counts: Ints, seen_in: Ints) -> bool:
    """Count each item once in a transaction. Its further rows get the last code, which is no item.

    Gives up, with False, where the transactions are out of order. Loops here are flat and their indices unsigned:
    a wrongly foreseen end of a short transaction costs more than its items do.
    """
    for row in range(1, len(items)):
        if transactions[row] < transactions[row - 1]:
            return False
    for row in range(len(items) - 1, -1, -1):
        transaction, item = transactions[np.uint32(row)], np.uint32(items[np.uint32(row)])
        starts[np.uint32(transaction)] = row
        if seen_in[item] == transaction:
            items[row] = len(counts) - 1
        else:
            seen_in[item] = transaction
            counts[item] += 1
    return True


@kernel
def fill_baskets(transactions: Ints, items: Ints, cursor: Ints, baskets: Baskets) -> None:
    """`cursor` has each item's first place among the holders. Infrequent items write past their end."""
    _starts, ends, ranks, holder_starts, holders, _gathered = baskets
    spare = holder_starts[-1]
    for row in range(len(items)):
        item = np.uint32(items[row])
        place = cursor[item]
        holders[np.uint32(place)] = transactions[row]
        cursor[item] = place + (place != spare)
    for rank in range(len(holder_starts) - 2, -1, -1):
        for transaction in holders[holder_starts[rank] : holder_starts[rank + 1]]:
            end = ends[np.uint32(transaction)]
            ranks[np.uint32(end)], ends[np.uint32(transaction)] = rank, end + 1


@kernel
def _sort(values: Ints) -> None:
    """Shell's sort, which compiles in a fraction of the time that `ndarray.sort` takes."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for start in range(gap, len(values)):
            value, place = values[start], start
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@kernel
def _project(item: int, baskets: Baskets, tree: Tree, stack: Stack, slots: Ints, min_count: int) -> int:
    """Add the frequent pairs that start with `item`, each with a bit for every transaction of `item`.

    Every partner is at least as frequent as `item`, so the bits never outnumber the input's rows.
    `slots` holds each item's count and the offset of its bitset, and is all zeros between calls.
    """
    starts, ends, ranks, holder_starts, holders, gathered = baskets
    holding = holders[holder_starts[item] : holder_starts[item + 1]]
    # The rest of each of its transactions, which ends with the item itself, in one list.
    size = np.uint64(0)
    for transaction in holding:
        start, end = np.uint64(starts[np.uint32(transaction)]), np.uint64(ends[np.uint32(transaction)])
        ends[np.uint32(transaction)] = end - np.uint64(1)
        while start + np.uint64(STRIDE) < end:
            copy_block(ranks, start, gathered, size)
            start, size = start + np.uint64(STRIDE), size + np.uint64(STRIDE)
        copy_block(ranks, start, gathered, size)
        size += end - start
    entries, counts, offsets = gathered[:size], slots[0], slots[1]
    for rank in entries:
        counts[np.uint32(rank)] += 1
    counts[item] = 0
    first = node = stack.state[NODES]
    # Going through every count for every item would take minutes with a million items.
    sparse = len(counts) - item > 4 * len(entries)
    if sparse:
        for rank in entries:
            if counts[rank] >= min_count and not offsets[rank]:
                tree.rank[node], offsets[rank] = rank, 1
                node += 1
        _sort(tree.rank[first:node])
    else:
        for rank in range(item + 1, len(counts)):
            tree.rank[node] = rank
            node += counts[rank] >= min_count
    stack.state[NODES] = node
    words = stack.state[WORDS] = (len(holding) + 63) // 64
    partners = tree.rank[first:node]
    for place, rank in enumerate(partners):
        tree.support[first + place], offsets[rank] = counts[rank], (place + 1) * words
    if len(partners) > 1 and len(stack.first) > 3:
        bits, position = stack.bits[2], np.uint64(0)
        bits[: (len(partners) + 1) * words] = 0
        for rank in entries:
            word = np.uint64(offsets[np.uint32(rank)]) + (position >> np.uint64(6))
            bits[word] |= np.uint64(1) << (position & np.uint64(63))
            position += np.uint64(rank == item)
    for rank in partners:
        offsets[rank] = 0
    if sparse:
        for rank in entries:
            counts[rank] = 0
    else:
        counts[item:] = 0
    return 1 + 3 * len(entries)


@kernel
def _extend(node: int, depth: int, tree: Tree, stack: Stack, min_count: int) -> int:
    """Add the frequent unions of `node` with each of its later siblings."""
    words, child = np.uint64(stack.state[WORDS]), stack.state[NODES]
    level, below = stack.bits[depth], stack.bits[depth + 1]
    own = other = np.uint64(node - stack.first[depth] + 1) * words
    free = words
    for sibling in range(node + 1, stack.end[depth]):
        other += words
        count = np.uint64(0)
        for word in range(words):
            both = level[own + word] & level[other + word]
            below[free + word] = both
            count += popcount(both)
        if np.int64(count) >= min_count:
            tree.rank[child], tree.support[child] = tree.rank[sibling], count
            child += 1
            free += words
    stack.state[NODES] = child
    return (stack.end[depth] - node) * (stack.state[WORDS] + 4)  # type: ignore[no-any-return]


@kernel
def search(
    baskets: Baskets, tree: Tree, stack: Stack, slots: Ints, min_count: int, cap: int, work: int
) -> int:
    """Go on for about `work` steps. The stack's height sets the longest itemset."""
    state = stack.state
    while work > 0:
        depth, first = state[DEPTH], state[NODES]
        if depth == 0:
            return FINISHED
        # Each subset of a frequent itemset is frequent, so one long itemset foretells the flood.
        if first > cap or (1 << depth) - 1 > cap:
            return TOO_MANY
        node = stack.next[depth]
        if node == stack.end[depth] or depth + 1 == len(stack.first):
            state[DEPTH] -= 1
            continue
        stack.next[depth] += 1
        if depth == 1:
            work -= _project(node, baskets, tree, stack, slots, min_count)
        else:
            work -= _extend(node, depth, tree, stack, min_count)
        tree.first_child[node], tree.children[node] = first, state[NODES] - first
        if state[NODES] > first:
            tree.parent[first : state[NODES]] = node
            stack.first[depth + 1] = stack.next[depth + 1] = first
            stack.end[depth + 1] = state[NODES]
            state[DEPTH] += 1
    return PAUSED
