"""Dates for enquiries. Each is played alone among the open orders, with the draws of the forecast."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _
from grouptech.core.running import map_tasks
from grouptech.shop.clock import SECOND, WEEK, YEAR
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.scenario import Scenario, simulate
from grouptech.studies.forecast.inputs.routes import route_bounds
from grouptech.studies.forecast.methods.blending import Blend
from grouptech.studies.forecast.methods.ensemble import LEVELS
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.planning.trials import Outcome, Trials
from grouptech.studies.forecast.methods.replay.replay import Replay, as_tasks
from grouptech.studies.forecast.model import Model
from grouptech.tables import Table

KEPT = (0.5, 0.8, 0.95)
_SETTLED = 12 * WEEK
"""By then, today's queues say nothing more about a lead time."""
_MOST_WORK = 20 * YEAR


class Quote(NamedTuple):
    lines: pl.DataFrame
    dates: Floats
    """The moments that are kept as often as KEPT."""
    on_time: float
    """The chance of the wanted date; NaN without one."""
    latest_release: float
    """For the wanted date, or else the quoted one, to be kept 8 times in 10. NaN if that cannot be."""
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


def quote_all(trials: Trials, enquiries: pl.DataFrame, table: Table) -> list[Quote]:
    usual = _usual_lots(trials, enquiries["made_as"].unique(maintain_order=True))
    lots = {
        line["row"]: _lot(trials, line, usual[line["made_as"]], table)
        for line in enquiries.iter_rows(named=True)
    }
    trials.outcome([])  # The replays that all enquiries share are played once, before the threads begin.
    return map_tasks(
        lambda lines: _Enquiry(trials, lines, [lots[row] for row in lines["row"]]).quote(),
        enquiries.partition_by("enquiry"),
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


def _lot(
    trials: Trials, line: dict[str, Any], usual: tuple[float | None, dict[str, Floats]], table: Table
) -> _Lot:
    traffic, (lot, learnt), quantity = trials.traffic, usual, line["quantity"]
    history, times = traffic.history, traffic.run_times
    (first,), (stop,) = route_bounds(history.routings, pl.DataFrame({"part": [line["made_as"]]}))
    steps, own = np.arange(first, stop), history.jobs["part"] == line["made_as"]
    inside = ~traffic.outside[traffic.step_station[steps]]
    if lot is None and not history.routings["time"].gather(steps).count():
        problem = _(
            "neither the log nor the orders give quantities, so the time for this one is not known. "
            "Add them, or routings with times."
        )
        raise table.error(problem, line["row"], "quantity")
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
        problem = _(
            "{quantity:,.0f} pieces are {hours:,.0f} hours of work, too many for a date.",
            quantity=quantity,
            hours=work,
        )
        raise table.error(problem, line["row"], "quantity")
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

    def quote(self) -> Quote:
        trials, first = self._trials, float(self._releases.min())
        moments, played = self._forecast(first)
        dates, dated = _kept(moments), np.isfinite(self._wanted)
        return Quote(
            self._lines,
            dates,
            float(np.interp(self._wanted, moments, LEVELS, 0.01, 0.99)) if dated else np.nan,
            self._latest_release(first, dates[1]) if dated else first,
            sum(lot.work for lot in self._lots),
            None if played is None else trials.with_added(played, first),
        )

    def _latest_release(self, first: float, date: float) -> float:
        """A later start meets other queues, so the lead time is forecast again from there, and the longer one counts."""
        if date > self._wanted:
            return np.nan
        clock, settled = self._trials.clock, max(first, self._trials.now + _SETTLED)
        wanted, leads = clock.worked(self._wanted), [clock.worked(date) - clock.worked(first)]
        for _search in range(2):
            start = float(np.clip(clock.moment(wanted - leads[-1]), first, settled))
            leads.append(clock.worked(_kept(self._forecast(start)[0])[1]) - clock.worked(start))
        return max(first, float(clock.moment(wanted - np.max(leads[1:]))))

    def _forecast(self, start: float) -> tuple[Floats, Floats | None]:
        """The finish at each level if no line is released before `start`, and the replays of all jobs."""
        trials, clock, releases = self._trials, self._trials.clock, np.maximum(self._releases, start)
        lots = list(zip(releases, self._lots, strict=True))
        by_method = {
            name: np.max([clock.after(release, lot.learnt[name]) for release, lot in lots], axis=0)
            for name in self._lots[0].learnt
        }
        earliest, played = np.full(len(LEVELS), releases.max()), None
        if self._replay:
            scenario = self._scenario(self._replay, releases)
            played = simulate(scenario, trials.samples, trials.seed)
            finish = played[-len(lots) :].max(axis=0)
            finish += np.random.default_rng(trials.seed).choice(self._replay.closing_delays, len(finish))
            by_method["replay"] = np.quantile(finish, LEVELS, method="weibull")
            alone = simulate(scenario.without_queues(), len(LEVELS), trials.seed)[-len(lots) :].max(axis=0)
            earliest = np.quantile(alone, LEVELS / 2)
        hours = {name: (moments - start)[None] for name, moments in by_method.items()}
        blended = _blend(trials.model).apply(hours, (earliest - start)[None], np.array([start]), clock)[0]
        return _beyond_the_calendar(trials, start + blended), played

    def _scenario(self, replay: Replay, releases: Floats) -> Scenario:
        traffic, scenario, habits = self._trials.traffic, replay.queued.scenario, replay.habits
        past = scenario.releases.jobs
        # It gets no favours: it ranks as the usual order does, or by its date where the shop goes by that.
        usual = np.sort(past.rank - past.moment * scenario.dated_ranks)[len(past.rank) // 2 :][:1].sum()
        rank = usual + releases * scenario.dated_ranks
        if habits.rule == "due" and np.isfinite(self._wanted):
            rank = self._wanted
        bounds = np.cumsum([0, *(len(lot.steps) for lot in self._lots)])
        steps, hours = (np.concatenate([lot[field] for lot in self._lots]) for field in (0, 1))
        tasks = as_tasks(traffic, habits, steps, hours)
        added = scenario.with_jobs(Jobs.of(releases, bounds[:-1], bounds[1:], rank=rank), tasks)
        return added.prolonged(releases.max() - scenario.now)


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
