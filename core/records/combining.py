"""One table that was exported in several files, such as a log for each year."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags
from churnsift.core.base.errors import TableError
from churnsift.core.base.wording import counted, in_words
from churnsift.core.io.cells import as_strings
from churnsift.core.records.decisions import Findings
from churnsift.core.records.files import RecordFile
from churnsift.core.records.keys import Records, read_days
from churnsift.core.schema.names import words

SLIGHT = 0.1  # of the shorter file's days: an overlap that small is none
FEW_CUSTOMERS, COPIED = 0.01, 0.9  # shares of a file's rows


def _cells(file: RecordFile, name: str) -> pa.Array:
    own = file.find(name)
    return file.grid.cells(own) if own else pa.nulls(file.rows, pa.large_string())


def _row_texts(file: RecordFile, names: Sequence[str]) -> pa.Array:
    cells = [as_strings(_cells(file, name)).fill_null("") for name in names]
    return pc.binary_join_element_wise(*cells, pa.scalar("\x1f", pa.large_string()))


def _also_in(first: RecordFile, later: RecordFile, names: Sequence[str]) -> Flags:
    """The later file's rows that equal one of the first's in these columns."""
    return np.asarray(pc.is_in(_row_texts(later, names), _row_texts(first, names)))


def _share_customers(first: RecordFile, later: RecordFile) -> float:
    """The share of the later file's rows that are of the first's customers."""
    return float(_also_in(first, later, [first.customer or ""]).mean())


def _shared_words(files: Sequence[RecordFile]) -> str:
    """As `orders` of orders_2024 and orders_2025."""
    lists = [words(file.name) for file in files]
    shared = [word for word in lists[0] if all(word in own for own in lists) and not word.isdigit()]
    return name if len(name := "_".join(shared)) > 2 else ""


def _continues(first: RecordFile, later: RecordFile) -> bool:
    """Calls and chats can have the same columns too. They cover the same days and customers, with
    different rows."""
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
    own, theirs = (read_days(Records(file), file.date or "", []) for file in (first, later))
    if np.isnan(own).all() or np.isnan(theirs).all():
        return False
    starts, ends = np.transpose([np.nanquantile(days, [0.001, 0.999]) for days in (own, theirs)])
    in_both = [(days >= starts.max()) & (days <= ends.min()) for days in (own, theirs)]
    if ends.min() - starts.max() <= SLIGHT * (ends - starts).min() or not all(map(np.any, in_both)):
        return True  # also if a column was added in between
    if not is_alike:
        return False
    copies = (_also_in(*pair, first.grid.names) for pair in ((later, first), (first, later)))
    is_copied = all(rows[days].mean() > COPIED for rows, days in zip(copies, in_both, strict=True))
    return is_copied or _share_customers(first, later) <= FEW_CUSTOMERS


def _check_not_exported_twice(first: RecordFile, later: RecordFile, is_new: Flags) -> None:
    """A subscription that runs in one export and has ended in the other would run for ever."""
    keys = [name for name in (first.customer, first.date) if name]
    if first.role != "customers":
        return
    is_known = _also_in(first, later, keys)
    if is_known.mean() > 0.5 and (count := int((is_known & is_new).sum())):
        raise TableError(
            f"{first.filename} and {later.filename} are two exports of the same customers, and differ in "
            f"{counted(count, 'row')}. Give only the newer one."
        )


def _stacked(first: RecordFile, later: RecordFile) -> tuple[RecordFile, int]:
    """Both files' rows, and how many were in both and so count once."""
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


def combined(files: Sequence[RecordFile], findings: Findings) -> list[RecordFile]:
    """With the files that continue one another as one, and no two names alike."""
    groups: list[tuple[RecordFile, list[RecordFile], int]] = []
    for file in files:
        for k, (whole, members, copies) in enumerate(groups):
            if _continues(whole, file):
                whole, more = _stacked(whole, file)
                groups[k] = whole, [*members, file], copies + more
                break
        else:
            groups.append((file, [file], 0))
    found: list[RecordFile] = []
    for whole, members, copies in groups:
        filenames = in_words([file.filename for file in members])
        text = f"{filenames} are parts of one table, and were joined."
        if copies:
            text += f" Rows that are in two of them, {copies:,} in all, count once."
        if len(members) > 1 and findings.decide("parts", text):
            name = whole.name if whole.like else _shared_words(members) or whole.role
            members = [replace(whole, name=name)]
        for file in members:
            taken = [other.name for other in found]
            names = (f"{file.name} ({k})" if k > 1 else file.name for k in range(1, len(taken) + 2))
            found.append(replace(file, name=next(name for name in names if name not in taken)))
    return found
