"""The bilevel problem's lower level when the follower has pairs. The tree is the usual one."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.selection.bilevel.followers import Followers, make_judge, with_scratch
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.kernels import bilevel_tree, leader
from churnsift.core.selection.kernels.nodes import Stack
from churnsift.core.selection.search.engine import Advance, Goal
from churnsift.core.selection.task import Task
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver


@dataclass(frozen=True)
class PairFollowers(Followers):
    solvers: tuple[PairSolver, ...]
    held: tuple[Floats, ...] = ()  # each fold's validation rows, in its judge's order

    @classmethod
    def of(cls, task: Task) -> "PairFollowers":
        datasets = task.folds or (task.dataset,)
        made = tuple(map(task.solver_for, task.folds)) or (task.solver,)
        solvers = tuple(solver for solver in made if isinstance(solver, PairSolver))
        judges = tuple(make_judge(task, *pair) for pair in zip(datasets, solvers, strict=True))
        effects = solvers[0].curves.effects(task.rules.allowed)[1]
        held = tuple(d.validation.x[np.argsort(-d.validation.y, kind="stable")] for d in datasets)
        return cls(solvers, judges, task.rules, np.argsort(-effects, kind="stable"), held)

    def score(self, attributes: Subset) -> tuple[Subset, float]:
        support, scores = set(self.rules.required), []
        for solver, shared, x in zip(self.solvers, self.judges, self.held, strict=True):
            fit, judge = solver.refit(attributes), with_scratch(shared)
            judge.scores[:] = fit.scores(x)
            scores.append(leader.judge_scores(judge, fit.leeway)[0])
            support.update(fit.attributes)
        return tuple(sorted(support)), math.fsum(scores) / len(scores)

    def aim(self, goal: Goal, best: Leaderboard) -> Advance:
        return partial(self._explore, self.tree(goal), best.bars(len(self.rules.costs), goal.high))

    def _explore(
        self, tree: bilevel_tree.Tree, bars: bilevel_tree.Bars, stack: Stack, steps: int
    ) -> tuple[int, float]:
        """As `bilevel_tree.explore`."""
        fits = 0
        for _ in range(steps):
            if stack.size[0] and bilevel_tree.next_set(tree, stack):
                offered = np.flatnonzero(stack.marks[stack.size[0] - 1])
                support, score = self.score(tuple(offered.tolist()))
                stack.found[:], fits = self.solvers[0].marks(support), fits + 1
                bilevel_tree.close(tree, stack)
                if bilevel_tree.matters(score, tree, bars, stack.found):
                    return fits, score
        return fits, math.inf
