"""What the pages keep between requests, and the entries of their forms."""

from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict

from grouptech.web.api import MAX_FIELDS
from grouptech.web.fields import arguments_from, fields_of
from grouptech.web.pages.memory import ColumnMemory
from grouptech.web.pages.runs import Entries, Runs
from grouptech.web.pages.samples import Samples
from grouptech.web.uploads import Uploads
from grouptech.web.workbench import Workbench


class Desk:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.uploads = Uploads(bench.scratch)
        self.samples = Samples(bench, self.uploads)
        self.memory = ColumnMemory(bench.memory)
        self.runs = Runs()

    def arguments(self, command: str, entries: Entries) -> dict[str, Any]:
        sent = [(name, value) for name, value in entries.multi_items() if name in fields_of(command)]
        return arguments_from(command, sent, lambda key, name: self.uploads.require(key, name).path)


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _entries(request: Request) -> Entries:
    form = await request.form(max_files=0, max_fields=MAX_FIELDS)
    sent = [*request.query_params.multi_items(), *form.multi_items()]
    return ImmutableMultiDict([(name, str(value)) for name, value in sent if value and name != "lang"])


AtDesk = Annotated[Desk, Depends(_desk)]
Sent = Annotated[Entries, Depends(_entries)]
