"""A file of records, with what it is and which of its columns are the keys."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import Notice
from churnsift.core.data import limits
from churnsift.core.data.load import open_grid
from churnsift.core.data.names import matching
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.grid import Grid
from churnsift.core.data.reading.source import Source
from churnsift.core.data.recipe import Part, Role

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
    customer: str | None = None
    date: str | None = None
    left: str | None = None
    whole_months: bool = False  # its dates stand for months
    like: Part | None = None  # the file whose place it takes in a recipe

    @property
    def file(self) -> str:
        return self.grid.name

    def find(self, name: str | None) -> str | None:
        """A column as this file spells it."""
        return next(iter(matching(name, self.grid.names)), None) if name else None

    def notice(self, code: str, text: str, *remedies: str) -> Notice:
        return Notice(code, f"{self.file}: {text}", *remedies)


@contextmanager
def naming(file: str) -> Iterator[None]:
    """With several files, an error must say which."""
    try:
        yield
    except InputError as error:
        if file not in error.notice.text:
            error.notice.text = f"{file}: {error.notice.text}"
        raise


def open_records(source: Source, reading: TableOptions, role: Role, file: str) -> RecordFile:
    with naming(file), limits.of_records():
        grid = open_grid(source, reading, file, to_split=False)
    stem = re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", file) or file
    return with_reading(RecordFile(grid, reading, role, stem), reading)


def with_reading(file: RecordFile, reading: TableOptions) -> RecordFile:
    """The options are for all files, and a kind only for those that have its column."""
    kinds = {name: kind for name, kind in reading.kinds.items() if file.find(name)}
    return replace(file, reading=reading.replace(kinds=kinds))
