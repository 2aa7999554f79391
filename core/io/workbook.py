"""Read the sheet of a workbook that holds the data."""

import io
from collections.abc import Collection
from functools import partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from churnsift.core.base.errors import FileError, InputError, Question
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import listed
from churnsift.core.io.frames import cell_text, from_cells
from churnsift.core.io.grid import Grid
from churnsift.core.io.header import SAMPLE_ROWS, distinct_names, find_header, padded_headings
from churnsift.core.io.workbook_cells import fill_merged, hidden_content_notices, with_durations
from churnsift.core.io.workbook_size import check_parts, check_rectangle
from churnsift.core.schema.label_words import name_rank
from churnsift.core.schema.names import matching, name_key
from churnsift.core.schema.options import TableOptions


def read_workbook(
    data: bytes, options: TableOptions, wanted: Collection[str], is_excel: bool = True
) -> Grid:
    """Read the sheet that is asked for, or else the one that most likely holds the table.

    Merged cells are known only in Excel's formats, not in OpenDocument.
    """
    size = check_parts(data) if data.startswith(b"PK") else len(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        load = partial(book.get_sheet_by_name, load_merged_cells=is_excel)
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
        loaded = {name: load(name) for name in shown}
        if options.sheet is None:
            sheet = _likeliest(loaded.values(), wanted)
        else:
            name = _find_sheet(options.sheet, names)
            sheet = loaded[name] if name in loaded else load(name)
        last_row, last_column = sheet.end or (0, 0)
        check_rectangle(last_row + 1, last_column + 1, size)
        rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # a panic in the Rust reader is not an Exception
        raise FileError(
            "The workbook is damaged or has a password. Save it again as plain xlsx or CSV."
        ) from None
    notices = []
    if len(names) > 1 and options.sheet is None:
        others = listed(name for name in names if name != sheet.name)
        text = f"Read the sheet '{sheet.name}'. The others are {others}."
        notices.append(Notice("sheet", text, "sheet"))
    sample = rows[: SAMPLE_ROWS + max(options.header_row or 0, 0)]
    texts = [list(map(cell_text, row)) for row in sample]
    header, body_row = find_header(texts, options, wanted, notices)
    width, body = len(rows[0]), rows[body_row:]
    labels = distinct_names(header, width, notices)
    notices += fill_merged(body, body_row, sheet.merged_cell_ranges if is_excel else [], labels)
    columns = [from_cells(with_durations([row[j] for row in body])) for j in range(width)]
    headings = padded_headings(labels, header)
    grid = Grid(labels, columns, notices, sheets=names, sheet=sheet.name, headings=headings)
    grid.tables = tuple(name for name, s in loaded.items() if s.height > 1 and s.width > 1)
    grid.notices += hidden_content_notices(data, grid, body_row)
    return grid


def _top_rows(sheet: CalamineSheet) -> list[list[str]]:
    """The cells of text in each of the sheet's first rows."""
    return [[c for c in row if isinstance(c, str) and c] for row in sheet.to_python(nrows=12)]


def _likeliest(sheets: Collection[CalamineSheet], wanted: Collection[str]) -> CalamineSheet:
    """The sheet that `_rank` puts first. Raises a Question if others have much the same columns, as
    monthly sheets do."""

    def names(sheet: CalamineSheet) -> set[str]:
        header = max(_top_rows(sheet), key=len) if sheet.height > 1 else []
        return set(map(name_key, header))

    best = max(sheets, key=lambda sheet: _rank(sheet, wanted))
    keys = names(best)
    alike = [s.name for s in sheets if s is not best and len(names(s) & keys) > 0.7 * len(keys)]
    if alike:
        raise Question(
            f"The sheets {listed([best.name, *alike], 12)} have the same columns. Which one is to "
            "be read?",
            "sheet",
            (best.name, *alike),
        )
    return best


def _rank(sheet: CalamineSheet, wanted: Collection[str]) -> tuple[int, int]:
    """A sort key by which the largest sheet wins, among those with the most `wanted` names."""
    if sheet.height < 2:
        return -1, sheet.height
    top, size = _top_rows(sheet), sheet.height * sheet.width
    if wanted:
        return max(len({name_key(c) for c in row} & set(wanted)) for row in top), size
    # A summary or a data dictionary also mentions churn, so a label is worth only so much.
    names = max(top, key=len)
    return 0, size * (20 if any(map(name_rank, names)) else 1)


def _find_sheet(asked: str, names: tuple[str, ...]) -> str:
    if candidates := matching(asked, names):
        return candidates[0]
    if asked.isdecimal() and 1 <= int(asked) <= len(names):
        return names[int(asked) - 1]
    raise Question(
        f"There is no sheet '{asked}'. Choose one of {listed(names, 12)}.", "sheet", names
    )
