"""Small files that would unfold into gigabytes are refused, and their ordinary twins are read."""

import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from churnsift.core.base.errors import InputError
from support import read_sheet

LONG = "x" * 100_000
OPEN = """
import sys
import churnsift
try:
    (churnsift.load_model if sys.argv[1].endswith("json") else churnsift.read_table)(sys.argv[1])
except churnsift.InputError as error:
    print(error)
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def as_parquet(column, **options):
    parquet.write_table(
        pa.table({"a": column}), content := io.BytesIO(), store_schema=False, **options
    )
    return content.getvalue()


def repeated(text, rows=60_000, kind=None):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), pa.array([text], kind))


def as_changes():
    column = pa.chunked_array([pa.array([LONG] * 100)] * 150)
    return as_parquet(column, use_dictionary=False, column_encoding={"a": "DELTA_BYTE_ARRAY"})


def workbook(cells):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for (row, column), value in {(0, 0): "a", (0, 1): "b", (1, 0): 1, **cells}.items():
            sheet.write(row, column, value)
    return content.getvalue()


def model(terms):
    return b'{"format": "churnsift-model", "version": 1, "formula": {"terms": [%b0]}}' % terms


HUGE = {
    "text.parquet": (lambda: as_parquet(repeated(LONG)), "Written out in every cell"),
    "lists.parquet": (
        lambda: as_parquet(pa.ListArray.from_arrays(np.arange(60_001), repeated(LONG))),
        "Written out in every cell",
    ),
    "changes.parquet": (as_changes, "Written out in every cell"),
    "far.xlsx": (lambda: workbook({(999_999, 38): 1}), "row 1,000,000 and column AM"),
    "text.xlsx": (
        lambda: workbook({(k, 1): LONG[:32_000] for k in range(1, 60_000)}),
        "Written out in every cell",
    ),
    "lists.json": (lambda: model(b"[]," * 12_000_000), "far larger than any model"),
    "numbers.json": (lambda: model(b"0," * 18_000_000), "far larger than any model"),
    "fewer.json": (lambda: model(b"0," * 1_490_000), "damaged model"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
@pytest.mark.parametrize("name", HUGE)
def test_it_is_refused_within_a_gigabyte(name, tmp_path):
    make, words = HUGE[name]
    (path := tmp_path / name).write_bytes(make())
    said = subprocess.check_output([sys.executable, "-c", OPEN, path], text=True, timeout=120)
    assert words in said
    assert int(said.split()[-1]) < 10**6  # kilobytes at the peak


def test_their_ordinary_twins_are_read():
    assert len(read_sheet(as_parquet(repeated("a common answer", 10**6))).frame) == 10**6
    assert len(read_sheet(as_parquet(pa.array([LONG, *map(str, range(60_000))]))).frame) == 60_001
    note = {(1, 1): LONG[:32_000]} | {(k, 1): f"c{k % 9}" for k in range(2, 20_000)}
    assert len(read_sheet(workbook(note | {(25_000, 30): "stray"})).frame) >= 19_999


@pytest.mark.parametrize("size", [200_000, 3_000_000, 12_000_000])
@pytest.mark.parametrize(
    "before", [b"", b"a,churn\n1,0\n", b"a,churn\n" + b"1,0\n" * 400_000], ids=len
)
def test_a_huge_line_is_read_or_called_one(size, before):
    line = before.count(b"\n") + 1
    try:
        rows = len(read_sheet(before + b"x" * size + b",1\n" * bool(before)).frame)
    except InputError as error:
        assert f"Line {line:,} is over" in str(error)
    else:
        assert rows == line - 1 > 0
