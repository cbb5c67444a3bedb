"""Making room for some blocks on a floor that is otherwise to stay as it is."""

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.studies.layout.floor import Floor, centres


def in_the_way(floor: Floor, staying: Flags) -> Flags:
    """The staying blocks that must leave: each other block, largest first, takes the place that displaces fewest."""
    boxes, standing = floor.today.copy(), floor.fixed | staying
    gone, settled = np.zeros(len(boxes), bool), floor.fixed.copy()
    for block in sorted(np.flatnonzero(~standing).tolist(), key=lambda block: -floor.area[block]):
        others = np.flatnonzero(standing & ~gone)
        # One settled block in the way outweighs all the rest.
        weights = np.where(settled[others], len(boxes), 1.0)
        spots = [_best_spot(floor, block, width, boxes, others, weights) for width in {*floor.widths[block]}]
        _cost, boxes[block], displaced = min(spots, key=lambda spot: spot[0])
        gone[others[displaced & ~settled[others]]] = True
        standing[block] = settled[block] = True
    return gone


def _best_spot(
    floor: Floor, block: int, width: float, boxes: Floats, others: Ints, weights: Floats
) -> tuple[tuple[float, float], Floats, Flags]:
    """Some best place has a wall or another block's edge along both x and y, so only those are tried."""
    sides, there = np.array([width, floor.area[block] / width]), boxes[others]
    gap = floor.margin[others] + floor.margin[block]
    corners, hits, travel = [], [], []
    for axis in range(2):
        low, high = there[:, axis] - gap - sides[axis], there[:, axis] + there[:, 2 + axis] + gap
        edges = np.unique(np.clip([0, np.inf, *low, *high], 0, floor.hall[axis] - sides[axis]))[:, None]
        corners.append(edges[:, 0])
        hits.append((edges > low + floor.tolerance) & (edges < high - floor.tolerance))
        travel.append(
            np.abs(edges + sides[axis] / 2 - centres(there)[:, axis]) @ floor.both_ways[block, others]
        )
    displaced = (hits[0] * weights) @ hits[1].T
    total = np.where(displaced == displaced.min(), travel[0][:, None] + travel[1], np.inf)
    x, y = np.unravel_index(total.argmin(), total.shape)
    return (
        (displaced.min(), total.min()),
        np.array([corners[0][x], corners[1][y], *sides]),
        hits[0][x] & hits[1][y],
    )
