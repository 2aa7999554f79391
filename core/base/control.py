"""Progress and cancellation for long work."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Ending = Literal["finished", "time limit", "stopped", "running"]


@dataclass(frozen=True)
class Progress:
    """A progress report: what is being done, the share that is done, and the time left."""

    text: str = ""
    share: float = 0.0  # from 0 to 1
    seconds_left: float | None = None


@dataclass
class Control:
    """Connects long work with its owner.

    The work polls `is_cancelled` and calls `report`. The owner calls `stop` and reads `progress`.
    """

    listener: Callable[[Progress], None] | None = None
    deadline: float = math.inf  # on the monotonic clock
    event: threading.Event = field(default_factory=threading.Event)
    progress: Progress = field(default_factory=Progress)

    def stop(self) -> None:
        """Ask the work to stop. This stops every control that shares the event."""
        self.event.set()

    @property
    def stopped(self) -> bool:
        """Whether `stop` was called, as opposed to the deadline passing."""
        return self.event.is_set()

    @property
    def seconds_left(self) -> float:
        """The time until the deadline: infinite without one, and never negative."""
        return max(0.0, self.deadline - time.monotonic())

    @property
    def is_cancelled(self) -> bool:
        """Whether the work was stopped, or has run out of time."""
        return self.stopped or time.monotonic() >= self.deadline

    @property
    def reason(self) -> Ending:
        """Why unfinished work ended."""
        return "stopped" if self.stopped else "time limit"

    def report(self, text: str, share: float = 0.0, seconds_left: float | None = None) -> None:
        """Publish the work's progress, with `share` clipped to between 0 and 1."""
        self.publish(Progress(text, min(max(share, 0.0), 1.0), seconds_left))

    def publish(self, progress: Progress) -> None:
        """Store `progress` and pass it to the listener."""
        self.progress = progress
        if self.listener:
            self.listener(progress)

    def within(self, seconds: float, quiet: bool = False) -> "Control":
        """A control for part of the work: it ends with this one, and also after `seconds`.

        If `quiet`, its progress is not passed on.
        """
        deadline = min(self.deadline, time.monotonic() + seconds)
        return Control(None if quiet else self.publish, deadline, self.event)

    def at_least(self, seconds: float) -> "Control":
        """A control whose deadline is at least `seconds` away, though a stop still ends it.

        It is for work without which there would be no answer at all.
        """
        return Control(self.publish, max(self.deadline, time.monotonic() + seconds), self.event)


def throttled(work: Callable[[], None], first: float, longest: float) -> Callable[[], None]:
    """Wrap `work` so that a call runs it only when it is due.

    The intervals double from `first` to `longest` seconds, and are longer if `work` is slow.
    """
    wait, due = first, time.monotonic() + first

    def when_due() -> None:
        nonlocal wait, due
        if (start := time.monotonic()) >= due:
            work()
            wait, end = min(2 * wait, longest), time.monotonic()
            due = end + max(wait, 30 * (end - start))

    return when_due
