"""The settings that recipe families give to new recipes, and the typing errors that they catch."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.tree import DecisionTreeRegressor

import grouptech as gt
from benchmarks.harness import benchmark, data
from benchmarks.planted_table import planted_settings, planted_wide
from grouptech.examples.recipes import batch_plant

IMPOSSIBLE = (
    (pl.col("target_fg") > pl.col("target_og"))
    | (pl.col("srm") > pl.col("ebc"))
    | (pl.col("ph") > 14)
    | (pl.col("fermentation_temp_c") > 40)
)


def beer():
    table = pl.read_csv(data("recipes/batches/beer.csv"), infer_schema_length=None)
    return table.drop("id", "name", "tagline", "first_brewed")


def batches(name):
    return pl.read_csv(data(f"recipes/batches/{name}.csv"), separator=";", infer_schema_length=None)


def tablets(setting):
    materials = pl.selectors.matches("^(lactose|smcc|starch)_") - pl.selectors.ends_with("batch")
    known = batches("Laboratory").select("batch", "strength", "size", materials)
    press = batches("Process").select("batch", setting=setting)
    return known.join(press, on="batch", maintain_order="left").drop("batch")


def glazes():
    """Those with one firing cone, as percentages of the 40 commonest materials."""
    lines, kinds = (pl.read_csv(data(f"recipes/batches/glaze_{name}.csv")) for name in ("materials", "types"))
    lines = lines.with_columns(100 * pl.col("amount") / pl.col("amount").sum().over("recipe"))
    common = lines["material"].sort().value_counts().sort("count", "material")["material"].tail(40)
    wide = (
        lines.filter(pl.col("material").is_in(common.implode()))
        .pivot("material", index="recipe")
        .fill_null(0)
    )
    # Cone 04 is four below cone 1.
    cones = kinds.select("recipe", pl.col("cone").str.replace("^0", "-").cast(pl.Float64, strict=False))
    return wide.join(cones, on="recipe", maintain_order="left").drop("recipe")


def placed(known, new, **options):
    with tempfile.TemporaryDirectory() as folder:
        found = gt.group_recipes(known, save=Path(folder, "m"), **options)
        return found, gt.group_recipes(new, model=Path(folder, "m")).recipes


def regression_tree(table, setting, tolerance, known, groups=None):
    """The settings of the rows that are not `known`."""
    needed, columns = table[setting].to_numpy(), table.drop(setting)
    columns = columns.to_dummies(pl.selectors.string())
    values = columns.cast(pl.Float64).fill_null(strategy="mean").to_numpy()
    search = GridSearchCV(
        DecisionTreeRegressor(random_state=0),
        {
            "max_leaf_nodes": [2, 4, 8, 16, 40, 100],
            "min_samples_leaf": [1, 5],
            "criterion": ["squared_error", "absolute_error"],
        },
        scoring=lambda tree, rows, truth: np.mean(np.abs(tree.predict(rows) - truth) <= tolerance),
        cv=(KFold if groups is None else GroupKFold)(4, shuffle=True, random_state=0),
    )
    search.fit(values[known], needed[known], groups=None if groups is None else groups[known])
    return search.predict(values[~known])


def trial(table, setting, tolerance, known, groups=None):
    found, new = placed(
        table.filter(known), table.filter(~known).drop(setting), tolerance={setting: tolerance}
    )
    needed = table[setting].to_numpy()[~known]

    def within(given):
        return np.mean(np.abs(given - needed) <= tolerance + 1e-9)

    return {
        "families": len(found.families),
        "grouptech": within(new[setting].to_numpy()),
        "claimed": found.metrics["within_tolerance"]
        if len(found.families) > 1
        else found.metrics["within_tolerance_one_set"],
        "tree": within(regression_tree(table, setting, tolerance, known, groups)),
        "one median": within(table[setting].filter(known).median()),
    }


def averaged(name, trials):
    rows = pl.DataFrame(trials)
    error = (rows["grouptech"] - rows["tree"]).std() / len(rows) ** 0.5
    means = rows.mean().row(0, named=True) | {"standard error of the gap": error}
    return {"table": name} | {title: round(float(value), 3) for title, value in means.items()}


def splits(table, repeats, groups=None):
    """Who is known in each trial: five parts, each unseen in turn, and dealt anew for each repeat."""
    groups = np.arange(len(table)) if groups is None else groups
    deals = [
        np.random.default_rng(seed).permutation(len(table))[groups] % 5 for seed in range(1, repeats + 1)
    ]
    return [deal != part for deal in deals for part in range(5)]


def compared(name, table, setting, tolerance, repeats, groups=None):
    table = table.drop_nulls(setting)
    return averaged(
        name, [trial(table, setting, tolerance, known, groups) for known in splits(table, repeats, groups)]
    )


@benchmark(slow=True)
def within_tolerance():
    """Recipe settings: new recipes within tolerance

    The share of unseen recipes whose setting is within tolerance of the value given; a recipe that gets none is a
    miss. Real tables are cut into five parts, each unseen in turn, twice over; for the mash, where the gap is
    small, ten times. Planted ones have 300 known and 2,000 new recipes, twice over, and obvious groups that
    are not those of the setting. scikit-learn's tree chooses its size and criterion by cross-validation on the same
    score. Tables like these were used in developing the method.
    """
    yield compared("beer, fermentation ±1 °C", beer(), "fermentation_temp_c", 1, 2)
    yield compared("beer, mash ±1 °C", beer(), "mash_temp_c", 1, 10)
    yield compared("tablets, compression force ±1", tablets("main_CompForce mean"), "setting", 1, 2)
    for kind in ("step", "two columns", "slope", "two slopes", "noisy", "noise"):
        tables = [planted_settings(kind, 2300, seed) for seed in (21, 22)]
        yield averaged(
            f"planted: {kind}", [trial(table, "gain", 1, np.arange(2300) < 300) for table in tables]
        )


@benchmark
def set_aside():
    """Recipe settings: tables and settings that had no part in developing the method

    As above, once over. With "new lots", batches of the same raw materials are held out together. The tree is told
    which those are, and we are not.
    """
    depth = tablets("tbl_fill_mean")
    lots = depth.select(pl.struct(pl.exclude("setting")).rank("dense") - 1).to_series().to_numpy()
    yield compared("tablets, filling depth ±0.3", depth, "setting", 0.3, 1)
    yield compared("tablets, filling depth ±0.3, new lots", depth, "setting", 0.3, 1, lots)
    yield compared("tablets, press speed ±5", tablets("tbl_speed_mean"), "setting", 5, 1)
    yield compared("glazes, cone ±1", glazes(), "cone", 1, 1)
    yield compared("wine, alcohol ±0.5", pl.from_pandas(load_wine(as_frame=True).data), "alcohol", 0.5, 2)


def with_slips(table, columns):
    """The table, and then each positive value of the columns ten times too large and too small."""
    slipped = [
        table.filter(pl.col(c) > 0).with_columns(pl.col(c) * factor) for c in columns for factor in (10, 0.1)
    ]
    return pl.concat([table, *slipped])


def slip_scores(known, new, columns):
    """How like a slip each `new` row looks to boosted trees that have seen every slip of the `known` rows."""
    from lightgbm import LGBMClassifier

    examples = with_slips(known, columns)
    rows = pl.concat([examples, new]).to_dummies(pl.selectors.string()).cast(pl.Float64).to_numpy()
    is_slip = np.arange(len(examples)) >= len(known)
    trees = LGBMClassifier(verbose=-1, n_jobs=1).fit(rows[: len(examples)], is_slip)
    return trees.booster_.predict(rows[len(examples) :])


@benchmark
def slips():
    """Recipe settings: tenfold slips

    Each positive value of unseen recipes is multiplied, and then divided, by ten; each fifth of a table is unseen in
    turn. A recipe is flagged if it is an `outlier` or has an `odd_value`. 19 of beer's recipes cannot be right, as a
    final gravity above the original cannot: they count as unseen, but not as sound. The classifier is
    LightGBM, trained on every such slip of the known recipes, with its threshold set afterwards to flag 5% of the
    unseen ones. The tables from the coatings on had no part in developing the method.
    """
    brews, plant = beer(), batch_plant(scale=2).recipes[:-1].drop("Recipe")
    process = [
        "target_og",
        "target_fg",
        "ph",
        "attenuation_level",
        "mash_temp_c",
        "mash_minutes",
        "fermentation_temp_c",
    ]
    press = batches("Process").select(pl.selectors.matches("^(tbl_|fom_|SREL_|main_|ejection_)|waste"))
    for name, table, *kinds in (
        (
            "beer",
            brews,
            ("process columns", process),
            ("strength, bitterness, colour", ["abv", "ibu", "ebc", "srm"]),
        ),
        ("computers", pl.read_csv(data("recipes/tables/cpu.csv")).drop("model", "ERP")),
        ("coatings", plant),
        ("planted, wide columns", planted_wide(400, 21)),
        ("wine", pl.from_pandas(load_wine(as_frame=True).data)),
        ("tablet press", press),
    ):
        kinds = kinds or [("", table.select(pl.selectors.numeric()).columns)]
        rows = []
        for known in splits(table, 1):
            old, new = (table.filter(own).cast({pl.Int64: pl.Float64}) for own in (known, ~known))
            for kind, columns in kinds:
                typed = with_slips(new, columns)
                flags = placed(old, typed)[1]["flag"].is_in(["outlier", "odd_value"]).fill_null(False)
                wrong = typed.select(
                    IMPOSSIBLE.fill_null(False) if table is brews else pl.repeat(False, pl.len())
                )
                found = {
                    "flagged": flags,
                    "wrong": wrong.to_series(),
                    "score": slip_scores(old, typed, columns),
                }
                rows.append(
                    pl.DataFrame(found).with_columns(
                        kind=pl.lit(kind), slip=pl.int_range(pl.len()) >= len(new)
                    )
                )
        for (kind,), own in pl.concat(rows).group_by("kind", maintain_order=True):
            sound, slipped = own.filter(slip=False), own.filter(slip=True)
            yield {
                "table": f"{name}: {kind}" if kind else name,
                "slips flagged": round(slipped["flagged"].mean(), 3),
                "unseen flagged": round(sound["flagged"].mean(), 3),
                "sound flagged": round(sound.filter(wrong=False)["flagged"].mean(), 3),
                "classifier, slips flagged": round(
                    (slipped["score"] > sound["score"].quantile(0.95)).mean(), 3
                ),
            }
