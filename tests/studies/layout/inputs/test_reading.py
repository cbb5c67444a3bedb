import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.workbook import save_workbook

FLOWS = "source,target,trips|A,B,10|B,C,4|C,A,1"
# Centres at (1, 1), (6, 1) and (6, 6).
AREAS = "name,width,depth,x,y|A,2,2,0,0|B,2,2,5,0|C,2,2,5,5"


@pytest.mark.parametrize(
    "flows",
    [
        FLOWS,
        "From,To,Loads|a,B,6|A,b ,4|B,C,4|C,A,1|A,A,9|B,A,0",
        "起点,终点,搬运次数|A,B,10|B,C,4|C,A,1",
        "From/To,A,B,C,Remarks|A,-,10,,checked|B,,x,4,|C,1,,-,estimate",
        ",C,A,B,Total|A,0,0,10,10|B,4,0,0,4|C,0,1,0,1|Total,4,1,10,15",
        "from,to" + "|A,B" * 10 + "|B,C" * 4 + "|C,A",
        "part,step,machine,quantity|P,1,A,10|P,2,B,10|Q,1,B,4|Q,2,C,4|R,1,C,1|R,2,A,1",
        "Stock Code,Opn,Where done,quantity|P,10,A,10|P,20,B,10|Q,10,B,4|Q,20,C,4|R,10,C,1|R,20,A,1",
        "part,step,from,to,trips|P,1,A,B,10|Q,1,B,C,4|R,1,C,A,1",
        "part,route,quantity|P,A > B,10|Q,B > C,4|R,C > A,1",
    ],
)
def test_every_shape_of_flows_gives_the_same_travel(flows, lay_out):
    assert lay_out(flows, AREAS, max_moves=0).metrics["travel_today"] == 10 * 5 + 4 * 5 + 1 * 10


def test_a_chart_may_number_its_departments(lay_out):
    areas = AREAS.replace("A", "10").replace("B", "20").replace("C", "30")
    assert lay_out(",10,20,30|10,0,10,0|20,0,0,4|30,1,0,0", areas, max_moves=0).metrics["travel"] == 80


@pytest.mark.parametrize(
    ("areas", "hall"),
    [
        (
            "Name,Width (mm),Depth (mm),X (mm),Y (mm)|A,2000,2000,0,0|B,2000,2000,5000,0|C,2000,2000,5000,5000",
            "20 × 10 m",
        ),
        ("Department,width_cm,length_cm,x_m,y_m|A,200,200,0,0|B,200,200,5,0|C,200,200,5,5", "2000x1000cm"),
        ("部门,面积（平方米）,x,y|A,4,0,0|B,4,5,0|C,4,5,5", "20米*10米"),
        (AREAS + "|Hall,20,10,,", None),
        (AREAS + "|Machine shop,20,10,0,0", None),
        (AREAS + "|Bay 4,20,10,,", "20x10"),
        ("设备名称,工作中心,宽,深,x,y|锯床,A,2,2,0,0|车床,B,2,2,5,0|磨床,C,2,2,5,5|车间,,20,10,,", None),
    ],
)
def test_units_are_converted(areas, hall, lay_out):
    metrics = lay_out(FLOWS, areas, hall, max_moves=0).metrics
    assert (metrics["travel"], metrics["hall_area"]) == pytest.approx((80, 200))


def test_a_row_that_could_hold_all_the_others_is_asked_about(lay_out):
    with pytest.raises(gt.InputError, match="20x10m"):
        lay_out(FLOWS, AREAS + "|Bay 4,20,10,,", None)


@pytest.mark.parametrize(("row", "hall"), [("Paint shop,6,4,,", None), ("Store,8,8,,", "20x10")])
def test_a_large_department_is_not_the_hall(row, hall, lay_out):
    assert len(lay_out(FLOWS, f"{AREAS}|{row}", hall).to_dict()["blocks"]) == 4


def test_feet_ask_for_the_unit_of_the_hall(lay_out):
    areas = "name,area (sq ft)|A,100|B,100|C,100"
    with pytest.raises(gt.InputError, match="feet") as raised:
        lay_out(FLOWS, areas, "30x10")
    plan = lay_out(FLOWS, areas, **raised.value.choices[0].options)
    assert (plan.blocks["width"] * plan.blocks["depth"]).to_list() == pytest.approx([9.290304] * 3)


@pytest.mark.parametrize(
    ("header", "options", "km"),
    [("trips", {}, 0.08), ("Trips per week", {}, 4.16), ("trips", {"per_year": 10}, 0.8)],
)
def test_travel_is_scaled_to_a_year(header, options, km, lay_out):
    assert lay_out(FLOWS.replace("trips", header), AREAS, max_moves=0, **options).km_today == pytest.approx(
        km
    )


def test_routings_pass_through_the_docks_for_outside_work(lay_out):
    routings = "part,step,machine,quantity,outside|P,1,A,3,no|P,2,Plater,3,yes|P,3,B,3,no"
    areas = "name,width,depth,x,y,fixed|A,2,2,0,0,|B,2,2,5,0,|Receiving,,,0,9,yes|Shipping,,,20,9,yes"
    routes = lay_out(routings, areas).tables["routes"]
    assert set(routes.select("source", "target", "trips").rows()) == {
        *(("Receiving", machine, 3) for machine in "AB"),
        *((machine, "Shipping", 3) for machine in "AB"),
    }


def test_copies_share_their_trips(lay_out):
    plan = lay_out(
        "source,target,trips|A,B,10", "machine,width,depth,x,y|A,2,2,0,0|B,2,2,4,0|B,2,2,8,0", max_moves=0
    )
    assert plan.blocks["name"].to_list() == ["A", "B #1", "B #2"]
    assert plan.metrics["travel"] == 5 * 4 + 5 * 8


def test_our_own_limit_on_shape_gives_way(lay_out):
    plan = lay_out("source,target,trips|A,B,1", "name,area|A,95|B,5", "10x10")
    assert plan.metrics["travel"] == pytest.approx(5)


def test_a_footprint_turns_only_if_it_must(lay_out):
    plan = lay_out("source,target,trips|A,B,1", "name,width,depth|A,2,15|B,1,6")
    assert plan.blocks.select("width", "depth").rows() == [(15, 2), (1, 6)]


@pytest.mark.parametrize(
    ("areas", "options", "cause"),
    [
        ("name,area|A,100|B,100|C,1", {}, "need 201 m².*200 m²"),
        ("name,area|A,1|B,1", {}, "no row here: C"),
        ("name,area|A,1|B,1|C,1|B,2", {}, "row 5: B is listed twice"),
        ("name,area|A,1|B,|C,1", {}, "row 3: B needs an area"),
        ("name,area|A,1|B,-4|C,1", {}, "cannot be below 0"),
        ("name,area,min_side|A,4,3|B,1,|C,1,", {}, "A cannot have its size"),
        ("name,area,max_aspect|A,150,1|B,1,|C,1,", {}, "A does not fit"),
        ("name,width,depth|A,30,1|B,1,1|C,1,1", {}, "A does not fit"),
        ("name,area,width,depth|A,9,2,2|B,1,1,1|C,1,1,1", {}, "area of 9.*make 4"),
        ("name,area,fixed|A,1,yes|B,1,|C,1,", {}, "needs its x and y"),
        ("name,width,depth,x,y,fixed|A,2,2,19,0,yes|B,1,1,,,|C,1,1,,,", {}, "outside the hall"),
        ("name,width,depth,x,y,fixed|A,2,2,0,0,yes|B,2,2,1,1,yes|C,1,1,,,", {}, "A and B are both fixed"),
        ("name,width,depth|A,7,7|B,7,7|C,7,7", {}, "No legal plan"),
        ("name,area|A,60|B,60|C,60", {"aisle": 4}, "smaller.*aisle"),
        ("name,area|A,1|B,1|C,1", {"max_moves": 1}, "today's x and y"),
        (AREAS, {"hall": "60"}, "a width and a depth"),
        (AREAS, {"hall": "0x40"}, "a width and a depth"),
        ("name,colour|A,red|B,red|C,red", {}, "recognised as area"),
    ],
)
def test_an_impossible_brief_names_its_cause(areas, options, cause, lay_out):
    with pytest.raises(gt.InputError, match=cause):
        lay_out(FLOWS, areas, **options)


def test_one_workbook_is_enough_and_its_machine_table_keeps_a_monument(tmp_path):
    sheets = {
        "Sheet1": pl.DataFrame(
            {"Name": [*"AB", "Total"], "Area": [4, 4, 8], "x": [0, 16, None], "y": [0, 0, None]}
        ),
        "Sheet2": pl.DataFrame({"Part": ["P"], "Route": ["A > B"]}),
        "Machines": pl.DataFrame({"Machine": ["A", "B"], "Cannot be moved": ["no", "yes"]}),
    }
    plan = gt.plan_layout(save_workbook(tmp_path / "shop.xlsx", sheets), hall="20x10")
    assert plan.moves["name"].to_list() == ["A"]
    assert plan.blocks["name", "fixed"].rows() == [("A", False), ("B", True)]


def test_a_column_of_yes_and_no_is_read_or_asked_about(lay_out):
    areas = "name,width,depth,x,y,{}|A,2,2,0,0,否|B,2,2,5,0,是|C,2,2,5,5,否"
    assert lay_out(FLOWS, areas.format("是否固定")).blocks["fixed"].to_list() == [False, True, False]
    with pytest.raises(gt.InputError, match="Bolted") as raised:
        lay_out(FLOWS, areas.format("Bolted"))
    answers = [lay_out(FLOWS, areas.format("Bolted"), **choice.options) for choice in raised.value.choices]
    assert [plan.blocks["fixed"].sum() for plan in answers] == [1, 2, 0]


def test_a_door_that_no_routing_visits_is_asked_about(lay_out):
    routings, areas = (
        "part,route|P,A > B",
        "name,area,x,y,fixed|A,4,,,|B,4,,,|Goods in,,0,5,yes|Gate 2,,20,5,yes",
    )
    with pytest.raises(gt.InputError, match="Gate 2") as raised:
        lay_out(routings, areas)
    plan = lay_out(routings, areas, aisle=2, **raised.value.choices[0].options)
    assert plan.metrics["travel"] == pytest.approx(20)
    assert plan.blocks["x"][0] >= 2 - 1e-6


def test_rounded_sides_may_stay_as_they_are(lay_out):
    areas = "name,area,max_aspect,width,depth,x,y|A,20,3,4.5,4.4,0,0|B,20,3,4.5,4.4,4.5,0|C,4,3,2,2,17,7"
    assert lay_out(FLOWS, areas, max_moves=0).moves.is_empty()
    assert lay_out(FLOWS, areas, max_moves=1).moves["name"].to_list() == ["C"]


def test_an_illegal_edit_is_scored_and_its_faults_are_named(lay_out):
    with pytest.raises(gt.InputError, match=r"0\.096 km.*overlap.*A / B.*outside the hall: C"):
        lay_out(FLOWS, "name,width,depth,x,y|A,2,2,0,0|B,2,2,1,0|C,2,2,9,9", max_moves=0)
