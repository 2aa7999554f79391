"""Numbers, dates, blanks and categories get their right values, or a question."""

import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.errors import InputError, Question
from churnsift.core.base.notices import Option
from churnsift.core.schema.options import TableOptions
from support import read_sheet

NAN = float("nan")


def read(cells, name="x", separator=";", beside="7", **options):
    lines = [f'"{cell}"{separator}"{beside}"' for cell in cells]
    text = "\n".join([f"{name}{separator}other", *lines])
    return read_sheet(text.encode(), TableOptions(**options))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "2.000", "12"], [1234.5, 2000, 12]),
        (["1,234.5", "2,000", "12"], [1234.5, 2000, 12]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1 234,5", "2\u00a0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "$ -4", "($5.25)"], [1200.5, -3, -4, -5.25]),
        (["12,50 €", "EUR 3", "R$ 4,00", "5,-"], [12.5, 3, 4, 5]),
        (["$ 5.00", "$ -", "- €"], [5, 0, 0]),
        (["1:30:00", "00:00:30", ""], [90, 0.5, NAN]),
        (["5%", "12.5 %", "0"], [0.05, 0.125, 0]),
        (["−3", "4-", "(5)", "+6", "１２"], [-3, -4, -5, 6, 12]),
        (["1e3", "2.5E-1", ".5"], [1000, 0.25, 0.5]),
        (["1.5", "NA", "#DIV/0!", "-", " ", "null"], [1.5, NAN, NAN, NAN, NAN, NAN]),
        ([f"{n} month{'s' * (n > 1)}" for n in range(1, 20)], list(range(1, 20))),
        (["01", "02", "12", "02"], [1, 2, 12, 2]),
        ([*map(str, range(30)), "about 7"], [*range(30), NAN]),
        ([*map(str, range(20)), *["never"] * 40], [*range(20), *[NAN] * 40]),
        ([*["1"] * 200, "1,5"], [*[1] * 200, 1.5]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_allclose(read(cells).frame.x.to_numpy(float), values)


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_doubtful_mark_is_asked_about(cell):
    with pytest.raises(Question, match=cell) as asked:
        read([cell, "987"])
    assert asked.value.option == "decimal"
    other = "," if "." in cell else "."
    assert read([cell, "987"], decimal=cell[1]).frame.x[0] == 1.234
    assert read([cell, "987"], decimal=other).frame.x[0] == 1234
    assert read([cell, "987"], beside=f"2{other}5").frame.x[0] == 1234


def test_a_comma_separated_file_has_decimal_points():
    assert read(["1.234", "5.678"], separator=",").frame.x[0] == 1.234
    assert read(["1,234", "987"], separator=",").frame.x[0] == 1234


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2"] * 20 + ["3+"],
        ["3G", "4G", "5G"],
        ["02134", "10001", "02134"],
        ["12345678901234567", "12345678901234568"],
        ["1-5", "6-10", "11-20"],
        ["None", "Basic", "Unknown", "-"],
        ["May", "June", "May"],
        ["A11", "A12"],
        ["900", *(f"{n}.5k" for n in range(15))],
    ],
)
def test_what_only_looks_like_a_number_or_a_blank_is_kept(cells):
    assert read(cells).frame.x.tolist() == cells


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-25", "2024-03-25"),
        ("2024/3/5", "2024-03-05"),
        ("25.03.2024", "2024-03-25"),
        ("3/25/24", "2024-03-25"),
        ("25-03-99", "1999-03-25"),
        ("05-Mar-24", "2024-03-05"),
        ("05MAR2024", "2024-03-05"),
        ("Tuesday, March 5th, 2024", "2024-03-05"),
        ("5. März 2024", "2024-03-05"),
        ("5 de marzo de 2024", "2024-03-05"),
        ("2024年3月5日", "2024-03-05"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("20240305", "2024-03-05"),
        ("45356", "2024-03-05"),
        ("3/25/2024 12:30 AM", "2024-03-25 00:30"),
        ("3/25/2024 1:30:15 PM", "2024-03-25 13:30:15"),
        ("2024-03-05T10:00:00+02:00", "2024-03-05 08:00"),
        ("2024-03-05 10:00:00 PST", "2024-03-05 10:00"),
        ("2024-03-05T10:00:00.5Z", "2024-03-05 10:00:00.5"),
    ],
)
def test_dates(cell, moment):
    column = read([cell, "", cell], name="date").frame.date
    assert column[0] == pd.Timestamp(moment)
    assert column.isna().tolist() == [False, True, False]


def test_day_and_month_order():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(Question, match="01/02/2024") as asked:
        read(cells)
    assert (asked.value.option, asked.value.choices) == ("date_order", ("day-first", "month-first"))
    assert read(cells, date_order="month-first").frame.x[0].month == 1
    assert read([*cells, "13/04/2024"]).frame.x[0].month == 2
    assert read(cells, beside="04/13/2024").frame.x[0].month == 1
    assert read(cells, drop=("x",)).kinds["x"] == "text"
    with pytest.raises(Question, match="both orders"):
        read([*cells, "13/04/2024", "04/13/2024"])


def test_an_impossible_date_is_blank_and_reported():
    sheet = read(["2024-02-28"] * 30 + ["2024-02-30"])
    assert sheet.frame.x.isna().sum() == 1
    assert "2024-02-30" in sheet.notices[0].text


def test_a_padded_amount_is_a_number():
    assert read(["000029", "000007"], name="months").frame.months.tolist() == [29, 7]


def test_versions_and_amounts_are_no_dates():
    assert read(["5.2.10", "5.3.11"], name="app version").kinds["app version"] == "category"
    for name in ("paid to date", "income since joined"):
        assert read(["45000", "46000"], name=name).kinds[name] == "number"


def test_na_is_a_region_but_not_a_gender():
    assert read(["NA", "EU", "APAC"]).frame.x.notna().all()
    assert read(["NA", "Europe"], name="Sales region").frame.iloc[:, 0].notna().all()
    assert read(["NA", "M", "F"]).frame.x.isna().tolist() == [True, False, False]
    assert read(["NA", "M", "F"], not_missing=("NA",)).frame.x.notna().all()


def test_more_spellings_of_a_blank():
    assert read(["-999", "5"], missing=("-999",)).frame.x.isna().tolist() == [True, False]
    assert read(["Unknown", "a"], missing=("unknown",)).frame.x.isna().tolist() == [True, False]


def test_spellings_of_a_category_are_merged():
    cells = ["Crédit card", "Crédit card", " CRÉDIT  card", "Cre\u0301dit card", "Cash", "Cash."]
    sheet = read(cells)
    assert list(sheet.frame.x.cat.categories) == ["Cash", "Cash.", "Crédit card"]
    assert sheet.notices[0].remedies == (Option("keep_case", True),)
    assert "'Cash' and 'Cash.'" in sheet.notices[1].text
    assert read(cells, keep_case=True).frame.x.nunique() == 4


def test_identifiers_are_not_repaired():
    for cells in (["aB1", "Ab1", "aB1"], ["1.10", "1.1"], ["007", "7"], ["+4412", "+4413"]):
        assert read(cells, name="customer id").frame["customer id"].tolist() == cells


def test_a_kind_can_be_set():
    assert read(["1", "2"], kinds={"X": "category"}).frame.x.tolist() == ["1", "2"]
    assert read(["00123", "00124"], kinds={"x": "number"}).frame.x.tolist() == [123, 124]
    assert read(["1709596800"], kinds={"x": "date"}).frame.x[0] == pd.Timestamp("2024-03-05")
    with pytest.raises(InputError, match="should hold numbers but has 'a'"):
        read(list("abcde"), kinds={"x": "number"})
    with pytest.raises(InputError, match="should hold dates but has 'a'"):
        read(list("abcde"), kinds={"x": "date"})


def test_long_columns_are_typed_like_short_ones():
    n = np.arange(35_000)
    frame = pd.DataFrame(
        {
            "id": [f"{i:06d}" for i in n],
            "note": [f"call {i} of many" for i in n],
            "paid": [f"${i * 7:,}.50" for i in n],
            "seen": (np.datetime64("2024-01-01T00:00") + n).astype(str),
        }
    )
    sheet = read_sheet(frame.to_csv(index=False).encode())
    assert list(sheet.kinds.values()) == ["text", "text", "number", "date"]
    assert sheet.frame.iloc[-1, :3].tolist() == ["034999", "call 34999 of many", 244_993.5]
    with_footer = read_sheet(frame.to_csv(index=False).encode() + b"End of report")
    pd.testing.assert_frame_equal(with_footer.frame, sheet.frame)
