"""The bilevel problem's lower level, on one validation set or several folds."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.packed import Encoded, Packed
from churnsift.core.metrics.base import POINTS
from churnsift.core.metrics.classification import class_worths
from churnsift.core.metrics.regression import variation
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.kernels import bilevel_tree, leader
from churnsift.core.selection.kernels.nodes import Allowance, Stack
from churnsift.core.selection.kernels.sorting import BUCKETS
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.problem import Candidate, SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Advance, Goal
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Subset, subset_of
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.solver import Solver

FIRST_CREDIT = 10.0  # see `bilevel_tree.Tree`
RULES = {"auc": leader.AUC, "r2": leader.R2, "qini": leader.QINI}  # other metrics count rows


def _churners_first(rows: Sample) -> Ints:
    """The order in which the leader's kernels take validation rows: by falling label."""
    return np.argsort(-rows.y, kind="stable")


def make_validation_rows(
    problem: SelectionProblem, dataset: Dataset, solver: Solver
) -> leader.ValidationRows:
    """A dataset's validation rows in the form that the leader's kernels score.

    Only the compiled tree reads the columns, so they are left out unless the solver is dense.
    """
    rows, settings = dataset.validation, problem.settings
    y, order = rows.y, _churners_first(rows)
    weights, columns = rows.weights[order], np.ones((1, len(y)))
    if isinstance(solver, DenseSolver):
        columns = np.vstack([columns, rows.x[order].T - solver.data.centre[1:, None]])
    churners, worths = int(np.count_nonzero(y > 0)), (0.0, 0.0)
    counting = leader.MARGIN if settings.rule == "margin" else leader.SIGN
    rule = RULES.get(settings.metric, counting)
    if rule == leader.QINI:
        y = y * dataset.encoding.score_unit / POINTS
    elif rule != leader.R2:
        totals = float(weights[:churners].sum()), float(weights[churners:].sum())
        worths = class_worths(settings.metric, *totals)
    return leader.ValidationRows(
        columns,
        weights,
        y[order],
        churners,
        *worths,
        variation(y, rows.weights),
        rule=rule,
        scores=np.zeros(0),
        order=np.zeros(0, np.int64),
    )


def with_scratch(validation_rows: leader.ValidationRows) -> leader.ValidationRows:
    """A copy that a kernel can use: with writable arrays, and work arrays of its own."""
    rows = validation_rows.x.shape[1]
    return validation_rows._replace(
        x=np.require(validation_rows.x, requirements=["C", "W"]),
        weights=np.require(validation_rows.weights, requirements=["C", "W"]),
        y=np.require(validation_rows.y, requirements=["C", "W"]),
        scores=np.empty(rows),
        order=np.empty(2 * rows + BUCKETS, np.int64),
    )


def ceiling(problem: SelectionProblem, dataset: Dataset) -> float:
    """An upper bound on the validation score: equal rows get equal scores in any model."""
    x, y = dataset.validation.encoded, dataset.validation.y
    columns = (
        (part[j] for j in problem.rules.allowed for part in (x.line, x.above))
        if isinstance(x, Packed)
        else (x[:, k] for k in dataset.encoding.columns(problem.rules.allowed))
    )
    hashes = np.zeros(len(y), np.uint64)
    for column in columns:
        hashes = pd.util.hash_array(hashes) ^ pd.util.hash_array(column + 0.0)
    group = np.unique(hashes, return_inverse=True)[1]
    settings = problem.settings
    return settings.target_type.metrics.ceiling(group, dataset.validation, settings.metric)


def leaders_model(problem: SelectionProblem, attributes: Subset) -> Candidate:
    """The SVM on these attributes. Under the margin rule, the leader picks among the optimal b."""
    model, settings = problem.candidate(attributes), problem.settings
    if not settings.by_margin or not model.fit.leeway:
        return model
    return with_best_intercept(problem, model)


def with_best_intercept(problem: SelectionProblem, model: Candidate) -> Candidate:
    """The model with the intercept that the leader scores best, among the optimal ones."""
    validation = problem.dataset.validation
    validation_rows = with_scratch(make_validation_rows(problem, problem.dataset, problem.solver))
    validation_rows.scores[:] = model.fit.scores(validation.encoded)[_churners_first(validation)]
    shift = leader.leader_score(validation_rows, model.fit.leeway)[1]
    fit = replace(model.fit, intercept=model.fit.intercept + shift)
    return problem.evaluated(model.attributes, fit)


@dataclass(frozen=True)
class Followers:
    """The bilevel search's brancher: it fits a set's SVM on each fold, and scores it."""

    solvers: tuple[Solver, ...]
    validations: tuple[leader.ValidationRows, ...]
    rules: Rules
    order: Ints  # strong attributes first, so that neighbouring sets differ in weak ones
    fees: Floats
    validation_x: tuple[Encoded, ...]  # each fold's; empty if `validations` have the columns

    @classmethod
    def of(cls, problem: SelectionProblem) -> Self:
        """Make the followers for a problem's folds, or for its one validation set."""
        datasets = problem.folds or (problem.dataset,)
        solvers = tuple(map(problem.solver_for, problem.folds)) or (problem.solver,)
        validations = tuple(
            make_validation_rows(problem, *pair) for pair in zip(datasets, solvers, strict=True)
        )
        screener = problem.subsample_solver
        screener = screener.curves if isinstance(screener, PairSolver) else screener
        order = np.argsort(-screening.strengths(screener, problem.rules), kind="stable")
        encoded: tuple[Encoded, ...] = ()
        if not all(isinstance(solver, DenseSolver) for solver in solvers):
            samples = (dataset.validation for dataset in datasets)
            encoded = tuple(sample.rows(_churners_first(sample)).encoded for sample in samples)
        return cls(solvers, validations, problem.rules, order, problem.fees, encoded)

    @property
    def _dense_solvers(self) -> list[DenseSolver]:
        """The dense solvers, which are all of them unless `validation_x` has rows."""
        return [solver for solver in self.solvers if isinstance(solver, DenseSolver)]

    def _follow(self, fold: int, attributes: Subset) -> tuple[Subset, float]:
        """Fit one fold, and return the attributes that it uses and its validation score."""
        solver, validation_rows = self.solvers[fold], with_scratch(self.validations[fold])
        if self.validation_x or not isinstance(solver, DenseSolver):
            fit = solver.refit(attributes)
            validation_rows.scores[:] = fit.scores(self.validation_x[fold])
            return fit.attributes, leader.leader_score(validation_rows, fit.leeway)[0]
        used, work = solver.marks(attributes), solver.work()
        score = leader.score_follower(solver.data, validation_rows, used, work)
        solver.check()
        return subset_of(used > work.idle), score

    def score(self, attributes: Subset) -> tuple[Subset, float]:
        """Fit these attributes on every fold. Return those that are used, and the leader's score.

        An attribute is used if it is required, or has a weight in any fold. The score is the mean
        over the folds, less the used attributes' `fees` (see `SelectionProblem.fees`).
        """
        folds = [self._follow(fold, attributes) for fold in range(len(self.solvers))]
        support = sorted({*self.rules.required, *(j for used, _ in folds for j in used)})
        mean = math.fsum(score for _, score in folds) / len(folds)
        return tuple(support), mean - float(self.fees[support].sum())

    def prefit(self, found: Subset) -> None:
        """Do nothing. Most new incumbents are replaced before anyone reads their model."""

    def _can_sketch(self, goal: Goal) -> bool:
        """Whether approximate fits may dismiss sets.

        A tree of several sizes needs finished fits, for the support cut.
        """
        if goal.low < goal.high or self.validations[0].rule == leader.R2:
            return False
        return all(
            not solver.data.squared
            and np.sort(solver.widths)[::-1][: goal.high].sum() < solver.rows
            for solver in self.solvers
        )

    def check(self) -> None:
        for solver in self._dense_solvers:
            solver.check()

    def tree(self, goal: Goal) -> bilevel_tree.Tree:
        """The constants of the search tree for one goal."""
        rules = self.rules
        return bilevel_tree.Tree(
            Allowance(rules.units, rules.capacity, goal.high),
            goal.low,
            np.array(self.order),
            self.solvers[0].marks(rules.required),
            np.array(self.fees),
            np.array([FIRST_CREDIT if self._can_sketch(goal) else -math.inf]),
        )

    def advance_for(self, goal: Goal, best: Leaderboard) -> Advance:
        tree, to_beat = self.tree(goal), best.to_beat(len(self.rules.costs), goal.high)
        if self.validation_x:
            return partial(self._explore, tree, to_beat)
        folds = tuple(
            bilevel_tree.FoldData(
                solver.data, with_scratch(validation_rows), solver.work(), solver.sketch()
            )
            for solver, validation_rows in zip(self._dense_solvers, self.validations, strict=True)
        )
        # Compiling the loop again for each number of folds would cost more than it saves.
        explore = bilevel_tree.explore if len(folds) == 1 else bilevel_tree.explore.py_func  # type: ignore[attr-defined]
        return lambda stack, steps: explore(folds, tree, to_beat, stack, steps)

    def _explore(
        self, tree: bilevel_tree.Tree, to_beat: bilevel_tree.ScoresToBeat, stack: Stack, steps: int
    ) -> tuple[int, float]:
        """As `bilevel_tree.explore`, for solvers that pose each fit anew."""
        fits = 0
        for _ in range(steps):
            if stack.size[0] and bilevel_tree.next_set(tree, stack):
                support, score = self.score(subset_of(stack.marks[stack.size[0] - 1]))
                stack.chosen[:], fits = self.solvers[0].marks(support), fits + 1
                bilevel_tree.apply_support_cut(tree, stack)
                if bilevel_tree.beats_incumbent(score, tree, to_beat, stack.chosen):
                    return fits, score
        return fits, math.inf
