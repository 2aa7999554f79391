"""Work that runs in the background, so that no page freezes."""

import logging
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.pages.ui.remedies import on_page

Value = TypeVar("Value")
PLANE = "plane"  # the slot of the work for the LP-SVM page's sliders, which ends when that is left


class Job(Generic[Value]):
    """Work in its own thread, with its result or its error message. The work must not call
    Streamlit, and should end when its control is stopped."""

    def __init__(self, slot: str, key: Any, work: Callable[[Control], Value]) -> None:
        self.slot, self.key, self.control = slot, key, Control()
        self.value: Value | None = None
        self.error: str | None = None
        self._done = threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Control], Value]) -> None:
        try:
            self.value = work(self.control)
        except InputError as error:
            self.error = on_page(error.notice)
        except MemoryError:
            self.error = "The machine ran out of memory. Use fewer rows or attributes."
        except Exception as error:
            logging.getLogger("churnsift").exception("A background job failed")
            self.error = (
                f"This failed unexpectedly ({type(error).__name__}). Your table is still loaded; "
                "the server's log has the details."
            )
        finally:
            self._done.set()

    @property
    def done(self) -> bool:
        """Whether the work has ended, in any way."""
        return self._done.is_set()

    def wait(self, seconds: float) -> bool:
        """Wait at most this long for the work to end, and tell whether it has."""
        return self._done.wait(seconds)


class Jobs:
    """One visitor's jobs: at most one in each named slot.

    A job's `key` stands for its inputs, such as the settings, so equal keys mean the same work.
    """

    def __init__(self) -> None:
        self._slots: dict[str, Job[Any]] = {}

    def start(self, slot: str, key: object, work: Callable[[Control], Value]) -> Job[Value]:
        """Stop whatever the slot holds, and run this instead."""
        self.clear(slot)
        self._slots[slot] = job = Job(slot, key, work)
        return job

    def ensure(self, slot: str, key: object, work: Callable[[Control], Value]) -> Job[Value]:
        """The slot's job if it has this key. Otherwise `start` a new one."""
        return self.get(slot, key) or self.start(slot, key, work)

    def get(self, slot: str, key: object = None) -> Job[Any] | None:
        """The slot's job, or None. Given a `key`, a job with another key counts as none."""
        job = self._slots.get(slot)
        return job if job and (key is None or job.key == key) else None

    def running_key(self, slot: str) -> Any:
        """The key of the slot's job, or None if there is none, or it has ended or been stopped."""
        job = self._slots.get(slot)
        return job.key if job and not (job.done or job.control.stopped) else None

    def clear(self, slot: str) -> None:
        """Stop the slot's job, and empty the slot."""
        if job := self._slots.pop(slot, None):
            job.control.stop()

    def stop_all(self) -> None:
        """Stop every job. They stay in their slots."""
        for job in list(self._slots.values()):
            job.control.stop()
