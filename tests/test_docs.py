"""The README's commands and examples, the docstrings' examples, and the docs' links."""

import doctest
import importlib
import re
import shlex
import sys
from pathlib import Path

import pytest
import typer

from churnsift.cli.main import app
from dashboard import Dashboard, serve
from support import ROOT, churnsift

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def commands(start):
    lines = (
        shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines()
    )
    return [words for words in lines if words[: len(start)] == start]


def test_the_readmes_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = [words[1:] for words in commands(["churnsift"]) if len(words) > 1]
    assert len(examples) >= 5
    for arguments in examples:
        status, _, err = churnsift(*arguments)
        assert status == 0, err
    names = {}
    for block in blocks("python"):
        exec(block, names)
    assert names["model"].certificate_.proven
    assert {"model.json", "calls.csv", "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_the_readmes_first_command_opens_the_dashboard_and_ci_runs_the_second(browser):
    start, test = commands(["python", "scripts/run.py"])
    assert " ".join(test[1:]) in (ROOT / ".ci" / "run").read_text()
    if Path(sys.prefix) != ROOT / ".venv":
        pytest.skip("it would set up .venv, which this test run does not use")
    with serve([sys.executable, *start[1:]]) as url:
        Dashboard(browser, url).sees("Upload your table")


def test_the_examples_in_docstrings():
    sources = [p for p in (ROOT / "core").rglob("*.py") if ">>>" in p.read_text(encoding="utf-8")]
    names = [".".join(("churnsift", *p.relative_to(ROOT).with_suffix("").parts)) for p in sources]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert results
    assert not any(result.failed for result in results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_is_documented():
    docs = " ".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = {
        flag
        for command in typer.main.get_command(app).commands.values()
        for parameter in command.params
        for flag in parameter.opts
        if flag.startswith("--")
    }
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", docs)] == []
