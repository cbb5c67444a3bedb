"""Each guess, beside a bill on which it must not fire; and the questions, with what each answer gives."""

import random

import pytest

from grouptech import InputError


@pytest.mark.parametrize(
    ("text", "bills"),
    [
        # An item number counts rows.
        (
            "Item Number,Description,Qty|10,Lid,1|20,Hose,2|30,Clamp,3",
            {"CART": {"Lid": 1, "Hose": 2, "Clamp": 3}},
        ),
        ("Item Number,Description,Qty|4711,Lid,1|4712,Hose,2", {"CART": {"4711": 1, "4712": 2}}),
        ("Item,Qty|1,5|2,7", {"CART": {"1": 5, "2": 7}}),
        # Designators are no parts, but parts may be called P1.
        ('Part,Description,Qty|"R1,R2",Resistor,2|U1,Regulator,1', {"CART": {"Resistor": 2, "Regulator": 1}}),
        ("Part,Description,Qty|P1,Plate,2|P2,Pin,1", {"CART": {"P1": 2, "P2": 1}}),
        # A material is the assembly, the part, or steel.
        ("Material,Component,Qty|K1,Lid,1|K2,Lid,2", {"K1": {"Lid": 1}, "K2": {"Lid": 2}}),
        ("Material,Component,Qty|Steel,Lid,1|Steel,Pin,2", {"CART": {"Lid": 1, "Pin": 2}}),
        ("Material,Material Name,Qty|100-1,Lid,1|100-2,Pin,2", {"CART": {"100-1": 1, "100-2": 2}}),
        ("Part Name,Material,Qty|Lid,Brass,1|Pin,Steel,2", {"CART": {"Lid": 1, "Pin": 2}}),
        (
            "Item,Component,Qty|K1,Lid,1|K1,Pin,2|K2,Lid,3|K2,Pin,4",
            {"K1": {"Lid": 1, "Pin": 2}, "K2": {"Lid": 3, "Pin": 4}},
        ),
        ("Item,Component,Qty|1,Lid,1|2,Pin,2", {"CART": {"Lid": 1, "Pin": 2}}),
        # A product or a model is an assembly only if it groups the rows.
        ("Product,Qty|Lid,1|Pin,2", {"CART": {"Lid": 1, "Pin": 2}}),
        ("Name,Model,Qty|Motor,M-1,1|Motor,M-2,2", {"CART": {"Motor M-1": 1, "Motor M-2": 2}}),
        ("Name,Model,Qty|Lid,K1,1|Pin,K1,2", {"K1": {"Lid": 1, "Pin": 2}}),
        # One word may stand for several things.
        (
            "Part,Description,Qty|Screw,M4,1|Screw,M6,2|Lid,Top,1",
            {"CART": {"Screw M4": 1, "Screw M6": 2, "Lid": 1}},
        ),
        (
            "Item,Spec,Qty|GT2 pulley,20T,1|GT2 pulley,40T,2",
            {"CART": {"GT2 pulley 20T": 1, "GT2 pulley 40T": 2}},
        ),
        ("Part,Description,Qty|S-1,Screw,1|S-1,Screw M6,2", {"CART": {"S-1": 3}}),
        # An outline opens right below its parent.
        ("Mass,Part,Qty|1,Lid,2|1.5,Pin,3|2,Cap,1", {"CART": {"Lid": 2, "Pin": 3, "Cap": 1}}),
        ("Item,Part,Qty|1,Door,1|1.1,Pin,3|2,Lid,1|2.1,Pin,1", {"CART": {"Door": 1, "Lid": 1, "Pin": 4}}),
        ("Level,Part,Qty|.1,Door,1|..2,Pin,3", {"CART": {"Door": 1, "Pin": 3}}),
        ("Level,Part,Qty|1,Door,1|2,Pin,3", {"Door": {"Pin": 3}}),
        ("Part,Qty|Lid,2| Pin,3| Cap,1", {"CART": {"Lid": 2, "Pin": 3, "Cap": 1}}),
        ("Part,Qty|Lid,2|  Pin,3|Cap,1", {"CART": {"Lid": 2, "Pin": 3, "Cap": 1}}),
        ("Index,Name,Quantity|1,Leg,2|1.1,Leg,1|2,Top,1", {"CART": {"Leg": 2, "Leg (3)": 2, "Top": 1}}),
        # A bare number is a part's, unless it is the row's.
        ("No.,Name,Qty|1100,Lid,1|1210,Pin,2", {"CART": {"1100": 1, "1210": 2}}),
        ("ID,Name,Qty|5001,Lid,1|5002,Pin,2|5003,Cap,3", {"CART": {"Lid": 1, "Pin": 2, "Cap": 3}}),
        ("File,Qty,Note|lid.prt,1,a|pin.prt,2,b", {"CART": {"lid.prt": 1, "pin.prt": 2}}),
        ("Part No,Plain Name,Qty|A-1,Lid,1|,Pin,2|,Cap,3", {"CART": {"A-1": 1, "Pin": 2, "Cap": 3}}),
        ("商品编号,子件编号,子件数量|K1,X,1|K2,X,3", {"K1": {"X": 1}, "K2": {"X": 3}}),
        ("BOM Type,Part,Qty|Normal,X,1|Normal,Y,3", {"CART": {"X": 1, "Y": 3}}),
        ("Assembly,Part,Qty|K,X,1|,Y,1|K,X,1|K,Z,1", {"K": {"X": 2, "Y": 1, "Z": 1}}),
        # Cumulative quantities are multiples of their parent's.
        (
            "Level,Component,Comp. Qty (CUn)|1,Leg,4|2,Pin,3|2,Cap,1",
            {"CART": {"Leg": 4, "Pin": 12, "Cap": 4}},
        ),
        ("Level,Part,Qty per|1,Leg,4|2,Pin,8|2,Cap,4", {"CART": {"Leg": 4, "Pin": 32, "Cap": 16}}),
        ("Level,Part,Qty|1,Leg,2|2,Pin,2|2,Cap,4", {"CART": {"Leg": 2, "Pin": 4, "Cap": 8}}),
        (
            "Level,Component,Comp. Qty (CUn)|1,Leg,4|2,Pin,8|1,Arm,2|2,Leg,2|3,Pin,4",
            {"CART": {"Leg": 6, "Pin": 12, "Arm": 2}},
        ),
        # Revisions of an assembly share parts.
        ("Assembly,Part,Rev,Qty|K,A,A,1|K,B,A,1|K,C,B,1|K,D,B,1", {"K": dict.fromkeys("ABCD", 1)}),
        (
            "Assembly,Part,Rev,Qty|K,X,A,1|K,X,B,2|K,Y,A,1|K,Y,B,1",
            {"K": {"X": 2, "Y": 1}, "K rev A": {"X": 1, "Y": 1}},
        ),
        ("Assembly,BOM Version,Part,Qty|K,1,X,1|K,2,Y,2", {"K": {"Y": 2}, "K rev 1": {"X": 1}}),
        # So do the bills of two plants, unlike the plants that supply one bill.
        ("Assembly,Plant,Part,Qty|K,N,X,1|K,N,Y,1|K,S,X,1|K,S,Y,1", {"K": {"X": 1, "Y": 1}}),
        ("Assembly,Plant,Part,Qty|K,N,X,1|K,S,Y,1", {"K": {"X": 1, "Y": 1}}),
        ("Assembly,Part,Qty|K,X,1|,Y,1|K,Z,1|,W,1", {"K": dict.fromkeys("XYZW", 1)}),
        ("Assembly,Part,Alternative,Qty|K,X,X2,1|K,Y,Y2,1", {"K": {"X": 1, "Y": 1}}),
        # A title may name the assembly.
        ("Material:,K1||Part,Description,Qty|X,Lid,1", {"K1": {"X": 1}}),
        ("Material:,Steel||Part,Description,Qty|X,Lid,1", {"CART": {"X": 1}}),
        # Other numbers are no quantities.
        ("Part,Price,Qty in stock|X,3,40|Y,5,2", {"CART": {"X": 1, "Y": 1}}),
        ("Part,Level 1,Level 2,Qty|X,a,b,2|Y,a,c,3", {"CART": {"X": 2, "Y": 3}}),
        ("Assembly,Part,Qty|K,K,1|K,X,2", {"K": {"X": 2}}),
        ("Assembly,Part,Qty,Valid to|K,X,1,2019-01-31|K,Y,2,2019-01-31", {"K": {"X": 1, "Y": 2}}),
    ],
)
def test_values_bear_out_a_role_or_rule_it_out(added, text, bills):
    assert added(text).bills == bills


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("Part,Order Qty|X,4|Y,2", [{"CART": {"X": 4, "Y": 2}}, {"CART": {"X": 1, "Y": 1}}]),
        ("Part,Aantal|X,4|Y,2", [{"CART": {"X": 4, "Y": 2}}, {"CART": {"X": 1, "Y": 1}}]),
        ("Part,Qty left,Qty right|X,4,1|Y,2,3", [{"CART": {"X": 4, "Y": 2}}, {"CART": {"X": 1, "Y": 3}}]),
        (
            "Level,Part,Qty|1,Leg,4|2,Pin,20|2,Cap,4",
            [{"CART": {"Leg": 4, "Pin": 20, "Cap": 4}}, {"CART": {"Leg": 4, "Pin": 80, "Cap": 16}}],
        ),
        (
            "Kit,Part,Qty|K1,X,1|K1,Y,1|K2,X,2|K2,Z,1",
            [{"K1": {"X": 1, "Y": 1}, "K2": {"X": 2, "Z": 1}}, {"CART": {"X": 3, "Y": 1, "Z": 1}}],
        ),
        (
            "Assembly,Variant,Part,Qty|K,a,X,1|K,a,Y,1|K,b,X,2|K,b,Z,1",
            [{"K": {"X": 1, "Y": 1}}, {"K": {"X": 3, "Y": 1, "Z": 1}}],
        ),
        (
            "Goes into,Part,Qty|K,Leg,2|Leg,Pin,3|Leg,Cap,1",
            [
                {"K": {"Leg": 2, "Pin": 6, "Cap": 2}, "Leg": {"Pin": 3, "Cap": 1}},
                {"CART": {"Leg": 2, "Pin": 3, "Cap": 1}},
            ],
        ),
        (
            "器件,推荐型号,数量|Lid,L-1,1|Pin,P-1,2",
            [{"CART": {"Lid": 1, "Pin": 2}}, {"CART": {"L-1": 1, "P-1": 2}}],
        ),
        (
            "Name,Thread,Qty|Screw,M4,1|Screw,M6,2",
            [{"CART": {"Screw M4": 1, "Screw M6": 2}}, {"CART": {"Screw": 3}}],
        ),
        (
            "Level,Component,Quantity,ICt|.1,Leg,2,L|..2,Pin,6,L",
            [{"CART": {"Leg": 2, "Pin": 6}}, {"CART": {"Leg": 2, "Pin": 12}}],
        ),
        ("Level,Part,Qty|3,A,2|1,B,2|2,C,3", [{"CART": {"A": 2, "B": 2, "C": 3}}]),
        ("Level,Part,Qty|high,A,2|low,B,2", [{"CART": {"A": 2, "B": 2}}]),
        ("Part,Qty,DNP|A,2,maybe|B,1,", [{"CART": {"A": 2, "B": 1}}]),
    ],
)
def test_each_answer_to_a_question_gives_its_reading(answers, text, readings):
    assert answers(text) == readings


def test_naming_sap_s_quantity_leaves_it_cumulative(added):
    text = "Explosion level,Component number,Comp. Qty (CUn)|.1,WHEEL,4|..2,NUT,20"
    assert added(text, column="quantity=Comp. Qty (CUn)").bills == {"CART": {"WHEEL": 4, "NUT": 20}}


def test_the_description_is_the_part_s_and_not_the_assembly_s(added):
    text = "Material,Material Description,Component,Object description,Qty|K,Cart,X,Lid,1|K,Cart,Y,Pin,1"
    assert [line["description"] for line in added(text).lines] == ["Lid", "Pin"]


def test_a_few_bad_rows_are_listed_and_take_their_lines_along(added):
    rows = [
        "level,part,qty,finish",
        "1,Leg,two,",
        "2,Pin,3,",
        *(f"1,P{n},1,raw" for n in range(40)),
        "1,Drawing,REF,",
    ]
    bill = added(rows)
    assert bill.bills == {"CART": {f"P{n}": 1 for n in range(40)}}
    assert (bill.left_out, bill.account["rows_used"]) == ([2, 3, 44], 40)
    assert bill.account["unread_columns"] == ["finish"]
    assert "rows 2, 3" in bill.notes


def test_a_cycle_takes_out_only_the_bills_that_hold_it(added):
    bill = added("parent,part|A,X|B,C|C,B|D,B|D,X|E,A")
    assert (bill.bills, bill.left_out) == ({"A": {"X": 1}, "E": {"A": 1, "X": 1}}, [3, 4, 5, 6])
    assert "B → C" in bill.notes or "C → B" in bill.notes


def test_a_line_above_the_first_assembly_is_refused(added):
    with pytest.raises(InputError, match="row 2: Assembly is empty"):
        added("Assembly,Level,Part,Qty|,1,X,1|K,1,Y,1")


def test_a_table_that_is_no_bill_is_refused(added):
    with pytest.raises(InputError, match="recognised as part"):
        added("Name,City|Ann,Ulm|Bo,Wuxi")


@pytest.mark.parametrize("seed", range(8))
def test_a_random_tree_has_the_same_totals_in_every_notation(added, seed):
    rng, rows, totals = random.Random(seed), [], {}

    def grow(parent, outline, total):
        for number in range(1, rng.randint(3, 4)):
            part, count, place = f"P-{len(rows)}", rng.choice([1, 1, 2, 3, 4]), [*outline, str(number)]
            totals[part] = total * count
            rows.append((parent, part, count, total * count, len(place), ".".join(place)))
            if len(place) < 4 and (len(rows) == 1 or rng.random() < 0.4):
                grow(part, place, total * count)

    grow("CART", [], 1)
    notations = {
        "Level,Part,Qty per": "{4},{1},{2}",
        "Index,Name,Quantity": "{5},{1},{2}",
        "Explosion level,Component number,Comp. Qty (CUn)": "..{4},{1},{3}",
        "BOM Level,Assembly,Component,Quantity,Total Quantity": "{4},{0},{1},{2},{3}",
        "Parent,Child,Total Qty": "{0},{1},{3}",
        "母件编码,子件编码,用量": "{0},{1},{2}",
    }
    for header, form in notations.items():
        bill = added([header, *(form.format(*row) for row in rows)])
        assert (bill.bills["CART"], bill.account["rows_used"]) == (totals, len(rows)), header


@pytest.mark.parametrize("header", ["BOM版本", "BOM revision"])
def test_a_sub_assembly_with_another_revision_stays_in_its_parent(added, header):
    rows = f"{header},Parent,Part,Qty\nA,CART,AXLE,2\nA,CART,DECK,1\nC,AXLE,WHEEL,2\nC,AXLE,NUT,4"
    assert added(rows).bills == {
        "CART": {"AXLE": 2, "DECK": 1, "WHEEL": 4, "NUT": 8},
        "AXLE": {"WHEEL": 2, "NUT": 4},
    }


def test_three_decimals_on_every_line_are_no_thousands(added):
    rows = "Part\tQty\n" + "\n".join(f"P-{n}\t{n}.000" for n in range(1, 6))
    assert added(rows).bills == {"CART": {f"P-{n}": n for n in range(1, 6)}}
    with pytest.raises(InputError, match="could be 1 or 1000"):
        added(rows + "\nP-6\t250")


def test_parts_and_their_bills_are_known_by_their_codes(added):
    lines = [(bill, 10 * n, f"E{7 * n + bill}00{n}", n) for bill in (1, 2) for n in (1, 2, 3)]
    rows = "Liste,Pos.,Element,Menge\n" + "\n".join("L400{},{},{},{}".format(*line) for line in lines)
    assert added(rows).bills == {
        f"L400{bill}": {part: n for own, _pos, part, n in lines if own == bill} for bill in (1, 2)
    }


def test_a_word_may_stand_for_the_top_level(added):
    rows = "Level,Part,Qty\nTop,P-1,\n1,A-1,2\n.2,B-1,3\nTop,P-2,\n1,B-1,4"
    assert added(rows).bills == {"P-1": {"A-1": 2, "B-1": 6}, "P-2": {"B-1": 4}}
    with pytest.raises(InputError, match="must be a level"):
        added("Level,Part,Qty\nTop,P-1,\n1,A-1,2\nTop,B-1,3\n.2,C-1,4")


def test_sub_assemblies_of_one_name_but_other_lines_are_not_averaged(added):
    rows = "Index,Name,Quantity\n1,Axis,1\n1.1,Rail,2\n1.2,Plate,1\n2,Axis,1\n2.1,Rail,3\n3,Base,1"
    lines = {(line["parent"], line["part"]): line["quantity"] for line in added(rows).lines}
    assert [lines["Axis", "Rail"], lines["Axis", "Plate"], lines["Axis (2)", "Rail"]] == [2, 1, 3]
    twice = added(rows.replace("2.1,Rail,3", "2.1,Plate,1\n2.2,Rail,2"))
    assert twice.bills == {"CART": {"Axis": 2, "Rail": 4, "Plate": 2, "Base": 1}}


def test_the_product_beside_a_bills_name_is_the_part_and_not_the_rows_key(added):
    rows = "id,list,product,qty\nln_27697,L1,WE 04,2\nln_914,L1,BV 52,3\nln_5120,L1,FW 05,4"
    assert added(rows, column="assembly=list").bills == {"L1": {"WE 04": 2, "BV 52": 3, "FW 05": 4}}


def test_a_schematics_symbol_is_no_part_number(added):
    rows = "Part,References,Value,Footprint,Qty\n{},C1,10uF,C_0805,1\n{},C2 C3,1uF,C_0805,2"
    assert added(rows.format("C", "C")).bills == {"CART": {"10uF C_0805": 1, "1uF C_0805": 2}}
    assert added(rows.format("GRM21-106", "GRM21-105")).bills == {"CART": {"GRM21-106": 1, "GRM21-105": 2}}


def test_a_total_with_remarks_is_known_by_its_sum(added):
    rows = "Use,Qty,Part,Cost\n" + "".join(f"fit,1,Bolt M{n},{n}\n" for n in (4, 5, 6, 8))
    assert len(added(rows + "TOTAL,,Rough estimate,23").bills["CART"]) == 4
    assert len(added(rows + "Count,1,Hour meter,9").bills["CART"]) == 5


def test_a_sum_beside_a_signature_is_no_line(added):
    rows = "Part,Text,Maker,Size,Bin,Qty\n" + "".join(f"P{n},Bolt,Acme,M{n},B1,{n}\n" for n in (4, 5, 6, 8))
    assert len(added(rows + "Approved,,,,,23").bills["CART"]) == 4
    assert len(added(rows + "Washer,,,,,22").bills["CART"]) == 5


def test_numbers_with_leading_zeros_are_parts_though_they_run_on(added):
    rows = "Number,Name,Qty\n{0}41001,Lid,1\n{0}41002,Hose,2\n{0}41003,Clamp,3"
    assert [*added(rows.format("00")).bills["CART"]] == ["0041001", "0041002", "0041003"]
    assert [*added(rows.format("")).bills["CART"]] == ["Lid", "Hose", "Clamp"]


def test_a_packed_line_of_teamcenter_is_its_item(added):
    rows = (
        "Level,BOM Line,Quantity\n0,004100/A;1-Gearbox (View),\n1,004101/A;1-Housing (View),\n"
        "2,004104/A;1-Bolt x 8,8\n1,004104/A;1-Bolt x 6,6"
    )
    assert added(rows).bills == {"004100": {"004101": 1, "004104": 14}}


def test_dotted_levels_are_known_under_any_header(added):
    rows = "Tiefe,Part,Qty\n.1,A100,2\n..2,B200,3\n.1,C300,1"
    assert added(rows).bills == {"CART": {"A100": 2, "B200": 6, "C300": 1}}


def test_a_row_of_signatures_is_no_line(added):
    rows = "序号,代号,名称,数量,材料\n" + "".join(f"{n},JS-0{n},箱体{n},1,钢\n" for n in (1, 2, 3))
    assert len(added(rows + "编制,张工,审核,,批准").bills["CART"]) == 3
