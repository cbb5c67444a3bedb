"""A sheet beside the main table is used, asked about or named, whatever it is called."""

from datetime import datetime, timedelta

import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.workbook import save_workbook
from grouptech.shop.event_log import read_event_log

ROUTINGS = pl.DataFrame(
    [(part, step, name) for part in "ABC" for step, name in enumerate(["Saw", "Mill"], 1)],
    ["Routing No.", "Step", "Machine"],
    orient="row",
)
START = datetime(2026, 3, 2, 8)
LOG = pl.DataFrame(
    [
        (f"W{day}", name, START + timedelta(days=day, hours=step))
        for day in range(8)
        for step, name in enumerate(["Saw", "Mill"])
    ],
    ["Order", "Operation", "End"],
    orient="row",
)


@pytest.fixture
def book(tmp_path):
    return lambda main, **beside: save_workbook(
        tmp_path / "shop.xlsx", {"Main": main} | {name: pl.DataFrame(v) for name, v in beside.items()}
    )


@pytest.mark.parametrize("header", ["Annual Demand", "Planned Qty"])
def test_a_demand_is_used_under_any_name(book, header):
    items = {"No.": ["I1", "I2", "I3"], "Routing No.": [*"ABC"], header: [10, 20, 40]}
    plan = gt.form_cells(book(ROUTINGS, PIR=items))
    assert (plan.metrics["moves"], plan.inputs[0]["unread_sheets"]) == (70, [])


def test_other_quantities_of_the_same_parts_are_asked_about(book):
    shop = book(ROUTINGS, Stock={"Part": [*"ABC"], "Qty": [10, 20, 40]})
    with pytest.raises(gt.InputError, match="Should it be used") as asked:
        gt.form_cells(shop)
    answers = [dict(choice.pairs()) for choice in asked.value.choices]
    assert [gt.form_cells(shop, **answer).metrics["moves"] for answer in answers] == [70, 3]


def test_a_sheet_about_other_parts_is_only_named(book):
    plan = gt.form_cells(book(ROUTINGS, Spares={"Part": [*"XYZ"], "Qty": [10, 20, 40]}))
    assert (plan.metrics["moves"], plan.inputs[0]["unread_sheets"]) == (3, ["Spares"])


@pytest.mark.parametrize(("capacity", "role"), [([1, 2], "copies"), ([8, 16], "hours")])
def test_a_capacity_of_one_counts_machines(book, capacity, role):
    shop = book(ROUTINGS, Machines={"Machine": ["Saw", "Mill"], "Capacity": capacity})
    assert gt.inspect_inputs("cells", shop).inputs[1]["columns"] == {"machine": "Machine", role: "Capacity"}


def test_the_list_of_a_logs_orders_is_used_under_any_name(book):
    orders = {"Order": [f"W{n}" for n in range(10)], "Status": ["Closed"] * 8 + ["Open"] * 2}
    scrap = {"Order": ["W1", "W1", "W2"], "Status": ["Open"] * 3}
    read = gt.inspect_inputs("forecast", book(LOG, Scrap=scrap, Headers=orders)).inputs
    assert [(one["input"], one["sheet"]) for one in read] == [("log", "Main"), ("orders", "Headers")]
    assert read[0]["unread_sheets"] == ["Scrap"]


@pytest.mark.parametrize(("kinds", "asked"), [(3, True), (12, False)])
def test_a_name_that_several_codes_share_is_not_taken_for_the_part(kinds, asked):
    rows = [
        (f"K-{part}", f"Kind {part % kinds}", step, f"M{(part + step) % 5}")
        for part in range(12)
        for step in (1, 2, 3)
    ]
    table = pl.DataFrame(rows, ["品目コード", "品名", "工程順", "設備コード"], orient="row")
    assert bool(gt.inspect_inputs("cells", table).questions) == asked


def test_a_list_of_machines_is_not_taken_for_the_routings(book):
    parts = pl.DataFrame({"图号": ["J1", "J2"], "工艺路线": ["锯床—普车—外圆磨", "锯床—普车"]})
    machines = {"设备名称": ["锯床", "普车", "外圆磨"], "型号": ["G40", "CA61", "M14"], "台数": [1, 2, 1]}
    assert gt.form_cells(book(parts, 设备=machines)).metrics["moves"] == 3


def test_sales_in_pieces_are_asked_about_as_demand(book):
    with pytest.raises(gt.InputError, match="Should it be used"):
        gt.form_cells(book(ROUTINGS, Items={"Routing No.": [*"ABC"], "Sales (Qty.)": [10, 20, 40]}))


@pytest.mark.parametrize(("listed", "status"), [(["Mill", "Pack"], "finished"), (["Mill"], None)])
def test_an_order_with_nothing_left_is_finished_where_whole_routings_are_listed(listed, status):
    done = {f"W{n}": ["Saw", "Mill", "Pack"] for n in range(5)} | {"Short": ["Saw", "Mill"]}
    done |= {f"O{n}": ["Saw"] for n in range(3)}
    rows = [
        (order, "P", name, START + timedelta(days=day, hours=step), "Finished")
        for day, (order, names) in enumerate(done.items())
        for step, name in enumerate(names)
    ]
    rows += [(f"O{n}", "P", name, None, "Planned") for n in range(3) for name in listed]
    log = read_event_log(pl.DataFrame(rows, ["Order", "Part", "Operation", "End", "Status"], orient="row"))
    assert log.frame.filter(order="Short")["status"][0] == status
