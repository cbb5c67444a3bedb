"""The search for the best grouping efficacy: several chains of shaking and settling."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grouptech.cells.cuts import Cutter
from grouptech.cells.efficacy import Problem, place_parts, wander
from grouptech.cells.incidence import Floats, Incidence, Integers, starts_of
from grouptech.cells.linkage import tree_of
from grouptech.messages import _
from grouptech.partition import Constraints, Graph, partition
from grouptech.running import check_cancelled, map_seeded, workers

P = {"chains": 6, "passes": 60, "heat": 0.5, "work": 5e7}
_WORK_OF_A_CALL = 2e7
_SMALL = 1500


class Grouping(NamedTuple):
    cells: Integers
    """The cell of each machine."""
    families: Integers
    """The cell of each part."""
    efficacy: float


@dataclass(frozen=True)
class Judge:
    """Gives any placing of the machines its best part families."""

    problem: Problem
    nodes: Integers
    """The node of each machine."""

    @classmethod
    def of(cls, ones: Incidence, rules: Constraints, residual: bool) -> "Judge":
        nodes, sizes, clashes = rules.blocks(ones.machine_count)
        part_nodes = nodes[ones.machine]
        by_node = np.argsort(part_nodes.astype(np.uint16), kind="stable")
        problem = Problem(
            ones.starts,
            part_nodes,
            starts_of(part_nodes, len(sizes)),
            ones.part[by_node],
            sizes,
            clashes.starts,
            clashes.others,
            rules.min_size,
            rules.max_size or ones.machine_count,
            rules.count or len(sizes) + 1,
            rules.count is not None,
            residual,
        )
        return cls(problem, nodes)

    @property
    def work(self) -> int:
        """The cost of one pass."""
        return len(self.problem.part_nodes) + len(self.problem.part_starts) + len(self.nodes)

    def scratch(self) -> tuple[Integers, Floats, Integers]:
        parts = len(self.problem.part_starts) - 1
        return np.zeros(parts, np.int64), np.zeros(parts), np.zeros((3, self.problem.slots), np.int64)

    def worth(self, cells: Integers) -> float:
        return self.grouping(cells, rounds=3).efficacy

    def grouping(self, cells: Integers, ratio: float = 0.3, rounds: int = 20) -> Grouping:
        """For the cell of each node. The efficacy is -1 where there are more cells than parts to fill them."""
        best = Grouping(cells[self.nodes], np.zeros(0, np.int64), -1.0)
        for _round in range(rounds):
            families, scores, work = self.scratch()
            value = place_parts(self.problem, cells, ratio, families, scores, work)
            if value <= best.efficacy:
                break
            best, ratio = Grouping(best.cells, families, value), value
        return best


def best_efficacy(
    ones: Incidence, rules: Constraints, residual: bool, seed: int, time_limit: float | None = None
) -> Integers:
    """The cell of each machine."""
    judge = Judge.of(ones, rules, residual)
    nodes = len(judge.problem.sizes)
    passes = int(min(P["chains"] * P["passes"] * nodes, P["work"] / judge.work)) + 1
    chains = int(np.clip(passes // (P["passes"] * nodes), 2, P["chains"]))
    starts = _starts(ones, rules, judge, chains, seed)
    deadline = time.time() + (time_limit or np.inf)
    with workers(1 if passes * judge.work < 1e6 else None):
        chain = partial(_chain, judge, passes // chains + 1, deadline)
        found = map_seeded(chain, starts, seed=seed, label=_("Searching for cells"))
    value, cells = max(found, key=lambda outcome: outcome[0])
    if value < 0:
        raise rules.unmet(proved=False)
    return cells[judge.nodes]


def _starts(ones: Incidence, rules: Constraints, judge: Judge, chains: int, seed: int) -> list[Integers]:
    """Placings of the nodes that keep the constraints."""
    machines, rng = ones.machine_count, np.random.default_rng(seed)
    most = machines if judge.problem.residual else min(machines, ones.part_count)
    if rules.max_size or rules.min_size > 1 or rules.together or rules.apart or rules.pins:
        alike = np.triu(ones.jaccard - (0 if rules.max_size else 2 * ones.jaccard.mean()), 1)
        labels = partition(Graph.from_matrix(alike), rules, seed=seed, effort=0.05).labels
        if labels.max() >= most:
            labels = partition(
                Graph.from_matrix(alike), replace(rules, count=most), seed=seed, effort=0.05
            ).labels
        cells = np.empty(len(judge.problem.sizes), np.int64)
        cells[judge.nodes] = labels
        return [cells] * chains
    if judge.work > _SMALL and machines > 2:
        tree = tree_of(ones, "average")
        cutter = Cutter(tree.leaves, rules, judge.worth, 16)
        cutter.cut_widest(tree.gaps)
        return [cutter.cells] * chains
    counts = [rules.count or int(rng.integers(most // 4, most // 2 + 1)) or 1 for _chain in range(chains)]
    return [rng.permutation(machines) % count for count in counts]


def _chain(
    judge: Judge, passes: int, deadline: float, start: Integers, rng: np.random.Generator
) -> tuple[float, Integers]:
    plans, values = np.tile(start, (3, 1)), np.array([judge.grouping(start, rounds=2).efficacy, 0.0])
    state, scratch = rng.integers(2**62, size=1), judge.scratch()
    calls = 1 + int(passes * judge.work / _WORK_OF_A_CALL)
    heat = P["heat"] / max(len(judge.problem.part_nodes), 1)
    for _call in range(calls):
        wander(judge.problem, plans, values, passes // calls + 1, heat, state, *scratch)
        check_cancelled()
        if time.time() > deadline:
            break
    return float(values[0]), plans[0]
