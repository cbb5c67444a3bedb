from datetime import timedelta

import polars as pl
import pytest

import grouptech as gt


@pytest.fixture(scope="module")
def friday(shop, trained):
    moment = shop.moment + timedelta(days=4)
    known = shop.records.until(moment)
    return shop.inputs | {"log": known.log, "orders": known.orders, "as_of": moment, "model": trained.path}


@pytest.mark.parametrize(("ending", "lang"), [("xlsx", "en"), ("xlsx", "zh"), ("csv", "en"), ("json", "en")])
def test_the_saved_dates_are_scored_against_what_happened(shop, trained, friday, tmp_path, ending, lang):
    monday = gt.forecast_orders(
        **shop.inputs, model=trained.path, lang=lang, expedite=shop.truth["order"][-1]
    )
    monday.save(tmp_path / f"monday.{ending}")
    result = gt.forecast_orders(**friday, previous=tmp_path / f"monday.{ending}")
    now, actual = friday["as_of"], pl.col("actual")
    cases = monday.orders.join(shop.records.orders.select("order", actual="finish"), on="order")
    for row, date in zip(
        result.to_dict()["scorecard"], map(pl.col, ("finish", "latest", "due")), strict=True
    ):
        judged, over = cases.filter((actual <= now) | (date < now)), cases.filter(actual <= now)
        assert row["judged"] == judged.height > 5
        assert row["kept"] == pytest.approx(judged.select((actual <= date).mean()).item())
        assert row["bias_days"] == pytest.approx(
            over.select((actual - date).mean()).item() / timedelta(days=1), abs=1e-3
        )
    late, warned = actual.clip(upper_bound=now) > pl.col("due"), pl.col("finish") > pl.col("due")
    counts = cases.select(missed=(late & ~warned).sum(), false=(~late & warned & (actual <= now)).sum())
    assert result.scorecard.select("missed_lates", "false_alarms").row(0) == counts.row(0)
    assert set(result.orders.filter(change="new")["order"]) == set(result.orders["order"]) - set(
        monday.orders["order"]
    )


def test_a_miss_names_where_it_waited_and_the_erp_is_scored_beside_it(log_of):
    rows = [
        ("A", "Saw", 0, 2),
        ("A", "Mill", 50, 52),
        ("B", "Saw", 2, 4),
        ("B", "Mill", 5, 8),
        ("C", "Saw", 60, 61),
    ]
    log = log_of(rows).with_columns(resource="operation", part=pl.lit("Bar"))
    routings = pl.DataFrame({"part": "Bar", "machine": ["Saw", "Mill"]})
    orders = pl.DataFrame(
        {"order": ["A", "B", "C"], "Due date": "2026-01-06", "Planned finish": "2026-01-07"}
    )
    promised = pl.DataFrame({"order": ["A", "B", "Gone"], "promised": "2026-01-05"})
    result = gt.forecast_orders(log, routings=routings, orders=orders, previous=promised)
    assert result.scorecard.select("dates", "kept", "missed_lates", "false_alarms").rows() == [
        ("forecast", 0.5, 1, 0),
        ("erp", 1.0, 0, 1),
        ("due", 0.5, 1, 0),
    ]
    assert result.tables["misses"].select("order", "waited_at", "waited_days").rows() == [("A", "Mill", 2.0)]
    assert any("not scored: Gone" in text for text in result.notes)


def test_a_file_that_is_no_earlier_forecast_is_refused(shop, trained, friday, tmp_path):
    gt.forecast_orders(**friday).save(tmp_path / "later.csv")
    (tmp_path / "other.json").write_text('{"cells": []}')
    for name, message in {
        "later.csv": "later than this forecast",
        "other.json": "not a forecast's result",
    }.items():
        with pytest.raises(gt.InputError, match=message):
            gt.forecast_orders(**shop.inputs, model=trained.path, previous=tmp_path / name)
