"""What a first reading of a table shows that the final reading must allow for: sampling weights,
customers with several rows, and copies."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import Values
from churnsift.core.base.wording import counted
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.roles.roles import GROUPS_THE_SPLIT, Guess
from churnsift.core.table.splits.dating import Dating
from churnsift.core.table.splits.repeats import Repeats, find_repeats
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import joined

# A label that persists more than this from one row to the next would be recognised at later dates.
# With a horizon the split leaves a gap, so only a label that never changes would.
PERSISTENT, CONSTANT = 0.5, 0.95
ROW_BY_ROW = Option("split_rows", True)


@dataclass(frozen=True, eq=False)
class Safeguards:
    """Codes are by row of the file."""

    options: TableOptions
    customers: Ints | None = None  # the same for a customer's rows, and for copies
    together: Ints | None = None  # the rows that must be in one part of the split
    dated_by: str | None = None  # the column that dates each customer's snapshots
    periods: Floats | None = None  # its values in their order, if they are no dates
    roles: dict[str, Guess] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    fallback: "Safeguards | None" = None  # if the rows cannot be split by date


def _found(repeats: Repeats, table: Table) -> str:
    """The start of a sentence."""
    found = []
    if repeats.customers is not None:
        rows = counted(len(repeats.customers) - int(repeats.customers.max()) - 1, "row")
        is_dropped = matching(repeats.key or "", table.options.drop)
        found.append(
            f"'{repeats.key}' repeats an earlier value in {rows}"
            if repeats.key and not is_dropped
            else f"an earlier customer seems to recur in {rows}"
        )
    if repeats.copies is not None:
        rows = counted(len(repeats.copies) - int(repeats.copies.max()) - 1, "row")
        found.append(f"all attributes equal an earlier row's in {rows}")
    text = ", and ".join(found)
    return text[0].upper() + text[1:]


def _roles(repeats: Repeats, snapshots: Dating | None) -> dict[str, Guess]:
    dates = snapshots.names if snapshots else ()
    roles = dict.fromkeys(dates, Guess("ignored", "it dates the rows"))
    if repeats.key:
        identifier = Guess("identifier", "it names customers", 5)
        roles[repeats.key] = identifier if repeats.key_is_identifier else GROUPS_THE_SPLIT
    return roles


def _against_repeats(table: Table, options: TableOptions, rows: int) -> Safeguards:
    def by_file_row(values: NDArray[Values] | None) -> NDArray[Values] | None:
        if values is None:
            return None
        padded = np.zeros(rows, values.dtype)
        padded[table.file_rows] = values
        return padded

    repeats = find_repeats(table)
    if (everyone := joined(repeats.customers, repeats.copies)) is None:
        return Safeguards(options)
    snapshots = repeats.dating if repeats.dating and repeats.dating.step else None
    dated_by = snapshots.name if snapshots else None
    plain = Safeguards(options, by_file_row(everyone))
    start = _found(repeats, table)
    if options.split_rows:
        text = f"{start}. Each row counts as another customer, as asked, which can flatter scores."
        return replace(plain, notices=(Notice("split-rows", text, Option("split_rows", False)),))
    periods = by_file_row(snapshots.days) if snapshots and not snapshots.is_date else None
    plain = replace(plain, dated_by=dated_by, periods=periods, roles=_roles(repeats, snapshots))
    if table.recipe:
        return plain

    def keeping(codes: Ints | None, text: str) -> Safeguards:
        notices = (Notice("repeats", f"{start}{text}", ROW_BY_ROW),)
        return replace(plain, together=by_file_row(codes), notices=notices)

    by_customer = keeping(everyone, ". Such rows stay in one part of the split, and count as one.")
    changes = repeats.persistence <= (CONSTANT if options.horizon else PERSISTENT)
    if not changes or options.split_group:
        return by_customer
    if options.split_date or options.split_column:
        text = ". Their label changes, so a customer may be in each part."
        return keeping(repeats.copies, text) if repeats.dating else by_customer
    if dated_by is None or matching(dated_by, [*options.keep, *options.drop]):
        return by_customer
    text = f", with a label that changes, so '{dated_by}' decides the split."
    by_date = keeping(repeats.copies, text)
    return replace(by_date, options=options.replace(split_date=dated_by), fallback=by_customer)


def find_safeguards(table: Table, rows: int, weight: str | None) -> Safeguards | None:
    """None if the first reading stands. The file has so many `rows`, and perhaps weights."""
    options = table.options.replace(weight=weight) if weight else table.options
    found = _against_repeats(table, options, rows)
    return found if weight or found.customers is not None else None
