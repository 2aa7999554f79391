"""How the label varies with one column, on training and validation rows."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import exact
from churnsift.core.schema.names import find_column
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numeric import level_codes

MOST_BINS = 10
BLANK = "(blank)"
OTHER = "(other)"

_Bins = tuple[Ints, list[str]]  # each row's bin, and the labels


def profile(table: Table, name: str, fewest: int = 1) -> pd.DataFrame:
    """The label's average by a column's values or bins, with blanks last.

    The result has the columns `value`, `rows`, `average` and `customers`, and omits any bin with
    fewer than `fewest` customers.
    """
    rows = np.concatenate([table.split.train, table.split.validation])
    column = table.frame[find_column(name, list(table.frame.columns))].iloc[rows]
    filled = column.notna().to_numpy()
    if not filled.any():
        bins, labels = np.zeros(0, np.int64), list[str]()
    elif column.dtype.kind == "f":
        bins, labels = _number_bins(column.to_numpy()[filled])
    elif column.dtype.kind == "M":
        bins, labels = _date_bins(column[filled])
    else:
        bins, labels = _level_bins(column[filled])
    codes = np.full(len(rows), len(labels))
    codes[filled] = bins
    totals = _by_code(table, rows, codes, [*labels, BLANK], fewest)
    return totals[totals["rows"] > 0].reset_index(drop=True)


def profile_of_levels(
    table: Table, name: str, groups: Mapping[str, int], labels: list[str], fewest: int = 1
) -> pd.DataFrame:
    """A `profile` with a row for each of `labels`, even one with too few customers for an average.

    `groups` maps levels, and BLANK, to positions in `labels`.
    """
    rows, rest = np.concatenate([table.split.train, table.split.validation]), len(labels)
    codes = level_codes(table.frame[name].iloc[rows], dict(groups), groups.get(BLANK, rest))
    return _by_code(table, rows, np.where(codes < 0, rest, codes), [*labels, OTHER], fewest)[:rest]


def _by_code(table: Table, rows: Ints, codes: Ints, labels: list[str], fewest: int) -> pd.DataFrame:
    """Total the rows by bin. A bin with fewer than `fewest` customers gets no rows and no
    average."""
    size, weights = len(labels), table.weights_of(rows)
    is_used = head_counts(codes, size, pick(table.customer_codes, rows)) >= max(fewest, 1)
    customers = np.bincount(codes, weights, size)
    totals = np.bincount(codes, table.responses[rows] * (1 if weights is None else weights), size)
    frame = pd.DataFrame(
        {
            "value": labels,
            "rows": np.bincount(codes, minlength=size) * is_used,
            "average": totals / np.where(is_used, customers, np.nan),
            "customers": customers * is_used,
        }
    )
    frame.attrs["overall"] = table.average(rows)
    # A customer at several dates may be in several bins, so such a table's are bins of rows.
    frame.attrs["unit"] = "rows" if table.dated_by else "customers"
    frame.attrs["label"], frame.attrs["task"] = table.target, table.options.task
    return frame


def _level_bins(column: pd.Series) -> _Bins:
    codes, levels = pd.factorize(column, sort=True)
    order = np.argsort(-np.bincount(codes), kind="stable")
    shown = order if len(order) <= MOST_BINS else order[: MOST_BINS - 1]
    position = np.full(len(order), len(shown))
    position[shown] = np.arange(len(shown))
    return position[codes], [*(str(levels[i]) for i in shown), OTHER]


def _number_bins(values: Floats) -> _Bins:
    distinct = np.unique(values)
    if len(distinct) <= MOST_BINS:
        return np.searchsorted(distinct, values), [exact(value) for value in distinct]
    edges = round_edges(values[np.isfinite(values)], MOST_BINS)
    bins = np.searchsorted(edges, values, side="right")
    whole = bool((distinct == np.floor(distinct)).all())
    labels = []
    for k, (start, stop) in enumerate(pairwise([-np.inf, *edges, np.inf])):
        inside = distinct[(distinct >= start) & (distinct < stop)]
        if len(inside) == 1:
            labels.append(exact(inside[0]))
        elif k == len(edges):
            labels.append(f"{exact(np.ceil(start) if whole else start)} or more")
        elif whole:
            low = np.ceil(start) if k else distinct[0]
            labels.append(f"{exact(low)} to {exact(np.ceil(stop) - 1)}")
        else:
            labels.append(f"{exact(start)} to under {exact(stop)}" if k else f"under {exact(stop)}")
    return bins, labels


def round_edges(values: Floats, bins: int) -> Floats:
    """Bin edges at quantiles, each rounded as far as the gaps to its neighbours allow."""
    low = values.min()
    # A mass at the bottom, such as no usage at all, gets a bin of its own.
    apart = (values == low).mean() >= 1 / MOST_BINS
    rest = values[values > low] if apart else values
    marks = np.unique(np.quantile(rest, np.linspace(0, 1, bins + 1 - apart), method="lower"))
    gaps = np.diff(marks)
    edges = [float(rest.min())] if apart else []
    for mark, gap in zip(marks[1:-1], np.minimum(gaps[:-1], gaps[1:]), strict=True):
        edges.append(round(float(mark), -int(np.floor(np.log10(gap / 1.1)))))
    return np.unique(edges or marks[-1:])


def _date_bins(column: pd.Series) -> _Bins:
    """Bin dates into runs of whole years, months or days: the coarsest that still show a trend."""
    moments = column.to_numpy()
    for unit in ("Y", "M", "D"):
        periods, codes, counts = np.unique(
            moments.astype(f"M8[{unit}]"), return_inverse=True, return_counts=True
        )
        if (counts >= len(moments) / 50).sum() >= 5:
            break
    bins = np.arange(len(periods))
    if len(periods) > MOST_BINS:
        middles = (np.cumsum(counts) - counts / 2) / len(moments)
        bins = np.unique((middles * MOST_BINS).astype(int), return_inverse=True)[1]
    runs = [periods[bins == k] for k in range(bins.max() + 1)]
    return bins[codes], [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
