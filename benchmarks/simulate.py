"""grouptech simulate against queueing theory, SimPy and Ciw."""

import time

import grouptech as gt
from benchmarks.harness import benchmark, peer
from benchmarks.queueing_peers import SimpyShop, jackson, plain_ciw, plain_simpy, single_machine, two_cells


def rate(call):
    """(lead time, operations a second of CPU) of a call that returns its lead time and its operations."""
    start = time.process_time()
    lead_time, operations = call()
    return lead_time, operations / (time.process_time() - start)


def ours(shop, row=0, **options):
    scenarios = gt.simulate_shop(**shop.arguments(), jobs=1, **options).scenarios
    return scenarios["lead_time_hours"][row], scenarios["operations"].sum()


def in_simpy(shop, years):
    model = SimpyShop(shop, seed=0)
    return model.run(years)[None], model.operations


@benchmark
def peers():
    """Lead time against exact results, and speed against SimPy and Ciw.

    grouptech is one call of `simulate_shop` with default settings, from tables to result, on one thread. Speed is
    operations played for each second of CPU; ours pays for reading, statistics and the search for operators too.
    The cells have setups, transfer batches, shifts, breakdowns and crews; their reference is 150 years in SimPy.
    """
    ciw = peer("ciw")
    ours(two_cells(), precision=0.2)
    shops = {
        "M/M/1, 90% load": single_machine(0.9, 1),
        "M/G/1, 80% load, cv 2": single_machine(0.8, 2),
        "Jackson, 5 pools": jackson(5, 4, 0.85, seed=1),
        "Jackson, 20 pools": jackson(20, 30, 0.9, seed=2),
        "two cells": (two_cells(crews={"Round": 3, "Flat": 3}), None),
    }
    for name, (shop, exact) in shops.items():
        yield _row(ciw, name, shop, exact)


def _row(ciw, name, shop, exact):
    lead_time, speed = rate(lambda: ours(shop, row=int(exact is None)))
    years = 3e5 / sum(shop.lots[part] * len(route) for part, route in shop.routes.items())
    if exact is None:
        exact, simpy_speed = rate(lambda: in_simpy(shop, 150))
        speeds = {"SimPy": simpy_speed}
    else:
        speeds = {
            "SimPy": rate(lambda: plain_simpy(shop, years, 0))[1],
            "Ciw": rate(lambda: plain_ciw(ciw, shop, years / 5, 0))[1],
        }
    row = {
        "shop": name,
        "reference (h)": exact,
        "grouptech (h)": lead_time,
        "error": f"{lead_time / exact - 1:+.1%}",
    }
    return (
        row
        | {"operations a second": speed}
        | {f"times {peer}": speed / theirs for peer, theirs in speeds.items()}
    )


@benchmark(slow=True)
def accuracy():
    """The error and the intervals over many seeds, with default settings."""
    shops = {
        f"M/G/1, {load:.0%} load, cv {cv}": single_machine(load, cv)
        for load, cv in ((0.5, 0), (0.9, 1), (0.8, 2))
    }
    shops |= {f"Jackson, {count} pools": jackson(count, count, 0.85, seed=count) for count in (3, 10)}
    for name, (shop, exact) in shops.items():
        runs = [
            gt.simulate_shop(**shop.arguments(), swing=0, seed=seed).scenarios.row(0, named=True)
            for seed in range(20)
        ]
        errors = [run["lead_time_hours"] / exact - 1 for run in runs]
        yield {
            "shop": name,
            "mean error": f"{sum(errors) / len(errors):+.2%}",
            "worst": f"{max(errors, key=abs):+.1%}",
            "intervals that hold, of 20": sum(
                abs(r["lead_time_hours"] - exact) <= r["lead_time_margin_hours"] for r in runs
            ),
        }
