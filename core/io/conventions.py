"""Settle a decimal mark or a date order that a column's values leave open.

The answer comes from an option, the training table, the file's other columns, or the user.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import Question
from churnsift.core.io.dates import date_orders
from churnsift.core.io.grid import Grid
from churnsift.core.io.numbers import EITHER_WAY, decimal_marks, matches, parse_numbers
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import DecimalMark, TableOptions

_SAMPLE_CELLS = 100_000
MARKS: tuple[DecimalMark, ...] = (".", ",")


def _mark_by_size(values: pa.Array, size: float) -> DecimalMark | None:
    """The decimal mark that brings the values near `size`, their typical size in training.

    The two readings are 1,000 times apart, so at most one is near.
    """
    doubtful = values.filter(matches(values, EITHER_WAY))[:1000]
    for mark in MARKS:
        typical = np.median(np.abs(parse_numbers(doubtful, mark).values))
        if size / 10 < typical < size * 10:
            return mark
    return None


class Conventions:
    """A file's decimal mark and date order, for which only the rows in `known` are evidence.

    In the methods, `trained` is the column's notation in training. `is_test` says that the values
    are the same file's test rows, about which the user is never asked.
    """

    def __init__(self, grid: Grid, options: TableOptions, known: Flags | None) -> None:
        self._texts = [c for c in grid.columns if pa.types.is_large_string(c.type)]
        self._separator, self.options, self._known = grid.separator, options, known

    def _proven(self, proof: Callable[[pa.Array], set[str]]) -> str | None:
        """The one decimal mark or date order that a sample of the text columns proves, or None.

        `proof` returns the conventions that one column's values prove.
        """
        proven: set[str] = set()
        rows = max(200, _SAMPLE_CELLS // max(len(self._texts), 1))
        known = None if self._known is None else np.flatnonzero(self._known)[:rows]
        for column in self._texts[:: 1 + len(self._texts) // 100]:
            head = (column[:rows] if known is None else column.take(known)).drop_null()
            values = pc.unique(pc.utf8_trim_whitespace(head))
            proven |= proof(values.filter(matches(values, r"\d")))
        return proven.pop() if len(proven) == 1 else None

    @cached_property
    def _decimal(self) -> DecimalMark | None:
        return cast(DecimalMark | None, self._proven(decimal_marks))

    @cached_property
    def _date_order(self) -> str | None:
        return self._proven(date_orders)

    def usual_decimal(self) -> DecimalMark | None:
        """The file's decimal mark: as given, as other columns prove, or else a point.

        With semicolons as separators no point is assumed, since they often go with decimal commas.
        """
        return self.options.decimal or self._decimal or (None if self._separator == ";" else ".")

    def decimal(
        self, name: str, trained: Notation | None, is_test: bool, values: pa.Array
    ) -> DecimalMark:
        """The decimal mark of a column whose values, like 1.234, can be read both ways."""
        if is_test and trained:
            mark = trained.decimal or self.options.decimal
            return mark or _mark_by_size(values, trained.size) or "."
        if self.options.decimal:
            return self.options.decimal
        example = values.filter(matches(values, EITHER_WAY))[0].as_py()
        votes = {trained.decimal, _mark_by_size(values, trained.size)} if trained else set()
        votes.discard(None)
        if votes:
            if len(marks := {mark for mark in (*votes, self._decimal) if mark}) == 1:
                return marks.pop()
        elif usual := self.usual_decimal():
            # Among 1.234 and 5.678, a bare 987 is a sign of thousands.
            hundreds = matches(values, r"^-?[1-9]\d\d$").mean() >= 0.05
            if usual in example and not hundreds:
                return usual
            if usual not in example and (self._decimal or self._separator == ","):
                return usual
        differs = " This file and the model's table suggest different readings." if votes else ""
        raise Question(
            f"In '{name}', {example} could have a decimal mark or a thousands separator.{differs} "
            "Say which character marks decimals: a point or a comma.",
            "decimal",
            MARKS,
        )

    def date_order(
        self, name: str, trained: Notation | None, is_test: bool, example: str, proven: set[str]
    ) -> str | None:
        """The date order of a column whose values prove no order, or both.

        `example` is an ambiguous value, and `proven` has the orders that the values prove.
        """
        if is_test and trained:
            return trained.date_order or self.options.date_order
        if self.options.date_order:
            return self.options.date_order
        votes = {self._date_order, trained.date_order if trained else None} - {None}
        if len(votes) == 1 and not proven:
            return votes.pop()
        why = " This file's other columns and the model's table disagree." if len(votes) > 1 else ""
        if proven:
            why = " The column has dates in both orders."
        raise Question(
            f"In '{name}', the date {example} could have the day or the month first.{why} "
            "Say which: day-first or month-first.",
            "date_order",
            ("day-first", "month-first"),
        )
