"""Endings, compression, encodings, transposing, and the formats with no test file of their own."""

import bz2
import gzip
import io
import json
import lzma
import tracemalloc
from zipfile import ZipFile

import pandas as pd
import pytest

from mqsrun.datasets import limits
from mqsrun.datasets.formats import file as files
from mqsrun.datasets.formats import read
from mqsrun.datasets.formats.layout import find_table
from mqsrun.errors import InputError

CSV = "city,size,left\nZürich,1.5,yes\nLyon,20,no\nZürich,,no\n"
TRANSPOSED = "city,Zürich,Lyon,Zürich\nsize,1.5,20,\nleft,yes,no,no\n"
ARFF = "% note\n@relation r\n@attribute x real\n@attribute c {p,q}\n@data\n1,p\n2,q\n"
ORANGE = "id\tkind\tplay\tsize\nstring\t1 2\td\tc\nmeta\t\tclass\na\t1\tyes\t1.5\nb\t2\tno\t?\n"


def zipped(**members):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("ending", "pack"), [("gz", gzip.compress), ("BZ2", bz2.compress), ("xz", lzma.compress)]
)
def test_compressed_files(load, ending, pack):
    dataset = load(pack(CSV.encode()), f"t.csv.{ending}")
    assert (dataset.name, dataset.digest) == ("t", load(CSV).digest)
    assert load(pack(ARFF.encode()), f"t.arff.{ending}").declared_classes == ("p", "q")
    for damaged in (pack(CSV.encode())[:-9], CSV):
        with pytest.raises(InputError, match="cannot be unpacked"):
            load(damaged, f"t.csv.{ending}")


def test_a_zip_archive_of_one_file(load):
    assert len(load(zipped(**{"in/t.arff": ARFF, "__MACOSX/._t": "x"}), "t.zip").y) == 2
    with pytest.raises(InputError, match="must hold one file, but this holds a and b"):
        load(zipped(a=CSV, b=CSV), "t.zip")


def test_the_limit_is_on_unpacked_bytes(load, monkeypatch):
    monkeypatch.setattr(limits, "BYTES", 400)
    for name, content in ("t.gz", gzip.compress(b"a,b\n" * 999)), ("t.zip", zipped(a="a," * 201)):
        with pytest.raises(InputError, match="the limit is 400 bytes"):
            load(content, name)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.arff.gz", "t.vcf.gz"])
@pytest.mark.parametrize(
    ("unit", "things"),
    [(b"\n", "rows"), (b" ,,\r\n", "rows"), (b"\r", "rows"), (b"x", "bytes a line")],
)
def test_oversized_text_is_refused_in_little_memory(load, name, unit, things):
    packed = gzip.compress(unit * (10**6 // len(unit)), 1) * 900
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"too large: the limit is [0-9,]+ {things}"):
            load(packed, name)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_file_that_is_measured_first_is_read_whole(load, monkeypatch):
    content = CSV + "Bern,3,yes\n" * 20_000
    digest = load(content).digest
    monkeypatch.setattr(files, "_TRUSTED", 100_000)
    packed = {"t.csv": content, "t.gz": gzip.compress(content.encode()), "t.zip": zipped(a=content)}
    assert {load(each, name).digest for name, each in packed.items()} == {digest}


def test_the_option_goes_before_the_ending(load):
    assert load(ARFF, "t.txt", format="ARFF").digest == load(ARFF, "t.arff").digest
    assert load(CSV, "t.arff", format="tsv").digest == load(CSV).digest
    with pytest.raises(InputError, match="unknown format 'arf'; did you mean 'arff'"):
        load(ARFF, format="arf")


@pytest.mark.parametrize("name", ["t.dat", "t.tab", "t.xls", "t"])
def test_plain_text_under_other_endings(load, name):
    assert load(CSV.replace(",", "\t"), name).digest == load(CSV).digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF, "its format is arff; use `format: arff`"),
        (zipped(**{"xl/workbook.xml": ""}), "its format is xlsx; use `format: xlsx`"),
        (gzip.compress(CSV.encode()), r"compressed; add \.gz"),
        ("1 1:0.5 3:1\n0 2:1 3:1\n", "LIBSVM"),
        ('{"a": 1, "y": "p"}\n{"a": 2, "y": "q"}\n', "JSON"),
        ("\n<!DOCTYPE html>\n<p>Not found, sorry</p>", "HTML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Excel"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"SQLite format 3\0\x10\0", "not text"),
    ],
    ids=range(9),
)
def test_another_format_is_refused_by_its_name(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_new_format_takes_a_function_and_a_line(load, monkeypatch):
    def read_json_lines(file, options):
        lines = enumerate(file.lines(), 1)
        rows = ((number, [str(cell) for cell in json.loads(line)]) for number, line in lines)
        return find_table(file.source, rows, options)

    monkeypatch.setitem(read.FORMATS, "jsonl", read.Format(read_json_lines, (".jsonl",)))
    content = gzip.compress(b'["x", "y"]\n[1, "p"]\n[2.5, "q"]\n')
    assert load(content, "t.jsonl.gz").X["x"].tolist() == [1, 2.5]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-32", "mac-roman"])
def test_a_named_encoding(load, encoding):
    dataset = load(CSV.encode(encoding), encoding=encoding)
    assert dataset.digest == load(CSV).digest
    assert dataset.describe().endswith(f"read with the encoding {encoding}")


def test_a_named_encoding_that_does_not_fit(load):
    assert "encoding" not in load(CSV.encode("utf-8-sig"), encoding="UTF8").describe()
    assert list(load(CSV.encode("utf-8-sig"), encoding="UTF8").X) == ["city", "size"]
    with pytest.raises(InputError, match="not text in utf-8"):
        load(CSV.encode("cp1252"), encoding="utf-8")
    with pytest.raises(InputError, match="line 1: not text, as it has a NUL"):
        load(CSV.encode("utf-16-le"), encoding="latin-1")


@pytest.mark.parametrize(
    "content",
    [TRANSPOSED, f"Customers\n\n{TRANSPOSED}\n", TRANSPOSED.replace("\n", ",\n")],
    ids=["clean", "title", "empty column"],
)
def test_a_transposed_file_gives_the_same_table(load, content):
    assert load(content, transpose=True).digest == load(CSV).digest


def test_transposing_with_no_names(load):
    assert load("1,2\np,q\n", transpose=True, header=False).X["column1"].tolist() == [1, 2]
    as_r_writes = load("s1,s2\ng,1,2\nh,3,4\n", transpose=True, coding="states")
    assert (as_r_writes.y.tolist(), list(as_r_writes.X)) == (["s1", "s2"], ["g", "h"])


def test_faults_in_a_transposed_file(load):
    with pytest.raises(InputError, match="column 3, row 'city': 'Lyon' is not a number"):
        load(TRANSPOSED, transpose=True, numeric=["city"])
    assert list(load(TRANSPOSED.replace("city", "size"), transpose=True).X) == ["size", "size#2"]
    with pytest.raises(InputError, match="`transpose` does not apply to the format arff"):
        load(ARFF, "t.arff", transpose=True)


@pytest.mark.parametrize(
    "content",
    [
        ORANGE,
        ORANGE.replace("\t", ","),
        "Title\n" + ORANGE.replace("\n", "\n\n"),
        "mS#id\tD#kind\tcD#play\tsize\na\t1\tyes\t1.5\nb\t2\tno\t?\n",
    ],
)
def test_oranges_types_and_roles(load, content):
    dataset = load(content, "t.tab")
    assert dataset.digest == load("kind,size,play\n1,1.5,yes\n2,,no\n", nominal=["kind"]).digest
    assert "1 left out by its source: id" in dataset.describe()
    assert list(load(content, "t.tab", nominal=["id"]).X) == ["id", "kind", "size"]


@pytest.mark.parametrize("name", ["m#1", "i#2", "S#x"])
def test_a_name_alone_does_not_drop_its_column(load, name):
    plain = load(f"{name}\ta\ty\n1\t2\tp\n3\t4\tq\n", "t.tab")
    assert list(plain.X) == [name, "a"] and "as a plain name" in plain.describe()
    prefixed = load(f"{name}\ta\tc#y\n1\t2\tp\n3\t4\tq\n", "t.tab")
    assert list(prefixed.X) == ["a"] and "`format: csv`" in prefixed.describe()


def test_oranges_flags_may_be_blank(load):
    assert load("a\ty\nd\td\n\t\n1\tp\n2\tq\n", "t.tab").X["a"].tolist() == ["1", "2"]


def test_oranges_roles_that_cannot_be_followed(load):
    with pytest.raises(InputError, match="row weights"):
        load(ORANGE.replace("class\n", "class\tweight\n"), "t.tab")
    with pytest.raises(InputError, match="several targets, play and size"):
        load(ORANGE.replace("class\n", "class\tclass\n"), "t.tab")


def test_oranges_header_under_another_ending(load):
    with pytest.raises(InputError, match="line 3: this looks like Orange's header"):
        load("a\ty\nd\td\n\tclass\nx\tp\n", "t.tsv")


def test_parquet_gives_what_its_csv_does(load):
    frame = pd.read_csv(io.StringIO(CSV)).set_index(pd.Index([7, 3, 5]))
    assert load(frame.to_parquet(), "t.parquet").digest == load(CSV).digest
    frame["city"] = pd.Categorical(frame["city"], ["Zürich", "Bern", "Lyon"], ordered=True)
    ordered = load(CSV, ordered={"city": ["Zürich", "Bern", "Lyon"]})
    assert load(frame.to_parquet(), "t.parquet").digest == ordered.digest


def test_parquets_own_types(load):
    columns = {"code": ["1", None], "tags": [[1], []], "small": [0.1, None], "y": [True, False]}
    content = pd.DataFrame(columns).astype({"small": "float32"}).to_parquet()
    dataset = load(content, "t.parquet")
    assert "hold lists or records: tags" in dataset.describe()
    assert dataset.X["small"].dtype == "float32"
    assert (
        dataset.X.iloc[0].tolist() == ["1", pytest.approx(0.1)] and dataset.X.iloc[1].isna().all()
    )
    assert dataset.y.tolist() == ["True", "False"]


def test_parquet_spells_truths_and_dates_as_csv_does_and_an_index_is_no_class(load):
    frame = pd.DataFrame(
        {"vip": [True, False] * 3, "day": pd.to_datetime(["2020-01-01", None] * 3)}
    )
    frame = frame.assign(y=list("aabbab"), town=list("ppqqpq")).set_index("town")
    assert load(frame.to_parquet(), "t.parquet").digest == load(frame.to_csv()).digest


def test_transposed_parquet_is_named_by_its_index(load):
    content = pd.DataFrame({"s1": [1, 2], "s2": [3, 4]}, index=["g", "h"]).to_parquet()
    dataset = load(content, "t.parquet", transpose=True, coding="states")
    assert (dataset.y.tolist(), dataset.X["h"].tolist()) == (["s1", "s2"], [2, 4])


def test_parquet_that_cannot_be_read(load):
    with pytest.raises(InputError, match="not a readable Parquet file"):
        load(CSV, "t.parquet")


SHEET = "a,b,c,y\n" + "p,1,3,0\nq,2,5,1\n" * 6


@pytest.mark.parametrize("last", ["Total,18,,6", "All,18,48,6", "Mean,1.5,4,0.5"])
def test_a_row_that_sums_up_is_left_out(load, last):
    assert load(SHEET + last).digest == load(SHEET).digest
    assert load(SHEET + last).left_out_rows == (12,)
    assert len(load(SHEET + last, value=[last.split(",")[0]]).y) == 13


def test_a_last_row_near_the_mean_stays(load):
    rows = (
        f"farm {row},52.{row % 7}1{row},13.4{row * 3 % 10},{'pq'[row % 2]}\n" for row in range(8)
    )
    assert len(load(f"name,north,east,y\n{''.join(rows)}last,52.28,13.444,p").y) == 9


def test_other_signs_of_a_spreadsheet(load):
    dataset = load(SHEET + "#REF!,#VALUE!,3,1.0")
    assert dataset.digest == load(SHEET + ",,3,1").digest


def test_a_second_header_is_no_row(load):
    with pytest.raises(InputError, match=r"line 2: .*Response.* looks like a header"):
        load("Who,Smokes,Gender\n,Response,Response\n" + "1,Yes,Male\n2,No,Female\n" * 3)


def test_merged_rows_are_filled(load, tmp_path):
    table = pd.DataFrame({"a": list("ppqq"), "b": list("uvuv"), "y": list("nyny")})
    table.set_index(["a", "b"]).to_excel(tmp_path / "made.xlsx")
    sheet = load((tmp_path / "made.xlsx").read_bytes(), "t.xlsx")
    assert sheet.digest == load(table.to_csv(index=False)).digest
