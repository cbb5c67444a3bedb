"""The search for a date that holds once it is promised: a fixed point of the finish as a function of the due date."""

from collections.abc import Callable

from grouptech.shop.clock import DAY

_LEAST_STEP = 0.1
"""Of the time from now, so that a search that finds nothing still ends soon."""


def days_end(moment: float) -> float:
    """The due date of an order that is entered with this moment's day."""
    return float(moment // DAY * DAY + DAY - 1 / 60)


def first_day_that_holds(
    finish: Callable[[float], float], first: float, last: float, now: float
) -> float | None:
    """The end of the first day from `first` to `last` by which an order that is due then finishes.

    A later due date brings no finish forward, so no day before a failed one's finish can hold, and none is tried.
    """
    due = soonest = days_end(first)
    while finish(due) > due:
        soonest = days_end(max(finish(due), due + DAY))
        due = max(soonest, days_end(due + _LEAST_STEP * (due - now)))
        if soonest > days_end(last):
            return None
    while soonest < due:
        middle = days_end((soonest + due - DAY) / 2)
        soonest, due = (soonest, middle) if finish(middle) <= middle else (days_end(middle + DAY), due)
    return due
