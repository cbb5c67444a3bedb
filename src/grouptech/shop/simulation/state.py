"""What the engine keeps while it plays."""

from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.shop.simulation.floor import Records


def _layout(whole: str, real: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields, align=True)


JOB = _layout("task next detour detour_stop visit ahead behind frees", "order ready last_batch left labour")
"""`task` is the one that it is bound for, `next` the next of its routing, and `visit` counts its tasks.

A queue is a ring of jobs, linked by `ahead` and `behind` through a head, which is a further row for each station.
`frees` is the machine that it leaves at the very moment of its arrival, which saves an event.
`left` and `labour` are the hours that remain of a task that was cut short.
`last_batch` is when the task before ends, if the lot has gone ahead of that.
"""
MACHINE = _layout("free family period", "freed")
CREW = _layout("busy level due", "wake")
EVENT = _layout("code", "time")
RUN = _layout("events due unfinished visits full")
VISIT = _layout("job task machine", "ready start end")
TOTAL = _layout("visits", "wait work setup labour")


class State(NamedTuple):
    jobs: Records
    machines: Records
    crews: Records
    due: Ints
    """The crews for which something has changed since they last looked for work."""
    events: Records
    """A binary heap."""
    run: Records
    """One row of counters."""
    finish: Floats
    visits: Records
    totals: Records
    now: float
    seed: int
    count_from: int
