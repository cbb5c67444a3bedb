"""Where the values of an .ods or .xlsb sheet lie. The workbook reader fills the whole rectangle around them."""

import re
import struct
import zipfile
from collections.abc import Iterable, Iterator

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.tables.formats.limits import check_shape, closed_up

Area = tuple[range, range]

_CHEAP_CELLS = 5_000_000
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)\b([^>]*)>")
_REPEATED = re.compile(rb'-repeated="(\d{1,18})"')
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")
_XLSB_RECTANGLE = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_ROW, _VALUES = b"\0", [bytes([kind]) for kind in range(2, 12)]


def check_extents(archive: zipfile.ZipFile, file: str) -> None:
    for part in archive.namelist():
        if part == "content.xml":
            for sheet in re.split(rb"<table:table[ >]", archive.read(part))[1:]:
                _check(_ods_areas(sheet), file)
        elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", part):
            _check(_xlsb_areas(archive.read(part)), file)


def _check(areas: Iterable[Area], file: str) -> None:
    rows: set[int] = set()
    columns: set[int] = set()
    for down, across in areas:
        if len(down) * len(across) > 1:
            check_shape(down[-1], across[-1], file)
        rows.update(down)
        columns.update(across)
    height, width = max(rows, default=0), max(columns, default=0)
    if height * width > max(_CHEAP_CELLS, 4 * len(closed_up(rows)) * len(closed_up(columns))):
        message = _(
            "{file} has a stray value far from the rest, as far out as row {row:,} and column {column:,}. "
            "Delete it, or save the workbook as .xlsx.",
            file=file,
            row=height,
            column=width,
        )
        raise InputError(message)
    check_shape(height, width, file)


def _ods_areas(sheet: bytes) -> Iterator[Area]:
    down = across = range(1, 1)
    for tag in _ODS_TAG.finditer(sheet):
        count = int(found[1]) if (found := _REPEATED.search(tag[2])) else 1
        if tag[1] == b"row":
            down, across = range(down.stop, down.stop + count), range(1, 1)
        else:
            across = range(across.stop, across.stop + count)
            if b"value" in tag[2] and down and across:
                yield down, across


def _xlsb_areas(sheet: bytes) -> Iterator[Area]:
    """Each record is its kind, its length in groups of seven bits, and a body that opens with a row or column."""
    # The sheet states a rectangle that holds all its cells. Most are small or full, and need no closer look.
    if stated := _XLSB_RECTANGLE.search(sheet, 0, 2000):
        _top, bottom, _left, right = struct.unpack("<4I", stated[1])
        if 1 < (bottom + 1) * (right + 1) <= len(sheet) // 8:
            return
    position, row = 0, 1
    while record := _XLSB_RECORD.match(sheet, position):
        position = record.end()
        place = int.from_bytes(sheet[position : position + 4], "little") + 1
        if record[1] == _ROW:
            row = place
        elif record[1] in _VALUES:
            yield range(row, row + 1), range(place, place + 1)
        position += sum((byte & 127) << 7 * power for power, byte in enumerate(record[2]))
