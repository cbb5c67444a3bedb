from pathlib import Path

import polars as pl
import pytest

from grouptech import InputError, form_cells

DEPARTMENTS = pl.DataFrame(
    {
        "Work Center": ["Saw", "Lathe", "Mill", "Drill", "Grinder", "Hone"],
        "Department": ["Cutting", "Cutting", "Cutting", "Finishing", "Finishing", "Finishing"],
    }
)


def test_today_is_scored_by_the_same_metrics(two_lines):
    result = form_cells(two_lines, current=DEPARTMENTS)
    assert (result.metrics["current_inter_cell_moves"], result.metrics["inter_cell_moves"]) == (390, 20)
    assert result.tables["comparison"].select("plan", "inter_cell_moves").rows() == [
        ("current", 390),
        ("proposed", 20),
    ]
    assert "against 51% today" in result.headline


def test_keep_reports_the_plan_as_given_with_pins_as_edits(shops, two_lines):
    kept = form_cells(two_lines, current=DEPARTMENTS, keep=True, pin="Mill=finishing")
    assert shops.cells(kept) == [["Drill", "Grinder", "Hone", "Mill"], ["Lathe", "Saw"]]
    assert kept.metrics["inter_cell_moves"] == 210
    with pytest.raises(InputError, match="current=FILE"):
        form_cells(two_lines, keep=True)


@pytest.mark.parametrize("options", [{}, {"duplicates": 3}, {"objective": "efficacy"}, {"lang": "zh"}])
def test_a_saved_workbook_reads_back_as_the_same_plan(demo_workbook, tmp_path, options):
    result = form_cells(demo_workbook, **options)
    result.save(tmp_path / "plan.xlsx")
    again = form_cells(
        demo_workbook, current=tmp_path / "plan.xlsx", keep=True, objective=options.get("objective")
    )
    assert again.tables["machines"].equals(result.tables["machines"].drop("bought", strict=False))
    for metric in ("inter_cell_moves", "shared_moves", "efficacy", "peak_load"):
        assert again.metrics[metric] == pytest.approx(result.metrics[metric])


def test_the_machines_table_alone_reads_back_as_the_plan_that_bought_a_machine(demo_workbook):
    result = form_cells(demo_workbook, duplicates=2)
    again = form_cells(demo_workbook, current=result.tables["machines"], keep=True)
    assert again.allocation["cell", "machine", "copies"].equals(
        result.allocation["cell", "machine", "copies"]
    )
    assert again.metrics["inside_share"] >= result.metrics["inside_share"] - 1e-9


def test_an_edited_workbook_is_scored(two_lines, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    form_cells(two_lines).save(path := tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(path)
    next(row for row in book["Machines"].rows if row[0].value == "Hone")[1].value = "Cell 1"
    book.save(path)
    assert form_cells(two_lines, current=path).metrics["current_inter_cell_moves"] == 180


def test_a_new_part_is_placed_in_a_saved_plan(shops, two_lines, tmp_path):
    form_cells(two_lines).save(tmp_path / "plan.xlsx")
    new = shops.of("Saw Mill Drill").with_columns(part=pl.lit("New"))
    result = form_cells(pl.concat([two_lines, new]), current=tmp_path / "plan.xlsx", keep=True)
    assert result.tables["new_parts"].rows() == [("New", "Cell 2", ["Saw"])]
    assert "The new part New goes to Cell 2." in result.headline


def test_machines_that_the_current_plan_lacks_are_reported(two_lines):
    result = form_cells(two_lines, current=DEPARTMENTS.head(5), keep=True)
    assert result.to_dict()["unassigned"]["machines"] == ["Hone"]
    assert any("Hone" in note and "no cell" in note for note in result.notes)


def test_a_workbook_of_version_0_1_is_scored_as_it_was():
    cases = Path(__file__).parents[3] / "cases" / "cells"
    saved = pl.read_excel(cases / "plan-0.1.xlsx", sheet_name="Machines")
    plan = form_cells(cases / "process-shop-120.xlsx", current=cases / "plan-0.1.xlsx", keep=True)
    assert sorted(plan.machines["machine", "copies", "parts_served"].rows()) == sorted(
        saved["Machine", "Copies", "Parts served"].rows()
    )


def test_today_counts_the_moves_of_a_machine_that_the_plan_shares_as_shared(shops):
    routings = shops.of(*["A B Wash"] * 3, *["C D Wash"] * 3)
    today = pl.DataFrame(
        {"machine": [*"ABCD", "Wash"], "department": ["Cut", "Grind", "Cut", "Grind", "Clean"]}
    )
    compared = form_cells(routings, current=today).tables["comparison"]
    assert compared["crossing_moves", "inter_cell_moves", "shared_moves"].rows() == [(12, 6, 6), (6, 0, 6)]
    assert compared["finished_part_share"].to_list() == [0, 0]


def test_a_copy_that_is_moved_in_the_workbook_takes_its_work_along(shops, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    routings = shops.of(*["A B Drill"] * 3, *["C D Drill"] * 2)
    machines = pl.DataFrame({"machine": ["Drill"], "copies": [2]})
    form_cells(routings, machines=machines).save(path := tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(path)
    next(row for row in book["Machines"].rows if (row[0].value, row[1].value) == ("Drill", "Cell 2"))[
        1
    ].value = "Cell 1"
    book.save(path)
    edited = form_cells(routings, machines=machines, current=path, keep=True)
    assert edited.allocation.filter(machine="Drill")["cell", "copies"].rows() == [("Cell 1", 2)]
    assert edited.tables["transfers"].rows() == [("Drill", "Cell 1", "Cell 2", 2)]
    assert edited.tables["purchases"].is_empty() and "no purchase" in edited.headline
