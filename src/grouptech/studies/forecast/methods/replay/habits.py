"""What the routings leave out: moves, idle gaps, outside lead times, rework, and who goes first."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import Level, rows_by_group, spans
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.clock import DAY, SECOND
from grouptech.shop.simulation.floor import Tasks
from grouptech.studies.forecast.inputs.history import highest_so_far
from grouptech.studies.forecast.methods.observed.traffic import Traffic, remembered
from grouptech.studies.forecast.methods.replay.standing import Standing, hidden_standing

Rule = Literal["first_in", "priority", "due", "oldest", "shortest", "standing"]

_RECENT = 2000
_HANDOVER = 2 / 60
_NOTHING = np.zeros(1)


@dataclass(frozen=True)
class Habits:
    """Lists have one entry for each station, and hold working hours as they were seen."""

    moves: list[Floats]
    """From the last step until a free machine starts. For an outside station, its whole lead time."""
    gaps: list[Floats]
    """From the end of one job until the next one in the queue starts."""
    rule: Rule
    ranks: Floats
    """For each job: a lower rank goes first."""
    standing: Standing | None


@remembered
def observed_habits(traffic: Traffic) -> Habits:
    visits = traffic.visits.with_columns(skipped=_skipped_outside(traffic))
    station, skipped = visits["station"].to_numpy(), visits["skipped"].to_numpy()
    ready, start, end = (visits[name].to_numpy() for name in ("ready", "start", "end"))
    came, began = traffic.worked(station, ready), traffic.worked(station, start)
    ended = np.where(np.isfinite(end), began + visits["work"].to_numpy(), np.inf)
    moves, gaps, queues = [], [], []
    free, unreported = np.full(len(station), -np.inf), _unreported_work(traffic)
    unmanned = _waited_for_an_operator(traffic, station, start, end)
    for number, rows in enumerate(rows_by_group(station, len(traffic.names))):
        rows = rows[np.lexsort((ready[rows], ended[rows], began[rows]))]
        copies = traffic.copies[number]
        free[rows[copies:]] = np.sort(ended[rows])[:-copies]
        # A job that came before the record is whole may have waited for work that the log does not hold.
        rows = rows[(skipped[rows] < 0) & (ready[rows] >= traffic.history.since)]
        manned = rows[~unmanned[rows]]
        lags = (began - came)[manned[came[manned] > free[manned]]] if len(rows) else _NOTHING
        moves.append(_pool(lags))
        # Only a job that had surely arrived shows how long the machine dawdles.
        slack = float(np.quantile(moves[-1], 0.9))
        queued = manned[came[manned] + slack <= free[manned]]
        idle = np.maximum(began[queued] - free[queued], 0)
        # What looks like dawdling may have been work on dead jobs that nobody reported.
        gaps.append(
            _pool(idle * max(1 - unreported[number] * len(queued) / max(len(rows) * idle.sum(), SECOND), 0))
        )
        queues.append((rows[:0] if traffic.outside[number] else rows, slack))
    for number in np.flatnonzero(traffic.outside).tolist():
        logged = (end - ready)[(station == number) & np.isfinite(end) & (ready >= traffic.history.since)]
        # An outside step without reports is the pause before the next one, where that did not have to queue.
        after = (skipped == number) & (ready >= traffic.history.since)
        prompt = after & (began > free + SECOND)
        pauses = (start - ready)[prompt if prompt.sum() >= 5 else after]
        moves[number] = np.sort((logged if len(logged) >= len(pauses) else pauses)[-_RECENT:])
    if not len(traffic.history.lead_times):
        # An export of open orders only hides the work that kept them waiting.
        moves = [pool if outside else _NOTHING for pool, outside in zip(moves, traffic.outside, strict=True)]
        gaps = [_NOTHING] * len(gaps)
    return Habits(moves, gaps, *_queue_rule(traffic, queues, came, began))


def _waited_for_an_operator(traffic: Traffic, station: Ints, start: Floats, end: Floats) -> Flags:
    """The visits that began just after their whole crew was busy. The replay makes those waits by itself."""
    stations, crews = traffic.staffing
    attended, found = np.array([each.attended for each in stations])[station], np.zeros(len(station), bool)
    for crew in crews:
        rows = np.flatnonzero(np.isin(station, crew.stations))
        one, moment = np.zeros(len(rows), np.int64), start[rows]
        people = sum(
            count * (hours.worked(moment + SECOND) > hours.worked(moment)) for count, hours in crew.shifts
        )
        found[rows] = Level(one, moment, end[rows], attended[rows]).at(one, moment - _HANDOVER) > people - 1
    return found


def _unreported_work(traffic: Traffic) -> Floats:
    """For each station, the expected hours of the steps that dead jobs never reported."""
    history = traffic.history
    last = traffic.waits.filter(pl.col("job").is_last_distinct())
    dead = last.filter(history.jobs["aside"] == "dead", pl.col("step") >= 0, pl.col("begin") >= history.since)
    jobs = dead["job"].to_numpy()
    owner, steps = spans(dead["step"].to_numpy(), traffic.stop[jobs])
    return np.bincount(
        traffic.step_station[steps], traffic.run_times.expected(jobs[owner], steps), len(traffic.names)
    ).astype(float)


def _pool(hours: Floats) -> Floats:
    return np.sort(hours[-_RECENT:]) if len(hours) else _NOTHING


def _skipped_outside(traffic: Traffic) -> Ints:
    """For each visit, the outside station that the job passed unreported on its way there, or -1."""
    job, step = traffic.visits["job"].to_numpy(), traffic.visits["step"].to_numpy()
    before = np.append(traffic.step_station, -1)[np.where(step > traffic.first[job], step - 1, -1)]
    reported = (np.roll(job, 1) == job) & (np.roll(step, 1) >= step - 1)
    return np.where((before >= 0) & traffic.outside[before] & ~reported, before, -1)


def _queue_rule(
    traffic: Traffic, queues: list[tuple[Ints, float]], came: Floats, began: Floats
) -> tuple[Rule, Floats, Standing | None]:
    """The rule that best explains which of two waiting jobs was started first."""
    jobs, job, step = (
        traffic.history.jobs,
        traffic.visits["job"].to_numpy(),
        traffic.visits["step"].to_numpy(),
    )
    pairs = []
    for rows, slack in queues:
        both_waited = (came[rows[1:]] + slack < began[rows[:-1]]) & (began[rows[1:]] > began[rows[:-1]])
        pairs.append(np.stack([rows[:-1], rows[1:]])[:, both_waited][:, -_RECENT:])
    first, second = np.concatenate(pairs, axis=1)
    allowance = (pl.col("due") - pl.col("release")).median()
    ranks: dict[Rule, Floats] = {
        "first_in": np.zeros(jobs.height),
        "priority": _priority_ranks(jobs, job, began - came),
        "due": jobs.select(pl.coalesce("due", pl.col("release") + allowance, 0.0)).to_series().to_numpy(),
        "oldest": jobs["release"].to_numpy(),
        "shortest": np.zeros(jobs.height),
    }
    keys = {rule: rank[job] for rule, rank in ranks.items()}
    keys["shortest"][step >= 0] = traffic.run_times.expected(job[step >= 0], step[step >= 0])
    in_turn = came[first] <= came[second] + SECOND
    misses = {
        rule: np.sum(np.where(key[first] == key[second], ~in_turn, key[first] > key[second]))
        for rule, key in keys.items()
    }
    best, out_of_turn = min(ranks, key=lambda rule: misses[rule]), misses["first_in"]
    unexplained = misses[best] > max(5, 0.4 * out_of_turn, 0.02 * len(first))
    if unexplained and (standing := hidden_standing(traffic)):
        return "standing", standing.chances.argmax(axis=1).astype(float), standing
    # Jobs that arrive about together start in any order, so a rule must clearly beat first-in first-out.
    rule: Rule = best if out_of_turn - misses[best] > max(5, 0.2 * out_of_turn) else "first_in"
    return rule, ranks[rule], None


def _priority_ranks(jobs: pl.DataFrame, job: Ints, waited: Floats) -> Floats:
    """Whether 1 or "rush" is the highest shows in how long each priority waits."""
    numbers = jobs["priority"].cast(pl.Float64, strict=False)
    if numbers.count() == jobs.height and numbers.is_finite().all() and len(job):
        places = numbers.rank().to_numpy()
        in_order: Floats = places * np.sign(np.sum((places[job] - places[job].mean()) * waited))
        return in_order
    codes = jobs["priority"].rank("dense").fill_null(0).to_numpy()
    visits = np.bincount(codes[job], minlength=codes.max() + 1)
    totals = np.bincount(codes[job], np.minimum(waited, 30 * DAY), len(visits))
    means = np.where(visits > 0, totals / np.maximum(visits, 1), totals.sum() / max(len(job), 1))
    ranks: Floats = means[codes]
    return ranks


def detours(traffic: Traffic) -> tuple[Tasks, list[Ints], Floats]:
    """Rework and other runs outside the routing, as they followed regular visits.

    Returns their stations and hours; for each station the (first, stop) rows of the detours that began there;
    and the chance of one after a visit to it.
    """
    begun = highest_so_far(traffic.visits, pl.col("regular")) > 0
    visits = traffic.visits.filter(pl.col("end").is_finite(), begun)
    regular, station = visits["regular"].to_numpy(), visits["station"].to_numpy()
    extra_before = np.append(0, np.cumsum(~regular))
    heads = np.flatnonzero(regular)
    bounds = np.stack([extra_before[heads], extra_before[np.append(heads, len(regular))[1:]]], axis=1)
    seen = [bounds[rows[-_RECENT:]] for rows in rows_by_group(station[heads], len(traffic.names))]
    taken = [rows[rows[:, 1] > rows[:, 0]] for rows in seen]
    chances = np.array([len(some) / (len(every) + 1) for some, every in zip(taken, seen, strict=True)])
    hours = np.where(
        traffic.outside[station], (visits["end"] - visits["ready"]).to_numpy(), visits["work"].to_numpy()
    )
    return Tasks(station[~regular], hours[~regular]), taken, chances
