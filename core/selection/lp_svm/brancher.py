"""What a work unit of LP-SVM's search needs: the values to beat, and the compiled tree."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Floats
from churnsift.core.selection.kernels import cuts, path_tree
from churnsift.core.selection.kernels.nodes import Allowance, Stack
from churnsift.core.selection.lp_svm import screening
from churnsift.core.selection.lp_svm.condensed import Condensed, can_condense, condense
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Advance, Goal
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.fit import Subset, subset_of
from churnsift.core.svm.solver import Solver
from churnsift.core.svm.tolerances import CERTAIN, TIE

PATIENCE = 150  # fits on all rows, before the problem is condensed


@dataclass(frozen=True)
class PathBrancher(ABC):
    """The part of a work unit that is the same for every solver. A subclass walks the tree."""

    solver: Solver
    rules: Rules

    @abstractmethod
    def advance_to(self, levels: cuts.Thresholds) -> Advance:
        """A function that explores nodes, and reports each set that beats these thresholds."""

    def advance_for(self, goal: Goal, best: Frontier) -> Advance:
        """A function that explores nodes for this goal, against the best sets so far."""
        return self.advance_to(self.levels(goal, best))

    def price(self, goal: Goal) -> float:
        """C2 for one unit of cost, if this goal's bounds include C2, and otherwise 0."""
        return 0.0 if goal.is_by_count else goal.c2 * float(self.rules.grain)

    def surcharge(self, goal: Goal) -> float:
        """The most by which `price` times a set's units can exceed C2 times its real cost.

        With uneven costs, each attribute has one extra unit that only breaks ties (see `Rules`),
        and the kernels charge for that unit too. Thresholds are raised by this amount, and reported
        bounds lowered, to make up for it. With even costs it is 0.
        """
        return 0.0 if self.rules.even else self.price(goal) * self.rules.most

    def levels(self, goal: Goal, frontier: Frontier) -> cuts.Thresholds:
        """The values that a node's bound must reach, at each capacity of the goal."""
        rows: list[tuple[int, float, float, Subset]]
        if goal.c2:
            step = frontier.best_at(goal.c2, goal.high)
            total = (step.objective + goal.c2 * self.rules.cost_of(step.winner)) * (1 + TIE)
            rows = [(goal.high, total + self.surcharge(goal), 0.0, ())]
            if goal.is_by_count:
                fee = goal.c2 * float(self.rules.grain)
                last = int(min(total / fee, goal.high - 1)) + 1  # no objective is below zero
                rows = [(count, total - fee * count, 0.0, ()) for count in range(1, last)]
                rows.append((goal.high, total - fee * last, 0.0, ()))
        else:
            first = frontier.best(goal.low)
            steps = [step for step in frontier.steps if first.units <= step.units <= goal.high]
            rows = [(first.units - 1, first.objective * (1 + TIE), 0.0, ())]
            ends = [step.units - 1 for step in steps[1:]] + [goal.high]
            for step, end in zip(steps, ends, strict=True):
                beat = step.objective * (1 - CERTAIN)
                rows.append((step.units, beat, step.objective * (1 + TIE), step.rival))
                if end > step.units:
                    rows.append((end, beat, 0.0, ()))
        return self.thresholds(goal, rows)

    def thresholds(
        self, goal: Goal, rows: list[tuple[int, float, float, Subset]]
    ) -> cuts.Thresholds:
        """The kernels' form of levels, each given as a row of the fields of `Thresholds`."""
        capacity, beats, tie, rivals = zip(*rows, strict=True)
        marks = np.array([self.solver.marks(rival) for rival in rivals])
        return cuts.Thresholds(
            np.array(capacity, np.int64), np.array(beats), np.array(tie), marks, self.price(goal)
        )

    def check(self) -> None:  # noqa: B027
        """Raise if a compiled fit was not certified. A fit made from Python has raised already."""

    def prefit(self, attributes: Subset) -> None:
        """Fit a new incumbent now if that is expensive. The solver keeps the fit."""
        if self.solver.is_expensive(attributes):
            self.solver.fit(attributes)

    def root_values(self) -> Floats:
        """The root node's values, from the smallest set's cut, which is weak but quick."""
        solver, required = self.solver, self.rules.required
        base, gains = solver.cut(solver.multipliers(required)[1])
        values = np.concatenate([np.zeros(cuts.HEAD), gains, np.sqrt(2 * gains), gains])
        values[cuts.BASE] = base
        return values


@dataclass(frozen=True)
class DenseBrancher(PathBrancher):
    """Walks the tree in compiled code."""

    solver: DenseSolver

    def check(self) -> None:
        self.solver.check()

    def _condensed(self, goal: Goal, best: Frontier) -> Condensed | None:
        """This thread's condensed problem, once the search is long enough to pay for it."""
        memory = self.solver.memory
        if "condensed" not in memory and memory.get("explored", 0) > PATIENCE:
            memory["condensed"] = condense(self.solver, best) if can_condense(self.solver) else None
        first = best.best_at(goal.c2, goal.high) if goal.c2 else best.best(goal.low)
        condensed: Condensed | None = memory.get("condensed")
        return condensed if condensed and condensed.fewest <= first.units else None

    def advance_for(self, goal: Goal, best: Frontier) -> Advance:
        return self.advance_to(self.levels(goal, best), self._condensed(goal, best))

    def advance_to(self, levels: cuts.Thresholds, condensed: Condensed | None = None) -> Advance:
        solver = self.solver
        allowance = Allowance(self.rules.units, self.rules.capacity, self.rules.most)
        data, workspaces = solver.data, (solver.work("relaxations"), solver.work())
        if condensed:
            data, workspaces = condensed.data, condensed.workspaces

        def advance(stack: Stack, steps: int) -> tuple[int, float]:
            fits, value = path_tree.explore(data, allowance, levels, stack, steps, workspaces)
            solver.memory["explored"] = solver.memory.get("explored", 0) + fits
            if condensed and value < math.inf:  # that is only a bound on this set
                value = solver.objective(subset_of(stack.chosen))
            return fits, value

        return advance

    def root_values(self) -> Floats:
        """The root node's values, from the fit on all allowed attributes if that is quick."""
        if screening.is_large(self.solver, self.rules):
            return super().root_values()
        marks, values = self.rules.root(), np.zeros(cuts.HEAD + 3 * self.solver.size)
        fit = self.solver.refit(self.rules.allowed)  # which leaves its α in this thread's memory
        bounds = fit.objective, fit.bound
        path_tree.record_cut(self.solver.data, marks, values, bounds, self.solver.work())
        values[cuts.BOUND] = fit.bound
        return values
