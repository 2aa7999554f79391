"""Keeping BLAS on one thread during a fit: its idle threads would spin on the searches' cores.

The limit belongs to the process, so the first fit to start sets it and the last to end lifts it.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

from churnsift.core.base.pool import after_fork


def _set_threads(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread()  # or no other thread could set it again


class _Limit:
    """How many fits hold the limit, and the thread counts to restore after the last."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.original: dict[str, tuple[Any, int]] = {}  # by path: the library and its thread count

    def lift(self) -> None:
        for library, threads in self.original.values():
            _set_threads(library, threads)
        self.original = {}


_limit = _Limit()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> list[Any]:
    """The loaded BLAS libraries. Finding them takes milliseconds, and only an import adds one, so
    the answer is cached for each number of imported `modules`."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit every BLAS library to one thread within this block."""
    limit, libraries = _limit, _libraries(len(sys.modules))
    with limit.lock:
        limit.users += 1
        for library in libraries:
            limit.original.setdefault(library.filepath, (library, library.num_threads))
            _set_threads(library, 1)
    try:
        yield
    finally:
        with limit.lock:
            limit.users -= 1
            if not limit.users:
                limit.lift()


@after_fork
def _reset_in_child() -> None:
    global _limit
    _limit.lift()
    _limit = _Limit()
