"""The century of a year that is written with two digits.

A column's dates are taken to lie within one hundred years. That window ends in the longest run of
years that the column does not use, so 35 to 05 are 1935 to 2005, and 24 to 55 are 2024 to 2055. For
dates of birth, it never ends in the future.
"""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.io.numbers import matches
from churnsift.core.schema.names import is_birth
from churnsift.core.schema.notation import LAST_YEAR

AHEAD, FARTHEST = 10, 40  # years from now: how far a customer's dates usually reach, and at most
SPARE = 5  # years before the column's oldest, for a later file that has an older one


def _years(dates: np.ndarray) -> Ints:
    return dates[~np.isnat(dates)].astype("M8[Y]").astype(np.int64) + 1970


def have_short_years(texts: pa.Array) -> Flags:
    """For each date, whether its year is written with two digits."""
    return ~matches(pc.replace_substring_regex(texts, r"\d\d?:\d\d.*$", ""), r"\d{4}")


def last_year_of(name: str, dates: np.ndarray) -> int:
    """The latest year that two digits stand for in this column.

    Only the last two digits of the years count, so `dates` may be in any century.
    """
    used, now = np.unique(_years(dates[:: 1 + len(dates) // 100_000]) % 100), date.today().year
    if not len(used):
        return LAST_YEAR
    near = now if is_birth(name) else now + AHEAD
    years = np.arange(now - 25, now + 1) if is_birth(name) else np.arange(now, now + FARTHEST + 1)
    # The gap between used years that a cut after each year would fall in.
    after, before = (used - years[:, None] - 1) % 100, (years[:, None] - used) % 100
    gaps = after.min(axis=1) + before.min(axis=1)
    best = min(years[gaps == gaps.max()].tolist(), key=lambda year: abs(year - near))
    place = int(best - years[0])
    first, last = best - before[place].min(), best + after[place].min()
    last -= min(SPARE, (last - first) // 2)
    return int(np.clip(now if is_birth(name) else LAST_YEAR, first, last))


def in_century(dates: np.ndarray, short: Flags, last_year: int) -> np.ndarray:
    """The dates, with the `short` ones moved into the hundred years that end with `last_year`."""
    moved, short = dates.copy(), short & ~np.isnat(dates)
    months = dates[short].astype("M8[M]")
    centuries = (last_year - _years(dates[short])) // 100
    moved[short] = (months + 1200 * centuries).astype(dates.dtype) + (dates[short] - months)
    return moved
