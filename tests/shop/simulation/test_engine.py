"""Small floors whose every date can be worked out by hand, and what must hold on random ones."""

import numpy as np
import pytest

from grouptech.shop.model import Crew, Station
from grouptech.shop.simulation.floor import Tasks, Variation, build_floor
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.play import play
from grouptech.shop.working_hours import ALWAYS, Hours


def daily(opens, closes, since=0):
    days = 24.0 * np.arange(since, 400)
    return Hours(np.r_[-1e7, days + opens, 1e4], np.r_[-1e6, days + closes, 1e7])


def finishes(stations, routes, moments=0.0, *, tasks=None, jobs=None, **options):
    """A route is a list of (station, hours)."""
    station, hours = zip(*(step for route in routes for step in route), strict=True)
    given = Tasks(np.array(station), np.array(hours, float), **(tasks or {}))
    floor = build_floor(stations, [Variation()] * len(stations), given, **options)
    bounds = np.cumsum([0, *map(len, routes)])
    played = Jobs.of(np.broadcast_to(moments, len(routes)), bounds[:-1], bounds[1:], **(jobs or {}))
    return pytest.approx(play(floor, played, len(routes), 0, 0).finish.tolist())


ONE = [Station("a", 1)]
THREE_JOBS = [[(0, 4)], [(0, 2)], [(0, 1)]]


def test_a_rushed_job_goes_next_but_interrupts_nothing():
    assert finishes(ONE, THREE_JOBS) == [4, 6, 7]
    assert finishes(ONE, THREE_JOBS, jobs={"rush_from": [np.inf, np.inf, 1]}) == [4, 7, 5]
    assert finishes(ONE, THREE_JOBS, jobs={"rush_from": [0, np.inf, np.inf]}, shortest_first=True) == [
        4,
        7,
        5,
    ]


def test_a_held_job_starts_nothing_and_a_cancelled_one_never_finishes():
    assert finishes(ONE, THREE_JOBS, jobs={"held_from": [1, 1, np.inf], "held_until": 10}) == [4, 12, 5]
    assert finishes(ONE, THREE_JOBS, jobs={"held_from": [np.inf, 1, np.inf]}) == [4, np.inf, 5]


def test_a_job_waits_for_whichever_machine_can_start_it_first():
    later = [Station("a", 1, others=[(1, daily(0, 23, since=1))])]
    assert finishes(later, [[(0, 20)], [(0, 10)], [(0, 3)]]) == [20, 30, 27]


def test_one_operator_takes_the_jobs_of_two_machines_in_turn():
    routes, crews = [[(0, 4)], [(1, 2)], [(0, 1)]], [Crew("c", [0, 1], [(1, ALWAYS)])]
    assert finishes([Station("a", 1), Station("b", 1)], routes, [0, 1, 2], crews=crews) == [4, 6, 7]
    unattended = [Station("a", 1, attended=0.5), Station("b", 1)]
    assert finishes(unattended, routes, [0, 1, 2], crews=crews) == [4, 4, 5]


def test_a_smaller_night_crew_runs_fewer_machines():
    crews = [Crew("c", [0], [(2, daily(0, 8)), (1, daily(8, 16))])]
    assert finishes([Station("a", 2)], [[(0, 12)], [(0, 14)]], crews=crews) == [12, 26]


def test_a_setup_is_shorter_after_the_same_family():
    tasks = {"setup": 2.0, "family": np.array([0, 0, 1])}
    assert finishes(ONE, THREE_JOBS, tasks=tasks, family_setup=0.25) == [6, 8.5, 11.5]


@pytest.mark.parametrize(("second", "end"), [(4, 8 + 0.5 + 1), (12, 2 + 0.5 + 12)])
def test_transfer_batches_overlap_two_machines(second, end):
    tasks = {"batches": 4, "move": np.array([0, 0.5])}
    assert finishes([*ONE, Station("b", 1)], [[(0, 8), (1, second)]], tasks=tasks) == [end]


def test_no_batch_is_run_before_it_has_come():
    stations = [Station("a", 1, daily(0, 6)), Station("b", 1)]
    assert finishes(stations, [[(0, 8), (1, 8)]], tasks={"batches": 4}) == [26 + 2]


def random_shop(seed):
    rng = np.random.default_rng(seed)
    stations = [
        Station(str(n), n % 2 + 1, daily(6, 22), others=[(1, daily(0, 8))] * (n == 2)) for n in range(5)
    ]
    varied = Variation(*rng.exponential(1, (3, 50)), np.array([[0, 2]]), 0.1, 0.05, 2.0)
    tasks = Tasks(rng.integers(5, size=1200), rng.uniform(0.2, 2, 1200), 0.3, rng.integers(3, size=1200))
    crews = [Crew("c", [0, 1, 2], [(3, daily(0, 14)), (2, daily(14, 22))])]
    extra = Tasks(np.array([4, 0]), np.ones(2))
    floor = build_floor(stations, [varied] * 5, tasks, extra, crews=crews, family_setup=0.5)
    return floor, Jobs.of(rng.uniform(0, 2000, 300), np.arange(300) * 4, np.arange(1, 301) * 4)


@pytest.mark.parametrize("seed", range(5))
def test_draws_follow_the_job_and_not_its_row(seed):
    floor, jobs = random_shop(seed)
    floor, order = floor.without_queues()._replace(family_setup=1.0), np.arange(300)[::-2]
    floor.samples[floor.stations["gaps"][0] : floor.stations["gaps_stop"][0]] = 0
    floor.levels["until"] = np.inf
    whole, part = play(floor, jobs, 300, 0, seed).finish, play(floor, jobs.take(order), 150, 0, seed).finish
    assert part == pytest.approx(whole[order], abs=1e-6)
    assert (play(floor, jobs, 300, 0, seed + 1).finish != whole).mean() > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_the_record_never_has_more_runs_than_machines_or_operators(seed):
    floor, jobs = random_shop(seed)
    finish, visits, totals = play(floor, jobs, 300, 0, seed, record=True, count_from=0)
    assert (totals["visits"][:1200] == 1).all()
    assert (finish == [visits["end"][visits["job"] == job].max() for job in range(300)]).all()
    assert (visits["ready"] <= visits["start"]).all()
    moment = visits["start"][:, None] + 1e-5
    running = (visits["start"] <= moment) & (moment < visits["end"])
    alike = visits["machine"][:, None] == visits["machine"]
    assert ((running & alike).sum(axis=1) <= floor.machines["copies"][visits["machine"]]).all()
    crewed = floor.machines["station"][visits["machine"]] < 3
    assert ((running & crewed).sum(axis=1)[crewed] <= np.where(visits["start"][crewed] % 24 < 14, 3, 2)).all()
