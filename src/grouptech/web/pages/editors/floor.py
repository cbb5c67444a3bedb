"""The floor plan as a drawing on which blocks are dragged."""

import math
from typing import Any, NamedTuple

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.report import Result
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.editors.editor import Editor, table_of
from grouptech.web.pages.entries import Entries
from grouptech.web.projects.records import Run

MAX_BLOCKS = 400
_MOST_MOVES = 10
_PLACE = ("x", "y", "width", "depth")


class View(NamedTuple):
    width: float
    depth: float
    blocks: list[dict[str, Any]]
    """Each with its `row`, its `cell` if it has one, and whether it is `fixed` or `faulty`."""


class Floor(Editor):
    input, template = "positions", "floor.html"

    def tables(self, result: Result) -> dict[str, pl.DataFrame]:
        blocks, faults = result.tables["blocks"], result.tables.get("faults", pl.DataFrame())
        faulty = {fault.get(key) for fault in faults.to_dicts() for key in ("name", "other")}
        hall = pl.DataFrame({side: [result.metrics[f"hall_{side}"]] for side in ("width", "depth")})
        marked = blocks.with_columns(faulty=pl.Series([name in faulty for name in blocks["name"]]))
        return {"blocks": marked, "hall": hall} if blocks.height <= MAX_BLOCKS else {}

    def view(self, desk: Desk, run: Run) -> View | None:
        blocks, hall = table_of(desk, run, "blocks"), table_of(desk, run, "hall")
        if blocks is None or hall is None:
            return None
        rows = [{"cell": None, "fixed": False} | row for row in blocks.with_row_index("row").to_dicts()]
        return View(hall["width"][0], hall["depth"][0], rows)

    def applied(self, desk: Desk, run: Run | None, entries: Entries, controls: Entries) -> Entries:
        if controls.get("edit") != "move" or not (run and (view := self.view(desk, run))):
            return entries
        rows = [
            (block["name"], *_place(controls.get(f"edit_{block['row']}"), block))
            for block in view.blocks
            if not block["fixed"]
        ]
        table = pl.DataFrame(rows, ["name", *_PLACE], orient="row")
        return self.with_edit(desk, entries, _("floor plan"), {_("Your positions"): table})

    def arguments(self, desk: Desk, arguments: dict[str, Any], entries: Entries) -> dict[str, Any]:
        # A limit on moves binds the search, not the user's hand.
        return arguments | {"max_moves": None} if self.input in arguments else arguments

    def changes(self, before: tuple[Desk, Run], after: tuple[Desk, Run]) -> list[tuple[str, str, str]]:
        was, now = (Entries(run.entries).get(self.input) for _desk, run in (before, after))
        if not now or now == was:
            return []
        old, new = (
            {block["name"]: _shown(block) for block in view.blocks} if view else {}
            for view in (self.view(*before), self.view(*after))
        )
        moved = [name for name in new if old.get(name, new[name]) != new[name]]
        return [(name, old[name], new[name]) for name in moved[:_MOST_MOVES]]


def _place(text: str | None, block: dict[str, Any]) -> list[float]:
    try:
        place = [float(number) for number in (text.split() if text else map(block.__getitem__, _PLACE))]
    except ValueError:
        place = []
    if len(place) != len(_PLACE) or not all(map(math.isfinite, place)):
        raise InputError(_("{name} has no place on the floor.", name=block["name"]))
    return place


def _shown(block: dict[str, Any]) -> str:
    return "({:.1f}, {:.1f}), {:.1f} × {:.1f}".format(*(block[key] for key in _PLACE))
