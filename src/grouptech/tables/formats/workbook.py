"""Excel and OpenDocument workbooks to cells."""

import re
import zipfile
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.tables.formats.xlsx import Survey, survey_sheets
from grouptech.tables.grid import UNCALCULATED, Grid, Origin
from grouptech.tables.values import numbers

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_ERROR_TEXTS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Num": "#NUM!", "Ref": "#REF!"}


def workbook_grids(data: bytes, file: str) -> list[Grid]:
    import fastexcel

    try:
        data, surveys = survey_sheets(data, file) if data.startswith(b"PK") else (data, {})
        book = fastexcel.read_excel(data)
        return [_grid(book, name, file, surveys.get(name, Survey())) for name in book.sheet_names]
    except BaseException as error:
        damage = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError)
        # The reader is written in Rust. Its panics have a class that cannot be imported.
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        message = _(
            "{file} cannot be opened as a workbook. It may be damaged, or protected by a password.", file=file
        )
        raise InputError(message) from None


def _grid(book: "ExcelReader", name: str, file: str, survey: Survey) -> Grid:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return Grid.of(Origin(file, name), pl.DataFrame())
    batch, errors = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    # An error cell comes back blank, and would pass for a value that nobody entered.
    broken: dict[tuple[int, str], list[int]] = {}
    for error in errors.errors if errors else ():
        kind = re.search(r"Error\((\w+)\)", error.detail)
        row, column = error.offset_position
        broken.setdefault((column, _ERROR_TEXTS.get(kind[1] if kind else "", "#VALUE!")), []).append(row)
    for (column, text), rows in broken.items():
        columns[column] = columns[column].scatter(rows, text)
    # Text is rounded to nine decimals, which leaves too few digits of a tiny number.
    tiny = [column.str.contains(r"^-?0\.0000\d+$") for column in columns]
    if any(mask.any() for mask in tiny):
        exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
        columns = [
            number.cast(pl.String).zip_with(mask.fill_null(False), column).alias(column.name)
            for column, number, mask in zip(columns, exact, tiny, strict=True)
        ]
    origin = Origin(file, name, text_numbers=_text_numbers(book, name, columns))
    for place, indents in survey.indents.items():
        if 0 <= (at := place - survey.first_column) < len(columns):
            spaces = pl.Series(["  " * indents.get(row + 1, 0) for row in range(sheet.height)])
            columns[at] = (spaces + columns[at]).alias(columns[at].name)
    cells = _with_formulas(pl.DataFrame(columns), survey) if survey.uncalculated else pl.DataFrame(columns)
    grid = Grid.of(origin, cells, hidden=sheet.visible != "visible")
    grid = grid.renumbered(survey.row_numbers) if survey.row_numbers else grid
    return replace(grid, hidden_rows=survey.hidden_rows, uncalculated=bool(survey.uncalculated))


def _text_numbers(book: "ExcelReader", name: str, columns: list[pl.Series]) -> frozenset[str]:
    """The numbers that were typed as text, if it matters: a stored 1.234 is plain, but the text may be 1234."""
    doubtful = [column for column in columns if numbers.ambiguous(column).any()]
    if all(
        numbers.decimal_mark([c]) == "point" and not c.str.contains(r"^\d+\.\d\d0$|,").any() for c in doubtful
    ):
        return frozenset()
    # Read as booleans, numbers have a value and text has none.
    stored = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    texts = pl.concat([column.filter(flags.is_null()) for column, flags in zip(columns, stored, strict=True)])
    texts = numbers.tidy(texts.filter(texts.str.contains(r"\d[.,]\d")).str.strip_chars().unique())
    return frozenset(texts)


def _with_formulas(cells: pl.DataFrame, survey: Survey) -> pl.DataFrame:
    """A formula without a value comes back blank or 0, and would pass for one that somebody entered."""
    height = max(cells.height, *map(max, survey.uncalculated.values()))
    columns = dict(enumerate(cells, start=survey.first_column))
    columns = {
        place: column.extend_constant(None, height - cells.height) for place, column in columns.items()
    }
    for place, rows in survey.uncalculated.items():
        column = columns.get(place, pl.repeat(None, height, dtype=pl.String, eager=True))
        columns[place] = column.scatter([row - 1 for row in rows], UNCALCULATED)
    return pl.DataFrame([columns[place].alias(str(place)) for place in sorted(columns)])
