"""Match the customers' names across files, and give each row its customer's code."""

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
    """The customers of several files, or of several columns, under shared codes."""

    customers: list[Ints]  # by file and row: a position in `names`, or -1
    names: pa.Array  # sorted, and spelt as the first file to have them does
    is_exact: bool  # whether names that differ only in case or in leading zeros were kept apart


def normalized(names: pa.Array) -> pa.Array:
    """Names without case, leading zeros or a final `.0`: exports write 00123, 123 and 123.0."""
    return pc.replace_substring_regex(pc.utf8_lower(names), PADDED_NUMBER, r"\1")


def _without_blanks(names: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(names), pa.array(BLANK, names.type)), None, names)


def _encoded(column: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encode a column, in two halves at once: it is a build's slowest step."""
    halves = column[: len(column) // 2], column[len(column) // 2 :]
    encoded = map_columns(lambda half: as_strings(half).dictionary_encode(), halves, len(column))
    return pa.chunked_array(encoded).unify_dictionaries().combine_chunks()


def encode_names(columns: Sequence[pa.Array]) -> Identities:
    """Encode the names in several columns as positions in one sorted list. A blank gets -1.

    Names are compared as `normalized` spells them. They are compared exactly if there is only one
    column, or if normalizing would merge two different names within a column.
    """
    cells = list(map(_encoded, columns))
    names = [_without_blanks(pc.utf8_trim_whitespace(column.dictionary)) for column in cells]
    loose = list(map(normalized, names)) if len(names) > 1 else []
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
    parts = np.split(ranks[codes], np.cumsum(list(map(len, names)))[:-1])
    by_row = (pa.array(part).take(c.indices) for part, c in zip(parts, cells, strict=True))
    customers = [(rows.fill_null(-1) if rows.null_count else rows).to_numpy() for rows in by_row]
    return Identities(customers, spelt.take(order), is_exact)


def identify_customers(files: Sequence[RecordFile]) -> Identities:
    """The customer of every row. A linked file looks its customers up in the file it links to."""
    direct = [file for file in files if not file.link]
    identities = encode_names([file.grid.cells(file.customer or "") for file in direct])
    customers = dict(zip(direct, identities.customers, strict=True))

    def customers_of(file: RecordFile) -> Ints:
        if file not in customers and file.link:
            lookup = next(other for other in files if other.name == file.link.part)
            if (column := lookup.find(file.link.column)) is None:
                raise TableError(
                    f"{lookup.filename} has no column '{file.link.column}', which says whose the "
                    f"records of {file.filename} are. Add it."
                )
            keys = encode_names([lookup.grid.cells(column), file.grid.cells(file.customer or "")])
            owners = np.full(len(keys.names) + 1, -1, identities.customers[0].dtype)
            # Of two rows with one key, the last wins.
            owners[keys.customers[0]] = customers_of(lookup)
            owners[-1] = -1
            customers[file] = owners[keys.customers[1]]
        return customers[file]

    return identities._replace(customers=list(map(customers_of, files)))
