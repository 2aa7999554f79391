"""Which column puts a customer's rows in order, and whether they are regular snapshots.

*Snapshots* are rows that describe the customers again and again, such as once a month. Their *step*
is the time from one to the next.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.io.dates import MONTHS
from churnsift.core.schema.names import is_period, is_year, plain
from churnsift.core.table.values.customers import successive
from churnsift.core.table.values.numeric import as_numbers

RECURRING = 0.3  # further rows for each customer, below which repeats are exceptions
REGULAR, SPREAD = 0.7, 0.15  # so many of the gaps are within this share of the usual one
STRAY_DATE = 0.05  # of the usual date's rows: a date with fewer is mistyped, or not yet loaded


@dataclass(frozen=True, eq=False)
class Dating:
    """The time of each row, and the column that it comes from.

    `days` are days since 1970 if it `is_date`, and otherwise they count periods.
    """

    names: tuple[str, ...]  # the column, and perhaps that of the year
    days: Floats
    is_date: bool
    step: float = 0.0  # from one snapshot to the next; 0 if the rows are no snapshots

    @property
    def name(self) -> str:
        """The column that holds the dates or periods."""
        return self.names[0]

    def newest(self) -> Flags:
        """Which rows belong to the newest snapshot.

        Those are the rows of the last date or, if each customer has their own dates, those within
        one step of it.
        """
        days, sizes = np.unique(self.days[~np.isnan(self.days)], return_counts=True)
        days = days[sizes >= STRAY_DATE * np.median(sizes)]
        is_shared = len(days) < 2 or days[-1] - days[-2] >= (1 - SPREAD) * self.step
        start = days[-1] if is_shared else np.nextafter(days[-1] - self.step, np.inf)
        return (self.days >= start) & (self.days <= days[-1])


def _running_periods(years: Floats, parts: Floats) -> Floats:
    """Months, quarters or weeks, counted on from one year into the next."""
    return years * next((n for n in (4, 12) if np.nanmax(parts) <= n), 52) + parts


def _period_numbers(column: pd.Series) -> Floats:
    """Number the periods in a column like 3, March, 202503, 2025M03 or 2025-Q1. Others give NaN."""
    if column.dtype.kind == "f":
        numbers = column.to_numpy()
        is_year_and_period = np.nanmin(numbers) > 190_000
        return _running_periods(*np.divmod(numbers, 100)) if is_year_and_period else numbers
    codes, texts = pd.factorize(column.astype("str"))
    fields = pd.Series(texts).str.extract(r"^(?:(\d{4})\D{0,2})?\D?(\d\d?)$").astype(float)
    parts = fields[1].fillna(pd.Series([MONTHS.get(plain(text)) for text in texts], dtype=float))
    if parts.isna().any():
        return np.full(len(column), np.nan)
    periods = _running_periods(fields[0].fillna(0).to_numpy(), parts.to_numpy())
    return np.append(periods, np.nan)[codes]


def _spells_periods(column: pd.Series) -> bool:
    """Whether the values are periods whatever the column's name, as 2025-Q1 and 2025-W09 are."""
    return bool(re.fullmatch(r"(19|20)\d\d\W?[QMWP]\d\d?", str(column.dropna().iloc[0]), re.I))


def _into_next_year(months: Floats) -> Floats:
    """Renumber months that run 11, 12, 1, 2 as 11, 12, 13, 14."""
    used = np.unique(months[~np.isnan(months)])
    if used[0] != 1 or used[-1] != 12 or len(used) == 12:
        return months
    return np.where(months <= used[np.diff(used).argmax()], months + 12, months)


def _candidates(columns: Mapping[str, pd.Series]) -> Iterator[Dating]:
    """Every column that could date the rows."""
    filled = {name: column for name, column in columns.items() if column.notna().any()}
    years = [name for name, column in filled.items() if is_year(name) and column.dtype.kind == "f"]
    for name, column in filled.items():
        if column.dtype.kind == "M":
            yield Dating((name,), as_numbers(column), True)
        elif is_period(name) or _spells_periods(column):
            numbers = _period_numbers(column)
            if np.isnan(numbers).all():
                continue
            if years and name not in years and np.nanmax(numbers) <= 53:
                periods = _running_periods(as_numbers(filled[years[0]]), numbers)
                yield Dating((name, years[0]), periods, False)
            else:
                yield Dating((name,), _into_next_year(numbers), False)


def with_step(dating: Dating, customers: Ints) -> Dating | None:
    """`dating` with its `step` set, if each customer's rows are snapshots by it.

    Otherwise it is returned unchanged, or None if most of a customer's consecutive rows have the
    same date.
    """
    first, second = successive(customers, dating.days)
    gaps = dating.days[second] - dating.days[first]
    if not len(gaps := gaps[gaps > 0]) or 2 * len(gaps) < len(first):
        return None
    step, people = float(np.median(gaps)), len(customers) - len(first)
    is_regular = (np.abs(gaps - step) <= SPREAD * step).mean() >= REGULAR
    # Dates that most customers share are snapshots however they are spaced.
    is_shared = len(gaps) >= people / 4 * len(np.unique(dating.days))
    if len(gaps) < RECURRING * people or not (is_regular or is_shared):
        return dating
    return replace(dating, step=step if is_regular else gaps.min())


def find_dating(customers: Ints, columns: Mapping[str, pd.Series]) -> Dating | None:
    """Find the column that puts each customer's rows in order, or None.

    A column that dates snapshots is preferred, and then the one with the fewest distinct values:
    the month, and not the last login in it. In a tie, real dates beat period numbers.
    """
    usable = filter(None, (with_step(dating, customers) for dating in _candidates(columns)))
    return min(
        usable,
        key=lambda d: (not d.step, len(np.unique(d.days)), not d.is_date, d.names),
        default=None,
    )
