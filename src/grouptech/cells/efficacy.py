"""The compiled moves of the search for the best grouping efficacy.

With λ the efficacy so far, a plan is better exactly when (1 + λ)·(ones inside) − λ·(area of the blocks) is
larger. That sum splits by part once the machines are placed, and by machine once the parts are.
"""

import math
from typing import NamedTuple

import numpy as np

from grouptech.cells.incidence import Floats, Integers
from grouptech.kernels import kernel


class Problem(NamedTuple):
    """A node is a machine, or several that must stay together. Cells are numbered below `slots`."""

    part_starts: Integers
    part_nodes: Integers
    node_starts: Integers
    node_parts: Integers
    sizes: Integers
    clash_starts: Integers
    clashes: Integers
    min_size: int
    max_size: int
    slots: int
    fill_all: bool
    """Every slot must become a cell."""
    residual: bool


@kernel
def place_parts(
    problem: Problem, cells: Integers, ratio: float, families: Integers, scores: Floats, work: Integers
) -> float:
    """Put each part in its best cell, and return the efficacy, or -1 if some cell can get no part.

    `work` has three rows of `slots`; the first two are left holding each cell's machines and parts.
    """
    starts, nodes = problem.part_starts, problem.part_nodes
    size, members, tally = work[0], work[1], work[2]
    for cell in range(problem.slots):
        size[cell] = members[cell] = 0
    for node in range(len(cells)):
        size[cells[node]] += problem.sizes[node]
    smallest = cells[0]
    for cell in range(problem.slots):
        if size[cell] < size[smallest] and (size[cell] > 0 or problem.residual):
            smallest = cell
    inside = 0
    for part in range(len(families)):
        best, top, ones = smallest, -ratio * size[smallest], 0
        for one in range(starts[part], starts[part + 1]):
            cell = cells[nodes[one]]
            tally[cell] += 1
            score = (1 + ratio) * tally[cell] - ratio * size[cell]
            if score > top:
                best, top, ones = cell, score, tally[cell]
        for one in range(starts[part], starts[part + 1]):
            tally[cells[nodes[one]]] = 0
        families[part], scores[part] = best, top
        members[best] += 1
        inside += ones
    area = 0
    for cell in range(problem.slots):
        if members[cell] == 0 and (not problem.residual if size[cell] > 0 else problem.fill_all):
            # The part that loses least moves in.
            best, least, ones = -1, np.inf, 0
            for part in range(len(families)):
                # Moving in gains at most all the part's ones, which rules most parts out unseen.
                bound = scores[part] - (1 + ratio) * min(size[cell], starts[part + 1] - starts[part])
                if members[families[part]] > 1 and bound < least:
                    gained = lost = 0
                    for one in range(starts[part], starts[part + 1]):
                        gained += cells[nodes[one]] == cell
                        lost += cells[nodes[one]] == families[part]
                    if scores[part] - (1 + ratio) * gained < least:
                        best, least, ones = part, scores[part] - (1 + ratio) * gained, gained - lost
            if best < 0:
                return -1.0
            members[families[best]] -= 1
            families[best], members[cell] = cell, 1
            inside += ones
    for cell in range(problem.slots):
        area += size[cell] * members[cell]
    return inside / max(len(nodes) + area - inside, 1)


@kernel
def _place_machines(
    problem: Problem, cells: Integers, ratio: float, families: Integers, work: Integers
) -> bool:
    """Move each node to its best cell where the constraints allow it. True if any moved."""
    size, members, tally = work[0], work[1], work[2]
    last = problem.slots - 1
    while last > 0 and size[last - 1] + members[last - 1] + size[last] + members[last] == 0:
        last -= 1
    moved = False
    for node in range(len(cells)):
        own, weight = cells[node], problem.sizes[node]
        left = size[own] - weight
        if left < problem.min_size and (left > 0 or problem.fill_all):
            continue
        for one in range(problem.node_starts[node], problem.node_starts[node + 1]):
            tally[families[problem.node_parts[one]]] += 1
        best, top = own, (1 + ratio) * tally[own] - ratio * weight * members[own] + 1e-9
        for clash in range(problem.clash_starts[node], problem.clash_starts[node + 1]):
            tally[cells[problem.clashes[clash]]] = -(1 << 40)
        for cell in range(last + 1):
            score = (1 + ratio) * tally[cell] - ratio * weight * members[cell]
            tally[cell] = 0
            fits = problem.min_size <= size[cell] + weight <= problem.max_size
            if score > top and fits and (members[cell] > 0 or problem.residual):
                best, top = cell, score
        if best != own:
            size[own] -= weight
            size[best] += weight
            cells[node], moved = best, True
    return moved


@kernel
def _random(state: Integers) -> float:
    """Uniform in [0, 1), from Knuth's congruential generator, which compiles faster than NumPy's."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return float((state[0] >> 24) & 0xFFFFFFFFFF) / 2.0**40


@kernel
def _neighbour(problem: Problem, node: int, state: Integers) -> int:
    """A random node that shares a part with this one; now and then any node."""
    first, count = problem.node_starts[node], problem.node_starts[node + 1] - problem.node_starts[node]
    if count == 0 or _random(state) < 0.12:
        return int(_random(state) * len(problem.sizes))
    part = problem.node_parts[first + int(_random(state) * count)]
    first, count = problem.part_starts[part], problem.part_starts[part + 1] - problem.part_starts[part]
    return int(problem.part_nodes[first + int(_random(state) * count)])


@kernel
def _shake(problem: Problem, cells: Integers, state: Integers, size: Integers) -> bool:
    """Move, swap, merge, dissolve or open at a random place. True if the constraints still hold."""
    nodes = len(cells)
    node = int(_random(state) * nodes)
    for _change in range(1 + int(_random(state) * 3)):
        kind, own, other = int(_random(state) * 7), cells[node], node
        for _attempt in range(8):
            if cells[other] == own:
                other = _neighbour(problem, node, state)
        theirs = cells[other]
        for cell in range(problem.slots):
            size[cell] = 0
        for member in range(nodes):
            size[cells[member]] += 1
        free = 0
        while free < problem.slots - 1 and size[free] > 0:
            free += 1
        if kind <= 1:
            cells[node] = theirs
            cells[other] = own if kind == 1 else theirs
        elif kind <= 3:
            for member in range(nodes):
                for _attempt in range(8):
                    if cells[member] == own:
                        cells[member] = theirs if kind == 2 else cells[_neighbour(problem, member, state)]
        else:
            cells[node] = free
            first, count = (
                problem.node_starts[node],
                problem.node_starts[node + 1] - problem.node_starts[node],
            )
            if kind > 4 and count > 0:
                part = problem.node_parts[first + int(_random(state) * count)]
                for one in range(problem.part_starts[part], problem.part_starts[part + 1]):
                    member = problem.part_nodes[one]
                    if cells[member] == own or (kind == 6 and _random(state) < 0.67):
                        cells[member] = free
        node = other if _random(state) < 0.5 else int(_random(state) * nodes)
    for cell in range(problem.slots):
        size[cell] = 0
    for node in range(nodes):
        size[cells[node]] += problem.sizes[node]
        for clash in range(problem.clash_starts[node], problem.clash_starts[node + 1]):
            if cells[problem.clashes[clash]] == cells[node]:
                return False
    empty = 0
    for cell in range(problem.slots):
        empty += size[cell] == 0
        if size[cell] > problem.max_size or 0 < size[cell] < problem.min_size:
            return False
    return not problem.fill_all or empty <= problem.residual


@kernel
def wander(
    problem: Problem,
    plans: Integers,
    values: Floats,
    passes: int,
    heat: float,
    state: Integers,
    families: Integers,
    scores: Floats,
    work: Integers,
) -> None:
    """Shake and settle for about `passes` over the ones, now and then accepting a worse plan.

    The rows of `plans` are the best, the current and a trial plan; `values` has the first two's efficacy.
    A current efficacy of 0 settles the current plan first, unshaken.
    """
    best, current, trial = plans[0], plans[1], plans[2]
    nodes = len(best)
    while passes > 0:
        passes -= 1
        for _attempt in range(30):
            for node in range(nodes):
                trial[node] = current[node]
            if values[1] == 0 or _shake(problem, trial, state, work[0]):
                break
        else:
            continue
        bar = values[1] * (1 + heat * math.log(1 - _random(state)))
        ratio, reached = max(values[1], values[0], 1e-3), -1.0
        while True:
            value = place_parts(problem, trial, ratio, families, scores, work)
            if value <= reached + 1e-12:
                break
            if value >= bar:
                bar = values[1] = value
                for node in range(nodes):
                    current[node] = trial[node]
                    if value > values[0]:
                        best[node] = trial[node]
                values[0] = max(value, values[0])
            stale = abs(value - ratio) > 1e-12 and value >= bar
            ratio = reached = value
            passes -= 1
            if not _place_machines(problem, trial, ratio, families, work) and not stale:
                break
        values[1] = max(values[1], 1e-9)
