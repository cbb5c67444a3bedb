"""Editing a result on its page: the board, the floor and the what-if form."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

import grouptech as gt
from grouptech.examples import write_example
from tests.web import asking
from tests.web.browsing import choose, document, drag, ran, report, settled


def changes(page):
    return [
        row.split("\t")
        for row in page.locator("#comparison table").first.locator("tbody tr").all_inner_texts()
    ]


def test_purchases_todays_figures_and_a_pinned_new_cell_stay(bare):
    bare.goto("/")
    bare.click("[action='/example/cells'] button")
    ran(bare)
    found = document(bare)
    bare.click("#board summary")
    bare.get_by_label("Cell of Hone").select_option(label="A new cell")
    ran(bare, 2)
    bare.get_by_label("Pin Hone").check()
    bare.click("#search-again")
    ran(bare, 3)
    pinned = document(bare)
    assert ["Hone"] in [cell["machines"] for cell in pinned["cells"]]
    assert pinned["metrics"]["max_copies"] == found["metrics"]["max_copies"]

    bare.get_by_label("Pin Hone").uncheck()
    bare.fill("#field-duplicates", "2")
    bare.click("#start")
    ran(bare, 4)
    bought = document(bare)
    bare.get_by_label("Cell of Broach").select_option("shared")
    ran(bare, 5)
    moved = document(bare)
    expect(bare.locator(".machine .tag")).to_have_count(2)
    for key in ("investment", "current_inside_share", "current_crossing_moves"):
        assert moved["metrics"][key] == bought["metrics"][key]
    was, now = ([(row["machine"], row["cell"]) for row in one["tables"]["bought"]] for one in (bought, moved))
    assert sorted(now) == sorted(was)
    assert moved["metrics"]["inside_share"] < bought["metrics"]["inside_share"]


def test_run_keeps_a_move_and_only_a_search_drops_it(bare, routings):
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    ran(bare)
    found = document(bare)["metrics"]
    bare.click("#board summary")
    bare.get_by_label("Cell of Drill").select_option("shared")
    ran(bare, 2)
    assert [row[0] for row in changes(bare)] == ["Drill"]
    expect(bare.locator("#edited")).to_be_visible()
    bare.click("#start")
    ran(bare, 3)
    assert document(bare)["shared"] == ["Drill"]
    assert changes(bare) == [["No difference"]]
    bare.click("#edited button")
    ran(bare, 4)
    assert document(bare)["metrics"] == found
    ((title, _before, after),) = changes(bare)
    assert (title, after) == ("Edited plan", "no file")


def test_a_search_with_a_pin_is_no_worse_than_the_board_in_either_language(bare, routings):
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    ran(bare)
    bare.click("#board summary")
    cell = bare.get_by_label("Cell of Saw").input_value()
    for number, machine in enumerate(["Paint", "Weld", "Press"], start=2):
        bare.get_by_label(f"Cell of {machine}").select_option(cell)
        ran(bare, number)
    bare.get_by_label("Pin Paint").check()
    settled(bare)
    bare.click("#language")
    ran(bare, 4)
    assert not re.search("[a-z]{3}", "".join(bare.locator("#board :is(.score, legend)").all_inner_texts()))
    for number, button in enumerate(["#search-again", "#start"], start=5):
        bare.click(button)
        ran(bare, number)
        found = document(bare)
        assert found["metrics"]["inside_share"] == 1
        assert [one["name"] for one in found["cells"]] == [cell.replace("Cell", "单元")]


def test_a_typed_option_and_a_ticked_pin_outlast_a_reload(bare, routings):
    bare.goto("/reuse/suggest")
    bare.locator("#field-text").press_sequentially("Fit the seal")
    settled(bare)
    bare.reload()
    expect(bare.locator("#field-text")).to_have_value("Fit the seal")
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    ran(bare)
    bare.click("#board summary")
    bare.get_by_label("Pin Saw").check()
    settled(bare)
    bare.reload()
    expect(bare.get_by_label("Pin Saw")).to_be_checked()
    expect(bare.get_by_label("Pin Weld")).not_to_be_checked()


def test_a_dragged_block_is_scored_where_it_was_dropped(bare, floor):
    bare.goto("/layout")
    choose(bare, "flows", floor)
    bare.click("#start")
    ran(bare)
    before = {block["name"]: block for block in document(bare)["blocks"]}
    bare.click("#floor summary")
    drag(bare, ".block[aria-label=Saw]", ".block[aria-label=Dock]")
    ran(bare, 2)
    result = document(bare)
    after = {block["name"]: block for block in result["blocks"]}
    centres = {
        name: (one["x"] + one["width"] / 2, one["y"] + one["depth"] / 2) for name, one in after.items()
    }
    assert centres["Saw"] == pytest.approx(centres["Dock"], abs=0.15)
    assert (after["Mill"]["x"], after["Mill"]["y"]) == pytest.approx(
        (before["Mill"]["x"], before["Mill"]["y"])
    )

    def distance(one, other):
        return sum(abs(a - b) for a, b in zip(centres[one], centres[other], strict=True))

    assert result["metrics"]["travel"] == pytest.approx(
        10 * distance("Dock", "Saw") + 30 * distance("Saw", "Mill")
    )
    expect(bare.locator(".block.faulty")).to_have_count(2)
    bare.focus(".block[aria-label=Saw]")
    bare.keyboard.press("r")
    ran(bare, 3)
    assert [block["width"] for block in document(bare)["blocks"] if block["name"] == "Saw"] == [2]


def test_changes_beside_the_late_list_give_what_the_same_table_gives(bare, tmp_path):
    files = {
        name: path
        for name, path in write_example("forecast", tmp_path)[0].arguments.items()
        if name != "remedies"
    }
    bare.goto("/forecast")
    for name, path in files.items():
        choose(bare, name, path)
    bare.click("#advanced summary")
    bare.select_option("#field-method", "replay")
    bare.click("#start")
    ran(bare)
    order, day = bare.locator(".late tbody td").all_inner_texts()[:4:3]
    bare.locator(".late button").first.click()
    ran(bare, 2)
    bare.fill("[name=edit_order]", "WO-0")
    bare.click("#try")
    expect(bare.locator("#error-edit")).to_contain_text("WO-0")
    bare.select_option("#action", "down")
    (machine,) = bare.select_option("[name=edit_resource]", index=1)
    bare.locator("[name=edit_end]").first.fill(day)
    bare.click("#try")
    ran(bare, 3)
    table = pl.DataFrame(
        {
            "action": ["expedite", "down"],
            "order": [order, None],
            "resource": [None, machine],
            "end": [None, day],
        }
    )
    (expected,) = gt.forecast_orders(**files, method="replay", what_if=table).to_dict()["scenarios"]
    assert document(bare)["scenarios"] == [expected | {"name": "My changes"}]
    bare.click("[data-edit='drop 1']")
    ran(bare, 4)
    assert document(bare)["scenarios"][0]["changes"] == [f"Expedite {order}"]

    settled(bare)
    bare.set_viewport_size({"width": 390, "height": 800})
    bare.click("#language")
    ran(bare, 4)
    assert not re.search("[a-z]{3}", bare.inner_text("#what-if .late") + bare.inner_text(".scenario"))
    box = bare.locator(".late button").first.bounding_box()
    assert box["x"] + box["width"] < 390
    bare.click("#start")
    ran(bare, 5)
    assert document(bare)["scenarios"][0]["name"] == "我的变动"
    assert len(changes(bare)[0]) == 1


def test_the_size_chart_and_its_table_show_the_plans_own_figure(page, routings):
    page.goto("/cells")
    choose(page, "routings", routings)
    page.click("#start")
    frame = report(page)
    drawn = frame.get_by_label("Moves against cell size").evaluate("chart => chart.data.at(-1).y[0]")
    row = frame.get_by_label("Cell sizes tried").locator("tr", has_text="yes")
    expect(row).to_contain_text(f"{drawn:.1%}")
    assert drawn == pytest.approx(document(page)["metrics"]["inside_share"])


def test_a_chinese_board_with_copies_is_scored_as_it_was_found(start_server):
    client = start_server(language="zh")
    client.params = {"project": "example-zh"}
    run = asking.example(client, "cells")["run"]
    form = asking.entries_in(client.get("/cells").text)
    sent = {name: [value for key, value in form if key == name] for name, _value in form}
    again, _answer = asking.ran(client, "cells", **sent | {"run": run, "edit": "move"})
    found, scored = (client.get(f"/runs/{key}/download/json").json() for key in (run, again))
    assert scored["inputs"][-1]["input"].startswith("plan")
    assert scored["operations"] == found["operations"]
