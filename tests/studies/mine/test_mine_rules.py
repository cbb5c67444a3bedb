import gzip
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grouptech import InputError, mine_rules
from grouptech.algorithms.itemsets import frequent as itemsets
from grouptech.algorithms.itemsets.coding import coded
from grouptech.algorithms.itemsets.frequent import find_itemsets


def table_of(baskets):
    rows = [(f"T{number}", item) for number, basket in enumerate(baskets) for item in basket or [None]]
    return pl.DataFrame(rows, schema={"transaction": pl.String, "item": pl.String}, orient="row")


def counts_of(result):
    table = result.tables["itemsets"]
    counts = {frozenset(items): count for items, count in table.select("items", "count").iter_rows()}
    assert len(counts) == table.height
    return counts


def rules_of(result):
    rows = result.tables["rules"].select("if", "then", "support", "confidence", "lift").rows()
    rules = {(frozenset(before), after): pytest.approx(figures) for before, after, *figures in rows}
    assert len(rules) == len(rows)
    return rules


def by_brute_force(baskets, support, confidence, lift, longest):
    total = len(baskets)
    counts = Counter(
        frozenset(subset)
        for basket in map(set, baskets)
        for size in range(1, (longest or len(basket)) + 1)
        for subset in combinations(basket, size)
    )
    frequent = {items: count for items, count in counts.items() if count >= support * total}
    rules = {}
    for items, count in frequent.items():
        for item in items if len(items) > 1 else ():
            sure = Fraction(count, counts[items - {item}])
            gain = sure * total / counts[frozenset([item])]
            if sure >= confidence and gain >= lift:
                rules[items - {item}, item] = [count / total, float(sure), float(gain)]
    return frequent, rules


@settings(max_examples=120)
@given(
    baskets=st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=9), min_size=1, max_size=30).filter(any),
    copies=st.sampled_from([1, 7, 40]),
    support=st.fractions(0, 1, max_denominator=12),
    confidence=st.fractions(0, 1, max_denominator=10),
    lift=st.fractions(0, 2, max_denominator=4),
    longest=st.sampled_from([None, None, 1, 2, 3]),
)
def test_result_equals_brute_force(baskets, copies, support, confidence, lift, longest):
    baskets = baskets * copies
    result = mine_rules(
        table_of(baskets),
        min_support=float(support),
        min_confidence=float(confidence),
        min_lift=float(lift),
        max_length=longest,
    )
    frequent, rules = by_brute_force(baskets, support, confidence, lift, longest)
    assert counts_of(result) == frequent
    assert rules_of(result) == rules
    assert result.tables["rules"]["confidence"].is_sorted(descending=True)
    assert result.tables["itemsets"]["count"].is_sorted(descending=True)


@pytest.fixture
def shopping():
    rng = np.random.default_rng(0)
    return table_of([[f"p{item}" for item in np.flatnonzero(rng.random(12) < 0.6)] for _row in range(300)])


def test_row_order_changes_nothing(shopping):
    shuffled = shopping.sample(fraction=1, shuffle=True, seed=1)
    assert mine_rules(shuffled).to_dict() == mine_rules(shopping).to_dict()


def test_pausing_after_every_step_changes_nothing(shopping, monkeypatch):
    whole = mine_rules(shopping).to_dict()
    monkeypatch.setattr(itemsets, "_STEPS_BETWEEN_CHECKS", 1)
    assert mine_rules(shopping).to_dict() == whole


def test_seven_of_twenty_five_is_frequent_at_28_percent():
    result = mine_rules(table_of([["a", "b"]] * 7 + [["c"]] * 18), min_support=0.28)
    assert counts_of(result)[frozenset("ab")] == 7


def test_item_in_every_transaction_is_kept_at_confidence_one():
    result = mine_rules(table_of([["a", "b"], ["a", "b"], ["a", "c"]]), min_support=0.5, min_confidence=1)
    assert counts_of(result)[frozenset("a")] == 3
    assert rules_of(result) == {(frozenset("b"), "a"): [2 / 3, 1, 1]}


@pytest.mark.parametrize("baskets", [[range(200)], [range(start, start + 18) for start in range(0, 900, 18)]])
def test_support_of_one_transaction_is_refused_naming_the_cap(baskets):
    table = table_of([[f"p{item}" for item in basket] for basket in baskets])
    with pytest.raises(InputError, match="3,000,000 itemsets") as refusal:
        mine_rules(table, min_support=0)
    assert refusal.value.option == "min_support"
    assert mine_rules(table, min_support=0, max_length=2).metrics["rules"] == sum(
        len(basket) * (len(basket) - 1) for basket in baskets
    )


def test_flood_of_rules_is_refused_naming_the_cap(shopping, monkeypatch):
    monkeypatch.setattr(itemsets, "MAX_RULES", 100)
    with pytest.raises(InputError, match="limit of 100 rules"):
        mine_rules(shopping, min_confidence=0)


def test_millions_of_transactions_and_items_need_no_grid():
    # A grid of transactions by items would take 250 GB, even as bits.
    transactions = np.arange(4_000_000) // 2
    items = np.arange(4_000_000) % 1_000_000
    found = find_itemsets(transactions, items, min_count=4)
    assert np.bincount(np.diff(found.starts)).tolist() == [0, 1_000_000, 500_000]
    assert (found.counts == 4).all()


def test_export_with_merged_cells_and_two_spellings(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("订单;物料\n1;Bolt\n;00123\n2;bolt \n;00123\n3;Bolt\n;123\n", encoding="gb18030")
    result = mine_rules(path, min_support=0.6, encoding="gb18030")
    assert counts_of(result) == {
        frozenset(["Bolt"]): 3,
        frozenset(["00123"]): 2,
        frozenset(["Bolt", "00123"]): 2,
    }
    assert "joined" in result.notes[0]


@pytest.mark.parametrize(
    "last", [("T2", " b"), ("t2", "B"), ("Total", "4"), ("transaction", "item"), ("T2", "b")]
)
def test_frame_is_cleaned_like_a_file(tmp_path, last):
    rows = [("T1", "a"), ("T1", "b"), ("T2", "a"), last]
    table = pl.DataFrame(rows, schema=["transaction", "item"], orient="row")
    table.write_csv(tmp_path / "baskets.csv")
    result = mine_rules(table)
    assert counts_of(result) == counts_of(mine_rules(tmp_path / "baskets.csv"))
    assert (result.metrics["transactions"], result.metrics["items"]) == (2, 2)


@pytest.mark.parametrize("distinct", [1, 50, 20_000])
@pytest.mark.parametrize("name", [None, "{}", "零件-{}", "part number {}"])
def test_each_value_has_one_code(distinct, name):
    numbers = np.random.default_rng(0).integers(-1, distinct, 30_000).tolist()
    column = pl.Series([name.format(number) for number in numbers] if name else numbers)[7:]
    codes, values = coded(column)
    assert values.to_list() == list(dict.fromkeys(column))
    assert values.gather(codes).equals(column)


def test_numbers_are_named_as_text():
    table = pl.DataFrame({"transaction": [9, 5, 9, 5], "item": [4711.0, 4711.0, 12.0, 12.0]})
    assert set(rules_of(mine_rules(table))) == {(frozenset(["12"]), "4711"), (frozenset(["4711"]), "12")}


def test_nothing_frequent_is_an_answer():
    result = mine_rules(table_of([["a"], ["b"]]), min_support=1)
    assert result.to_dict()["rules"] == result.to_dict()["tables"]["itemsets"] == []
    assert "No rule" in result.headline


@pytest.mark.parametrize("columns", [([None, "1"], ["a", "b"]), (["1", "2"], [None, None])])
def test_empty_column_is_named(columns):
    with pytest.raises(InputError, match="is empty"):
        mine_rules(pl.DataFrame(columns, schema={"transaction": pl.String, "item": pl.String}, orient="col"))


@pytest.mark.parametrize("name", ["chess", "mushroom", "retail", "T10I4D100K"])
def test_counts_equal_the_reference(shared_data, name):
    folder = shared_data / "reuse" / "itemsets"
    with gzip.open(folder / f"{name}.dat.gz", "rt", encoding="ascii") as lines:
        baskets = [line.split() for line in lines]
    table = pl.DataFrame({"transaction": range(len(baskets)), "item": baskets}).explode("item")
    for row in pl.read_csv(folder / "counts.csv").filter(dataset=name).iter_rows(named=True):
        result = mine_rules(table, min_support=row["min_support"], min_lift=1e9)
        assert result.tables["itemsets"].height == row["frequent_itemsets"]
    for row in pl.read_csv(folder / "rule_counts.csv").filter(dataset=name).iter_rows(named=True):
        result = mine_rules(table, min_support=row["min_support"], min_confidence=row["min_confidence"])
        assert result.tables["rules"].height == row["single_consequent_rules"]
