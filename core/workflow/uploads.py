"""A user's file with what they said about it, and reading it again when that changes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from churnsift.core.data.load import build_table, read_sheet
from churnsift.core.data.options import READING_OPTIONS, TableOptions
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.data.table import Table

LAYOUT = ("sheet", "separator", "encoding", "header_row")  # these decide which columns there are
ONE_COLUMN = ("target", "identifier", "split_column", "split_date", "split_group")


@dataclass(frozen=True, eq=False)
class Upload:
    """A file, or a demo, with how it is to be read."""

    name: str
    content: bytes | pd.DataFrame
    options: TableOptions
    demo: str | None = None
    leaks: frozenset[str] = frozenset()  # dropped columns that the user called a leak

    def is_file_of(self, other: "Upload | None") -> bool:
        """Whether both are the same file, however they are read."""
        if other is None or self.demo or other.demo:
            return other is not None and self.demo == other.demo
        both_bytes = isinstance(self.content, bytes) and isinstance(other.content, bytes)
        return self.content is other.content or (both_bytes and self.content == other.content)

    def reads_as(self, other: "Upload") -> bool:
        return self.options == other.options and self.is_file_of(other)

    def replace(self, **changes: Any) -> "Upload":
        if "target" in changes or ("sheet" in changes and self.options.target is None):
            changes.setdefault("positive", None)  # it was a value of another label
        return replace(self, options=self.options.model_copy(update=changes))


@dataclass(frozen=True, eq=False)
class Loaded:
    upload: Upload
    sheet: Sheet
    table: Table
    seen: frozenset[str]  # the file's columns, in every way that it has been read

    @property
    def in_force(self) -> Upload:
        """Without what waits for another sheet: reading this gives the same table."""
        return replace(self.upload, options=self.table.options)


def _without(options: TableOptions, gone: Collection[str]) -> TableOptions:
    """Less what is said of these columns."""

    def stays(name: str | None) -> bool:
        return name not in gone

    changes: dict[str, Any] = {k: None for k in ONE_COLUMN if not stays(getattr(options, k))}
    changes |= {k: tuple(filter(stays, getattr(options, k))) for k in ("keep", "drop")}
    changes["kinds"] = {name: kind for name, kind in options.kinds.items() if stays(name)}
    changes["positive"] = options.positive if stays(options.target) else None
    return options.model_copy(update=changes)


def read(upload: Upload, before: Loaded | None) -> Loaded:
    """What was said of another sheet's columns waits in `upload` until that sheet is read again."""
    options = upload.options
    before = before if before and before.upload.content is upload.content else None
    seen = before.seen if before else frozenset()

    def differs(names: Collection[str]) -> bool:
        return not before or any(
            getattr(options, name) != getattr(before.upload.options, name) for name in names
        )

    def on(sheet: Sheet) -> TableOptions:
        return _without(options, seen - sheet.kinds.keys())

    if before and differs(LAYOUT):
        sheet = read_sheet(upload.content, options.replace(kinds={}), upload.name)
        if on(sheet).kinds:
            sheet = read_sheet(upload.content, on(sheet), upload.name)
    elif before and not differs(READING_OPTIONS):
        sheet = before.sheet
    else:
        sheet = read_sheet(upload.content, on(before.sheet) if before else options, upload.name)
    table = build_table(sheet, on(sheet))
    columns = tuple(
        replace(column, role="leak", reason="you marked it as one")
        if column.name in upload.leaks and column.name in options.drop
        else column
        for column in table.columns
    )
    return Loaded(upload, sheet, replace(table, columns=columns), seen.union(sheet.kinds))
