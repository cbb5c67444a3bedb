"""The reading step: how the study reads each file. It is the study's own reading, so it agrees with the run."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from grouptech.core.errors import InputError
from grouptech.core.inspection import inspect_inputs
from grouptech.core.messages import KEYWORDS, _, using
from grouptech.shop.statuses import ANSWERS, USES
from grouptech.tables import Role
from grouptech.tables.settings import READING, Reading
from grouptech.tables.sources import load_grids
from grouptech.tables.values.names import as_text
from grouptech.web.fields import Field, fields_of, offered_fields
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.entries import READING_OPTIONS, Entries, for_page, owner
from grouptech.web.projects.project import File

_TOP_ROWS, _COLUMNS = 40, 60

Top = dict[int, list[str]]
"""A sheet's first rows, by their numbers."""


@dataclass
class Findings:
    accounts: dict[str, dict[str, Any]] = field(default_factory=dict)
    headers: dict[str, list[str]] = field(default_factory=dict)
    """Both by input."""
    questions: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class RoleChoice(NamedTuple):
    role: Role
    found: str | None
    said: str | None
    """The user's header, or "" for none."""


@dataclass
class Box:
    """One input on the page."""

    field: Field
    entries: Entries
    file: File | None
    account: dict[str, Any] | None
    headers: list[str]
    questions: list[dict[str, Any]]
    tops: dict[str | None, Top]
    """By sheet."""
    unread_sheets: list[str]

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def sheet(self) -> str | None:
        return self.account["sheet"] if self.account else self.entries.said("sheet", self.name)

    @property
    def roles(self) -> list[RoleChoice]:
        assert self.field.option.columns and self.account
        return [
            RoleChoice(
                role, self.account["columns"].get(name), self.entries.said("column", f"{self.name}.{name}")
            )
            for name, role in self.field.option.columns.roles.items()
        ]

    @property
    def lacks_columns(self) -> bool:
        return any(asked["option"] == "column" for asked in self.questions)

    @property
    def status_headers(self) -> list[str]:
        assert self.account
        found = self.account["columns"].items()
        return [
            header for role, header in found if role.endswith("status") and header in self.account["values"]
        ]

    def status_answers(self, header: str) -> list[tuple[str, str]]:
        """The answers that mean something in this column, in the words of its question."""
        assert self.account
        is_use = {*self.account["values"][header].values()} <= {*map(_, USES.values())}
        return [(answer, _(words)) for answer, words in (USES if is_use else ANSWERS).items()]

    @property
    def rows(self) -> Top:
        top = self.tops.get(self.sheet) or next(iter(self.tops.values()), {})
        return {number: cells[:_COLUMNS] for number, cells in top.items()}

    def roles_at(self, position: int, cells: list[str]) -> list[str]:
        """The roles of a column, given the cells of the header row."""
        header = self.headers[position] if len(cells) == len(self.headers) else cells[position]
        found = self.account["columns"] if self.account else {}
        return [role for role, own in found.items() if header in (own, *own.split("+"))]

    def reason(self, row: int) -> str:
        left_out = self.account["left_out"] if self.account else []
        return next((entry["reason"] for entry in left_out if row in entry["row_numbers"]), "")


def inputs_of(command: str) -> dict[str, Field]:
    return {name: field for name, field in offered_fields(command).items() if field.option.is_input}


def findings_of(desk: Desk, command: str, entries: Entries) -> Findings:
    inputs = list(inputs_of(command))
    if not any(name in entries for name in inputs) or any(
        field.option.required and name not in entries for name, field in inputs_of(command).items()
    ):
        return Findings()
    options = [name for name in entries if name not in (*inputs, *READING_OPTIONS, "skip_sheet")]
    try:
        with using(KEYWORDS, {}):
            inspection = inspect_inputs(command, **desk.arguments(command, entries))
    except InputError as error:
        # A fault in an option is for the run to name. It must not hide the files.
        if error.option in options:
            return findings_of(desk, command, entries.without(error.option))
        return Findings(questions=[_placed(error.to_dict(), inputs, entries)])
    found = Findings({account["input"]: account for account in inspection.inputs}, notes=inspection.notes)
    # An input of several sheets has an account for each, as "input: sheet". The page shows the first.
    for name in [name for name in found.accounts if ": " in name]:
        found.accounts.setdefault(owner(name), found.accounts[name])
    for name, header in inspection.tables["columns"].select("input", "header").rows():
        found.headers.setdefault(name, []).append(header)
    for asked in inspection.questions:
        if asked["input"] or asked["choices"] or asked["option"] in READING_OPTIONS:
            found.questions.append(_placed(asked, inputs, entries))
        if asked["option"] in inputs and asked["option"] not in entries and not asked["choices"]:
            # The study asks for this file, so a sheet in which it looked for it is not it.
            found.accounts.pop(asked["option"], None)
    return found


def boxes_of(desk: Desk, command: str, entries: Entries, found: Findings | None) -> Iterator[Box]:
    """Without `found`, no file is opened. A sheet that the study finds by itself is shown like any other."""
    files, inputs = desk.project.files(), inputs_of(command)
    main = next((entries[name] for name in inputs if name in entries), "")
    for name, own in inputs.items():
        account = found.accounts.get(name) if found else None
        file = files.get(entries.get(name) or (main if account else ""))
        questions = [one for one in found.questions if one["input"] == name] if found else []
        # What a page wrote needs no checking.
        shown = file if found and file and (file.listed or questions) else None
        tops = tops_of(desk, command, name, entries.setting(**{name: shown.key})) if shown else {}
        read = (
            [one["sheet"] for one in found.accounts.values()] + entries.getlist("skip_sheet") if found else []
        )
        unread = [sheet for sheet in tops if sheet and sheet not in read and found and not found.questions]
        headers = found.headers.get(account["input"], []) if found and account else []
        yield Box(own, entries, file, account, headers, questions, tops, unread)


def tops_of(desk: Desk, command: str, input: str, entries: Entries) -> dict[str | None, Top]:
    """Empty for a file that is no table, or cannot be opened."""
    with suppress(InputError):
        if columns := fields_of(command)[input].option.columns:
            return _tops(desk.path(entries[input], input), columns.grids, entries.said("encoding", input))
    return {}


@lru_cache(maxsize=64)
def _tops(path: Path, load: Any, encoding: str | None) -> dict[str | None, Top]:
    tops = {}
    with using(READING, Reading(encoding=encoding)):
        for grid in (load or load_grids)(path, ""):
            cells = [as_text(column).fill_null("") for column in grid.cells.head(_TOP_ROWS)]
            rows = dict(zip(grid.rows, map(list, zip(*cells, strict=True)), strict=False))
            if rows:
                tops[grid.origin.sheet] = ({0: grid.cells.columns} if grid.headed else {}) | rows
    return tops


def _placed(error: dict[str, Any], inputs: list[str], entries: Entries) -> dict[str, Any]:
    shown = for_page(error, inputs)
    first = next(name for name in inputs if name in entries)
    return shown | {"input": next((n for n in (shown["input"], shown["option"]) if n in inputs), first)}
