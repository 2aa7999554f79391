"""Cross-validated skill over C1 and the count.

The count stands in for C2. It reaches every model that a C2 does, and means the same at every C1.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from churnsift.core.base.wording import counted, number
from churnsift.core.evaluation.cross_validation import GridPoint
from churnsift.core.evaluation.recommend import AS_GOOD, AS_GOOD_UNCAPPED

COUNTS = (*range(1, 13), 15, 20, 30)


def _skill(point: GridPoint, count: int) -> float:
    sets = (
        [step.winner for step in fold.frontier.steps if len(step.winner) <= count][-1]
        for fold in point.folds
    )
    return float(
        np.mean([fold.skills[own].value for fold, own in zip(point.folds, sets, strict=True)])
    )


def tuning_table(points: Sequence[GridPoint]) -> pd.DataFrame:
    """For each C1 and count, the mean skill of the folds' best sets within that count."""
    sizes = [len(own) for point in points for fold in point.folds for own in fold.skills]
    fewest, most = max(min(sizes), 1), max(*sizes, 1)
    counts = sorted({fewest, most, *(count for count in COUNTS if fewest < count < most)})
    rows = [
        (point.settings.c1, count, _skill(point, count)) for point in points for count in counts
    ]
    return pd.DataFrame(rows, columns=["c1", "count", "skill"])


def recommended_cell(table: pd.DataFrame, cap: int | None) -> int:
    """The row of the fewest attributes that come close to the best, at their best C1."""
    allowed = table[table["count"] <= max(cap or np.inf, table["count"].min())]
    close = allowed[
        allowed["skill"] >= allowed["skill"].max() - (AS_GOOD if cap else AS_GOOD_UNCAPPED)
    ]
    return int(close[close["count"] == close["count"].min()]["skill"].idxmax())


def describe_cell(table: pd.DataFrame, row: int, name: str) -> str:
    c1, count, skill = table.loc[row]
    return (
        f"The fewest that come close: {counted(int(count), 'attribute')} at C1 = {number(c1)}, "
        f"with an {name} of {skill:.3f}. The highest is {table['skill'].max():.3f}."
    )
