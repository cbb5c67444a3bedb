"""`by` and `scheduler`: each group equals a run of its own, wherever it runs."""

import os
import threading

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from distributed.diagnostics.plugin import WorkerPlugin

import grouptech as gt
from grouptech.core.catalogue import COMMANDS
from grouptech.core.running import map_tasks, workers
from grouptech.examples import write_example


def plants(count):
    rng = np.random.default_rng(5)
    rows = [
        (f"Plant {plant}", f"P{part}", f"M{machine}")
        for plant in range(count)
        for part in range(30)
        for machine in {*(part % 3 * 4 + rng.choice(4, 3, replace=False)), rng.integers(12)}
    ]
    return pl.DataFrame(rows, ["plant", "part", "machine"], orient="row")


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


def test_each_group_equals_its_own_run():
    table = plants(3)
    joined = gt.form_cells(table, by="Plant").to_dict()
    assert [group["group"] for group in joined["groups"]] == ["Plant 0", "Plant 1", "Plant 2"]
    for group in joined["groups"]:
        alone = gt.form_cells(table.filter(plant=group["group"]).drop("plant")).to_dict()
        assert (group["cells"], group["metrics"]) == (alone["cells"], alone["metrics"])


def test_an_error_names_its_group():
    with pytest.raises(gt.InputError, match=r"^Plant \d"):
        gt.form_cells(plants(2), by="plant", cells=99)


@pytest.mark.parametrize(
    "study",
    ["recipes", *(pytest.param(name, marks=pytest.mark.slow) for name in ("cells", "modules", "forecast"))],
)
def test_one_thread_several_and_a_cluster_agree(cluster, study, tmp_path):
    example = write_example(study, tmp_path)[0]
    arguments = {name: value for name, value in example.arguments.items() if name != "remedies"}
    first, *others = (
        COMMANDS[example.command].run(arguments | {"seed": 3} | where).to_dict()
        for where in ({"jobs": 1}, {"jobs": 3}, {"scheduler": cluster.scheduler_address})
    )
    assert others == [first, first]


class DiesInItsSecondTask(WorkerPlugin):
    def __init__(self, victim, marker):
        self.victim, self.marker, self.started = victim, marker, 0

    def setup(self, worker):
        self.doomed = worker.address == self.victim

    def transition(self, key, start, finish, **_details):
        self.started += finish == "executing"
        if self.doomed and self.started == 2:
            self.marker.touch()
            os._exit(1)


def test_a_worker_killed_mid_run_changes_nothing(cluster, tmp_path):
    table = plants(10)
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        client.register_plugin(DiesInItsSecondTask(min(client.nthreads()), tmp_path / "died"))
        remote = gt.form_cells(table, by="plant", scheduler=cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    assert remote.to_dict() == gt.form_cells(table, by="plant").to_dict()


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_cluster_that_is_lost_mid_run_gets_a_message(lost, monkeypatch):
    monkeypatch.setattr("grouptech.core.cluster.PATIENCE_SECONDS", 0)
    local = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    with local, workers(scheduler=local.scheduler_address):
        if lost == "scheduler":
            monkeypatch.setattr("grouptech.core.cluster.Cluster._has_workers", lambda _self: True)
            threading.Timer(0.3, local.close).start()
        with pytest.raises(gt.InputError, match="has no workers left, or has stopped"):
            map_tasks(abs, [1, 2])
