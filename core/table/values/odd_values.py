"""Find values that mean something else: codes for "no value" such as -9999, and wild outliers.

Either kind would flatten a standardised column, and hide what its other values say. Both are
recognised by their distance from the other values, in units of those values' range.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats
from churnsift.core.base.wording import round_outwards
from churnsift.core.table.values.numeric import as_numbers

WILD_GAP = 10.0
WILD_SHARE = 0.1  # more than this are a group of customers, not typing errors
CODE_SHARE = 0.02  # a far value that more rows share is a code
CODE_GAP, CODE_GAP_OF_FEW = 0.5, 3.0  # among few distinct values, a gap says less
MANY_VALUES = 20
FEWEST_ROWS, FEWEST_REPEATS = 30, 3
CHI_SQUARED_LIMIT = 11.0  # chi-squared with one degree of freedom passes this once in a thousand
_SAMPLE = 20_000
_CODE_SIZES = np.array(
    [
        *(int(digit * width) for digit in "789" for width in range(2, 13)),
        *(10**width - less for width in range(2, 10) for less in (2, 3)),
        *(float("9" * width + tail) for width in range(2, 9) for tail in (".9", ".99")),
    ]
)
FIRST_REAL_DAY, LAST_REAL_DAY = -25_566, 84_005  # 1900-01-02 and 2199-12-31
_TEN_YEARS = 3652


class OddValues(NamedTuple):
    """The values of one column that are not to be taken at face value."""

    codes: tuple[float, ...] = ()  # that mean "no value"
    limits: tuple[float, float] | None = None  # of the values that are not wild, if any are
    rare: frozenset[str] = frozenset()  # a category's values that too few customers have


def _distinct(values: Floats) -> tuple[Floats, np.ndarray]:
    """The distinct finite values and their counts. A long column is sampled, but keeps its
    extremes."""
    if len(values) > 2 * _SAMPLE:
        sample = values[:: len(values) // _SAMPLE]
        low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
        values = np.concatenate([sample, values[(values < low) | (values > high)]])
    return np.unique(values[np.isfinite(values)], return_counts=True)


def _largest_inlier(values: Floats, counts: np.ndarray) -> float:
    """The largest of the ascending `values` that is not an outlier beyond a wide gap."""
    total, few = counts.sum(), max(FEWEST_REPEATS, WILD_SHARE * counts.sum())
    above, start = total - np.cumsum(counts), values[np.searchsorted(np.cumsum(counts), few)]
    start = min(start, values[len(values) // 4])  # where most rows are 0, the range is still wide
    # One value that many rows share can be as far out, and is then a code.
    is_last = (np.arange(len(values)) == len(values) - 2) & (values[-1] != 0)
    are_few_above = ((above <= few) | (is_last & (len(values) > MANY_VALUES)))[:-1]
    varied = np.arange(len(values) - 1) >= MANY_VALUES // 2
    far = np.diff(values) > WILD_GAP * (values[:-1] - start)
    ends = np.flatnonzero(are_few_above & varied & far & (values[:-1] > start))
    return float(values[ends[0] if len(ends) else -1])


def is_shaped_like_a_code(value: float) -> bool:
    """Whether a number looks like a code for "no value", as 999, -9999 and 99998 do."""
    return abs(value) in _CODE_SIZES


def _among_numbers(values: Floats, real: Collection[float], is_price: bool) -> OddValues:
    """Find the codes and outliers among numbers.

    `real` holds values that the user has vouched for. If the column `is_price`, a value such as 999
    is taken for a plan's price.
    """
    distinct, counts = _distinct(values)
    shaped = np.isin(np.abs(distinct), _CODE_SIZES)
    plain, sizes = distinct[~shaped], counts[~shaped]
    if len(plain) < 2 or sizes.sum() < FEWEST_ROWS:
        return OddValues()
    low, high = -_largest_inlier(-plain[::-1], sizes[::-1]), _largest_inlier(plain, sizes)
    gaps = np.maximum(low - distinct, distinct - high) / ((high - low) or 1.0)
    repeated, many = counts >= FEWEST_REPEATS, len(plain) >= MANY_VALUES
    coded = shaped & repeated & (gaps > (CODE_GAP if many else CODE_GAP_OF_FEW))
    if (np.floor(np.abs(plain)) % 10 == 9).mean() > 0.5:  # prices, such as 9, 19, 49 and 999
        coded[:] = False
    common = counts > CODE_SHARE * counts.sum() + 3
    coded |= (gaps > WILD_GAP) & many & (shaped | common)
    coded |= shaped & coded.any() & (gaps > CODE_GAP_OF_FEW)
    if is_price:
        coded &= (distinct < 0) | (shaped & (distinct > 1000) & (gaps > WILD_GAP))
    below = distinct[~coded] < 0
    if below.sum() == 1 and len(plain) > MANY_VALUES // 2:  # the only negative value
        is_odd = shaped | ((distinct % 1 == 0) & (many | (distinct < -1)))
        coded |= repeated & (distinct < 0) & is_odd
    vouched = np.isin(distinct, list(real))
    near = (gaps <= 0) | (shaped & (gaps <= WILD_GAP))
    tame = distinct[~coded & (near | common) | vouched]
    wild = ~coded & ((distinct < tame[0]) | (distinct > tame[-1]))
    limits = round_outwards(float(tame[0]), float(tame[-1])) if wild.any() else None
    return OddValues(tuple(distinct[coded & ~vouched].tolist()), limits)


def label_follows(values: Floats, limits: tuple[float, float], outcomes: Flags | Floats) -> bool:
    """Whether the label correlates clearly better with `values` raw than clipped to `limits`.

    If so, the outliers are real, as those of large accounts are, and should not be clipped.
    """
    filled = ~np.isnan(values)
    values, outcomes = values[filled], outcomes[filled].astype(float)
    if not np.ptp(outcomes):
        return False
    size = np.abs(outcomes).max()  # squares of huge values would overflow
    raw, limited = (
        np.corrcoef(variant / np.abs(variant).max(), outcomes / size)[0, 1] ** 2
        for variant in (values, values.clip(*limits))
    )
    return bool((raw - limited) * len(values) > CHI_SQUARED_LIMIT * (1 - raw))


def in_dates(days: Floats, real: Collection[float] = ()) -> OddValues:
    """Find the placeholders, such as 9999-12-31, among dates given as days since 1970.

    A placeholder is a date that no customer could have, or one at the turn of a year that lies far
    from all the others, such as 1970-01-01. They are returned as the result's `codes`. The days in
    `real` are never among them.
    """
    distinct = _distinct(days)[0]
    coded = (distinct < FIRST_REAL_DAY) | (distinct > LAST_REAL_DAY)
    dates = distinct.astype("M8[D]")
    to_new_year = ((dates + 2).astype("M8[Y]") - dates).astype(int)
    edge = (to_new_year >= 0) & (to_new_year <= 2)
    if len(rest := distinct[~coded & ~edge]):
        gaps = np.maximum(rest[0] - distinct, distinct - rest[-1])
        coded |= edge & (gaps > max(rest[-1] - rest[0], _TEN_YEARS))
    return OddValues(tuple(distinct[coded & ~np.isin(distinct, list(real))].tolist()))


def find_odd_values(
    values: pd.Series, vouched: Collection[str], is_price: bool = False
) -> OddValues:
    """Find the codes for "no value" and the outliers in a column of numbers or dates.

    `vouched` has values, as text, that the user has declared real. If the column `is_price`, a
    value such as 999 is taken for a plan's price.
    """
    texts = pd.Series(list(vouched), dtype="str")
    if values.dtype.kind == "M":
        real = pd.to_datetime(texts, format="ISO8601", errors="coerce")
        return in_dates(as_numbers(values), as_numbers(real).tolist())
    numbers = pd.to_numeric(texts, errors="coerce").tolist()
    return _among_numbers(values.to_numpy(), numbers, is_price)


def coded_rows(values: pd.Series, codes: Collection[float]) -> Flags:
    """Which rows hold one of these codes. A date's code is its days since 1970."""
    return np.isin(as_numbers(values), list(codes))


def without_placeholders(dates: pd.Series) -> pd.Series:
    """Blank any placeholder dates, such as 9999-12-31. Other kinds of column are unchanged."""
    codes = in_dates(as_numbers(dates)).codes if dates.dtype.kind == "M" else ()
    return dates.mask(coded_rows(dates, codes)) if codes else dates
