"""In every kind of input, the rows read are the rows used and those left out, and clutter changes no answer."""

import random
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grouptech as gt

MACHINES = ["Saw", "Mill", "Drill", "Oven", "Lathe", "Press"]


def routings(draw):
    steps = [(part, step, name) for part in range(9) for step, name in enumerate(draw.sample(MACHINES, 3), 1)]
    return "Part,Step,Machine", [f"P{part},{step},{name}" for part, step, name in steps]


def log(draw):
    rows = []
    for order in range(14):
        for step, name in enumerate(MACHINES[: 3 if order < 12 else 1]):
            start = datetime(2026, 3, 2 + order, 8 + 2 * step, draw.randrange(50))
            rows.append(f"W{order},{name},{start},{start + timedelta(hours=1)}")
    return "Order,Operation,Start,End", rows


def orders(draw):
    return "Order,Due,Status", [
        f"W{n},2026-04-{draw.randint(10, 28)},{'Closed' if n < 12 else 'Open'}" for n in range(14)
    ]


def demand(draw):
    return "Part,Quantity", [f"P{part},{draw.randint(1, 900)}" for part in range(9)]


def links(draw):
    return "From,To,Weight", [f"{a},{b},{draw.randint(1, 3)}" for a in MACHINES for b in MACHINES if a < b]


def recipes(draw):
    return "Recipe,Heat,Speed", [
        f"R{n},{60 + 30 * (n % 2) + draw.random():.2f},{draw.randint(5, 9)}" for n in range(20)
    ]


def signals(draw):
    pairs = [(draw.random(), draw.random()) for _row in range(60)]
    return "Shift,Queue,Load,Hours", [f"{'AB'[a > b]},{a:.2f},{b:.2f},{a + b:.2f}" for a, b in pairs]


def bills(draw):
    return "Assembly,Part,Qty", [f"K{n // 4},N-{n},{draw.randint(1, 9)}" for n in range(12)]


@pytest.mark.parametrize(
    ("study", "tables", "options"),
    [
        ("cells", [routings, demand], {}),
        ("forecast", [log, orders], {}),
        ("modules", [links], {}),
        ("recipes", [recipes], {}),
        ("select", [signals], {"target": "Hours"}),
        ("reuse", [bills], {}),
    ],
)
@settings(max_examples=6)
@given(st.integers(0, 10**6))
def test_every_row_is_used_or_left_out_by_its_number(tmp_path_factory, study, tables, options, seed):
    draw, folder, expected = random.Random(seed), tmp_path_factory.mktemp("rows"), {}
    for table in tables:
        header, rows = table(draw)
        lines, clutter = ["Plant report", header], []
        for place, row in enumerate(rows):
            lines.append(row)
            if place > 3 and draw.random() < 0.2:
                lines.append(draw.choice(["", "Total" + "," * header.count(","), "Page 2 of 9", header]))
                clutter += [len(lines)] * bool(lines[-1])
        (folder / f"{table.__name__}.csv").write_text("\n".join(lines))
        expected[f"{table.__name__}.csv"] = (len(rows) + len(clutter), len(rows), clutter)
    accounts = gt.inspect_inputs(study, *(folder / name for name in expected), **options).inputs
    assert expected == {
        a["file"]: (
            a["rows"],
            a["rows_used"],
            sorted(n for entry in a["left_out"] for n in entry["row_numbers"]),
        )
        for a in accounts
    }
