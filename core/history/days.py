"""Dates as days since 1970, and the signs that a spreadsheet has swapped day and month.

A spreadsheet that expects the other order swaps them wherever both are 12 or less, and leaves the
rest. Each value is then a real date, so only a customer's other records can show it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.data.notation import Notation
from churnsift.core.data.odd_values import without_placeholders
from churnsift.core.data.reading.cells import as_strings
from churnsift.core.data.reading.numbers import matches
from churnsift.core.history.files import RecordFile

ORDERS = ("day-first", "month-first")
FEWEST_CONFLICTS, SAMPLE = 5, 100_000
_OFFSET = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:UTC|GMT)? ?[-+]\d\d:?(?:\d\d)?\s*$"
_MONTH_ALONE = r"^\s*(?:[\pL\d]+[^\pL\d]+[\pL\d]+|\pL+\d+|(?:19|20)\d{4})\s*$"


def as_days(dates: pd.Series) -> Floats:
    """A time of day belongs to its date. A blank or a placeholder is NaN."""
    days = without_placeholders(dates).to_numpy().astype("M8[D]")
    return np.where(np.isnat(days), np.nan, days.astype(np.int64))


def as_written(cells: pa.Array, zone: str | None) -> pa.Array:
    """A record belongs to the day on its own clock, and not to that day in UTC."""
    if pa.types.is_timestamp(cells.type):
        return pc.local_timestamp(cells.cast(pa.timestamp("us", zone))) if zone else cells
    if pa.types.is_large_string(cells.type) and matches(_some(cells), _OFFSET).any():
        return pc.replace_substring_regex(cells, _OFFSET, r"\1")
    return cells


def _some(cells: pa.Array) -> pa.Array:
    return cells.take(np.arange(0, len(cells), 1 + len(cells) // 1000)).drop_null()


def have_no_day(cells: pa.Array) -> bool:
    """As 2024-03, Mar 2024 and 202403."""
    return bool(matches(as_strings(_some(cells)), _MONTH_ALONE).mean() > 0.5)


def ends_of_months(days: Floats) -> Floats:
    months = np.nan_to_num(days).astype("M8[D]").astype("M8[M]")
    return np.where(np.isnan(days), np.nan, (months + 1).astype("M8[D]").astype(int) - 1)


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


def _other(order: str | None) -> str:
    return ORDERS[order == ORDERS[0]]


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
    notation: Notation,
    people: Ints,
    anchors: Sequence[Floats],
    notices: list[Notice],
) -> Floats:
    """`anchors` holds other dates, by customer. Nothing is swapped back unless the user says so."""
    order, asked = notation.date_order, file.reading.date_order
    if order is None or (found := _conflicts(days, people, anchors)) is None:
        return days
    text = (
        f"A spreadsheet seems to have swapped day and month in part of '{name}'. Its sure dates "
        f"are {order}. Of {counted(found[0], 'date')} that can be read both ways, {found[1]:,} "
        f"contradict the customer's other records if read so, and {found[2]:,} if read "
        f"{_other(order)}."
    )
    if asked is None:
        raise Question(f"{text} Say how to read those.", "date_order", ORDERS)
    notices.append(file.notice("swapped-dates", f"{text} They were read {asked}.", "date_order"))
    return days if asked == order else _swapped(days)
