"""A table's rows as a worksheet's XML, a column at a time: cell by cell, a large workbook takes ten times as long."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from grouptech.core.running import check_cancelled

MAX_TEXT = 32_767
_CELLS_AT_ONCE = 200_000
_DAYS_TO_1970 = 25_569
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


class Body(NamedTuple):
    """What goes below a sheet's header row: numbers, dates and text, with each column's format."""

    table: pl.DataFrame
    styles: Sequence[Any]


def write_with_rows(workbook: IO[bytes], bodies: Mapping[int, Body], path: Path) -> None:
    """Copy a workbook that has only the header rows, and fill the sheets at these positions."""
    by_name = {f"xl/worksheets/sheet{position + 1}.xml": body for position, body in bodies.items()}
    with ZipFile(workbook) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as target:
        for name in source.namelist():
            if (body := by_name.get(name)) is None:
                target.writestr(name, source.read(name))
                continue
            head, end, tail = source.read(name).partition(b"</row>")
            corner = xl_rowcol_to_cell(body.table.height, body.table.width - 1)
            head = re.sub(b'<dimension ref="[^"]*', f'<dimension ref="A1:{corner}'.encode(), head)
            # Some spreadsheets refuse the 64-bit format, so only a sheet that may pass 2 GB gets it.
            most = 100 * body.table.height * body.table.width + 7 * body.table.estimated_size()
            with target.open(name, "w", force_zip64=most >= 2**31) as sheet:
                sheet.write(head + end)
                sheet.writelines(_rows(body))
                sheet.write(tail)


def _rows(body: Body) -> Iterator[bytes]:
    step = max(_CELLS_AT_ONCE // body.table.width, 1)
    for start in range(0, body.table.height, step):
        check_cancelled()
        number = (pl.int_range(pl.len()) + start + 2).cast(pl.String)
        cells = [
            _cell(place, dtype, number, style.xf_index or 0)
            for place, (dtype, style) in enumerate(zip(body.table.dtypes, body.styles, strict=True))
        ]
        row = pl.concat_str(pl.format('<row r="{}">', number), *cells, pl.lit("</row>"), ignore_nulls=True)
        yield body.table.slice(start, step).select(row.str.join().cast(pl.Binary)).item()


def _cell(place: int, dtype: pl.DataType, row: pl.Expr, style: int) -> pl.Expr:
    value, start = pl.nth(place), f'<c r="{xl_col_to_name(place)}{{}}" s="{style}"'
    if dtype == pl.String:
        text = (
            pl.when(value.str.len_chars() > MAX_TEXT)
            .then(value.str.head(MAX_TEXT - 1) + "…")
            .otherwise(value)
        )
        # Excel reads _x0041_ as "A".
        text = text.str.replace_all("(_x[0-9a-fA-F]{4}_)", "_x005F${1}").str.replace_many(_ESCAPES)
        return pl.format(start + ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', row, text)
    if dtype.is_temporal():
        local = value.dt.replace_time_zone(None) if dtype == pl.Datetime else value
        value = local.dt.epoch("ms") / 86_400_000 + _DAYS_TO_1970
    return pl.format(start + "><v>{}</v></c>", row, value)
