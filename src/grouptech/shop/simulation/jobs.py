"""The jobs that are played on a floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grouptech.core.arrays import Floats, Ints

NEVER = np.inf


class Jobs(NamedTuple):
    moment: Floats
    """When the job leaves the station that it holds, or else when it is free to move to its next task."""
    holds: Ints
    on: Ints
    """Which of that station's rows of machines it is on, from 0."""
    attended: Ints
    """0 if it holds the machine without an operator, as it does during a repair."""
    task: Ints
    stop: Ints
    """Its tasks are the rows from `task` to `stop`. A repair has none."""
    rank: Floats
    """A lower rank goes first; equals go in the order of their arrival."""
    key: Ints
    """With the seed, this settles all that is drawn for the job."""
    rush_from: Floats
    """From then on it goes ahead of all other jobs in every queue."""
    held_from: Floats
    held_until: Floats
    """It starts no task in that time. Held for ever, it is cancelled, and never finishes."""

    @classmethod
    def of(cls, moment: Floats, task: Ints, stop: Ints, **others: ArrayLike) -> "Jobs":
        """By default, jobs that hold nothing, are keyed by their row, and are neither ranked, rushed nor held."""
        given = {"holds": -1, "on": 0, "attended": 1, "rank": 0, "key": np.arange(len(moment)), **others}
        given |= {"moment": moment, "task": task, "stop": stop}
        whole = ("holds", "on", "attended", "task", "stop", "key")
        columns = dict.fromkeys(cls._fields, NEVER) | given
        return cls(
            **{
                name: np.full(len(moment), value, np.int64 if name in whole else float)
                for name, value in columns.items()
            }
        )

    @classmethod
    def joined(cls, several: Sequence["Jobs"]) -> "Jobs":
        return cls._make(np.concatenate(columns) for columns in zip(*several, strict=True))

    def take(self, rows: Ints) -> "Jobs":
        return Jobs._make(column[rows] for column in self)
