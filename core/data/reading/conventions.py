"""Settle what one column cannot: by an option, by the file's other columns, or by asking."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from churnsift.core.base.errors import Question
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.dates import date_orders
from churnsift.core.data.reading.grid import Grid
from churnsift.core.data.reading.numbers import EITHER_WAY, decimal_marks, matches

_SAMPLE_CELLS = 100_000


class Conventions:
    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self._texts = [c for c in grid.columns if pa.types.is_large_string(c.type)]
        self._separator = grid.separator
        self._options = options

    def _proven(self, proof: Callable[[pa.Array], set[str]]) -> str | None:
        found: set[str] = set()
        for column in self._texts[:: 1 + len(self._texts) // 100]:
            head = column[: max(200, _SAMPLE_CELLS // len(self._texts))].drop_null()
            values = pc.unique(pc.utf8_trim_whitespace(head))
            found |= proof(values.filter(matches(values, r"\d")))
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _decimal(self) -> str | None:
        return self._proven(decimal_marks)

    @cached_property
    def _date_order(self) -> str | None:
        return self._proven(date_orders)

    def usual_decimal(self) -> str | None:
        """Semicolons go with decimal commas too often for a point to be assumed."""
        return self._options.decimal or self._decimal or (None if self._separator == ";" else ".")

    def decimal(self, name: str, values: pa.Array) -> str:
        """The decimal mark of a column whose values, like 1.234, can be read both ways."""
        if self._options.decimal:
            return self._options.decimal
        example = values.filter(matches(values, EITHER_WAY))[0].as_py()
        # Among 1.234 and 5.678, a bare 987 is a sign of thousands.
        hundreds = matches(values, r"^-?[1-9]\d\d$").mean() >= 0.05
        usual = self.usual_decimal()
        if usual and usual in example and not hundreds:
            return usual
        if usual and usual not in example and (self._decimal or self._separator == ","):
            return usual
        raise Question(
            f"In '{name}', {example} could have a decimal mark or a thousands separator. "
            "Say which character marks decimals: a point or a comma.",
            "decimal",
            (".", ","),
        )

    def date_order(self, name: str, example: str, proven: set[str]) -> str:
        if order := self._options.date_order or (None if proven else self._date_order):
            return order
        mixed = " The column has dates in both orders." if proven else ""
        raise Question(
            f"In '{name}', the date {example} could have the day or the month first.{mixed} "
            "Say which: day-first or month-first.",
            "date_order",
            ("day-first", "month-first"),
        )
