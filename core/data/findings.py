"""What the user must be told of a table's roles, leaks and size."""

from collections import defaultdict

from churnsift.core.base.arrays import Ints
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import listed
from churnsift.core.data import repeats
from churnsift.core.data.named import Named
from churnsift.core.data.roles import SPLIT_PARTS, WEIGHTS
from churnsift.core.data.table import Table
from churnsift.core.data.weights import is_one_for_churners

_FEW_OF_A_CLASS = 30


def findings(table: Table, named: Named, screened: Ints) -> list[Notice]:
    return [
        *_column_notices(table, named),
        *_pair_notices(table),
        *_weight_notices(table, named, screened),
        *_size_notices(table),
        *repeats.overlapping_outcomes(table),
        *repeats.repeated_customers(table),
        *repeats.duplicate_rows(table),
    ]


def _column_notices(table: Table, named: Named) -> list[Notice]:
    notices = []
    left_out: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in table.columns:
        name = listed([column.name])
        if column.role == "leak":
            text = f"Left out {name} as a leak: {column.reason}."
            notices.append(Notice("leak", text, Option("keep", column.name)))
        elif column.suspect:
            text = (
                f"{name} may leak the label: {column.reason}. If it is only known "
                f"{table.label.hindsight}, leave it out."
            )
            notices.append(Notice("suspect", text, Option("drop", column.name)))
        elif column.reason == WEIGHTS.reason:
            text = f"Left out {name}: {column.reason}. If so, weigh the rows by it."
            remedies = Option("weight", column.name), Option("keep", column.name)
            notices.append(Notice("weights", text, *remedies))
        elif column.role in ("identifier", "ignored"):
            undo = "split_column" if column.reason == SPLIT_PARTS.reason else "keep"
            left_out[column.reason, "" if column.name in named.taken else undo].append(column.name)
    for (reason, undo), names in left_out.items():
        text = f"Left out {'each of ' * (len(names) > 1)}{listed(names, 8)}: {reason}."
        notices.append(Notice("left-out", text, *filter(None, [undo])))
    return notices


def _pair_notices(table: Table) -> list[Notice]:
    return [
        Notice(
            "suspect",
            f"'{one}' and '{other}' together are a probable leak: {reason}. If either is only "
            "known once a customer has left, leave them out.",
            Option("drop", (one, other)),
        )
        for (one, other), reason in table.leaking_pairs.items()
    ]


def _weight_notices(table: Table, named: Named, rows: Ints) -> list[Notice]:
    numbers = (c.name for c in table.attributes if c.kind == "number" and c.name not in named.keep)
    return [
        Notice(
            "weights",
            f"'{name}' is 1 for every churner and often more for the others, as a sample's "
            "weights are. If it holds those, weigh the rows by it: it describes no customer.",
            Option("weight", name),
        )
        for name in numbers
        if is_one_for_churners(table.frame[name].to_numpy()[rows], table.churned[rows])
    ]


def _size_notices(table: Table) -> list[Notice]:
    if table.is_regression:
        text = (
            f"There are only {len(table.frame)} rows, so every score and choice will be uncertain."
        )
        return [Notice("few-rows", text)] if len(table.frame) < 2 * _FEW_OF_A_CLASS else []
    churners = int(table.churned.sum())
    fewest = min(churners, len(table.churned) - churners)
    who = "churned" if fewest == churners else "stayed"
    text = f"Only {fewest} customers {who}, so every score and choice will be uncertain."
    return [Notice("few-rows", text)] if fewest < _FEW_OF_A_CLASS else []
