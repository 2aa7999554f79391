"""What a workbook would take in memory, found before it is read.

The reader allocates a sheet's whole rectangle, even for two cells in far corners, and copies a
shared text into every cell that has it.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from churnsift.core.base.errors import SizeError
from churnsift.core.schema import limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_SHARED_CELL = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)<')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[ >/]")
SMALLEST_CELL_BYTES = 20


def check_rectangle(rows: int, columns: int, content_bytes: int) -> None:
    """Refuse a sheet whose rectangle is too large, or huge and almost empty."""
    if rows * columns > max(limits.FREE_WORKBOOK_CELLS, content_bytes):
        raise SizeError(
            f"A sheet reaches to row {rows:,} and column {xl_col_to_name(columns - 1)}, and is "
            "almost empty on the way. Delete the stray cells, or copy the table to a new workbook."
        )
    limits.check_shape(rows, columns, workbook=True)


def pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """An archive entry's content in pieces, which overlap so that no cell is missed."""
    with archive.open(part) as file:
        piece = b""
        while more := file.read(1 << 22):
            piece = piece[-100:] + more
            yield piece


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    """The size in bytes of each of the workbook's shared strings."""
    names = [name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml"]
    texts = archive.read(names[0]) if names else b""
    starts = [match.start() for match in _SHARED_TEXT.finditer(texts)]
    return [end - start for start, end in pairwise([*starts, len(texts)])]


def check_parts(data: bytes) -> int:
    """Refuse a zipped workbook that would expand too far, and return its unpacked size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        lengths, text_bytes = _shared_lengths(archive), 0
        longest, room = max(lengths, default=0), limits.max_unpacked_size(len(data))
        for part in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            may_be_long = longest * part.file_size / SMALLEST_CELL_BYTES > room
            rows = columns = 1
            for piece in pieces(archive, part):
                if cells := _FILLED_CELL.findall(piece):
                    last = max({letters for letters, _ in cells}, key=lambda c: (len(c), c))
                    row, column = xl_cell_to_rowcol((last + cells[-1][1]).decode())
                    rows, columns = max(rows, row + 1), max(columns, column + 1)
                    check_rectangle(rows, columns, part.file_size)
                if may_be_long:
                    used = map(int, _SHARED_CELL.findall(piece))
                    text_bytes += sum(lengths[k] for k in used if k < len(lengths))
                    limits.check_text_size(text_bytes, len(data))
        return sum(part.file_size for part in archive.infolist())
