import numpy as np
import polars as pl
import pytest

import grouptech as gt
from grouptech.core.catalogue import COMMANDS
from grouptech.core.messages import LANGUAGE, NOTES, using
from grouptech.examples import write_example
from grouptech.examples.workbook import save_workbook
from grouptech.studies.recipes.inputs.choices import Choices
from grouptech.studies.recipes.inputs.sources import read_book
from grouptech.studies.recipes.inputs.table import as_table


def read(source, materials=None, steps=None, ignore=(), amounts=()):
    """Each recipe's values by feature, and the notes."""
    with using(NOTES, []) as notes:
        table = as_table(read_book(source, materials, steps), Choices(ignore=ignore, amounts=amounts))
    names = [feature.name for feature in table.compared.features]
    rows = [
        dict(zip(names, [None if np.isnan(v) else v for v in row], strict=True))
        for row in table.compared.values
    ]
    return dict(zip(table.names, rows, strict=True)), " ".join(notes)


SHARES = {"001": {"Resin": 60, "Water": 40, "Dye": 0}, "1": {"Resin": 60, "Water": 40, "Dye": 0}}
SHARES["B"] = {"Resin": 0, "Water": 75, "Dye": 25}


@pytest.mark.parametrize(
    "text",
    [
        "recipe,material,amount\n001,Resin,60\n001,Water,40\n1,Resin,1200\n1,Water,800\nB,Water,3\nB,Dye,1\n",
        "Rezept;Rohstoff;Menge\n001;Resin;0,6\n;Water;0,4\n1;Resin;1 200,0\n;Water;800\nB;water ;3\n;Dye;1\n",
        "配方,原料,用量,单位\n001,Resin,60,kg\n001,Water,40000,克\n1,Resin,1.2,t\n1,Water,800,kg\nB,Water,3,L\nB,Dye,1,kg\n",
        "Formula,Ingredient,Qty\n001,Resin,60%\n001,Water,40%\n1,Resin,1 t\n1,Resin,200 kg\n1,Water,0.8 t\n"
        "1,Drum,4 pcs\nB,Water,3\nB,Dye,1\nB,Vapour,-1\n",
    ],
)
def test_amounts_are_shares_and_unlisted_materials_are_zero(written, text):
    assert read(written(text))[0] == SHARES


def test_amounts_in_a_wide_table_are_shares_when_named(written):
    path = written("recipe,Resin,Water,Dye\n001,60,40,\n1,1200,800,0\nB,,3,1\n")
    assert read(path, amounts=["Resin", "wat*", "dye"])[0] == SHARES


def test_weights_that_scale_with_the_batch_are_known_as_amounts():
    size = np.array([1, 20, 5, 100, 2, 50])
    table = pl.DataFrame({"resin_kg": 6.0 * size, "Water (kg)": 3.0 * size, "Dye [g]": 1e3 * size})
    assert {tuple(row.values()) for row in read(table)[0].values()} == {(10, 30, 60)}


def test_independent_weights_are_left_as_they_are():
    table = pl.DataFrame(np.random.default_rng(0).uniform(1, 9, (50, 4)), ["a_kg", "b_kg", "c_kg", "d_kg"])
    assert tuple(read(table)[0]["1"].values()) == table.row(0)


def test_a_missing_amount_is_neither_zero_nor_one(written):
    rows, notes = read(written("recipe,material,amount\nA,x,\nA,y,2\nB,x,1\nB,y,1\n"))
    assert rows["A"] == {"x": None, "y": 100}
    assert "rows 2" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recipe,material,amount\nA,x,5 kg\nA,y,2 %\n", "row 3: .* kg, %"),
        ("recipe,material,amount\nA,x,5\nA,y,some\n", 'row 3: amount is "some"'),
        ("recipe,material,amount\nA,x,5\nA,,2\n", "row 3: material is empty"),
        ("recipe,x\n", "no rows"),
    ],
)
def test_an_unusable_list_names_the_row(written, text, message):
    with pytest.raises(gt.InputError, match=message):
        read(written(text))


def test_a_list_keeps_the_columns_that_describe_whole_recipes(written):
    rows, notes = read(written("recipe,heat,lot,material,amount\nA,80,7,x,1\nA,80,8,y,1\nB,60,9,x,1\n"))
    assert rows == {"A": {"heat": 80, "x": 50, "y": 50}, "B": {"heat": 60, "x": 100, "y": 0}}
    assert "were not used: lot" in notes


def test_a_wide_table_may_have_a_material_and_an_amount(written):
    rows, _notes = read(written("recipe,material,amount,heat\nA,x,5,80\nB,y,7,60\n"))
    assert rows["B"] == {"material": 1, "amount": 7, "heat": 60}


def test_a_join_matches_leading_zeros_and_reports_the_rest():
    wide = pl.DataFrame({"recipe": ["4711", "4712", "4713"], "heat": [1.5, 2.5, 3.5]})
    lines = pl.DataFrame({"recipe": ["004711", "4712", "99"], "material": ["x", "y", "x"], "amount": 1})
    rows, notes = read(wide, lines)
    assert [row["x"] for row in rows.values()] == [100, 0, None]
    assert "not in table: 99" in notes
    assert "not in materials: 4713" in notes


def test_batches_are_summarised_for_each_recipe(written):
    text = "Batch,Recipe,heat,line\n1,A,80,L1\n2,B,60,L2\n3,A,82,L1\n4,A,500,L2\n"
    assert read(written(text))[0] == {"A": {"heat": 82, "line": 0}, "B": {"heat": 60, "line": 1}}


def test_merged_names_cover_their_batches_but_a_forgotten_name_is_refused(written):
    assert read(written("recipe,heat\nA,80\n,82\nB,60\n,64\n"))[0] == {"A": {"heat": 81}, "B": {"heat": 62}}
    with pytest.raises(gt.InputError, match="row 3: recipe is empty"):
        read(written("recipe,heat\nA,80\n,82\nB,60\nC,64\nD,1\nE,2\n"))


def test_only_a_recipe_column_joins_rows():
    table = pl.DataFrame({"product": ["A", "A", "B", "B"], "heat": [1.5, 2.5, 3.5, 4.5]})
    assert list(read(table)[0]) == ["1", "2", "3", "4"]


def test_an_unnamed_recipe_without_values_keeps_its_place(written):
    assert [row["x"] for row in read(written("x,y\n1.5,\n,\n,k\n2.5,m\n"))[0].values()] == [
        1.5,
        None,
        None,
        2.5,
    ]


ORDERS = {
    "A": {"mix → stir": 1, "cool": 0},
    "B": {"mix → stir": 0, "cool": 0},
    "C": {"mix → stir": None, "cool": 1},
}


@pytest.mark.parametrize(
    "text",
    [
        "recipe,route\nA,mix > stir\nB,Stir -> mix\nC,mix→cool\n",
        "recipe,加工顺序\nA,mix、stir\nB,stir、mix\nC,mix、cool\n",
        "recipe,step,operation\nA,20,stir\nA,10,mix\nB,1,stir\nB,2,mix\nC,1,mix\nC,2,cool\n",
        "recipe,step\nA,mix\nA,stir\nB,stir\nB,mix\nC,mix\nC,cool\n",
    ],
)
def test_steps_count_by_presence_and_order(written, text):
    rows = read(written(text))[0]
    assert {name: {key: row[key] for key in ORDERS[name]} for name, row in rows.items()} == ORDERS


def test_families_can_differ_in_the_order_of_steps_alone():
    routes = ["charge > heat > dose > cool > filter", "charge > dose > heat > filter > cool"]
    result = gt.group_recipes(
        pl.DataFrame({"steps": routes * 20, "hold": np.random.default_rng(0).random(40)})
    )
    assert result.tables["recipes"]["family"].to_list() in (["F1", "F2"] * 20, ["F2", "F1"] * 20)
    assert any("dose before heat" in text for text in result.tables["families"]["statement"])


def test_a_workbooks_sheets_are_found_and_joined(plant, tmp_path):
    cover = pl.DataFrame({"Plant": ["North", "2026"], "Author": ["Li", None]})
    sheets = {"Cover": cover, "Lines": plant.materials, "Heads": plant.recipes}
    expected = read(plant.recipes, plant.materials)[0]
    assert read(save_workbook(tmp_path / "all.xlsx", sheets))[0] == expected
    assert len(gt.group_recipes(tmp_path / "all.xlsx", by="Shade").tables["recipes"]) == len(expected)
    del sheets["Heads"]
    assert read(save_workbook(tmp_path / "list.xlsx", sheets))[0] == read(plant.materials)[0]


def test_a_table_beyond_the_limit_is_refused():
    with pytest.raises(gt.InputError, match="limit of 3,000 columns"):
        read(pl.DataFrame(np.ones((2, 3001))))


def test_ignore_takes_materials_and_patterns(plant):
    names = next(iter(read(plant.recipes, plant.materials, ignore=["water", "*resin", "Steps"])[0].values()))
    assert not {"Water", "Alkyd resin", "Epoxy resin", "heat"} & set(names)
    assert "Solvent" in names
    with pytest.raises(gt.InputError, match='no column "Wtaer"'):
        read(plant.recipes, plant.materials, ignore=["Wtaer"])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_demo_runs(tmp_path, language):
    with using(LANGUAGE, language):
        [example] = write_example("recipes", tmp_path)
        result = COMMANDS["recipes"].run(example.arguments)
    result.save(tmp_path / "report.html")
    assert (result.metrics["families"], result.metrics["outliers"], result.metrics["changeover_cost"]) == (
        5,
        1,
        10,
    )
    assert len(result.tables["campaign"]) == 18


def test_tablet_batches_are_summarised_by_their_code(shared_data):
    result = gt.group_recipes(shared_data / "recipes/batches/Laboratory.csv", column="recipe=code")
    kinds = dict(result.tables["columns"].select("column", "type").iter_rows())
    assert result.metrics["recipes"] == 25
    assert 3 <= result.metrics["families"] <= 8
    assert [kinds[name] for name in ("batch", "api_batch", "start")] == ["identifier", "identifier", "date"]


def polymer_batches(sizes):
    """Weights without a unit, a ratio that is none, and an additive that one recipe has."""
    parts = np.random.default_rng(2).dirichlet([30, 30, 15], len(sizes)) * np.array(sizes)[:, None]
    table = pl.DataFrame(parts.round(2), ["polyol", "polyester", "mdi"])
    return table.with_columns(
        recipe=pl.format("E{}", pl.int_range(pl.len())), filler=pl.Series([17.0] + [None] * (len(sizes) - 1))
    )


@pytest.mark.parametrize(
    "table",
    [
        polymer_batches([100] + [300] * 7).with_columns(ratio=pl.Series([None, *np.linspace(1.6, 2, 7)])),
        polymer_batches([100, 20, 300, 1500, 50, 800, 5, 2000]).with_columns(
            basis=pl.Series(["g", "kg"] * 4)
        ),
    ],
)
def test_weights_without_a_unit_are_known_by_their_total_or_a_unit_column(table):
    rows = read(table)[0]
    assert rows["E0"]["filler"] == pytest.approx(100 * 17 / 117, abs=0.01)
    assert rows["E3"]["polyol"] + rows["E3"]["polyester"] + rows["E3"]["mdi"] == pytest.approx(100)
    assert "basis" not in rows["E3"]
    assert rows["E1"].get("ratio", 1.6) == 1.6


def test_a_rare_additive_is_a_difference_but_a_rare_reading_is_not(written):
    text = "recipe,Temp,Defoamer,Test at (°C)\nA,60,0.5,25\nB,61,,\nC,80,,25\nD,82,,\n"
    rows = read(written(text))[0]
    assert (rows["A"], rows["B"]) == ({"Temp": 60, "Defoamer": 0.5}, {"Temp": 61, "Defoamer": 0})


@pytest.mark.parametrize("seed", range(20))
def test_process_values_are_no_batch_by_chance(seed):
    rng = np.random.default_rng(seed)
    values = (
        rng.normal(size=(5 + seed, 8)) * [1, 2, 3, 5, 1, 1, 2, 0.1] + [3000, 80, 60, 45, 7, 20, 150, 1]
    ).round()
    assert "shares" not in read(pl.DataFrame(values, list("abcdefgh")))[1]


def batches(suffix="", sizes=(1, 5, 20)):
    rng, kinds = np.random.default_rng(0), np.arange(60) % 3
    formulas = np.array([[45, 20, 5, 30], [25, 8, 40, 27], [60, 2, 3, 35]])[kinds] * rng.normal(
        1, 0.05, (60, 4)
    )
    names = [name + suffix for name in ("Binder", "Pigment", "Chalk", "Water")]
    return pl.DataFrame(formulas * rng.choice(sizes, (60, 1)), names).with_columns(
        Gloss=rng.normal(40, 3, 60)
    )


@pytest.mark.parametrize("suffix", [" g", "/g"])
def test_grams_of_different_batch_sizes_are_shares(agreement, suffix):
    assert agreement(gt.group_recipes(batches(suffix)), np.arange(60) % 3) == 1


def test_bare_numbers_that_grow_in_proportion_are_asked_about(agreement):
    with pytest.raises(gt.InputError, match="rise and fall in proportion") as asked:
        gt.group_recipes(batches())
    as_shares, as_they_are = (gt.group_recipes(batches(), **c.options) for c in asked.value.choices)
    assert agreement(as_shares, np.arange(60) % 3) == 1 > agreement(as_they_are, np.arange(60) % 3)
    assert gt.group_recipes(batches(sizes=[1, 1.3])).metrics["families"] >= 3


def test_a_word_in_one_recipe_is_a_difference():
    table = batches(" g").with_columns(Allergen=pl.Series(["nuts"] + [None] * 59), Site=pl.lit("Leeds"))
    types = dict(gt.group_recipes(table).tables["columns"].select("column", "type").rows())
    assert (types["Allergen"], types["Site"]) == ("binary", "constant")
