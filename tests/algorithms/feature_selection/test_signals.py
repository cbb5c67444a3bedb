import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import calinski_harabasz_score, pairwise_distances

from grouptech.algorithms.cluster_metrics import calinski_harabasz
from grouptech.algorithms.feature_selection.clustering import place_signals, self_organise
from grouptech.algorithms.feature_selection.pairs import _screen
from grouptech.algorithms.feature_selection.validation import Observations


def arrays(table):
    return table.drop("hours").to_numpy(), table["hours"].to_numpy(), np.zeros(table.width - 1, bool)


def test_cluster_indices_match_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(60, 4)), np.append(rng.integers(4, size=59), 4)
    squares = pairwise_distances(points) ** 2
    assert calinski_harabasz(squares, labels) == pytest.approx(calinski_harabasz_score(points, labels))


def test_signals_are_placed_by_their_correlations(echoes):
    values, target, nominal = arrays(echoes())
    signals = Observations(values, target, nominal).signals()
    expected = 2 * (1 - np.corrcoef(values[:, signals.columns].T) ** 2)
    np.testing.assert_allclose(pairwise_distances(place_signals(signals, 40)) ** 2, expected, atol=1e-3)


def test_the_map_keeps_the_weight_and_the_mean_of_its_points():
    rng = np.random.default_rng(0)
    points, weights = rng.random((400, 2)), rng.random(400)
    nodes, masses = self_organise(points, weights, 6, rng)
    np.testing.assert_allclose(masses @ nodes, weights @ points)
    # 36 even squares would give a mean distance of 0.064.
    assert pairwise_distances(points, nodes).min(axis=1).mean() < 0.07


def test_held_out_predictions_are_those_of_a_ridge_regression(echoes):
    values, target, nominal = arrays(echoes())
    fold = Observations(values, target, nominal).folds()[0]
    known, picks = ~fold.held_out, np.array([0, 7, 13, 20])
    for count in (1, 4):
        inputs = values[:, fold.signals.columns[picks[:count]]]
        inputs = inputs / inputs[known].std(axis=0)
        ridge = Ridge(fold.signals.ridge * known.sum()).fit(inputs[known], target[known])
        expected = ridge.predict(inputs[~known]).clip(target[known].min(), target[known].max())
        np.testing.assert_allclose(fold.predictions(picks)[count], expected, atol=1e-3)


def test_folds_hold_out_each_row_once_and_keep_near_copies_together():
    rng = np.random.default_rng(0)
    orders = rng.permutation(600) // 20
    values = rng.normal(size=(30, 40))[orders] + rng.normal(0, 0.05, (600, 40))
    held = np.array(
        [fold.held_out for fold in Observations(values, values[:, 0], np.zeros(40, bool)).folds()]
    )
    assert (held.sum(axis=0) == 1).all()
    # Dealt at random, every order would be in all five folds.
    assert np.mean([len(set(held.argmax(axis=0)[orders == order])) for order in range(30)]) < 2


def test_the_screen_of_pairs_is_that_of_their_cross_tables():
    rng = np.random.default_rng(0)
    cells = (rng.random((7, 90)) ** 2 * np.arange(1, 8)[:, None]).astype(np.uint8) * np.uint8(2)
    residual = rng.normal(size=90) + 3 * (cells[3] == cells[5])

    def explained(keys):
        return sum(residual[keys == key].sum() ** 2 / (keys == key).sum() for key in set(keys)), len(
            set(keys)
        )

    strengths = _screen(cells, residual)
    for j, k in zip(*np.triu_indices(7, 1), strict=True):
        squares, freedom = np.subtract(
            explained(cells[j] * 100.0 + cells[k]), np.add(explained(cells[j]), explained(cells[k]))
        )
        assert strengths[j, k] == pytest.approx(
            max(max(squares, 0) ** 0.5 - max(freedom + 1, 1) ** 0.5, 0), abs=1e-3
        )
