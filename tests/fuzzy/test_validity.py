from itertools import combinations

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs

from grouptech import FuzzyCMeans
from grouptech.fuzzy import INDICES, class_distances, fuzzy_cmeans, sweep_counts, validity_indices


@pytest.mark.parametrize("seed", range(3))
def test_iris_gives_the_reference_values(seed):
    points = load_iris().data
    model = FuzzyCMeans(3, random_state=seed).fit(points)
    assert model.objective_ == pytest.approx(60.505711, abs=1e-6)
    assert model.validity(points) == {
        "partition_coefficient": pytest.approx(0.783397, abs=1e-6),
        "partition_entropy": pytest.approx(0.395492, abs=1e-6),
        "xie_beni": pytest.approx(0.136908, abs=1e-6),
        "fukuyama_sugeno": pytest.approx(-444.5639, abs=1e-4),
        "kwon": pytest.approx(21.957698, abs=1e-5),
        "chen_linkens": pytest.approx(0.801544, abs=1e-6),
    }


def test_chen_linkens_equals_its_sum_over_pairs():
    points = np.random.default_rng(0).random((80, 2))
    partition = fuzzy_cmeans(points, 6)
    overlap = np.mean([np.minimum(a, b).mean() for a, b in combinations(partition.membership.T, 2)])
    expected = partition.membership.max(axis=1).mean() - overlap
    assert validity_indices(points, partition)["chen_linkens"] == pytest.approx(expected)


def test_class_distances_of_two_pairs():
    points = [[0, 1], [0, -1], [30, 2], [30, -2]]
    assert class_distances(points, fuzzy_cmeans(points, 2)) == pytest.approx((1.5, 30), rel=1e-3)


def test_every_index_finds_four_plain_blobs():
    points = make_blobs(200, centers=[[0, 0], [15, 0], [0, 15], [15, 15]], random_state=0)[0]
    sweep = sweep_counts(points)
    assert sweep.counts == list(range(2, 15))
    assert {name: sweep.best(name).count for name in INDICES} == dict.fromkeys(INDICES, 4)


def test_equal_points_give_no_nan():
    points = np.ones((9, 2))
    assert not np.isnan(list(validity_indices(points, fuzzy_cmeans(points, 3)).values())).any()
