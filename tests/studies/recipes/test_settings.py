"""Families that are formed to keep new recipes within tolerance."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

import grouptech as gt
from benchmarks.planted_table import planted_settings
from grouptech.studies.recipes.methods.conditions import rules_met
from grouptech.studies.recipes.methods.settings.targets import Targets, set_value
from grouptech.studies.recipes.methods.settings.tree import PRICES, grow
from grouptech.tables.wide import Feature


def fitted_and_placed(table, known, path, **options):
    found = gt.group_recipes(table[:known], save=path, **options)
    return found, gt.group_recipes(table[known:].drop("gain"), model=path).recipes


@pytest.fixture(scope="module")
def hidden(tmp_path_factory):
    table = planted_settings("two columns", 2300)
    return table, *fitted_and_placed(table, 300, tmp_path_factory.mktemp("rules") / "m", tolerance="gain=1")


def test_the_families_follow_the_settings_and_not_the_obvious_groups(hidden):
    table, found, placed = hidden
    suited = ((placed["gain"] - table["gain"][300:]).abs() <= 1).fill_null(False)
    # Noise of half the tolerance lets 95% through at best.
    assert suited.mean() > 0.92
    assert found.metrics["families"] == 4
    assert all("solids" in text and "reactor" in text for text in found.families["statement"])
    assert found.headline.startswith("4 families put 9")


def test_the_claimed_shares_and_confidences_come_true(hidden):
    table, found, placed = hidden
    needed, one_set = table["gain"][300:], set_value(table["gain"][:300].to_numpy(), 1)
    suited = ((placed["gain"] - needed).abs() <= 1).mean()
    assert found.metrics["within_tolerance"] == pytest.approx(suited, abs=0.04)
    assert placed["confidence"].mean() == pytest.approx(suited, abs=0.04)
    assert found.metrics["within_tolerance_one_set"] == pytest.approx(
        ((needed - one_set).abs() <= 1).mean(), abs=0.06
    )


def test_a_family_with_scattered_settings_gets_a_low_confidence():
    rng, line = np.random.default_rng(0), np.arange(400) % 2
    table = pl.DataFrame(
        {"line": np.array(["A", "B"])[line], "gain": rng.normal(20 + 30 * line, 0.3 + 2.7 * line)}
    )
    confidence = gt.group_recipes(table, tolerance="gain=1").recipes["confidence"]
    assert confidence[0] > 0.97
    assert confidence[1] == pytest.approx(0.26, abs=0.07)


def test_the_rules_are_true_as_written(hidden):
    table, found, _placed = hidden
    for family, rule, count in found.tables["rules"].iter_rows():
        met = table[:300].with_columns(family=found.recipes["family"])
        for column, word, *rest in map(str.split, rule.split(", ")):
            if column == "reactor":
                named = pl.col(column).is_in([word, *rest])
                met = met.filter(~named if word == "other" else named)
            else:
                met = met.filter((pl.col(column) > float(rest[-1])) == (word == "above"))
        assert (len(met), set(met["family"]) - {None}) == (count, {family})


@pytest.mark.parametrize("seed", range(3))
def test_settings_that_no_column_tells_get_one_set_and_a_warning(seed, tmp_path):
    table = planted_settings("noise", 160, seed)
    found = gt.group_recipes(table, tolerance="gain=1", save=tmp_path / "m")
    assert found.headline.startswith("Do not use these")
    assert found.settings["value"].to_list() == [pytest.approx(10, abs=1)]
    assert "Do not use these" in gt.group_recipes(table[:3], model=tmp_path / "m").headline


def test_without_a_tolerance_like_recipes_give_way_only_to_better_rules():
    assert "follow the settings" in gt.group_recipes(planted_settings("step", 200), settings="gain").headline
    useless = gt.group_recipes(planted_settings("noise", 200), settings="gain")
    assert (useless.metrics["families"], "Do not use these" in useless.headline) == (3, True)
    fixed = gt.group_recipes(planted_settings("step", 200), settings="gain", families=3)
    assert (fixed.metrics["families"], "Do not use these" in fixed.headline) == (3, True)


def test_a_choice_is_a_setting_too():
    table = planted_settings("step", 200).with_columns(
        gain=pl.when(pl.col("gain") > 12).then(pl.lit("PID")).otherwise(pl.lit("PI"))
    )
    records = gt.group_recipes(table, settings="gain").to_dict()["recipes"]
    assert (
        np.mean([r["settings"] == {"gain": mode} for r, mode in zip(records, table["gain"], strict=True)])
        > 0.98
    )


def test_a_blank_that_matters_is_a_rule():
    table = planted_settings("noise", 200).with_columns(
        pl.when(pl.col("solids") > 30).then("pigment"),
        gain=pl.when(pl.col("solids") > 30).then(5).otherwise(20),
    )
    found = gt.group_recipes(table.drop("solids").rename({"pigment": "dose"}), tolerance="gain=1")
    assert found.families["statement"].to_list() == ["dose given", "dose blank"]


def test_a_rule_that_cannot_be_read_is_settled_by_the_other_columns(tmp_path):
    rng, kind = np.random.default_rng(0), np.arange(240) % 3
    table = pl.DataFrame(rng.normal(5 * kind[:, None], 1.2, (240, 4))).with_columns(
        reactor=np.array(["A", "B", "C"])[kind], solids=rng.uniform(10, 90, 240)
    )
    table = table.with_columns(gain=10 + 10 * pl.Series(kind) + 4 * (pl.col("solids") > 50))
    gt.group_recipes(table, tolerance="gain=1", save=tmp_path / "m")
    placed = gt.group_recipes(
        table.drop("gain").with_columns(reactor=pl.lit("Z")), model=tmp_path / "m"
    ).recipes
    assert (placed["gain"] == table["gain"]).mean() > 0.95
    assert set(placed["flag"]) == {"new_value"}
    unknown = gt.group_recipes(table.with_columns(solids=None), model=tmp_path / "m").recipes
    assert set(unknown["flag"]) - {"odd_value"} == {"doubtful"}


def test_the_order_of_the_rows_does_not_change_the_advice(hidden):
    table, found, _placed = hidden
    assert gt.group_recipes(table[:300].reverse(), tolerance="gain=1").headline == found.headline


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_few_recipes_get_an_answer(rows, tmp_path):
    table = pl.DataFrame({"x": np.arange(rows) % 2 * 9.5, "gain": np.arange(rows) % 2 * 5.0 + 1})
    for options in ({"tolerance": "gain=1"}, {"settings": "gain"}):
        found = gt.group_recipes(table, **options)
        found.save(tmp_path / "report.xlsx")
        assert found.settings["value"].is_between(1, 6).all()


def test_the_first_split_is_that_of_scikit_learn():
    rng = np.random.default_rng(1)
    values = rng.random((80, 5))
    targets = Targets((values @ [3, 0, 5, 1, 0] + rng.normal(size=80))[:, None], np.ones(1))
    tree = grow([Feature(f"x{n}", "numeric") for n in range(5)], values, targets)
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=2).fit(values, targets.embedded())
    assert sorted(tree.nodes[1].recipes) == np.flatnonzero(stump.apply(values) == 1).tolist()
    for price in range(len(PRICES)):
        leaves = tree.leaves(price)
        met = rules_met([tree.rule(leaf) for leaf in leaves], values)
        assert (met == (tree.ends(values)[:, [price]] == leaves)).all()


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40))
def test_a_set_value_keeps_all_if_any_can_and_never_fewer_than_the_median(needed):
    needed = np.array(needed, float)

    def suited(value):
        return (np.abs(needed - value) <= 2).sum()

    best = max(suited(whole + half) for whole, half in product(range(13), (0, 0.5)))
    assert suited(set_value(needed, 2)) >= (best if best == len(needed) else suited(np.median(needed)))


def test_a_lager_is_fermented_cold_and_a_typo_is_no_family(shared_data):
    beer = pl.read_csv(shared_data / "recipes/batches/beer.csv", infer_schema_length=None)
    found = gt.group_recipes(beer, tolerance="fermentation_temp_c=1")
    rows = beer.select("yeast", needed="fermentation_temp_c").hstack(found.recipes)
    assert rows.filter(pl.col("yeast").str.contains("Pilsen"))["fermentation_temp_c"].max() <= 12
    assert rows.filter(needed=99)["flag"].item() == "odd_value"
    assert found.settings["high"].max() < 30
    assert found.metrics["within_tolerance"] > found.metrics["within_tolerance_one_set"] + 0.04


@pytest.mark.parametrize("wobble", [0, 0.002])
def test_variants_of_a_recipe_do_not_vouch_for_each_other(wobble):
    rng, bases = np.random.default_rng(0), planted_settings("noise", 40)
    table = bases[np.repeat(np.arange(40), 5)].with_columns(pl.col("solids") * rng.normal(1, wobble, 200))
    found = gt.group_recipes(table, tolerance="gain=1")
    assert found.headline.startswith("Do not use these")
    assert "160 recipes are close variants" in " ".join(found.notes)


def test_placed_recipes_that_state_their_settings_are_held_to_them(tmp_path):
    table = planted_settings("step", 200)
    gt.group_recipes(table[:100], tolerance="gain=1", save=tmp_path / "m")
    drifted = table[100:].with_columns(pl.col("gain") + 1.5)
    placed = gt.group_recipes(drifted, model=tmp_path / "m")
    within = ((placed.recipes["gain"] - drifted["gain"]).abs() <= 1 + 1e-9).sum()
    assert placed.headline.startswith(f"{within} of the 100 placed recipes")
    assert placed.metrics["within_tolerance_placed"] == pytest.approx(within / 100)
    odd = gt.group_recipes(table[:1].with_columns(solids=72.0), model=tmp_path / "m").recipes
    assert odd["remark"].item().startswith("solids is 72, but the rules were learnt on 2")


def test_variants_are_learnt_from_although_they_are_not_counted(tmp_path):
    """Every product's shades need its own gain, which its solids only roughly tell."""
    bases = planted_settings("slope", 40).with_columns(
        pl.col("gain") + np.random.default_rng(0).normal(0, 1.2, 40)
    )
    table = bases[np.repeat(np.arange(40), 5)]
    found = gt.group_recipes(table, tolerance="gain=1", save=tmp_path / "m")
    shades = gt.group_recipes(bases.drop("gain"), model=tmp_path / "m").recipes
    assert found.metrics["within_tolerance"] < 0.6
    assert ((shades["gain"] - bases["gain"]).abs() <= 1 + 1e-9).mean() > 0.85


def test_a_small_table_gets_families_where_their_sets_are_surely_nearer():
    tables = [planted_settings("two slopes", 60, seed) for seed in range(6)]
    headlines = [gt.group_recipes(table, tolerance="gain=0.5").headline for table in tables]
    assert sum(headline.startswith("Do not use") for headline in headlines) <= 1
