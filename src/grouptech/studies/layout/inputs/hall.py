"""The hall: the row of the areas that gives its size, or else a size that will do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grouptech.core.errors import Choice
from grouptech.core.messages import _, note
from grouptech.studies.layout.floor import Block
from grouptech.tables import Role, Table

_AMPLE_AISLE = 3.0
_HALL = Role(
    "hall",
    "building, halle, 厂房",
    keywords=r"hall|building|shop|plant|factory|floor|werk|车间|厂房|工厂|厂区",
)
"""Its keywords also name departments."""
_Row = Mapping[str, Any]


def hall_row(table: Table, rows: Sequence[_Row], given: tuple[float, float] | None) -> _Row | None:
    """The row that is called the hall; or one that holds all the others, if its name or the given size agrees."""
    sized = [row for row in rows if row["width"] and row["depth"]]
    if named := [row for row in sized if _HALL.rank(row["name"]) == 0]:
        return named[0]
    if not sized or len(rows) < 3:
        return None
    row = max(sized, key=_area)
    others, size = [other for other in rows if other is not row], (row["width"], row["depth"])
    placed = [other for other in others if other["x"] is not None and other["y"] is not None]
    if (
        row["x"]
        or row["y"]
        or _area(row) < sum(map(_area, others))
        or not all(_within(o, size) for o in placed)
    ):
        return None
    called, surrounds = _HALL.rank(row["name"]) is not None, sum(not o["fixed"] for o in placed) > 1
    facts = {"name": row["name"], "width": size[0], "depth": size[1]}
    if (called and surrounds) or (given and np.allclose(given, size, rtol=1e-4)):
        note(_('"{name}" holds all the other blocks, so it is taken as the hall.', **facts))
        return row
    if given is None and (called or surrounds):
        problem = _(
            '"{name}" could hold all the other blocks. Is it the hall? If not, give the hall\'s own size with --hall.',
            **facts,
        )
        choice = Choice(_("it is the hall"), {"hall": "{width:g}x{depth:g}m".format(**facts)})
        raise table.sheet.question(problem, [choice], table.sheet.rows.index_of(row["row"]))
    return None


def _area(row: _Row) -> float:
    return float(row["area"] or (row["width"] or 0) * (row["depth"] or 0))


def _within(row: _Row, size: tuple[float, float]) -> bool:
    far = row["x"] + (row["width"] or 0), row["y"] + (row["depth"] or 0)
    return bool(np.less_equal(far, np.multiply(size, 1 + 1e-9)).all())


def hall_for(blocks: list[Block]) -> tuple[tuple[float, float], str]:
    """What today's floor spans, and ample where some blocks have no place yet; and the note that says so."""
    boxes = np.array([block.today for block in blocks]).reshape(-1, 4)
    placed = ~np.isnan(boxes[:, 0])
    size = (boxes[placed, :2] + boxes[placed, 2:]).max(axis=0, initial=0)
    if not placed.all() or not size.all():
        sides = np.array([max(block.footprint or (block.area**0.5,)) for block in blocks])
        size = np.maximum(size, np.ceil(1.5 * np.linalg.norm(sides + _AMPLE_AISLE)))
    guess = ""
    if placed.any():
        guess = _(
            "The hall's size was not given, so it is taken as {width:g} × {depth:g} m. Give it with --hall.",
            width=size[0],
            depth=size[1],
        )
        note(guess)
    return (float(size[0]), float(size[1])), guess
