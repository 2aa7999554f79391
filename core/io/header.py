"""Find the row of column names among the first rows of a file, and make the names distinct."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from churnsift.core.base.errors import FileError, OptionError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.blanks import BLANK_IN_NUMBERS
from churnsift.core.schema.names import name_key
from churnsift.core.schema.options import TableOptions

SAMPLE_ROWS = 200
_EXAMINED_COLUMNS = 60
_FIGURE = re.compile(r"[-+(]?[$€£¥]?\s?[.,]?\d[\d\s.,:/'+eET-]*[%$€£)Z]?")

Rows = Sequence[Sequence[str]]


def find_header(
    rows: Rows, options: TableOptions, wanted: Collection[str], notices: list[Notice]
) -> tuple[Sequence[str], int]:
    """The header's cells, and the position of the first row of data.

    The cells are empty if the file has no header.
    """
    filled = [i for i, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        raise FileError("The file is empty. Export the table again, with a row of column names.")
    body = _Body([rows[i] for i in filled[len(filled) // 2 :]])
    if options.header_row is None:
        at = _named_row(rows, wanted)
        at = _likeliest_row(rows, filled, body) if at is None else at
    elif 0 <= options.header_row <= len(rows):
        at = options.header_row - 1
    else:
        raise OptionError(
            f"Row {options.header_row} is outside the file. Count the row of column names from 1, "
            "or give 0 for a file without one.",
            "header_row",
        )
    if at < 0:
        text = "The file has no row of names, so columns are numbered."
        notices.append(Notice("no-header", text, "header_row"))
        return (), next((i for i in filled if body.is_data(rows[i])), filled[0])
    if above := sum(i < at for i in filled):
        text = f"Skipped {counted(above, 'row')} above the column names in row {at + 1}."
        notices.append(Notice("titles", text, "header_row"))
    if not options.keep_rows and len(filled) > above + 4 and body.is_units(rows[at + 1]):
        text = f"Skipped row {at + 2}, which holds units or notes."
        notices.append(Notice("skipped-rows", text, Option("keep_rows", True)))
        return rows[at], at + 2
    return rows[at], at + 1


def _filled_cells(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


class _Body:
    """What the columns look like further down, where there is surely data."""

    def __init__(self, rows: Rows) -> None:
        width = max(map(len, rows))
        self.numeric: set[int] = set()
        self.levels: dict[int, set[str]] = {}
        self.filled_columns = 0
        for j in {*range(min(width, _EXAMINED_COLUMNS)), width - 1}:
            cells = [row[j].strip().lower() for row in rows if j < len(row)]
            cells = [cell for cell in cells if cell not in BLANK_IN_NUMBERS]
            self.filled_columns += len(cells) > len(rows) / 2
            if cells and sum(bool(_FIGURE.fullmatch(c)) for c in cells) >= 0.8 * len(cells):
                self.numeric.add(j)
            elif cells and len(set(cells)) <= len(cells) / 2:
                self.levels[j] = set(cells)

    def compare(self, row: Sequence[str]) -> tuple[int, int]:
        """How many cells look like their column, and how many do not."""
        verdicts = [
            bool(_FIGURE.fullmatch(cell)) if j in self.numeric else cell in self.levels[j]
            for j in (*self.numeric, *self.levels)
            if j < len(row) and (cell := row[j].strip().lower()) not in BLANK_IN_NUMBERS
        ]
        return sum(verdicts), len(verdicts) - sum(verdicts)

    def is_data(self, row: Sequence[str]) -> bool:
        fits, clashes = self.compare(row)
        return fits > clashes and len(_filled_cells(row)) > self.filled_columns / 2

    def is_units(self, row: Sequence[str]) -> bool:
        """Whether the row holds units or notes over the numeric columns, or is a rule of dashes."""
        if re.fullmatch(r"[-=:+ ]{6,}", "".join(row)) and "--" in "".join(row[:2]):
            return True  # a rule under the names
        cells = [row[j].strip().lower() for j in self.numeric if j < len(row)]
        worded = sum(cell not in BLANK_IN_NUMBERS for cell in cells)
        return self.compare(row)[0] == 0 and worded > 0 and worded >= len(self.numeric) / 2


def _named_row(rows: Rows, wanted: Collection[str]) -> int | None:
    """The row with the most of the `wanted` names, or None if no row has one."""
    if not wanted:
        return None
    hits = [len({name_key(cell) for cell in row} & set(wanted)) for row in rows[:50]]
    return hits.index(max(hits)) if max(hits) else None


def _likeliest_row(rows: Rows, filled: list[int], body: _Body) -> int:
    """The fullest row above the data, or -1 when the data starts at once."""
    first = next((i for i in filled if body.is_data(rows[i])), None)
    above = [i for i in filled if first is None or i < first]
    if above:
        fullness = {i: len(_filled_cells(rows[i])) for i in above}
        if first is None:  # nothing tells names from data, so only titles are skipped
            return next(i for i in above if fullness[i] > max(fullness.values()) / 2)
        variety = {i: len(set(_filled_cells(rows[i]))) for i in above}
        best = max(above, key=lambda i: (variety[i], fullness[i]))
        if fullness[best] > body.filled_columns / 2:
            # A first row of data can look odd, and be fuller than names with a gap in them.
            rivals = [i for i in above if variety[i] >= variety[best] - 1 and i >= best - 1]
            return rivals[0] if body.compare(rows[best])[0] else best
    assert first is not None
    cells = _filled_cells(rows[first])
    numbered = cells == [str(j) for j in range(len(cells))]
    return first if numbered or body.compare(rows[first])[1] or not body.numeric else -1


def distinct_names(cells: Sequence[str], width: int, notices: list[Notice]) -> list[str]:
    """`width` column names, without padding or line breaks, and with repeats numbered.

    An unnamed column keeps an empty name.
    """
    names = [
        re.sub(r"\s*[\r\n\t]\s*", " ", unicodedata.normalize("NFC", cell)).strip("\ufeff").strip()
        for cell in [*cells[:width], *[""] * (width - len(cells))]
    ]
    taken, seen = set(names), Counter[str]()
    renamed = []
    for j, name in enumerate(names):
        seen[name] += 1
        if name and seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[j] = f"{name} ({seen[name]})"
            taken.add(names[j])
            renamed.append(names[j])
    if renamed:
        text = f"Repeated column names were made distinct: {listed(renamed)}."
        notices.append(Notice("renamed", text))
    return names


def padded_headings(names: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """Map each column's name to its header cell, where that has extra spaces or line breaks.

    A database would keep those in its column names, so SQL needs them. If half or more of the cells
    are padded, that is only layout, and the result is empty.
    """
    pairs = zip(names, cells, strict=False)
    padded = {name: cell for name, cell in pairs if cell != name and cell.split() == name.split()}
    is_layout = len(padded) >= max(len(names) / 2, 2)
    return {} if is_layout else {name: cell for name, cell in padded.items() if name}
