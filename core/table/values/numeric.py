"""A typed column as an array of numbers: dates as days, and categories as codes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.schema.names import category_key

UNSEEN = -1  # the code of a value that is none of the known levels
FEWEST_ROWS = 5  # a level, or being blank, needs so many rows to get a weight of its own
_EPOCH = np.datetime64(0, "s")  # in nanoseconds, 9999-12-31 would overflow


def as_numbers(values: pd.Series) -> Floats:
    """Numbers as they are and dates as days since 1970, with NaN for blanks."""
    if values.dtype.kind == "M":
        values = (values - _EPOCH) / pd.Timedelta(days=1)
    return values.to_numpy(dtype=float, na_value=np.nan)


def level_codes(values: pd.Series, levels: dict[str, int], blank: int) -> Ints:
    """Each value's code in `levels`, matched exactly or else ignoring case and spacing.

    A blank gets the code `blank`, and an unknown value UNSEEN.
    """
    loose = {category_key(level): code for level, code in reversed(levels.items())}
    values = values.astype("category")
    known = [
        levels.get(text, loose.get(category_key(text), UNSEEN))
        for text in map(str, values.cat.categories)
    ]
    return np.array([*known, blank], dtype=np.int64)[values.cat.codes.to_numpy()]


class Units(NamedTuple):
    """The mean and standard deviation that standardise a number."""

    mean: float
    spread: float

    @classmethod
    def learn(cls, numbers: Floats, weights: Floats | None, near: float) -> "Units":
        """The weighted mean and standard deviation of `numbers`.

        `near` is any one of the numbers, or their median. It is subtracted first, so that a
        constant column standardises to exactly zero.
        """
        offsets = numbers - near
        size = float(np.abs(offsets).max()) or 1.0  # squares of huge or tiny units would overflow
        shift = float(np.average(offsets, weights=weights))
        variance = np.average(((offsets - shift) / size) ** 2, weights=weights)
        return cls(near + shift, size * float(np.sqrt(variance)) or 1.0)

    def standardise(self, numbers: Floats) -> Floats:
        """Convert numbers to standard deviations from the mean."""
        return (numbers - self.mean) / self.spread

    def unstandardise(self, standard: Floats) -> Floats:
        """Convert standardised numbers back to their original units."""
        return self.mean + self.spread * standard
