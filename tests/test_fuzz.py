"""Spoilt files are read or refused with a message; nothing crashes. FUZZ_ROUNDS=500 looks harder."""

import io
import os
import random
import re
import zipfile
from pathlib import Path

import docx
import polars as pl
import pytest

import grouptech as gt
from grouptech.tables import Columns, Role, read_table

CASES = Path(__file__).parent / "cases"
ROUNDS = range(int(os.environ.get("FUZZ_FROM", 0)), int(os.environ.get("FUZZ_ROUNDS", 8)))
WORDS = """0 -1 1e999 NaN inf 99999999999999999999 4294967296 0.0000000001 1,2.3 1.200 ١٢ １２ ² ½ 1/0 (5 % € °C
    kg/ min 24:00:00 25:61 9999-12-31 0000-00-00 31/02/2026 13/13/13 2026-03-29T02:30+99:99 2026年13月 下午 Z
    1:99999999999999999999
    " ' \\ { } {0} [ ] ( ^x$ * = < > & &#0; </ <!-- ]]> , ; | . : - Total 合计 é İ ß 😀"""
TOKENS = [*WORDS.split(), "", " ", "\n", "\r", "\t", "\0", "\ufeff", "\x1b", "x" * 3000]
MAPPING = """format = 1
[options]
objective = "flow"
max_machines = 5
pin = { Saw = "A" }
[routings]
header_row = [1]
dates = "dmy"
encoding = "utf-8"
columns = { part = "part" }
[routings.status]
Parked = "hold"
"""
XML_SPREADSHEET = """<?xml version="1.0"?><Workbook xmlns:ss="urn:x"><Worksheet ss:Name="Ops"><ss:Table>
<Row><Cell><Data ss:Type="String">part</Data></Cell><Cell ss:Index="3"><Data>machine</Data></Cell></Row>
<Row ss:Index="4"><Cell ss:MergeAcross="1"><Data>P1</Data></Cell><Cell><Data ss:Type="Number">7</Data></Cell></Row>
</ss:Table></Worksheet></Workbook>"""
SAMPLES = {
    "cells": "formats/saved.xlsx formats/saved.xlsb formats/saved.xls formats/saved.ods formats/stray-cell.xlsx "
    "reading/sap-export.MHTML reading/sap-list.txt reading/sap-plpo.csv reading/units-row.csv reading/big5.csv "
    "reading/two-row-header.xlsx reading/formulas-not-calculated.xlsx reading/matrix-ticks.csv 2003.xml ops.parquet",
    "forecast": "reading/suspend.xes reading/trace-dates.xes reading/sap-afru.csv reading/mes-log.csv",
    "recipes": "reading/general-information.xml reading/master-units/m0.xml reading/formulas-in-columns.csv",
    "modules": "modules/cam-two-lines.csv modules/depends-on.csv",
    "reuse": "bills/sap-cs12.csv bills/kicad.csv bills/inventor.csv reuse/plain-steps.txt steps.docx",
}


def sample(name):
    stream = io.BytesIO()
    if name == "steps.docx":
        document = docx.Document()
        document.add_paragraph("Assembly: Pump")
        document.add_paragraph("Press the bearing in.", "List Number")
        cells = document.add_table(2, 2)._cells
        for cell, text in zip(cells, ["Step", "Instruction", "20", "Tighten to 25 Nm."], strict=True):
            cell.text = text
        document.save(stream)
    elif name == "ops.parquet":
        pl.DataFrame({"part": ["P", "Q"], "machine": ["Saw", "Mill"]}).write_parquet(stream)
    return stream.getvalue() or (
        XML_SPREADSHEET.encode() if name == "2003.xml" else (CASES / name).read_bytes()
    )


def spoilt(data, rng):
    """A few words changed, pieces lost or doubled. In an archive, mostly inside one of the parts that we read."""
    if data.startswith(b"PK") and rng.random() < 0.9:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as new:
            names = old.namelist()
            chosen = rng.choice(
                [n for n in names if re.search("sheet|book|content|document|Strings|styles", n)]
            )
            for name in names:
                new.writestr(name, spoilt(old.read(name), rng) if name == chosen else old.read(name))
        return stream.getvalue()
    pieces = re.findall(rb"[A-Za-z]+|\d+|.", data, re.DOTALL)
    # Most changes to markup only break it, so its values get more than their share.
    values = [at for at, piece in enumerate(pieces[1:], 1) if piece.isalnum() and pieces[at - 1] in b'">']
    for _change in range(rng.choice([1, 1, 2, 4])):
        at = rng.choice(values) if values and rng.random() < 0.6 else rng.randrange(len(pieces))
        length = rng.choice([1, 1, 1, 3, 30])
        word, other = rng.choice(TOKENS).encode(), rng.choice(pieces)
        new = rng.choice([word, word, word, other, b"".join(pieces[at : at + length]) * 2, rng.randbytes(1)])
        pieces[at : at + length] = [new, *[b""] * (len(pieces[at : at + length]) - 1)]
    return b"".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.05 else pieces)


def survives(read, *arguments, **options):
    try:
        return read(*arguments, **options)
    except gt.InputError as error:
        assert re.search(r"spoilt|routings|--\w|`\w+`|\w=", str(error)), "the message names no place"
        return None


@pytest.mark.parametrize(
    ("study", "name"), [(s, name) for s, names in SAMPLES.items() for name in names.split()]
)
def test_a_spoilt_file(study, name, tmp_path, subtests):
    data, path = sample(name), tmp_path / f"spoilt{Path(name).suffix}"
    given = {"instructions": path} if "steps" in name else {}
    for seed in [None, *ROUNDS]:
        path.write_bytes(data if seed is None else spoilt(data, random.Random(f"{name}{seed}")))
        with subtests.test(seed=seed):
            assert survives(gt.inspect_inputs, study, *[path] * (not given), **given) or seed is not None


def test_a_spoilt_mapping(tmp_path, subtests):
    routings, path = pl.DataFrame({"part": ["P", "Q"], "machine": ["Saw", "Mill"]}), tmp_path / "spoilt.toml"
    for seed in [None, *range(5 * ROUNDS.start, 5 * ROUNDS.stop)]:
        path.write_bytes(MAPPING.encode() if seed is None else spoilt(MAPPING.encode(), random.Random(seed)))
        with subtests.test(seed=seed):
            assert survives(gt.inspect_inputs, "cells", routings, mapping=path) or seed is not None


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["1 200,5", "(12)", "12-", "45%", "€ 80", "1'200.50", "1.5E3"]),
        ("hours", ["1:30", "90 min", "2 h", "1,5 Std", "3 days", "36:00:00"]),
        (
            "moment",
            ["2026-03-04T14:30+05:30", "4-Mar-26", "24.03.2026 08:00", "2026年3月4日 下午2:30", "46085.5"],
        ),
    ],
)
def test_spoilt_values(kind, cells, subtests):
    roles = Columns(Role("part", ""), Role("value", "", kind=kind))
    for seed in range(10 * ROUNDS.start, 10 * ROUNDS.stop):
        rng = random.Random(seed)
        cell = rng.choice(cells)
        column = [cell, spoilt(cell.encode(), rng).decode(errors="replace")][seed % 2 :] * 2
        with subtests.test(column=column):
            if table := survives(read_table, pl.DataFrame({"part": "P", "value": column}), roles, "routings"):
                assert table.frame["value"].to_physical().cast(pl.Float64).is_finite().all()
