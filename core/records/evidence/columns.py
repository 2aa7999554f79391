"""A file's typed columns, as the other modules here examine them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice
from churnsift.core.io.columns import specs_of
from churnsift.core.records import keys
from churnsift.core.records.decisions import Findings
from churnsift.core.records.keys import Records
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import Kind

SAMPLE = 50_000
MOST_STATES = 12  # values of a column that may say what became of a row


class Columns:
    """A file's typed columns besides its keys, and what has been concluded about them so far.

    Dates are days since 1970. Only the rows up to `cutoff`, the middle as-of date, decide what a
    column is, so that the test dates have no influence.
    """

    def __init__(
        self, records: Records, everything: Sequence[Records], cutoff: int, findings: Findings
    ) -> None:
        file = records.file
        self.records, self.file, self.filename = records, file, file.filename
        self.everything, self.register = everything, keys.register_of(everything)
        self.findings, self.options, self.decide = findings, findings.options, findings.decide
        self.dropped = [n for asked in self.options.drop for n in matching(asked, file.grid.names)]
        known = records.usable if records.day is None else records.day <= cutoff
        self.known = known if known.any() else np.ones_like(known)
        self.remarks: list[Notice] = []  # shown only for the columns that end up being used
        taken = [file.customer, file.date, file.left, *self.dropped]
        specs = [spec for spec in specs_of(file.grid, file.reading) if spec.name not in taken]
        sheet = keys.typed(file, specs, self.remarks, None if self.known.all() else self.known)
        self.values: dict[str, pd.Series] = dict(sheet.frame.items())
        self.kinds, self.notations = dict(sheet.kinds), dict(sheet.notations)
        self.spent: set[str] = set()  # columns that give no attributes: they say what rows mean
        for name in self.named("date"):
            self.values[name] = pd.Series(keys.read_days(records, name, []), name=name)
            self.notations[name] = records.notations.pop(name)
        self.needed: list[str] = []  # columns that give attributes despite any objection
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
        self.findings.notices.append(self.file.notice(code, text, *remedies))

    def named(self, kind: Kind) -> list[str]:
        return [name for name, own in self.kinds.items() if own == kind and name not in self.spent]

    @property
    def measures(self) -> list[str]:
        """The columns of numbers, without flags of 0 and 1."""
        return [name for name in self.named("number") if not self.notations[name].flag]

    def numbers(self, name: str) -> Floats:
        return np.asarray(self.values[name].to_numpy(), np.float64)

    def sampled(self, name: str) -> pd.Series:
        """A column's values in the rows of `sample`."""
        return self.values[name].iloc[self.sample]

    def count(self, rows: Flags) -> int:
        """Of these rows, those with a customer and a date."""
        return int(np.count_nonzero(rows & self.records.usable))

    def sample_of(self, rows: Flags) -> Ints:
        """These rows; of a long file, those of every so-manyth customer."""
        people, step = self.records.people, 1 + int(np.count_nonzero(rows)) // SAMPLE
        is_sampled = np.append(np.arange(people.max() + 1) % step == 0, False)
        found = np.flatnonzero(rows & is_sampled[people])[: 4 * SAMPLE]
        return found if len(found) else np.flatnonzero(rows)[:SAMPLE]

    @cached_property
    def sample(self) -> Ints:
        return self.sample_of(self.known)

    @cached_property
    def whole_sample(self) -> Ints:
        """As `sample`, but up to the records' last day, for what only the newest rows can show."""
        return self.sample_of(self.records.usable)

    def as_category(self, name: str) -> pd.Series:
        """Read the column as a category from now on."""
        if self.kinds[name] != "category":
            sheet = keys.typed(self.file, [keys.spec(self.file, name, "category")], [])
            self.values[name], self.notations[name] = sheet.frame[name], sheet.notations[name]
            self.kinds[name] = "category"
        return self.values[name]

    def states(self) -> Iterator[tuple[str, list[str]]]:
        """The columns with a few values, flags of 0 and 1 among them, each with its values."""
        for name in self.named("category"):
            if len(levels := self.values[name].cat.categories) <= MOST_STATES:
                yield name, list(levels)
        yield from (
            (name, ["0", "1"]) for name in self.named("number") if self.notations[name].flag
        )

    def has(self, name: str, levels: Sequence[str]) -> Flags:
        """The rows in which a column of `states` has one of these values."""
        wanted = list(map(float, levels)) if self.kinds[name] == "number" else levels
        return np.asarray(self.values[name].isin(wanted).to_numpy(), bool)

    def filled(self, name: str) -> Flags:
        """The rows in which a column is not blank."""
        return np.asarray(self.values[name].notna(), bool)
