"""A cluster that lacks something ends in a message, or in the right answer."""

import os
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from churnsift.core.selection.warmup import load_kernels
from churnsift.core.study import cluster
from dashboard import free_port
from support import INPUTS, churnsift

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals")
DASK = "from dask.__main__ import main; main()"
# -S leaves out what makes churnsift importable. This puts the libraries back.
BARE = ["-S", "-c", f"import sys; sys.path.append({sysconfig.get_path('purelib')!r}); {DASK}"]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a scheduler and workers on loopback, and returns the address and the processes."""

    def process(installed, *arguments):
        python = ["-c", DASK] if installed else BARE
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        line = [sys.executable, *python, *arguments, *local]
        child = stack.enter_context(
            subprocess.Popen(line, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL)
        )
        stack.callback(child.kill)
        return child

    def start(scheduler, *workers):
        address = f"tcp://127.0.0.1:{(port := free_port())}"
        children = [process(scheduler, "scheduler", f"--port={port}")]
        children += [
            process(has, "worker", address, "--no-nanny", "--nthreads=1") for has in workers
        ]
        with Client(address, set_as_default=False, timeout=60) as client:
            client.wait_for_workers(len(workers), timeout=60)
        return address, children

    load_kernels()
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 4)
    with ExitStack() as stack:
        yield start


def fit(address, *options):
    return churnsift("fit", INPUTS / "pure_noise.csv", "--scheduler", address, *options)


def before(monkeypatch, method, action):
    real, waiting = getattr(cluster.ClusterPool, method), [action]
    monkeypatch.setattr(
        cluster.ClusterPool, method, lambda *given: (waiting and waiting.pop()(), real(*given))[1]
    )


@pytest.mark.parametrize("installed", [(False, True), (True, True, False)])
def test_a_machine_without_churnsift_is_named(start, installed):
    status, _, err = fit(start(*installed)[0])
    assert status == 2 and err.count("tcp://127.0.0.1") == 1 and "is not installed at" in err


@pytest.mark.parametrize("moment", ["_check_installed", "wait", "share"])
def test_one_of_two_workers_may_be_lost_at_the_start(start, monkeypatch, moment):
    address, children = start(True, True, True)
    before(monkeypatch, moment, children[1].kill)
    status, out, err = fit(address)
    assert status == 0 and "Proven." in out, err


def test_a_question_that_hangs_on_a_lost_worker_is_put_to_the_rest(start, monkeypatch):
    address, children = start(True, True, True)
    real, hangs = Client.run, [lambda: (children[1].kill(), time.sleep(30))]
    monkeypatch.setattr(
        Client, "run", lambda *given, **how: hangs.pop()() if hangs else real(*given, **how)
    )
    status, out, err = fit(address)
    assert status == 0 and "Proven." in out and not hangs, err


@pytest.mark.parametrize(
    ("victim", "blow", "moment", "words"),
    [
        (1, signal.SIGKILL, "wait", "has no workers"),
        (1, signal.SIGKILL, "share", "has no workers"),
        (1, signal.SIGSTOP, "_check_installed", "stopped answering"),
        (0, signal.SIGKILL, "submit", "stopped answering"),
    ],
)
def test_losing_the_rest_ends_in_a_message(start, monkeypatch, victim, blow, moment, words):
    address, children = start(True, True)
    before(monkeypatch, moment, lambda: (children[victim].send_signal(blow), time.sleep(0.1)))
    status, _, err = fit(address)
    assert status == 2 and words in err
