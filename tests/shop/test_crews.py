import polars as pl
import pytest

from grouptech import InputError
from grouptech.shop.crews import read_operators, staffed
from grouptech.shop.model import Station
from grouptech.shop.working_hours import ALWAYS

STATIONS = [Station(name, 1) for name in ("Saw", "Lathe", "Mill")]
NAMED = {"Saw": [0], "Lathe": [1], "Mill": [2], "Cell 1": [1, 2]}


def crews(**columns):
    return staffed(
        read_operators(pl.DataFrame(columns)), STATIONS, NAMED, {"Day": ALWAYS, "Night": ALWAYS}.get
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"Team": ["A", None], "Machine": ["Lathe", "mill"], "People": [2, None]},
        {"Team": ["A", "A"], "Machine": ["Lathe", "Mill"], "People": [2, 2]},
        {"Machines": ["Lathe; Mill"], "Operators": [2]},
        {"Cell": ["Cell 1"], "Operators": [2]},
    ],
)
def test_a_crew_may_be_written_in_several_ways(columns):
    assert [crew[1:] for crew in crews(**columns).crews] == [([1, 2], [(2, ALWAYS)])]


def test_shifts_and_attendance():
    found = crews(machine=["Saw", "Saw"], shift=["Day", "Night"], operators=[3, 1], attended=[40, 40])
    assert [people for people, _hours in found.crews[0].shifts] == [3, 1]
    assert [station.attended for station in found.stations] == [0.4, 1, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"machine": ["Drill"], "operators": [1]}, "Drill is not in the shop"),
        ({"machine": ["Saw"], "operators": [0.5]}, "whole number"),
        ({"machine": ["Saw"], "operators": [0]}, "no operator"),
        ({"machine": ["Saw"], "operators": [1], "shift": ["Late"]}, "no hours for Late"),
        ({"crew": ["A", "B"], "machine": ["Saw", "Saw"], "operators": [1, 1]}, "already has the crew A"),
        ({"crew": ["A", "A"], "machine": ["Saw", "Mill"], "operators": [1, 2]}, "another number"),
    ],
)
def test_a_crew_that_cannot_be_placed_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        crews(**columns)
