"""Where the header is, and which rows under it are data."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import grouptech as gt
from grouptech.tables import Columns, Role, read_sheet
from grouptech.tables.vocabulary import MACHINE, PART, QUANTITY

SETUP = Role("setup", "setup time", kind="number", required=False)
ROUTING = Columns(PART.but(fill_down=True), MACHINE, QUANTITY.optional(), SETUP)
WIDE = Columns()
BODY = "P1,Saw,5,10\nP1,Mill,5,20\nP2,Saw,7,30\nP2,Drill,7,40\n"
ROWS = [("P1", "Saw", 5, 10), ("P1", "Mill", 5, 20), ("P2", "Saw", 7, 30), ("P2", "Drill", 7, 40)]
HEADER = "Part,Machine,Qty,Setup\n"
TOPS = {
    "a title and its date": "Routings,2026-12-01,,\n" + HEADER,
    "a title as wide as the table": "Routings,North,2026-12-01,Page 1\n" + HEADER,
    "a selection line that names roles": "Part:,all,Machine:,all\n" + HEADER,
    "selections in single cells": "Part: all,Machine: all,Plant: 1000,User: LI\n\n" + HEADER,
    "a Chinese selection line": "物料：,全部,工作中心：,全部\n" + HEADER,
    "a selection line without colons": "Part,all,Machine,all\n" + HEADER,
    "selection lines with values": "Part,4711,Machine,Saw\nPlant,1000,User,Li\n" + HEADER,
    "headers wrapped over two rows": "Part,Work,Order,Setup\nNo.,center,qty,time\n",
    "labels with colons": "Part:,Machine:,Qty:,Setup:\n",
    "groups above whole headers": "What,,Amounts,\n" + HEADER,
    "groups and merged headers": "Part,Machine,Amounts,\n,,Qty,Setup\n",
    "a translation below": HEADER + "零件,设备,数量,准备\n",
    "a translation above": "Pièce,Poste,Quantité,Réglage\n" + HEADER,
    "field codes below": HEADER + "FPart,FMach,FQty,FSetup\n",
    "units": HEADER + ",,pcs/a,[min]\n",
    "dashes for units": HEADER + ",,-,-\n",
    "groups and units": "Part,Machine,Amounts,\n,,Qty,Setup\n,,pcs,min\n",
}


def rows_of(sheet):
    return sheet.typed(ROUTING).frame.drop("row").rows()


@pytest.mark.parametrize("top", TOPS)
def test_whatever_stands_above_the_data_gives_the_same_rows(sheet_of, top):
    assert rows_of(sheet_of(TOPS[top] + BODY, ROUTING)) == ROWS


@pytest.mark.parametrize(("file", "row"), [("title-date.xlsx", 2), ("title-selection.xlsx", 4)])
def test_a_title_is_not_the_header(cases, file, row):
    result = gt.form_cells(cases / file, column={"machine": "Res. group"})
    assert (result.inputs[0]["header_rows"], result.tables["parts"].height) == ([row], 9)
    assert gt.inspect_inputs("cells", cases / file).inputs[0]["header_rows"] == [row]


def test_two_header_rows_are_joined(sheet_of, cases):
    sheet = sheet_of(cases / "two-row-header.xlsx", WIDE)
    assert sheet.headers[:3] == ["Formula", "Binder Name", "Binder Ratio %"]
    assert gt.group_recipes(cases / "two-row-header.xlsx").tables["recipes"].height == 36


@pytest.mark.parametrize(
    ("top", "headers"),
    [
        ("Lab export,Coatings,Li,internal\nName,Resin,Visc,Gloss", "Name,Resin,Visc,Gloss"),
        ("Name,Resin,Visc,Gloss\n,phr,cP,GU", "Name,Resin (phr),Visc (cP),Gloss (GU)"),
        ("Name,Binder,,\n,A,B,C", "Name,Binder A,Binder B,Binder C"),
        ("配方,树脂,,温度\n,比例,粘度,", "配方,树脂 比例,树脂 粘度,温度"),
    ],
)
def test_the_header_of_a_table_without_roles(sheet_of, top, headers):
    sheet = sheet_of(top + "\nF1,20,10,18\nF2,30,12,19\nF3,35,11,29\n", WIDE)
    assert (sheet.headers, sheet.frame.height) == (headers.split(","), 3)


def test_a_first_row_of_words_stays_data_where_it_is_named_like_the_rest(sheet_of):
    assert sheet_of("Name,A,B,C\nF1,n.d.,trace,tbd\nF2,30,12,19\nF3,35,11,29\n", WIDE).frame.height == 3


def test_a_group_gives_its_unit_to_its_columns(sheet_of):
    sheet = sheet_of("Part,Machine,Time (min),\n,,Run,Setup\n" + BODY, ROUTING)
    assert sheet.matches(ROUTING)["setup"] == ["Setup Time (min)"]


def test_units_with_a_basis_join_the_header(sheet_of, cases):
    assert sheet_of(cases / "units-row.csv", ROUTING).headers[3:] == ["Time (min/pc)", "Quantity (pcs)"]


@pytest.mark.parametrize(
    "first", ["P0,Saw,TBD,1", "P0,Saw,n/a,n/a", "P0,Saw,,", "Component,Saw,5,1", "P0,Station,5,1"]
)
def test_an_odd_first_row_stays_data(sheet_of, first):
    assert sheet_of(f"{HEADER}{first}\n{BODY}", ROUTING).frame.height == 5


def test_a_table_without_a_header_keeps_its_first_row(sheet_of, cases):
    assert gt.group_recipes(cases / "no-header.csv").tables["recipes"].height == 30
    for text in (
        "F1,oak,3.5|F2,ash,4|F3,oak,2",
        "1,200,10|2,30,12|3,35,11",
        "Fan,Gear|Gear,Fan|Fan,Hub|Hub,Gear",
    ):
        assert sheet_of(text.replace("|", "\n"), WIDE).frame.height == text.count("|") + 1


@pytest.mark.parametrize(
    "header", ["Sample,1,2,3", "0,1,2,3", ",7,3,5", "Sample,400,410,420", "Year,2024,2025,x"]
)
def test_numbers_can_be_headers(sheet_of, header):
    body = "".join(f"{n},{n * 7 % 10},{n * 3 % 8},{9 - n}\n" for n in range(1, 9))
    assert sheet_of(f"{header}\n{body}", WIDE).frame.height == 8


def test_the_header_row_can_be_said(sheet_of):
    assert (
        rows_of(sheet_of("Part,Machine,Qty,Setup\nx,y,1,2\n" + HEADER + BODY, ROUTING, header_row="3"))
        == ROWS
    )
    assert sheet_of("a,b\nc,d\ne,f\n", WIDE, header_row="1,2").headers == ["a c", "b d"]
    assert sheet_of("a,b\nc,d\n", WIDE, header_row="0").frame.rows() == [("a", "b"), ("c", "d")]
    with pytest.raises(gt.InputError, match="row 9, which is empty"):
        sheet_of(HEADER + BODY, ROUTING, header_row="9")


def test_a_table_on_its_side_is_turned(sheet_of):
    rows = [line.split(",") for line in (HEADER + BODY).split()]
    assert rows_of(sheet_of("\n".join(map(",".join, zip(*rows, strict=True))), ROUTING)) == ROWS


def test_a_matrix_whose_names_are_also_roles_is_not_turned(sheet_of):
    assert (
        sheet_of(",Tool,Fixture\nTool,,1\nFixture,1,\n", Columns(Role("tool"), Role("fixture"))).frame.height
        == 2
    )


def test_a_second_table_is_left_out_or_asked_about(sheet_of):
    legend = sheet_of(HEADER + BODY + "\nLoad\nMachine,Qty\nSaw,12\n", ROUTING)
    assert rows_of(legend) == ROWS
    assert legend.account.to_dict()["left_out"][0]["row_numbers"] == [7, 8, 9]
    both = HEADER + BODY + "\nMachine,Part\nOven,P9\n"
    with pytest.raises(gt.InputError) as caught:
        sheet_of(both, ROUTING)
    assert [choice.options for choice in caught.value.choices] == [{"header_row": "1"}, {"header_row": "7"}]
    assert rows_of(sheet_of(both, ROUTING, header_row="7")) == [("P9", "Oven")]


def test_a_starred_or_unlabelled_total_is_not_data(sheet_of, cases):
    assert gt.form_cells(cases / "sap-list-total.txt").tables["parts"].height == 10
    assert rows_of(sheet_of(HEADER + BODY + ",,24,100\n", ROUTING)) == ROWS
    assert sheet_of(HEADER + BODY + ",,23,99\n", ROUTING).frame.height == 5
    assert sheet_of("Level,Part,Qty\n*,4711,2\n**,4712,1\n", Columns(PART)).frame.height == 2


def test_a_title_comes_again_with_another_page_number(sheet_of):
    pages = f"04.01.2027 List 1\n{HEADER}{BODY}04.01.2027 List 2\n{HEADER}{BODY}"
    assert rows_of(sheet_of(pages, ROUTING)) == ROWS * 2


def test_values_decide_between_headers(sheet_of):
    assert sheet_of("Part,Machine,Volume,Pieces\nP1,Saw,high,5\n", ROUTING).matches(ROUTING)["quantity"] == [
        "Pieces"
    ]
    assert sheet_of("Part,Machine,Work center\nP1,,Saw\n", ROUTING).matches(ROUTING)["machine"] == [
        "Work center"
    ]
    with pytest.raises(gt.InputError, match='Qty is "ten"'):
        sheet_of("Part,Machine,Qty\nP1,Saw,ten\n", ROUTING).typed(ROUTING)


@given(st.integers(0, 10**6))
def test_rows_read_are_the_rows_used_and_the_rows_left_out(tmp_path_factory, seed):
    draw = random.Random(seed)
    lines, data, clutter = ["Routings", "Plant,Part,Step,Machine"], 0, []
    for part in range(draw.randint(2, 9)):
        for step, machine in enumerate(draw.sample(["Saw", "Mill", "Drill", "Oven"], 3)):
            lines.append(f"{'NS'[part % 2]},P{part},{step + 1},{machine}")
            data += 1
        if extra := draw.choice(["", "", "Total,,,", "Page 2 of 9", lines[1], "Routings"]):
            clutter.append(len(lines) + 1)
        lines.append(extra)
    (path := tmp_path_factory.mktemp("rows") / "in.csv").write_text("\n".join(lines))
    [account] = gt.form_cells(path, by="Plant").inputs
    assert (account["rows"], account["rows_used"]) == (data + len(clutter), data)
    assert [row for entry in account["left_out"] for row in entry["row_numbers"]] == clutter


FEET = [
    "Total,,24,100\n\nChecked: Li,,Approved: Wu,\n",
    "制表：周敏,,审核：吴刚,\n",
    "Average,,6,25\nMax,,7,40\nMin,,5,10\n",
    ",,24,\n\nApproved,,Notes,\n",
    "\n,Times are estimates,,\n",
    "Date:,2026-03-04,,\n",
]


@pytest.mark.parametrize("foot", FEET)
def test_what_stands_under_the_table_is_not_data(sheet_of, foot):
    assert rows_of(sheet_of(HEADER + BODY + foot, ROUTING)) == ROWS


@pytest.mark.parametrize(
    "last", ["Max,7,8,9", "P3,,,", "\nP3,,,", ",Oven,,", "Kit: spares,Saw,1,2", "Mean,Saw,1,2"]
)
def test_an_odd_last_row_stays_data(sheet_of, last):
    assert sheet_of(f"{HEADER}{BODY}{last}\n", ROUTING).frame.height == 5


@pytest.mark.parametrize(
    "header",
    [
        "Mater.,ArbPlatz,Order qty,Setup",
        "Rev_PartNum,Opr_Machine,Opr_Qty,Opr_Setup",
        "Part,Wo. center,Quant.,Setup",
    ],
)
def test_abbreviated_and_prefixed_headers(sheet_of, header):
    assert rows_of(sheet_of(f"{header}\n{BODY}", ROUTING)) == ROWS


@pytest.mark.parametrize("header", ["Parent_Part", "Mat.", "PartType", "Part. weight"])
def test_a_header_that_only_begins_alike_names_no_role(header):
    assert "part" not in ROUTING.candidates([header, "Machine", "Qty", "Setup"], {})


def test_a_code_beside_its_name_is_no_rival(sheet_of):
    rows = "".join(f"P{n},M{n % 3},Machine {n % 3}\n" for n in range(9))
    assert (
        sheet_of("Part,Machine,Work center\n" + rows, ROUTING).typed(ROUTING).headers["machine"] == "Machine"
    )
    with pytest.raises(gt.InputError, match="could each be"):
        sheet_of("Part,Machine,Work center\n" + rows + "P9,M7,Machine 0\n", ROUTING).typed(ROUTING)


@pytest.mark.parametrize(("last", "kept"), [("X = physical interface", False), ("Seal", True)])
def test_a_key_under_a_matrix_is_no_component(tmp_path, last, kept):
    (file := tmp_path / "m.csv").write_text(f"Name,A,B,C,Seal\nA,,X,X,\nB,X,,X,\nC,X,X,,\n,,,,\n{last},,,,")
    assert read_sheet(file, Columns(), "matrix").frame.height == 3 + kept


@pytest.mark.parametrize("line", ["*****", "```"])
def test_a_closing_line_is_no_part(tmp_path, line):
    (file := tmp_path / "r.csv").write_text(f"Part,Step,Machine\nA,1,Saw\nA,2,Mill\nB,1,Saw\n{line}")
    assert read_sheet(file, ROUTING, "routings").frame["Part"].to_list() == [*"AAB"]
