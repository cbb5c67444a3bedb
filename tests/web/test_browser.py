"""The pages in a real Chromium."""

import json
from urllib.parse import unquote

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect

import grouptech as gt
from grouptech.examples.workbook import save_workbook
from tests.web.browsing import choose, document, download, drag, ran, report, settled

NAMES = ["<script>alert(1)</script>", "=1+1", "../x", '"><img src=x onerror=alert(2)>', "</script><b>x</b>"]


@pytest.mark.parametrize(
    ("study", "name", "lang"),
    [
        ("cells", "routings", "zh"),
        pytest.param("modules", "matrix", "en", marks=pytest.mark.slow),
        ("recipes", "table", "zh"),
        pytest.param("forecast", "log", "en", marks=pytest.mark.slow),
    ],
)
def test_template_goes_from_upload_to_download(page, tmp_path, study, name, lang):
    page.goto(f"/?lang={lang}")
    template = download(page, f"[href='/template/{study}']", tmp_path)
    page.click(f".actions [href^='/{study}?']")
    choose(page, name, template)
    expect(page.locator(".leading .scroll .header")).to_have_count(1)
    page.click("#start")
    report(page)
    headline = document(page)["headline"]
    expect(report(page).locator("html")).to_have_attribute("lang", {"en": "en", "zh": "zh-CN"}[lang])
    expect(report(page).locator("header")).to_contain_text(headline)
    summary = openpyxl.load_workbook(download(page, "[href*='/xlsx?']", tmp_path)).active
    assert headline in [cell.value for cell in summary["A"]]
    assert "Plotly" in download(page, "[href*='/html?']", tmp_path).read_text(encoding="utf-8")


def test_library_goes_from_upload_to_a_drafted_plan(bare, tmp_path):
    bare.goto("/reuse/draft")
    bill = download(bare, ".template", tmp_path)
    bare.click("text=First add your past assemblies")
    choose(bare, "boms", download(bare, ".template", tmp_path))
    expect(bare.locator("[data-input=instructions] .file-name")).to_be_visible()
    bare.click("#start")
    ran(bare, None)
    bare.click("text=Draft a plan")
    choose(bare, "bom", bill)
    bare.click("#start")
    ran(bare)
    assert len(document(bare)["steps"]) > 3
    assert len(openpyxl.load_workbook(download(bare, "[href*='/xlsx?']", tmp_path)).sheetnames) > 1


def test_example_is_one_click_from_home_and_stays_out_of_the_users_own_run(bare, tmp_path):
    bare.goto("/")
    bare.click("[action='/example/modules'] button")
    ran(bare)
    assert [record["input"] for record in document(bare)["inputs"]].count("products") == 1
    (own := tmp_path / "own.csv").write_text("source,target\na,b\nb,c\nd,e\n", encoding="utf-8")
    with bare.expect_navigation():
        bare.set_input_files("#field-matrix", own)
    bare.click("#start")
    ran(bare)
    assert [record["file"] for record in document(bare)["inputs"]] == ["own.csv"]


def test_sheet_and_columns_are_corrected_and_remembered(bare, routings, tmp_path):
    table = pl.read_csv(routings).rename({"part": "Ding", "machine": "Ort"})
    # With a rival, the values alone do not tell which column holds the machines.
    table = table.with_columns(Raum="R" + pl.col("Ort").reverse())
    sheets = {"Old": pl.DataFrame({"part": ["A"], "machine": ["B"]}), "Export": table}
    bare.goto("/cells")
    choose(bare, "routings", save_workbook(tmp_path / "march.xlsx", sheets))
    bare.locator("[data-role=sheet] select").select_option(label="Export")
    expect(bare.locator(".question")).to_contain_text("machines")
    bare.locator("[data-role=machine] select").select_option(label="Ort")
    bare.click("#start")
    ran(bare)

    bare.set_input_files(
        "#field-routings", save_workbook(tmp_path / "april.xlsx", sheets | {"Export": table.head(-3)})
    )
    bare.click("#start")
    ran(bare, 2)
    (read,) = document(bare)["inputs"]
    assert (read["sheet"], read["rows"], read["columns"]["machine"]) == ("Export", 24, "Ort")


def test_error_stands_beside_its_field_and_the_choices_stay(bare, routings):
    bare.goto("/cells")
    bare.click("#start")
    expect(bare.locator("[data-input=routings] .error")).to_contain_text("needed")
    choose(bare, "routings", routings)
    bare.fill("#field-cells", "2")
    bare.click("#advanced summary")
    bare.fill("#field-seed", "x")
    bare.click("#advanced summary")
    bare.click("#start")
    expect(bare.locator("[data-option=seed] .error")).to_be_visible()
    expect(bare.locator("#field-seed")).to_be_focused()
    settled(bare)
    bare.click("#language")
    expect(bare.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(bare.locator("#field-cells")).to_have_value("2")
    expect(bare.locator(".file-name")).to_have_text("routings.csv")


def test_second_run_by_keyboard_needs_no_upload_and_is_compared(bare, routings):
    bare.goto("/cells")
    dropped = bare.evaluate_handle(
        "text => { const drag = new DataTransfer(); drag.items.add(new File([text], 'r.csv')); return drag; }",
        routings.read_text(encoding="utf-8"),
    )
    bare.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    for number, size in enumerate("32", start=1):
        bare.fill("#field-max_machines", size)
        bare.keyboard.press("Enter")
        ran(bare, number)
    rows = bare.locator("#comparison tbody tr").all_inner_texts()
    counts = [gt.form_cells(routings, max_machines=size).metrics["cells"] for size in (3, 2)]
    assert rows[0].split("\t") == ["Most machines in a cell", "3", "2"]
    assert rows[1].split("\t") == ["Cells", *map(str, counts), f"▲ {counts[1] - counts[0]}"]
    bare.click(".runs >> text=Run 1")
    expect(bare.locator("#field-max_machines")).to_have_value("3")


def test_moving_a_machine_changes_the_metrics_and_a_pin_outlasts_the_search(bare, routings):
    def cell_of(machine):
        return next(cell for cell in document(bare)["cells"] if machine in cell["machines"])

    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.fill("#field-max_machines", "4")
    bare.fill("#field-shared", "none")
    bare.click("#start")
    ran(bare)
    assert document(bare)["metrics"]["inter_cell_moves"] == 1
    bare.click("#board summary")
    drag(bare, ".machine span:text-is('Drill')", ".machine span:text-is('Weld')")
    ran(bare, 2)
    # Four parts now cross from the lathe to the drill.
    assert document(bare)["metrics"]["inter_cell_moves"] == 5
    expect(bare.locator("#comparison tbody tr").first).to_contain_text("Drill")
    bare.get_by_label("Pin Drill").check()
    bare.click("#search-again")
    ran(bare, 3)
    assert "Paint" in cell_of("Drill")["machines"]
    expect(bare.get_by_label("Pin Drill")).to_be_checked()
    bare.get_by_label("Cell of Saw").focus()
    bare.get_by_label("Cell of Saw").select_option("shared")
    ran(bare, 4)
    assert document(bare)["shared"] == ["Saw"]
    expect(bare.get_by_label("Cell of Saw")).to_be_focused()


def test_progress_shows_and_cancel_ends_the_work(bare, routings, endless):
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    expect(bare.locator("#progress")).to_contain_text("Going round")
    bare.click("#cancel")
    expect(bare.locator("#progress")).to_contain_text("cancelled")
    assert endless.stopped.is_set()


def test_names_stay_text_in_pages_plots_downloads_and_headers(page, tmp_path):
    rows = [
        (f"{part} {copy}", NAMES[(n + k) % 5], "")
        for n, part in enumerate(NAMES)
        for copy in "ab"
        for k in (0, 1)
    ]
    table = pl.DataFrame(rows, schema=["part", *NAMES[:2]], orient="row").write_csv()
    name = "=1+1<script>..\\x';.csv"
    page.goto("/cells")
    choose(page, "routings", {"name": name, "mimeType": "text/csv", "buffer": table.encode()})
    expect(page.locator(".file-name")).to_have_text(name)
    expect(page.locator(".scroll tr:not(.header) td").nth(1)).to_have_text(NAMES[0])
    page.locator("[data-role=machine] select").select_option(label=NAMES[0])
    page.fill("#field-shared", NAMES[3] + "?")
    page.click("#start")
    expect(page.locator(".error:not(:empty)")).to_contain_text(NAMES[3])
    settled(page)
    page.reload()
    expect(page.locator("#field-shared")).to_have_value(NAMES[3] + "?")
    page.fill("#field-shared", "none")
    page.click("#start")
    report(page)
    page.click("#board summary")
    page.get_by_label("Cell of =1+1").select_option("shared")
    frame = report(page, 2)
    assert sorted(page.locator(".machine > span").all_inner_texts()) == sorted(NAMES)
    assert set(NAMES) <= set(frame.locator("td").all_inner_texts())
    assert set(NAMES[:3]) <= set(frame.locator("svg text").all_text_contents())
    assert (
        page.locator("main :is(b, img)").count() == frame.locator("main :is(b, img):not(.paper)").count() == 0
    )

    book = openpyxl.load_workbook(download(page, "[href*='/xlsx?']", tmp_path))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value in NAMES} == {"s"}
    assert "'=1+1" in download(page, "[href*='/csv?']", tmp_path).read_text(encoding="utf-8")
    assert json.loads(download(page, "[href*='/json?']", tmp_path).read_bytes())["shared"] == ["=1+1"]
    assert NAMES[0] not in download(page, "[href*='/html?']", tmp_path).read_text(encoding="utf-8")
    header = page.request.get(page.get_attribute("[href*='/csv?']", "href")).headers["content-disposition"]
    assert unquote(header.removeprefix("attachment; filename*=utf-8''")) == "=1+1_script_.._x';-cells-2.csv"
    assert header.count(";") == 1


def test_questions_are_answered_with_buttons_and_kept_as_a_mapping(bare, tmp_path):
    rows = [
        f"P{p};{s};M{p}{s};{machine};1.200" for p in (1, 2) for s, machine in enumerate(["Saw", "Mill"], 1)
    ]
    (file := tmp_path / "ops.csv").write_text("\n".join(["Part;Step;Machine;Work center;Qty", *rows]))
    bare.goto("/cells")
    choose(bare, "routings", file)
    bare.click(".choice:has-text('Work center')")
    settled(bare)
    bare.click("#start")
    expect(bare.locator(".choice:focus")).to_be_visible()
    bare.click(".choice:text-is('1200')")
    ran(bare)
    shown = document(bare)
    assert (shown["inputs"][0]["columns"]["machine"], shown["inputs"][0]["decimal"]) == (
        "Work center",
        "comma",
    )
    mapping = download(bare, "[href*='/mapping?']", tmp_path)
    assert gt.form_cells(file, mapping=mapping).metrics == shown["metrics"]
