"""Search for columns that add up to the label, each with a plus or a minus sign."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from churnsift.core.base.arrays import Flags, Floats

MOST_PARTS = 26
STRAY = 5.0  # times a column's range, from its median


def inner_range(values: Floats) -> Any:
    """The range of each column, from its 5th to its 95th percentile."""
    return np.ptp(np.quantile(values, [0.05, 0.95], axis=0), axis=0)


def _without_outliers(x: Floats) -> tuple[Floats, Flags]:
    """Replace outliers and blanks by their column's median, since a few would mislead least
    squares. Also returns where they were."""
    middle = np.nanmedian(x, axis=0)
    gaps = np.isnan(x)
    x = np.where(gaps, middle, x)
    reach = STRAY * inner_range(x)
    odd = gaps | ((np.abs(x - middle) > reach) & (reach > 0))
    return np.where(odd, middle, x), odd


def candidate_sums(x: Floats, y: Floats) -> Iterator[tuple[list[int], Floats]]:
    """Yield growing sets of columns that may add up to `y`, with their signs, by forward
    regression."""
    (x, odd), (y, is_outlier) = _without_outliers(x), _without_outliers(y)
    spare, rest, taken = x - x.mean(axis=0), y - y.mean(), list[int]()
    sizes = np.einsum("ij,ij->j", spare, spare)
    sizes[(rest @ spare) ** 2 > (1 - 1e-9) * sizes * (rest @ rest)] = np.inf  # a copy ends it early
    while len(taken) < min(MOST_PARTS, len(y) // 4):
        left = np.einsum("ij,ij->j", spare, spare)
        gains = (rest @ spare) ** 2 / np.where(left > 1e-12 * sizes, left, np.inf)
        if gains.max() <= (rest @ rest) * 4 / len(y):  # no more than chance gives
            return
        taken.append(int(gains.argmax()))
        axis = spare[:, taken[-1]] / math.sqrt(left[taken[-1]])
        spare, rest = spare - np.outer(axis, axis @ spare), rest - axis * (axis @ rest)
        if (rows := ~(is_outlier | odd[:, taken].any(axis=1))).sum() > len(taken):
            parts, label = x[:, taken][rows], y[rows] - y[rows].mean()
            weights = np.linalg.lstsq(parts - parts.mean(axis=0), label)[0]
            strongest = weights[np.argmax(np.abs(weights) * parts.std(axis=0))]
            signs = np.rint(weights / (abs(strongest) or 1.0))
            if np.count_nonzero(signs) > 1 and np.abs(signs).max() == 1:
                yield [j for j, sign in zip(taken, signs, strict=True) if sign], signs[signs != 0]
