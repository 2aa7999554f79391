"""Compiling the kernels, once for an installation."""

import contextlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd

from churnsift.core.control import Control
from churnsift.core.data.dataset import Dataset, Sample
from churnsift.core.data.encoding import Encoding, Preparation
from churnsift.core.pool import Pool
from churnsift.core.selection.bilevel import BilevelSearch
from churnsift.core.selection.path_search import PathSearch
from churnsift.core.selection.rules import Rules
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings
from churnsift.core.svm.compiled import CACHE

MESSAGE = "Compiling the solver. This happens once after installing, and takes about half a minute."
_DONE = CACHE / "compiled"
_lock = threading.Lock()
_loaded = threading.Event()


def is_compiled() -> bool:
    return _loaded.is_set() or _DONE.exists()


def load_kernels() -> None:
    """Run both searches on a toy problem, so that no clock runs while numba works."""
    with _lock:
        if _loaded.is_set():
            return
        frame = pd.DataFrame(np.sin(np.arange(36.0) ** 2).reshape(12, 3), columns=list("abc"))
        encoding = Encoding.learn(frame, Preparation())
        rows = Sample(encoding.matrix(frame), np.where(frame.sum(axis=1) > 0, 1.0, -1.0))
        task = Task(Dataset(encoding, rows, rows), Settings(c1=1.0), Rules.free(3))
        path = PathSearch(task.solver, task.rules, Control())
        path.run(Control(), Pool(1))
        path.bounds([1])
        BilevelSearch(task).run(Control(), Pool(1))
        with contextlib.suppress(OSError):
            _DONE.touch()
        _loaded.set()


def load_kernels_aside() -> None:
    """Compile in another process, as numba would hold this one's GIL, and then load."""
    if not is_compiled():
        # checkout.py lets the child find this very copy, also in a checkout that is not installed.
        root = Path(__file__).resolve().parents[1]
        code = "import runpy, sys; runpy.run_path(sys.argv[1]); import churnsift.core.warmup as w"
        command = [
            sys.executable,
            "-c",
            f"{code}; w.load_kernels()",
            os.fspath(root / "checkout.py"),
        ]
        subprocess.run(command, check=False, capture_output=True)
    load_kernels()
