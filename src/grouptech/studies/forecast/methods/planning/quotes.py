"""Dates for enquiries. Each is played alone among the open orders, with the draws of the forecast."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _
from grouptech.core.running import map_tasks
from grouptech.shop.clock import DAY, SECOND, WEEK, YEAR
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.scenario import Scenario, simulate
from grouptech.studies.forecast.inputs.enquiries import Asked
from grouptech.studies.forecast.inputs.routes import route_bounds
from grouptech.studies.forecast.methods.blending import Blend
from grouptech.studies.forecast.methods.ensemble import LEVELS
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.planning.promises import days_end, first_day_that_holds
from grouptech.studies.forecast.methods.planning.trials import Outcome, Trials
from grouptech.studies.forecast.methods.replay.replay import Replay, as_tasks
from grouptech.studies.forecast.model import Model

KEPT = (0.5, 0.8, 0.95)
_SETTLED = 12 * WEEK
"""By then, today's queues say nothing more about a lead time."""
_LONGEST_WAIT = 26 * WEEK
"""Beyond the finish of an order that goes first everywhere, a date that holds is looked for no further."""
_MOST_WORK = 20 * YEAR


class Quote(NamedTuple):
    lines: pl.DataFrame
    dates: Floats
    """The moments that are kept as often as KEPT once their day is the due date. NaN where none is."""
    on_time: float
    """The chance of the wanted date; NaN without one."""
    latest_release: float
    """For the wanted date to be kept 8 times in 10. NaN if that cannot be, or none is wanted."""
    work: float
    outcome: Outcome | None
    """For the open orders. None if the enquiry cannot be replayed."""


class _Lot(NamedTuple):
    """One line of an enquiry. `steps` is empty if its part has no route."""

    steps: Ints
    hours: Floats
    work: float
    learnt: dict[str, Floats]
    """By method, the working hours from release to finish at each level."""


def quote_all(trials: Trials, enquiries: pl.DataFrame, asked: Asked) -> list[Quote]:
    usual = _usual_lots(trials, enquiries["made_as"].unique(maintain_order=True))
    lots = {}
    for line in enquiries.iter_rows(named=True):
        if isinstance(lot := _lot(trials, line, usual[line["made_as"]]), str):
            asked.refuse(lot, line["row"], "quantity")
        else:
            lots[line["row"]] = lot
    trials.outcome([])  # The replays that all enquiries share are played once, before the threads begin.
    return map_tasks(
        lambda lines: _Enquiry(trials, lines, [lots[row] for row in lines["row"]]).quote(),
        asked.sound(enquiries).partition_by("enquiry"),
        label=_("Quoting"),
        local=True,
    )


def _usual_lots(trials: Trials, parts: pl.Series) -> dict[str, tuple[float | None, dict[str, Floats]]]:
    """For each part, its usual quantity and what the learnt methods expect of such an order, released now.

    Trees know nothing beyond the lots that they have seen, so an enquiry's own quantity is added as work.
    """
    traffic, history, now = trials.traffic, trials.traffic.given, trials.now
    quantity = pl.col("quantity").filter(pl.col("quantity") > 0).median()
    new = parts.to_frame("part").join(
        history.jobs.group_by("part").agg(quantity), on="part", how="left", maintain_order="left"
    )
    allowance = history.jobs.select((pl.col("due") - pl.col("release")).median()).item()
    new = new.with_columns(
        pl.col("quantity").fill_null(pl.lit(history.jobs.select(quantity).item(), pl.Float64)),
        order="\0" + pl.col("part"),
        release=pl.lit(now + SECOND),
        due=pl.lit(allowance, pl.Float64) + now,
        priority=pl.lit(history.jobs["priority"].mode().sort()[0], pl.String),
    )
    # Jobs are in order of release, and those that are not released yet have no runs to renumber.
    released = history.jobs.filter(pl.col("release") <= now)
    jobs = pl.concat([released, new], how="diagonal")
    known = Traffic(replace(history, jobs=jobs), traffic.shifts)
    learnt = trials.model.ensemble.forecasts(
        known, None, np.arange(released.height, jobs.height), 0, trials.seed
    )
    worked = {
        name: trials.clock.worked(now + hours) - trials.clock.worked(now)
        for name, hours in learnt.by_method.items()
    }
    return {
        part: (lot, {name: hours[learnt.orders.index_of(order)] for name, hours in worked.items()})
        for part, lot, order in new.select("part", "quantity", "order").rows()
    }


def _lot(trials: Trials, line: dict[str, Any], usual: tuple[float | None, dict[str, Floats]]) -> _Lot | str:
    """Or else why its work cannot be told."""
    traffic, (lot, learnt), quantity = trials.traffic, usual, line["quantity"]
    history, times = traffic.history, traffic.run_times
    (first,), (stop,) = route_bounds(history.routings, pl.DataFrame({"part": [line["made_as"]]}))
    steps, own = np.arange(first, stop), history.jobs["part"] == line["made_as"]
    inside = ~traffic.outside[traffic.step_station[steps]]
    if lot is None and not history.routings["time"].gather(steps).count():
        return _(
            "neither the log nor the orders give quantities, so the time for this one is not known. "
            "Add them, or routings with times."
        )
    if lot is None:
        hours = times.standard(quantity, steps)
        usual_work = float(times.of_lot(1.0, 1.0, steps) @ inside)
    else:
        largest = float(history.jobs["quantity"].filter(own).drop_nulls().to_numpy().max(initial=lot))
        hours = times.of_lot(quantity, largest, steps)
        usual_work = float(times.of_lot(lot, largest, steps) @ inside)
    work = float(hours @ inside)
    if lot is not None and not len(steps):
        done = traffic.visits.filter(pl.lit(own).gather("job"), pl.col("end").is_finite())
        usual_work = (
            done.group_by("job").agg(pl.col("work").sum()).select(pl.col("work").median()).item() or 0.0
        )
        work = usual_work * quantity / lot
    if work > _MOST_WORK:
        return _(
            "{quantity:,.0f} pieces are {hours:,.0f} hours of work, too many for a date.",
            quantity=quantity,
            hours=work,
        )
    return _Lot(
        steps,
        hours,
        work,
        {name: np.maximum(lead + work - usual_work, SECOND) for name, lead in learnt.items()},
    )


class _Enquiry:
    def __init__(self, trials: Trials, lines: pl.DataFrame, lots: list[_Lot]) -> None:
        self._trials, self._lines, self._lots = trials, lines, lots
        self._releases, self._wanted = (
            lines["release"].to_numpy(),
            lines["wanted"].fill_null(np.inf).to_numpy().min(),
        )
        self._replay = trials.replay if all(len(lot.steps) for lot in lots) else None
        self._by_due = self._replay is not None and self._replay.habits.rule == "due"

    def quote(self) -> Quote:
        trials, first = self._trials, float(self._releases.min())
        on_time = latest_release = np.nan
        forecast = cache(lambda due: self._forecast(first, due))
        dates = (
            self._promises(lambda due: _kept(forecast(due)[0])) if self._by_due else _kept(forecast(None)[0])
        )
        if np.isfinite(self._wanted):
            moments = forecast(self._wanted if self._by_due else None)[0]
            on_time = float(np.interp(self._wanted, moments, LEVELS, 0.01, 0.99))
            latest_release = self._latest_release(first, _kept(moments)[1])
        played = forecast(days_end(dates[1]) if self._by_due and np.isfinite(dates[1]) else None)[1]
        outcome = None if played is None else trials.with_added(played, first)
        return Quote(
            self._lines, dates, on_time, latest_release, sum(lot.work for lot in self._lots), outcome
        )

    def _promises(self, kept: Callable[[float], Floats]) -> Floats:
        """Where queues go by due date, a later promise waits longer. So each date must hold as the due date."""
        dates, day = np.full(len(KEPT), np.nan), float(self._releases.max())
        last = kept(days_end(day))[-1] + _LONGEST_WAIT

        def finish_at(level: int, due: float) -> float:
            return float(kept(due)[level])

        for level in range(len(KEPT)):
            finish = partial(finish_at, level)
            if (due := first_day_that_holds(finish, day, last, self._trials.now)) is None:
                break
            # Draws can put the finish a day sooner than the first due date that holds.
            dates[level] = day = max(finish(due), due // DAY * DAY + 1 / 60, day)
        return dates

    def _latest_release(self, first: float, date: float) -> float:
        """A later start meets other queues, so the lead time is forecast again from there, and the longer one counts."""
        if date > self._wanted:
            return np.nan
        clock, settled = self._trials.clock, max(first, self._trials.now + _SETTLED)
        wanted, leads = clock.worked(self._wanted), [clock.worked(date) - clock.worked(first)]
        for _search in range(2):
            start = float(np.clip(clock.moment(wanted - leads[-1]), first, settled))
            leads.append(
                clock.worked(_kept(self._forecast(start, self._wanted if self._by_due else None)[0])[1])
                - clock.worked(start)
            )
        return max(first, float(clock.moment(wanted - np.max(leads[1:]))))

    def _forecast(self, start: float, due: float | None) -> tuple[Floats, Floats | None]:
        """The finish at each level if no line is released before `start`, and the replays of all jobs."""
        trials, clock, releases = self._trials, self._trials.clock, np.maximum(self._releases, start)
        lots = list(zip(releases, self._lots, strict=True))
        by_method = {
            name: np.max([clock.after(release, lot.learnt[name]) for release, lot in lots], axis=0)
            for name in self._lots[0].learnt
        }
        earliest, played = np.full(len(LEVELS), releases.max()), None
        if self._replay:
            scenario = self._scenario(self._replay, releases, due)
            played = simulate(scenario, trials.samples, trials.seed)
            finish = played[-len(lots) :].max(axis=0)
            finish += np.random.default_rng(trials.seed).choice(self._replay.closing_delays, len(finish))
            # What was learnt from orders with the usual allowance does not hold for another due date.
            by_method = by_method if due is None else {}
            by_method["replay"] = np.quantile(finish, LEVELS, method="weibull")
            alone = simulate(scenario.without_queues(), len(LEVELS), trials.seed)[-len(lots) :].max(axis=0)
            earliest = np.quantile(alone, LEVELS / 2)
        hours = {name: (moments - start)[None] for name, moments in by_method.items()}
        blend = (
            _blend(trials.model) if due is None else replace(_blend(trials.model), weights={"replay": 1.0})
        )
        blended = blend.apply(hours, (earliest - start)[None], np.array([start]), clock)[0]
        return _beyond_the_calendar(trials, start + blended), played

    def _scenario(self, replay: Replay, releases: Floats, due: float | None) -> Scenario:
        traffic, scenario, habits = self._trials.traffic, replay.queued.scenario, replay.habits
        past = scenario.releases.jobs
        # It gets no favours: it ranks as the usual order does, or by its date where the shop goes by that.
        usual = np.sort(past.rank - past.moment * scenario.dated_ranks)[len(past.rank) // 2 :][:1].sum()
        rank = usual + releases * scenario.dated_ranks
        passed_until = releases.max()
        if due is not None:
            # Orders still to come pass it for as long as theirs are sooner.
            rank, passed_until = due, max(passed_until, min(due - usual, passed_until + 2 * _LONGEST_WAIT))
        bounds = np.cumsum([0, *(len(lot.steps) for lot in self._lots)])
        steps, hours = (np.concatenate([lot[field] for lot in self._lots]) for field in (0, 1))
        tasks = as_tasks(traffic, habits, steps, hours)
        added = scenario.with_jobs(Jobs.of(releases, bounds[:-1], bounds[1:], rank=rank), tasks)
        return added.prolonged(passed_until - scenario.now)


def _blend(model: Model) -> Blend:
    """The backtest stretches the ranges for orders under way, from few moments. That tells only half about a new one."""
    blend, power = model.blend, 1 - model.blend.weights.get("replay", 0) / 2
    return replace(blend, stretch_low=blend.stretch_low**power, stretch_high=blend.stretch_high**power)


def _kept(moments: Floats) -> Floats:
    """Each is one of the levels, so that it falls within a shift.

    It is the next above, since the replay takes its run times and its pace of orders as known, and they are estimates.
    """
    return np.asarray(moments[np.searchsorted(LEVELS, np.array(KEPT) + 1e-9)])


def _beyond_the_calendar(trials: Trials, moments: Floats) -> Floats:
    """Working hours are laid out for three years. After that the clock never stops, but the shop still does."""
    hours = trials.traffic.shifts.shop
    last = trials.traffic.shifts.last
    share = (hours.worked(last) - hours.worked(last - 52 * WEEK)) / (52 * WEEK)
    return np.where(moments > last, last + (moments - last) / np.maximum(share, 0.05), moments)
