"""The cross-validated skill of LP-SVM's whole path: its AUC or, for a number, its R².

Folds cut the training and validation rows. Preparation and selection are redone in each, and sets
come from local search.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
NEAR, CROWDED = 0.02, 0.05  # a distance from the margin, and a share of the rows


class FoldPath(NamedTuple):
    frontier: Frontier
    skills: dict[Subset, Estimate]  # on the fold's held-out rows


@dataclass(frozen=True, eq=False)
class GridPoint:
    """One loss, shape and C1, over all folds."""

    settings: Settings
    folds: list[FoldPath]

    @property
    def capacities(self) -> list[int]:
        """The counts, or the units of cost, at which some fold has a new best set."""
        steps = {step.units for fold in self.folds for step in fold.frontier.steps if step.winner}
        return sorted(steps) or [self.folds[0].frontier.rules.capacity]

    def _skills(self, capacity: int) -> list[Estimate]:
        return [fold.skills[fold.frontier.best(capacity).winner] for fold in self.folds]

    def skill(self, capacity: int) -> float:
        """The mean over the folds, for each one's best set within a capacity."""
        return float(np.mean([own.value for own in self._skills(capacity)]))

    def size(self, capacity: int) -> int:
        """The median count of those sets."""
        sizes = sorted(len(fold.frontier.best(capacity).winner) for fold in self.folds)
        return sizes[len(sizes) // 2]

    def error(self, capacity: int) -> float:
        """The standard error of their mean skill."""
        return float(np.linalg.norm([own.error for own in self._skills(capacity)])) / len(
            self.folds
        )

    @property
    def best(self) -> float:
        return max(map(self.skill, self.capacities))


def _fold_dataset(table: Table, preparation: Preparation, pair: RowPair) -> Dataset:
    fit, held = (rows[even_rows(table.strata[rows], MOST_ROWS)] for rows in pair)
    return make_dataset(table, preparation, (fit, held))


def _c1_on(table: Table, settings: Settings, dataset: Dataset) -> float:
    return settings.svm(table.training_size).c1 * table.training_size / dataset.train.size


def _problem_on(table: Table, settings: Settings, dataset: Dataset) -> SelectionProblem:
    scaled = settings.model_copy(update={"c1": _c1_on(table, settings, dataset)})
    return SelectionProblem(dataset, scaled, make_rules(table, dataset.names, settings))


def fold_problem(table: Table, settings: Settings, pair: RowPair) -> SelectionProblem:
    """A task on other rows, whose C1 and C2 mean what they do on the table's training rows."""
    return _problem_on(table, settings, _fold_dataset(table, settings.preparation, pair))


@dataclass(frozen=True, eq=False)
class _Folds:
    """What the work units share. Each fold is encoded once for each preparation."""

    table: Table
    pairs: list[RowPair]
    datasets: dict[tuple[Preparation, int], Dataset] = field(default_factory=dict)

    def problem(self, settings: Settings, fold: int) -> SelectionProblem:
        if (key := (settings.preparation, fold)) not in self.datasets:
            self.datasets[key] = _fold_dataset(self.table, settings.preparation, self.pairs[fold])
        return _problem_on(self.table, settings, self.datasets[key])


def _held_out_skill(problem: SelectionProblem, rough: Solver, attributes: Subset) -> Estimate:
    held = problem.dataset.validation
    scores = rough.refit(attributes).scores(held.encoded)
    kind = problem.settings.target_type
    # The hinge can give many rows one score, on the margin, which a rough fit would rank.
    is_crowded = (
        problem.svm.loss == "hinge" and np.mean(np.abs(np.abs(scores) - 1) < NEAR) > CROWDED
    )
    if kind.primary_metric == "auc" and is_crowded:
        scores = problem.solver.at_c1(rough.svm.c1).refit(attributes).scores(held.encoded)
    return kind.metrics.primary(scores, held)


def _fold_paths(folds: _Folds, item: tuple[Sequence[Settings], int]) -> list[FoldPath]:
    """The work unit: one fold, for settings that differ only in C1 and so share a matrix."""
    family, fold = item
    problem, paths = folds.problem(family[0], fold), []
    shared = inexact_solver(problem.solver)
    for settings in family:
        solver = shared.at_c1(_c1_on(folds.table, settings, problem.dataset))
        frontier = greedy.first_frontier(solver, problem.rules, Control())
        sets = (step.winner for step in frontier.steps)
        paths.append(
            FoldPath(frontier, {own: _held_out_skill(problem, solver, own) for own in sets})
        )
    return paths


def _paths_if_solvable(folds: _Folds, item: tuple[Sequence[Settings], int]) -> list[FoldPath]:
    """A matrix that is too large, or too badly scaled, rules out one kind of model and not all."""
    try:
        return _fold_paths(folds, item)
    except InputError:
        return []


def _enough_folds(table: Table, seed: int) -> list[RowPair]:
    """Forward folds come newest first: those have the most rows, and are most like the future."""
    pairs = tuning_fold_rows(table, FOLDS, seed)[::-1]
    for count in range(FEWEST_FOLDS, len(pairs)):
        strata = table.strata[np.concatenate([held for _, held in pairs[:count]])]
        if len(strata) >= ENOUGH_ROWS and smallest_stratum(strata) >= ENOUGH_OF_A_CLASS:
            return pairs[:count]
    return pairs


class CrossValidation:
    """The same folds for any number of models."""

    def __init__(self, table: Table, seed: int, control: Control, pool: Pool) -> None:
        self._folds, self._control, self._pool = (
            _Folds(table, _enough_folds(table, seed)),
            control,
            pool,
        )
        self.count = len(self._folds.pairs)

    @property
    def least_error(self) -> float:
        """A floor for the standard error of a skill: on a few rows, the usual estimate can be 0."""
        held = np.concatenate([rows for _, rows in self._folds.pairs])
        return 1 / smallest_stratum(self._folds.table.strata[held])

    def trials(self, families: Sequence[Sequence[Settings]], text: str) -> list[GridPoint]:
        """A trial for each of the settings, where those of a family differ only in C1. If the
        control ends, only for the families that finished every fold."""
        items = [(family, fold) for family in families for fold in range(self.count)]
        paths: dict[int, list[FoldPath]] = {}
        self._control.report(text)
        for k, found in self._pool.map(_paths_if_solvable, self._folds, items, self._control):
            paths[k] = found
            self._control.report(text, len(paths) / len(items))
        units = np.arange(len(items)).reshape(-1, self.count).tolist()
        return [
            GridPoint(settings, [paths[unit][k] for unit in own])
            for family, own in zip(families, units, strict=True)
            if all(map(paths.get, own))
            for k, settings in enumerate(family)
        ]


def cross_validate(
    table: Table, candidates: Sequence[Settings], control: Control, pool: Pool
) -> list[GridPoint]:
    """A trial for each candidate. If stopped, only for those whose folds all finished."""
    folds = CrossValidation(table, candidates[0].seed, control, pool)
    return folds.trials([[settings] for settings in candidates], "Cross-validating")
