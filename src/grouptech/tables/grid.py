"""The cells of one sheet or file, before anyone has decided which row is the header."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from grouptech.core.messages import _

Row = Sequence[str | None]
UNCALCULATED = "#FORMULA"
"""Stands in a cell whose formula has no stored value."""


@dataclass(frozen=True)
class Origin:
    file: str
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark that the format implies, where nothing else settles it."""
    text_numbers: frozenset[str] | None = None
    """For a workbook, which stores numbers as numbers: those that it holds as text."""

    def __str__(self) -> str:
        if self.sheet is None:
            return self.file
        return _('{file}, sheet "{sheet}"', file=self.file, sheet=self.sheet)


@dataclass(frozen=True)
class Grid:
    origin: Origin
    cells: pl.DataFrame
    """Trimmed text, null where blank. Frames and Parquet keep their numbers and dates."""
    rows: pl.Series
    """The row numbers that a user sees."""
    headed: bool = False
    """The column names are the header; otherwise it is one of the rows."""
    hidden: bool = False
    widths: pl.Series | None = None
    """For delimited text, how many cells each line of the file has."""
    hidden_rows: Sequence[int] = ()
    uncalculated: bool = False
    """Some cells are UNCALCULATED."""
    untrimmed: Mapping[str, pl.Series] = field(default_factory=dict)
    """The columns that needed trimming, with a cell for every row of the file: a bill may be indented by spaces."""

    @classmethod
    def of(cls, origin: Origin, cells: pl.DataFrame, *, headed: bool = False, hidden: bool = False) -> "Grid":
        """Trim the cells, and drop the empty rows and the empty, unnamed columns."""
        texts = [column for column in cells if column.dtype == pl.String]
        # One look at all the text spares a short, tidy table a query for each column.
        untrimmed = {}
        if texts and (cells.height > 2000 or _untidy(pl.concat(texts))):
            untrimmed = {column.name: column for column in texts if _untidy(column)}
            cells = cells.with_columns(map(_trimmed, untrimmed.values()))
        if not headed:
            cells = pl.DataFrame([column for column in cells if column.null_count() < len(column)])
        rows = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
        if cells.width and all(column.has_nulls() for column in cells):
            filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            cells, rows = cells.filter(filled), rows.filter(filled)
        return cls(origin, cells, rows, headed, hidden, untrimmed=untrimmed)

    def renumbered(self, numbers: Sequence[int]) -> "Grid":
        """For cells that were read with gaps closed up: `numbers` has the file's number for each of their rows."""
        rows = pl.Series(numbers, dtype=pl.UInt32)
        blank = pl.repeat(None, numbers[-1], dtype=pl.String, eager=True)
        untrimmed = {
            name: blank.clone().scatter(rows.head(len(cells)) - 1, cells)
            for name, cells in self.untrimmed.items()
        }
        return replace(self, rows=rows.gather(self.rows - 1), untrimmed=untrimmed)

    def turned(self) -> "Grid":
        """Its columns as rows, which are then numbered as the columns were."""
        return Grid.of(self.origin, self.cells.transpose(), hidden=self.hidden)


def literal(header: str) -> str:
    """Polars would take `^x$` for a pattern, but not with a space after it."""
    return f"{header} " if header.startswith("^") and header.endswith("$") else header


def unique_headers(raw: Row) -> list[str]:
    headers: dict[str, None] = {}
    for position, cell in enumerate(raw, start=1):
        base = header = literal((cell or "").strip()) or f"({position})"
        copy = 1
        while header in headers:
            copy += 1
            header = f"{base} ({copy})"
        headers[header] = None
    return list(headers)


def _untidy(text: pl.Series) -> bool:
    # Most columns of an export repeat a few names.
    probe = text.head(4000)
    cells = text.unique(maintain_order=True) if 4 * probe.n_unique() < len(probe) else text
    return bool(cells.str.contains(r"^(?:$|[\s\u200b\ufeff\x1a='])|[\s\u200b\ufeff]$").any())


def _trimmed(column: pl.Series) -> pl.Series:
    # ="00123" and '=x are how exports, ours included, keep Excel from reinterpreting text.
    text = (
        pl.first()
        .str.replace_all(r"^[\s\u200b\ufeff\x1a]+|[\s\u200b\ufeff]+$", "")
        .str.replace(r"""^(?:="(.*)"|'([=+\-@].*|0\d+))$""", "${1}${2}")
    )
    return column.to_frame().select(pl.when(text != "").then(text)).to_series()
