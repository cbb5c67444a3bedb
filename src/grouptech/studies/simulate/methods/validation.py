"""Today's simulated lead time beside the one that a log shows."""

from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Flags
from grouptech.studies.simulate.inputs.history import FEWEST_ORDERS, History
from grouptech.studies.simulate.methods.outcome import Estimate, Outcome
from grouptech.studies.simulate.methods.replication import family_count

CLOSE = 0.15
_BATCHES = 6


class Check(NamedTuple):
    family: int | None
    orders: int
    logged: Estimate
    simulated: float
    """NaN where a machine is overloaded."""

    @property
    def error(self) -> float:
        return self.simulated / self.logged.mean - 1

    @property
    def holds(self) -> bool:
        """A short log is itself a noisy measure, but that excuses no more than twice the usual error."""
        return abs(self.error) <= min(max(self.logged.half / self.logged.mean, CLOSE), 2 * CLOSE)


def checks_of(history: History, today: Outcome) -> list[Check]:
    """For the shop and then each family, over the same stretch of an order's life and the log's mix of parts."""
    lots, lead, first_wait, first_work = today.details.by_part
    lead = lead - first_wait * (history.since != "release") - first_work * (history.since == "end")
    known = (history.parts >= 0) & (lots[history.parts] > 0)
    each = np.where(today.trial.blocked, np.nan, lead / lots.clip(1))

    def check(family: int | None, orders: Flags, simulated: float) -> Check:
        # Orders that follow each other meet the same queues, so the interval is from batch means.
        batches = np.array([batch.mean() for batch in np.array_split(history.lead_times[orders], _BATCHES)])
        logged = Estimate(float(history.lead_times[orders].mean()), Estimate.of(batches).half)
        return Check(family, int(orders.sum()), logged, float(simulated))

    if known.sum() < FEWEST_ORDERS:
        return [check(None, np.ones(len(known), bool), each @ lots / lots.sum())]
    families = range(family_count(today.setting)) if family_count(today.setting) > 1 else ()
    groups = [(family, known & today.members(family)[history.parts]) for family in (None, *families)]
    return [
        check(family, orders, each[history.parts[orders]].mean())
        for family, orders in groups
        if orders.sum() >= FEWEST_ORDERS and history.lead_times[orders].any()
    ]
