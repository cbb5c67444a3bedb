import csv
import json
import re

import numpy as np
import openpyxl
import pytest

from grouptech import InputError
from grouptech.report import Block, Matrix
from grouptech.report.figures import figure
from grouptech.report.page import as_page, plotly_script
from grouptech.tables import Columns, Role, read_table


def test_json_is_strict_and_equals_to_dict(result, tmp_path):
    result.save(tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_bytes(), parse_constant=pytest.fail)
    assert document == result.to_dict()
    assert document["metrics"] == {"share": 0.25, "cells": 2, "undefined": None}


def test_names_stay_text_in_excel(result, tmp_path):
    result.save(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    sheet = book.worksheets[1]
    assert [sheet[place].value for place in ("A2", "A5", "A6", "B2")] == ["=SUM(A1)", "00123", "车床", 0.2]
    assert (sheet["B2"].number_format, sheet["C2"].is_date) == ("0.0%", True)
    assert sheet["A7"].value.strip() == "<r>x</r>"


def test_csv_has_a_bom_defuses_formulas_and_reads_back(result, tmp_path):
    result.save(tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_bytes().startswith(b"\xef\xbb\xbfmachine,")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    table = read_table(tmp_path / "r.csv", Columns(Role("machine")), "plan")
    assert table.frame["machine"].equals(result.tables["machines"]["machine"])


def test_page_is_self_contained_and_escapes_names(result):
    page = as_page(result)
    assert page.count(plotly_script()) == 1
    ours = page.replace(plotly_script(), "")
    assert "<b>x" not in ours
    assert not re.search(r"https?://", ours)
    for text in re.findall(r'<script type="application/json">(.*?)</script>', ours):
        assert "<b>" not in json.dumps(json.loads(text, parse_constant=pytest.fail))
    assert "<iframe" in result._repr_html_()


def test_terminal_shows_markup_as_text_and_drops_control_codes(result):
    text = repr(result)
    assert "[red]a" in text
    assert "\x1b" not in text
    assert len(text.splitlines()) < 30


def test_a_huge_matrix_is_binned():
    rng = np.random.default_rng(0)
    chart = Matrix(
        title="Matrix",
        row_names=[f"M{i}" for i in range(500)],
        column_names=[f"P{i}" for i in range(50_000)],
        rows=rng.integers(500, size=500_000),
        columns=rng.integers(50_000, size=500_000),
        blocks=[Block("A", 0, 250, 0, 25_000)],
    )
    drawn = figure(chart)
    assert len(json.dumps(drawn)) < 1_000_000
    shades = np.array(drawn["data"][0]["z"], dtype=float)
    assert np.nanmin(shades[:125, :250]) > 0 > np.nanmax(shades[125:])


def test_a_failed_write_leaves_the_old_file_whole(result, tmp_path, monkeypatch):
    path = tmp_path / "r.xlsx"
    path.write_bytes(b"old")

    def interrupt(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("grouptech.report.excel.Workbook.add_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_unusable_output_paths_are_refused(result, tmp_path):
    for name in ("in.csv", "open.xlsx", "~$open.xlsx"):
        (tmp_path / name).write_text("x")
    result.sources = [str(tmp_path / "in.csv")]
    causes = {
        "in.csv": "also an input",
        "open.xlsx": "open in Excel",
        "r.pdf": "must end",
        "no/r.csv": "not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            result.save(tmp_path / name)
