"""What the user said about reading the running study's inputs, and the account of what it has read."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from grouptech.tables.account import Account


@dataclass
class Reading:
    encoding: str | None = None
    dates: str | None = None
    decimal: str | None = None
    """These three name no input. They bind the main one, and serve the others where nothing else settles it."""
    answers: dict[tuple[str, str], str] = field(default_factory=dict)
    """By option and input: `encoding`, `dates`, `decimal` and `header_row`."""
    sheets: dict[str, str] = field(default_factory=dict)
    """Sheet by input name."""
    skipped: list[str] = field(default_factory=list)
    """Sheets of `main_source` that no input may use."""
    main_source: Any = None
    queries: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    """Header by "role" or "input.role"."""
    statuses: dict[str, str] = field(default_factory=dict)
    """Meaning by "value" or "input.value"."""
    main: str | None = None
    """The name of the study's first table input."""
    main_is_shared: bool = False
    """The main input's workbook is given for other inputs too, so its sheets' names may choose."""
    several: bool = False
    """More than one input is given."""
    inputs: dict[str, Account] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    opened: dict[Any, Any] = field(default_factory=dict)
    """Sources already loaded: one workbook often feeds several inputs."""

    def is_main(self, name: str) -> bool:
        return self.main in (None, name)

    def said(self, option: str, name: str) -> str | None:
        """The user's word on this very input."""
        return self.answers.get((option, name)) or (
            getattr(self, option, None) if self.is_main(name) else None
        )

    def accounts(self) -> list[dict[str, Any]]:
        """A record for each input. The main one's names the sheets of its workbook that none has read."""
        read = {account.origin for account in self.inputs.values()}
        unread = [
            grid.origin
            for grids in self.opened.values()
            for grid in grids
            if grid.origin.sheet and grid.origin not in read and grid.cells.height > 1 and not grid.hidden
        ]
        records: list[dict[str, Any]] = [
            account.to_dict() | {"unread_sheets": []} for account in self.inputs.values()
        ]
        for first in records[:1]:
            first["unread_sheets"] = [*dict.fromkeys(o.sheet for o in unread if o.file == first["file"])]
        return records

    def scoped(self, name: str, value: str) -> str:
        """An option's value, so that it speaks of this input alone."""
        return value if self.is_main(name) and not self.several else f"{name}={value}"


class ReadingFinished(BaseException):
    """Ends a study that is only being inspected."""


READING: ContextVar[Reading | None] = ContextVar("reading", default=None)
INSPECTED: ContextVar[list[Any] | None] = ContextVar("inspected", default=None)
"""While a study is only being inspected: the place for its notes and accounts."""


def reading() -> Reading:
    return READING.get() or Reading()


def finish_reading() -> None:
    """A study calls this once it has read its inputs, and before it works on them or writes anything."""
    if INSPECTED.get() is not None:
        raise ReadingFinished
