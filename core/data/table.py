"""A customer table as it was understood: typed columns, their roles, the label and the split."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.notices import Notice, worded
from churnsift.core.data.labels import Target
from churnsift.core.data.options import DEFAULTS, Kind, TableOptions

Role = Literal["attribute", "target", "identifier", "leak", "ignored"]


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    kind: Kind
    missing: int
    reason: str = ""  # why it is left out, or why it is a suspect
    suspect: bool = False  # an attribute that may leak the label


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions, ascending. Every part holds both classes."""

    train: Ints
    validation: Ints
    test: Ints
    # A code a row, when one customer's rows must also stay together in folds and resamples.
    groups: Ints | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """The labelled rows of a file.

    In `frame` a number is float64, a date is datetime64 without a zone, a category is a pandas
    categorical of strings, and text and identifiers are strings. Blanks are missing values.
    """

    name: str
    frame: pd.DataFrame
    columns: tuple[Column, ...]
    label: Target
    churned: Flags
    split: Split
    typed_notices: tuple[Notice, ...] = ()
    best_identifier: str | None = None  # of several, such as a customer's id and a row number
    options: TableOptions = DEFAULTS  # that it was read with

    @property
    def target(self) -> str:
        return self.label.column

    @property
    def positive(self) -> str:
        return self.label.positive

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(worded(self.typed_notices))

    @property
    def attributes(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "attribute")

    @property
    def identifier(self) -> str | None:
        """The column that names customers in a call list."""
        names = [column.name for column in self.columns if column.role == "identifier"]
        return self.best_identifier if self.best_identifier in names else next(iter(names), None)
