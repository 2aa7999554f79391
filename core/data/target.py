"""What is predicted, and how a column's cells say it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.wording import counted
from churnsift.core.data.ages import own_date
from churnsift.core.data.encoding import as_numbers
from churnsift.core.data.label_words import answer, label_key, meaning
from churnsift.core.data.odd_values import without_placeholders
from churnsift.core.data.reading.blanks import BLANK_IN_NUMBERS
from churnsift.core.data.reading.frames import cell_text

_UNKNOWN = BLANK_IN_NUMBERS - {"none", "-"}


@dataclass(frozen=True)
class Target:
    """Whether `column` says `positive`. If it is `dated`, `positive` only describes the rule.
    Without any, the column is a number to predict."""

    column: str
    positive: str | tuple[str, ...] = ()
    dated: bool = False
    inactive_days: int | None = None

    @classmethod
    def of_dates(cls, column: str, inactive_days: int | None) -> "Target":
        if inactive_days is None:
            return cls(column, "filled", True)
        rule = f"more than {counted(inactive_days, 'day')} old"
        return cls(column, rule, True, inactive_days)

    @property
    def positives(self) -> tuple[str, ...]:
        return (self.positive,) if isinstance(self.positive, str) else self.positive

    @property
    def hindsight(self) -> str:
        """When a column that leaks it becomes known."""
        return "once a customer has left" if self.positive else f"together with '{self.column}'"

    @property
    def options(self) -> dict[str, Any]:
        """The table options that name this label."""
        positive = None if self.dated else self.positive or None
        return {"target": self.column, "positive": positive, "inactive_days": self.inactive_days}

    def outcomes(self, cells: pd.Series, as_of: str | None = None) -> tuple[Flags, Flags]:
        """Which rows churned and which have a label. "Yes", "TRUE" and 1 are the same answer."""
        nobody = np.zeros(len(cells), bool)
        if self.dated:
            return self._by_date(cells, as_of) if cells.dtype.kind == "M" else (nobody, nobody)
        values = Values(cells)
        chosen = [i for positive in self.positives for i in values.like(positive)]
        if not chosen:
            says_churn = all(answer(label_key(p)) or meaning(p) for p in self.positives)
            if None not in values.sides and says_churn:
                chosen = [i for i, side in enumerate(values.sides) if side]
            if not chosen and len(values.texts) > 1:  # other words altogether: nothing can be said
                return nobody, nobody
        return np.isin(values.codes, chosen), values.codes >= 0

    def _by_date(self, cells: pd.Series, as_of: str | None) -> tuple[Flags, Flags]:
        filled = (dates := without_placeholders(cells)).notna().to_numpy()
        if self.inactive_days is None:
            return filled, np.ones(len(cells), bool)
        if not filled.any():
            return filled, filled
        idle = np.floor(own_date(dates, as_of).day) - np.floor(as_numbers(dates))
        return idle > self.inactive_days, filled


class Values:
    """A column's distinct values, commonest first, with one entry for all spellings of each."""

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
    def sides(self) -> list[bool | None]:
        """For each value: churned, stayed or unknown, if a yes means churned."""
        return [
            meaning(text) if answer(key) is None else answer(key)
            for text, key in zip(self.texts, self.keys, strict=True)
        ]

    def like(self, text: str) -> list[int]:
        return [i for i, own in enumerate(self.texts) if _identity(own) == _identity(text)]


def _identity(text: str) -> object:
    key = label_key(text)
    return key if key == "-1" or answer(key) is None else answer(key)
