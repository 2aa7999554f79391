"""The decorators for compiled kernels, and where their machine code is cached."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import platformdirs

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


_CORE = Path(__file__).resolve().parents[1]
# These modules hold no kernel, and no constant that a kernel reads.
_PLAIN_PYTHON = (
    "curves",
    "dense",
    "fit",
    "pairs",
    "penalised",
    "reference",
    "relaxed",
    "approximate_pairs",
    "solver",
)
_SOURCES = sorted([*_CORE.glob("svm/**/*.py"), *_CORE.glob("selection/kernels/*.py")])
_SOURCES = [path for path in _SOURCES if path.stem not in _PLAIN_PYTHON]
# numba notices a change only in a kernel's own file, but kernels call each other across files. So
# the folder is named after all of them. It is outside the installation, which may be read-only.
CACHE = Path(os.environ.get("CHURNSIFT_CACHE") or platformdirs.user_cache_dir("churnsift")) / (
    _digest(*(path.read_text("utf-8") for path in _SOURCES))
)
# With a stage's name as its suffix, this file says that this installation has compiled the stage.
COMPILED = CACHE / _digest(
    sys.version, numba.__version__, _CORE, [path.stat().st_mtime for path in _SOURCES]
)

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
# numba's cache folder is one setting for the process, and two threads may import kernels at once.
_setting_the_folder = threading.Lock()


def entry(function: Kernel) -> Kernel:
    """Compile a kernel that Python calls. It releases the GIL, and is cached on disk."""
    config: Any = numba.config
    with _setting_the_folder:
        previous, config.CACHE_DIR = config.CACHE_DIR, str(CACHE)
        try:
            return cast(Kernel, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
        except RuntimeError:  # nowhere to write: compile in every process
            return cast(Kernel, numba.njit(nogil=True, **_OPTIONS)(function))
        finally:
            config.CACHE_DIR = previous


def kernel(function: Kernel) -> Kernel:
    """Compile a kernel that other kernels call, which is much quicker without a Python wrapper.

    Called from Python, it runs as plain Python.
    """
    return numba.extending.register_jitable(**_OPTIONS)(function)


def by_matrix(dense: Kernel, other: Callable[..., Any]) -> Kernel:
    """Make a kernel that is `dense` if its first argument is an array, and else `other`."""

    def chosen(*arguments: Any) -> Any:
        raise NotImplementedError("Only kernels can call this.")

    @numba.extending.overload(chosen, jit_options=cast(Any, _OPTIONS), strict=False)
    def choose(*types: Any) -> Callable[..., Any]:
        return dense if isinstance(types[0], numba.types.Array) else other

    return cast(Kernel, chosen)
