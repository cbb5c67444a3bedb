"""The `grouptech` command. Each subcommand is imported only when it runs."""

import io
import os
import re
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from grouptech import __version__
from grouptech.core.catalogue import COMMANDS, INSPECTED_AS
from grouptech.core.errors import InputError, without_passwords
from grouptech.core.messages import _


def build_app() -> App:
    app = App(
        name="grouptech",
        help="What belongs together in your plant. Start with: grouptech demo",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    app.command(
        "grouptech.cli.demo:demo", name="demo", help="Write example inputs and their reports.", sort_key=0
    )
    app.command(
        "grouptech.cli.serve:serve", name="serve", help="Open the workbench in a browser.", sort_key=1
    )
    reuse = App(name="reuse", help="Which past assembly process should a new one start from?", sort_key=50)
    app.command(reuse)
    for position, (name, command) in enumerate(COMMANDS.items(), start=2):
        group, _space, last = name.rpartition(" ")
        target = f"grouptech.cli.studies:{name.replace(' ', '_')}"
        (reuse if group else app).command(target, name=last, help=command.question, sort_key=position)
    inspect = App(
        name="inspect", help="Show how a study reads your files, and save the answers.", sort_key=60
    )
    app.command(inspect)
    for name, inspected in INSPECTED_AS.items():
        inspect.command(f"grouptech.cli.studies:inspect_{name}", name=name, help=COMMANDS[inspected].question)
    return app


def say(line: str) -> None:
    """Print a line at once, even into a pipe."""
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        build_app()(list(arguments), exit_on_error=False, print_error=False)
    except (CycloptsError, InputError) as error:
        if isinstance(error, CycloptsError):
            error.verbose = False
        message = without_passwords(str(error))
        sys.stderr.write(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", message) + "\n")
        return 2
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows-1252 console cannot show Chinese names.
            stream.reconfigure(errors="replace")
    # After a failed write, a library's half-open archive complains as it is collected.
    sys.unraisablehook = lambda _complaint: None
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(1)
    except (OSError, MemoryError) as error:
        reason = _("out of memory") if isinstance(error, MemoryError) else without_passwords(str(error))
        sys.stderr.write(_("The run could not go on: {reason}.", reason=reason) + "\n")
        # A normal exit would try the output again.
        os._exit(2)
    except (KeyboardInterrupt, SystemExit) as stop:
        if isinstance(stop, KeyboardInterrupt) or stop.code == 130:
            # Worker threads may be in the middle of compiling, and would hold up a normal exit.
            os._exit(130)
        raise
    sys.exit(code)
