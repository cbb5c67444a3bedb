"""Independent replications with a deleted warm-up, as long and as many as the shop turns out to need."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled, map_tasks
from grouptech.shop.cell_plan import Plan
from grouptech.shop.clock import WEEK
from grouptech.shop.incidence import totals
from grouptech.studies.simulate.inputs.model import Model
from grouptech.studies.simulate.inputs.shifts import CYCLE, CYCLES
from grouptech.studies.simulate.methods.outcome import Estimate, Outcome, Trial
from grouptech.studies.simulate.methods.replication import (
    Details,
    Run,
    Sample,
    family_count,
    release,
    replicate,
)
from grouptech.studies.simulate.methods.setting import Setting

PRECISION = 0.015
_BUDGET = 40e6
"""The most operations that a setting is played for, at the usual precision."""
_FEWEST, _MOST = 10, 2000
_SHORTEST, _LONGEST = 20e3, 3e6
"""The operations of one replication."""
_MOST_LOTS = 500e3
"""In one replication, which then needs about 120 MB."""
_WARM_UPS = 8
"""In the length of a run."""
_FAMILY_SLACK = 3
"""How much wider than the shop's interval a family's may be."""

_Results = list[list[tuple[Sample, Details]]]


def play_plans(
    model: Model, plans: Sequence[Plan | None], families: Ints, seed: int = 0, precision: float = PRECISION
) -> list[Outcome]:
    """None is today's shop, in which the copies of each machine are one pool."""
    return play_settings([Setting.of(model, plan, families) for plan in plans], 1.0, seed, precision)


def play_settings(settings: Sequence[Setting], demand: float, seed: int, precision: float) -> list[Outcome]:
    """All get the same lots and the same draws. `precision` is the interval's half-width, as a share of the mean."""
    trials = [Trial.of(setting, demand) for setting in settings]
    pace = demand * max(setting.rates[setting.task_routes].sum() for setting in settings)
    budget = _BUDGET * min(PRECISION / precision, 3) ** 2
    longest = min(max(budget / _FEWEST / pace, 10 * max(map(_passage, settings))), _LONGEST / pace)
    longest = min(longest, _MOST_LOTS / (demand * settings[0].rates.sum()))
    longest = min(longest, CYCLE * (CYCLES - 1) * 0.7) if settings[0].model.shifts else longest
    stretch = 1
    while True:
        wanted = stretch * max(map(_warm_up, trials))
        whole = min(max(wanted * (1 + _WARM_UPS), stretch * _SHORTEST / pace), longest)
        warm_up = min(max(wanted, whole / 50), whole / 3)
        run = Run(warm_up, whole - warm_up)
        _require_room(trials, run)
        results = _replicated(trials, run, seed, range(_FEWEST))
        outcomes = _outcomes(trials, run, results, settled=warm_up > wanted / 2)
        growth = [_growth(outcome) for outcome in outcomes]
        if max(growth) > 0.05 and whole < longest:
            stretch *= 4
        elif max(growth) > 0.3:
            worst, stretch = int(np.argmax(growth)), 1
            trials[worst] = _with_worst_queue_full(outcomes[worst])
        else:
            break
    most = int(np.clip(budget / (whole * pace), _FEWEST, _MOST))
    while len(results) < most and (excess := max(map(_spread, outcomes)) / precision) > 1:
        count = min(most, int(len(results) * min(1.1 * excess**2, 4)) + 2)
        results += _replicated(trials, run, seed, range(len(results), count))
        outcomes = _outcomes(trials, run, results, settled=outcomes[0].settled)
    return [
        replace(outcome, settled=False) if grew > 0.05 else outcome
        for outcome, grew in zip(outcomes, growth, strict=True)
    ]


def _warm_up(trial: Trial) -> float:
    """Three relaxation times of the slowest queue, as heavy traffic gives them, and two passages."""
    setting, assumed = trial.setting, trial.setting.model.assumptions
    hours, rates = setting.tasks.hours + setting.setups, setting.rates[setting.task_routes]
    work = setting.by_station(rates * hours).clip(1e-300)
    # The variance of the work that arrives, for each hour of it.
    spread = (
        setting.by_station(rates * hours**2) / work * (assumed.run_cv**2 + max(assumed.arrival_cv, 1) ** 2)
    )
    spread += (
        2 * (1 - setting.uptime) * assumed.repair_hours / setting.model.pace[setting.plan.stations.machine]
    )
    loads = setting.loads.copy()
    for crew, load in zip(setting.staffing.crews, setting.crew_loads, strict=True):
        loads[list(crew.stations)] = loads[list(crew.stations)].clip(load)
    idle = np.where(trial.stuck, np.inf, 1 - loads * trial.demand)
    relaxation = (loads * trial.demand * spread / setting.capacity / idle**2).max()
    return float(3 * relaxation + 2 * _passage(setting) + WEEK * (setting.model.shifts is not None))


def _passage(setting: Setting) -> float:
    """The calendar hours that 99 lots in 100 need without queues."""
    tasks = setting.tasks
    share = np.append(setting.capacity / setting.plan.stations.copies, 1).clip(1e-3)[tasks.station]
    hours = totals(setting.task_routes, (tasks.hours + tasks.setup + tasks.move) / share, len(setting.rates))
    return float(np.quantile(hours, 0.99, weights=setting.rates, method="inverted_cdf"))


def _require_room(trials: list[Trial], run: Run) -> None:
    passage = max(_passage(trial.setting) for trial in trials)
    if passage > run.warm_up:
        problem = _(
            "Lots need up to {days:,.0f} days even without queues, which is too long to simulate at this demand. "
            "Check the time unit, the lot sizes and the period.",
            days=passage / 24,
        )
        raise InputError(problem, option="time_unit")


def _replicated(trials: list[Trial], run: Run, seed: int, numbers: range) -> _Results:
    played = [(trial.setting, trial.floor, trial.blocked) for trial in trials]

    def one(number: int) -> list[tuple[Sample, Details]]:
        lots = release(trials[0].setting, trials[0].demand, run, np.random.default_rng([seed, number]))
        results = []
        for setting, floor, blocked in played:
            check_cancelled()
            results.append(replicate(setting, floor, lots, blocked))
        return results

    return map_tasks(one, numbers, label=_("Simulating the shop"), local=True)


def _outcomes(trials: list[Trial], run: Run, results: _Results, *, settled: bool) -> list[Outcome]:
    outcomes = []
    for trial, own in zip(trials, zip(*results, strict=True), strict=True):
        samples, details = zip(*own, strict=True)
        by_part, lead_times, families, played = zip(*details, strict=True)
        joined = Details(
            reduce(np.add, by_part), np.concatenate(lead_times), np.concatenate(families), sum(played)
        )
        outcomes.append(
            Outcome(trial, run, Sample._make(map(np.array, zip(*samples, strict=True))), joined, settled)
        )
    return outcomes


def _growth(outcome: Outcome) -> float:
    """How much longer lead times are in the second half of a run, if that is beyond doubt."""
    first, second = outcome.samples.halves.T
    rise = Estimate.of(second - first)
    return rise.mean / max(first.mean(), 1e-300) if rise.mean > 1.5 * rise.half else 0.0


def _with_worst_queue_full(outcome: Outcome) -> Trial:
    """A machine that waits for its operator can fall behind although neither has a load of 100%."""
    trial = outcome.trial
    worst = int(np.argmax(outcome.samples.wait.sum(axis=0) * ~trial.stuck))
    crews = np.array([worst in crew.stations for crew in trial.setting.staffing.crews], bool)
    station = (np.arange(len(trial.stuck)) == worst) & ~crews.any()
    return replace(trial, full_stations=trial.full_stations | station, full_crews=trial.full_crews | crews)


def _spread(outcome: Outcome) -> float:
    """The widest of the lead times' intervals, as a share of its mean."""
    families = [outcome.lead_time_of(family) for family in range(family_count(outcome.setting))]
    shares = [half / mean / _FAMILY_SLACK for mean, half in families if mean > 0]
    mean, half = outcome.lead_time
    return max([half / mean if mean > 0 else 0, *shares])
