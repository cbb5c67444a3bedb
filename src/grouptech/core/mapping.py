"""A mapping: the answers about a study's inputs as a TOML file, with a table for each input."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.core.options import Option, pairs
from grouptech.core.reading_options import by_input
from grouptech.core.storage import FilePath, atomic_write
from grouptech.tables.formats.limits import check_bytes
from grouptech.tables.sources import read_bytes

FORMAT = 1
MAX_MAPPING_BYTES = 1_000_000
_SINGLE = ("sheet", "header_row", "encoding", "dates", "decimal")
_LISTS = {"columns": "column", "status": "status"}


def with_mapping(declared: dict[str, Option], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call, filled in from its mapping wherever the call itself says nothing."""
    path = Path(given["mapping"])
    inputs = [name for name, option in declared.items() if option.columns]
    main = next((name for name in inputs if given.get(name) is not None), "")
    document = _load(path)
    own: dict[str, Any] = document.pop("options", {})
    _check_keys(path, own, [name for name, option in declared.items() if _is_answer(option)])
    singles = {option: by_input(given, option, inputs) for option in _SINGLE}
    lists = {option: pairs(given.get(option), option) for option in _LISTS.values()}
    # A plant may keep one mapping for all its studies.
    if unused := [name for name in document if name not in inputs]:
        note(_("{file}: this study has no input called {names}.", file=path.name, names=listing(unused)))
    for name, answers in ((name, document[name]) for name in inputs if name in document):
        _check_keys(path, answers, [*_SINGLE, *_LISTS])
        for option in answers.keys() & singles.keys():
            if name != main or "" not in singles[option]:
                singles[option].setdefault(name, str(answers[option]))
        for key in answers.keys() & _LISTS.keys():
            _check_keys(path, answers[key], None)
            for entry, value in answers[key].items():
                if entry not in lists[_LISTS[key]] or name != main:
                    lists[_LISTS[key]].setdefault(f"{name}.{entry}", str(value))
    return own | {name: v for name, v in given.items() if v is not None or name not in own} | singles | lists


def save_mapping(
    path: FilePath, declared: dict[str, Option], given: dict[str, Any], comments: Sequence[str]
) -> None:
    """Write the answers among a call's arguments."""
    import tomlkit

    inputs = [name for name, option in declared.items() if option.columns]
    present = [name for name in inputs if given.get(name) is not None]
    tables: dict[str, dict[str, Any]] = {name: {} for name in present}
    for option in _SINGLE:
        for name, value in by_input(given, option, inputs).items():
            rows = [int(row) for row in value.strip("()[]").split(",")] if option == "header_row" else None
            tables.setdefault(name or present[0], {})[option] = rows or value
    for key, option in _LISTS.items():
        for entry, value in pairs(given.get(option), option).items():
            name, dot, rest = entry.partition(".")
            general = present if option == "status" else present[:1]
            for owner, item in [(name, rest)] if dot and name in inputs else [(n, entry) for n in general]:
                tables.setdefault(owner, {}).setdefault(key, {})[item] = value
    own = {name: value for name, value in given.items() if value is not None and _is_answer(declared[name])}
    lines = ["# " + re.sub(r"[\x00-\x1f\x7f]+", " ", comment) for comment in comments]
    text = "\n".join([*lines, tomlkit.dumps({"format": FORMAT} | ({"options": own} if own else {}) | tables)])
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _is_answer(option: Option) -> bool:
    """A mapping may hold a study's own settings, but never a path or an address."""
    return option.name in ("by", "skip_sheet") or not (option.shared or option.is_input or option.is_output)


def _load(path: Path) -> dict[str, Any]:
    data = read_bytes(path)
    check_bytes(len(data), path.name, MAX_MAPPING_BYTES)
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        message = _(
            "{file} is not a mapping, which is TOML saved as UTF-8 ({reason}).", file=path.name, reason=error
        )
        raise InputError(message, option="mapping") from None
    if document.pop("format", FORMAT) != FORMAT:
        raise InputError(
            _("{file} is from a later version of grouptech. Upgrade it.", file=path.name), option="mapping"
        )
    return document


def _check_keys(path: Path, table: Any, known: Sequence[str] | None) -> None:
    if not isinstance(table, dict):
        message = _(
            '{file}: "{value}" stands where a table of answers belongs.',
            file=path.name,
            value=str(table)[:80],
        )
        raise InputError(message, option="mapping")
    if known is not None and (unknown := [key for key in table if key not in known]):
        message = _(
            '{file}: "{key}" is not one of: {keys}.', file=path.name, key=unknown[0], keys=listing(known, 40)
        )
        raise InputError(message, option="mapping")
