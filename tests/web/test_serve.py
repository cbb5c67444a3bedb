import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import platformdirs
import pytest

from grouptech.cli import run
from grouptech.web import server
from grouptech.web.shortcut import write_shortcut
from tests.web.asking import entries_in, ran, uploaded


@contextmanager
def serving(folder):
    """The command in a process of its own, and a client for it."""
    (folder / "tmp").mkdir(exist_ok=True)
    places = ["--library", folder / "cases.sqlite", "--projects", folder / "projects"]
    words = [sys.executable, "-m", "grouptech", "serve", "--port", "0", *places]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(folder / "tmp")}
    ) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline().decode())[0]
            with httpx.Client(base_url=address, timeout=240, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_serve_prints_its_address_and_removes_its_working_copies_on_exit(tmp_path, stop):
    with serving(tmp_path) as (process, client):
        client.post("/reading/mine", data={"table": uploaded(client, "secret.csv", b"a")})
        assert list((tmp_path / "tmp").rglob("secret.csv"))
        process.send_signal(getattr(signal, stop))
        assert process.wait() == (130 if stop == "SIGINT" else 0)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_project_opens_with_its_runs_after_the_server_is_killed(tmp_path, routings):
    def seen(client):
        paths = [f"/runs/{key}{rest}" for key in (first, moved) for rest in ("", "/report", "/download/json")]
        return [client.get(path).raise_for_status().content for path in [*paths, "/cells", "/projects"]]

    with serving(tmp_path) as (_process, client):
        form = {
            "routings": uploaded(client, "ops.csv", routings.read_bytes()),
            "column": "routings.step=step",
        }
        first, _answer = ran(client, "cells", **form)
        moved, _answer = ran(
            client, "cells", **form, run=first, edit="move", edit_0="shared", board_pin="Weld"
        )
        before = seen(client)
    with serving(tmp_path) as (_process, client):
        assert seen(client) == before
        left = dict(entries_in(client.get("/cells").text))
        assert left["board_pin"] == "Weld"
        again, _answer = ran(client, "cells", **left)
        assert (
            client.get(f"/runs/{again}/download/json").json()["shared"]
            == json.loads(before[5])["shared"]
            != []
        )


def test_uploads_of_a_killed_server_go_at_the_next_start():
    with server.listen("127.0.0.1", 0) as listener:
        with server.scratch_folder(listener) as left:
            pass
        left.mkdir()
        with server.scratch_folder(listener):
            assert not left.exists()


def test_taken_port_is_an_error_only_if_it_was_asked_for(monkeypatch, tmp_path, capsys):
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert run(["serve", "--port", str(port), "--library", str(tmp_path / "cases.sqlite")]) == 2
        assert "--port" in capsys.readouterr().err
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen("127.0.0.1", None) as other:
            assert other.getsockname()[1] != port


def test_other_address_without_a_token_never_listens(monkeypatch, capsys):
    monkeypatch.delenv("GROUPTECH_TOKEN", raising=False)
    monkeypatch.setattr(server, "listen", lambda *_address: pytest.fail("listened"))
    assert run(["serve", "--host", "0.0.0.0"]) == 2
    assert "--token" in capsys.readouterr().err


def test_shortcut_keeps_the_options(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_desktop_path", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    assert run(["serve", "--shortcut", "--library", "案例.sqlite", "--lang", "zh"]) == 0
    (shortcut,) = tmp_path.iterdir()
    text = shortcut.read_text(encoding="utf-8")
    assert all(word in text for word in ("serve", "--open", "zh", str(tmp_path.resolve() / "案例.sqlite")))


def test_shortcuts_quote_a_path_for_their_system(tmp_path):
    def text(platform):
        return write_shortcut(tmp_path, ["--library", "5% $a b"], platform).read_text(encoding="utf-8")

    assert shlex.split(text("darwin"))[-1] == "5% $a b"
    assert '"--library" "5%% $a b"' in text("win32")
    assert r'"--library" "5%% \\$a b"' in text("linux")
