"""From typed columns to a table: the label, the roles, the split and the leak screen."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import OptionError, TableError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.data import leaks, repeats
from churnsift.core.data.labels import find_label
from churnsift.core.data.names import find_column, name_key
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.cells import Cells, as_strings
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.data.roles import FREE_TEXT, SPLIT_PARTS, Guess, guess_role
from churnsift.core.data.splits import make_split
from churnsift.core.data.table import Column, Table

_FEW_OF_A_CLASS = 30


@dataclass(frozen=True)
class _Named:
    """The columns that options name, as the table spells them."""

    keep: set[str]
    drop: set[str]
    identifier: str | None
    split_column: str | None
    split_date: str | None
    split_group: str | None

    @classmethod
    def of(cls, options: TableOptions, names: list[str]) -> "_Named":
        def one(field: str) -> str | None:
            asked = getattr(options, field)
            return find_column(asked, names, field) if asked else None

        keep = {find_column(name, names, "keep") for name in options.keep}
        drop = {find_column(name, names, "drop") for name in options.drop}
        identifier = one("identifier")
        for option, names_too in (("drop", drop), ("identifier", {identifier})):
            if both := sorted(keep & names_too):
                raise OptionError(f"{listed(both)} has two roles. Choose one.", "keep", option)
        return cls(keep, drop, identifier, *map(one, ("split_column", "split_date", "split_group")))

    @property
    def taken(self) -> set[str]:
        single = (self.identifier, self.split_column, self.split_date, self.split_group)
        return self.keep | self.drop | {name for name in single if name}


def assemble(sheet: Sheet, options: TableOptions) -> Table:
    named = _Named.of(options, list(sheet.frame.columns))
    label = find_label(sheet.frame, options, named.taken)
    if (target := label.target.column) in named.taken - named.keep:
        raise TableError(f"'{target}' is the label, so it cannot also be dropped or split on.")
    frame = sheet.frame.copy(deep=False)
    if not label.known.all():
        frame = _without_unused_levels(frame[label.known].reset_index(drop=True))
    churned = label.churned[label.known]
    notices = [*sheet.notices, *label.notices]
    given, dates, customers = (
        frame[name] if name else None
        for name in (named.split_column, named.split_date, named.split_group)
    )
    split = make_split(churned, options, given, dates, customers, notices)
    rows = leaks.screening_rows(split, churned)
    columns, merits = [], {}
    for position, (name, values) in enumerate(list(frame.items())):
        kind = sheet.kinds[name]
        guess = _chosen_role(name, target, named) or guess_role(name, values, kind, position == 0)
        if name == named.split_group and guess.role == "attribute" and name not in named.keep:
            guess = Guess("ignored", "it groups the rows for the split")
        column = Column(name, guess.role, kind, _blanks(values), guess.reason)
        if guess.role == "identifier":
            merits[name] = guess.merit
            frame[name], column = _as_text(values), replace(column, kind="text")
        elif guess.role == "attribute" and kind == "text":
            values = frame[name] = _as_category(values, options)
            column = replace(column, kind="category")
        if guess.role == "attribute" or guess is FREE_TEXT:
            column = _screened(column, leaks.screen(name, values, rows, churned), named)
        if column.role == "attribute" and kind == "number":
            _check_finite(name, values.to_numpy(), np.flatnonzero(label.known))
        columns.append(column)
    best = min(merits, key=lambda name: (-merits[name], name_key(name)), default=None)
    table = Table(sheet.name, frame, tuple(columns), label.target, churned, split, (), best)
    _check_attributes(table)
    notices += _column_notices(table, named) + _size_notices(table)
    notices += repeats.repeated_customers(table) + repeats.duplicate_rows(table)
    return replace(table, typed_notices=tuple(notices))


def _chosen_role(name: str, target: str, named: _Named) -> Guess | None:
    if name == target:
        return Guess("target")
    if name == named.identifier:
        return Guess("identifier", "it was chosen as the identifier", np.inf)
    if name in named.keep:
        return Guess("attribute")
    if name in named.drop:
        return Guess("ignored", "it was dropped on request")
    if name in (named.split_column, named.split_date):
        return Guess("ignored", "it decides the split")
    return None


def _blanks(values: pd.Series) -> int:
    return int(np.count_nonzero(values.array.isna()))


def _without_unused_levels(frame: pd.DataFrame) -> pd.DataFrame:
    for name in frame.select_dtypes("category"):
        values = frame[name].array
        if not np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:].all():
            frame[name] = values.remove_unused_categories()
    return frame


def _as_text(values: pd.Series) -> pd.Series:
    if values.dtype.kind in "fM":
        return pd.Series(pd.array(as_strings(pa.array(values)), dtype="str"))
    return values.astype("str")


def _as_category(values: pd.Series, options: TableOptions) -> pd.Series:
    cells = Cells.of(pa.chunked_array(pa.array(values)).combine_chunks())
    return pd.Series(cells.as_category(cells.among({""}), not options.keep_case)[0])


def _screened(column: Column, finding: leaks.Finding | None, named: _Named) -> Column:
    if finding and finding.leak and column.name not in named.keep:
        return replace(column, role="leak", reason=finding.reason)
    if finding and column.role == "attribute":
        return replace(column, suspect=True, reason=finding.reason)
    return column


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


def _check_attributes(table: Table) -> None:
    if table.attributes:
        return
    others = [f"'{c.name}' ({c.reason})" for c in table.columns if c.role != "target"]
    cause = f"Left out: {'; '.join(others[:6])}." if others else "The table has only its label."
    raise TableError(
        f"No usable attribute is left. {cause} Add columns that describe the customers, or put "
        "one back.",
        "keep",
    )


def _column_notices(table: Table, named: _Named) -> list[Notice]:
    notices = []
    left_out: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in table.columns:
        name = listed([column.name])
        if column.role == "leak":
            text = f"Left out {name} as a leak: {column.reason}."
            notices.append(Notice("leak", text, Option("keep", column.name)))
        elif column.suspect:
            text = (
                f"{name} may leak the label: {column.reason}. If it is only known once a "
                "customer has left, leave it out."
            )
            notices.append(Notice("suspect", text, Option("drop", column.name)))
        elif column.role in ("identifier", "ignored"):
            undo = "split_column" if column.reason == SPLIT_PARTS.reason else "keep"
            left_out[column.reason, "" if column.name in named.taken else undo].append(column.name)
    for (reason, undo), names in left_out.items():
        text = f"Left out {'each of ' * (len(names) > 1)}{listed(names, 8)}: {reason}."
        notices.append(Notice("left-out", text, *filter(None, [undo])))
    return notices


def _size_notices(table: Table) -> list[Notice]:
    churners = int(table.churned.sum())
    fewest = min(churners, len(table.churned) - churners)
    who = "churned" if fewest == churners else "stayed"
    text = f"Only {fewest} customers {who}, so every score and choice will be uncertain."
    return [Notice("few-rows", text)] if fewest < _FEW_OF_A_CLASS else []
