"""How large a table may be. Each limit is checked before the memory it guards is spent."""

from churnsift.core.base.errors import SizeError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 40_000_000  # a workbook's cells pass through Python objects
# Beyond this size, a file may grow only so many times. Real exports grow 2 to 50 times.
FREE_BYTES, MAX_GROWTH = 100_000_000, 200
FREE_WORKBOOK_CELLS = 4_000_000  # beyond this, a sheet needs a byte of content for each cell
MIN_CLASS_ROWS = 3  # one each for training, validation and test

_SMALLER = "Export a sample of the rows, or fewer columns."


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SizeError(
            f"The file has {size / 1e6:,.0f} MB and the limit is "
            f"{MAX_FILE_BYTES / 1e6:,.0f} MB. {_SMALLER}"
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise SizeError(
            f"Unpacked, the file passes the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. {_SMALLER}"
        )


def room_for(packed: int) -> int:
    """How many bytes a file of this size may unfold into."""
    return min(max(FREE_BYTES, MAX_GROWTH * packed), MAX_UNPACKED_BYTES)


def check_text_size(size: int, packed: int) -> None:
    """Parquet and workbooks store a repeated text once, and the table holds it in every cell."""
    if size > (room := room_for(packed)):
        raise SizeError(
            f"Written out in every cell, the file's text and lists pass {room / 1e6:,.0f} MB, the "
            "limit for a file of its size. Export it without the columns of long text or lists."
        )


def check_shape(rows: int, columns: int, workbook: bool = False) -> None:
    cells = MAX_WORKBOOK_CELLS if workbook else MAX_CELLS
    for count, limit, noun in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, cells, "cells"),
    ):
        if count > limit:
            raise SizeError(
                f"The table has {count:,} {noun} and the limit is {limit:,}. {_SMALLER}"
            )
