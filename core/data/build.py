"""From typed columns to a table: the label, the roles, the split and the leak screen."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import InputError
from churnsift.core.data import leaks, repeats
from churnsift.core.data.labels import Label, find_label
from churnsift.core.data.names import counted, find_column, listed, name_key
from churnsift.core.data.options import TableOptions
from churnsift.core.data.reading.cells import Cells, as_strings
from churnsift.core.data.reading.grid import Sheet
from churnsift.core.data.roles import FREE_TEXT, Guess, guess_role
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
            return find_column(asked, names, "--" + field.replace("_", "-")) if asked else None

        keep = {find_column(name, names, "--keep") for name in options.keep}
        drop = {find_column(name, names, "--drop") for name in options.drop}
        if both := sorted(keep & drop):
            raise InputError(f"{listed(both)} is given to both --keep and --drop. Choose one.")
        if (identifier := one("identifier")) in keep:
            raise InputError(
                f"'{identifier}' is given to both --keep and --identifier. Choose one."
            )
        return cls(keep, drop, identifier, *map(one, ("split_column", "split_date", "split_group")))

    @property
    def taken(self) -> set[str]:
        single = (self.identifier, self.split_column, self.split_date, self.split_group)
        return self.keep | self.drop | {name for name in single if name}


def assemble(sheet: Sheet, options: TableOptions) -> Table:
    named = _Named.of(options, list(sheet.frame.columns))
    label = find_label(sheet.frame, options, named.taken)
    if label.name in named.taken - named.keep:
        raise InputError(f"'{label.name}' is the label, so it cannot also be dropped or split on.")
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
        guess = _chosen_role(name, label, named) or guess_role(name, values, kind, position == 0)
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
    table = Table(
        sheet.name, frame, tuple(columns), label.name, label.positive, churned, split, (), best
    )
    _check_attributes(table)
    notices += _column_notices(table, named) + _size_notices(table)
    notices += repeats.repeated_customers(table) + repeats.duplicate_rows(table)
    return replace(table, notices=tuple(notices))


def _chosen_role(name: str, label: Label, named: _Named) -> Guess | None:
    if name == label.name:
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
        raise InputError(
            f"'{name}' has {counted(int(infinite.sum()), 'infinite value')}, first in data row "
            f"{positions[infinite.argmax()] + 1:,}. Correct the file, read them as blanks with "
            f"--missing inf, or leave the column out with --drop '{name}'."
        )


def _check_attributes(table: Table) -> None:
    if table.attributes:
        return
    others = [f"'{c.name}' ({c.reason})" for c in table.columns if c.role != "target"]
    cause = f"Left out: {'; '.join(others[:6])}." if others else "The table has only its label."
    raise InputError(
        f"No usable attribute is left. {cause} Add columns that describe the customers, or put "
        "one back with --keep."
    )


def _column_notices(table: Table, named: _Named) -> list[str]:
    notices = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for column in table.columns:
        name = listed([column.name])
        if column.role == "leak":
            notices.append(f"Left out {name} as a leak: {column.reason} (--keep puts it back).")
        elif column.suspect:
            notices.append(
                f"{name} may leak the label: {column.reason}. If it is only known once a "
                "customer has left, remove it with --drop."
            )
        elif column.role in ("identifier", "ignored"):
            undo = "" if column.name in named.taken else " (--keep puts it back)"
            left_out[column.reason + undo].append(column.name)
    return notices + [
        f"Left out {'each of ' * (len(names) > 1)}{listed(names, 8)}: {reason}."
        for reason, names in left_out.items()
    ]


def _size_notices(table: Table) -> list[str]:
    churners = int(table.churned.sum())
    fewest = min(churners, len(table.churned) - churners)
    if fewest >= _FEW_OF_A_CLASS:
        return []
    who = "churned" if fewest == churners else "stayed"
    return [f"Only {fewest} customers {who}, so every score and choice will be uncertain."]
