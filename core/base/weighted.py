"""Statistics of rows that may each stand for several customers. No weights means one each."""

from typing import Literal

import numpy as np

from churnsift.core.base.arrays import Floats


def pick(weights: Floats | None, rows: np.ndarray | slice) -> Floats | None:
    return None if weights is None else weights[rows]


def quantiles(
    values: Floats,
    shares: Floats,
    weights: Floats | None,
    method: Literal["nearest", "lower"] = "nearest",
) -> Floats:
    """As if each row were repeated."""
    if weights is None:
        return np.quantile(values, shares, method=method)
    order = np.argsort(values)
    ends = np.cumsum(weights[order]) / min(weights.min(), 1.0)
    rounded = np.around if method == "nearest" else np.floor
    places = np.searchsorted(ends, rounded((ends[-1] - 1) * shares), "right")
    return values[order[places.clip(max=len(values) - 1)]]


def median(values: Floats, weights: Floats | None) -> float:
    """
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
    """Kish's: how many equal rows say as much as weights with this sum and sum of squares."""
    return total**2 / squares if squares else 0.0
