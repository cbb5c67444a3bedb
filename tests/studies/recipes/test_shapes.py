"""Tables on their side, blanks that are zeros, versions, and the account of what was read."""

import numpy as np
import polars as pl
import pytest

import grouptech as gt


def names(source, **options):
    return gt.group_recipes(source, **options).recipes["recipe"].to_list()


def uses(source, **options):
    return dict(gt.group_recipes(source, **options).tables["columns"].select("column", "use").iter_rows())


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("no-header.csv", 30),
        ("two-row-header.xlsx", 36),
        ("formulas-in-columns.csv", 24),
        ("blank-percent.csv", 24),
    ],
)
def test_tables_as_people_keep_them_give_their_three_families(cases, file, count):
    assert gt.group_recipes(cases / "reading" / file).families["recipes"].to_list() == [count // 3] * 3


@pytest.mark.parametrize(
    ("text", "recipes"),
    [
        ("Raw material,Gloss,Matt,Satin\nResin,60,30,45\nWater,40,50,45\nTalc,-,20,10\n", "Gloss Matt Satin"),
        (
            "序号,原料名称,单位,单价,配方1,配方2,配方3\n1,树脂,kg,12,6,30,4\n2,水,kg,1,4,50,\n3,助剂,g,80,20,,9\n",
            "配方1 配方2 配方3",
        ),
        (
            "Recipe,R-1,R-2,R-3\nHeat (°C),80,85,60\nHold (h),2,3,1\nStirrer,900,800,700\nReactor,A,A,B\n",
            "R-1 R-2 R-3",
        ),
        (",T1,T2,T3\nResin,60,30,45\nWater,40,50,45\nTalc,,20,10\nTotal,100,100,100\n", "T1 T2 T3"),
        ("Ingredient,Trial\nResin,60\nWater,30\nTalc,10\n", "Trial"),
    ],
)
def test_recipes_in_columns_are_turned(written, text, recipes):
    assert names(written(text)) == recipes.split()


@pytest.mark.parametrize(
    "text",
    [
        "Material,Heat,Hold,Stirrer\n4711,80,2,900\n4712,85,3,800\n4713,60,1,700\n",
        "Material,Heat (°C),Hold (h)\nGloss,80,2\nMatt,85,3\nSatin,60,1\n",
        "Item,Resin,Water,Talc\nGloss,60,40,\nMatt,30,50,20\nSatin,45,45,10\n",
        "Name,Zone 1,Zone 2,Zone 3\nGloss,180,190,200\nMatt,220,230,240\nSatin,160,170,175\n",
        "Recipe,x1,x2,x3\nR1,1,2,1\nR2,100,200,150\nR3,10,20,12\n",
    ],
)
def test_recipes_in_rows_are_not_turned(written, text):
    assert gt.group_recipes(written(text)).inputs[0]["rows_used"] == 3
    assert set(text.split("\n")[0].split(",")[1:]) <= uses(written(text)).keys()


def test_where_either_way_fits_the_user_is_asked(written):
    path = written("Material,North,South,East\nPP,12,14,11\nABS,13,12,15\n")
    with pytest.raises(gt.InputError, match="a column or a row") as asked:
        names(path)
    assert [len(names(path, **choice.options)) for choice in asked.value.choices] == [3, 2]


def test_a_turned_table_equals_its_list(written, tmp_path):
    text = "Ingredient,Unit,Supplier,F1,F2\nWater,kg,W,10,200\nResin,g,X,60000,\n"
    text += "Water,kg,W,30,100\nWax,kg,Y,,100\nHeat,°C,,80,60\n"
    found = gt.group_recipes(written(text), like="F1")
    assert (
        found.tables["like"]["differences"].item()
        == "Resin 60% → 0%; Heat 80 °C → 60 °C; Water 40% → 75%; Wax 0% → 25%"
    )
    assert found.inputs[0]["unread_columns"] == ["Supplier"]


def test_a_new_formula_may_come_in_another_shape_than_the_models(cases, written, tmp_path):
    found = gt.group_recipes(cases / "reading/blank-percent.csv", save=tmp_path / "m")
    for text in (
        "Ingredient,New\nResin,10\nWater,60\nWax,30\n",
        "recipe,material,amount\nNew,Resin,1\nNew,Water,6\nNew,Wax,3\n",
    ):
        placed = gt.group_recipes(written(text), model=tmp_path / "m").recipes
        assert placed.select("family", "flag").row(0) == (found.recipes["family"][2], None)


def test_parts_of_a_whole_are_found_among_other_columns(cases):
    table = pl.read_csv(cases / "reading/blank-percent.csv").with_columns(
        pl.Series("Gloss (%)", np.linspace(20, 90, 24))
    )
    for own in (table, table.rename(lambda name: name.removesuffix(" (%)"))):
        assert list(uses(own).values()) == ["column"] + ["material"] * 6


def test_measurements_that_happen_to_make_100_keep_their_gaps():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((60, 5)) < 0.01, np.nan, rng.normal(20, 1, (60, 5)))
    assert set(uses(pl.DataFrame(values, [f"Assay {n} (%)" for n in "abcde"])).values()) == {"column"}


def test_doses_that_are_often_blank_and_make_no_whole_are_asked_about(tmp_path):
    kind = np.arange(30) % 3
    doses = np.where(
        kind[:, None] == np.arange(6) % 3, np.random.default_rng(0).uniform(2, 3, (30, 6)), np.nan
    )
    table = pl.DataFrame(doses, [f"Additive {n} (%)" for n in "abcdef"]).fill_nan(None)
    with pytest.raises(gt.InputError, match="often blank") as asked:
        gt.group_recipes(table)
    zero, missing = (choice.options for choice in asked.value.choices)
    found = gt.group_recipes(table, **zero, save=tmp_path / "m")
    assert found.families["recipes"].to_list() == [10, 10, 10]
    assert gt.group_recipes(table, model=tmp_path / "m").recipes.equals(found.recipes)
    assert gt.group_recipes(table, **missing).tables["columns"]["missing"].to_list() == [20] * 6


def test_versions_of_a_recipe_are_not_added_up(written):
    path = written("recipe,version,material,amount\nA,1,x,5\nA,1,y,5\nA,2,x,9\nA,2,z,1\nB,1,x,1\n")
    assert names(path) == ["A (1)", "A (2)", "B"]
    with pytest.raises(gt.InputError, match='several values of "version"') as asked:
        names(table := pl.DataFrame({"recipe": ["A", "B"], "heat": [1.5, 2.5]}), materials=path)
    assert names(table, materials=path, **asked.value.choices[0].options) == ["A", "B"]


def test_the_plant_that_supplies_a_material_is_no_version(written):
    assert names(written("recipe,plant,material,amount\nA,N,x,5\nA,S,y,5\nB,N,x,1\nB,S,y,2\n")) == ["A", "B"]


def test_every_row_and_column_is_accounted_for(written):
    found = gt.group_recipes(
        written("recipe,heat,site,shade\nA,80,N,dark\nB,60,N,light\n"),
        materials=written(
            "recipe,material,amount,note\nA,x,5 kg,\nA,drum,1 pcs,\nA,gas,-1 kg,\nA,,,see\nB,x,1 kg,\nC,x,1 kg,\n",
            "m.csv",
        ),
        steps=written("recipe,operation\nA,mix\nA,\nB,heat\nD,mix\n", "s.csv"),
        campaign=written("recipe,day\nA,1\n,2\nB,3\n", "p.csv"),
        changeovers=written("from,to,cost\ndark,light,9\nlight,dark,1\nred,dark,4\n", "c.csv"),
    )
    assert {
        record["input"]: (
            record["rows_used"],
            sorted(row for entry in record["left_out"] for row in entry["row_numbers"]),
            record["unread_columns"],
        )
        for record in found.inputs
    } == {
        "table": (2, [], ["site"]),
        "materials": (2, [3, 4, 5, 7], ["note"]),
        "steps": (2, [3, 5], []),
        "campaign": (2, [3], ["day"]),
        "changeovers": (2, [4], []),
    }


@pytest.mark.parametrize(
    "headers", ["Material,Text,Base qty,Item,Component,Object description,Comp. Qty,Un", "a,b,c,d,e,f,g,h"]
)
def test_a_list_of_materials_is_known_by_its_values(plant, written, headers):
    codes = {name: 300_000 + 7 * n for n, name in enumerate(plant.materials["Material"].unique().sort())}
    lines = plant.materials.select(
        "Recipe",
        text="Paint " + pl.col("Recipe"),
        size=pl.col("Amount (kg)").sum().over("Recipe").round(),
        position=10 * pl.int_range(1, pl.len() + 1).over("Recipe"),
        code=pl.col("Material").replace_strict(codes),
        name="Material",
        amount=pl.col("Amount (kg)") * pl.when(Material="Drier").then(1000).otherwise(1),
        unit=pl.when(Material="Drier").then(pl.lit("G")).otherwise(pl.lit("KG")),
    )
    found = gt.group_recipes(
        written(f"{headers}\n{lines.write_csv(include_header=False, float_precision=2)}")
    )
    assert found.families.select("recipes", "statement").equals(
        gt.group_recipes(plant.materials).families.select("recipes", "statement")
    )


@pytest.mark.parametrize("headers", ["Recipe,Phase,Parameter,Value,EU,High", "Prod,Stage,Tag,SP,Dim,Limit"])
def test_a_list_of_parameters_becomes_columns(written, headers):
    rows = [
        f"P{n},{phase},{name},{value * (1 + n % 2) + n / 10},{unit},999"
        for n in range(8)
        for phase, name, value, unit in (
            ("Heat", "Temp", 40, "DEG C"),
            ("Heat", "Speed", 300, "RPM"),
            ("Cool", "Temp", 9, "DEG C"),
            ("Cool", "Hold", 2, "MIN"),
        )
    ]
    found = gt.group_recipes(written("\n".join([headers, *rows])))
    assert found.families["recipes"].to_list() == [4, 4]
    assert found.tables["columns"].filter(use="column")["type"].to_list() == ["numeric"] * 4


def test_the_batches_of_a_recipe_on_several_lines_are_no_list():
    rng, recipe = np.random.default_rng(0), np.arange(40) // 4
    table = pl.DataFrame(
        {
            "recipe": recipe,
            "line": ["North", "South", "East", "West"] * 10,
            "heat": rng.normal(40 + 9 * recipe + np.arange(40) % 4),
        }
    )
    assert set(uses(table)) == {"line", "heat"}


def test_blocks_of_unrelated_numbers_are_asked_about():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "maker": np.repeat(list("ABCDEFGH"), 4),
            "colour": ["red", "blue", "green", "grey"] * 8,
            "dose": rng.uniform(1, 90, 32),
        }
    )
    with pytest.raises(gt.InputError, match="has several rows") as asked:
        names(table)
    assert [len(names(table, **choice.options)) for choice in asked.value.choices] == [8, 32]


def test_the_ingredients_may_stand_in_the_last_column(cases):
    table = pl.read_csv(cases / "reading/formulas-in-columns.csv")
    assert names(table.select(table.columns[::-1])) == table.columns[:0:-1]


def test_a_bad_cell_of_a_turned_table_is_named_by_its_column(cases, written):
    text = (cases / "reading/formulas-in-columns.csv").read_text().replace("53.0", "#DIV/0!")
    with pytest.raises(gt.InputError, match='column 3: Resin is "#DIV/0!"'):
        names(written(text))


def formulas(written, header, *lines):
    rows = [line.format(n=n, resin=30 + n, water=70 - n) for n in range(6) for line in lines]
    found = gt.group_recipes(written("\n".join([header, *rows])), like="F0")
    return found.tables["like"]["differences"][0]


@pytest.mark.parametrize(
    "lines",
    [
        ("recipe,material,amount", "F{n},Bulk {n},98", "F{n},Resin,{resin}", "F{n},Water,{water}"),
        (
            "recipe,line,material,amount",
            "F{n},By-product,Sludge,7",
            "F{n},Ingredient,Resin,{resin}",
            "F{n},Ingredient,Water,{water}",
        ),
        (
            "Mix,Ingredient,phr,per batch",
            "F{n},Resin,{resin},{resin}0",
            ",Water,{water},{water}0",
            ",Dye,0,0",
        ),
    ],
)
def test_products_and_second_scales_do_not_change_the_shares(written, lines):
    assert sorted(formulas(written, *lines).split("; ")) == ["Resin 30% → 31%", "Water 70% → 69%"]


def test_a_material_that_is_half_of_every_recipe_is_no_product(written):
    lines = "F{n},Solvent,100", "F{n},Resin,{resin}", "F{n},Water,{water}"
    assert "Resin 15% → 15.5%" in formulas(written, "recipe,material,amount", *lines)


def test_a_code_names_the_recipes_sooner_than_a_running_number():
    table = pl.DataFrame(
        {"序号": range(1, 13), "配比号": [f"P-{n}" for n in range(12)], "heat": np.arange(12) / 7}
    )
    assert names(table) == table["配比号"].to_list()


def etch_steps():
    """Two families with the same settings in the opposite order, so that their medians are equal."""
    rng = np.random.default_rng(0)
    rows = [
        (f"R{recipe}", "Ni", step + 1, *(np.array([heat, 900 / heat]) * rng.normal(1, 0.01, 2)).round(1))
        for recipe in range(24)
        for step, heat in enumerate([100, 200, 400][:: 1 if recipe % 2 else -1])
    ]
    return pl.DataFrame(rows, ["Recipe", "Alloy", "Step no", "Heat", "Flow"], orient="row")


@pytest.mark.parametrize("listed", [False, True])
def test_the_steps_of_a_recipe_are_compared_one_by_one(listed):
    table = etch_steps()
    if listed:
        table = table.unpivot(index=table.columns[:3], variable_name="TAG", value_name="SP")
        table = table.sort("Recipe", "Step no", maintain_order=True)
    found = gt.group_recipes(table)
    families = found.recipes.group_by("family").agg(pl.col("recipe").str.slice(1).cast(int) % 2)
    assert sorted(map(sorted, families["recipe"])) == [[0] * 12, [1] * 12]
    assert found.inputs[0]["rows_used"] == table.height


def test_the_batches_of_a_recipe_are_no_steps():
    assert "Heat" in uses(
        etch_steps().rename({"Step no": "Run"}).with_columns(pl.col("Heat").median().over("Recipe"))
    )
