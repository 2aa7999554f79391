"""Compiling the kernels, once for an installation.

LP-SVM's come first, since a first answer needs no others. The bilevel selector's wait until they
are wanted, or until the dashboard has the time.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from churnsift.core.base.control import Control
from churnsift.core.base.pool import CORES, Pool
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.encoding import Encoding, Preparation, Shape
from churnsift.core.selection.bilevel.followers import (
    make_validation_rows,
    with_best_intercept,
    with_scratch,
)
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.kernels import cuts, leader, path_tree
from churnsift.core.selection.kernels.nodes import Allowance
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.settings import Settings
from churnsift.core.svm.compiled import CACHE, COMPILED
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.multipliers import SigmaSchedule
from churnsift.core.svm.pairs import PairSolver

MESSAGE = "Compiling the solver. This happens once after installing, and takes about half a minute."
# The exercises of each stage, in equal groups for two processes. By the time that one compiles a
# search's tree, the other has cached some of the kernels that the tree calls.
STAGES = {"lp-svm": (("path",), ("helpers", "pairs")), "bilevel": (("sketch",), ("bilevel",))}
_lock = threading.Lock()
_loaded: set[str] = set()
if hasattr(os, "register_at_fork"):  # a child must not inherit half-loaded kernels, or numba's lock
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def _stages(bilevel: bool) -> list[str]:
    return ["lp-svm", "bilevel"] if bilevel else ["lp-svm"]


def _marker(stage: str) -> Path:
    """The file whose existence says that a stage is compiled."""
    return COMPILED.with_suffix(f".{stage}")


def is_compiled(bilevel: bool = True) -> bool:
    """Whether `load_kernels` will find LP-SVM's kernels, and the bilevel ones, in the cache."""
    return all(stage in _loaded or os.access(_marker(stage), os.F_OK) for stage in _stages(bilevel))


def _toy(shape: Shape) -> SelectionProblem:
    """A tiny problem whose last attribute is constant, and so gets no weight."""
    frame = pd.DataFrame(np.sin(np.arange(36.0) ** 2).reshape(12, 3), columns=list("abc"))
    frame["d"] = 0.0
    encoding = Encoding.learn(frame, Preparation(shape))
    rows = Sample(encoding.matrix(frame), np.where(frame.sum(axis=1) > 0, 1.0, -1.0))
    return SelectionProblem(
        Dataset(encoding, rows, rows), Settings(c1=1.0, shape=shape), Rules.free(4)
    )


def _search_path(problem: SelectionProblem) -> None:
    path = PathSearch(problem.solver, problem.rules)
    path.seed(Control(), Pool(1))
    path.run(Control(), Pool(1))
    path.bounds([1])


def _call_helpers(problem: SelectionProblem) -> None:
    """Call the kernels that LP-SVM's tree calls, except the solver."""
    assert isinstance(problem.solver, DenseSolver)
    data, work, units = problem.solver.data, problem.solver.work(), problem.rules.units
    stack = Nodes(problem.rules.root()[None], np.ones((1, cuts.HEAD + 3 * 4))).stack()
    marks, node, chosen = stack.marks[0], stack.values[0], stack.chosen
    path_tree.record_cut(data, marks, node, (1.0, 1.0), work)
    path_tree.record_rest(data, marks, chosen, node, work)
    path_tree.choose_fitted(marks, np.ones(4), units, 1, stack)
    levels = cuts.Thresholds(np.array([4]), np.ones(1), np.ones(1), np.zeros((1, 4), np.int8), 0.0)
    path_tree.limit_of_in(units, levels, stack)
    cuts.open_level(Allowance(units, 4, 4), levels, stack)
    cuts.lowest_bounds(units, levels.capacity, 0.0, stack, np.zeros(1))


def _fit_pairs(problem: SelectionProblem) -> None:
    solver = problem.solver
    assert isinstance(solver, PairSolver)
    solver.fit((0, 3))
    solver.approximate_fit(np.arange(2)).improve(1, 0.0)
    alpha = np.ones(solver.rows)
    solver.pair_gains(alpha, (0,), (1,))
    CurveSolver._transposed_product(solver, alpha)  # of a packed table


def exercise(*parts: str) -> None:
    """Work on a toy problem, which compiles kernels or loads them from the cache."""
    problem = _toy("linear")
    if "helpers" in parts:
        _call_helpers(problem)
    if "path" in parts:
        _search_path(problem)
    if "pairs" in parts:
        _fit_pairs(_toy("pairs"))
    if "sketch" in parts:
        solver = problem.solver
        assert isinstance(solver, DenseSolver)
        validation = with_scratch(make_validation_rows(problem, problem.dataset, solver))
        schedule, workspaces = SigmaSchedule(1.0, 1.0, 1.0), (solver.work(), solver.sketch())
        used = solver.marks((0,))
        leader.score_upper_bound(solver.data, validation, used, schedule, 0.1, workspaces)
    if "bilevel" in parts:
        with_best_intercept(problem, problem.candidate((0,)))
        BilevelSearch(problem).run(Control(), Pool(1))
        BilevelSearch(_toy("pairs").narrowed(Rules.free(4, 1))).run(Control(), Pool(1))


def _compile_in_children(groups: Sequence[Sequence[str]]) -> None:
    """Fill the cache from other processes: that is faster, and numba would hold our GIL."""
    CACHE.mkdir(parents=True, exist_ok=True)
    if not os.access(CACHE, os.W_OK):
        return
    # checkout.py lets a child find this very copy, also in a checkout that is not installed.
    checkout = Path(__file__).resolve().parents[2] / "checkout.py"
    code = f"import runpy, sys; runpy.run_path(sys.argv[1]); import {__name__} as w"
    command = [sys.executable, "-c", f"{code}; w.exercise(*sys.argv[2:])", os.fspath(checkout)]
    groups = groups if CORES > 1 else [[*chain(*groups)]]
    # The kernels are plain loops, which this level vectorises as well as the default, and sooner.
    env = {"NUMBA_OPT": "1", **os.environ}
    children = [
        subprocess.Popen([*command, *parts], env=env, stderr=subprocess.DEVNULL) for parts in groups
    ]
    for child in children:
        child.wait()


def _load(stage: str) -> None:
    if not os.access(_marker(stage), os.F_OK):
        with contextlib.suppress(OSError):
            _compile_in_children(STAGES[stage])
    exercise(*chain(*STAGES[stage]))


def _is_damaged(file: Path) -> bool:
    """Whether a file of numba's cache, which is a series of pickles, cannot be read."""
    try:
        with file.open("rb") as content:
            pickle.load(content)
            while content.peek(1):
                pickle.load(content)
    except Exception:
        return True
    return False


def load_kernels(bilevel: bool = True) -> None:
    """Load the kernels, and compile those that the cache lacks. Call it before timing a fit."""
    for stage in _stages(bilevel):
        if stage in _loaded:  # without the lock, which a later stage may hold for a while
            continue
        with _lock:
            if stage not in _loaded:
                _load_or_repair(stage)


def _load_or_repair(stage: str) -> None:
    """Load a stage. If that fails, delete the damaged files, or else all, and compile again."""
    try:
        _load(stage)
    except Exception:  # a damaged file in the cache shows as almost any error
        files = [*CACHE.rglob("*.nb?")]
        with contextlib.suppress(OSError):
            for file in [*filter(_is_damaged, files)] or files:
                file.unlink()
        _load(stage)
    with contextlib.suppress(OSError):
        _marker(stage).touch()
    _loaded.add(stage)
