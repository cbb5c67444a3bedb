"""Sentences for users, in the language of the current call, and the notes that a result collects."""

import gettext
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, TypeVar

Language = Literal["en", "zh"]
T = TypeVar("T")

LANGUAGE: ContextVar[Language] = ContextVar("language", default="en")
NOTES: ContextVar[list[str] | None] = ContextVar("notes", default=None)
KEYWORDS: ContextVar[Mapping[str, Sequence[str]] | None] = ContextVar("keywords", default=None)
"""The options that a caller in Python gives as keywords, each with its choices. Others are named as flags."""


class Spelling(NamedTuple):
    """How a door at which nothing is typed, such as a page, says things."""

    text: Callable[[str], str]
    """Our own text, with its flags and commands replaced."""
    role: Callable[[str], str]


SPELLING: ContextVar[Spelling | None] = ContextVar("spelling", default=None)

FLAG = re.compile(r'--([a-z][a-z-]*[a-z])(?: (?!-)("[^"]*"|[\w{}.=-]*[\w}]))?', re.ASCII)


@contextmanager
def using(variable: ContextVar[T], value: T) -> Iterator[T]:
    """Set a context variable for the length of a block."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


@cache
def catalogue(language: Language) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    # Compiled in memory, so that no stale .mo file can hide an edit to the catalogue.
    compiled = io.BytesIO()
    areas = sorted((files("grouptech") / "locale" / language).iterdir(), key=str)
    source = b"\n".join(area.read_bytes() for area in areas)
    mofile.write_mo(compiled, pofile.read_po(io.BytesIO(source)))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(message: str, /, **values: object) -> str:
    """Translate a message and fill its named placeholders."""
    text = as_typed(catalogue(LANGUAGE.get()).gettext(message))
    return text.format(**values) if values else text


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `_`, for a message that depends on `{count}`."""
    return as_typed(catalogue(LANGUAGE.get()).ngettext(singular, plural, count)).format(count=count, **values)


def as_typed(text: str) -> str:
    """Our own text with its flags as the caller types them: `--dates dmy` is `dates="dmy"` in Python."""
    if spelling := SPELLING.get():
        return spelling.text(text)
    keywords = KEYWORDS.get() or {}

    def keyword(found: re.Match[str]) -> str:
        name, word = found[1].replace("-", "_"), found[2] or ""
        if name not in keywords:
            return found[0]
        if word in keywords[name] or re.search('[{"=]', word):
            return "{}={}".format(name, word if word.startswith('"') else f'"{word}"')
        return f"{name}={word}" if word.isupper() or word.isdigit() else f"`{name}` {word}".rstrip()

    return FLAG.sub(keyword, text) if keywords and "--" in text else text


def flag(option: str) -> str:
    return as_typed("--" + option.replace("_", "-"))


def role_name(role: str) -> str:
    """A column's role inside a sentence: as `--column` takes it, or by its title on a page."""
    return spelling.role(role) if (spelling := SPELLING.get()) else role


def N_(message: str) -> str:
    """Mark a constant for the catalogue; `_` translates it when it is used."""
    return message


def listing(names: Iterable[object], most: int = 6) -> str:
    """Names for use inside a sentence: "Lathe, Mill and 3 more"."""
    texts = [str(name) for name in names]
    shown = _(", ").join(texts[:most])
    if len(texts) <= most:
        return shown
    return _("{names} and {count:,} more", names=shown, count=len(texts) - most)


def sentences(*parts: str) -> str:
    """Join whole sentences, skipping empty ones. Chinese puts no space between them."""
    return ("" if LANGUAGE.get() == "zh" else " ").join(part for part in parts if part)


def note(text: str) -> None:
    """Record something that was assumed, skipped or joined. The running study's result lists it."""
    notes = NOTES.get()
    if notes is not None and text not in notes:
        notes.append(text)
