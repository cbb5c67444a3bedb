"""The "Excel files" of ERP systems that are really HTML tables or XML Spreadsheet 2003."""

import re
from collections import defaultdict
from html.parser import HTMLParser

import polars as pl

from grouptech.tables.formats.limits import MAX_COLUMNS, MAX_MARKUP_BYTES, check_bytes, check_shape, closed_up
from grouptech.tables.grid import Grid, Origin

Cells = dict[int, dict[int, str]]


def unpacked(data: bytes) -> bytes:
    """The pages inside an MHTML file, which is how SAP exports a spreadsheet. Other files stay as they are."""
    if not re.match(rb"(?i)(?:\xef\xbb\xbf)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:", data[:2000]):
        return data
    from email import message_from_bytes

    parts = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf")).walk()
    pages = (part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/html")
    return b"".join(page for page in pages if isinstance(page, bytes))


def markup_grids(text: str, file: str, encoding: str) -> list[Grid]:
    check_bytes(len(text), file, MAX_MARKUP_BYTES)
    parser = _Tables()
    parser.feed(text)
    parser.close()
    parser.end_cell()
    grids = []
    for name, columns in parser.sheets.items():
        rows = closed_up(row + 1 for cells in columns.values() for row in cells)
        check_shape(len(rows), len(columns), file)
        frame = pl.DataFrame(
            pl.Series(str(index), [cells.get(row - 1) for row in rows], pl.String)
            for index, cells in sorted(columns.items())
        )
        typed_in = None if name is None else frozenset(parser.text_numbers)
        grids.append(Grid.of(Origin(file, name, encoding, text_numbers=typed_in), frame).renumbered(rows))
    return grids


class _Tables(HTMLParser):
    """The tables of an HTML page continue one sheet: exports start a new one for each printed page."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets: dict[str | None, Cells] = defaultdict(lambda: defaultdict(dict))
        self._sheet: str | None = None
        self._row, self._column, self._next_column = -1, 0, 0
        self._covered_until: dict[int, int] = {}
        self._text: list[str] | None = None
        self._is_string = False
        self.text_numbers: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.rpartition(":")[2]
        given = {name.rpartition(":")[2]: value or "" for name, value in attrs}

        def number(name: str, default: int) -> int:
            value = given.get(name, "")
            return int(value) if value.isdecimal() and len(value) < 8 else default

        if tag == "worksheet":
            self._sheet, self._row, self._covered_until = given.get("name"), -1, {}
        elif tag in ("tr", "row"):
            self.end_cell()
            self._row, self._next_column = number("index", self._row + 2) - 1, 0
        elif tag in ("td", "th", "cell"):
            self.end_cell()
            self._column = number("index", self._next_column + 1) - 1
            while self._covered_until.get(self._column, -1) >= self._row >= 0:
                self._column += 1
            self._next_column = self._column + number("colspan", 1 + number("mergeacross", 0))
            if (span := number("rowspan", 1)) > 1:
                for column in range(self._column, min(self._next_column, MAX_COLUMNS)):
                    self._covered_until[column] = self._row + span - 1
            self._text = []
        elif tag == "data":
            self._is_string = given.get("type") == "String"
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag.rpartition(":")[2] in ("td", "th", "cell", "data", "table"):
            self.end_cell()

    def handle_data(self, data: str) -> None:
        if self._text is not None:
            self._text.append(data.replace("\n", " "))

    def end_cell(self) -> None:
        if self._text and (text := "".join(self._text).strip()):
            self.sheets[self._sheet][self._column][max(self._row, 0)] = text
            if self._is_string and text[0].isdigit():
                self.text_numbers.add(text)
        self._text = None
