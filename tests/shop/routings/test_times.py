import pytest

import grouptech as gt
from grouptech import InputError
from grouptech.shop.routings.reader import read_routings


def test_days_are_not_hours(cases):
    plan = gt.form_cells(cases / "time-in-days.csv", time_per="piece", hours=100)
    assert dict(plan.tables["machines"].select("machine", "hours").rows())["Oven"] == 20 * 24


@pytest.mark.parametrize(
    ("header", "cells", "hours"),
    [
        ("Time (d)", "2", 48),
        ("工时(天)", "2", 48),
        ("Time,Unit", "2,TAG", 48),
        ("Time,Unit", "2,Hour(s)", 2),
        ("Time,Unit", "5,h/100", 0.05),
        ("Cycle time (ms)", "1800", 0.0005),
        ("Std time", "2", 2),
        ("Pieces per hour", "40", 0.025),
        ("Run rate (pcs/min)", "2", 1 / 120),
        ("Time,Unit", "40,pcs/h", 0.025),
        ("VGE01,VGW01,VGE02,VGW02,Group Counter,Standard value 2", "MIN,9,S,9,1,36", 0.01),
        ("Lead time (days),Run time (min)", "9,30", 0.5),
    ],
)
def test_a_unit_is_read_wherever_it_stands(read, header, cells, hours):
    assert read(f"part,step,work center,{header}//P,10,Saw,{cells}").frame["time"][0] == pytest.approx(hours)


@pytest.mark.parametrize(
    "rows",
    [
        "Product,Operations/Work Center,Operations/Duration//P,Saw,3",
        "Item,Quantity,Workstation (Operations),Operation Time (Operations),Batch Size (Operations)//P,5,Saw,30,2",
    ],
)
def test_a_systems_times_are_minutes_for_its_own_number_of_pieces(read, rows):
    routings = read(rows)
    assert (routings.frame["time"][0], routings.time_per) == (pytest.approx(0.05), "piece")


def test_no_word_inside_a_unit_decides(read):
    with pytest.raises(gt.InputError, match="half days"):
        read("part,step,machine,time,unit//P,1,Saw,2,h//P,2,Oven,2,half days")


def test_a_setup_without_a_unit_beside_minutes_is_asked_about(read):
    rows = "part,step,machine,Setup,Run time (min)//P,1,Saw,30,2"
    with pytest.raises(gt.InputError, match="Add --time-unit min"):
        read(rows)
    assert read(rows, time_unit="min").frame["setup"][0] == 0.5
    assert read(rows.replace("(min)", "(h)")).frame["setup"][0] == 30


def test_the_day_of_a_capacity_is_its_period(written):
    routings = written("part,machine,daily demand,hours per piece//P,Saw,4,1")
    assert (
        gt.form_cells(routings, machines=written("machine,capacity per day//Saw,8")).metrics["peak_load"]
        == 0.5
    )


def test_minutes_that_all_have_three_decimals_are_no_thousands(read):
    rows = "Part\tStep\tMachine\tTime ({})" + "".join(f"//P\t{n}\tM{n}\t{3 * n}.000" for n in range(1, 6))
    assert read(rows.format("min")).frame["time"].to_list() == pytest.approx([n / 20 for n in range(1, 6)])
    with pytest.raises(gt.InputError, match="could be 3 or 3000"):
        read(rows.format("s"))


@pytest.mark.parametrize("header", ["Zeitbasis", "Faktor"])
def test_times_for_a_hundred_pieces_are_known_by_their_header_or_their_size(read, header):
    rows = (
        f"Part,Step,Machine,te [min],{header}//A,1,Saw,3,1//A,2,Mill,600,100//B,1,Saw,6,1//B,2,Mill,300,100"
    )
    assert read(rows).frame["time"].to_list() == pytest.approx([0.05, 0.1, 0.1, 0.05])


def test_a_price_unit_is_no_base_quantity(read):
    rows = "Part,Step,Machine,te [min],Price base//A,1,Saw,3,1//A,2,Mill,6,100//B,1,Saw,6,1//B,2,Mill,3,100"
    assert read(rows).frame["time"].to_list() == pytest.approx([0.05, 0.1, 0.1, 0.05])


def test_times_under_unknown_headers_are_read_but_not_those_of_people_or_queues(read):
    rows = "Part,Step,Machine,S/U mins,Spindle mins,Man mins,Queue hrs//A,1,Saw,30,6,9,8//A,2,Mill,60,3,9,16"
    assert (read(rows).frame["setup", "time"] * 60).rows() == [(30, 6), (60, 3)]
    with pytest.raises(gt.InputError, match="time=Spindle mins"):
        read(rows.replace("Man mins", "Cut mins"))


def test_setups_of_thirty_are_not_taken_for_hours(read):
    rows = "Part,Step,Machine,Setup,Time per piece//A,1,Saw,{},0.2//A,2,Mill,{},0.1"
    assert read(rows.format(1, 2)).frame["setup"].to_list() == [1, 2]
    with pytest.raises(gt.InputError, match="states no unit"):
        read(rows.format(30, 45))


def test_a_report_in_fixed_columns_is_cut_at_its_underlines(read, routes_in):
    page = "03/14/25  09:12      ACME INC         PAGE   {}//"
    block = "//Part: {}     Desc: COVER//  Seq  Workcenter  Run Hrs//  ---  ----------  -------"
    block += "//  010  {:10}     0.25//  020  {:10}     1.50//"
    text = (
        page.format(1)
        + block.format("A-1", "BAND SAW", "MILL")
        + page.format(2)
        + block.format("B-2", "LATHE", "MILL")
    )
    assert routes_in(text) == {"A-1": "BAND SAW MILL", "B-2": "LATHE MILL"}
    assert read(text).frame["time"].to_list() == [0.25, 1.5] * 2


def test_pieces_for_each_machine_hour_are_a_rate(read):
    routings = read(
        "Item,Operation,WC,Pieces per Labor Hour,Pieces per Machine Hour//A,10,Saw,2,4//A,20,Mill,2,10"
    )
    assert (routings.frame["time"].to_list(), routings.time_per) == ([0.25, 0.1], "piece")


def test_traditional_headers_are_read_like_simplified_ones(read):
    simplified = read(
        "品号,加工顺序,线别,固定机时,变动机时(分钟)//A,10,W1,00:30:00,12//A,20,W2,01:00:00,3//B,10,W2,,6//B,20,W1,,6"
    )
    traditional = read(
        "品號,加工順序,線別,固定機時,變動機時(分鐘)//A,10,W1,00:30:00,12//A,20,W2,01:00:00,3//B,10,W2,,6//B,20,W1,,6"
    )
    assert traditional.frame.equals(simplified.frame)
    assert traditional.frame["time"].to_list() == [0.2, 0.05, 0.1, 0.1]


def test_operations_may_be_counted_in_chinese(read):
    rows = "图号,第一道工序 设备,第一道工序 工时(分),第二道工序 设备,第二道工序 工时(分)//A,Saw,6,Mill,30//B,Mill,12,,"
    assert read(rows).frame["machine", "time"].rows() == [("Saw", 0.1), ("Mill", 0.5), ("Mill", 0.2)]


def test_fractions_beside_a_demand_may_be_times_in_any_language(read):
    rows = "Part,Step,Machine,{},Aika//A,1,Saw,50,0.25//A,2,Mill,50,0.5//B,1,Mill,9,0.75//B,2,Saw,9,0.1"
    with pytest.raises(InputError, match="time=Aika"):
        read(rows.format("Demand"))
    assert "time" not in read(rows.format("Length")).frame


def test_times_that_follow_their_operations_under_one_header(written):
    rows = "Part,Op 1,C/T (sec),Op 2,C/T (sec)//A,Saw,360,Mill,720//B,Saw,1800,Drill,3600"
    assert read_routings(written(rows)).frame["time"].to_list() == pytest.approx([0.1, 0.2, 0.5, 1])
