"""A pin costs no more than moving that machine would."""

import polars as pl
import pytest

from grouptech import form_cells


@pytest.fixture
def lines(shops):
    """Three lines of four machines, of which A is the busiest."""
    routes = [" ".join(f"{line}{n}" for n in range(1, 5)) for line in "ABC" for _part in range(4)]
    return shops.of(*routes, quantities=[30] * 4 + [20] * 4 + [10] * 4)


def plan_of(**cells):
    rows = [(machine, cell) for cell, machines in cells.items() for machine in machines.split()]
    return pl.DataFrame(rows, ["machine", "cell"], orient="row")


def test_a_pinned_machine_comes_on_top_of_the_automatic_size(shops, lines):
    result = form_cells(lines, pin="C4=Cell 2")
    assert shops.cells(result)[1:] == [["B1", "B2", "B3", "B4", "C4"], ["C1", "C2", "C3"]]
    assert result.metrics["max_machines"] == 5
    assert result.metrics["inside_share"] == pytest.approx(1 - 40 / 720)
    assert "%" not in result.decision.trust[0]


@pytest.mark.parametrize(
    "options",
    [{"pin": "C4=Cell 3"}, {"pin": "C4=Own", "closed": "Own"}, {"pin": "C4=Cell 2", "max_machines": 4}],
)
def test_a_pin_that_needs_no_room_or_has_a_limit_gets_none(lines, options):
    assert form_cells(lines, **options).metrics["max_machines"] == 4


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_search_is_never_worse_than_the_plan_that_it_improves(shops, seed, copies):
    routings = shops.random(9, 30, seed)
    machines = pl.DataFrame({"machine": [f"M{n}" for n in range(9)], "copies": [copies] + [1] * 8})
    own = {"machines": machines, "plan": plan_of(Big="M0 M1 M2 M3 M4 M5 M6", Small="M7 M8")}
    found = form_cells(routings, **own, improve=True, pin="M7=Small")
    assert found.metrics["inside_share"] >= form_cells(routings, **own).metrics["inside_share"]
    assert ("M7", "Small") in found.machines.select("machine", "cell").rows()


@pytest.mark.parametrize("options", [{"max_machines": 4}, {"pin": ["A1=X", "B1=Y"]}, {"shared": "A1"}])
def test_a_plan_that_breaks_what_is_asked_is_no_rival(lines, options):
    own = plan_of(All=" ".join(lines["machine"].unique(maintain_order=True)))
    result = form_cells(
        lines.vstack(lines.head(1).with_columns(step=50, machine=pl.lit("B1")).cast(lines.schema)),
        plan=own,
        improve=True,
        **options,
    )
    assert result.metrics["inside_share"] < 1


def test_a_numbered_cell_is_the_same_in_every_language(lines):
    cells = form_cells(lines, pin="C4=Cell 2", lang="zh").to_dict()["cells"]
    assert [cell["name"] for cell in cells] == ["单元 1", "单元 2", "单元 3"]
    assert {"B1", "C4"} <= set(cells[1]["machines"])
    assert "Cell 2b" in form_cells(lines, pin="C4=Cell 2b", lang="zh").cells["name"]
