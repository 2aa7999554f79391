"""The bilevel problem's lower level, on one validation set or several folds."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Ints
from churnsift.core.data.dataset import Dataset
from churnsift.core.metrics import Metric, auc
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.kernels import bilevel_tree, leader
from churnsift.core.selection.kernels.nodes import Allowance
from churnsift.core.selection.kernels.sorting import BUCKETS
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Advance, Goal
from churnsift.core.selection.task import Candidate, Task
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import Solver


def _worths(metric: Metric, churners: float, stayers: float) -> tuple[float, float]:
    if metric == "accuracy":
        return 1 / (churners + stayers), 1 / (churners + stayers)
    return 0.5 / churners, 0.5 / stayers


def make_judge(task: Task, dataset: Dataset, solver: Solver) -> leader.Judge:
    x, y, settings = dataset.validation.x, dataset.validation.y, task.settings
    columns, order = np.ones((x.shape[1] + 1, len(y))), np.argsort(-y, kind="stable")
    weights = dataset.validation.weights[order]
    columns[1:] = x[order].T - solver.problem.centre[1:, None]
    churners = int(np.count_nonzero(y > 0))
    rule = leader.MARGIN if settings.rule == "margin" else leader.SIGN
    return leader.Judge(
        columns,
        weights,
        churners,
        *_worths(settings.metric, float(weights[:churners].sum()), float(weights[churners:].sum())),
        rule=leader.AUC if settings.metric == "auc" else rule,
        scores=np.zeros(0),
        order=np.zeros(0, np.int64),
    )


def with_scratch(judge: leader.Judge) -> leader.Judge:
    rows = judge.x.shape[1]
    return judge._replace(
        x=np.require(judge.x, requirements=["C", "W"]),
        weights=np.require(judge.weights, requirements=["C", "W"]),
        scores=np.empty(rows),
        order=np.empty(2 * rows + BUCKETS, np.int64),
    )


def ceiling(task: Task, dataset: Dataset) -> float:
    """No model scores more, since equal rows get equal scores whatever their labels."""
    x, y, w = dataset.validation.x, dataset.validation.y, dataset.validation.weights
    cells = pd.DataFrame(x[:, dataset.encoding.columns(task.rules.allowed)] + 0.0)
    hashes = pd.util.hash_pandas_object(cells, index=False) if cells.size else np.zeros(len(y))
    group = np.unique(hashes, return_inverse=True)[1]
    churners, stayers = np.bincount(group, w * (y > 0)), np.bincount(group, w * (y < 0))
    if task.settings.metric == "auc":
        return auc((churners / (churners + stayers))[group], y, w).value
    worths = _worths(task.settings.metric, churners.sum(), stayers.sum())
    return float(np.maximum(churners * worths[0], stayers * worths[1]).sum())


def leaders_model(task: Task, attributes: Subset) -> Candidate:
    """The SVM on these attributes. Under the margin rule, the leader picks among the optimal b."""
    model, settings = task.candidate(attributes), task.settings
    if not settings.by_margin or not model.fit.leeway:
        return model
    return with_best_intercept(task, model)


def with_best_intercept(task: Task, model: Candidate) -> Candidate:
    validation = task.dataset.validation
    judge = with_scratch(make_judge(task, task.dataset, task.solver))
    judge.scores[:] = model.fit.scores(validation.x)[np.argsort(-validation.y, kind="stable")]
    shift = leader.judge_scores(judge, model.fit.leeway)[1]
    return task.judge(model.attributes, replace(model.fit, intercept=model.fit.intercept + shift))


@dataclass(frozen=True)
class Followers:
    solvers: tuple[Solver, ...]
    judges: tuple[leader.Judge, ...]
    rules: Rules
    order: Ints  # strong attributes first, so that neighbouring sets differ in weak ones

    @classmethod
    def of(cls, task: Task) -> "Followers":
        datasets = task.folds or (task.dataset,)
        solvers = tuple(map(task.solver_for, task.folds)) or (task.solver,)
        judges = tuple(make_judge(task, *pair) for pair in zip(datasets, solvers, strict=True))
        effects = task.solver.effects(task.rules.allowed)[1]
        return cls(solvers, judges, task.rules, np.argsort(-effects, kind="stable"))

    def _folds(self) -> tuple[bilevel_tree.Fold, ...]:
        return tuple(
            bilevel_tree.Fold(solver.problem, with_scratch(judge), solver.work())
            for solver, judge in zip(self.solvers, self.judges, strict=True)
        )

    def score(self, attributes: Subset) -> tuple[Subset, float]:
        """The attributes that the follower uses of those offered, and the leader's score."""
        used, support = self.solvers[0].marks(attributes), set(self.rules.required)
        scores = []
        for problem, judge, work in self._folds():
            scores.append(leader.follow(problem, judge, used, work))
            support.update(np.flatnonzero(used > work.marks).tolist())
        self.check()
        return tuple(sorted(support)), math.fsum(scores) / len(scores)

    def check(self) -> None:
        for solver in self.solvers:
            solver.check()

    def tree(self, goal: Goal) -> bilevel_tree.Tree:
        rules = self.rules
        return bilevel_tree.Tree(
            Allowance(rules.units, rules.capacity, goal.high),
            goal.low,
            np.array(self.order),
            self.solvers[0].marks(rules.required),
        )

    def aim(self, goal: Goal, best: Leaderboard) -> Advance:
        tree, folds = self.tree(goal), self._folds()
        bars = best.bars(len(self.rules.costs), goal.high)
        # Compiling the loop again for each number of folds would cost more than it saves.
        explore = bilevel_tree.explore if len(folds) == 1 else bilevel_tree.explore.py_func  # type: ignore[attr-defined]
        return lambda stack, steps: explore(folds, tree, bars, stack, steps)
