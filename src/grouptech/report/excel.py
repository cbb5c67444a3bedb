"""Formatted workbooks. Text is always written as text, never as a formula, a link or a number."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from rich.cells import cell_len

from grouptech.core.messages import _
from grouptech.core.running import check_cancelled
from grouptech.report.content import Content, Label
from grouptech.report.values import flattened, input_lines, shortened

_MAX_ROWS, _MAX_TEXT = 1_048_575, 32_767


class Workbook:
    def __init__(self, book: Any) -> None:
        self.book = book
        self._titles = {"history"}  # Excel reserves it.

    def style(self, **properties: Any) -> Any:
        return self.book.add_format({"valign": "top"} | properties)

    def add_sheet(self, title: str) -> Any:
        base = name = re.sub(r"[\[\]:*?/\\]", " ", title)[:27].strip("' ") or "Sheet"
        copy = 1
        while name.lower() in self._titles:
            copy += 1
            name = f"{base} {copy}"
        self._titles.add(name.lower())
        return self.book.add_worksheet(name)

    def add_table(self, title: str, table: pl.DataFrame, label: Callable[[str], Label] = Label) -> Any:
        """One sheet, or several where the table is longer than Excel allows. Returns the last."""
        labels = [label(name) for name in table.columns]
        table = pl.DataFrame(
            [_worded(c, label.words) for c, label in zip(flattened(table), labels, strict=True)]
        )
        heading = self.style(bold=True, bg_color="#1F4E79", font_color="#FFFFFF", text_wrap=True)
        for start in range(0, max(table.height, 1), _MAX_ROWS):
            sheet, piece = self.add_sheet(title), table.slice(start, _MAX_ROWS)
            writers = []
            for index, (column, label_) in enumerate(zip(piece, labels, strict=True)):
                writers.append(self._prepare(sheet, index, column, label_))
                sheet.write_string(0, index, _cell_text(label_.title), heading)
            sheet.freeze_panes(1, 1)
            if piece.width:
                sheet.autofilter(0, 0, piece.height, piece.width - 1)
            for number, row in enumerate(piece.iter_rows(), start=1):
                for index, value in enumerate(row):
                    if value is not None:
                        writers[index](number, index, value)
                if number % 2000 == 0:
                    check_cancelled()
        return sheet

    def _prepare(
        self, sheet: Any, index: int, column: pl.Series, label: Label
    ) -> Callable[[int, int, Any], Any]:
        """Set the column's width and format, and return the function that writes its cells."""
        width, wrap = 12, False
        write: Callable[[int, int, Any], Any] = sheet.write_number
        if column.dtype.is_numeric():
            plain = "#,##0.00" if column.dtype.is_float() and (column.abs() >= 100).any() else "General"
            form = "0.0%" if label.format == "percent" else plain
        elif column.dtype in (pl.Datetime, pl.Date):
            width, write = 17, sheet.write_datetime
            form = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm"
        else:
            longest = max((cell_len(str(value)[:300]) for value in column.head(500)), default=0)
            width, wrap, form = min(longest + 2, 70), 70 < longest < 300, "@"

            def write(row: int, at: int, value: Any) -> None:
                sheet.write_string(row, at, _cell_text(str(value)))

        width = max(width, min(cell_len(label.title) + 4, 24))
        sheet.set_column(index, index, width, self.style(num_format=form, text_wrap=wrap))
        return write


@contextmanager
def new_workbook(path: Path) -> Iterator[Workbook]:
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        yield Workbook(book)


def write_result(result: Content, path: Path) -> None:
    with new_workbook(path) as book:
        _add_summary(book, result)
        for name in [*(name for name in result.sheets if name not in result.tables), *result.tables]:
            if name in result.sheets:
                result.sheets[name](book)
            else:
                title = result.label(name, "tables").title
                book.add_table(title, result.tables[name], partial(result.label, within=name))


def _add_summary(book: Workbook, result: Content) -> None:
    sheet = book.add_sheet(_("Summary"))
    sheet.hide_gridlines(2)
    for index, width in enumerate((44, 18, 60)):
        sheet.set_column(index, index, width)
    row = 0

    def paragraph(text: str, size: int = 11, bold: bool = False) -> None:
        nonlocal row
        # Excel does not fit a merged cell's height to its text.
        sheet.set_row(row, 1.45 * size * (1 + cell_len(text) * size // 1250))
        style = book.style(text_wrap=True, font_size=size, bold=bold)
        sheet.merge_range(row, 0, row, 2, "", style)
        sheet.write_string(row, 0, _cell_text(text), style)
        row += 1

    paragraph(result.title, 16, bold=True)
    paragraph(result.headline, 12)
    row += 1
    for key, value in result.metrics.items():
        label = result.label(key, "metrics")
        if value is None or value != value:
            continue
        sheet.write_string(row, 0, _cell_text(label.title), book.style(bold=True))
        if isinstance(value, str):
            sheet.write_string(row, 1, _cell_text(label.words.get(value, value)), book.style(align="right"))
        else:
            form = "0.0%" if label.format == "percent" else "#,##0" if value == round(value) else "#,##0.000"
            sheet.write_number(row, 1, value, book.style(num_format=form))
        sheet.write_string(row, 2, _cell_text(label.about), book.style(font_color="#595959", indent=1))
        row += 1
    for title, lines in ((_("What was assumed"), result.notes), (_("What was read"), input_lines(result))):
        row += 1
        for position, line in enumerate([title, *lines] if lines else []):
            paragraph(line, bold=position == 0)


def _worded(column: pl.Series, words: Any) -> pl.Series:
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).replace({"true": _("yes"), "false": _("no")})
    return column.replace(dict(words)) if words and column.dtype == pl.String else column


def _cell_text(text: str) -> str:
    # XlsxWriter would write <r>…</r> into the sheet as raw XML.
    return shortened(text + " " if text.endswith("</r>") else text, _MAX_TEXT)
