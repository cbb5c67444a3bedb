"""How large an input may be. Each limit is above what plants export, and is checked before the cost is paid."""

from collections.abc import Iterable
from itertools import pairwise

from grouptech.core.errors import InputError
from grouptech.core.messages import _

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 800_000_000
MAX_MARKUP_BYTES = 200_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 16_384
_WIDEST_GAP = 100


def check_bytes(size: int, file: str, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise InputError(
            _(
                "{file} holds more than the limit of {limit:,} MB. Export fewer rows or columns.",
                file=file,
                limit=limit // 10**6,
            )
        )


def closed_up(filled: Iterable[int]) -> list[int]:
    """The numbers of the rows or columns to lay out, from 1, with each long run of empty ones cut short.

    Readers fill the whole rectangle, so one stray value in a far corner would cost gigabytes.
    """
    spans = pairwise([0, *sorted(set(filled))])
    return [number for last, end in spans for number in range(max(last + 1, end - _WIDEST_GAP), end + 1)]


def check_shape(rows: int, columns: int, file: str) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            _(
                "{file} spans {rows:,} rows and {columns:,} columns. The limit is {most_columns:,} columns "
                "and {most_cells:,} cells. Delete stray cells, or export less.",
                file=file,
                rows=rows,
                columns=columns,
                most_columns=MAX_COLUMNS,
                most_cells=MAX_CELLS,
            )
        )
