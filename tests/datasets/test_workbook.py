import datetime
import io
import re
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from mqsrun.datasets import limits
from mqsrun.errors import InputError

TABLE = [["a", "y"], [1, "p"], [2, "q"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def edited(content, old, new):
    """The workbook with the XML of its sheets changed."""
    with ZipFile(io.BytesIO(content)) as before, ZipFile(file := io.BytesIO(), "w") as after:
        members = {name: before.read(name) for name in before.namelist()}
        assert any(old in xml for xml in members.values())
        for name, xml in members.items():
            after.writestr(name, xml.replace(old, new), ZIP_DEFLATED)
    return file.getvalue()


def with_result(content, result):
    """openpyxl writes an empty result in one of several ways, by its XML library."""
    with ZipFile(io.BytesIO(content)) as book:
        empty = re.search(rb"</f>(.*?)</c>", book.read("xl/worksheets/sheet1.xml"))[0]
    return edited(content, empty, b"</f><v>%s</v></c>" % result)


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_sheet_gives_what_its_csv_does(load, decimal):
    day = datetime.datetime(2024, 1, 2)
    rows = [
        ["Customers"],
        [],
        [None, "code", "paid", "seen", "y", "size"],
        [None, "01", True, day, 1, 1.234],
        [None, 1, False, day, 2.0],
    ]
    csv = "code,paid,seen,y,size\n01,TRUE,2024-01-02,1,1.234\n1,FALSE,2024-01-02,2,\n"
    sheet = load(workbook(one=rows), "t.xlsx", target="y", decimal=decimal)
    assert sheet.digest == load(csv, target="y").digest


def test_choosing_a_sheet(load):
    content = workbook(Notes=[["Read me"]], First=TABLE, Second=[*TABLE, [3, "q"]])
    assert len(load(content, "t.xlsx").y) == 2
    assert "read the sheet 'First', not 'Second'" in load(content, "t.xlsx").describe()
    assert len(load(content, "t.xlsx", sheet="second").y) == 3
    with pytest.raises(InputError, match="unknown sheet 'Frist'; did you mean 'First'"):
        load(content, "t.xlsx", sheet="Frist")


def test_a_wrongly_recorded_extent_loses_no_rows(load):
    assert len(load(edited(workbook(one=TABLE), b"A1:B3", b"A1:A1"), "t.xlsx").y) == 2


def test_formulas_give_their_stored_results(load):
    content = workbook(one=[*TABLE, ["=1+2", "q"]])
    with pytest.raises(InputError, match="sheet 'one', cell A4: the formula has no stored result"):
        load(content, "t.xlsx")
    saved = with_result(content, b"3")
    assert load(saved, "t.xlsx").X["a"].tolist() == [1, 2, 3]


def test_faults_name_the_sheet_and_the_row(load):
    with pytest.raises(InputError, match="sheet 'one', row 4, column 'a': 'x' is not a number"):
        load(workbook(one=[*TABLE, ["x", "q"]]), "t.xlsx", numeric=["a"])


def test_damaged_workbooks(load):
    content = workbook(one=TABLE)
    for damaged in (b"a,y\n1,p\n", content[:-99], edited(content, b"</sheetData>", b"<")):
        with pytest.raises(InputError, match="not a readable xlsx workbook"):
            load(damaged, "t.xlsx")


def test_a_small_workbook_that_unpacks_to_a_lot_is_refused(load, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 10**6)
    bomb = edited(workbook(one=TABLE), b"</sheetData>", b"<row/>" * 200_000 + b"</sheetData>")
    with pytest.raises(InputError, match=r"too large.*unpacked"):
        load(bomb, "t.xlsx")


def test_a_far_cell_counts_against_the_limit(load, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 1000)
    with pytest.raises(InputError, match="the limit is 1,000 cells"):
        load(edited(workbook(one=TABLE), b'r="B3"', b'r="XFD1048576"'), "t.xlsx")


def test_error_cells_are_missing_even_as_a_formulas_result(load):
    content = workbook(one=[*TABLE, ["#DIV/0!", "q"], ["=1/0", "p"]])
    saved = with_result(edited(content, b'r="A5"', b'r="A5" t="e"'), b"#NUM!")
    assert load(saved, "t.xlsx").X["a"].fillna(-1).tolist() == [1, 2, -1, -1]


def test_the_headers_row_is_numbered_as_in_the_sheet(load):
    content = workbook(one=[[], ["kept", "by", "the", "office"], [], *TABLE])
    assert load(content, "t.xlsx", header_row=4).digest == load("a,y\n1,p\n2,q\n").digest
