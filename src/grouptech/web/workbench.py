"""What one running server holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from grouptech.catalogue import COMMANDS
from grouptech.report import Result
from grouptech.web.jobs import Jobs


@dataclass
class Workbench:
    library: Path
    """The case library."""
    scratch: Path
    """A folder for uploads, which whoever made it removes on exit."""
    memory: Path
    """The file of remembered column choices."""
    jobs: Jobs = field(default_factory=Jobs)

    def answer(self, command: str, arguments: dict[str, Any]) -> Result:
        library = {"library": self.library} if COMMANDS[command].needs_library else {}
        return COMMANDS[command].run(library | arguments)


async def _workbench(request: Request) -> Workbench:
    workbench: Workbench = request.app.state.workbench
    return workbench


Bench = Annotated[Workbench, Depends(_workbench)]
