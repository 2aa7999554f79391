"""The script that sets churnsift up, and the solver's cache."""

import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from churnsift.core.selection.warmup import load_kernels
from churnsift.core.svm.compiled import CACHE, entry
from support import INPUTS, ROOT


@pytest.fixture
def run(tmp_path):
    """The script, in a checkout of its own."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    spec = importlib.util.spec_from_file_location("run", tmp_path / "scripts" / "run.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        (((3, 11), "Linux", "x86_64"), None),
        (((3, 14), "Windows", "amd64"), None),
        (((3, 13), "Darwin", "arm64"), None),
        (((3, 10), "Linux", "aarch64"), "This is Python 3.10"),
        (((3, 15), "Windows", "amd64"), "needs 3.11 to 3.14"),
        (((3, 12), "Darwin", "x86_64"), "Intel Mac"),
        (((3, 12), "Linux", "32-bit x86_64"), "64-bit"),
    ],
)
def test_platforms(run, platform, words):
    problem = run.unsupported(*platform)
    assert words in problem if words else problem is None


@pytest.mark.parametrize("state", ["no pip", "no python", "unfinished", "sound"])
def test_a_half_made_environment_is_made_again_and_a_sound_one_left(run, state):
    venv.create(run.HOME, symlinks=os.name != "nt")
    if state in ("unfinished", "sound"):
        next(run.HOME.rglob("site-packages")).joinpath("pip.py").touch()
    if state == "no python":
        run.PYTHON.unlink()
    (run.HOME / ("unfinished" if state == "unfinished" else "other")).touch()
    (own := run.HOME / "own").touch()
    run.make_environment()
    assert own.exists() == (state == "sound")
    assert subprocess.call([run.PYTHON, "-c", "import pip"]) == 0


def test_a_truncated_file_in_the_cache_is_compiled_again(tmp_path):
    load_kernels()
    shutil.copytree(CACHE, copy := tmp_path / CACHE.name)
    victim = min(copy.rglob("*lowest_bounds*.nbi"))
    for file in copy.rglob(f"{victim.stem}*"):
        file.write_bytes(file.read_bytes()[:100])
    command = [sys.executable, "-m", "churnsift", "fit", INPUTS / "clean.csv"]
    env = os.environ | {"CHURNSIFT_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.stdout.count("Proven.") == 1, done.stderr
    assert min(file.stat().st_size for file in copy.rglob("*.nb?")) > 100


LOADED_LATE = """
import gc, sys, numba, churnsift
from churnsift.core.selection.warmup import load_kernels

def loaded():
    entries = (f for f in gc.get_objects() if isinstance(f, numba.core.registry.CPUDispatcher))
    ours = (f for f in entries if "churnsift" in f.__module__)
    return {(f.__name__, str(types)) for f in ours for types in f.signatures}

load_kernels()
at_the_start = loaded()
for method in ("lp-svm", "bilevel"):
    for shape in ("linear", "curves", "pairs"):
        for loss in ("hinge", "squared"):
            churnsift.fit(sys.argv[1], method=method, shape=shape, loss=loss).summary()
print(len(at_the_start), *sorted({name for name, _ in loaded() - at_the_start}))
"""


def test_every_kernel_that_a_fit_needs_is_loaded_at_the_start_where_damage_is_mended():
    command = [sys.executable, "-c", LOADED_LATE, INPUTS / "clean.csv"]
    count, *late = subprocess.check_output(command, text=True).split()
    assert int(count) > 0 and late == []


def test_kernels_that_two_threads_import_are_all_cached_in_our_folder():
    def kernel():
        return 0

    before = numba.config.CACHE_DIR
    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(entry, [kernel] * 400))
    assert {Path(own.stats.cache_path).parent for own in entries} == {CACHE}
    assert before == numba.config.CACHE_DIR
