from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

from grouptech import InputError
from grouptech.shop.event_log import read_event_log


def test_sap_confirmations_are_timed_by_their_execution(cases, forecast):
    result = forecast(cases / "sap-coois.csv")
    assert set(result.tables["orders"]["order"]) == {"1012", "1013"}
    assert result.data["as_of"] == datetime(2026, 11, 15, 9)


@pytest.mark.parametrize("lacking", [[], ["STOKZ"], ["RMZHL"]])
def test_a_reversed_confirmation_and_its_reversal_do_not_count(cases, forecast, lacking):
    result = forecast(pl.read_csv(cases / "sap-afru.csv", separator=";", infer_schema=False).drop(lacking))
    assert set(result.tables["orders"]["order"]) == {"1012", "1013"}
    assert result.inputs[0]["rows_used"] == result.inputs[0]["rows"] - 2


@pytest.mark.parametrize(
    ("pieces", "rows"), [([5, -5], []), ([5, -5, 5], [4]), ([5, 5], [2, 3]), ([5, -2], [2, 3])]
)
def test_a_negative_report_takes_back_one_of_the_same_size(written, pieces, rows):
    lines = "".join(f"//7,Saw,2026-03-14 10:00,{count}" for count in pieces)
    frame = read_event_log(written(f"order,operation,end,good qty{lines}//8,Saw,2026-03-14 11:00,5")).frame
    assert frame.filter(order="7")["row"].to_list() == rows


def test_a_chinese_mes_is_read_with_its_statuses(cases, forecast):
    result = forecast(cases / "mes-log.csv", orders=cases / "mes-orders.csv")
    assert result.tables["orders"]["order"].to_list() == ["G3"]
    roles = result.inputs[0]["columns"]
    assert (roles["start"], roles["end"], roles["resource"]) == ("报工开始时间", "报工结束时间", "设备机台")
    assert result.inputs[1]["values"] == {"工单状态": {"已结束": "finished", "执行中": "under way"}}


@pytest.mark.parametrize(
    "text",
    [
        "工单号,工序,计划开始时间,计划结束时间,实际开始时间,实际完成时间"
        "//7,Saw,2026-03-01,2026-03-02,2026-03-14 22:00,2026-03-15 01:00",
        "Job,Op,Clock In Date,Clock In Time,Clock Out Time,Complete//7,Saw,3/14/2026,22:00,1:00,True",
        "Order,Operation,Start,Duration (min)//7,Saw,2026-03-14 22:00,180",
        "Job,Op,Start date,Start time,End date,End time//7,Saw,20260314,2200,20260315,100",
        "生产单号,工序,报工日期,开始时间,结束时间//7,Saw,2026/3/14,22:00,1:00",
        "Order,Activity,Work center,LatstStartDateExecutn,ActStartDateExecution,ActStartTimeExecution,ActFinishDateExecutn,"
        "ActFinishTimeExecutn//7,0010,Saw,01.03.2026,14.03.2026,22:00:00,15.03.2026,01:00:00",
        "ID,Work Order,Operation,Workstation,Expected Start Date,From Time (Time Logs),To Time (Time Logs)"
        "//JC-1,7,Saw,S1,2026-03-01,2026-03-14 22:00:00,2026-03-15 01:00:00",
        "Work Order,Manufacturing Order,Work Center,Start,End,Status//Saw,7,S1,2026-03-14 22:00,2026-03-15 01:00,Done",
    ],
)
def test_actual_times_are_found_beside_planned_ones(written, text):
    assert read_event_log(written(text)).frame.select("order", "start", "end").rows() == [
        ("7", datetime(2026, 3, 14, 22), datetime(2026, 3, 15, 1))
    ]


def test_the_time_logs_of_a_job_card_share_its_fields(written):
    text = (
        "ID,Work Order,Operation,Workstation,Status,From Time (Time Logs),To Time (Time Logs)"
        "//JC-1,7,Saw,S1,Completed,2026-03-14 08:00,2026-03-14 09:00//,,,,,2026-03-14 10:00,2026-03-14 11:00"
        "//JC-2,7,Pack,P1,Open,,"
    )
    assert read_event_log(written(text)).frame.select(
        "operation", "resource", "planned", "status"
    ).rows() == [
        ("Saw", "S1", False, "open"),
        ("Saw", "S1", False, "open"),
        ("Pack", "P1", True, "open"),
    ]


def test_times_of_day_beside_two_dates_ask_which(written):
    with pytest.raises(InputError, match="end=Booked\\+End"):
        read_event_log(written("Order,Operation,Booked,Wanted,End//7,Saw,2026-03-14,2026-03-20,22:00"))


def test_a_traces_own_dates_are_not_its_events(cases):
    frame = read_event_log(cases / "trace-dates.xes").frame
    assert set(frame["end"] - frame["start"]) == {timedelta(hours=1)}


def test_an_orders_start_on_every_row_is_not_its_operations(shop_log):
    assert "start" not in read_event_log(shop_log.with_columns(pl.col("Start").min().over("Order"))).headers


def test_a_date_that_an_orders_operations_share_is_kept_with_their_times(shop_log):
    start, end = pl.col("Start"), pl.col("End")
    split = shop_log.with_columns(
        start.dt.date(), end.dt.date(), StartTime=start.dt.time(), EndTime=end.dt.time()
    )
    assert read_event_log(split).frame["start"].equals(shop_log["Start"])


def test_a_blank_order_is_the_one_above_only_under_merged_cells(shop_log):
    order = pl.col("Order")
    merged = shop_log.with_columns(pl.when(order.is_first_distinct()).then(order))
    assert read_event_log(merged).frame["order"].equals(shop_log["Order"])
    stray = shop_log.with_columns(pl.when(pl.int_range(pl.len()) != 3).then(order))
    assert read_event_log(stray).frame["order"].equals(stray["Order"].drop_nulls())


def test_a_few_unreadable_dates_in_a_large_log_are_set_aside(cases, forecast):
    log = pl.read_csv(cases.parent / "forecast" / "log.csv")
    log[5, "End"] = "see note"
    assert [entry["rows"] for entry in forecast(log).inputs[0]["left_out"]] == [1]


def test_two_plants_with_the_same_machines_are_not_one_shop(shop_log, open_orders):
    south = shop_log.with_columns(Order="S" + pl.col("Order"), Plant=pl.lit("South"))
    log = pl.concat([shop_log.with_columns(Plant=pl.lit("North")), south])
    with pytest.raises(InputError, match='by="Plant"'):
        open_orders(log)
    assert open_orders(log, by="Plant") == {"A", "B", "SA", "SB"}


def test_a_half_hour_zone_keeps_the_shops_time(shop_log, forecast):
    log = shop_log.with_columns(pl.col("Start", "End").dt.to_string("%F %R+05:30"))
    result = forecast(log, orders=pl.DataFrame({"Order": ["A"], "Due": ["2026-03-20"]}))
    assert {row["due"] for row in result.to_dict()["orders"]} == {"2026-03-20T23:59:00+05:30", None}


def test_saps_times_of_day_may_have_lost_their_zeros_in_excel(cases):
    as_numbers = pl.read_csv(cases / "sap-afru.csv", separator=";")
    assert (
        read_event_log(as_numbers)
        .frame["start"]
        .equals(read_event_log(cases / "sap-afru.csv").frame["start"])
    )


def test_the_orders_beside_a_log_in_its_workbook_are_read(shop_log, forecast, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "mes.xlsx") as book:
        shop_log.write_excel(book, "Log")
        pl.DataFrame({"工单": ["A", "B"], "预交日": ["2026-03-20", "2026-04-20"]}).write_excel(book, "工单")
    due = forecast(path).tables["orders"].select("order", pl.col("due").dt.month())
    assert dict(due.rows()) == {"A": 3, "B": 4}
    assert [entry["input"] for entry in forecast(path, skip_sheet="工单").inputs] == ["log"]


def test_each_time_of_day_takes_the_date_before_it(written):
    rows = "Auftrag,Vorgang,Anmeldedatum,Anmeldezeit,Abmeldedatum,Abmeldezeit//A,Saw,17.02.2025,08:00,19.02.2025,09:00"
    run = read_event_log(written(rows)).frame
    assert (run["end"] - run["start"]).dt.total_hours().item() == 49
