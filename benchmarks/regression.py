"""A number as the label: one fit, the proven path, and accuracy, each against its peer."""

from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import RFE
from sklearn.metrics import r2_score
from sklearn.svm import SVR

from benchmarks import tables
from benchmarks.accuracy import COUNT, SEEDS, raw
from benchmarks.fit import cold_fit
from benchmarks.measure import print_header, print_row, seconds
from benchmarks.searches import prove
from churnsift.core.settings import Settings
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.study import Study
from churnsift.core.svm.reference import solve_reference
from churnsift.core.table.table import Table

TABLES = ("insurance_charges", "auto_clv", "bike_hour")


def fits() -> None:
    print_header("One fit", "C1", "Hinge", "Against Clarabel", "Squared", "Against Clarabel")
    for name in TABLES:
        for label, c1 in tables.C1S.items():
            cells = []
            for loss in ("hinge", "squared"):
                problem = tables.problem(name, c1=c1, loss=loss)
                posed = problem.dataset.train.x, problem.dataset.train.y, problem.svm
                assert solve_reference(*posed).agrees_with(cold_fit(*posed).objective)
                ours = seconds(partial(cold_fit, *posed), 31)
                clarabel = seconds(partial(solve_reference, *posed), 3)
                cells += [f"{1e3 * ours:.3g} ms", f"{clarabel / ours:.0f}×"]
            print_row([f"`{name}`", label, *cells])


def paths() -> None:
    print_header("Every count, proven", "C1", "One thread", "RFE with `SVR`", "Ratio")
    for label, c1 in tables.C1S.items():
        problem = tables.problem("auto_clv", c1=c1)
        peer = SVR(kernel="linear", C=problem.svm.c1, epsilon=problem.settings.epsilon)
        train = problem.dataset.train
        rfe = seconds(partial(RFE(peer, n_features_to_select=1).fit, train.x, train.y))
        ours = np.median([prove("auto_clv", 1, c1=c1) for _ in range(3)])
        print_row(["`auto_clv`", label, f"{ours:.2f} s", f"{rfe:.1f} s", f"{rfe / ours:.0f}×"])


def _boosted(table: Table, seed: int) -> float:
    x, y, split = raw(table, [c.name for c in table.attributes]), table.outcomes, table.split
    model = HistGradientBoostingRegressor(
        learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=seed
    ).fit(x.iloc[split.train], y[split.train])
    return r2_score(y[split.test], model.predict(x.iloc[split.test]))


def _split(name: str, seed: int) -> tuple[list[float], str]:
    table, settings = tables.table(name, seed), Settings(max_attributes=COUNT, seed=seed)
    plain, tuned = (Study(table, settings, auto=auto).run().result() for auto in (False, True))
    scores = [plain.test.primary.value, tuned.test.primary.value, _boosted(table, seed)]
    kind = f"{tuned.settings.shape} ({len(tuned.attributes)})"
    unproven = "?" * (not tuned.selection.certificate.proven)
    return [*scores, keep_model(tuned).test.coverage.value], kind + unproven


def accuracy() -> None:
    titles = "As published, 5", "Default, 5", "Boosting, all", "Behind by", "Most on a split"
    print_header("Test R², mean of 3 splits", *titles, "Chosen", "Within the 90% interval")
    for name in TABLES:
        rows, kinds = zip(*(_split(name, seed) for seed in SEEDS), strict=True)
        *scores, coverage = np.mean(rows, axis=0)
        gaps = [row[2] - row[1] for row in rows]
        cells = (f"{value:.3f}" for value in (*scores, np.mean(gaps), max(gaps)))
        print_row([f"`{name}`", *cells, ", ".join(dict.fromkeys(kinds)), f"{coverage:.1%}"])


def main() -> None:
    fits()
    paths()
    accuracy()
