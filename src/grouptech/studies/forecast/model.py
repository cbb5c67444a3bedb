"""Everything that is learnt from a log."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import InputError
from grouptech.core.messages import _, ngettext, note
from grouptech.core.running import map_seeded, progress
from grouptech.studies.forecast.inputs.endings import Endings
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.methods.backtest import Cases, fold_moments, run_fold
from grouptech.studies.forecast.methods.blending import Blend, held_out_forecasts, learn_blend
from grouptech.studies.forecast.methods.ensemble import LEAST_FINISHED, LEVELS, MIDDLE, Ensemble, Method
from grouptech.studies.forecast.methods.facts import finishing_hours, within_own_shifts
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.replay import Replay
from grouptech.studies.forecast.methods.scores import Backtest

LEAST_CHANCE = 0.01
_REPLAY_ROUNDS = 6
_REPLAYED_JOBS = 5000
_NEAR_THE_BEST = 1.25


class Forecast(NamedTuple):
    orders: pl.Series
    hours: Floats
    """For each order, the hours left at each of LEVELS."""
    alone: Floats
    """For each order, the hours that it would need with the shop to itself."""


@dataclass(frozen=True)
class Model:
    method: Method
    endings: Endings
    ensemble: Ensemble
    blend: Blend
    backtest: Backtest | None
    trained_until: float

    @classmethod
    def train(cls, traffic: Traffic, endings: Endings, method: Method, seed: int) -> "Model":
        # In the last hours, finishes that cannot be told yet would look like a standstill.
        now, since = traffic.history.now, traffic.history.since
        doubt = min(endings.doubt, (now - since) / 4)
        if method == "replay" and not traffic.routed.any():
            message = _("The shop cannot be replayed: its log shows no usual routes. Add --routings.")
            raise InputError(message, option="method")
        past = traffic.at(now - doubt) if doubt else traffic
        folds = [np.empty(0), *fold_moments(past.history)]
        task = partial(run_fold, past, method)
        (ensemble, _none), *tested = map_seeded(task, folds, seed=seed, label=_("Training and backtesting"))
        methods = _available(traffic, ensemble, method)
        parts = [part for _ensemble, found in tested for part in found]
        cases = Cases.joined(parts) if parts else None
        if cases is None or methods[0] not in cases.by_method:
            _note_short_log(past.history, methods[0])
            return cls(method, endings, ensemble, Blend({methods[0]: 1.0}), None, now)
        methods = [name for name in methods if name in cases.by_method]
        hours = finishing_hours(traffic, replayed="replay" in methods)
        forecasts = held_out_forecasts(cases, methods, hours)
        if method == "auto" and cases.errors(cases.plain).mean() <= cases.errors(forecasts[:, MIDDLE]).mean():
            methods, hours = ["plain"], finishing_hours(traffic, replayed=False)
            forecasts = held_out_forecasts(cases, methods, hours)
        return cls(
            method, endings, ensemble, learn_blend(cases, methods, hours), Backtest.of(cases, forecasts), now
        )

    def forecast(self, traffic: Traffic, replay: Replay | None, seed: int) -> Forecast:
        history = traffic.history
        jobs = history.open_jobs
        replays = replay_count(len(jobs)) if self.blend.weights.get("replay") else 0
        with progress(_("Forecasting the open orders")):
            orders, by_method, earliest = self.ensemble.forecasts(traffic, replay, jobs, replays, seed)
        if replays and not traffic.routed.any():
            note(_("The model replays the shop, but no routes are known now. Add --routings."))
        if self.trained_until > history.now:
            moment = history.clock.text(self.trained_until)
            note(_("The model was trained on a log that ends later, on {moment}.", moment=moment))
        now = np.full(len(orders), history.now)
        clock = finishing_hours(traffic, replayed="replay" in self.blend.weights)
        hours = self.blend.apply(by_method, earliest, now, clock)
        return Forecast(orders, within_own_shifts(traffic, orders, hours), earliest[:, -1])

    @property
    def replay_errors(self) -> tuple[float, float] | None:
        """The mean error of the replay alone in the backtest, and the least of any method; None if not tested."""
        scores = (
            dict(self.backtest.scores.select("method", "mae_hours").drop_nulls().rows())
            if self.backtest
            else {}
        )
        return (scores["replay"], min(scores.values())) if "replay" in scores else None

    @property
    def trusts_replay(self) -> bool:
        errors = self.replay_errors
        return errors is not None and errors[0] <= _NEAR_THE_BEST * errors[1]


def late_chances(hours: Floats, allowed: Floats) -> Floats:
    """From each order's hours at LEVELS and those until its due date; NaN without one."""
    above = np.sum(hours <= allowed[:, None], axis=1)
    rows, upper = np.arange(len(hours)), above.clip(1, len(LEVELS) - 1)
    low, high = hours[rows, upper - 1], hours[rows, upper]
    within = LEVELS[upper - 1] + (LEVELS[1] - LEVELS[0]) * (allowed - low) / np.maximum(high - low, 1e-12)
    within = np.select([above == 0, above == len(LEVELS)], [LEAST_CHANCE, 1 - LEAST_CHANCE], within)
    return np.select([np.isnan(allowed), allowed <= 0], [np.nan, 1.0], 1 - within).round(2)


def replay_count(jobs: int) -> int:
    """Whole rounds of one replication for each level."""
    return len(LEVELS) * min(_REPLAY_ROUNDS, 1 + _REPLAYED_JOBS // (jobs + 1))


def _available(traffic: Traffic, ensemble: Ensemble, method: Method) -> list[str]:
    """The methods to blend, with the one to trust without a backtest first."""
    learnt = (
        "consensus"
        if ensemble.regression
        else "hazard"
        if ensemble.hazard
        else "som-fwfcm-ann"
        if ensemble.network
        else "median"
    )
    if method == "replay":
        return ["replay"]
    return ["replay", learnt] if method == "auto" and traffic.routed.any() else [learnt]


def _note_short_log(history: History, method: str) -> None:
    finished = len(history.lead_times)
    if method == "median" and not finished:
        note(_("No order has finished yet, so the forecasts only assume that orders last as long again."))
    elif method == "median" and finished < LEAST_FINISHED:
        note(
            ngettext(
                "Only {count} order has finished, too few for a model, so the usual time after each operation is used.",
                "Only {count} orders have finished, too few for a model, so the usual time after each operation is used.",
                finished,
            )
        )
    note(_("The log is too short for a backtest, so the forecasts and their ranges are unchecked."))
