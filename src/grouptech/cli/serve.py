"""`grouptech serve`: the workbench in a browser."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import platformdirs
from cyclopts import Parameter

from grouptech.cli import say
from grouptech.core.messages import LANGUAGE, Language, _, using
from grouptech.core.storage import check_writable

Switch = Annotated[bool, Parameter(show_default=False)]


def serve(
    *,
    port: int | None = None,
    library: Path | None = None,
    projects: Path | None = None,
    lang: Language | None = None,
    open: Switch = False,
    shortcut: Switch = False,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="GROUPTECH_TOKEN")] = None,
) -> None:
    """Start the workbench, and print its address.

    Args:
        port: The port to listen on. Default: 8765, or a free one if that is taken.
        library: The case library's file. Default: library.sqlite in your data folder.
        projects: The folder that keeps the projects. Default: projects in your data folder.
        lang: The language of the pages and messages. Default: the browser's.
        open: Open the workbench in the browser.
        shortcut: Instead of starting, put a shortcut on the desktop that starts it with these options.
        host: The address to listen on. Any other than this computer's own needs --token.
        token: A secret that every request must carry.
    """
    from grouptech.web import server
    from grouptech.web.access import Access
    from grouptech.web.app import create_app
    from grouptech.web.projects.shelf import Shelf
    from grouptech.web.workbench import Workbench

    with using(LANGUAGE, lang or "en"):
        if library:
            check_writable(library, option="library")
        if shortcut:
            places = {
                "--library": library and library.resolve(),
                "--projects": projects and projects.resolve(),
            }
            return _add_shortcut({"--port": port, **places, "--lang": lang})
        access = Access(host, token)
        data = platformdirs.user_data_path("grouptech", appauthor=False)
        if library is None:
            data.mkdir(parents=True, exist_ok=True)
        with server.listen(host, port) as listener, server.scratch_folder(listener) as scratch:
            bench = Workbench(
                library or data / "library.sqlite", scratch, Shelf(projects or data / "projects")
            )
            app, address = create_app(bench, access, lang), server.address_of(listener, access)
            say(_("The workbench is at {address}", address=address))
            say(_("Keep this window open while you work. Ctrl-C stops it."))
            if open:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            return server.run(app, listener)


def _add_shortcut(options: dict[str, object]) -> None:
    from grouptech.web.shortcut import write_shortcut

    words = [str(word) for name, value in options.items() if value for word in (name, value)]
    say(_("Saved {file}", file=write_shortcut(platformdirs.user_desktop_path(), words)))
