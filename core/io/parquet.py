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


def read_parquet(data: bytes) -> Grid:
    from pyarrow import parquet  # slow to import

    try:
        meta = parquet.read_metadata(pa.BufferReader(data))
        limits.check_shape(meta.num_rows, meta.num_columns)
        groups = [meta.row_group(k) for k in range(meta.num_row_groups)]
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        chunks = [[group.column(j) for group in groups] for j in range(meta.num_columns)]
        items = sum(max(sum(c.num_values for c in own) - meta.num_rows, 0) for own in chunks)
        size = items * LIST_ITEM_BYTES
        limits.check_text_size(size, len(data))
        texts = [j for j, own in enumerate(chunks) if own and "BYTE_ARRAY" in own[0].physical_type]
        # A text that is stored whole is as large as it seems. One in a dictionary is measured
        # there, and one that is stored as the change from the last is measured a few at a time.
        for j in texts:
            column, encodings = meta.schema.column(j), {e for c in chunks[j] for e in c.encodings}
            if not encodings & {"DELTA_BYTE_ARRAY", "RLE_DICTIONARY", "PLAIN_DICTIONARY"}:
                continue
            longest = column.length or max(c.total_uncompressed_size for c in chunks[j])
            as_codes = not column.length and "DELTA_BYTE_ARRAY" not in encodings
            rows = 1 << 20 if as_codes else min(max(limits.FREE_BYTES // longest, 32), 1 << 16)
            file = parquet.ParquetFile(
                pa.BufferReader(data), read_dictionary=[j] if as_codes else []
            )
            for batch in file.reader.iter_batches(rows, range(len(groups)), [j]):
                size += _written_out(batch.column(0))
                limits.check_text_size(size, len(data))
        # As nanoseconds, Spark's and Hive's 9999-12-31 would overflow into 1816.
        table = parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us").read()
    except (pa.ArrowException, OSError):
        raise FileError("The Parquet file is damaged or cut short. Export it again.") from None
    attrs = (table.schema.pandas_metadata or {}).get("attributes", {})
    grid = read_arrow(table)
    built.take_attrs(grid, attrs)
    return grid


def _written_out(array: Any) -> int:
    """Its bytes, once every code is replaced by its text."""
    if isinstance(array, pa.ExtensionArray):
        return _written_out(array.storage)
    if isinstance(array, pa.DictionaryArray):
        lengths = pc.binary_length(array.dictionary).cast(pa.int64())
        return pc.sum(lengths.take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_written_out, array.flatten()))
    return _written_out(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
