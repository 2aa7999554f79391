"""Abandoning work in mid-fit, for fits that take longer than a user will wait for Stop.

Each thread has a flag, which compiled code reads between its steps. A watcher raises the flag once
the thread's control is cancelled. Whatever was computed meanwhile is worthless, so every caller of
a kernel calls `check` before it uses the result.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from churnsift.core.base.arrays import Marks
from churnsift.core.base.control import Control

POLL_SECONDS = 0.1


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.flag: Marks = np.zeros(1, np.int8)


_thread = _ThreadState()


class Cancelled(BaseException):
    """Unwinds to the `scope` whose control was cancelled. `except Exception` does not catch it."""


@dataclass(eq=False)
class _Scope:
    control: Control
    grace: float  # seconds left before the flag is set, once the control is cancelled
    flag: Marks


class _Watcher:
    """One thread that polls the controls of all open scopes. It ends when there are none."""

    def __init__(self) -> None:
        self.lock, self.is_running = threading.Lock(), False
        self.scopes: set[_Scope] = set()

    def add(self, entry: _Scope) -> None:
        with self.lock:
            self.scopes.add(entry)
            if not self.is_running:
                self.is_running = True
                threading.Thread(target=self._watch, daemon=True).start()

    def remove(self, entry: _Scope) -> None:
        with self.lock:
            self.scopes.discard(entry)
            flag()[0] = 0  # if an outer scope is cancelled too, the next poll sets it again

    def _watch(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            with self.lock:
                for entry in self.scopes:
                    if entry.control.is_cancelled:
                        entry.grace -= POLL_SECONDS
                        entry.flag[0] |= entry.grace < 0
                if not self.scopes:
                    self.is_running = False
                    return


_watcher = _Watcher()
if hasattr(os, "register_at_fork"):  # a child has no watching thread, and may inherit a held lock
    os.register_at_fork(after_in_child=lambda: vars(_watcher).update(vars(_Watcher())))


def flag() -> Marks:
    """The current thread's cancellation flag, as an array that kernels can read."""
    return _thread.flag


def check() -> None:
    """Raise `Cancelled` if the current thread's flag is set."""
    if flag()[0]:
        raise Cancelled


@contextmanager
def scope(control: Control, grace: float = 0.0) -> Iterator[None]:
    """Leave the block, without an error, `grace` seconds after `control` is cancelled."""
    entry = _Scope(control, grace, flag())
    _watcher.add(entry)
    try:
        yield
    except Cancelled:
        if not control.is_cancelled:
            raise
    finally:
        _watcher.remove(entry)
