"""Rows that are copies of one another, as one row with a weight."""

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.table.splits.repeats import row_hashes


def distinct_rows(
    frame: pd.DataFrame, label: Flags | Floats, weights: Floats | None
) -> tuple[Ints, Floats | None]:
    """The rows to keep, and their weights. No copy can then be held out from its original.

    Repeating a row and weighting it give the same answer, in an order that the values decide.
    Rows that only look alike, as they must with a few coarse attributes, stay apart.
    """
    hashes, chance = row_hashes(frame, label)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    if len(hashes) - len(first) > 1.5 * chance * len(hashes) ** 2:
        return first, np.bincount(group, weights).astype(float)
    if weights is None:
        return np.arange(len(hashes)), None
    order = np.argsort(hashes, kind="stable")
    return order, weights[order]
