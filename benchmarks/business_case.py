"""The time from a workbook to a decision page."""

import tempfile
from pathlib import Path

import polars as pl

import grouptech as gt
from benchmarks.harness import benchmark, timed
from grouptech.examples.business_case import plant_sheets
from grouptech.examples.workbook import save_workbook


def plants(count):
    """So many of the demo's shops, side by side in one hall with one pair of docks."""
    sheets = plant_sheets()

    def repeated(table):
        names = pl.col("^(Part|Work Center|Machine)$")
        return [
            table.with_columns(names + f" {chr(65 + n)}", pl.col(r"^x \(m\)$") + 60 * n) for n in range(count)
        ]

    is_machine = pl.col("Machine").is_in(sheets["Machines"]["Work Center"].implode())
    long = pl.col("Machine").is_in(["Hall", "Main aisle"])
    width = pl.col("Width (m)") * pl.when(long).then(count).otherwise(1)
    areas = [
        *repeated(sheets["Areas"].filter(is_machine)),
        sheets["Areas"].filter(~is_machine).with_columns(width),
    ]
    tables = {name: pl.concat(repeated(sheets[name])) for name in ("Routings", "Demand", "Machines")}
    return sheets | tables | {"Areas": pl.concat(areas)}


def row(count):
    with tempfile.TemporaryDirectory() as folder:
        workbook = save_workbook(Path(folder, "plant.xlsx"), sheets := plants(count))
        case, seconds = timed(lambda: gt.business_case(workbook))
        _page, writing = timed(lambda: case.save(Path(folder, "case.html")))
    return {
        "parts": sheets["Demand"].height,
        "machines": int(sheets["Machines"]["Copies"].sum()),
        "recommended": case.recommended,
        "seconds": seconds + writing,
    }


@benchmark
def demo():
    """From the demo's workbook to the decision page.

    Cells are formed, and each option is placed and simulated. The second run has nothing to import or compile.
    """
    for run in ("first", "second"):
        yield {"run": run} | row(1)


@benchmark(slow=True)
def scale():
    """The same for ten such shops in one hall."""
    yield row(10)
