"""How long each step really takes: standard times, corrected by what the log shows."""

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import rows_by_group
from grouptech.core.arrays import Floats, Ints
from grouptech.studies.forecast.inputs.history import History

_SHORTEST = 1e-3
_ENOUGH = 20
_RECENT = 2000
# With no run to go by, actual times are taken to lie within about a quarter of the standard.
_ASSUMED_RATIOS = np.exp(np.linspace(-0.35, 0.35, 21))


class RunTimes:
    """Expected hours are (a + b * standard hours) for each station, times a factor for each step."""

    def __init__(self, history: History, visits: pl.DataFrame, step_station: Ints, stations: int) -> None:
        quantity = pl.col("quantity").replace(0, None)
        usual = pl.coalesce(quantity, quantity.median().over("part"), quantity.median(), 1.0)
        self._quantity = history.jobs.select(usual).to_series().to_numpy()
        time, stated = pl.col("time"), pl.col("time").is_not_null() | pl.col("setup").is_not_null()
        steps = history.routings.select(
            pl.col("setup").fill_null(0),
            # Where no time is stated, only its growth with the quantity matters: the fit gives it a scale.
            time=pl.when(stated)
            .then(time.fill_null(0))
            .otherwise(pl.coalesce(time.mean().over("station"), 1 / np.median(self._quantity))),
        )
        self._setup, self._time = steps["setup"].to_numpy(), steps["time"].to_numpy()
        self._station = step_station
        whole = visits.filter(
            "regular",
            pl.col("end").is_between(history.since, history.now),
            pl.col("share").fill_null(1) >= 0.9,
        ).sort("end", maintain_order=True)
        job, step, work = (whole[name].to_numpy() for name in ("job", "step", "work"))
        standard, groups = (
            self.standard(self._quantity[job], step),
            rows_by_group(step_station[step], stations),
        )
        overall = work.sum() / standard.sum() if len(work) >= 5 else 1.0
        lines = [_line(standard[rows[-_RECENT:]], work[rows[-_RECENT:]], overall) for rows in groups]
        self._intercept, self._slope = np.array(lines).T
        self._factor = np.ones(len(step_station))
        self._factor = _step_factors(step, work / self.expected(job, step), len(step_station))
        ratios = work / self.expected(job, step)
        shared = ratios[-_RECENT:] if len(ratios) >= _ENOUGH else np.append(ratios, _ASSUMED_RATIOS)
        self.ratios = [
            np.sort(ratios[rows[-_RECENT:]] if len(rows) >= _ENOUGH else shared) for rows in groups
        ]
        """For each station, sorted: actual over expected hours."""

    def expected(self, jobs: Ints, steps: Ints) -> Floats:
        return self._fitted(self._quantity[jobs], steps)

    def of_lot(self, quantity: float, largest: float, steps: Ints) -> Floats:
        """Beyond the `largest` lot that was seen, the fit says nothing: there, hours grow as the standard does."""
        seen = min(quantity, largest)
        hours: Floats = (
            self._fitted(seen, steps) * self.standard(quantity, steps) / self.standard(seen, steps)
        )
        return hours

    def _fitted(self, quantity: Floats | float, steps: Ints) -> Floats:
        station = self._station[steps]
        hours = (
            self._intercept[station] + self._slope[station] * self.standard(quantity, steps)
        ) * self._factor[steps]
        expected: Floats = np.maximum(hours, _SHORTEST)
        return expected

    def standard(self, quantity: Floats | float, steps: Ints) -> Floats:
        hours: Floats = np.maximum(self._setup[steps] + self._time[steps] * quantity, _SHORTEST)
        return hours


def _line(standard: Floats, work: Floats, overall: float) -> tuple[float, float]:
    """Intercept and slope, neither below zero, with errors that grow with the job."""
    if len(work) < _ENOUGH:
        ratio = work.sum() / standard.sum() if len(work) else overall
        return 0.0, (len(work) * ratio + overall) / (len(work) + 1)
    weights = 1 / (standard + 0.25 * np.median(standard)) ** 2
    x, y = np.average(standard, weights=weights), np.average(work, weights=weights)
    spread = np.average((standard - x) ** 2, weights=weights)
    slope = (
        np.average((standard - x) * (work - y), weights=weights) / spread if spread > 1e-6 * x * x else y / x
    )
    slope = np.clip(slope, 0, y / x)
    return float(y - slope * x), float(slope)


def _step_factors(step: Ints, ratios: Floats, steps: int) -> Floats:
    """Each step's own ratio, trusted as far as steps differ by more than chance (Efron and Morris 1973)."""
    counts = np.bincount(step, minlength=steps)
    seen = np.count_nonzero(counts)
    if len(step) - seen < 5 or seen < 2:
        return np.ones(steps)
    logs = np.log(np.clip(ratios, 0.02, 50))
    logs -= logs.mean()
    means = np.bincount(step, logs, steps) / np.maximum(counts, 1)
    within = np.sum((logs - means[step]) ** 2) / (len(step) - seen)
    between = max(np.mean(logs**2) - within, 0)
    factors: Floats = np.exp(means * counts * between / (counts * between + within + 1e-12))
    return factors
