"""What the two exact searches share: goals, work units, and running them on a pool.

A search is a list of goals, each with its own tree. A unit takes some open nodes and the best
sets so far, works for a slice of time, and returns what is still open and what it found. Nothing
else passes between units, so a search can stop after any of them, be saved, and continue anywhere.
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
    """Settle the sets from `low` to `high`, in counts or in units of cost; or one value of C2."""

    low: int
    high: int
    c2: float = 0.0

    @property
    def is_by_count(self) -> bool:
        """Whether its C2 is settled count by count. From a `low` of 0, all costs are at once."""
        return self.c2 > 0 and self.low > 0


class Incumbents(Protocol):
    """The best sets so far."""

    found: dict[Subset, float]

    def adding(self, set_values: Mapping[Subset, float]) -> Self: ...


Best = TypeVar("Best", bound=Incumbents)
Advance = Callable[[Stack, int], tuple[int, float]]


class Explorer(Protocol):
    """A search's data and kernel. It is sent to each worker once."""

    def advance_for(self, goal: Goal, best: Any) -> Advance: ...

    def check(self) -> None:
        """Raise if a fit in this thread was not certified."""

    def prefit(self, attributes: Subset) -> None:
        """Do now, within the time limit, what reading this set's model would take long for."""


class UnitReport(NamedTuple):
    still_open: Nodes
    set_values: dict[Subset, float]
    fits: int


def explore(
    explorer: Explorer, goal: Goal, nodes: Nodes, best: Incumbents, seconds: float
) -> UnitReport:
    """The work unit."""
    stack = nodes.stack(spare=nodes.marks.shape[1] + 1)
    advance, set_values = explorer.advance_for(goal, best), {}
    start = now = time.perf_counter()
    steps, fits = 1, 0
    while stack.size[0] and (fits == 0 or now < start + seconds):
        done, value = advance(stack, steps)
        explorer.check()
        fits += done
        before, now = now, time.perf_counter()
        if value < math.inf:
            attributes = subset_of(stack.chosen)
            explorer.prefit(attributes)
            set_values[attributes] = value
            best = best.adding({attributes: value})
            advance = explorer.advance_for(goal, best)
        elif done:  # size the next call to the rest of the slice
            fitting = steps * min(start + seconds - now, 0.05) / max(now - before, 1e-6)
            steps = max(1, min(4 * steps, int(fitting)))
    size = stack.size[0]
    return UnitReport(
        Nodes(stack.marks[:size].copy(), stack.values[:size].copy()), set_values, fits
    )


class Search(ABC, Generic[Best]):
    """One thread runs it, and any other may read it meanwhile."""

    slices = 1.0  # how long its units run, against the pool's usual

    def __init__(self, explorer: Explorer, rules: Rules, best: Best) -> None:
        self.explorer, self.rules, self.best = explorer, rules, best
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
    def root(self, goal: Goal) -> Nodes: ...

    @abstractmethod
    def report(self, control: Control) -> None: ...

    def schedule(self, goals: list[Goal], turn: int) -> list[Goal]:
        """The order in which the open goals are offered the next unit."""
        return goals

    @property
    def seconds(self) -> float:
        return self._seconds + max(0.0, time.perf_counter() - self._since)

    @seconds.setter
    def seconds(self, value: float) -> None:
        self._seconds = value

    def snapshot(self) -> tuple[Best, dict[Goal, Nodes]]:
        with self.lock:
            return self.best, {goal: queue.open_nodes() for goal, queue in self.queues.items()}

    def is_done(self, goal: Goal) -> bool:
        return goal in self.queues and self.queues[goal].done

    @property
    def finished(self) -> bool:
        with self.lock:
            return self.prepared and all(map(self.is_done, self.goals()))

    def run(
        self, control: Control, pool: Pool, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        """Search until finished or told to end. Calling it again continues."""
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
        with self.lock:
            for goal in self.schedule([g for g in self.goals() if not self.is_done(g)], turn):
                if goal not in self.queues:
                    self.queues[goal] = Queue(self.root(goal))
                if (queue := self.queues[goal]).waiting:
                    return goal, queue, queue.lend(slots)
        return None

    def _run_units(self, control: Control, pool: Pool, on_progress: Callable[[], None]) -> None:
        running: dict[futures.Future[UnitReport], tuple[Queue, Nodes]] = {}
        explorer, turn, reported = pool.share(self.explorer), 0, 0.0
        try:
            while True:
                while len(running) < pool.slots and not control.is_cancelled:
                    if (loan := self._lend(turn, pool.slots)) is None:
                        break
                    goal, queue, nodes = loan
                    # A young tree is cut up sooner, so that every slot has work.
                    slices = self.slices if queue.waiting >= pool.slots - 1 else 0.1
                    seconds = min(slices * pool.slice_seconds, control.seconds_left)
                    unit = pool.submit(control, explore, explorer, goal, nodes, self.best, seconds)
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
