import subprocess
import sys
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from grouptech import InputError
from grouptech.algorithms.partition import Constraints, Graph, Objective, find_names, partition, search
from grouptech.core.running import workers


@cache
def every_grouping(nodes):
    groupings = [[0]]
    for _node in range(1, nodes):
        groupings = [[*labels, group] for labels in groupings for group in range(max(labels) + 2)]
    return np.array(groupings)


def random_matrix(rng, nodes, density=0.4, low=1):
    upper = np.triu(rng.integers(low, 10, (nodes, nodes)) * (rng.random((nodes, nodes)) < density), 1)
    return (upper + upper.T).astype(float)


def graph_of(matrix):
    return Graph.from_matrix(np.triu(matrix))


def scores(matrix, groupings, goal):
    same = groupings[:, :, None] == groupings[:, None, :]
    if goal == "coordination":
        return (same * matrix * (len(matrix) - same.sum(axis=2, keepdims=True))).sum(axis=(1, 2)) / 2
    if goal == "modularity":
        strengths = matrix.clip(0).sum(axis=1)
        matrix = matrix - np.outer(strengths, strengths) / strengths.sum()
    return (same * matrix).sum(axis=(1, 2)) / 2


def objective(goal, graph):
    goals = {"coordination": Objective.coordination(graph.nodes), "modularity": Objective.modularity(graph)}
    return goals.get(goal, Objective())


def allowed(groupings, rules):
    same = groupings[:, :, None] == groupings[:, None, :]
    sizes = same @ (np.ones(groupings.shape[1]) if rules.sizes is None else np.array(rules.sizes))
    fine = (sizes.min(axis=1) >= rules.min_size) & (sizes.max(axis=1) <= (rules.max_size or np.inf))
    if rules.count:
        fine &= groupings.max(axis=1) + 1 == rules.count
    for lists, wanted in ((rules.together, True), (rules.apart, False)):
        for first, second in (pair for group in lists for pair in combinations(group, 2)):
            fine &= same[:, first, second] == wanted
    for first, second in combinations(rules.pins, 2):
        fine &= same[:, first, second] == (rules.pins[first] == rules.pins[second])
    return fine


def random_rules(rng, nodes):
    def maybe(value, otherwise):
        return value if rng.random() < 0.4 else otherwise

    def some(count):
        return rng.choice(nodes, count, replace=False).tolist()

    return Constraints(
        min_size=maybe(int(rng.integers(2, 4)), 1),
        max_size=maybe(int(rng.integers(3, 7)), None),
        count=maybe(int(rng.integers(1, 5)), None),
        together=maybe([some(2)], []),
        apart=maybe([some(3), some(2)], []),
        pins=maybe(dict(zip(some(3), "AAB", strict=True)), {}),
        sizes=maybe(rng.integers(1, 3, nodes).tolist(), None),
    )


@pytest.mark.parametrize("solver", ["exact", "annealing"])
@pytest.mark.parametrize("goal", ["cut", "coordination", "modularity"])
def test_equals_brute_force_under_any_constraints(solver, goal, monkeypatch):
    if solver == "annealing":
        monkeypatch.setattr(search, "MOST_NODES", 0)
    groupings, refused = every_grouping(8), 0
    for seed in range(50):
        rng = np.random.default_rng(seed)
        matrix, rules = random_matrix(rng, 8, low=-3 if seed % 3 == 0 else 1), random_rules(rng, 8)
        if goal == "coordination":
            rules = Constraints(**vars(rules) | {"sizes": None})
        graph, possible = graph_of(matrix), groupings[allowed(groupings, rules)]
        if not len(possible):
            refused += 1
            with pytest.raises(InputError, match="--"):
                partition(graph, rules, objective(goal, graph))
            continue
        found = partition(graph, rules, objective(goal, graph), seed=seed)
        assert found.proved == (solver == "exact")
        assert allowed(found.labels[None], rules)[0], seed
        best = scores(matrix, possible, goal).max()
        assert scores(matrix, found.labels[None], goal)[0] == pytest.approx(best), seed
    assert 0 < refused < 25


@pytest.mark.parametrize("seed", range(6))
def test_annealing_reaches_the_proved_cut_of_twelve_nodes(seed, monkeypatch):
    graph, rules = (
        graph_of(random_matrix(np.random.default_rng(seed), 12)),
        Constraints(max_size=3 + seed % 4),
    )
    proved = partition(graph, rules)
    monkeypatch.setattr(search, "MOST_NODES", 0)
    assert graph.cut(partition(graph, rules).labels) == graph.cut(proved.labels)


@pytest.mark.parametrize("goal", ["cut", "coordination", "modularity"])
def test_pulls_are_the_gain_over_standing_alone(goal):
    rng = np.random.default_rng(1)
    matrix, labels = random_matrix(rng, 15, low=-2), rng.integers(4, size=15)
    graph = graph_of(matrix)
    goal_ = objective(goal, graph)
    assert goal_.score(graph, labels) == pytest.approx(scores(matrix, labels[None], goal)[0])
    for node, group, pull in zip(*goal_.pulls(graph, labels), strict=True):
        moved = np.array([labels, labels])
        moved[:, node] = group, 99
        there, alone = scores(matrix, moved, goal)
        assert pull == pytest.approx(there - alone)


def planted(groups, size, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(groups * size) % groups
    chance = np.where(labels[:, None] == labels, 0.7, 1 / len(labels))
    return Graph.from_matrix(np.triu(rng.random(chance.shape) < chance, 1)), labels


@pytest.mark.parametrize("rules", [Constraints(max_size=10), Constraints(min_size=10, max_size=10)])
def test_planted_groups_are_matched_at_their_size_limit(rules):
    graph, labels = planted(30, 10)
    found = partition(graph, rules).labels
    assert np.bincount(found).max() == 10
    assert graph.cut(found) <= graph.cut(labels)


def test_threads_and_units_do_not_change_the_result():
    graph, _labels = planted(12, 10)
    rules = Constraints(max_size=7)
    with workers(1):
        alone = partition(graph, rules, seed=3, effort=0.2).labels
    with workers(2):
        scaled = partition(graph._replace(weights=graph.weights * 2.0**40), rules, seed=3, effort=0.2).labels
    assert alone.tolist() == scaled.tolist()


@pytest.mark.parametrize("nodes", [0, 1, 5, 40])
def test_nodes_without_links_stay_alone(nodes):
    assert partition(Graph.from_pairs(nodes, [], [], [])).labels.tolist() == list(range(nodes))


def test_pins_name_their_groups():
    graph = Graph.from_pairs(4, [0, 2], [1, 3], 1)
    found = partition(graph, Constraints.parse("abcd", pins={"a": "North", "d": "South"}))
    assert [found.pinned[label] for label in found.labels] == ["North", "North", "South", "South"]


def test_merging_and_selecting_equal_dense_arithmetic():
    rng = np.random.default_rng(0)
    matrix, labels = random_matrix(rng, 30, low=-4), rng.integers(-1, 5, 30)

    def dense(graph):
        square = np.zeros((graph.nodes, graph.nodes))
        square[graph.owners, graph.others] = graph.weights
        return square

    members = (labels[:, None] == np.arange(5)).astype(float)
    assert (dense(graph_of(matrix).merged(labels, 5)) == members.T @ matrix @ members * (1 - np.eye(5))).all()
    chosen = np.array([7, 3, 20, 11])
    assert (dense(graph_of(matrix).among(chosen)) == matrix[np.ix_(chosen, chosen)]).all()


def test_names_are_found_despite_case_and_their_own_commas():
    known = ["Ropes, hoisting", "Ropes", "车床", "Saw"]
    assert find_names(["ropes, hoisting,saw", "Ropes，车床"], known, "together") == [[0, 3], [1, 2]]
    with pytest.raises(InputError, match=r'"Sow".*Saw'):
        find_names(["Sow"], known, "together")


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"together": ["a,b", "b,c"], "apart": ["a,c"]}, "--apart separates a, c, but --together"),
        ({"together": ["a,b,c"], "max_size": 2}, r"\(a, b, c\).*--max-size 2"),
        ({"apart": ["a,b,c"], "count": 2}, "needs 3 groups"),
        ({"count": 2, "max_size": 2}, "5 items cannot be grouped"),
        ({"apart": ["a,b", "b,c", "c,a"], "count": 2}, "cannot all hold"),
        ({"together": ["a"]}, "two or more"),
    ],
)
def test_contradictions_are_named(demands, message):
    with pytest.raises(InputError, match=message):
        partition(Graph.from_pairs(5, [0], [1], 1), Constraints.parse("abcde", **demands))


def test_a_small_problem_does_not_import_numba():
    code = (
        "import sys; from grouptech.algorithms.partition import *;"
        "partition(Graph.from_pairs(12, [0, 1], [1, 2], 1), Constraints(max_size=2));"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
