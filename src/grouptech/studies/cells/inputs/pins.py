"""What it means to pin a single machine to a cell."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

from grouptech.studies.cells.inputs.cell_names import cell_key

Machine = TypeVar("Machine")


def anchors(pins: Mapping[Machine, str], members: Sequence[tuple[Machine, str, int]]) -> dict[Machine, str]:
    """To a search a cell is only its machines, so a lone pin takes the cell's busiest other machine along.

    `members` has the machine, the cell and the number of parts served of each station. A machine that
    stands in fewer cells says more about this one, and so comes first.
    """
    lone = {cell_key(cell): cell for cell, count in Counter(pins.values()).items() if count == 1}
    stations, found = Counter(machine for machine, _cell, _parts in members), {}
    for machine, cell, _parts in sorted(members, key=lambda member: (stations[member[0]], -member[2])):
        if machine not in pins and machine not in found and cell_key(cell) in lone:
            found[machine] = lone.pop(cell_key(cell))
    return found
