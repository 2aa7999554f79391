"""Compiling the kernels, once for an installation."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd

from churnsift.core.base.control import Control
from churnsift.core.base.pool import CORES, Pool
from churnsift.core.data.dataset import Dataset, Sample
from churnsift.core.data.encoding import Encoding, Preparation, Shape
from churnsift.core.selection.bilevel.followers import with_best_intercept
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.kernels.path_tree import choose_fitted
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings
from churnsift.core.svm.compiled import CACHE, COMPILED

MESSAGE = "Compiling the solver. This happens once after installing, and takes a minute or two."
SEARCHES = ("path", "bilevel", "pairs")
_lock = threading.Lock()
_loaded = threading.Event()
if hasattr(os, "register_at_fork"):  # a child must not inherit half-loaded kernels, or numba's lock
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def is_compiled() -> bool:
    return _loaded.is_set() or os.access(COMPILED, os.F_OK)


def _toy(shape: Shape) -> Task:
    """Its last attribute is idle."""
    frame = pd.DataFrame(np.sin(np.arange(36.0) ** 2).reshape(12, 3), columns=list("abc"))
    encoding = Encoding.learn(frame := frame.assign(d=0.0), Preparation(shape))
    rows = Sample(encoding.matrix(frame), np.where(frame.sum(axis=1) > 0, 1.0, -1.0))
    return Task(Dataset(encoding, rows, rows), Settings(c1=1.0, shape=shape), Rules.free(4))


def _search_path(task: Task) -> None:
    path = PathSearch(task.solver, task.rules)
    path.seed(Control(), Pool(1))
    path.run(Control(), Pool(1))
    path.bounds([1])


def exercise(*searches: str) -> None:
    """Run searches on a toy problem, which compiles their kernels or loads them from the cache."""
    task = _toy("linear")
    if "path" in searches:
        _search_path(task)
        # The trees that are written in Python call this, but not on so small a problem.
        stack = Nodes(np.zeros((1, 4), np.int8), np.zeros((1, 1))).stack()
        choose_fitted(stack.marks[0], np.ones(4), task.rules.units, 1, stack)
    if "pairs" in searches:
        _toy("pairs").solver.fit((0, 3))
    if "bilevel" in searches:
        BilevelSearch(task).run(Control(), Pool(1))
        with_best_intercept(task, task.candidate((0,)))
    if set(searches) == set(SEARCHES):  # these need the others' kernels too
        _search_path(task := _toy("pairs").narrowed(Rules.free(4, 1)))
        BilevelSearch(task).run(Control(), Pool(1))


def _compile_aside() -> None:
    """Fill the cache from other processes: that is faster, and numba would hold our GIL."""
    CACHE.mkdir(parents=True, exist_ok=True)
    if not os.access(CACHE, os.W_OK):
        return
    # checkout.py lets a child find this very copy, also in a checkout that is not installed.
    checkout = Path(__file__).resolve().parents[2] / "checkout.py"
    code = f"import runpy, sys; runpy.run_path(sys.argv[1]); import {__name__} as w"
    command = [sys.executable, "-c", f"{code}; w.exercise(*sys.argv[2:])", os.fspath(checkout)]
    # When the second child comes to the bilevel search, the first has cached the solver.
    shares = [["path"], ["pairs", "bilevel"]] if CORES > 1 else [list(SEARCHES)]
    for child in [subprocess.Popen([*command, *s], stderr=subprocess.DEVNULL) for s in shares]:
        child.wait()


def _load() -> None:
    if not is_compiled():
        with contextlib.suppress(OSError):
            _compile_aside()
    exercise(*SEARCHES)


def _is_damaged(file: Path) -> bool:
    """numba's files are pickles. Compiling one again takes seconds, and all of them minutes."""
    try:
        with file.open("rb") as content:
            pickle.load(content)
            while content.peek(1):
                pickle.load(content)
    except Exception:
        return True
    return False


def load_kernels() -> None:
    """Call this before starting a clock. What the cache lacks is compiled in this process."""
    with _lock:
        if _loaded.is_set():
            return
        try:
            _load()
        except Exception:  # a damaged file in the cache shows as almost any error
            files = [*CACHE.rglob("*.nb?")]
            with contextlib.suppress(OSError):
                for file in [*filter(_is_damaged, files)] or files:
                    file.unlink()
            _load()
        with contextlib.suppress(OSError):
            COMPILED.touch()
        _loaded.set()
