import polars as pl
import pytest

import grouptech as gt

ROUTES = ["1 2 3"] * 4 + ["4 5 6"] * 4 + ["1 2 6"]


def test_the_first_page_counts_what_the_routes_say(shops):
    decision = gt.form_cells(
        shops.of(*ROUTES, quantities=[1] * 8 + [9]),
        max_machines=3,
        pin={"3": "A", "6": "B"},
        together=["1,2,3"],
    ).decision
    assert decision.recommendation == "Form 2 cells from the machines that you have."
    assert [figure.value for figure in decision.figures] == ["8 of 9", "74%", "9", "2"]
    assert any("come from 1 part of 9" in line for line in decision.trust)
    assert any("6 of 6 machines is unchecked" in line for line in decision.trust)


def test_a_plan_that_is_no_better_than_today_is_not_recommended(shops):
    today = pl.DataFrame({"machine": list("123456"), "cell": list("AAABBB")})
    plan = gt.form_cells(shops.of(*ROUTES), current=today, max_machines=3)
    assert plan.decision.recommendation.startswith("Keep today's grouping")


def test_a_machine_s_number_does_not_read_as_a_count(shops):
    routes = shops.of(*ROUTES)
    assert "another machine 6 for" in gt.form_cells(routes, max_machines=4, cells=2).headline
    assert (
        "buy another machine 6."
        in gt.form_cells(routes, max_machines=4, cells=2, duplicates=1).decision.recommendation
    )


@pytest.mark.parametrize("bought", [0, 2])
def test_the_size_chart_and_its_table_show_one_figure(demo_workbook, bought):
    plan = gt.form_cells(demo_workbook, duplicates=bought)
    sizes = plan.tables["sizes"]
    curve, chosen = next(chart for chart in plan.charts if chart.title == "Moves against cell size").series
    assert list(zip(curve.x, curve.y, strict=True)) == sizes["max_copies", "inside_share"].rows()
    row = sizes.filter("chosen").row(0, named=True)
    assert (chosen.x, chosen.y) == ([row["max_copies"]], [plan.metrics["inside_share"]])
    # Purchases lift the plan above the line, and the first page says so.
    assert (row["inter_cell_moves"] == pytest.approx(plan.metrics["inter_cell_moves"])) == (not bought)
    assert any("before any machine is bought" in line for line in plan.decision.trust) == bool(bought)
