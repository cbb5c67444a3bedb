"""Every demo input, cut down or spoilt: the answer is a whole report or a clear error."""

import re
import warnings

import openpyxl
import polars as pl
import pytest

import grouptech as gt
from grouptech.core.catalogue import COMMANDS
from grouptech.examples import write_example

SPOILERS = {
    "no rows": lambda table: table.head(0),
    "one row": lambda table: table.head(1),
    "two rows": lambda table: table.head(2),
    "equal rows": lambda table: table[[0] * min(table.height, 12)],
    "one column": lambda table: table[:, :1].head(30),
    "zeros": lambda table: table.head(30).with_columns(pl.selectors.numeric() * 0),
    "holes": lambda table: pl.DataFrame(
        [
            column.head(30).scatter(range(at % 3, min(30, len(column)), 3), None)
            for at, column in enumerate(table)
        ]
    ),
}


def spoil(path, spoiler):
    sheets = pl.read_excel(path, sheet_id=0, raise_if_empty=False, infer_schema_length=None)
    book = openpyxl.Workbook(write_only=True)
    for title, table in sheets.items():
        sheet, spoilt = book.create_sheet(title), spoiler(table)
        for row in [spoilt.columns, *spoilt.rows()]:
            sheet.append(row)
    book.save(path)


@pytest.fixture(
    scope="module", params=["cells", "layout", "simulate", "modules", "recipes", "forecast", "reuse"]
)
def demo(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return write_example(request.param, folder), {path: path.read_bytes() for path in folder.glob("*.xlsx")}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_report_or_a_clear_error(demo, spoiler, tmp_path):
    examples, workbooks = demo
    assert workbooks
    for path, content in workbooks.items():
        path.write_bytes(content)
        spoil(path, SPOILERS[spoiler])
    for example in examples:
        arguments = example.arguments | (
            {"library": tmp_path / "cases.db"} if "library" in example.arguments else {}
        )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                result = COMMANDS[example.command].run(arguments)
        except gt.InputError as error:
            assert len(str(error).split()) >= 3
            continue
        assert not re.search(r"\b(nan|inf|None)\b", " ".join([repr(result), *result.notes]))
        assert all(value == value for value in result.metrics.values())
        for ending in ("html", "xlsx", "csv", "json"):
            result.save(tmp_path / f"report.{ending}")
