"""Set up a virtual environment in the checkout, and open the dashboard or run the tests.

python scripts/run.py          the dashboard
python scripts/run.py test     lint, types and tests; further arguments go to pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def python(*arguments: str, **env: str) -> int:
    return subprocess.call([PYTHON, *arguments], cwd=ROOT, env=os.environ | env)


def install(extra: str) -> None:
    """Install the checkout, unless that was done for these very dependencies."""
    declared = b"".join(
        (ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")
    )
    digest = hashlib.sha256(declared).hexdigest()[:16]
    stamp = HOME / f"installed-{digest}{extra}"
    if stamp.exists() or (HOME / f"installed-{digest}[dev]").exists():
        return
    if not PYTHON.exists():
        venv.create(HOME, with_pip=True)
    print("Installing churnsift and what it needs into .venv", flush=True)
    if python("-m", "pip", "install", "--quiet", "--no-compile", "--editable", f".{extra}"):
        sys.exit("The installation failed. pip's message above says why.")
    stamp.touch()


def install_browser() -> None:
    """If this fails the browser tests skip, or in CI fail, and say why."""
    if any(map(shutil.which, (os.environ.get("CHROMIUM", ""), *BROWSERS))):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.call(["apt-get", "update", "-qq"])
        if subprocess.call(["apt-get", "install", "-y", "-qq", "chromium"]) == 0:
            return
    python("-m", "playwright", "install", "chromium")


def test(arguments: list[str]) -> int:
    install("[dev]")
    install_browser()
    # The solver compiles once, beside the linters, and not in each test process.
    code = "from churnsift.core.selection.warmup import load_kernels; load_kernels()"
    with subprocess.Popen([PYTHON, "-c", code], cwd=ROOT):
        linted = python("scripts/lint.py")
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    paired = ["-n", "2", "--dist", "loadfile"]
    rounds = [[*paired, *arguments]] if arguments else [[*paired, "-m", "not busy"], ["-m", "busy"]]
    return max(
        linted, *(abs(python("-m", "pytest", "-q", *options, **threads)) for options in rounds)
    )


def main(arguments: list[str]) -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # byte code is made on first use, not by pip
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("churnsift needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        return test(arguments[1:])
    install("")
    command = [os.fspath(PYTHON), "-m", "churnsift", *arguments]
    if os.name == "nt":
        return subprocess.call(command)
    return os.execv(PYTHON, command)  # so that stopping this process stops the dashboard


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
