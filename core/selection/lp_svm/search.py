"""LP-SVM's equation 1, exactly: the best set for every count or cost, and so for every C2."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.kernels import cuts
from churnsift.core.selection.lp_svm.brancher import DenseBrancher, PathBrancher
from churnsift.core.selection.lp_svm.curve_tree import CurveBrancher
from churnsift.core.selection.lp_svm.frontier import Frontier
from churnsift.core.selection.lp_svm.local_search import LONGEST, LocalSearch
from churnsift.core.selection.lp_svm.pair_tree import PairBrancher
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes
from churnsift.core.svm.curves import CurveSolver
from churnsift.core.svm.dense import DenseSolver
from churnsift.core.svm.pairs import PairSolver
from churnsift.core.svm.solver import Solver

# The path is proven up to each of these counts in turn, and then to its end. One tree for several
# counts is less work in all, but with many attributes it would finish none of them.
WINDOWS, WIDE_WINDOWS, WIDE = (3, 5, 7), (1, 2, 3, 5, 7, 9, 12, 16), 40
MOST_COUNTS = 500  # that one tree keeps apart
FEW = 3  # attributes
FIRST_EXPENSIVE = 4  # so many slow, exact fits are made before the first answer


def brancher_for(solver: Solver, rules: Rules) -> PathBrancher:
    """The brancher that suits this kind of solver."""
    if isinstance(solver, PairSolver):
        return PairBrancher(solver, rules)
    if isinstance(solver, CurveSolver):
        return CurveBrancher(solver, rules)
    assert isinstance(solver, DenseSolver)
    return DenseBrancher(solver, rules)


class PathSearch(Search[Frontier]):
    """LP-SVM's search. It settles the goal `focus`, and then, if `whole`, the rest of the path."""

    brancher: PathBrancher

    def __init__(
        self,
        solver: Solver,
        rules: Rules,
        whole: bool = True,
        subsample_solver: Solver | None = None,
    ) -> None:
        """The local search uses `subsample_solver`: this SVM on fewer rows, or fitted inexactly."""
        smallest = Frontier(rules, {rules.required: solver.objective(rules.required)})
        super().__init__(brancher_for(solver, rules), rules, smallest)
        self.solver, self.whole, self.seeded = solver, whole, False
        self.focus: Goal | None = None
        self._local_search = LocalSearch(subsample_solver or solver, rules)

    def _adopt(
        self, control: Control, pool: Pool, on_progress: Callable[[], None], most: int | None = None
    ) -> None:
        """Add the local search's sets to the incumbents.

        A set whose fit is expensive is fitted now, since fitting it when the result is read would
        overrun the time limit. At most `most` such sets are added in this call.
        """
        solver, objectives = self.solver, self._local_search.frontier.found
        quick = {s: value for s, value in objectives.items() if not solver.is_expensive(s)}
        if self._local_search.solver is not solver:  # its objectives are only approximate
            quick = {s: self.best.found.get(s) or solver.objective(s) for s in quick}
        with self.lock:
            self.best = self.best.adding(quick)
        urgent = self._local_search.by_urgency(self.focus, self.whole)
        expensive = [s for s in urgent if s not in quick][:most]
        fits = pool.local.map(type(solver).fit, solver, expensive, control)
        for done, (k, fit) in enumerate(fits, 1):
            with self.lock:
                self.best = self.best.adding({expensive[k]: fit.objective})
            control.report(f"Fitting good sets: {done} of {len(expensive)}", done / len(expensive))
            on_progress()

    def seed(self, control: Control, pool: Pool) -> None:
        """Find a first good set of each size, in a few fits."""
        start, is_approximate = time.perf_counter(), self._local_search.solver is not self.solver
        self._local_search.begin(control.within(control.seconds_left / 2), pool)
        self._adopt(control, pool, lambda: None, FIRST_EXPENSIVE if is_approximate else None)
        self.seeded = not control.stopped
        self.seconds += time.perf_counter() - start

    def prepare(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        """Improve the first sets by local search."""
        self._local_search.improve(control.within(control.seconds_left / 3))
        self._adopt(control, pool, on_progress)

    def reach_focus(self, control: Control, pool: Pool) -> None:
        """On a wide table, look for larger sets if the best set for `focus` may be among them."""
        if self.focus and self._local_search.falls_short_of(self.focus):
            start = time.perf_counter()
            self._local_search.widen(self.focus, control.within(control.seconds_left / 2))
            self._adopt(control, pool, lambda: None)
            self.seconds += time.perf_counter() - start

    @cached_property
    def windows(self) -> list[Goal]:
        """The path's goals: adjoining ranges of units, smallest first."""
        rules = self.rules
        start, usual = rules.units_of(rules.required), math.ceil(rules.units.mean())
        end = min(rules.capacity, start + LONGEST * usual)
        counts = WIDE_WINDOWS if len(rules.candidates) > WIDE else WINDOWS
        edges = sorted({min(start + count * usual, end) for count in counts} | {end})
        return [Goal(low + 1, high) for low, high in pairwise([start - 1, *edges])]

    @cached_property
    def _few_units(self) -> int:
        return self.rules.units_of(self.rules.required) + FEW * math.ceil(self.rules.units.mean())

    def goal_for(self, c2: float | None, capacity: int) -> Goal:
        """The goal that proves the best set within `capacity`, at this C2 if there is one.

        A C2 can be proven in two ways. With even costs, each count gets a separate value to beat.
        Otherwise the bounds include C2 times the cost. That prunes far less, since a relaxation
        then pays for only small shares of many attributes. If a checkpoint has begun a tree of the
        second kind, that tree is continued.
        """
        if not c2:
            return Goal(capacity, capacity)
        priced = Goal(0, capacity, c2)
        by_count = self.rules.even and 0 < capacity <= MOST_COUNTS and priced not in self.queues
        return Goal(1, capacity, c2) if by_count else priced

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
        # Now and then a later goal goes first, so that the gap shrinks for large counts too.
        first = (1 + turn // 6) % len(goals) if goals and turn % 6 == 5 else 0
        # The focus may be beyond any proof, so until the smallest counts are proven it gets only
        # every other unit, and on a wide table every sixth.
        period = 6 if len(self.rules.candidates) > WIDE else 2
        is_focus_first = len(goals) > 1 and goals[0] == self.focus
        if turn % period and is_focus_first and goals[1].high <= self._few_units:
            first = 1
        return goals[first:] + goals[:first]

    @cached_property
    def _root_values(self) -> Floats:
        return self.brancher.root_values()

    def root(self, goal: Goal) -> Nodes:
        values = self._root_values.copy()
        values[cuts.MAX_COST] = goal.high
        return Nodes(self.rules.root()[None], values[None])

    def _lowest(self, nodes: Nodes, capacities: Sequence[int], price: float = 0.0) -> Floats:
        """For each capacity, the least bound among the nodes."""
        wanted, out = np.array(capacities, np.int64), np.empty(len(capacities))
        cuts.lowest_bounds(self.rules.units, wanted, price, nodes.stack(), out)
        return out

    def bounds(self, capacities: Sequence[int]) -> tuple[Frontier, Floats]:
        """The best sets, and for each ascending capacity a lower bound on the sets within it."""
        frontier, trees = self.snapshot()
        wanted = np.array(capacities)
        bounds = self._lowest(self.root(Goal(0, self.rules.capacity)), capacities)
        if everything := self.solver.fitted.get(self.rules.allowed):
            bounds = np.maximum(bounds, everything.bound)
        for goal, nodes in trees.items():
            inside = (goal.low <= wanted) & (wanted <= goal.high)
            if not goal.c2 and inside.any():
                lowest = self._lowest(nodes, wanted[inside].tolist())
                bounds[inside] = np.maximum(bounds[inside], lowest)
        bounds = np.minimum(bounds, [frontier.least(capacity) for capacity in capacities])
        return frontier, np.maximum.accumulate(bounds[::-1])[::-1]

    def bound_at(self, c2: float, capacity: int) -> float:
        """A lower bound on objective + C2 · cost over the sets within `capacity`."""
        goal, rules = self.goal_for(c2, capacity), self.rules
        frontier, trees = self.snapshot()
        step = frontier.best_at(c2, capacity)
        total = step.objective + c2 * rules.cost_of(step.winner)
        nodes = trees.get(goal) or self.root(goal)
        if goal.is_by_count:
            counts = np.arange(1, capacity + 1)
            by_count = self._lowest(nodes, counts.tolist())
            tree_bound = np.min(by_count + c2 * float(rules.grain) * counts)
        else:
            tree_bound = self._lowest(nodes, [capacity], self.brancher.price(goal))[0]
        # The path's bounds answer too: a set costs at least its step's cost.
        steps = [s for s in frontier.steps if s.units <= capacity]
        lows = range(steps[0].units, capacity + 1) if rules.even else [s.units for s in steps]
        bounds = self.bounds([low - 1 for low in lows[1:]] + [capacity])[1]
        fees = [c2 * rules.cost_of_units(low) for low in lows]
        path_bound = float(np.min(bounds + fees))
        return min(total, max(tree_bound - self.brancher.surcharge(goal), path_bound))

    def report(self, control: Control) -> None:
        with self.lock:
            goals = self.goals()
            settled = sum(map(self.is_done, goals))
        left = control.seconds_left if control.deadline < math.inf else None
        control.report(f"Proving: {self.fits:,} fits", settled / max(len(goals), 1), left)
