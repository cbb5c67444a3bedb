"""Figures as they stand in a sentence."""

from grouptech.core.messages import _, listing
from grouptech.shop.clock import DAY
from grouptech.studies.simulate.methods.outcome import Outcome


def duration(hours: float) -> str:
    if hours >= 2 * DAY:
        return _("{days:,.1f} days", days=hours / DAY)
    return _("{hours:.3g} hours", hours=hours)


def overloads(outcome: Outcome) -> str:
    return listing(
        (_("{name} at {load:.0%} load", name=name, load=load) for name, load in outcome.overloads), 3
    )
