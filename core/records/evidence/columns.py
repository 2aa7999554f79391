"""A file's typed columns, as the other modules here examine them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from propcache import cached_property

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice
from churnsift.core.records import keys
from churnsift.core.records.decisions import Findings
from churnsift.core.records.keys import Records
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind

SAMPLE = 50_000
MOST_STATES = 12  # values of a column that may say what became of a row


@dataclass(eq=False)
class Columns:
    """Those besides the keys. Dates are days since 1970. Only the rows `known` have a say in what
    a column is, so that the test dates have none."""

    records: Records
    findings: Findings
    values: dict[str, pd.Series]
    kinds: dict[str, Kind]
    notations: dict[str, Notation]
    known: Flags
    remarks: list[Notice]  # on how they were read, which matters only of those that are used
    unpaid: Flags | None = None  # the subscriptions that were only trials
    spent: set[str] = field(default_factory=set)  # they say what rows mean, and give no attributes
    needed: set[str] = field(default_factory=set)  # they are facts, whatever speaks against them

    @property
    def file(self) -> str:
        return self.records.file.file

    def named(self, kind: Kind) -> list[str]:
        return [name for name, own in self.kinds.items() if own == kind and name not in self.spent]

    @property
    def measures(self) -> list[str]:
        """The columns of numbers, without flags of 0 and 1."""
        return [name for name in self.named("number") if not self.notations[name].flag]

    def numbers(self, name: str) -> Floats:
        return np.asarray(self.values[name].to_numpy(), np.float64)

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
            file = self.records.file
            sheet = keys.typed(file, [keys.spec(file, name, "category")], [])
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

    def has(self, name: str, levels: list[str] | tuple[str, ...]) -> Flags:
        """The rows in which a column of `states` has one of these values."""
        wanted = list(map(float, levels)) if self.kinds[name] == "number" else levels
        return np.asarray(self.values[name].isin(wanted).to_numpy(), bool)
