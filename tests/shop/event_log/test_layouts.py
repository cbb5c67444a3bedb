from datetime import datetime, timedelta

import polars as pl
import pytest

from grouptech import InputError
from grouptech.shop.event_log import read_event_log

RUNS = ["order", "operation", "start", "end"]


def as_events(log, start, end):
    rows = [
        log.select("Order", "Operation", Time=moment, Booking=pl.lit(word))
        for moment, word in (("Start", start), ("End", end))
    ]
    return pl.concat(rows).sort("Time")


@pytest.mark.parametrize(
    "words", [("Log on", "Log off"), ("AG anmelden", "AG abmelden"), ("开始加工", "结束加工")]
)
def test_a_terminals_words_pair_starts_with_ends(shop_log, words):
    frame = read_event_log(as_events(shop_log, *words)).frame
    assert sorted(frame.select(RUNS).rows()) == sorted(shop_log.drop("Machine").rows())


def test_unknown_words_that_open_and_close_each_operation_are_asked_about(shop_log, open_orders):
    events = as_events(shop_log, "B10", "B20")
    answers = ["B10=open", "B20=finished"]
    for given, answer in enumerate(answers):
        with pytest.raises(InputError) as asked:
            open_orders(events, status=answers[:given])
        assert asked.value.choices[0].options == {"status": answer}
    assert open_orders(events, status=answers) == {"A", "B"}


def test_shifts_that_fall_anyhow_open_and_close_nothing(shop_log):
    events = as_events(shop_log, "", "").with_columns(Booking=pl.format("S{}", pl.int_range(pl.len()) % 3))
    assert read_event_log(events).frame["start"].count() == 0


@pytest.mark.parametrize("beside", [{}, {"Status": pl.lit("Done")}])
@pytest.mark.parametrize(
    ("header", "good", "void"), [("审批状态", "通过", "已作废"), ("Doc", "Approved", "Voided")]
)
def test_any_column_may_void_a_report(shop_log, open_orders, beside, header, good, void):
    last = (pl.col("Order") == "W11") & (pl.col("Operation") == "Pack")
    log = shop_log.with_columns(
        pl.when(last).then(pl.lit(void)).otherwise(pl.lit(good)).alias(header), **beside
    )
    assert open_orders(log) == {"A", "B", "W11"}


def test_a_remark_voids_nothing(shop_log):
    log = shop_log.with_columns(
        Remark=pl.Series(["cancelled", "burr"]).extend_constant(None, shop_log.height - 2)
    )
    assert read_event_log(log).frame.height == shop_log.height


def test_the_values_tell_an_orders_status(shop_log, open_orders):
    orders = pl.DataFrame({"Order": ["A", "B", "W1"], "Stand": ["offen", "erledigt", "erledigt"]})
    assert open_orders(shop_log, orders=orders) == {"A"}


@pytest.mark.parametrize(
    "clocks", ["7.75,22.5,1.25", "07:45,22:30,01:15", "27900,81000,4500", "0.3229167,0.9375,0.0520833"]
)
def test_times_of_day_may_be_numbers(written, clocks):
    early, late, night = clocks.split(",")
    rows = f"1,Saw,2026-03-02,{early},{late}//1,Mill,2026-03-02,{late},{night}//2,Saw,2026-03-03,{early},"
    frame = read_event_log(written(f"Job,Op,Clock in date,Clock in time,Clock out time//{rows}")).frame
    assert frame["start"][0] == datetime(2026, 3, 2, 7, 45)
    assert frame["end"].to_list() == [datetime(2026, 3, 2, 22, 30), datetime(2026, 3, 3, 1, 15), None]


def test_hundredths_that_never_pass_59_are_minutes(written):
    rows = "".join(f"//{minute},Saw,2026-03-02,7.{minute:02},8.{minute:02}" for minute in range(0, 60, 4))
    frame = read_event_log(written(f"Job,Op,Date,Start time,End time{rows}")).frame
    assert frame["end"][-1] == datetime(2026, 3, 2, 8, 56)


@pytest.mark.parametrize(
    "names", [("{} start", "{} finish"), ("Start {}", "End {}"), ("{}开始时间", "{}完成时间"), (None, "{}")]
)
def test_a_tracker_has_columns_for_each_operation(shop_log, open_orders, names):
    tracker = shop_log.group_by("Order", maintain_order=True).agg(
        pl.col(moment).filter(pl.col("Operation") == operation).first().alias(name.format(operation))
        for operation in ("Saw", "Turn", "Pack")
        for moment, name in zip(("Start", "End"), names, strict=True)
        if name
    )
    tracker = tracker.with_columns(Due=datetime(2026, 4, 1), Created=datetime(2026, 3, 1))
    tracker = pl.concat([tracker, pl.DataFrame({"Order": ["C"]})], how="diagonal")
    frame = read_event_log(tracker).frame.drop_nulls("end")
    assert frame.select("order", "operation", "end").rows() == shop_log.drop("Machine", "Start").rows()
    assert open_orders(tracker) == {"A", "B", "C"}


def test_planned_and_actual_dates_are_no_operations(shop_log):
    orders = shop_log.unique("Order").select(
        "Order",
        *(
            pl.col(end).alias(f"{kind} {end}")
            for kind in ("Planned", "Actual", "Basic")
            for end in ("Start", "End")
        ),
    )
    with pytest.raises(InputError, match="operation"):
        read_event_log(orders)


def test_a_heading_names_the_order_of_the_rows_below(written):
    block = "Job: {},Part: P1,//Operation,Start,End//Saw,2026-03-02 08:00,2026-03-02 09:00"
    frame = read_event_log(written(f"{block.format(7)}////{block.format(8)}")).frame
    assert frame.select("order", "part").rows() == [("7", "P1"), ("8", "P1")]
    assert (frame["end"] - frame["start"] == timedelta(hours=1)).all()


@pytest.mark.parametrize(("header", "hour"), [("Ende Uhrzeit", 9), ("Laufzeit", 0)])
def test_a_time_of_day_beside_a_bare_date_completes_it(written, header, hour):
    frame = read_event_log(written(f"Auftrag;AG;Ende Datum;{header}//1;10;02.03.2026;09:00")).frame
    assert frame["end"][0] == datetime(2026, 3, 2, hour)
