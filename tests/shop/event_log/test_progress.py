from datetime import datetime

import polars as pl
import pytest

from grouptech import InputError

ORDER = pl.col("Order")


def with_rows(log, *rows):
    """More rows, as order, operation, day of March, start hour, end hour and status."""
    more = [
        (order, name, f"{name} 1", *(day and hour and datetime(2026, 3, day, hour) for hour in hours), status)
        for order, name, day, *hours, status in rows
    ]
    log = log.with_columns(Status=pl.lit("Finished"))
    return pl.concat([log, pl.DataFrame(more, log.schema, orient="row")])


@pytest.mark.parametrize("header", ["Order status", "Status", "工单状态"])
def test_an_orders_status_in_the_log_cancels_and_closes(shop_log, open_orders, header):
    status = ORDER.replace_strict({"A": "Cancelled", "B": "Closed", "W11": "Released"}, default="Closed")
    # W11 has been packed, so it is finished whatever its status.
    assert open_orders(shop_log.with_columns(status.alias(header))) == set()


def test_the_order_status_of_a_real_sized_log(cases, open_orders):
    log, orders = (pl.read_csv(cases.parent / "forecast" / name) for name in ("log.csv", "orders.csv"))
    statuses = dict(orders.select("Order", "Status").rows()) | {"WO-1145": "Cancelled", "WO-1146": "Closed"}
    found = open_orders(log.with_columns(ORDER.replace_strict(statuses).alias("Order status")))
    assert found == open_orders(log) - {"WO-1145", "WO-1146"}
    assert len(found) == 6


@pytest.mark.parametrize("value", ["Completed", "Confirmed", "Active", "Q7", "已审核"])
def test_one_status_on_every_row_is_the_bookings_and_changes_nothing(shop_log, open_orders, value):
    assert open_orders(shop_log.with_columns(Status=pl.lit(value))) == {"A", "B"}


def test_completed_operations_do_not_close_their_order(shop_log, open_orders):
    assert open_orders(with_rows(shop_log, ("C", "Saw", 15, 12, 13, "In progress"))) == {"A", "B", "C"}


def test_rows_that_are_ready_are_only_planned(cases, forecast):
    result = forecast(cases / "odoo-work-orders.csv")
    assert set(result.tables["orders"]["order"]) == {"WH/MO/00012", "WH/MO/00013"}
    assert result.data["as_of"] == datetime(2026, 11, 13, 13)
    assert result.inputs[0]["values"]["Status"] == {"Finished": "finished", "Ready": "not begun"}
    assert [entry["rows"] for entry in result.inputs[0]["left_out"]] == [4]


@pytest.mark.parametrize(
    ("day", "word"), [(20, "Planned"), (20, "Open"), (None, "未开始"), (None, "REL"), (9, "Ready")]
)
def test_an_order_with_only_planned_rows_is_forecast_and_does_not_move_now(shop_log, forecast, day, word):
    planned = [("A", "Turn"), ("B", "Pack"), ("New", "Saw"), ("New", "Pack")]
    result = forecast(with_rows(shop_log, *((*place, day, 8, 9, word) for place in planned)))
    assert set(result.tables["orders"]["order"]) == {"A", "B", "New"}
    assert result.data["as_of"] == shop_log["End"].max()


def test_an_order_with_nothing_planned_is_finished_unless_its_like_go_on(shop_log, open_orders):
    log = with_rows(shop_log, ("B", "Pack", 20, 8, 9, "Ready"), ("Blank", "Saw", 15, 6, 7, "Finished"))
    log = log.with_columns(Part=ORDER.replace_strict({"Blank": "Bar"}, default="Shaft"))
    assert open_orders(log) == {"A", "B"}


def test_the_end_of_an_operation_under_way_is_a_plan(shop_log, forecast):
    result = forecast(with_rows(shop_log, ("B", "Pack", 15, 12, 22, "In Progress")))
    assert set(result.tables["orders"]["order"]) == {"A", "B"}
    assert result.data["as_of"] == datetime(2026, 3, 15, 12)


def test_an_earlier_booking_in_progress_does_not_keep_an_order_open(shop_log, open_orders):
    assert open_orders(with_rows(shop_log, ("W0", "Turn", 2, 9, 10, "In progress"))) == {"A", "B"}


def test_a_cancelled_operation_is_no_work(shop_log, open_orders):
    assert open_orders(with_rows(shop_log, ("B", "Pack", 15, 12, 13, "Cancelled"))) == {"A", "B"}


def test_an_unknown_status_of_an_operation_is_asked_about(shop_log, open_orders):
    log = with_rows(shop_log, ("B", "Pack", 20, 12, 13, "Kitted"))
    with pytest.raises(InputError, match="Kitted"):
        open_orders(log)
    assert open_orders(log, status="Kitted=open") == {"A", "B"}
    assert open_orders(log, status="Kitted=finished") == {"A"}


def test_an_operation_that_is_flagged_as_incomplete_keeps_its_order_open(shop_log, open_orders):
    assert open_orders(shop_log.with_columns(Complete=ORDER != "W11")) == {"A", "B", "W11"}


def test_an_order_without_any_date_has_not_begun_but_a_skipped_operation_reopens_none(shop_log, open_orders):
    log = with_rows(shop_log, ("New", "Saw", None, None, None, None), ("W3", "Wash", None, None, None, None))
    assert open_orders(log.drop("Status")) == {"A", "B", "New"}


def test_operations_without_dates_at_the_end_of_orders_are_still_to_come(shop_log, open_orders):
    begun = [(order, "Saw", 20, 8, 9, None) for order in "CD"]
    to_come = [(order, "Pack", None, None, None, None) for order in "ACD"]
    # B ends where no other order does, but nothing is listed as left for it.
    assert open_orders(with_rows(shop_log, *begun, *to_come).drop("Status")) == {"A", "C", "D"}


def test_an_orders_own_deadline_is_no_end_beside_dates_that_move_on(shop_log, open_orders):
    split = {
        f"{kind} {side}": pl.col(column).dt.to_string(form)
        for column, side in (("Start", "Beginn"), ("End", "Ende"))
        for kind, form in (("Datum", "%d.%m.%Y"), ("Uhrzeit", "%H:%M"))
    }
    log = shop_log.with_columns(
        pl.col("Start", "End") + pl.duration(days=pl.int_range(pl.len()).over("Order"))
    )
    assert open_orders(log.select("Order", "Operation", **split, Endtermin=pl.lit("30.04.2026"))) == {
        "A",
        "B",
    }
