"""Trace additives, the material master and its suggested synonyms."""

import numpy as np
import polars as pl
import pytest

import grouptech as gt
from grouptech.studies.recipes.inputs.lists import read_materials
from grouptech.studies.recipes.inputs.roles import MATERIALS
from grouptech.tables import read_sheet


def as_list(recipes):
    rows = [(f"R{n}", *line) for n, recipe in enumerate(recipes) for line in recipe.items()]
    return pl.DataFrame(rows, {"recipe": str, "material": str, "amount": float}, orient="row")


def paints(count=60, thinners=(("Water", "Aqua"), ("Xylene", "Toluene"))):
    """Two families, whose thinner goes by two names each."""
    rng = np.random.default_rng(0)
    return as_list(
        {
            "Resin": rng.normal(50, 1),
            thinners[n % 2][n // 2 % 2]: rng.normal(40, 1),
            "Filler": rng.normal(10, 1),
        }
        for n in range(count)
    )


MASTER = pl.DataFrame(
    {
        "material": ["aqua", "Xylene", "Toluene"],
        "same_as": ["Water", None, None],
        "class": [None, "Solvent", "Solvent"],
    }
)


@pytest.mark.parametrize("name", ["control", "none", "outliers"])
def test_trace_additives_do_not_hide_the_base(cases, name, agreement):
    found = gt.group_recipes(cases / f"recipes/additives-{name}.csv")
    assert agreement(found, np.arange(120) % 2) == 1


def test_additives_that_go_together_do_not_outvote_the_base(agreement):
    rng = np.random.default_rng(0)
    recipes = as_list(
        {"Base": 50 + rng.random(), ("Water", "Solvent")[n % 2]: 40 + rng.random()}
        | {f"Additive {a + 200 * (n // 2 % 2)}": rng.uniform(0.01, 0.1) for a in rng.permutation(200)[:25]}
        for n in range(300)
    )
    assert agreement(gt.group_recipes(recipes), np.arange(300) % 2) == 1


@pytest.mark.parametrize("count", [None, 2])
def test_additives_tell_families_apart_where_the_base_is_the_same(count, agreement):
    rng = np.random.default_rng(0)
    recipes = as_list(
        {"Base": rng.normal(60, 1), "Water": rng.normal(40, 1)}
        | {f"{kind} {n % 2}": 0.05 for kind in ("Catalyst", "Dye")}
        for n in range(80)
    )
    assert agreement(gt.group_recipes(recipes, families=count), np.arange(80) % 2) == 1


def test_a_master_joins_synonyms_and_classes_and_is_saved(agreement, tmp_path):
    assert agreement(gt.group_recipes(paints()), np.arange(60) % 2) < 0.6
    found = gt.group_recipes(paints(), material_master=MASTER, save=tmp_path / "m")
    assert agreement(found, np.arange(60) % 2) == 1
    assert set(found.tables["columns"]["column"]) == {"Resin", "Filler", "Water", "Solvent"}
    placed = gt.group_recipes(paints(4), model=tmp_path / "m").recipes
    assert placed.select("family", "flag").equals(found.recipes[:4].select("family", "flag"))
    newer = pl.DataFrame({"material": ["H2O"], "same_as": ["Water"]})
    renamed = paints(1, [["H2O"]])
    assert gt.group_recipes(renamed, model=tmp_path / "m").recipes["flag"].item() == "outlier"
    assert (
        gt.group_recipes(renamed, model=tmp_path / "m", material_master=newer).recipes["flag"].item() is None
    )


def test_a_master_serves_a_wide_table(agreement):
    wide = paints().with_columns(pl.col("material") + " (kg)").pivot("material", index="recipe")
    assert agreement(gt.group_recipes(wide, amounts="*(kg)", material_master=MASTER), np.arange(60) % 2) == 1


def test_materials_of_one_class_still_differ():
    like = gt.group_recipes(paints(8), material_master=MASTER, like="R1").tables["like"]
    assert like["recipe"][0] == "R5"
    assert "Xylene" in like.filter(recipe="R3")["differences"].item()


@pytest.mark.parametrize(
    "links",
    [
        {"Aqua": "H2O", "H2O": "Water"},
        {"Aqua": "Water", "Water": "Aqua"},
        {"Water": "Water", "Aqua": "water"},
    ],
)
def test_chains_and_rings_of_synonyms_end_in_one_name(links):
    master = pl.DataFrame({"material": list(links), "same_as": list(links.values())})
    assert len(gt.group_recipes(paints(8), material_master=master).tables["columns"]) == 5


@pytest.mark.parametrize(
    ("master", "message"),
    [
        (
            {"material": ["Water", "Water"], "class": ["a", "b"]},
            'class of "Water" is "b" here, and "a" above',
        ),
        ({"material": ["Water"], "price": [3]}, "needs a column same_as or class"),
        ({"material": ["Sand"], "class": ["a"]}, "None of the recipes' materials"),
    ],
)
def test_an_unusable_master_names_the_cause(master, message):
    with pytest.raises(gt.InputError, match=message):
        gt.group_recipes(paints(8), material_master=pl.DataFrame(master))


@pytest.mark.parametrize(
    ("names", "suggested"),
    [
        (("Titanium dioxide", "Titanium dioxid"), True),
        (("Wood ash", "Ash, wood"), True),
        (("Fire clay", "Fireclay"), True),
        (("Frit 3124", "Frit 3134"), False),
        (("Resin A", "Resin B"), False),
        (("Sodium sulfate", "Barium sulfate"), False),
    ],
)
def test_names_that_are_spelt_alike_are_suggested(names, suggested):
    recipes = as_list({"Base": 50 + n, names[n > 3]: 10} for n in range(6))
    assert ("synonyms" in gt.group_recipes(recipes).tables) == suggested


def test_names_that_meet_in_a_recipe_are_not_suggested():
    assert (
        "synonyms"
        not in gt.group_recipes(as_list({"Fire clay": 50 + n, "Fireclay": 10} for n in range(6))).tables
    )


def rubbers(polymers, **options):
    """The suggested pairs, where each polymer is mixed at its own temperature."""
    rng, used = np.random.default_rng(0), [*polymers] * 20
    lines = as_list({name: 100, "Black": rng.normal(50, 3), "Oil": rng.normal(9, 1)} for name in used)
    table = lines.select("recipe").unique(maintain_order=True)
    table = table.with_columns(Dump=rng.normal([polymers[name] for name in used], 1.5))
    found = gt.group_recipes(table, materials=lines, families=1, **{"settings": "Dump", **options})
    return {frozenset(row[:2]) for row in found.tables.get("synonyms", pl.DataFrame()).rows()}


def test_alternatives_are_not_suggested_but_names_with_one_setting_are():
    polymers = {"Natural": 145, "SMR": 145, "Nitrile": 125, "Chloroprene": 105, "Ethylene": 155}
    assert rubbers(polymers) == {frozenset(["Natural", "SMR"])}
    assert not rubbers(polymers, settings=(), ignore="Dump")
    master = pl.DataFrame({"material": ["Nat.", "Malaysian"], "same_as": ["Natural", "SMR"]})
    assert not rubbers(polymers, material_master=master)


def test_a_shared_grade_code_is_evidence_unless_the_settings_differ():
    polymers = {"EPDM 4045": 160, "三元乙丙4045": 160, "NBR N41": 125, "CR N41": 105}
    assert rubbers(polymers) == {frozenset(["EPDM 4045", "三元乙丙4045"])}


def test_another_sites_names_are_suggested_by_their_use():
    rng, sites = (
        np.random.default_rng(0),
        [("Water", "Vinyl acetate", "Butyl acrylate"), ("DI water", "VAM", "BA")],
    )
    recipes = as_list(
        dict(zip((*sites[n % 2], "Soap"), rng.normal([50, 35, 12, 3], 0.5), strict=True)) for n in range(60)
    )
    table = recipes.select("recipe").unique(maintain_order=True).with_columns(Gain=rng.normal(2, 0.1, 60))
    found = gt.group_recipes(table, materials=recipes, settings="Gain", families=1)
    suggested = found.tables["synonyms"].select("material", "same_as")
    assert set(map(frozenset, suggested.rows())) == set(map(frozenset, zip(*sites, strict=True)))


def test_units_under_any_header_are_read():
    lines = {"Recipe": ["A", "A"], "Material": ["Water", "Salt"], "Amount": [2.0, 500.0], "ME": ["kg", "g"]}
    water, salt = read_materials(read_sheet(pl.DataFrame(lines), MATERIALS, "recipes")).frame["amount"]
    assert water == pytest.approx(4 * salt)
    water, salt = read_materials(
        read_sheet(pl.DataFrame(lines | {"ME": ["A", "B"]}), MATERIALS, "recipes")
    ).frame["amount"]
    assert salt == 250 * water
