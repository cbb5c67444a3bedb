"""Why an order will take as long as it will, in shop words."""

from typing import Any

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, ngettext
from grouptech.shop.clock import DAY
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.methods.observed.present import positions
from grouptech.studies.forecast.methods.observed.shop_state import ShopState
from grouptech.studies.forecast.methods.observed.traffic import Traffic

_MOST_REASONS = 3


def duration(hours: float) -> str:
    """Elapsed time, as people say it."""
    if hours < 2 * DAY:
        return _work(hours)
    days = hours / DAY
    return _("{days:,.0f} days", days=days) if days >= 10 else _("{days:.1f} days", days=days)


def _work(hours: float) -> str:
    if hours < 1:
        return _("{minutes:.0f} min", minutes=max(hours * 60, 1))
    return _("{hours:,.0f} h", hours=hours) if hours >= 10 else _("{hours:.1f} h", hours=hours)


def why_undated(reason: str, idle: float | None) -> str:
    if reason == "hold":
        return _("It is on hold")
    if reason == "no route":
        return _("Its part has no routing, and is not in the log")
    if idle is None:
        return _("It has not begun, while later orders have")
    return _(
        "Nothing has been reported for {duration}, while later orders have moved on", duration=duration(idle)
    )


def explain(state: ShopState) -> pl.DataFrame:
    """`order, state, last_operation, machine, stalled, reasons`, from each order's part with furthest to go."""
    traffic, history = state.traffic, state.traffic.history
    where = positions(traffic)
    facts = history.jobs[where["job"]].select("order", "release", "due", "ready")
    where = pl.concat([where, facts, _ahead(state, where)], how="horizontal")
    where = where.join(
        _usual_rest(history), on="operation", how="left", nulls_equal=True, maintain_order="left"
    )
    where = where.sort("order", "stalled", "to_go", "usual", "job").unique(
        "order", keep="last", maintain_order=True
    )
    waiting = pl.when(pl.col("operation").is_null()).then(pl.lit("released")).otherwise(pl.lit("waiting"))
    stations, at = pl.Series(traffic.names).replace("", None), pl.col("holds").replace(-1, None)
    return where.select(
        "order",
        state=pl.when(pl.col("release") > history.now)
        .then(pl.lit("not released"))
        .when("stalled")
        .then(pl.lit("stalled"))
        .when(pl.col("holds") >= 0)
        .then(pl.lit("running"))
        .otherwise(waiting),
        last_operation=pl.col("operation").replace("", None),
        machine=pl.lit(stations).gather(at.fill_null(pl.col("station").replace(-1, None))),
        stalled="stalled",
        reasons=pl.Series(
            [_reasons(traffic, job) for job in where.iter_rows(named=True)], dtype=pl.List(pl.String)
        ),
    )


def _usual_rest(history: History) -> pl.DataFrame:
    """`operation, usual`: the median hours from it to the finish. No operation stands for the release."""
    runs = history.pauses.select(
        "operation", usual=history.jobs["finish"].gather(history.runs["job"]) - pl.col("seen")
    )
    releases = pl.DataFrame({"usual": history.lead_times})
    both = pl.concat(
        [runs.filter(history.in_flow[history.runs["job"].to_numpy()]), releases], how="diagonal"
    ).filter(pl.col("usual") > 0)
    return both.group_by("operation").agg(pl.col("usual").median())


def _ahead(state: ShopState, where: pl.DataFrame) -> pl.DataFrame:
    """For each open job: its `steps` and `work` left, and the worst station of each kind on its way, or -1."""
    traffic, jobs = state.traffic, where["job"].to_numpy()
    now = np.full(len(jobs), traffic.history.now)
    owner, steps = state.steps_ahead(jobs, now)
    station, is_next = traffic.step_station[steps], np.diff(owner, prepend=-1) > 0
    inside = ~traffic.outside[station]
    work = traffic.run_times.expected(jobs[owner], steps) * np.where(
        is_next, where["left"].to_numpy()[owner], 1
    )
    in_queue = is_next & ((where["holds"] < 0) & (where["since"] <= traffic.history.now)).to_numpy()[owner]
    arrival = np.where(in_queue, where["since"].to_numpy()[owner], np.inf)
    rank = work if state.habits.rule == "shortest" else state.habits.ranks[jobs[owner]]
    queued = _work_in_front(station, rank, arrival, work * in_queue * inside)
    lead_times = np.array([np.median(pool) if len(pool) else 0 for pool in state.habits.moves])
    found: dict[str, Any] = {
        "steps": np.bincount(owner, minlength=len(jobs)),
        "work": np.bincount(owner, work * inside, len(jobs)),
        "to_go": np.bincount(owner, work + queued / traffic.copies[station], len(jobs)),
    }
    back = np.zeros(len(traffic.names))
    for number, (starts, ends) in traffic.closures.items():
        back[number] = ends[0] if starts[0] < traffic.history.now + 2 * traffic.history.mean_lead_time else 0
    # A stopped machine also holds up the job that is on it.
    holds = where["holds"].to_numpy()
    needer, needed = np.append(owner, np.flatnonzero(holds >= 0)), np.append(station, holds[holds >= 0])
    troubles = {
        "queue": (owner, station, queued / traffic.copies[station], queued),
        "down": (needer, needed, *[state.down.at(needed, now[needer])] * 2),
        "stop": (needer, needed, back[needed], back[needed]),
        "outside": (owner, station, *[lead_times[station] * ~inside] * 2),
    }
    for name, (job, place, weight, hours) in troubles.items():
        row = _worst(job, weight, len(jobs))
        found |= {name: np.append(place, -1)[row], f"{name}_hours": np.append(hours, 0)[row]}
    return pl.DataFrame(found)


def _work_in_front(station: Ints, rank: Floats, arrival: Floats, work: Floats) -> Floats:
    """For each step, the work at its station that will be served before it."""
    order = np.lexsort((arrival, rank, station))
    before = np.cumsum(work[order]) - work[order]
    in_front = np.empty(len(order))
    in_front[order] = before - before[np.searchsorted(station[order], station[order])]
    return in_front.round(6)


def _worst(owner: Ints, weight: Floats, count: int) -> Ints:
    rows = np.full(count, -1)
    order = np.argsort(weight, kind="stable")
    order = order[weight[order] > 0]
    rows[owner[order]] = order
    return rows


def _reasons(traffic: Traffic, job: dict[str, Any]) -> list[str]:
    history, names, found = traffic.history, traffic.names, []
    if job["stalled"]:
        found.append(_("Nothing has been reported for {duration}", duration=duration(job["idle"])))
    if job["release"] > history.now + 1:
        found.append(_("It is not released until {moment}", moment=history.clock.text(job["release"])))
    if job["ready"] is not None and job["ready"] > history.now:
        found.append(
            _("It is held, or waits for material, until {moment}", moment=history.clock.text(job["ready"]))
        )
    if job["due"] is not None and job["due"] < history.now:
        found.append(_("It was due {duration} ago", duration=duration(history.now - job["due"])))
    if job["stop"] >= 0:
        found.append(
            _(
                "{machine} stops until {moment}",
                machine=names[job["stop"]],
                moment=history.clock.text(job["stop_hours"]),
            )
        )
    if job["down"] not in (-1, job["stop"]):
        down = traffic.downtime.filter(
            pl.col("start") <= history.now, pl.col("end") > history.now, station=job["down"]
        )
        found += [
            _("{machine} is down", machine=name) for name in down["resource"].unique(maintain_order=True)
        ]
    if job["queue"] >= 0 and job["queue_hours"] >= 0.2 * job["work"]:
        work, machine = _work(job["queue_hours"]), names[job["queue"]]
        found.append(_("{work} of work is queued at {machine}", work=work, machine=machine))
    if job["outside"] >= 0:
        supplier, lead = names[job["outside"]], duration(job["outside_hours"])
        found.append(_("{supplier} usually takes {duration}", supplier=supplier, duration=lead))
    if (share := job["share"]) and share < 0.9:
        found.append(
            _("{share:.0%} of the pieces are through {operation}", share=share, operation=job["operation"])
        )
    if job["work"] > 0:
        found.append(
            ngettext(
                "{count} step with {work} of work is left",
                "{count} steps with {work} of work are left",
                job["steps"],
                work=_work(job["work"]),
            )
        )
    elif traffic.routed[job["job"]] and job["holds"] >= 0:
        found.append(
            _("Its last step is under way at {machine}", machine=names[job["holds"]] or job["operation"])
        )
    else:
        found += _without_a_route(job)
    return found[:_MOST_REASONS]


def _without_a_route(job: dict[str, Any]) -> list[str]:
    operation, usual, found = job["operation"], job["usual"] and duration(job["usual"]), []
    if usual and operation:
        found.append(
            _("After {operation}, orders usually take {duration}", operation=operation, duration=usual)
        )
    elif usual:
        found.append(_("New orders usually take {duration}", duration=usual))
    if job["holds"] >= 0:
        found.append(_("{operation} is under way", operation=operation))
    elif operation is None:
        found.append(_("No work has been reported yet"))
    elif not job["stalled"]:
        found.append(_("It has waited for {duration}", duration=duration(job["idle"])))
    return found
