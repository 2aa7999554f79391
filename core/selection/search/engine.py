"""What the two exact searches share: goals, work units, and running them on a pool.

A search is a list of goals, each with one branch-and-bound tree. A work unit takes a few open nodes
and the incumbents, works for a slice of time, and returns what is still open and what it found.
Nothing else passes between units, so a search can stop after any of them, be saved, and continue
anywhere.
"""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent import futures
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from churnsift.core.base.control import Control, Ending
from churnsift.core.base.pool import Pool, was_cancelled
from churnsift.core.selection.kernels.nodes import Stack
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.search.open_nodes import Nodes, Queue
from churnsift.core.svm.fit import Subset, subset_of

REPORT_SECONDS = 0.25


class Goal(NamedTuple):
    """What one search tree is to prove.

    Without `c2`, that is the best set at each size from `low` to `high`. Sizes are counts for the
    bilevel search, and units for LP-SVM's. With `c2`, it is the one set of up to `high` units that
    minimises objective + C2 · cost.
    """

    low: int
    high: int
    c2: float = 0.0

    @property
    def is_by_count(self) -> bool:
        """Whether the goal has a C2 that is proven with a separate threshold for each count.

        A `low` of 0 marks the other kind of goal with a C2, whose bounds include C2 times the cost.
        """
        return self.c2 > 0 and self.low > 0


class Incumbents(Protocol):
    """The best sets so far, each with its objective or score. Immutable."""

    found: dict[Subset, float]

    def adding(self, set_values: Mapping[Subset, float]) -> Self:
        """The incumbents after these sets are offered too."""


Best = TypeVar("Best", bound=Incumbents)
# Explores a stack for up to so many steps. It returns the number of fits, and the value of a new
# incumbent that it has put in `stack.chosen`, or else infinity.
Advance = Callable[[Stack, int], tuple[int, float]]


class Brancher(Protocol):
    """A search's data and kernel. It is sent to each worker once."""

    def advance_for(self, goal: Goal, best: Any) -> Advance:
        """A function that explores nodes for this goal, against the best sets so far."""

    def check(self) -> None:
        """Raise if a fit in this thread was not certified."""

    def prefit(self, attributes: Subset) -> None:
        """Fit a new incumbent now, within the time limit, if reading it later would be slow."""


class UnitReport(NamedTuple):
    """What a work unit returns."""

    still_open: Nodes
    set_values: dict[Subset, float]
    fits: int


def explore(
    brancher: Brancher, goal: Goal, nodes: Nodes, best: Incumbents, seconds: float
) -> UnitReport:
    """The work unit: explore `nodes` for about `seconds`, and for at least one fit."""
    stack = nodes.stack(spare=nodes.marks.shape[1] + 1)
    advance, set_values = brancher.advance_for(goal, best), {}
    start = now = time.perf_counter()
    steps, fits = 1, 0
    while stack.size[0] and (fits == 0 or now < start + seconds):
        done, value = advance(stack, steps)
        brancher.check()
        fits += done
        before, now = now, time.perf_counter()
        if value < math.inf:
            attributes = subset_of(stack.chosen)
            brancher.prefit(attributes)
            set_values[attributes] = value
            best = best.adding({attributes: value})
            advance = brancher.advance_for(goal, best)
        elif done:  # size the next call to the rest of the slice
            fitting = steps * min(start + seconds - now, 0.05) / max(now - before, 1e-6)
            steps = max(1, min(4 * steps, int(fitting)))
    size = stack.size[0]
    still_open = Nodes(stack.marks[:size].copy(), stack.values[:size].copy())
    return UnitReport(still_open, set_values, fits)


class Search(ABC, Generic[Best]):
    """A branch-and-bound that can stop and continue. One thread runs it, and others may read it."""

    slices = 1.0  # how long its units run, in the pool's time slices

    def __init__(self, brancher: Brancher, rules: Rules, best: Best) -> None:
        self.brancher, self.rules, self.best = brancher, rules, best
        self.queues: dict[Goal, Queue] = {}
        self.lock = threading.RLock()
        self.prepared = False
        self.fits = self.units = 0
        self.ending: Ending = "running"
        self._seconds, self._since = 0.0, math.inf
        self._turn = threading.Lock()

    @abstractmethod
    def prepare(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        """Find good sets quickly, before the trees are searched."""

    @abstractmethod
    def goals(self) -> list[Goal]:
        """What is to be settled, most urgent first. It may change while the search runs."""

    @abstractmethod
    def root(self, goal: Goal) -> Nodes:
        """The first node of a goal's tree."""

    @abstractmethod
    def report(self, control: Control) -> None:
        """Tell `control` how far the search is."""

    def schedule(self, goals: list[Goal], turn: int) -> list[Goal]:
        """The open `goals` in the order in which they are offered work unit number `turn`."""
        return goals

    @property
    def seconds(self) -> float:
        """The time spent searching, over all runs."""
        return self._seconds + max(0.0, time.perf_counter() - self._since)

    @seconds.setter
    def seconds(self, value: float) -> None:
        self._seconds = value

    def snapshot(self) -> tuple[Best, dict[Goal, Nodes]]:
        """The incumbents and each started goal's open nodes, at one moment."""
        with self.lock:
            return self.best, {goal: queue.open_nodes() for goal, queue in self.queues.items()}

    def is_done(self, goal: Goal) -> bool:
        """Whether a goal's tree has no open node left."""
        return goal in self.queues and self.queues[goal].done

    @property
    def finished(self) -> bool:
        """Whether every present goal is settled."""
        with self.lock:
            return self.prepared and all(map(self.is_done, self.goals()))

    def run(
        self, control: Control, pool: Pool, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        """Search until finished or cancelled. Calling it again continues."""
        with self._turn:
            self.ending, self._since = "running", time.perf_counter()
            try:
                if not self.prepared:
                    self.prepare(control, pool, on_progress)
                    self.prepared = not control.is_cancelled
                self._run_units(control, pool, on_progress)
            finally:
                self._seconds, self._since = self.seconds, math.inf
                self.ending = "finished" if self.finished else control.reason
            self.report(control)

    def _lend(self, turn: int, slots: int) -> tuple[Goal, Queue, Nodes] | None:
        """Take nodes for one unit, from the first goal that has any waiting."""
        with self.lock:
            for goal in self.schedule([g for g in self.goals() if not self.is_done(g)], turn):
                if goal not in self.queues:
                    self.queues[goal] = Queue(self.root(goal))
                if (queue := self.queues[goal]).waiting:
                    return goal, queue, queue.lend(slots)
        return None

    def _run_units(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        running: dict[futures.Future[UnitReport], tuple[Queue, Nodes]] = {}
        brancher, turn, reported = pool.share(self.brancher), 0, 0.0
        try:
            while True:
                while len(running) < pool.slots and not control.is_cancelled:
                    if (loan := self._lend(turn, pool.slots)) is None:
                        break
                    goal, queue, nodes = loan
                    # A young tree is cut up sooner, so that every slot has work.
                    slices = self.slices if queue.waiting >= pool.slots - 1 else 0.1
                    seconds = min(slices * pool.slice_seconds, control.seconds_left)
                    unit = pool.submit(control, explore, brancher, goal, nodes, self.best, seconds)
                    running[unit], turn = (queue, nodes), turn + 1
                if not running:
                    return
                if time.perf_counter() > reported + REPORT_SECONDS:
                    self.report(control)
                    on_progress()
                    reported = time.perf_counter()
                done = futures.wait(running, REPORT_SECONDS, futures.FIRST_COMPLETED).done
                if control.is_cancelled and not done and pool.slice_seconds > REPORT_SECONDS:
                    return  # a cluster's units are not waited for: their nodes stay open
                for unit in done:
                    queue, nodes = running[unit]
                    unfinished = UnitReport(nodes, {}, 0)
                    self._absorb(unfinished if was_cancelled(unit) else unit.result(), queue, nodes)
                    del running[unit]
        finally:
            with self.lock:
                for queue, nodes in running.values():
                    queue.settle(nodes, nodes)

    def _absorb(self, report: UnitReport, queue: Queue, lent: Nodes) -> None:
        with self.lock:
            if report.set_values:
                self.best = self.best.adding(report.set_values)
            self.fits += report.fits
            self.units += 1
            queue.settle(lent, report.still_open)
