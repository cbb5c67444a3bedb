"""Switching values: how far each assumption alone can move before the recommendation changes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.studies.business_case.assumptions import ITEMS, Assumptions
from grouptech.studies.business_case.methods.money import Changes, appraise, best

_DOUBT = 0.3
"""How far a given figure may be out, as a share. An assumed one may be out by all of its usual size."""
_FARTHEST, _TRIALS = 100, 200
_OFF_AT_ZERO = ("max_payback", "move_total", "shutdown_days")


class Switch(NamedTuple):
    key: str
    value: float
    instead: int
    """The project that is recommended beyond it."""
    distance: float
    """From the present value, in multiples of its doubt."""


def switches(assumptions: Assumptions, projects: Sequence[Changes], kinds: Ints) -> list[Switch]:
    """The nearest first. Projects of one kind, such as two pilots, are the same recommendation."""
    values, found = assumptions.values, []

    def chosen(key: str, trials: Floats) -> Ints:
        return np.broadcast_to(best(appraise({**values, key: trials[:, None]}, projects)), len(trials))

    now = kinds[best(appraise(values, projects))]
    for key, item in ITEMS.items():
        value, crossings = values[key], []
        doubt = max(item.usual, value * (item.kind == "money"))
        doubt = _DOUBT * value if value and key not in assumptions.assumed else doubt
        if key in _OFF_AT_ZERO and not value:
            continue
        # A limit of 0 on the payback means none, so the search stops short of it.
        for end in (1e-9 * value, min(item.most, _FARTHEST * max(value, item.usual))):
            trials = value + (end - value) * np.linspace(0, 1, _TRIALS) ** 3
            for _zoom in range(5):
                winners = chosen(key, trials)
                if not (first := int((kinds[winners] != now).argmax())):
                    break
                trials = np.linspace(trials[first - 1], trials[first], _TRIALS)
            else:
                crossings.append(
                    Switch(key, float(trials[-1]), int(winners[first]), abs(trials[-1] - value) / doubt)
                )
        found += sorted(crossings, key=lambda switch: switch.distance)[:1]
    # That a cost which nobody named would change the answer, if it were large enough, is no news.
    return sorted(
        found, key=lambda switch: (not values[switch.key] and ITEMS[switch.key].adds_up, switch.distance)
    )


def at_work(
    values: Mapping[str, float], keys: list[str], projects: Sequence[Changes], line: str
) -> list[str]:
    """The figures that move this line in some project, the weightiest first."""
    now = appraise(values, projects)[line].value
    nudged = {key: values[key] * 0.9 or ITEMS[key].usual / 10 for key in keys}
    effects = {
        key: np.abs(appraise({**values, key: value}, projects)[line].value - now).max()
        for key, value in nudged.items()
    }
    return sorted((key for key in effects if effects[key] > 0), key=lambda key: -effects[key])
