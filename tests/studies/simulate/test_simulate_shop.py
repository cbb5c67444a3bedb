"""What a comparison of today and a plan says, and what is refused."""

import polars as pl
import pytest

import grouptech as gt
from benchmarks.queueing_peers import YEAR, Factory, pool_lead_time, two_cells
from grouptech.examples import write_example
from grouptech.examples.workbook import save_workbook

QUICK = {"swing": 0, "precision": 0.04}
CLOCKWORK = {"arrival_cv": 0, "run_cv": 0}


def simulated(shop, **options):
    return gt.simulate_shop(**shop.arguments() | QUICK | options)


def lead_times(result):
    return dict(result.scenarios["name", "lead_time_hours"].rows())


def split_lathes(a, b, setup=0.0):
    """Two families with a saw and a mill each share two lathes, and the plan gives each cell one."""
    routes = {p: [(f"Saw {p}", 0, 0), ("Lathe", setup, 2 - setup), (f"Mill {p}", 0, 0)] for p in "AB"}
    copies = {"Lathe": 2} | {f"{kind} {p}": 1 for kind in ("Saw", "Mill") for p in "AB"}
    cells = {p: [f"Saw {p}", "Lathe", f"Mill {p}"] for p in "AB"}
    return Factory(routes, {"A": a * YEAR / 2, "B": b * YEAR / 2}, copies, cells=cells)


def test_splitting_a_pool_lengthens_its_queue():
    result = simulated(split_lathes(0.7, 0.7), precision=0.015)
    exact = {"today": pool_lead_time(0.7, 2, 2), "plan": pool_lead_time(0.35, 2, 1)}
    assert lead_times(result) == pytest.approx(exact, rel=0.03)
    assert result.pools["machine", "longer"].rows() == [("Lathe", True)]
    assert "lengthens the queues at Lathe" in result.headline
    assert "slower than today" in result.decision.recommendation


def test_today_keeps_the_routings_setups_and_a_cell_saves_by_its_family():
    result = simulated(split_lathes(0.9, 0.9, setup=1.0), setup_saving=0.8)
    hours = dict(result.scenarios["name", "setup_hours"].rows())
    # Today half of the lots follow their own family, and in a cell all do.
    full = 0.9 * YEAR
    assert hours == pytest.approx({"today": full, "plan": full * 0.2 / 0.6, "plan without gains": full})
    assert result.scenarios["peak_load"][1] == pytest.approx(0.45 + 0.45 / 3, abs=0.01)
    assert "if its cells make the gains" in result.decision.recommendation


def test_a_plan_that_is_today_changes_nothing():
    arguments = two_cells().arguments()
    result = gt.simulate_shop(**arguments, current=arguments["plan"], **QUICK)
    assert lead_times(result)["plan"] == lead_times(result)["today"]
    assert result.decision.recommendation.startswith("Do not count on")


@pytest.mark.parametrize(("load", "named"), [(0.999, ["Wash"]), (0.98, [])])
def test_a_machine_whose_load_rounds_to_all_its_hours_is_named(load, named):
    shop = Factory({"A": [("Saw", 0, 0.1), ("Wash", 0, 1)]}, {"A": load * YEAR}, {"Saw": 1, "Wash": 1})
    result = simulated(shop, **CLOCKWORK)
    assert [row["name"] for row in result.overloaded.to_dicts()] == named
    assert (lead_times(result)["today"] is None) == bool(named)


def test_an_overloaded_machine_is_named_and_the_other_family_keeps_its_figures():
    shop = Factory(
        {"A": [("Saw", 0, 1), ("Lathe", 0, 4)], "B": [("Saw", 0, 1), ("Mill", 0, 1), ("Drill", 0, 0)]},
        {"A": 0.3 * YEAR, "B": 0.2 * YEAR},
        dict.fromkeys(["Saw", "Lathe", "Mill", "Drill"], 1),
        cells={"1": ["Lathe"], "2": ["Mill", "Drill"], "shared": ["Saw"]},
    )
    result = simulated(shop, swing=0.2, precision=0.015)
    document = result.to_dict()["scenarios"]
    assert [row["name"] for row in document][:4] == ["today", "plan", "today +20%", "plan +20%"]
    assert [row["lead_time_hours"] is None for row in document] == [True] * 4 + [False] * 2
    assert result.overloaded.row(0) == ("today", "Lathe", pytest.approx(1.2))
    assert result.families.filter(scenario="plan")["lead_time_hours"].to_list() == [
        None,
        pytest.approx(3.25, rel=0.04),
    ]
    assert "Lathe (1) at 120% load" in result.headline


def test_a_crew_that_is_too_small_is_named():
    result = simulated(two_cells(crews={"Round": 2}))
    assert result.overloaded["scenario", "name"].rows()[0] == ("plan", "Round")
    assert lead_times(result)["today"] > 0


def test_a_queue_that_grows_below_full_load_is_found():
    """The night operator has only the press, so the day's operator is short although the crew as a whole is not."""
    shop = Factory(
        {"A": [("Mill", 0, 1)], "B": [("Saw", 0, 1)], "C": [("Press", 0, 1)]},
        {"A": 1800, "B": 1800, "C": 100},
        {},
    )
    shop.copies = dict.fromkeys(["Mill", "Saw", "Press"], 1)
    calendar = pl.DataFrame(
        {"resource": [None, "Press"], "weekday": "Mon-Sun", "start": "06:00", "end": ["14:00", "23:00"]}
    )
    operators = pl.DataFrame({"crew": ["All"], "machine": "Mill, Saw, Press", "operators": 1})
    result = simulated(shop, calendar=calendar, operators=operators, hours=None, precision=0.1)
    assert result.overloaded["name"].to_list() == ["All"]
    assert result.overloaded["load"][0] < 1


def lone_lot(**options):
    shop = Factory({"P": [("Saw", 1, 6), ("Plater", 0, 0), ("Mill", 0, 12), ("Drill", 0, 6)]}, {"P": 52}, {})
    shop.copies = dict.fromkeys(["Saw", "Mill", "Drill"], 1)
    return shop.arguments() | CLOCKWORK | QUICK | {"outside": "Plater", "outside_days": 2} | options


@pytest.mark.parametrize(
    ("options", "hours"),
    [
        ({}, 25 + 48),
        ({"hours": YEAR / 4}, 100 + 48),
        ({"move_hours": 3}, 25 + 48 + 6),
        ({"transfer_batch": 10}, 25 + 48),
        (
            {"transfer_batch": 10, "current": pl.DataFrame({"machine": ["Mill", "Drill"], "cell": "A"})},
            20 + 48,
        ),
    ],
)
def test_a_lot_that_never_queues_takes_its_own_time(options, hours):
    result = gt.simulate_shop(**lone_lot(**options))
    assert lead_times(result)["today"] == pytest.approx(hours)
    assert result.scenarios["wip_pieces"][0] == pytest.approx(hours * 52 * 60 / YEAR)


def test_a_months_demand_gives_the_same_as_a_years():
    given = lone_lot(hours=None)
    machines = given["machines"].with_columns(pl.lit(YEAR / 2).alias("hours per year"))
    monthly = given["demand"].select(
        "part", "lot size", (pl.col("annual demand") / 12).alias("monthly demand")
    )
    bare = monthly.rename({"monthly demand": "quantity"})
    for options in ({}, {"demand": monthly}, {"demand": bare, "period": "month"}):
        row = gt.simulate_shop(**given | {"machines": machines} | options).scenarios.row(0, named=True)
        assert (row["lead_time_hours"], row["peak_load"]) == pytest.approx((98, 52 * 24 / YEAR))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda given: {"hours": None}, "How long do the machines work"),
        (lambda given: {"hours": 9000}, "more hours than the period"),
        (lambda given: {"demand": given["demand"].drop("lot size")}, "depends on the lot sizes"),
        (lambda given: {"demand": given["demand"].drop("annual demand")}, "quantity and lot size"),
        (lambda given: {"demand": None}, "quantity and lot size"),
        (lambda given: {"routings": given["routings"].drop("time per piece (h)")}, "run time"),
        (
            lambda given: {"routings": given["routings"].rename({"time per piece (h)": "time"})},
            "for a piece or",
        ),
        (lambda given: {"machines": given["machines"].with_columns(reliability=500)}, "Reliability"),
        (lambda given: {"operators": pl.DataFrame({"cell": ["Cell 9"], "operators": 2})}, "Cell 9 is not in"),
    ],
)
def test_what_cannot_be_simulated_is_asked_for(change, message):
    given = lone_lot()
    with pytest.raises(gt.InputError, match=message):
        gt.simulate_shop(**given | change(given))


def test_one_workbook_may_hold_the_calendar_and_the_operators(tmp_path):
    given = two_cells(crews={"Round": 3}).arguments() | QUICK
    names = ("routings", "demand", "machines", "calendar", "operators")
    apart = gt.simulate_shop(**given)
    workbook = save_workbook(tmp_path / "shop.xlsx", {name.title(): given.pop(name) for name in names})
    assert lead_times(gt.simulate_shop(workbook, **given)) == pytest.approx(lead_times(apart))


def test_a_saved_plan_has_the_loads_that_cells_gave_it(tmp_path):
    arguments = write_example("simulate", tmp_path)[0].arguments | {"setup_saving": 0, "run_cv": 0, **QUICK}
    one, two = (gt.simulate_shop(**arguments, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    saved = pl.read_excel(arguments["plan"], sheet_name="Machines")
    played = one.machines.filter(scenario="plan")["machine", "cell", "load"]
    assert {row[:2]: row[2] for row in played.rows()} == pytest.approx(
        {row[:2]: row[2] for row in saved["Machine", "Cell", "Load"].rows()}, abs=1e-3
    )
