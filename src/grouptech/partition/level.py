"""The problem as the kernels see it, at one level of detail."""

from typing import NamedTuple

import numpy as np

from grouptech.kernels import kernel
from grouptech.partition.graph import Floats, Graph, Integers


class Scoring(NamedTuple):
    """The objective and the size limits as tables by group size, alike at every level."""

    worth: Floats
    faults: Floats
    """How far a group of each size is from its limits: row 0 if it may be empty, row 1 if not."""
    required: int
    """Groups numbered below this may not be empty."""
    slots: int
    """The most groups that there can be."""


class Level(NamedTuple):
    """A graph whose nodes each stand for one or more of the user's."""

    links: Graph
    clashes: Graph
    """Links between nodes that must stay apart."""
    sizes: Integers
    inner: Floats
    """The weight of the links inside each node."""
    masses: Floats

    def merged(self, pieces: Integers) -> "Level":
        count = int(pieces.max()) + 1
        return Level(
            self.links.merged(pieces, count),
            self.clashes.merged(pieces, count),
            np.bincount(pieces, self.sizes).astype(np.int64),
            np.bincount(pieces, self.inner) + self.links.inside(pieces, count),
            np.bincount(pieces, self.masses).astype(np.float64),
        )

    def gather(self, fences: Integers, largest: int, rng: np.random.Generator) -> Integers:
        """Number small, tightly linked pieces of at most `largest`, none of which crosses a fence."""
        return _gather(*self.links, self.sizes, fences, largest, rng.permutation(len(fences)))


@kernel
def _gather(
    starts: Integers,
    others: Integers,
    weights: Floats,
    sizes: Integers,
    fences: Integers,
    largest: int,
    order: Integers,
) -> Integers:
    pieces = np.full(len(sizes), -1, np.int64)
    filled = np.full(len(sizes), 0, np.int64)
    count = 0
    for node in order:
        if pieces[node] >= 0:
            continue
        partner, tightest = -1, 0.0
        for link in range(starts[node], starts[node + 1]):
            other = others[link]
            size = sizes[other] if pieces[other] < 0 else filled[pieces[other]]
            if fences[other] == fences[node] and size + sizes[node] <= largest:
                tightness = weights[link] / (size + 1e-9)
                if tightness > tightest:
                    partner, tightest = other, tightness
        if partner < 0:
            partner = node
        if pieces[partner] < 0:
            pieces[partner] = count
            filled[count] = sizes[partner]
            count += 1
        if partner != node:
            pieces[node] = pieces[partner]
            filled[pieces[node]] += sizes[node]
    return pieces
