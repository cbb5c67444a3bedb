import csv
import json
import re
from contextlib import closing
from datetime import datetime
from unittest.mock import patch

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from grouptech import InputError
from grouptech.report import Block, Matrix
from grouptech.report.excel import new_workbook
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


AWKWARD = st.text(st.sampled_from(" a<>&\"'=\n\t{}$车😀_x041"), min_size=1).filter(str.strip)


@given(
    st.lists(
        st.tuples(
            st.none() | AWKWARD,
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.integers(-(2**53), 2**53),
            st.none() | st.datetimes(datetime(1900, 3, 1)).map(lambda time: time.replace(microsecond=0)),
        ),
        min_size=1,
    )
)
def test_another_library_reads_every_cell_as_it_was_given(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("rows") / "r.xlsx"
    schema = {"text": pl.String, "number": pl.Float64, "whole": pl.Int64, "time": pl.Datetime}
    with patch("grouptech.report.sheet_rows._CELLS_AT_ONCE", 8), new_workbook(path) as book:
        book.add_table("Rows", pl.DataFrame(rows, schema, orient="row"))
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        read = [(text and unescape(text), *rest) for text, *rest in book["Rows"].values]
    assert read == [tuple(schema), *rows]


def test_control_codes_and_their_look_alikes_survive_excel(tmp_path):
    texts = ["a\x1bb", "_x0041_", "a\r\nb", "a\uffff"]
    with new_workbook(tmp_path / "r.xlsx") as book:
        book.add_table("Rows", pl.DataFrame({"text": texts}))
    assert [
        unescape(cell.value) for cell in openpyxl.load_workbook(tmp_path / "r.xlsx")["Rows"]["A"][1:]
    ] == texts


def test_an_excel_column_is_as_wide_as_its_longest_value(tmp_path):
    table = pl.DataFrame(
        {"a": ["x"] * 900 + ["数控车床" * 5], "b": [1.5] * 900 + [123_456_789_012.5], "c": "x"}
    )
    with new_workbook(tmp_path / "r.xlsx") as book:
        book.add_table("Rows", table)
    widths = [
        column.width
        for column in openpyxl.load_workbook(tmp_path / "r.xlsx")["Rows"].column_dimensions.values()
    ]
    assert widths[0] > 40 > widths[1] > len("123,456,789,012.50") > 8 > widths[2]


def test_every_column_keeps_its_format_where_others_have_the_same(result, tmp_path):
    table = result.tables["machines"].with_columns(later=pl.col("due"))
    result.tables = {"machines": table, "again": table}
    result.save(tmp_path / "r.xlsx")
    for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx").worksheets[1:]:
        assert [cell.number_format for cell in sheet[2]] == [
            "@",
            "0.0%",
            "yyyy-mm-dd hh:mm",
            "@",
            "yyyy-mm-dd hh:mm",
        ]
