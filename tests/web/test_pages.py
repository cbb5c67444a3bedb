"""The pages without a browser."""

import io
import re

import polars as pl
import pytest

from grouptech.core.catalogue import COMMANDS
from grouptech.web.fields import route_of
from grouptech.web.pages import wording
from grouptech.web.pages.reading import inputs_of
from grouptech.web.workbench import Workbench
from tests.web.asking import entries_in, example, ran, uploaded


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_command_has_a_page_that_a_tab_leads_to(client, lang):
    assert sorted(command for topic in wording.topics() for command in topic.tabs) == sorted(COMMANDS)
    for path in ["", "docs", "projects", *(command.replace(" ", "/") for command in COMMANDS)]:
        answer = client.get(f"/{path}", params={"lang": lang})
        assert answer.status_code == 200
        assert f'<html lang="{lang}' in answer.text


def test_language_follows_the_user_then_the_server_then_the_browser(start_server):
    def chinese(client, path="/", **headers):
        return '<html lang="zh' in client.get(path, headers=headers).text

    plain, english = start_server(), start_server(language="en")
    assert not chinese(plain)
    assert chinese(plain, **{"accept-language": "zh-CN,en"})
    assert not chinese(english, **{"accept-language": "zh-CN,en"})
    assert chinese(english, "/?lang=zh")
    assert chinese(english)
    assert english.post("/api/mine").json()["message"].isascii()


def test_unknown_page_leads_home(client):
    answer = client.get("/lathes", headers={"accept": "text/html"})
    assert answer.status_code == 404
    assert "Back to the questions" in answer.text


def test_examples_of_the_library_leave_the_users_own_alone(client, tmp_path):
    for command in sorted(wording.WITH_EXAMPLE):
        if COMMANDS[command].needs_library:
            assert example(client, command)["state"] == "done", command
    assert not (tmp_path / "library.sqlite").exists()


@pytest.mark.slow
@pytest.mark.parametrize("command", sorted(c for c in wording.WITH_EXAMPLE if not COMMANDS[c].needs_library))
def test_every_example_runs_and_is_shown(client, command):
    run = example(client, command)["run"]
    assert "<iframe" in client.get(f"/runs/{run}?project=example-en").json()["html"]


@pytest.mark.parametrize("lang", [pytest.param("en", marks=pytest.mark.slow), "zh"])
def test_every_template_is_read_without_a_question(start_server, lang):
    client, asked = start_server(language=lang), []
    for command in sorted(wording.WITH_TEMPLATE):
        key = uploaded(client, "t.xlsx", client.get(f"/template{route_of(command)}").content)
        given = {"input": next(iter(inputs_of(command))), "file": key}
        page = client.post(f"/reading{route_of(command)}", params=given).json()["html"]
        asked += [(command, message) for message in re.findall('data-message="([^"]*)', page)]
    assert asked == []


def test_template_explains_its_columns(client):
    sheets = pl.read_excel(io.BytesIO(client.get("/template/cells").content), sheet_id=0)
    assert any(line.startswith("Machine is needed") for line in sheets["Read me"].to_series().drop_nulls())


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_further_sheets_of_a_template_go_with_it(client, lang):
    key = uploaded(client, "shop.xlsx", client.get(f"/template/modules?lang={lang}").content)
    entries = entries_in(client.post(f"/reading/modules?input=matrix&file={key}").json()["html"])
    assert [name for name, value in entries if value == key] == [
        "matrix",
        "products",
        "attributes",
        "current",
    ]


def test_saved_model_is_a_download_at_the_servers_own_path(client, tmp_path):
    table = "recipe,heat,minutes\n" + "".join(
        f"R{n},{n % 2 * 90 + n % 5},{n % 2 * 30 + n % 7}\n" for n in range(40)
    )
    entries = {"table": uploaded(client, "recipes.csv", table)}
    key, _answer = ran(client, "recipes", **entries, save=str(tmp_path / "chosen"))
    assert not (tmp_path / "chosen").exists()
    model = client.get(f"/runs/{key}/download/save").content
    assert ran(client, "recipes", **entries, model=uploaded(client, "m", model))[1]["state"] == "done"


def test_fault_in_a_study_is_logged_and_not_shown(client, routings, monkeypatch, caplog):
    monkeypatch.setattr(Workbench, "answer", lambda *_arguments: {}["inner secret"])
    _key, answer = ran(client, "cells", routings=uploaded(client, "routings.csv", routings.read_bytes()))
    assert "no fault of your data" in answer["error"]["message"]
    assert "inner secret" in caplog.text
    assert "inner secret" not in str(answer)


def test_the_layout_template_runs_and_gives_drawings(client):
    flows = uploaded(client, "floor.xlsx", client.get("/template/layout").content)
    key, _answer = ran(client, "layout", flows=flows, effort="0.02")
    assert "download/dxf" in client.get(f"/runs/{key}").json()["html"]
    assert "PLAN-BLOCKS" in client.get(f"/runs/{key}/download/dxf").text
    assert client.get(f"/runs/{key}/download/svg").text.startswith("<svg")


def test_an_add_shows_what_it_will_replace_before_it_does(client):
    def lines():
        return client.post("/api/reuse/list").json()["metrics"]["bill_lines"]

    old, new = (
        uploaded(client, "a.csv", text) for text in (b"assembly,part\nA,x\nA,y", b"assembly,part\nA,z")
    )
    assert ran(client, "reuse/add", boms=old)[1]["state"] == "done"
    asked = ran(client, "reuse/add", boms=new)[1]["error"]
    assert "A (bill lines: 2 → 1" in asked["question"] and lines() == 2
    confirmed = asked["choices"][0]["options"]
    assert ran(client, "reuse/add", boms=new, **confirmed)[1]["state"] == "done" and lines() == 1
    assert ran(client, "reuse/add", boms=old, **confirmed)[1]["state"] == "failed"
