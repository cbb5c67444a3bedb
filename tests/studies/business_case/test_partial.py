"""The groups of cells that are measured, against brute force."""

from itertools import combinations

import numpy as np
import pytest

from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.methods.money import Changes, appraise
from grouptech.studies.business_case.methods.partial import MOST_GROUPS, groups_to_measure


def made_up_shop(count, rng):
    """The changes of every group. Each further cell splits the pools more, which costs setups."""
    moved, busy = rng.integers(3, 9, count), rng.lognormal(0, 0.6, count)
    gains = busy[:, None] * rng.lognormal(0, 0.4, (count, 4)) * [3000, 150, 300, 20_000]

    def changes(group):
        (trips, km, hours, stock), machines = gains[[*group]].sum(axis=0), moved[[*group]].sum()
        hours *= 1 - 0.4 * (len(group) - 1) / (count - 1)
        floor = {"moved": machines, "unquoted_moves": machines, "trips": trips, "km": km}
        return Changes(1, len(group), machines / moved.sum(), **floor, setup_hours=hours, priced_stock=stock)

    return {group: changes(group) for size in range(count) for group in combinations(range(count), size + 1)}


@pytest.mark.parametrize(("count", "loss"), [(3, 0), (5, 0), (6, 0.002), (8, 0.01), (11, 0.02)])
def test_the_best_measured_option_is_the_best_of_all_groups_or_near_it(count, loss):
    rng = np.random.default_rng(count)
    every, whole = made_up_shop(count, rng), tuple(range(count))
    groups = groups_to_measure([every[cell,] for cell in whole], every[whole])
    values = {key: item.assumed for key, item in ITEMS.items()}
    for key in ("move_cost", "cell_cost", "project_cost", "trip_cost", "km_cost", "cash_share"):
        values[key] = ITEMS[key].usual * rng.uniform(0, 2, (300, 1))
    npv = appraise(values, [*every.values()])["npv"].value.clip(0)
    measured = np.array([len(group) in (1, count) or group in groups for group in every])
    assert len(groups) <= MOST_GROUPS
    assert npv[:, measured].max(axis=1).sum() >= (1 - loss) * npv.max(axis=1).sum()


def test_a_cell_that_is_ruled_out_is_in_no_group_of_a_large_plan():
    every = made_up_shop(7, np.random.default_rng(0))
    pilots, whole = [every[cell,] for cell in range(7)], every[tuple(range(7))]._replace(allowed=0)
    groups = groups_to_measure([pilots[0]._replace(allowed=0), *pilots[1:]], whole)
    assert (1, 2, 3, 4, 5, 6) in groups
    assert not any(0 in group for group in groups)
    assert groups_to_measure([pilot._replace(allowed=0) for pilot in pilots], whole) == []
