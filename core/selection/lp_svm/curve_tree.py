"""The branch-and-bound of `path_tree`, for solvers that pose each fit anew.

The fits release the GIL, and take milliseconds or more, so the tree itself is Python.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels import cuts, path_tree
from churnsift.core.selection.kernels.cuts import BASE, FLOOR, HEAD, SLACK, Thresholds
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT, Allowance, Stack, push_copy
from churnsift.core.selection.lp_svm.explorer import PathExplorer
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.search.engine import Advance, Goal
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.fit import Subset, subset_of
from churnsift.core.svm.multipliers import Aim

# Tuned on the benchmark tables. They change the speed, never the answer.
ALTERNATIONS, ROUGH, LEAST_SHARE = 3, 0.005, 0.02


def shares_of(marks: Marks, sizes: Floats, more: int) -> Floats:
    """Free attributes share `more` places in proportion to their sizes, with at most one each."""
    free = marks == FREE
    if not sizes[free].any():
        return np.where(free, more / free.sum(), marks)
    # The level at which the largest k are full is too high unless exactly those k reach it.
    ranked = np.sort(sizes[free])[::-1]
    rests = np.cumsum(ranked[::-1])[::-1][:more]
    level = max((rests / np.arange(more, 0, -1)[: len(rests)]).min(), 1e-12)
    return np.where(free, np.clip(sizes / level, LEAST_SHARE, 1.0), marks)


def bound_of(cut: tuple[float, Floats], marks: Marks, more: int) -> float:
    """On the objectives of a node's sets with up to `more` of its free attributes."""
    base, gains = cut
    return float(base - gains[marks == IN].sum() - np.sort(gains[marks == FREE])[-more:].sum())


@dataclass(frozen=True)
class CurveExplorer(PathExplorer):
    solver: CurveSolver
    caution = path_tree.CAUTION

    def aim(self, goal: Goal, best: Frontier) -> Advance:
        return partial(self._explore, self.levels(goal, best))

    def _more(self, marks: Marks, room: int) -> int:
        """How many free attributes a set of this node can take."""
        cheapest = np.cumsum(np.sort(self.rules.units[marks == FREE]))
        spare = self.rules.most - np.count_nonzero(marks == IN)
        return min(int(np.count_nonzero(cheapest <= room)), int(spare))

    def _cut(self, alpha: Floats, marks: Marks, more: int) -> tuple[float, Floats]:
        return self.solver.cut(alpha)

    def _offer_cut(self, alpha: Floats, marks: Marks, node: Floats, more: int) -> float:
        """Keep α's cut if it bounds the node better than the one it has. Return that bound."""
        cut, kept = self._cut(alpha, marks, more), node[HEAD : HEAD + len(marks)]
        new, old = bound_of(cut, marks, more), bound_of((node[BASE], kept), marks, more)
        if new > old:
            node[BASE], kept[:] = cut
        return max(new, old)

    def _is_worth_cutting(self, marks: Marks, more: int) -> bool:
        return more > 0

    def _is_worth_relaxing(self, marks: Marks, more: int) -> bool:
        return bool(np.count_nonzero(marks == FREE) >= path_tree.FEWEST_FREE)

    def _relaxed(self, stack: Stack, room: int, more: int) -> tuple[float, Floats, bool]:
        """Fit the top node with shares, and note its sizes and effects.

        Return the objective, α, and whether any attribute was only partly in.
        """
        solver, n = self.solver, self.solver.size
        marks, node = stack.top
        sizes, effects = node[HEAD + n : HEAD + 2 * n], node[HEAD + 2 * n :]
        path_tree.choose_fitted(marks, sizes, self.rules.units, room, stack)
        shares, used = shares_of(stack.found, sizes, more), subset_of(stack.found)
        solved = solver.solve(used, Aim(ROUGH), shares=shares)
        gains, shares = solver.cut(solved.alpha)[1], np.maximum(shares, LEAST_SHARE)
        sizes[:] = shares * np.sqrt(2 * gains)
        effects[:] = np.where(stack.found, solver.guess_effects(solved), LEAST_SHARE * gains)
        return solved.primal, solved.alpha, shares[marks == FREE].min() < 1

    def _relax(self, stack: Stack, room: int, more: int, limit: float, fee: float) -> None:
        """Look for a cut that lifts the top node's bound to `limit`."""
        marks, node = stack.top
        for _ in range(ALTERNATIONS):
            objective, alpha, is_partial = self._relaxed(stack, room, more)
            bound = self._offer_cut(alpha, marks, node, more) + fee
            node[FLOOR] = max(node[FLOOR], bound)
            if bound >= limit or (objective + fee < limit and is_partial):
                break
        node[SLACK] = max(limit - fee - objective, 1e-300)

    def _try(self, attributes: Subset, limit: float) -> tuple[float, Floats]:
        """A set's objective, or infinity if that is sure to reach `limit`, and the α behind it."""
        solved = self.solver.solve(attributes, Aim(above=limit))
        return solved.primal if solved.dual < limit else math.inf, solved.alpha

    def _explore(self, levels: Thresholds, stack: Stack, steps: int) -> tuple[int, float]:
        """As `path_tree.explore`, but it returns after any fit that may have been long."""
        rules, fits = self.rules, 0
        costs, allowance = rules.units, Allowance(rules.units, rules.capacity, rules.most)
        for _ in range(steps):
            if stack.size[0] == 0:
                break
            marks, node = stack.top
            room, limit = cuts.open_level(allowance, levels, stack)
            if room == 0:
                stack.size[0] -= 1
                continue
            more = self._more(marks, room)
            fee = levels.price * (costs[marks == IN].sum() + costs[marks == FREE].min())
            if node[SLACK] <= 0.0 and self._is_worth_relaxing(marks, more):
                self._relax(stack, room, more, limit, fee)
                return fits + 1, math.inf
            effects = node[HEAD + 2 * len(marks) :]
            j = int(np.where(marks == FREE, effects, -np.inf).argmax())
            push_copy(stack)
            marks[j] = OUT
            node[SLACK] -= self.caution * effects[j] + 1e-300
            marks, node = stack.top
            marks[j] = IN
            if (limit := path_tree.limit_of_in(costs, levels, stack)) == -math.inf:
                continue
            objective, alpha = self._try(subset_of(stack.found), limit)
            fits += 1
            more = self._more(marks, room - costs[j])
            if self._is_worth_cutting(marks, more):
                self._offer_cut(alpha, marks, node, more)
            if objective < math.inf:
                return fits, objective
        return fits, math.inf
