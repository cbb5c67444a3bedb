"""The fewest operators that a cell can do with."""

from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.shop.model import Crew
from grouptech.shop.working_hours import ALWAYS
from grouptech.studies.simulate.inputs.shifts import either, open_share
from grouptech.studies.simulate.methods.outcome import Estimate, Outcome
from grouptech.studies.simulate.methods.replication import release, replicate

TOLERANCE = 0.1
"""How much longer lots may stay in a cell than with an operator at every machine."""
_OPERATIONS = 100e3


class Team(NamedTuple):
    """The operators of a cell, who can all work all its machines; or those of one machine outside the cells."""

    name: str
    cell: int
    """Below 0 outside the cells."""
    machines: int
    busy: Estimate
    """How many are at work, on average."""
    needed: int | None
    """At a time. None where a machine is overloaded."""


def teams_of(outcome: Outcome, seed: int = 0) -> list[Team]:
    """Each team begins with as many as its work takes, and grows until lots hardly wait for it."""
    setting, trial, (_machine, place, copies) = outcome.setting, outcome.trial, outcome.setting.plan.stations
    cells = len(setting.cells)
    keys, team = np.unique(np.where(place >= 0, place, cells + np.arange(len(place))), return_inverse=True)
    members = [np.flatnonzero(team == number).tolist() for number in range(len(keys))]
    opened = np.array(
        [open_share(either([setting.staffing.stations[n].hours for n in its])) for its in members]
    )
    work = np.bincount(team, setting.labour) * trial.demand / opened
    machines = np.bincount(team, copies * (setting.visits > 0)).astype(np.int64)
    stuck = np.bincount(team, trial.full_stations) > 0
    people = np.where(stuck, machines, np.minimum(work.astype(np.int64) + 1, machines))
    if (people < machines).any():
        length = max(outcome.run.length, _OPERATIONS / setting.visits.sum() / trial.demand)
        run = outcome.run._replace(
            length=min(length, 5 * outcome.run.length) if not setting.model.shifts else outcome.run.length
        )
        lots = release(setting, trial.demand, run, np.random.default_rng(seed))

        def stays(sizes: Ints) -> Floats:
            check_cancelled()
            crews = [Crew("", members[n], [(sizes[n], ALWAYS)]) for n in np.flatnonzero(sizes < machines)]
            sample, _details = replicate(
                setting, setting.floor(trial.full_stations, crews), lots, trial.blocked
            )
            return np.asarray(np.bincount(team, sample.wait + sample.work), float)

        allowed = stays(machines) * (1 + TOLERANCE)
        while (people < machines).any() and (short := (stays(people) > allowed) & (people < machines)).any():
            people = np.minimum(people + short * (1 + people // 30), machines)
    return [
        Team(
            setting.cells[key] if key < cells else setting.names[key - cells],
            int(key) if key < cells else -1,
            int(machines[n]),
            Estimate.of(outcome.samples.staffed[:, members[n]].sum(axis=1)).times(
                1 / outcome.run.length / opened[n]
            ),
            None if stuck[n] else int(people[n]),
        )
        for n, key in enumerate(keys)
        if machines[n]
    ]


def operators_needed(outcome: Outcome) -> dict[str, int | None]:
    return {team.name: team.needed for team in teams_of(outcome)}
