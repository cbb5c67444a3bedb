"""The report's tables on the machines, and on how far to trust the dates."""

import numpy as np
import polars as pl

from grouptech.shop.clock import WEEK
from grouptech.studies.forecast.methods.observed.shop_state import ShopState
from grouptech.studies.forecast.methods.planning.schedule import coming_work, weekly_load
from grouptech.studies.forecast.methods.planning.trials import Trials
from grouptech.studies.forecast.model import Model


def machine_tables(state: ShopState, trials: Trials, orders: pl.DataFrame) -> dict[str, pl.DataFrame]:
    tables, traffic = {"machines": _machines(state)}, state.traffic
    if trials.replay is None or not len(trials.replay.queued.jobs):
        return tables
    work, history = coming_work(traffic, trials.replay.queued, trials.samples, trials.seed), traffic.history
    if work.is_empty():
        return tables
    machine, moments = pl.lit(pl.Series(traffic.names)).gather("station"), history.clock.moments
    load = weekly_load(traffic, work).with_columns(
        share=pl.col("load_hours") / pl.col("capacity_hours").replace(0, None)
    )
    load = load.sort("week", "share", "station", descending=[False, True, False], nulls_last=True)
    week = moments(load["week"].to_numpy()).dt.date()
    tables["load"] = load.select(
        pl.lit(week).alias("week"), machine.alias("machine"), "load_hours", "capacity_hours", "share"
    )
    work = work.filter((pl.col("state") != "coming") | (pl.col("start") < history.now + WEEK))
    busiest = {name: place for place, name in enumerate(tables["machines"]["machine"])}
    work = work.with_columns(machine=machine).sort(pl.col("machine").replace_strict(busiest), "start", "job")
    dispatch = work.select(
        "machine",
        pl.int_range(1, pl.len() + 1).over("machine").alias("turn"),
        *history.jobs[work["job"]].select("order", pl.col("part").replace("", None), "quantity"),
        "state",
        "hours",
        start=moments(work["start"].to_numpy()),
    )
    facts = orders.select("order", pl.col("^(due|outlook)$"))
    dispatch = dispatch.join(facts, on="order", how="left", maintain_order="left")
    return tables | {
        "dispatch": dispatch.drop(name for name in ("part", "quantity") if not dispatch[name].count())
    }


def backtest_tables(state: ShopState, model: Model) -> dict[str, pl.DataFrame]:
    tables = {}
    if model.backtest:
        weight = pl.col("method").replace_strict(model.blend.weights, default=None, return_dtype=pl.Float64)
        cases, clock = model.backtest.cases, state.traffic.history.clock
        tables["backtest"] = model.backtest.scores.with_columns(weight=weight)
        tables["backtest_orders"] = cases.with_columns(moment=clock.moments(cases["moment"].to_numpy()))
    if network := model.ensemble.network:
        tables["features"] = pl.DataFrame({"feature": network.features})
    return tables


def _machines(state: ShopState) -> pl.DataFrame:
    """The bottleneck first: the longest queue for each copy, or without routes the highest utilisation."""
    traffic = state.traffic
    station = np.flatnonzero(~traffic.outside)
    now = np.full(len(station), traffic.history.now)
    waiting, moving, running, down, left = (
        level.at(station, now).astype(np.int64)
        for level in (state.waiting_for, state.in_transport, state.running, state.down, state.waiting_after)
    )
    load = state.load.at(station, now)
    machines = pl.DataFrame(
        {
            "machine": pl.Series(traffic.names).gather(station),
            "status": np.select(
                [down >= traffic.copies[station], down > 0, running > 0],
                ["down", "partly down", "running"],
                "idle",
            ),
            "queue_hours": load / traffic.copies[station],
            "load_hours": load,
            "utilisation": state.utilisation(station, now, 4 * WEEK),
            "copies": traffic.copies[station],
            "running": running,
            "in_buffer": waiting - moving,
            "in_transport": moving,
            "out_buffer": left,
        }
    ).sort("queue_hours", "utilisation", descending=True, maintain_order=True)
    unknown = [] if traffic.routed.any() else ["queue_hours", "load_hours", "in_buffer", "in_transport"]
    unknown += [] if traffic.history.shows_running else ["running"] + ["status"] * (not down.any())
    unknown += (
        [] if traffic.routed.any() or traffic.history.runs["start"].count() else ["utilisation", "copies"]
    )
    return machines.drop(unknown)
