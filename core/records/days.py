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
from churnsift.core.base.wording import counted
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
    """A time of day belongs to its date. A blank is NaN."""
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


def sample_of(cells: pa.Array) -> pa.Array:
    """About a thousand cells from all over a column, without blanks."""
    return cells.take(np.arange(0, len(cells), 1 + len(cells) // 1000)).drop_null()


def date_columns(file: RecordFile) -> dict[str, pd.Series]:
    """On a sample, indexed by row, and with any order of day and month, which is settled later."""
    grid = file.grid
    rows = np.unique(np.linspace(0, file.rows - 1, GUESSING_ROWS).astype(int))
    sample = replace(grid, columns=[column.take(rows) for column in grid.columns])
    whole = WholeColumns(sample, file.reading.replace(date_order="day-first"))
    typed = ((name, whole.get(name)) for name in grid.names)
    dates = ((name, own) for name, own in typed if own is not None and own.dtype.kind == "M")
    return {name: without_placeholders(own).set_axis(rows) for name, own in dates}


def have_no_day(cells: pa.Array) -> bool:
    """As 2024-03, Mar 2024 and 202403."""
    return bool(matches(as_strings(sample_of(cells)), _MONTH_ALONE).mean() > 0.5)


def ends_of_months(days: Floats) -> Floats:
    months = np.nan_to_num(days).astype("M8[D]").astype("M8[M]")
    return np.where(np.isnan(days), np.nan, (months + 1).astype("M8[D]").astype(int) - 1)


def share_of_firsts(days: Ints, counts: Ints) -> float:
    """Of the rows, those dated the first of a month."""
    return float(counts[_calendar(days.astype(float))[2] == 0].sum() / max(counts.sum(), 1))


def day_of(date: str) -> int:
    return int(np.datetime64(date, "D").astype(int))


def _calendar(days: Floats) -> tuple[Ints, Ints, Ints]:
    """The year, month and day, each counted from 0."""
    dates = np.nan_to_num(days).astype("M8[D]")
    months = dates.astype("M8[M]")
    return *np.divmod(months.astype(int), 12), (dates - months).astype(int)


def _swapped(days: Floats) -> Floats:
    year, month, day = _calendar(days)
    other = (12 * year + day).astype("M8[M]").astype("M8[D]").astype(int) + month
    return np.where((day < 12) & ~np.isnan(days), other, days)


def _other(order: str) -> str:
    return "month-first" if order == "day-first" else "day-first"


def check_months(file: RecordFile, name: str, days: Floats, notation: Notation) -> list[Notice]:
    """The first of each month, read in the wrong order, is the first twelve days of January."""
    if notation.date_order is None:
        return []
    _, month, day = _calendar(np.unique(days[~np.isnan(days)]))
    if len(set(day)) < 3 or len(set(month)) > 1 or day.max() >= 12:
        return []
    text = (
        f"Read {notation.date_order}, every date in '{name}' is in the first days of one month; "
        f"read {_other(notation.date_order)}, they are a month apart. A spreadsheet may have "
        "swapped day and month."
    )
    if file.reading.date_order is None:
        raise Question(f"{text} Say which: day-first or month-first.", "date_order", ORDERS)
    return [file.notice("swapped-dates", text, "date_order")]


def _conflicts(
    days: Floats, people: Ints, anchors: Sequence[Floats]
) -> tuple[int, int, int] | None:
    """Of the doubtful dates: how many there are, and how many lie where no sure one does, beside
    one of the customer's other dates, as read and as swapped. None unless swapping mends most."""
    rows = np.flatnonzero(~np.isnan(days) & (people >= 0))
    rows = rows[:: 1 + len(rows) // SAMPLE]
    pairs = np.unique([people[rows], days[rows]], axis=1)
    people, days = pairs[0].astype(int), pairs[1]
    for anchor in (own[people] for own in anchors):
        read, other = days - anchor, _swapped(days) - anchor
        sure, doubtful = read == other, (read != other) & ~np.isnan(anchor)
        if sure.sum() < FEWEST_CONFLICTS:
            continue
        low, high = np.quantile(read[sure], [0.01, 0.99]) + np.array([-31, 31])
        odd, left = (int(((v < low) | (v > high))[doubtful].sum()) for v in (read, other))
        if odd >= max(FEWEST_CONFLICTS, 0.05 * doubtful.sum(), 4 * left):
            return int(doubtful.sum()), odd, left
    return None


def settled(
    file: RecordFile,
    name: str,
    days: Floats,
    order: str,
    people: Ints,
    anchors: Sequence[Floats],
    notices: list[Notice],
) -> Floats:
    """`anchors` holds other dates, by customer. Nothing is swapped back unless the user says so."""
    if (conflicts := _conflicts(days, people, anchors)) is None:
        return days
    ambiguous, as_read, if_swapped = conflicts
    asked = file.reading.date_order
    text = (
        f"A spreadsheet seems to have swapped day and month in part of '{name}'. Its sure dates "
        f"are {order}. Of {counted(ambiguous, 'date')} that can be read both ways, {as_read:,} "
        f"contradict the customer's other records if read so, and {if_swapped:,} if read "
        f"{_other(order)}."
    )
    if asked is None:
        raise Question(f"{text} Say how to read those.", "date_order", ORDERS)
    notices.append(file.notice("swapped-dates", f"{text} They were read {asked}.", "date_order"))
    return days if asked == order else _swapped(days)
