"""Where work units run: on this process's threads, or on a Dask cluster.

A *unit* is one call of a function, such as a slice of a search, that shares no state with others.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from typing import Any, TypeVar

from churnsift.core.base.cancellation import Cancelled, scope
from churnsift.core.base.control import Control

Value = TypeVar("Value")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
low_priority = threading.Event()  # set by a server, whose pages matter more than its searches
# A search gets half a normal thread's share: with much less, any busy program would starve it.
# Background work gets a fifth of a search's.
SEARCH_NICENESS, BACKGROUND_NICENESS = 3, 10


def _lower_priority(niceness: int) -> None:
    # Only on Linux has a thread a priority of its own.
    if low_priority.is_set() and sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(niceness)


def _executor(niceness: int) -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(CORES, "churnsift", _lower_priority, (niceness,))


def after_fork(renew: Callable[[], None]) -> Callable[[], None]:
    """Register `renew` to run in a forked child process.

    The child has none of its parent's other threads, and inherits their locks as held.
    """
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew)
    return renew


# One queue for the whole process. Units are short, so every visitor's search gets its turn and
# together they never use more than the cores.
_threads, _background = _executor(SEARCH_NICENESS), _executor(BACKGROUND_NICENESS)


@after_fork
def _new_threads() -> None:
    global _threads, _background
    _threads, _background = _executor(SEARCH_NICENESS), _executor(BACKGROUND_NICENESS)


def _in_scope(control: Control, unit: Callable[..., Value], *arguments: Any) -> Value:
    with scope(control):
        return unit(*arguments)
    raise Cancelled


def was_cancelled(future: Future[Any]) -> bool:
    """Whether a finished unit was abandoned because its control was cancelled."""
    return isinstance(future.exception(), Cancelled)


class Pool:
    """Runs up to `jobs` units at a time on the process's threads. A unit must not submit others."""

    slice_seconds = 0.04  # how long a search's unit should run

    def __init__(self, jobs: int | None = None) -> None:
        self.slots = jobs or CORES

    @property
    def local(self) -> "Pool":
        """A pool on this machine, for work too small to be worth sending to a cluster."""
        return self

    def share(self, data: Any) -> Any:
        """Send the units' common data once. Pass the result as a unit's first argument."""
        return data

    def submit(
        self, control: Control, unit: Callable[..., Value], *arguments: Any
    ) -> Future[Value]:
        """Start `unit(*arguments)`. Cancelling `control` may abandon it: see `was_cancelled`."""
        return _threads.submit(_in_scope, control, unit, *arguments)

    def wait(self, running: Collection[Future[Value]], control: Control) -> set[Future[Value]]:
        """Wait for a unit to finish, and return all that have.

        A cluster returns an empty set if `control` is cancelled first.
        """
        return futures.wait(running, return_when=futures.FIRST_COMPLETED).done

    def map(
        self, unit: Callable[[Any, Any], Value], data: Any, items: Iterable[Any], control: Control
    ) -> Iterator[tuple[int, Value]]:
        """Yield (position, unit(data, item)) as they finish, until `control` is cancelled."""
        shared, waiting = self.share(data), enumerate(items)
        running: dict[Future[Value], int] = {}
        while True:
            while len(running) < self.slots and not control.is_cancelled:
                if (entry := next(waiting, None)) is None:
                    break
                running[self.submit(control, unit, shared, entry[1])] = entry[0]
            if not running or not (done := self.wait(running, control)):
                return
            for future in done:
                position = running.pop(future)
                if not was_cancelled(future):
                    yield position, future.result()


class InlinePool(Pool):
    """Runs each unit at once on the calling thread, and so at that thread's priority."""

    def __init__(self) -> None:
        super().__init__(1)

    def submit(
        self, control: Control, unit: Callable[..., Value], *arguments: Any
    ) -> Future[Value]:
        future: Future[Value] = Future()
        try:
            future.set_result(_in_scope(control, unit, *arguments))
        except (Exception, Cancelled) as error:
            future.set_exception(error)
        return future


class BackgroundPool(Pool):
    """For work that nobody waits for. It has threads of its own, which give way to all others.

    A unit may take seconds and run a whole search, on an `InlinePool`. It is not interrupted, and
    must watch its control itself.
    """

    def submit(
        self, control: Control, unit: Callable[..., Value], *arguments: Any
    ) -> Future[Value]:
        return _background.submit(unit, *arguments)
