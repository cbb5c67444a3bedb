import json
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grouptech import InputError, select_features
from grouptech.algorithms.feature_selection.clustering import Method
from grouptech.examples import shop_signals

CASES = Path(__file__).parents[2] / "cases" / "select"


def select(table, **options):
    return select_features(table, **{"target": "hours", **options})


def test_the_document_names_one_sensor_for_each_cause_strongest_first(echoes):
    document = json.loads(json.dumps(select(echoes()).to_dict(), allow_nan=False))
    assert [name[0] for name in document["selected"]] == list("abcde")
    # Noise of deviation 1 has a mean size of 0.8, and the sensors add a little.
    assert 0.75 < document["metrics"]["mae"] < 0.9
    assert document["metrics"]["median_mae"] == pytest.approx(0.8 * 151**0.5, rel=0.1)


def test_what_each_signal_adds_equals_the_gain_in_r_squared(echoes):
    table = echoes()
    chosen, hours = select(table, features=5).tables["chosen"], table["hours"].to_numpy()
    for count in range(1, 6):
        inputs = np.column_stack([np.ones(len(table)), table[chosen["signal"][:count].to_list()].to_numpy()])
        unexplained = np.linalg.lstsq(inputs, hours)[1][0] / len(table) / hours.var()
        assert chosen["adds"][:count].sum() == pytest.approx(1 - unexplained, abs=0.01)
    assert chosen["effect"][0] == ("rises" if int(chosen["signal"][0][-1]) % 2 == 0 else "falls")


def test_each_dropped_sensor_is_told_what_stands_in_for_it(echoes):
    signals = select(echoes(), features=5).tables["signals"].filter(~pl.col("signal").str.starts_with("idle"))
    assert (signals["signal"].str.head(1) == signals["nearest"].str.head(1)).all()
    assert signals["correlation"].min() > 0.99


def test_noise_is_called_noise(echoes):
    result = select(echoes().with_columns(hours=np.random.default_rng(9).normal(size=600)))
    assert "do not predict" in result.headline


def test_compare_scores_every_method(echoes):
    table = select(echoes(300), features=5, compare=True).tables["comparison"]
    scores = {row["method"]: row for row in table.iter_rows(named=True)}
    assert list(scores) == list(get_args(Method))
    assert table.null_count().sum_horizontal().item() == 0
    # The target deviates by 12, and its noise by 1.
    assert 0.7 < scores["stepwise"]["mae"] < scores["stepwise"]["rmse"] < 2
    assert scores["stepwise"]["silhouette"] > 0.5


def test_a_giveaway_is_named_and_can_be_ignored(echoes):
    table = echoes().with_columns(minutes=pl.col("hours") * 60)
    assert any('ignore="minutes"' in note for note in select(table).notes)
    assert "minutes" not in select(table, ignore="Minutes").data["selected"]


def test_a_messy_file_gives_the_clean_choice(echoes, tmp_path):
    table = echoes().select(pl.all().round(2))
    messy = table.with_columns(
        pl.col("a_0").cast(str) + " °C", plant=pl.lit("北方机械总厂装配车间")
    ).with_row_index("No.", 1)
    text = messy.write_csv(separator=";").replace(".", ",")
    (tmp_path / "messy.csv").write_bytes(f"Shop signals\r\n\r\n{text}".encode("gb18030"))
    result = select(tmp_path / "messy.csv", target=" HOURS")
    assert result.data["selected"] == select(table).data["selected"]
    assert result.tables["signals"]["type"][-2:].sort().to_list() == ["constant", "identifier"]
    assert result.inputs[0]["unread_columns"] == ["No,", "plant"]


def test_rows_without_a_target_are_left_out_and_counted(echoes):
    table = echoes()
    result = select(pl.concat([table, table.head(7).with_columns(hours=None)], how="vertical_relaxed"))
    assert result.metrics == select(table).metrics
    assert (result.inputs[0]["rows_used"], result.inputs[0]["left_out"][0]["rows"]) == (600, 7)
    assert '7 rows have no "hours", and were left out.' in result.notes


def test_yes_and_no_can_be_the_target(echoes):
    table = echoes().with_columns(
        hours=pl.when(pl.col("c_0") > 10).then(pl.lit("late")).otherwise(pl.lit("ok"))
    )
    result = select(table, features=1)
    assert result.data["selected"][0][0] == "c"
    assert '"hours" was read as numbers: late = 0, ok = 1.' in result.notes


def test_asking_for_too_many_keeps_all_and_says_so(echoes):
    result = select(echoes(12), features=500)
    assert len(result.data["selected"]) == 40
    assert any("only 40" in note for note in result.notes)


@pytest.mark.parametrize("compare", [False, True])
def test_a_signal_that_moves_in_one_row_only_gets_an_answer(compare):
    result = select(pl.DataFrame({"alarm": [1] + [0] * 11, "hours": np.arange(12.0) ** 2}), compare=compare)
    assert result.data["selected"] == ["alarm"]
    assert 0 < result.metrics["mae"] < 121


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.rename({"hours": "days"}), 'no column "hours"'),
        (lambda table: table.head(1), "at least 10 rows"),
        (lambda table: table.clear(), "no rows"),
        (lambda table: table.with_columns(hours=3), "same in every row"),
        (lambda table: table.with_columns(hours=None), "must hold numbers"),
        (
            lambda table: table.with_columns(hours=pl.Series(["red", "green", "blue"] * 10)),
            "several names: blue, green, red",
        ),
        (lambda table: table.select("hours", plant=1), "no column besides"),
    ],
)
def test_unusable_tables_get_a_message(echoes, spoil, message):
    with pytest.raises(InputError, match=message):
        select(spoil(echoes(30)))


def test_the_demo_beats_the_median_by_far_and_saves_its_reports(tmp_path):
    (example,) = shop_signals.write_inputs(tmp_path)
    result = select_features(**example.arguments)
    assert result.metrics["mae"] < 0.5 * result.metrics["median_mae"]
    for ending in ("html", "xlsx", "csv"):
        result.save(tmp_path / f"select.{ending}")
    assert pl.read_csv(tmp_path / "select.csv")[:, 1].to_list() == result.data["selected"]


def noise(rows=600, columns=10, seed=0):
    return pl.DataFrame(
        np.random.default_rng(seed).normal(size=(rows, columns)), [f"s{n}" for n in range(columns)]
    )


def test_a_rare_yes_is_predicted_although_always_saying_no_errs_less():
    result = select_features(CASES / "signals-rare-yes.csv", target="Late")
    assert sorted(result.selected) == ["S03", "S11"]
    assert result.headline.startswith('To predict "Late"') and 'of all "yes"' in result.headline
    assert result.metrics["concordance"] > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_yes_that_falls_at_random_is_not_predicted(seed):
    late = np.random.default_rng(seed + 10).random(600) < 0.1
    assert "do not predict" in select(noise(seed=seed).with_columns(hours=late)).headline


def test_a_target_that_is_mostly_zero_is_predicted():
    table = noise(1500).with_columns(hours=(pl.col("s0") + pl.col("s1") - 2).clip(0))
    result = select(table)
    assert sorted(result.selected) == ["s0", "s1"] and "do not" not in result.headline


def test_the_inputs_of_an_exclusive_or_are_found():
    result = select(CASES / "signals-xor.csv")
    assert sorted(result.tables["chosen"].select("signal", "acts_with").rows()) == [
        ("s0", "s1"),
        ("s1", "s0"),
    ]
    assert result.metrics["mae"] == pytest.approx(0.8, abs=0.1)


def test_a_pair_of_names_is_found_beside_a_plain_effect():
    machine, steel = np.random.default_rng(1).integers(5, size=(2, 600))
    table = noise(columns=60).with_columns(
        machine=np.array(list("ABCDE"))[machine],
        steel=np.array(list("VWXYZ"))[steel],
        hours=pl.Series((machine + steel) % 5 * 3) + 5 * pl.col("s7"),
    )
    assert sorted(select(table).selected) == ["machine", "s7", "steel"]


@pytest.mark.parametrize("seed", range(4))
def test_no_pair_is_seen_where_effects_only_add_up(seed):
    table = noise(columns=40, seed=seed)
    table = table.with_columns(hours=pl.col("s0") ** 2 + pl.col("s1").exp() + pl.col("s2")).drop("s2")
    assert "acts_with" not in select(table, features=10).tables["chosen"].columns


@pytest.mark.parametrize("as_numbers", [False, True])
def test_a_hundred_part_numbers_are_told_apart(as_numbers):
    table = pl.read_csv(CASES / "signals-100-parts.csv")
    if as_numbers:
        table = table.with_columns(pl.col("part").str.slice(1).cast(int))
    result = select(table)
    assert result.selected == ["part", "load"]
    assert result.metrics["mae"] < 0.6


def test_many_names_that_mean_nothing_are_not_kept():
    names = [f"P{n}" for n in np.random.default_rng(1).integers(200, size=600)]
    table = noise().with_columns(part=pl.Series(names), hours=pl.col("s0") + pl.col("s1")).drop("s1")
    assert select(table).selected == ["s0"]


def test_shuffling_the_rows_changes_nothing():
    table = shop_signals.shop_signals(400, parts=3, interval=12)
    first, second = (
        select(rows, target="hours left") for rows in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    assert first.selected == second.selected
    assert first.metrics == pytest.approx(second.metrics)


def test_signals_that_are_named_like_lot_numbers_are_kept():
    result = select_features(CASES / "signals-named.csv", target="Hours")
    assert result.selected == ["Furnace charge", "Pieces in lot", "# jobs in queue", "S1"]


WORDS = [
    "batch",
    "lot",
    "charge",
    "serial",
    "no",
    "id",
    "code",
    "#",
    "date",
    "order",
    "total",
    "批号",
    "编号",
    "日期",
]


@settings(max_examples=25)
@given(st.integers(0, 4), st.lists(st.sampled_from([*WORDS, "queue", "oven"]), min_size=1, max_size=3))
def test_renaming_a_signal_leaves_the_answer_alone(column, words):
    table = pl.read_csv(CASES / "signals-named.csv")
    renamed = {table.columns[column]: " ".join(words)}
    expected = [renamed.get(name, name) for name in table.columns[:4]]
    assert select(table.rename(renamed)).selected == expected


def test_a_number_that_counts_the_rows_is_a_signal_only_if_the_target_drifts_with_it():
    def read_as(table):
        return select(table.with_row_index("n", 1)).signals.filter(signal="n")["type"].item()

    table = noise().rename({"s0": "hours"})
    assert read_as(table) == read_as(table.sort("hours")) == "identifier"
    assert read_as(table.with_columns(pl.col("hours") + np.arange(600) / 100)) == "numeric"


def test_lot_numbers_are_set_aside_and_asked_about_if_they_seem_to_predict():
    lots = np.arange(600) // 10
    table = (
        noise().with_columns(pl.Series("Lot no", 24_000 + lots), hours=pl.col("s0") + pl.col("s1")).drop("s1")
    )
    assert select(table).signals.filter(signal="Lot no")["type"].item() == "identifier"
    table = table.with_columns(pl.col("hours") + np.random.default_rng(2).normal(0, 3, 60)[lots])
    with pytest.raises(InputError, match="come again") as asked:
        select(table)
    once, again = (select(table, **choice.options).selected for choice in asked.value.choices)
    assert "Lot no" not in once and again[0] == "Lot no"


def test_lots_that_never_come_again_are_held_out_whole():
    rng, lots = np.random.default_rng(3), np.arange(1000) // 25
    properties = {f"property {n}": rng.normal(size=40)[lots] for n in range(5)}
    hours = 10 * rng.normal(size=40)[lots] + rng.normal(size=1000)
    table = noise(1000, 20).with_columns(
        **properties, Lot=pl.Series([f"L{lot}" for lot in lots]), hours=hours
    )
    assert "do not predict" in select(table, ignore="Lot").headline
    table = table.with_columns(pl.col("hours") / 10 + 10 * pl.col("property 2"))
    assert select(table, ignore="Lot").headline.startswith('To predict "hours", keep 1 signal')


@pytest.mark.parametrize("seed", range(3))
def test_signals_that_only_drift_like_the_target_do_not_predict_it(seed):
    walks = noise(1000, 16, seed).select(pl.all().cum_sum()).rename({"s15": "hours"})
    assert "do not predict" in select(walks).headline
    result = select(walks.with_columns(hours=pl.col("s3") + np.random.default_rng(9).normal(size=1000)))
    assert result.selected[0] == "s3" and "do not" not in result.headline


def test_a_signal_that_gives_a_yes_away_is_named():
    table = (
        noise()
        .with_columns(hours=pl.col("s0") > 1.2)
        .with_columns(rework=pl.col("hours") * pl.col("s1").exp())
    )
    assert any('"rework" is nearly a copy' in note for note in select(table).notes)


def two_causes(rows=600):
    rng = np.random.default_rng(3)
    table = pl.DataFrame(rng.normal(size=(rows, 12)), list("abcdefghijkl"))
    return table.with_columns(hours=20 + 2 * pl.col("a") - pl.col("d") + rng.normal(0, 0.5, rows))


def test_wild_targets_and_fault_codes_do_not_hide_the_signals():
    table = two_causes()
    table = table.with_columns(
        table["hours"].scatter([5, 300], 9999), table["a"].scatter(range(0, 600, 40), -9999)
    )
    found = select(table)
    assert found.to_dict()["selected"] == ["a", "d"]
    assert found.metrics["mae"] == pytest.approx(0.8 * 0.5, rel=0.2)
    assert found.inputs[0]["left_out"][0]["row_numbers"] == [6, 301]


@pytest.mark.parametrize("target", [(2 * pl.col("a")).exp(), (pl.col("a") - 2).clip(0)])
def test_a_long_tail_or_a_rare_event_is_not_wild(target):
    assert select(two_causes().with_columns(hours=target)).inputs[0]["rows_used"] == 600


@pytest.mark.parametrize("orders", [12, 24])
def test_snapshots_of_a_few_orders_are_not_learnt_by_heart(orders):
    rng = np.random.default_rng(orders)
    order, progress = np.arange(960) % orders, rng.random(960)
    table = pl.DataFrame(rng.normal(size=(orders, 40))[order] + rng.normal(0, 0.1, (960, 40)))
    luck = rng.normal(0, 2, orders)
    table = table.with_columns(progress=progress, hours=10 * progress + luck[order])
    found = select(table)
    assert len(found.to_dict()["selected"]) <= 3
    assert found.metrics["mae"] > 0.7 * np.abs(luck - np.median(luck)).mean()
    # Products come again, so what each of them adds may be learnt.
    products = table.with_columns(product=pl.Series([f"P{number}" for number in order]))
    assert select(products).metrics["mae"] < 0.8 * found.metrics["mae"]


@pytest.mark.parametrize("values", [("NOK", "OK"), ("reject", "good"), (None, 0)])
def test_a_rare_outcome_keeps_all_its_causes_and_gives_their_direction(values):
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(4000, 15))
    happens = rng.logistic(size=4000) < -6 + signals[:, :3] @ [1.4, -1.2, 1.0]
    outcome = np.where(happens, values[0] or rng.integers(1, 4, 4000), values[1])
    found = select(pl.DataFrame(signals, [*"abcdefghijklmno"]).with_columns(hours=outcome))
    effects = dict(found.tables["chosen"].select("signal", "effect").rows())
    assert effects == {"a": "rises", "b": "falls", "c": "rises"}
    if values[0]:
        assert found.labels["effect"].title == f'The chance of "{values[0]}"'
        assert found.metrics["caught"] > 8 * found.metrics["caught_by_chance"] == 8 * happens.mean()
