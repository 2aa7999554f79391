"""The table of methods. Each takes a task and returns a selection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.pool import Pool
from churnsift.core.selection.bilevel.search import BilevelSearch
from churnsift.core.selection.lp_svm import concave, exact
from churnsift.core.selection.lp_svm.search import PathSearch
from churnsift.core.selection.search.checkpoint import Checkpoint
from churnsift.core.selection.search.engine import Search
from churnsift.core.selection.task import Selection, Task
from churnsift.core.settings import Method


@dataclass(frozen=True)
class Run:
    """How to run a method, as opposed to what is asked of it."""

    control: Control = field(default_factory=Control)
    pool: Pool = field(default_factory=Pool)
    whole_path: bool = False  # also when the settings ask for one point of it
    checkpoint: Path | None = None


@contextmanager
def _saving(run: Run, task: Task, search: Search[Any]) -> Iterator[Callable[[], None] | None]:
    if run.checkpoint is None:
        yield None
        return
    checkpoint = Checkpoint(run.checkpoint, task, search)
    checkpoint.restore()
    checkpoint.save()
    try:
        yield checkpoint.save_if_due
    finally:
        checkpoint.save()


def _lp_svm(task: Task, run: Run) -> Selection:
    whole = run.whole_path or not task.settings.fixes_size
    search = PathSearch(task.solver, task.rules, run.control, whole, run.pool)
    with _saving(run, task, search) as save:
        return exact.solve(task, search, run.control, run.pool, save)


def _bilevel(task: Task, run: Run) -> Selection:
    search = BilevelSearch(task)
    with _saving(run, task, search) as save:
        search.run(run.control, run.pool, save)
    return search.selection(run.whole_path)


def _concave(task: Task, run: Run) -> Selection:
    return concave.solve(task, run.control, run.whole_path)


def _kkt(task: Task, run: Run) -> Selection:
    from churnsift.core.selection.kkt import milp  # Pyomo is slow to import

    return milp.solve(task, run.control)


METHODS: dict[Method, Callable[[Task, Run], Selection]] = {
    "lp-svm": _lp_svm,
    "lp-svm-concave": _concave,
    "bilevel": _bilevel,
    "bilevel-kkt": _kkt,
}


def select(task: Task, run: Run) -> Selection:
    method = task.settings.method
    if run.checkpoint and method not in ("lp-svm", "bilevel"):
        raise InputError(f"{method} cannot be continued. Use --checkpoint with lp-svm or bilevel.")
    return METHODS[method](task, run)
