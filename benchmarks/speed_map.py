"""Starting up, and every command through every door."""

import os
import subprocess
import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.harness import benchmark, grouptech_command, measured, timed
from benchmarks.planted_family import planted_family
from benchmarks.web import posted, served
from grouptech.core.catalogue import COMMANDS
from grouptech.core.options import flag
from grouptech.examples.machine_shop import machine_shop
from grouptech.examples.recipes import batch_plant
from grouptech.examples.reuse import assemblies
from grouptech.examples.shop_log import OPENING, Ways, simulate
from grouptech.examples.shop_signals import shop_signals

SEED = 11
QUICK = 3
YARDSTICK = "import polars, numba; numba.njit(lambda x: x + 1)(1)"


@benchmark
def start_up():
    """Starting up.

    Medians of five new processes. Each `cells` run, on 12 machines and 30 parts, starts with nothing compiled.
    """
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [(part, step, (part % 3 * 4 + part * step) % 12) for part in range(30) for step in range(1, 5)]
        pl.DataFrame(rows, ["part", "step", "machine"], orient="row").write_csv(folder / "ops.csv")
        cells = grouptech_command("cells", folder / "ops.csv", "-o", folder / "plan.html")
        for title, command in {
            "`grouptech --help`": grouptech_command("--help"),
            "a small `cells` run, by flow": cells,
            "a small `cells` run, by efficacy": [*cells, "--objective", "efficacy"],
            "importing Polars and compiling one trivial numba function": YARDSTICK,
        }.items():
            runs = [measured(command, env=uncompiled(folder))[0] for _run in range(5)]
            yield {"what": title, "s": median(runs)}


def uncompiled(folder):
    return os.environ | {"NUMBA_CACHE_DIR": str(folder / f"kernels-{time.monotonic_ns()}")}


@benchmark
def first_demo():
    """The first `grouptech demo` after installing, and the second."""
    with TemporaryDirectory() as name:
        environment = uncompiled(Path(name))
        for run in ("first", "second"):
            start = time.perf_counter()
            with subprocess.Popen(
                grouptech_command("demo"),
                cwd=name,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ) as demo:
                demo.stdout.readline()
                first_line = time.perf_counter() - start
                demo.stdout.read()
            assert demo.returncode == 0
            yield {
                "run": run,
                "s to the first line": first_line,
                "s for all reports": time.perf_counter() - start,
            }


def jobs(scale):
    """(command, arguments) for inputs of the usual size times `scale`. Frames become CSV files."""
    shop = machine_shop(500 * scale, SEED)
    plant = {"demand": shop.parts.drop("family"), "machines": shop.machines}
    yield "cells", {"routings": shop.routings, **plant}
    # The cell plan is the workbook that the job above leaves behind.
    yield "simulate", {"routings": shop.routings, "plan": Path("cells.xlsx"), **plant}
    areas = shop.machines.select(name="machine", area=12 * pl.col("copies"))
    hall = "{0}x{0}".format(round((2 * areas["area"].sum()) ** 0.5))
    yield "layout", {"flows": shop.routings, "demand": plant["demand"], "areas": areas, "hall": hall}
    yield "business-case", {"workbook": shop.routings, "areas": areas, "hall": hall, **plant}
    family = planted_family(10 * scale, seed=SEED)
    yield "modules", {"matrix": family.interactions, "products": family.products}
    batches = batch_plant(SEED, 2 * scale)
    yield "recipes", {"table": batches.recipes, "materials": batches.materials}
    days = 120 * scale
    known = simulate(Ways(days=days), SEED).until(OPENING + timedelta(days=days - 10))
    records = {"log": known.log, "routings": known.routings, "orders": known.orders}
    yield "forecast", records
    enquiries = known.log.select("part", "quantity").head(5).with_row_index("enquiry", 1)
    yield "quote", records | {"enquiries": enquiries}
    yield "select", {"table": shop_signals(1000 * scale, 12, SEED), "target": "hours left"}
    past, new = assemblies(500 * scale, SEED), assemblies(1, SEED + 1)
    yield "reuse add", past._asdict()
    yield from ((f"reuse {verb}", {"bom": new.boms}) for verb in ("similar", "draft"))
    yield "reuse suggest", {"steps": new.instructions["step", "text"]}
    yield from ((f"reuse {verb}", {"plan": new.instructions}) for verb in ("check", "document"))
    yield from (
        (f"reuse {verb}", {}) for verb in ("master", "rules", "families", "list", "export", "history")
    )
    yield "reuse remove", {"assembly": past.boms["assembly"][0]}
    yield "reuse undo", {}
    yield "mine", {"table": past.boms.select(transaction="assembly", item="part"), "min_support": 0.1}


def speed_map(scale):
    todo = dict(jobs(scale))
    assert not (missing := COMMANDS.keys() - todo.keys()), f"no job for {missing}"
    with served() as (client, _server, folder):
        for command in (name for name in todo if name in COMMANDS):
            frames = {name: value for name, value in todo[command].items() if isinstance(value, pl.DataFrame)}
            for name, frame in frames.items():
                frame.write_csv(folder / f"{name}.csv")
            given = todo[command] | {name: Path(f"{name}.csv") for name in frames}
            arguments = {name: folder / v if isinstance(v, Path) else v for name, v in given.items()}
            row = {"command": command, "rows": sum(frame.height for frame in frames.values())}
            yield row | through_every_door(client, folder, command, arguments)


def through_every_door(client, folder, command, arguments):
    library = folder / "cases.sqlite"
    before = (
        library.read_bytes()
        if command in ("reuse add", "reuse remove", "reuse undo") and library.exists()
        else None
    )

    def afresh(call):
        """Each door finds the library as the first did."""
        if before is not None:
            library.write_bytes(before)
        elif command == "reuse add":
            library.unlink(missing_ok=True)
        return call()

    owner = {"library": library} if COMMANDS[command].needs_library else {}
    python, api = (
        partial(COMMANDS[command].run, owner | arguments),
        partial(posted, client, command, arguments),
    )
    result, seconds = afresh(partial(timed, python))
    # A long job is not repeated: imports are a small part of it.
    if seconds < QUICK:
        afresh(api)
        _result, seconds = afresh(partial(timed, python))
    answer, over_http = afresh(partial(timed, api))
    answer.raise_for_status()
    options = [word for name, value in arguments.items() for word in (flag(name), value)]
    in_shell, peak = afresh(partial(measured, grouptech_command(*command.split(), *owner.values(), *options)))
    formats = {
        f"{ending} s": timed(partial(result.save, folder / f"{command}.{ending}"))[1]
        for ending in ("html", "xlsx")
    }
    return {"Python s": seconds, "API s": over_http, "command s": in_shell, "peak MB": peak} | formats


@benchmark(slow=True)
def usual_size():
    """Every command through every door, at a usual size.

    Generated inputs as CSV files: 500 parts, 80 components, 480 recipes, 120 days of a log, 1,000 snapshots, 500
    assemblies. Python and the API are timed on their second call where the first takes under 3 s, and the command in a
    new process. Writing the reports is extra. Run `grouptech demo` first, so that nothing is compiled.
    """
    yield from speed_map(1)


@benchmark(slow=True)
def ten_times():
    """Every command through every door, at ten times that size."""
    yield from speed_map(10)
