"""The reading options of the running study, and the record of what it has read."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Reading:
    encoding: str | None = None
    dates: str | None = None
    decimal: str | None = None
    sheets: dict[str, str] = field(default_factory=dict)
    """Sheet by input name."""
    queries: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    """Header by "role" or "input.role"."""
    main: str | None = None
    """The name of the study's first table input."""
    main_is_shared: bool = False
    """The main input's workbook is given for other inputs too, so its sheets' names may choose."""
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    settled: dict[str, str] = field(default_factory=dict)
    """The values of --dates and --decimal that the data turned out to imply."""
    paths: list[str] = field(default_factory=list)
    opened: dict[Any, Any] = field(default_factory=dict)
    """Sources already loaded: one workbook often feeds several inputs."""

    def is_main(self, name: str) -> bool:
        return self.main in (None, name)


READING: ContextVar[Reading | None] = ContextVar("reading", default=None)


def reading() -> Reading:
    return READING.get() or Reading()
