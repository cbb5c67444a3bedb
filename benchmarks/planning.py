"""What-if, remedies and quotes, judged by SimPy shops that are played again under each change."""

import random
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import grouptech as gt
from benchmarks.harness import benchmark, timed
from benchmarks.played_shop import Design, StoppedShop, hours_of, wall
from grouptech.examples import forecast as demo

SHOPS = {
    "first in, first out": Design(101),
    "one shift, with rework": Design(102, shift=(7, 15), rework=0.1, weeks=26),
    "earliest due date first": Design(103, rule="due"),
    "short of operators": Design(104, operators=6),
}
FUTURES = 60


def trained(design, folder, **options):
    shop, model = StoppedShop(design), Path(folder) / f"{design.seed}.model"
    gt.forecast_orders(**shop.inputs(), save=model, **options)
    return shop, shop.inputs() | {"model": model}


def changes_of_each_kind(shop):
    """Each acts where it matters: on the machine with most work to do, and on the order with most waiting ahead."""
    plant, today = shop.plant, shop.now // 24 * 24
    work = {job.name: {kind: hours for kind, hours, _ in job.steps[bool(job.running) :]} for job in shop.open}
    load = {
        kind: sum(steps.get(kind, 0) for steps in work.values()) / count
        for kind, count in plant.copies.items()
    }
    machine = max(load, key=load.get)
    needing = [name for name, steps in work.items() if machine in steps]
    last, early = needing[-1], max(needing[: 1 + len(needing) // 3], key=lambda name: work[name][machine])
    opens, closes = (wall(today + 72 + hour) for hour in plant.design.shift)
    return {
        "expedite": {"action": "expedite", "order": last},
        "hold": {"action": "hold", "order": early, "end": wall(today + 168 + 10)},
        "cancel": {"action": "cancel", "order": early},
        "down": {"action": "down", "resource": machine, "start": wall(today + 24), "end": wall(today + 71)},
        "shop closed": {"action": "down", "start": wall(today + 24), "end": wall(today + 191)},
        "overtime": {"action": "overtime", "resource": machine, "start": opens, "end": closes},
        "shop overtime": {"action": "overtime", "start": opens, "end": closes},
        "add-machine": {"action": "add-machine", "resource": machine},
    }


def days_gained(shop, inputs):
    """Forecast and true, by kind. For an expedited or held order its own working days, and else all orders' days."""
    changes = changes_of_each_kind(shop)
    table = pl.DataFrame(
        [{"scenario": name} | change for name, change in changes.items()], infer_schema_length=None
    )
    result, base = gt.forecast_orders(**inputs, what_if=table), shop.futures([], FUTURES)
    for name, total in result.scenarios.select("name", "days_gained").rows():
        order, changed = changes[name].get("order"), shop.futures([changes[name]], FUTURES)
        if name in ("expedite", "hold"):
            old, new = (
                orders.filter(order=order)["remaining_hours"].item()
                for orders in (result.orders, result.scenario_orders[name])
            )
            truth = shop.plant.worked(changed[order].median(), base[order].median())
            yield name, shop.plant.worked(shop.now + new, shop.now + old), truth
        else:
            yield name, total, sum((base - changed).drop(order or []).mean().row(0)) / 24


def late_orders(shop, changes, count, first=0):
    futures = shop.futures(changes, count, first=first)
    return sum((futures[job.name] > job.due).mean() for job in shop.open)


def share_of_the_best(shop, inputs):
    """Rivals are screened on some futures, and the best of them meet our first remedy on others."""
    plant, today = shop.plant, shop.now // 24 * 24
    ours = gt.forecast_orders(**inputs, remedies=1).remedies.to_dicts()
    saturday = {"action": "overtime"} | dict(
        zip(("start", "end"), (wall(today + 72 + hour) for hour in plant.design.shift), strict=True)
    )
    base = shop.futures([], 12)
    rivals = [
        {"action": "expedite", "order": job.name}
        for job in shop.open
        if shop.now < job.due < base[job.name].max()
    ]
    rivals += [saturday | {"resource": kind} for kind in [None, *plant.busiest[:4]]]
    rivals += [{"action": "add-machine", "resource": kind} for kind in plant.copies]
    finalists = sorted(rivals, key=lambda rival: late_orders(shop, [rival], 12))[:3]
    late, *left = (
        late_orders(shop, changes, FUTURES, 12) for changes in [[], ours, *([rival] for rival in finalists)]
    )
    return late - left[0], late - min(left)


def quotes_kept(shop, inputs, count=20, futures=6):
    """How often each of the three dates is kept."""
    rng, asked = random.Random(shop.plant.design.seed), []
    for _ in range(count):
        release = shop.now + rng.choice([0, 0, 48, 168])
        asked.append(
            (
                rng.choice(list(shop.plant.routes)),
                rng.randint(10, 120),
                release,
                release // 24 * 24 + 24 * 10 - 1 / 60,
            )
        )
    table = pl.DataFrame(
        [
            (f"E{n}", part, quantity, wall(release), wall(due))
            for n, (part, quantity, release, due) in enumerate(asked)
        ],
        ["enquiry", "part", "quantity", "material_date", "wanted"],
        orient="row",
    )
    quotes = gt.quote_dates(**inputs, enquiries=table).quotes.select("date_50", "date_80", "date_95").rows()
    kept = []
    for number, (enquiry, dates) in enumerate(zip(asked, quotes, strict=True)):
        played = {}
        for level, date in enumerate(filter(None, dates)):
            # It is entered as due on the quoted day, which only a shop that goes by due dates heeds.
            due = hours_of(date) // 24 * 24 + 24 - 1 / 60
            key = due if shop.plant.design.rule == "due" else None
            if key not in played:
                finishes = shop.futures(
                    [], futures, first=100 + futures * number, enquiry=(*enquiry[:3], due)
                )
                played[key] = finishes["enquiry"]
            kept.append((level, (played[key] <= hours_of(date)).mean()))
    return [np.mean([share for at, share in kept if at == level]) for level in range(3)]


@benchmark
def played_again():
    """What-if, remedies and quotes in shops that are played again.

    Four SimPy shops with their busiest machine or crew at 96% are stopped on a Wednesday, and played on 60 times under
    each change. A change's effect is the days that all open orders gain or lose; for an expedited or held order,
    its own. The error is the sum of the misses over the sum of the true effects. The first remedy is set against the
    best of all single actions in SimPy, by late orders saved. Each shop gets 20 enquiries, each played 6 times
    with the quoted day as its due date.
    Other seeds were used in development.
    """
    effects, remedies, kept = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for design in SHOPS.values():
            shop, inputs = trained(design, folder)
            effects += days_gained(shop, inputs)
            remedies.append(share_of_the_best(shop, inputs))
            kept.append(quotes_kept(shop, inputs))
    for (kind,), rows in pl.DataFrame(effects, ["kind", "ours", "true"], orient="row").group_by(
        "kind", maintain_order=True
    ):
        misses, true = (rows["ours"] - rows["true"]).abs(), rows["true"].abs()
        yield _row(
            f"{kind}: error of the effect", misses.sum() / true.sum(), (misses / true).filter(true >= 0.5)
        )
    ours, best = np.transpose(remedies)
    yield _row("first remedy: share of the best", ours.sum() / best.sum(), (ours / best)[best > 0])
    for level, shares in zip((50, 80, 95), np.transpose(kept), strict=True):
        yield _row(f"quotes at {level}%: kept", shares.mean(), shares)


def _row(measure, overall, each):
    return {
        "measure": measure,
        "all shops": f"{overall:.0%}",
        "single shops": f"{min(each, default=0):.0%} to {max(each, default=0):.0%}",
    }


@benchmark
def speed():
    """One more scenario, and ranking 100 remedies, with a saved model.

    Seconds beyond those of the plain forecast. SimPy plays as many replications of the same shop as we do; its time
    for the remedies is that of one scenario, scaled to our count of replications. The larger shop has ten times the
    machines and open orders.
    """
    with tempfile.TemporaryDirectory() as folder:
        inputs = demo.write_inputs(Path(folder))[0].arguments | {"remedies": None}
        gt.forecast_orders(**inputs, save=Path(folder) / "demo.model")
        yield {"shop": "the demo"} | _timings(inputs | {"model": Path(folder) / "demo.model"})
        for name, kinds in {"SimPy shop": 16, "ten times as large": 160}.items():
            shop, inputs = trained(Design(7, kinds=kinds, weeks=10), folder, method="replay")
            each = timed(lambda shop=shop: shop.futures([], 3))[1] / 3
            yield (
                {"shop": name}
                | _timings(inputs)
                | {"SimPy: scenario": 294 * each, "SimPy: remedies": (100 * 49 + 10 * 294) * each}
            )


def _timings(inputs):
    def seconds(repeat, **more):
        return timed(lambda: gt.forecast_orders(**inputs | more), repeat=repeat)[1]

    result = gt.forecast_orders(**inputs)
    down = {
        "action": "down",
        "resource": result.metrics["bottleneck"],
        "end": result.data["as_of"] + timedelta(days=1),
    }
    plain = seconds(3)
    return {
        "open orders": result.orders.height,
        "forecast": plain,
        "one scenario": seconds(3, what_if=pl.DataFrame([down])) - plain,
        "100 remedies": seconds(1, remedies=100) - plain,
    }
