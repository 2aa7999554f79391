"""The columns of a scored file that its model does not need, read when one is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from propcache import cached_property

from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.grid import Grid
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import TrainedColumns, read_model_columns, whole_column


@dataclass(frozen=True, eq=False)
class FileColumns:
    """Any column of a scored file, typed on first use and then cached."""

    grid: Grid
    options: TableOptions
    _typed: dict[str, pd.Series] = field(default_factory=dict)
    _texts: dict[str, pd.Series] = field(default_factory=dict)

    @cached_property
    def whole(self) -> WholeColumns:
        """The file's columns, each typed from all of its rows."""
        return WholeColumns(self.grid, self.options)

    def typed(self, name: str, trained: TrainedColumns | None = None) -> pd.Series:
        """A column, typed as in the model's training table if that is given, or else by its
        cells."""
        if name not in self._typed:
            self._typed[name] = (
                read_model_columns(self.grid, trained, None, self.options).frame[name]
                if trained
                else whole_column(self.grid, self.options, name)
            )
        return self._typed[name]

    def readable(self, names: Iterable[str]) -> dict[str, pd.Series]:
        """These columns, typed by their cells. Any that would raise a question or an error is
        omitted."""
        return {name: column for name in names if (column := self.whole.get(name)) is not None}

    def text(self, name: str) -> pd.Series:
        """A column as it was written, so that a phone number keeps its plus and its zeros."""
        if name not in self._texts:
            sheet = read_model_columns(
                self.grid, TrainedColumns({name: "text"}), None, self.options
            )
            self._texts[name] = sheet.frame[name]
        return self._texts[name]
