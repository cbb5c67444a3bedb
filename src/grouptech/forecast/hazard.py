"""A discrete-time hazard model: the chance that a job finishes in each coming period, if it has not yet.

An open job still tells that it outlasted every period so far, so the model is not biased towards short orders.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from grouptech.errors import InputError
from grouptech.forecast.clock import SECOND, WEEK, Flags, Floats, Ints
from grouptech.forecast.shop import Shop
from grouptech.forecast.snapshots import NOMINAL, Vocabulary, describe, draw_snapshots, route_features
from grouptech.forecast.timelines import spans
from grouptech.messages import _
from grouptech.running import check_cancelled, thread_count

P = {
    "bins": 32,
    "keep": 0.3,
    "per_job": 12,
    "most": 50000,
    "lr": 0.1,
    "leaves": 24,
    "leaf": 3.0,
    "ff": 0.7,
    "l2": 10,
    "rounds": 300,
    "half": 0.25,
    "moment": 1,
    "cat": 30,
    "xt": False,
    "drop": [],
    "least": 8000,
    "pat": 15,
    "refit": 0,
    "mode": 0,
    "mcg": 100,
    "path": 0,
}
_AGEING = ("age", "idle", "in operation", "overdue")
_SLOTS = 168


@dataclass(frozen=True)
class Hazard:
    trees: str
    """LightGBM's text format."""
    features: list[str]
    names: Vocabulary
    edges: Floats
    """Of the periods, in hours from the moment of the forecast."""
    rhythm: Floats
    """For each hour of the week, how common finishes are in it; 1 on average."""

    @classmethod
    def fit(cls, shop: Shop, rng: Generator) -> "Hazard":
        history, names = shop.history, Vocabulary.of(shop.history)
        finish = history.jobs["finish"].fill_null(np.inf).to_numpy()
        span = history.now - history.since
        half_life = max(span * P["half"], 3 * float(np.median(history.lead_times)), SECOND)
        count = int(np.clip(P["per_job"] * len(finish), P["least"], P["most"]))
        jobs, moments = draw_snapshots(history, count, rng, half_life)
        left, watched = finish[jobs] - moments, history.now - moments
        edges, rhythm = _edges(left, watched), _rhythm(finish[np.isfinite(finish)])
        # A period counts only if all of it has passed, whatever happened in it.
        last, passed = np.searchsorted(edges, left) - 1, np.searchsorted(edges, watched, "right") - 1
        owner, period = spans(np.zeros(len(jobs), np.int64), np.minimum(last + 1, passed))
        ended = period == last[owner]
        kept = ended | (rng.random(len(owner)) < P["keep"])
        owner, period, ended = owner[kept], period[kept], ended[kept]
        known = _known(shop, names, jobs, moments)
        features = [
            name
            for name, values in known.items()
            if np.nanmax(values, initial=-np.inf) > np.nanmin(values, initial=np.inf)
            and not any(name.startswith(d) for d in P["drop"])
        ]
        rows, base = _rows(known, features, owner, period, moments, edges, rhythm)
        held_out = (rng.permutation(len(finish)) % 5 == 0)[jobs[owner]]
        nominal = [number for number, name in enumerate(features) if name in NOMINAL]
        trees = _train(rows, ended, base, held_out, nominal, count / len(np.unique(jobs)), rng)
        return cls(trees, features, names, edges, rhythm)

    def predict(self, shop: Shop, jobs: Ints, levels: Floats) -> Floats:
        """For each job, the hours within which it finishes with each chance in `levels`."""
        history, periods = shop.history, len(self.edges) - 1
        if not len(jobs):
            return np.empty((0, len(levels)))
        booster = _lightgbm().Booster(model_str=self.trees)
        moments = history.moments_seen(jobs)
        known = _known(shop, self.names, jobs, moments)
        hours = np.empty((len(jobs), len(levels)))
        for chunk in np.array_split(np.arange(len(jobs)), len(jobs) // 500 + 1):
            check_cancelled()
            owner, period = np.repeat(chunk, periods), np.tile(np.arange(periods), len(chunk))
            rows, base = _rows(known, self.features, owner, period, moments, self.edges, self.rhythm)
            odds = (
                booster.predict(rows, raw_score=True, num_threads=thread_count()) + base + np.log(P["keep"])
            )
            risks = np.logaddexp(0, odds).reshape(len(chunk), periods)
            hours[chunk] = self._quantiles(np.maximum(risks, 1e-9), moments[chunk], levels)
        return np.clip(hours - history.now, SECOND, history.horizon)

    def _quantiles(self, risks: Floats, moments: Floats, levels: Floats) -> Floats:
        """Moments from each period's cumulative hazard. Past the last period, the last few's rate goes on."""
        clock = _rhythm_clock(self.rhythm, moments[:, None] + self.edges)
        total = np.hstack([np.zeros((len(risks), 1)), np.cumsum(risks, axis=1)])
        back = max(len(self.edges) - 4, 0)
        rate = (total[:, -1] - total[:, back]) / (clock[:, -1] - clock[:, back])
        wanted = -np.log1p(-levels)
        readings = np.array([np.interp(wanted, *pair) for pair in zip(total, clock, strict=True)]).reshape(
            len(risks), -1
        )
        readings += np.maximum(wanted - total[:, -1:], 0) / rate[:, None]
        weeks, rest = np.divmod(readings, WEEK)
        found: Floats = weeks * WEEK + np.interp(
            rest, np.append(0, np.cumsum(self.rhythm)), np.arange(_SLOTS + 1)
        )
        return found


def _known(shop: Shop, names: Vocabulary, jobs: Ints, moments: Floats) -> dict[str, Floats]:
    known = describe(shop.history, names, jobs, moments) | route_features(shop, jobs, moments)
    if P["moment"]:
        known["date"] = moments
    return known


def _edges(left: Floats, watched: Floats) -> Floats:
    """Periods with about as many finishes each, and longer ones for the tail."""
    seen = left[np.isfinite(left)]
    edges = np.quantile(seen, np.append(np.linspace(0, 0.95, P["bins"] - 2)[1:], [0.97, 0.985, 0.995]))
    longest = float(np.quantile(np.minimum(left, watched), 0.998))
    return np.unique(
        np.concatenate([[0], np.maximum(edges, SECOND), [longest] if longest > 1.2 * edges[-1] else []])
    )


def _rhythm(finishes: Floats) -> Floats:
    counts = (
        np.bincount((finishes[-5000:] % WEEK).astype(np.int64), minlength=_SLOTS).reshape(7, 24).astype(float)
    )
    if np.ptp(finishes) < 2 * WEEK:
        return np.ones(_SLOTS)
    # Each hour leans on its weekday's and its hour of the day's totals.
    smooth = np.outer(counts.sum(axis=1) + 0.5, counts.sum(axis=0) + 0.5).ravel()
    mixed = counts.ravel() + 1000 * smooth / smooth.sum() + 0.02 * (len(finishes[-5000:]) + 1000) / _SLOTS
    rhythm: Floats = mixed / mixed.mean()
    return rhythm


def _rhythm_clock(rhythm: Floats, moments: Floats) -> Floats:
    """A clock that runs fast at the times of week when jobs finish."""
    weeks, rest = np.divmod(moments, WEEK)
    readings: Floats = weeks * WEEK + np.interp(rest, np.arange(_SLOTS + 1), np.append(0, np.cumsum(rhythm)))
    return readings


def _rows(
    known: dict[str, Floats],
    features: list[str],
    owner: Ints,
    period: Ints,
    moments: Floats,
    edges: Floats,
    rhythm: Floats,
) -> tuple[Any, Floats]:
    """One row for each job and period, and the log-odds that the period's length alone would give."""
    begins, ends, moment = edges[period], edges[period + 1], moments[owner]
    opening, closing, at_forecast = (_rhythm_clock(rhythm, moment + ahead) for ahead in (begins, ends, 0))
    lead = (opening + closing) / 2 - at_forecast
    middle = (begins + ends) / 2
    extra = [middle, lead, closing - opening]
    extra += [known[name][owner] + middle for name in _AGEING if name in features]
    if P["mode"] == 1:
        extra += [known[name][owner] + ends for name in _AGEING[:2] if name in features]
    extra += [
        lead / (known[name][owner] + 1e-3)
        for name in ("work and queues ahead", "work left")
        if name in features and name in known
    ]
    rows = np.empty((len(owner), len(features) + len(extra)), np.float32, order="F")
    for number, name in enumerate(features):
        rows[:, number] = known[name][owner] if name in known else np.nan
    rows[:, len(features) :] = np.array(extra).T
    widths = np.diff(edges)
    usual = np.log(1.5 / (len(widths) - period + 1) / P["keep"])
    return rows, usual + np.log((closing - opening) / widths[period] + 1e-9)


def _train(
    rows: Any, ended: Flags, base: Floats, held_out: Flags, nominal: list[int], repeats: float, rng: Generator
) -> str:
    lightgbm = _lightgbm()
    settings = {
        "objective": "binary",
        "learning_rate": P["lr"],
        "num_leaves": P["leaves"],
        # Snapshots of one job share its finish, so a leaf must hold several jobs' worth of them.
        "min_sum_hessian_in_leaf": P["leaf"] * repeats,
        "lambda_l2": P["l2"] * repeats,
        "feature_fraction": P["ff"],
        "cat_smooth": P["cat"] * repeats,
        "min_data_per_group": int(P["mcg"]),
        "extra_trees": P["xt"],
        "max_bin": 127,
        "max_delta_step": 3,
        "deterministic": True,
        "force_row_wise": True,
        "num_threads": 1,
        "seed": int(rng.integers(2**31)),
        "verbose": -1,
    }
    every = lightgbm.Dataset(
        rows, ended, init_score=base, categorical_feature=nominal, params=settings
    ).construct()
    train, test = (every.subset(np.flatnonzero(side)) for side in (~held_out, held_out))
    watch = [lightgbm.early_stopping(P["pat"], verbose=False), lambda _round: check_cancelled()]
    if P["refit"] == 2:
        return str(lightgbm.train(settings, every, P["rounds"]).model_to_string())
    booster = lightgbm.train(settings, train, P["rounds"], valid_sets=[test], callbacks=watch)
    if P["refit"]:
        booster = lightgbm.train(settings, every, int(booster.best_iteration * 1.1))
    return str(booster.model_to_string())


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError:
        message = _(
            "LightGBM needs the system's OpenMP library. Run `brew install libomp` on macOS or "
            "`apt install libgomp1` on Linux, or use --method replay or --method median."
        )
        raise InputError(message, option="method") from None
    return lightgbm
