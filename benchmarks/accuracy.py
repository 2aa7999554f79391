"""Test AUC of the default model against boosting and InterpretML's EBM, on the same rows."""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import tables
from benchmarks.measure import print_header, print_row
from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.learners import boosting_elimination
from churnsift.core.metrics.classification import auc
from churnsift.core.selection.prepare import make_problem
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table
from churnsift.core.table.values.numeric import as_numbers

TABLES = (
    *("telco", "bank_churn", "card_churn", "iranian", "bigml"),
    *("ecommerce", "hr_attrition", "gym", "hr_left", "waze"),
)
SEEDS = (0, 1, 2)
COUNT = 5
TITLES = ("Default", "Boosting, all", "As published", "Default, 5", "Boosting, 5", "EBM, 5")


def raw(table: Table, names: list[str]) -> pd.DataFrame:
    """Peers get the columns as they like them: with their blanks, and categories as such.
    Boosting takes 255 levels at most, so any rarer ones become blanks."""

    def column(values: pd.Series) -> object:
        if values.dtype.kind in "fM":
            return as_numbers(values)
        levels = values.iloc[table.split.train].value_counts().index
        return values if len(levels) <= 255 else values.cat.set_categories(levels[:255].tolist())

    return pd.DataFrame({name: column(table.frame[name]) for name in names})


def ebm() -> object:
    from interpret.glassbox import ExplainableBoostingClassifier  # the `benchmarks` extra

    return ExplainableBoostingClassifier(n_jobs=2)


def boosting(seed: int) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=seed
    )


def peer_auc(model, table: Table, names: list[str]) -> float:
    x, train, test = raw(table, names), table.split.train, table.split.test
    scores = model.fit(x.iloc[train], table.churned[train]).decision_function(x.iloc[test])
    return auc(scores, np.where(table.churned[test], 1.0, -1.0)).value


def peers(table: Table, seed: int) -> tuple[float, float, float]:
    """Boosting and the EBM on boosting's best five, and boosting on everything."""
    problem = make_problem(table, Settings(seed=seed))
    five = problem.names(next(boosting_elimination(problem, [COUNT], Control())).attributes)
    return (
        peer_auc(boosting(seed), table, five),
        peer_auc(ebm(), table, five),
        peer_auc(boosting(seed), table, list(problem.dataset.names)),
    )


def _split(name: str, seed: int) -> tuple[list[float], str, str, float]:
    table, start = tables.table(name, seed), time.perf_counter()
    default = Study(table, Settings(seed=seed), untuned=True).run().result()
    spent = time.perf_counter() - start
    few = Study(table, Settings(max_attributes=COUNT, seed=seed), untuned=True).run().result()
    published = Study(table, Settings(seed=seed)).run().result()
    boosted, explained, on_all = peers(table, seed)
    ours = [result.test.auc.value for result in (default, published, few)]
    count = f"{len(default.attributes)}{'?' * (not default.selection.certificate.proven)}"
    return [ours[0], on_all, *ours[1:], boosted, explained], default.settings.shape, count, spent


def main() -> None:
    print_header("Test AUC, mean of 3 splits", *TITLES, "Shapes", "Counts", "Slowest")
    means = {}
    for name in TABLES:
        aucs, shapes, counts, times = zip(*(_split(name, seed) for seed in SEEDS), strict=True)
        means[name] = np.mean(aucs, axis=0)
        chosen = ", ".join(dict.fromkeys(shapes)), ", ".join(counts), f"{max(times):.0f} s"
        print_row([f"`{name}`", *(f"{value:.3f}" for value in means[name]), *chosen])
    for label, names in (
        ("Mean", TABLES),
        ("Without `hr_attrition`", [name for name in TABLES if name != "hr_attrition"]),
    ):
        row = np.mean([means[name] for name in names], axis=0)
        print_row([label, *(f"{value:.3f}" for value in row), "", "", ""])
