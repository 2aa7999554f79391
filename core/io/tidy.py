"""Remove what is not a customer: empty rows, repeated headers, totals and footnotes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Ints
from churnsift.core.base.errors import FileError
from churnsift.core.base.notices import Notice, Option
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.cells import as_strings
from churnsift.core.io.grid import Grid
from churnsift.core.io.numbers import matches, parse_numbers
from churnsift.core.schema.options import TableOptions

_TOTAL = (
    r"(?i)^\s*(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totales|totaal|totalt|sum|summe|suma|soma|"
    r"somme|gesamt|gesamtsumme|gesamtergebnis|zwischensumme|razem|итого|всего|合計|合计|总计|합계|"
    r"average|mean)(?: g[eé]n[eé]ral| geral| \(.*\))?\s*:?\s*$"
)
_KEEP = Option("keep_rows", True)
_FOOT_ROWS = 8
_EXAMINED_COLUMNS = 50


def tidy(grid: Grid, options: TableOptions, cautious: bool = False) -> None:
    """Remove, in place, the rows and columns that hold no data, and name unnamed columns.

    If `cautious`, a row that could be a customer with blanks stays.
    """
    _name_or_drop_unnamed(grid)
    if not grid.columns:
        raise FileError("The table has no columns. Export it again, with a row of column names.")
    if grid.laid_out and len(grid.columns) > 1:
        empty = _rows_where(grid, [""] * len(grid.names))
        _remove(grid, empty, f"Skipped {counted(len(empty), 'empty row')}.")
    if grid.laid_out and not options.keep_rows:
        repeats = _rows_where(grid, grid.names)
        text = f"Skipped {counted(len(repeats), 'repeat')} of the column names."
        _remove(grid, repeats, text, _KEEP)
        if len(grid.columns) > 1:
            _remove_totals(grid, cautious)
    if not len(grid.columns[0]):
        raise FileError("The table has column names but no rows. Export it again with its data.")


def _trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(as_strings(column).fill_null(""))


def _equals(column: pa.Array, text: str) -> Flags:
    """For each cell, whether it is `text` once trimmed."""
    if not pa.types.is_large_string(column.type):
        return column.is_null().to_numpy(zero_copy_only=False) & (text == "")
    if not text:  # without trimming, which would copy a long column
        blank = pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).fill_null(True)
        return np.asarray(blank)
    is_equal = np.array(pc.match_substring(column, text).fill_null(False))
    is_equal[is_equal] = np.asarray(pc.equal(_trimmed(column.filter(is_equal)), text))
    return is_equal


def _name_or_drop_unnamed(grid: Grid) -> None:
    kept = [j for j, n in enumerate(grid.names) if n or not _equals(grid.columns[j], "").all()]
    if grid.laid_out and (dropped := len(grid.names) - len(kept)):
        text = f"Skipped {counted(dropped, 'column')} with no name and no values."
        grid.notices.append(Notice("skipped-columns", text))
        grid.names, grid.columns = [grid.names[j] for j in kept], [grid.columns[j] for j in kept]
    taken = set(grid.names)
    for j, name in enumerate(grid.names):
        if not name:
            name = f"Column {j + 1}"
            while name in taken:
                name += "_"
            grid.names[j] = name


def _rows_where(grid: Grid, cells: list[str]) -> Ints:
    """The rows equal to `cells`. The first column rules out nearly all of them."""
    rows = np.flatnonzero(_equals(grid.columns[0], cells[0]))
    for column, cell in zip(grid.columns[1:], cells[1:], strict=True):
        if not len(rows):
            break
        rows = rows[_equals(column.take(rows), cell)]
    return rows


def _remove(grid: Grid, rows: Ints, text: str, *remedies: Option) -> None:
    """Remove these rows, if there are any, with `text` as the notice."""
    if not len(rows):
        return
    left = len(grid.columns[0]) - len(rows)
    keep = np.ones(len(grid.columns[0]), bool)
    keep[rows] = False
    at_end = keep[:left].all()
    grid.columns = [c[:left] if at_end else c.filter(keep) for c in grid.columns]
    grid.notices.append(Notice("skipped-rows", text, *remedies))


def _remove_totals(grid: Grid, cautious: bool) -> None:
    count, examined = len(grid.columns[0]), grid.columns[:_EXAMINED_COLUMNS]
    first_cells: dict[int, str] = {}
    for row in range(count - 1, max(count - 1 - _FOOT_ROWS, 1), -1):
        cells = [_trimmed(column[row : row + 1])[0].as_py() for column in examined]
        if not _says_total(grid, cells) and (
            cautious or not (_is_footnote(grid, cells) or _holds_sums(grid, row, cells))
        ):
            break
        first_cells[row] = next((cell for cell in cells if cell), "")
    first_cells |= _subtotals(grid)
    examples = listed(dict.fromkeys(first_cells.values()), 3)
    text = f"Skipped {counted(len(first_cells), 'row')} of totals or notes: {examples}."
    _remove(grid, np.array(list(first_cells), np.int64), text, _KEEP)


def _is_footnote(grid: Grid, cells: list[str]) -> bool:
    """Whether the row is a lone remark, under a column that does not hold phrases."""
    rest = cells[2:] if len(cells) > 4 else cells[1:]
    if any(rest) or not re.search(r"\S\s+\S|^[-=*#_]{3}", cells[0]):
        return False
    return bool(matches(_trimmed(grid.columns[0][:50]), r"\s").mean() < 0.5)


def _says_total(grid: Grid, cells: list[str]) -> bool:
    """Whether the row's first filled cell is a word such as "Total"."""
    first = next((j for j, cell in enumerate(cells) if cell), 0)
    if not matches(pa.array([cells[first]]), _TOTAL)[0] or (first > 0 and all(cells)):
        return False
    # "Total" can also be the name of a plan, and then other rows have it too.
    return bool(_equals(grid.columns[first], cells[first]).sum() == 1)


def _holds_sums(grid: Grid, row: int, cells: list[str]) -> bool:
    """Whether the row has blanks, and numbers that are the sums of the columns above them."""
    if all(cells) or row < 5:
        return False
    figures = [j for j, cell in enumerate(cells) if re.fullmatch(r"\W{0,2}\d[\d\s.,']*\W?", cell)]
    sums = 0
    for j in figures[:4]:
        values = parse_numbers(_trimmed(grid.columns[j][: row + 1]), ".").values
        above = values[:-1][np.isfinite(values[:-1])]
        if np.count_nonzero(above) > 3 and np.isclose(values[-1], above.sum(), rtol=1e-4):
            sums += 1
        elif not sums and j != figures[0]:
            break
    return sums > 0 and sums >= len(figures[:4]) / 2


def _is_worded(column: pa.Array) -> bool:
    head = _trimmed(column[:100]).to_pylist()
    return sum(text[:1].isalpha() for text in head) > 0.7 * len(head)


def _subtotals(grid: Grid) -> dict[int, str]:
    """Find the rows of subtotals, and map each one's position to its first cell.

    Such a row starts with a word like "Total", and is blank in the other columns of text.
    """
    first = grid.columns[0]
    if not len(first) or not pa.types.is_large_string(first.type):
        return {}
    worded = [c for c in grid.columns[1:_EXAMINED_COLUMNS] if _is_worded(c)]
    if not worded:
        return {}
    rows = np.flatnonzero(pc.binary_length(worded[-1].fill_null("")).to_numpy() == 0)
    for column in worded[:-1]:
        rows = rows[_equals(column.take(rows), "")]
    rows = rows[matches(_trimmed(first.take(rows)), _TOTAL)]
    return dict(zip(rows.tolist(), first.take(rows).to_pylist(), strict=True))
