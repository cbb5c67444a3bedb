"""Rolling-origin evaluation (Tashman 2000): train on what was known at past moments, forecast, and see what happened."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.methods.ensemble import LEAST_FINISHED, LEVELS, MIDDLE, Ensemble, Method
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.replay import Replay

_MOST_ORDERS = 1000
_NUMBERS = ("fold", "moment", "actual", "watched", "plain", "earliest")


@dataclass(frozen=True)
class Cases:
    """One entry for each order that was open at a past moment. Hours count from that moment."""

    orders: pl.Series
    fold: Floats
    """When the models were trained."""
    moment: Floats
    actual: Floats
    """Infinite for an order that has not finished."""
    watched: Floats
    """Until the end of the log, or the last report of an order that was set aside."""
    plain: Floats
    """The median lead time of the orders finished by then, less the order's age."""
    earliest: Floats
    by_method: dict[str, Floats]

    @classmethod
    def joined(cls, parts: list["Cases"]) -> "Cases":
        """A method that was not available at some moment counts with the simple forecast there."""
        methods = dict.fromkeys(name for part in parts for name in part.by_method)
        by_method = {
            name: np.concatenate([part.by_method.get(name, part.by_method["median"]) for part in parts])
            for name in methods
        }
        numbers = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _NUMBERS}
        return cls(pl.concat([part.orders for part in parts]), **numbers, by_method=by_method)

    def only(self, keep: Flags) -> "Cases":
        numbers = {name: getattr(self, name)[keep] for name in _NUMBERS}
        by_method = {name: hours[keep] for name, hours in self.by_method.items()}
        return Cases(self.orders.filter(keep), **numbers, by_method=by_method)

    def errors(self, forecast: Floats) -> Floats:
        """As far as the log can show them. Methods are compared on these, since finished orders alone favour short dates."""
        errors: Floats = np.abs(np.minimum(forecast, self.watched) - np.minimum(self.actual, self.watched))
        return errors

    @property
    def rounds(self) -> Ints:
        """For each case, the number of its moment."""
        return np.unique(self.moment, return_inverse=True)[1]


def fold_moments(history: History) -> list[Floats]:
    """The moments of each fold, which trains at its first. None if the log is too short."""
    finishes = history.ends[history.ends >= history.since]
    if len(finishes) < 1.5 * LEAST_FINISHED:
        return []
    span, lead = history.now - history.since, history.mean_lead_time
    # Far enough back for many different orders, and no further, since shops change.
    reach = max(12 * lead, history.now - finishes[-min(len(finishes), 1000)])
    first = max(history.now - min(reach, 0.6 * span), finishes[LEAST_FINISHED])
    last = history.now - min(lead, (history.now - first) / 4)
    folds = 2 if _is_large(history) else 3
    return np.split(np.linspace(first, last, folds * folds), folds) if first < last else []


def _is_large(history: History) -> bool:
    """Each moment gives so many cases that fewer moments and replays tell as much."""
    return len(history.open_jobs) > _MOST_ORDERS


def run_fold(whole: Traffic, method: Method, moments: Floats, rng: Generator) -> tuple[Ensemble, list[Cases]]:
    """Train at the first moment and forecast at each. Without moments, only train, on all of the history."""
    traffic = whole.at(moments[0]) if len(moments) else whole
    ensemble, found = Ensemble.fit(traffic, method, rng), []
    for moment in moments:
        traffic = traffic if moment == moments[0] else whole.at(moment)
        if len(jobs := _some_open_jobs(traffic.history, rng)):
            replays = (method in ("auto", "replay")) * len(LEVELS) // (2 if _is_large(whole.history) else 1)
            orders, by_method, earliest = ensemble.forecasts(
                traffic, Replay.of(traffic), jobs, replays, int(rng.integers(2**31))
            )
            outcome = whole.history.facts_of(orders)
            left, aside = outcome["finish"].to_numpy() - moment, outcome["aside"].is_not_null().to_numpy()
            actual = np.where(aside, np.inf, left)
            watched = np.minimum(np.where(aside, left, np.inf), whole.history.now - moment)
            fold, made = np.full(len(orders), moments[0]), np.full(len(orders), moment)
            usual = 0 if ensemble.lead_times is None else ensemble.lead_times[MIDDLE]
            plain = np.maximum(outcome["release"].to_numpy() + usual - moment, 0)
            found.append(Cases(orders, fold, made, actual, watched, plain, earliest, by_method))
    return ensemble, found


def _some_open_jobs(history: History, rng: Generator) -> Ints:
    orders = history.jobs["order"].gather(history.open_jobs).rank("dense").to_numpy()
    chosen = rng.permutation(int(orders.max(initial=0)) + 1) <= _MOST_ORDERS
    jobs: Ints = history.open_jobs[chosen[orders]]
    return jobs
