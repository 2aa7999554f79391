"""The two stages of a file being read: named columns of cells, then typed columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from churnsift.core.base.notices import Notice
from churnsift.core.data.options import Kind


@dataclass
class Grid:
    """A column holds strings as they were typed, or the numbers or times that the format stores."""

    names: list[str]
    columns: list[pa.Array]
    notices: list[Notice] = field(default_factory=list)
    separator: str = ""
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    laid_out: bool = True  # by a person or a report writer, who may add totals and notes


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every row of a file, typed as in `Table.frame`, before any column has a role."""

    name: str
    frame: pd.DataFrame
    kinds: dict[str, Kind]
    notices: tuple[Notice, ...] = ()
    sheets: tuple[str, ...] = ()  # of a workbook, or the files of a zip archive
    sheet: str | None = None


class Repair(NamedTuple):
    """How a column was read, as the end of a sentence. Columns that share it share a notice."""

    how: str
    option: str = ""
