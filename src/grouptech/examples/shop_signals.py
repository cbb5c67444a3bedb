"""Snapshots of the machine shop while it works through orders: a wide table of signals and the hours left."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import simpy

from grouptech.core.messages import LANGUAGE, _
from grouptech.examples import Example
from grouptech.examples.machine_shop import machine_shop
from grouptech.examples.workbook import save_workbook

Process = Generator[simpy.Event, Any, None]

_CHINESE = {
    "hours left": "剩余完工时间",
    "order age": "订单已用时间",
    "lots in shop": "在制批数",
    "ordered": "订单批数",
    "not started": "未开工批数",
    "in transport": "运输中批数",
    "finished": "已完工批数",
    "in-buffer": "入缓存区",
    "out-buffer": "出缓存区",
    "queued hours": "排队工时",
    "done hours": "已完成工时",
    "utilisation": "利用率",
    "hours in status": "状态持续时间",
    "status": "状态",
    "part": "在加工零件",
    "idle": "等待中",
    "working": "加工中",
    "broken": "故障中",
}
_STATUSES = ("idle", "working", "broken")
_OF_MACHINE = ("in-buffer", "out-buffer", "queued hours", "done hours", "hours in status", "status", "part")
_OF_PART = ("ordered", "not started", "in transport", "finished")
_LOTS_IN_SHOP = 24


def _word(english: str) -> str:
    return _CHINESE[english] if LANGUAGE.get() == "zh" else english


class _Shop:
    """First in, first out, with breakdowns and shared carts. `state` holds every signal's present value."""

    def __init__(self, parts: int, seed: int) -> None:
        plant = machine_shop(parts=parts, seed=seed)
        steps = plant.routings.filter(~pl.col("outside")).sort("part", "step", maintain_order=True)
        self.routes: dict[str, list[tuple[str, float]]] = {}
        for part, machine, setup, time in steps.select("part", "machine", "setup", "time").iter_rows():
            self.routes.setdefault(part, []).append((machine, (setup + 20 * time) / 60))
        self.parts = list(self.routes)
        self.rng = np.random.default_rng(seed)
        self.env = simpy.Environment()
        self.machines = {
            name: simpy.Resource(self.env) for name in steps["machine"].unique(maintain_order=True)
        }
        self.carts, self.room = simpy.Resource(self.env, 3), simpy.Resource(self.env, _LOTS_IN_SHOP)
        keys = [("order age",), ("lots in shop",), *((part, s) for part in self.parts for s in _OF_PART)]
        keys += [(machine, signal) for machine in self.machines for signal in _OF_MACHINE]
        for part, route in self.routes.items():
            keys += [
                (machine, part, side) for machine, _hours in route for side in ("in-buffer", "out-buffer")
            ]
        self.state: dict[tuple[str, ...], float] = dict.fromkeys(keys, 0.0)
        self.since = dict.fromkeys(self.machines, 0.0)

    def run_order(self, interval: float) -> list[list[float]]:
        """A row of the state at each interval until one random order is done, with the hours left last."""
        state, start = self.state, self.env.now
        state.update(dict.fromkeys(state, 0.0))
        mix = self.rng.dirichlet(np.full(len(self.parts), 0.7))
        lots = [self.parts[i] for i in self.rng.choice(len(mix), self.rng.integers(25, 90), p=mix)]
        done = self.env.process(self._order(lots))
        rows = []
        self.env.run(done | self.env.timeout(interval * self.rng.random()))
        while not done.triggered:
            state["order age",] = self.env.now - start
            state["lots in shop",] = self.room.count
            for machine, since in self.since.items():
                state[machine, "hours in status"] = self.env.now - max(since, start)
            rows.append(list(state.values()))
            self.env.run(done | self.env.timeout(interval))
        return [[*row, self.env.now - start - row[0]] for row in rows]

    def _order(self, lots: list[str]) -> Process:
        yield self.env.all_of([self.env.process(self._lot(part)) for part in lots])

    def _lot(self, part: str) -> Process:
        self._add(1, (part, "ordered"), (part, "not started"))
        with self.room.request() as room:
            yield room
            self._add(-1, (part, "not started"))
            for machine, hours in self.routes[part]:
                yield from self._operation(part, machine, hours)
                yield from self._transport(part, machine)
        self._add(1, (part, "finished"))

    def _operation(self, part: str, machine: str, hours: float) -> Process:
        with self.machines[machine].request() as turn:
            self._add(hours, (machine, "queued hours"))
            yield from self._wait(turn, (machine, "in-buffer"), (machine, part, "in-buffer"))
            self._add(-hours, (machine, "queued hours"))
            if self.rng.random() < 0.01 * hours:
                self._set(machine, "broken", part)
                yield self.env.timeout(self.rng.exponential(2))
            self._set(machine, "working", part)
            actual = hours * self.rng.lognormal(0, 0.15)
            yield self.env.timeout(actual)
            self._add(actual, (machine, "done hours"))
            self._set(machine, "idle", None)

    def _transport(self, part: str, machine: str) -> Process:
        with self.carts.request() as cart:
            yield from self._wait(cart, (machine, "out-buffer"), (machine, part, "out-buffer"))
            yield from self._wait(self.env.timeout(0.5), (part, "in transport"))

    def _wait(self, event: simpy.Event, *counters: tuple[str, ...]) -> Process:
        self._add(1, *counters)
        yield event
        self._add(-1, *counters)

    def _add(self, amount: float, *counters: tuple[str, ...]) -> None:
        for counter in counters:
            self.state[counter] += amount

    def _set(self, machine: str, status: str, part: str | None) -> None:
        self.state[machine, "status"] = _STATUSES.index(status)
        self.state[machine, "part"] = 0 if part is None else 1 + self.parts.index(part)
        self.since[machine] = self.env.now


def shop_signals(rows: int = 19_648, parts: int = 59, seed: int = 0, interval: float = 2.0) -> pl.DataFrame:
    """Snapshots `interval` hours apart. The last column is the target; 59 parts give about 1,100 signals."""
    shop = _Shop(parts, seed)
    orders = [np.array(shop.run_order(interval))]
    while sum(len(order) for order in orders) < rows:
        orders.append(np.array(shop.run_order(interval)))
    *values, left = np.vstack(orders)[:rows].round(2).T + 0.0
    signals = dict(zip(shop.state, values, strict=True))
    for machine in shop.machines:
        age = np.maximum(signals["order age",], 0.01)
        signals[machine, "utilisation"] = (signals[machine, "done hours"] / age).round(3)
    words = {"status": [_word(status) for status in _STATUSES], "part": [_word("idle"), *shop.parts]}
    columns = []
    for (*owner, signal), column in signals.items():
        series = pl.Series(words[signal]).gather(column.astype(int)) if signal in words else pl.Series(column)
        columns.append(series.alias(" ".join([*owner, _word(signal)])))
    return pl.DataFrame([*columns, pl.Series(_word("hours left"), left)])


def write_inputs(folder: Path) -> list[Example]:
    path = save_workbook(
        folder / "shop-signals.xlsx", {_("Signals"): shop_signals(1_000, parts=5, interval=12)}
    )
    return [Example("select", {"table": path, "target": _word("hours left")}, "select")]
