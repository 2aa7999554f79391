"""Holding each browser's work while it is away, and giving the memory back afterwards."""

import asyncio
import ctypes
import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import cast
from weakref import WeakSet

import pyarrow as pa
from streamlit import runtime

from churnsift.core.base.errors import OptionError
from churnsift.core.table.table import Table
from churnsift.pages.ui.visit.bindings import Bindings
from churnsift.pages.ui.visit.state import Visit

CLOSE_AFTER = 60.0  # seconds without a connection; Streamlit's session, but not the work, then ends
TRIM_AFTER = 600.0
ROUND_SECONDS = 10.0
COLLECT_FOR = 120.0  # a forgotten table that lasts longer is one that other work uses too
MOST_SET_ASIDE = 3


def hold_minutes() -> float:
    """How long a browser's work is held after it leaves, from `CHURNSIFT_HOLD_MINUTES`."""
    text = os.environ.get("CHURNSIFT_HOLD_MINUTES") or "720"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise OptionError(f"CHURNSIFT_HOLD_MINUTES cannot be '{text}'. Give a number above 0.")


@dataclass(eq=False)
class Held:
    """A visit in the register, with its owner and the times that decide when it is dropped."""

    visit: Visit
    owner: str
    used: float  # when a page last ran
    seen: float  # when its session was last connected
    trimmed: bool = False
    is_set_aside: bool = False


@dataclass
class Register:
    """All visits that the server holds.

    `is_connected` and `close` each take the id of a Streamlit session.
    """

    is_connected: Callable[[str], bool]
    close: Callable[[str], None]
    _held: dict[Visit, Held] = field(default_factory=dict)
    _sessions: dict[str, tuple[str, float]] = field(default_factory=dict)  # owner, last seen
    _forgotten: WeakSet[Table] = field(default_factory=WeakSet)
    _untidy: bool = False
    _collect_until: float = 0.0
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def of(self, owner: str) -> list[Held]:
        """An owner's visits that are not empty, the most recently used first."""
        with self._lock:
            owned = [held for held in self._held.values() if held.owner == owner]
        return sorted((h for h in owned if not h.visit.is_empty), key=lambda held: -held.used)

    def is_open(self, visit: Visit) -> bool:
        """Whether a connected tab is showing the visit."""
        return bool(visit.session and self.is_connected(visit.session))

    def take(self, visit: Visit, owner: str, session: str, now: float) -> bool:
        """Give the visit to this session, unless another one is showing it. Tell whether it did."""
        with self._lock:
            if visit.session != session:
                if self.is_open(visit):
                    return False
                if visit.session is not None:  # this browser has none of the other's widgets
                    visit.bindings, visit.downloads = Bindings(), {}
                visit.session = session
            self._held[visit], self._sessions[session] = Held(visit, owner, now, now), (owner, now)
            return True

    def take_set_aside(self, visit: Visit) -> None:
        """Hold the work that a visit has set aside. Each may have a large table, so only a few are
        held, and those without slow results are discarded first."""
        with self._lock:
            while visit.set_aside and (current := self._held.get(visit)):
                earlier = visit.set_aside.pop(0)
                self._held[earlier] = replace(
                    current, visit=earlier, used=current.used - 1, is_set_aside=True
                )
                older = [h.visit for h in self.of(current.owner) if h.is_set_aside]
                older = sorted(
                    (v for v in older if v is not earlier), key=lambda v: not v.slow_results
                )
                for other in older[MOST_SET_ASIDE - 1 :]:
                    visit.bindings.tell(f"To make room, older work on {other.name} was discarded.")
                    self.discard(other)

    def discard(self, visit: Visit) -> None:
        """Drop a visit and its data, unless a tab has turned to it meanwhile."""
        with self._lock:
            if visit in self._held and not self.is_open(visit):
                del self._held[visit]
                self._empty(visit)

    def sessions_of(self, owner: str) -> list[str]:
        """An owner's Streamlit sessions that have not been closed."""
        with self._lock:
            return [session for session, (other, _) in self._sessions.items() if other == owner]

    def forget(self, owner: str) -> None:
        """Drop all of an owner's visits, including those that tabs are showing."""
        with self._lock:
            gone = [visit for visit, held in self._held.items() if held.owner == owner]
            for visit in gone:
                del self._held[visit]
        for visit in gone:
            with visit.lock:
                self._empty(visit)

    def _empty(self, visit: Visit) -> None:
        results = filter(None, (model.result for model in visit.models))
        self._forgotten.update(filter(None, [visit.table, *(result.table for result in results)]))
        self._untidy = True
        visit.forget()

    def sweep(self, now: float) -> None:
        """Close disconnected sessions, trim or drop the work of absent owners, and free its
        memory."""
        with self._lock:
            for session, (owner, seen) in list(self._sessions.items()):
                if self.is_connected(session):
                    self._sessions[session] = owner, now
                elif now - seen >= CLOSE_AFTER:
                    del self._sessions[session]
                    self.close(session)
                    self._untidy = True
            for held in list(self._held.values()):
                self._age(held, now)
        # In every round, since a stopped job holds its table until it ends.
        if self._untidy or (self._forgotten and now < self._collect_until):
            if self._untidy:
                self._untidy, self._collect_until = False, now + COLLECT_FOR
            _give_back_memory()

    def _age(self, held: Held, now: float) -> None:
        """Drop a visit whose time is up, or trim one whose owner has been away for a while."""
        visit, away = held.visit, now - held.seen
        if self.is_open(visit):
            held.seen = now
        elif away >= (CLOSE_AFTER if visit.is_empty else 60 * hold_minutes()):
            self.discard(visit)
        elif away >= TRIM_AFTER and not held.trimmed:
            if answers := visit.cache.recall("answers"):  # the sliders' other positions
                answers.studies.keep_only(visit.settings)
            held.trimmed = self._untidy = True


def _give_back_memory() -> None:
    """Return freed memory to the system. Arrow's allocator and glibc's keep it unless asked."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def _close(session: str) -> None:
    """Close a Streamlit session now.

    Streamlit would keep its widgets and files until another visitor leaves.
    """
    server = runtime.get_instance()
    loop = cast(asyncio.Future[None], server.stopped).get_loop()
    loop.call_soon_threadsafe(server.close_session, session)


register = Register(_is_connected, _close)


def forget(owner: str) -> None:
    """Drop all of an owner's work, and the uploaded files that Streamlit holds for them."""
    register.forget(owner)
    for session in register.sessions_of(owner):
        runtime.get_instance().uploaded_file_mgr.remove_session_files(session)


def patrol(until: threading.Event) -> None:
    """Sweep the register every few seconds, until the event is set."""
    while not until.wait(ROUND_SECONDS):
        register.sweep(time.monotonic())
