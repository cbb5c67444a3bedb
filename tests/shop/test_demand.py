import pytest
from openpyxl import Workbook

from grouptech import InputError, form_cells
from grouptech.shop.demand import DEMAND, demand_from
from grouptech.shop.routings.times import period_in
from grouptech.tables.reader import read_sheet


@pytest.fixture
def quantities(written):
    return lambda text: demand_from(read_sheet(written(text), DEMAND, "demand")).frame["quantity"].to_list()


@pytest.mark.parametrize(
    "periods",
    ["Jan,Feb,Mar", "1月,2月,3月", "2026-01,2026-02,2026-03", "CW 1,CW 2,CW 3", "Q1 2026,Q2 2026,Q3 2026"],
)
def test_periods_are_added_up_without_their_total(quantities, periods):
    assert quantities(f"Part,Margin,{periods},Total//A,9,1,2,4,7//B,9,,5,5,10") == [7, 10]


@pytest.mark.parametrize("headers", ["Price,Weight,2025,2026", "Jan value,Jan units,Feb value,Feb units"])
def test_other_numbers_are_asked_about(quantities, headers):
    with pytest.raises(InputError, match="which column holds the demand"):
        quantities(f"Part,{headers}//A,1.5,2,3.5,4//B,2.5,6,7.5,8")


def test_a_lot_size_does_not_hide_a_demand_with_an_unknown_header(quantities):
    with pytest.raises(InputError) as asked:
        quantities("Part,Offtake,Price,Lot size//A,900,1.5,50//B,300,2.5,20")
    assert asked.value.choices[0].options["column"].endswith("quantity=Offtake")


def test_points_group_thousands_beside_many_bare_hundreds(quantities):
    assert quantities("Part;Qty" + "".join(f"//A{n};300//B{n};1.200" for n in range(5))) == [300, 1200] * 5
    with pytest.raises(InputError, match="could be"):
        quantities("Part;Qty//A;300//B;1.200")


def test_the_plan_comes_before_last_years_actuals(quantities):
    assert quantities("No,Part,Plan 27,Last year//1,A,5,4//2,B,6,4//3,C,7,4") == [5, 6, 7]


@pytest.mark.parametrize(("header", "outcome"), [("Offtake", "asked"), ("Length", 18), ("Pcs/year", 9000)])
def test_an_unread_column_that_looks_like_the_demand_is_asked_about(written, header, outcome):
    rows = "".join(f"//P{n},{step},M{(n + step) % 4},{n * 100}" for n in range(1, 10) for step in range(3))
    source = written(f"Part,Step,Machine,{header}{rows}")
    if outcome == "asked":
        with pytest.raises(InputError, match="which column holds the demand"):
            form_cells(source)
    else:
        assert form_cells(source).metrics["moves"] == outcome


def test_a_sheet_called_demand_is_not_passed_over(tmp_path):
    book = Workbook()
    for row in [("Part", "Step", "Machine"), ("A", 1, "Saw"), ("A", 2, "Mill"), ("B", 1, "Saw")]:
        book.active.append(row)
    demand = book.create_sheet("Demand")
    for row in [("Part", "Offtake"), ("A", 70), ("B", 90)]:
        demand.append(row)
    book.save(tmp_path / "shop.xlsx")
    with pytest.raises(InputError, match="quantity=Offtake"):
        form_cells(tmp_path / "shop.xlsx")


def test_twelve_months_usage_is_a_years_demand_and_stock_is_none(quantities):
    assert quantities("Part,Qty in stock,12-month usage//A,3,500//B,4,600") == [500, 600]
    assert period_in("12-month usage") == "year"


def test_a_demand_that_is_not_round_is_asked_about_if_it_spans_far(written):
    def source(amount):
        rows = (f"//P{n};{step};M{(n + step) % 4};{amount(n)}" for n in range(1, 8) for step in range(3))
        return written("Part;Step;Machine;Afzet" + "".join(rows))

    with pytest.raises(InputError, match="which column holds the demand"):
        form_cells(source(lambda n: f"{7 * n**3:,}"))
    assert form_cells(source(lambda n: 101 + 13 * n)).metrics["moves"] == 14


def test_the_routings_parts_are_known_in_the_demand_under_any_header(tmp_path):
    book = Workbook()
    for row in [
        ("Part", "Step", "Machine"),
        ("A", 1, "Saw"),
        ("A", 2, "Mill"),
        ("B", 1, "Saw"),
        ("B", 2, "Mill"),
    ]:
        book.active.append(row)
    demand = book.create_sheet("Forecast")
    for row in [("No.", "Text", "Forecast Quantity"), ("A", "Shaft", 70), ("B", "Pin", 90)]:
        demand.append(row)
    book.save(tmp_path / "shop.xlsx")
    assert form_cells(tmp_path / "shop.xlsx").metrics["moves"] == 160


@pytest.mark.parametrize(("header", "moves"), [("Annual Usage", 500), ("Inverse Usage", 1)])
def test_a_yearly_quantity_counts_beside_a_system_that_exports_none(written, header, moves):
    rows = "//A,10,Saw,Item,0.1,500//A,20,Mill,Item,0.2,500"
    source = written(f"Item,Op Seq,Resource,Basis,Usage Rate or Amount,{header}{rows}")
    assert form_cells(source).metrics["moves"] == moves


def test_a_column_with_three_decimals_tells_what_the_other_mark_means(quantities):
    rows = "Part\tWeight\tQty" + "".join(f"//A{n}\t{n + 1},500\t{{}}" for n in range(5))
    assert quantities(rows.format("3.600", 120, 80, 40, "1.200")) == [3600, 120, 80, 40, 1200]
    with pytest.raises(InputError, match="could be"):
        quantities(rows.format("3,600", 120, 80, 40, "1,200"))


@pytest.mark.parametrize(
    "text",
    ["Part,Demand (k pcs)//A,25", "Part,年需求量(万件)//A,2.5", "Part,Jan (k pcs),Feb (k pcs)//A,20,5"],
)
def test_thousands_are_multiplied_out(quantities, text):
    assert quantities(text) == [25_000]


def test_a_demand_with_spaces_that_do_not_break_is_asked_about(written):
    rows = "".join(f"//P{n},{name},{n}\u00a0200" for n in range(1, 9) for name in ("Saw", "Mill"))
    with pytest.raises(InputError, match="which column holds the demand"):
        form_cells(written(f"Part,Machine,Tiratura{rows}"))
