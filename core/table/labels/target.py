"""The rule that turns the label's cells into outcomes, in training and in later files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import Question
from churnsift.core.base.notices import Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.blanks import BLANK_IN_NUMBERS
from churnsift.core.io.frames import cell_text
from churnsift.core.schema.label_words import label_key, meaning, yes_or_no
from churnsift.core.table.values.ages import infer_file_date
from churnsift.core.table.values.numeric import as_numbers
from churnsift.core.table.values.odd_values import without_placeholders

_UNKNOWN = BLANK_IN_NUMBERS - {"none", "-"}


@dataclass(frozen=True)
class Target:
    """The label's column, and the `positive` values in it that mean churned.

    If it is `dated`, `positive` only describes the rule. If `positive` is empty, the column is a
    number to predict.
    """

    column: str
    positive: str | tuple[str, ...] = ()
    dated: bool = False
    inactive_days: int | None = None
    stayed: tuple[str, ...] = field(default=(), compare=False)  # the label's other values, if known

    @classmethod
    def of_dates(cls, column: str, inactive_days: int | None) -> "Target":
        """The target for a column of dates. Churned means that the date is filled or, with
        `inactive_days`, that it is more than that many days old."""
        if inactive_days is None:
            return cls(column, "filled", True)
        rule = f"more than {counted(inactive_days, 'day')} old"
        return cls(column, rule, True, inactive_days)

    @property
    def is_day_of_leaving(self) -> bool:
        """Whether the column holds the day on which each churner left, and is otherwise blank."""
        return self.dated and self.inactive_days is None

    @property
    def positives(self) -> tuple[str, ...]:
        """`positive` as a tuple."""
        return (self.positive,) if isinstance(self.positive, str) else self.positive

    @property
    def options(self) -> dict[str, Any]:
        """The table options that name this label."""
        positive = None if self.dated else self.positive or None
        return {"target": self.column, "positive": positive, "inactive_days": self.inactive_days}

    def outcomes(
        self, cells: pd.Series, as_of: str | None = None, also: Sequence[str] = ()
    ) -> tuple[Flags, Flags]:
        """Two arrays: which rows churned, and which have a label.

        "Yes", "TRUE" and 1 count as the same. A new word that might mean churned raises a Question.
        `also` is the user's reply: further words that mean churned. If it has a new word, other
        plain words for leaving count as well. `as_of` is the file's date, for a label of inactive
        days.
        """
        nobody = np.zeros(len(cells), bool)
        if self.dated:
            return self._by_date(cells, as_of) if cells.dtype.kind == "M" else (nobody, nobody)
        values = LabelValues(cells)
        if wrong := [word for word in also if not values.like(word) and word not in self.positives]:
            raise self._which(values, range(len(values.texts)), f"has no value {listed(wrong)}")
        chosen = [i for positive in (*self.positives, *also) for i in values.like(positive)]
        known = {*chosen, *(i for word in self.stayed for i in values.like(word))}
        new = {i: side for i, side in enumerate(values.sides) if i not in known}
        # Words for staying and leaving only say which is which if the model's own words did.
        is_plain = all(yes_or_no(label_key(p)) or meaning(p) for p in self.positives)
        is_respelt = is_plain and not chosen and None not in new.values()
        unknown = [i for i, side in new.items() if self._is_unclear(side, is_plain, chosen)]
        if set(also) - set(self.positives) or (is_respelt and not also):
            chosen += [i for i, side in new.items() if side and is_plain]
        elif unknown and not also:
            words = listed(values.texts[i] for i in unknown)
            raise self._which(values, unknown, f"has {words}, which the model's table did not")
        return np.isin(values.codes, chosen), values.codes >= 0

    def _is_unclear(self, side: bool | None, is_plain: bool, chosen: list[int]) -> bool:
        """Whether a word that is new to the model might mean churned, so the user must be asked.

        `side` is its entry in `LabelValues.sides`, which is trusted if the model's own words for
        churn are plain ones, `is_plain`. Otherwise the word is taken for "stayed" only if the model
        recorded no such words, and the file has one for churn: those are in `chosen`.
        """
        if is_plain and side is not None:
            return side
        return bool(self.stayed) or not chosen

    def _which(self, values: "LabelValues", unknown: Sequence[int], problem: str) -> Question:
        """The Question of which of these values mean churned."""
        words = tuple(values.texts[i] for i in unknown)
        answers = {f"'{word}' means churned": Option("positive", word) for word in words}
        denial = "It does not" if len(words) == 1 else "None does"
        answers[denial] = Option("positive", self.positives[0])
        text = (
            f"In this file, '{self.column}' {problem}. Which values mean churned? In the model's "
            f"table, {listed(self.positives)} did. Name that if no other does."
        )
        return Question(text, "positive", words, answers=answers)

    def _by_date(self, cells: pd.Series, as_of: str | None) -> tuple[Flags, Flags]:
        filled = (dates := without_placeholders(cells)).notna().to_numpy()
        if self.inactive_days is None:
            return filled, np.ones(len(cells), bool)
        if not filled.any():
            return filled, filled
        idle = np.floor(infer_file_date(dates, as_of).day) - np.floor(as_numbers(dates))
        return idle > self.inactive_days, filled


class LabelValues:
    """A label column's distinct values, commonest first, with one entry for all spellings of
    each."""

    def __init__(self, column: pd.Series) -> None:
        codes, distinct = pd.factorize(column)
        counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
        texts = [cell_text(value).strip() for value in distinct]
        self.texts: list[str] = []
        position: dict[object, int] = {}
        recode = np.full(len(texts) + 1, -1)
        for i in np.argsort(-counts, kind="stable").tolist():
            if texts[i].lower() not in _UNKNOWN:
                recode[i] = position.setdefault(_identity(texts[i]), len(position))
                if len(position) > len(self.texts):
                    self.texts.append(texts[i])
        self.codes: Ints = recode[codes]
        self.keys = [label_key(text) for text in self.texts]

    @property
    def sizes(self) -> dict[str, int]:
        """The number of rows that have each value."""
        return dict(zip(self.texts, np.bincount(self.codes[self.codes >= 0]).tolist(), strict=True))

    @property
    def sides(self) -> list[bool | None]:
        """For each value, True if it means churned, False if stayed, or None. A yes counts as
        churned."""
        return [
            meaning(text) if yes_or_no(key) is None else yes_or_no(key)
            for text, key in zip(self.texts, self.keys, strict=True)
        ]

    def like(self, text: str) -> list[int]:
        """A list with the position of the value that `text` is a spelling of, or an empty list."""
        return [i for i, value in enumerate(self.texts) if _identity(value) == _identity(text)]


def _identity(text: str) -> object:
    """A key that is equal for all spellings of a value, such as "Yes", "TRUE" and "1"."""
    key = label_key(text)
    return key if key == "-1" or yes_or_no(key) is None else yes_or_no(key)
