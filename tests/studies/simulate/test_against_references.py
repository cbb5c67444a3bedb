"""The simulation against queueing theory, and against SimPy shops that share no code with it."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import grouptech as gt
from benchmarks.queueing_peers import (
    YEAR,
    Factory,
    SimpyShop,
    jackson,
    pool_lead_time,
    single_machine,
    two_cells,
)
from grouptech.examples.machine_shop import machine_shop
from grouptech.examples.shop_log import OPENING, Ways, simulate


def simulated(shop, **options):
    return gt.simulate_shop(**shop.arguments() | {"swing": 0} | options)


def first(result, row=0):
    return result.scenarios.row(row, named=True)


@pytest.mark.parametrize(("load", "run_cv"), [(0.3, 0), (0.8, 0.5), (0.9, 1), (0.7, 2)])
def test_one_machine_follows_pollaczek_and_khinchine(load, run_cv):
    shop, exact = single_machine(load, run_cv)
    today = first(simulated(shop))
    assert today["lead_time_hours"] == pytest.approx(exact, rel=0.03)
    assert today["wip_lots"] == pytest.approx(exact * load / 2, rel=0.03)
    assert today["peak_load"] == pytest.approx(load, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_jackson_network_has_its_product_form(seed):
    shop, exact = jackson(3 + 4 * seed, 2 + 5 * seed, 0.85, seed)
    assert first(simulated(shop))["lead_time_hours"] == pytest.approx(exact, rel=0.03)


def test_regular_releases_follow_the_gi_m_1_queue():
    shop, _exact = single_machine(0.8, 1)
    root = 0.5
    for _round in range(200):
        root = (1 + (1 - root) / 0.8 / 4) ** -4
    assert first(simulated(shop, arrival_cv=0.5))["lead_time_hours"] == pytest.approx(
        2 / (1 - root), rel=0.03
    )


def test_breakdowns_and_setups_count_as_service():
    shop = Factory({"P": [("M", 0.5, 1.5)]}, {"P": 0.3 * YEAR}, {"M": 1}, run_cv=0, uptime={"M": 0.8})
    mean, variance = 2 / 0.8, 2 * (0.2 / 0.8 / 4) * 2 * 4**2
    exact = mean + 0.3 * (mean**2 + variance) / (2 * (1 - 0.3 * mean))
    assert first(simulated(shop, setup_saving=0.5))["lead_time_hours"] == pytest.approx(exact, rel=0.03)


def test_two_operators_make_four_machines_a_pool_of_two():
    shop = Factory({"P": [("M", 0, 1.5)]}, {"P": YEAR}, {"M": 4})
    result = simulated(shop, operators=pl.DataFrame({"machine": ["M"], "operators": [2]}))
    assert first(result)["lead_time_hours"] == pytest.approx(pool_lead_time(1, 1.5, 2), rel=0.03)


def test_the_operators_needed_are_those_of_erlangs_formula():
    result = simulated(Factory({"P": [("M", 0, 4.5)]}, {"P": YEAR}, {"M": 12}))
    fewest = next(n for n in range(5, 13) if pool_lead_time(1, 4.5, n) <= 1.1 * pool_lead_time(1, 4.5, 12))
    assert result.operators["needed"].to_list() == [fewest]
    assert result.operators["busy"][0] == pytest.approx(4.5, rel=0.03)


def test_intervals_hold_the_exact_mean():
    shop, exact = single_machine(0.7, 1)
    runs = [first(simulated(shop, seed=seed, precision=0.05)) for seed in range(30)]
    assert sum(abs(run["lead_time_hours"] - exact) <= run["lead_time_margin_hours"] for run in runs) >= 25
    assert max(run["lead_time_margin_hours"] for run in runs) < 0.055 * exact


@pytest.mark.parametrize("changes", [{}, {"crews": {"Round": 3, "Flat": 2}, "arrival_cv": 0.5, "batches": 2}])
def test_cells_with_setups_batches_and_shifts_agree_with_simpy(changes):
    shop = two_cells(**changes)
    expected, result = SimpyShop(shop, seed=1).run(years=25), simulated(shop)
    assert first(result, 1)["lead_time_hours"] == pytest.approx(expected[None], rel=0.04)
    for family, hours in result.families.filter(scenario="plan")["family", "lead_time_hours"].rows():
        assert hours == pytest.approx(expected[family], rel=0.06)


@pytest.fixture(scope="module")
def logged():
    """A shop's tables, and a year of its log."""
    plant = machine_shop(40)
    records = simulate(Ways(days=365, load=0.7, shifts=True), plant=plant).until(
        OPENING + timedelta(days=365)
    )
    demand = records.orders.group_by("part").agg(
        pl.col("quantity").sum().alias("annual demand"), pl.col("quantity").mean().alias("lot size")
    )
    return {
        "routings": records.routings.rename({"time": "time per piece (h)"}),
        "demand": demand.sort("part"),
        "machines": plant.machines["machine", "copies"],
        "calendar": pl.DataFrame({"weekday": ["Mon-Fri"], "start": "06:00", "end": "22:00"}),
        "log": records.log,
        "outside_days": 4.2,
        "swing": 0,
        "precision": 0.03,
    }


def test_a_log_of_the_same_shop_is_reproduced(logged):
    result = gt.simulate_shop(**logged)
    spans = logged["log"].group_by("order").agg(days=pl.col("end").max() - pl.col("start").min())
    assert result.validation["logged_days"][0] == pytest.approx(spans["days"].mean() / timedelta(1), rel=0.05)
    assert abs(result.metrics["log_error"]) < 0.1
    assert result.headline.startswith("The model reproduces the log")


def test_a_model_that_misses_the_log_says_so_first(logged):
    result = gt.simulate_shop(**logged, move_hours=8)
    assert result.headline.startswith("The model does not reproduce the log")
    assert "before you rely on it" in result.decision.recommendation


def test_a_short_log_checks_nothing(logged):
    result = gt.simulate_shop(**logged | {"log": logged["log"].head(60)})
    assert result.validation.is_empty()
    assert any("nothing was checked" in note for note in result.notes)


def test_a_log_serves_as_the_routings(logged):
    log = logged["log"].with_columns(resource="operation")
    result = gt.simulate_shop(
        log,
        outside="Plating",
        **{name: logged[name] for name in ("machines", "calendar", "swing", "precision")},
    )
    expected = gt.simulate_shop(**logged)
    assert np.isclose(first(result)["peak_load"], first(expected)["peak_load"], rtol=0.05)
    assert abs(result.metrics["log_error"]) < 0.2
