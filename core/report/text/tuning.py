"""The cross-validated primary metric (AUC or R²) over C1 and the count.

The count stands in for C2. It reaches every model that a C2 does, and means the same at every C1.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.wording import counted, number
from churnsift.core.evaluation.cross_validation import GridPoint
from churnsift.core.evaluation.recommend import TOLERANCE, TOLERANCE_UNCAPPED

COUNTS = (*range(1, 13), 15, 20, 30)


def _mean_score(point: GridPoint, count: int) -> float:
    """The primary metric of each fold's best set of at most `count` attributes, averaged."""
    scores = []
    for fold in point.folds:
        best = [step.winner for step in fold.frontier.steps if len(step.winner) <= count][-1]
        scores.append(fold.scores[best].value)
    return float(np.mean(scores))


def tuning_table(points: Sequence[GridPoint]) -> pd.DataFrame:
    """For each C1 and count, the mean `score` of the folds' best sets within that count."""
    sizes = [len(chosen) for point in points for fold in point.folds for chosen in fold.scores]
    fewest, most = max(min(sizes), 1), max(*sizes, 1)
    counts = sorted({fewest, most, *(count for count in COUNTS if fewest < count < most)})
    rows = [
        (point.settings.c1, count, _mean_score(point, count))
        for point in points
        for count in counts
    ]
    return pd.DataFrame(rows, columns=["c1", "count", "score"])


def recommended_cell(table: pd.DataFrame, cap: int | None) -> int:
    """The row of a `tuning_table` with the fewest attributes that come close to the best score, at
    their best C1."""
    allowed = table[table["count"] <= max(cap or np.inf, table["count"].min())]
    tolerance = TOLERANCE if cap else TOLERANCE_UNCAPPED
    close = allowed[allowed["score"] >= allowed["score"].max() - tolerance]
    return int(close[close["count"] == close["count"].min()]["score"].idxmax())


def describe_cell(table: pd.DataFrame, row: int, name: str) -> str:
    """A sentence on the recommended row of a `tuning_table`. `name` is the metric's."""
    c1, count, score = table.loc[row]
    return (
        f"The fewest that come close: {counted(int(count), 'attribute')} at C1 = {number(c1)}, "
        f"with an {name} of {score:.3f}. The highest is {table['score'].max():.3f}."
    )
