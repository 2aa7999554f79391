import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.report.export.spreadsheets import to_csv, to_excel

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "-2+3,x"]
HARMLESS = ["00123", "-5", "-1.5e3", "a=b", 'x,"y"\nz', "{=1}", "mailto:a", "<r><t>é</t></r>"]


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
def test_csv_marks_formulas_as_text_and_leaves_the_rest(dtype):
    texts = pd.Series([*FORMULAS, *HARMLESS, None], dtype=dtype)
    header, *rows = rows_of(to_csv(pd.DataFrame({"=name": texts, "n": -1.5})))
    assert header == ["'=name", "n"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in FORMULAS), *HARMLESS, ""]
    assert {row[1] for row in rows} == {"-1.5"}


def test_csv_keeps_every_digit_and_mixed_cells():
    frame = pd.DataFrame({"x": [0.1 + 0.2, np.nan], 7: [-3, "=A1"], "ok": [True, False]})
    assert rows_of(to_csv(frame))[1:] == [[repr(0.1 + 0.2), "-3", "true"], ["", "'=A1", "false"]]
    assert rows_of(to_csv(frame[:0])) == [["x", "7", "ok"]]


def test_only_accents_get_a_byte_order_mark():
    plain, accented = pd.DataFrame({"a": ["e"]}), pd.DataFrame({"a": ["é"]})
    assert to_csv(accented).startswith(b"\xef\xbb\xbf")
    assert to_csv(plain)[:3] == to_csv(accented, mark=False)[:3] == b'"a"'


def test_excel_stores_text_as_text_and_numbers_as_numbers():
    texts = [text for text in FORMULAS + HARMLESS if "\r" not in text]
    frame = pd.DataFrame(
        {"=name": texts, "n": -1.5, "day": pd.Timestamp("2024-02-03"), "b": np.nan}
    )
    header, *rows = openpyxl.load_workbook(io.BytesIO(to_excel({"list": frame})))["list"].rows
    assert [(row[0].value, row[0].data_type) for row in [header, *rows]] == [
        (text, "s") for text in ["=name", *texts]
    ]
    assert [cell.value for cell in rows[0][1:]] == [-1.5, pd.Timestamp("2024-02-03"), None]
    assert not any(row[0].hyperlink for row in rows)


def test_any_title_makes_a_sheet():
    titles = ["a/b", "A:B", "", "x" * 40, "x" * 41, "'q'"]
    content = to_excel(dict.fromkeys(titles, pd.DataFrame({"x": [np.inf]})))
    assert len(openpyxl.load_workbook(io.BytesIO(content)).sheetnames) == len(titles)


def test_excel_refuses_what_it_would_cut_off():
    with pytest.raises(InputError, match="Use CSV"):
        to_excel({"all": pd.DataFrame({"x": np.zeros(1_048_576)})})
