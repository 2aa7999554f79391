"""The wheel, installed away from the checkout, and the checkout, run without installing."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator
from playwright.sync_api import expect

from churnsift.core.selection.warmup import load_kernels
from churnsift.core.svm.compiled import CACHE
from dashboard import Dashboard, serve
from support import INPUTS, ROOT


def environment(folder):
    """An environment with the dependencies, borrowed from this one, and without churnsift."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths(vars={"base": folder, "platbase": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"]), Path(paths["purelib"])


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    unwanted = shutil.ignore_patterns(".venv", ".git", ".*_cache", "*.egg-info", "build")
    shutil.copytree(ROOT, folder / "source", ignore=unwanted)
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--wheel-dir", folder, folder / "source"], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_all_the_source_under_one_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        metadata = archive.read(next(n for n in names if n.endswith("METADATA"))).decode()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"churnsift"}
    source = [p for part in ("core", "pages", "cli") for p in (ROOT / part).rglob("*.*")]
    wanted = {
        f"churnsift/{p.relative_to(ROOT).as_posix()}"
        for p in source
        if "__pycache__" not in p.parts
    }
    assert wanted | {"churnsift/.streamlit/config.toml", "churnsift/app.py"} <= names
    for library in ("streamlit", "plotly", "pandas", "scikit-learn", "cvxpy", "pyomo", "highspy"):
        assert f"Requires-Dist: {library}" in metadata


def lend_kernels(package, cache):
    """Compiling them all again would take minutes. One is left for the installation to compile."""
    load_kernels()
    for source in (ROOT / "core").rglob("*.py"):
        twin = package / source.relative_to(ROOT)
        own, theirs = (
            UserProvidedCacheLocator.get_suitable_cache_subpath(str(p)) for p in (source, twin)
        )
        if (CACHE / own).exists() and not (folder := cache / CACHE.name / theirs).exists():
            shutil.copytree(CACHE / own, folder, ignore=shutil.ignore_patterns("*lowest_bounds*"))


def test_the_installed_wheel_works_anywhere_and_writes_nothing_into_itself(
    wheel, tmp_path, browser
):
    scripts, packages = environment(tmp_path / "env")
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--quiet"]
    subprocess.run([*pip, "--no-deps", "--ignore-installed", wheel], check=True)
    lend_kernels(packages / "churnsift", tmp_path / "cache")
    installed = set(packages.rglob("*"))
    env = {"PYTHONDONTWRITEBYTECODE": "1", "CHURNSIFT_CACHE": str(tmp_path / "cache")}
    with serve([scripts / "churnsift"], tmp_path, env) as url:
        dashboard = Dashboard(browser, url, "lp-svm?demo=subscription")
        dashboard.sees("Compiling the solver")
        expect(dashboard.headline).to_contain_text("of 12 attributes", timeout=300_000)
        keep = dashboard.page.get_by_role("button", name="Keep this model", disabled=False)
        expect(keep).to_have_css("background-color", "rgb(31, 111, 176)", timeout=60_000)
    command = [scripts / "churnsift", "fit", INPUTS / "clean.csv", "--json"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
    )
    assert json.loads(done.stdout)["proven"]
    assert "Compiling" not in done.stderr
    assert set(packages.rglob("*")) == installed
    assert any((tmp_path / "cache").rglob("*lowest_bounds*.nbc"))


def test_a_checkout_runs_with_only_its_requirements(tmp_path, browser):
    scripts, _ = environment(tmp_path / "env")
    command = [scripts / "python", "-m", "streamlit", "run", ROOT / "app.py"]
    with serve(command, tmp_path) as url:
        Dashboard(browser, url, "lp-svm?demo=subscription").sees("Proven. No set")
