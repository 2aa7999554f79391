"""Tables as CSV and Excel files in which no text runs as a formula."""

import io
import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from churnsift.core.base.errors import SizeError

EXCEL_ROWS = 1_048_575  # below the header

_FORMULA = r"^(?:[\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_NEGATIVE = r"^-(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def _inert(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    risky = pc.match_substring_regex(texts, _FORMULA)
    if not risky.true_count:
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _NEGATIVE))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _csv_column(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "biuf":
        return pa.array(values, from_pandas=True)
    if values.dtype.kind == "M":  # each is spelt once
        codes, moments = pd.factorize(values)
        return pa.array(moments.astype("str"), pa.string()).take(pa.array(codes, mask=codes < 0))
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        return _csv_column(values.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    texts = pa.chunked_array(pa.array(values.astype("str"), pa.large_string(), from_pandas=True))
    return _inert(texts.combine_chunks())


def to_csv(frame: pd.DataFrame, mark: bool = True) -> bytes:
    """A frame as UTF-8 CSV, without the index. With `mark`, text beyond ASCII gets the byte order
    mark that Excel needs."""
    names = _inert(pa.array(map(str, frame.columns), pa.string())).to_pylist()
    table = pa.Table.from_arrays([_csv_column(values) for _, values in frame.items()], names)
    out = io.BytesIO()
    pyarrow.csv.write_csv(table, out, pyarrow.csv.WriteOptions(batch_size=16_384))
    content = out.getvalue()
    return b"\xef\xbb\xbf" + content if mark and not content.isascii() else content


def _sheet_name(wanted: str, taken: list[str]) -> str:
    """The nearest name that Excel allows and that is not `taken`."""
    stem = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", wanted)[:31].strip(" '") or "Sheet"
    name, copy = stem, 1
    while name.lower() in map(str.lower, taken):
        copy += 1
        name = f"{stem[:25]} ({copy})"
    return name


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < float("inf"):
        sheet.write_number(row, column, value)
    elif isinstance(value, pd.Timestamp) and value.year >= 1900:
        sheet.write_datetime(row, column, value)
    elif value is not None:
        text = str(value)  # never `write`, which takes some text for formulas and links
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would not escape it
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)


def to_excel(sheets: dict[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each frame, without the index. Text is stored exactly as
    typed."""
    import xlsxwriter

    if (most := max(map(len, sheets.values()), default=0)) > EXCEL_ROWS:
        raise SizeError(f"{most:,} rows do not fit Excel's {EXCEL_ROWS:,}. Use CSV instead.")
    out, names = io.BytesIO(), list[str]()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(out, options) as book:
        bold = book.add_format({"bold": True})
        for title, frame in sheets.items():
            names.append(_sheet_name(title, names))
            sheet = book.add_worksheet(names[-1])
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for column, (name, values) in enumerate(frame.items()):
                cells = [str(name), *values.astype(object).where(values.notna(), None).tolist()]
                widest = max(12 if isinstance(c, float) else len(str(c)) for c in cells[:200])
                sheet.set_column(column, column, min(widest + 2, 60))
                for row, value in enumerate(cells):
                    _write_cell(sheet, row, column, value)
    return out.getvalue()
