"""A table as the text of a page: how wide each column needs to be, and how much of it goes on paper."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from rich.cells import cell_len

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report.content import Content, Label
from grouptech.report.values import shortened, shown

_MOST_ROWS, _MOST_CELLS, _MOST_COLUMNS, _MOST_ITEMS, _MOST_TEXT = 500, 6000, 60, 40, 1500
# Widths are in letters. A4 takes this many of a wide font, and each column loses some to its margins.
_PAPER, _MARGIN = 108, 2
_ONE_LINE, _LONGEST_WORD = 15, 20
_WORD = re.compile(r"[^\s\u3000-\u9fff\uff00-\uffef]+")
_CAPITAL, _DIGIT = re.compile("[A-Z]"), re.compile("[0-9]")
_FEWEST_ROWS = 3


def letters(text: str) -> int:
    """The width of a text. A Chinese character counts twice, and capitals and digits are a little wider."""
    return math.ceil(cell_len(text) + len(_CAPITAL.findall(text)) / 4 + len(_DIGIT.findall(text)) / 20)


@dataclass
class Column:
    label: Label
    numeric: bool
    cells: list[str]
    on_paper: float = 0
    """Its width there; 0 if it is not printed."""

    @cached_property
    def lengths(self) -> list[int]:
        return [letters(cell) for cell in self.cells]

    @property
    def wanted(self) -> int:
        """The width at which no cell wraps."""
        return max(*self.lengths, self.least)

    @cached_property
    def least(self) -> int:
        """Words and short cells stay whole, and long text is not squeezed into a ribbon."""
        longest, title = max(self.lengths), self.label.title
        word = max(map(letters, set(_WORD.findall(" ".join(self.cells)))), default=0)
        body = longest if self.numeric or longest <= _ONE_LINE else max(word, 2 * math.isqrt(longest), 12)
        # A title is bold, and may take three lines.
        head = 1.15 * max(cell_len(title) / 3 + 1, 4, *map(len, _WORD.findall(title)))
        return math.ceil(min(max(body, head), 1.5 * _LONGEST_WORD))


class Table:
    def __init__(self, result: Content, name: str) -> None:
        whole = result.tables[name]
        series = whole.get_columns()[:_MOST_COLUMNS]
        top = min(_MOST_ROWS, _MOST_CELLS // len(series))
        self.label, self.height = result.label(name, "tables"), whole.height
        self.columns = [_column(column.head(top), result.label(column.name, name)) for column in series]
        self.rows = list(zip(*(column.cells for column in self.columns), strict=True))
        self.cut = whole.height > top or whole.width > len(series)
        self.printed_rows, self.lines = len(self.rows), math.inf
        self._beyond = [result.label(column, name).title for column in whole.columns[_MOST_COLUMNS:]]
        self._share_width()

    def _share_width(self) -> None:
        """Columns are printed from the left while they fit. Spare room goes to those whose text would wrap."""
        room, printed = float(_PAPER), []
        for column in self._worth_printing():
            if column.least + _MARGIN > room:
                break
            room -= column.least + _MARGIN
            printed.append(column)
        for column in printed:
            column.on_paper = column.least + _MARGIN
        for needs in (
            [column.wanted for column in printed],
            [1.15 * cell_len(column.label.title) for column in printed],
        ):
            lacking = np.maximum(np.array(needs) + _MARGIN - [column.on_paper for column in printed], 0)
            for column, lack in zip(printed, lacking, strict=True):
                column.on_paper += min(lack, room * lack / (lacking.sum() or 1))
            room = max(room - lacking.sum(), 0)

    def _worth_printing(self) -> list[Column]:
        return [column for column in self.columns if any(column.cells) and not column.label.technical]

    def percent(self, column: Column | None = None) -> float:
        """A column's share of the printed table's width, or the table's of the page's."""
        total = sum(own.on_paper for own in self.columns)
        return round(100 * (column.on_paper / (total or 1) if column else total / _PAPER), 1)

    def shorten(self, lines: float) -> float:
        """Print the rows that fit in so many lines, and return the lines that they take."""
        wraps = [
            np.array(column.lengths) / (column.on_paper - _MARGIN)
            for column in self.columns
            if column.on_paper
        ]
        most = np.max([np.ones(len(self.rows)), *wraps], axis=0)
        # Wrapped lines end early, and each row has its margins.
        used = np.cumsum(np.ceil(np.where(most > 1.001, 1.1 * most, 1)) + 0.4)
        self.printed_rows = min(max(int(np.searchsorted(used, lines, "right")), _FEWEST_ROWS), len(used))
        self.lines = float(used[self.printed_rows - 1])
        return self.lines

    @property
    def not_printed(self) -> str:
        lost = [column.label.title for column in self._worth_printing() if not column.on_paper] + self._beyond
        # Their titles are no shop words, so they are only counted.
        detail = sum(column.label.technical and any(column.cells) for column in self.columns)
        rows = _("The first {shown:,} of {count:,} rows.", shown=self.printed_rows, count=self.height)
        left = sentences(
            rows * (self.printed_rows < self.height),
            _("No room for: {columns}.", columns=listing(lost, 4)) * bool(lost),
            ngettext(
                "{count} column of detail is not printed.",
                "{count} columns of detail are not printed.",
                detail,
            )
            * bool(detail),
        )
        return left and sentences(
            left, _('The whole table is in the Excel workbook, under "{title}".', title=self.label.title)
        )


def _column(series: pl.Series, label: Label) -> Column:
    if series.dtype != pl.List:
        cells = [shortened(shown(value, label), _MOST_TEXT) for value in series]
        return Column(label, series.dtype.is_numeric(), cells)
    heads = [shortened(shown(items, label), _MOST_TEXT) for items in series.list.head(_MOST_ITEMS).to_list()]
    cells = [
        head
        if count <= _MOST_ITEMS
        else _("{names} and {count:,} more", names=head, count=count - _MOST_ITEMS)
        for head, count in zip(heads, series.list.len().fill_null(0), strict=True)
    ]
    return Column(label, False, cells)
