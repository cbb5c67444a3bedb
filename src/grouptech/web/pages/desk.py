"""The project that a request is about, and the entries of its form."""

import io
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.messages import SPELLING, Language, _
from grouptech.web.api import MAX_FIELDS
from grouptech.web.fields import arguments_from, fields_of
from grouptech.web.pages.entries import Entries
from grouptech.web.pages.spelling import spelling_for
from grouptech.web.pages.wording import SETTLED_BY_MODEL, with_keyword
from grouptech.web.projects.project import Project
from grouptech.web.refusal import Refusal
from grouptech.web.uploads import path_of, unpack
from grouptech.web.workbench import Bench, Workbench

COOKIE = "grouptech-project"
EXAMPLES: dict[str, Language] = {"example-en": "en", "example-zh": "zh"}
"""The projects of the made-up plant, and their languages."""


@dataclass(frozen=True)
class Desk:
    bench: Workbench
    project: Project

    @property
    def is_example(self) -> bool:
        return self.project.key in EXAMPLES

    def link(self, path: str, **query: str) -> str:
        """Every address names its project, so that two windows can each work in their own."""
        return f"{path}?{urlencode({'project': self.project.key} | query)}"

    def path(self, key: str, input: str) -> Path:
        """A copy of one of the project's files, for a study to read."""
        if not (file := self.project.files().get(key)):
            raise Refusal(
                HTTPStatus.GONE, _("The project no longer has this file. Choose it again."), input=input
            )
        path = path_of(self.bench.scratch, key, file.name)
        if not path.exists():
            unpack(self.bench.scratch, file.name, io.BytesIO(self.project.content(key)))
        return path

    def arguments(self, command: str, entries: Entries) -> dict[str, Any]:
        sent = [
            (name, with_keyword(command, name, value))
            for name, value in usable(command, entries).multi_items()
            if name in fields_of(command)
        ]
        return arguments_from(command, sent, self.path)


def usable(command: str, entries: Entries) -> Entries:
    """A saved model settles the options that it was made with."""
    return entries.without(*SETTLED_BY_MODEL.get(command, ())) if "model" in entries else entries


def own_desk(request: Request, bench: Bench) -> Desk:
    """The project that this browser opened last, or else the one that changed last. Never the example."""
    wanted = request.cookies.get(COOKIE)
    for project in sorted(bench.shelf.projects(), key=lambda project: project.key != wanted):
        with suppress(InputError):
            if project.key not in EXAMPLES and project.name:
                return Desk(bench, project)
    return Desk(bench, bench.shelf.create(_("My plant")))


def _desk(request: Request, bench: Bench, project: str | None = None) -> Desk:
    if project is None:
        return own_desk(request, bench)
    if not (found := bench.shelf.find(project)):
        raise Refusal(HTTPStatus.NOT_FOUND, _("This project has been deleted."))
    return Desk(bench, found)


async def _entries(request: Request) -> Entries:
    form = await request.form(max_files=0, max_fields=MAX_FIELDS)
    return Entries([(name, str(value)) for name, value in form.multi_items() if value and name != "lang"])


async def _command(study: str) -> str:
    """From here on, the request's messages name options as this command's page does."""
    if (command := study.replace("/", " ")) not in COMMANDS:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    SPELLING.set(spelling_for(command))
    return command


AtDesk = Annotated[Desk, Depends(_desk)]
Sent = Annotated[Entries, Depends(_entries)]
Command = Annotated[str, Depends(_command)]
