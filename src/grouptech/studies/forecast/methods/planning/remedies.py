"""The search for remedies: plausible single actions are screened with few replays, and the best played in full."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grouptech.algorithms.timelines import spans
from grouptech.core.arrays import Floats, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.core.running import map_tasks
from grouptech.shop.clock import DAY, WEEK
from grouptech.shop.working_hours import Hours
from grouptech.studies.forecast.inputs.changes import Change
from grouptech.studies.forecast.methods.ensemble import HIGH, LEVELS
from grouptech.studies.forecast.methods.planning.changed_shop import usual_day
from grouptech.studies.forecast.methods.planning.trials import Outcome, Trials
from grouptech.studies.forecast.methods.replay.replay import Setting
from grouptech.studies.forecast.model import LEAST_CHANCE

_LEAST_TRIED = 100
_FINALISTS = 10
_IN_A_SET = 3
_EVENING = 4.0
_NOTICE = 2.0
"""The working hours that it takes to find people for overtime."""
_WORTHWHILE = 0.05
"""Of an order."""
_DAY_LATE = 0.002
"""What a day less of lateness counts, in orders: it decides between actions that save as many."""


class Remedies(NamedTuple):
    ranked: list[Outcome]
    """Single actions, best first."""
    together: list[Outcome]
    """Of those that need no new machine: the best, and then the same with each further one that adds most."""
    tried: int
    values: Floats | None
    """Each order's, if the ranking is by value."""


def find_remedies(trials: Trials, count: int) -> Remedies:
    if trials.replay is None:
        message = _("The shop cannot be replayed: its log shows no usual routes. Add --routings.")
        raise InputError(message, option="remedies")
    values = _values(trials)
    weights = np.ones(len(trials.due)) if values is None else values / max(values.mean(), 1e-9)
    dated = np.isfinite(trials.due).any()

    def gain(outcome: Outcome) -> float:
        if not dated:
            return outcome.days_gained.mean
        return outcome.late_saved(weights).mean + _DAY_LATE * outcome.late_days_saved

    def played(plans: Sequence[Sequence[Change]], samples: int | None = None) -> list[Outcome]:
        outcomes = map_tasks(
            lambda plan: trials.outcome(plan, samples), plans, label=_("Trying remedies"), local=True
        )
        return sorted(outcomes, key=gain, reverse=True)

    trials.outcome([])  # The replays that all comparisons share are played once, before the threads begin.
    actions = _plausible(trials, trials.replay.queued, weights)[: max(count, _LEAST_TRIED)]
    ranked = played([[action] for action in actions], len(LEVELS))
    # The luckiest in the screening fall back when they are played in full, so others come up and need their turn.
    while rough := [one for one in ranked[:_FINALISTS] if one.after.shape[1] < trials.samples]:
        settled = [one for one in ranked if not any(one is other for other in rough)]
        ranked = sorted([*played([one.changes for one in rough]), *settled], key=gain, reverse=True)
    ranked = [outcome for outcome in ranked if gain(outcome) >= _WORTHWHILE]
    at_hand = [outcome for outcome in ranked if outcome.changes[0].action != "add-machine"]
    together = at_hand[:1]
    while 0 < len(together) < min(_IN_A_SET, count):
        chosen = together[-1].changes
        others = [other.changes[0] for other in at_hand[: 2 * _FINALISTS]]
        plans = [[*chosen, other] for other in others if other not in chosen]
        best = played([outcome.changes for outcome in played(plans, len(LEVELS))[:2]])
        if not best or gain(best[0]) < gain(together[-1]) + 2 * _WORTHWHILE:
            break
        together.append(best[0])
    return Remedies(ranked[:count], together, len(actions), values)


def _values(trials: Trials) -> Floats | None:
    value = trials.facts["value"]
    if not (value > 0).any():
        return None
    if value.has_nulls():
        names = listing(trials.forecast.orders.filter(value.is_null()))
        note(_("Orders without a value count with the middle one: {names}.", names=names))
    return value.fill_null(value.median()).clip(0).to_numpy()


def _plausible(trials: Trials, setting: Setting, weights: Floats) -> list[Change]:
    """The kinds take turns, each with its likeliest first, so that a cut keeps the best of all."""
    jobs, tasks, now = setting.scenario.jobs, setting.scenario.plant.tasks, trials.now
    traffic, orders, count = trials.traffic, trials.forecast.orders, len(setting.jobs)
    job, task = spans(jobs.task[:count], jobs.stop[:count])
    order = trials.owner[np.searchsorted(trials.jobs, setting.jobs)][job]
    station, hours = tasks.station[task], tasks.hours[task].clip(0) * ~traffic.outside[tasks.station[task]]
    load = np.bincount(station, hours, len(traffic.names)) / traffic.copies
    # An order is at stake as far as it may be late, and could be in time with no queue.
    can_make_it = np.where(now + trials.forecast.alone <= trials.due, 1, 0.05)
    stake = weights * (trials.chances * can_make_it if np.isfinite(trials.due).any() else 1.0)
    stake = np.nan_to_num(stake) * (np.bincount(order, hours, len(orders)) > 0)
    pressure = load * np.bincount(station, stake[order], len(load))
    machines = _likeliest(pressure)
    slack = np.nan_to_num(trials.due - now - trials.forecast.hours[:, HIGH]) / 2
    blocking = np.bincount(order, hours * pressure[station], len(orders)) * (slack > DAY)
    kinds = [
        [*_overtime(None, traffic.shifts.shop, now)] if machines else [],
        [
            Change("expedite", now, order=orders[row])
            for row in _likeliest(stake * (trials.chances != LEAST_CHANCE))
        ],
        [Change("add-machine", now, resource=traffic.names[number]) for number in machines],
        [
            c
            for number in machines
            for c in _overtime(traffic.names[number], traffic.stations[number].hours, now)
        ],
        [Change("hold", now, (now + slack[row]) // DAY * DAY, orders[row]) for row in _likeliest(blocking)],
    ]
    shares = (1, 3, 1, 2, 0.5)
    turns = [place / share for kind, share in zip(kinds, shares, strict=True) for place in range(len(kind))]
    every = [change for kind in kinds for change in kind]
    return [every[place] for place in np.argsort(turns, kind="stable")]


def _likeliest(scores: Floats | Ints) -> list[int]:
    places: list[int] = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)].tolist()
    return places


def _overtime(resource: str | None, hours: Hours, now: float) -> Iterator[Change]:
    """A usual day's shifts on the next day off, and a longer evening: the first that there is time to arrange."""
    now = float(hours.after(now, _NOTICE))
    opens, closes = usual_day(hours, now)
    days = (now // DAY + np.arange(1, 8)) * DAY
    for day in days[hours.worked(days + DAY) - hours.worked(days) < 1][: min(len(opens), 1)]:
        yield Change("overtime", _quarter(day + opens[0]), _quarter(day + closes[-1]), resource=resource)
    ends, gaps = hours.closes[:-1], hours.opens[1:] - hours.closes[:-1]
    for end in ends[(ends >= now) & (ends < now + WEEK) & (gaps > _EVENING)][:1]:
        yield Change("overtime", max(_quarter(end), now), _quarter(end) + _EVENING, resource=resource)


def _quarter(moment: float) -> float:
    return round(moment * 4) / 4
