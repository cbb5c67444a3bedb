"""The best places and shapes for blocks that keep their order: a linear program (Montreuil et al., 1993).

It takes up the slack that annealing leaves, and parts blocks that overlap a little.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.studies.layout.floor import Floor, centres, gaps
from grouptech.studies.layout.methods.legality import is_legal

_STRETCHES = np.exp([-3, -1, -0.5, -0.25, -0.12, -0.05, -0.015, 0, 0.015, 0.05, 0.12, 0.25, 0.5, 1, 3])


def compacted(floor: Floor, boxes: Floats, rounds: int) -> Floats | None:
    """A legal plan like this one with no more travel, or None. Blocks that come free change order each round."""
    best = boxes if is_legal(floor, boxes) else None
    for _round in range(rounds):
        check_cancelled()
        found = _solved(floor, boxes)
        if found is None or not is_legal(floor, found):
            break
        if best is not None and floor.travel(found) > floor.travel(best) * (1 - 1e-6):
            break
        best = boxes = found
    return best


def _solved(floor: Floor, boxes: Floats) -> Floats | None:
    """The variables are each block's centre and sides, and then each link's length along x and along y."""
    count, (first, second, trips) = len(boxes), floor.links
    place, side = (np.arange(2 * count).reshape(2, count) + start for start in (0, 2 * count))
    length = np.arange(2 * len(trips)).reshape(2, -1) + 4 * count
    size = 4 * count + length.size
    rules: list[LinearConstraint] = []

    def at_least(bound: Floats | float, *terms: tuple[Floats | float, Ints]) -> None:
        rows = len(terms[0][1])
        factors = np.concatenate([np.broadcast_to(factor, rows) for factor, _columns in terms], dtype=float)
        cells = np.tile(np.arange(rows), len(terms)), np.concatenate([columns for _factor, columns in terms])
        rules.append(LinearConstraint(sparse.csr_array((factors, cells), (rows, size)), bound))

    for axis, before in enumerate(_orders(floor, boxes)):
        at, wide = place[axis], side[axis]
        low, high = np.nonzero(before)
        gap = floor.margin[low] + floor.margin[high]
        at_least(gap, (1, at[high]), (-1, at[low]), (-0.5, wide[high]), (-0.5, wide[low]))
        for sign, wall in ((1, 0.0), (-1, -floor.hall[axis])):
            at_least(wall, (sign, at), (-0.5, wide))
            at_least(0, (1, length[axis]), (sign, at[first]), (-sign, at[second]))
    # Chords of depth = area / width lie above the curve, so a block gets at least its area.
    soft = np.flatnonzero(~floor.rigid & ~floor.fixed)
    area, limits = floor.area[soft], floor.widths[soft]
    widths = np.clip(boxes[soft, 2] * _STRETCHES[:, None], *limits.T)
    slope = (area / (widths[1:] * widths[:-1])).ravel()
    height = (area / widths[1:] + area / widths[:-1]).ravel()
    blocks = np.tile(soft, len(widths) - 1)
    at_least(height, (1, side[1, blocks]), (slope, side[0, blocks]))

    lower, upper, cost = np.zeros(size), np.full(size, np.inf), np.zeros(size)
    lower[side] = upper[side] = boxes[:, 2:].T
    lower[side[0, soft]], upper[side[0, soft]] = widths[0], widths[-1]
    lower[side[1, soft]], upper[side[1, soft]] = 0, np.inf
    lower[place[:, floor.fixed]] = upper[place[:, floor.fixed]] = centres(floor.today)[floor.fixed].T
    cost[length] = trips * len(trips) / trips.sum()
    solution = milp(cost, constraints=rules, bounds=Bounds(lower, upper)).x
    if solution is None:
        return None
    sides = solution[side].T
    sides[soft, 1] = area / sides[soft, 0]
    return np.where(floor.fixed[:, None], floor.today, np.hstack([solution[place].T - sides / 2, sides]))


def _orders(floor: Floor, boxes: Floats) -> list[Flags]:
    """Which block stays left of which, and which below which. Each pair keeps the way that it is most apart."""
    axis = gaps(boxes, boxes).argmax(axis=2)
    matters = np.outer(floor.solid, floor.solid) & ~np.outer(floor.fixed, floor.fixed)
    orders = []
    for way, rank in enumerate(centres(boxes).argsort(axis=0, kind="stable").argsort(axis=0).T):
        before = (rank[:, None] < rank) & (axis == way) & matters
        # An order that follows from two others need not be stated.
        through = (before & (floor.margin >= 0)).astype(np.float32) @ before.astype(np.float32)
        orders.append(before & (through == 0))
    return orders
