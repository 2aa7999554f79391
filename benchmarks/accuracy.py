"""Test AUC of `--auto` against boosting and InterpretML's EBM, all fitted on the same rows."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import tables
from benchmarks.measure import print_header, print_row
from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.comparison.methods import boosting_few
from churnsift.core.data.encoding import as_numbers
from churnsift.core.data.table import Table
from churnsift.core.evaluation.recommend import recommend
from churnsift.core.metrics import auc
from churnsift.core.selection.prepare import make_task
from churnsift.core.settings import Settings
from churnsift.core.workflow.study import FOLDS_SHARE, Study

FOUR = ("telco", "bank_churn", "card_churn", "iranian")
TABLES = (*FOUR, "bigml", "ecommerce", "hr_attrition", "gym", "hr_left", "waze")
SEEDS = (0, 1, 2)
COUNT = 5
UNCAPPED_SECONDS = 5.0  # for the proof of a large set, which would seldom end in the usual 60
TITLES = ("Default, 5", "`--auto`, 5", "Boosting, 5", "EBM, 5", "`--auto`", "Boosting, all")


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


def _peer(model, table: Table, names: list[str]) -> float:
    x, train, test = raw(table, names), table.split.train, table.split.test
    scores = model.fit(x.iloc[train], table.churned[train]).decision_function(x.iloc[test])
    return auc(scores, np.where(table.churned[test], 1.0, -1.0)).value


def peers(table: Table, seed: int) -> tuple[float, float, float]:
    """Boosting and the EBM on boosting's best five, and boosting on everything."""
    task = make_task(table, Settings(seed=seed))
    five = task.names(next(boosting_few.entries(task, [COUNT], Control())).attributes)
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=seed
    )
    everything = list(task.dataset.names)
    return (
        _peer(boosting, table, five),
        _peer(ebm(), table, five),
        _peer(boosting, table, everything),
    )


def _split(name: str, seed: int) -> tuple[list[float], str, int]:
    table, capped = tables.table(name, seed), Settings(max_attributes=COUNT, seed=seed)
    folds = Control().within(FOLDS_SHARE * capped.time_limit)
    uncapped = recommend(table, Settings(seed=seed), folds, Pool()).settings
    plain, few, free = (
        Study(table, settings, auto=auto).run().result()
        for settings, auto in (
            (capped, False),
            (capped, True),
            (uncapped.replace(time_limit=UNCAPPED_SECONDS), False),
        )
    )
    boosted, explained, on_all = peers(table, seed)
    ours = [result.test.auc.value for result in (plain, few, free)]
    shape = few.settings.shape + "?" * (not few.selection.certificate.proven)
    return [*ours[:2], boosted, explained, ours[2], on_all], shape, len(free.attributes)


def main() -> None:
    print_header("Test AUC, mean of 3 splits", *TITLES, "Shapes, 5", "Counts")
    means = {}
    for name in TABLES:
        aucs, shapes, counts = zip(*(_split(name, seed) for seed in SEEDS), strict=True)
        means[name] = np.mean(aucs, axis=0)
        chosen = ", ".join(dict.fromkeys(shapes)), ", ".join(map(str, counts))
        print_row([f"`{name}`", *(f"{value:.3f}" for value in means[name]), *chosen])
    for label, names in (
        ("Mean", TABLES),
        ("Without `hr_attrition`", [name for name in TABLES if name != "hr_attrition"]),
        ("The first four", FOUR),
    ):
        row = np.mean([means[name] for name in names], axis=0)
        print_row([label, *(f"{value:.3f}" for value in row), "", ""])
