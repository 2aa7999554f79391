"""Read Parquet, whose few bytes can stand for far more than fits in memory."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.errors import FileError
from churnsift.core.io import built
from churnsift.core.io.frames import read_arrow
from churnsift.core.io.grid import Grid
from churnsift.core.schema import limits

LIST_ITEM_BYTES = 50  # lists become text by way of Python objects
_COMPACT_ENCODINGS = {"DELTA_BYTE_ARRAY", "RLE_DICTIONARY", "PLAIN_DICTIONARY"}


def read_parquet(data: bytes) -> Grid:
    """Read a Parquet file, after checking how large its content would become."""
    from pyarrow import parquet  # slow to import

    try:
        meta = parquet.read_metadata(pa.BufferReader(data))
        limits.check_shape(meta.num_rows, meta.num_columns)
        groups = [meta.row_group(k) for k in range(meta.num_row_groups)]
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        _check_text_size(data, meta, groups)
        # As nanoseconds, Spark's and Hive's 9999-12-31 would overflow into 1816.
        table = parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us").read()
    except (pa.ArrowException, OSError):
        raise FileError("The Parquet file is damaged or cut short. Export it again.") from None
    attrs = (table.schema.pandas_metadata or {}).get("attributes", {})
    grid = read_arrow(table)
    built.take_attrs(grid, attrs)
    return grid


def _check_text_size(data: bytes, meta: Any, groups: list[Any]) -> None:
    """Refuse lists and texts that would be too large once they are written out in every cell.

    Only compactly encoded texts need measuring. A dictionary's are measured without expanding them,
    and delta-encoded ones are expanded a few rows at a time.
    """
    from pyarrow import parquet

    columns = [[group.column(j) for group in groups] for j in range(meta.num_columns)]
    counts = (sum(chunk.num_values for chunk in chunks) for chunks in columns)
    size = LIST_ITEM_BYTES * sum(max(count - meta.num_rows, 0) for count in counts)
    limits.check_text_size(size, len(data))
    for j, chunks in enumerate(columns):
        encodings = {encoding for chunk in chunks for encoding in chunk.encodings}
        if not encodings & _COMPACT_ENCODINGS or "BYTE_ARRAY" not in chunks[0].physical_type:
            continue
        fixed_length = meta.schema.column(j).length
        longest = fixed_length or max(chunk.total_uncompressed_size for chunk in chunks)
        as_codes = not fixed_length and "DELTA_BYTE_ARRAY" not in encodings
        rows = 1 << 20 if as_codes else min(max(limits.FREE_BYTES // longest, 32), 1 << 16)
        file = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=[j] if as_codes else [])
        for batch in file.reader.iter_batches(rows, range(len(groups)), [j]):
            size += _expanded_bytes(batch.column(0))
            limits.check_text_size(size, len(data))


def _expanded_bytes(array: Any) -> int:
    """The array's size in bytes once every dictionary code is replaced by its text."""
    if isinstance(array, pa.ExtensionArray):
        return _expanded_bytes(array.storage)
    if isinstance(array, pa.DictionaryArray):
        lengths = pc.binary_length(array.dictionary).cast(pa.int64())
        return pc.sum(lengths.take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_expanded_bytes, array.flatten()))
    return _expanded_bytes(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
