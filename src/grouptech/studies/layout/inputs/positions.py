"""The places that the engineer gives to some or all of the blocks."""

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, listing, note
from grouptech.studies.layout.floor import Floor
from grouptech.studies.layout.inputs.areas import AREAS, in_metres
from grouptech.tables import Columns, TableSource, match_names, read_table

POSITIONS = Columns(
    AREAS.roles["name"].but(
        required=True, weak=f"machine, {AREAS.roles['machine'].headers}, department, 部门"
    ),
    *(AREAS.roles[role].but(required=role in "xy") for role in ("x", "y", "width", "depth")),
    sheet_names="positions, blocks, 位置, 区块",
)


def read_positions(source: TableSource, floor: Floor) -> Floats:
    """A box for each block, which is NaN where the search is to place it."""
    table = read_table(source, POSITIONS, "positions")
    table.require_filled("name")
    names = [block.name for block in floor.blocks]
    matched = match_names(
        table.frame["name"], pl.Series(names), source=_("the positions"), target=_("the areas"), report=False
    )
    boxes = np.full((len(names), 4), np.nan)
    for name, row in zip(matched, in_metres(table).iter_rows(named=True), strict=True):
        if name is None:
            problem = _(
                "{name} is not a block. They are: {names}.", name=row["name"], names=listing(names, 12)
            )
            raise table.error(problem, row["row"], "name")
        number = names.index(name)
        block = floor.blocks[number]
        if (row["x"] is None) != (row["y"] is None):
            raise table.error(_("{name} needs both x and y, or neither.", name=name), row["row"])
        if not np.isnan(boxes[number, 0]):
            raise table.error(
                _("{name} is listed twice. Give each block its own name.", name=name), row["row"]
            )
        if row["x"] is None:
            continue
        usual = block.footprint or ((block.area**0.5,) * 2 if np.isnan(block.today[0]) else block.today[2:])
        sides = (row["width"], row["depth"]) if row.get("width") and row.get("depth") else usual
        boxes[number] = row["x"], row["y"], *sides
        if block.fixed and floor.moved(boxes)[number]:
            raise table.error(
                _("{name} is fixed, so it cannot be given another place.", name=name), row["row"]
            )
    if (left := np.isnan(boxes[:, 0]) & ~floor.fixed).any():
        note(
            _("These were placed around the given positions: {names}.", names=listing(np.array(names)[left]))
        )
    return boxes
