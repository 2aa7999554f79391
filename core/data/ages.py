"""Dates counted in days before the file's own date, so that a model of them does not age."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, shown
from churnsift.core.data.encoding import as_numbers

FEWEST_DATES = 50  # the latest of fewer says too little about the file's own date
# So few dates are strays if they follow a gap that is long beside the run of dates before it.
STRAY_SHARE, FEWEST_STRAYS = 0.005, 3
RUN, SHORTEST_GAP = 30, 4.0  # dates; days, which is more than a long weekend


class OwnDate(NamedTuple):
    day: float  # since 1970
    source: str

    @property
    def text(self) -> str:
        return f"{shown(self.day, 'date')}, {self.source}"


def own_date(dates: pd.Series, as_of: str | None, lag: float = 0.0) -> OwnDate:
    """Unless given, `lag` days after the latest date. One mistyped year must not move it."""
    if as_of:
        return OwnDate(float(np.datetime64(as_of, "D").astype(int)), "the file's own date")
    days = as_numbers(dates.dropna())
    most, strays = max(FEWEST_STRAYS, int(STRAY_SHARE * len(days))), 0
    latest = np.sort(days)[::-1]
    if len(days) >= FEWEST_DATES:
        later, own, earlier = (latest[start : start + most] for start in (0, 1, 1 + RUN))
        gaps = np.flatnonzero(later - own > np.maximum(2 * (own - earlier), SHORTEST_GAP))
        strays = int(gaps[-1]) + 1 if len(gaps) else 0
    source = "which its latest value suggests for the file"
    if strays:
        source += f" (but for {counted(strays, 'stray date')}, up to {shown(latest[0], 'date')})"
    return OwnDate(float(latest[strays]) + lag, source)


def _ages(dates: pd.Series, own: OwnDate, as_of: str | None) -> tuple[pd.Series, Notice]:
    ages = pd.Series(own.day - as_numbers(dates), dates.index, name=dates.name)
    text = f"Counted '{dates.name}' in days before {own.text}."
    return ages, Notice("age", text, *["as_of"] * (not as_of))


def learn_ages(
    dates: pd.Series, known: pd.Series, as_of: str | None
) -> tuple[pd.Series, float, Notice]:
    """The ages, and the days from the latest of the `known` dates to the file's own."""
    if dates.dtype.kind != "M" or known.isna().all():
        raise TableError(f"'{dates.name}' holds no dates, so it has no age. Choose another.", "age")
    own = own_date(known, as_of)
    ages, notice = _ages(dates, own, as_of)
    return ages, own.day - own_date(known, None).day, notice


def ages_as_learnt(dates: pd.Series, lag: float, as_of: str | None) -> tuple[pd.Series, Notice]:
    if not as_of and (filled := int(dates.count())) < FEWEST_DATES:
        raise Question(
            f"The model counts '{dates.name}' in days before the file's own date, which "
            f"{counted(filled, 'date')} cannot tell. Give that date.",
            "as_of",
        )
    return _ages(dates, own_date(dates, as_of, lag), as_of)
