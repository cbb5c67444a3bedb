"""The demo's inputs, as "try the example" and as template workbooks."""

import threading
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl

from grouptech.core.catalogue import COMMANDS
from grouptech.core.messages import LANGUAGE, Language, _, listing
from grouptech.examples import Example, Study, write_example
from grouptech.examples.workbook import save_workbook
from grouptech.report.role_titles import role_title
from grouptech.tables import Role
from grouptech.web.fields import fields_of
from grouptech.web.pages import wording
from grouptech.web.uploads import Uploads
from grouptech.web.workbench import Workbench


class Samples:
    def __init__(self, bench: Workbench, uploads: Uploads) -> None:
        self._bench, self._uploads = bench, uploads
        self._written: dict[tuple[Study, Language], list[Example]] = {}
        self._libraries: dict[str, Path] = {}
        self._lock = threading.RLock()

    def entries(self, command: str) -> list[tuple[str, str]]:
        """The form, filled in with the example."""
        entries = [("example", str(LANGUAGE.get()))]
        if COMMANDS[command].needs_library:
            self._fill_library()
        for name, value in self._arguments(command).items():
            if isinstance(value, Path):
                with value.open("rb") as file:
                    value = self._uploads.add(value.name, file).key
            elif isinstance(value, dict):
                value = [f"{key}={item}" for key, item in value.items()]
            for item in value if isinstance(value, list | tuple) else [value]:
                entries.append((name, str(item).lower() if isinstance(item, bool) else str(item)))
        return entries

    def library(self, language: str) -> Path | None:
        """The example's own case library, so that trying it leaves the user's alone."""
        return self._libraries.get(language)

    def write_template(self, command: str, path: Path) -> None:
        """The example's sheets with their rows, so that it runs as it is, and a sheet that explains them."""
        guide = [_("Replace the example's rows with your own, and delete the sheets that you do not need.")]
        books: dict[Path, str] = {}
        for name, source in self._arguments(command).items():
            field = fields_of(command)[name]
            if columns := field.option.columns:
                books.setdefault(source, name)
                guide += ["", _("{place}: {problem}", place=_(field.title), problem=_(field.help))]
                guide += map(_explained, columns.roles.values())
        sheets: dict[str, pl.DataFrame] = {}
        for source, name in books.items():
            tables = pl.read_excel(source, sheet_id=0, infer_schema_length=None)
            if len(tables) == 1:
                sheets[name] = next(iter(tables.values()))
            elif not sheets:
                # A further workbook is another study's saved result, which nobody fills in.
                sheets = tables
        save_workbook(path, sheets | {_("Read me"): pl.DataFrame({_("Read me"): guide})})

    def _arguments(self, command: str) -> dict[str, Any]:
        study = wording.topic_of(command).study
        examples = self._examples(study) if study else []
        arguments = next((example.arguments for example in examples if example.command == command), {})
        return {name: value for name, value in arguments.items() if name in fields_of(command)}

    def _examples(self, study: Study) -> list[Example]:
        key = (study, LANGUAGE.get())
        with self._lock:
            if key not in self._written:
                self._written[key] = write_example(study, Path(mkdtemp(dir=self._bench.scratch)))
            return self._written[key]

    def _fill_library(self) -> None:
        with self._lock:
            if LANGUAGE.get() not in self._libraries:
                example = next(
                    example for example in self._examples("reuse") if example.command == "reuse add"
                )
                self._bench.answer(example.command, example.arguments)
                self._libraries[LANGUAGE.get()] = example.arguments["library"]


def _explained(role: Role) -> str:
    headers = [role.name, *filter(None, map(str.strip, role.headers.split(",")))]
    chinese = LANGUAGE.get() == "zh"
    usual = listing(sorted(headers, key=lambda header: header.isascii() == chinese)[:4])
    title = role_title(role.name)
    if role.required:
        return _("{role} is needed. Usual headers: {headers}", role=title, headers=usual)
    return _("{role} is optional. Usual headers: {headers}", role=title, headers=usual)
