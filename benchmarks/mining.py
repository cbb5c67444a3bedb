"""Frequent itemsets and rules, beside mlxtend, efficient-apriori and pyfim."""

import gzip
from functools import partial

import polars as pl

from benchmarks.harness import benchmark, data, measured, peer, raced
from grouptech import mine_rules

CONFIDENCE = 0.9


def baskets_of(name):
    with gzip.open(data(f"reuse/itemsets/{name}.dat.gz"), "rt", encoding="ascii") as lines:
        return [[int(item) for item in line.split()] for line in lines]


def table_of(baskets):
    return pl.DataFrame({"transaction": range(len(baskets)), "item": baskets}).explode("item")


def cases(file):
    for (name,), rows in pl.read_csv(data(f"reuse/itemsets/{file}")).group_by("dataset", maintain_order=True):
        baskets = baskets_of(name)
        table = table_of(baskets)
        for row in rows.iter_rows(named=True):
            yield row, baskets, table


def ours(table, support):
    return partial(mine_rules, table, min_support=support, min_confidence=CONFIDENCE)


def mlxtend_rules(baskets, support):
    patterns, encoder = peer("mlxtend.frequent_patterns"), peer("mlxtend.preprocessing").TransactionEncoder()
    frame = peer("pandas").DataFrame.sparse.from_spmatrix(encoder.fit_transform(baskets, sparse=True))
    found = patterns.fpgrowth(frame, min_support=support)
    return patterns.association_rules(found, min_threshold=CONFIDENCE, return_metrics=["confidence", "lift"])


@benchmark
def against_pyfim():
    """Rule mining beside pyfim.

    Each program starts from transactions in memory, named by numbers and then by text, and ends with every
    single-consequent rule of confidence 0.9 or more. pyfim, which is written in C, has the best time of its Eclat
    and FP-growth.
    """
    fim = peer("fim")
    for row, baskets, table in cases("counts.csv"):
        settings = {"target": "r", "supp": -row["min_count"], "conf": 100 * CONFIDENCE, "zmin": 2}
        figures = {}
        texts = [[str(item) for item in basket] for basket in baskets]
        for names, frame, lists in (("numbers", table, baskets), ("text", table.cast(pl.String), texts)):
            (result, seconds), *peers = raced(
                ours(frame, row["min_support"]),
                *(
                    partial(way, lists, report="scl", mode="o", **settings)
                    for way in (fim.eclat, fim.fpgrowth)
                ),
            )
            best = min(spent for _rules, spent in peers)
            figures |= {f"pyfim s, {names}": best, f"times as fast, {names}": best / seconds}
        yield {
            "data": row["dataset"],
            "support": row["min_support"],
            "equals reference": result.metrics["itemsets"] == row["frequent_itemsets"],
            "rules": result.metrics["rules"],
            **figures,
        }


@benchmark(slow=True)
def against_python_peers():
    """Rule mining beside mlxtend and efficient-apriori.

    Both peers also list the rules with several consequents. mlxtend uses FP-growth on a sparse frame.
    """
    apriori = peer("efficient_apriori").apriori
    for row, baskets, table in cases("rule_counts.csv"):
        support = row["min_support"]
        (result, seconds), (_named, as_text), (_frame, mlxtend), (_rules, efficient) = raced(
            ours(table, support),
            ours(table.cast(pl.String), support),
            partial(mlxtend_rules, baskets, support),
            partial(apriori, baskets, support, CONFIDENCE, max_length=99),
        )
        peers = {"mlxtend s": mlxtend, "efficient-apriori s": efficient}
        yield {
            "data": row["dataset"],
            "support": support,
            "rules": result.metrics["rules"],
            "equals reference": result.metrics["rules"] == row["single_consequent_rules"],
            "grouptech s": seconds,
            **peers,
            "times as fast": min(peers.values()) / seconds,
            "grouptech s, names as text": as_text,
        }


@benchmark
def scale():
    """Rule mining on a million transactions.

    T10I4D100K ten times over, at a support of 0.1%, in a new process, with start-up and reading.
    """
    baskets_of("T10I4D100K")
    for copies in (1, 10):
        seconds, peak = measured(
            "from benchmarks.mining import *; table = table_of(baskets_of('T10I4D100K'));"
            f"parts = [table.with_columns(pl.col('transaction') + 100_000 * k) for k in range({copies})];"
            "mine_rules(pl.concat(parts), min_support=0.001, min_confidence=CONFIDENCE)"
        )
        yield {"transactions": 100_000 * copies, "s": seconds, "peak MB": peak}
