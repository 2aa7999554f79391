"""Cross-validated AUC of LP-SVM's whole path. Preparation and selection are redone in each fold.

Folds cut the training and validation rows. Within a fold, sets come from local search.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.data.dataset import Dataset, RowPair, make_dataset
from churnsift.core.data.encoding import Preparation
from churnsift.core.data.folds import fold_rows
from churnsift.core.data.sampling import even_rows
from churnsift.core.data.table import Table
from churnsift.core.metrics import auc
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.frontier import Frontier, Step
from churnsift.core.selection.prepare import make_rules
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Subset

FOLDS = 5
MOST_ROWS = 20_000  # of a fold's training rows; a sample of this many settles the choice


class FoldPath(NamedTuple):
    frontier: Frontier
    aucs: dict[Subset, float]  # on the fold's held-out rows


@dataclass(frozen=True, eq=False)
class Trial:
    """One loss, shape and C1, over all folds."""

    settings: Settings
    folds: list[FoldPath]

    def _summary(self, steps: Sequence[Step]) -> tuple[float, int]:
        scores = [fold.aucs[step.winner] for fold, step in zip(self.folds, steps, strict=True)]
        return float(np.mean(scores)), int(np.median([len(step.winner) for step in steps]))

    def aucs(self, capacity: int) -> Floats:
        """Each fold's, for its best set within a capacity."""
        return np.array([fold.aucs[fold.frontier.best(capacity).winner] for fold in self.folds])

    def within(self, capacity: int) -> tuple[float, int]:
        """The mean AUC, and the median count, of the best sets within a capacity."""
        return self._summary([fold.frontier.best(capacity) for fold in self.folds])

    def at(self, c2: float) -> tuple[float, int]:
        frontiers = [fold.frontier for fold in self.folds]
        return self._summary([f.best_at(c2, f.rules.capacity) for f in frontiers])


def _fold_dataset(table: Table, preparation: Preparation, pair: RowPair) -> Dataset:
    fit, held = pair
    return make_dataset(table, preparation, (fit[even_rows(table.churned[fit], MOST_ROWS)], held))


def _task_on(table: Table, settings: Settings, dataset: Dataset) -> Task:
    c1 = settings.svm(table.training_size).c1 * table.training_size / dataset.train.size
    rules = make_rules(table, dataset.names, settings)
    return Task(dataset, settings.model_copy(update={"c1": c1}), rules)


def fold_task(table: Table, settings: Settings, pair: RowPair) -> Task:
    """A task on other rows, whose C1 and C2 mean what they do on the table's training rows."""
    return _task_on(table, settings, _fold_dataset(table, settings.preparation, pair))


@dataclass(frozen=True, eq=False)
class _Folds:
    """What the work units share. Each fold is encoded once for each preparation."""

    table: Table
    pairs: list[RowPair]
    datasets: dict[tuple[Preparation, int], Dataset] = field(default_factory=dict)

    def task(self, settings: Settings, fold: int) -> Task:
        if (key := (settings.preparation, fold)) not in self.datasets:
            self.datasets[key] = _fold_dataset(self.table, settings.preparation, self.pairs[fold])
        return _task_on(self.table, settings, self.datasets[key])


def _fold_path(folds: _Folds, item: tuple[Settings, int]) -> FoldPath:
    """The work unit."""
    task = folds.task(*item)
    frontier = greedy.good_frontier(task.solver, task.rules, Control(), most=6)
    held, aucs = task.dataset.validation, {}
    for step in frontier.steps:
        aucs[step.winner] = auc(task.solver.refit(step.winner).scores(held.x), held.y, held.w).value
    return FoldPath(frontier, aucs)


def cross_validate(
    table: Table, candidates: Sequence[Settings], control: Control, pool: Pool
) -> list[Trial]:
    """A trial for each candidate. If stopped, only for those whose folds all finished."""
    pairs = fold_rows(table, FOLDS, candidates[0].seed)
    items = [(settings, fold) for settings in candidates for fold in range(len(pairs))]
    paths: list[dict[int, FoldPath]] = [{} for _ in candidates]
    control.report("Cross-validating")
    finished = pool.map(_fold_path, _Folds(table, pairs), items, control)
    for done, (position, path) in enumerate(finished, 1):
        paths[position // len(pairs)][position] = path
        control.report(f"Cross-validating: {done} of {len(items)} folds", done / len(items))
    return [
        Trial(settings, [folds[position] for position in sorted(folds)])
        for settings, folds in zip(candidates, paths, strict=True)
        if len(folds) == len(pairs)
    ]
