"""Whether a price, or folds, make the bilevel selector's choice hold up on test rows."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import pandas as pd
from scipy import stats

from benchmarks.comparison import CHURN, sources
from benchmarks.measure import DATA, print_header, print_row
from churnsift.core.base.pool import CORES, Pool
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table

SPLITS, CAP = 3, 10
SECONDS = {1: 2.0, 5: 5.0}  # by the number of folds
PRICES = (0.0, 0.002, 0.005, 0.01)


def run_split(name: str, seed: int) -> list[tuple[object, ...]]:
    source = sources()[name]
    options = TableOptions(target=source["target"], positive=source["positive_label"], seed=seed)
    table = load_table(DATA / source["file"], options)
    base = Settings(seed=seed, max_attributes=CAP, time_limit=SECONDS[1])
    rival = Study(table, base).run(pool=Pool(1), path=True).result()
    theirs = rival.test_of(rival.problem.pick(rival.selection.path).model).balanced_accuracy.value
    rows = []
    for folds, seconds in SECONDS.items():
        settings = base.replace(method="bilevel", folds=folds, time_limit=seconds)
        study = Study(table, settings).run(pool=Pool(1))
        for price in PRICES:
            result = study.result(settings.replace(price=price))
            test = result.test.balanced_accuracy.value
            scores = 100 * (result.leaders_score - test), 100 * test, 100 * (test - theirs)
            rows.append((name, seed, folds, price, len(result.attributes), *scores))
    return rows


def _with_interval(points: pd.Series) -> str:
    """Tables, not splits, are the independent units."""
    means = points.groupby("table").mean()
    half = stats.t.ppf(0.975, len(means) - 1) * means.sem()
    return f"{means.mean():+.1f} ± {half:.1f}" if means.any() else ""


def main() -> None:
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        splits = pool.map(run_split, *zip(*product(sources(), range(SPLITS)), strict=True))
        names = ["table", "split", "folds", "price", "count", "optimism", "test", "lead"]
        results = pd.DataFrame([row for rows in splits for row in rows], columns=names)
    print_header(
        *("Tables", "Folds", "Price", "Attributes", "The leader's score, less the test score"),
        *("Test score, less the plain leader's", "Less LP-SVM's"),
    )
    for group, cases in results.groupby(~results["table"].isin(CHURN)):
        ways = dict(list(cases.set_index(["table", "split"]).groupby(["folds", "price"])))
        for (folds, price), found in ways.items():
            figures = found["optimism"], found["test"] - ways[1, 0.0]["test"], found["lead"]
            tables, count = "other" if group else "churn", f"{found['count'].mean():.1f}"
            print_row([tables, folds, f"{price:g}", count, *map(_with_interval, figures)])
