"""What one running server holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request

import grouptech
from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.report import Result
from grouptech.web.jobs import Jobs
from grouptech.web.projects.shelf import Shelf

if TYPE_CHECKING:
    from grouptech import CaseLibrary


@dataclass
class Workbench:
    library: Path
    """The case library."""
    scratch: Path
    """A folder for the files that studies read and write, which whoever made it removes on exit."""
    shelf: Shelf
    jobs: Jobs = field(default_factory=Jobs)
    underway: dict[str, Any] = field(default_factory=dict)
    """The jobs that pages have started lately, by key."""
    _opened: dict[Path, "CaseLibrary"] = field(default_factory=dict, init=False)
    """A library keeps its index and what it has learnt until its file changes."""

    def answer(self, command: str, arguments: dict[str, Any]) -> Result:
        study, keywords = COMMANDS[command], dict(arguments)
        if not study.needs_library:
            return study.run(keywords)
        path = keywords.pop("library", self.library)
        try:
            return study.run(
                keywords | {"library": self._opened.setdefault(path, grouptech.CaseLibrary(path))}
            )
        except InputError as error:
            # The server's folders are no concern of its clients.
            error.args = (str(error).replace(str(path), path.name),)
            raise


async def _workbench(request: Request) -> Workbench:
    workbench: Workbench = request.app.state.workbench
    return workbench


Bench = Annotated[Workbench, Depends(_workbench)]
