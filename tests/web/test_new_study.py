"""The study in docs/architecture.md, added as that page says, and the options that the doors offer."""

import json
import re
import sys
from pathlib import Path

import pytest

import grouptech.studies
from grouptech.cli import run
from grouptech.core import catalogue
from tests.web.asking import ran, uploaded

GUIDE = Path(__file__).parents[2] / "docs" / "architecture.md"
BUSIEST = [{"machine": "Lathe", "visits": 5}]


@pytest.fixture
def busiest(tmp_path, monkeypatch, routings):
    source, entry = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[:2]
    (folder := tmp_path / "studies" / "busiest").mkdir(parents=True)
    (folder / "__init__.py").touch()
    (folder / "study.py").write_text(source, encoding="utf-8")
    monkeypatch.setattr(grouptech.studies, "__path__", [*grouptech.studies.__path__, str(folder.parent)])
    for name, command in eval(entry, vars(catalogue)).items():
        monkeypatch.setitem(catalogue.COMMANDS, name, command)
    yield catalogue.COMMANDS["busiest"].function()
    del sys.modules["grouptech.studies.busiest.study"], sys.modules["grouptech.studies.busiest"]


def test_it_works_in_the_command(busiest, routings, capsys):
    assert run(["busiest", str(routings), "--top", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"]["machines"] == BUSIEST


def test_it_works_in_the_api(busiest, routings, client):
    answer = client.post("/api/busiest", files={"visits": routings.read_bytes()}, data={"top": 1})
    assert answer.json()["tables"]["machines"] == BUSIEST
    assert "/api/busiest" in client.get("/openapi.json").json()["paths"]


def test_it_works_in_the_workbench(busiest, routings, client):
    assert ">Which machines are the busiest?</a>" in client.get("/").text
    assert ">Machines to list</label>" in client.get("/busiest").text
    upload = uploaded(client, "ops.csv", routings.read_bytes())
    assert "Lathe" in client.post("/reading/busiest", data={"visits": upload}).json()["html"]
    key, _answer = ran(client, "busiest", visits=upload)
    assert "Lathe is the busiest machine." in client.get(f"/runs/{key}/report").text


def test_its_groups_join_into_its_own_result_class(busiest, routings):
    joined = busiest(routings, by="step", top=1)
    assert joined.machines.rows() == [("1", "Saw", 5), ("2", "Lathe", 5), ("3", "Paint", 5)]
    assert joined.by_group["2"].machines.to_dicts() == BUSIEST


def test_an_option_without_effect_is_accepted_but_not_offered(client, routings, capsys):
    assert run(["mine", "--help"]) == 0
    described = json.dumps(client.get("/openapi.json").json()["paths"]["/api/mine"])
    for shown in (capsys.readouterr().out, client.get("/mine").text, described):
        assert "min" in shown
        assert not re.search(r'(--|")(seed|dates)\b', shown)
    roles = ["transaction=part", "item=machine"]
    assert (
        run(["mine", str(routings), "--seed=1", "--dates=dmy", *(f"--column={role}" for role in roles)]) == 0
    )
    sent = {"seed": 1, "dates": "dmy", "column": roles}
    assert client.post("/api/mine", files={"table": routings.read_bytes()}, data=sent).status_code == 200
