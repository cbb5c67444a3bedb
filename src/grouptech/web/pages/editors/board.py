"""The cell plan as a board on which machines are moved and pinned."""

from collections import defaultdict
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from grouptech.core.messages import _, listing
from grouptech.core.options import names, pairs
from grouptech.report import Result
from grouptech.studies.cells.inputs.cell_names import cell_name, local_name, local_names
from grouptech.studies.cells.inputs.pins import anchors
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.editors.editor import Editor, table_of
from grouptech.web.pages.entries import Entries
from grouptech.web.projects.records import Run

MAX_STATIONS = 400
_MOST_MOVES = 10
_NO_CELLS = ("shared", "unassigned")


class Station(NamedTuple):
    """A row of the plan's machines. Copies of one machine may stand in several cells."""

    row: int
    machine: str
    cell: str
    extra: bool
    parts: int
    copies: int
    bought: int


class View(NamedTuple):
    stations: list[Station]
    cells: dict[str, str]
    """The title of each place to move to."""


class Board(Editor):
    input, template = "plan", "board.html"

    def tables(self, result: Result) -> dict[str, pl.DataFrame]:
        machines = result.tables["machines"]
        if machines.height > MAX_STATIONS:
            return {}
        # Where a machine stands in several places, its parts and operations must say which of them they use.
        more = ("parts", "operations") if machines["machine"].is_duplicated().any() else ()
        return {name: result.tables[name] for name in ("machines", *more)}

    def view(self, desk: Desk, run: Run) -> View | None:
        if not (stations := _stations(desk, run)):
            return None
        cells = list(dict.fromkeys(station.cell for station in stations))
        used = dict(zip(cells, local_names(cells), strict=True))
        fresh = next(name for name in map(cell_name, count(1)) if name not in used.values())
        special = {"shared": _("Shared by all cells"), fresh: _("A new cell")}
        special |= {"unassigned": _("In no cell")} if "unassigned" in used else {}
        return View(stations, {cell: title for cell, title in used.items() if cell not in special} | special)

    def applied(self, desk: Desk, run: Run | None, entries: Entries, controls: Entries) -> Entries:
        """After a move, the study scores the board as it is. A search keeps the pins, and has to beat the edit."""
        stations = [
            one._replace(cell=controls.get(f"edit_{one.row}", one.cell)) for one in _stations(desk, run)
        ]
        if controls.get("edit") == "move" and (machines := table_of(desk, run, "machines")) is not None:
            sheets = {_("Machines"): machines.with_columns(cell=pl.Series([one.cell for one in stations]))}
            for name, title in (("parts", _("Parts")), ("operations", _("Operations"))):
                if (table := table_of(desk, run, name)) is not None:
                    sheets[title] = table
            entries = self.with_edit(desk, entries, _("board"), sheets)
        entries = entries.without("board_rule", "board_closed", "board_own")
        if self.input in entries or not (run and (rules := _rules(stations, entries.getlist("board_pin")))):
            return entries
        before, files = Entries(run.entries), desk.project.files()
        own = before.get(self.input) or before.get("board_own", "")
        return entries.plus(rules).setting(board_own=own if own in files else "")

    def arguments(self, desk: Desk, arguments: dict[str, Any], entries: Entries) -> dict[str, Any]:
        if "board_rule" not in entries:
            return arguments
        if "board_own" in entries:
            arguments = arguments | {"plan": desk.path(entries["board_own"], self.input), "improve": True}
        return arguments | {
            "pin": pairs(arguments.get("pin"), "pin") | pairs(entries.getlist("board_rule"), "pin"),
            "closed": [*names(arguments.get("closed")), *entries.getlist("board_closed")],
        }

    def changes(self, before: tuple[Desk, Run], after: tuple[Desk, Run]) -> list[tuple[str, str, str]]:
        was, now = (Entries(run.entries) for _desk, run in (before, after))
        pins = [listing(sorted(entries.getlist("board_pin"))) or _("none") for entries in (was, now)]
        changes = [(_("Pinned machines"), pins[0], pins[1])] if pins[0] != pins[1] else []
        if self.input not in now or now[self.input] == was.get(self.input):
            return changes
        old, new = _cells_by_machine(*before), _cells_by_machine(*after)
        moved = [(name, old[name], new[name]) for name in new if name in old and old[name] != new[name]]
        return changes + moved[:_MOST_MOVES]


def _stations(desk: Desk, run: Run | None) -> list[Station]:
    if (machines := table_of(desk, run, "machines")) is None:
        return []
    extra = pl.col("parts_served").rank("ordinal", descending=True).over("machine") > 1
    return [
        Station(
            n,
            *(row[key] for key in ("machine", "cell", "extra", "parts_served")),
            row.get("copies", 1),
            row.get("bought", 0),
        )  # type: ignore[call-arg]
        for n, row in enumerate(machines.with_columns(extra=extra).iter_rows(named=True))
    ]


def _rules(stations: list[Station], pinned: list[str]) -> list[tuple[str, str]]:
    """A machine that stands in several cells is pinned to the one where it serves most parts.

    A cell whose machines are all pinned is closed to others.
    """
    pins = {one.machine: one.cell for one in stations if one.machine in pinned and not one.extra}
    in_cells = [one for one in stations if one.cell not in _NO_CELLS]
    closed = {one.cell for one in in_cells} - {
        one.cell for one in in_cells if pins.get(one.machine) != one.cell
    }
    pins |= anchors(pins, [(one.machine, one.cell, one.parts) for one in in_cells])
    return [("board_rule", f"{machine}={cell}") for machine, cell in pins.items()] + [
        ("board_closed", cell) for cell in sorted(closed)
    ]


def _cells_by_machine(desk: Desk, run: Run) -> dict[str, str]:
    cells, words = defaultdict(list), {"shared": _("Shared by all cells"), "unassigned": _("In no cell")}
    for station in _stations(desk, run):
        cells[station.machine].append(words.get(station.cell, local_name(station.cell)))
    return {name: listing(sorted(own)) for name, own in cells.items()}
