"""`grouptech demo`: example inputs and their reports, in a new folder."""

import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

from grouptech.cli import say
from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.messages import LANGUAGE, Language, _, flag, using
from grouptech.core.running import progress
from grouptech.examples import Example, Study, write_example

# The slowest to compile start first.
_ORDER: list[Study] = [
    "layout",
    "cells",
    "forecast",
    "simulate",
    "recipes",
    "modules",
    "reuse",
    "business-case",
]


def demo(study: Study | None = None, /, *, folder: Path | None = None, lang: Language = "en") -> None:
    """Write example inputs and their reports to a new folder.

    Args:
        study: One study. Default: all of them.
        folder: A new or empty folder. Default: grouptech-demo, here.
        lang: The language of the reports.
    """
    with using(LANGUAGE, lang):
        folder = _new_folder(folder)
        say(_("Writing the examples to {folder}. The first run also compiles the searches.", folder=folder))
        from grouptech.cli.progress import showing_progress

        with showing_progress():
            reports = [_demonstrate(study, folder, lang)] if study else _all_studies(folder, lang)
        for line in (line for report in reports for line in report):
            say(line)


def _all_studies(folder: Path, language: Language) -> list[list[str]]:
    # Compiling holds the interpreter's lock, so only processes can share it out.
    with (
        ProcessPoolExecutor(min(len(_ORDER), os.cpu_count() or 1), get_context("spawn")) as pool,
        progress(_("Running the studies"), len(_ORDER)) as stage,
    ):
        runs = {study: pool.submit(_demonstrate, study, folder, language) for study in _ORDER}
        try:
            for finished in as_completed(runs.values()):
                finished.result()
                stage.advance()
        finally:
            pool.shutdown(cancel_futures=True)
    return [runs[study].result() for study in get_args(Study)]


def _demonstrate(study: Study, folder: Path, language: Language) -> list[str]:
    from grouptech.report.values import printable

    lines = []
    with using(LANGUAGE, language):
        for example in write_example(study, folder):
            result = COMMANDS[example.command].run(example.arguments)
            if example.report:
                for ending in ("html", "xlsx"):
                    result.save(folder / f"{example.report}.{ending}")
                lines += ["", str(folder / f"{example.report}.html"), f"  {printable(result.headline)}"]
                lines.append(f"  $ {_command_line(example)}")
    return lines


def _command_line(example: Example) -> str:
    from grouptech.core.options import options_of

    def word(value: Any) -> str:
        text = value.name if isinstance(value, Path) else str(value)
        return f'"{text}"' if " " in text else text

    options = options_of(COMMANDS[example.command].function())
    words = ["grouptech", example.command]
    first = next(iter(options))
    for name, value in sorted(
        example.arguments.items(), key=lambda item: (item[0] != "library", item[0] != first)
    ):
        if name == "library" or (name == first and options[name].positional):
            words.append(word(value))
        elif isinstance(value, bool):
            words += [flag(name)] * value
        else:
            items = [f"{key}={item}" for key, item in value.items()] if isinstance(value, dict) else value
            words += [
                f"{flag(name)} {word(item)}"
                for item in (items if isinstance(items, list | tuple) else [items])
            ]
    return " ".join(words)


def _new_folder(wanted: Path | None) -> Path:
    names = (Path("grouptech-demo" + (f"-{number}" if number > 1 else "")) for number in count(1))
    folder = wanted or next(name for name in names if not name.exists())
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = _("The folder {folder} cannot be made ({reason}).", folder=folder, reason=error.strerror)
        raise InputError(message, option="folder") from None
    if any(folder.iterdir()):
        raise InputError(
            _("The folder {folder} is not empty. Choose a new one.", folder=folder), option="folder"
        )
    return folder
