"""Costs as people type them."""

import openpyxl
import polars as pl
import pytest

import grouptech as gt
from grouptech.core.messages import _, using
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.inputs.cost_sheet import option_lines, sheet_lines
from grouptech.studies.business_case.inputs.costs import assumptions_of
from grouptech.studies.business_case.inputs.thousands import Multiples
from grouptech.tables.settings import READING, Reading


@pytest.fixture
def read(tmp_path):
    """From the rows of a sheet, or the text of a CSV file with `|` for a new line."""

    def run(content, options=None, meanings=None, multiples=None, **reading):
        source = content
        if isinstance(content, str):
            (source := tmp_path / "costs.csv").write_text(content.replace("|", "\n"), encoding="utf-8")
        elif isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(source := tmp_path / "costs.xlsx")
        with using(READING, Reading(main="workbook", **reading)):
            lines = sheet_lines(source, own_file=True)
            return assumptions_of(
                lines, option_lines(options or {}), meanings or {}, Multiples(multiples or {})
            )

    return run


def given(assumptions):
    return {key: value for key, value in assumptions.values.items() if key not in assumptions.assumed}


LINES = [
    ("Relocation cost per machine", "$4,500", "move_cost", 4500),
    ("Cost to move a machine", "4.5k", "move_cost", 4500),
    ("Rigging (€/machine)", 4500, "move_cost", 4500),
    ("每台设备搬迁费（万元）", 1.2, "move_cost", 12_000),
    ("设备搬迁费", "8000元/台", "move_cost", 8000),
    ("Relocation per machine ($000)", 14, "move_cost", 14_000),
    ("Project management", "$0.2m", "project_cost", 200_000),
    ("Project management", "$12,000", "project_cost", 12_000),
    ("Project management", "CHF 12'000", "project_cost", 12_000),
    ("Rigging and reconnection, per machine", 3200, "move_cost", 3200),
    ("Fork truck cost per movement", 6.5, "trip_cost", 6.5),
    ("Extra maintenance", "£250 per month", "running_cost", 3000),
    ("Handling cost", "€0.02/m", "km_cost", 20),
    ("Days lost per machine moved", 3, "days_lost", 3),
    ("Downtime per move", "16 hours", "days_lost", 2),
    ("每台停产天数", "3天", "days_lost", 3),
    ("Cost of a lost day", 900, "day_cost", 900),
    ("Lost margin per machine-day", "£900", "day_cost", 900),
    ("Downtime cost per hour", 100, "day_cost", 800),
    ("停产损失（元/天）", 2000, "day_cost", 2000),
    ("Labor rate ($/hr)", 42.5, "labour_rate", 42.5),
    ("Labour cost", "EUR 38 per hour", "labour_rate", 38),
    ("人工成本（元/小时）", 60, "labour_rate", 60),
    ("Cost per trip", 2.5, "trip_cost", 2.5),
    ("Forklift cost per trip", "2,50 €", "trip_cost", 2.5),
    ("每次搬运成本", "¥8", "trip_cost", 8),
    ("Handling cost per metre", 0.02, "km_cost", 20),
    ("Minutes per trip", 6, "trip_minutes", 6),
    ("Average part cost", 35, "part_cost", 35),
    ("单件成本", 35, "part_cost", 35),
    ("Inventory carrying rate", "12%", "carrying_rate", 0.12),
    ("Carrying rate", 0.12, "carrying_rate", 0.12),
    ("Holding cost (% per year)", 12, "carrying_rate", 0.12),
    ("Holding cost per month", "1.5 %", "carrying_rate", 0.18),
    ("库存持有成本率", "１２％", "carrying_rate", 0.12),
    ("Discount rate", 1, "discount_rate", 0.01),
    ("WACC", "0.5%", "discount_rate", 0.005),
    ("折现率", 8, "discount_rate", 0.08),
    ("Share of freed hours that becomes cash", 1, "cash_share", 1),
    ("Cashable share of labour savings", 50, "cash_share", 0.5),
    ("Floor cost per m² per year", 90, "floor_rate", 90),
    ("厂房租金（元/平方米/月）", 25, "floor_rate", 300),
    ("Project life", "7 years", "years", 7),
    ("Horizon (months)", 36, "years", 3),
    ("评估年限", "5年", "years", 5),
    ("Maximum payback", "24 months", "max_payback", 2),
    ("Training", "12 000", "project_cost", 12_000),
    ("Tooling per cell", 6000, "cell_cost", 6000),
    ("Contingency", "15%", "contingency", 0.15),
    ("Price per new machine", "$120,000", "machine_price", 120_000),
]


@pytest.mark.parametrize(("label", "typed", "key", "value"), LINES)
def test_a_line_is_read_with_its_unit(read, label, typed, key, value):
    assert given(read([["Item", "Value"], [label, typed]])) == {key: pytest.approx(value)}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_item_is_known_by_its_own_title_and_unit(read, language):
    with using(gt.core.messages.LANGUAGE, language):
        rows = [[_(item.title), item.usual, item.unit and _(item.unit)] for item in ITEMS.values()]
    assert given(read([["Item", "Value", "Unit"], *rows])) == {key: item.usual for key, item in ITEMS.items()}


SHAPES = {
    "no header": [["Labour rate", 45], ["Discount rate", 0.08], ["Cost per trip", 3]],
    "no header, units": "Labour rate,45,$/h|Discount rate,8,%|Cost per trip,3,$",
    "other headers": "What we need,Our number|Cost per trip,3|Labour rate,45|Discount rate,8%",
    "on its side": [["Labour rate", "Discount rate", "Cost per trip"], [45, "8%", 3]],
    "a frame": pl.DataFrame({"labour_rate": [45], "discount_rate": [0.08], "trip_cost": [3]}),
    "a long frame": pl.DataFrame({"item": ["labour_rate", "WACC", "trip_cost"], "value": [45.0, 0.08, 3.0]}),
    "semicolons": "Parameter;Wert|Labour rate;45,00 €|Discount rate;8,0 %|Cost per trip;3,00",
    "title, headings, numbers and remarks": [
        ["Cost assumptions, 2026"],
        ["Prepared by", "Anna"],
        [],
        ["No.", "Group", "Cost item", "Unit", "Amount", "Remarks"],
        [None, None, "Operations"],
        [1, "Shop", "Labour rate", "per hour", 45, "from payroll, 2025"],
        [2, "Shop", "Handling", "$ per trip", 3],
        [],
        [None, None, "Finance"],
        [3, "HQ", "Discount rate", "%", 8, "ask Bob"],
        [4, "HQ", "Carrying rate", "%", "tbd"],
    ],
    "Chinese": "序号,项目,数值,单位|1,人工费率,45,元/小时|2,折现率,8,%|3,搬运成本,3,元/次",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_list_gives_the_same_costs(read, shape):
    assert given(read(SHAPES[shape])) == pytest.approx(
        {"labour_rate": 45, "discount_rate": 0.08, "trip_cost": 3}
    )


@pytest.mark.parametrize(
    ("label", "first"),
    [
        ("Relocation cost", "move_cost move_total"),
        ("Days lost", "days_lost shutdown_days"),
        ("Operators", "labour_rate"),
        ("Part price", "part_cost"),
        ("Crane hire", "project_cost running_cost"),
        ("Labour rate on Sundays", "labour_rate"),
        ("Total cost of ownership", "move_total"),
        ("地基处理", "project_cost running_cost"),
    ],
)
@pytest.mark.parametrize("last", [True, False])
def test_a_line_that_is_unknown_or_could_be_two_things_is_asked_about(read, label, first, last):
    rows = [["Discount rate", 8], ["Cost per trip", 3], ["Contingency", 5]]
    value = ITEMS[first.split()[0]].usual
    rows.insert(3 if last else 0, [label, value])
    with pytest.raises(gt.InputError) as raised:
        read(rows)
    answers = [choice.options["meaning"].removeprefix(f"{label}=") for choice in raised.value.choices]
    assert set(answers[: len(first.split())]) == set(first.split())
    assert given(read(rows, meanings={label: first.split()[0]}))[first.split()[0]] == value
    assert len(given(read(rows, meanings={label: answers[-1]}))) == 3


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("Labour rate,52000 a year", "another unit"),
        ("Discount rate,$8", "another unit"),
        ("Cost of one trip,12%", "another unit"),
        ("Days lost per machine,3-5", "one number"),
        ("Labour rate,forty", "one number"),
        ("Labour rate,-40", "between 0 and"),
        ("Contingency,20000", "between 0 and 100%"),
        ("Labour rate,40|Labor cost per hour,45", "Keep one"),
        ("Labour rate,$40|Cost per trip,€3", "one currency"),
        ("Total days lost,10", "cost of one lost day"),
        (",40", "no name"),
    ],
)
def test_a_value_that_cannot_be_meant_is_refused(read, lines, words):
    with pytest.raises(gt.InputError, match=words):
        read(f"Item,Value|Project life,5|{lines}")


def test_several_columns_of_values_are_asked_about(read):
    rows = "Item,Low,High|Labour rate,30,50|Cost per trip,2,4"
    with pytest.raises(gt.InputError, match="which column"):
        read(rows)
    assert given(read(rows, columns={"costs.value": "High"})) == {"labour_rate": 50, "trip_cost": 4}


def test_one_off_costs_add_up_and_an_option_outranks_the_sheet(read):
    costs = read("Item,Value (k€)|Training,5|Tooling,7|Total relocation cost,80", {"Discount rate": "6%"})
    assert given(costs) == {
        "project_cost": 12_000,
        "move_total": 80_000,
        "move_cost": 0,
        "discount_rate": 0.06,
    }
    assert costs.currency == "€"
    assert read("Item,Value|Training,5|Tooling,7", {"project_cost": "1"}).values["project_cost"] == 1


def test_a_figure_that_the_sheet_calls_an_estimate_stays_marked(read):
    costs = read("Item,Value,Source|Labour rate,45,Payroll|Cost per trip,3,my guess")
    assert given(costs) == {"labour_rate": 45}
    assert (costs.values["trip_cost"], costs.source("trip_cost")) == (3, "estimate")
    saved = read("Item,Value,Source|Cost of one trip,3,assumed|Labor cost per hour,45,assumed")
    assert (saved.source("trip_cost"), saved.source("labour_rate")) == ("assumed", "estimate")


def test_options_take_chinese_titles(read):
    costs = read("项目,金额|吊车,900|茶水,5", {"折现率": "8%"}, {"吊车": "其他一次性费用", "茶水": "忽略"})
    assert given(costs) == {"project_cost": 900, "discount_rate": 0.08}


def test_every_doubtful_line_is_asked_about_at_once(read):
    with pytest.raises(gt.InputError) as raised:
        read("Item,Value|Crane hire,900|Labour rate,40|Tooling per cell,8|Permits,400")
    crane, tooling, permits = str(raised.value).splitlines()
    assert "Crane hire=project_cost" in crane
    assert "Tooling per cell=1000" in tooling
    assert "Permits=ignore" in permits
    assert raised.value.choices[0].options == {"meaning": "Crane hire=project_cost"}


HEAD = ["Item", "Amount"]
SMALL = [["Relocation per machine", 3.2], ["Discount rate", 8], ["Days lost per machine", 3]]
SMALL += [["Cost per trip", "£6.50"]]
PLAIN = [["Relocation per machine", 3200], *SMALL[1:]]
THOUSANDS = {
    "header": [["Item", "Amount (£'000)"], *SMALL],
    "header alone": [["Item", "£'000"], *SMALL],
    "title": [["Capex inputs 2027 (all amounts in £'000)"], [], HEAD, *SMALL],
    "title in words": [["In thousands"], HEAD, *SMALL],
    "title, no header": [["All amounts in £000s"], *SMALL],
    "section": [HEAD, ["Capital outlay (£k)"], SMALL[0], ["Others (£)"], *SMALL[1:3], ["Cost per trip", 6.5]],
    "line": [HEAD, ["Amounts in", "£'000"], *SMALL],
    "footnote": [HEAD, *SMALL, [], ["All amounts in £'000"]],
    "a sum in the title": [["Request for £250k, of a budget of £1,000,000"], HEAD, *PLAIN],
    "pieces in the title": [["Plant K, 100 thousand units a year"], HEAD, *PLAIN],
    "an open line": [HEAD, ["Tooling per cell (£k)"], ["Crane hire (£k)", "tbd"], *PLAIN],
}


@pytest.mark.parametrize("shape", THOUSANDS)
def test_a_headings_multiple_scales_only_the_amounts_without_a_unit(read, shape):
    assert given(read(THOUSANDS[shape])) == pytest.approx(
        {"move_cost": 3200, "discount_rate": 0.08, "days_lost": 3, "trip_cost": 6.5}
    )


@pytest.mark.parametrize(
    ("title", "typed"), [("单元化改造费用表 单位：万元", 0.8), ("年产10万件 投资80万元", 8000)]
)
def test_a_chinese_title_gives_the_multiple_but_a_sum_in_it_does_not(read, title, typed):
    rows = [[title], [], ["项目", "金额"], ["每台设备搬迁费", typed], ["人工费率（元/小时）", 55]]
    assert given(read(rows)) == {"move_cost": 8000, "labour_rate": 55}


@pytest.mark.parametrize(
    ("unit", "size"),
    [("$000", 1e3), ("$'000", 1e3), ("kUSD", 1e3), ("TEUR", 1e3), ("$m", 1e6), ("万元", 1e4)],
)
def test_a_unit_may_be_a_multiple(read, unit, size):
    rows = [["Item", "Value", "Unit"], ["Project management", 2, unit], ["Discount rate", 8, "%"]]
    assert read(rows).values["project_cost"] == 2 * size


def test_a_line_keeps_its_multiple_when_its_meaning_is_given(read):
    label = "Millwrights ($000 per machine)"
    assert given(read([HEAD, [label, 14]], meanings={label: "move_cost"})) == {"move_cost": 14_000}


@pytest.mark.parametrize(
    ("heading", "label", "typed", "likely", "literal"),
    [
        ("Amount", "Relocation per machine", 3.2, 3200, 3.2),
        ("金额", "每台设备搬迁费", 0.8, 8000, 0.8),
        ("Amount (£'000)", "Labour rate", 38, 38, 38_000),
        ("Amount (£'000)", "Project management", 12_000, 12_000, 12e6),
    ],
)
def test_an_absurd_amount_is_asked_about(read, heading, label, typed, likely, literal):
    rows = [["Item", heading], [label, typed]]
    with pytest.raises(gt.InputError, match="unlikely") as raised:
        read(rows)
    first, *_others, last = (c.options["multiple"].split("=")[1] for c in raised.value.choices)
    assert [*given(read(rows, multiples={label: first})).values()] == [pytest.approx(likely)]
    assert typed * int(last) == literal


def test_a_small_part_of_a_sum_and_a_nought_are_not_absurd(read):
    costs = read("Item,Value|Training,50|Tooling,7000|Relocation per machine,0")
    assert given(costs) == {"project_cost": 7050, "move_cost": 0}
