"""A matrix that is nothing but its marks. Its first row is data, however like a header it looks."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _
from grouptech.studies.modules.inputs.square import PLAIN_MARK, countings, holds_marks
from grouptech.tables import TableSource
from grouptech.tables.grid import Grid, Row, unique_headers
from grouptech.tables.settings import reading
from grouptech.tables.sources import load_grids

_HEAVIEST = 10
"""Numbers above this, along both edges, are names and no weights."""


def matrix_grids(source: TableSource, name: str) -> list[Grid]:
    """The grids, with those of nameless matrices headed like any table that has no header."""
    return [_if_nameless(grid, name) for grid in load_grids(source, name)]


def _if_nameless(grid: Grid, name: str) -> Grid:
    said, (height, width) = reading().said("header_row", name), grid.cells.shape
    if grid.headed or said not in (None, "0") or min(height, width) < 2 or height > 2 * width:
        return grid
    top, side = grid.cells.row(0), grid.cells.to_series().to_list()
    if not all(re.fullmatch(PLAIN_MARK, cell or "0") for cell in [*top, *side]):
        return grid
    if said is None and _names_rows(grid, top, side, name):
        return grid
    if not holds_marks(pl.concat(grid.cells.get_columns()).unique()):
        return grid
    # Empty rows and columns were dropped, but those of a matrix count: a triangle begins or ends with one.
    rows, columns = (
        grid.rows.to_numpy().astype(np.int64) - 1,
        np.array([int(c.rpartition("_")[2]) for c in grid.cells.columns]),
    )
    _both, down, across = np.intersect1d(rows, columns, return_indices=True)
    is_hollow = not any(grid.cells[int(row), int(column)] for row, column in zip(down, across, strict=True))
    if not (is_hollow and 2 * len(down) >= max(height, width) - 1 > 0):
        rows, columns = rows - rows[0], columns - columns[0]
        if not np.array_equal(rows, columns) or len({grid.cells[at, at] is None for at in range(height)}) > 1:
            return grid
    places = np.arange(min(rows[0], columns[0]), max(rows[-1], columns[-1]) + 1)
    filled, blank = (
        dict(zip(columns, grid.cells, strict=True)),
        pl.Series([None] * len(places), dtype=pl.String),
    )
    cells = {
        header: blank.clone().scatter(rows - places[0], filled[place]) if place in filled else blank
        for header, place in zip(unique_headers([None] * len(places)), places, strict=True)
    }
    numbers = pl.Series(places + grid.rows[0] - rows[0], dtype=pl.UInt32)
    return replace(grid, cells=pl.DataFrame(cells), rows=numbers, headed=True, untrimmed={})


def _names_rows(grid: Grid, top: Row, side: Row, name: str) -> bool:
    """Whether the first row and column number the components. A symmetric matrix has them alike too."""
    across, down = ([cell for cell in edge[1:] if cell] for edge in (top, side))
    if top[0] is None and len(across) > 2 and any(edge in countings(len(edge)) for edge in (across, down)):
        # Even where its rows and columns do not tally, which then gets its own message.
        return len(across) == len(top) - 1
    if not (len({*across}) == len(top) - 1 == len(side) - 1 and {*across} == {*down}):
        return False
    if not all(cell.isdigit() for cell in across):
        return len(across) > _HEAVIEST // 2
    if max(map(int, across)) > _HEAVIEST or (top[0] is None and across in countings(len(across))):
        return True
    choices = [
        Choice(reading_, {"header_row": reading().scoped(name, str(row))})
        for reading_, row in ((_("the components' numbers"), grid.rows[0]), (_("weights, like the rest"), 0))
    ]
    problem = _("the first row and column hold the same numbers. Which are they?")
    raise InputError(_("{place}: {problem}", place=grid.origin, problem=problem), input=name, choices=choices)
