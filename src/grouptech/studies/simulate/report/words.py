"""Figures as they stand in a sentence."""

from grouptech.core.messages import _, listing
from grouptech.shop.clock import DAY
from grouptech.studies.simulate.methods.comparison import Comparison
from grouptech.studies.simulate.methods.outcome import Outcome


def duration(hours: float, found: Comparison) -> str:
    """In one unit for the whole report."""
    known = (each.outcome.lead_time.mean for each in found.scenarios if not each.outcome.overloaded)
    if next(known, hours) >= 2 * DAY:
        return _("{days:,.1f} days", days=hours / DAY)
    return _("{hours} hours", hours=format(hours, ",.0f" if hours >= 100 else ".3g"))


def overloads(outcome: Outcome) -> str:
    return listing(
        (_("{name} at {load:.0%} load", name=name, load=load) for name, load in outcome.overloads), 3
    )
