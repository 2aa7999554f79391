"""What a fit does to the process that it runs in."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

import churnsift
from churnsift.core.base.control import Control
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from support import INPUTS

CLEAN = INPUTS / "clean.csv"
PATIENCE = 120  # seconds; it ends only a test that would otherwise hang


def blas_threads():
    """The most of any library, since some are built for one thread only."""
    return max(found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas")


@contextmanager
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        OpenBLASController.clear_controlling_thread()  # as if the process had started so
        yield


def held_fit(threads):
    """Start a study, and hold it at its first report until the returned function is called."""
    inside, release = threading.Event(), threading.Event()
    control = Control(lambda _: (inside.set(), release.wait(PATIENCE)))
    running = threads.submit(Study(churnsift.read_table(CLEAN), Settings()).run, control)
    assert inside.wait(PATIENCE)
    return lambda: (release.set(), running.result())


def fit_in_child():
    return churnsift.fit(CLEAN).attributes, blas_threads()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_child_can_fit_also_while_its_parent_does():
    expected = churnsift.fit(CLEAN).attributes
    with two_blas_threads(), ThreadPoolExecutor() as threads:
        finish = held_fit(threads)
        try:
            with multiprocessing.get_context("fork").Pool(1) as children:
                assert children.apply_async(fit_in_child).get(PATIENCE) == (expected, 2)
        finally:
            finish()


def test_overlapping_fits_give_blas_its_threads_back():
    churnsift.fit(CLEAN)
    with two_blas_threads(), ThreadPoolExecutor() as threads:
        first, second = held_fit(threads), held_fit(threads)
        first()
        during = blas_threads()
        second()
        assert (during, blas_threads()) == (1, 2)


def test_one_result_does_not_wait_for_anothers_property(monkeypatch):
    table, both = churnsift.read_table(CLEAN), threading.Barrier(2)
    results = [Study(table, Settings()).run().result() for _ in range(2)]
    monkeypatch.setattr(
        "churnsift.core.study.result.find_ties", lambda *_: (both.wait(PATIENCE), {})[1]
    )
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda result: result.ties, results)) == [{}, {}]
