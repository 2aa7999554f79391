"""The two stages of a file being read: named columns of cells, then typed columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from churnsift.core.base.notices import Notice
from churnsift.core.schema.notation import Item, Notation
from churnsift.core.schema.options import Kind
from churnsift.core.schema.recipe import Recipe


@dataclass
class Grid:
    """A file's named columns, before they are typed.

    A column holds strings as they were written, or the numbers or times that the format stores.
    """

    names: list[str]
    columns: list[pa.Array]
    notices: list[Notice] = field(default_factory=list)
    separator: str = ""
    sheets: tuple[str, ...] = ()  # a workbook's sheets, or the files of a zip archive
    sheet: str | None = None
    tables: tuple[str, ...] = ()  # the sheets that are visible, and have rows and columns
    laid_out: bool = True  # the format lets a person or a report add totals and notes
    name: str = "table"
    encoding: str | None = None  # if it was a guess
    recipe: Recipe | None = None  # if it was built from dated records
    items: dict[str, Item] = field(default_factory=dict)  # the columns that were made of lists
    # What the format itself says of a column, by name.
    headings: dict[str, str] = field(default_factory=dict)  # names as written, if with padding
    categorical: set[str] = field(default_factory=set)
    in_days: set[str] = field(default_factory=set)  # durations, which are held in days
    zones: dict[str, str] = field(default_factory=dict)  # time zones; the cells are in UTC
    uncalculated: set[str] = field(default_factory=set)  # formulas that have no stored value

    def cells(self, name: str) -> pa.Array:
        """The column of this name."""
        return self.columns[self.names.index(name)]


@dataclass(frozen=True, eq=False)
class TypedColumns:
    """Every row of a file, typed as in `Table.frame`, before any column has a role."""

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    notations: dict[str, Notation]
    notices: tuple[Notice, ...] = ()


class Repair(NamedTuple):
    """Something that was done to read a column, such as dropping thousands separators.

    `how` is the end of a sentence about it, and `option` overrides it. Columns with the same repair
    share one notice.
    """

    how: str
    option: str = ""
