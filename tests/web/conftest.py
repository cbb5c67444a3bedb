import shutil
import threading
from contextlib import ExitStack

import httpx
import polars as pl
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from grouptech.examples.workbook import save_workbook
from grouptech.web.access import Access
from grouptech.web.app import create_app
from grouptech.web.projects.shelf import Shelf
from grouptech.web.server import listen
from grouptech.web.workbench import Workbench

# A first run compiles its search.
PATIENCE = 240


@pytest.fixture
def start_server(tmp_path):
    """Starts a server in this process, and returns its client. It listens on 127.0.0.1, whatever `access` says."""
    with ExitStack() as stack:

        def start(access=None, language=None):
            (tmp_path / "scratch").mkdir(exist_ok=True)
            bench = Workbench(tmp_path / "library.sqlite", tmp_path / "scratch", Shelf(tmp_path / "projects"))
            app = create_app(bench, access or Access(), language)
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False))

        yield start


@pytest.fixture
def client(start_server):
    return start_server()


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, client):
    """A laptop's window. The test fails on a console error, a dialog, or a request to anywhere else."""
    address, faults = str(client.base_url), []
    with browser.new_context(base_url=address, viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 200)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.faults = faults
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request",
            lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url),
        )
        yield page
    assert faults == []


@pytest.fixture
def bare(page):
    """The same window with its reports left blank, since drawing them takes most of a test's time."""
    page.route("**/report?*", lambda route: route.fulfill(body="", content_type="text/html"))
    return page


@pytest.fixture
def routings(tmp_path):
    """Two clean cells, and one part that visits both."""
    routes = ["Saw Lathe Drill"] * 4 + ["Press Weld Paint"] * 4 + ["Saw Lathe Paint"]
    rows = [
        f"P{part},{step},{machine}"
        for part, route in enumerate(routes)
        for step, machine in enumerate(route.split(), start=1)
    ]
    path = tmp_path / "routings.csv"
    path.write_text("\n".join(["part,step,machine", *rows]), encoding="utf-8")
    return path


@pytest.fixture
def endless(monkeypatch):
    """Makes `cells` work until it is cancelled. `started` counts its starts, and `stopped` tells of an end."""
    from grouptech.core.running import progress

    class Endless:
        started, stopped = threading.Semaphore(0), threading.Event()

    answer = Workbench.answer

    def work(bench, command, arguments):
        if command != "cells":
            return answer(bench, command, arguments)
        Endless.started.release()
        try:
            with progress("Going round", 10**9) as stage:
                while True:
                    stage.advance()
                    threading.Event().wait(0.01)
        finally:
            Endless.stopped.set()

    monkeypatch.setattr(Workbench, "answer", work)
    return Endless


@pytest.fixture
def floor(tmp_path):
    """A fixed dock and two machines in a small hall."""
    flows = pl.DataFrame({"source": ["Dock", "Saw"], "target": ["Saw", "Mill"], "trips": [10, 30]})
    rows = [
        ("Hall", 20, 12, None, None, None),
        ("Dock", 4, 4, 0, 4, "yes"),
        ("Saw", 3, 2, 15, 1, None),
        ("Mill", 3, 3, 8, 8, None),
    ]
    areas = pl.DataFrame(rows, ["name", "width", "depth", "x", "y", "fixed"], orient="row")
    return save_workbook(tmp_path / "floor.xlsx", {"Flows": flows, "Areas": areas})
