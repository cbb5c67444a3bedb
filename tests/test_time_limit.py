"""`time_limit` cuts a search short, and what it has found by then still keeps the rules."""

import pytest

import grouptech as gt
from benchmarks.planted_family import planted_family
from grouptech.core.messages import using
from grouptech.core.running import MONITOR, Monitor
from grouptech.examples.machine_shop import machine_shop


class Turns:
    """Stands in for the cancel switch. A search looks at it after each turn, which measures work without a clock."""

    count = 0

    def is_set(self):
        self.count += 1


def cells(**options):
    shop = machine_shop(60, 0)
    options |= {"machines": shop.machines, "demand": shop.parts} if "max_copies" in options else {}
    plan = gt.form_cells(shop.routings, **options).to_dict()
    if "max_copies" not in options:
        return [len(cell["machines"]) for cell in plan["cells"]]
    placed = [row for row in plan["allocation"] if row["cell"] not in ("shared", "unassigned")]
    return [
        sum(row["copies"] for row in placed if row["cell"] == cell) for cell in {r["cell"] for r in placed}
    ]


def modules(**options):
    found = gt.find_modules(planted_family(8, 8, stray_links=1).interactions, **options).to_dict()
    assert sum(len(module["components"]) for module in found["modules"]) > 50
    return [len(module["components"]) for module in found["modules"]]


@pytest.mark.parametrize(
    ("study", "options"),
    [
        (cells, {"objective": "efficacy", "max_machines": 7}),
        (cells, {"max_copies": 7}),
        (modules, {"max_size": 7}),
    ],
)
def test_a_search_that_is_out_of_time_gives_a_lawful_answer(study, options):
    work = []
    for limit in (1e-9, None):
        with using(MONITOR, Monitor(cancel=(turns := Turns()))):
            assert max(study(**options, time_limit=limit, jobs=1)) <= 7
        work.append(turns.count)
    assert work[0] < 0.75 * work[1]


@pytest.mark.parametrize("limit", [0, -1, "soon"])
def test_a_limit_must_be_some_seconds(limit):
    with pytest.raises(gt.InputError, match=f'time_limit.* is "{limit}", but must be'):
        cells(time_limit=limit)
