"""The branch-and-bound for equation 1 with pairs.

Any feasible α gives P(S) ≥ D − Σ gⱼ − Σ_{j<k} Gⱼₖ. That becomes a cut of the usual linear kind once
each free attribute is charged for the most that its pairs could gain. As in `path_tree`, good α
come from letting each free attribute be in by a share; a pair is in by about the product.
"""

import math
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats, Marks
from churnsift.core.selection.kernels.cuts import HEAD
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT, Stack
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.lp_svm.curve_tree import ROUGH, CurveExplorer, marked, shares_of
from churnsift.core.svm.pairs import PairSolver

# Tuned on the benchmark tables. They change the speed, never the answer.
WIDEST, WIDEST_CUT = 400, 1_500  # coarse columns of a relaxation, and of a cut over all pairs
OVERHEAD, ODDS = 400, 0.5  # a relaxation's fixed effort, and how often it pays


@dataclass(frozen=True)
class PairExplorer(CurveExplorer):
    solver: PairSolver
    caution = 6.0

    def root_data(self) -> Floats:
        """No objective is below zero. The curves alone say what to branch on first."""
        solver, data = self.solver, np.zeros(HEAD + 3 * self.solver.size)
        data[HEAD + 2 * solver.size :] = screening.strengths(solver.curves, self.rules)
        return data

    def _cut(self, alpha: Floats, marks: Marks, more: int) -> tuple[float, Floats]:
        taken, free, among = marks == IN, marks == FREE, marked(marks != OUT)
        base, own = self.solver.cut(alpha)
        joint = self.solver.pair_gains(alpha, among if more > 1 else marked(taken), among)
        partners = np.sort(joint[:, free])[:, 1 - more :].sum(axis=1) if more > 1 else 0.0
        with_taken = joint[taken].sum(axis=0)
        return base, own + np.where(taken, with_taken / 2, with_taken + partners / 2)

    def _is_worth_cutting(self, marks: Marks, more: int) -> bool:
        return more == 1 or (more > 1 and self.solver.coarse_width(marks != OUT) <= WIDEST_CUT)

    def _is_worth_relaxing(self, marks: Marks, more: int) -> bool:
        """Whether a relaxation would take far less than fitting the node's sets."""
        free, width = np.flatnonzero(marks == FREE), self.solver.coarse_width(marks != OUT)
        typical = (marks == IN) | np.isin(range(len(marks)), free[:: len(free) // more][:more])
        sets = min(sum(math.comb(len(free), k) for k in range(1, more + 1)), 10**9)
        effort = OVERHEAD + width**2 / 4
        return width <= WIDEST and effort < ODDS * sets * self.solver.coarse_width(typical) ** 2

    def _relaxed(self, stack: Stack, room: int, more: int) -> tuple[float, Floats, bool]:
        marks, node = stack.marks[stack.size[0] - 1], stack.data[stack.size[0] - 1]
        n, free = len(marks), marks == FREE
        sizes, effects = node[HEAD + n : HEAD + 2 * n], node[HEAD + 2 * n :]
        own = shares_of(marks, sizes, more)
        shares = np.outer(own, own)
        shares[np.ix_(free, free)] *= min(1.0, 1.5 * (more - 1) / more)
        np.fill_diagonal(shares, own)
        for rough in self.solver.rough_fits(shares):
            if rough.gap < ROUGH * rough.objective:
                break
        sizes[:] = np.sqrt((rough.squares / np.maximum(shares, 1e-9) * own[:, None]).sum(axis=1))
        effects[:] = 0.5 * sizes**2 / np.maximum(own, 1e-9)
        return rough.objective, rough.alpha, own[free].min() < 1
