"""Cross-validation of LP-SVM's whole path. A score is the primary metric, such as AUC.

Folds cut the training and validation rows. Preparation and selection are redone in each, and sets
come from local search.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.pool import Pool
from churnsift.core.features.dataset import Dataset, RowPair, make_dataset
from churnsift.core.features.encoding import Preparation
from churnsift.core.features.folds import tuning_fold_rows
from churnsift.core.metrics.base import Estimate
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.prepare import make_rules
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.svm.approximate_pairs import inexact_solver
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import Solver
from churnsift.core.table.splits.sampling import even_rows, smallest_stratum
from churnsift.core.table.table import Table

FOLDS, FEWEST_FOLDS = 5, 2
# A long table uses only as many of its folds as hold out so many rows, and so many of each class.
ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 4_000, 600
MOST_ROWS = 20_000  # of either part of a fold; a sample of this many settles the choice
NEAR_MARGIN, TIED_SHARE = 0.02, 0.05  # a distance from the margin, and a share of the rows


class FoldPath(NamedTuple):
    """The best sets that local search finds on one fold, with their held-out scores."""

    frontier: Frontier
    scores: dict[Subset, Estimate]  # the primary metric on the fold's held-out rows


@dataclass(frozen=True, eq=False)
class GridPoint:
    """The cross-validation of one loss, shape and C1.

    A capacity is a count or, with uneven costs, a number of cost units.
    """

    settings: Settings
    folds: list[FoldPath]

    @property
    def capacities(self) -> list[int]:
        """The capacities at which some fold has a new best set."""
        steps = {step.units for fold in self.folds for step in fold.frontier.steps if step.winner}
        return sorted(steps) or [self.folds[0].frontier.rules.capacity]

    def _estimates(self, capacity: int) -> list[Estimate]:
        return [fold.scores[fold.frontier.best(capacity).winner] for fold in self.folds]

    def score(self, capacity: int) -> float:
        """The mean held-out score of the folds' best sets within a capacity."""
        return float(np.mean([estimate.value for estimate in self._estimates(capacity)]))

    def size(self, capacity: int) -> int:
        """The median count of the folds' best sets within a capacity."""
        sizes = sorted(len(fold.frontier.best(capacity).winner) for fold in self.folds)
        return sizes[len(sizes) // 2]

    def error(self, capacity: int) -> float:
        """The standard error of `score` at this capacity."""
        errors = [estimate.error for estimate in self._estimates(capacity)]
        return float(np.linalg.norm(errors)) / len(errors)

    @property
    def best_score(self) -> float:
        """The highest `score` at any capacity."""
        return max(map(self.score, self.capacities))


def _fold_dataset(table: Table, preparation: Preparation, pair: RowPair) -> Dataset:
    most = MOST_ROWS * table.target_type.faintness
    fit, held_out = (rows[even_rows(table.strata[rows], most)] for rows in pair)
    return make_dataset(table, preparation, (fit, held_out))


def _c1_on(table: Table, settings: Settings, dataset: Dataset) -> float:
    """The settings' C1, scaled to the size of `dataset` so that it regularises just as strongly."""
    return settings.svm(table.training_size).c1 * table.training_size / dataset.train.size


def _problem_on(table: Table, settings: Settings, dataset: Dataset) -> SelectionProblem:
    scaled = settings.model_copy(update={"c1": _c1_on(table, settings, dataset)})
    return SelectionProblem(dataset, scaled, make_rules(table, settings, dataset.names))


def fold_problem(table: Table, settings: Settings, pair: RowPair) -> SelectionProblem:
    """A problem on other rows, whose C1 and C2 mean what they do on the table's training rows."""
    return _problem_on(table, settings, _fold_dataset(table, settings.preparation, pair))


def enough_folds(table: Table, seed: int) -> list[RowPair]:
    """The fewest folds that hold out enough rows, and enough of each class; or else all folds.

    Forward folds come newest first: those have the most rows, and are most like the future.
    """
    pairs, times = tuning_fold_rows(table, FOLDS, seed)[::-1], table.target_type.faintness
    for count in range(FEWEST_FOLDS, len(pairs)):
        strata = table.strata[np.concatenate([held_out for _, held_out in pairs[:count]])]
        if min(len(strata) / ENOUGH_ROWS, smallest_stratum(strata) / ENOUGH_OF_A_CLASS) >= times:
            return pairs[:count]
    return pairs


class Folds:
    """A table's folds, for any number of models. Each is encoded once for each preparation.

    The work units share this object, so a cluster pickles it.
    """

    def __init__(self, table: Table, seed: int) -> None:
        self.table, self._pairs = table, enough_folds(table, seed)
        self._datasets: dict[tuple[Preparation, int], Dataset] = {}

    @property
    def least_error(self) -> float:
        """A floor for a score's standard error: on a few rows, the usual estimate can be 0."""
        held_out = np.concatenate([rows for _, rows in self._pairs])
        return 1 / smallest_stratum(self.table.strata[held_out]) / self.table.target_type.faintness

    def problem(self, settings: Settings, fold: int) -> SelectionProblem:
        """The selection problem on one fold."""
        if (key := (settings.preparation, fold)) not in self._datasets:
            self._datasets[key] = _fold_dataset(self.table, settings.preparation, self._pairs[fold])
        return _problem_on(self.table, settings, self._datasets[key])

    def evaluate(
        self, families: Sequence[Sequence[Settings]], text: str, control: Control, pool: Pool
    ) -> list[GridPoint]:
        """Cross-validate all the settings, of which those in one family differ only in C1.

        A family is left out unless it finished every fold. `text` is the progress report.
        """
        items = [(family, fold) for family in families for fold in range(len(self._pairs))]
        paths: dict[int, list[FoldPath]] = {}
        control.report(text)
        for unit, unit_paths in pool.map(_paths_if_solvable, self, items, control):
            paths[unit] = unit_paths
            control.report(text, len(paths) / len(items))
        units_by_family = np.arange(len(items)).reshape(-1, len(self._pairs)).tolist()
        return [
            GridPoint(settings, [paths[unit][k] for unit in units])
            for family, units in zip(families, units_by_family, strict=True)
            if all(map(paths.get, units))
            for k, settings in enumerate(family)
        ]


def _held_out_score(problem: SelectionProblem, inexact: Solver, attributes: Subset) -> Estimate:
    held_out = problem.dataset.validation
    scores = inexact.refit(attributes).scores(held_out.encoded)
    kind = problem.settings.target_type
    # The hinge can give many rows one score, on the margin, which an inexact fit would rank.
    is_tied = np.mean(np.abs(np.abs(scores) - 1) < NEAR_MARGIN) > TIED_SHARE
    if kind.primary_metric == "auc" and problem.svm.loss == "hinge" and is_tied:
        scores = problem.solver.at_c1(inexact.svm.c1).refit(attributes).scores(held_out.encoded)
    return kind.metrics.primary(scores, held_out)


def _fold_paths(folds: Folds, item: tuple[Sequence[Settings], int]) -> list[FoldPath]:
    """The work unit: one fold, for settings that differ only in C1 and so share a matrix."""
    family, fold = item
    problem, paths = folds.problem(family[0], fold), []
    shared = inexact_solver(problem.solver)
    for settings in family:
        solver = shared.at_c1(_c1_on(folds.table, settings, problem.dataset))
        frontier = greedy.first_frontier(solver, problem.rules, Control())
        sets = (step.winner for step in frontier.steps)
        scores = {subset: _held_out_score(problem, solver, subset) for subset in sets}
        paths.append(FoldPath(frontier, scores))
    return paths


def _paths_if_solvable(folds: Folds, item: tuple[Sequence[Settings], int]) -> list[FoldPath]:
    """As `_fold_paths`, but an empty list if the matrix is too large or too badly scaled.

    Cross-validation then goes on with the other kinds of model.
    """
    try:
        return _fold_paths(folds, item)
    except InputError:
        return []
