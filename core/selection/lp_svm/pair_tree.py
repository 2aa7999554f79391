"""The branch-and-bound for equation 1 with pairs.

Any feasible α gives P(S) ≥ D − Σ gⱼ − Σ_{j<k} Gⱼₖ. That becomes a cut of the usual linear kind once
each free attribute is charged for the most that its pairs could gain. As in `path_tree`, good α
come from letting each free attribute be in by a share; a pair is in by about the product.

The fits release the GIL, and take milliseconds, so the tree itself is Python.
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
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import EXACTLY, PairSolver

# Tuned on the benchmark tables. They change the speed, never the answer.
WIDEST, WIDEST_CUT = 400, 1_500  # coarse columns of a relaxation, and of a cut over all pairs
OVERHEAD, ODDS = 400, 0.5  # a relaxation's fixed effort, and how often it pays
ALTERNATIONS, ROUGH, LEAST_SHARE = 3, 0.01, 0.02
CAUTION = 6.0  # a relaxation is skipped only if this many times the guessed effects cannot prune


def _shares(marks: Marks, sizes: Floats, more: int) -> Floats:
    """Free attributes share `more` places in proportion to their sizes, with at most one each."""
    free = marks == FREE
    if not sizes[free].any():
        return np.where(free, more / free.sum(), marks)
    full = np.zeros_like(free)
    for _ in range(8):
        level = max(sizes[free & ~full].sum() / max(more - full.sum(), 0.01), 1e-12)
        full = free & (sizes >= level)
    return np.where(free, np.clip(sizes / level, LEAST_SHARE, 1.0), marks)


def _subset(chosen: Marks) -> Subset:
    return tuple(np.flatnonzero(chosen).tolist())


@dataclass(frozen=True)
class PairExplorer(PathExplorer):
    solver: PairSolver

    def root_data(self) -> Floats:
        """No objective is below zero. The curves alone say what to branch on first."""
        solver, data = self.solver, np.zeros(HEAD + 3 * self.solver.size)
        data[HEAD + 2 * solver.size :] = solver.curves.effects(self.rules.allowed)[1]
        return data

    def aim(self, goal: Goal, best: Frontier) -> Advance:
        return partial(self._explore, self.levels(goal, best))

    def _more(self, marks: Marks, room: int) -> int:
        """How many free attributes a set of this node can take."""
        cheapest = np.cumsum(np.sort(self.rules.units[marks == FREE]))
        spare = self.rules.most - np.count_nonzero(marks == IN)
        return min(int(np.count_nonzero(cheapest <= room)), int(spare))

    def _offer_cut(self, alpha: Floats, marks: Marks, node: Floats, more: int) -> float:
        """Keep α's cut if it bounds the node better than the one it has. Return that bound."""
        taken, free = marks == IN, marks == FREE
        among = _subset(marks != OUT)
        base, own, joint = self.solver.cut(alpha, among if more > 1 else _subset(taken), among)
        partners = np.sort(joint[:, free])[:, 1 - more :].sum(axis=1) if more > 1 else 0.0
        with_taken = joint[taken].sum(axis=0)
        gains = own + np.where(taken, with_taken / 2, with_taken + partners / 2)

        def bound(base: float, gains: Floats) -> float:
            return float(base - gains[taken].sum() - np.sort(gains[free])[-more:].sum())

        if bound(base, gains) > bound(node[BASE], kept := node[HEAD : HEAD + len(marks)]):
            node[BASE], kept[:] = base, gains
        return bound(node[BASE], kept)

    def _is_worth_relaxing(self, marks: Marks, more: int) -> bool:
        """Whether a relaxation would take far less than fitting the node's sets."""
        free, width = np.flatnonzero(marks == FREE), self.solver.coarse_width(marks != OUT)
        typical = (marks == IN) | np.isin(range(len(marks)), free[:: len(free) // more][:more])
        sets = min(sum(math.comb(len(free), k) for k in range(1, more + 1)), 10**9)
        effort = OVERHEAD + width**2 / 4
        return width <= WIDEST and effort < ODDS * sets * self.solver.coarse_width(typical) ** 2

    def _relax(self, marks: Marks, node: Floats, more: int, limit: float, fee: float) -> None:
        """Look for a cut that lifts the node's bound to `limit`."""
        n, limit = len(marks), limit - fee
        sizes, effects = node[HEAD + n : HEAD + 2 * n], node[HEAD + 2 * n :]
        for _ in range(ALTERNATIONS):
            own, free = _shares(marks, sizes, more), marks == FREE
            shares = np.outer(own, own)
            shares[np.ix_(free, free)] *= min(1.0, 1.5 * (more - 1) / more)
            np.fill_diagonal(shares, own)
            for rough in self.solver.rough_fits(shares):
                if rough.gap < ROUGH * rough.objective:
                    break
            squares = rough.squares / np.maximum(shares, 1e-9) * own[:, None]
            sizes[:] = np.sqrt(squares.sum(axis=1))
            effects[:] = 0.5 * sizes**2 / np.maximum(own, 1e-9)
            bound = self._offer_cut(rough.alpha, marks, node, more)
            node[FLOOR] = max(node[FLOOR], bound + fee)
            if bound >= limit or (rough.objective < limit and own[free].min() < 1):
                break
        node[SLACK] = max(limit - rough.objective, 1e-300)

    def _explore(self, levels: Thresholds, stack: Stack, steps: int) -> tuple[int, float]:
        """As `path_tree.explore`, but it returns after any fit that may have been long."""
        rules, fits = self.rules, 0
        costs, allowance = rules.units, Allowance(rules.units, rules.capacity, rules.most)
        for _ in range(steps):
            if stack.size[0] == 0:
                break
            marks, node = stack.marks[stack.size[0] - 1], stack.data[stack.size[0] - 1]
            room, limit = cuts.open_level(allowance, levels, stack)
            if room == 0:
                stack.size[0] -= 1
                continue
            more = self._more(marks, room)
            fee = levels.price * (costs[marks == IN].sum() + costs[marks == FREE].min())
            if node[SLACK] <= 0.0 and self._is_worth_relaxing(marks, more):
                self._relax(marks, node, more, limit, fee)
                return fits + 1, math.inf
            effects = node[HEAD + 2 * len(marks) :]
            j = int(np.where(marks == FREE, effects, -np.inf).argmax())
            push_copy(stack)
            marks[j] = OUT
            node[SLACK] -= CAUTION * effects[j] + 1e-300
            marks, node = stack.marks[stack.size[0] - 1], stack.data[stack.size[0] - 1]
            marks[j] = IN
            if (limit := path_tree.limit_of_in(costs, levels, stack)) == -math.inf:
                continue
            solved = self.solver.solve(_subset(stack.found), EXACTLY._replace(above=limit))
            fits += 1
            more = self._more(marks, room - costs[j])
            if more == 1 or (more and self.solver.coarse_width(marks != OUT) <= WIDEST_CUT):
                self._offer_cut(solved.alpha, marks, node, more)
            if solved.dual < limit:
                return fits, solved.primal
        return fits, math.inf
