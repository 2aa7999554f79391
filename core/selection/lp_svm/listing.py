"""Listing every set of one count that beats a fixed cut-off, with LP-SVM's branch-and-bound.

The search for the best set prunes a node once its bound reaches the best value so far. This one
prunes at the cut-off, and records every set that survives.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

from propcache import cached_property

from churnsift.core.base.arrays import Floats
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.selection.kernels import cuts
from churnsift.core.selection.kernels.nodes import IN, OUT
from churnsift.core.selection.lp_svm.brancher import PathBrancher
from churnsift.core.selection.lp_svm.search import brancher_for
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.engine import Advance, Goal, Search, UnitReport
from churnsift.core.selection.search.open_nodes import Nodes, Queue
from churnsift.core.svm.fit import Subset
from churnsift.core.svm.solver import Solver


@dataclass
class _Cutoff:
    """What a work unit gets in place of incumbents: a value to beat, which no set changes."""

    value: float
    found: dict[Subset, float] = field(default_factory=dict)

    def adding(self, set_values: Mapping[Subset, float]) -> Self:
        return self


@dataclass(frozen=True)
class _CutoffBrancher:
    """LP-SVM's brancher, with one threshold for all sets."""

    path: PathBrancher

    def advance_for(self, goal: Goal, best: _Cutoff) -> Advance:
        level = goal.high, best.value + self.path.surcharge(goal), 0.0, ()
        return self.path.advance_to(self.path.thresholds(goal, [level]))

    def check(self) -> None:
        self.path.check()

    def prefit(self, attributes: Subset) -> None:
        """Do nothing, since few of the listed sets are ever looked at."""


class Listing:
    """The sets found so far that `rules` allow, that have exactly their cap's count, and whose
    value is at most `cutoff`. A set's value is its objective + `c2` · its cost."""

    def __init__(self, solver: Solver, rules: Rules, cutoff: float, c2: float = 0.0) -> None:
        self.rules, self.cutoff, self.c2 = rules, cutoff, c2
        self.objectives: dict[Subset, float] = {}
        self.brancher = brancher_for(solver, rules)

    def value(self, attributes: Subset, objective: float) -> float:
        """What a set with this objective is compared by."""
        return objective + self.c2 * self.rules.cost_of(attributes) if self.c2 else objective

    def add(self, objectives: Mapping[Subset, float]) -> None:
        """Record those of these sets that belong in the list."""
        for attributes, objective in objectives.items():
            is_full = len(attributes) == self.rules.most
            if is_full and self.value(attributes, objective) <= self.cutoff:
                self.objectives.setdefault(attributes, objective)

    def report(self) -> None:
        """Say how far the work is. A plain listing says nothing."""

    @cached_property
    def root_values(self) -> Floats:
        """The values of every tree's first node. Their cut holds for all allowed sets."""
        values = self.brancher.root_values()
        values[cuts.MAX_COST] = self.rules.capacity
        return values


class Tree(Search[_Cutoff]):
    """Adds to a listing the sets that have more than the attributes `inside`, and none of those
    `outside`. It pauses while `is_wanted` returns False."""

    def __init__(
        self,
        listing: Listing,
        inside: Subset,
        outside: Subset = (),
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        super().__init__(_CutoffBrancher(listing.brancher), listing.rules, _Cutoff(listing.cutoff))
        self._listing, self._is_wanted = listing, is_wanted
        self._goal, self._marks = Goal(0, self.rules.capacity, listing.c2), self.rules.root()
        self._marks[list(inside)], self._marks[list(outside)] = IN, OUT

    @property
    def is_exhausted(self) -> bool:
        """Whether all its sets are settled, so that the listing has every one that belongs."""
        return self.is_done(self._goal)

    def prepare(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        """Do nothing, since the cut-off is known."""

    def goals(self) -> list[Goal]:
        return [self._goal] if self._is_wanted() else []

    def root(self, goal: Goal) -> Nodes:
        return Nodes(self._marks[None], self._listing.root_values[None])

    def report(self, control: Control) -> None:
        self._listing.report()

    def _absorb(self, report: UnitReport, queue: Queue, lent: Nodes) -> None:
        super()._absorb(report, queue, lent)
        self._listing.add(report.set_values)
        self.best = _Cutoff(self._listing.cutoff)


def list_swaps(listing: Listing, attributes: Subset, control: Control, pool: Pool) -> None:
    """Add to `listing` the sets that differ from `attributes` by one swap."""
    for j in attributes:
        if j not in listing.rules.required and not control.is_cancelled:
            Tree(listing, tuple(k for k in attributes if k != j), (j,)).run(control, pool)
