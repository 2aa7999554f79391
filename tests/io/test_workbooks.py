"""What a sheet shows and what it stores can differ."""

import datetime as dt
import io
import zipfile

import openpyxl
import pytest

import churnsift
from support import read_sheet


def read(change):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["region", "months", "wait"])
    for k in range(12):
        book.active.append([f"region {k // 3}", k + 1, dt.time(1, k)])
    change(book.active)
    book.save(buffer)
    sheet = read_sheet(buffer.getvalue())
    return sheet.frame, [str(n) for n in sheet.notices if n.code == "workbook"]


def test_a_plain_sheet_gets_no_notice():
    assert read(lambda sheet: None)[1] == []


@pytest.mark.parametrize("form", ["[h]:mm:ss", "h:mm:ss"])
def test_a_duration_over_a_day(form):
    def change(sheet):
        sheet["C3"] = 26.5 / 24
        sheet["C3"].number_format = form

    assert read(change)[0]["wait"][:3].tolist() == pytest.approx([60, 26.5 * 60, 62])


def test_merged_cells_hold_for_each_of_their_rows():
    frame, (notice,) = read(lambda sheet: sheet.merge_cells("A2:A4"))
    assert frame["region"][:4].tolist() == ["region 0"] * 3 + ["region 1"]
    assert "'region' has merged cells" in notice


def test_hidden_rows_are_read_and_reported():
    frame, (notice,) = read(lambda sheet: sheet.row_dimensions.group(4, 6, hidden=True))
    assert len(frame) == 12 and "hides 3 rows" in notice


def test_formulas_without_values_are_reported():
    (notice,) = read(lambda sheet: sheet.cell(5, 2, "=B4+1"))[1]
    assert "'months' has formulas without values" in notice


def test_a_label_of_formulas_without_values():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [["months", "churn"], *([k, f"=A{k}>5"] for k in range(2, 14))]:
        book.active.append(row)
    book.save(buffer)
    with pytest.raises(churnsift.InputError, match="'churn' has formulas that were never"):
        churnsift.read_table(buffer.getvalue())


def test_an_opendocument_sheet_is_read():
    def row(name, months):
        return (
            '<table:table-row><table:table-cell office:value-type="string">'
            f"<text:p>{name}</text:p></table:table-cell>{months}</table:table-row>"
        )

    heading = '<table:table-cell office:value-type="string" office:string-value="months"/>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = row("region", heading) + "".join(row(f"area {k}", number.format(k)) for k in range(12))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="One">{rows}</table:table>')
    frame = read_sheet(buffer.getvalue()).frame
    assert frame["months"].tolist() == list(range(12)) and frame["region"][11] == "area 11"
