"""Made-up shops whose answer can be worked out by hand."""

from functools import partial

import numpy as np
import openpyxl
import polars as pl
import pytest

import grouptech as gt
from grouptech.studies.business_case import study
from grouptech.studies.business_case.assumptions import ITEMS

CELL = 3 * (3000 + 2 * 500) + 4000
ONE_CELL = [(f"{kind} A", "A") for kind in ("Saw", "Lathe", "Mill")]


@pytest.fixture(autouse=True)
def quick_floors(monkeypatch):
    """Nine machines in an ample hall need no long search."""
    monkeypatch.setattr(study, "Wishes", partial(study.Wishes, effort=0.02))


def worth(investment, saving, rate=0.08, years=6):
    return sum(saving / (1 + rate) ** year for year in range(1, years + 1)) - investment


def trips_saved(*quantities):
    """Four parts, ten to a container, with two moves each."""
    return sum(quantities) * 4 / 10 * 2


def option(case, name):
    return case.options.row(by_predicate=pl.col("name") == name, named=True)


def plan_of(*rows):
    return lambda _none: pl.DataFrame(rows, ["Machine", "Cell"], orient="row")


def test_a_busy_shop_is_converted_because_its_trips_repay_the_moves(plant):
    case = gt.business_case(plant())
    saving, whole = 4 * trips_saved(4000, 3000, 2000), option(case, "whole conversion")
    assert case.recommended == "whole conversion" == case.to_dict()["recommended"]
    assert [whole[key] for key in ("investment", "annual_saving", "payback_years", "npv")] == pytest.approx(
        [3 * CELL, saving, 3 * CELL / saving, worth(3 * CELL, saving)]
    )
    assert case.cells["npv"].to_list() == pytest.approx(
        [worth(CELL, 4 * trips_saved(q)) for q in (4000, 3000, 2000)]
    )
    assert option(case, "do nothing")["npv"] == 0
    assert case.metrics["assumed"] == 0


def test_a_quiet_shop_is_not_converted_because_no_cell_repays_its_moves(plant):
    case = gt.business_case(plant((600, 400, 200)))
    assert worth(CELL, 4 * trips_saved(600)) < 0
    assert case.recommended == "do nothing"
    assert case.headline.startswith("Do not convert.")
    assert option(case, "pilot cell")["npv"] == pytest.approx(worth(CELL, 4 * trips_saved(600)))
    break_even = dict(case.sensitivity.select("item", "break_even").rows())
    assert worth(CELL, break_even["trip_cost"] * trips_saved(600)) == pytest.approx(0, abs=0.01)


def test_where_only_one_cell_pays_it_is_the_pilot(plant):
    case = gt.business_case(plant((200, 4000, 200)))
    assert case.recommended == "pilot cell"
    assert sorted(case.cells["machines"][0]) == ["Lathe B", "Mill B", "Saw B"]
    assert sorted(case.tables["moves"]["name"]) == ["Lathe B", "Mill B", "Saw B"]


def test_a_cell_that_does_not_pay_is_left_out(plant):
    case = gt.business_case(plant((4000, 200, 3000)))
    assert case.recommended == "partial conversion"
    assert case.metrics["npv"] == pytest.approx(worth(2 * CELL, 4 * trips_saved(4000, 3000)))


def test_cells_that_pay_only_together_are_found_and_the_workbook_holds_every_group(plant, tmp_path):
    case = gt.business_case(plant((4000, 200, 3000)), cost={"project_cost": 50_000})
    assert case.cells["npv"].max() < 0
    assert case.metrics["npv"] == pytest.approx(worth(2 * CELL + 50_000, 4 * trips_saved(4000, 3000)))
    gt.business_case(plant(), cost={"trip_cost": 0}).save(tmp_path / "case.xlsx")
    names = next(openpyxl.load_workbook(tmp_path / "case.xlsx")["Calculation"].values)
    assert len(names) == 1 + 2**3


def test_the_figure_that_the_answer_hangs_on_is_marked_and_an_estimate_is_the_users(plant):
    def estimated(costs):
        return costs.with_columns(
            Source=pl.when(pl.col("Item") == "Tooling per cell").then(pl.lit("estimate"))
        )

    unpriced = {label: value for label, value in plant.costs.items() if label != "Cost per trip"}
    case = gt.business_case(plant(costs=unpriced, Costs=estimated))
    ours, theirs = case.decision.trust[1].split("Your own estimates:")
    assert case.assumptions.row(by_predicate=pl.col("item") == case.metrics["hangs_on"])[1::2] == (
        0,
        "assumed",
    )
    assert f"{ITEMS[case.metrics['hangs_on']].title} = 0" in ours
    assert "Setting up one cell" in theirs
    assert "Setting up one cell" not in ours
    marks = [figure[2].split("partly ")[-1] for figure in case.decision.figures]
    assert marks == ["estimated", "assumed", "assumed", "assumed"]


def test_a_hall_that_was_made_up_is_said_beside_the_answer(plant):
    case = gt.business_case(plant(Areas=lambda areas: areas.head(-1)))
    assert any("hall's size was not given" in line for line in case.decision.trust)


def test_a_limit_on_the_payback_rules_out_what_is_slower(plant):
    assert CELL / (4 * trips_saved(4000)) < 1.5 < 3 * CELL / (4 * trips_saved(4000, 3000, 2000))
    assert gt.business_case(plant(), cost={"max_payback": 1.5}).recommended == "partial conversion"
    assert gt.business_case(plant(), cost={"max_payback": 1.3}).recommended == "pilot cell"


def test_machines_that_already_stand_together_save_no_trips(plant):
    together = pl.col("x").replace_strict({5: 5, 25: 9, 45: 13}, default=None)
    case = gt.business_case(plant(Areas=lambda areas: areas.with_columns(together)))
    assert case.options["annual_saving"].to_list() == [0, 0, 0, 0]
    assert case.recommended == "do nothing"


def test_an_overloaded_plan_is_never_recommended(plant):
    assert 4 * 9000 * (3 + 20 / 50) / 60 > 1800
    case = gt.business_case(plant((9000, 3000, 2000)), cost={"carrying_rate": "20%"})
    assert case.recommended == "do nothing"
    assert option(case, "whole conversion")["npv"] > 0
    assert "Saw A" in option(case, "whole conversion")["obstacle"]
    assert case.metrics["stock_released"] == 0


def test_a_cell_without_room_is_never_recommended(plant):
    def cramped(areas):
        walls = pl.DataFrame(
            {"Machine": "Wall", "Width": 60, "Depth": [4, 8, 8, 4], "x": 0, "y": [0, 6, 16, 26]}
        )
        posts = pl.DataFrame({"Machine": "Wall", "Width": 12, "Depth": 30, "x": [10, 30, 48], "y": 0})
        return pl.concat(
            [areas, pl.concat([walls, posts], how="vertical_relaxed").with_columns(Fixed=True)],
            how="diagonal_relaxed",
        )

    case = gt.business_case(plant(Areas=cramped, Plan=plan_of(*ONE_CELL)))
    assert case.recommended == "do nothing"
    assert "no room" in case.headline


@pytest.mark.parametrize("areas", [None, lambda areas: areas.drop("x", "y")])
def test_without_areas_or_positions_it_prices_the_trips_and_says_what_is_missing(plant, areas):
    case = gt.business_case(plant(Areas=areas), cost={"km_cost": 100})
    assert case.metrics["npv"] == pytest.approx(worth(3 * CELL, 4 * trips_saved(4000, 3000, 2000)))
    assert any("Without today's positions" in line for line in case.decision.trust)


def test_a_monthly_demand_gives_the_same_yearly_saving(plant):
    def monthly(demand):
        return demand.with_columns(pl.col("Annual demand") / 12).rename({"Annual demand": "Monthly demand"})

    case = gt.business_case(plant((4800, 3600, 2400), Demand=monthly))
    assert case.metrics["annual_saving"] == pytest.approx(4 * trips_saved(4800, 3600, 2400))


@pytest.mark.parametrize(("unit", "size"), [("", 1), (" (£'000)", 1000)])
def test_a_plans_extra_machine_is_bought_at_its_price_and_a_move_at_its_quote(plant, unit, size):
    def priced(machines):
        quote = pl.when(pl.col("Machine") == "Mill A").then(9000 / size).alias(f"Relocation cost{unit}")
        return machines.with_columns(quote, pl.lit(70_000 / size).alias(f"Price{unit}"))

    rows = [("Saw A", "One"), ("Lathe A", "One"), ("Mill A", "One"), ("Saw A", "Two"), ("Lathe B", "Two")]
    case = gt.business_case(plant(Machines=priced, Plan=plan_of(*rows)))
    amounts = dict(case.tables["breakdown"].select("line", "whole conversion").rows())
    assert (amounts["purchases"], amounts["relocation"], amounts["lost_output"]) == (70_000, 18_000, 4000)


def test_a_column_of_absurd_quotes_is_asked_about(plant):
    workbook = plant(Machines=lambda machines: machines.with_columns(pl.lit(3.0).alias("Relocation cost")))
    with pytest.raises(gt.InputError, match="Relocation cost=1000"):
        gt.business_case(workbook)
    assert gt.business_case(workbook, multiple={"Relocation cost": 1000}).metrics["investment"] == 3 * CELL
    with pytest.raises(gt.InputError, match="no line or column"):
        gt.business_case(workbook, multiple={"Relocation cost": 1000, "Crane": 1000})


@pytest.mark.parametrize(
    ("title", "quote"), [("Machines (amounts in £'000)", 3), ("Hours in thousands", 3000)]
)
def test_a_title_scales_a_column_of_quotes_if_it_speaks_of_money(plant, title, quote):
    workbook = plant(Machines=lambda machines: machines.with_columns(pl.lit(quote).alias("Relocation cost")))
    book = openpyxl.load_workbook(workbook)
    book["Machines"].insert_rows(1, 2)
    book["Machines"]["A1"] = title
    book.save(workbook)
    assert gt.business_case(workbook).metrics["investment"] == 3 * CELL


def test_stock_is_the_simulations_and_only_its_carrying_is_a_saving(plant):
    plan = plan_of(*((f"{kind} {f}", f) for f in "ABC" for kind in ("Saw", "Lathe", "Mill")))
    workbook = plant(Demand=lambda demand: demand.with_columns(pl.lit(80).alias("Unit cost")), Plan=plan)
    case = gt.business_case(
        workbook, cost={"trip_cost": 0, "carrying_rate": 25, "completion": "50%"}, move_hours=8
    )
    today, planned = gt.simulate_shop(workbook, plan=plan(None), move_hours=8, swing=0).scenarios["wip_lots"][
        :2
    ]
    amounts = dict(case.tables["breakdown"].select("line", "whole conversion").rows())
    assert amounts["stock_released"] == pytest.approx((today - planned) * 50 * 80 * 0.5, rel=0.05)
    assert option(case, "whole conversion")["npv"] == pytest.approx(
        worth(3 * CELL, 0.25 * amounts["stock_released"])
    )


def test_without_costs_the_answer_says_that_it_rests_on_assumptions(plant):
    case = gt.business_case(plant(Costs=None))
    assert "assumed figures" in case.headline
    assert set(case.assumptions["source"]) == {"assumed"}
    assert "Relocation of one machine = 5,000" in " ".join(case.decision.trust)
    assert "trips a year" in next(line for line in case.decision.trust if "not counted as cash" in line)


def test_amounts_are_not_assumed_in_an_unfamiliar_currency(plant):
    with pytest.raises(gt.InputError, match="Relocation of one machine"):
        gt.business_case(plant(Costs=None), cost={"trip_cost": "₹200"})


def test_routings_without_families_give_nothing_to_invest_in(plant, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (f"P{n}", step, f"M{m}", 1.0, 500, 50)
        for n in range(150)
        for step, m in enumerate(rng.permutation(20)[:6])
    ]
    routings = pl.DataFrame(
        rows, ["part", "step", "machine", "minutes per piece", "quantity", "lot size"], orient="row"
    )
    case = gt.business_case(routings, hours=1800, cost={"trip_cost": 1000})
    assert case.options["name"].to_list() == ["do nothing"] == [case.recommended]
    for ending in ("html", "xlsx"):
        case.save(tmp_path / f"case.{ending}")
