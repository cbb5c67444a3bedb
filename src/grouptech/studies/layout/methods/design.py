"""From a brief to a floor plan, and the trade between blocks moved and travel saved."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags, Floats
from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note, sentences
from grouptech.studies.layout.floor import Floor
from grouptech.studies.layout.inputs.brief import USUAL_ASPECT, Brief
from grouptech.studies.layout.methods.cells import Cell, CellFloor, CellShape, form_cell
from grouptech.studies.layout.methods.legality import clashes, is_legal, misshapen, outside
from grouptech.studies.layout.methods.search import good_plans, plans_that_spare, plans_with_few_moves

_CELL_AISLE = 2.0
_FEW_MOVES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100)
_TRADE_EFFORT = 0.08


class Wishes(NamedTuple):
    aisle: float | None = None
    gap: float = 1.2
    cell_shape: CellShape = "auto"
    max_moves: int | None = None
    seed: int = 0
    effort: float = 1.0
    only_cells: bool = False
    """A block that is in no cell moves only to make room."""
    positions: Floats | None = None
    """The boxes that the engineer has chosen, and NaN for the other blocks."""


class Fault(NamedTuple):
    """A rule that a block breaks, alone or with another."""

    fault: str
    name: str
    other: str | None = None


@dataclass(frozen=True)
class Design:
    brief: Brief
    boxes: Floats
    cells: list[Cell] = field(default_factory=list)
    steps: list[Floats] = field(default_factory=list)
    """Plans that move ever more blocks for ever less travel, without forming cells."""
    faults: list[Fault] = field(default_factory=list)
    """Only the engineer's own positions can have any."""

    def moved_in(self, boxes: Floats) -> Flags:
        """The blocks that have a place today, and leave it."""
        return np.asarray(self.brief.today.moved(boxes) & ~np.isnan(self.brief.today.today[:, 0]))

    @cached_property
    def moved(self) -> Flags:
        return self.moved_in(self.boxes)


def design(brief: Brief, wishes: Wishes, km: float) -> Design:
    """`km` is the kilometres a year for a unit of travel."""
    in_cells, given = any(brief.cells), wishes.positions is not None
    if wishes.max_moves is not None and (in_cells or given or np.isnan(brief.today.today).any()):
        message = _(
            "--max-moves needs today's x and y for every block, and cannot go with cells of machines or --positions."
        )
        raise InputError(message, option="max_moves")
    if wishes.only_cells and not in_cells:
        raise InputError(_("--only-cells needs cells of machines. Add --plan FILE."), option="only_cells")
    if wishes.aisle is None and not in_cells:
        note(_("Blocks may touch. To keep a way clear between them, add --aisle 2."))
    found = place(brief, wishes)
    if found is None:
        raise _no_plan(replace(brief.planned, aisle=_aisle(brief, wishes)), in_cells)
    floor = _rules(found.brief, wishes)
    if given:
        # Whoever draws a block turned means it so.
        faults = _faults(replace(floor, blocks=[b._replace(turns=True) for b in floor.blocks]), found.boxes)
        if faults:
            note(_spoken(faults))
        return replace(found, faults=faults)
    if np.isnan(floor.today[floor.both_ways.any(axis=1)]).any():
        return found
    steps, broken = (
        _trade(floor, [] if in_cells else [found.boxes], wishes),
        _spoken(_faults(floor, floor.today)),
    )
    if wishes.max_moves is None:
        if broken and not wishes.only_cells:
            note(sentences(_("Today's floor breaks the brief, so some blocks must move."), broken))
        return replace(found, steps=steps)
    if not (allowed := [step for step in steps if floor.moved(step).sum() <= wishes.max_moves]):
        message = _(
            "As the blocks stand, loads travel {km:,.4g} km a year, but no legal plan was found with --max-moves {count}.",
            km=km * floor.travel(floor.today),
            count=wishes.max_moves,
        )
        raise InputError(sentences(message, broken), option="max_moves")
    return replace(found, boxes=allowed[-1], steps=steps)


def place(brief: Brief, wishes: Wishes) -> Design | None:
    """The best plan that is found, if any."""
    found = _placed(brief, wishes)
    if found is None and (loose := brief.loosened()).today.blocks != brief.today.blocks:
        found = _placed(loose, wishes)
        note(_("No plan was found until blocks could turn, and take any shape that the areas allow."))
    elif brief.unlimited:
        note(
            _(
                "No block is more than {limit:g} times as long as it is wide. Change that with --max-aspect.",
                limit=USUAL_ASPECT,
            )
        )
    if found is None:
        return None
    floor = _rules(found.brief, wishes)
    staying = ~floor.moved(found.boxes) & wishes.only_cells
    assert wishes.positions is not None or is_legal(floor.pinning(staying), found.boxes)
    if monuments := [b.name for b, cell in zip(floor.blocks, brief.cells, strict=True) if cell and b.fixed]:
        note(
            _(
                "These cannot be moved, and so stand outside their cell's outline and area: {names}.",
                names=listing(monuments),
            )
        )
    return _cropped(found) if brief.open_air and wishes.positions is None else found


def _aisle(brief: Brief, wishes: Wishes) -> float:
    return _CELL_AISLE * any(brief.cells) if wishes.aisle is None else wishes.aisle


def _rules(brief: Brief, wishes: Wishes) -> Floor:
    """Today's floor, with the least clearance that any two blocks must keep."""
    aisle = _aisle(brief, wishes)
    return replace(brief.today, aisle=min(aisle, wishes.gap) if any(brief.cells) else aisle)


def _cropped(found: Design) -> Design:
    """In the smallest hall that holds it."""
    boxes = found.boxes - [*found.boxes[:, :2].min(axis=0), 0, 0]
    width, depth = np.ceil((boxes[:, :2] + boxes[:, 2:]).max(axis=0) * 10 - 1e-6) / 10
    note(
        _(
            "The hall's size was not given. This plan needs {width:g} × {depth:g} m; to fit your own hall, add --hall.",
            width=width,
            depth=depth,
        )
    )
    return replace(found, brief=found.brief.within((width, depth)), boxes=boxes)


def _faults(floor: Floor, boxes: Floats) -> list[Fault]:
    names, placed = [block.name for block in floor.blocks], ~np.isnan(boxes[:, 0])
    overlapping = set(clashes(replace(floor, aisle=0), boxes))
    return [
        *(
            Fault("overlap" if (a, b) in overlapping else "aisle", names[a], names[b])
            for a, b in sorted(overlapping | set(clashes(floor, boxes)))
            if not floor.fixed[[a, b]].all()
        ),
        *(Fault("outside", names[block]) for block in np.flatnonzero(outside(floor, boxes))),
        *(Fault("shape", names[block]) for block in np.flatnonzero(misshapen(floor, boxes) & placed)),
    ]


def _spoken(faults: list[Fault]) -> str:
    wording = {
        "overlap": _("These overlap, if x and y are their lower left corners: {names}."),
        "aisle": _("These have no aisle between them: {names}."),
        "outside": _("These reach outside the hall: {names}."),
        "shape": _("These miss their area or their limits on shape: {names}."),
    }
    found = {kind: [" / ".join(filter(None, f[1:])) for f in faults if f.fault == kind] for kind in wording}
    return sentences(*(wording[kind].format(names=listing(names)) for kind, names in found.items() if names))


def _placed(brief: Brief, wishes: Wishes) -> Design | None:
    free = replace(brief.planned, aisle=_aisle(brief, wishes))
    machines = free if wishes.positions is None else free.holding(wishes.positions)
    if machines.fixed.all():
        return Design(brief, machines.today, _cells(brief, free, wishes))
    cells = _cells(brief, machines, wishes)
    nested = CellFloor(machines, cells)
    floor = nested.outer()
    if (floor.widths[:, 0] > floor.widths[:, 1] + floor.tolerance)[~floor.fixed].any():
        return None
    search = plans_that_spare if wishes.only_cells else good_plans
    plans = [nested.unpacked(boxes) for boxes in search(floor, wishes.seed, wishes.effort)]
    return Design(brief, machines.shortest(plans), cells) if plans else None


def _cells(brief: Brief, machines: Floor, wishes: Wishes) -> list[Cell]:
    stations: dict[str, dict[str, list[int]]] = {name: {} for name in brief.families}
    for block, (cell, machine) in enumerate(zip(brief.cells, brief.machines, strict=True)):
        if cell:
            stations[cell].setdefault(machine, []).append(block)
    return [
        form_cell(machines, name, list(copies.values()), wishes.cell_shape, wishes.gap)
        for name, copies in stations.items()
        if not all(machines.fixed[station].all() for station in copies.values())
    ]


def _trade(floor: Floor, plans: list[Floats], wishes: Wishes) -> list[Floats]:
    """The Pareto front of blocks moved against travel."""
    # A copy that only the cell plan adds has no part in today's floor.
    known, count = np.flatnonzero(~np.isnan(floor.today[:, 0])), len(floor.blocks)
    if len(known) < count and plans:
        return []
    floor = replace(
        floor, blocks=[floor.blocks[block] for block in known], trips=floor.trips[np.ix_(known, known)]
    )
    most = int(floor.moved(plans[0]).sum() if plans else (~floor.fixed).sum() + 1)
    limits = [limit for limit in _FEW_MOVES if limit < most - 1] + [most - 1] * (most > 1)
    # A small floor can afford a whole search for each.
    effort = wishes.effort * float(np.clip((10 / max(1, (~floor.fixed).sum())) ** 3, _TRADE_EFFORT, 1))
    found = [
        floor.today,
        *plans_with_few_moves(floor, limits, wishes.seed, effort),
        *plans,
    ]
    if wishes.max_moves and wishes.max_moves < most:
        found += plans_with_few_moves(floor, [wishes.max_moves] * 2, wishes.seed, wishes.effort / 2)
    legal = [plan for plan in found if plan is not None and is_legal(floor, plan)]
    front: list[Floats] = []
    for plan in sorted(legal, key=lambda plan: (floor.moved(plan).sum(), floor.travel(plan))):
        if not front or floor.travel(plan) < floor.travel(front[-1]) * (1 - 1e-9):
            front.append(plan)
    steps = np.full((len(front), count, 4), np.nan)
    steps[:, known] = np.reshape(front, (len(front), len(known), 4))
    return list(steps)


def _no_plan(floor: Floor, in_cells: bool) -> InputError:
    facts = _(
        "No legal plan was found. With their aisles, the blocks take about {share:.0%} of the hall.",
        share=floor.fill,
    )
    if in_cells:
        return InputError(
            f"{facts} "
            + _(
                "A cell is a rectangle around its machines. Try a smaller --aisle or --gap, or another --cell-shape."
            ),
            option="aisle",
        )
    if floor.aisle:
        return InputError(f"{facts} " + _("Try a smaller --aisle, or a larger hall."), option="aisle")
    return InputError(
        f"{facts} " + _("Loosen the limits on shape, free a fixed block, or search longer with --effort 5."),
        option="hall",
    )
