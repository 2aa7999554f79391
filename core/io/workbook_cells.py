"""Where a sheet's cells differ from what its user sees: merged, hidden or not calculated."""

import datetime as dt
import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol

from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.grid import Grid
from churnsift.core.io.workbook_size import pieces

Corner = tuple[int, int]

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)><(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)'
    rb"(?:<(?:\w+:)?v>([^<]+)<|(?=<(?:\w+:)?v ?/>|<(?:\w+:)?v></|</(?:\w+:)?c>))"
)


def with_durations(cells: list[Any]) -> list[Any]:
    """The cells, with dates up to 1904 turned into durations if the column has no later date.

    A spreadsheet stores a duration as a date, so 26 hours arrive as 02:00 on its calendar's first
    day.
    """
    if not set(map(type, cells)) & {dt.datetime, dt.date}:
        return cells
    if any(isinstance(cell, dt.date) and cell.year > 1904 for cell in cells):
        return cells

    def length(cell: dt.date) -> dt.timedelta:
        moment = cell if isinstance(cell, dt.datetime) else dt.datetime.combine(cell, dt.time())
        if moment.year == 1904:  # old Macs count from there
            return moment - dt.datetime(1904, 1, 1)
        # Excel counts a 29 February 1900.
        return moment - dt.datetime(1899, 12, 31 if moment < dt.datetime(1900, 3, 1) else 30)

    return [length(cell) if isinstance(cell, dt.date) else cell for cell in cells]


def fill_merged(
    body: list[list[Any]], start: int, ranges: Iterable[tuple[Corner, Corner]], names: Sequence[str]
) -> Iterator[Notice]:
    """Repeat, in place, a cell that is merged downwards in each of its rows, and yield notices.

    The body begins at row `start` of the sheet.
    """
    down, across = Counter[str](), Counter[str]()
    for (top, left), (bottom, right) in ranges:
        if not 0 <= top - start < len(body) or left >= len(names):
            continue
        for row in body[top - start + 1 : bottom - start + 1]:
            row[left] = body[top - start][left]
            down[names[left]] += 1
        if right > left and any(cell != "" for cell in body[top - start][right + 1 :]):
            across[names[left]] += 1
    if down:
        text = f"their value was repeated in {counted(down.total(), 'cell')} below."
        yield Notice("workbook", f"{listed(down)} has merged cells, so {text}")
    if across:
        yield Notice(
            "workbook",
            f"{listed(across)} has {counted(across.total(), 'cell')} merged with the next columns, "
            "which were left blank there. Unmerge them and fill in each column.",
        )


def _part_of(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo | None:
    """The archive's entry for this sheet, or None if the workbook is not xlsx."""
    try:
        book, links = (
            ElementTree.fromstring(archive.read(name))
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        (entry,) = (e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
        (link,) = (value for key, value in entry.items() if key.endswith("}id"))
        (target,) = (e.attrib["Target"] for e in links if e.get("Id") == link)
        return archive.getinfo(posixpath.join("/xl", target).lstrip("/"))
    except (KeyError, ValueError, ElementTree.ParseError):  # another format in a zip file
        return None


def hidden_content_notices(data: bytes, grid: Grid, start: int) -> Iterator[Notice]:
    """Report hidden rows and formulas without values, of which calamine says nothing.

    The columns with such formulas are added to `grid.uncalculated`.
    """
    if not data.startswith(b"PK"):
        return
    hidden, values = set[int](), dict[bytes, dict[int, bytes]]()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        part = _part_of(archive, grid.sheet or "")
        for piece in pieces(archive, part) if part else ():
            if b"hidden=" in piece:
                hidden.update(map(int, _HIDDEN_ROW.findall(piece)))
            for column, row, kind, value in _FORMULA.findall(piece) if b"f>" in piece else ():
                if int(row) > start:  # a formula that gave "" has been calculated
                    values.setdefault(column, {})[int(row)] = b"text" if b'"str"' in kind else value
    if rows := sum(row > start for row in hidden):
        yield Notice(
            "workbook",
            f"The sheet hides {counted(rows, 'row')}, as a filter does. They were read too: to "
            "leave them out, copy the visible rows to a new sheet.",
        )
    # Programs that write formulas store no value, or 0 for all of them.
    zeros = {value for by_row in values.values() for value in by_row.values()} == {b"0"}
    places = [xl_cell_to_rowcol(f"{letters.decode()}1")[1] for letters in values]
    if lacking := [
        grid.names[j]
        for j, by_row in zip(places, values.values(), strict=True)
        if j < len(grid.names) and (b"" in by_row.values() or (zeros and len(by_row) > 2))
    ]:
        grid.uncalculated.update(lacking)
        yield Notice(
            "workbook",
            f"{listed(lacking)} has formulas {'that all give 0' if zeros else 'without values'}, "
            "as in a file that was never calculated. Open it in a spreadsheet, and save it again.",
        )
