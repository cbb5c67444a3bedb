"""One replication: what became of the jobs that were played on a floor."""

from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats
from grouptech.shop.simulation import state as kept
from grouptech.shop.simulation.engine import run
from grouptech.shop.simulation.floor import Floor, Records
from grouptech.shop.simulation.jobs import NEVER, Jobs


class Played(NamedTuple):
    finish: Floats
    """Of each watched job."""
    visits: Records
    """If recorded, a row for each run of a watched job: `job, task, machine, ready, start, end`.

    `machine` is a row of the floor's machines. A task that a change of shift cuts has a row for each piece.
    """
    totals: Records
    """If counted, a row for each task: its `visits`, and their hours of `wait`, `work`, `setup` and `labour`."""


def play(
    floor: Floor,
    jobs: Jobs,
    watched: int,
    now: float,
    seed: int,
    *,
    record: bool = False,
    count_from: int | None = None,
) -> Played:
    """Play until the first `watched` jobs have finished. No machine starts before `now`, and no argument changes.

    `count_from` is the first of the watched jobs that the totals count.
    """
    order = np.argsort(jobs.moment, kind="stable")
    room = 4 * watched * record + 1024
    while True:
        state = kept.State(
            jobs=np.empty(len(order) + len(floor.stations), kept.JOB),
            machines=np.empty(len(floor.machines), kept.MACHINE),
            crews=np.empty(len(floor.crews), kept.CREW),
            due=np.empty(len(floor.crews), np.int64),
            events=np.empty(room + 3 * len(order) + len(floor.stops), kept.EVENT),
            run=np.zeros(1, kept.RUN),
            finish=np.full(watched, NEVER),
            visits=np.empty(room * record, kept.VISIT),
            totals=np.zeros(0 if count_from is None else len(floor.tasks), kept.TOTAL),
            now=float(now),
            seed=int(seed),
            count_from=watched if count_from is None else int(count_from),
        )
        if run(floor, jobs, state, order):
            return Played(state.finish, state.visits[: state.run["visits"][0]], state.totals)
        room *= 4
