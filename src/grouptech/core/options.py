"""The types that studies declare their options with. The command and the web app read the same declaration."""

import enum
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, Union, get_args, get_origin, get_type_hints

from annotated_types import Ge, Gt, Interval

from grouptech.core.errors import InputError
from grouptech.core.messages import N_, Language, _, flag
from grouptech.core.storage import FilePath
from grouptech.tables import Columns


class Mark(enum.Enum):
    MAIN = enum.auto()
    NAMES = enum.auto()
    PAIRS = enum.auto()
    INPUT_FILE = enum.auto()
    OUTPUT_FILE = enum.auto()
    IGNORED = enum.auto()


MAIN = Mark.MAIN
"""Marks one of the few options that a form shows unfolded: `Annotated[Count | None, MAIN]`."""

Seed = Annotated[int, Interval(ge=0, le=2**32 - 1)]
IgnoredSeed = Annotated[Seed, Mark.IGNORED]
"""The seed of an exact study: accepted, so that a script can pass one to every command, but not offered."""
Count = Annotated[int, Interval(ge=1, le=10**9)]
Share = Annotated[float, Interval(ge=0, le=1)]
Seconds = Annotated[float, Gt(0)]
Names = Annotated[str | Sequence[str], Mark.NAMES]
"""A repeatable option. Read it with `names`."""
Pairs = Annotated[str | Sequence[str] | Mapping[str, Any], Mark.PAIRS]
"""A repeatable KEY=VALUE option, or a dict. Read it with `pairs`."""
InputFile = Annotated[FilePath, Mark.INPUT_FILE]
"""A file that is not a table, such as a saved model."""
OutputFile = Annotated[FilePath, Mark.OUTPUT_FILE]
"""A file that the study writes. It is checked before the work starts, and is never a web field."""

STATUSES = (N_("open"), N_("finished"), N_("cancelled"), N_("hold"))


class Shared(TypedDict, total=False):
    """The options that every study takes.

    Args:
        sheet: Sheet. The sheet to read, as NAME or INPUT=NAME. Default: the one with the needed columns.
        skip_sheet: Sheets to leave out. A sheet of the main workbook that the study must not use.
        column: Column. The header that plays a role, as ROLE=HEADER or INPUT.ROLE=HEADER. ROLE= ignores a role.
        header_row: Header row. The row of the headers, as N, N,M for two rows or 0 for none, or INPUT=N.
            Default: found.
        status: Meaning of a status. As VALUE=open, VALUE=finished, VALUE=cancelled or VALUE=hold.
        encoding: Encoding. The encoding of text files, such as gb18030, or INPUT=gb18030. Default: detected.
        dates: Order of day and month. The order in 03/04/2026: dmy, mdy or ymd, or INPUT=dmy for one input.
        decimal: Decimal mark. The mark in 1,200 and 1.200: point or comma, or INPUT=comma for one input.
        mapping: Mapping. A file of saved answers about the inputs, as grouptech inspect writes it.
        query: Query. For an input that is a database URL: a table name or a SELECT, as SQL or INPUT=SQL.
        by: One run for each. Run the study once for each value of this column, such as each plant.
        lang: Language. The language of messages and reports.
        jobs: Threads. How many threads to use. Default: one for each core.
        scheduler: Scheduler. The address of a dask.distributed scheduler to run on.
    """

    sheet: Pairs
    skip_sheet: Names
    column: Pairs
    header_row: Pairs | int | Sequence[int]
    status: Pairs
    encoding: Pairs | None
    dates: Literal["dmy", "mdy", "ymd"] | Pairs | None
    decimal: Literal["point", "comma"] | Pairs | None
    mapping: InputFile | None
    query: Pairs
    by: str | None
    lang: Language | None
    jobs: Annotated[int, Ge(1)] | None
    scheduler: str | None


def names(value: Names | None) -> list[str]:
    return [value] if isinstance(value, str) else [str(item) for item in value or ()]


def pairs(value: Pairs | None, option: str) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(key): str(item) for key, item in value.items()}
    found: dict[str, str] = {}
    for text in names(value):
        key, equals, item = text.partition("=")
        if not equals:
            message = _(
                '{option} is "{value}", but must look like NAME=VALUE.', option=flag(option), value=text
            )
            raise InputError(message, option=option)
        key, item = key.strip(), item.strip()
        if found.setdefault(key, item) != item:
            message = _(
                "{option} gives {name} both {first} and {second}.",
                option=flag(option),
                name=key,
                first=found[key],
                second=item,
            )
            raise InputError(message, option=option)
    return found


@dataclass(frozen=True)
class Option:
    """One parameter of a study, as the front doors need it."""

    name: str
    annotation: Any
    default: Any
    """`inspect.Parameter.empty` if the option is required."""
    positional: bool
    shared: bool

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @cached_property
    def marks(self) -> list[Any]:
        return _unwrap(self.annotation)[1]

    @cached_property
    def plain_type(self) -> Any:
        """The first type of the annotation, without None and marks: int, bool, a Literal and so on."""
        return _unwrap(self.annotation)[0][0]

    @cached_property
    def columns(self) -> Columns | None:
        """The column roles, if this is a table input."""
        return next((mark for mark in self.marks if isinstance(mark, Columns)), None)

    @property
    def is_input(self) -> bool:
        return self.columns is not None or Mark.INPUT_FILE in self.marks

    @property
    def is_output(self) -> bool:
        return Mark.OUTPUT_FILE in self.marks

    @property
    def repeatable(self) -> bool:
        return Mark.NAMES in self.marks or Mark.PAIRS in self.marks


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """A study's own parameters, then the shared ones."""
    hints = get_type_hints(function, include_extras=True)
    found = {
        name: Option(name, hints[name], given.default, given.kind is not given.KEYWORD_ONLY, shared=False)
        for name, given in inspect.signature(inspect.unwrap(function)).parameters.items()
        if name != "self" and given.kind is not given.VAR_KEYWORD
    }
    for name, hint in get_type_hints(Shared, include_extras=True).items():
        found[name] = Option(name, hint, None, positional=False, shared=True)
    return found


@cache
def offered_options(function: Callable[..., Any]) -> frozenset[str]:
    """The options that can have an effect. The others are accepted, but no help or form shows them."""
    options = options_of(function)
    own = [option for option in options.values() if not option.shared and Mark.IGNORED not in option.marks]
    tables = [option.columns for option in own if option.columns]
    kinds = {role.kind for table in tables for role in table.roles.values()}
    by_library = "self" in inspect.signature(function).parameters
    matters = {
        "column": bool(kinds),
        "dates": "moment" in kinds,
        "status": any("status" in table.roles for table in tables),
        "decimal": bool(kinds & {"number", "hours"})
        or any(table.other_shape or not table.roles for table in tables),
        "by": bool(tables) and not by_library,
        "lang": True,
        # A command that only takes names lists, removes or exports: it computes nothing.
        "jobs": not all(option.repeatable for option in own),
        "scheduler": not by_library,
    }
    # Every other shared option says how a table is read.
    shared = [name for name in Shared.__annotations__ if matters.get(name, bool(tables))]
    return frozenset([option.name for option in own] + shared)


def keywords_of(declared: dict[str, Option]) -> dict[str, tuple[str, ...]]:
    """Each option's choices, for messages that speak to a caller in Python."""
    return {name: get_args(option.plain_type) for name, option in declared.items()}


def readable_signature(function: Callable[..., Any]) -> inspect.Signature:
    """For `help()`: names, choices and defaults, without the marks that only the front doors read."""
    signature, shown = inspect.signature(function), []
    for given in signature.parameters.values():
        (kind, *_others), marks = _unwrap(given.annotation)
        if given.kind is given.VAR_KEYWORD:
            shown.append(given.replace(name="shared_options", annotation=given.empty))
        elif get_origin(kind) is Literal:
            shown.append(given.replace(annotation=kind | None if given.default is None else kind))
        elif Mark.IGNORED not in marks:
            shown.append(given.replace(annotation=given.empty))
    return signature.replace(parameters=shown)


class Wording(NamedTuple):
    """An option's entry under `Args:`, in English. Its first sentence is the title, and the rest the help."""

    title: str
    help: str


@cache
def wording_of(function: Callable[..., Any]) -> dict[str, Wording]:
    from docstring_parser import google

    found = {name: Wording(name.replace("_", " ").capitalize(), "") for name in options_of(function)}
    for entry in (entry for owner in (Shared, function) for entry in google.parse(owner.__doc__).params):
        title, _stop, rest = " ".join((entry.description or "").split()).partition(". ")
        found[entry.arg_name] = Wording(title, rest) if rest else found[entry.arg_name]._replace(help=title)
    return found


def _unwrap(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The plain types of a nest of unions and `Annotated`, and all its marks."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        types, marks = _unwrap(arguments[0])
        return types, [*marks, *arguments[1:]]
    if origin in (Union, UnionType):
        parts = [_unwrap(argument) for argument in arguments if argument is not NoneType]
        return [kind for part in parts for kind in part[0]], [mark for part in parts for mark in part[1]]
    return [annotation], []
