"""Each study function as a command: its own options, the shared ones, `--json` and `-o`."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin, get_type_hints

from cyclopts import Group, Parameter
from rich.console import Console

from grouptech.cli.progress import showing_progress
from grouptech.core.catalogue import COMMANDS, INSPECTED_AS
from grouptech.core.errors import InputError
from grouptech.core.messages import KEYWORDS, LANGUAGE, _, using
from grouptech.core.options import Option, names, offered_options, options_of, wording_of
from grouptech.report import Result
from grouptech.report.saving import as_json, check_output
from grouptech.report.terminal import summary
from grouptech.report.values import printable
from grouptech.tables.sources import is_file

_OWN, _OUTPUT, _SHARED = (
    Group(title, sort_key=key) for key, title in enumerate(("Study", "Output", "Any study"))
)
# Only these take several values after one flag; for the rest that would swallow the input file.
_TAKE_SEVERAL = {"settings"}


def __getattr__(name: str) -> Callable[..., None]:
    """Builds a command when Cyclopts asks for it, so that only its study is imported."""
    if (study := name.removeprefix("inspect_")) != name and study in INSPECTED_AS:
        return _inspection(study)
    if name.replace("_", " ") not in COMMANDS:
        raise AttributeError(name)
    command = COMMANDS[name.replace("_", " ")]
    function = command.function()
    parameters = _parameters(function, options_of(function))
    if command.needs_library:
        library = Annotated[str, Parameter(help="The case library's file.", group=_OWN)]
        parameters.insert(
            0, inspect.Parameter("library", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=library)
        )
    formats = get_type_hints(function)["return"].formats
    return _as_command(command.run, parameters, options_of(function), function.__doc__, formats)


def _inspection(study: str) -> Callable[..., None]:
    """The study's options, none of them required, after a list of files."""
    from grouptech.core.inspection import inspect_inputs

    function = COMMANDS[INSPECTED_AS[study]].function()
    options = {
        name: replace(option, positional=False, default=None)
        if option.required or option.positional
        else option
        for name, option in options_of(function).items()
        if not option.is_output
    }
    files = Annotated[
        str, Parameter(help="The study's tables, the main one first.", group=_OWN, metavar="FILE")
    ]
    mapping = Parameter(help="Write the answers to this file, for --mapping.", group=_OUTPUT, metavar="FILE")
    parameters = [
        inspect.Parameter("files", inspect.Parameter.VAR_POSITIONAL, annotation=files),
        *_parameters(function, options),
        inspect.Parameter(
            "save", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, mapping]
        ),
    ]

    def answer(given: dict[str, Any]) -> Result:
        with using(KEYWORDS, {}):
            return inspect_inputs(study, *given.pop("files", ()), **given)

    return _as_command(answer, parameters, options, inspect_inputs.__doc__)


def _parameters(function: Callable[..., Any], options: dict[str, Option]) -> list[inspect.Parameter]:
    wording, offered = wording_of(function), offered_options(function)
    return [_parameter(option, wording[name].help, name in offered) for name, option in options.items()]


def _as_command(
    answer: Callable[[dict[str, Any]], Result],
    parameters: list[inspect.Parameter],
    options: dict[str, Option],
    about: str | None,
    formats: tuple[str, ...] = Result.formats,
) -> Callable[..., None]:
    saved = Parameter(
        name=["--output", "-o"],
        help=f"Save as {', '.join(formats[:-1])} or {formats[-1]}. Repeatable.",
        group=_OUTPUT,
    )
    printed = Parameter(
        help="Print one JSON document instead of the summary.", group=_OUTPUT, show_default=False
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters += [
        inspect.Parameter("output", keyword, default=None, annotation=Annotated[list[Path] | None, saved]),
        inspect.Parameter("json", keyword, default=False, annotation=Annotated[bool, printed]),
    ]
    signature = inspect.Signature(parameters)

    def run(*args: Any, **kwargs: Any) -> None:
        given = dict(signature.bind(*args, **kwargs).arguments)
        outputs, json = given.pop("output", None) or [], given.pop("json", False)
        with using(LANGUAGE, given.get("lang") or "en"):
            _check_outputs(outputs, given, options, formats)
            with showing_progress():
                result = answer(given)
                for path in outputs:
                    result.save(path)
            _show(result, outputs, json)

    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = inspect.cleandoc(about or "").partition("\nArgs:")[0]
    return run


def _parameter(option: Option, help_text: str, offered: bool) -> inspect.Parameter:
    """Cyclopts only splits the command line; the study checks the values, for every door alike."""
    kind, default = option.plain_type, option.default
    if option.repeatable:
        kind = list[str]
    elif option.is_input or not (kind in (bool, int, float) or get_origin(kind) in (Literal, list, tuple)):
        kind = str
    # Cyclopts checks a default against its type. It would read `--shared none` as None, were that allowed.
    if option.repeatable and not option.required:
        default = names(default)
    elif default is None:
        kind = kind | None
    settings = Parameter(
        help=help_text,
        show=offered,
        group=_SHARED if option.shared else _OWN,
        show_default=(", ".join if default else False) if option.repeatable else default not in (None, False),
        consume_multiple=option.name in _TAKE_SEVERAL,
        negative=None if default is True else (),
        json_list=False,
        metavar="FILE" if option.is_input or option.is_output else None,
    )
    place = inspect.Parameter.POSITIONAL_OR_KEYWORD if option.positional else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, place, default=default, annotation=Annotated[kind, settings])


def _check_outputs(
    outputs: list[Path], given: dict[str, Any], options: dict[str, Option], formats: tuple[str, ...]
) -> None:
    inputs = [
        value
        for name, value in given.items()
        if (name not in options or options[name].is_input) and is_file(value)
    ]
    written = [value for name, value in given.items() if name in options and options[name].is_output]
    for path in outputs:
        check_output(path, inputs, formats)
        if any(Path(other).resolve() == path.resolve() for other in [*written, *inputs] if other):
            raise InputError(_("{file} is named for two different files.", file=path), option="output")


def _show(result: Result, outputs: list[Path], json: bool) -> None:
    if json:
        sys.stdout.write(as_json(result, ascii_only=(sys.stdout.encoding or "").lower() != "utf-8"))
        # Unbuffered, a write that fills the disk is cut short in silence, and only the next one fails.
        sys.stdout.write("\n")
        return
    console = Console(width=None if sys.stdout.isatty() else 110)
    console.print(summary(result, console.width))
    for path in outputs:
        console.out(printable(_("Saved {file}", file=path)), highlight=False)
    if not outputs:
        console.out(
            _("Add -o report.html or -o report.xlsx for the whole report."), style="dim", highlight=False
        )
