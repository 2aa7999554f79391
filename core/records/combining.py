"""Join the parts of a table that was exported in several files, such as a log for each year."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import counted, in_words
from churnsift.core.io.cells import as_strings
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.files import RecordFile
from churnsift.core.records.keys import Records, read_days
from churnsift.core.schema.names import words

SLIGHT = 0.1  # an overlap of up to this share of the shorter file's days is ignored
FEW_CUSTOMERS, COPIED = 0.01, 0.9  # shares of a file's rows


def _cells(file: RecordFile, name: str) -> pa.Array:
    """A column's cells, or blanks if the file lacks it."""
    column = file.find(name)
    return file.grid.cells(column) if column else pa.nulls(file.rows, pa.large_string())


def _row_texts(file: RecordFile, names: Sequence[str]) -> pa.Array:
    cells = [as_strings(_cells(file, name)).fill_null("") for name in names]
    return pc.binary_join_element_wise(*cells, pa.scalar("\x1f", pa.large_string()))


def _also_in(first: RecordFile, later: RecordFile, names: Sequence[str]) -> Flags:
    """For each row of `later`, whether `first` has a row that is equal in the columns `names`."""
    return np.asarray(pc.is_in(_row_texts(later, names), _row_texts(first, names)))


def _share_customers(first: RecordFile, later: RecordFile) -> float:
    """The share of the rows of `later` whose customer is also in `first`."""
    return float(_also_in(first, later, [first.customer or ""]).mean())


def _shared_words(files: Sequence[RecordFile]) -> str:
    """The words that the files' names share, such as `orders` of orders_2024 and orders_2025."""
    first, *others = (words(file.name) for file in files)
    shared = (word for word in first if all(word in other for other in others))
    name = "_".join(word for word in shared if not word.isdigit())
    return name if len(name) > 2 else ""


def _continues(first: RecordFile, later: RecordFile) -> bool:
    """Whether the later file holds more rows of the first one's table.

    Equal columns are not enough for logs: calls and chats can have them too, but cover the same
    days and customers with different rows.
    """
    if first.like or later.like:
        return first.like is later.like
    fewer, more = sorted((first, later), key=lambda file: len(file.grid.names))
    if first.role != later.role:
        return False
    if first.role == "customers" and bool(first.left) != bool(later.left):  # current and former
        have_keys = all(map(later.find, (first.date, first.customer)))
        return bool(have_keys) and _share_customers(first, later) <= FEW_CUSTOMERS
    if not all(map(more.find, fewer.grid.names)):
        return False
    is_alike = len(fewer.grid.names) == len(more.grid.names)
    if first.role != "events":
        return is_alike
    if not is_alike and len(fewer.grid.names) < 3 and not _shared_words([first, later]):
        return False  # any two logs have a customer and a date
    both = [read_days(Records(file), file.date or "", []) for file in (first, later)]
    if any(np.isnan(days).all() for days in both):
        return False
    starts, ends = np.transpose([np.nanquantile(days, [0.001, 0.999]) for days in both])
    in_both = [(days >= starts.max()) & (days <= ends.min()) for days in both]
    if ends.min() - starts.max() <= SLIGHT * (ends - starts).min() or not all(map(np.any, in_both)):
        return True  # also if a column was added in between
    if not is_alike:
        return False
    copies = (_also_in(*pair, first.grid.names) for pair in ((later, first), (first, later)))
    is_copied = all(rows[days].mean() > COPIED for rows, days in zip(copies, in_both, strict=True))
    return is_copied or _share_customers(first, later) <= FEW_CUSTOMERS


def _check_not_exported_twice(first: RecordFile, later: RecordFile, is_new: Flags) -> None:
    """Refuse two different exports of the same customers. A subscription that runs in one and has
    ended in the other would seem to run for ever."""
    if first.role != "customers":
        return
    is_known = _also_in(first, later, [name for name in (first.customer, first.date) if name])
    if is_known.mean() > 0.5 and (count := int((is_known & is_new).sum())):
        raise TableError(
            f"{first.filename} and {later.filename} are two exports of the same customers, and "
            f"differ in {counted(count, 'row')}. Give only the newer one."
        )


def _stacked(first: RecordFile, later: RecordFile) -> tuple[RecordFile, int]:
    """One file with the rows of both, and the number of rows of `later` that were dropped because
    `first` has them too."""
    names = [name for name in first.grid.names if later.find(name)]
    is_new = ~_also_in(first, later, names)
    _check_not_exported_twice(first, later, is_new)
    names, columns = [*first.grid.names, *(n for n in later.grid.names if not first.find(n))], []
    for name in names:  # a column that one file lacks is blank in its rows
        pieces = [_cells(first, name), _cells(later, name).filter(is_new)]
        is_mixed = pieces[0].type != pieces[1].type
        columns.append(pa.concat_arrays(list(map(as_strings, pieces)) if is_mixed else pieces))
    notices = [*first.grid.notices, *later.grid.notices]
    grid = replace(first.grid, names=names, columns=columns, notices=notices)
    left = first.left or later.left
    whole = replace(first, grid=grid, left=left, more_files=(*first.more_files, later.filename))
    return whole, int((~is_new).sum())


def combine_files(files: Sequence[RecordFile], notes: BuildNotes) -> list[RecordFile]:
    """Join the files that continue one another, and number any that share a name."""
    groups: list[tuple[RecordFile, list[RecordFile], int]] = []
    for file in files:
        for k, (whole, members, copies) in enumerate(groups):
            if _continues(whole, file):
                whole, more = _stacked(whole, file)
                groups[k] = whole, [*members, file], copies + more
                break
        else:
            groups.append((file, [file], 0))
    results: list[RecordFile] = []
    for whole, members, copies in groups:
        filenames = in_words([file.filename for file in members])
        text = f"{filenames} are parts of one table, and were joined."
        if copies:
            text += f" Rows that are in two of them, {copies:,} in all, count once."
        if len(members) > 1 and notes.decide("parts", text):
            name = whole.name if whole.like else _shared_words(members) or whole.role
            members = [replace(whole, name=name)]
        for file in members:
            taken = [other.name for other in results]
            names = (f"{file.name} ({k})" if k > 1 else file.name for k in range(1, len(taken) + 2))
            results.append(replace(file, name=next(name for name in names if name not in taken)))
    return results
