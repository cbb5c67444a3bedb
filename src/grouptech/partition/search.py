"""The search: annealing at several levels of detail, and crossing of the best groupings."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grouptech.partition.annealing import Solution, anneal
from grouptech.partition.constraints import Constraints
from grouptech.partition.exact import MOST_NODES, solve_exactly
from grouptech.partition.graph import Graph, Integers
from grouptech.partition.level import Level, Scoring
from grouptech.partition.objective import Objective
from grouptech.running import map_seeded, workers


class Partition(NamedTuple):
    labels: Integers
    """The group of each node, from 0, largest group first."""
    proved: bool
    """No grouping is better."""
    pinned: dict[int, str]
    """The names that pins give to groups."""


def partition(
    graph: Graph,
    constraints: Constraints | None = None,
    objective: Objective | None = None,
    *,
    seed: int = 0,
    effort: float = 1,
    time_limit: float | None = None,
) -> Partition:
    """The best grouping found that meets the constraints, or an `InputError` that names them.

    Up to 12 nodes the answer is exact. Above that, the work is about proportional to `effort`: 0.05 suits
    a sweep over many size limits. `time_limit` stops the search after that many seconds, once it has an
    answer. A negative weight pushes two nodes apart. A node with no link inside its group is left alone,
    unless a constraint needs it there.
    """
    rules, goal = constraints or Constraints(), objective or Objective()
    if graph.nodes == 0:
        return Partition(np.zeros(0, np.int64), True, {})
    blocks, sizes, clashes = rules.blocks(graph.nodes)
    count = len(sizes)
    # Weights and worth are scaled to about 1, so that temperatures and fines need no unit.
    unit = float(np.abs(graph.weights).max(initial=0)) or 1
    links = graph._replace(weights=graph.weights / unit)
    masses = np.zeros(count) if goal.masses is None else np.bincount(blocks, goal.masses) / np.sqrt(unit)
    level = Level(links.merged(blocks, count), clashes, sizes, links.inside(blocks, count), masses)
    scoring = _scoring(rules, goal, sizes)

    proved = count <= MOST_NODES
    if proved:
        labels = solve_exactly(level, scoring, rules.count)
    else:
        deadline = time.monotonic() + (time_limit or np.inf)
        labels = _evolve(level, scoring, rules.max_size or int(sizes.sum()), seed, effort, deadline)
    if labels is None:
        raise rules.unmet(proved)
    if rules.count is None and rules.min_size == 1:
        labels = _release_loners(level, labels)
    labels = _largest_first(labels[blocks])
    return Partition(labels, proved, {int(labels[node]): name for node, name in rules.pins.items()})


def _scoring(rules: Constraints, goal: Objective, sizes: Integers) -> Scoring:
    total = int(sizes.sum())
    size, largest = np.arange(total + 1.0), rules.max_size or total
    short = np.maximum(rules.min_size - size, 0)
    faults = np.maximum(size - largest, 0) + np.stack([np.minimum(short, size), short])
    worth = np.ones(total + 1) if goal.worth is None else goal.worth / (goal.worth.max() or 1)
    # Without groups that must be filled, the last few nodes could be stranded in one that is too small.
    required = rules.count or (-(-total // largest) if rules.min_size > 1 else 0)
    return Scoring(worth, faults, required, rules.count or min(len(sizes), total // rules.min_size))


@dataclass(frozen=True)
class _Breeder:
    """Makes one grouping, from nothing or from two parents."""

    level: Level
    scoring: Scoring
    largest: int
    sweeps: int

    def __call__(self, parents: tuple[Integers, Integers] | None, rng: np.random.Generator) -> Solution:
        level = self.level
        if parents is None:
            # Nodes that must stay apart from others are fenced off, so that no piece holds a clash.
            fences = np.where(np.diff(level.clashes.starts) > 0, np.arange(len(level.sizes)), -1)
            piece = (
                min(self.largest, int(level.sizes.sum()) // max(self.scoring.required, P["k"])) // P["div"]
            )
            return self._descend(level, fences, None, piece, rng)
        first, second = parents
        return self._descend(level, first * len(first) + second, first, self.largest, rng)

    def _descend(
        self, level: Level, fences: Integers, labels: Integers | None, piece: int, rng: np.random.Generator
    ) -> Solution:
        """Solve a coarser level first, where whole pieces move at once; then settle the nodes of this one."""
        nodes = len(fences)
        pieces = level.gather(fences, piece, rng)
        count = int(pieces.max()) + 1
        if self.scoring.required < count <= 0.85 * nodes and nodes > P["stop"]:
            member = np.empty(count, np.int64)
            member[pieces] = np.arange(nodes)
            start = None if labels is None else labels[member]
            labels = self._descend(level.merged(pieces), fences[member], start, piece, rng).labels[pieces]
        if labels is None:
            return anneal(
                level, self.scoring, rng.permutation(nodes) % self.scoring.slots, self.sweeps, 1, rng
            )
        return anneal(level, self.scoring, labels, self.sweeps, rng.uniform(P["h0"], P["h1"]), rng)


P = dict(k=4, div=2, stop=16, h0=0.2, h1=0.8, pop=6, gen=3, sweeps=300, tight=8)


def _evolve(
    level: Level, scoring: Scoring, largest: int, seed: int, effort: float, deadline: float
) -> Integers | None:
    nodes = len(level.sizes)
    limited = bool(scoring.faults[0].any() or scoring.required)
    root = effort ** (1 / 3)
    sweeps = max(30, int(P["sweeps"] * root * (P["tight"] if limited else 1) * min(1, (200 / nodes) ** 0.4)))
    size, generations = max(1, round(P["pop"] * root)), max(1, round(P["gen"] * root))
    breeder = _Breeder(level, scoring, largest, sweeps)
    rng = np.random.default_rng(seed)
    population: list[Solution] = []
    tasks: list[tuple[Integers, Integers] | None] = [None] * size
    for _generation in range(generations + 1):
        with workers(1 if nodes * sweeps < 100_000 else None):
            children = map_seeded(breeder, tasks, seed=int(rng.integers(2**32)))
        distinct = {(found.faults, round(found.score, 9)): found for found in population + children}
        population = sorted(distinct.values(), key=lambda found: found.rank)[:size]
        if time.monotonic() > deadline:
            break
        mates = rng.permutation(size) % len(population)
        tasks = [
            (population[i % len(population)].labels, population[mate].labels) for i, mate in enumerate(mates)
        ]
    return None if population[0].faults else population[0].labels


def _release_loners(level: Level, labels: Integers) -> Integers:
    near = level.links.owners
    held = np.bincount(near[labels[near] == labels[level.links.others]], minlength=len(labels)) > 0
    return np.where(held, labels, labels.max() + 1 + np.arange(len(labels)))


def _largest_first(labels: Integers) -> Integers:
    _values, first, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    ranks: Integers = np.argsort(np.lexsort((first, -sizes)))[groups]
    return ranks
