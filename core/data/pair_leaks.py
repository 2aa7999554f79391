"""Screen pairs of numbers and dates for giving the label away together. No test row comes here.

Two such leaks are common. A start date and a tenure add up to one day for all who stayed, so one
class lies on a line. A last and a first month differ by the time that defines the label, so a line
parts the classes. Covariances shortlist the pairs, and each is then judged by its AUC.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.data.leaks import ENOUGH, LEAK_AUC_OF_FLAG, auc_of_values

MOST_COLUMNS = 1000
SHORTLIST = 6
ON_A_LINE = 0.02  # a class's typical distance from its line, in standard deviations
# Two honest measurements together can pass what would condemn one alone.
PARTED_AUC, PARTED_BY_SUM_AUC, PARTED_ROWS = 0.9995, 0.998, 100


def _best(merit: Floats, least: float) -> Iterator[tuple[int, int]]:
    merit = np.triu(np.nan_to_num(merit), 1).ravel()
    places = np.flatnonzero(merit > least)
    side = round(len(merit) ** 0.5)
    return (divmod(int(k), side) for k in places[np.argsort(-merit[places])[:SHORTLIST]])


def _shortlist(x: Floats, y: Flags) -> set[tuple[int, int]]:
    x = np.nan_to_num(x - np.nanmean(x, axis=0))
    x /= np.maximum(np.abs(x).max(axis=0), 1e-300)
    covariances = [np.cov(x[rows], rowvar=False) + 1e-12 * np.eye(x.shape[1]) for rows in (y, ~y)]
    pooled = covariances[0] + covariances[1]
    spread = np.sqrt(np.diag(pooled) / 2)
    r, d = pooled / np.outer(2 * spread, spread), (x[y].mean(0) - x[~y].mean(0)) / spread
    with np.errstate(divide="ignore", invalid="ignore"):
        widths = [1 - c**2 / np.outer(np.diag(c), np.diag(c)) + 1e-12 for c in covariances]
        thinner = np.abs(np.log(widths[0] / widths[1]))
        apart = (d[:, None] ** 2 + d**2 - 2 * r * np.outer(d, d)) / np.maximum(1 - r**2, 1e-9)
    gain = np.where(apart > 4, apart - np.maximum.outer(d**2, d**2), 0.0)
    return {*_best(thinner, 0.7), *_best(gain, 0.5)}


def _off_a_line(a: Floats, b: Floats, y: Flags) -> float:
    """The AUC of the distance from a line that one class lies on."""
    for rows in (y, ~y):
        if np.ptp(a[rows]) == 0 or np.ptp(b[rows]) == 0:
            continue
        near = rows
        for _ in range(3):  # a few exceptions must not tilt it
            off = np.abs(b - np.polyval(np.polyfit(a[near], b[near], 1), a))
            closer = rows & (off <= np.quantile(off[rows], 0.9))
            near = closer if np.ptp(a[closer]) > 0 else near
        is_thin = np.median(off[rows]) < ON_A_LINE * b[rows].std()
        if is_thin and (auc := auc_of_values(off.round(9), y)) >= LEAK_AUC_OF_FLAG:
            return auc
    return 0.0


def _reason(a: Floats, b: Floats, y: Flags) -> str | None:
    both = ~np.isnan(a + b)
    a, b, y = a[both], b[both], y[both]
    if (smaller := min(y.sum(), (~y).sum())) < ENOUGH or not a.std() or not b.std():
        return None
    tells = "tells churners from the others with an AUC of"
    if smaller >= PARTED_ROWS:
        for noun, joined in (("difference", a - b), ("sum", a + b)):
            if (auc := auc_of_values(joined, y)) >= PARTED_BY_SUM_AUC:
                return f"their {noun} {tells} {auc:.3f}"
    x = np.column_stack([(v - v.mean()) / v.std() for v in (a, b)])
    if auc := _off_a_line(x[:, 0], x[:, 1], y):
        return f"one follows from the other in one class only, which {tells} {auc:.3f}"
    auc = auc_of_values(x @ np.linalg.lstsq(x, y - y.mean())[0], y)
    parted = smaller >= PARTED_ROWS and auc >= PARTED_AUC
    return f"a weighted sum of them {tells} {auc:.3f}" if parted else None


def leaking_pairs(columns: Sequence[Floats], y: Flags) -> dict[tuple[int, int], str]:
    """The reason for each pair of positions. A blank is NaN, and no column is all blank."""
    if not 2 <= len(columns) <= MOST_COLUMNS or min(y.sum(), (~y).sum()) < ENOUGH:
        return {}
    pairs = sorted(_shortlist(np.column_stack(columns), y))
    return {(j, k): why for j, k in pairs if (why := _reason(columns[j], columns[k], y))}
