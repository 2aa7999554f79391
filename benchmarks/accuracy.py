"""Test AUC of `--auto --max-attributes 5` against boosting on everything, and RFE with five."""

import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.svm import SVC

from benchmarks import tables
from benchmarks.measure import print_header, print_row
from churnsift.core.metrics import auc
from churnsift.core.settings import Settings
from churnsift.core.workflow.result import Result
from churnsift.core.workflow.study import Study

TABLES = ("telco", "bank_churn", "card_churn", "iranian", "hr_attrition")
SEEDS = (0, 1, 2)
COUNT = 5


def _boosting(plain: Result) -> float:
    train, test = plain.task.dataset.train, plain.test_rows
    model = HistGradientBoostingClassifier(learning_rate=0.05, max_leaf_nodes=15, random_state=0)
    return auc(model.fit(train.x, train.y).decision_function(test.x), test.y).value


def _rfe(plain: Result) -> float:
    """Whole attributes leave one by one, the least squared weight first, at the default C1."""
    dataset, test = plain.task.dataset, plain.test_rows
    kept = list(range(len(dataset.names)))
    while True:
        columns = dataset.encoding.columns(kept)
        model = SVC(kernel="linear", C=plain.task.svm.c1, class_weight="balanced")
        model.fit(dataset.train.x[:, columns], dataset.train.y)
        if len(kept) == COUNT:
            return auc(model.decision_function(test.x[:, columns]), test.y).value
        weights = np.zeros(dataset.train.x.shape[1])
        weights[columns] = model.coef_[0] ** 2
        kept.remove(min(kept, key=lambda j: weights[dataset.encoding.span(j)].sum()))


def main() -> None:
    print_header(
        "Test AUC, mean of 3 splits",
        "Default model",
        "RFE",
        "`--auto`",
        "Boosting",
        "Behind boosting",
        "`--auto` takes",
    )
    means, settings = [], Settings(max_attributes=COUNT)
    for name in TABLES:
        rows = []
        for seed in SEEDS:
            table = tables.table(name, seed)
            plain, start = Study(table, settings).run().result(), time.perf_counter()
            auto = Study(table, settings.replace(seed=seed), auto=True).run().result()
            took = time.perf_counter() - start
            rows.append(
                [plain.test.auc.value, _rfe(plain), auto.test.auc.value, _boosting(plain), took]
            )
        means.append(np.mean(rows, axis=0))
        _print(f"`{name}`", means[-1])
    _print("Mean", np.mean(means, axis=0))


def _print(label: str, row: np.ndarray) -> None:
    print_row(
        [label, *(f"{value:.3f}" for value in row[:4]), f"{row[3] - row[2]:.3f}", f"{row[4]:.0f} s"]
    )
