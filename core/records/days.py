"""Dates as days since 1970, and the signs that a spreadsheet has swapped day and month.

A spreadsheet that expects the other order swaps them wherever both are 12 or less, and leaves the
rest. Each value is then a real date, so only a customer's other records can show it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Notice
from churnsift.core.io.cells import as_strings
from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.numbers import matches
from churnsift.core.records.files import RecordFile
from churnsift.core.schema.notation import Notation
from churnsift.core.table.values.odd_values import without_placeholders

ORDERS = ("day-first", "month-first")
FEWEST_CONFLICTS, SAMPLE, GUESSING_ROWS = 5, 100_000, 5000
_MONTH_ALONE = r"^\s*(?:[\pL\d]+[^\pL\d]+[\pL\d]+|\pL+\d+|(?:19|20)\d{4})\s*$"


def as_days(dates: pd.Series) -> Floats:
    """Dates as days since 1970, without the time of day. A blank is NaN."""
    moments, per_day = dates.to_numpy("M8[us]"), 86_400 * 10**6
    days = np.empty(len(moments))
    np.floor_divide(moments.view(np.int64), per_day, out=days, casting="unsafe")
    days[np.isnat(moments)] = np.nan
    return days


def day_counts(days: Floats) -> tuple[Ints, Ints]:
    """The distinct days in order, and how many rows have each."""
    counts = pc.value_counts(pa.array(days, from_pandas=True).drop_null())
    distinct, sizes = (counts.field(name).to_numpy() for name in ("values", "counts"))
    order = np.argsort(distinct)
    return distinct[order].astype(np.int64), sizes[order]


def sample_cells(cells: pa.Array) -> pa.Array:
    """About a thousand cells from all over a column, without blanks."""
    return cells.take(np.arange(0, len(cells), 1 + len(cells) // 1000)).drop_null()


def date_columns(file: RecordFile) -> dict[str, pd.Series]:
    """A sample of each of a file's columns of dates, indexed by row. Day and month may be swapped
    in it, since their order is settled later."""
    grid = file.grid
    rows = np.unique(np.linspace(0, file.rows - 1, GUESSING_ROWS).astype(int))
    sample = replace(grid, columns=[column.take(rows) for column in grid.columns])
    whole = WholeColumns(sample, file.reading.replace(date_order="day-first"))
    return {
        name: without_placeholders(column).set_axis(rows)
        for name in grid.names
        if (column := whole.get(name)) is not None and column.dtype.kind == "M"
    }


def are_months_only(cells: pa.Array) -> bool:
    """Whether most of these dates name only a month, like 2024-03, Mar 2024 and 202403."""
    return bool(matches(as_strings(sample_cells(cells)), _MONTH_ALONE).mean() > 0.5)


def ends_of_months(days: Floats) -> Floats:
    """The last day of each day's month. NaN stays NaN."""
    months = np.nan_to_num(days).astype("M8[D]").astype("M8[M]")
    return np.where(np.isnan(days), np.nan, (months + 1).astype("M8[D]").astype(int) - 1)


def share_of_firsts(days: Ints, counts: Ints) -> float:
    """The share of rows that are dated the first of a month, from the result of `day_counts`."""
    return float(counts[_year_month_day(days.astype(float))[2] == 0].sum() / max(counts.sum(), 1))


def _year_month_day(days: Floats) -> tuple[Ints, Ints, Ints]:
    """The year, month and day, each counted from 0."""
    dates = np.nan_to_num(days).astype("M8[D]")
    months = dates.astype("M8[M]")
    return *np.divmod(months.astype(int), 12), (dates - months).astype(int)


def swapped_days(days: Floats) -> Floats:
    """The days with day and month exchanged, wherever both are 12 or less."""
    year, month, day = _year_month_day(days)
    other = (12 * year + day).astype("M8[M]").astype("M8[D]").astype(int) + month
    return np.where((day < 12) & ~np.isnan(days), other, days)


def other_order(order: str) -> str:
    """The opposite date order: "month-first" for "day-first", and the other way round."""
    return "month-first" if order == "day-first" else "day-first"


def check_months(file: RecordFile, name: str, days: Floats, notation: Notation) -> list[Notice]:
    """Ask, or warn, if the dates are all in the first twelve days of one month. That is how the
    firsts of the months look when day and month are read in the wrong order."""
    if notation.date_order is None:
        return []
    _, month, day = _year_month_day(np.unique(days[~np.isnan(days)]))
    if len(set(day)) < 3 or len(set(month)) > 1 or day.max() >= 12:
        return []
    text = (
        f"Read {notation.date_order}, every date in '{name}' is in the first days of one month; "
        f"read {other_order(notation.date_order)}, they are a month apart. A spreadsheet may have "
        "swapped day and month."
    )
    if file.reading.date_order is None:
        raise Question(f"{text} Say which: day-first or month-first.", "date_order", ORDERS)
    return [file.notice("swapped-dates", text, "date_order")]


def swap_conflicts(
    days: Floats, customers: Ints, anchors: Sequence[Floats]
) -> tuple[int, int, int] | None:
    """Test whether day and month were swapped in a column's ambiguous dates, such as 3/4.

    Returns three counts: the ambiguous dates, those that are implausible as read, and those that
    are implausible if swapped. Returns None unless swapping mends most of the implausible ones.

    Each of `anchors` has a day for each customer, such as that of their first record. A date is
    implausible if its distance from the anchor is outside the range that unambiguous dates have.
    """
    rows = np.flatnonzero(~np.isnan(days) & (customers >= 0))
    rows = rows[:: 1 + len(rows) // SAMPLE]
    pairs = np.unique([customers[rows], days[rows]], axis=1)
    customers, days = pairs[0].astype(int), pairs[1]
    for anchor in (by_customer[customers] for by_customer in anchors):
        read, swapped = days - anchor, swapped_days(days) - anchor
        sure, ambiguous = read == swapped, (read != swapped) & ~np.isnan(anchor)
        if sure.sum() < FEWEST_CONFLICTS:
            continue
        low, high = np.quantile(read[sure], [0.01, 0.99]) + np.array([-31, 31])
        odd_as_read = int(((read < low) | (read > high))[ambiguous].sum())
        odd_if_swapped = int(((swapped < low) | (swapped > high))[ambiguous].sum())
        if odd_as_read >= max(FEWEST_CONFLICTS, 0.05 * ambiguous.sum(), 4 * odd_if_swapped):
            return int(ambiguous.sum()), odd_as_read, odd_if_swapped
    return None
