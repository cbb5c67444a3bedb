"""Simulated annealing of free rectangles with a penalty on overlap, as in TimberWolf (Sechen, 1985).

It needs spare floor, but takes any footprints and obstacles, and can leave most blocks where they are.
A block is a row of its centre and half its sides, here called a pose.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from grouptech.core.arrays import Floats, Ints
from grouptech.core.kernels import kernel
from grouptech.studies.layout.floor import Floor, centres
from grouptech.studies.layout.methods.legality import misshapen, outside
from grouptech.studies.layout.methods.population import Schedule

SCHEDULE = Schedule(temperature=(0.6, 0.008), penalty=(1, 12))
GENTLE = Schedule(temperature=(0.15, 0.005), penalty=(2, 12))
"""For a start that is worth keeping."""
PACKING = Schedule(temperature=(300, 8), penalty=(1000, 1000))
"""For a hall so full that any legal plan is welcome: travel hardly counts."""
Pose = tuple[float, float, float, float]
_LEGAL = 1e-9
_FAST = {"error_model": "numpy", "_nrt": False}


class Bodies(NamedTuple):
    """The floor for the kernels."""

    hall: tuple[float, float]
    free: Ints
    shapes: Floats
    """Area, narrowest, widest, and 1 if rigid."""
    margin: Floats
    trips: Floats
    weights: Floats
    """Of each pair's overlap. They grow where it persists, as in guided local search (Voudouris, 1997)."""
    homes: Floats
    """Where each is today, or NaN if it may not stay so."""
    side: float
    """That of a usual block: the unit of steps and of overlap."""
    most_moved: int


class Floating:
    """One annealing run, from `start` or else from a random heap, which keeps its best legal plan."""

    def __init__(
        self, floor: Floor, rng: Generator, start: Floats | None = None, most_moved: int | None = None
    ) -> None:
        self.floor, free = floor, np.flatnonzero(~floor.fixed)
        self.bodies = Bodies(
            floor.hall,
            free,
            np.column_stack([floor.area, floor.widths, floor.rigid]),
            floor.margin,
            floor.both_ways,
            np.where(np.eye(len(floor.blocks), dtype=bool) | np.outer(floor.fixed, floor.fixed), 0.0, 1.0),
            _poses(
                np.where(
                    (outside(floor, floor.today) | misshapen(floor, floor.today))[:, None],
                    np.nan,
                    floor.today,
                )
            ),
            float(np.sqrt(floor.area[free]).mean() + floor.aisle),
            len(free) if most_moved is None else most_moved,
        )
        if start is None:
            start = floor.today.copy()
            width = floor.widths[free, rng.integers(2, size=len(free))]
            width = np.where(
                floor.rigid[free], width, np.clip(np.sqrt(floor.area[free]), *floor.widths[free].T)
            )
            sides = np.column_stack([width, floor.area[free] / width])
            start[free] = np.hstack([rng.random((len(free), 2)) * (floor.hall - sides), sides])
        self.poses, self.best = _poses(start), _poses(start)
        self.travel, self.misfit, self.least = floor.travel(start), np.inf, np.inf

    def anneal(self, dice: Floats, allowances: Floats, penalty: float) -> None:
        self.travel, self.misfit, self.least = _anneal(
            self.bodies, self.poses, self.best, self.least, dice, allowances, penalty
        )

    def follow(self, other: Self) -> None:
        self.poses[:], self.bodies.weights[:] = other.poses, other.bodies.weights

    def plans(self) -> list[Floats]:
        found = [self.best] * bool(self.least < np.inf) + [self.poses]
        return [np.hstack([poses[:, :2] - poses[:, 2:], 2 * poses[:, 2:]]) for poses in found]


def _poses(boxes: Floats) -> Floats:
    return np.hstack([centres(boxes), boxes[:, 2:] / 2])


@kernel(**_FAST)
def _get(poses: Floats, block: int) -> Pose:
    return poses[block, 0], poses[block, 1], poses[block, 2], poses[block, 3]


@kernel(**_FAST)
def _put(poses: Floats, block: int, pose: Pose) -> None:
    poses[block, 0], poses[block, 1], poses[block, 2], poses[block, 3] = pose


@kernel(**_FAST, fastmath={"reassoc", "nnan", "nsz"})
def _costs(bodies: Bodies, poses: Floats, block: int, pose: Pose) -> tuple[float, float]:
    """The travel and the depth of overlap between one block and all the others."""
    x, y, across, along = pose
    travel = overlap = 0.0
    for other in range(len(poses)):
        dx, dy = abs(poses[other, 0] - x), abs(poses[other, 1] - y)
        travel += bodies.trips[block, other] * (dx + dy)
        depth = min(across + poses[other, 2] - dx, along + poses[other, 3] - dy)
        depth += bodies.margin[block] + bodies.margin[other]
        overlap += max(depth, 0.0) * bodies.weights[block, other]
    return travel, overlap / bodies.side


@kernel(**_FAST)
def _away(bodies: Bodies, block: int, pose: Pose) -> int:
    x, y, across, along = _get(bodies.homes, block)
    off = abs(pose[0] - x) + abs(pose[1] - y) + abs(pose[2] - across) + abs(pose[3] - along)
    return 0 if off < _LEGAL * bodies.side else 1


@kernel(**_FAST)
def _one_to_return(bodies: Bodies, poses: Floats, start: int) -> int:
    """The next block that is away and may go back, or -1."""
    for offset in range(len(bodies.free)):
        block = int(bodies.free[(start + offset) % len(bodies.free)])
        if _away(bodies, block, _get(poses, block)) and not np.isnan(bodies.homes[block, 0]):
            return block
    return -1


@kernel(**_FAST)
def _fitted(bodies: Bodies, block: int, x: float, y: float, width: float) -> Pose:
    """The nearest pose that has a legal shape and is inside the hall."""
    area, narrowest, widest, rigid = _get(bodies.shapes, block)
    if rigid:
        width = widest if width * width > area else narrowest
    across = min(max(width, narrowest), widest) / 2
    along = area / (4 * across)
    return (
        min(max(x, across), bodies.hall[0] - across),
        min(max(y, along), bodies.hall[1] - along),
        across,
        along,
    )


@kernel(**_FAST)
def _beside(bodies: Bodies, poses: Floats, block: int, other: int, width: float, bits: int) -> Pose:
    """Against one side of another block: in line with its middle or with an end, or straight across."""
    x, y, across, along = _fitted(bodies, block, poses[block, 0], poses[block, 1], width)
    there_x, there_y, its_across, its_along = _get(poses, other)
    gap = max(bodies.margin[block] + bodies.margin[other], 0.0)
    sign, end = 2 * (bits & 1) - 1, ((bits >> 1) & 3) - 1
    if bits & 8:
        x = there_x + sign * (across + its_across + gap)
        y = y if end == 2 else there_y + end * (its_along - along)
    else:
        y = there_y + sign * (along + its_along + gap)
        x = x if end == 2 else there_x + end * (its_across - across)
    return _fitted(bodies, block, x, y, width)


@kernel(**_FAST)
def _proposal(bodies: Bodies, poses: Floats, block: int, kind: float, share: float, bits: int) -> Pose:
    x, y, across, along = _get(poses, block)
    step = (2 * share - 1) ** 3
    if kind < 0.3:
        reach = 1.5 * bodies.side * step
        return _fitted(bodies, block, x + reach * (bits & 1), y + reach * (1 - (bits & 1)), 2 * across)
    if kind < 0.45:
        # A new shape, about its centre or a corner.
        width = 2 * along if bodies.shapes[block, 3] else 2 * across * np.exp(step)
        _x, _y, new_across, new_along = _fitted(bodies, block, x, y, width)
        x += (bits % 3 - 1) * (new_across - across)
        return _fitted(bodies, block, x, y + (bits // 3 % 3 - 1) * (new_along - along), width)
    width = 2 * (along if bits & 48 == 0 else across)
    if kind < 0.48:
        return _fitted(bodies, block, share * bodies.hall[0], bits / 1024 * bodies.hall[1], width)
    if kind < 0.5 and not np.isnan(bodies.homes[block, 0]):
        return _get(bodies.homes, block)
    other = int(share * len(poses))
    # Half the time, the next block with which it has trips.
    for _tried in range(len(poses) if bits & 64 else 0):
        if bodies.trips[block, other] > 0:
            break
        other = other + 1 if other + 1 < len(poses) else 0
    return _beside(bodies, poses, block, other, width, bits)


@kernel(**_FAST)
def _totals(bodies: Bodies, poses: Floats) -> tuple[float, float, int]:
    """Travel, overlap and the blocks moved."""
    travel, overlap, moved = 0.0, 0.0, 0
    for block in range(len(poses)):
        costs = _costs(bodies, poses, block, _get(poses, block))
        travel, overlap = travel + costs[0] / 2, overlap + costs[1] / 2
        moved += _away(bodies, block, _get(poses, block))
    return travel, overlap, moved


@kernel(**_FAST)
def _reweigh(bodies: Bodies, poses: Floats) -> None:
    for block in range(len(poses)):
        for other in range(len(poses)):
            depth = min(
                poses[block, 2] + poses[other, 2] - abs(poses[block, 0] - poses[other, 0]),
                poses[block, 3] + poses[other, 3] - abs(poses[block, 1] - poses[other, 1]),
            )
            weight = bodies.weights[block, other]
            if depth + (bodies.margin[block] + bodies.margin[other]) > 0.003 * bodies.side:
                bodies.weights[block, other] = min(weight * 1.2, 1e3)
            elif weight > 1:
                bodies.weights[block, other] = max(weight * 0.96, 1.0)


@kernel(**_FAST)
def _anneal(
    bodies: Bodies,
    poses: Floats,
    best: Floats,
    least: float,
    dice: Floats,
    allowances: Floats,
    penalty: float,
) -> tuple[float, float, float]:
    travel, overlap, moved = _totals(bodies, poses)
    free = bodies.free
    for step in range(len(dice)):
        if (step + 1) % (25 * len(free)) == 0:
            _reweigh(bodies, poses)
            travel, overlap, moved = _totals(bodies, poses)
        kind, one, share, fourth = _get(dice, step)
        block, bits = free[int(one * len(free))], int(fourth * 1024)
        other = free[int(share * len(free))] if kind >= 0.8 else block
        old, its_old = _get(poses, block), _get(poses, other)
        if other == block:
            new = its_new = _proposal(bodies, poses, block, kind, share, bits)
            if moved >= bodies.most_moved and not _away(bodies, block, old):
                # At the limit, one block may leave only as another returns.
                other = _one_to_return(bodies, poses, bits)
                if other < 0:
                    continue
                its_old, its_new = _get(poses, other), _get(bodies.homes, other)
        else:
            # A swap, in which each may take on the other's proportions.
            scale = np.sqrt(bodies.shapes[block, 0] / bodies.shapes[other, 0])
            new = _fitted(
                bodies, block, its_old[0], its_old[1], 2 * (its_old[2] * scale if bits & 1 else old[2])
            )
            its_new = _fitted(bodies, other, old[0], old[1], 2 * (old[2] / scale if bits & 1 else its_old[2]))
        changes = ((block, old, new), (other, its_old, its_new))
        count, new_moved = 1 + (other != block), moved
        for index in range(count):
            mover, before, after = changes[index]
            new_moved += _away(bodies, mover, after) - _away(bodies, mover, before)
        if new_moved > max(moved, bodies.most_moved):
            continue
        farther = deeper = 0.0
        for index in range(count):
            mover, before, after = changes[index]
            was, now = _costs(bodies, poses, mover, before), _costs(bodies, poses, mover, after)
            farther, deeper = farther + now[0] - was[0], deeper + now[1] - was[1]
            _put(poses, mover, after)
        if farther + penalty * deeper > allowances[step]:
            _put(poses, other, its_old)
            _put(poses, block, old)
            continue
        travel, overlap, moved = travel + farther, overlap + deeper, new_moved
        if overlap < _LEGAL and travel < least:
            least = travel
            for index in range(len(poses)):
                _put(best, index, _get(poses, index))
    return travel, overlap, least
