"""A form's content: the API's fields, with a project file's key for each file, and a few of the page's own."""

import re
from collections.abc import Iterable
from typing import Any

from starlette.datastructures import ImmutableMultiDict

READING_OPTIONS = ("sheet", "header_row", "encoding", "dates", "decimal", "column", "status")
"""On a page each speaks of one file, as INPUT=VALUE or INPUT.NAME=VALUE."""


class Entries(ImmutableMultiDict[str, str]):
    def plus(self, pairs: Iterable[tuple[str, str]]) -> "Entries":
        return Entries([*self.multi_items(), *pairs])

    def without(self, *names: str) -> "Entries":
        return Entries([pair for pair in self.multi_items() if pair[0] not in names])

    def setting(self, **values: str) -> "Entries":
        return self.without(*values).plus((name, value) for name, value in values.items() if value)

    def answers(self, input: str) -> list[tuple[str, str]]:
        """What is said about reading one input."""
        return [pair for pair in self.multi_items() if pair[0] in READING_OPTIONS and owner(pair[1]) == input]

    def said(self, option: str, subject: str) -> str | None:
        """The answer about INPUT or INPUT.NAME."""
        found = [value for value in self.getlist(option) if value.startswith(f"{subject}=")]
        return found[-1].removeprefix(f"{subject}=") if found else None

    def without_file(self, *inputs: str) -> "Entries":
        gone = [pair for input in inputs for pair in self.answers(input)]
        return Entries([pair for pair in self.without(*inputs).multi_items() if pair not in gone])


def owner(answer: str) -> str:
    return re.split("[.=: ]", answer)[0]


def scoped(option: str, value: str, input: str) -> str:
    return f"{input}{'.' if option in ('column', 'status') else '='}{value}"


def for_page(shown: dict[str, Any], inputs: list[str]) -> dict[str, Any]:
    """An error under one of the page's `inputs`, with answers that each name theirs."""
    shown["input"] = input = owner(shown["input"] or "") or None
    # The full message ends with what to type.
    shown["message"] = shown.get("question", shown["message"])
    for choice in shown.get("choices", ()):
        for option in choice["options"].keys() & READING_OPTIONS:
            choice["options"][option] = [
                value
                if "=" in value and owner(value) in inputs
                else scoped(option, value, input or inputs[0])
                for value in choice["options"][option]
            ]
    return shown
