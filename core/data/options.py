"""Everything a user can say about how a table is read, cast and split."""

from typing import Literal

from pydantic import Field

from churnsift.core.base.options import Options

# The same as `table.Kind`, repeated because that module imports pandas.
_Kind = Literal["number", "category", "date", "text"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal[".", ","]


class TableOptions(Options):
    """`None` means "work it out". Column names match whatever their case and spacing."""

    target: str | None = None
    positive: str | None = None  # the label's value that means churned
    identifier: str | None = None
    keep: tuple[str, ...] = ()  # attributes, even if they look like leaks or identifiers
    drop: tuple[str, ...] = ()

    split_column: str | None = None  # holds train, validation and test
    split_date: str | None = None  # the oldest rows train, the newest test
    split_group: str | None = None  # rows that share a value stay together
    seed: int = 0
    validation_share: float = 0.2
    test_share: float = 0.2

    sheet: str | None = None  # of a workbook, or a file in a zip archive
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # counted from 1; 0 when there is no header
    kinds: dict[str, _Kind] = Field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    missing: tuple[str, ...] = ()  # more spellings of a blank
    not_missing: tuple[str, ...] = ()  # spellings that are real values
    keep_rows: bool = False  # rows that look like totals, units, notes or a repeated header
    keep_case: bool = False  # categories that differ in case or spacing stay apart


# A change to one of these needs `read_sheet` again; any other needs only `build_table`.
READING_OPTIONS = (
    "sheet",
    "separator",
    "encoding",
    "header_row",
    "kinds",
    "date_order",
    "decimal",
    "missing",
    "not_missing",
    "keep_rows",
    "keep_case",
)
DEFAULTS = TableOptions()
