"""A table's rows as a worksheet's XML, a column at a time: cell by cell, a large workbook takes ten times as long."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from grouptech.core.running import check_cancelled

MAX_TEXT, WIDEST = 32_767, 70
_CELLS_AT_ONCE = 200_000
_DAYS_TO_1970, _LINE, _MOST_LINES = 25_569, 15, 12
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def widths(text: pl.Expr) -> pl.Expr:
    """In digits. A Chinese character is three bytes and two digits wide, and a capital is wider than one."""
    return (text.str.len_bytes() + text.str.len_chars()) / 2 + text.str.count_matches("[A-Z]") / 4


def write_with_rows(workbook: IO[bytes], tables: Mapping[int, pl.DataFrame], path: Path) -> None:
    """Copy a workbook that has only the header rows, and fill the sheets at these positions."""
    by_name = {f"xl/worksheets/sheet{position + 1}.xml": table for position, table in tables.items()}
    with ZipFile(workbook) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as target:
        for name in source.namelist():
            if (table := by_name.get(name)) is None:
                target.writestr(name, source.read(name))
                continue
            head, end, tail = source.read(name).partition(b"</row>")
            corner = xl_rowcol_to_cell(table.height, table.width - 1)
            head = re.sub(b'<dimension ref="[^"]*', f'<dimension ref="A1:{corner}'.encode(), head)
            # Some spreadsheets refuse the 64-bit format, so only a sheet that may pass 2 GB gets it.
            most = 100 * table.height * table.width + 7 * table.estimated_size()
            with target.open(name, "w", force_zip64=most >= 2**31) as sheet:
                sheet.write(head + end)
                sheet.writelines(_rows(table, _styles(head)))
                sheet.write(tail)


def _styles(head: bytes) -> dict[int, int]:
    """By column. A cell does not inherit its column's format, but must name it."""
    found = re.findall(rb'<col min="(\d+)" max="(\d+)"[^>]* style="(\d+)"', head)
    return {place: int(style) for first, last, style in found for place in range(int(first) - 1, int(last))}


def _rows(table: pl.DataFrame, styles: Mapping[int, int]) -> Iterator[bytes]:
    step = max(_CELLS_AT_ONCE // table.width, 1)
    texts = [widths(pl.nth(place)) for place, dtype in enumerate(table.dtypes) if dtype == pl.String]
    # LibreOffice does not fit a row to its wrapped text.
    lines = pl.max_horizontal(0, *texts) / WIDEST
    height = pl.when(lines > 1).then(pl.format(' ht="{}"', _LINE * (1.1 * lines).ceil().clip(1, _MOST_LINES)))
    for start in range(0, table.height, step):
        check_cancelled()
        number = (pl.int_range(pl.len()) + start + 2).cast(pl.String)
        cells = [
            _cell(place, dtype, number, styles.get(place, 0)) for place, dtype in enumerate(table.dtypes)
        ]
        opening = pl.format('<row r="{}"{}>', number, height.fill_null(""))
        row = pl.concat_str(opening, *cells, pl.lit("</row>"), ignore_nulls=True)
        yield table.slice(start, step).select(row.str.join().cast(pl.Binary)).item()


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
