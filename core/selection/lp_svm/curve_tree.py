"""The branch-and-bound of `path_tree`, for solvers that build a matrix for each fit.

The fits release the GIL, and take milliseconds or more, so the tree itself is Python. A node's sets
have up to `max_added` of its free attributes.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels import cuts, path_tree
from churnsift.core.selection.kernels.cuts import BASE, BOUND, HEAD, SHORTFALL, Thresholds
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT, Allowance, Stack, push_copy
from churnsift.core.selection.lp_svm.brancher import PathBrancher
from churnsift.core.selection.search.engine import Advance
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.fit import Subset, subset_of
from churnsift.core.svm.multipliers import StopRule

# Tuned on the benchmark tables. They change the speed, never the answer.
ALTERNATIONS, RELAXATION_GAP, LEAST_SHARE = 3, 0.005, 0.02


def shares_of(marks: Marks, norms: Floats, max_added: int) -> Floats:
    """The relaxation's shares: in proportion to the norms, up to 1 each and `max_added` in all."""
    free = marks == FREE
    if not norms[free].any():
        return np.where(free, max_added / free.sum(), marks)
    # The level at which the largest k are full is too high unless exactly those k reach it.
    ranked = np.sort(norms[free])[::-1]
    rests = np.cumsum(ranked[::-1])[::-1][:max_added]
    level = max((rests / np.arange(max_added, 0, -1)[: len(rests)]).min(), 1e-12)
    return np.where(free, np.clip(norms / level, LEAST_SHARE, 1.0), marks)


def bound_of(cut: tuple[float, Floats], marks: Marks, max_added: int) -> float:
    """The cut's lower bound on a node's sets with up to `max_added` of its free attributes."""
    base, gains = cut
    return float(base - gains[marks == IN].sum() - np.sort(gains[marks == FREE])[-max_added:].sum())


@dataclass(frozen=True)
class CurveBrancher(PathBrancher):
    """Walks the tree in Python, with exact fits of packed curves."""

    solver: CurveSolver
    caution = path_tree.CAUTION

    def advance_to(self, levels: Thresholds) -> Advance:
        return partial(self._explore, levels)

    def _max_added(self, marks: Marks, room: int) -> int:
        """How many free attributes a set of this node can take."""
        cheapest = np.cumsum(np.sort(self.rules.units[marks == FREE]))
        spare = self.rules.most - np.count_nonzero(marks == IN)
        return min(int(np.count_nonzero(cheapest <= room)), int(spare))

    def _cut(self, alpha: Floats, marks: Marks, max_added: int) -> tuple[float, Floats]:
        return self.solver.cut(alpha)

    def _offer_cut(self, alpha: Floats, marks: Marks, node: Floats, max_added: int) -> float:
        """Store α's cut in the node if it beats the node's own. Return the better cut's bound."""
        cut, kept = self._cut(alpha, marks, max_added), node[HEAD : HEAD + len(marks)]
        new, old = bound_of(cut, marks, max_added), bound_of((node[BASE], kept), marks, max_added)
        if new > old:
            node[BASE], kept[:] = cut
        return max(new, old)

    def _is_worth_cutting(self, marks: Marks, max_added: int) -> bool:
        return max_added > 0

    def _is_worth_relaxing(self, marks: Marks, max_added: int) -> bool:
        return bool(np.count_nonzero(marks == FREE) >= path_tree.FEWEST_FREE)

    def _fit_with_shares(
        self, stack: Stack, room: int, max_added: int
    ) -> tuple[float, Floats, bool]:
        """Fit the top node with shares, and note its norms and saliencies.

        Return the objective, α, and whether any attribute was only partly in.
        """
        solver, n = self.solver, self.solver.size
        marks, node = stack.top
        norms, saliencies = node[HEAD + n : HEAD + 2 * n], node[HEAD + 2 * n :]
        path_tree.choose_fitted(marks, norms, self.rules.units, room, stack)
        shares, used = shares_of(stack.chosen, norms, max_added), subset_of(stack.chosen)
        solution = solver.solve(used, StopRule(RELAXATION_GAP), shares=shares)
        gains, shares = solver.cut(solution.alpha)[1], np.maximum(shares, LEAST_SHARE)
        norms[:] = shares * np.sqrt(2 * gains)
        fitted = solver.estimate_saliencies(solution)
        saliencies[:] = np.where(stack.chosen, fitted, LEAST_SHARE * gains)
        return solution.primal, solution.alpha, shares[marks == FREE].min() < 1

    def _relax(self, stack: Stack, room: int, max_added: int, limit: float, fee: float) -> None:
        """Look for a cut that lifts the top node's bound to `limit`.

        `fee` is added to the cut's bound. It is the least that any set of the node pays in C2, or 0
        if this goal's bounds do not include C2.
        """
        marks, node = stack.top
        for _ in range(ALTERNATIONS):
            objective, alpha, is_partial = self._fit_with_shares(stack, room, max_added)
            bound = self._offer_cut(alpha, marks, node, max_added) + fee
            node[BOUND] = max(node[BOUND], bound)
            if bound >= limit or (objective + fee < limit and is_partial):
                break
        node[SHORTFALL] = max(limit - fee - objective, 1e-300)

    def _fit_set(self, attributes: Subset, limit: float) -> tuple[float, Floats]:
        """A set's objective, or infinity if that is sure to reach `limit`, and the α behind it."""
        solution = self.solver.solve(attributes, StopRule(above=limit))
        return solution.primal if solution.dual < limit else math.inf, solution.alpha

    def _explore(self, levels: Thresholds, stack: Stack, steps: int) -> tuple[int, float]:
        """Explore like `path_tree.explore`, but return after any fit that may have been long."""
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
            max_added = self._max_added(marks, room)
            fee = levels.price * (costs[marks == IN].sum() + costs[marks == FREE].min())
            if node[SHORTFALL] <= 0.0 and self._is_worth_relaxing(marks, max_added):
                self._relax(stack, room, max_added, limit, fee)
                return fits + 1, math.inf
            saliencies = node[HEAD + 2 * len(marks) :]
            j = int(np.where(marks == FREE, saliencies, -np.inf).argmax())
            push_copy(stack)
            marks[j] = OUT
            node[SHORTFALL] -= self.caution * saliencies[j] + 1e-300
            marks, node = stack.top
            marks[j] = IN
            if (limit := path_tree.limit_of_in(costs, levels, stack)) == -math.inf:
                continue
            objective, alpha = self._fit_set(subset_of(stack.chosen), limit)
            fits += 1
            max_added = self._max_added(marks, room - costs[j])
            if self._is_worth_cutting(marks, max_added):
                self._offer_cut(alpha, marks, node, max_added)
            if objective < math.inf:
                return fits, objective
        return fits, math.inf
