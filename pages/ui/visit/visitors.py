"""Giving back the cores and the memory of visitors who have left."""

import asyncio
import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast
from weakref import WeakSet

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from churnsift.core.data.table import Table
from churnsift.pages.ui.visit.state import Visit

STOP_AFTER = 60.0  # seconds without a connection, which allows for a network's hiccups
FORGET_AFTER = 600.0
ROUND_SECONDS = 10.0


@dataclass
class Register:
    is_connected: Callable[[str], bool]
    release: Callable[[str], None]
    _seen: dict[str, tuple[Visit, float]] = field(default_factory=dict)
    _forgotten: WeakSet[Table] = field(default_factory=WeakSet)

    def note(self, session: str, visit: Visit, now: float) -> None:
        self._seen[session] = visit, now

    def sweep(self, now: float) -> None:
        for session, (visit, seen) in list(self._seen.items()):
            if self.is_connected(session):
                self.note(session, visit, now)
            elif now - seen >= FORGET_AFTER:
                del self._seen[session]
                self._forgotten.update(filter(None, [visit.table]))
                visit.forget()
                self.release(session)
            elif now - seen >= STOP_AFTER:
                visit.jobs.stop_all()
        if self._forgotten:  # in every round, since a stopped job holds its table until it ends
            gc.collect()


def _release(session: str) -> None:
    """Streamlit would keep the session's widgets and files until another visitor leaves."""
    server = runtime.get_instance()
    loop = cast(asyncio.Future[None], server.stopped).get_loop()
    loop.call_soon_threadsafe(server.close_session, session)


_register = Register(lambda session: runtime.get_instance().is_active_session(session), _release)
_started = threading.Lock()


def _patrol() -> None:
    while True:
        time.sleep(ROUND_SECONDS)
        if runtime.exists():
            _register.sweep(time.monotonic())


def note_visit(visit: Visit) -> None:
    if context := get_script_run_ctx():
        _register.note(context.session_id, visit, time.monotonic())
    if _started.acquire(blocking=False):
        threading.Thread(target=_patrol, daemon=True).start()
