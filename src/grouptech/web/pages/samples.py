"""The demo's inputs, as "try the example" and as template workbooks."""

import threading
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import polars as pl

from grouptech.core.messages import LANGUAGE, Language, _, listing, using
from grouptech.examples import Example, Study, write_example
from grouptech.examples.workbook import save_workbook
from grouptech.report.role_titles import role_title
from grouptech.tables import Columns, Role
from grouptech.web.fields import Field, fields_of
from grouptech.web.pages import wording
from grouptech.web.pages.desk import EXAMPLES, Desk
from grouptech.web.pages.entries import READING_OPTIONS, Entries, owner, scoped
from grouptech.web.workbench import Workbench

_MAKING = threading.RLock()


def example_desk(bench: Workbench) -> Desk:
    """The made-up plant has a project of its own, so that trying it leaves the user's alone."""
    key = f"example-{LANGUAGE.get()}"
    with _MAKING:
        return Desk(bench, bench.shelf.find(key) or bench.shelf.create(_("Example plant"), key))


def example_entries(desk: Desk, command: str) -> Entries:
    """The form, filled in with the example."""
    entries, arguments = [], _arguments(desk.bench, command)
    for name, value in arguments.items():
        if isinstance(value, Path):
            with value.open("rb") as file:
                value = desk.project.add_file(value.name, file)
        elif isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            text = str(item).lower() if isinstance(item, bool) else str(item)
            if name in READING_OPTIONS and owner(text) not in fields_of(command):
                text = scoped(name, text, next(iter(arguments)))
            entries.append((name, text))
    return Entries(entries)


def example_library(desk: Desk) -> Path:
    """The example has a case library of its own too."""
    with _MAKING, using(LANGUAGE, language := EXAMPLES[desk.project.key]):
        add = next(
            one for one in _examples(desk.bench.scratch, "reuse", language) if one.command == "reuse add"
        )
        library: Path = add.arguments["library"]
        if not library.exists():
            desk.bench.answer(add.command, add.arguments)
        return library


def template_of(bench: Workbench, command: str) -> bytes:
    """The example's sheets with their rows, so that it runs as it is, and a sheet that explains them."""
    guide: list[str] = []
    books: dict[Path, str] = {}
    for name, source in _arguments(bench, command).items():
        field = fields_of(command)[name]
        if columns := field.option.columns:
            books.setdefault(source, _sheet_name(field, columns))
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
    with TemporaryDirectory(dir=bench.scratch) as folder:
        # A single word above the guide could pass for a column's header.
        heading = _("Replace the example's rows with your own, and delete the sheets that you do not need.")
        sheets |= {_("Read me"): pl.DataFrame({heading: guide})}
        return save_workbook(Path(folder) / "template.xlsx", sheets).read_bytes()


def _arguments(bench: Workbench, command: str) -> dict[str, Any]:
    with _MAKING:
        study = wording.topic_of(command).study
        examples = _examples(bench.scratch, study, LANGUAGE.get()) if study else []
    arguments = next((example.arguments for example in examples if example.command == command), {})
    return {name: value for name, value in arguments.items() if name in fields_of(command)}


@lru_cache(maxsize=64)
def _examples(scratch: Path, study: Study, _language: Language) -> list[Example]:
    return write_example(study, Path(mkdtemp(dir=scratch)))


def _sheet_name(field: Field, columns: Columns) -> str:
    """One by which the study knows the sheet."""
    if LANGUAGE.get() == "en":
        return field.name
    return next(
        (name.strip() for name in columns.sheet_names.split(",") if name[-1:] > "\u2e7f"), _(field.title)
    )


def _explained(role: Role) -> str:
    headers = [role.name, *filter(None, map(str.strip, role.headers.split(",")))]
    chinese = LANGUAGE.get() == "zh"
    usual = listing(sorted(headers, key=lambda header: header.isascii() == chinese)[:4])
    title = role_title(role.name)
    if role.required:
        return _("{role} is needed. Usual headers: {headers}", role=title, headers=usual)
    return _("{role} is optional. Usual headers: {headers}", role=title, headers=usual)
