import polars as pl
import pytest

import grouptech as gt

LINKS = pl.DataFrame(
    {"source": ["Fan", "Fan motor", "Pump"], "target": ["Fan motor", "Pump", "Safety valve"]}
)
VARIANTS = {"Fan": 1, "Fan motor": 2, "Pump": 1, "Safety valve": 2}
BILL = (
    'A,101,Fan,1|A,201,Fan motor 40W,1|A,301,Pump,1|A,401,"Valve, safety 3 bar",1|A,901,Fan guard,1|'
    'B,101,Fan,2|B,202,Fan motor 60W,2|B,301,Pump,1|B,402,"Valve, safety 6 bar",1|B,902,Screw M4,8'
)
INDENTED = (
    "0,A,Unit A,1|.1,51,Air assembly,1|..2,101,Fan,1|..2,201,Fan motor 40W,1|.1,61,Pump assembly,1|..2,301,Pump 5m,1|"
    "..2,401,Safety valve 3 bar,1|0,B,Unit B,1|.1,52,Air assembly twin,2|..2,101,Fan,1|..2,202,Fan motor 60W,1|"
    ".1,62,Pump assembly,1|..2,301,Pump 5m,1|..2,402,Safety valve 6 bar,1"
)


def variants(plan):
    return dict(plan.variety.select("component", "variants").iter_rows())


@pytest.mark.parametrize(
    "text",
    [
        f"Product,Part number,Description,Qty|{BILL}",
        f"Parent item,Component,Object description,Quantity|{BILL}",
        f"产品编码,物料编码,物料名称,用量|{BILL}",
        f"Unit type,Item,Text,Qty|{BILL}",
        f"Level,Part number,Description,Qty|{INDENTED}",
        "Parent,Part number,Description|A,51,Air unit|B,52,Air unit|51,101,Fan|52,101,Fan|51,201,Fan motor 40W|"
        "52,202,Fan motor 60W|A,301,Pump|B,301,Pump|A,401,Safety valve 3 bar|B,402,Safety valve 6 bar",
        "Part number,Description,A,B|101,Fan,1,2|201,Fan motor 40W,1,|202,Fan motor 60W,,2|301,Pump,1,1|"
        "401,Safety valve 3 bar,1,|402,Safety valve 6 bar,,1",
    ],
)
def test_bills_as_systems_export_them(csv, text):
    plan = gt.find_modules(LINKS, products=csv(text))
    assert variants(plan) == VARIANTS
    assert set(plan.tables["versions"]["product"]) == {"A", "B"}
    assert set(plan.standardise["keep_variant"]) == {"201", "401"}


def test_chinese_descriptions_have_no_spaces(csv):
    links = pl.DataFrame({"source": ["风机", "压缩机"], "target": ["风机电机", "风机"]})
    text = "产品,料号,品名|甲,1,轴流风机|甲,2,风机电机40W|甲,3,涡旋压缩机|乙,1,轴流风机|乙,4,风机电机60W|乙,3,涡旋压缩机"
    assert variants(gt.find_modules(links, products=csv(text))) == {"风机": 1, "风机电机": 2, "压缩机": 1}


def test_the_heat_pumps_read_alike_with_and_without_a_component_column(cases):
    def answer(file, **options):
        plan = gt.find_modules(cases / "heat-pump-links.csv", products=cases / file, **options)
        return plan.metrics, plan.standardise.rows()

    told = answer("heat-pump-bills.csv", column="variant=Part number")
    assert answer("heat-pump-bills.csv") == answer("heat-pump-bills-erp.csv") == told
    assert answer("heat-pump-bills.csv", column="products.variant=")[0]["platform_components"] == 28


def test_the_products_are_not_taken_from_the_matrix_sheet(cases):
    plan = gt.find_modules(cases / "products-sheet.xlsx", products=cases / "products-sheet.xlsx")
    assert plan.inputs[1]["columns"]["product"] == "Machine type"
    assert plan.data["platform"]["modules"] == ["Pump module"]
    assert {"Pump", "Motor", "Seal"} <= set(plan.platform)


def test_a_matrix_is_no_grid_of_products(cases):
    with pytest.raises(gt.InputError, match="both its rows and its columns"):
        gt.find_modules(
            cases / "products-sheet.xlsx",
            products=cases / "products-sheet.xlsx",
            sheet="products=Interactions",
        )


def test_every_line_is_used_or_accounted_for(csv):
    account = gt.find_modules(
        LINKS, products=csv(f"Product,Part number,Description,Qty|{BILL}|B,302,Pump,0")
    ).inputs[1]
    left_out = {entry["reason"]: entry["row_numbers"] for entry in account["left_out"]}
    assert (account["rows_used"], left_out) == (8, {"a quantity of 0": [12], "not in the matrix": [6, 11]})


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_part_numbers_sheet_comes_back_and_can_be_corrected(csv, tmp_path, language):
    bills = csv(f"Product,Part number,Description,Qty|{BILL}")
    first = gt.find_modules(LINKS, products=bills, lang=language)
    first.save(tmp_path / "plan.xlsx")
    assert variants(gt.find_modules(LINKS, products=bills, parts=tmp_path / "plan.xlsx")) == VARIANTS
    edited = csv("Part number,Component|901,Fan|402,", "parts.csv")
    assert variants(gt.find_modules(LINKS, products=bills, parts=edited)) == VARIANTS | {
        "Fan": 2,
        "Safety valve": 1,
    }
    with pytest.raises(gt.InputError, match='row 2: "Fann" is not a component'):
        gt.find_modules(LINKS, products=bills, parts=csv("Part number,Component|901,Fann", "parts.csv"))


LINES = [
    "A,Fan",
    "A,Fan motor",
    "A,Pump",
    "A,Safety valve",
    "B,Fan",
    "B,Fan motor",
    "B,Pump",
    "B,Safety valve",
]


def with_column(csv, header, cells):
    return csv(
        "|".join([f"Product,Component,{header}", *map(",".join, zip(LINES, cells.split(), strict=True))])
    )


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Item", "10 20 30 40 20 10 40 30"),
        ("Version", "v1 v1 v1 v1 v2 v2 v2 v2"),
        ("Buyer", "Li Li Wu Wu Wu Li Li Wu"),
    ],
)
def test_positions_versions_of_the_bill_and_buyers_are_no_variants(csv, header, cells):
    assert set(variants(gt.find_modules(LINKS, products=with_column(csv, header, cells))).values()) == {1}


def test_an_unknown_column_that_acts_like_a_part_number_is_asked_about(csv):
    bills = with_column(csv, "Ident", "F1 M1 P1 V1 F1 M2 P1 V2")
    with pytest.raises(gt.InputError) as asked:
        gt.find_modules(LINKS, products=bills)
    yes, no = (
        variants(gt.find_modules(LINKS, products=bills, **choice.options)) for choice in asked.value.choices
    )
    assert yes == VARIANTS and set(no.values()) == {1}


def test_a_named_component_is_not_guessed_from_its_words(csv):
    bills = csv("Product,Component|" + "|".join(LINES[:-2]) + "|B,Pump bracket|B,Safety valve")
    assert gt.find_modules(LINKS, products=bills).variety.filter(component="Pump")["products"].item() == 1


@pytest.mark.parametrize(
    "text",
    [
        f"Level,Part number,Description,Qty|{INDENTED}",
        "Level,Name|1,Air assembly|2,Fan|2,Drive|3,Fan motor|1,Pump assembly|2,Pump|2,Safety valve",
        "Level,Name|1,Air assembly|1.1,Fan|1.2,Fan motor|2,Pump assembly|2.1,Pump|2.2,Safety valve",
        "Parent,Part number,Description|A,51,Air assembly|A,61,Pump assembly|51,1,Fan|51,2,Fan motor|"
        "61,3,Pump|61,4,Safety valve",
        "name;kind;parent;children|Unit;node;;|Air assembly;node;Unit;|Pump assembly;node;Unit;|Fan;node;Air assembly;|"
        "Fan motor;node;Air assembly;|Pump;node;Pump assembly;|Safety valve;node;Pump assembly;",
        "Assembly,Component|Air assembly,Fan|Air assembly,Fan motor|Pump assembly,Pump|Pump assembly,Safety valve",
    ],
)
def test_todays_modules_are_the_top_sub_assemblies_of_a_bill(csv, text):
    moves = gt.find_modules(LINKS, current=csv(text), modules=1).tables["changes"]
    assert moves["today"].to_list() == [["Air assembly", "Pump assembly"]]


def test_todays_modules_of_another_product_are_refused(cases):
    with pytest.raises(gt.InputError, match="only 1 of the matrix's 9 components"):
        gt.find_modules(cases / "today-unrelated.xlsx", current=cases / "today-unrelated.xlsx")


def test_the_headline_admits_that_few_components_have_a_module_today(csv):
    headline = gt.find_modules(LINKS, current=csv("Component,Module|Fan,Air")).headline
    assert "3 of 4 components have no module today" in headline and "cuts" not in headline


@pytest.mark.parametrize(
    "extras",
    [("Bracket for pump", "Pump cable 2m"), ('"Gasket, pump"', "Pump guard"), ("Foot pump", "Seal pump")],
)
def test_accessories_are_not_taken_for_the_component(csv, extras):
    lines = [
        f"{product},{n},{name},50"
        for product in "AB"
        for n, name in enumerate(["Fan", "Fan motor", "Safety valve", "Rotary pump"])
    ]
    text = "|".join(
        ["Product,Part number,Description,Cost", *lines, f"A,8,{extras[0]},2", f"B,9,{extras[1]},2"]
    )
    assert "Pump" in gt.find_modules(LINKS, products=csv(text)).platform


def test_several_parts_for_one_component_are_named(csv):
    text = f'Product,Part number,Description,Qty|{BILL}|A,403,"Valve, safety 10 bar",1'
    assert any(
        note.endswith("these components: Safety valve.")
        for note in gt.find_modules(LINKS, products=csv(text)).notes
    )


@pytest.mark.parametrize(
    ("header", "cells", "role"),
    [
        ("标准单价", "1 2 3 4 1 2 3 4", "unit_cost"),
        ("Moving avg price", "1 2 3 4 1 2 3 4", "unit_cost"),
        ("Extended cost", "1 2 3 4 2 4 6 8", "line_cost"),
        ("Sales 2026", "5 5 5 5 9 9 9 9", "volume"),
        ("Annual usage", "5 10 5 5 9 18 9 9", None),
    ],
)
def test_costs_and_volumes_under_other_headers(csv, header, cells, role):
    columns = gt.find_modules(LINKS, products=with_column(csv, header, cells)).inputs[1]["columns"]
    assert {found: role for role, found in columns.items()}.get(header) == role


def test_a_bill_that_contains_itself_is_named(csv):
    with pytest.raises(gt.InputError, match="contains itself"):
        gt.find_modules(LINKS, products=csv("Parent,Part|A,Fan|A,X|X,Y|Y,X"))
