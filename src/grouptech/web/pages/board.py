"""The cell plan as a board on which machines are moved and pinned."""

from collections import defaultdict
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from grouptech.errors import InputError
from grouptech.messages import _
from grouptech.options import pairs
from grouptech.web.pages.runs import Entries, Run

MAX_MACHINES = 400


class Board(NamedTuple):
    places: dict[str, list[str]]
    """The machines of each cell, then of a new cell and of none."""
    titles: dict[str, str]
    numbers: dict[str, int]
    """A number for each machine that stays the same from run to run, so that it keeps the focus."""
    pinned: list[str]


def placement(run: Run) -> dict[str, str]:
    """Each machine's cell, for a plan that the board can show."""
    if run.command != "cells" or "by" in run.entries or run.result.tables["machines"].height > MAX_MACHINES:
        return {}
    return dict(run.result.tables["machines"].select("machine", "cell").iter_rows())


def board_of(run: Run) -> Board | None:
    if not (cells := placement(run)):
        return None
    machines = defaultdict(list)
    for machine, cell in cells.items():
        machines[cell].append(machine)
    fresh = next(name for number in count(1) if (name := _("Cell {number}", number=number)) not in machines)
    special = {fresh: _("A new cell"), "shared": _("Shared by all cells")}
    special |= {"unassigned": _("In no cell")} if "unassigned" in machines else {}
    titles = {cell: cell for cell in machines if cell not in special} | special
    numbers = {machine: number for number, machine in enumerate(sorted(cells))}
    return Board({cell: machines[cell] for cell in titles}, titles, numbers, run.entries.getlist("board_pin"))


def board_arguments(entries: Entries, arguments: dict[str, Any]) -> dict[str, Any]:
    """After a move, the study scores the board as it is. Otherwise it searches, and only the pins hold."""
    machines, cells = entries.getlist("board_machine"), entries.getlist("board_cell")
    if len(machines) != len(cells):
        raise InputError(_("The board is out of date. Load the page again."))
    if "board_moved" in entries:
        return {"current": pl.DataFrame({"machine": machines, "cell": cells}), "keep": True}
    pinned = set(entries.getlist("board_pin"))
    pins = {machine: cell for machine, cell in zip(machines, cells, strict=True) if machine in pinned}
    return {"pin": pairs(arguments.get("pin"), "pin") | pins} if pins else {}
