"""How large a table may be. Each limit is checked before the memory it guards is spent."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from churnsift.core.base.errors import SizeError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_RECORDS = 30_000_000  # in a file that a table is built from
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 40_000_000  # a workbook's cells pass through Python objects
# Beyond this size, a file may grow only so many times. Real exports grow 2 to 50 times.
FREE_BYTES, MAX_GROWTH = 100_000_000, 200
FREE_WORKBOOK_CELLS = 4_000_000  # beyond this, a sheet needs a byte of content for each cell
MIN_CLASS_ROWS = 3  # one each for training, validation and test
MAX_QUERY_SECONDS = 600.0

_SMALLER = "Export a sample of the rows, or fewer columns."
_are_records = ContextVar("are_records", default=False)


@contextmanager
def of_records() -> Iterator[None]:
    """Within this block, the row limit is the higher one for files of dated records."""
    token = _are_records.set(True)
    try:
        yield
    finally:
        _are_records.reset(token)


def _shape_limits(rows: int, columns: int, most_cells: int) -> list[tuple[int, int, str]]:
    """The count, the limit and the noun for each measure of a table's shape."""
    return [
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_RECORDS if _are_records.get() else MAX_ROWS, "rows"),
        (rows * columns, most_cells, "cells"),
    ]


def check_file_size(size: int) -> None:
    """Refuse a file of more than `MAX_FILE_BYTES`."""
    if size > MAX_FILE_BYTES:
        raise SizeError(
            f"The file has {size / 1e6:,.0f} MB and the limit is "
            f"{MAX_FILE_BYTES / 1e6:,.0f} MB. {_SMALLER}"
        )


def check_unpacked_size(size: int) -> None:
    """Refuse compressed content that unpacks to more than `MAX_UNPACKED_BYTES`."""
    if size > MAX_UNPACKED_BYTES:
        raise SizeError(
            f"Unpacked, the file passes the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. {_SMALLER}"
        )


def max_unpacked_size(packed: int) -> int:
    """How many bytes a file of `packed` bytes may expand to."""
    return min(max(FREE_BYTES, MAX_GROWTH * packed), MAX_UNPACKED_BYTES)


def check_text_size(size: int, packed: int) -> None:
    """Refuse a file of `packed` bytes whose text, at `size` bytes, expands too far.

    Parquet and workbooks store a repeated text once, but the table holds it in every cell.
    """
    if size > (room := max_unpacked_size(packed)):
        raise SizeError(
            f"Written out in every cell, the file's text and lists pass {room / 1e6:,.0f} MB, the "
            "limit for a file of its size. Export it without the columns of long text or lists."
        )


def check_shape(rows: int, columns: int, workbook: bool = False) -> None:
    """Refuse a table with too many columns, rows or cells."""
    most_cells = MAX_WORKBOOK_CELLS if workbook else MAX_CELLS
    for count, limit, noun in _shape_limits(rows, columns, most_cells):
        if count > limit:
            raise SizeError(
                f"The table has {count:,} {noun} and the limit is {limit:,}. {_SMALLER}"
            )


def check_result(rows: int, columns: int, size: int) -> None:
    """Refuse a query whose result so far has too many columns, rows, cells or bytes."""
    megabytes = (size // 10**6, MAX_UNPACKED_BYTES // 10**6, "MB")
    for count, limit, noun in (*_shape_limits(rows, columns, MAX_CELLS), megabytes):
        if count > limit:
            raise SizeError(
                f"The query's result passes the limit of {limit:,} {noun}. Select fewer rows or "
                "columns.",
                "query",
            )
