"""A square matrix as people draw it: which column stands for which row, and the cells that are filled."""

import re
from collections import Counter
from itertools import chain, islice, product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.core.messages import _, listing, note
from grouptech.tables.grid import unique_headers
from grouptech.tables.joining import match_names
from grouptech.tables.roles import Role, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.marks import TICKS
from grouptech.tables.values.names import as_text, name_key

_NAME = Role("name", "component, element, part, komponente, bauteil, 名称, 组件, 部件, 零件")
_TOTALS = ("total", "sum", "summe", "合计", "总计")
LABEL_COLUMNS = 8
_CELLS_AT_ONCE = 2_000_000
_OUTLINE = r"^\d{1,3}(?:[.,]\d{1,3})*$"
PLAIN_MARK = rf"[-+]?[\d.,]+|[{''.join(TICKS)}X-]"


class Square(NamedTuple):
    names: list[str]
    columns: dict[str, int]
    """For each header of the body, the position of its name."""
    first_row: int = 0
    """The position of the name of the sheet's first row."""
    labels: tuple[str, ...] = ()
    """The headers of the columns that name or number the rows."""


class Cells(NamedTuple):
    rows: Ints
    columns: Ints
    texts: pl.Series


def find_square(sheet: Sheet) -> Square | None:
    """The layout, if the sheet is a square matrix."""
    if sheet.frame.width < sheet.frame.height or sheet.frame.is_empty():
        return None
    return named_square(sheet) or _staircase(sheet) or _without_row_names(sheet)


def named_square(sheet: Sheet) -> Square | None:
    """A matrix whose columns go by the names, numbers or letters of its rows."""
    height, headers = sheet.frame.height, sheet.headers
    if len(headers) < height:
        return None
    labels = {header: sheet.text(header) for header in headers[: min(LABEL_COLUMNS, len(headers) - height)]}
    for header, column in labels.items():
        if column.has_nulls():
            continue
        if body := _columns_of(sheet, column, after=header) or _in_row_order(sheet, column, labels):
            return _named(sheet, labels, body, header)
    for counted in countings(height):
        if body := _columns_of(sheet, pl.Series(counted, dtype=pl.String)):
            return _named(sheet, labels, body, None)
    return None


def explain_misfit(sheet: Sheet) -> None:
    """Raise if the sheet is meant as a square matrix, but its rows and columns differ."""
    for header in sheet.headers[:LABEL_COLUMNS]:
        down = sheet.text(header).drop_nulls()
        across = pl.Series(
            [cell for cell in sheet.raw_headers[sheet.headers.index(header) + 1 :] if cell], dtype=pl.String
        )
        in_columns, in_rows = (
            name_key(a).is_in(name_key(b).implode()) for a, b in ((down, across), (across, down))
        )
        if not in_columns.any() or 2 * in_columns.sum() < min(len(down), len(across)):
            continue
        for names in (down, across):
            for name in names.filter(name_key(names).is_duplicated()).head(1):
                raise sheet.error(
                    _('"{name}" is in the matrix twice. Give each component its own name.', name=name)
                )
        for position in sheet.frame[header].is_null().arg_true().head(1):
            raise sheet.error(_("{header} is empty.", header=header), position, header)
        problem = _(
            "the rows and columns of a matrix must name the same components. Only in the rows: {rows}. "
            "Only in the columns: {columns}.",
            rows=listing(down.filter(~in_columns)) or "-",
            columns=listing(across.filter(~in_rows)) or "-",
        )
        raise sheet.error(problem)
    numbered = [cell for cell in sheet.raw_headers if cell and cell.isdigit()]
    if len(numbered) > 2 and numbered in countings(len(numbered)):
        problem = _(
            "a matrix must be square, but this has {rows:,} rows and {columns:,} columns.",
            rows=sheet.frame.height,
            columns=len(numbered),
        )
        raise sheet.error(problem)


def filled_cells(sheet: Sheet, square: Square) -> Cells:
    """The cells off the diagonal that are neither blank nor 0."""
    height, headers = sheet.frame.height, list(square.columns)
    places = np.array(list(square.columns.values()), np.int64)
    body = {column.name: column for column in sheet.frame.get_columns()}
    step = max(1, _CELLS_AT_ONCE // height)
    found, texts = [], []
    for start in range(0, len(headers), step):
        batch = [body[header] for header in headers[start : start + step]]
        if len({column.dtype for column in batch}) > 1:
            batch = [as_text(column) for column in batch]
        cells = pl.concat(batch)
        filled = (cells != 0 if cells.dtype.is_numeric() else as_text(cells) != "0").arg_true()
        found.append(filled.to_numpy().astype(np.int64) + start * height)
        texts.append(as_text(cells.gather(filled)))
    index = np.concatenate(found)
    rows, columns = index % height + square.first_row, places[index // height]
    off = rows != columns
    return Cells(rows[off].astype(np.int64), columns[off].astype(np.int64), pl.concat(texts).filter(off))


def _columns_of(sheet: Sheet, labels: pl.Series, after: str | None = None) -> dict[str, int] | None:
    """The row of each column, if every row has one and only notes and totals stand beside them."""
    rows = {label: row for row, label in enumerate(labels.to_list())}
    if len(rows) < sheet.frame.height or None in rows:
        return None
    start = 0 if after is None else sheet.headers.index(after) + 1
    headers, across = sheet.headers[start:], sheet.raw_headers[start:]
    if after is not None and not rows.keys() <= set(across):
        # Polars' own CSV reader leaves the doubled quotes in a header.
        written = pl.Series(across, dtype=pl.String).str.replace_all('""', '"', literal=True)
        if _loose_keys(written).is_in(_loose_keys(labels).implode()).sum() < len(rows):
            return None
        across = match_names(
            written, labels, source=_("the columns"), target=_("the rows"), report=False
        ).to_list()
    body = {header: rows[cell] for header, cell in zip(headers, across, strict=True) if cell in rows}
    if len(body) != len(rows) or len(set(body.values())) != len(rows):
        return None
    beside = [header for header in headers[headers.index(next(iter(body))) :] if header not in body]
    return None if any(_is_lost_column(sheet, header) for header in beside) else body


def _in_row_order(sheet: Sheet, numbers: pl.Series, labels: dict[str, pl.Series]) -> dict[str, int] | None:
    """Columns that repeat the rows' outline numbers in order, even where Excel has made 1.10 into 1.1."""
    if len(labels) < 2 or not (numbers.str.contains(_OUTLINE).all() or _numbers_rows(sheet, numbers.name)):
        return None
    for start in range(2, len(labels) + 1):
        if sheet.raw_headers[start : start + len(numbers)] == numbers.to_list():
            return {header: row for row, header in enumerate(sheet.headers[start : start + len(numbers)])}
    return None


def countings(count: int) -> list[list[str]]:
    """The ways to number rows: from 1, from 0, and by letters as a spreadsheet does."""
    letters = chain.from_iterable(product(ascii_uppercase, repeat=length) for length in (1, 2, 3, 4))
    numbers = [str(number) for number in range(count + 1)]
    return [numbers[1:], numbers[:-1], ["".join(word) for word in islice(letters, count)]]


def _loose_keys(names: pl.Series) -> pl.Series:
    return name_key(names).str.strip_chars_start("0")


def _is_lost_column(sheet: Sheet, header: str) -> bool:
    """Whether a column without a row holds marks, as in a file that was cut short."""
    return not header_key(header).endswith(_TOTALS) and holds_marks(sheet.text(header))


def holds_marks(column: pl.Series) -> bool:
    return bool(column.str.contains(f"^(?:{PLAIN_MARK})$").all())


def _named(sheet: Sheet, labels: dict[str, pl.Series], body: dict[str, int], key: str | None) -> Square:
    """The square with the rows' names. Where the columns go by a row number or letter, the names stand in another column."""
    height = sheet.frame.height
    keys = None if key is None else labels[key].to_list()
    square = Square(keys or [], body, labels=() if key is None else (key,))
    if keys is not None and not (_are_counted(keys) or _numbers_rows(sheet, key)):
        return square
    others = {h: column for h, column in labels.items() if h != key and h not in body and column.count()}
    wordy = [header for header, column in others.items() if key is None or not holds_marks(column)]
    if not wordy:
        diagonal = [
            as_text(sheet.frame[header])[row] for header, row in sorted(body.items(), key=lambda i: i[1])
        ]
        named = len(set(diagonal) - {None}) == height > 1 and not holds_marks(pl.Series(diagonal))
        return square._replace(names=diagonal if named else keys or sorted(body, key=body.__getitem__))
    header = max(wordy, key=lambda h: (others[h].drop_nulls().n_unique(), _NAME.rank(h) is not None))
    names = others[header].to_list()
    if keys is not None and 2 * len(set(names) - {None}) <= height:
        return square
    # Two screws may share a name; their numbers tell them apart.
    uses = Counter(names)
    names = [
        number if name is None else name if uses[name] == 1 else f"{name} ({number})"
        for name, number in zip(
            names, keys if keys and len(set(keys)) == height else countings(height)[0], strict=True
        )
    ]
    return square._replace(names=names, labels=(*square.labels, header))


def _numbers_rows(sheet: Sheet, header: str | None) -> bool:
    return sheet.system is not None and sheet.system.profile.get("numbers", "") == header


def _are_counted(keys: list[str]) -> bool:
    outlined = all(re.match(_OUTLINE, key) for key in keys) and not all(map(str.isdigit, keys))
    return outlined or {key.upper() for key in keys} in map(set, countings(len(keys)))


def _staircase(sheet: Sheet) -> Square | None:
    """One triangle without its empty row and column: rows B to E under columns A to D, or the reverse."""
    down, across = sheet.text(sheet.headers[0]).to_list(), sheet.headers[1:]
    if (
        None in sheet.raw_headers[1:]
        or len(down) != len(across)
        or len(down) < 3
        or len({*down, *across} - {None}) != len(down) + 1
    ):
        return None
    if down[:-1] == across[1:]:
        return Square(
            [across[0], *down], {header: place for place, header in enumerate(across)}, 1, (sheet.headers[0],)
        )
    if down[1:] == across[:-1]:
        return Square(
            [down[0], *across],
            {header: place + 1 for place, header in enumerate(across)},
            0,
            (sheet.headers[0],),
        )
    return None


def _without_row_names(sheet: Sheet) -> Square | None:
    if sheet.frame.width != sheet.frame.height or not holds_marks(sheet.text(sheet.headers[0])):
        return None
    body = {header: place for place, header in enumerate(sheet.headers)}
    if sheet.headers == unique_headers([None] * len(body)):
        note(_("The matrix has no names, so its components are numbered from 1."))
        return Square(countings(len(body))[0], body)
    note(_("The rows have no names, so they were taken to be in the order of the columns."))
    return Square(sheet.headers, body)
