"""The workbench with Firefox, LibreOffice and an HTTPS proxy. Each runs on this computer alone."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import openpyxl
import pytest
from websockets.sync.client import connect

import grouptech as gt
from grouptech.web.access import Access
from grouptech.web.fields import route_of
from tests.web.asking import entries_in, ran, uploaded
from tests.web.browsing import choose, document
from tests.web.browsing import ran as shown

GUIDE = Path(__file__).parents[2] / "docs" / "workbench.md"


def program(*names):
    found = (shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") for name in names)
    return next(filter(None, found), None) or pytest.skip(f"needs {names[0]} on the PATH")


@contextmanager
def running(words, **options):
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(check):
    deadline = time.monotonic() + 120
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Firefox:
    """Over WebDriver BiDi, which Firefox speaks without a driver."""

    def __init__(self, connection):
        self.connection, self.numbers = connection, count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send(
            "browsingContext.setViewport", context=self.context, viewport={"width": 1366, "height": 768}
        )

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        answer = json.loads(self.connection.recv(120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def value(self, code):
        answer = self.send(
            "script.evaluate", expression=code, target={"context": self.context}, awaitPromise=True
        )
        return answer["result"].get("value")

    def drag(self, address, source, target):
        """Open a run, drag with the mouse, and give the key of the run that follows."""
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")
        until(
            lambda: self.value(
                "!!document.querySelector('.editor') && !document.querySelector('[aria-busy]')"
            )
        )
        self.value("document.querySelector('.editor').open = true")

        def move(selector):
            box = json.loads(
                self.value(f"JSON.stringify(document.querySelector({selector!r}).getBoundingClientRect())")
            )
            return {
                "type": "pointerMove",
                "x": round(box["x"] + box["width"] / 2),
                "y": round(box["y"] + box["height"] / 2),
            }

        def is_at_rest():
            """The page shifts while its files and its report come in."""
            self.value("document.querySelector('.editor').scrollIntoView()")
            before = move(source), move(target)
            time.sleep(1)
            return (move(source), move(target)) == before

        until(is_at_rest)
        steps = [
            move(source),
            {"type": "pointerDown", "button": 0},
            move(target),
            {"type": "pointerUp", "button": 0},
        ]
        self.send(
            "input.performActions",
            context=self.context,
            actions=[{"type": "pointer", "id": "mouse", "actions": steps}],
        )
        return until(
            lambda: self.value("document.querySelector('.runs [data-number=\"2\"]')?.href")
        ).rpartition("=")[2]


@pytest.fixture
def firefox(tmp_path):
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
    words = [
        program("firefox-esr", "firefox"),
        "--headless",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
    ]
    with running(words, env=os.environ | {"HOME": str(profile)}, stderr=subprocess.DEVNULL):
        until(lambda: (note := profile / "WebDriverBiDiServer.json").exists() and note.stat().st_size)
        port = json.loads((profile / "WebDriverBiDiServer.json").read_text())["ws_port"]
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=120) as connection:
            yield Firefox(connection)


def test_machines_and_blocks_are_dragged_in_firefox(firefox, client, routings, floor):
    ran(client, "cells", routings=uploaded(client, "ops.csv", routings.read_bytes()))
    key = firefox.drag(f"{client.base_url}/cells", ".machine:has(#cell-of-Drill) span", "[data-cell=shared]")
    assert client.get(f"/runs/{key}/download/json").json()["shared"] == ["Drill"]
    ran(client, "layout", flows=uploaded(client, "floor.xlsx", floor.read_bytes()))
    key = firefox.drag(f"{client.base_url}/layout", "[aria-label=Saw] rect", "[aria-label=Dock] rect")
    (saw,) = [
        block for block in client.get(f"/runs/{key}/download/json").json()["blocks"] if block["name"] == "Saw"
    ]
    assert (saw["x"] + saw["width"] / 2, saw["y"] + saw["depth"] / 2) == pytest.approx((2, 6), abs=0.15)


def saved_again(files, ending, folder):
    own = f"-env:UserInstallation={(folder / 'office').as_uri()}"
    words = [
        program("soffice"),
        own,
        "--headless",
        "--convert-to",
        ending,
        "--outdir",
        folder / ending,
        *files,
    ]
    subprocess.run(words, check=True, capture_output=True, timeout=240)
    return [folder / ending / f"{file.stem}.{ending}" for file in files]


def test_workbooks_that_libreoffice_saved_again_read_as_before(client, tmp_path):
    program("soffice")
    inputs = {
        "cells": "routings",
        "modules": "matrix",
        "recipes": "table",
        "forecast": "log",
        "reuse add": "boms",
    }
    books = [tmp_path / f"{number}.xlsx" for number in range(len(inputs))]
    for number, (command, book) in enumerate(zip(inputs, books, strict=True)):
        book.write_bytes(client.get(f"/template{route_of(command)}?lang={['en', 'zh'][number % 2]}").content)
    plan = gt.form_cells(books[0], duplicates=1, lang="zh")
    plan.save(report := tmp_path / "plan.xlsx")

    def reading(command, book):
        query = {"input": inputs[command], "file": uploaded(client, "book", book.read_bytes())}
        sent = {}
        for name, value in entries_in(
            client.post(f"/reading{route_of(command)}", params=query).json()["html"]
        ):
            sent.setdefault(name, []).append(value)
        arguments = {name: book if values == [query["file"]] else values for name, values in sent.items()}
        found = gt.inspect_inputs(command, **arguments)
        return found.questions, [record | {"file": None} for record in found.inputs]

    *templates, edited = saved_again([*books, report], "xlsx", tmp_path)
    for command, book, again in zip(inputs, books, templates, strict=True):
        assert reading(command, again) == reading(command, book)
    for shop, scored in [(templates[0], edited), saved_again([books[0], report], "ods", tmp_path)]:
        again = gt.form_cells(shop, plan=scored, lang="zh")
        assert again.metrics == pytest.approx({key: plan.metrics[key] for key in again.metrics})
        assert again.metrics["investment"] > 0
    assert openpyxl.load_workbook(edited).sheetnames == openpyxl.load_workbook(report).sheetnames


@pytest.fixture
def proxy(start_server, tmp_path):
    """nginx with the guide's own lines, in front of a server that has a token. Gives its address."""
    nginx, openssl = program("nginx"), program("openssl")
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "plant.key", "-out", "plant.crt"]
    subprocess.run(
        [openssl, "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = re.search(r"(?s)```nginx\n(.*?)```", GUIDE.read_text(encoding="utf-8"))[1]
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}")
    server, found = re.subn(r"http://[\w.]+:8765", str(start_server(Access(token="s3cret")).base_url), server)
    assert found == 1 and "listen 127.0.0.1" in server
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    settings = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {server} }}"
    (tmp_path / "nginx.conf").write_text(settings)
    with running([nginx, "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"]):
        until((tmp_path / "nginx.pid").exists)
        yield f"https://127.0.0.1:{port}"


def test_the_token_holds_behind_an_https_proxy(proxy, browser, routings, tmp_path):
    trusted = ssl.create_default_context(cafile=tmp_path / "plant.crt")
    with httpx.Client(base_url=proxy, verify=trusted, trust_env=False, timeout=240) as client:
        files, bearer = {"routings": routings.read_bytes()}, {"authorization": "Bearer s3cret"}
        assert client.post("/api/cells", files=files).status_code == 401
        assert (
            client.post(
                "/api/cells", files=files, headers=bearer | {"origin": "https://shop.example"}
            ).status_code
            == 403
        )
        metrics = client.post("/api/cells", files=files, headers=bearer).json()["metrics"]
        assert client.post(
            "/uploads", files={"file": ("big.csv", b"x" * 3_000_000)}, headers=bearer
        ).is_success
    with browser.new_context(base_url=proxy, ignore_https_errors=True) as context:
        page, asked = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: asked.append(request.url))
        page.goto("/cells?token=s3cret")
        choose(page, "routings", routings)
        page.click("#start")
        shown(page)
        assert document(page)["metrics"] == metrics
        assert "token" not in page.url
        assert [url for url in asked if not url.startswith((proxy, "data:", "blob:"))] == []
