"""Messages name options by their flags. On a page there is nothing to type, so they get their fields' titles."""

import re
from functools import cache, partial

from grouptech.core.catalogue import COMMANDS
from grouptech.core.messages import FLAG, LANGUAGE, Spelling, _
from grouptech.core.options import options_of, wording_of
from grouptech.report.role_titles import role_title
from grouptech.web.pages import wording

_COMMAND = re.compile(r'["“]?grouptech ({})\b["”]?'.format("|".join([*COMMANDS, "inspect"])), re.ASCII)
_COLUMN = re.compile(r'--column "?(?:\w+\.)?(\w+|\{\w+\})=(HEADER|表头|列名|\{\w+\})"?', re.ASCII)
# Shorter words are units.
_WORD = re.compile(r'\{.*?\}|（(?P<aside>[a-z-]{4,})）|[“"]?(?<![\w.-])(?P<word>[a-z-]{4,})\b[”"]?', re.ASCII)
_PLAINER = (
    (r"(“[^”]+” set to )([^“.]+ or )\1", r"\1\2"),
    (r"\b(?:Add|Use) (“[^”]+”) set to", r"Set \1 to"),
    (r"\b(?:add|use) (“[^”]+”) set to", r"set \1 to"),
    (r"(?:加上|改用|使用) ?(“[^”]+”)（设为 ?([^）]+)）", r"把\1设为“\2”"),
    (r"或 ?(“[^”]+”)（设为 ?([^）]+)）", r"，或把\1设为“\2”"),
)


def spelling_for(command: str) -> Spelling:
    return Spelling(partial(_respelled, command), lambda role: _quoted(role_title(role)))


def _respelled(command: str, text: str) -> str:
    if "--" in text:
        text = FLAG.sub(partial(_option, command), _COLUMN.sub(_column, text))
        for clumsy, plain in _PLAINER:
            text = re.sub(clumsy, plain, text)
    if "grouptech " in text:
        text = _COMMAND.sub(_page, text)
    if LANGUAGE.get() == "zh":
        # The spaces that set a Latin word off go with it.
        text = re.sub(" (?=“)|(?<=[”）]) ", "", _WORD.sub(partial(_keyword, command), text))
    return text


def _keyword(command: str, found: re.Match[str]) -> str:
    """An option's value by the name that its field has for it. One in brackets only repeats that name."""
    if (word := found["aside"] or found["word"]) not in _values_of(command):
        return found[0]
    return "" if found["aside"] else _quoted(wording.choice(word))


@cache
def _values_of(command: str) -> set[str]:
    options = options_of(COMMANDS[command].function()).values()
    values = [*map(wording.choices_of, options), *wording.keywords_of(command).values()]
    return {word for words in values for word in words} | {"add-machine", "down", "overtime"}


def _option(command: str, found: re.Match[str]) -> str:
    name, word = found[1].replace("-", "_"), found[2] or ""
    # A message may point to another tab of the same topic.
    for function in (COMMANDS[other].function() for other in [command, *wording.topic_of(command).tabs]):
        if name in options_of(function):
            break
    else:
        return found[0]
    title = _quoted(_(wording_of(function)[name].title))
    if word in wording.choices_of(options_of(function)[name]) or re.search(r'[{"=\d]|^(none|auto)$', word):
        value = wording.choice(word.strip('"').removeprefix(f"{name}="))
        return _("{option} set to {value}", option=title, value=value)
    return title if word.isupper() else f"{title} {word}".rstrip()


def _column(found: re.Match[str]) -> str:
    role = found[1] if found[1].startswith("{") else role_title(found[1])
    if found[2].startswith("{"):
        return _("{option} set to {value}", option=_quoted(role), value=found[2])
    return _("the column for {role}", role=_quoted(role))


def _page(found: re.Match[str]) -> str:
    if found[1] == "inspect":
        return _quoted(_("Save these answers"))
    return _quoted(_(wording.topic_of(found[1]).tabs[found[1]]))


def _quoted(title: str) -> str:
    return f"“{title}”"
