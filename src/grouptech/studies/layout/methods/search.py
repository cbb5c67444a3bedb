"""The search for a block layout: the annealers that suit the floor, and compaction of what they find."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator

from grouptech.core.arrays import Floats
from grouptech.core.messages import _
from grouptech.core.running import map_seeded
from grouptech.studies.layout.floor import Floor
from grouptech.studies.layout.methods import floating, grid, slicing
from grouptech.studies.layout.methods.clearing import in_the_way
from grouptech.studies.layout.methods.compaction import compacted
from grouptech.studies.layout.methods.legality import is_legal
from grouptech.studies.layout.methods.population import cool

Method = Literal["slicing", "floating", "grid", "packing"]
_TIGHT, _FULL = 0.85, 0.98
_SMALL, _MOST_WORK = 14, 2.2e9
_GLANCE = 0.1
"""Below this effort, compacting an attempt takes longer than making it."""


def good_plans(floor: Floor, seed: int, effort: float) -> list[Floats]:
    """Today's plan if it is legal, and then the best legal plan of each attempt that found one."""
    methods, count = _methods(floor), int((~floor.fixed).sum())
    # A small floor is quick. Its traps are best escaped by starting again, and a tight one can get more work.
    rounds = [(methods * (3 if count <= _SMALL and effort >= _GLANCE else 1), 1.0)]
    packing: list[Method] = ["packing" for _attempt in range(4 if count else 0)]
    extra = float(np.clip(_MOST_WORK / _work(count), 1, 10))
    rounds += [(methods, extra)] * (count <= _SMALL) + [(packing, extra)]
    for tasks, more in rounds:
        found = map_seeded(
            partial(_attempt, floor, effort * more), tasks, seed=seed, label=_("Placing the blocks")
        )
        found.insert(0, [floor.today])
        if bests := [best for plans in found if (best := _least(floor, plans)) is not None]:
            break
    return bests


def plans_that_spare(floor: Floor, seed: int, effort: float) -> list[Floats]:
    """Plans in which a block that has a place today leaves it only to make room for those that have none."""
    placed = ~np.isnan(floor.today[:, 0])
    staying = placed & ~in_the_way(floor, placed)
    return good_plans(floor.pinning(staying), seed, effort) or good_plans(floor, seed, effort)


def plans_with_few_moves(floor: Floor, limits: list[int], seed: int, effort: float) -> list[Floats | None]:
    """For each limit, the best legal plan that leaves all but so many blocks as they are today."""
    attempt = partial(_attempt_few_moves, floor, effort)
    return map_seeded(attempt, limits, seed=seed, label=_("Trying fewer moves"))


def _methods(floor: Floor) -> list[Method]:
    if floor.fixed.all():
        return []
    methods: list[Method] = ["floating"] * 4
    plain = not (floor.rigid | floor.fixed)[floor.solid].any()
    if floor.fill > _FULL:
        methods = ["slicing", "floating"] * 2 if (floor.rigid | floor.fixed).all() else ["slicing"] * 4
    elif floor.fill > _TIGHT or plain:
        methods = ["slicing", "floating"] * 2
    if grid.grid_of(floor) is not None:
        forced = floor.fill > _FULL and np.allclose(*floor.widths[~floor.fixed].T)
        methods = ["grid"] * 4 if forced else ["grid", "grid", *methods]
    return methods


def _work(count: int) -> float:
    """That of one attempt. A unit of work is about a nanosecond on a desktop."""
    return min(2e5 * max(count, 6) ** 3, _MOST_WORK * max(1, count / 50))


def _size(floor: Floor, effort: float, step_work: float) -> tuple[int, int, int]:
    """The movable blocks, the steps and the runs."""
    count = int((~floor.fixed).sum())
    steps = effort * _work(count) / step_work
    return count, int(steps), int(np.clip(steps / (120 * count**2), 2, 48))


def _floating_work(floor: Floor) -> float:
    return 100 + 4 * len(floor.blocks)


def _attempt(floor: Floor, effort: float, method: Method, rng: Generator) -> list[Floats | None]:
    if method == "grid":
        slots = grid.grid_of(floor)
        assert slots is not None
        count, steps, runs = _size(floor, effort / 8, 40 + len(slots))
        plans = cool(
            [grid.Assignment(floor, rng, slots) for _run in range(runs)], count, steps, grid.SCHEDULE, rng
        )
    elif method == "slicing":
        count, steps, runs = _size(floor, effort, 100 + 10 * len(floor.blocks) + 0.7 * len(floor.links[0]))
        plans = cool(
            [slicing.Slicing(floor, rng) for _run in range(runs)], count, steps, slicing.SCHEDULE, rng
        )
    else:
        count, steps, runs = _size(floor, effort, _floating_work(floor))
        runs, schedule = (2, floating.PACKING) if method == "packing" else (runs, floating.SCHEDULE)
        plans = cool([floating.Floating(floor, rng) for _run in range(runs)], count, steps, schedule, rng)
    found = [_compacted(floor, plan) for plan in plans]
    if method in ("slicing", "packing") and floor.fill <= _FULL:
        # Free rectangles can step out of the tree's straight cuts, and around an obstacle that it misses.
        start = _least(floor, found)
        found += [
            _compacted(floor, p)
            for p in _refined(floor, plans[0] if start is None else start, effort / 4, rng)
        ]
    return found


def _attempt_few_moves(floor: Floor, effort: float, limit: int, rng: Generator) -> Floats | None:
    plans = _refined(floor, floor.today, effort, rng, limit)
    return _least(floor, [floor.today, *(_compacted(floor.pinning(~floor.moved(p)), p) for p in plans)])


def _refined(
    floor: Floor, start: Floats, effort: float, rng: Generator, limit: int | None = None
) -> list[Floats]:
    count, steps, runs = _size(floor, effort, _floating_work(floor))
    schedule = floating.GENTLE if limit is None else floating.SCHEDULE
    return cool(
        [floating.Floating(floor, rng, start, limit) for _run in range(runs)], count, steps, schedule, rng
    )


def _compacted(floor: Floor, boxes: Floats) -> Floats | None:
    if floor.fill > 0.9999 and is_legal(floor, boxes):
        return boxes
    return compacted(floor, boxes, rounds=max(1, min(8, 1500 // (1 + len(floor.links[0])))))


def _least(floor: Floor, plans: Iterable[Floats | None]) -> Floats | None:
    """The best of the legal plans, and the earliest of equals. Blocks that gain nothing by moving go back."""
    legal = [plan for plan in plans if plan is not None and is_legal(floor, plan)]
    if not legal:
        return None
    best = floor.shortest(legal)
    best = np.where(floor.moved(best)[:, None], best, floor.today)
    for block in np.flatnonzero(floor.moved(best)):
        back = best.copy()
        back[block] = floor.today[block]
        if np.isfinite(back).all() and floor.shortest([back, best]) is back and is_legal(floor, back):
            best = back
    return best
