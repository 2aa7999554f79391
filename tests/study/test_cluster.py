import os
import signal

import pytest
from distributed import Client, LocalCluster

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.bilevel.exact import BilevelSelector
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.methods import select
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.study.workers import open_pool
from problems import random_task
from support import INPUTS, churnsift_json


@pytest.fixture(scope="module")
def cluster():
    load_kernels()
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local


@pytest.mark.parametrize(
    "options",
    [
        ["--path", "--stability"],
        [],
        ["--method", "bilevel", "--folds", 2],
        ["--shape", "pairs", "--loss", "squared", "--max-attributes", 3],
        ["--shape", "pairs", "--method", "bilevel", "--max-attributes", 2],
    ],
)
def test_the_command_gives_the_single_machines_answer(cluster, options, tmp_path):
    alone = churnsift_json("fit", INPUTS / "pure_noise.csv", *options)
    spread = churnsift_json(
        "fit",
        INPUTS / "pure_noise.csv",
        *options,
        "--scheduler",
        cluster.scheduler_address,
        "--checkpoint",
        tmp_path / "search.npz",
    )
    assert spread["proven"]
    for key in alone.keys() - {"seconds"}:
        assert spread[key] == alone[key]
    assert not any(name.startswith("churnsift") for name in cluster.scheduler.worker_plugins)


def test_a_stop_keeps_the_open_nodes(cluster):
    problem = random_task(0, rows=900, size=13, method="bilevel")
    search = (selector := BilevelSelector(problem)).search
    control = Control(lambda _: search.fits and control.stop())
    with open_pool(scheduler=cluster.scheduler_address) as pool:
        pool.slice_seconds = 0.0  # the least work there is, so that no speed finishes the search
        search.run(control, pool)
    assert search.ending == "stopped"
    search.run(Control(), Pool())
    assert selector.selection(problem).certificate == select(problem).certificate


def test_a_killed_worker_changes_nothing(cluster):
    problem = random_task(1, rows=1500, size=14, method="bilevel")
    (alone := BilevelSearch(problem)).run(Control(), Pool())
    with Client(cluster, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]
    search = BilevelSearch(problem)

    def kill_midway(_):
        if search.fits > 500 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with open_pool(scheduler=cluster.scheduler_address) as pool:
        search.run(Control(kill_midway), pool)
    assert not victims
    assert search.finished
    assert search.best.found == alone.best.found
