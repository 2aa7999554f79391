"""A file's typed columns, as the other modules here examine them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted
from churnsift.core.io.columns import specs_of
from churnsift.core.records import keys
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.keys import Records
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind
from churnsift.core.schema.recipe import Rows

SAMPLE = 50_000
MOST_STATES = 12  # values of a column that may say what became of a row


class Columns:
    """A file's typed columns besides its keys, and what has been concluded about them so far.

    Dates are days since 1970. Only the rows up to `cutoff`, the middle as-of date, decide what a
    column is, so that the test dates have no influence.
    """

    def __init__(
        self, records: Records, all_records: Sequence[Records], cutoff: int, notes: BuildNotes
    ) -> None:
        file = records.file
        self.records, self.file, self.filename = records, file, file.filename
        self.all_records, self.label_source = all_records, keys.find_label_source(all_records)
        self.notes, self.options, self.decide = notes, notes.options, notes.decide
        self.dropped = [n for asked in self.options.drop for n in matching(asked, file.grid.names)]
        is_early = records.usable if records.day is None else records.day <= cutoff
        self.is_early = is_early if is_early.any() else np.ones_like(is_early)
        self.typing_notices: list[Notice] = []  # shown only for the columns that end up being used
        taken = [file.customer, file.date, file.left, *self.dropped]
        specs = [spec for spec in specs_of(file.grid, file.reading) if spec.name not in taken]
        rows = None if self.is_early.all() else self.is_early
        sheet = keys.typed_sheet(file, specs, self.typing_notices, rows)
        self.values: dict[str, pd.Series] = dict(sheet.frame.items())
        self.kinds, self.notations = dict(sheet.kinds), dict(sheet.notations)
        self.excluded: set[str] = set()  # columns that give no attributes, such as a notice's date
        for name in self.of_kind("date"):
            self.values[name] = pd.Series(keys.read_days(records, name, []), name=name)
            self.notations[name] = records.notations.pop(name)
        self.always_kept: list[str] = []  # columns that give attributes despite any objection
        self.fields: dict[str, Any] = {}  # of the file's `Part`, as the examiners decide them
        self.unpaid: Flags | None = None  # the subscriptions that were only trials
        self.refund_log: Columns | None = None  # the log of refunds that lowers this log's sales

    @property
    def days(self) -> Floats:
        """Each row's day, in a log or in snapshots, which always have dates."""
        assert self.records.day is not None
        return self.records.day

    def notify(self, code: str, text: str, *remedies: str) -> None:
        """Give the user a notice about this file."""
        self.notes.notices.append(self.file.notice(code, text, *remedies))

    def of_kind(self, kind: Kind) -> list[str]:
        """The names of the columns of this kind that are not excluded."""
        return [n for n in self.kinds if self.kinds[n] == kind and n not in self.excluded]

    @property
    def measures(self) -> list[str]:
        """The columns of numbers, without flags of 0 and 1."""
        return [name for name in self.of_kind("number") if not self.notations[name].flag]

    def numbers(self, name: str) -> Floats:
        """A column of numbers or of dates as floats."""
        return np.asarray(self.values[name].to_numpy(), np.float64)

    def sampled(self, name: str) -> pd.Series:
        """A column's values in the rows of `sample`."""
        return self.values[name].iloc[self.sample]

    def describe(self, rows: Flags) -> str:
        """Count these rows in words, as in "12 rows of orders.csv". Rows without a customer or a
        date are not counted."""
        count = int(np.count_nonzero(rows & self.records.usable))
        return f"{counted(count, 'row')} of {self.filename}"

    def _sample_rows(self, rows: Flags) -> Ints:
        """The positions of these rows or, in a long file, of those of every nth customer."""
        customers, step = self.records.customers, 1 + int(np.count_nonzero(rows)) // SAMPLE
        is_sampled = np.append(np.arange(customers.max() + 1) % step == 0, False)
        positions = np.flatnonzero(rows & is_sampled[customers])[: 4 * SAMPLE]
        return positions if len(positions) else np.flatnonzero(rows)[:SAMPLE]

    @cached_property
    def sample(self) -> Ints:
        """The positions of a sample of the rows up to the cutoff."""
        return self._sample_rows(self.is_early)

    @cached_property
    def whole_sample(self) -> Ints:
        """The positions of a sample of all usable rows, including those after the cutoff.

        It is for evidence that only the newest rows can give.
        """
        return self._sample_rows(self.records.usable)

    def as_category(self, name: str) -> pd.Series:
        """Read the column as a category from now on."""
        if self.kinds[name] != "category":
            sheet = keys.typed_sheet(self.file, [keys.column_spec(self.file, name, "category")], [])
            self.values[name], self.notations[name] = sheet.frame[name], sheet.notations[name]
            self.kinds[name] = "category"
        return self.values[name]

    def status_columns(self) -> Iterator[tuple[str, list[str]]]:
        """The columns with a few values, flags of 0 and 1 among them, each with its values."""
        for name in self.of_kind("category"):
            if len(levels := self.values[name].cat.categories) <= MOST_STATES:
                yield name, list(levels)
        for name in self.of_kind("number"):
            if self.notations[name].flag:
                yield name, ["0", "1"]

    def rows_with(self, name: str, levels: Sequence[str]) -> Flags:
        """The rows in which a column of `status_columns` has one of these values."""
        wanted = list(map(float, levels)) if self.kinds[name] == "number" else levels
        return np.asarray(self.values[name].isin(wanted).to_numpy(), bool)

    def rows_of(self, rule: Rows) -> Flags:
        """Which rows match a rule of the recipe, regardless of the day on which it takes effect."""
        if not rule.values:
            return self.filled(rule.column)
        return np.asarray(self.rows_with(rule.column, rule.values) != rule.is_negated)

    def filled(self, name: str) -> Flags:
        """The rows in which a column is not blank."""
        return np.asarray(self.values[name].notna(), bool)
