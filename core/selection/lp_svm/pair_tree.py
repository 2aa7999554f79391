"""The branch-and-bound for equation 1 with pairs.

Any feasible α gives P(S) ≥ D − Σ gⱼ − Σ_{j<k} Gⱼₖ. That becomes a cut of the usual linear kind once
each free attribute is charged for the most that its pairs could gain. As in `path_tree`, good α
come from letting each free attribute be in by a share; a pair is in by about the product.
"""

import math
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels.cuts import BOUND, HEAD, SHORTFALL
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT, Stack
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.lp_svm.curve_tree import CurveBrancher, bound_of, shares_of
from churnsift.core.svm.approximate.relaxed import ApproximateFit
from churnsift.core.svm.fit import Subset, subset_of
from churnsift.core.svm.pairs import PairSolver

# Tuned on the benchmark tables. They change the speed, never the answer.
WIDEST, WIDEST_CUT = 400, 1_500  # coarse columns of a relaxation, and of a cut over all pairs
OVERHEAD = 400  # a relaxation's fixed effort
TURNS, STEPS = 8, 4  # of the shares in a relaxation, and of its fit in each turn
GAP, OVERSHOOT = 1e-3, 1.0002  # a relative gap, and how far an estimate must pass its target
CUSHION = 0.15  # rows this far beyond the margin leave a relaxation after its first turn
FEWEST_APPROXIMATE = 3  # attributes; a smaller set is fitted exactly at once


def _linearised(gains: Floats, pair_gains: Floats, marks: Marks, max_added: int) -> Floats:
    """Charge each attribute's gain for its pairs, which makes the cut linear within a node."""
    taken = marks == IN
    partners = 0.0
    if max_added > 1:
        partners = np.sort(pair_gains[:, marks == FREE])[:, 1 - max_added :].sum(axis=1)
    with_taken = pair_gains[taken].sum(axis=0)
    return gains + np.where(taken, with_taken / 2, with_taken + partners / 2)


def _estimated_bound(fit: ApproximateFit, marks: Marks, max_added: int) -> float:
    """A fit's bound in single precision, which may guide the search but proves nothing."""
    pair_gains = fit.gains
    gains = pair_gains.diagonal().copy()
    np.fill_diagonal(pair_gains, 0.0)
    return bound_of((fit.base, _linearised(gains, pair_gains, marks, max_added)), marks, max_added)


@dataclass(frozen=True)
class PairBrancher(CurveBrancher):
    """Walks the tree with pairs. Its relaxations are approximate fits."""

    solver: PairSolver
    caution = 20.0

    def root_values(self) -> Floats:
        """The root node's values: a bound of zero, and a branching order from curves alone."""
        solver, values = self.solver, np.zeros(HEAD + 3 * self.solver.size)
        values[HEAD + 2 * solver.size :] = screening.strengths(solver.curves, self.rules)
        return values

    def _cut(self, alpha: Floats, marks: Marks, max_added: int) -> tuple[float, Floats]:
        among = subset_of(marks != OUT)
        left = among if max_added > 1 else subset_of(marks == IN)
        pair_gains = self.solver.pair_gains(alpha, left, among)
        base, gains = self.solver.cut(alpha)
        return base, _linearised(gains, pair_gains, marks, max_added)

    def _is_worth_cutting(self, marks: Marks, max_added: int) -> bool:
        """Whether to make a cut from the α of the set of a node's IN attributes.

        That bounds its supersets well only if they have one attribute more. Larger ones are better
        served by a relaxation, if the node is narrow enough for that.
        """
        width = self.solver.coarse_width(marks != OUT)
        return max_added == 1 or (max_added > 1 and WIDEST < width <= WIDEST_CUT)

    def _is_worth_relaxing(self, marks: Marks, max_added: int) -> bool:
        """Whether a relaxation would take far less than fitting the node's sets."""
        free, width = np.flatnonzero(marks == FREE), self.solver.coarse_width(marks != OUT)
        typical = marks == IN
        typical[free[:: len(free) // max_added][:max_added]] = True
        sets = min(sum(math.comb(len(free), k) for k in range(1, max_added + 1)), 10**9)
        effort = OVERHEAD + width**2 / 4
        return width <= WIDEST and effort < sets * self.solver.coarse_width(typical) ** 2

    def _alternate(
        self, marks: Marks, node: Floats, max_added: int, target: float
    ) -> ApproximateFit:
        """Solve the node's relaxation approximately, by improving the fit and its shares in turn.

        Stop once the fit's cut seems to reach `target`, or clearly cannot. Store the attributes'
        norms and saliencies in `node`, and return the fit.
        """
        n, free = len(marks), marks == FREE
        norms, saliencies = node[HEAD + n : HEAD + 2 * n], node[HEAD + 2 * n :]
        together = np.where(np.outer(free, free), min(1.0, 1.5 * (max_added - 1) / max_added), 1.0)
        order = np.append(np.flatnonzero(marks == IN), np.flatnonzero(free))
        fit = self.solver.approximate_fit(order, together > 0, "relaxations")
        for turn in range(TURNS):
            curve_shares = shares_of(marks, norms, max_added)
            shares = np.outer(curve_shares, curve_shares) * together
            np.fill_diagonal(shares, curve_shares)
            if turn == 1:
                fit.shrink(CUSHION)
            fit.improve(STEPS, GAP, shares=shares)
            penalties = fit.squared_norms / np.maximum(shares, 1e-9)
            norms[:] = np.sqrt(curve_shares * penalties.sum(axis=1))
            if turn and fit.objective < target:
                break
            if fit.dual > target and _estimated_bound(fit, marks, max_added) >= target * OVERSHOOT:
                break
        fit.remember()
        saliencies[:] = fit.saliencies
        return fit

    def _relax(self, stack: Stack, room: int, max_added: int, limit: float, fee: float) -> None:
        marks, node = stack.top
        fit = self._alternate(marks, node, max_added, limit - fee)
        alpha = fit.multipliers(self.solver.hinges)
        node[BOUND] = max(node[BOUND], self._offer_cut(alpha, marks, node, max_added) + fee)
        node[SHORTFALL] = max(limit - fee - fit.objective, 1e-300)

    def _fit_set(self, attributes: Subset, limit: float) -> tuple[float, Floats]:
        """Try an approximate fit first, which dismisses most sets sooner than an exact one."""
        solver, chosen = self.solver, list(attributes)
        if len(chosen) >= FEWEST_APPROXIMATE:
            fit = solver.approximate_fit(np.array(chosen))
            fit.improve(TURNS * STEPS * 2, GAP / 10, limit * OVERSHOOT)
            fit.remember()
            if fit.dual >= limit:
                alpha = fit.multipliers(solver.hinges)
                base, gains = solver.cut(alpha)
                pair_gains = solver.pair_gains(alpha, attributes, attributes)
                if base - gains[chosen].sum() - pair_gains.sum() / 2 >= limit:
                    return math.inf, alpha
        return super()._fit_set(attributes, limit)
