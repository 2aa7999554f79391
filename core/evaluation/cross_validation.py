"""The cross-validated skill of LP-SVM's whole path: its AUC or, for a number, its R².

Folds cut the training and validation rows. Preparation and selection are redone in each, and sets
come from local search.
"""

import math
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
from churnsift.core.metrics import Estimate, auc
from churnsift.core.regression_scores import r2
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.frontier import Frontier, Step
from churnsift.core.selection.prepare import make_rules
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import Solver

FOLDS = 5
MOST_ROWS = 20_000  # of a fold's training rows; a sample of this many settles the choice
NEAR, CROWDED = 0.02, 0.05  # a distance from the margin, and a share of the rows


class FoldPath(NamedTuple):
    frontier: Frontier
    skills: dict[Subset, float]  # on the fold's held-out rows
    error: float  # the standard error of the last of them


@dataclass(frozen=True, eq=False)
class Trial:
    """One loss, shape and C1, over all folds."""

    settings: Settings
    folds: list[FoldPath]

    def _summary(self, steps: Sequence[Step]) -> tuple[float, int]:
        scores = [fold.skills[step.winner] for fold, step in zip(self.folds, steps, strict=True)]
        return float(np.mean(scores)), int(np.median([len(step.winner) for step in steps]))

    def skills(self, capacity: int) -> Floats:
        """Each fold's, for its best set within a capacity."""
        return np.array([fold.skills[fold.frontier.best(capacity).winner] for fold in self.folds])

    def best(self, most: float = math.inf) -> float:
        """The highest mean skill with at most so many attributes."""
        steps = {
            s.units for fold in self.folds for s in fold.frontier.steps if len(s.winner) <= most
        }
        return max(self.within(capacity)[0] for capacity in steps)

    def within(self, capacity: int) -> tuple[float, int]:
        """The mean skill, and the median count, of the best sets within a capacity."""
        return self._summary([fold.frontier.best(capacity) for fold in self.folds])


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


def _held_out_skill(task: Task, rough: Solver, attributes: Subset) -> Estimate:
    held = task.dataset.validation
    scores = rough.refit(attributes).scores(held.encoded)
    if held.units:
        return r2(scores, held.y, held.weights, held.clusters)
    # The hinge can give many rows one score, on the margin. A rough fit would rank those.
    if task.svm.loss == "hinge" and np.mean(np.abs(np.abs(scores) - 1) < NEAR) > CROWDED:
        scores = task.solver.refit(attributes).scores(held.encoded)
    return auc(scores, held.y, held.w, held.clusters)


def _fold_path(folds: _Folds, item: tuple[Settings, int]) -> FoldPath:
    """The work unit."""
    task = folds.task(*item)
    solver = task.solver.roughly()
    frontier = greedy.good_frontier(solver, task.rules, Control(), most=6)
    sets = [step.winner for step in frontier.steps]
    skills = [_held_out_skill(task, solver, own) for own in sets]
    values = {own: found.value for own, found in zip(sets, skills, strict=True)}
    return FoldPath(frontier, values, skills[-1].error)


class CrossValidation:
    """No candidate is tried twice on a fold, so folds can be added a few at a time."""

    def __init__(self, table: Table, seed: int, control: Control, pool: Pool) -> None:
        control.report("Cross-validating")
        # Forward folds come newest first: those have the most rows, and are most like the future.
        self._folds = _Folds(table, fold_rows(table, FOLDS, seed)[::-1])
        self.count, self._control, self._pool = len(self._folds.pairs), control, pool
        self._paths: dict[tuple[str, int], FoldPath] = {}

    def trials(self, candidates: Sequence[Settings], folds: int = FOLDS) -> list[Trial]:
        """On the first `folds` folds. If the control ends, only of those who finished them."""
        own, paths = range(min(folds, self.count)), self._paths
        items = [(c, fold) for c in candidates for fold in own if (repr(c), fold) not in paths]
        total = len(paths) + len(items) + len(candidates) * (self.count - len(own))
        for k, path in self._pool.map(_fold_path, self._folds, items, self._control):
            paths[repr(items[k][0]), items[k][1]] = path
            self._control.report(
                f"Cross-validating: {len(paths)} of up to {total}", len(paths) / total
            )
        found = ([paths.get((repr(c), fold)) for fold in own] for c in candidates)
        return [
            Trial(settings, [path for path in done if path])
            for settings, done in zip(candidates, found, strict=True)
            if all(done)
        ]


def cross_validate(
    table: Table, candidates: Sequence[Settings], control: Control, pool: Pool
) -> list[Trial]:
    """A trial for each candidate. If stopped, only for those whose folds all finished."""
    return CrossValidation(table, candidates[0].seed, control, pool).trials(candidates)
