import csv
import io
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mqsrun.datasets import arrow, limits
from mqsrun.datasets.formats.read import read_table
from mqsrun.errors import InputError

CLEAN = "city,size,left\nZürich,1.5,yes\nSão Paulo,20,no\nZürich,,no\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf written twice": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("yes\n", "yes\n  \n,,\n") + "\n\n",
    "title": f"Customers\n\n{CLEAN}",
    "padded title": f"Customers, 2024;;\n;;\n{SEMICOLONS}",
    "separator line": f"sep=;\n{SEMICOLONS}",
    "spaces": CLEAN.replace(",", " , "),
    "quotes and spaces": CLEAN.replace("Zürich,", '"Zürich" , ').replace("yes", ' "yes"'),
    "separator ends every line": CLEAN.replace("\n", ",\n"),
    "separator ends the rows": CLEAN.replace("\n", ",\n").replace("left,", "left"),
    "separator ends the header": CLEAN.replace("left", "left,"),
    "tab ends every line": CLEAN.replace("\n", "\t\n"),
    "two spellings of an accent": CLEAN.replace("ü", unicodedata.normalize("NFD", "ü"), 1),
}


def test_a_clean_file(load):
    dataset = load(CLEAN)
    assert dataset.X["city"].tolist() == ["Zürich", "São Paulo", "Zürich"]
    assert dataset.X["size"].fillna(-1).tolist() == [1.5, 20, -1]
    assert (dataset.y.name, dataset.y.tolist()) == ("left", ["yes", "no", "no"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(load, form):
    assert load(FORMS[form]).digest == load(CLEAN).digest


@pytest.mark.parametrize("text", ["°C", "½", "€5", "É"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_short_texts_keep_their_letters(load, text, encoding):
    assert load(f"a;b\nx;{text}\ny;z\n".encode(encoding)).y[0] == text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(*[st.text('ab1é中,;\t\n" ', max_size=5)] * 2), min_size=1, max_size=9),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back_across_batches(
    tmp_path, monkeypatch, rows, separator
):
    monkeypatch.setattr(arrow, "BATCH", 6)
    rows = [("k", "k", "k", *row) for row in rows]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(["vwxyz", *rows])
    (tmp_path / "t.csv").write_bytes(file.getvalue().encode())
    found = read_table(tmp_path / "t.csv").frame().to_numpy().tolist()
    assert found == [[cell.strip() for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv: the file is empty"),
        ("\n \n", "the table is empty"),
        ("a,b,c\n", "a header but no rows"),
        ("a,b,c\n1,2,x\n\n1,y\n", "line 4: the row has 2 cells, but the header has 3"),
        ("a,b,c\n1,2,x\n1,2,3,y\n", "line 3: the row has 4 cells, but the header has 3"),
        ("a,b,c\n1,2,x\n1,2,3,\n4,5,y\n", "line 3: the row has 4 cells"),
        ("a,b,c\n0,1,2,x\n1,2,3,y\n", "line 2: the row has 4 cells"),
        ('a,b\n"x\ny",p\nz\n', "line 4: the row has 1 cell"),
        ("a,b\nx,p\na,b\ny,q\n", "line 3: the row repeats the header"),
        ('a,b\nx,p\ny,"q\nz,p\n', "line 3: is a quote left open"),
        ('a,b\nx,"p\ny,"q"\nz,p\n', "line 2: is a quote left open"),
        ("a b\nx p\ny q\n", "only one column, 'a b'.*`separator: space`"),
        (b"a,b\nx\0,p\n", "line 2: not text"),
        (b"a,b\n\x81\x8d,p\n", "not text in UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_faults_name_the_place_and_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_repeated_names_are_told_apart(load):
    assert list(load("a,b,a,y\n1,2,3,p\n4,5,6,q\n").X) == ["a", "b", "a#2"]


def test_quotes_that_swallow_rows(load):
    content = 'a,b\nx,p\n",q\n",q\n'
    with pytest.raises(InputError, match="line 3: quotes join 2 lines"):
        load(content)
    assert len(load(content, separator=",").y) == 2


def test_a_title_of_several_cells_is_left_out_aloud(load):
    dataset = load(f"Exported,2024\n\n{CLEAN}")
    assert dataset.digest == load(CLEAN).digest
    assert "left out line 1 as a title: 'Exported 2024'" in dataset.describe()


def test_no_header(load):
    content = "x  1.5 p\ny  2.5 q\n x 3.5 p\n"
    dataset = load(content, header=False, separator="space")
    assert dataset.X["column2"].tolist() == [1.5, 2.5, 3.5]
    with pytest.raises(InputError, match="the header looks like a row of data"):
        load(content, separator="space")


def test_a_first_row_with_gaps_is_data_when_there_is_no_header(load):
    assert len(load(",,p\nx,y,q\n", header=False).y) == 2


def test_headers_as_pandas_writes_them(load):
    assert list(load("0,1,2\n5,6,0\n7,8,1\n").X) == ["0", "1"]
    assert list(load(",kind\na,p\nb,q\n").X) == ["column1"]


@pytest.mark.parametrize(
    ("limit", "value", "things"),
    [
        ("BYTES", 20, "bytes"),
        ("ROWS", 2, "rows"),
        ("COLUMNS", 2, "columns"),
        ("CELLS", 8, "cells"),
    ],
)
def test_limits(load, monkeypatch, limit, value, things):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"too large: the limit is {value} {things}"):
        load(CLEAN)


def test_two_separators_that_both_fit(load):
    with pytest.raises(InputError, match="both ';' and ',' cut the lines evenly"):
        load("a,b;y\nk,l;p\nm,n;q\n")
    assert load("a,b;y\nk,l;p\nm,n;q\n", separator=";").y.name == "y"
    assert load("1,5|2,5|p\n3,5|4,5|q\n", header=False).X["column2"].tolist() == [2.5, 4.5]
    assert load('1,"a;b",p\n2,"c;d",q\n', header=False).X["column2"].tolist() == ["a;b", "c;d"]


def test_a_bar_before_the_number_of_a_row_is_no_separator(load):
    data = load("20,F,well.|1\n27,M,sick.|2\n", header=False, target="column2")
    assert data.X["column1"].tolist() == [20, 27]


def test_single_quotes_do_not_make_another_value(load):
    assert load("a,y\n'Lyon',p\nLyon,q\nLyon,q\n").X["a"].tolist() == ["Lyon"] * 3
    with pytest.raises(InputError, match="only double quotes can enclose a value"):
        load("a,y\nOslo,p\n'Lyon, FR',q\nBern,p\n")


def test_a_markdown_table(load):
    header, *rows = (f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.splitlines())
    assert load("".join([header, "|---|--:|:-:|\n", *rows])).digest == load(CLEAN).digest


@pytest.mark.parametrize("notes", ["a,b,c\n\n", 'an "open\n"quote;;\n', "x,x,x\r\nk;l\r\n"])
@pytest.mark.parametrize("name", ["t.csv", "t.tab", "t.dat"])
def test_all_above_the_headers_row_is_left_out(load, notes, name):
    assert load(notes + CLEAN, name, header_row=3).digest == load(CLEAN).digest
    with pytest.raises(InputError, match="line 9: the row has 1 cell"):
        load(notes + CLEAN + '"a\nb",1,no\nx\n', name, header_row=3)


def test_the_headers_row_is_never_taken_for_a_title(load):
    assert load("note\n,,y\n1,2,p\n3,4,q\n", header_row=2).X.shape == (2, 2)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\nx,left\nz,no\n", {"target": "LEFT"}, "unknown column.*\n.*`header_row`"),
        (f"kept,by\n{CLEAN}", {}, "`header_row`"),
        (f"a,b,c,d\n{CLEAN}", {}, "`header_row`"),
        (f"a,a,b\n{CLEAN}", {}, "`header_row: 2`"),
        (f"\n{CLEAN}", {"header_row": 1}, "line 1: .* blank or past the end"),
        (CLEAN, {"header_row": 9}, "line 9: .* blank or past the end"),
        (CLEAN, {"header_row": 1, "format": "arff"}, "does not apply to the format arff"),
    ],
)
def test_a_header_in_the_wrong_place(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)
