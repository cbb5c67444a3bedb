"""Values far outside their family are flagged, and sound ones are not."""

import numpy as np
import polars as pl
import pytest

import grouptech as gt
from benchmarks.planted_table import planted_settings, planted_table, planted_wide
from benchmarks.recipe_settings import with_slips
from grouptech.studies.recipes.methods.limits import Limits
from grouptech.studies.recipes.methods.relations import Relations
from grouptech.tables.wide import Feature

SETTINGS = ["Gain", "Reset time (s)"]


@pytest.fixture(scope="module")
def reactors(cases, tmp_path_factory):
    path = tmp_path_factory.mktemp("slips") / "m"
    gt.group_recipes(cases / "recipes/recipes.csv", settings=SETTINGS, save=path)
    return pl.read_csv(cases / "recipes/recipes.csv"), path


def far(known, new, source="column"):
    features = [Feature("x", "numeric", source=source)]
    known, new = (np.array(values, float)[:, None] for values in (known, new))
    limits = Limits.of(features, known, np.zeros(len(known), int))
    return (limits.far_columns(features, new, np.zeros(len(new), int)) >= 0).tolist()


def test_new_recipes_with_a_far_value_are_flagged(cases, reactors):
    placed = gt.group_recipes(cases / "recipes/new-odd.csv", model=reactors[1]).recipes
    odd = placed.filter(
        pl.col("recipe").is_in(["A-temp6", "A-temp140", "C-temp14", "C-visc300", "C-hold0.7"])
    )
    assert odd["flag"].to_list() == ["outlier"] * 5
    assert odd.filter(recipe="C-temp14")["remark"].item().startswith("Temperature is 14 °C, where")
    assert odd["Gain"].null_count() == 5


@pytest.mark.parametrize("factor", [10, 0.1])
def test_tenfold_slips_are_flagged_in_new_recipes_and_their_settings(reactors, factor):
    table, model = reactors
    assert gt.group_recipes(table, model=model).recipes["flag"].null_count() == len(table)
    for column in table.select(pl.selectors.numeric()).columns:
        placed = gt.group_recipes(table.with_columns(pl.col(column) * factor), model=model).recipes
        assert placed["flag"].null_count() == 0, column


@pytest.mark.parametrize("options", [{"settings": SETTINGS}, {"tolerance": "Gain=0.5", "settings": SETTINGS}])
def test_slips_in_the_table_itself_are_flagged_and_kept_out_of_the_settings(reactors, options):
    table = reactors[0].cast({pl.Int64: pl.Float64})
    slips = {3: ("Gain", 10), 6: ("Gain", 10), 8: ("Reset time (s)", 0.1), 11: ("Temperature (°C)", 0.1)}
    for row, (column, factor) in slips.items():
        table[row, column] *= factor
    found = gt.group_recipes(table, **options)
    assert found.recipes["flag"].is_not_null().arg_true().to_list() == list(slips)
    assert found.metrics["families"] == 3
    assert (found.settings["high"] < 2 * found.settings["low"]).all()


@pytest.mark.parametrize(("rows", "distant"), [(60_000, 40), (300, 4), (150, 12), (200, 30)])
def test_a_small_distant_family_is_not_absorbed(rows, distant):
    rng = np.random.default_rng(0)
    values = rng.normal(np.where(np.arange(rows)[:, None] % 2, [80, 50], [160, 90]), [1, 5])
    values[:distant] = rng.normal([200, 90], [1, 5], (distant, 2))
    families = gt.group_recipes(pl.DataFrame(values)).recipes["family"]
    assert set(families[:distant].drop_nulls()).isdisjoint(families[distant:])
    assert families[distant:].null_count() == 0


@pytest.mark.parametrize("size", [8, 40, 400])
@pytest.mark.parametrize(
    "shape",
    [("normal", 0, 1), ("normal", 100, 15), ("uniform", 0, 100), ("lognormal", 3, 0.7), ("poisson", 2)],
)
def test_sound_values_of_any_shape_are_seldom_far(shape, size):
    draw = getattr(np.random.default_rng(size), shape[0])
    assert np.mean([far(draw(*shape[1:], size), draw(*shape[1:], 100)) for _table in range(30)]) < 0.015


def test_a_second_set_point_is_no_slip_but_a_recurring_slip_is():
    assert far([60] * 90 + [250] * 8, [60, 250, 2500]) == [False, False, True]
    assert far([*np.linspace(58, 62, 90), *np.linspace(590, 610, 6)], [60, 600]) == [False, True]


def test_a_main_material_cannot_rise_tenfold_but_is_still_caught():
    assert far(np.linspace(45, 55, 50), [62, 91], "material") == [False, True]


def test_a_dose_may_be_absent_but_not_tenfold():
    assert far(np.linspace(1.8, 2.2, 50), [0, 3, 0.2, 17], "material") == [False, False, True, True]


def test_a_group_beyond_a_gulf_is_a_family_for_new_recipes_too(tmp_path, agreement):
    rng, truth = np.random.default_rng(0), np.arange(400) % 10 == 0
    table = pl.DataFrame({"heat": rng.normal(80 + 50 * truth), "hold": rng.normal(30, 2, 400)})
    assert agreement(gt.group_recipes(table[:200], save=tmp_path / "m"), truth[:200]) == 1
    assert agreement(gt.group_recipes(table[200:], model=tmp_path / "m"), truth[200:]) == 1


def test_a_column_with_two_levels_in_every_family_splits_none(plant):
    batch = np.random.default_rng(0).normal(np.where(np.arange(240) % 4, 500, 2000), 10)
    found = gt.group_recipes(plant.recipes.with_columns(size=batch), materials=plant.materials)
    assert (found.metrics["families"], found.metrics["outliers"]) == (5, 1)


WIDE = ["size", "viscosity", "mixing time", "catalyst"]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    path = tmp_path_factory.mktemp("wide") / "m"
    gt.group_recipes(planted_wide(250), families=2, save=path)
    return planted_wide(300, seed=1), path


def test_a_slip_within_a_wide_column_shows_against_the_other_columns(wide):
    new, model = wide
    placed = gt.group_recipes(with_slips(new, WIDE), model=model).recipes
    flagged = placed["flag"].is_in(["outlier", "odd_value"]).fill_null(False)
    assert flagged[: len(new)].mean() <= 0.02
    assert flagged[len(new) :].mean() >= 0.97


def test_blanks_raise_no_false_alarm(wide):
    rng, (new, model) = np.random.default_rng(0), wide
    holed = new.with_columns(pl.when(pl.Series(rng.random(len(new)) > 0.3)).then(c) for c in new.columns[:-1])
    assert (gt.group_recipes(holed, model=model).recipes["flag"] == "odd_value").sum() <= 0.04 * len(new)


def test_a_slip_in_the_table_itself_names_its_column_and_keeps_its_family():
    table = planted_wide(120)
    row = table["viscosity"].arg_sort()[70]
    table[row, "viscosity"] = (meant := round(table[row, "viscosity"])) / 10
    found = gt.group_recipes(table, families=2).recipes.row(row, named=True)
    assert found["flag"] == "odd_value" and found["family"] is not None
    assert found["remark"].startswith("viscosity is") and found["remark"].endswith(f"Is {meant} meant?")


def test_with_blanks_the_expectation_is_that_of_the_normal_distribution_without_them():
    table = planted_wide(100).drop("grade").to_numpy()
    features = [Feature(f"x{n}", "numeric") for n in range(5)]
    limits = Limits.of(features, table, np.zeros(100, int))
    relations = Relations.of(features, table, limits, np.zeros(100, bool))
    holed = np.where(np.random.default_rng(0).random(table.shape) < 0.3, np.nan, table)
    terms, covariance = relations.terms, np.linalg.inv(relations.precision)
    for point, expected in zip(terms.points(holed), relations.expect(holed).values, strict=True):
        for term in np.flatnonzero(~np.isnan(point[: len(expected)])):
            given = ~np.isnan(point) & (np.arange(len(point)) != term)
            mean = covariance[term, given] @ np.linalg.solve(covariance[np.ix_(given, given)], point[given])
            assert np.log(expected[term]) == pytest.approx(terms.centres[term] + terms.scales[term] * mean)


def test_a_far_value_withholds_the_settings_only_where_they_depend_on_it(tmp_path):
    table = planted_settings("noise", 300).with_columns(
        gain=pl.when(pl.col("reactor") == "A").then(100).when(pl.col("x1") > 107).then(10).otherwise(20)
    )
    gt.group_recipes(table, tolerance="gain=1", save=tmp_path / "m")
    placed = gt.group_recipes(
        table.drop("gain").with_columns(pl.col("x1") * 10), model=tmp_path / "m"
    ).recipes
    assert placed["gain"].to_list() == [100 if reactor == "A" else None for reactor in table["reactor"]]
    assert placed["flag"].null_count() == 0


def test_in_many_loose_columns_few_values_are_taken_for_slips():
    flags = gt.group_recipes(planted_table(1500, 30, subspace=(8, 14))[0]).recipes["flag"]
    assert (flags == "odd_value").sum() < 0.025 * len(flags)
