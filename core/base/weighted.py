"""Statistics of rows that may each stand for several customers.

Weights of None mean one customer a row. `clusters` gives a shared code to rows that are not
independent, such as one customer's.
"""

from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats, Ints

Values = TypeVar("Values", bound=np.generic)


def pick(values: NDArray[Values] | None, rows: np.ndarray | slice) -> NDArray[Values] | None:
    """`values[rows]`, or None if `values` is None, as weights and clusters can be."""
    return None if values is None else values[rows]


def or_ones(w: Floats | None, rows: int) -> Floats:
    """The weights, or a weight of 1 for each of so many rows if there are none."""
    return np.ones(rows) if w is None else w


def row_squares(w: Floats, clusters: Ints | None) -> Floats:
    """Each row's part of the sum of squared weights. A cluster, such as one customer's rows, counts
    as one row with all their weight.

    >>> row_squares(np.ones(3), np.array([7, 7, 2])).sum().item()
    5.0
    """
    return w * (w if clusters is None else np.bincount(clusters, w)[clusters])


def cluster_sums(values: Floats, clusters: Ints | None) -> Floats:
    """The sum of `values` in each cluster. Without clusters, each row is one."""
    return values if clusters is None else np.bincount(clusters, values).astype(float)


def effective_size(w: Floats, clusters: Ints | None = None) -> float:
    """The effective sample size: how many independent rows of equal weight these are worth."""
    return effective_rows(float(w.sum()), float(row_squares(w, clusters).sum()))


def effective_size_for(values: Floats, w: Floats, clusters: Ints | None = None) -> float:
    """How many independent rows of equal weight would give the mean of `values` as precisely.

    Unlike `effective_size`, it knows which rows vary and how alike a cluster's are. So a sample
    that has all the rare leavers is worth more than its rows.

    >>> effective_size_for(np.array([1.0, 1.0, 0.0, 0.0]), np.ones(4), np.array([0, 0, 1, 1]))
    2.0
    """
    if not np.ptp(values):
        return effective_size(w, clusters)
    centred = values - np.average(values, weights=w)
    noise = max(float((cluster_sums(w * centred, c) ** 2).sum()) for c in (None, clusters))
    return float(w.sum() * (w @ centred**2)) / noise


def quantiles(
    values: Floats,
    shares: Floats,
    weights: Floats | None,
    method: Literal["nearest", "lower"] = "nearest",
) -> Floats:
    """Weighted quantiles, as if each row were repeated as often as its weight says."""
    if weights is None:
        return np.quantile(values, shares, method=method)
    order = np.argsort(values)
    ends = np.cumsum(weights[order]) / min(weights.min(), 1.0)
    rounded = np.around if method == "nearest" else np.floor
    places = np.searchsorted(ends, rounded((ends[-1] - 1) * shares), "right")
    return values[order[places.clip(max=len(values) - 1)]]


def median(values: Floats, weights: Floats | None) -> float:
    """The weighted median.

    >>> median(np.array([1.0, 2.0, 9.0]), np.array([1.0, 1.0, 2.0]))
    5.5
    """
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    ends = np.cumsum(weights[order])
    middle = [np.searchsorted(ends, ends[-1] / 2), np.searchsorted(ends, ends[-1] / 2, "right")]
    return float(values[order[middle]].mean())


def effective_rows(total: float, squares: float) -> float:
    """Kish's effective sample size, from the sum of the weights and the sum of their squares."""
    return total**2 / squares if squares else 0.0


def auc_of_groups(churners: np.ndarray, stayers: np.ndarray) -> Any:
    """The AUC from the class counts at each distinct score, highest score first.

    For matrices, each column gives one AUC.
    """
    below = stayers.sum(axis=0) - stayers.cumsum(axis=0) + stayers / 2
    return (churners * below).sum(axis=0) / (churners.sum(axis=0) * stayers.sum(axis=0))
