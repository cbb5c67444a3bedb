"""What-if, remedies and quotes, judged by SimPy shops that are played again under each change."""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import grouptech as gt
from benchmarks.harness import benchmark, timed
from benchmarks.played_shop import SUPPLIER, Design, StoppedShop, hours_of, wall
from grouptech.examples import forecast as demo

SHOPS = {
    "first in, first out": Design(101),
    "one shift, with rework": Design(102, shift=(7, 15), rework=0.1, weeks=26),
    "earliest due date first": Design(103, rule="due"),
    "short of operators": Design(104, operators=6),
}
FUTURES = 60


def trained(design, folder):
    shop, model = StoppedShop(design), Path(folder) / f"{design.seed}.model"
    result = gt.forecast_orders(**shop.inputs(), save=model)
    return shop, shop.inputs() | {"model": model}, result


def changes_of_each_kind(shop):
    """Each acts where it matters: on the machine with most work to do, and on the order with most waiting ahead."""
    plant, today = shop.plant, shop.now // 24 * 24
    work = {job.name: {kind: hours for kind, hours, _ in job.steps[bool(job.running) :]} for job in shop.open}
    load = {kind: sum(steps.get(kind, 0) for steps in work.values()) / count for kind, count in plant.copies.items()}
    machine = max(load, key=load.get)
    needing = [name for name, steps in work.items() if machine in steps]
    last, early = needing[-1], max(needing[: 1 + len(needing) // 3], key=lambda name: work[name][machine])
    opens, closes = (wall(today + 72 + hour) for hour in plant.design.shift)
    return {
        "expedite": {"action": "expedite", "order": max(needing, key=lambda name: (name == last, name))},
        "hold": {"action": "hold", "order": early, "end": wall(today + 168 + 10)},
        "cancel": {"action": "cancel", "order": early},
        "down": {"action": "down", "resource": machine, "start": wall(today + 24), "end": wall(today + 71)},
        "shop closed": {"action": "down", "start": wall(today + 24), "end": wall(today + 191)},
        "overtime": {"action": "overtime", "resource": machine, "start": opens, "end": closes},
        "shop overtime": {"action": "overtime", "start": opens, "end": closes},
        "add-machine": {"action": "add-machine", "resource": machine},
    }


def days_gained(shop, inputs):
    """For each kind of change: forecast and true. For an expedited or held order its own days, and else all orders'."""
    changes = changes_of_each_kind(shop)
    table = pl.DataFrame([{"scenario": name} | change for name, change in changes.items()], infer_schema_length=None)
    result, base = gt.forecast_orders(**inputs, what_if=table), shop.futures([], FUTURES)
    for name, total in result.scenarios.select("name", "days_gained").rows():
        order, changed = changes[name].get("order"), shop.futures([changes[name]], FUTURES)
        if name in ("expedite", "hold"):
            old, new = (orders.filter(order=order)["remaining_hours"].item() for orders in (result.orders, result.scenario_orders[name]))
            yield name, (old - new) / 24, (base[order].median() - changed[order].median()) / 24
        else:
            yield name, total, sum((base - changed).drop(order or []).mean().row(0)) / 24


def late_orders(shop, changes, count, first=0):
    futures = shop.futures(changes, count, first=first)
    return sum((futures[job.name] > job.due).mean() for job in shop.open)


def share_of_the_best(shop, inputs):
    """Rivals are screened on some futures, and the best of them meet our first remedy on others."""
    plant, today = shop.plant, shop.now // 24 * 24
    ours = gt.forecast_orders(**inputs, remedies=1).remedies.to_dicts()
    saturday = {"action": "overtime"} | dict(zip(("start", "end"), (wall(today + 72 + hour) for hour in plant.design.shift), strict=True))
    base = shop.futures([], 12)
    rivals = [{"action": "expedite", "order": job.name} for job in shop.open if shop.now < job.due < base[job.name].max()]
    rivals += [saturday | {"resource": kind} for kind in [None, *plant.busiest[:4]]]
    rivals += [{"action": "add-machine", "resource": kind} for kind in plant.copies]
    finalists = sorted(rivals, key=lambda rival: late_orders(shop, [rival], 12))[:3]
    late, *left = (late_orders(shop, changes, FUTURES, 12) for changes in [[], ours, *([rival] for rival in finalists)])
    return late - left[0], late - min(left)


def quotes_kept(shop, inputs, count=20, futures=6):
    """How often each of the three dates is kept."""
    rng, asked = random.Random(shop.plant.design.seed), []
    for number in range(count):
        release = shop.now + rng.choice([0, 0, 48, 168])
        asked.append((rng.choice(list(shop.plant.routes)), rng.randint(10, 120), release, release // 24 * 24 + 24 * 10 - 1 / 60))
    table = pl.DataFrame(
        [(f"E{n}", part, quantity, wall(release), wall(due)) for n, (part, quantity, release, due) in enumerate(asked)],
        ["enquiry", "part", "quantity", "material_date", "wanted"],
        orient="row",
    )
    quotes = gt.quote_dates(**inputs, enquiries=table).quotes.select("date_50", "date_80", "date_95").rows()
    kept = [
        shop.futures([], futures, first=100 + futures * number, enquiry=enquiry)["enquiry"].to_numpy()[:, None] <= [*map(hours_of, dates)]
        for number, (enquiry, dates) in enumerate(zip(asked, quotes, strict=True))
    ]
    return np.concatenate(kept).mean(axis=0)
