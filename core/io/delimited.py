"""Read CSV and its relatives into columns of strings."""

import codecs
import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from churnsift.core.base.errors import FileError, OptionError, SizeError
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.io.aligned import with_tabs
from churnsift.core.io.charset import to_utf8
from churnsift.core.io.grid import Grid
from churnsift.core.io.header import SAMPLE_ROWS, distinct_names, find_header, padded_headings
from churnsift.core.io.threads import LONG, map_columns
from churnsift.core.schema import limits
from churnsift.core.schema.names import name_key
from churnsift.core.schema.options import TableOptions

_SEPARATORS = "\t;|,"  # in a tie the comma loses: it also occurs in numbers and names
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_NO_SEPARATOR = "\x1f"
_SAMPLE_BYTES = 1 << 20
_UNCLOSED = "A quotation mark is opened and never closed{}. Remove it, or export the file again."


def read_delimited(data: bytes, options: TableOptions, wanted: Collection[str]) -> Grid:
    """Read delimited text, finding its encoding, separator and header unless they are given.

    `wanted` has the `name_key` of each name that the header is expected to have.
    """
    notices: list[Notice] = []
    data, guessed = to_utf8(data, options.encoding, notices)
    data = _without_debris(data)
    if re.match(rb'\s*(<[?!a-zA-Z][^,;\t\n]*>\s*[<\n]|\[\s*\{|\{\s*")', data[:400]):
        raise FileError("The file is HTML, XML or JSON. Export it as CSV, Excel or Parquet.")
    if data.startswith(b"```"):
        data = re.sub(rb"\A```\w*\s*|\s*```\s*\Z", b"", data)
    sample_rows = SAMPLE_ROWS + (options.header_row or 0)
    lines = _first_lines(data, sample_rows)
    separator = _given_separator(options.separator)
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE)):
        separator = separator or hint[1]
        data = b"\n" + data[len(lines[0].encode()) :]
        lines[0] = "\n"
    may_be_aligned = separator in (None, " ")
    separator = separator or _find_separator(lines, wanted)
    if may_be_aligned and (tabbed := with_tabs(data, lines, separator)):
        data, separator = tabbed, "\t"
        lines = _first_lines(data, sample_rows)
    rows, ends = _parse(lines, separator)
    if len(data) > _SAMPLE_BYTES and len(lines) == 1:
        _check_line_lengths(data, _SAMPLE_BYTES)
    if not ends or ends[-1] < len(lines):
        _check_line_lengths("".join(lines).encode(), csv.field_size_limit())
    limits.check_shape(0, max(map(len, rows), default=0))
    header, body_row = find_header(rows, options, wanted, notices)
    skipped = ends[body_row - 1] if body_row else 0
    start = len("".join(lines[:skipped]).encode())
    widths = Counter(len(row) for row in rows[body_row:] if row)
    width = max(len(header), widths.most_common(1)[0][0] if widths else 0)
    spaced_quote = _spaced_quote(separator)
    if separator != " " and b'"' in data and re.search(spaced_quote, data[:_SAMPLE_BYTES]):
        data, start = re.sub(spaced_quote, rb"\1\2", data[start:]), 0
    columns = _read_body(data, start, separator, width, skipped, notices)
    if header and any(map(_has_text, columns[len(header) :])):
        raise _too_long(skipped + 1, width, len(header), separator)
    names, at = distinct_names(header, width, notices), skipped - 1
    spaced = _parse(lines[at : at + 1], separator, skip_spaces=False)[0]
    headings = padded_headings(names, header) | padded_headings(names, next(iter(spaced), []))
    return Grid(names, columns, notices, separator, encoding=guessed, headings=headings)


def _without_debris(data: bytes) -> bytes:
    """The text without NULs, terminal colours, DOS's end mark, and byte-order marks."""
    if b"\x1b" in data:
        data = re.sub(rb"\x1b\[[0-9;]*m", b"", data)
    if b"\xef" in data:  # one byte is found much faster than three
        data = data.replace(codecs.BOM_UTF8, b"")
    return data.replace(b"\0", b"").removesuffix(b"\x1a")


def _spaced_quote(separator: str) -> bytes:
    """A pattern for a quoted field after a separator and a space, which Arrow would miss."""
    mark = re.escape(separator).encode()
    return rb"(%b) +(\"[^\"%b\r\n][^\"\r\n]*\"|\"\")(?= *(?:%b|\r|\n|\Z))" % (mark, mark, mark)


def _has_text(column: pa.Array) -> bool:
    return bool(pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py())


def _first_lines(data: bytes, count: int) -> list[str]:
    text = data[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = list(itertools.islice(io.StringIO(text, newline=""), max(count, 1)))
    cut = len(data) > _SAMPLE_BYTES and 1 < len(lines) < count
    return lines[:-1] if cut else lines


def _given_separator(given: str | None) -> str | None:
    separator = _SEPARATOR_WORDS.get((given or "").lower(), given)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise OptionError(f"'{given}' is no separator. Give one character, or tab.", "separator")
    return separator


def _parse(
    lines: list[str], separator: str, skip_spaces: bool = True
) -> tuple[list[list[str]], list[int]]:
    """Parse lines as CSV. Returns the rows, and the number of the line on which each row ends."""
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=skip_spaces and separator != " "
    )
    rows, ends = [], []
    with contextlib.suppress(csv.Error):  # a huge field ends the sample
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _find_separator(lines: list[str], wanted: Collection[str]) -> str:
    """The separator that cuts the most lines, the header among them, into equally many fields."""
    if lines and name_key(lines[0].strip().strip('"')) in wanted:
        return _NO_SEPARATOR
    best, best_score = _NO_SEPARATOR, (0.0, 0.0, 0)
    parsed = {mark: [row for row in _parse(lines, mark)[0] if row] for mark in _SEPARATORS}
    # After a wrong separator, a closing quote opens a field that swallows the following rows. So
    # each is measured against the rows that the others find.
    most = max(sum(len(row) > 1 for row in rows) for rows in parsed.values())
    for separator, rows in parsed.items():
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width, count = widths.most_common(1)[0]
        total = max(len(rows), most)
        share = widths.total() / total
        score = (round(share, 1), count / total, width)
        better = score[:2] > best_score[:2] if separator == "," else score > best_score
        if better and (share >= 0.3 or width > 3):
            best, best_score = separator, score
    if best == _NO_SEPARATOR and len(lines) > 5:
        spaced = {len(row) for row in _parse(lines, " ")[0] if row}
        if len(spaced) == 1 and min(spaced) > 2:
            return " "
    return best


def _read_body(
    data: bytes, start: int, separator: str, width: int, skipped: int, notices: list[Notice]
) -> list[pa.Array]:
    """Parse the rows from byte `start`, which comes after `skipped` lines, into columns."""
    end = len(data)
    while end > start and data[end - 1] in b"\r\n":
        end -= 1
    if end == start:
        return [pa.array([], pa.large_string())] * width
    lines = _count_lines(np.frombuffer(data, np.uint8)[start:end])
    limits.check_shape(lines, width)
    quoted = data.find(b'"', start) >= 0
    ragged: list[tuple[int, str]] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged.append((row.number - 1, row.text))
        return "skip"

    def parse(threaded: bool) -> pa.Table:
        names = [str(j) for j in range(width)]
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:end]),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=threaded, block_size=1 << (20 if threaded else 22)
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threaded else set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )

    # Only a single thread knows the number of a ragged row, so that is the second try.
    for threaded in (True, False) if lines >= LONG else (False,):
        with contextlib.suppress(pa.ArrowInvalid):
            table = parse(threaded)
            break
    else:
        _check_line_lengths(data, _SAMPLE_BYTES)
        raise FileError(_UNCLOSED.format(""))
    if ragged:
        table = _with_ragged_rows(table, ragged, separator, skipped, notices)
    columns = map_columns(pa.ChunkedArray.combine_chunks, table.columns, lines)
    if quoted and table.num_rows < lines:
        _check_quotes(columns, separator, skipped)
    return columns


def _check_line_lengths(data: bytes, most: int) -> None:
    start = 0
    for number, end in enumerate(re.finditer(rb"\r\n?|\n|\Z", data), 1):
        if end.start() - start >= most:
            raise SizeError(
                f"Line {number:,} is over {most // 1000:,} kB long, too long for a row of a table. "
                "Export the file again with a line for each customer, and without long texts."
            )
        start = end.end()


def _count_lines(text: np.ndarray) -> int:
    """The number of lines, counted several times faster than by `bytes.count`."""
    pieces = [text[at : at + _SAMPLE_BYTES] for at in range(0, len(text), _SAMPLE_BYTES)]
    for ending in b"\n\r":
        if count := sum(int(np.count_nonzero(piece == ending)) for piece in pieces):
            return count + 1
    return 1


def _with_ragged_rows(
    table: pa.Table,
    ragged: list[tuple[int, str]],
    separator: str,
    skipped: int,
    notices: list[Notice],
) -> pa.Table:
    """Pad the short rows and put them back in place. A row with extra values is an error."""
    width, rows, short = table.num_columns, [], []
    for position, text in ragged:
        parsed = _parse([text], separator)[0]
        if not parsed and text.strip():
            raise FileError(_UNCLOSED.format(f" near line {skipped + position + 1:,}"))
        row = parsed[0] if parsed else []
        if any(cell.strip() for cell in row[width:]):
            raise _too_long(skipped + position + 1, len(row), width, separator)
        if 1 < len(row) < width:
            short.append(skipped + position + 1)
        rows.append(row[:width] + [""] * (width - len(row)))
    if short:
        text = (
            f"{counted(len(short), 'row')} had fewer than {width} fields, first at line "
            f"{short[0]:,}. The last columns were left blank there: check that nothing shifted."
        )
        notices.append(Notice("short-rows", text))
    extra = pa.table(list(map(list, zip(*rows, strict=True))), schema=table.schema)
    is_extra = np.zeros(table.num_rows + len(rows), bool)
    is_extra[[position for position, _ in ragged]] = True
    joined = pa.concat_tables([table, extra])
    if is_extra[table.num_rows :].all():
        return joined
    return joined.take(np.argsort(np.argsort(is_extra, kind="stable")))


def _too_long(line: int, fields: int, width: int, separator: str) -> FileError:
    return FileError(
        f"Line {line:,} has {fields} fields but there are {width} column names. Put quotes around "
        f"values that contain {separator!r}, or correct the layout.",
        "separator",
        "header_row",
    )


def _check_quotes(columns: list[pa.Array], separator: str, skipped: int) -> None:
    """Refuse a cell that looks like rows of the table, which a stray quote has swallowed."""
    mark, gaps = re.escape(separator), max(len(columns) - 1, 1)
    whole_row = rf"[\r\n](?:[^\r\n{mark}]*{mark}){{{min(gaps, 200)}}}"
    for column in columns:
        broken = column.filter(pc.match_substring(column, "\n"))
        for cell in broken.filter(pc.match_substring_regex(broken, whole_row))[:100].to_pylist():
            later = cell.splitlines()[1:]
            whole = sum(line.count(separator) >= gaps for line in later)
            if whole >= len(later) - 1 and (whole > 1 or gaps > 2):
                line = skipped + pc.index(column, cell).as_py() + 1
                place = f" near line {line:,}, at {listed(cell.splitlines()[:1])}"
                raise FileError(_UNCLOSED.format(place))
