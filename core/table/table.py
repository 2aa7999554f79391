"""A customer table as it was understood: typed columns, their roles, the label and the split."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice, worded
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted
from churnsift.core.schema.names import matching
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import DEFAULTS, Kind, TableOptions
from churnsift.core.schema.recipe import AS_OF, CHURNED, Recipe
from churnsift.core.table.labels.target import Target
from churnsift.core.table.values.numeric import Units
from churnsift.core.targets.base import TargetType

Role = Literal["attribute", "target", "identifier", "leak", "ignored"]


@dataclass(frozen=True)
class Column:
    """What is known of one column: its role, its kind, how it was written, and its odd values."""

    name: str
    role: Role
    kind: Kind
    missing: int
    reason: str = ""  # why it is left out, or why it is a suspect
    suspect: bool = False  # it may leak the label, which the evidence does not prove
    notation: Notation = field(default_factory=Notation)
    limits: tuple[float, float] | None = None  # a number's wild values are clipped to these
    rare: frozenset[str] = frozenset()  # a category's values with too few customers to be named


@dataclass(frozen=True, eq=False)
class Split:
    """The ascending positions of the training, validation and test rows.

    With a churn label, every part holds both classes.
    """

    train: Ints
    validation: Ints
    test: Ints
    # A code a row, when one customer's rows must also stay together in folds and resamples.
    groups: Ints | None = None
    dates: Floats | None = None  # of a split by date; an undated row has minus infinity
    horizon: float = 0.0  # the gap between one part's dates and the next part's
    runs_forward: bool = False  # folds follow the dates too, unless most groups span several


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
    outcomes: Any  # by row, as the target type reads them: flags for churn, floats for a number
    split: Split
    file_rows: Ints  # each row's position in the file
    typed_notices: tuple[Notice, ...] = ()
    best_identifier: str | None = None  # of several, such as a customer's id and a row number
    options: TableOptions = DEFAULTS  # the options that it was read with
    weights: Floats | None = None  # how many customers each row stands for
    joint_leaks: dict[tuple[str, ...], str] = field(default_factory=dict)  # sets, with the reason
    encoding: str | None = None  # of the file, if that was a guess
    recipe: Recipe | None = None  # if it was built from dated records
    customer_codes: Ints | None = None  # by row, if a customer has several or some are copies
    snapshot_date: str | None = None  # the column that dates a customer's rows, if snapshots
    treated: Flags | None = None  # in a trial; the other rows are its control group

    @property
    def target_type(self) -> TargetType:
        """The kind of label that the table has."""
        return self.options.target_type

    @cached_property
    def strata(self) -> Flags:
        """The two groups of rows that splits keep in proportion. For churn, True marks the
        leavers."""
        return self.target_type.labels.strata(self.outcomes)

    @cached_property
    def responses(self) -> Any:
        """What a model is fitted to, by row: the outcomes or, in a trial, estimated uplifts."""
        return self.target_type.labels.responses(self)

    @property
    def churned(self) -> Flags:
        """Which rows churned. A table with a numeric label has `amounts` instead."""
        if self.outcomes.dtype != bool:
            raise AttributeError("The label is a number, so nobody has churned. Read `amounts`.")
        return self.outcomes

    @property
    def amounts(self) -> Floats | None:
        """Each row's label if that is a number, and otherwise None."""
        return None if self.outcomes.dtype == bool else self.outcomes

    @property
    def hindsight(self) -> str:
        """A phrase for when a leaking column becomes known, such as "once a customer has left"."""
        return self.target_type.wording.HINDSIGHT.format(label=self.target)

    @property
    def target(self) -> str:
        """The name of the label's column."""
        return self.label.column

    @property
    def positive(self) -> str | tuple[str, ...]:
        """The label's value or values that mean churned. Empty for a numeric label."""
        return self.label.positive

    @property
    def notices(self) -> tuple[str, ...]:
        """The notices from reading the table, as text, with remedies spelt as Python keywords."""
        return tuple(worded(self.typed_notices))

    @property
    def attributes(self) -> tuple[Column, ...]:
        """The columns that a model may use."""
        return tuple(column for column in self.columns if column.role == "attribute")

    @cached_property
    def dropped(self) -> frozenset[str]:
        """The columns that the user left out. Nothing that is shared may mention them."""
        names = [column.name for column in self.columns]
        return frozenset(name for asked in self.options.drop for name in matching(asked, names))

    @property
    def undropped(self) -> tuple[Column, ...]:
        """All columns except those that the user left out."""
        return tuple(column for column in self.columns if column.name not in self.dropped)

    @property
    def identifier(self) -> str | None:
        """The column that names customers in a call list."""
        names = [column.name for column in self.columns if column.role == "identifier"]
        return self.best_identifier if self.best_identifier in names else next(iter(names), None)

    @property
    def horizon(self) -> int | None:
        """The days that the label looks ahead, if that is known."""
        if self.recipe and self.target == CHURNED:
            return self.recipe.horizon
        return (self.options.horizon or None) if self.date_column else None

    @property
    def date_column(self) -> str | None:
        """The column of dates that orders the rows, unless there is none or it was dropped."""
        asked = AS_OF if self.recipe else self.snapshot_date or self.options.split_date
        matches = matching(asked, list(self.frame.columns)) if asked else []
        dates = (name for name in matches if self.frame[name].dtype.kind == "M")
        return next((name for name in dates if name not in self.dropped), None)

    @cached_property
    def dated_by(self) -> str | None:
        """The `date_column` if each row is a customer at a date, and otherwise None."""
        if self.recipe or self.snapshot_date or (self.horizon and self.people() < len(self.frame)):
            return self.date_column
        return None

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the names and the typed values, which is the same in every file format."""
        digest = hashlib.sha256("\0".join(self.frame.columns).encode(errors="replace"))
        digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy("<u8").tobytes())
        return digest.hexdigest()

    def people(self, rows: Ints | slice = slice(None)) -> int:
        """The number of distinct customers in these rows, by the identifier. Weights are
        ignored."""
        if self.identifier is None:
            return len(self.outcomes[rows])
        names = self.frame[self.identifier].iloc[rows]
        return int(names.nunique() + names.isna().sum())

    def describe(self, rows: Ints | slice = slice(None), noun: str = "dates") -> str:
        """Count these rows in words, as in "810 customers at 3 dates"."""
        if self.dated_by is None:
            return counted(len(self.outcomes[rows]), "customer")
        dates = self.frame[self.dated_by].iloc[rows].nunique()
        customers = counted(self.people(rows), "customer")
        return f"{customers} at {dates:,} {noun}" if dates > 1 else customers

    def weights_of(self, rows: Ints) -> Floats | None:
        """The weights of these rows, or None if the table is unweighted."""
        return pick(self.weights, rows)

    def clusters_of(self, rows: Ints) -> Ints | None:
        """Each row's customer code, so that intervals count customers. None if rows are
        independent."""
        return None if self.options.split_rows else pick(self.customer_codes, rows)

    def dependent_rows(self, rows: Ints) -> Ints | None:
        """Each row's customer code for a test of a churn rate, or None if rows count singly.

        Unlike `clusters_of`, it is None unless the split keeps a customer's rows together. Where a
        customer's label changes from date to date, each row is new evidence.
        """
        return None if self.split.groups is None else self.clusters_of(rows)

    def customers(self, rows: Ints) -> float:
        """How many customers these rows stand for: their total weight, or else their number."""
        return len(rows) if self.weights is None else float(self.weights[rows].sum())

    def average(self, rows: Ints | slice = slice(None)) -> float:
        """The mean response: the churn rate, the mean of a number, or the uplift."""
        return float(np.average(self.responses[rows], weights=pick(self.weights, rows)))

    def units_of(self, rows: Ints) -> Units:
        """The mean and standard deviation of these rows' responses."""
        responses = self.responses[rows]
        return Units.learn(responses, self.weights_of(rows), float(responses[0]))

    @property
    def training_size(self) -> float:
        """The total weight of the training rows, by which the default C1 is divided."""
        return self.customers(self.split.train)

    def without_leaks(self, names: Collection[str], reason: str, notice: Notice) -> "Table":
        """This table with these attributes left out as probable leaks, and with the notice."""
        columns = tuple(
            replace(c, role="leak", reason=reason, suspect=True) if c.name in names else c
            for c in self.columns
        )
        others = (n for n in self.typed_notices if n.code != "suspect" or n.column not in names)
        return replace(self, columns=columns, typed_notices=(notice, *others))

    def suspects_among(self, names: Collection[str]) -> list[str]:
        """The attributes in `names` that may leak the label, alone or with others in `names`."""
        paired = {name for pair in self.joint_leaks if {*pair} <= {*names} for name in pair}
        return [
            c.name for c in self.attributes if c.name in paired or (c.suspect and c.name in names)
        ]
