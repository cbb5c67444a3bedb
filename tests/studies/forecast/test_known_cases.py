"""Small exports that once gave wrong dates, each under every method."""

from datetime import date, datetime
from functools import cache
from pathlib import Path

import polars as pl
import pytest

import grouptech as gt

CASES = Path(__file__).parents[2] / "cases" / "forecast"
SMALL = {"log": "log", "orders": "orders"}
SHOP = {name: f"shop-{name}" for name in ("log", "routings", "orders", "calendar", "downtime")}
LAST_ROW = pl.col("Order").is_last_distinct()

pytestmark = pytest.mark.parametrize(
    "method",
    ["auto", "replay", "hazard", "median", pytest.param("som-fwfcm-ann", marks=pytest.mark.slow)],
    scope="module",
)


def path(name):
    return next(CASES.glob(f"{name}.csv*"))


def table(name):
    return pl.read_csv(path(name), infer_schema=False)


def run(method, holidays=None, **inputs):
    inputs = {name: path(value) if isinstance(value, str) else value for name, value in inputs.items()}
    with pytest.MonkeyPatch.context() as patch:
        # One method alone gives the same dates without its backtest, which takes most of the time.
        if method != "auto":
            patch.setattr("grouptech.studies.forecast.model.fold_moments", lambda _history: [])
        return gt.forecast_orders(method=method, holidays=holidays, **inputs)


@pytest.fixture(scope="module")
def changed(method, tmp_path_factory):
    """The forecast for a shop, and that of the same model with some inputs changed."""

    @cache
    def trained(*inputs):
        model = tmp_path_factory.mktemp("cases") / "shop.model"
        return run(method, **dict(inputs), save=model).orders, model

    def changed(inputs, **changes):
        before, model = trained(*inputs.items())
        after = run(method, **inputs | changes, model=model).orders
        return after.join(before, on="order", how="left", suffix="_before")

    return changed


def needing(machine, orders):
    """The orders that have yet to begin on the machine."""
    parts = table("shop-routings").filter(Machine=machine)["Part"]
    begun = table("shop-log").filter(Operation=machine)["Order"]
    return orders.filter(pl.col("part").is_in(parts.implode()), ~pl.col("order").is_in(begun.implode()))


def test_a_shutdown_holds_up_every_order_that_needs_another_day(changed):
    orders = changed(SMALL, calendar="calendar-shutdown").filter(pl.col("finish_before") > date(2026, 3, 26))
    assert orders.height >= 10
    assert orders["finish"].is_between(datetime(2026, 4, 13), datetime(2026, 4, 23)).all()


def test_a_day_off_never_brings_a_date_forward(changed):
    orders = changed(SMALL, calendar="calendar-days-off")
    assert (orders["finish"].dt.date() >= orders["finish_before"].dt.date()).all()
    assert not orders["finish"].dt.date().is_in([date(2026, 3, 27), date(2026, 4, 3)]).any()


def test_added_saturdays_make_orders_sooner_and_fewer_late(changed):
    orders = changed(SHOP, calendar="shop-calendar-saturdays")
    later = orders["remaining_hours"] - orders["remaining_hours_before"]
    assert later.mean() < -5 and (later > 1).sum() <= 2
    assert orders["late_chance"].sum() < orders["late_chance_before"].sum()


@pytest.mark.parametrize(
    ("log", "calendar", "day"),
    [
        ("cn-log", "cn-calendar", date(2026, 9, 20)),
        ("cn-log-october", "cn-calendar-7-days", date(2026, 10, 8)),
    ],
)
def test_china_works_a_sunday_and_rests_a_whole_week(method, log, calendar, day):
    result = run(method, "CN", log=log, routings="cn-routings", calendar=calendar)
    assert result.orders["finish"].dt.date().to_list() == [day]


def test_a_regular_beat_does_not_hide_the_working_hours(method):
    finishes = run(method, "DE", log="takt-weekdays").orders.sort("order")["finish"]
    for finish, hour in zip(finishes, (10, 15), strict=True):
        assert abs(finish - datetime(2026, 4, 7, hour)).total_seconds() < (
            3000 if method in ("hazard", "som-fwfcm-ann") else 5
        )


def test_no_order_finishes_while_the_only_packing_station_is_down(changed):
    orders = changed(SMALL, downtime="downtime-pack")
    assert orders.height == 11 and orders["earliest"].min() > datetime(2026, 4, 10, 16)
    assert orders["reasons"].list.contains("Pack 1 stops until 2026-04-10 16:00").sum() >= 8


def test_a_repair_date_binds_the_orders_that_need_the_machine(changed):
    down = pl.col("End").is_null() & (pl.col("Machine") == "Spline Mill")
    stops = table("shop-downtime").with_columns(
        End=pl.when(down).then(pl.lit("2026-05-28 06:00:00")).otherwise("End")
    )
    orders = needing("Spline Mill", changed(SHOP, downtime=stops))
    assert orders.height >= 10 and orders["earliest"].min() > datetime(2026, 5, 28, 6)


def test_planned_maintenance_holds_up_the_orders_that_come_to_it(changed):
    stops = table("shop-downtime")
    stops = stops.extend(
        pl.DataFrame(
            [("Gear Hobber", "2026-05-07 06:00:00", "2026-05-14 06:00:00")], stops.schema, orient="row"
        )
    )
    orders = needing("Gear Hobber", changed(SHOP, downtime=stops))
    assert orders.height >= 5 and orders["finish"].min() > datetime(2026, 5, 14, 6)


def test_a_new_part_without_a_routing_and_a_held_order_get_no_date(changed):
    listed = table("shop-orders").with_columns(Status=pl.when(Order="WO-100920").then(pl.lit("On hold")))
    quotes = pl.DataFrame({"Order": ["RFQ-A", "RFQ-B"], "Part": "NEW-999", "Quantity": ["5", "50000"]})
    orders = changed(SHOP, orders=pl.concat([listed, quotes], how="diagonal"))
    undated = orders.filter(pl.col("finish").is_null())
    assert dict(undated.select("order", "state").rows()) == {
        "WO-100920": "on hold",
        "RFQ-A": "no route",
        "RFQ-B": "no route",
    }
    assert undated["remaining_hours"].is_null().all()


def test_orders_that_were_never_closed_are_finished_by_their_last_step(method):
    orders = run(method, log="never-closed-log", orders="never-closed-orders").orders
    expected = pytest.approx({"W118": 3, "W119": 8}, abs=1 if method in ("hazard", "som-fwfcm-ann") else 0.01)
    assert dict(orders.select("order", "remaining_hours").rows()) == expected


def test_dead_orders_are_listed_apart_and_leave_the_live_ones_alone(method, changed):
    log = table("shop-log")
    dead = log["Order"].unique().sort()[:720:30]
    live = changed(SHOP)
    orders = run(method, **SHOP | {"log": log.filter(~(LAST_ROW & pl.col("Order").is_in(dead.implode())))})
    assert sorted(orders.undated["order"]) == dead.to_list()
    assert orders.orders["remaining_hours"].mean() == pytest.approx(live["remaining_hours"].mean(), rel=0.15)


def test_a_queue_that_has_stood_for_four_days_is_flagged_and_takes_days(method):
    result = run(method, log="idle-log")
    assert result.orders["remaining_hours"].max() < 21 * 24
    assert result.orders.filter(order="O970")["stalled"].item()


def test_an_order_beyond_the_horizon_is_late_and_has_no_date(method):
    result = run(method, log="big-log", routings="big-routings", orders="big-orders")
    (big,) = result.orders.to_dicts()
    assert (big["finish"], big["earliest"], big["latest"]) == (None, None, None)
    assert big["late_chance"] > 0.95 and big["remaining_hours"] >= 10_000
    assert "1 of 1 open orders is likely to be late" in result.headline


def test_a_takt_line_is_forecast_exactly_or_the_plain_median_is_named(method):
    result = gt.forecast_orders(path("takt-no-resource"), method=method)
    assert result.metrics["median_mae_hours"] == pytest.approx(0, abs=1e-3)
    assert result.metrics["mae_hours"] < (0.5 if method in ("hazard", "som-fwfcm-ann") else 1e-3)
    assert any("plain median" in text for text in result.notes)
