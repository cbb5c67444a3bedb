"""Whatever a user gives as a table, as grids of cells. A file is known by its content, not its name."""

import gzip
import io
import os
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import progress
from grouptech.tables.formats.database import is_url, read_database
from grouptech.tables.formats.limits import MAX_FILE_BYTES, check_bytes, check_shape
from grouptech.tables.formats.markup import markup_grids, unpacked
from grouptech.tables.formats.printed import printed_grid
from grouptech.tables.formats.text import blocks_of, decode, delimited_grid
from grouptech.tables.formats.workbook import workbook_grids
from grouptech.tables.formats.xes import is_xes, xes_grid
from grouptech.tables.grid import Grid, Origin, literal
from grouptech.tables.settings import reading


class PandasFrame(Protocol):
    def reset_index(self) -> Any: ...


TableSource = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame | tuple[Grid, ...]


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and not is_url(source)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A file's content, unpacked if it is gzipped, within the size limit."""
    path = Path(path)
    try:
        check_bytes(path.stat().st_size, path.name)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
            check_bytes(len(data), path.name)
    except FileNotFoundError:
        raise InputError(_("{file} does not exist.", file=path)) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(_("{file} cannot be read ({reason}).", file=path.name, reason=reason)) from None
    reading().paths.append(str(path.resolve()))
    return data


def load_grids(source: TableSource, name: str) -> list[Grid]:
    """One grid for each sheet."""
    if isinstance(source, tuple) and source and isinstance(source[0], Grid):
        return list(source)
    if not isinstance(source, str | os.PathLike):
        return [_frame_grid(_as_polars(source, name), Origin(name))]
    settings = reading()
    if is_url(source):
        with progress(_("Reading {file}", file=name)):
            frame, label = read_database(str(source), settings.queries.get(name), name)
        return [_frame_grid(frame, Origin(label))]
    path = Path(source)
    encoding = settings.said("encoding", name) or settings.encoding
    if (path, encoding) not in settings.opened:
        with progress(_("Reading {file}", file=path.name)):
            settings.opened[path, encoding] = _file_grids(path, name)
    grids: list[Grid] = settings.opened[path, encoding]
    return grids


def _file_grids(path: Path, name: str) -> list[Grid]:
    data, file = read_bytes(path), path.name
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_grids(data, file)
    if data.startswith(b"PAR1") and b"\0" in data[:1000]:
        return [_frame_grid(_read_parquet(data, file), Origin(file))]
    text, encoding = decode(unpacked(data), file, name)
    del data
    if is_xes(text):
        return [xes_grid(text, file, encoding)]
    if text[:1000].lstrip().startswith("<") and any(
        tag in text[:200_000].lower() for tag in ("<table", ":table")
    ):
        return markup_grids(text, file, encoding)
    if printed := printed_grid(text, file, encoding):
        return [printed]
    blocks = blocks_of(text)
    del text
    return [delimited_grid(blocks, file, encoding)]


def _read_parquet(data: bytes, file: str) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(data)
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), file)
        return scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(_("{file} is a damaged Parquet file.", file=file)) from None


def _as_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if not (hasattr(frame, "reset_index") and hasattr(frame, "columns")):
        message = _(
            "{input} must be a path or a data frame, not {kind}.", input=name, kind=type(frame).__name__
        )
        raise InputError(message)
    # An index is data unless it only counts the rows.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    columns: dict[str, pl.Series] = {}
    for header, values in frame.items():
        while str(header) in columns:
            header = f"{header} "
        # Object columns may mix numbers and text, which Arrow refuses.
        columns[str(header)] = pl.Series(values.astype("string") if values.dtype == object else values)
    return pl.DataFrame(columns)


def _frame_grid(frame: pl.DataFrame, origin: Origin) -> Grid:
    check_shape(frame.height, frame.width, origin.file)
    origin = replace(origin, decimal="point")
    named = (column.alias(literal(column.name)) for column in frame)
    return Grid.of(origin, pl.DataFrame([_simplified(column) for column in named]), headed=True)


def _simplified(column: pl.Series) -> pl.Series:
    """The column as text, numbers or moments."""
    kind = column.dtype
    if kind.is_float():
        return column.fill_nan(None) if column.is_nan().any() else column
    if kind == pl.String or kind.is_integer() or kind in (pl.Datetime, pl.Date, pl.Duration):
        return column
    if kind.is_decimal():
        return column.cast(pl.Float64)
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        items = [item if isinstance(item, list) else [item] for item in column.to_list()]
        return pl.Series(
            column.name, ["; ".join(str(x) for x in item if x is not None) for item in items], pl.String
        )
    return column.cast(pl.String)
