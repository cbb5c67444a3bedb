"""What the workbook reader does not tell of an .xlsx file: its extent, hidden rows, indents and formulas without values."""

import io
import math
import re
import zipfile
from bisect import bisect, bisect_left
from dataclasses import dataclass, field, replace
from string import ascii_uppercase, digits
from typing import IO

import polars as pl

from grouptech.tables.formats.extents import check_extents
from grouptech.tables.formats.limits import MAX_UNPACKED_BYTES, check_bytes, check_shape, closed_up
from grouptech.tables.formats.xml import parse_xml

_FORMULA = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"([^>]*)><f(?:[^>]*/>|[^<]*</f>)(?:<v>([^<]*)</v>)?')
_FILLED = re.compile(rb'(?<=[<:]c r=")([A-Z]{1,3})(\d{1,9})(?="[^>/]*>)')
_STYLED = rb'<c r="([A-Z])(\d{1,7})" s="(%b)"[^>/]*>'


@dataclass
class Survey:
    hidden_rows: list[int] = field(default_factory=list)
    uncalculated: dict[int, list[int]] = field(default_factory=dict)
    """Row numbers by column number."""
    indents: dict[int, dict[int, int]] = field(default_factory=dict)
    """By column number and row number: how far a cell's format indents it."""
    first_column: int = 27
    """The leftmost that holds a value."""
    extent: tuple[int, int] = (1, len(ascii_uppercase))
    """Rows and columns, or more."""
    row_numbers: list[int] = field(default_factory=list)
    """Where gaps were closed up: the sheet's own number for each row."""


def survey_sheets(data: bytes, file: str) -> tuple[bytes, dict[str, Survey]]:
    """The workbook to load, and its surveys by sheet name. Refuses one that is too large."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), file, MAX_UNPACKED_BYTES)
        if "xl/workbook.xml" not in archive.namelist():
            check_extents(archive, file)
            return data, {}
        book, links = (
            parse_xml(archive.read(part).decode("utf-8-sig", "replace"), file)
            for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        parts = {
            link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links
        }
        # Programs that cannot calculate store 0 for every formula, and ask Excel to do it.
        stale = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in book.iter("calcPr"))
        indents, surveys, rewritten = _indented_styles(archive), {}, {}
        for sheet in book.iter("sheet"):
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            with archive.open(parts[link]) as content:
                survey = _survey(content, stale, indents)
            # With more cells than bytes, the sheet is nearly empty.
            if math.prod(survey.extent) > max(archive.getinfo(parts[link]).file_size, 1_000_000):
                rewritten[parts[link]], rows = _without_gaps(archive.read(parts[link]), file)
                survey = replace(
                    _survey(io.BytesIO(rewritten[parts[link]]), stale, indents), row_numbers=rows
                )
            check_shape(*survey.extent, file)
            surveys[sheet.get("name", "")] = survey
        if rewritten:
            with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
                for name in set(archive.namelist()):
                    copy.writestr(name, rewritten.get(name) or archive.read(name))
            data = stream.getvalue()
        return data, surveys


def _without_gaps(sheet: bytes, file: str) -> tuple[bytes, list[int]]:
    """The sheet with its far cells moved close, and the first number of each of its rows."""
    letters = {name: _column(name.decode()) for name in {cell[1] for cell in _FILLED.finditer(sheet)}}
    rows, columns = closed_up(int(cell[2]) for cell in _FILLED.finditer(sheet)), closed_up(letters.values())
    check_shape(len(rows), len(columns), file)
    from xlsxwriter.utility import xl_col_to_name

    moved = {name: xl_col_to_name(bisect_left(columns, at)).encode() for name, at in letters.items()}
    return _FILLED.sub(lambda cell: b"%b%d" % (moved[cell[1]], bisect(rows, int(cell[2]))), sheet), rows


def _indented_styles(archive: zipfile.ZipFile) -> dict[bytes, int]:
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    formats = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs")[0].split(b"<xf ")[1:]
    found = {b"%d" % number: re.search(rb' indent="([1-9]\d?)"', text) for number, text in enumerate(formats)}
    return {style: int(indent[1]) for style, indent in found.items() if indent}


def _survey(sheet: IO[bytes], stale: bool, indents: dict[bytes, int]) -> Survey:
    survey = Survey()
    rows, columns = survey.extent
    formulas: list[tuple[bytes, bytes, bytes, bytes]] = []
    while chunk := sheet.read(1 << 24):
        last = chunk.rfind(b'c r="', 0, max(chunk.rfind(b"c>"), 0))
        if found := re.match(rb'c r="[A-Z]+(\d{1,9})', chunk[last : last + 20]):
            rows = max(rows, int(found[1]))
        # A filled cell is one whose tag does not close itself.
        text = pl.Series([chunk.decode("ascii", "ignore")])
        far = text.str.extract_all(r'c r="[A-Z]{2,3}\d{1,9}"[^>/]*>').explode().drop_nulls()
        columns = max([columns, *map(_column, far.str.slice(5, 3).str.strip_chars_end(digits).unique())])
        near = (
            x
            for x in ascii_uppercase[: survey.first_column]
            if text.str.contains(rf'c r="{x}\d+"[^>/]*>').item()
        )
        survey.first_column = _column(next(near, "")) or survey.first_column
        survey.extent = rows, columns
        if b' hidden="' in chunk:
            survey.hidden_rows += map(int, re.findall(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"', chunk))
        for letters, row, style in re.findall(_STYLED % b"|".join(indents), chunk) if indents else ():
            survey.indents.setdefault(_column(letters.decode()), {})[int(row)] = indents[style]
        if b"</f>" in chunk:
            formulas += _FORMULA.findall(chunk)
    stale = stale and all(value in (b"", b"0") for *_cell, value in formulas)
    for letters, row, attributes, value in formulas:
        if stale or not (value or b't="str"' in attributes):
            survey.uncalculated.setdefault(_column(letters.decode()), []).append(int(row))
    return survey


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
