"""The paper's pipeline: shop-state features, selected by SOM-FWFCM, into a small network."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from grouptech.forecast.clock import SECOND, Flags, Floats, Ints
from grouptech.forecast.shop import Shop
from grouptech.forecast.shop_state import ShopState
from grouptech.forecast.snapshots import NOMINAL, Vocabulary, describe, draw_snapshots, route_features
from grouptech.running import check_cancelled

_SNAPSHOTS = 6000
_MOST_FEATURES = 69
_COMMON_OPERATIONS = 30
_HIDDEN = 64
_DROPOUT = 0.2
_L2 = 1e-3
_EPOCHS = 40
_BATCH = 128
_RATE = 2e-3
_WEIGHTS = ("inner", "inner_bias", "outer", "outer_bias")


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units, on standardised features."""

    ARRAYS: ClassVar = (*_WEIGHTS, "centre", "scale", "target", "ratios", "losses")

    features: list[str]
    names: Vocabulary
    arrays: dict[str, Floats]
    """`target` is the mean of the hours left; `ratios` are actual over predicted hours on held-out orders, at
    each level; `losses` has the RMSE in hours on training and held-out orders after each epoch."""

    @classmethod
    def fit(cls, shop: Shop, levels: Floats, rng: Generator) -> "Network | None":
        from grouptech.forecast.selection.choosing import choose_features

        history, names = shop.history, Vocabulary.of(shop.history)
        jobs, moments = draw_snapshots(history, _SNAPSHOTS, rng)
        # As in the paper, only finished orders teach the network.
        finished = np.isfinite(history.finishes[jobs])
        jobs, moments = jobs[finished], moments[finished]
        if len(distinct := np.unique(jobs)) < 10:
            return None
        hours, held_out = history.finishes[jobs] - moments, np.isin(jobs, rng.permutation(distinct)[::5])
        known = _candidates(shop, names, jobs, moments)
        table = np.array(list(known.values())).T
        count = min(_MOST_FEATURES, max(len(known) // 2, 1))
        seed = int(rng.integers(2**31))
        chosen = choose_features(table[~held_out], hours[~held_out], count, seed, method="som-fwfcm").selected
        table = table[:, chosen]
        present = np.ma.masked_invalid(table)
        arrays = {
            "centre": present.mean(axis=0).filled(0),
            "scale": present.std(axis=0).filled(1) + 1e-9,
            "target": np.array([hours.mean()]),
        }
        arrays |= _trained(_standardised(table, arrays), hours / hours.mean(), held_out, rng)
        arrays["losses"] *= hours.mean()
        arrays["ratios"] = np.quantile(hours[held_out] / _hours(table[held_out], arrays), levels)
        return cls([list(known)[column] for column in chosen], names, arrays)

    def predict(self, shop: Shop, jobs: Ints) -> Floats:
        moments = shop.history.moments_seen(jobs)
        known = _candidates(shop, self.names, jobs, moments) if len(jobs) else {}
        table = np.array([known.get(name, np.zeros(len(jobs))) for name in self.features]).T
        hours: Floats = np.outer(_hours(table, self.arrays), self.arrays["ratios"])
        return np.maximum(hours + (moments - shop.history.now)[:, None], SECOND)


def _candidates(shop: Shop, names: Vocabulary, jobs: Ints, moments: Floats) -> dict[str, Floats]:
    own, state = describe(shop.history, names, jobs, moments), ShopState(shop)
    known = {name: values for name, values in own.items() if name not in NOMINAL}
    for code, name in enumerate(names.operation[:_COMMON_OPERATIONS]):
        known[f"after {name}"] = (own["last operation"] == code).astype(float)
    seen = np.minimum(moments, shop.history.now)
    return known | route_features(shop, jobs, moments) | state.of_stations(seen) | state.of_parts(jobs, seen)


def _standardised(table: Floats, arrays: dict[str, Floats]) -> Floats:
    inputs: Floats = np.nan_to_num((table - arrays["centre"]) / arrays["scale"]).clip(-4, 4)
    return inputs


def _hours(table: Floats, arrays: dict[str, Floats]) -> Floats:
    hours: Floats = np.maximum(_outputs(_standardised(table, arrays), arrays), 0.05) * arrays["target"]
    return hours


def _outputs(inputs: Floats, net: dict[str, Floats]) -> Floats:
    outputs: Floats = (
        np.maximum(inputs @ net["inner"] + net["inner_bias"], 0) @ net["outer"] + net["outer_bias"]
    )
    return outputs


def _trained(inputs: Floats, targets: Floats, held_out: Flags, rng: Generator) -> dict[str, Floats]:
    """Adam on RMSE plus an L2 term. The weights are those of the best epoch on the held-out orders."""
    net = {
        "inner": rng.normal(0, inputs.shape[1] ** -0.5, (inputs.shape[1], _HIDDEN)),
        "inner_bias": np.zeros(_HIDDEN),
        "outer": rng.normal(0, 0.1 * _HIDDEN**-0.5, _HIDDEN),
        "outer_bias": np.ones(1),
    }
    mean, square = ({name: np.zeros_like(values) for name, values in net.items()} for _moment in range(2))
    training, step, losses, epochs = np.flatnonzero(~held_out), 0, [], []
    for _epoch in range(_EPOCHS):
        check_cancelled()
        for rows in np.array_split(rng.permutation(training), len(training) // _BATCH + 1):
            step += 1
            for name, gradient in gradients(inputs[rows], targets[rows], net, _kept(len(rows), rng)).items():
                mean[name] += 0.1 * (gradient - mean[name])
                square[name] += 0.001 * (gradient**2 - square[name])
                spread = np.sqrt(square[name] / (1 - 0.999**step)) + 1e-8
                net[name] = net[name] - _RATE * mean[name] / (1 - 0.9**step) / spread
        errors = (_outputs(inputs, net) - targets) ** 2
        losses.append([np.sqrt(errors[side].mean()) for side in (~held_out, held_out)])
        epochs.append(dict(net))
    curve = np.array(losses)
    return epochs[int(np.argmin(curve[:, 1]))] | {"losses": curve}


def _kept(rows: int, rng: Generator) -> Floats:
    return (rng.random((rows, _HIDDEN)) >= _DROPOUT) / (1 - _DROPOUT)


def gradients(inputs: Floats, targets: Floats, net: dict[str, Floats], kept: Floats) -> dict[str, Floats]:
    """Of RMSE + L2 / 2 * (the squared weights), with each hidden unit scaled by `kept`."""
    hidden = np.maximum(inputs @ net["inner"] + net["inner_bias"], 0) * kept
    errors = hidden @ net["outer"] + net["outer_bias"] - targets
    slope = errors / (len(errors) * np.sqrt(np.mean(errors**2)) + 1e-12)
    back = np.outer(slope, net["outer"]) * kept * (hidden > 0)
    return {
        "inner": inputs.T @ back + _L2 * net["inner"],
        "inner_bias": back.sum(axis=0),
        "outer": hidden.T @ slope + _L2 * net["outer"],
        "outer_bias": slope.sum(keepdims=True),
    }
