"""Open a source, unpack it and tell its format from its first bytes."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from churnsift.core.base.errors import FileError, OptionError, Question
from churnsift.core.base.wording import listed
from churnsift.core.io import built, database
from churnsift.core.io.delimited import read_delimited
from churnsift.core.io.frames import read_arrow, read_frame
from churnsift.core.io.grid import Grid
from churnsift.core.io.parquet import read_parquet
from churnsift.core.io.workbook import read_workbook
from churnsift.core.schema import limits
from churnsift.core.schema.names import matching
from churnsift.core.schema.options import TableOptions

Source: TypeAlias = str | os.PathLike[str] | bytes | pd.DataFrame | pa.Table

_STREAMS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_FOREIGN = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"ARROW1": "an Arrow file",
}
_EXCEL_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".gz"}
_MAX_NESTING = 3
PROJECT_NOTE = "CONTAINS-CUSTOMER-ROWS.txt"  # the first file in a project's zip


def read_grid(
    source: Source, options: TableOptions, wanted: Collection[str] = (), to_split: bool = False
) -> Grid:
    """Read any source into a grid, with its recipe if it was built from records.

    `wanted` has the `name_key` of each name that the header is expected to have. With `to_split`, a
    database's rows are sorted, since a split needs the same order every time.
    """
    path = None
    if database.is_url(source):
        grid = database.read_database(str(source), options.query, to_split)
    elif options.query:
        raise OptionError(
            "A query needs a database's URL, such as postgresql://user@host/database or "
            "sqlite:///file.db, in place of the file.",
            "query",
        )
    elif isinstance(source, pd.DataFrame):
        grid = read_frame(source)
        built.take_attrs(grid, source.attrs)
    elif isinstance(source, pa.Table):
        grid = read_arrow(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        limits.check_file_size(len(source))
        grid = _read_bytes(bytes(source), options, wanted, 0)
    else:
        grid, path = _read_bytes(_read_file(Path(source)), options, wanted, 0), source
    built.take_recipe(grid, path)
    return grid


def name_of(source: Source) -> str:
    """What messages call a source: its file name or its address, without any password."""
    if database.is_url(source):
        return database.address(str(source))
    if isinstance(source, str | os.PathLike):
        return Path(database.without_passwords(os.fspath(source))).name
    return "table"


def _read_file(path: Path) -> bytes:
    typed = database.without_passwords(str(path))
    try:
        limits.check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            data = file.read() if path.is_file() else file.read(limits.MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise FileError(f"The file '{typed}' does not exist. Check the path.") from None
    except OSError as error:
        raise FileError(
            f"'{typed}' cannot be opened ({error.strerror}). Give the path of a readable file."
        ) from None
    limits.check_file_size(len(data))
    return data


def _read_bytes(data: bytes, options: TableOptions, wanted: Collection[str], depth: int) -> Grid:
    """Unpack a file's content and read it by its format. `depth` counts the archives around it."""
    if depth > _MAX_NESTING:
        raise FileError("The file holds archives within archives. Unpack it first.")
    try:
        for magic, opener in _STREAMS.items():
            if data.startswith(magic):
                return _read_bytes(_inflate(data, opener), options, wanted, depth + 1)
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _read_zip(data, options, wanted, depth)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise FileError(
            "The archive or workbook is damaged or cut short. Export or download it again."
        ) from None
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(data, options, wanted)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return read_parquet(data)
    if data.startswith(b"SQLite format"):
        raise FileError(
            "The file is a SQLite database. Export the table as CSV, or give the command a URL "
            "such as sqlite:///file.db and a query.",
            "query",
        )
    for magic, what in _FOREIGN.items():
        if data.startswith(magic):
            raise FileError(f"The file is {what}. Export the table as CSV, Excel or Parquet.")
    return read_delimited(data, options, wanted)


def _inflate(data: bytes, opener: Callable[[io.BytesIO], Any]) -> bytes:
    """Decompress a stream. Its size is not declared, so a large one is measured first."""
    with opener(io.BytesIO(data)) as stream:
        start = stream.read(limits.MAX_UNPACKED_BYTES // 8)
        limits.check_unpacked_size(size := stream.seek(limits.MAX_UNPACKED_BYTES + 1))
        if size == len(start):
            return start
        stream.seek(len(start))
        return start + stream.read()


def _read_zip(data: bytes, options: TableOptions, wanted: Collection[str], depth: int) -> Grid:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
        names = archive.namelist()
        if _EXCEL_PARTS & set(names):
            return read_workbook(data, options, wanted)
        if "content.xml" in names:
            return read_workbook(data, options, wanted, is_excel=False)
        if PROJECT_NOTE in names:
            raise FileError("The file is a churnsift project. Open it in the dashboard.", "project")
        if "[Content_Types].xml" in names:
            raise FileError("The file is a document, not a workbook. Export the table as CSV.")
        files = [
            n for n in names if not n.endswith("/") and not PurePosixPath(n).name.startswith(".")
        ]
        files = [n for n in files if PurePosixPath(n).suffix.lower() in _TABLE_SUFFIXES] or files
        member = _choose_member(files, options.sheet)
        if archive.getinfo(member).flag_bits & 1:
            raise FileError("The archive has a password. Unpack it first.")
        content = archive.read(member)
    if len(files) == 1:
        return _read_bytes(content, options, wanted, depth + 1)
    grid = _read_bytes(content, options.model_copy(update={"sheet": None}), wanted, depth + 1)
    grid.sheets, grid.tables, grid.sheet = tuple(files), tuple(files), member
    return grid


def _choose_member(files: list[str], asked: str | None) -> str:
    if not files:
        raise FileError("The archive is empty. Export the table again.")
    candidates = files if len(files) == 1 else matching(asked or "", files)
    if len(candidates) != 1:
        text = f"The archive holds several files: {listed(files)}. Choose one."
        raise Question(text, "sheet", tuple(files))
    return candidates[0]
