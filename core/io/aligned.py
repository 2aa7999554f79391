"""Text whose columns are lined up with runs of spaces, as reports and consoles print it."""

import io
import re
from collections import Counter

import pandas as pd

_FEWEST_LINES = 3
# Cells are separated by any spaces, or by two or more if values such as "New York" contain one.
_ANY_GAP, _WIDE_GAP = rb" +", rb"  +"


def _tabbed(data: bytes, gap: bytes) -> bytes:
    """The text with each `gap` outside quotes replaced by a tab, and its lines trimmed."""
    data = re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)
    if b'"' not in data:
        return re.sub(gap, b"\t", data)
    return re.sub(rb'("[^"\r\n]*")|' + gap, lambda match: match[1] or b"\t", data)


def _width(head: bytes, gap: bytes) -> int:
    """The number of columns that the pattern `gap` cuts `head` into, or 0 if its lines differ."""
    widths = [line.count(b"\t") + 1 for line in _tabbed(head, gap).splitlines()]
    body = set(widths[min(5, len(widths) // 4) :])  # below any titles
    return min(body) if len(body) == 1 and max(widths[:6]) == min(body) > 1 else 0


def _by_position(data: bytes) -> pd.DataFrame:
    options = {"header": None, "dtype": str, "keep_default_na": False, "infer_nrows": 10_000}
    return pd.read_fwf(io.BytesIO(data), **options)


def with_tabs(data: bytes, lines: list[str], separator: str) -> bytes | None:
    """Convert space-aligned text to tab-separated text.

    Returns None if the first `lines` are not aligned, or if `separator` already cuts them well.
    """
    lines = [line.rstrip("\r\n") for line in lines if line.strip()]
    padded = sum("  " in line or line.startswith(" ") for line in lines)
    if len(lines) < _FEWEST_LINES or padded < len(lines) / 2 or any("\t" in line for line in lines):
        return None
    counts = Counter(line.count(separator) for line in lines)
    if len(counts) == 1 and 0 not in counts:
        return None
    # A comma in the values but not among the names is no separator.
    if separator != " " and separator in lines[0]:
        return None
    head = "\n".join(lines).encode()
    if _width(head, _ANY_GAP):
        return _tabbed(data, _ANY_GAP)
    width = _width(head, _WIDE_GAP)
    if not width and separator != " " and separator in lines[-1]:
        return None
    # Blank cells, and columns only one space apart, leave just the positions to go by.
    filled = _by_position(head).map(str.strip) != ""
    is_table = filled.iloc[0].all() and (not width or filled.iloc[1:].any().all())
    if is_table and filled.shape[1] > max(width, 1):
        return bytes(_by_position(data).to_csv(sep="\t", header=False, index=False).encode())
    return _tabbed(data, _WIDE_GAP) if width else None
