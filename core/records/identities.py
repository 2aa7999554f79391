"""Which customer each row of each file is of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Ints
from churnsift.core.base.errors import TableError
from churnsift.core.io.blanks import BLANK
from churnsift.core.io.cells import as_strings
from churnsift.core.io.threads import map_columns
from churnsift.core.records.files import RecordFile

PADDED_NUMBER = r"^0*([1-9]\d*|0)(?:\.0+)?$"


class Identities(NamedTuple):
    people: list[Ints]  # by file and row: a position in `names`, or -1
    names: pa.Array  # sorted, and spelt as the first file to have them does
    is_exact: bool  # whether names that differ only in case or in leading zeros were kept apart


def loosely(names: pa.Array) -> pa.Array:
    """As one export writes 00123 and another 123, 123.0 or, for C7, c7."""
    return pc.replace_substring_regex(pc.utf8_lower(names), PADDED_NUMBER, r"\1")


def _without_blanks(names: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(names), pa.array(BLANK, names.type)), None, names)


def _encoded(column: pa.Array) -> pa.DictionaryArray:
    """Looking up each name is the slowest step of a build, so a long column is done in halves."""
    halves = column[: len(column) // 2], column[len(column) // 2 :]
    found = map_columns(lambda half: as_strings(half).dictionary_encode(), halves, len(column))
    return pa.chunked_array(found).unify_dictionaries().combine_chunks()


def coded(columns: Sequence[pa.Array]) -> Identities:
    """Columns of names, as positions in one list. A blank names nobody."""
    cells = list(map(_encoded, columns))
    names = [_without_blanks(pc.utf8_trim_whitespace(own.dictionary)) for own in cells]
    loose = list(map(loosely, names)) if len(names) > 1 else []
    pairs = zip(names, loose, strict=False)
    is_exact = not loose or any(pc.count_distinct(a) != pc.count_distinct(b) for a, b in pairs)
    encoded = pa.concat_arrays(names if is_exact else loose).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    first = np.empty(len(encoded.dictionary) + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    spelt = pa.concat_arrays(names).take(first[:-1])
    order = pc.sort_indices(spelt).to_numpy()
    ranks = np.full(len(order) + 1, -1, np.int32)
    ranks[order] = np.arange(len(order))
    parts = np.split(ranks[codes], np.cumsum([len(own) for own in names])[:-1])
    rows = (pa.array(part).take(own.indices) for part, own in zip(parts, cells, strict=True))
    people = [(own.fill_null(-1) if own.null_count else own).to_numpy() for own in rows]
    return Identities(people, spelt.take(order), is_exact)


def identify(files: Sequence[RecordFile]) -> Identities:
    """A file with a link gets its customers from the file that it is linked through."""
    direct = [file for file in files if not file.link]
    found = coded([file.grid.cells(file.customer or "") for file in direct])
    people, is_exact = dict(zip(direct, found.people, strict=True)), found.is_exact

    def people_of(file: RecordFile) -> Ints:
        if file not in people and file.link:
            holder = next(other for other in files if other.name == file.link.part)
            if (column := holder.find(file.link.column)) is None:
                raise TableError(
                    f"{holder.filename} has no column '{file.link.column}', which says whose the "
                    f"records of {file.filename} are. Add it."
                )
            keys = coded([holder.grid.cells(column), file.grid.cells(file.customer or "")])
            owners = np.full(len(keys.names) + 1, -1, found.people[0].dtype)
            owners[keys.people[0]] = people_of(holder)  # of two rows with one key, the last wins
            owners[-1] = -1
            people[file] = owners[keys.people[1]]
        return people[file]

    return Identities(list(map(people_of, files)), found.names, is_exact)
