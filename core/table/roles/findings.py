"""The notices about a table's roles, leaks and label, in order of importance."""

from collections import defaultdict
from collections.abc import Iterator

from churnsift.core.base.notices import Notice, Option, condensed
from churnsift.core.base.wording import in_words, listed
from churnsift.core.table.roles.option_columns import OptionColumns
from churnsift.core.table.roles.roles import SPLIT_PARTS
from churnsift.core.table.table import Table

# The codes of the notices that can change what a user concludes, the weightiest first.
IMPORTANT = (
    *("leak", "probable-leak", "suspect", "split-rows", "repeats", "weights", "not-forward"),
    *("few-rows", "odd-label", "workbook", "wild-values", "special-codes", "age", "numbered"),
    *("encoding", "trial"),
)


def table_notices(
    table: Table, named: OptionColumns, from_reading: list[Notice]
) -> tuple[Notice, ...]:
    """All of a table's notices, with repetitive ones merged and the important ones first."""
    on_label = table.target_type.labels.notices(table)
    notices = [*from_reading, *_column_notices(table, named), *_pair_notices(table), *on_label]
    places = {code: place for place, code in enumerate(IMPORTANT)}
    return tuple(sorted(condensed(notices), key=lambda n: places.get(n.code, len(places))))


def _column_notices(table: Table, named: OptionColumns) -> Iterator[Notice]:
    """Report each leak and suspect, and the other columns that were left out, grouped by reason."""
    paired = {name for pair in table.joint_leaks for name in pair}
    left_out: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in (column for column in table.columns if column.name not in paired):
        name = listed([column.name])
        if column.role == "leak":
            code = "probable-leak" if column.suspect else "leak"
            text = f"Left out {name} as a {code.replace('-', ' ')}: {column.reason}."
            yield Notice(code, text, Option("keep", column.name), column=column.name)
        elif column.suspect:
            text = (
                f"{name} may leak the label: {column.reason}. If it is only known "
                f"{table.hindsight}, leave it out."
            )
            yield Notice("suspect", text, Option("drop", column.name), column=column.name)
        elif column.role in ("identifier", "ignored"):
            undo = "split_column" if column.reason == SPLIT_PARTS.reason else "keep"
            is_settled = column.name in (*named.taken, table.snapshot_date)
            left_out[column.reason, "" if is_settled else undo].append(column.name)
    for (reason, undo), names in left_out.items():
        text = f"Left out {'each of ' if len(names) > 1 else ''}{listed(names, 8)}: {reason}."
        yield Notice("left-out", text, *filter(None, [undo]))


def _pair_notices(table: Table) -> Iterator[Notice]:
    """Report each set of columns that leak the label together."""
    used = {column.name for column in table.attributes}
    for pair, reason in table.joint_leaks.items():
        names = in_words([listed([name]) for name in pair])
        start = f"{names} together are a probable leak: {reason}."
        if out := tuple(name for name in pair if name not in used):
            text = f"{start} Left out {'each' if out == pair else listed(out)}."
            yield Notice("probable-leak", text, Option("keep", out))
        else:
            text = f"{start} If one is only known once a customer has left, leave them out."
            yield Notice("suspect", text, Option("drop", pair))
