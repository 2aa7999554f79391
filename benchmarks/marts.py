"""Made-up customer marts of hundreds of columns or a million rows, on two threads."""

import runpy
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.measure import DATA, apart, peak, print_header, print_row, seconds
from churnsift.core.features.dataset import encode, make_dataset
from churnsift.core.features.encoding import Preparation
from churnsift.core.report.text.summary import summary
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table

FEW, LIMIT = 5, 10.0
_folder = tempfile.TemporaryDirectory()


@cache
def mart(rows: int, columns: int) -> Path:
    make = runpy.run_path(str(DATA.parent / "inputs" / "make_mart.py"))["mart"]
    make(rows, columns).to_csv(path := Path(_folder.name) / f"{rows}x{columns}.csv", index=False)
    return path


def _ours(file: Path, auto: bool = False, **options: Any) -> tuple[float, float, dict[str, Any]]:
    """Seconds from the table as read to all that the command prints, peak GB, and that."""
    load_kernels()
    table, start = load_table(file), time.perf_counter()
    found = summary(Study(table, Settings(**options), auto=auto).run().result(), path=True)
    return time.perf_counter() - start, peak(), found


def _boosting(file: Path) -> tuple[float, float, float]:
    table = load_table(file)
    x, y = table.frame[[column.name for column in table.attributes]], table.churned
    train, test = table.split.train, table.split.test
    model = HistGradientBoostingClassifier(learning_rate=0.05, max_leaf_nodes=15, random_state=0)
    spent = seconds(lambda: model.fit(x.iloc[train], y[train]))
    return spent, peak(), roc_auc_score(y[test], model.decision_function(x.iloc[test]))


def _proven_up_to(found: dict[str, Any]) -> int:
    return next(point["count"] for point in found["path"] if not point["proven"]) - 1


def _peers(file: Path) -> dict[str, tuple[float, float]]:
    """Seconds and test AUC with FEW attributes. scikit-learn's takes FEW encoded columns."""
    from abess import LogisticRegression as Abess

    table = load_table(file)
    dataset = make_dataset(table, Preparation())
    train, held = dataset.train, dataset.validation
    test, encoding = encode(table, dataset.encoding, table.split.test), dataset.encoding
    owners = np.repeat(np.arange(len(encoding.codes)), np.diff(encoding.starts))
    # A category's columns sum to one, which abess cannot take: its first level is left out.
    kept = np.isin(
        np.arange(len(owners)), encoding.starts[:-1][np.diff(encoding.starts) > 1], invert=True
    )
    abess = Abess(support_size=[FEW], group=owners[kept], thread=2)
    spent = seconds(lambda: abess.fit(train.x[:, kept], train.y > 0))
    found = {"abess": (spent, roc_auc_score(test.y, test.x[:, kept] @ abess.coef_))}
    x, y = np.vstack([train.x, held.x]), np.append(train.y, held.y)
    split = [(np.arange(len(train.y)), np.arange(len(train.y), len(y)))]
    forward = SequentialFeatureSelector(
        LogisticRegression(), n_features_to_select=FEW, scoring="roc_auc", cv=split
    )
    spent, columns = seconds(lambda: forward.fit(x, y)), forward.get_support()
    model = LogisticRegression().fit(train.x[:, columns], train.y)
    auc = roc_auc_score(test.y, model.decision_function(test.x[:, columns]))
    return found | {"`SequentialFeatureSelector`": (spent, auc)}


def against_selectors() -> None:
    print_header(f"{FEW} attributes of 5,000 rows", "Method", "Seconds", "Against ours", "Test AUC")
    for columns in (300, 3000):
        table, start = load_table(file := mart(5000, columns)), time.perf_counter()
        # A limit that has run out leaves the first answer alone.
        first = Study(table, Settings(max_attributes=FEW, time_limit=1e-3)).run().result()
        ours = time.perf_counter() - start
        spent, _, found = apart(_ours, file, max_attributes=FEW, time_limit=LIMIT)
        rows = {
            "Ours, first answer": (ours, first.test.auc.value),
            f"Ours, {'proven' if found['proven'] else 'at the limit'}": (
                spent,
                found["test"]["auc"],
            ),
        }
        for name, (spent, auc) in (rows | apart(_peers, file)).items():
            print_row(
                [f"{columns:,} columns", name, f"{spent:.1f}", f"{spent / ours:.1f}×", f"{auc:.3f}"]
            )


def within_limits() -> None:
    print_header(
        *("Table", "Run", "Answer after", "Peak", "Attributes", "Test AUC", "Proven"),
        *("Boosting on all", "Time against it"),
    )
    boosting = cache(partial(apart, _boosting))
    runs: list[tuple[int, int, str, dict[str, Any]]] = [
        (5000, 300, "60 s", {}),
        (5000, 300, "curves, 10 s", {"shape": "curves", "time_limit": LIMIT}),
        (5000, 3000, "10 s", {"time_limit": LIMIT}),
        (5000, 3000, "bilevel, 10 s", {"method": "bilevel", "time_limit": LIMIT}),
        (5000, 300, "default, 20 s", {"auto": True, "time_limit": 2 * LIMIT}),
        (10_000, 30, "default", {"auto": True}),
        (100_000, 30, "default", {"auto": True}),
        (1_000_000, 30, "curves, 10 s", {"shape": "curves", "time_limit": LIMIT}),
    ]
    for rows, columns, name, options in runs:
        spent, most, found = apart(_ours, file := mart(rows, columns), **options)
        theirs, their_peak, their_auc = boosting(file)
        proven = "yes" if found["proven"] else "no"
        if found["settings"]["method"] == "lp-svm" and "path" in found:
            count = _proven_up_to(found)
            gaps = [
                f"{1 - p['bound'] / p['objective']:.0%}" for p in found["path"][count : count + 3]
            ]
            proven = f"counts to {count}; next gaps {', '.join(gaps)}"
        print_row(
            [
                *(f"{rows:,} × {columns:,}", name, f"{spent:.1f} s", f"{most:.1f} GB"),
                *(len(found["attributes"]), f"{found['test']['auc']:.3f}", proven),
                *(
                    f"{theirs:.1f} s, {their_peak:.1f} GB, {their_auc:.3f}",
                    f"{spent / theirs:.1f}×",
                ),
            ]
        )


def main() -> None:
    against_selectors()
    within_limits()
