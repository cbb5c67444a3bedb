"""What a run stored in its own language, in the language of the page."""

import re
from functools import cache, lru_cache
from string import Formatter

from grouptech.core.messages import LANGUAGE, Language, catalogue

_LONGEST = 200


def retold(text: str, language: Language) -> str:
    """Only for our own titles and phrases: the names that fill them stay as they are."""
    wanted = LANGUAGE.get()
    return text if language == wanted or len(text) > _LONGEST else _retold(text, language, wanted)


@lru_cache(maxsize=2000)
def _retold(text: str, language: Language, wanted: Language) -> str:
    for message, pieces in _messages(language):
        if all(words in text for words, _name in pieces) and (values := _values(text, pieces)) is not None:
            return "".join(
                words + values.get(name or "", "")
                for words, name, *_form in Formatter().parse(catalogue(wanted).gettext(message))
            )
    return text


def _values(text: str, pieces: list[tuple[str, str | None]]) -> dict[str, str] | None:
    found = re.fullmatch("".join(re.escape(words) + "(.+?)" * bool(name) for words, name in pieces), text)
    return found and dict(zip([name for _words, name in pieces if name], found.groups(), strict=True))


@cache
def _messages(language: Language) -> list[tuple[str, list[tuple[str, str | None]]]]:
    """Each message with its words and placeholders in this language. Those with most words come first."""
    known = [key for key in vars(catalogue("zh"))["_catalog"] if key and isinstance(key, str)]
    texts = {message: catalogue(language).gettext(message) for message in known}
    messages = [
        (message, [(words, name) for words, name, *_form in Formatter().parse(text)])
        for message, text in texts.items()
        if re.search(r"\w", re.sub(r"\{.*?\}", "", text)) and text.count("{") == text.count("}") <= 4
    ]
    # Chinese has one word for "Cell" and "Cells", and a figure's title is the plural.
    return sorted(messages, key=lambda entry: (-sum(len(words) for words, _name in entry[1]), -len(entry[0])))
