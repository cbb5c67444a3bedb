"""Projects: what they keep, and the file that passes one on."""

import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from grouptech.web.projects import project
from tests.web.asking import entries_in, finished, ran, uploaded
from tests.web.browsing import choose, document, download, settled
from tests.web.browsing import ran as shown

SAMPLE = Path(__file__).with_name("project-1.gtproject")


def received(client, content):
    return client.post("/projects/import", files={"file": ("sent.gtproject", content)}, follow_redirects=True)


def changed(tmp_path, *statements):
    (path := tmp_path / "changed").write_bytes(SAMPLE.read_bytes())
    with closing(sqlite3.connect(path)) as db, db:
        for statement in statements:
            db.execute(statement)
    return path.read_bytes()


def sample_runs():
    with closing(sqlite3.connect(f"{SAMPLE.as_uri()}?immutable=1", uri=True)) as db:
        return [json.loads(text) for (text,) in db.execute("SELECT record FROM runs ORDER BY number")]


def test_format_1_opens_whole_and_gives_its_figures_again(client):
    page = received(client, SAMPLE.read_bytes()).text
    assert all(text in page for text in ("齿轮车间", "routings.csv", "Cells: As found", "Cells: Run 2"))
    assert dict(entries_in(client.get("/cells").text)).keys() >= {"routings", "plan", "board_pin", "column"}
    for run, moves in zip(sample_runs(), (1, 5), strict=True):
        assert run["headline"] in client.get(f"/runs/{run['key']}").json()["html"]
        key = finished(client, client.post(f"/runs/{run['key']}/again").json()["job"])["run"]
        assert client.get(f"/runs/{key}/download/json").json()["metrics"]["inter_cell_moves"] == moves


def test_a_report_with_other_figures_than_the_senders_says_so(client, tmp_path):
    received(client, changed(tmp_path, "UPDATE runs SET record = json_set(record, '$.headline', 'Other')"))
    key = finished(client, client.post(f"/runs/{sample_runs()[0]['key']}/again").json()["job"])["run"]
    html = client.get(f"/runs/{key}").json()["html"]
    assert "this is a new run. As found stays as it was sent" in html and " selected>As found<" in html
    later, _answer = ran(client, "cells", **dict(entries_in(client.get("/cells", params={"run": key}).text)))
    assert "a new run" not in client.get(f"/runs/{later}").json()["html"]


def test_a_run_that_a_kill_cut_off_is_named_until_it_is_run_again(bare, client, routings, tmp_path):
    form = [("routings", uploaded(client, "ops.csv", routings.read_bytes())), ("job", "lost")]
    project.Project(next((tmp_path / "projects").glob("*.gtproject"))).keep_form("cells", form)
    bare.goto("/")
    bare.click(".cut-off a")
    expect(bare.locator("#error-run")).to_contain_text("stopped during this run")
    bare.click("#start")
    shown(bare)
    assert not bare.locator(".cut-off").count() and "cut-off" not in client.get("/projects").text


def test_reports_in_a_received_file_are_never_served(client, tmp_path):
    script = "'<script>alert(1)</script>'"
    page = received(
        client,
        changed(
            tmp_path,
            f"INSERT INTO outputs SELECT key, 'report', {script} FROM runs",
            f"UPDATE runs SET record = json_set(record, '$.headline', {script}, '$.name', {script})",
            f"UPDATE project SET name = {script}",
        ),
    )
    key = sample_runs()[0]["key"]
    assert client.get(f"/runs/{key}/report").status_code == 410
    for text in (page.text, client.get(f"/runs/{key}").json()["html"]):
        assert "&lt;script&gt;alert" in text and "<script>alert" not in text


def test_paths_in_a_received_file_lead_nowhere(client, tmp_path, routings):
    entries = json.dumps([["routings", str(routings)], ["library", str(routings)], ["scheduler", "x"]])
    received(
        client,
        changed(
            tmp_path,
            "UPDATE files SET name = '../../outside.csv', key = '../' || key",
            f"UPDATE runs SET record = json_set(record, '$.entries', json('{entries}'))",
        ),
    )
    assert client.post(f"/runs/{sample_runs()[0]['key']}/again").json()["error"]["input"] == "routings"
    key = client.get("/projects").text.partition('name="file" value="')[2][:24]
    assert ran(client, "cells", routings=key, column="routings.machine=Ort")[1]["state"] == "done"
    assert [path.parent.parent.name for path in tmp_path.parent.rglob("*outside.csv")] == ["scratch"]


def test_a_received_run_cannot_change_the_library(client, tmp_path):
    received(
        client, changed(tmp_path, "UPDATE runs SET record = json_set(record, '$.command', 'reuse undo')")
    )
    assert client.post(f"/runs/{sample_runs()[0]['key']}/again").status_code == 410


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["PRAGMA user_version = 2"], "newer"),
        (["PRAGMA application_id = 0"], "damaged"),
        (["DROP TABLE forms", "CREATE VIEW forms AS SELECT 1 AS command, 2 AS record"], "damaged"),
        (["UPDATE runs SET record = '{'"], "damaged"),
        (["UPDATE runs SET record = json_set(record, '$.key', '../x')"], "damaged"),
        (["UPDATE files SET content = 7"], "damaged"),
        (["DELETE FROM project"], "damaged"),
    ],
)
def test_a_file_that_is_not_sound_is_refused_and_leaves_nothing(client, tmp_path, statements, cause):
    assert cause in received(client, changed(tmp_path, *statements)).json()["message"]
    assert list((tmp_path / "projects").iterdir()) == []


@pytest.mark.parametrize("length", [0, 50, 5000, -3000])
def test_a_file_that_is_cut_short_is_refused(client, length):
    assert "damaged" in received(client, SAMPLE.read_bytes()[:length]).json()["message"]


def test_a_damaged_project_does_not_keep_the_others_from_opening(client, tmp_path):
    uploaded(client, "kept.csv", b"a")
    (tmp_path / "projects" / "broken.gtproject").write_text("x" * 200)
    page = client.get("/projects").text
    assert "kept.csv" in page and "broken.gtproject" in page


def test_a_full_project_refuses_more_and_drops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "MAX_BYTES", 200_000)
    kept = project.Project.create(tmp_path / "one", "One")
    first = kept.add_file("a", io.BytesIO(b"x" * 100_000))
    with pytest.raises(ValueError, match="Delete some"):
        kept.add_file("b", io.BytesIO(b"x" * 100_000))
    assert list(kept.files()) == [first]


def test_deleting_takes_the_content_off_the_disk(client, tmp_path):
    key = uploaded(client, "a.csv", b"transaction,item\nT1,Trade secret\nT1,b\n")
    run, _answer = ran(client, "mine", table=key)
    client.get(f"/runs/{run}/download/json")
    client.post("/projects/delete", data={"run": run, "file": key})
    assert client.get(f"/runs/{run}/report").status_code == 410
    assert not any(b"Trade secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_project_is_named_compared_passed_on_and_deleted(bare, routings, tmp_path):
    bare.goto("/projects")
    bare.fill("#new-name", "Hall 2")
    bare.click("text=New project")
    bare.click(".actions [href^='/cells?']")
    choose(bare, "routings", routings)
    bare.click("#start")
    shown(bare)
    bare.fill("#run-name", "For Monday")
    bare.keyboard.press("Enter")
    expect(bare.locator(".runs [aria-current]")).to_have_text("For Monday")
    figures = document(bare)["metrics"]

    bare.click("#project")
    bare.set_input_files("#import", download(bare, "#export", tmp_path))
    expect(bare.locator("#projects li")).to_have_text(["Hall 2 (2)", "Hall 2", "My plant"])
    bare.fill("#name", "From Anna")
    bare.click("text=Rename")
    bare.click("text=Cells: For Monday")
    bare.click("#again")
    expect(bare.locator("iframe")).to_be_attached()
    assert document(bare)["metrics"] == figures
    expect(bare.locator(".runs [data-number]")).to_have_text(["For Monday"])
    bare.fill("#field-max_machines", "2")
    bare.click("#start")
    shown(bare, 2)
    bare.select_option("#against", label="Hall 2: For Monday")
    expect(bare.locator("#comparison tbody tr").first).to_contain_text("Most machines in a cell")

    bare.click("#project")
    bare.click("#discard > .danger")
    bare.click("#discard .sure .primary")
    expect(bare.locator("#projects li")).to_have_text(["Hall 2", "My plant"])


def test_a_file_and_its_answers_serve_every_study(bare, routings):
    routings.write_text(routings.read_text().replace("machine", "Ort"))
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.locator("[data-role=machine] select").select_option(label="Ort")
    bare.click("#start")
    shown(bare)
    bare.click("nav >> text=Floor plan")
    bare.select_option("#kept-flows", index=1)
    expect(bare.locator(".leading .file-name")).to_have_text("routings.csv")
    settled(bare)
    expect(bare.locator("[name=column]")).to_have_value("flows.machine=Ort")


def test_a_run_of_cells_is_picked_as_the_plan_of_the_floor(bare, routings, tmp_path):
    machines = ["Saw", "Lathe", "Drill", "Press", "Weld", "Paint"]
    (areas := tmp_path / "areas.csv").write_text(
        "name,width,depth\n" + "".join(f"{m},2,1\n" for m in machines)
    )
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    shown(bare)
    bare.click("#board summary")
    bare.get_by_label("Cell of Drill").select_option(label="Cell 2")
    shown(bare, 2)
    cells = {name: cell["name"] for cell in document(bare)["cells"] for name in cell["machines"]}
    bare.click("nav >> text=Floor plan")
    bare.select_option("#kept-flows", index=1)
    # The routings' own sheet is not shown as the areas that are still to come.
    expect(bare.locator("[data-input=areas]:not(.filled) .question")).to_contain_text("size of each block")
    expect(bare.locator("[data-input=areas] .remove")).to_have_count(0)
    choose(bare, "areas", areas)
    bare.select_option("#kept-plan", index=1)
    expect(bare.locator("[data-input=plan] .file-name")).to_have_text("Cells 2.xlsx")
    bare.click("#start")
    shown(bare)
    assert {block["name"]: block["cell"] for block in document(bare)["blocks"]} == cells
