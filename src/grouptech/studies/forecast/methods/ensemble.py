"""Every method's forecast in one shape: for each open order, the hours left at each of LEVELS."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from grouptech.core.arrays import Floats, Ints
from grouptech.shop.clock import SECOND
from grouptech.studies.forecast.methods.facts import Facts
from grouptech.studies.forecast.methods.hazard import Hazard
from grouptech.studies.forecast.methods.median import MedianByOperation
from grouptech.studies.forecast.methods.network import Network
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.regression import Regression
from grouptech.studies.forecast.methods.replay.replay import Replay
from grouptech.studies.forecast.methods.snapshots import Snapshots

Method = Literal["auto", "hazard", "replay", "som-fwfcm-ann", "median"]

LEVELS = np.arange(1, 50) / 50
LOW, MIDDLE, HIGH = 4, 24, 44
LEAST_FINISHED = 20
"""With fewer finished jobs, no model is trained."""
_FAR = 1e6


class Forecasts(NamedTuple):
    """For each order, the hours left at each of LEVELS."""

    orders: pl.Series
    by_method: dict[str, Floats]
    earliest: Floats
    """As known facts allow."""


@dataclass(frozen=True)
class Ensemble:
    """What training gives. The replay needs none."""

    usual: MedianByOperation
    lead_times: Floats | None
    """Of the finished orders, at each level."""
    hazard: Hazard | None = None
    regression: Regression | None = None
    network: Network | None = None

    @classmethod
    def fit(cls, traffic: Traffic, method: Method, rng: Generator) -> "Ensemble":
        history = traffic.history
        orders = history.orders.filter(pl.col("finish").is_finite(), pl.col("aside").is_null())
        leads = np.quantile(orders["finish"] - orders["release"], LEVELS) if orders.height else None
        simple = cls(MedianByOperation.fit(traffic, LEVELS), leads)
        if np.count_nonzero(history.lead_times) < LEAST_FINISHED or method in ("replay", "median"):
            return simple
        if method == "som-fwfcm-ann":
            return replace(simple, network=Network.fit(traffic, LEVELS, rng))
        seen = Snapshots.for_training(traffic, rng)
        hazard = Hazard.fit(history, seen, rng)
        regression = Regression.fit(traffic, seen, rng) if hazard and method == "auto" else None
        return replace(simple, hazard=hazard, regression=regression)

    def forecasts(
        self, traffic: Traffic, replay: Replay | None, jobs: Ints, replays: int, seed: int
    ) -> Forecasts:
        """For the orders of some open `jobs`. The shop is played `replays` times."""
        names = traffic.history.jobs["order"].gather(jobs)
        if not len(jobs):
            return Forecasts(names, {"median": np.empty((0, len(LEVELS)))}, np.empty((0, len(LEVELS))))
        facts = Facts(traffic, jobs, replay, LEVELS, seed)
        found = {name: facts.applied(hours) for name, hours in self._learnt(traffic, jobs).items()}
        # The parts of one order are taken as independent, so each draws its levels in another order.
        shuffled = np.random.default_rng(seed).random((len(jobs), len(LEVELS))).argsort(axis=1)
        draws = {name: np.take_along_axis(hours, shuffled, axis=1) for name, hours in found.items()}
        if replays and replay:
            played = replay.hours(jobs, replays, seed)
            otherwise = next(draws[name] for name in ("consensus", "hazard", "median") if name in draws)
            draws["replay"] = np.where(
                np.isnan(played), otherwise.take(np.arange(replays), axis=1, mode="wrap"), played
            )
        owner = owners(names)
        by_method = {
            name: np.quantile(last_part(hours, owner), LEVELS, axis=1, method="weibull").T
            for name, hours in draws.items()
        }
        if "plain" in found:
            by_method["plain"] = last_part(found["plain"], owner)
        return Forecasts(names.unique().sort(), by_method, last_part(facts.earliest, owner))

    def _learnt(self, traffic: Traffic, jobs: Ints) -> dict[str, Floats]:
        """For each job, the hours from now if the weeks to come are like those before."""
        history, moments = traffic.history, traffic.history.moments_seen(jobs)
        seen = Snapshots.of(traffic, self.usual.names, jobs, moments)
        week, start = traffic.shifts.weekly(self.usual.week), moments[:, None]

        def elapsed(working_hours: Floats) -> Floats:
            return week.after(start, working_hours.clip(SECOND, _FAR)) - start

        found = {"median": elapsed(self.usual.predict(traffic, seen, LEVELS))}
        if self.hazard:
            found["hazard"] = self.hazard.predict(seen, LEVELS)
        if self.regression:
            spread = np.sqrt(found["median"].clip(SECOND) * found["hazard"].clip(SECOND))
            found["regression"] = (
                spread * elapsed(self.regression.predict(seen)[:, None]) / spread[:, [MIDDLE]]
            )
            # The three fail in different ways, and a short backtest cannot tell which one will. Two outvote the third.
            found["consensus"] = np.median(list(found.values()), axis=0)
        if self.network:
            found["som-fwfcm-ann"] = elapsed(self.network.predict(traffic, jobs))
        if self.lead_times is not None:
            age = moments - history.facts_of(history.jobs["order"].gather(jobs))["release"].to_numpy()
            found["plain"] = self.lead_times - age[:, None]
        return {
            name: hours.clip(SECOND, _FAR) + (moments - history.now)[:, None] for name, hours in found.items()
        }


def owners(names: pl.Series) -> Ints:
    """For each job, the place of its order among the sorted names."""
    return names.rank("dense").to_numpy().astype(np.int64) - 1


def last_part(hours: Floats, owner: Ints) -> Floats:
    """An order ends with its last part."""
    order = np.argsort(owner, kind="stable")
    return np.fmax.reduceat(hours[order], np.flatnonzero(np.diff(owner[order], prepend=-1)))
