"""Turning dates into *ages*: the days from each date to the day on which its file was exported.

A model of calendar dates would go stale, whereas "last login 10 days ago" means the same in every
file. So a file to score needs its export date, the *file's date*. Unless the user gives it, it is
inferred from the column's latest value.

That fails if the file holds only some customers, such as the idle ones, whose latest login is long
past. The user is therefore asked, unless the file passes one of two tests:

- It has about as many dates as the training table's current customers had.
- Its dates span as long as training's did, which those of a file filtered by date would not. This
  needs a column that starts abruptly, as sign-ups do. Old logins thin out gradually, so their span
  proves nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed, shown
from churnsift.core.schema.names import is_birth, lies_ahead, lies_behind
from churnsift.core.schema.notation import Notation
from churnsift.core.table.values.numeric import as_numbers

FEWEST_DATES = 50  # the latest of fewer says too little about the file's own date
WHOLE = 0.9  # of the training table's current customers, that a later export of them all has
SLACK, LEAST_SLACK = 0.05, 7.0  # by which a sample's dates fall short: of the span, and in days
LIFETIME = 15 * 365.0  # days, longer than any model is in use
SHARP = 0.2  # the oldest tenth of the dates takes at most this share of the span
# So few dates are strays if they follow a gap that is long beside the run of dates before it.
STRAY_SHARE, FEWEST_STRAYS = 0.005, 3
RUN, SHORTEST_GAP = 30, 4.0  # dates; days, which is more than a long weekend


class FileDate(NamedTuple):
    """The day on which a file was exported, and how that is known, as a phrase for notices."""

    day: float  # since 1970
    source: str

    @property
    def text(self) -> str:
        """The date and its source, for a sentence."""
        return f"{shown(self.day, 'date')}, {self.source}"


def day_of(date: str) -> int:
    """An ISO date as days since 1970."""
    return int(np.datetime64(date, "D").astype(int))


def infer_file_date(
    dates: pd.Series, as_of: str | None, lag: float = 0.0, column: str = ""
) -> FileDate:
    """A file's date: `as_of` if given, or else `lag` days after the latest of these dates.

    A few stray dates after a long gap, such as a mistyped year, are ignored.
    """
    if as_of:
        return FileDate(day_of(as_of), "the file's own date")
    days = as_numbers(dates.dropna())
    most, strays = max(FEWEST_STRAYS, int(STRAY_SHARE * len(days))), 0
    latest = np.sort(days)[::-1]
    if len(days) >= FEWEST_DATES:
        later, current, earlier = (latest[start : start + most] for start in (0, 1, 1 + RUN))
        gaps = np.flatnonzero(later - current > np.maximum(2 * (current - earlier), SHORTEST_GAP))
        strays = int(gaps[-1]) + 1 if len(gaps) else 0
    source = f"the latest '{column}'" if column else "which its latest value suggests for the file"
    if strays:
        source += f" (but for {counted(strays, 'stray date')}, up to {shown(latest[0], 'date')})"
    return FileDate(float(latest[strays]) + lag, source)


def training_file_date(columns: Mapping[str, pd.Series], as_of: str | None) -> FileDate | None:
    """A training file's date: the latest in its columns of past events or, failing those, the
    earliest in its columns of future dates."""
    if as_of:
        return infer_file_date(pd.Series(), as_of)
    filled = {name: dates for name, dates in sorted(columns.items()) if dates.notna().any()}
    past = [name for name in filled if not (lies_ahead(name) or is_birth(name))]
    past = list(filter(lies_behind, past)) or past  # an unknown name may be of the future
    if not past and (ahead := [name for name in filled if lies_ahead(name)]):
        days = {name: np.quantile(as_numbers(filled[name].dropna()), STRAY_SHARE) for name in ahead}
        name = min(days, key=days.__getitem__)
        return FileDate(float(np.floor(days[name])), f"where the dates of '{name}' begin")
    latest = (infer_file_date(filled[name], None, column=name) for name in past or filled)
    return max(latest, key=lambda date: date.day, default=None)


def _ages(dates: pd.Series, reference_day: float | Floats, notation: Notation) -> pd.Series:
    days = reference_day - as_numbers(dates)
    return pd.Series(-days if notation.ahead else days, dates.index, name=dates.name)


@dataclass(frozen=True, eq=False)
class ReferenceDate:
    """What a training table's dates are counted from."""

    date: FileDate
    known: Ints  # the rows that the date was inferred from
    current: Flags  # the rows of the customers that the next export should have too
    row_dates: pd.Series | None = None  # each row's date, if a row is a customer at a date

    def learn(
        self, dates: pd.Series, notation: Notation, may_count_ahead: bool
    ) -> tuple[pd.Series, Notation]:
        """Turn a column of dates into ages. Also returns the notation to repeat that on new files.

        If `may_count_ahead` is set and most dates lie in the future, the ages are the days until
        them.
        """
        known = dates.iloc[self.known]
        reference_day = self.date.day if self.row_dates is None else as_numbers(self.row_dates)
        customers = known[self.current[self.known]].count() * len(dates) / len(known)
        oldest, tenth, latest = np.quantile(as_numbers(known.dropna()), [0, 0.1, 1 - STRAY_SHARE])
        is_sharp = 0 < tenth - oldest <= SHARP * (latest - oldest)
        last_day = infer_file_date(known, None).day
        notation = notation.replace(
            span=last_day - float(oldest) if is_sharp else None,
            lag=self.date.day - last_day,
            ahead=may_count_ahead
            and bool(_ages(dates, reference_day, notation).iloc[self.known].median() < 0),
            dated_by=None if self.row_dates is None else str(self.row_dates.name),
            own_date=self.date.day,
            fewest_dates=max(int(min(WHOLE * customers, customers - 3 * customers**0.5)), 1),
        )
        return _ages(dates, reference_day, notation), notation

    def notice(self, names: Sequence[str]) -> Notice:
        """Tell the user that the columns `names` were turned into ages, and from which day."""
        start = f"Counted {listed(names)} in days from"
        as_they_are = Option("calendar", tuple(names))
        if self.row_dates is not None:
            return Notice("age", f"{start} each row's '{self.row_dates.name}'.", as_they_are)
        return Notice("age", f"{start} {self.date.text}.", as_they_are, "as_of")


def slack_of(notation: Notation) -> float:
    """By how many days a later file's inferred date may precede the training table's, before the
    file is suspected of holding only some customers."""
    return max(SLACK * (notation.span or 0), LEAST_SLACK)


def last_real_day(notation: Notation) -> float:
    """The latest day since 1970 that counts as a real date in a column of ages.

    A later one, such as 2099-12-31, means "never", and becomes a blank.
    """
    if notation.own_date is None:
        return np.inf
    return notation.own_date - (notation.lag or 0) + LIFETIME


def _check_export_date_is_clear(dates: pd.Series, notation: Notation) -> None:
    """Raise a Question unless these dates can be trusted to show when their file was exported."""
    filled, trained = int(dates.count()), notation.own_date
    guess = infer_file_date(dates, None, notation.lag or 0.0).day if filled else None
    is_enough = filled >= (notation.fewest_dates or FEWEST_DATES)
    if notation.span and filled >= FEWEST_DATES:
        span = infer_file_date(dates, None).day - np.nanmin(as_numbers(dates))
        is_enough = is_enough or bool(span >= (1 - SLACK) * notation.span)
    if not is_enough:
        why = f"the file, with {counted(filled, 'date')}, may hold only some of the customers"
    elif guess is not None and trained is not None and guess < trained - slack_of(notation):
        why = "its dates end before the model's own, so it may hold only some of the customers"
    else:
        return
    text = (
        f"On which day was this file exported? The model counts '{dates.name}' in days from then, "
        f"and {why}."
    )
    answers = {}
    if guess is not None:
        day = shown(guess, "date")
        text += f" If it holds customers of every kind, the day is about {day}."
        answers[f"It has customers of every kind ({day})"] = Option("as_of", day)
    if trained is not None and (guess is None or guess < trained):
        day = shown(trained, "date")
        text += f" The model's table was of {day}."
        answers = {f"It is part of the model's table ({day})": Option("as_of", day)} | answers
    days = tuple(option.value for option in answers.values())
    raise Question(text, "as_of", days, answers=answers)


def ages_for_scoring(
    frame: pd.DataFrame, name: str, notation: Notation, as_of: str | None
) -> tuple[pd.Series, Notice]:
    """Turn a column of a file to score into ages as in training, with a notice of the day used."""
    dates, start = frame[name], f"Counted '{name}' in days from"
    dates = dates.mask(as_numbers(dates) > last_real_day(notation))
    if notation.dated_by in frame and frame[notation.dated_by].notna().any():
        notice = Notice("age", f"{start} each row's '{notation.dated_by}'.", column=name)
        return _ages(dates, as_numbers(frame[notation.dated_by]), notation), notice
    if not as_of:
        _check_export_date_is_clear(dates, notation)
    exported = infer_file_date(dates, as_of, notation.lag or 0.0)
    if not as_of and notation.own_date is not None and exported.day < notation.own_date:
        exported = FileDate(notation.own_date, "the date of the model's table")
    remedies = [] if as_of else ["as_of"]
    notice = Notice("age", f"{start} {exported.text}.", *remedies, column=name)
    return _ages(dates, exported.day, notation), notice
