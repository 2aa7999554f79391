"""Decide what each typed column means: its role, and values that are not what they seem.

Every decision is made on training and validation rows, and then applied to all rows.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import pick
from churnsift.core.base.wording import counted, exact, in_words, listed, shown
from churnsift.core.io.cells import DistinctCells, as_strings
from churnsift.core.io.columns import Parts, joined_levels
from churnsift.core.io.numbers import currencies_in
from churnsift.core.schema.names import is_birth, is_money
from churnsift.core.schema.notation import Notation
from churnsift.core.schema.options import Kind, TableOptions
from churnsift.core.table.leakage import leaks
from churnsift.core.table.roles.option_columns import OptionColumns
from churnsift.core.table.roles.roles import (
    FREE_TEXT,
    GROUPS_THE_SPLIT,
    ONLY_THE_DATE,
    RoleDecision,
    guess_role,
    tells_only_the_date,
)
from churnsift.core.table.table import Column
from churnsift.core.table.values.ages import ReferenceDate
from churnsift.core.table.values.customers import head_counts
from churnsift.core.table.values.numbered import category_reason
from churnsift.core.table.values.numeric import FEWEST_ROWS
from churnsift.core.table.values.odd_values import coded_rows, find_odd_values, label_follows

_MOST_NAMED = 4  # values in one notice
_SAMPLE_ROWS = 20_000


def _as_text(values: pd.Series) -> pd.Series:
    if values.dtype.kind in "fM":
        return pd.Series(pd.array(as_strings(pa.array(values)), dtype="str"))
    return values.astype("str")


def _spelt(value: float, kind: Kind) -> str:
    """A value as the user would write it in an option."""
    return shown(value, kind) if kind == "date" else f"{value:.15g}"


@dataclass
class ColumnInterpreter:
    """Interprets the columns of one table in turn, and collects the notices about them."""

    options: TableOptions
    named: OptionColumns
    outcomes: Any
    screen: leaks.LeakScreen
    parts: Parts  # the known rows, which are all but the test rows; then the test rows
    screened: Ints  # a sample of the known rows
    positions: Ints  # of the rows in the file
    reference: ReferenceDate | None  # that dates are counted from, if there are any
    customers: Ints | None  # a code for each row's customer, if some have several
    roles: dict[str, RoleDecision]  # those that are settled already
    dates: Ints | None  # a code for each row's date, if a row is a customer at a date
    notices: list[Notice] = field(default_factory=list)
    merits: dict[str, float] = field(default_factory=dict)  # by identifier: the highest is used

    def read(self, column: Column, values: pd.Series, first: bool) -> tuple[Column, pd.Series]:
        """Give a column its role, and clean its values. `first` marks the table's first column."""
        name, decision = column.name, self._role(column, values, first)
        may_be_codes = column.kind == "number" and name not in self.named.kinds
        if decision.role == "attribute" and may_be_codes:
            column, values, why = self._numbered(column, values)
            decision = self._role(column, values, first) if why else decision
            if why and decision.role == "attribute":  # else it is reported as left out
                text = f"Read '{name}' as categories, and not as an amount: {why}."
                remedy = Option("kinds", {name: "number"})
                self.notices.append(Notice("numbered", text, remedy, column=name))
        column = replace(column, role=decision.role, reason=decision.reason)
        if decision.role == "identifier":
            self.merits[name] = decision.merit
            column, values = replace(column, kind="text"), _as_text(values)
        elif decision.role == "attribute":
            column, values = self._attribute(column, values)
        if column.role == "attribute" and self._tells_only_the_date(name, values):
            column = replace(column, role=ONLY_THE_DATE.role, reason=ONLY_THE_DATE.reason)
        if column.role == "attribute" or decision is FREE_TEXT:
            column = self._screened(column, values)
        return replace(column, missing=int(np.count_nonzero(values.array.isna()))), values

    def _tells_only_the_date(self, name: str, values: pd.Series) -> bool:
        if self.dates is None or name in self.named.keep:
            return False
        rows = self.parts[0][:: 1 + len(self.parts[0]) // _SAMPLE_ROWS]
        return tells_only_the_date(pd.Series(values.array.take(rows)), self.dates[rows])

    def _known(self, values: pd.Series) -> pd.Series:
        """The values in all but the test rows."""
        return pd.Series(values.array.take(self.parts[0]), name=values.name, copy=False)

    def _role(self, column: Column, values: pd.Series, first: bool) -> RoleDecision:
        name = column.name
        if chosen := self.named.role_of(name) or self.roles.get(name):
            return chosen
        share = len(self.parts[0]) / len(values)
        decision = guess_role(name, self._known(values), column.kind, first, share)
        if decision.role != "attribute":
            return decision
        if name == self.named.split_group:
            return GROUPS_THE_SPLIT
        if len(currencies := currencies_in(column.notation.signs)) > 1:
            return RoleDecision("ignored", f"it mixes the currencies {listed(sorted(currencies))}")
        return decision

    def _as_category(self, values: pd.Series) -> pd.Series:
        texts, fold = pa.chunked_array(pa.array(_as_text(values))), not self.options.keep_case
        parts = (DistinctCells.of(texts.take(rows).combine_chunks()) for rows in self.parts)
        first, rest = (cells.as_category(cells.among({""}), fold)[0] for cells in parts)
        return pd.Series(joined_levels(first, rest, self.parts, fold)[0], name=values.name)

    def _numbered(self, column: Column, values: pd.Series) -> tuple[Column, pd.Series, str | None]:
        """Convert a column to a category if its numbers are codes.

        Returns the column, its values, and the reason for converting it, or None if it is
        unchanged.
        """
        rows, has_unit = self.screened, column.notation.signs or column.notation.duration
        target_type = self.options.target_type
        label, high = target_type.wording.LABEL, target_type.labels.is_high(self.outcomes[rows])
        if self.customers is not None:  # also where the label changes, since the number may not
            once = np.unique(2 * self.customers[rows] + high, return_index=True)[1]
            rows, high = rows[once], high[once]
        why = category_reason(column.name, values.to_numpy()[rows], high, label)
        if has_unit or not why:
            return column, values, None
        notation = Notation(heading=column.notation.heading)
        column = replace(column, kind="category", notation=notation)
        return column, self._as_category(values), why

    def _attribute(self, column: Column, values: pd.Series) -> tuple[Column, pd.Series]:
        """Prepare an attribute: text becomes a category, odd values are handled, and dates become
        ages."""
        if column.kind == "text":
            column, values = replace(column, kind="category"), self._as_category(values)
        if column.kind == "number":
            _check_finite(column.name, values.to_numpy(), self.positions)
        if column.kind == "category":
            column = replace(column, rare=self._rare(values))
        else:
            column, values = self._without_odd_values(column, values)
        return self._as_ages(column, values)

    def _rare(self, values: pd.Series) -> frozenset[str]:
        """A category's levels that have too few customers to be named in a model."""
        levels, rows = values.cat.categories, self.parts[0]
        codes = values.array.codes[rows].astype(np.int64) + 1
        heads = head_counts(codes, len(levels) + 1, pick(self.customers, rows))[1:]
        return frozenset(levels[heads < FEWEST_ROWS])

    def _as_ages(self, column: Column, values: pd.Series) -> tuple[Column, pd.Series]:
        """Turn a column of dates into days from the reference date.

        A date of birth stays a date: it hardly ages, and cannot show when a later file was
        exported.
        """
        name, is_asked = column.name, column.name in self.named.age
        has_dates = column.kind == "date" and self._known(values).notna().any()
        if is_asked and not has_dates:
            raise TableError(f"'{name}' holds no dates, so it has no age. Choose another.", "age")
        if not has_dates or (not is_asked and (name in self.named.calendar or is_birth(name))):
            return column, values
        if self.reference is None:
            reason = "its age is unknown, since the snapshots have no date to count from"
            left_out = replace(column, role="ignored", reason=reason)
            return column if name in self.named.keep else left_out, values
        values, notation = self.reference.learn(values, column.notation, not is_asked)
        return replace(column, kind="number", notation=notation), values

    def _without_odd_values(self, column: Column, values: pd.Series) -> tuple[Column, pd.Series]:
        """Blank the codes for "no value", and record the limits that outliers are clipped to."""
        name = column.name
        is_price = is_money(name) or bool(currencies_in(column.notation.signs))
        codes, limits, _ = find_odd_values(self._known(values), self.options.not_missing, is_price)
        if codes:
            coded, spelt = coded_rows(values, codes), tuple(_spelt(c, column.kind) for c in codes)
            which = in_words(
                [*spelt[:_MOST_NAMED], "others"] if len(codes) > _MOST_NAMED else spelt
            )
            text = (
                f"'{name}' has {which} in {counted(int(coded.sum()), 'row')}, apart from its other "
                "values. That looks like a code for no value, so those cells became blank."
            )
            remedy = Option("not_missing", spelt[:20])
            self.notices.append(Notice("special-codes", text, remedy, column=name))
            values = values.mask(coded)
        if limits:
            known = self._known(values)
            if label_follows(known.to_numpy(), limits, self.outcomes[self.parts[0]]):
                limits = None
            else:
                self.notices.append(_wild_values_notice(name, values, known, limits))
        notation = column.notation.replace(codes=codes)
        return replace(column, notation=notation, limits=limits), values

    def _screened(self, column: Column, values: pd.Series) -> Column:
        """Mark the column as a leak or a suspect, if the leak screen finds it to be one."""
        verdict = self.screen(column, values)
        if verdict and verdict.leak and column.name not in self.named.keep:
            return replace(column, role="leak", reason=verdict.reason, suspect=verdict.is_doubtful)
        if verdict and column.role == "attribute":
            return replace(column, suspect=True, reason=verdict.reason)
        return column


def _wild_values_notice(
    name: str, values: pd.Series, known: pd.Series, limits: tuple[float, float]
) -> Notice:
    """The notice about the values that lie outside `limits`."""
    wild = values[(values < limits[0]) | (values > limits[1])]
    far = sorted(wild.unique().tolist(), key=abs, reverse=True)
    text = (
        f"'{name}' has {counted(len(wild), 'wild value')}"
        f"{', such as' if len(far) > _MOST_NAMED else ':'} "
        f"{in_words([exact(value) for value in far[:_MOST_NAMED]])}. The others lie between "
        f"{exact(limits[0])} and {exact(limits[1])}, and the model counts a wild one as the nearer "
        "of those. If they are mistakes, "
    )
    # Vouching for the farthest on a side vouches for all on it.
    ends = [v for v in (known.min(), known.max()) if v in far]
    real = Option("not_missing", tuple(_spelt(value, "number") for value in ends))
    if len(far) > 2 * _MOST_NAMED:
        text += "correct the file. If they are real, vouch for the farthest."
        return Notice("wild-values", text, real, column=name)
    blank = Option("missing", tuple(_spelt(value, "number") for value in far))
    return Notice("wild-values", text + "read them as blanks.", blank, real, column=name)


def _check_finite(name: str, values: np.ndarray, positions: Ints) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        raise TableError(
            f"'{name}' has {counted(int(infinite.sum()), 'infinite value')}, first in data row "
            f"{positions[infinite.argmax()] + 1:,}. Correct the file, read them as blanks, or "
            "leave the column out.",
            Option("missing", "inf"),
            Option("drop", name),
        )
