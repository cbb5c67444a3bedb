from pathlib import Path

import polars as pl
import pytest

import grouptech as gt


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("released", [True, False])
def test_a_plan_s_workbook_is_read_back(shops, tmp_path, language, released):
    routings = shops.of(*["Saw Lathe Drill"] * 4, *["Press Lathe Weld"] * 4, "Saw Lathe Weld")
    routings = routings.with_columns(part=pl.format("P{}", pl.col("part").rank("dense") - 1))
    machines = pl.DataFrame(
        {"machine": ["Saw", "Lathe", "Drill", "Press", "Weld"], "copies": [1, 3 - released, 1, 1, 1]}
    )
    plan = gt.form_cells(routings, machines=machines, max_machines=3, lang=language)
    path = Path(__file__).with_name(f"released-{language}.xlsx")
    if not released:
        plan.save(path := tmp_path / "plan.xlsx")
    kept = gt.form_cells(routings, machines=machines, current=path, keep=True, lang=language)
    assert shops.cells(kept) == [["Drill", "Lathe", "Saw"], ["Lathe", "Press", "Weld"]]
    assert kept.metrics["inside_share"] == pytest.approx(17 / 18)
    assert sorted(kept.allocation["machine", "copies"].rows()) == sorted(
        plan.allocation["machine", "copies"].rows()
    )
