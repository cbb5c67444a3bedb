import polars as pl
import pytest

from grouptech import InputError, form_cells


def hours(result):
    return dict(result.tables["machines"].select("machine", "hours").rows())


def test_setup_and_machine_time_with_units_and_a_base_quantity(tmp_path):
    (path := tmp_path / "sap.csv").write_text(
        "Material,Operation,Work center,Base quantity,Setup,Unit,Machine,Unit,Labor,Unit,Lot size\n"
        "4711,0010,Lathe,100,30,MIN,2,H,9,H,50\n"
    )
    assert hours(form_cells(path)) == {"Lathe": 1.5}


def test_no_load_is_computed_until_the_basis_of_the_times_is_settled(shared_data):
    workbook = shared_data / "cells" / "routings" / "PartRoutings.xlsx"
    options = {"machines": workbook, "hours": 384, "shared": "none", "cells": 1}
    unsettled = form_cells(workbook, **options)
    assert "peak_load" not in unsettled.metrics
    assert any("time_per=" in note for note in unsettled.notes)
    peaks = [form_cells(workbook, time_per=per, **options).metrics["peak_load"] for per in ("lot", "piece")]
    assert peaks == pytest.approx([0.98, 2.44], abs=0.005)


def test_a_workbook_of_route_strings_gives_the_plan_of_the_long_table(shared_data):
    folder = shared_data / "cells" / "routings"
    alone = form_cells(folder / "PartRoutings.xlsx", skip_sheet="MachineData")
    assert alone.metrics == form_cells(folder / "job_shop_19x12.csv").metrics


def test_demand_is_joined_apart_from_zeros_and_a_missing_quantity_is_not_one():
    routings = pl.DataFrame({"part": ["0004711"] * 2 + ["X"] * 2, "step": [1, 2] * 2, "machine": [*"ABCD"]})
    result = form_cells(routings, demand=pl.DataFrame({"item": ["4711", "4711", "Gone"], "qty": [30, 12, 5]}))
    assert result.metrics["moves"] == 42
    assert result.tables["parts"]["cell"].to_list() == ["Cell 1", "Cell 2"]
    assert any("no quantity" in note and "X" in note for note in result.notes)
    assert any("Gone" in note for note in result.notes)


def test_without_containers_the_flow_counts_lots(shops):
    demand = pl.DataFrame({"part": ["P1", "P2"], "demand": [1000, 30], "lot size": [500, 1]})
    result = form_cells(
        shops.of("A B X", "C D X").drop("quantity"), demand=demand, max_machines=3, shared="none"
    )
    assert result.metrics["moves"] == 2 * (2 + 30)
    assert ["C", "D", "X"] in shops.cells(result)


def test_containers_make_the_flow_count_trips(shops):
    demand = pl.DataFrame({"part": ["P1", "P2"], "demand": [1000, 30], "pieces per container": [100, 1]})
    assert form_cells(shops.of("A B", "C D").drop("quantity"), demand=demand).metrics["moves"] == 40


def test_hours_a_week_are_matched_to_a_yearly_demand():
    routings = pl.DataFrame({"part": ["P"], "machine": "A", "Annual demand": 1040, "minutes per piece": 60})
    weekly = pl.DataFrame({"machine": ["A"], "Hours per week": [40]})
    assert form_cells(routings, machines=weekly).metrics["peak_load"] == 0.5
    with pytest.raises(InputError, match="different periods"):
        form_cells(routings, machines=weekly.rename({"Hours per week": "Hours per day"}))


def test_partial_reports_count_once_for_each_order():
    steps = ["Turn", "Check", "Turn", "Check", "Turn", "Pack"]
    log = pl.DataFrame(
        [
            (
                order,
                step,
                f"{step}er",
                f"2026-03-0{day + 1} 08:00",
                f"2026-03-0{day + 1} 10:00",
                "Shaft",
                quantity,
            )
            for order, quantity in (("A", 10), ("B", 5))
            for day, step in enumerate(steps)
        ],
        ["order", "operation", "resource", "start", "end", "part", "quantity"],
        orient="row",
    )
    result = form_cells(log.reverse())
    assert result.tables["parts"]["quantity"].to_list() == [15]
    assert result.metrics["moves"] == 4
    assert hours(result) == {"Turner": 12, "Checker": 8, "Packer": 4}
    assert form_cells(log, demand=pl.DataFrame({"part": ["Shaft"], "demand": [300]})).metrics["moves"] == 80


def test_the_production_log_counts_each_order_once(shared_data):
    assert (
        form_cells(shared_data / "forecast/logs/production.csv").tables["parts"]["quantity"].sum() == 20_894
    )


def test_the_demand_and_machine_sheets_of_the_workbook_are_used(demo_workbook):
    result = form_cells(demo_workbook)
    assert [record["sheet"] for record in result.inputs] == ["Routings", "Demand", "Machines"]
    assert 0.5 < result.metrics["peak_load"] < 1


def test_too_many_machines_are_refused():
    with pytest.raises(InputError, match="the limits are 3,000"):
        form_cells(pl.DataFrame({"part": range(3001), "machine": range(3001)}))
