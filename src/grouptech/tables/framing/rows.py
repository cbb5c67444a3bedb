"""What a row near the top of a grid looks like."""

import re
from collections.abc import Sequence
from itertools import pairwise

from grouptech.tables.grid import Row
from grouptech.tables.values.kinds import is_valued, kind_of
from grouptech.tables.values.units import unit_named

WIDEST = 300
"""More cells of a row tell no more."""


def is_wordy(row: Row) -> bool:
    return all(kind_of(cell) in ("text", "blank") for cell in row[:WIDEST])


def is_distinct(row: Row) -> bool:
    return len({*row} - {None}) == sum(map(bool, row))


def shape_of(cell: str | None) -> str:
    return re.sub(r"\d+", "0", cell or "")


def is_selection(cells: Sequence[str]) -> bool:
    """Whether a line is like `Plant:, North`, or `Plant: North`, rather than a list of labels."""
    if not re.search("[:：]", "".join(cells)):
        return False
    labels = [cell.endswith((":", "：")) for cell in cells]
    paired = sum(label and not value for label, value in pairwise(labels))
    joined = sum(bool(re.fullmatch(r"[^\d:：]+(?::\s+|：\s*)\S.*", cell)) for cell in cells)
    return 2 * paired + joined >= max(0.6 * len(cells), 1) and (paired > 0 or len(cells) <= 6)


def is_unit(text: str | None) -> bool:
    cell = text or ""
    if re.fullmatch(
        r"[(\[（].{1,12}[)\]）]|[$€£¥元]|EUR|USD|CNY|RMB|(?i:[dmyhs]{1,4}(?:\W+[dmyhs]{1,4})+)", cell
    ):
        return True
    return bool(unit_named(cell) or unit_named(re.split(r"/|\s(?:per|je|pro)\s|每", cell)[0]))


def with_unit(name: str | None, cell: str | None) -> str | None:
    unit = (cell or "").strip("[]()（）")
    if not name or kind_of(unit) == "blank":
        return name
    return name if re.search(rf"[(\[（]{re.escape(unit)}[)\]）]", name) else f"{name} ({unit})"


def _numbers(cells: Row) -> list[float]:
    plain = (cell.replace(",", ".") for cell in cells if cell)
    return [float(cell) for cell in plain if re.fullmatch(r"-?\d+(?:\.\d+)?", cell)]


def counts(row: Row) -> bool:
    """Whether a row's numbers count or step upwards, as machines, years and wavelengths do."""
    steps = [round(after - before, 6) for before, after in pairwise(_numbers(row))]
    even = len(set(steps)) == 1 and (steps[0] == 1 or (len(steps) > 1 and steps[0] != 0))
    return even or (len(steps) > 4 and (min(steps) > 0 or max(steps) < 0))


def is_like(cell: str | None, column: Row) -> bool:
    if cell in column:
        return True
    kind = kind_of(cell)
    if kind == "text":
        codes = {shape_of(other) for other in column if other}
        return not is_valued(column) and (shape_of(cell) in codes or len(codes) > 1 or codes <= {*column})
    if (own := _numbers([cell])) and (others := _numbers(column)):
        return abs(own[0]) <= 10 * max(1, *map(abs, others))
    return kind in map(kind_of, column)
