"""The shared options that say how inputs are read, checked against a study's inputs."""

import re
from collections.abc import Collection, Mapping
from typing import Any, get_args

from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, listing
from grouptech.core.options import STATUSES, Option, names, pairs
from grouptech.tables.settings import Reading
from grouptech.tables.sources import is_file


def reading_settings(declared: dict[str, Option], given: dict[str, Any]) -> Reading:
    inputs = {name: option.columns for name, option in declared.items() if option.columns is not None}
    present = [name for name in inputs if given.get(name) is not None]
    main = present[0] if present else ""
    columns = pairs(given.get("column"), "column")
    roles = {role: None for table in inputs.values() for role in table.roles}
    known = {*roles, *(f"{name}.{role}" for name, table in inputs.items() for role in table.roles)}
    if unknown := [key for key in columns if key not in known]:
        message = _(
            '--column names "{role}", but the roles are: {roles}.', role=unknown[0], roles=listing(roles, 60)
        )
        raise InputError(message, option="column")
    files = [str(given[name]) for name in inputs if is_file(given.get(name))]
    settings = Reading(
        sheets={name or main: text for name, text in by_input(given, "sheet", inputs).items()},
        skipped=names(given.get("skip_sheet")),
        main_source=given.get(main),
        queries={name or main: text for name, text in by_input(given, "query", inputs).items()},
        columns=columns,
        statuses={
            v: _one_of("status", text, STATUSES) for v, text in pairs(given.get("status"), "status").items()
        },
        main=main or None,
        main_is_shared=is_file(given.get(main)) and files.count(str(given[main])) > 1,
        several=len(present) > 1,
    )
    for option in ("encoding", "dates", "decimal"):
        for name, text in by_input(given, option, inputs).items():
            value = (
                text if option == "encoding" else _one_of(option, text, get_args(declared[option].plain_type))
            )
            if name:
                settings.answers[option, name] = value
            else:
                setattr(settings, option, value)
    for name, text in by_input(given, "header_row", inputs).items():
        if not re.fullmatch(r"0|[1-9]\d{0,6}(?:,[1-9]\d{0,6}){0,3}", rows := re.sub(r"[\s()\[\]]", "", text)):
            message = _(
                '--header-row is "{value}", but must be a row such as 3, rows such as 3,4, or 0 for none.',
                value=text[:80],
            )
            raise InputError(message, option="header_row")
        settings.answers["header_row", name or main] = rows
    return settings


def by_input(given: Mapping[str, Any], option: str, inputs: Collection[str]) -> dict[str, str]:
    """An option that is given as VALUE or INPUT=VALUE, by input. A value that names none is under ""."""
    value = given.get(option)
    if isinstance(value, Mapping):
        return pairs(value, option)
    found: dict[str, str] = {}
    for text in names(value):
        name, equals, rest = text.partition("=")
        name, text = (name, rest) if equals and name in inputs else ("", text)
        # Python's header_row=(2, 3) arrives as two values.
        found[name] = f"{found[name]},{text}" if option == "header_row" and name in found else text
    return found


def _one_of(option: str, text: str, choices: Collection[str]) -> str:
    if text.lower() not in choices:
        wanted = _("one of: {choices}", choices=listing(choices, 20))
        message = _(
            '{option} is "{value}", but must be {wanted}.',
            option=flag(option),
            value=text[:80],
            wanted=wanted,
        )
        raise InputError(message, option=option)
    return text.lower()
