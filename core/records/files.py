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
from churnsift.core.records.statuses import names_a_log_of_refunds
from churnsift.core.schema import limits
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.schema.recipe import Link, Part, Role
from churnsift.core.table.load import open_grid

ROLES: dict[Role, str] = {
    "customers": "Customer facts",
    "snapshots": "Snapshots",
    "events": "Events",
}


@dataclass(frozen=True, eq=False)
class RecordFile:
    grid: Grid
    reading: TableOptions
    role: Role
    name: str  # that a log's attributes carry
    customer: str | None = None  # with a `link`, the column that leads to the customer
    date: str | None = None
    left: str | None = None
    is_customer_chosen: bool = False  # by the user, so that no guess may replace it
    sheet: str | None = None  # if it is one of several in a workbook or an archive
    more_files: tuple[str, ...] = ()  # whose rows were added to it
    link: Link | None = None
    like: Part | None = None  # the file whose place it takes in a recipe

    @property
    def filename(self) -> str:
        return self.grid.name

    @property
    def rows(self) -> int:
        return len(self.grid.columns[0])

    @property
    def is_of_refunds(self) -> bool:
        return names_a_log_of_refunds(self.name)

    def find(self, name: str | None) -> str | None:
        """A column as this file spells it."""
        return next(iter(matching(name, self.grid.names)), None) if name else None

    def notice(self, code: str, text: str, *remedies: str) -> Notice:
        return Notice(code, f"{in_words([self.filename, *self.more_files])}: {text}", *remedies)

    def as_part(self, **fields: Any) -> Part:
        """The file as a part of a recipe: its names and key columns, and any other `fields`."""
        keys = {key: getattr(self, key) for key in ("role", "name", "customer", "date", "left")}
        return Part(**keys | {"facts": ()} | fields, file=self.filename, notations={})


@contextmanager
def naming(file: str) -> Iterator[None]:
    """With several files, an error must say which."""
    try:
        yield
    except InputError as error:
        if file not in error.notice.text:
            error.notice.text = f"{file}: {error.notice.text}"
        raise


def stem_of(file: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", file) or file


def open_records(source: Source, reading: TableOptions, role: Role, file: str) -> RecordFile:
    with naming(file), limits.of_records():
        grid = open_grid(source, reading, file, to_split=False)
    return with_reading(RecordFile(grid, reading, role, stem_of(file)), reading)


def open_sheet(
    source: Source, reading: TableOptions, role: Role, file: str, sheet: str
) -> RecordFile:
    """One sheet of a workbook, or one file of an archive, under the sheet's name."""
    found = open_records(source, reading.replace(sheet=sheet), role, f"{file} [{sheet}]")
    return replace(found, name=stem_of(sheet.rpartition("/")[2]), sheet=sheet)


def source_of(file: str) -> str:
    """The workbook's name, if this is that of one of its sheets."""
    return re.sub(r" \[[^\[]*\]$", "", file)


def open_sheets(source: Source, reading: TableOptions, role: Role, file: str) -> list[RecordFile]:
    """The file or, unless a sheet is named, each of its visible sheets that has rows."""
    try:
        first = open_records(source, reading, role, file)
    except Question as question:
        if question.option != "sheet" or reading.sheet:
            raise
        first = open_sheet(source, reading, role, file, question.choices[0])
    if reading.sheet or len(first.grid.tables) < 2:
        return [first]
    return [open_sheet(source, reading, role, file, sheet) for sheet in first.grid.tables]


def with_reading(file: RecordFile, reading: TableOptions) -> RecordFile:
    """The options are for all files, and a kind only for those that have its column."""
    kinds = {name: kind for name, kind in reading.kinds.items() if file.find(name)}
    return replace(file, reading=reading.replace(kinds=kinds))
