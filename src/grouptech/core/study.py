"""What surrounds every study function: checked options, language, workers, notes and `--by`."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, get_args

from grouptech.core.errors import InputError
from grouptech.core.messages import KEYWORDS, LANGUAGE, NOTES, _, flag, listing, using
from grouptech.core.options import Option, keywords_of, names, options_of, readable_signature
from grouptech.core.reading_options import reading_settings
from grouptech.core.running import workers
from grouptech.core.storage import check_writable
from grouptech.report import Result
from grouptech.tables.settings import INSPECTED, READING
from grouptech.tables.sources import is_file

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer", bound=Result)


def study(function: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """Make a function or method a study. It declares `**shared: Unpack[Shared]` and can ignore it."""
    signature = inspect.signature(function)

    @wraps(function)
    def run(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        declared = options_of(run)
        if unknown := kwargs.keys() - declared.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        own = {name: value for name, value in kwargs.items() if not declared[name].shared}
        given = {**signature.bind(*args, **own).arguments, **kwargs}
        with (
            using(KEYWORDS, keywords_of(declared) if KEYWORDS.get() is None else KEYWORDS.get()),
            using(LANGUAGE, _checked(declared["lang"], given.get("lang")) or LANGUAGE.get()) as language,
            using(NOTES, []) as notes,
        ):
            given = {
                name: _checked(declared[name], v) if name in declared else v for name, v in given.items()
            }
            _check_outputs(declared, given)
            if mapping := given.get("mapping"):
                from grouptech.core.mapping import with_mapping

                given = with_mapping(declared, given)
                given = {
                    name: _checked(declared[name], v) if name in declared else v for name, v in given.items()
                }
            settings = reading_settings(declared, given)
            if (inspected := INSPECTED.get()) is not None:
                inspected.append((settings, notes))
            shared = {
                name: given.pop(name) for name in list(given) if name in declared and declared[name].shared
            }
            with using(READING, settings), workers(shared.get("jobs"), shared.get("scheduler")):
                call: Callable[..., Any] = function
                if shared.get("by"):
                    from grouptech.core.by_group import run_by_group

                    answer: Answer = run_by_group(run, given, shared)  # type: ignore[assignment]
                else:
                    answer = call(**given)
        answer.notes = list(dict.fromkeys([*answer.notes, *(notes or ())]))
        answer.inputs = answer.inputs or settings.accounts()
        answer.sources += [*settings.paths, *([str(Path(mapping).resolve())] if mapping else [])]
        answer.language = language
        return answer

    run.__signature__ = readable_signature(function)  # type: ignore[attr-defined]
    return run


def _check_outputs(declared: dict[str, Option], given: dict[str, Any]) -> None:
    present = [
        (declared[name], value) for name, value in given.items() if name in declared and value is not None
    ]
    inputs = [value for option, value in present if option.is_input and is_file(value)]
    for option, value in present:
        if option.is_output:
            check_writable(value, inputs, option=option.name)


def _checked(option: Option, value: Any) -> Any:
    """The value as its annotation's type. Text from a form is converted; anything else is refused."""
    if (
        option.is_input
        or value is option.default
        or (type(value) is type(option.default) and value == option.default)
    ):
        return value
    if option.repeatable and not hasattr(value, "keys"):
        return names(value if hasattr(value, "__iter__") else None if value is None else str(value))
    from pydantic import ValidationError

    try:
        return _adapter(option.annotation).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        limits = fault.get("ctx", {})
        wanted = {
            "literal_error": _("one of: {choices}", choices=listing(get_args(option.plain_type), 20)),
            "greater_than_equal": _("at least {limit}", limit=limits.get("ge")),
            "greater_than": _("above {limit}", limit=limits.get("gt")),
            "less_than_equal": _("at most {limit}", limit=limits.get("le")),
            "less_than": _("below {limit}", limit=limits.get("lt")),
        }
        kinds = {
            "int": _("a whole number"),
            "float": _("a number"),
            "finite": _("a number"),
            "bool": _("yes or no"),
        }
        message = _(
            '{option} is "{value}", but must be {wanted}.',
            option=flag(option.name),
            value=str(value)[:80],
            wanted=wanted.get(fault["type"]) or kinds.get(fault["type"].partition("_")[0]) or _("text"),
        )
        raise InputError(message, option=option.name) from None


@cache
def _adapter(annotation: Any) -> "TypeAdapter[Any]":
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    return TypeAdapter(annotation, config=config)
