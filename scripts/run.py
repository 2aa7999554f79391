"""Set up a virtual environment in the checkout, and open the dashboard or run the tests.

python scripts/run.py          the dashboard
python scripts/run.py test     lint, types and tests; further arguments go to pytest
"""

from __future__ import annotations  # so that an older Python gets as far as the message

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Where every library has a ready build. On the next Python, two of CVXPY's solvers have none.
OLDEST, NEWEST, WITH_COMPILER = (3, 11), (3, 14), (3, 15)
RANGE = f"3.{OLDEST[1]} to 3.{NEWEST[1]}"
MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("amd64",)}


def python(*arguments: str, **env: str) -> int:
    return subprocess.call([PYTHON, *arguments], cwd=ROOT, env=os.environ | env)


def unsupported(version: tuple[int, int], system: str, machine: str) -> str | None:
    """Why the libraries cannot be installed, and what to do. `machine` is that of the Python."""
    if not OLDEST <= version <= (NEWEST if system == "Windows" else WITH_COMPILER):
        return (
            f"This is Python {version[0]}.{version[1]}, and churnsift needs {RANGE}. Install one "
            "of those, and run this command with it."
        )
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "This Python is for Intel Macs, for which numba publishes no build. On Apple silicon, "
            "install an arm64 Python. On an Intel Mac, run churnsift in a Linux container."
        )
    if machine not in MACHINES.get(system, ()):
        return (
            f"churnsift's libraries publish no builds for {system} on {machine}. Use a 64-bit "
            "Python on Linux, on Apple silicon, or for x64 on Windows."
        )
    return None


def this_platform() -> tuple[tuple[int, int], str, str]:
    machine = sysconfig.get_platform()[4:] if os.name == "nt" else platform.machine()
    bits = "" if sys.maxsize > 2**32 else "32-bit "
    return (sys.version_info[0], sys.version_info[1]), platform.system(), bits + machine


def _runs(code: str) -> bool:
    try:
        return subprocess.run([PYTHON, "-c", code], capture_output=True).returncode == 0
    except OSError:
        return False


def make_environment() -> None:
    """Afresh if an earlier try was cut short, or if its Python has since been removed."""
    unfinished = HOME / "unfinished"
    if unfinished.exists() or not _runs("import pip"):
        if problem := unsupported(*this_platform()):
            sys.exit(problem)
        venv.create(HOME, clear=True, symlinks=os.name != "nt")
        unfinished.touch()
        if not _runs("import ensurepip; ensurepip.bootstrap()") or not _runs("import pip"):
            sys.exit("This Python has no pip. On Debian or Ubuntu, install python3-venv.")


def install(extra: str) -> None:
    """Install the checkout, unless that was done here for these very dependencies."""
    declared = b"".join(
        (ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")
    )
    digest = hashlib.sha256(declared + os.fsencode(ROOT)).hexdigest()[:16]
    stamp = HOME / f"installed-{digest}{extra}"
    if (stamp.exists() or (HOME / f"installed-{digest}[dev]").exists()) and _runs(""):
        return
    make_environment()
    print("Installing churnsift and what it needs into .venv", flush=True)
    if python("-m", "pip", "install", "--quiet", "--no-compile", "--editable", f".{extra}"):
        remedy = f" On this Python it needs a C++ compiler. With {RANGE} it needs none."
        is_newer = sys.version_info[:2] > NEWEST
        sys.exit("The installation failed. pip's message above says why." + remedy * is_newer)
    (HOME / "unfinished").unlink(missing_ok=True)
    stamp.touch()


def _has_browser() -> bool:
    return any(map(shutil.which, (os.environ.get("CHROMIUM", ""), *BROWSERS)))


def install_programs() -> None:
    """If this fails, the tests that need one skip, or in CI fail, and say why."""
    has_server = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = {"postgresql": has_server, BROWSERS[0]: _has_browser()}
    if not all(found.values()) and shutil.which("apt-get") and not os.geteuid():
        subprocess.call(["apt-get", "update", "-qq"])
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for package in found:  # one at a time, since only Debian has that browser
            if not found[package]:
                subprocess.call(["apt-get", "install", "-y", "-qq", package], env=environment)


def test(arguments: list[str]) -> int:
    with ThreadPoolExecutor() as beside:
        beside.submit(install_programs)
        install("[dev]")
    if not _has_browser():
        python("-m", "playwright", "install", "chromium")
    # The solver compiles once, beside the linters, and not in each test process.
    code = "from churnsift.core.selection.warmup import load_kernels; load_kernels()"
    with subprocess.Popen([PYTHON, "-c", code], cwd=ROOT):
        linted = python("scripts/lint.py")
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # In the files' own order, the long ones do not come last and leave a core idle. A third process
    # uses the time in which the browser tests wait.
    spread = ["-n", "3", "--dist", "loadfile", "--no-loadscope-reorder"]
    tested = abs(python("-m", "pytest", "-q", *spread, *arguments, **threads))
    if linted:  # its messages are far above pytest's summary, which may say that all passed
        print("The lint failed. Its messages are above the tests'. Rerun it with scripts/lint.py.")
    return max(linted, tested)


def main(arguments: list[str]) -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # byte code is made on first use, not by pip
    if arguments[:1] == ["test"]:
        return test(arguments[1:])
    install("")
    command = [os.fspath(PYTHON), "-m", "churnsift", *arguments]
    if os.name == "nt":
        return subprocess.call(command)
    return os.execv(PYTHON, command)  # so that stopping this process stops the dashboard


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
