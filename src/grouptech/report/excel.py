"""Formatted workbooks. Text is always written as text, never as a formula, a link or a number."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from rich.cells import cell_len

from grouptech.core.messages import _
from grouptech.report.content import Content, Label
from grouptech.report.sheet_rows import MAX_TEXT, WIDEST, widths, write_with_rows
from grouptech.report.values import (
    decision_of,
    flattened,
    input_lines,
    other_notes,
    reason_of,
    shortened,
    shown,
)

_MAX_ROWS, _A4, _LANDSCAPE = 1_048_575, 9, 180
_FORMATS = {"percent": "0.0%", "whole": "#,##0", "hundredths": "#,##0.00"}


class Workbook:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.tables: dict[int, pl.DataFrame] = {}
        self._titles = {"history"}  # Excel reserves it.

    def style(self, **properties: Any) -> Any:
        return self.book.add_format({"valign": "top"} | properties)

    def add_sheet(self, title: str) -> Any:
        base = name = re.sub(r"[\[\]:*?/\\]", " ", title)[:31].strip("' ") or _("Sheet")
        copy = 1
        while name.lower() in self._titles:
            copy += 1
            name = f"{base[:27]} {copy}"
        self._titles.add(name.lower())
        sheet = self.book.add_worksheet(name)
        sheet.set_paper(_A4)
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_table(self, title: str, table: pl.DataFrame, label: Callable[[str], Label] = Label) -> Any:
        """One sheet, or several where the table is longer than Excel allows. Returns the last.

        The rows are put in when the workbook is closed, so write no cells beside them.
        """
        labels = [label(name) for name in table.columns]
        worded = pl.DataFrame([_worded(c, label.words) for c, label in zip(table, labels, strict=True)])
        table = pl.DataFrame(list(map(_storable, flattened(worded))))
        looks = [_look(column, label) for column, label in zip(table, labels, strict=True)]
        styles = [self.style(**properties) for _width, properties in looks]
        heading = self.style(bold=True, bg_color="#1F4E79", font_color="#FFFFFF", text_wrap=True)
        for start in range(0, max(table.height, 1), _MAX_ROWS):
            sheet, piece = self.add_sheet(title), table.slice(start, _MAX_ROWS)
            for index, (width, _properties) in enumerate(looks):
                sheet.set_column(index, index, width, styles[index])
                sheet.write_string(0, index, cell_text(labels[index].title), heading)
            sheet.freeze_panes(1, 1)
            sheet.repeat_rows(0)
            sheet.set_landscape()
            sheet.fit_to_pages(math.ceil(sum(width for width, _properties in looks) / _LANDSCAPE), 0)
            if piece.width:
                sheet.autofilter(0, 0, piece.height, piece.width - 1)
                self.tables[sheet.index] = piece
        return sheet


def _look(column: pl.Series, label: Label) -> tuple[int, dict[str, Any]]:
    """The width that the column's longest value needs, and its format."""
    if column.dtype.is_numeric():
        largest = (
            column.cast(pl.Float64).abs().to_numpy().max(initial=0, where=column.is_not_null().to_numpy())
        )
        form = "General"
        if column.dtype.is_float() and largest >= 100:
            form = "#,##0" if (column == column.round()).all() else "#,##0.00"
        form = _FORMATS.get(label.format, form)
        longest = max(len(f"{largest:,.2f}") + 1, 8)
    elif column.dtype.is_temporal():
        form = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm"
        longest = len(form)
    else:
        form, longest = "@", math.ceil(pl.select(widths(pl.lit(column)).max()).item() or 0)
    # The filter's button covers the end of a title, which may take two lines.
    title = cell_len(label.title)
    width = max(min(longest + 2, WIDEST), min(title, max(20, title // 2 + 4)) + 4)
    return min(width, WIDEST), {"num_format": form, "text_wrap": longest > WIDEST}


@contextmanager
def new_workbook(path: Path) -> Iterator[Workbook]:
    frame = io.BytesIO()
    with xlsxwriter.Workbook(frame, {"in_memory": True, "remove_timezone": True}) as written:
        book = Workbook(written)
        yield book
    write_with_rows(frame, book.tables, path)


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
    for index, width in enumerate((44, 22, 56)):
        sheet.set_column(index, index, width)
    row = 0

    def paragraph(text: str, size: int = 11, bold: bool = False) -> None:
        nonlocal row
        # Excel does not fit a merged cell's height to its text.
        sheet.set_row(row, 1.45 * size * (1 + cell_len(text) * size // 1250))
        style = book.style(text_wrap=True, font_size=size, bold=bold)
        sheet.merge_range(row, 0, row, 2, "", style)
        sheet.write_string(row, 0, cell_text(text), style)
        row += 1

    def figure(title: str, value: str | float, about: str, form: str = "@") -> None:
        nonlocal row
        sheet.write_string(row, 0, cell_text(title), book.style(bold=True, text_wrap=True))
        sheet.set_row(
            row,
            15
            * (
                1
                + max(
                    cell_len(title) // 42,
                    isinstance(value, str) and cell_len(value) // 22,
                    cell_len(about) // 54,
                )
            ),
        )
        style = book.style(num_format=form, align="right", text_wrap=True)
        if isinstance(value, str):
            sheet.write_string(row, 1, cell_text(value), style)
        else:
            sheet.write_number(row, 1, value, style)
        sheet.write_string(
            row, 2, cell_text(about), book.style(font_color="#595959", align="left", indent=1, text_wrap=True)
        )
        row += 1

    def section(title: str, lines: Sequence[str]) -> None:
        nonlocal row
        row += bool(lines)
        for position, line in enumerate([title, *lines] if lines else []):
            paragraph(line, bold=position == 0)

    paragraph(result.title, 16, bold=True)
    paragraph(decision_of(result).recommendation, 13, bold=True)
    paragraph(reason_of(result), 12)
    row += 1
    if result.decision:
        for key_figure in result.decision.figures:
            figure(*key_figure)
        section(_("How far to trust it"), decision_of(result).trust)
        row += 1
        paragraph(_("All figures"), bold=True)
    for key, value in result.metrics.items():
        label = result.label(key, "metrics")
        if isinstance(value, str | bool):
            figure(label.title, shown(value, label), label.about)
        elif value is not None and math.isfinite(value):
            form = _FORMATS.get(label.format, "#,##0" if value == round(value) else "#,##0.000")
            figure(label.title, value, label.about, form)
    section(_("What was assumed"), other_notes(result))
    section(_("What was read"), input_lines(result))


def _worded(column: pl.Series, words: Mapping[str, str]) -> pl.Series:
    if words and column.dtype == pl.List(pl.String):
        return column.list.eval(pl.element().replace(dict(words)))
    if words and column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return column.cast(pl.String).replace(dict(words))
    return column


def _storable(column: pl.Series) -> pl.Series:
    """As numbers, dates or text."""
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).replace({"true": _("yes"), "false": _("no")})
    if column.dtype.is_numeric() or column.dtype in (pl.String, pl.Date, pl.Datetime):
        return column
    return pl.Series(column.name, [value if value is None else str(value) for value in column], pl.String)


def cell_text(text: str) -> str:
    # XlsxWriter would write <r>…</r> into the sheet as raw XML.
    return shortened(text + " " if text.endswith("</r>") else text, MAX_TEXT)
