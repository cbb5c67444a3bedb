import pytest

import grouptech as gt

ROUTES = {"A": "Saw Lathe", "B": "Mill Saw"}


def test_a_routings_number_is_no_route(cases):
    plan = gt.form_cells(cases / "route-id.csv")
    assert {frozenset(cell["machines"]) for cell in plan.to_dict()["cells"]} == {
        frozenset(["锯切", "弯管", "清洗"]),
        frozenset(["压装", "试漏", "装箱"]),
    }


@pytest.mark.parametrize(
    "rows",
    [
        "Part,Routing ID//A,RT-SHAFT//B,RT-GEAR",
        "Part,Routing//A100,A100-STD//B200,B200-STD",
        "Part,Route//A,RT-AB//B,RT-CD//C,RT-EF//D,RT-GH",
        'Part,Process description//A,"Cut, deburr"//B,"Cut, wash"',
    ],
)
def test_a_column_that_is_no_route_is_not_split(read, rows):
    with pytest.raises(gt.InputError, match="machine"):
        read(rows)


@pytest.mark.parametrize(("name", "moves"), [("sap-activity.csv", 3), ("sap-list.txt", 2)])
def test_saps_operation_is_the_step(cases, name, moves):
    assert gt.form_cells(cases / name).metrics["moves"] == moves


def test_odoos_child_rows_are_the_operations(cases, routes_in):
    assert routes_in(cases / "odoo-routing.csv") == {"Welle": "Säge Drehbank", "Deckel": "Fräse Bohrwerk"}


def test_squares_are_ticks(cases):
    assert gt.form_cells(cases / "matrix-ticks.csv").metrics["cells"] == 2


@pytest.mark.parametrize(
    "rows",
    [
        "Part,Sequence,Work center//A,0,Saw//A,0,Lathe//B,0,Mill//B,0,Saw",
        "Part,Sequence,Activity,Work center//A,0,20,Lathe//A,0,10,Saw//B,0,10,Mill//B,0,20,Saw",
        "Part,Sequence,Activity,Work center//A,2,Turn,Lathe//A,1,Cut,Saw//B,1,Mill,Mill//B,2,Cut,Saw",
        "Part,Sequence,Operation,Work center//A,1,10,Lathe//A,0,30,Saw//B,0,20,Mill//B,1,30,Saw",
        "Part,Operation,Activity,Work center//A,Turn,20,Lathe//A,Cut,10,Saw//B,Mill,10,Mill//B,Cut,20,Saw",
        "序号,物料编码,工序号,工作中心//1,A,20,Lathe//2,A,10,Saw//3,B,10,Mill//4,B,20,Saw",
        "产品编码,工序编码,加工设备//A,GX02,Saw//A,GX05,Lathe//B,GX07,Mill//B,GX02,Saw",
        "产品编码,工序编码,加工设备//A,20,Lathe//A,10,Saw//B,10,Mill//B,20,Saw",
        "产品编码,工序顺序,工序名称//A,1,Saw//A,2,Lathe//B,1,Mill//B,2,Saw",
        "Part,Nr.,Machine//A,1,Saw//A,2,Lathe//B,1,Mill//B,2,Saw",
        "Part,Step,Machine//A,1,Saw//A,2,Lathe / Mill//B,1,Mill//B,2,Saw or Mill",
        "Routing No.,Operation No.,Type,No.,Run Time//A,10,Work Center,Saw,//A,20,Work Center,Lathe,"
        "//B,10,Work Center,Mill,//B,20,Work Center,Saw,",
        "PRODUCT,OPERATIONS/WORK CENTER,Remark//A,Saw,new//,Lathe,old//B,Mill,//,Saw,x",
        "Material,Item,Work center//A,20,Lathe//A,10,Saw//B,10,Mill//B,20,Saw",
        "Routing,Step,Work center//A,10,Saw//A,20,Lathe//B,10,Mill//B,20,Saw",
        "Part,Lot number,Container,Step,Machine//A,L-1,Box,1,Saw//A,L-1,Box,2,Lathe//B,7,Bin,1,Mill//B,7,Bin,2,Saw",
        "Product,Quantity,BoM Lines/Component,Operations/Operation,Operations/Work Center,Operations/Sequence"
        "//A,1,Bar,Cut,Saw,100//,,Nut,Turn,Lathe,100//,,Pin,,,//B,1,Bar,Cut,Saw,101//,,,Mill,Mill,100",
        "ID,Item,Is Default,Quantity,Operation (Operations),Workstation (Operations)"
        "//BOM-A-1,A,0,1,Cut,Laser//BOM-A-2,A,1,1,Cut,Saw//,,,,Turn,Lathe//BOM-B-1,B,1,1,Mill,Mill//,,,,Cut,Saw",
        "Operation,Bill of Material,Work Center,Sequence//Turn,A,Lathe,101//Cut,A,Saw,100//Mill,B,Mill,100//Cut,B,Saw,100",
    ],
)
def test_values_bear_out_the_part_the_step_and_the_machine(read, routes_in, rows):
    assert routes_in(rows) == ROUTES
    routings = read(rows)
    assert routings.ordered
    assert not routings.frame["extra"].any()
    assert "quantity" not in routings.frame


def test_numbered_parts_of_one_material_stay_parts(routes_in):
    rows = "Item,Material,Step,Machine//1,Steel,1,Saw//1,Steel,2,Lathe//2,Brass,1,Mill//2,Brass,2,Saw"
    assert routes_in(rows) == {"1": "Saw Lathe", "2": "Mill Saw"}


def test_an_unknown_header_over_machines_is_offered_before_the_operations(read):
    with pytest.raises(gt.InputError) as asked:
        read("Part,Step,Operation name,Bank//A,1,Cut,G1//A,2,Turn,G2//B,1,Mill,G2//B,2,Cut,G1")
    assert [choice.options["column"] for choice in asked.value.choices] == [
        "machine=Bank",
        "machine=Operation name",
    ]


def test_a_few_steps_that_are_no_numbers_are_set_aside(written):
    rows = "".join(f"//P{part},1,Saw//P{part},2,Lathe" for part in range(60))
    record = gt.form_cells(written(f"part,step,machine{rows}//P0,tbd,Mill")).inputs[0]
    assert (record["rows_used"], record["left_out"][0]["row_numbers"]) == (120, [122])


@pytest.mark.parametrize(
    "rows",
    [
        "Part,Saw,Lathe,Mill,Remark//A,1,1,0,new//B,1,0,1,old",
        "Part,Op1,Time 1,Op2,Time 2,Remark//A,Saw,1,Lathe,2,new//B,Mill,1,Saw,2,old",
        "Part,Route,Remark//A,Saw-Lathe,new//B,Mill-Saw,old",
        "Part,Step,Work center,Setup,Unit,Machine,Un.,Remark//A,1,Saw,5,MIN,1,H,new//B,1,Mill,5,MIN,1,H,old",
    ],
)
def test_only_the_unused_column_of_each_shape_is_unread(written, rows):
    assert gt.form_cells(written(rows)).inputs[0]["unread_columns"] == ["Remark"]


def test_numbers_that_do_not_count_up_through_each_part_are_no_steps(read):
    assert not read("Part,Crew,Machine//A,1,Saw//A,2,Lathe//B,1,Mill//B,1,Saw").ordered


def test_a_comma_or_a_slash_in_a_machines_name_is_no_choice(routes_in):
    rows = 'Part,Step,Machine//A,1,"Lathe, small"//A,2,Q/A//B,1,"Mill, small"//B,2,Lathe'
    assert routes_in(rows) == {"A": "Lathe, small Q/A", "B": "Mill, small Lathe"}


def test_routes_that_share_few_machines_are_still_routes(routes_in):
    assert routes_in("Part,Route//A,M1-M2//B,M3-M4//C,M5-M6-M7//D,M8-M1")["C"] == "M5 M6 M7"


def test_the_quantities_of_materials_among_the_operations_are_no_demand(read, routes_in):
    rows = (
        "Part,Step,Machine,Component,Qty//A,10,Saw,,//A,10,,Bar,2//A,10,,Pin,4//A,20,Lathe,,"
        "//B,10,Mill,,//B,10,,Plate,1//B,20,Saw,,"
    )
    assert routes_in(rows) == {"A": "Saw Lathe", "B": "Mill Saw"}
    assert "quantity" not in read(rows).frame


def test_a_line_that_heads_a_part_gives_its_demand(read):
    rows = "Part,Step,Machine,Qty//A,,,500//A,10,Saw,//A,20,Lathe,//B,,,70//B,10,Mill,//B,20,Saw,"
    assert dict(read(rows).frame["part", "quantity"].rows()) == {"A": 500, "B": 70}


def test_a_workshop_that_a_part_never_leaves_is_not_its_machine(routes_in):
    rows = "Part,Step,工作中心,设备编号//A,1,North,Saw//A,2,North,Lathe//B,1,South,Mill//B,2,South,Drill"
    assert routes_in(rows) == {"A": "Saw Lathe", "B": "Mill Drill"}


def test_a_stray_value_is_no_operation(read):
    assert read("Part,Step,Machine,Remark//A,1,Saw,//A,2,Lathe,//,,,7").frame["machine"].to_list() == [
        "Saw",
        "Lathe",
    ]


def test_a_year_in_the_header_of_the_demand_is_passed_over(read):
    assert read("Part,Route,Volume 2024 (pcs)//A,Saw-Lathe,7//B,Lathe-Saw,9").frame["quantity"].max() == 9
