"""Run ruff on all Python, mypy and the layout rules on the source, and deno on its scripts."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ("__init__.py", "__main__.py", "app.py", "checkout.py", "cli", "core", "pages")


def main() -> int:
    tools = Path(sys.executable).parent
    os.environ["DENO_NO_UPDATE_CHECK"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        # mypy names a package after its folder, and a checkout's folder can have any name.
        package = Path(folder) / "churnsift"
        package.mkdir()
        for name in SOURCE:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy2
            copy(ROOT / name, package / name)
        mypy = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache"]
        modules = [*(ROOT / "core").rglob("*.js"), *(ROOT / "pages").rglob("*.js")]
        scripts = ["--quiet", "--config", "scripts/deno.json", *modules]
        checks = [
            ([tools / "ruff", "check", "."], ROOT),
            ([tools / "ruff", "format", "--check", "."], ROOT),
            ([tools / "mypy", *mypy, "-p", "churnsift"], Path(folder)),
            ([tools / "lint-imports", "--no-cache"], ROOT),
            ([sys.executable, "scripts/check_targets.py"], ROOT),
            ([tools / "deno", "lint", *scripts], ROOT),
            ([tools / "deno", "check", "--no-remote", *scripts], ROOT),
        ]
        failed = [subprocess.call([*map(os.fspath, line)], cwd=cwd) for line, cwd in checks]
    return int(any(failed))


if __name__ == "__main__":
    sys.exit(main())
