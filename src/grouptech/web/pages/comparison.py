"""What differs between two runs: what was asked, and what came of it."""

from collections.abc import Mapping
from typing import NamedTuple

from grouptech.core.messages import _, listing
from grouptech.report import Label
from grouptech.report.role_titles import role_title
from grouptech.report.values import shown
from grouptech.shop.calendar.days import DAY_KINDS
from grouptech.shop.exports import RETIREMENT
from grouptech.shop.statuses import ANSWERS, USES
from grouptech.web.fields import Field, fields_of
from grouptech.web.pages import wording
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.editors import EDITORS
from grouptech.web.pages.entries import READING_OPTIONS, Entries, owner
from grouptech.web.pages.retelling import retold
from grouptech.web.projects.records import Figure, Run

_LEADING_METRICS = 4


class Difference(NamedTuple):
    title: str
    before: str
    after: str
    change: str = ""


def changed_options(before: tuple[Desk, Run], after: tuple[Desk, Run]) -> list[Difference]:
    command, files = after[1].command, before[0].project.files() | after[0].project.files()
    fields, editor = fields_of(command), EDITORS.get(command)
    was, now = Entries(before[1].entries), Entries(after[1].entries)
    edits = [Difference(*change) for change in editor.changes(before, after)] if editor else []

    def described(field: Field, values: list[str]) -> str:
        if field.option.is_input:
            names = [
                f"{files[key].name} ({files[key].added:%Y-%m-%d %H:%M})" for key in values if key in files
            ]
            return listing(names) or (_("a deleted file") if values else _("no file"))
        if field.name in READING_OPTIONS:
            return listing((_answer(field.name, value, fields) for value in values), 4) or _("automatic")
        return listing(map(wording.choice, values), 4) or _("default")

    # An input that came or went is one change, whatever was said about reading it.
    kept = [name for name in fields if (name in was) == (name in now)]
    differences = []
    for name, field in fields.items():
        old, new = (
            [value for value in entries.getlist(name) if name not in READING_OPTIONS or owner(value) in kept]
            for entries in (was, now)
        )
        # What a page wrote is told by its edits, and not by its file.
        written = old and all(key in files and not files[key].listed for key in old + new)
        if sorted(old) != sorted(new) and not (
            editor and name == editor.input and new and (edits or written)
        ):
            # Of two long lists, the entries that they share would hide the rest.
            old, new = (sorted(own, key=set(other).__contains__) for own, other in ((old, new), (new, old)))
            differences.append(Difference(_(field.title), described(field, old), described(field, new)))
    return differences + edits


def changed_metrics(before: Run, after: Run) -> list[Difference]:
    """The leading metrics, and any other that both runs have and that changed."""
    differences, earlier = [], {figure.key: figure for figure in before.figures}
    for position, new in enumerate(after.figures):
        old = earlier.get(new.key)
        comparable = new.number is not None or before.language == after.language
        if position < _LEADING_METRICS or (old and old.text != new.text and comparable):
            title = retold(new.title, after.language)
            differences.append(Difference(title, old.text if old else "", new.text, _change(old, new)))
    return differences


def _answer(option: str, text: str, fields: Mapping[str, Field]) -> str:
    subject, _equals, value = text.partition("=")
    input, _dot, name = subject.partition(".")
    if option == "status" and input in fields:
        value = _(_status_words(fields[input]).get(value, value))
    else:
        name, value = name and role_title(name), wording.choice(value) or _("none")
    return _("{place}: {problem}", place=name, problem=value) if name else value


def _status_words(field: Field) -> Mapping[str, str]:
    """As the question about this input had them."""
    roles = field.option.columns.roles if field.option.columns else {}
    own = USES if roles.get("status") in RETIREMENT else DAY_KINDS if field.name == "calendar" else {}
    return ANSWERS | own


def _change(old: Figure | None, new: Figure) -> str:
    if old is None or old.number is None or new.number is None or old.text == new.text:
        return ""
    size = abs(new.number - old.number)
    amount = (
        _("{points:.1f} points", points=100 * size) if new.format == "percent" else shown(size, Label(""))
    )
    return f"{'▲' if new.number > old.number else '▼'} {amount}"
