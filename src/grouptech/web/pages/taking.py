"""What follows when a file is given to a page or taken away: its other sheets, and the answers of last time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.messages import _, using
from grouptech.tables import Columns, Role
from grouptech.tables.reader import all_sheets
from grouptech.tables.settings import READING, Reading
from grouptech.web.fields import Field
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.editors import EDITORS
from grouptech.web.pages.entries import READING_OPTIONS, Entries, scoped
from grouptech.web.pages.reading import findings_of, inputs_of, tops_of
from grouptech.web.projects.records import Answers


def with_file(desk: Desk, command: str, entries: Entries, input: str, key: str) -> Entries:
    """The form once `input` is the project's file `key`, or no file."""
    inputs = inputs_of(command)
    is_first = input == next(iter(inputs))
    if is_first:
        # The other sheets of the file before, and what was edited on its result, do not go with a new one.
        same = [name for name in inputs if entries.get(name, "") in ("", entries.get(input))]
        edited = [EDITORS[command].input] if command in EDITORS else []
        entries = entries.without_file(*same, *edited).without("skip_sheet", "board_pin")
    entries = entries.without_file(input).setting(**{input: key})
    if not key:
        return entries if is_first else _without_sheet(desk, command, entries, input)
    if input == "mapping":
        return entries.without(*(option for option in READING_OPTIONS if option != "sheet"))
    if key == entries.get(next(iter(inputs))):
        entries = entries.without("skip_sheet")
    entries = _recalled(desk, command, entries, input)
    return _with_sheets_alongside(desk, command, entries, input) if is_first else entries


def remember(desk: Desk, command: str, entries: Entries, accounts: Iterable[Mapping[str, Any]]) -> None:
    """Keep the answers of a run that worked, under each table's header."""
    for account in accounts:
        if (input := account["input"]) in entries and (top := tops_of(desk, command, input, entries)):
            rows = top.get(account["sheet"], {})
            row = max(account["header_rows"], default=next(iter(rows), None))
            answers = [(option, value[len(input) + 1 :]) for option, value in entries.answers(input)]
            if row in rows:
                known: dict[str, Any] = {
                    "header": rows[row],
                    "row": row or 1,
                    "roles": list(account["columns"]),
                }
                desk.project.keep_answers(Answers(command=command, input=input, answers=answers, **known))


def _recalled(desk: Desk, command: str, entries: Entries, input: str) -> Entries:
    columns, tops = inputs_of(command)[input].option.columns, tops_of(desk, command, input, entries)
    if not columns or "mapping" in entries:
        return entries
    wanted = entries.said("sheet", input)
    places = {
        tuple(cells): (sheet, row or 1)
        for sheet, top in tops.items()
        for row, cells in reversed(top.items())
        if wanted in (None, sheet)
    }
    for kept in sorted(
        desk.project.answers(), key=lambda kept: (kept.command, kept.input) != (command, input)
    ):
        # Another study's answers hold here if it read the same kind of table.
        main = _is_first(kept.command, kept.input) and _is_first(command, input)
        alike = len(columns.roles.keys() & kept.roles) > 1 and (main or len(tops) == 1 or kept.input == input)
        if (place := places.get(tuple(kept.header))) and (
            alike or (kept.command, kept.input) == (command, input)
        ):
            answers = _moved(kept, None if wanted else place[0], place[1], columns)
            return entries.plus((option, scoped(option, value, input)) for option, value in answers)
    return entries


def _moved(kept: Answers, sheet: str | None, row: int, columns: Columns) -> Iterator[tuple[str, str]]:
    """The answers for a table whose header is now in this sheet and row."""
    for option, value in kept.answers:
        if option == "header_row" and value != "0":
            value = ",".join(str(int(n) + row - kept.row) for n in re.findall(r"\d{1,7}", value))
        elif option == "sheet":
            value = sheet or ""
        if (
            value
            and option in READING_OPTIONS
            and (option != "column" or value.split("=")[0] in columns.roles)
        ):
            yield option, value


def _is_first(command: str, input: str) -> bool:
    return command in COMMANDS and next(iter(inputs_of(command)), None) == input


def _with_sheets_alongside(desk: Desk, command: str, entries: Entries, first: str) -> Entries:
    """A sheet goes to each input that it is named for and fits. One with an input's very name goes to it
    even if it does not fit, so that the reader asks about it."""
    if len(tops_of(desk, command, first, entries)) < 2:
        return entries
    path, taken = desk.path(entries[first], first), dict[str, str]()
    edited = EDITORS[command].input if command in EDITORS else None
    with using(READING, Reading(main=first)):
        for name, field in inputs_of(command).items():
            if name not in entries and name != edited and (sheet := _sheet_for(field, path)):
                taken[name] = sheet

    def given(sheets: dict[str, str]) -> Entries:
        form = entries
        for name, sheet in sheets.items():
            form = _recalled(
                desk, command, form.plus([(name, form[first]), ("sheet", f"{name}={sheet}")]), name
            )
        return form

    main = findings_of(desk, command, given(taken)).accounts.get(first, {}).get("sheet") if taken else None
    return given({name: sheet for name, sheet in taken.items() if sheet != main})


def _sheet_for(field: Field, path: Path) -> str | None:
    if not (columns := field.option.columns):
        return None
    usual, own = Role(field.name, columns.sheet_names), Role(field.name, f"{field.title},{_(field.title)}")
    with suppress(InputError):
        for sheet in all_sheets(path, columns, field.name):
            title = sheet.origin.sheet or ""
            named = usual.rank(title) is not None
            fits = named and (sheet.has(columns) or (columns.other_shape and columns.other_shape(sheet)))
            if sheet.frame.height and (fits or own.rank(title) == 0):
                return title
    return None


def _without_sheet(desk: Desk, command: str, entries: Entries, input: str) -> Entries:
    """A study may find the sheet by itself, and must then be told to leave it."""
    accounts = findings_of(desk, command, entries).accounts
    if not (sheet := accounts.get(input, {}).get("sheet")) or sheet == next(iter(accounts.values()))["sheet"]:
        return entries
    place = accounts[input]["file"], sheet
    users = [name for name, account in accounts.items() if (account["file"], account["sheet"]) == place]
    return entries.without_file(*users).plus([("skip_sheet", sheet)])
