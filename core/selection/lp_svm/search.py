"""LP-SVM's equation 1, exactly: the best set for every count or cost, and so for every C2."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.kernels import cuts
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.lp_svm.explorer import PathExplorer
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.lp_svm.pair_tree import PairExplorer
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.solver import Solver

# The path is proven up to each of these counts in turn, and then to its end. One tree for several
# counts is less work in all, but with many attributes it would finish none of them.
WINDOWS, WIDE_WINDOWS, WIDE = (3, 5, 7), (1, 2, 3, 5, 7, 9, 12, 16), 40
FIRST_PAIRED = 6
LONGEST = 64  # counts above this get good sets, and a search only when asked for


class PathSearch(Search[Frontier]):
    """Settles `focus` first and then, if `whole`, the small counts and the rest of the path."""

    explorer: PathExplorer

    def __init__(self, solver: Solver, rules: Rules, whole: bool = True) -> None:
        smallest = Frontier(rules, {rules.required: solver.objective(rules.required)})
        if isinstance(solver, PairSolver):
            super().__init__(PairExplorer(solver, rules), rules, smallest)
        else:
            super().__init__(PathExplorer(solver, rules), rules, smallest)
        self.solver, self.whole, self.seeded = solver, whole, False
        self.focus: Goal | None = None

    def seed(self, control: Control, pool: Pool) -> None:
        """Find a first good set of each size, in a few fits."""
        start = time.perf_counter()
        found = greedy.first_frontier(self.solver, self._first_rules, control, pool)
        self.best, self.seeded = self.best.adding(found.found), not control.stopped
        self.seconds += time.perf_counter() - start

    @cached_property
    def _first_rules(self) -> Rules:
        """Large sets with pairs take seconds, so they wait until there is a first answer."""
        most = max(FIRST_PAIRED, len(self.rules.required))
        is_cut = isinstance(self.solver, PairSolver) and most < self.rules.most
        return replace(self.rules, max_attributes=most) if is_cut else self.rules

    def prepare(self, control: Control) -> None:
        if self._first_rules is not self.rules:
            budget, start = control.within(control.seconds_left / 3), self.best.steps[-1].winner
            for found in greedy.grow(self.solver, self.rules, self.rules.most, 2, budget, start):
                self.best = self.best.adding(dict([found]))
        if len(self.rules.candidates) > 20:  # a smaller tree finds these sets as fast itself
            budget = control.within(min(3.0, control.seconds_left / 3))
            self.best = greedy.swap(self.solver, self.best, 12, 8, budget)

    @cached_property
    def windows(self) -> list[Goal]:
        rules = self.rules
        start, usual = rules.units_of(rules.required), math.ceil(rules.units.mean())
        end = min(rules.capacity, start + LONGEST * usual)
        counts = WIDE_WINDOWS if len(rules.candidates) > WIDE else WINDOWS
        edges = sorted({min(start + count * usual, end) for count in counts} | {end})
        return [Goal(low + 1, high) for low, high in pairwise([start - 1, *edges])]

    def goal_for(self, c2: float | None, capacity: int) -> Goal:
        return Goal(0, capacity, c2) if c2 else Goal(capacity, capacity)

    def goals(self) -> list[Goal]:
        if not self.whole:
            return [self.focus] if self.focus else []
        focus = self.focus
        if focus is None or (focus.high <= self.windows[-1].high and self._covers(focus)):
            return self.windows
        return [focus, *self.windows]

    def _covers(self, goal: Goal) -> bool:
        """Whether finished windows have settled all that `goal` asks."""
        return all(self.is_done(w) for w in self.windows if w.low <= goal.high)

    def schedule(self, goals: list[Goal], turn: int) -> list[Goal]:
        # Now and then the last goal goes first, so that the gap shrinks for large counts too.
        return goals[::-1] if turn % 6 == 5 else goals

    @cached_property
    def _root_data(self) -> Floats:
        return self.explorer.root_data()

    def root(self, goal: Goal) -> Nodes:
        data = self._root_data.copy()
        data[cuts.TOP] = goal.high
        return Nodes(self.rules.root()[None], data[None])

    def _lowest(self, nodes: Nodes, capacities: Sequence[int], price: float = 0.0) -> Floats:
        out = np.empty(len(capacities))
        cuts.lowest_bounds(
            self.rules.units, np.array(capacities, np.int64), price, nodes.stack(), out
        )
        return out

    def _snapshot(self) -> tuple[Frontier, dict[Goal, Nodes]]:
        with self.lock:
            return self.best, {goal: queue.open_nodes() for goal, queue in self.queues.items()}

    def bounds(self, capacities: Sequence[int]) -> tuple[Frontier, Floats]:
        """The best sets, and for each ascending capacity a value that no set within it is below."""
        frontier, trees = self._snapshot()
        wanted = np.array(capacities)
        bounds = self._lowest(self.root(Goal(0, self.rules.capacity)), capacities)
        for goal, nodes in trees.items():
            inside = (goal.low <= wanted) & (wanted <= goal.high)
            if not goal.c2 and inside.any():
                bounds[inside] = np.maximum(
                    bounds[inside], self._lowest(nodes, wanted[inside].tolist())
                )
        bounds = np.minimum(bounds, [frontier.least(capacity) for capacity in capacities])
        return frontier, np.maximum.accumulate(bounds[::-1])[::-1]

    def bound_at(self, c2: float, capacity: int) -> float:
        """A value that objective + C2 · cost is not below for any set within `capacity`."""
        goal, rules = Goal(0, capacity, c2), self.rules
        frontier, trees = self._snapshot()
        step = frontier.best_at(c2, capacity)
        total = step.objective + c2 * rules.cost_of(step.winner)
        nodes = trees.get(goal) or self.root(goal)
        own = self._lowest(nodes, [capacity], self.explorer.price(goal))[0]
        # The path's bounds answer too: a set costs at least its step's cost.
        steps = [s for s in frontier.steps if s.units <= capacity]
        lows = range(steps[0].units, capacity + 1) if rules.even else [s.units for s in steps]
        bounds = self.bounds([low - 1 for low in lows[1:]] + [capacity])[1]
        size = 1 if rules.even else self.solver.size + 1
        fees = [c2 * float(low // size * size * rules.grain) for low in lows]
        return min(total, max(own - self.explorer.surcharge(goal), float(np.min(bounds + fees))))

    def report(self, control: Control) -> None:
        with self.lock:
            goals = self.goals()
            settled = sum(map(self.is_done, goals))
        left = control.seconds_left if control.deadline < math.inf else None
        control.report(f"Proving: {self.fits:,} fits", settled / max(len(goals), 1), left)
