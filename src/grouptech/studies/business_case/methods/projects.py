"""The projects to choose from, and what each changes on the floor and in the simulated shop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import NOTES, _, listing, note, using
from grouptech.core.running import progress
from grouptech.shop.cell_plan import Plan
from grouptech.shop.clock import DAY, WEEK
from grouptech.shop.model import Shop
from grouptech.studies.business_case.inputs.prices import Prices
from grouptech.studies.business_case.inputs.site import Site
from grouptech.studies.business_case.methods.money import Changes
from grouptech.studies.business_case.methods.partial import groups_to_measure
from grouptech.studies.business_case.methods.pilots import alone
from grouptech.studies.layout.floor import gaps
from grouptech.studies.layout.inputs.brief import brief_of
from grouptech.studies.layout.inputs.plan import cells_of
from grouptech.studies.layout.methods.design import Design, Wishes, place
from grouptech.studies.layout.report.headline import metrics
from grouptech.studies.simulate.inputs.model import Model
from grouptech.studies.simulate.methods.experiment import play_settings
from grouptech.studies.simulate.methods.outcome import Outcome
from grouptech.studies.simulate.methods.setting import Setting

NOTHING, PILOT, SOME, WHOLE = range(4)
MOST_PILOTS = 20
_WITHIN_REACH = 3.0
"""The metres between two machines up to which a load is handed on, and needs no trip."""
_TRIAL_EFFORT = 0.05
_WORKED: dict[float, float] = {DAY: 250, WEEK: 52}
_PRECISION = 0.03


@dataclass(frozen=True)
class Project:
    kind: int
    cells: list[str]
    plan: Plan | None
    today: Outcome
    """On the same lots as the outcome."""
    outcome: Outcome
    changes: Changes
    design: Design | None = None
    no_room: bool = False
    travel_known: bool = False

    @property
    def label(self) -> str | None:
        """Its cells, unless it has none or all."""
        return listing(self.cells, MOST_PILOTS) if self.kind in (PILOT, SOME) else None


class Plant(NamedTuple):
    shop: Shop
    model: Model
    prices: Prices
    site: Site | None
    setups_assumed: bool
    """Nobody said how much shorter a setup is within a family."""

    @property
    def overlaps_assumed(self) -> bool:
        """Nobody said that a container goes ahead of its lot inside a cell."""
        model = self.model
        return self.shop.trip_unit == "containers" and model.by_piece and not model.assumptions.transfer_batch

    @property
    def periods(self) -> float:
        """Of the demand, in a year."""
        return _WORKED.get(self.model.period, 365 * DAY / self.model.period)


def projects_of(plant: Plant, plan: Plan, names: list[str], wishes: Wishes) -> list[Project]:
    """Doing nothing, each cell alone, groups of cells, and all the cells. No cost plays a part."""
    built, owned = np.flatnonzero(plan.physical_sizes), plant.shop.equipment.copies
    busiest = np.sort(built[np.argsort(-plan.work[:, built].sum(axis=0), kind="stable")[:MOST_PILOTS]])
    if len(built) > MOST_PILOTS:
        note(_("Only the {count} busiest cells were tried as pilots.", count=MOST_PILOTS))
    candidates = [(PILOT, [names[cell]], alone(plan, np.array([cell]), owned)) for cell in busiest]
    projects = _measured(plant, plan, candidates + [(WHOLE, names, plan)] * (len(built) > 1), wishes)
    if len(built) < 3:
        return projects
    *smaller, whole = projects
    groups = [
        busiest[[*group]] for group in groups_to_measure([p.changes for p in smaller[1:]], whole.changes)
    ]
    candidates = [(SOME, [names[cell] for cell in cells], alone(plan, cells, owned)) for cells in groups]
    return [*smaller, *(_measured(plant, plan, candidates, wishes)[1:] if groups else []), whole]


def _measured(
    plant: Plant, plan: Plan, candidates: list[tuple[int, list[str], Plan]], wishes: Wishes
) -> list[Project]:
    """Doing nothing, and then each candidate: its kind, its cells, and its part of the plan."""
    settings = [Setting.of(plant.model, None, plan.families)]
    settings += [Setting.of(plant.model, one, plan.families, cells) for _kind, cells, one in candidates]
    today, *outcomes = play_settings(settings, 1.0, wishes.seed, _PRECISION)
    projects = [Project(NOTHING, [], None, today, today, Changes())]
    with progress(_("Placing the cells"), len(candidates)) as stage:
        for (kind, cells, candidate), outcome in zip(candidates, outcomes, strict=True):
            design = None if plant.site is None else _laid_out(plant.site, candidate, cells, kind, wishes)
            no_room = plant.site is not None and design is None
            measured = design is not None and "km_today" in metrics(design, 1)
            floor = _on_the_floor(plant, design) if design and measured else _from_routings(plant, candidate)
            changes = Changes(
                allowed=not (no_room or outcome.overloaded),
                cells=int(np.count_nonzero(candidate.physical_sizes)),
                share=candidate.physical_sizes.sum() / plan.physical_sizes.sum(),
                **floor,
                **_bought(plant, candidate),
                **_simulated(plant, today, outcome),
            )
            changes = Changes._make(map(float, changes))
            projects.append(
                Project(kind, cells, candidate, today, outcome, changes, design, no_room, measured)
            )
            stage.advance()
    return projects


def _laid_out(site: Site, plan: Plan, names: list[str], kind: int, wishes: Wishes) -> Design | None:
    effort = wishes.effort * (1 if kind == WHOLE else _TRIAL_EFFORT)
    # What is worth saying about the floor was said when it was read.
    with using(NOTES, None):
        brief = brief_of(site.areas, site.flows, cells_of(plan, names, site.flows), None, turn=True)
        return place(brief, wishes._replace(only_cells=True, effort=effort))


def _on_the_floor(plant: Plant, design: Design) -> dict[str, float]:
    brief, shop = design.brief, plant.shop
    figures = metrics(design, plant.periods / 1000)
    quotes = np.full(len(design.boxes), np.nan)
    for blocks, quote in zip(brief.holders, plant.prices.moves, strict=False):
        quotes[blocks] = quote
    return _moved(design.moved.astype(np.int64), quotes) | {
        "trips": plant.periods * _trips_saved(design, len(shop.machines)) * _counts_trips(shop),
        "km": (figures["km_today"] - figures["km_a_year"]) * _counts_trips(shop),
        "floor": figures["floor_area_today"] - figures["floor_area"],
    }


def _trips_saved(design: Design, machines: int) -> float:
    """A load needs no trip inside a cell, or between machines that stand together today, for as long as they do."""
    brief = design.brief
    is_machine = np.zeros(len(design.boxes), bool)
    is_machine[np.concatenate(brief.holders[:machines]).astype(np.int64)] = True
    near, still = (gaps(at, at).max(axis=2) <= _WITHIN_REACH for at in (brief.today.today, design.boxes))
    today = near & np.outer(is_machine, is_machine)
    planned = today & still
    for cell in design.cells:
        planned[np.ix_(cell.members, cell.members)] = True
    return float(brief.today.trips[~today].sum() - brief.planned.trips[~planned].sum())


def _from_routings(plant: Plant, plan: Plan) -> dict[str, float]:
    """Without today's positions, every machine of a cell is taken to move, and every move today to be a trip."""
    shop, equipment = plan.shop, plant.shop.equipment
    moving = np.maximum(plan.copies[:, :-2].sum(axis=1) - to_buy(plant.shop, plan), 0) * ~equipment.fixed
    monument = equipment.fixed[shop.operations.machine]
    handed_on = plan.inside & ~monument[shop.moves.start] & ~monument[shop.moves.end]
    saved = plant.shop.moves.trips.sum() - shop.moves.trips[~handed_on].sum()
    return _moved(moving, plant.prices.moves) | {"trips": plant.periods * saved * _counts_trips(shop)}


def _counts_trips(shop: Shop) -> bool:
    """A trip for every piece would overstate them a hundredfold."""
    return shop.trip_unit != "pieces"


def _moved(counts: Ints, quotes: Floats) -> dict[str, float]:
    return {
        "moved": counts.sum(),
        "unquoted_moves": counts[np.isnan(quotes)].sum(),
        "quoted_moves": np.nansum(counts * quotes),
    }


def to_buy(shop: Shop, plan: Plan) -> Ints:
    return np.asarray(np.maximum(plan.copies.sum(axis=1) - shop.equipment.copies, 0))


def _bought(plant: Plant, plan: Plan) -> dict[str, float]:
    counts, prices = to_buy(plant.shop, plan), plant.prices.machines
    # A price of 0 is a blank: no machine is free.
    priced = prices > 0
    return {"unpriced_machines": counts[~priced].sum(), "priced_machines": counts[priced] @ prices[priced]}


def _simulated(plant: Plant, today: Outcome, outcome: Outcome) -> dict[str, float]:
    """Stock counts only where both shops settle, and where the difference is more than chance."""
    change = outcome.change_from(today)
    fewer = (today.pieces - outcome.pieces) if abs(change.mean) > change.half else np.zeros(len(today.pieces))
    costs = plant.prices.parts
    return {
        "setup_hours": plant.periods * (today.setup_hours - outcome.setup_hours),
        "unpriced_stock": fewer[np.isnan(costs)].sum(),
        "priced_stock": np.nansum(fewer * costs),
    }
