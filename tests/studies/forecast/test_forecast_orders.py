import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import grouptech as gt
from grouptech.core.errors import InputError
from grouptech.examples.shop_log import Ways


def error(result, truth):
    both = result.tables["orders"].join(truth, on="order")
    return (both["remaining_hours"] - both["actual"]).abs().mean()


def test_every_open_order_gets_an_ordered_range(shop, trained):
    document = json.loads(json.dumps(trained.result.to_dict(), allow_nan=False))
    assert {row["order"] for row in document["orders"]} == set(shop.truth["order"])
    for row in document["orders"]:
        assert 0 < row["low_hours"] <= row["remaining_hours"] <= row["high_hours"]
        finish = shop.moment + timedelta(seconds=round(row["remaining_hours"] * 3600))
        assert row["finish"] == finish.isoformat()
        assert row["reasons"]


def test_routings_beat_the_usual_time_by_far(shop, trained):
    simple = gt.forecast_orders(**shop.inputs, method="median")
    assert error(trained.result, shop.truth) < 0.35 * error(simple, shop.truth)
    assert trained.result.data["weights"]["replay"] > 0.7


def test_nothing_after_as_of_is_used(shop, trained):
    later = shop.inputs | {"log": shop.records.log}
    assert shop.records.log.height > shop.known.log.height + 400
    result = gt.forecast_orders(**later, jobs=1)
    for name, table in trained.result.tables.items():
        assert_frame_equal(result.tables[name], table, check_exact=True)


def test_row_order_does_not_matter(shop, trained):
    shuffled = {
        name: shop.inputs[name].sample(fraction=1, shuffle=True, seed=1) for name in ("log", "orders")
    }
    result = gt.forecast_orders(**shop.inputs | shuffled, model=trained.path)
    assert_frame_equal(result.tables["orders"], trained.result.tables["orders"])


def test_reported_errors_equal_a_plain_recomputation(shop, trained):
    sheet, metrics = trained.result.tables["backtest_orders"], trained.result.metrics
    cases = sheet.join(shop.records.orders.filter(pl.col("finish") <= shop.moment), on="order")
    actual = (cases["finish"] - cases["moment"]).dt.total_seconds() / 3600
    assert cases["actual_hours"].to_numpy() == pytest.approx(actual.to_numpy(), abs=1e-3)
    for metric, column in (("mae_hours", "forecast_hours"), ("median_mae_hours", "plain_hours")):
        assert metrics[metric] == pytest.approx((cases[column] - actual).abs().mean(), abs=1e-3)
    assert metrics["rmse_hours"] == pytest.approx(
        ((cases["forecast_hours"] - actual) ** 2).mean() ** 0.5, abs=1e-3
    )
    assert (
        metrics["unjudged_forecasts"] == sheet.height - cases.height == sheet["actual_hours"].null_count() > 0
    )
    assert 0.6 < trained.result.metrics["coverage"] < 0.95


def test_orders_at_risk_come_first(shop, trained):
    orders = trained.result.tables["orders"]
    assert orders["late_chance"].is_sorted(descending=True)
    clear = orders.filter(pl.col("late_chance") != 0.5)
    assert (clear["late_chance"] > 0.5).equals(clear["finish"] > clear["due"])
    assert trained.result.metrics["late_orders"] == (orders["late_chance"] >= 0.5).sum()


def test_the_machines_table_counts_what_the_simulation_held(shop, trained):
    log, now = shop.records.log.sort("order", "start"), shop.moment
    released = shop.records.orders.select("order", "release")
    log = log.join(released, on="order").with_columns(
        ready=pl.col("end").shift().over("order").fill_null(pl.col("release"))
    )
    for row in trained.result.tables["machines"].iter_rows(named=True):
        here = log.filter(operation=row["machine"])
        assert row["running"] == here.filter(pl.col("start") <= now, pl.col("end") > now).height
        waiting = here.filter(pl.col("ready") <= now, pl.col("start") > now)
        assert row["in_buffer"] + row["in_transport"] == waiting.height
        window = [pl.col(edge).clip(now - timedelta(weeks=4), now) for edge in ("start", "end")]
        busy = here.select(((window[1] - window[0]) / pl.duration(weeks=4)).sum()).item() / row["copies"]
        assert row["utilisation"] == pytest.approx(busy, abs=0.06)


def test_a_saved_model_gives_the_same_report(shop, trained):
    result = gt.forecast_orders(**shop.inputs, model=trained.path)
    assert result.to_dict()["orders"] == trained.result.to_dict()["orders"]
    assert result.metrics == trained.result.metrics


def test_a_saved_model_serves_a_log_of_open_orders_only(shop, trained):
    rows = shop.known.log.join(shop.truth, on="order", how="semi")
    listed = shop.known.orders.join(shop.truth, on="order", how="semi")
    result = gt.forecast_orders(**shop.inputs | {"log": rows, "orders": listed}, model=trained.path)
    assert set(result.tables["orders"]["order"]) == set(shop.truth["order"])
    assert error(result, shop.truth) < 0.3 * shop.truth["actual"].mean()


def test_an_export_of_the_last_weeks_does_nearly_as_well(shop, trained):
    cut = shop.moment - timedelta(days=14)
    rows = shop.known.log.filter((pl.col("end") > cut).fill_null(True))
    listed = shop.records.orders.filter(pl.col("finish") > cut, pl.col("release") <= shop.moment).drop(
        "finish"
    )
    result = gt.forecast_orders(**shop.inputs | {"log": rows, "orders": listed}, model=trained.path)
    assert error(result, shop.truth) < error(trained.result, shop.truth) + 0.05 * shop.truth["actual"].mean()


def test_a_long_log_is_cut_to_its_recent_part_and_loses_no_open_order(shop, trained, monkeypatch):
    monkeypatch.setattr("grouptech.studies.forecast.inputs.history._ENOUGH_RUNS", 100)
    monkeypatch.setattr("grouptech.studies.forecast.inputs.history._MOST_RUNS", 300)
    result = gt.forecast_orders(**shop.inputs, model=trained.path)
    assert set(result.tables["orders"]["order"]) == set(shop.truth["order"])
    assert (
        0
        < abs(error(result, shop.truth) - error(trained.result, shop.truth))
        < 0.05 * shop.truth["actual"].mean()
    )


def test_the_kept_model_sample_opens(log_of):
    """It was trained on orders that are packed 30 hours after they are sawn."""
    result = gt.forecast_orders(
        log_of([("A", "Saw", None, 0)]), model=Path(__file__).parent / "version1.model"
    )
    assert result.tables["orders"]["remaining_hours"][0] == pytest.approx(30, abs=3)


def test_a_version_1_model_can_be_saved_again(log_of, tmp_path):
    log = log_of([("A", "Saw", None, 0)])
    first = gt.forecast_orders(
        log, model=Path(__file__).parent / "version1.model", save=tmp_path / "new.model"
    )
    assert gt.forecast_orders(log, model=tmp_path / "new.model").to_dict() == first.to_dict()


def test_a_truncated_model_is_refused(shop, trained, tmp_path):
    (tmp_path / "cut.model").write_bytes(trained.path.read_bytes()[:-500])
    with pytest.raises(InputError, match="damaged"):
        gt.forecast_orders(**shop.inputs, model=tmp_path / "cut.model")


def test_the_papers_network_learns_and_is_saved(shop, tmp_path):
    result = gt.forecast_orders(**shop.inputs, method="som-fwfcm-ann", save=tmp_path / "net.model")
    training = result.charts[-1].series[0].y
    assert training[-1] < 0.8 * training[0]
    assert result.metrics["mae_hours"] < result.metrics["median_mae_hours"]
    again = gt.forecast_orders(**shop.inputs, model=tmp_path / "net.model")
    assert_frame_equal(again.tables["orders"], result.tables["orders"])


@pytest.mark.parametrize(
    ("ways", "hidden", "words"),
    [
        ({}, [], "first in"),
        ({"rush": 0.3}, [], "by priority"),
        ({"rush": 0.3}, ["rush", "due"], "pass others"),
        ({"rule": "classes"}, ["due"], "pass others"),
        ({"rule": "due"}, [], "due date"),
        ({"rule": "shortest"}, [], "shortest"),
    ],
)
def test_the_queue_rule_is_read_from_the_log(cut_shop, trained, ways, hidden, words):
    shop = cut_shop(Ways(days=120, load=0.95, **ways), day=110)
    result = gt.forecast_orders(
        **shop.inputs | {"orders": shop.known.orders.drop(hidden)}, model=trained.path
    )
    assert any(words in text for text in result.notes if "each queue" in text)


@pytest.mark.parametrize("sign", [1, -1])
def test_numeric_priorities_may_run_either_way(cut_shop, trained, sign):
    shop = cut_shop(Ways(days=120, load=0.95, rush=0.3), day=110)
    listed = shop.known.orders.with_columns(priority=5 + sign * pl.col("rush").cast(int)).drop("rush", "due")
    result = gt.forecast_orders(**shop.inputs | {"orders": listed}, model=trained.path)
    assert any(text.endswith("by priority.") for text in result.notes)


def test_routes_are_learnt_without_routings(shop):
    result = gt.forecast_orders(**shop.inputs | {"routings": None}, method="replay")
    assert error(result, shop.truth) < 0.3 * shop.truth["actual"].mean()


def test_the_report_is_written_in_every_format(trained, tmp_path):
    for ending in ("html", "xlsx", "csv"):
        trained.result.save(tmp_path / f"report.{ending}")
    assert pl.read_csv(tmp_path / "report.csv").height == trained.result.metrics["open_orders"]
    result = trained.result
    shown = [(name, title) for title, table in result.tables.items() for name in (title, *table.columns)]
    shown += [(name, "metrics") for name in result.metrics]
    assert [name for name, within in shown if result.label(name, within).title == name] == []


def test_selecting_features_does_not_load_the_forecast():
    code = (
        "import sys, grouptech; grouptech.select_features; print('grouptech.studies.forecast' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_real_workbook_has_a_true_error_and_true_loads(shared_data):
    result = gt.forecast_orders(shared_data / "forecast/raw/Production_Data.xlsx")
    cases = result.tables["backtest_orders"]
    assert result.metrics["mae_hours"] == pytest.approx(
        (cases["forecast_hours"] - cases["actual_hours"]).abs().mean()
    )
    assert result.metrics["mae_hours"] <= result.metrics["median_mae_hours"]
    turning = result.machines.filter(pl.col("machine").str.contains("Machine [456] - Turning"))
    assert turning["copies"].to_list() == [1, 1, 1]
    assert turning["utilisation"].mean() == pytest.approx(0.68, abs=0.03)


def test_an_order_packed_in_parts_stays_open(shared_data):
    result = gt.forecast_orders(
        shared_data / "forecast/raw/Production_Data.csv", as_of="2012-02-01", method="median"
    )
    assert "Case 199" in result.tables["orders"]["order"]


def test_timestamps_that_excel_cut_down_are_named(shared_data):
    with pytest.raises(InputError, match="a time without its date"):
        gt.forecast_orders(shared_data / "forecast/raw/Production_Data_damaged.csv")
