"""What every editor does."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from grouptech.examples.workbook import save_workbook
from grouptech.report import Result
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.entries import Entries
from grouptech.web.projects.records import Figure, Run


class Editor(ABC):
    input: str
    """The input that takes the edit."""
    template: str
    stands_in_for_search = True
    """With the edit, the study scores a plan instead of looking for one."""

    @abstractmethod
    def tables(self, result: Result) -> dict[str, pl.DataFrame]:
        """What to keep of a result for editing it."""

    @abstractmethod
    def view(self, desk: Desk, run: Run) -> Any:
        """What the template shows. None where the run cannot be edited."""

    @abstractmethod
    def applied(self, desk: Desk, run: Run | None, entries: Entries, controls: Entries) -> Entries:
        """The form, after what was done with the `controls` on the shown run."""

    def arguments(self, desk: Desk, arguments: dict[str, Any], entries: Entries) -> dict[str, Any]:
        """The study's arguments, with what the editor keeps among the entries."""
        return arguments

    def figures(self, result: Result) -> list[Figure]:
        """What an edit changes, where the result's own metrics do not say."""
        return []

    def changes(self, before: tuple[Desk, Run], after: tuple[Desk, Run]) -> list[tuple[str, str, str]]:
        """The user's own edits: a title, and its value before and after."""
        return []

    def with_edit(
        self, desk: Desk, entries: Entries, name: str, sheets: Mapping[str, pl.DataFrame]
    ) -> Entries:
        with TemporaryDirectory(dir=desk.bench.scratch) as folder:
            content = io.BytesIO(save_workbook(Path(folder) / "edit.xlsx", sheets).read_bytes())
        key = desk.project.add_file(f"{name}.xlsx", content, listed=False)
        return entries.without_file(self.input).setting(**{self.input: key})


def table_of(desk: Desk, run: Run | None, name: str) -> pl.DataFrame | None:
    content = run and desk.project.output(run.key, f"table {name}")
    return pl.read_parquet(content) if content else None
