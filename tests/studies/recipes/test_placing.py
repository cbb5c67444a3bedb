import numpy as np
import polars as pl
import pytest
from xlsxwriter import Workbook

import grouptech as gt

LIMITS = {"Oven (°C)": 8, "Time (min)": 2}


def doughs(count=80):
    """The oven follows the butter, and the time the weight."""
    rng, rich, heavy = np.random.default_rng(0), np.arange(count) % 2, np.arange(count) // 2 % 2
    columns = {
        "Recipe": [f"R{n}" for n in range(count)],
        "Butter %": rng.normal(5 + 30 * rich, 1),
        "Sugar %": rng.normal(4 + 10 * rich, 0.4),
        "Weight (g)": rng.uniform(60, 90, count) + 40 * heavy,
        "Oven (°C)": rng.normal(230 - 50 * rich, 1),
        "Time (min)": rng.normal(12 + 12 * heavy, 0.3),
    }
    return pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round(1))


@pytest.fixture(scope="module")
def placed(tmp_path_factory):
    model = tmp_path_factory.mktemp("doughs") / "m"
    assert "Weight" in str(gt.group_recipes(doughs(), tolerance=LIMITS, save=model).tables["rules"].rows())
    return lambda table, **options: gt.group_recipes(table, model=model, **options)


def test_columns_and_settings_in_other_units_are_converted(placed):
    table = doughs().with_columns(pl.col("Oven (°C)") + 20 * (pl.col("Recipe") == "R1"))
    other = table.with_columns(pl.col("Weight (g)") / 1000, pl.col("Oven (°C)") * 1.8 + 32)
    found = placed(other.rename({"Weight (g)": "Weight [kg]", "Oven (°C)": "Oven °F"}))
    assert found.recipes.equals(placed(table).recipes)
    assert found.metrics["within_tolerance_placed"] == 79 / 80


@pytest.mark.parametrize("header", ["Mass (g)", "Weight (mm)", "Weight"])
def test_a_column_that_the_rules_use_cannot_be_missing(placed, header):
    with pytest.raises(gt.InputError, match=r"needs columns that are not here: Weight \(g\)"):
        placed(doughs().rename({"Weight (g)": header}))


def test_a_setting_that_is_not_found_is_asked_about_and_never_within_tolerance(placed):
    table = doughs().rename({"Oven (°C)": "Furnace"})
    with pytest.raises(gt.InputError, match=r"but not Oven") as asked:
        placed(table)
    assert "That leaves out Oven (°C)." in placed(table, **asked.value.choices[0].options).headline
    assert "state their settings" not in placed(doughs().drop(*LIMITS)).headline
    gappy = doughs().with_columns(pl.when(pl.int_range(80) >= 10).then("Oven (°C)"))
    assert "70 of the 70 placed" in placed(gappy).headline


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, frame in sheets.items():
            frame.write_excel(book, name)
    return path


def formulas():
    lines = doughs().select("Recipe", Butter="Butter %", Sugar="Sugar %", Flour=pl.lit(100.0))
    lines = lines.unpivot(index="Recipe", variable_name="Stuff", value_name="Charged").sort("Recipe")
    return lines.with_columns(Unit=pl.lit("kg"))


def test_materials_under_unknown_headers_are_joined_and_then_needed(tmp_path):
    table, limit = doughs().select("Recipe", "Weight (g)", "Oven (°C)"), {"Oven (°C)": 8}
    book = workbook(tmp_path / "b.xlsx", Lines=formulas(), Process=table)
    assert gt.group_recipes(book, tolerance=limit, save=tmp_path / "m").metrics["within_tolerance"] == 1
    assert gt.group_recipes(book, model=tmp_path / "m").metrics["within_tolerance_placed"] == 1
    with pytest.raises(gt.InputError, match="not here: the materials"):
        gt.group_recipes(table, model=tmp_path / "m")


def test_a_list_of_other_things_is_not_joined(tmp_path):
    others = formulas().with_columns(Recipe="Silo " + pl.col("Recipe"))
    book = workbook(tmp_path / "b.xlsx", Process=doughs(), Stock=others)
    assert "Flour" not in gt.group_recipes(book, sheet="Process").tables["columns"]["column"]
