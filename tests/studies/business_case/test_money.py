"""What a sceptical finance director would check in the model."""

import numpy as np
import pytest

from grouptech.studies.business_case.assumptions import ITEMS, Assumptions
from grouptech.studies.business_case.methods.money import Changes, appraise, best
from grouptech.studies.business_case.methods.sensitivity import switches

USUAL = {key: item.assumed for key, item in ITEMS.items()}


def line(name, changes, **values):
    return appraise(USUAL | values, [Changes(cells=1, share=1, **changes)])[name].value[0]


def test_freed_hours_and_floor_are_cash_only_as_far_as_the_user_says():
    freed, rates = {"setup_hours": 100, "floor": 50}, {"labour_rate": 40, "floor_rate": 90}
    assert line("annual_saving", freed, **rates) == 0
    assert line("annual_saving", freed, **rates, cash_share=0.5, floor_share=0.2) == 2000 + 900


def test_a_loss_counts_in_full_however_little_of_a_gain_is_believed():
    lost = {"setup_hours": -100, "priced_stock": -1000}
    assert line("annual_saving", lost, realised=0.1, cash_share=0) == pytest.approx(
        -100 * 40 - 1000 * 0.75 * 0.2
    )


def test_a_priced_trip_does_not_earn_its_minutes_too():
    driving = {"trip_minutes": 6, "labour_rate": 40, "cash_share": 1}
    assert line("annual_saving", {"trips": 100}, **driving) == 400
    assert line("annual_saving", {"trips": 100}, **driving, trip_cost=3) == 300


def test_without_a_carrying_rate_released_stock_is_worth_nothing():
    assert line("npv", {"priced_stock": 1e6}, carrying_rate=0) == line("npv", {})


def test_a_rate_of_zero_does_not_discount():
    assert line("npv", {"trips": 1000}, trip_cost=1, discount_rate=0, years=4, cell_cost=0) == 4000


@pytest.mark.parametrize("seed", range(6))
def test_the_recommendation_changes_at_each_break_even_and_not_before(seed):
    rng = np.random.default_rng(seed)
    values = {key: min(item.usual * rng.uniform(0.3, 1.2), item.most) for key, item in ITEMS.items()}
    sizes = [1, 1, 1, 8, 8, 5000, 0, 0, 30_000, 100, 800, 200, 2000, 50_000]
    projects = [Changes(), *(Changes(1, *(sizes * rng.uniform(0.3, 1, 14))[1:]) for _project in range(3))]
    kinds = np.array([0, 1, 1, 2])

    def chosen(**changed):
        return kinds[best(appraise(values | changed, projects))]

    found = switches(Assumptions(values, frozenset()), projects, kinds)
    assert found
    for key, value, instead, _distance in found:
        step = value - values[key]
        assert {chosen(**{key: values[key] + share * step}) for share in np.linspace(0, 0.9999, 12)} == {
            chosen()
        }
        assert chosen(**{key: value + 1e-4 * step}) == kinds[instead] != chosen()
