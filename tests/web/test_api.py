import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from grouptech.cli import run
from grouptech.core.catalogue import COMMANDS
from grouptech.examples import write_example
from grouptech.web import jobs

BASKETS = {"table": ("baskets.csv", "transaction,item\n1,a\n1,b\n2,a\n2,b\n3,a\n")}


def upload(path, name="routings"):
    return {name: (path.name, path.read_bytes())}


def printed(capsys, *words):
    code = run([*map(str, words), "--json"])
    out, err = capsys.readouterr()
    return json.loads(out) if code == 0 else err.strip()


def test_24_simultaneous_requests_each_get_the_commands_answer(client, routings, capsys):
    asked = [{"max_machines": 2 + number % 3, "lang": ["en", "zh"][number % 2]} for number in range(24)]
    with ThreadPoolExecutor(24) as pool:
        answers = list(
            pool.map(lambda data: client.post("/api/cells", files=upload(routings), data=data), asked)
        )
    wanted = [
        printed(capsys, "cells", routings, "--max-machines", data["max_machines"], "--lang", data["lang"])
        for data in asked[:6]
    ]
    assert [answer.json() for answer in answers] == wanted * 4
    assert len({document["headline"] for document in wanted}) > 2


def test_inspect_takes_a_study_and_its_files(client, routings, capsys):
    answer = client.post("/api/inspect", files=upload(routings, "files"), data={"study": "cells"})
    assert answer.json() == printed(capsys, "inspect", "cells", routings)
    assert client.post("/api/inspect", data={"study": "cells", "files": str(routings)}).status_code == 400
    assert "no study" in client.post("/api/inspect", data={"study": "dust"}).json()["message"]


def test_repeated_fields_and_the_query_are_options(client, routings, capsys):
    answer = client.post(
        "/api/cells?cells=2", files=upload(routings), data={"apart": ["Saw,Drill", "Saw,Weld"]}
    )
    words = ["--cells", 2, "--apart", "Saw,Drill", "--apart", "Saw,Weld"]
    assert answer.json() == printed(capsys, "cells", routings, *words)


def test_one_workbook_sent_for_several_inputs_is_one_file(client, tmp_path, capsys):
    book = write_example("modules", tmp_path)[0].arguments["matrix"]
    answer = client.post("/api/modules", files=upload(book, "matrix") | upload(book, "products"))
    assert answer.json() == printed(capsys, "modules", book, "--products", book)


def test_library_outlives_the_server(start_server, tmp_path, capsys):
    bills = tmp_path / "bills.csv"
    bills.write_text("assembly,part\nA,bolt\nA,nut\nB,shaft\nB,nut\n", encoding="utf-8")
    assert "library library.sqlite does not" in start_server().post("/api/reuse/list").json()["message"]
    assert start_server().post("/api/reuse/add", files=upload(bills, "boms")).status_code == 200
    answer = start_server().post("/api/reuse/similar", files=upload(bills, "bom"), data={"top": 1})
    assert answer.json() == printed(
        capsys, "reuse", "similar", tmp_path / "library.sqlite", bills, "--top", 1
    )
    assert len(answer.json()["matches"]) == 2


def test_simultaneous_adds_all_reach_the_library(client):
    def add(number):
        return client.post("/api/reuse/add", files={"boms": ("b.csv", f"assembly,part\nA{number},bolt\n")})

    with ThreadPoolExecutor(8) as pool:
        assert {answer.status_code for answer in pool.map(add, range(8))} == {200}
    assert client.post("/api/reuse/list").json()["metrics"]["assemblies"] == 8


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_bad_file_gets_the_commands_message_and_its_place(client, tmp_path, capsys, lang):
    path = tmp_path / "ops.csv"
    path.write_text("part,machine,quantity\nA,Saw,1\nB,Saw,ten\n", encoding="utf-8")
    answer = client.post("/api/cells", files=upload(path), data={"lang": lang})
    message = printed(capsys, "cells", path, "--lang", lang)
    assert answer.status_code == 400
    assert answer.json() == {
        "message": message,
        "input": "routings",
        "row": 3,
        "column": "quantity",
        "option": None,
    }


@pytest.mark.parametrize(
    "data",
    [
        {"cells": "many"},
        {"cells": "0"},
        {"method": "x"},
        {"cells": ["2", "3"]},
        {"lang": "fr"},
        {"typo": "1"},
    ],
)
def test_bad_option_is_named(client, routings, data):
    answer = client.post("/api/cells", files=upload(routings), data=data)
    assert (answer.status_code, [answer.json()["option"]]) == (400, list(data))


@pytest.mark.parametrize(
    ("path", "request_", "status"),
    [
        ("/api/cells", {}, 400),
        ("/api/cells", {"files": {"routings": ("empty.csv", b"")}}, 400),
        ("/api/cells", {"files": {"routings": ("cut.xlsx", b"PK\x03\x04cut")}}, 400),
        ("/api/mine", {"files": BASKETS | {"seed": ("seed.txt", b"1")}}, 400),
        ("/api/cells", {"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400),
        ("/api/reuse/rules", {"json": {"ask": "bolt"}}, 415),
        ("/api/lathes", {}, 404),
    ],
)
def test_malformed_request_gets_a_message(client, path, request_, status):
    answer = client.post(path, **request_)
    assert answer.status_code == status
    assert answer.json()["message"]


@pytest.mark.parametrize(
    "name", ["log", "orders", "model", "save", "library", "jobs", "scheduler", "query", "output"]
)
def test_no_field_takes_a_path_or_a_database(client, routings, tmp_path, name):
    for value in (str(routings), f"sqlite:///{tmp_path / 'erp.db'}"):
        answer = client.post(
            "/api/forecast", files={} if name == "log" else upload(routings, "log"), data={name: value}
        )
        assert answer.status_code == 400
        assert name in (answer.json()["option"], answer.json()["input"])
        assert routings.name not in answer.text
    assert not (tmp_path / "erp.db").exists()


@pytest.mark.parametrize(
    "name", ["../x.csv", "..\\x.csv", "..", "C:\\a\\NUL.csv", "con.txt", "表" * 300, "<script>"]
)
def test_file_name_cannot_choose_a_place_and_nothing_is_kept(client, tmp_path, name):
    assert (
        client.post("/api/mine", files={"table": (name, BASKETS["table"][1])}).json()["metrics"]["rules"] == 2
    )
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]


def test_openapi_describes_every_study(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert list(paths) == ["/api/" + command.replace(" ", "/") for command in [*COMMANDS, "inspect"]]
    forms = {
        path: item["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
        for path, item in paths.items()
    }
    cells = forms["/api/cells"]
    assert cells["required"] == ["routings"]
    assert cells["properties"]["routings"]["format"] == "binary"
    assert cells["properties"]["max_machines"]["minimum"] == 1
    assert "roc" in cells["properties"]["method"]["enum"]
    for form in forms.values():
        assert not form["properties"].keys() & {"jobs", "scheduler", "query", "save", "library"}
        assert all(field["description"] for field in form["properties"].values())


def test_others_are_served_during_a_long_job_and_hanging_up_ends_it(client, routings, endless):
    with ThreadPoolExecutor(1) as pool:
        impatient = pool.submit(client.post, "/api/cells", files=upload(routings), timeout=2)
        assert endless.started.acquire(timeout=30)
        assert client.get("/").status_code == 200
        assert client.post("/api/mine", files=BASKETS).status_code == 200
        assert isinstance(impatient.exception(), httpx.TimeoutException)
    assert endless.stopped.wait(10)


def test_waiting_jobs_have_a_limit_and_cancelling_makes_room(client, routings, endless, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_WAITING", 1)
    entries = {"routings": client.post("/uploads", files=upload(routings, "file")).json()["key"]}
    runs = [client.post("/start/cells", data=entries).json()["job"] for _job in range(jobs.MAX_RUNNING + 1)]
    assert client.get(f"/jobs/{runs[-1]}").json()["state"] == "waiting"
    assert client.post("/api/mine", files=BASKETS).status_code == 429
    for key in reversed(runs):
        client.post(f"/jobs/{key}/cancel")
    while {client.get(f"/jobs/{key}").json()["state"] for key in runs} != {"cancelled"}:
        time.sleep(0.02)
    assert client.post("/api/mine", files=BASKETS).status_code == 200
