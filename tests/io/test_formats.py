"""A file in any usual format, dialect or layout reads like its clean twin."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from churnsift.core.base.errors import InputError, Question
from churnsift.core.schema import limits
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import load_table, open_grid
from support import INPUTS, read_sheet, shared

TEXT = (INPUTS / "clean.csv").read_text()
HEAD, *LINES = TEXT.splitlines()
CLEAN = read_sheet(TEXT.encode()).frame
ROWS = [list(CLEAN.columns), *CLEAN.astype(object).to_numpy().tolist()]


def joined(*lines):
    return "\n".join(lines).encode()


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


def xlsx(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def xls(rows):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(buffer)
    return buffer.getvalue()


SUMS = f",{CLEAN.months.sum():.0f},{CLEAN.balance.sum():.2f},{CLEAN.calls.sum():.0f},,"
TWINS = {
    **{f"separator {s!r}": TEXT.replace(",", s).encode() for s in (";", "\t", "|", ", ", " ")},
    **{e: TEXT.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "quoted after spaces": joined(*('"' + x.replace(",", '", "') + '"' for x in (HEAD, *LINES))),
    "separator line": b"sep=;\r\n" + TEXT.replace(",", ";").encode(),
    "code fence": joined("```csv", TEXT, "```"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped(table=TEXT),
    "parquet": CLEAN.to_parquet(),
    "xlsx": xlsx(data=ROWS),
    "xls": xls(ROWS),
    "zipped xlsx": zipped(book=xlsx(data=ROWS)),
    "later sheet": xlsx(notes=[["Field", "Use"], ["churn", "label"]], empty=[], data=ROWS),
    "offset sheet": xlsx(data=[["Report"], [], *([None, *r] for r in ROWS), [None, "Total", 9]]),
    "titles": joined("Churn report, final", "Exported,2024-01-05", "", HEAD, *LINES),
    "padded titles": joined("Churn report,,,,,", ",,,,,", HEAD, *LINES),
    "groups above names": joined("Who,Usage,Usage,Usage,Where,Outcome", HEAD, *LINES),
    "units": joined(HEAD, ",months,EUR,count,,", *LINES),
    "padded names": joined(HEAD.replace(",", " , "), *LINES),
    "empty rows": joined(HEAD, "", *LINES[:9], "  ", ",,,,,", "", *LINES[9:], ",,,,,", ""),
    "trailing separators": joined(HEAD, *(line + "," for line in LINES)),
    "total": joined(HEAD, *LINES, "Total" + SUMS),
    "unnamed total": joined(HEAD, *LINES, SUMS),
    "subtotal": joined(HEAD, *LINES[:99], "Subtotal,1,2,3,,", *LINES[99:]),
    "footnotes": joined(HEAD, *LINES, "", "(300 rows affected)", "Source: CRM, January"),
    "two files joined": joined(HEAD, *LINES[:150], HEAD, *LINES[150:]),
    "two files with marks": joined("\ufeff" + HEAD, *LINES[:150], "\ufeff" + HEAD, *LINES[150:]),
    "ruled": joined(HEAD, "-----,---,---,---,---,---", *LINES),
}


@pytest.mark.parametrize("twin", TWINS)
def test_reads_like_the_clean_file(twin):
    pd.testing.assert_frame_equal(read_sheet(TWINS[twin]).frame, CLEAN)


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1252", ["São Paulo", "Zürich", "Besançon"]),
        ("cp1252", ["Média", "Não", "Informações €"]),
        ("cp1250", ["Łódź", "Wrocław", "Poznań"]),
        ("cp1250", ["Příbram", "České Budějovice", "Plzeň"]),
        ("mac_roman", ["Zürich", "Genève", "Bern"]),
        ("cp850", ["Zürich", "Genève", "Köln"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Казань"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα"]),
        ("cp1254", ["İstanbul", "Eskişehir", "Muğla"]),
        ("cp932", ["東京都", "さいたま市", "大阪府"]),
        ("gbk", ["北京市", "上海市", "广东省"]),
        ("big5", ["台北市", "高雄市", "新竹縣"]),
        ("cp949", ["서울특별시", "부산광역시", "경기도"]),
    ],
)
def test_western_text_is_read_and_other_code_pages_are_asked_about(encoding, cities):
    text = "city,n\n" + "".join(f"{cities[i % 3]},{i}\n" for i in range(30))
    data, options = text.encode(encoding), TableOptions()
    if encoding != "cp1252":
        with pytest.raises(Question) as asked:
            read_sheet(data)
        offered = list(asked.value.answers.items())
        options = options.applying(next(own for label, own in offered if cities[0] in label))
    assert read_sheet(data, options).frame.city[:3].tolist() == cities


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "word",
    [
        "Málaga",
        "£5 plan",
        "Bodø",
        "à la carte",
        "it’s",
        "Þórshöfn",
        "25°C",
        "m²",
        "Äänekoski",
        "Zoë",
    ],
)
def test_one_accented_value_late_in_an_english_table_is_read_right(word, encoding):
    rows = [f"{k},Month-to-month,{word if k % 700 == 699 else 'Leeds'}" for k in range(2100)]
    frame = read_sheet("\n".join(["id,contract,town", *rows]).encode(encoding)).frame
    assert set(frame["town"]) == {"Leeds", word}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["Москва", "Αθήνα", "北京"])
def test_other_alphabets_in_utf_16_are_read_right(word, encoding):
    text = "town,n\n" + "".join(f"{word},{k}\n" for k in range(30))
    assert set(read_sheet(text.encode(encoding)).frame["town"]) == {word}


@pytest.mark.parametrize("name", ["notes;", "notes|", "a;b;", "notes\t"])
@pytest.mark.parametrize("place", [0, 2, 5])
def test_a_quoted_name_that_ends_in_a_separator_does_not_become_the_separator(name, place):
    names = HEAD.split(",")
    names[place] = f'"{name}"'
    assert read_sheet(joined(",".join(names), *LINES)).frame.shape == CLEAN.shape


def test_reading_choices_can_be_overridden():
    data = "x:y\nnote:é\nTotal:\n1:2\n3:4\nTotal:\n".encode("cp850")
    options = TableOptions(separator=":", encoding="cp850", header_row=2, keep_rows=True)
    frame = read_sheet(data, options).frame
    assert list(frame.columns) == ["note", "é"]
    assert len(frame) == 4


def test_a_file_without_names_loses_no_row():
    sheet = read_sheet(joined(*LINES))
    assert sheet.frame.shape == CLEAN.shape
    assert sheet.frame.columns[0] == "Column 1"


def test_names_that_are_numbers_are_still_names():
    frame = read_sheet(joined("1,2021,2022,2023,region,churn", *LINES)).frame
    assert (frame.columns[1], len(frame)) == ("2021", 300)


@pytest.mark.parametrize("first", ["00145,,,,EU,Yes", "00145,n/a,-,?,MARS,Yes", "00145,x,2,3,Z,"])
def test_an_odd_first_row_is_data(first):
    frame = read_sheet(joined(HEAD, first, *LINES[1:])).frame
    assert (list(frame.columns), len(frame)) == (list(CLEAN.columns), 300)


def test_a_table_of_words_keeps_its_header():
    frame = read_sheet(joined("plan,churn", *["Total,Yes", "Basic,No"] * 9, "Total,No")).frame
    assert (list(frame.columns), len(frame)) == (["plan", "churn"], 19)


def test_a_saved_index_is_no_attribute():
    table = load_table(CLEAN.sample(200, random_state=0).to_csv().encode())
    assert [c.name for c in table.attributes] == ["months", "balance", "calls", "region"]
    assert table.identifier == "customer_id"


def test_a_short_row_keeps_its_place():
    sheet = read_sheet(joined(HEAD, *LINES[:5], "", "99999,7", *LINES[5:]))
    assert sheet.frame.customer_id[4:7].tolist() == [LINES[4][:5], "99999", LINES[5][:5]]
    assert "line 8" in sheet.notices[0].text


def test_sheets_and_archive_members_can_be_chosen():
    book = xlsx(January=ROWS[:50], February=ROWS)
    with pytest.raises(Question, match="have the same columns") as asked:
        open_grid(book)
    assert asked.value.choices == ("February", "January")
    assert len(read_sheet(book, TableOptions(sheet="january")).frame) == 49
    archive = zipped(a=TEXT, b=joined(HEAD, *LINES[:9]))
    with pytest.raises(Question) as asked:
        read_sheet(archive)
    assert asked.value.choices == ("a.csv", "b.csv")
    assert len(read_sheet(archive, TableOptions(sheet="b.csv")).frame) == 9


def test_a_workbook_mixes_stored_and_typed_values():
    rows = [["fee", "day", "on"], [1.234, dt.date(2024, 3, 1), True], ["2,5", "14/03/2024", False]]
    frame = read_sheet(xlsx(data=rows)).frame
    assert frame.fee.tolist() == [1.234, 2.5]
    assert frame.day.dt.day.tolist() == [1, 14]
    assert frame.on.tolist() == ["True", "False"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (HEAD.encode(), "no rows"),
        (xlsx(data=[]), "empty"),
        (b"%PDF-1.7 ...", "PDF"),
        (b'[{"a": 1}]', "JSON"),
        (np.random.default_rng(0).bytes(5000), "not a table"),
        (TWINS["gzip"][:500], "cut short"),
        (TWINS["xlsx"][:2000], "cut short"),
        (TWINS["xls"][:2000], "damaged"),
        (TWINS["parquet"][:2000], "cut short"),
        (joined(HEAD, *LINES[:250], "1,2,3,5,4,EU,No", *LINES[250:]), "Line 252 has 7 fields"),
        (joined(HEAD, *(line.replace(".", ",") for line in LINES)), "has 7 fields"),
        (joined(HEAD, *LINES[:9], '1,2,3,4,"EU,No', *LINES[9:]), "never closed"),
        (joined(HEAD, *LINES[:9], '1,2,3,4,EU,"No', *LINES[9:]), "never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_plain_message(data, message):
    with pytest.raises(InputError, match=message):
        load_table(data)


def test_bad_paths_get_a_plain_message(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="cannot be opened"):
        load_table(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "twins"),
    [
        ("MAX_FILE_BYTES", 1000, ["crlf"]),
        ("MAX_UNPACKED_BYTES", 1000, ["gzip", "zip", "xlsx", "parquet"]),
        ("MAX_ROWS", 100, ["crlf", "cr", "xlsx", "parquet"]),
        ("MAX_COLUMNS", 5, ["crlf", "xls", "parquet"]),
        ("MAX_CELLS", 1000, ["crlf", "parquet"]),
    ],
)
def test_limits(monkeypatch, limit, value, twins):
    monkeypatch.setattr(limits, limit, value)
    for twin in twins:
        with pytest.raises(InputError, match="limit"):
            read_sheet(TWINS[twin])


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_laid_out():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["ZZZ900000"] = "a", "b"
    book.save(buffer)
    with pytest.raises(InputError, match="row 900,000 and column ZZZ"):
        read_sheet(buffer.getvalue())


def test_sparks_parquet_dates_do_not_overflow():
    dates, buffer = [dt.datetime(2024, 1, 31), dt.datetime(9999, 12, 31)], io.BytesIO()
    pd.DataFrame({"ends": dates}).to_parquet(
        buffer, use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert read_sheet(buffer.getvalue()).frame["ends"].tolist() == dates


@pytest.mark.parametrize("cities", [["Oslo", "Rome", "Bern"], ["New York", "Rome", None]])
def test_text_aligned_with_spaces(cities):
    frame = pd.DataFrame({"months": [1, 20, 300], "city": cities, "fee": [1.5, 20.25, 3]})
    lines = [
        f"{m:>7}   {c or '':<10} {f:>6}"
        for m, c, f in zip([1, 20, 300], cities, frame.fee, strict=True)
    ]
    found = read_sheet(joined(" months   city          fee", *lines)).frame
    pd.testing.assert_frame_equal(found, read_sheet(frame).frame)


@pytest.mark.parametrize("fee", [37.87, float("nan")])
def test_columns_one_space_apart(fee):
    frame = pd.DataFrame(
        {"visits": [9, 8, 11], "fee": [fee, 37.87, 49.91], "tier": ["b", "c", "a b"], "size": 167}
    )
    found = read_sheet(frame.to_string(index=False, na_rep="").encode()).frame
    pd.testing.assert_frame_equal(found, read_sheet(frame).frame)


def test_a_real_aligned_file():
    frame = read_sheet(shared("data/history/cdnow_master.txt")).frame
    assert (frame.shape, frame.iloc[:, 1].dtype.kind) == ((69_659, 4), "M")
