"""Everything a user can say about how a table is read, cast and split."""

from typing import Literal

from churnsift.core.base.options import Options, option

Kind = Literal["number", "category", "date", "text"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal[".", ","]


class ReadingOptions(Options):
    """A change to one of these needs `read_sheet` again. `None` means "work it out"."""

    sheet: str | None = option(None, "The sheet, or the file in a zip archive.")
    separator: str | None = option(None, "What stands between cells.")
    encoding: str | None = option(None, "Such as utf-8 or cp1252.")
    header_row: int | None = option(None, "The row of names, from 1; 0 for none.")
    kinds: dict[str, Kind] = option({}, "By column: number, category, date or text.")
    date_order: DateOrder | None = option(None, "How to read 01/02/2024.")
    decimal: DecimalMark | None = option(None, "The decimal mark.")
    missing: tuple[str, ...] = option((), "More spellings of a blank.")
    not_missing: tuple[str, ...] = option((), "Spellings that are real values.")
    keep_rows: bool = option(False, "Keep rows that look like totals, units or notes.")
    keep_case: bool = option(False, "Keep 'Yes' and 'yes' apart.")


class TableOptions(ReadingOptions):
    """Column names match whatever their case and spacing."""

    target: str | None = option(None, "The label column. Guessed if not given.")
    positive: str | None = option(None, "The label's value that means churned.")
    identifier: str | None = option(None, "The column that names customers.")
    keep: tuple[str, ...] = option((), "Columns to use although they would be left out.")
    drop: tuple[str, ...] = option((), "Columns to leave out.")

    split_column: str | None = option(None, "Holds train, validation and test.")
    split_date: str | None = option(None, "Train on the oldest rows by this date.")
    split_group: str | None = option(None, "Keep rows with one value together.")
    seed: int = option(0, "The random seed of the split and the folds.")
    validation_share: float = option(0.2, "The share of rows that guide choices.")
    test_share: float = option(0.2, "The share of rows that only judge the result.")


READING_OPTIONS = tuple(ReadingOptions.model_fields)
DEFAULTS = TableOptions()
