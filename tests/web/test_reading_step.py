"""The reading step shows what the run will read."""

import re

import polars as pl
from playwright.sync_api import expect

import grouptech as gt
from grouptech.examples.workbook import save_workbook
from tests.web import asking
from tests.web.browsing import choose, document, download, ran, settled


def test_a_clicked_row_is_the_header_here_and_in_the_next_export(bare, routings, tmp_path):
    rows = routings.read_text().replace("part,step,machine", "Ding,Nr,Ort")
    routings.write_text(f"part,step,machine\n{rows}")
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.get_by_label("Row 2 is the header").click()
    expect(bare.locator(".scroll .header")).to_contain_text("Ding")
    bare.locator("[data-role=machine] select").select_option(label="Ort")
    bare.click("#start")
    ran(bare)
    (later := tmp_path / "later.csv").write_text(f"Printed on Monday\npart,step,machine\n{rows}")
    bare.set_input_files("#field-routings", later)
    bare.click("#start")
    ran(bare, 2)
    (read,) = document(bare)["inputs"]
    assert (read["header_rows"], read["rows"], read["columns"]["machine"]) == ([3], 27, "Ort")


def test_a_mapping_shows_in_the_reading(bare, routings, tmp_path):
    pl.read_csv(routings).with_columns(Ort="R" + pl.col("machine").reverse()).write_csv(routings)
    gt.inspect_inputs("cells", routings, column="machine=Ort", save=tmp_path / "plant.toml")
    bare.goto("/cells")
    choose(bare, "routings", routings)
    expect(bare.locator(".header td", has=bare.locator(".tag:text-is('Machine')"))).to_contain_text("machine")
    choose(bare, "mapping", tmp_path / "plant.toml")
    expect(bare.locator(".header td", has=bare.locator(".tag:text-is('Machine')"))).to_contain_text("Ort")


def test_left_out_rows_and_statuses_are_shown_and_a_status_can_be_corrected(bare, tmp_path):
    steps = [
        (f"W{n}", step, f"2026-03-{n + 13} {8 + k:02}:00")
        for n in range(6)
        for k, step in enumerate(["Saw", "Mill"])
    ]
    pl.DataFrame([*steps, ("Total", None, None)], ["order", "operation", "end"], orient="row").write_csv(
        log := tmp_path / "log.csv"
    )
    statuses = ["closed", "closed", "closed", "cancelled", "Z9", "Z8"]
    pl.DataFrame({"order": [f"W{n}" for n in range(6)], "status": statuses}).write_csv(
        orders := tmp_path / "orders.csv"
    )
    bare.goto("/forecast")
    choose(bare, "log", log)
    expect(bare.locator(".leading .left-out")).to_contain_text("row 14")
    expect(bare.locator(".leading tr.unused")).to_contain_text("Total")
    choose(bare, "orders", orders)
    expect(bare.locator("[data-input=orders] .question")).to_contain_text(['of "Z9"', 'of "Z8"'])
    bare.click(".choice:has-text('on hold')")
    expect(bare.locator("[data-input=orders] .question")).to_contain_text(['of "Z8"'])
    expect(bare.locator("[data-role=Z9] select")).to_have_value("orders.Z9=hold")
    expect(bare.locator("[data-role=cancelled] option:checked")).to_have_text("automatic: cancelled")
    bare.locator("[data-role=Z9] select").select_option(label="finished")
    settled(bare)
    expect(bare.locator("[name=status]")).to_have_value("orders.Z9=finished")


def test_a_routings_status_has_the_same_words_in_the_list_and_the_comparison(client, routings):
    table = pl.read_csv(routings).with_columns(status=pl.Series(["live"] * 24 + ["Zapped"] * 3))
    form = {"routings": asking.uploaded(client, "ops.csv", table.write_csv().encode())}
    for meaning in ("open", "cancelled"):
        run, _answer = asking.ran(client, "cells", **form, status=f"routings.Zapped={meaning}")
    assert "Zapped: out of use" in client.get(f"/runs/{run}").json()["html"]
    reading = client.post("/reading/cells", data=form).json()["html"]
    assert re.findall(r'<option value="routings.Zapped=\w+">(.*?)<', reading) == ["in use", "out of use"]


def test_a_removed_sheet_is_not_used_until_it_is_asked_for(bare, routings, tmp_path):
    demand = pl.DataFrame({"part": [f"P{n}" for n in range(9)], "quantity": range(10, 100, 10)})
    book = save_workbook(tmp_path / "shop.xlsx", {"Routings": pl.read_csv(routings), "Demand": demand})
    bare.goto("/cells")
    choose(bare, "routings", book)
    bare.click("[data-input=demand] .remove")
    bare.click("#start")
    ran(bare)
    assert document(bare)["metrics"] == gt.form_cells(routings).metrics
    bare.click(".unskip")
    expect(bare.locator("[data-input=demand] .file-name")).to_be_visible()
    bare.click("#start")
    ran(bare, 2)
    assert document(bare)["metrics"] == gt.form_cells(book).metrics != gt.form_cells(routings).metrics


def test_a_templates_leftover_sheet_is_asked_about(bare, tmp_path):
    bare.goto("/modules")
    sheets = pl.read_excel(download(bare, ".template", tmp_path), sheet_id=0)
    first, today = next(iter(sheets)), sheets["Today"]
    names = [today[0, 0], *(f"Own {n}" for n in range(8))]
    own = pl.DataFrame({"source": names[:-1], "target": names[1:]})
    choose(bare, "matrix", save_workbook(tmp_path / "own.xlsx", {first: own, "Today": today}))
    bare.click("#start")
    expect(bare.locator("#result.failed")).to_be_attached()
    bare.click("[data-input=current] .question .remove")
    bare.click("#start")
    ran(bare)
    assert [record["input"] for record in document(bare)["inputs"]] == ["matrix"]


def test_a_named_sheet_with_an_unusual_header_is_asked_about(bare, tmp_path):
    links = pl.DataFrame({"source": [*"aabde"], "target": [*"bccef"]})
    products = pl.DataFrame({"Gerät": [*"XXXYYY"], "component": [*"abcdef"], "Werk": [*"NNNSSS"]})
    bare.goto("/modules")
    choose(bare, "matrix", save_workbook(tmp_path / "own.xlsx", {"Links": links, "Products": products}))
    expect(bare.locator("[data-input=products] .question")).to_be_visible()
    bare.locator("[data-input=products] [data-role=product] select").select_option(label="Gerät")
    bare.click("#start")
    ran(bare)
    assert document(bare)["inputs"][1]["columns"]["product"] == "Gerät"
