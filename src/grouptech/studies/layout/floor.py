"""The unequal-area facility layout problem (Armour and Buffa, 1963), and the plain measures of a plan.

A plan is an array of boxes, one for each block: x and y of the lower left corner, width and depth.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats, Ints

NOWHERE = (np.nan, np.nan, np.nan, np.nan)
ROUNDING = 0.02
"""How far the sides that a user has measured may miss an area or a limit."""


class Block(NamedTuple):
    """A department, a cell, a machine, a dock or a blocked area."""

    name: str
    area: float
    footprint: tuple[float, float] | None = None
    """Width and depth. Without them the block takes any shape within its limits."""
    max_aspect: float = np.inf
    min_side: float = 0.0
    turns: bool = False
    """The footprint may be given a quarter turn."""
    today: tuple[float, float, float, float] = NOWHERE
    fixed: bool = False
    blocked: bool = False
    """Fixed floor to which nothing goes, such as a pillar or a gangway. It needs no aisle around it."""

    def widths(self, hall: tuple[float, float]) -> tuple[float, float]:
        """The narrowest and the widest that the block can be in the hall. If it cannot, they cross."""
        if self.footprint is None:
            side = max(self.min_side, (self.area / self.max_aspect) ** 0.5)
            return max(side, self.area / hall[1]), min(self.area / side if side else np.inf, hall[0])
        ways = [self.footprint, self.footprint[::-1]][: 1 + self.turns]
        fitting = [way[0] for way in ways if (np.array(way) <= np.array(hall) * (1 + 1e-9)).all()]
        return min(fitting, default=np.inf), max(fitting, default=0.0)


@dataclass(frozen=True)
class Floor:
    hall: tuple[float, float]
    blocks: list[Block]
    trips: Floats
    """From each block to each other."""
    aisle: float = 0.0
    """The clear width between any two blocks."""

    @cached_property
    def area(self) -> Floats:
        return np.array([block.area for block in self.blocks], float)

    @cached_property
    def today(self) -> Floats:
        return np.array([block.today for block in self.blocks], float)

    @cached_property
    def fixed(self) -> Flags:
        return np.array([block.fixed for block in self.blocks])

    @cached_property
    def rigid(self) -> Flags:
        return np.array([block.footprint is not None for block in self.blocks])

    @cached_property
    def widths(self) -> Floats:
        """Each block's narrowest and widest. A rigid block is one or the other."""
        return np.array([block.widths(self.hall) for block in self.blocks], float)

    @cached_property
    def solid(self) -> Flags:
        """A point, such as a door, takes room only by the aisle in front of it."""
        return np.array([block.area > 0 or (self.aisle > 0 and not block.blocked) for block in self.blocks])

    @cached_property
    def margin(self) -> Floats:
        """Two blocks keep the sum of their margins between them."""
        margin = np.array([-1.0 if block.blocked else 1.0 for block in self.blocks]) * self.aisle / 2
        return np.where(self.solid, margin, -2 * max(self.hall) - self.aisle)

    @cached_property
    def both_ways(self) -> Floats:
        return self.trips + self.trips.T

    @cached_property
    def links(self) -> tuple[Ints, Ints, Floats]:
        """Each pair of blocks that has trips, once."""
        first, second = np.nonzero(np.triu(self.both_ways, 1))
        return first, second, self.both_ways[first, second]

    @property
    def tolerance(self) -> float:
        return 1e-9 * max(self.hall)

    @cached_property
    def fill(self) -> float:
        """The share of the hall that the blocks take, each as a square with its share of the aisles."""
        sides = np.maximum(np.sqrt(self.area) + 2 * self.margin, 0)
        return float((sides**2).sum() / np.prod(np.add(self.hall, self.aisle)))

    def pinning(self, pinned: Flags) -> "Floor":
        """With these blocks fixed where they are today."""
        blocks = [b._replace(fixed=b.fixed or bool(pin)) for b, pin in zip(self.blocks, pinned, strict=True)]
        return replace(self, blocks=blocks)

    def holding(self, boxes: Floats) -> "Floor":
        """With the blocks that have a box fixed there."""
        blocks = [
            block if np.isnan(x) else block._replace(today=(x, y, w, d), footprint=(w, d), fixed=True)
            for block, (x, y, w, d) in zip(self.blocks, boxes.tolist(), strict=True)
        ]
        return replace(self, blocks=blocks)

    def travel(self, boxes: Floats) -> float:
        """Trips times the rectilinear distance between centres."""
        first, second, trips = self.links
        return float(trips @ np.abs(centres(boxes)[first] - centres(boxes)[second]).sum(axis=1))

    def shortest(self, plans: list[Floats]) -> Floats:
        """The plan with the least travel; of equals, the earliest."""
        most = min(map(self.travel, plans)) * (1 + 1e-9)
        return next(plan for plan in plans if self.travel(plan) <= most)

    def moved(self, boxes: Floats) -> Flags:
        """The blocks that are not where, or as, they are today."""
        return ~np.asarray((np.abs(boxes - self.today) <= 100 * self.tolerance).all(axis=1))


def centres(boxes: Floats) -> Floats:
    return boxes[:, :2] + boxes[:, 2:] / 2


def gaps(boxes: Floats, others: Floats) -> Floats:
    """The clear distance along x and along y between each box and each of the others; negative if none."""
    apart = np.abs(centres(boxes)[:, None] - centres(others))
    return np.asarray(apart - (boxes[:, None, 2:] + others[:, 2:]) / 2)
