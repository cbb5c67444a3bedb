"""The search: annealing at several levels of detail, and crossing of the best groupings."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grouptech.partition.annealing import Solution, anneal
from grouptech.partition.constraints import Constraints
from grouptech.partition.exact import MOST_NODES, solve_exactly
from grouptech.partition.graph import Graph, Integers
from grouptech.partition.level import Level, Scoring
from grouptech.partition.objective import Objective
from grouptech.running import map_seeded, workers

Parents = tuple[Integers, Integers]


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
    labels = largest_first(labels[blocks])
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

    def __call__(self, parents: Parents | None, rng: np.random.Generator) -> Solution:
        level = self.level
        if parents is None:
            # Nodes that must stay apart from others are fenced off, so that no piece holds a clash.
            fences = np.where(np.diff(level.clashes.starts) > 0, np.arange(len(level.sizes)), -1)
            piece = min(self.largest, int(level.sizes.sum()) // max(self.scoring.required, 4)) // 2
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
        if self.scoring.required < count <= 0.85 * nodes and nodes > MOST_NODES:
            member = np.empty(count, np.int64)
            member[pieces] = np.arange(nodes)
            start = None if labels is None else labels[member]
            labels = self._descend(level.merged(pieces), fences[member], start, piece, rng).labels[pieces]
        if labels is None:
            return anneal(
                level, self.scoring, rng.permutation(nodes) % self.scoring.slots, self.sweeps, 1, rng
            )
        return anneal(level, self.scoring, labels, self.sweeps, rng.uniform(0.15, 0.6), rng)


def _evolve(
    level: Level, scoring: Scoring, largest: int, seed: int, effort: float, deadline: float
) -> Integers | None:
    """Breed generations until a few in a row bring nothing better. None if every grouping breaks a limit."""
    nodes = len(level.sizes)
    scale = effort ** (1 / 3)
    # Under size limits most steps are swaps, of which there are far more to try than moves.
    limited = bool(scoring.faults[0].any() or scoring.required)
    sweeps = max(30, int((1200 if limited else 170) * scale * min(1, (200 / nodes) ** 0.4)))
    size = max(2, round((12 if limited else min(8, nodes / 4)) * scale))
    breeder = _Breeder(level, scoring, largest, sweeps)
    rng = np.random.default_rng(seed)
    population: list[Solution] = []
    parents: list[Parents | None] = [None] * size
    improved = 0
    for generation in range(1 + round(7 * scale**2)):
        # Starting threads costs more than a small generation does.
        with workers(1 if nodes * sweeps < 50_000 else None):
            children = map_seeded(breeder, parents, seed=int(rng.integers(2**32)))
        if population and min(child.rank for child in children) < population[0].rank:
            improved = generation
        distinct = {found.rank: found for found in population + children}
        population = [distinct[rank] for rank in sorted(distinct)[:size]]
        if time.monotonic() > deadline or generation >= improved + max(1, round(3 * scale)):
            break
        # Where groupings have become alike, new ones from nothing fill the gaps.
        mates = rng.permutation(len(population))
        parents = [(own.labels, population[mate].labels) for own, mate in zip(population, mates, strict=True)]
        parents += [None] * (size - len(population))
    return None if population[0].faults else population[0].labels


def _release_loners(level: Level, labels: Integers) -> Integers:
    near = level.links.owners
    held = np.bincount(near[labels[near] == labels[level.links.others]], minlength=len(labels)) > 0
    return np.where(held, labels, labels.max() + 1 + np.arange(len(labels)))


def largest_first(labels: Integers) -> Integers:
    """The same groups, numbered from 0 by falling size."""
    _values, first, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    ranks: Integers = np.argsort(np.lexsort((first, -sizes)))[groups]
    return ranks
