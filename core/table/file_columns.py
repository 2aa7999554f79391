"""The columns of a scored file that its model does not need, read when one is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from propcache import cached_property

from churnsift.core.io.columns import WholeColumns
from churnsift.core.io.grid import Grid
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import Learnt, columns_of, whole_column


@dataclass(frozen=True, eq=False)
class FileColumns:
    grid: Grid
    options: TableOptions
    _typed: dict[str, pd.Series] = field(default_factory=dict)
    _texts: dict[str, pd.Series] = field(default_factory=dict)

    @cached_property
    def whole(self) -> WholeColumns:
        return WholeColumns(self.grid, self.options)

    def typed(self, name: str, learnt: Learnt | None = None) -> pd.Series:
        """As the model's table had it, or else as it looks."""
        if name not in self._typed:
            self._typed[name] = (
                columns_of(self.grid, learnt, None, self.options).frame[name]
                if learnt
                else whole_column(self.grid, self.options, name)
            )
        return self._typed[name]

    def readable(self, names: Iterable[str]) -> dict[str, pd.Series]:
        """As they look, and without those that cannot be read unasked."""
        return {name: column for name in names if (column := self.whole.get(name)) is not None}

    def text(self, name: str) -> pd.Series:
        """As it was written, so that a phone number keeps its plus and its zeros."""
        if name not in self._texts:
            sheet = columns_of(self.grid, Learnt({name: "text"}), None, self.options)
            self._texts[name] = sheet.frame[name]
        return self._texts[name]
