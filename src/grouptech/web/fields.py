"""A study's options as the fields of a request. The forms, the API and its description all read these."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, listing
from grouptech.core.options import Option, offered_options, options_of, wording_of

Value = TypeVar("Value")

# These would let a request name a database or a cluster, or take every core.
_SERVER_ONLY = {"query", "scheduler", "jobs"}


@dataclass(frozen=True)
class Field:
    option: Option
    title: str
    help: str
    """In English, like the title."""
    schema: dict[str, Any]

    @property
    def name(self) -> str:
        return self.option.name

    @property
    def repeatable(self) -> bool:
        return self.schema.get("type") == "array"


@cache
def fields_of(command: str) -> dict[str, Field]:
    function = COMMANDS[command].function()
    wording = wording_of(function)
    return {
        name: Field(option, *wording[name], _schema(option))
        for name, option in options_of(function).items()
        if name not in _SERVER_ONLY and not option.is_output
    }


def offered_fields(command: str) -> dict[str, Field]:
    """The fields that a form or a description shows. A request may still send the others."""
    offered = offered_options(COMMANDS[command].function())
    return {name: field for name, field in fields_of(command).items() if name in offered}


def route_of(command: str) -> str:
    return "/" + command.replace(" ", "/")


def arguments_from(
    command: str, sent: Iterable[tuple[str, Value]], locate: Callable[[Value, str], Path]
) -> dict[str, Any]:
    """The study's arguments. Only `locate` gives a path; other values stay text, for the study to check."""
    fields = fields_of(command)
    arguments: dict[str, Any] = {}
    for name, value in sent:
        if name not in fields:
            message = _(
                'There is no field "{name}". The fields are: {fields}.',
                name=name,
                fields=listing(offered_fields(command), 60),
            )
            raise InputError(message, option=name)
        if isinstance(value, str) and not value.strip():
            continue
        if name in arguments and not fields[name].repeatable:
            raise InputError(_("{option} is given twice.", option=flag(name)), option=name)
        if fields[name].option.is_input:
            arguments[name] = locate(value, name)
        elif not isinstance(value, str):
            raise InputError(_("{option} takes text, not a file.", option=flag(name)), option=name)
        elif fields[name].repeatable:
            arguments.setdefault(name, []).append(value)
        else:
            arguments[name] = value
    return arguments


def check_complete(command: str, arguments: dict[str, Any]) -> None:
    for name, field in fields_of(command).items():
        if field.option.required and name not in arguments:
            if field.option.is_input:
                raise InputError(_('The file "{input}" is needed.', input=_(field.title)), input=name)
            raise InputError(_("{option} is needed.", option=flag(name)), option=name)


def _schema(option: Option) -> dict[str, Any]:
    if option.is_input:
        return {"type": "string", "format": "binary"}
    if option.repeatable:
        usual = {"examples": get_args(option.plain_type)} if get_origin(option.plain_type) is Literal else {}
        return {"type": "array", "items": {"type": "string"} | usual}
    schema = TypeAdapter(option.annotation, config=ConfigDict(arbitrary_types_allowed=True)).json_schema()
    # A form says "none" by leaving the field out.
    kinds = [kind for kind in schema.get("anyOf", [schema]) if kind.get("type") != "null"]
    return kinds[0] if len(kinds) == 1 else {"type": "string"}
