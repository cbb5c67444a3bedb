"""What a status means. It is matched as a whole value, and one that is not known is asked about."""

import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import N_, _, listing, sentences
from grouptech.tables.roles import header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values import numbers

ANSWERS = {
    "open": N_("open"),
    "finished": N_("finished"),
    "cancelled": N_("cancelled"),
    "hold": N_("on hold"),
}
USES = {"open": N_("in use"), "cancelled": N_("out of use")}
"""The answers for master data, such as a routing."""
_WORDS = ANSWERS | {"planned": N_("not begun"), "running": N_("under way"), "silent": N_("says nothing")}
_MOST_VALUES = 20
_CODE = re.compile(r"^(?:\d{1,3}\s*[-:：.=\s]|[A-Za-z]\s*[-:：.=])\s*(?=[^\W\d])")
"""As in "3: In progress"."""


@cache
def meanings_in(section: str) -> dict[str, str]:
    """A section of statuses.toml, as the meaning of each value's key."""
    return {
        header_key(value): meaning
        for meaning, values in _sections()[section].items()
        for value in values.split(",")
    }


@cache
def _sections() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def meaning_of(sheet: Sheet, value: str, section: str = "status") -> str | None:
    """The user's word, or else the system's, or else the sense in this kind of table, or else the usual one."""
    key = header_key(_CODE.sub("", value))
    own = meanings_in(section).get(key)
    return sheet.status_of(value) or own or meanings_in("status").get(key) or _of_sap_list(value)


def _of_sap_list(value: str) -> str | None:
    """SAP has hundreds of codes, so a list may hold a few unknown ones. A phrase is no list."""
    codes = value.split()
    found = [meaning for code in codes if (meaning := meanings_in("sap").get(header_key(code)))]
    is_coded = all(re.fullmatch(r"\*?[A-ZÄÖÜ]{2,4}|\*", code) for code in codes)
    if len(found) < len(codes) and not (is_coded and len(found) >= 2):
        return None
    return next((meaning for meaning in _sections()["sap"] if meaning in found), None)


def read_statuses(
    sheet: Sheet,
    role: str,
    header: str,
    section: str = "status",
    *,
    looks_finished: Callable[[], pl.Series],
) -> pl.Series:
    """Each row's meaning, as statuses.toml names them; null where the status is blank or says nothing.

    `looks_finished` gives other evidence for each row, which only orders the choices of a question.
    """
    text = sheet.text(header)
    meanings = {value: meaning_of(sheet, value, section) for value in filled_values(text)}
    if unknown := [value for value, meaning in meanings.items() if meaning is None]:
        ended = looks_finished()
        likely = {
            value: "finished" if 2 * ended.filter(text == value).sum() > (text == value).sum() else "open"
            for value in unknown[:_MOST_VALUES]
        }
        raise unknown_values(sheet, role, header, likely, ANSWERS)
    sheet.understood(header, {value: _(_WORDS[str(meaning)]) for value, meaning in meanings.items()})
    return translated(text, {value: meaning for value, meaning in meanings.items() if meaning != "silent"})


def order_statuses(meanings: pl.Series) -> pl.Series:
    """Only open, finished, cancelled and hold."""
    return meanings.replace({"planned": "open", "running": "open"})


def filled_values(text: pl.Series) -> list[str]:
    distinct = text.unique(maintain_order=True)
    return distinct.filter(~numbers.is_missing(distinct)).to_list()


def translated(text: pl.Series, meanings: Mapping[str, str | None]) -> pl.Series:
    """Null for a value without a meaning."""
    if not meanings:
        return text.clear(len(text))
    return text.replace_strict(meanings, default=None, return_dtype=pl.String)


def unknown_values(
    sheet: Sheet, role: str, header: str, likely: Mapping[str, str], answers: Mapping[str, str]
) -> InputError:
    """The question about the first of the values that are not known, with its `likely` answer first.

    Values seldom mean the same, so no answer speaks for two. `answers` says in words what each meaning of
    --status stands for in this column.
    """
    value, *others = likely
    problem = sentences(
        _('the meaning of "{value}" in "{header}" is not known.', value=value[:60], header=header),
        _(
            "These need an answer of their own: {values}.",
            values=listing((f'"{other[:60]}"' for other in others), _MOST_VALUES),
        )
        * bool(others),
    )
    choices = [
        Choice(_(answers[meaning]), {"status": f"{value}={meaning}"})
        for meaning in sorted(answers, key=lambda meaning: meaning != likely[value])
    ]
    choices.append(sheet.column_choice(_("do not read this column"), **{role: ""}))
    return sheet.question(problem, choices, sheet.text(header).index_of(value), header)
