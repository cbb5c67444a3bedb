"""What people write under a table: sums and averages, keys, remarks and signatures."""

import re
from itertools import pairwise

import polars as pl

from grouptech.tables.framing.clutter import TOTAL
from grouptech.tables.grid import Row
from grouptech.tables.values import numbers
from grouptech.tables.values.kinds import is_valued, kind_of

_LONGEST = 15
_STATISTIC = re.compile(
    rf"(?i)(?:{TOTAL}|sum|average|avg|mean|median|count|st(?:andar)?d\.? ?dev(?:iation)?|mittelwert|durchschnitt"
    r"|平均[值数]?|均值|中位数|标准差|(?P<extreme>(?:min|max)(?:imum)?|最[大小高低]值?))\W*"
)
_SIGNATURE = re.compile(
    r"(?i)(?:(?:prepared|drawn|checked|reviewed|approved)(?: by)?|erstellt|geprüft|freigegeben"
    r"|(?:编制|制表|设计|校对|审核|会签|批准)人?)\W*"
)
_LABELLED = re.compile(r"(?:[^\d:：]{1,30}[:：]|\S{1,3} ?= ?[^\W\d]).*", re.DOTALL)


def foot(body: pl.DataFrame, rows: pl.Series, header: Row) -> range:
    """The positions of the last rows, as far as they are not data."""
    if body.height < 3 or body.width < 2:
        return range(0)
    first = max(body.height - _LONGEST, 2)
    cells = [[None if cell is None else str(cell) for cell in row] for row in body[first:].rows()]
    # Nearly always, the last row is plainly data.
    last = cells[-1]
    if last[0] and not _STATISTIC.fullmatch(last[0]) and _has_values(last) and not _is_bare(last):
        return range(0)
    top = [[None if cell is None else str(cell) for cell in row] for row in body.head(min(first, 20)).rows()]
    usual = sorted(sum(map(bool, row)) for row in top)[len(top) // 2]
    columns = list(zip(*top, strict=True))
    start = None
    for place, row in enumerate(cells, start=first):
        filled = [cell for cell in row if cell]
        sparse = (
            2 * len(filled) <= usual + 1
            and len(filled) < usual
            and not _has_values(row)
            and filled[0] not in header
        )
        # Words in a column of numbers, or none where every row has its name, break the table's pattern.
        breaks = is_valued(columns[0]) if row[0] else None not in columns[0]
        after_gap = rows[place] - rows[place - 1] > 1 and breaks
        is_signed = sum(bool(_SIGNATURE.fullmatch(cell)) for cell in filled) > 1 and not _has_values(row)
        if (
            is_signed
            or _is_statistic(body, place, row, header, follows=start is not None)
            or (
                sparse
                and (
                    start is not None
                    or after_gap
                    or re.fullmatch(r"\W{3,}", "".join(filled))
                    or all(
                        _LABELLED.fullmatch(c) or b.endswith((":", "：")) for b, c in pairwise(["", *filled])
                    )
                )
            )
        ):
            start = place if start is None else start
        elif not (start is not None and len(filled) < usual and _LABELLED.fullmatch(filled[0])):
            start = None
    return range(body.height if start is None else start, body.height)


def _has_values(row: Row) -> bool:
    return any(kind_of(cell) in ("number", "tick") for cell in row)


def _is_bare(row: Row) -> bool:
    return 3 * sum(map(bool, row)) <= len(row)


def _is_statistic(body: pl.DataFrame, place: int, row: Row, header: Row, *, follows: bool) -> bool:
    words = [cell for cell in row if cell and kind_of(cell) == "text"]
    if not _has_values(row):
        return False
    if len(words) > 1:
        return bool(_STATISTIC.fullmatch(words[0])) and _sums_up(body.head(place + 1))
    if not words:
        return row[0] is None and _sums_up(body.head(place + 1))
    if not (named := _STATISTIC.fullmatch(words[0])):
        # Any word, such as a signature's, may stand before the sum of a well-filled table.
        filled = body.head(place).null_count().sum_horizontal().item() < place * body.width / 3
        return _is_bare(row) and filled and _sums_up(body.head(place + 1))
    # A product may well be called Max, and a component Count.
    return words[0] not in header and (follows or None in row or not named["extreme"])


def _sums_up(body: pl.DataFrame) -> bool:
    """Whether some cell of the last row is the sum of those above it."""
    for column in (column for column in body if column[-1] is not None):
        for mark in ("point", "comma"):
            values = numbers.to_numbers(numbers.tidy(column.cast(pl.String)), mark)
            if values[-1] and (values != 0).sum() > 3 and abs(values.sum() / values[-1] - 2) < 1e-4:
                return True
    return False
