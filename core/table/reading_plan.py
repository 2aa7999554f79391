"""Plan the second reading of a table, to allow for what the first has shown: sampling weights,
customers with several rows, and duplicate rows."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.weighted import Values
from churnsift.core.base.wording import counted
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.roles.roles import GROUPS_THE_SPLIT, RoleDecision
from churnsift.core.table.splits.dating import Dating
from churnsift.core.table.splits.repeats import Repeats, find_repeats
from churnsift.core.table.table import Table
from churnsift.core.table.values.customers import merge_groups

# A label that persists more than this from one row to the next would be recognised at later dates.
# With a horizon the split leaves a gap, so only a label that never changes would.
PERSISTENT, CONSTANT = 0.5, 0.95
ROW_BY_ROW = Option("split_rows", True)


@dataclass(frozen=True, eq=False)
class ReadingPlan:
    """How to read a table: its options, and what is known of its repeated rows.

    The arrays have an entry for every row of the file.
    """

    options: TableOptions
    customers: Ints | None = None  # a code that a customer's rows share, and copies too
    together: Ints | None = None  # a code shared by rows that must be in one part of the split
    dated_by: str | None = None  # the column that dates each customer's snapshots
    periods: Floats | None = None  # that column as period numbers, if it holds no real dates
    roles: dict[str, RoleDecision] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    fallback: "ReadingPlan | None" = None  # to use if the rows cannot be split by date


def _describe_repeats(repeats: Repeats, table: Table) -> str:
    """Describe the repeats, as the start of a sentence."""
    clauses = []
    if repeats.customers is not None:
        rows = counted(len(repeats.customers) - int(repeats.customers.max()) - 1, "row")
        is_dropped = matching(repeats.key or "", table.options.drop)
        clauses.append(
            f"'{repeats.key}' repeats an earlier value in {rows}"
            if repeats.key and not is_dropped
            else f"an earlier customer seems to recur in {rows}"
        )
    if repeats.copies is not None:
        rows = counted(len(repeats.copies) - int(repeats.copies.max()) - 1, "row")
        clauses.append(f"the table has {rows} with the same attributes as an earlier row")
    text = ", and ".join(clauses)
    return text[0].upper() + text[1:]


def _roles(repeats: Repeats, snapshots: Dating | None) -> dict[str, RoleDecision]:
    """The roles of the columns that date the snapshots and that tell customers apart."""
    dates = snapshots.names if snapshots else ()
    roles = dict.fromkeys(dates, RoleDecision("ignored", "it dates the rows"))
    if repeats.key:
        identifier = RoleDecision("identifier", "it names customers", 5)
        roles[repeats.key] = identifier if repeats.key_is_identifier else GROUPS_THE_SPLIT
    return roles


def _plan_for_repeats(table: Table, options: TableOptions, rows: int) -> ReadingPlan:
    """Choose a split under which no held-out row can be recognised from a training row."""

    def by_file_row(values: NDArray[Values] | None) -> NDArray[Values] | None:
        if values is None:
            return None
        padded = np.zeros(rows, values.dtype)
        padded[table.file_rows] = values
        return padded

    repeats = find_repeats(table)
    if (everyone := merge_groups(repeats.customers, repeats.copies)) is None:
        return ReadingPlan(options)
    snapshots = repeats.dating if repeats.dating and repeats.dating.step else None
    dated_by = snapshots.name if snapshots else None
    plain = ReadingPlan(options, by_file_row(everyone))
    start = _describe_repeats(repeats, table)
    if options.split_rows:
        text = f"{start}. Each row counts as another customer, as asked, which can inflate scores."
        return replace(plain, notices=(Notice("split-rows", text, Option("split_rows", False)),))
    periods = by_file_row(snapshots.days) if snapshots and not snapshots.is_date else None
    plain = replace(plain, dated_by=dated_by, periods=periods, roles=_roles(repeats, snapshots))
    if table.recipe:
        return plain

    def keeping(codes: Ints | None, text: str) -> ReadingPlan:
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


def plan_second_reading(table: Table, rows: int, weight: str | None) -> ReadingPlan | None:
    """The plan for a second reading of the table, or None if the first reading stands.

    `rows` is the number of rows in the file, and `weight` the column of weights, if one was found.
    """
    options = table.options.replace(weight=weight) if weight else table.options
    plan = _plan_for_repeats(table, options, rows)
    return plan if weight or plan.customers is not None else None
