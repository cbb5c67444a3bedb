"""`grouptech inspect`: read a study's inputs, without running it, and list every question about them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from grouptech.core.catalogue import COMMANDS, INSPECTED_AS, Command
from grouptech.core.errors import Choice, InputError
from grouptech.core.mapping import save_mapping, with_mapping
from grouptech.core.messages import KEYWORDS, LANGUAGE, _, flag, listing, ngettext, using
from grouptech.core.options import Option, keywords_of, names, options_of, pairs
from grouptech.core.reading_options import by_input, reading_settings
from grouptech.core.storage import FilePath, check_writable
from grouptech.report import Label, Result
from grouptech.tables import Role, TableSource, read_sheet
from grouptech.tables.reader import all_sheets
from grouptech.tables.settings import INSPECTED, READING, Reading, ReadingFinished
from grouptech.tables.sources import is_file

_MOST_QUESTIONS = 50


@dataclass(repr=False)
class Inspection(Result):
    """How a study would read its inputs. `inputs` holds the account of each."""

    @property
    def questions(self) -> list[dict[str, Any]]:
        """Each has its `message` and its `choices`, the likeliest first."""
        return list(self.data["questions"])


def inspect_inputs(
    study: str, *files: TableSource | list[TableSource], save: FilePath | None = None, **options: Any
) -> Inspection:
    """Show how a study would read its files, and what it would ask about them.

    Args:
        study: The study's command, such as "cells".
        files: Its tables. The first is the main one, and each other goes to the input that its columns fit.
        save: Write the answers to this file, to be given as `mapping` from then on.
        options: The study's own keywords, such as `orders=` and `status=`.
    """
    with using(LANGUAGE, options.get("lang") or LANGUAGE.get()) as language:
        if (name := INSPECTED_AS.get(study, study)) not in COMMANDS:
            message = _(
                'There is no study "{name}". There are: {names}.', name=study, names=listing(INSPECTED_AS, 20)
            )
            raise InputError(message, option="study")
        command = COMMANDS[name]
        declared = options_of(command.function())
        if unknown := [key for key in options if key not in declared or declared[key].is_output]:
            raise TypeError(f"inspect_inputs() got an unexpected keyword argument {unknown[0]!r}")
        with using(KEYWORDS, keywords_of(declared) if KEYWORDS.get() is None else KEYWORDS.get()):
            sources = [file for entry in files for file in (entry if isinstance(entry, list) else [entry])]
            given = _placed(
                sources, declared, {key: value for key, value in options.items() if value is not None}
            )
            if save is not None:
                tables = [value for key, value in given.items() if declared[key].columns and is_file(value)]
                check_writable(save, tables, option="save")
            if given.get("mapping"):
                given = with_mapping(declared, given) | {"mapping": None}
            settings, notes, questions = _questioned(command, declared, given)
            if save is not None:
                comments = [_("Still to answer: {question}", question=question) for question in questions]
                save_mapping(
                    save, declared, given if questions else _pinned(given, declared, settings), comments
                )
            result = _result(settings, notes, questions, save)
            result.language = language
            return result


def _placed(files: list[TableSource], declared: dict[str, Option], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with each file under the input that it fits best."""
    for file in files:
        free = [option for name, option in declared.items() if option.columns and name not in given]
        if required := [option.name for option in free if option.required]:
            given = given | {required[0]: file}
            continue
        with using(READING, Reading(encoding=by_input(given, "encoding", declared).get(""), main="")):
            fits = {option.name: _fit(file, option) for option in free}
        best = max(fits, key=fits.__getitem__, default=None)
        if best is None or not (fits[best][0] or not any(declared[name].columns for name in given)):
            message = _(
                "{file} fits none of the inputs that are left. Give it with one of: {options}.",
                file=Path(str(file)).name if is_file(file) else type(file).__name__,
                options=listing((flag(option.name) for option in free), 20),
            )
            raise InputError(message)
        given = given | {best: file}
    if missing := [
        name for name, option in declared.items() if option.columns and option.required and name not in given
    ]:
        raise InputError(_('The file "{input}" is needed.', input=missing[0]), input=missing[0])
    return given


def _fit(file: TableSource, option: Option) -> tuple[bool, int, float]:
    """Whether a file has an input's columns, whether it is named for it, and how many of its columns are."""
    columns = option.columns
    assert columns is not None
    title = Role(option.name, columns.sheet_names)
    fits = [(False, 0, 0.0)]
    with suppress(InputError):
        for sheet in all_sheets(file, columns, option.name):
            words = [sheet.origin.sheet or "", *Path(sheet.origin.file).stem.replace("_", "-").split("-")]
            fitting = sheet.has(columns) or bool(
                len(sheet.rows) and columns.other_shape and columns.other_shape(sheet)
            )
            named = any(title.rank(word) is not None for word in words)
            fits.append(
                (fitting, named, len(sheet.matches(columns)) + sheet.has(columns) - len(columns.roles) / 100)
            )
    return max(fits)


def _questioned(
    command: Command, declared: dict[str, Option], given: dict[str, Any]
) -> tuple[Reading, list[str], list[InputError]]:
    """Read again and again, each time with the likeliest answer to the last question."""
    questions: list[InputError] = []
    while True:
        settings, notes, error = _read(command, declared, given)
        if error is None or str(error) in map(str, questions):
            return settings, notes, questions
        if not (error.choices or settings.inputs):
            raise error
        questions.append(error)
        if not error.choices or len(questions) == _MOST_QUESTIONS:
            return settings, notes, questions
        given = _answered(given, declared, error.choices[0])


def _read(
    command: Command, declared: dict[str, Option], given: dict[str, Any]
) -> tuple[Reading, list[str], InputError | None]:
    runs: list[tuple[Reading, list[str]]] = []
    error = None
    with using(INSPECTED, runs), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            if lacking := [
                name for name, option in declared.items() if option.required and name not in given
            ]:
                runs.append((reading_settings(declared, given), []))
                with using(READING, runs[0][0]):
                    for name in (name for name in given if declared[name].columns):
                        read_sheet(given[name], declared[name].columns, name)  # type: ignore[arg-type]
                raise InputError(_("{option} is needed.", option=flag(lacking[0])), option=lacking[0])
            library = {"library": Path(folder) / "cases.db"} if command.needs_library else {}
            command.run(given | library | {"scheduler": None})
        except ReadingFinished:
            pass
        except InputError as caught:
            error = caught
    return *(runs[0] if runs else (Reading(), [])), error


def _answered(given: dict[str, Any], declared: dict[str, Option], choice: Choice) -> dict[str, Any]:
    given = dict(given)
    for name, value in choice.pairs():
        given[name] = [*_listed(given.get(name)), value] if declared[name].repeatable else value
    return given


def _listed(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={item}" if key else str(item) for key, item in value.items()]
    return names(value if isinstance(value, Sequence | None) else str(value))


def _pinned(given: dict[str, Any], declared: dict[str, Option], settings: Reading) -> dict[str, Any]:
    """The arguments with what today's values settled, since tomorrow's may not."""
    given = dict(given)
    said = pairs(given.get("column"), "column")
    for name, account in settings.inputs.items():
        if name in given and (columns := declared[name].columns):
            for option, value in account.settled.items():
                given[option] = [f"{name}={value}", *_listed(given.get(option))]
            for role, header in account.roles.items():
                if (
                    role in columns.roles
                    and header in account.headers
                    and not {role, f"{name}.{role}"} & {*said}
                ):
                    given["column"] = [*_listed(given.get("column")), f"{name}.{role}={header}"]
    return given


def _result(
    settings: Reading, notes: list[str], questions: list[InputError], save: FilePath | None
) -> Inspection:
    inputs = settings.accounts()
    columns = [
        (
            name,
            header,
            listing(role for role, own in account.roles.items() if header in (own, *own.split("+"))),
            header in account.read,
        )
        for name, account in settings.inputs.items()
        for header in account.headers
    ]
    asked = ngettext("There is {count} question.", "There are {count} questions.", len(questions))
    return Inspection(
        study="inspect",
        title=_("How the files are read"),
        headline="\n".join(
            [
                asked if questions else _("The files can be read without a question."),
                *(f"{number}. {question}" for number, question in enumerate(questions, start=1)),
                *([_("The answers are saved in {file}.", file=Path(save).name)] if save else []),
            ]
        ),
        metrics={key: sum(record[key] for record in inputs) for key in ("rows", "rows_used")},
        tables={
            "columns": pl.DataFrame(
                columns, {"input": str, "header": str, "role": str, "read": bool}, orient="row"
            )
        },
        data={"questions": [{"choices": []} | question.to_dict() for question in questions]},
        labels={
            "rows": Label(_("Rows")),
            "rows_used": Label(_("Rows used")),
            "columns": Label(_("Columns")),
            "input": Label(_("Input")),
            "header": Label(_("Header")),
            "role": Label(_("Read as")),
            "read": Label(_("Used")),
        },
        notes=notes,
        inputs=inputs,
        sources=settings.paths,
    )
