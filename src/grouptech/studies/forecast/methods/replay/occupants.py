"""What holds each machine as the replay begins: running jobs and repairs, and how long they may go on."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from grouptech.shop.clock import SECOND
from grouptech.shop.simulation.scenario import Occupant
from grouptech.studies.forecast.methods.observed.traffic import Traffic
from grouptech.studies.forecast.methods.replay.habits import Habits

_SHIFT = 8.0
_AS_LONG_AGAIN = 2 ** np.linspace(-3, 3, 13)


def with_unreported_starts(traffic: Traffic, where: pl.DataFrame) -> pl.DataFrame:
    """Start the jobs that must be running though the log cannot show it: outside, or first in a queue."""
    now, station, since = traffic.history.now, where["station"].to_numpy(), where["since"].to_numpy().copy()
    waiting = ((where["holds"] < 0) & (where["left"] == 1)).to_numpy() & (station >= 0) & (since <= now)
    waiting &= traffic.history.ready[where["job"].to_numpy()] < now
    starts = waiting & traffic.outside[station]
    down = traffic.downtime.filter(pl.col("start") <= now, pl.col("end") > now)["station"].to_numpy()
    for number in [] if traffic.history.shows_running else np.unique(station[waiting & ~starts]):
        copies = max(int(traffic.copies[number] - np.sum(down == number)), 0)
        queue = np.flatnonzero(waiting & (station == number))
        queue = queue[np.argsort(since[queue], kind="stable")][:copies]
        ends = traffic.visits.filter(station=number)["end"].top_k(copies).sort()
        freed = np.append(np.full(copies - len(ends), -np.inf), ends)
        since[queue], starts[queue] = np.maximum(since[queue], freed[: len(queue)]), True
    elapsed = traffic.worked(station.clip(0), np.full(len(since), now)) - traffic.worked(
        station.clip(0), since
    )
    step, started = pl.col("step"), pl.lit(starts)
    return where.with_columns(
        since=since,
        holds=pl.when(started).then("station").otherwise("holds"),
        held_step=pl.when(started).then(step).otherwise("held_step"),
        elapsed=pl.when(started).then(pl.lit(elapsed)).otherwise("elapsed"),
        step=pl.when(step + started < pl.lit(traffic.stop).gather("job")).then(step + started).otherwise(-1),
    )


def occupants(traffic: Traffic, habits: Habits, where: pl.DataFrame) -> tuple[list[Occupant], list[Occupant]]:
    """The repairs under way, in the rows after those of `where`, and its running jobs."""
    repairs = _repairs(traffic, where.height)
    places = where.with_row_index("row").filter(pl.col("holds") >= 0).iter_rows(named=True)
    latest = traffic.reports.filter(pl.col("end").is_infinite())
    machines = dict(latest.select("job", "resource").rows())
    runs = [_run(traffic, habits, place, machines.get(place["job"])) for place in places]
    for repair in repairs:
        here = [n for n, run in enumerate(runs) if run.station == repair.station and run.after is None]
        held = len(here) + sum(other.station == repair.station for other in repairs)
        own = [n for n in here if runs[n].machine == repair.machine]
        # Where the log does not say which run it is, one waits only if the other copies cannot hold them all.
        for n in (own or here * bool(held > traffic.copies[repair.station]))[:1]:
            runs[n] = replace(runs[n], after=repair.row, elapsed=max(runs[n].elapsed - repair.elapsed, 0))
    return repairs, runs


def _run(traffic: Traffic, habits: Habits, place: dict[str, Any], machine: str | None) -> Occupant:
    station = place["holds"]
    if traffic.outside[station] and len(habits.moves[station]):
        lengths = habits.moves[station]
    elif place["held_step"] >= 0:
        expected = traffic.run_times.expected(np.array([place["job"]]), np.array([place["held_step"]]))
        lengths = expected * traffic.run_times.ratios[station]
    else:
        lengths = traffic.visits.filter(station=station, regular=False)["work"].to_numpy()
    stops = []
    if traffic.stations[station].stops and machine in traffic.resources[station]:
        planned = traffic.downtime.filter(resource=machine).select("start", "end").unique().rows()
        stops = sorted({*planned} & {*traffic.stations[station].stops})
    return Occupant(place["row"], station, lengths, place["elapsed"], machine=machine, stops=stops)


def _repairs(traffic: Traffic, first_row: int) -> list[Occupant]:
    """One whose end nobody knows lasts as past ones did; if few were so long, about as long again."""
    now, (station, start, end) = traffic.history.now, traffic.downtime.select("station", "start", "end")
    began, ended = (traffic.worked(station.to_numpy(), edge.to_numpy()) for edge in (start, end))
    past = (ended - began)[(end <= now).to_numpy()]
    found: list[Occupant] = []
    for row in np.flatnonzero((start <= now) & (end > now)).tolist():
        hours = traffic.hours[station[row]]
        elapsed = float(hours.worked(now) - began[row])
        if np.isfinite(end[row]):
            lengths = ended[[row]] - began[row] + SECOND
        else:
            lengths = past if np.sum(past > elapsed) >= 3 else elapsed + max(elapsed, _SHIFT) * _AS_LONG_AGAIN
        machine = traffic.downtime["resource"][row]
        found.append(
            Occupant(first_row + len(found), station[row], lengths, elapsed, hours=hours, machine=machine)
        )
    return found
