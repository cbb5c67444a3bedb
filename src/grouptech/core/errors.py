"""The one error that users see, and the question that it may ask."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grouptech.core.messages import KEYWORDS, _, as_typed, sentences

# A URL may be mistyped, cut short or taken for a path, and its password may hold any character.
_PASSWORD = re.compile(
    r"""(
        \w\w:[/\\]{1,3}[^:/\\\s]*:(?=.*@)        # scheme://user:
      | \bjdbc:oracle:\w+:[^/\s]+/(?=.*@)
    ) (?!password@host/).*(?=@)
    | (\w\w:[/\\]{1,3}[^:/\\\s\[@]*:) (?!\d+(?!\w)|password@host/|[/\\])[^\s"]+   # ... with no host
    | (\w:) (?![/\\]|password@host/)[^\s:]+(?=@[A-Za-z\d])   # ... with no scheme
    | ([?&;\s](?i:\w*password|passwd|pwd)=|(?i:%3Bpwd%3D)) (?:\{[^}]*\}|[^\s&;"]+)
    """,
    re.VERBOSE,
)


def without_passwords(text: str) -> str:
    """Messages repeat what was typed, and a database URL may have been typed anywhere."""
    return _PASSWORD.sub(lambda found: found[found.lastindex or 0] + "***", text)


class Choice(NamedTuple):
    """One way to read an input, and the options that say so: `Choice("3 April", {"dates": "dmy"})`."""

    reading: str
    options: Mapping[str, str | Sequence[str]]

    def pairs(self) -> Iterator[tuple[str, str]]:
        for name, given in self.options.items():
            yield from ((name, value) for value in ([given] if isinstance(given, str) else given))

    def typed(self) -> str:
        """As the caller would add it: to a command line, or to a call in Python."""
        if KEYWORDS.get():
            return ", ".join(
                f"{name}={_quoted(given) if isinstance(given, str) else list(given)}"
                for name, given in self.options.items()
            )
        flags = " ".join(
            "--{} {}".format(
                name.replace("_", "-"), value if re.fullmatch(r"[\w=.-]+", value) else _quoted(value)
            )
            for name, value in self.pairs()
        )
        return as_typed(flags)

    def to_dict(self) -> dict[str, Any]:
        options = {name: [value for key, value in self.pairs() if key == name] for name in self.options}
        return {"reading": self.reading, "options": options}


def _quoted(value: str) -> str:
    return '"{}"'.format(value.replace('"', r"\""))


class InputError(ValueError):
    """Input that a study cannot use. The message names the place, the value and the way out.

    `input` and `option` are parameter names, so that a form can show the message beside its field. Where the
    input can be read in several ways, `choices` holds them, the likeliest first, and `problem` the question.
    """

    def __init__(
        self,
        message: str,
        *,
        input: str | None = None,
        row: int | None = None,
        column: str | None = None,
        option: str | None = None,
        choices: Sequence[Choice] = (),
    ) -> None:
        message = without_passwords(message)
        ways = [_("{options} ({reading})", options=c.typed(), reading=c.reading) for c in choices]
        super().__init__(sentences(message, _("Add {ways}.", ways=_(" or ").join(ways)) if ways else ""))
        self.problem = message
        self.input = input
        self.row = row
        self.column = column
        self.option = option or next((name for choice in choices for name in choice.options), None)
        self.choices = list(choices)

    def to_dict(self) -> dict[str, Any]:
        place = {"input": self.input, "row": self.row, "column": self.column, "option": self.option}
        question = {"question": self.problem, "choices": [choice.to_dict() for choice in self.choices]}
        return {"message": str(self)} | place | (question if self.choices else {})
