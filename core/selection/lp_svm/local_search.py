"""The local search before LP-SVM's proof, in stages so that a time limit can interrupt it."""

import itertools
from dataclasses import replace

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.lp_svm import greedy, screening
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Goal
from churnsift.core.svm.approximate_pairs import ApproximatePairSolver
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.solver import Solver

# Exact fits of larger sets with pairs take seconds, so they wait until there is a first answer.
FIRST_PAIRED = 6
LONGEST = screening.MOST_ATTRIBUTES  # larger counts get a search only when asked for
STAGE_SECONDS = 3.0
OUTLINE = (1, 3, 5, 8, 12, 20)  # counts that give the path its outline


class LocalSearch:
    """Finds the first incumbents, in `frontier`. Its solver's objectives may be approximate."""

    def __init__(self, solver: Solver, rules: Rules) -> None:
        self.solver, self.rules = solver, rules
        self.frontier = Frontier(rules, {rules.required: solver.objective(rules.required)})
        has_pairs, self._is_improved = isinstance(solver, PairSolver), False
        self._is_staged = has_pairs and not isinstance(solver, ApproximatePairSolver)
        self._is_screened = not has_pairs and screening.is_wide(solver, rules)

    @property
    def _largest(self) -> Subset:
        return self.frontier.steps[-1].winner

    def begin(self, control: Control, pool: Pool) -> None:
        """Find a first set of each size."""
        rules = self.rules
        if self._is_staged and (most := max(FIRST_PAIRED, len(rules.required))) < rules.most:
            rules = replace(rules, max_attributes=most)
        objectives = greedy.first_frontier(self.solver, rules, control, pool).found
        self.frontier = self.frontier.adding(objectives)

    def improve(self, control: Control) -> None:
        """Improve the first sets by swaps and larger sets, unless that is done."""
        if self._is_improved:
            return
        solver, rules = self.solver, self.rules
        control.report("Improving the sets")
        if self._is_staged and rules.most > FIRST_PAIRED:
            budget = control.within(control.seconds_left / 2)
            walk = greedy.grow(solver, rules, rules.most, 2, budget, self._largest)
            self.frontier = self.frontier.adding(greedy.gathered(walk, budget))
        if len(rules.candidates) > 20:  # a smaller tree finds these sets as fast itself
            budget = control.within(min(STAGE_SECONDS, control.seconds_left / 1.5))
            self.frontier = greedy.swap(solver, self.frontier, 12, 8, budget)
        if self.falls_short_of(everything := Goal(0, rules.capacity)):
            self.widen(everything, control.within(STAGE_SECONDS / 2))
        self._is_improved = not control.is_cancelled

    def falls_short_of(self, goal: Goal) -> bool:
        """Whether the goal's best set may be larger than any that the screening has reached."""
        last = self.frontier.steps[-1]
        is_last_best = self.frontier.best_at(goal.c2, goal.high) is last
        return self._is_screened and last.units < goal.high and is_last_best

    def widen(self, goal: Goal, control: Control) -> None:
        """Look for ever larger sets, for as long as the goal may want them."""
        rules = self.rules
        rules = replace(rules, max_attributes=min(goal.high, rules.most)) if rules.even else rules
        walk = greedy.widen(self.solver, rules, self._largest, rules.most, control)
        control.report("Looking for larger sets")
        while self.falls_short_of(goal) and (
            objectives := greedy.gathered(itertools.islice(walk, 1 if goal.c2 else None), control)
        ):
            self.frontier = self.frontier.adding(objectives)

    def by_urgency(self, focus: Goal | None, whole: bool) -> list[Subset]:
        """The sets that are worth fitting exactly, the most urgent first.

        A small set comes first, and then the best set for the goal `focus`. If the `whole` path is
        wanted, a few sets of spread-out counts follow, and then all the rest.
        """
        frontier, sets = self.frontier, sorted(self.frontier.found, key=len)
        sizes = [len(self.rules.required) + count for count in OUTLINE]
        outline = [next((s for s in sets if len(s) >= size), sets[-1]) for size in sizes]
        wanted = [frontier.best_at(focus.c2, focus.high).winner] if focus else []
        return list(dict.fromkeys([outline[0], *wanted, *([*outline, *sets] if whole else [])]))
