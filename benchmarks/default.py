"""How long the default model takes, on two threads, against one fit of boosting."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import tables
from benchmarks.accuracy import SEEDS, TABLES, boosting, peer_auc, raw
from benchmarks.measure import DATA, print_header, print_row, seconds
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods.svm import rfe
from churnsift.core.metrics.classification import auc
from churnsift.core.selection.prepare import make_problem
from churnsift.core.settings import Settings
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table
from tests.dashboard import Dashboard, open_browser, serve

USUAL, WIDE, FEW = ("telco", "card_churn"), ("cell2cell", "kdd2009_sample"), 3


def _names(table: Table) -> list[str]:
    return [column.name for column in table.attributes]


def _boosting_seconds(table: Table) -> float:
    x, train = raw(table, _names(table)), table.split.train
    return seconds(lambda: boosting(0).fit(x.iloc[train], table.churned[train]), 5)


def with_its_proof() -> None:
    print_header("Default fit with its proof", "Seeds 0, 1, 2", "One boosting fit", "Ratios")
    for name in USUAL:
        times, peer = [], _boosting_seconds(tables.table(name))
        for seed in SEEDS:
            study = Study(tables.table(name, seed), Settings(seed=seed), untuned=True)
            times.append(seconds(lambda study=study: study.run(pool=Pool(2))))
            assert study.result().selection.certificate.proven
        ours, ratios = (
            ", ".join(f"{t / unit:{form}}" for t in times)
            for unit, form in ((1, ".1f"), (peer, ".0f"))
        )
        print_row([f"`{name}`", f"{ours} s", f"{peer:.2f} s", ratios])


def on_the_page() -> None:
    print_header("From choosing the file", "The first chart", "Against one boosting fit")
    with open_browser() as browser, serve() as url:
        for name in USUAL:
            peer, page = _boosting_seconds(tables.table(name)), Dashboard(browser, url).page
            page.wait_for_timeout(6000)  # a new server loads its solver
            start = time.perf_counter()
            page.locator("input[type=file]").first.set_input_files(DATA / "churn" / f"{name}.csv")
            page.get_by_role("button", name="Find the attributes").click()
            page.wait_for_function("document.querySelector('.cs-path .trace')")
            spent = time.perf_counter() - start
            print_row([f"`{name}`", f"{spent:.1f} s", f"{spent / peer:.0f}×"])
            page.get_by_text("Proven. No").wait_for()
            page.context.close()


def _watched(table: Table, seed: int) -> tuple[float, float, Result]:
    """Seconds to the first answer and to the proof of the small counts, as the page asks."""
    study, control = Study(table, Settings(seed=seed), untuned=True, live=True), Control()
    start, answered, proven = time.perf_counter(), np.inf, np.inf
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study.run, control, Pool(2), path=True)
        while not (running.done() or control.stopped):
            time.sleep(0.05)
            answered = min(answered, time.perf_counter() - start if study.ready else np.inf)
            if sum(point.proven for point in study.path[:FEW]) == FEW:
                proven = time.perf_counter() - start
                control.stop()
        running.result()
    return answered, proven, study.result()


def on_wide_tables() -> None:
    titles = "Test AUC", "Boosting, all", "Counts", "An answer", f"Counts to {FEW} proven"
    print_header("Wide tables, 3 splits", *titles, "One boosting fit")
    for name in WIDE:
        splits = [tables.table(name, seed) for seed in SEEDS]
        answered, proven, results = zip(*map(_watched, splits, SEEDS), strict=True)
        theirs = [peer_auc(boosting(s), t, _names(t)) for t, s in zip(splits, SEEDS, strict=True)]
        print_row(
            [
                f"`{name}`",
                f"{np.mean([result.test.auc.value for result in results]):.3f}",
                f"{np.mean(theirs):.3f}",
                ", ".join(str(len(result.attributes)) for result in results),
                *(f"{min(times):.0f} to {max(times):.0f} s" for times in (answered, proven)),
                f"{_boosting_seconds(splits[0]):.1f} s",
            ]
        )


def _rfe_auc(result: Result) -> float:
    """With as many attributes and straight lines, at the C1 that validation rows prefer."""
    plain = Study(result.table, Settings(max_attributes=1)).run().result()
    problem, test = make_problem(result.table, Settings()), plain.test_rows
    held = problem.dataset.validation
    entries = rfe(problem, [len(result.attributes)], Control())
    best = max(entries, key=lambda entry: auc(entry.scores(held.x), held.y).value)
    return auc(best.scores(test.x), test.y).value


def bilevel() -> None:
    print_header("Bilevel default, seed 0", "Cap", "Proven in", "Attributes", "Test AUC", "RFE")
    scores = []
    for name in TABLES:
        study = Study(tables.table(name), Settings(method="bilevel"), untuned=True)
        spent, result = seconds(lambda study=study: study.run(pool=Pool(2))), study.result()
        scores.append([result.test.auc.value, _rfe_auc(result)])
        proof = f"{spent:.0f} s" if result.selection.certificate.proven else "not proven"
        cap, aucs = result.settings.max_attributes or "none", (f"{v:.3f}" for v in scores[-1])
        print_row([f"`{name}`", cap, proof, len(result.attributes), *aucs])
    print_row(["Mean", "", "", "", *(f"{value:.3f}" for value in np.mean(scores, axis=0))])


def compiling() -> None:
    print_header("With an empty cache", "Seconds", "Against a later run", "Lines of log")
    with tempfile.TemporaryDirectory() as cache:
        for title, options in (("LP-SVM", []), ("Then bilevel", ["--method=bilevel"])):
            command = [sys.executable, "-m", "churnsift", "fit", "tests/inputs/clean.csv", *options]
            times, logs = [], []
            for _ in range(2):
                start, env = time.perf_counter(), os.environ | {"CHURNSIFT_CACHE": cache}
                logs.append(
                    subprocess.run(command, env=env, capture_output=True, check=True).stderr
                )
                times.append(time.perf_counter() - start)
            ratio = f"{times[0] / times[1]:.0f}×"
            print_row([title, f"{times[0] - times[1]:.0f}", ratio, len(logs[0].splitlines())])


def main() -> None:
    with_its_proof()
    on_the_page()
    on_wide_tables()
    bilevel()
    compiling()
