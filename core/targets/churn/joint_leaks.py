"""Screen pairs of numbers and dates for giving the label away together. No test row comes here.

Two such leaks are common:

- A start date and a tenure add up to the day of the export for all who stayed. Plotted against each
  other, the stayers lie on a line.
- A last and a first month differ by the time that defines the label, so a line separates the
  classes.

Covariances shortlist the pairs, and each is then tested by its AUC. A tenure in whole months blurs
the first kind, so each date is also tried with each number in each unit of time.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.table.leakage.leaks import ENOUGH, LEAK_AUC_OF_FLAG, auc_of_values
from churnsift.core.table.leakage.sums import candidate_sums
from churnsift.core.table.table import Column, Table
from churnsift.core.table.values.numeric import as_numbers

MOST_COLUMNS, MOST_DATES = 1000, 20
UNITS = (
    *(("days", 1.0), ("weeks", 7.0), ("months", 30.4375), ("months", 30.0)),
    *(("quarters", 91.3125), ("quarters", 90.0), ("years", 365.25)),
)
SHORTLIST = 6
ON_A_LINE = 0.02  # a class's typical distance from its line, in standard deviations
# Two honest measurements together can reach an AUC that would mark one alone as a leak.
PARTED_AUC, PARTED_BY_SUM_AUC, PARTED_ROWS = 0.9995, 0.998, 100


def _best(merit: Floats, least: float) -> Iterator[tuple[int, int]]:
    """The pairs of columns with the highest merit above `least`, up to SHORTLIST of them."""
    merit = np.triu(np.nan_to_num(merit), 1).ravel()
    places = np.flatnonzero(merit > least)
    side = round(len(merit) ** 0.5)
    return (divmod(int(k), side) for k in places[np.argsort(-merit[places])[:SHORTLIST]])


def _shortlist(x: Floats, y: Flags) -> set[tuple[int, int]]:
    """The pairs worth testing: much more correlated in one class, or far better together than
    alone."""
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
    """If one class lies on a straight line in the plane of `a` and `b`, the AUC of ranking rows by
    their distance from it. It is 0 if there is no such line, or the AUC is too low for a leak."""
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
    """Why two columns leak the label together, or None if they do not."""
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


def _ends_early(start: Floats, duration: Floats, y: Flags, slack: float) -> str | None:
    """Test whether `start` plus `duration` is one day for most stayers, but not for leavers.

    Returns the reason for the leak, or None. `slack` is how many days a start may be rounded by.
    """
    both = ~np.isnan(start + duration)
    start, duration, y = start[both], duration[both], y[both]
    if min(y.sum(), (~y).sum()) < ENOUGH or duration.min() < 0:
        return None
    for unit, days in UNITS:
        end, reach = start + days * duration, days + slack
        at_end = np.abs(end - np.median(end[~y])) <= reach
        stayers, churners = at_end[~y].mean(), at_end[y].mean()
        is_spread = (np.abs(start[~y] - np.median(start[~y])) <= reach).mean() < stayers / 2
        if is_spread and stayers >= 0.5 and stayers - churners >= 0.3:
            return (
                f"counted in {unit}, the duration runs from the date up to one last day for "
                f"{stayers:.0%} of those who stayed and {churners:.0%} of churners"
            )
    return None


def _start_of(column: Column, values: Floats) -> tuple[Floats, float] | None:
    """A column as days that rise with time, and how many days it may be rounded by. None if it
    holds no dates, ages or years."""
    if column.kind == "number" and column.notation.lag is None:
        years = values[~np.isnan(values)]
        is_year = years.min() >= 1950 and years.max() <= 2100 and not (years % 1).any()
        return (365.25 * values, 365.25) if is_year else None
    is_age = column.notation.lag is not None and not column.notation.ahead
    distinct = np.unique(values[~np.isnan(values)])
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 0.0
    return -values if is_age else values, 2 + min(step, 92.0)


def _flags_of_label(flags: pd.DataFrame, churned: Flags) -> tuple[str, ...]:
    """The columns of 0 and 1 whose sum or difference is the label, as in churned = ended − died.

    Empty if there are none.
    """
    x, y = np.nan_to_num(flags.to_numpy()), churned.astype(float)
    for columns, signs in candidate_sums(x, y) if x.shape[1] > 1 else ():
        misses = x[:, columns] @ signs - y
        is_right = misses == np.median(misses)
        if min(is_right[churned].mean(), is_right[~churned].mean()) >= 0.99:
            return tuple(sorted(flags.columns[columns]))
    return ()


def joint_leaks(table: Table, rows: Ints) -> dict[tuple[str, ...], str]:
    """Find the sets of numbers and dates that leak the label only together, each with the
    reason."""
    columns = {c.name: c for c in table.attributes if c.kind != "category" and not c.suspect}
    numbers = {name: as_numbers(table.frame[name].iloc[rows]) for name in sorted(columns)}
    names, y = [n for n in numbers if not np.isnan(numbers[n]).all()], table.churned[rows]
    if not 2 <= len(names) <= MOST_COLUMNS or min(y.sum(), (~y).sum()) < ENOUGH:
        return {}
    reasons: dict[tuple[str, ...], str] = {}
    flags = [name for name in names if columns[name].notation.flag]
    if parts := _flags_of_label(table.frame[flags].iloc[rows], y):
        reasons[parts] = "the label is a sum or a difference of them"
    for j, k in sorted(_shortlist(np.column_stack([numbers[name] for name in names]), y)):
        pair = names[j], names[k]
        if not {*pair} <= {*parts} and (why := _reason(numbers[pair[0]], numbers[pair[1]], y)):
            reasons[pair] = why
    starts = {name: start for name in names if (start := _start_of(columns[name], numbers[name]))}
    for name, (days, slack) in list(starts.items())[:MOST_DATES]:
        for other in (other for other in names if other not in starts):
            if why := _ends_early(days, numbers[other], y, slack):
                reasons[min(name, other), max(name, other)] = why
    return reasons
