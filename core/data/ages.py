"""Dates counted in days before the file's own date, so that a model of them does not age."""

import numpy as np
import pandas as pd

from churnsift.core.base.errors import Question, TableError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, shown
from churnsift.core.data.encoding import as_numbers

FEWEST_DATES = 50  # the latest of fewer says too little about the file's own date


def _day(as_of: str) -> float:
    return float(np.datetime64(as_of, "D").astype(int))


def _ages(dates: pd.Series, day: float, is_given: bool) -> tuple[pd.Series, Notice]:
    how = "the file's own date" if is_given else "which its latest value suggests for the file"
    text = f"Counted '{dates.name}' in days before {shown(day, 'date')}, {how}."
    ages = pd.Series(day - as_numbers(dates), dates.index, name=dates.name)
    return ages, Notice("age", text, *["as_of"] * (not is_given))


def learn_ages(
    dates: pd.Series, known: pd.Series, as_of: str | None
) -> tuple[pd.Series, float, Notice]:
    """The ages, and the days from the latest of the `known` dates to the file's own."""
    if dates.dtype.kind != "M" or known.isna().all():
        raise TableError(f"'{dates.name}' holds no dates, so it has no age. Choose another.", "age")
    latest = float(np.nanmax(as_numbers(known)))
    day = _day(as_of) if as_of else latest
    ages, notice = _ages(dates, day, bool(as_of))
    return ages, day - latest, notice


def ages_as_learnt(dates: pd.Series, lag: float, as_of: str | None) -> tuple[pd.Series, Notice]:
    if as_of:
        return _ages(dates, _day(as_of), True)
    if (filled := int(dates.count())) < FEWEST_DATES:
        raise Question(
            f"The model counts '{dates.name}' in days before the file's own date, which "
            f"{counted(filled, 'date')} cannot tell. Give that date.",
            "as_of",
        )
    return _ages(dates, float(np.nanmax(as_numbers(dates))) + lag, False)
