"""The areas and the flows joined into one floor, with today's trips and those of the plan."""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import inf, prod
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats
from grouptech.core.messages import _, listing, note
from grouptech.shop.incidence import cross_totals
from grouptech.shop.model import Shop
from grouptech.studies.layout.floor import NOWHERE, Block, Floor
from grouptech.studies.layout.inputs.areas import MAX_BLOCKS, Areas
from grouptech.studies.layout.inputs.flows import Flows, Moves
from grouptech.studies.layout.inputs.plan import Cells
from grouptech.tables import match_names

USUAL_ASPECT = 4.0


@dataclass(frozen=True)
class Brief:
    today: Floor
    """With the trips as they go today."""
    planned: Floor
    """The same blocks, with the trips of the cell plan, if there is one."""
    machines: list[str]
    """What each block is a copy of."""
    unlimited: list[int]
    """The blocks whose limit on aspect is ours, not the user's."""
    cells: list[str | None]
    families: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """For each cell, the trips of its parts today and in the plan."""
    open_air: bool = False
    holders: list[list[int]] = field(default_factory=list)
    """For each place of the flows, the blocks that stand for it today."""

    def within(self, hall: tuple[float, float]) -> "Brief":
        return replace(self, today=replace(self.today, hall=hall), planned=replace(self.planned, hall=hall))

    def loosened(self) -> "Brief":
        """Without the limits that the user did not ask for."""
        blocks = [
            block._replace(
                turns=not block.fixed, max_aspect=inf if number in self.unlimited else block.max_aspect
            )
            for number, block in enumerate(self.today.blocks)
        ]
        return replace(
            self, today=replace(self.today, blocks=blocks), planned=replace(self.planned, blocks=blocks)
        )


class _Traffic(NamedTuple):
    """Moves between places, and the blocks that stand for each place."""

    moves: Moves
    groups: list[list[int]]
    names: list[str]

    def chart(self, blocks: int, parts: Flags | None = None) -> Floats:
        """The trips between blocks, of all parts or of some. The copies of a machine share its trips evenly."""
        source, target, trips, part = self.moves
        counted = trips * (source != target) * (True if parts is None else parts[part])
        shares = np.zeros((len(self.groups), blocks))
        for place, group in enumerate(self.groups):
            shares[place, group] = 1 / max(len(group), 1)
        chart = shares.T @ cross_totals(source, target, counted, (len(shares), len(shares))) @ shares
        return np.asarray(chart - np.diag(chart.diagonal()))

    def homeless(self) -> list[str]:
        """The places that have trips but no block."""
        source, target, trips, _part = self.moves
        busy = np.union1d(source[trips > 0], target[trips > 0])
        return list(dict.fromkeys(self.names[place] for place in busy if not self.groups[place]))


def brief_of(areas: Areas, flows: Flows, plan: Cells | None, max_aspect: float | None, turn: bool) -> Brief:
    holders = _holders(areas, flows.places)
    today = planned = _Traffic(flows.moves, holders, flows.places)
    areas = areas if flows.shop is None else _with_equipment(areas, flows.shop, today.groups, plan is None)
    originals, cells = list(range(len(areas.blocks))), dict[int, str | None]()
    if plan is not None:
        groups, originals, cells = _allotted(areas, plan, today.groups)
        planned = _Traffic(plan.moves, groups, [flows.places[station.place] for station in plan.stations])
        # Where cells have areas and their machines have none, today's floor is one of cells too.
        today = planned if today.homeless() else today
    if homeless := planned.homeless():
        raise areas.error(
            _("these have trips but no row here: {names}. Add a row for each.", names=listing(homeless))
        )
    count = len(originals)
    if not planned.chart(count).any():
        raise areas.error(_("no trip goes from one of these blocks to another."))
    ours = max_aspect is None and "max_aspect" not in areas.table and "min_side" not in areas.table
    blocks = _blocks(areas, originals, {block for group in today.groups + planned.groups for block in group})
    blocks = [
        _limited(block, areas.hall, USUAL_ASPECT if ours else max_aspect, turn, ours) for block in blocks
    ]
    families = {name: plan.families == cell for cell, name in enumerate(plan.names)} if plan else {}
    return Brief(
        today=Floor(areas.hall, blocks, today.chart(count)),
        planned=Floor(areas.hall, blocks, planned.chart(count)),
        machines=[areas.rows[block]["machine"] or areas.rows[block]["name"] for block in originals],
        unlimited=[number for number, block in enumerate(blocks) if ours and block.footprint is None],
        cells=[cells.get(block) for block in range(count)],
        families={
            name: (today.chart(count, parts), planned.chart(count, parts)) for name, parts in families.items()
        },
        open_air=areas.open_air,
        holders=holders,
    )


def _with_equipment(areas: Areas, shop: Shop, holders: list[list[int]], count_copies: bool) -> Areas:
    """What the routings' machine table says cannot be moved is fixed, unless the areas say otherwise."""
    blocks, short = list(areas.blocks), []
    for group, fixed, copies in zip(holders, shop.equipment.fixed, shop.equipment.copies, strict=False):
        for number in (number for number in group if fixed and areas.rows[number]["fixed"] is None):
            block = blocks[number]
            if np.isnan(block.today[0]):
                raise areas.error(_("{name} is fixed, so it needs its x and y.", name=block.name), number)
            blocks[number] = block._replace(fixed=True, footprint=block.today[2:], area=prod(block.today[2:]))
        short += [blocks[group[0]].name] if 0 < len(group) < copies and blocks[group[0]].footprint else []
    if short and count_copies:
        note(_("The plant has more copies of these than the areas list: {names}.", names=listing(short)))
    return replace(areas, blocks=blocks)


def _blocks(areas: Areas, originals: list[int], visited: set[int]) -> list[Block]:
    """The blocks of the areas, and then the new copies."""
    blocks = [
        block._replace(blocked=block.fixed and n not in visited) for n, block in enumerate(areas.blocks)
    ]
    if idle := [block.name for n, block in enumerate(blocks) if not block.fixed and n not in visited]:
        note(
            _("These have no trips, and go where there is room: {names}.", names=listing(dict.fromkeys(idle)))
        )
    if new := [blocks[n]._replace(today=NOWHERE, fixed=False) for n in originals[len(blocks) :]]:
        names = listing(dict.fromkeys(block.name for block in new))
        note(
            _(
                "The plan has more copies of these than the areas have, so they are placed as new: {names}.",
                names=names,
            )
        )
    return _numbered(blocks + new)


def _holders(areas: Areas, names: list[str]) -> list[list[int]]:
    """The blocks that stand for each name."""
    known = pl.Series(areas.names, dtype=pl.String)
    matched = match_names(
        pl.Series(names, dtype=pl.String), known, source=_("the flows"), target=_("the areas"), report=False
    )
    return [areas.called(name) for name in matched]


def _allotted(
    areas: Areas, plan: Cells, holders: list[list[int]]
) -> tuple[list[list[int]], list[int], dict[int, str | None]]:
    """The blocks of each station; for each block, old or new, the one that it is a copy of; and their cells."""
    left, originals = [list(group) for group in holders], list(range(len(areas.blocks)))
    whole_cells = dict(zip(plan.names, _holders(areas, plan.names), strict=True))
    stations = Counter(station.place for station in plan.stations)
    groups, cells = [], dict[int, str | None]()
    for place, cell, copies in plan.stations:
        if not holders[place]:
            groups.append(whole_cells.get(cell or "", []))
            continue
        stations[place] -= 1
        # The last station also takes the copies that the plan does not know of.
        taken = left[place][: copies if stations[place] else None]
        left[place] = left[place][len(taken) :]
        if len(originals) + copies - len(taken) > MAX_BLOCKS:
            count = sum(station.copies for station in plan.stations)
            raise areas.error(
                _("there are {count:,.0f} blocks; the limit is {most}.", count=count, most=MAX_BLOCKS)
            )
        for _copy in range(copies - len(taken)):
            taken.append(len(originals))
            originals.append(holders[place][0])
        groups.append(taken)
        cells |= dict.fromkeys(taken, cell)
    return groups, originals, cells


def _limited(block: Block, hall: tuple[float, float], aspect: float | None, turn: bool, ours: bool) -> Block:
    if block.fixed:
        return block
    if block.footprint is not None:
        return block._replace(turns=turn or bool((np.array(block.footprint) > hall).any()))
    if aspect is None or block.max_aspect < inf:
        return block
    # A limit of our own never keeps a block out of a narrow hall.
    return block._replace(max_aspect=max(aspect, block.area / min(hall) ** 2) if ours else aspect)


def _numbered(blocks: list[Block]) -> list[Block]:
    """Equal names become `Lathe #1` and `Lathe #2`."""
    totals, seen, named = Counter(block.name for block in blocks), Counter[str](), []
    for block in blocks:
        seen[block.name] += 1
        named.append(
            block._replace(name=f"{block.name} #{seen[block.name]}") if totals[block.name] > 1 else block
        )
    return named
