"""Positions that the engineer gives, machines that are to stay, and a hall whose size nobody gave."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import grouptech as gt
from grouptech.studies.layout.floor import Block, Floor
from grouptech.studies.layout.methods.clearing import in_the_way

FLOWS = "source,target,trips|A,B,100|B,C,10"
AREAS = "name,width,depth,x,y,fixed|A,2,2,0,0,|B,4,2,10,0,|C,2,2,18,8,yes"


def positions(*rows):
    return pl.DataFrame(rows, ["name", "x", "y", "width", "depth"][: len(rows[0])], orient="row")


def test_given_positions_are_scored_as_they_stand_against_today(lay_out):
    plan = lay_out(FLOWS, AREAS, positions=positions(("a", 5, 5, 2, 2), ("B", 8, 4, 2, 4)))
    assert plan.blocks.select("x", "y").rows() == [(5, 5), (8, 4), (18, 8)]
    assert plan.metrics["travel"] == 100 * 3 + 10 * 13
    assert plan.metrics["travel_today"] == 100 * 11 + 10 * 15
    assert plan.faults.is_empty()


def test_positions_that_break_rules_are_scored_and_their_faults_named(lay_out):
    plan = lay_out(FLOWS, AREAS, positions=positions(("A", 19, 0), ("B", 16, 1)))
    assert plan.faults.rows() == [("overlap", "A", "B"), ("outside", "A", None)]
    assert "cannot be built" in plan.headline


def test_the_other_blocks_are_placed_around_given_ones(lay_out):
    plan = lay_out(FLOWS, AREAS, positions=positions(("A", 3, 3)))
    assert plan.blocks.row(0)[:3] == ("A", 3, 3)
    assert plan.metrics["travel"] == pytest.approx(100 * 2 + 10 * 18)


@pytest.mark.parametrize(("row", "words"), [(("D", 1, 1), "D is not a block"), (("C", 1, 1), "C is fixed")])
def test_a_position_that_cannot_be_meant_is_refused(lay_out, row, words):
    with pytest.raises(gt.InputError, match=words):
        lay_out(FLOWS, AREAS, positions=positions(row))


def test_without_a_hall_the_plan_stays_within_todays_floor(lay_out):
    plan = lay_out(FLOWS, AREAS, hall=None)
    assert (plan.metrics["hall_width"], plan.metrics["hall_depth"]) == (20, 10)


def test_without_hall_or_positions_the_plan_says_what_it_needs(lay_out):
    plan = lay_out(
        "source,target,trips|A,B,9|B,C,5", "name,width,depth|A,4,2|B,4,2|C,4,2", hall=None, aisle=1
    )
    assert (plan.metrics["hall_width"], plan.metrics["hall_depth"]) == (4, 8)
    assert sorted(plan.blocks["y"]) == pytest.approx([0, 3, 6])
    assert any("4 × 8" in note for note in plan.notes)


def test_with_only_cells_the_other_machines_stay(lay_out):
    cells = pl.DataFrame({"machine": ["A", "B"], "cell": "One"})
    areas = "name,width,depth,x,y|A,2,2,0,0|B,2,2,9,0|C,2,2,18,8|D,2,2,0,8"
    flows = FLOWS + "|C,D,50"
    assert lay_out(flows, areas, plan=cells, only_cells=True).moves["name"].to_list() == ["A", "B"]
    assert lay_out(flows, areas, plan=cells).moves.height > 2


@pytest.mark.parametrize("seed", range(8))
def test_a_new_block_displaces_as_few_as_brute_force_does(seed):
    boxes = np.random.default_rng(seed).integers([0, 0, 1, 1], [14, 9, 3, 3], (25, 4))
    blocks = [Block("", w * d, (w, d), today=(x, y, w, d)) for x, y, w, d in boxes]
    floor = Floor((16.0, 11.0), [*blocks, Block("", 30, (6, 5))], np.zeros((26, 26)))
    fewest = min(
        sum(left < x + w and x < left + 6 and low < y + d and y < low + 5 for x, y, w, d in boxes)
        for left, low in product(range(11), range(7))
    )
    assert in_the_way(floor, np.arange(26) < 25).sum() == fewest
