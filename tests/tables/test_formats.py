"""Each kind of file gives the same cells."""

import csv
import io
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from grouptech import InputError
from grouptech.tables import Columns, Role, read_table
from grouptech.tables.formats import text
from grouptech.tables.formats.markup import markup_grids
from grouptech.tables.formats.workbook import workbook_grids
from grouptech.tables.formats.xlsx import survey_sheets

CASES = Path(__file__).parents[1] / "cases" / "formats"


def filled(grid):
    rows = zip(grid.rows, grid.cells.rows(), strict=True)
    return {number: [cell for cell in row if cell] for number, row in rows}


@pytest.mark.parametrize("ending", ["xlsx", "xlsb", "xls", "ods"])
def test_every_kind_of_workbook_reads_alike(ending):
    """LibreOffice saved the .xls and .ods files. The .xlsb file was put together by hand, and LibreOffice opens it."""
    roles = Columns(
        Role("part", ""),
        Role("machine", ""),
        Role("quantity", "", kind="number"),
        Role("released", "", kind="moment"),
    )
    assert read_table(CASES / f"saved.{ending}", roles, "table").frame.rows() == [
        ("00123", "车床", 1200.5, datetime(2026, 3, 4, 14, 30), 4),
        ("123", "Mill", 3, datetime(2026, 3, 5), 5),
    ]


@pytest.mark.parametrize("ending", ["xlsb", "ods"])
def test_a_stray_cell_that_would_cost_gigabytes_is_named(ending):
    with pytest.raises(InputError, match="row 1,000,001 and column 91"):
        workbook_grids((CASES / f"far.{ending}").read_bytes(), "in")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *[("cp1252", "µm"), ("cp1250", "Wałek"), ("cp949", "볼트"), ("cp949", "조립,부품")],
        *(("big5", words) for words in ["沖壓,檢驗", "檢驗", "螺絲", "軸", "彈簧,調質", "測試,鋁,滾齒"]),
        *(("gb18030", words) for words in ["涂装", "铣", "磨", "刨床,拉床"]),
    ],
)
def test_a_word_or_two_is_read_right_or_asked_about(encoding, words):
    try:
        readings = [text.decode(f"part,{words}".encode(encoding), "in")[0]]
    except InputError as question:
        readings = [f"part,{choice.reading.replace(' ', ',')}" for choice in question.choices]
    assert f"part,{words}" in readings


@pytest.mark.parametrize("word", ["Ø", "Φ20", "ü", "m²", "Ω", "车床", "轴", "Вал", "ş", "Trục", "→"])
def test_a_lone_word_in_utf_8_is_not_asked_about(word):
    assert text.decode(f"part,{word}".encode(), "in")[0] == f"part,{word}"


def test_a_stray_cell_costs_little_and_keeps_its_row_number():
    data = (CASES / "stray-cell.xlsx").read_bytes()
    (survey,) = survey_sheets(data, "in")[1].values()
    assert survey.extent[0] * survey.extent[1] < 20_000
    assert list(filled(workbook_grids(data, "in")[0])) == [*range(1, 10), 1_000_001]


@pytest.mark.parametrize("corner", [(1_048_575, 0), (4, 16_383), (1_048_575, 16_383)])
def test_far_cells_change_nothing_else(corner):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 1, ["part", "quantity"])
        sheet.write(700, 1, "Bolt", book.add_format({"indent": 2}))
        sheet.write_formula(700, 2, "=1+1", value="")
        sheet.set_row(700, options={"hidden": True})
        sheet.write_blank(5000, 40, None, book.add_format({"bold": True}))
        sheet.write(*corner, "stray")
    (grid,) = workbook_grids(stream.getvalue(), "in")
    assert filled(grid) == {1: ["part", "quantity"], 701: ["Bolt", "#FORMULA"], corner[0] + 1: ["stray"]}
    assert grid.hidden_rows == [701]
    assert [cells[700] for cells in grid.untrimmed.values()] == ["    Bolt"]


def test_a_far_row_of_an_xml_spreadsheet():
    rows = '<Row><Cell>a</Cell></Row><Row ss:Index="9000000">' + "<Cell>b</Cell>" * 20 + "</Row>"
    assert filled(markup_grids(f"<Table>{rows}</Table>", "in", "utf-8")[0]) == {
        1: ["a"],
        9_000_000: ["b"] * 20,
    }


@given(
    st.lists(st.lists(st.sampled_from(["", "a", 'x"y', "1,2", "two\nlines", "车"]), max_size=4)),
    st.integers(1, 60),
)
def test_text_reads_the_same_in_blocks_of_any_size(rows, size):
    rows = [["a", "b"], *rows * 3]
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(rows)
    # An inch mark is not always quoted.
    for written in (stream.getvalue(), stream.getvalue().replace('"x""y"', 'x"y')):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(text, "_BLOCK", size)
            grid = text.delimited_grid(text.blocks_of(written), "in", "utf-8")
        assert filled(grid) == {n: list(filter(None, row)) for n, row in enumerate(rows, 1) if any(row)}
        assert grid.widths.to_list() == [len(row) or 1 for row in rows]
