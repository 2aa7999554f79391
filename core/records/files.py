"""A file of records, with what it is and which of its columns are the keys."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import in_words
from churnsift.core.io.grid import Grid
from churnsift.core.io.source import Source
from churnsift.core.records.vocabulary import names_a_log_of_refunds
from churnsift.core.schema import limits
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import Fact, Link, Part, Role
from churnsift.core.table.load import open_grid

ROLES: dict[Role, str] = {
    "customers": "Customer facts",
    "snapshots": "Snapshots",
    "events": "Events",
}


@dataclass(frozen=True, eq=False)
class RecordFile:
    """An opened file of records, untyped, with its role and the names of its key columns."""

    grid: Grid
    reading: TableOptions
    role: Role
    name: str  # without the suffix; a log's attributes start with it
    customer: str | None = None  # with a `link`, the column that leads to the customer
    date: str | None = None
    left: str | None = None
    is_customer_chosen: bool = False  # by the user, so that no guess may replace it
    sheet: str | None = None  # if it is one of several in a workbook or an archive
    more_files: tuple[str, ...] = ()  # further files whose rows were added to it
    link: Link | None = None
    like: Part | None = None  # the part of a recipe whose place it takes

    @property
    def filename(self) -> str:
        """The name that messages give the file."""
        return self.grid.name

    @property
    def rows(self) -> int:
        """The number of records."""
        return len(self.grid.columns[0])

    @property
    def is_of_refunds(self) -> bool:
        """Whether the file is named as a log of refunds."""
        return names_a_log_of_refunds(self.name)

    def find(self, name: str | None) -> str | None:
        """A column's name as this file spells it, or None if it has no such column."""
        return next(iter(matching(name, self.grid.names)), None) if name else None

    def notice(self, code: str, text: str, *remedies: str) -> Notice:
        """A notice about this file, whose text starts with the file's name."""
        return Notice(code, f"{in_words([self.filename, *self.more_files])}: {text}", *remedies)

    def as_part(self, facts: tuple[Fact, ...] = (), **fields: Any) -> Part:
        """The file as a part of a recipe: its names and key columns, and any other `fields`."""
        keys = {key: getattr(self, key) for key in ("role", "name", "customer", "date", "left")}
        return Part(**keys, **fields, file=self.filename, facts=facts, notations={})


@contextmanager
def errors_naming(file: str) -> Iterator[None]:
    """Put the file's name in front of any InputError that does not mention it."""
    try:
        yield
    except InputError as error:
        if file not in error.notice.text:
            error.notice.text = f"{file}: {error.notice.text}"
        raise


def stem_of(file: str) -> str:
    """A file's name without its suffixes, such as `.csv.gz`."""
    return re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", file) or file


def _open_file(source: Source, reading: TableOptions, role: Role, file: str) -> RecordFile:
    with errors_naming(file), limits.of_records():
        grid = open_grid(source, reading, file, to_split=False)
    return with_reading(RecordFile(grid, reading, role, stem_of(file)), reading)


def _open_sheet(
    source: Source, reading: TableOptions, role: Role, file: str, sheet: str
) -> RecordFile:
    """One sheet of a workbook, or one file of an archive, under the sheet's name."""
    opened = _open_file(source, reading.replace(sheet=sheet), role, f"{file} [{sheet}]")
    return replace(opened, name=stem_of(sheet.rpartition("/")[2]), sheet=sheet)


def without_sheet(file: str) -> str:
    """The name of the file itself, without the ` [sheet]` that a sheet's name ends in."""
    return re.sub(r" \[[^\[]*\]$", "", file)


def open_sheets(source: Source, reading: TableOptions, role: Role, file: str) -> list[RecordFile]:
    """Open the file or, unless a sheet is named, each of its visible sheets that has rows."""
    try:
        first = _open_file(source, reading, role, file)
    except Question as question:
        if question.option != "sheet" or reading.sheet:
            raise
        first = _open_sheet(source, reading, role, file, question.choices[0])
    if reading.sheet or len(first.grid.tables) < 2:
        return [first]
    return [_open_sheet(source, reading, role, file, sheet) for sheet in first.grid.tables]


def with_reading(file: RecordFile, reading: TableOptions) -> RecordFile:
    """A copy of the file with these reading options. Entries of `kinds` for columns that the file
    lacks are dropped."""
    kinds = {name: kind for name, kind in reading.kinds.items() if file.find(name)}
    return replace(file, reading=reading.replace(kinds=kinds))
