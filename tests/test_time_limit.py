"""`time_limit` cuts a search short, and what it has found by then still keeps the rules."""

from pkgutil import resolve_name
from unittest.mock import Mock

import pytest

import grouptech as gt
from benchmarks.planted_family import planted_family
from grouptech.examples.machine_shop import machine_shop


def cells(**options):
    shop = machine_shop(30, 0)
    options |= {"machines": shop.machines, "demand": shop.parts} if "max_copies" in options else {}
    plan = gt.form_cells(shop.routings, **options).to_dict()
    if "max_copies" not in options:
        return [len(cell["machines"]) for cell in plan["cells"]]
    placed = [row for row in plan["allocation"] if row["cell"] not in ("shared", "unassigned")]
    return [
        sum(row["copies"] for row in placed if row["cell"] == cell) for cell in {r["cell"] for r in placed}
    ]


def modules(**options):
    found = gt.find_modules(planted_family(8, 8, stray_links=1).interactions, **options)
    return found.tables["components"]["module"].value_counts()["count"]


@pytest.mark.parametrize(
    ("study", "options", "turn"),
    [
        (cells, {"objective": "efficacy", "max_machines": 7}, "studies.cells.methods.efficacy.search.wander"),
        (cells, {"max_copies": 7}, "shop.plans.moves.anneal"),
        (modules, {"max_size": 7}, "algorithms.partition.evolution.map_seeded"),
    ],
)
def test_a_search_that_is_out_of_time_gives_a_lawful_answer(study, options, turn, monkeypatch):
    """Work is counted in turns of the search, not on a clock."""
    monkeypatch.setattr("grouptech.studies.cells.methods.efficacy.search._WORK_OF_A_CALL", 1e5)
    monkeypatch.setattr(f"grouptech.{turn}", turns := Mock(wraps=resolve_name(f"grouptech.{turn}")))
    assert max(study(**options, time_limit=1e-9, jobs=1)) <= 7
    hurried = turns.call_count
    turns.reset_mock()
    assert max(study(**options, time_limit=3600, jobs=1)) <= 7
    assert 0 < hurried < turns.call_count


@pytest.mark.parametrize("limit", [0, -1, "soon"])
def test_a_limit_must_be_some_seconds(limit):
    with pytest.raises(gt.InputError, match=f'time_limit.* is "{limit}", but must be'):
        cells(time_limit=limit)
