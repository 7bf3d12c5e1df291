"""Types, numbers, missing values, the target, and doubts about them."""

import pandas as pd
import pytest
from pydantic import ValidationError

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, InputWarning

MEASUREMENTS = [f"{n}.5" for n in range(20)]


@pytest.fixture
def column(load):
    """The values read from a column `v` with these cells; None where one is missing."""

    def column(cells, separator=";", **options):
        rows = (f'"{cell}"{separator}{"pq"[row % 2]}\n' for row, cell in enumerate(cells))
        values = load(f"v{separator}y\n{''.join(rows)}", **options).X["v"]
        return [None if pd.isna(value) else value for value in values]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "1.0", "-2e3", "+.5"], [1, 1, -2000, 0.5]),
        (["1,5", "2"], [1.5, 2]),
        (["1,234", "2"], [1.234, 2]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["1\u00a0234,5", "−3"], [1234.5, -3]),
        (["85,3 %", "7%"], [0.853, 0.07]),
        (["5 €", "7"], [5, 7]),
        (["1", "", "?", "NA", "#N/A", "NaN"], [1, *[None] * 5]),
        (["None", "EU", "?", ""], ["None", "EU", None, None]),
        (["01", "1", "1.0"], ["01", "1", "1"]),
        (["3", "-", "5"], [3, None, 5]),
        (["-", "+"], ["-", "+"]),
        (["0", "1", "2", "3", "4", "5+"], ["0", "1", "2", "3", "4", "5+"]),
        (["90071992547409921", "90071992547409922"], ["90071992547409921", "90071992547409922"]),
        (["2", "4", "more"], ["2", "4", "more"]),
        (["1_0", "inf", "1e999"], ["1_0", "inf", "1e999"]),
    ],
)
def test_what_cells_are_read_as(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["7", "1.234"], ";"), (["7", "1,234"], ","), (["7", "1,234"], "\t"), (["1.5", "1,234"], ";")],
)
def test_an_ambiguous_number_is_refused(column, cells, separator):
    with pytest.raises(InputError, match=r"line 3, column 'v': '1.234' is ambiguous.*`decimal:"):
        column(cells, separator)


def test_the_option_or_another_column_settles_it(column, load):
    assert column(["7", "1.234"], decimal=",") == [7, 1234]
    assert column(["7", "1.234"], decimal=".") == [7, 1.234]
    assert load('a,b,y\n"1,234",0.5,p\n7,2,q\n').X["a"].tolist() == [1234, 7]
    with pytest.raises(InputError, match="ambiguous"):
        load("a\tb\ty\n1.234\t1,2\tp\n7\t3\tq\n")


def test_mixed_units_are_refused(column):
    for cells in (["5%", "7"], ["$5", "€5"]):
        with pytest.raises(InputError, match=r"line 3.*use one unit"):
            column(cells)


@pytest.mark.parametrize("words", [["1O.5"], ["2,5"], ["unknown"] * 50])
def test_a_word_among_measurements_is_refused(column, words):
    with pytest.raises(InputError, match=f"line 22, column 'v': '{words[0]}' is not a number"):
        column(MEASUREMENTS + words)


def test_and_either_cure_works(column):
    cells = [*MEASUREMENTS, "unknown"]
    assert column(cells, missing=["unknown"])[-2:] == [19.5, None]
    assert column(cells, nominal=["V"]) == cells


def test_a_word_among_few_numbers(column):
    assert column([*"1212x"]) == [*"1212x"]
    with pytest.raises(InputError, match=r"line 7.*'x' is not a number.*`missing: .*`nominal: "):
        column([*"12345x"])
    for stray in ("\uff12", "about 2", "~2"):  # the first is typed in full width
        with pytest.raises(InputError, match=f"line 7.*'{stray}' is not a number"):
            column([*"12345", stray])
    assert column([*"12345", "over 5"])[-1] == "over 5"


def test_a_code_among_measurements_is_a_number(column):
    assert column([*MEASUREMENTS * 2, "07"])[-1] == 7


def test_markers_can_be_added_and_taken_away(column):
    assert column(["?", "NA", "-", "x", ""], missing=["-"], value=["?"]) == [
        "?",
        None,
        None,
        "x",
        None,
    ]
    assert column(["3", "-999.0"], missing=["-999"]) == [3, None]


def test_prices_with_three_digits_after_the_sign(column):
    assert column(["$950", "$1,200"], ",") == [950, 1200]
    for cells in (["$950", "$1,200"], ["950", "1,200"]):
        with pytest.raises(InputError, match="1,200' is ambiguous"):
            column(cells)


def test_the_order_of_day_and_month(column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"line 2.*ambiguous.*`date_order: dmy`"):
        column(cells)
    assert column(cells, date_order="dmy")[0] == pd.Timestamp("2024-02-01")
    assert column(cells, date_order="mdy")[0] == pd.Timestamp("2024-01-02")
    assert column(cells, nominal=["v"]) == cells


def test_ordered_levels(load):
    content = "v,y\nhigh,p\nlow,q\n?,q\n"
    assert load(content, ordered={"V": ["low", "mid", "high"]}).X["v"].cat.codes.tolist() == [
        2,
        0,
        -1,
    ]
    with pytest.raises(InputError, match=r"line 2.*'high' is not among the declared levels"):
        load(content, ordered={"v": ["low"]})


def test_the_papers_coding_of_a_file(column):
    assert column(["2", "", "?", "10"], coding="paper") == ["2", "?", "?", "10"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "kynd"}, "unknown column 'kynd'; did you mean 'kind'"),
        ({"target": "b"}, "the target 'b' has a single class, 'x'"),
        ({"target": "kind", "drop": ["KIND"]}, "is also dropped"),
        ({"drop": ["a", "b"]}, "must leave an attribute and a class"),
        ({"numeric": ["b"]}, "line 2, column 'b': 'x' is not a number"),
        ({"numeric": ["a"], "nominal": ["A"]}, "declared with two types"),
        ({"sheet": "one"}, "not an xlsx workbook"),
    ],
)
def test_options_that_do_not_fit(load, options, message):
    with pytest.raises(InputError, match=message):
        load("a,b,kind\n1,x,p\n2,x,q\n", **options)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"decimal": ";"}, {"ordered": {"a": ["x", "x"]}}, {"tagret": "a"}],
)
def test_invalid_options(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_names_that_differ_in_case_must_be_given_exactly(load):
    content = "ab,AB,c\nx,p,1\ny,q,2\n"
    assert load(content, target="AB").y.tolist() == ["p", "q"]
    with pytest.raises(InputError, match="'Ab' could be column 'ab' or 'AB'"):
        load(content, target="Ab")


def test_classes_are_text(load):
    assert load("a,y\nx,01\nx,1\n").y.tolist() == ["01", "1"]


def test_na_among_words_is_missing_unless_it_is_one_of_the_codes(column, load):
    assert column(["NA", "Oslo"]) == [None, "Oslo"]
    assert "read 'NA' as missing in a; if one is a value" in load("a,y\nNA,p\nx,q\n").describe()
    assert column(["NA", "Oslo"], value=["NA"]) == ["NA", "Oslo"]
    assert column(["NA", "EU"]) == ["NA", "EU"]


def test_rows_without_a_class_are_left_out_before_types_are_decided(load):
    dataset = load("a,y\n1,0\n2,NA\n3,1\nnotes,\n")
    assert "left out 2 rows with no class in 'y': lines 3 and 5" in dataset.notes
    assert dataset.X["a"].tolist() == [1, 3] and dataset.y.tolist() == ["0", "1"]


def test_classes_that_differ_in_case_take_the_commonest_spelling(load):
    content = "a,y\n1,Yes\n2,yes\n3,no\n4,yes\n"
    assert load(content).y.tolist() == ["yes", "yes", "no", "yes"]
    assert "merged spellings in y ('Yes' is 'yes')" in load(content).describe()
    assert load(content, nominal=["y"]).y.nunique() == 3


def test_a_target_that_is_a_measurement(load):
    content = "a,y\n" + "".join(f"x,{value}\n" for value in MEASUREMENTS)
    with pytest.raises(InputError, match=r"20 classes in 20 rows.*`target: y`"):
        load(content)
    with pytest.warns(InputWarning, match="has 20 classes in 20 rows"):
        load(content, target="y")


def test_a_column_named_as_the_class_is_a_rival_to_the_last(load):
    with pytest.raises(InputError, match="`target: class` or `target: habitat`"):
        load("class,habitat\ne,wood\np,grass\n")


def beside(name, cells):
    rows = (f"{cell},{row % 3},{'pq'[row // 2 % 2]}\n" for row, cell in enumerate(cells))
    return f"{name},a,y\n{''.join(rows)}"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", range(100, 120)),
        ("", [n * 37 % 101 for n in range(20)]),
        ("PassengerId", [n * 37 % 101 for n in range(20)]),
        ("v", [f"c{n * 7 % 20}" for n in range(20)]),
        ("ticket", [f"PC {n % 35} x" for n in range(50)]),
    ],
)
def test_an_id_is_left_out_unless_its_type_is_declared(load, name, cells):
    dataset, name = load(content := beside(name, cells)), name or "column1"
    assert list(dataset.X) == ["a"] and "1 left out as a" in dataset.describe()
    assert list(load(content, nominal=[name]).X) == [name, "a"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", [n * 1013 for n in range(20)]),
        ("v", range(1990, 2010)),
        ("age", range(1, 21)),
        ("height", range(150, 170)),
        ("price index", [n * 37 % 101 for n in range(20)]),
        ("key", [n % 12 for n in range(40)]),
        ("shop_id", [n % 4 for n in range(40)]),
    ],
)
def test_measurements_and_categories_are_no_id(load, name, cells):
    assert load(beside(name, cells)).X[name].tolist() == list(cells)


@pytest.mark.parametrize(("name", "form"), [("patient_id", "{}"), ("Subject", "S{}"), ("v", "P{}")])
def test_an_id_that_repeats_needs_a_decision(load, tmp_path, name, form):
    content = beside(name, [form.format(row // 2) for row in range(60)])
    with pytest.raises(InputError, match=f"30 values in 60 rows.*`groups: {name}`"):
        load(content)
    assert list(load_dataset(tmp_path / "table.csv", aside=[name]).X) == ["a"]
    assert list(load(content, drop=[name]).X) == ["a"]
    assert list(load(content, nominal=[name]).X) == [name, "a"]


def test_ranks_are_no_counter(load):
    rows = (f"{row % 3},{row * 7 % 20 + 1},{'pq'[row % 2]}\n" for row in range(20))
    assert list(load(f"a,wealth,y\n{''.join(rows)}").X) == ["a", "wealth"]


def test_empty_columns_are_named(load):
    assert "2 with no values: a and c" in load("a,b,c,y\n,1,?,p\n,2,,q\n").describe()


def test_describe(load):
    assert load("a,b,y\nx,1,p\nx,1,q\nx,,p\nx,,q\nz,2,q\n").describe().splitlines() == [
        "table: 5 rows, 2 attributes",
        "  target y, 2 classes: q (3) and p (2)",
        "  1 nominal: a",
        "  1 numeric: b",
        "  2 missing cells, 4 contradictory rows",
    ]


def test_the_digest_follows_all_that_a_learner_sees(load):
    content = "a,b,y\nx,1,p\nz,2,q\n"
    edits = [content.replace(old, new) for old, new in ("aA", "yY", "xw", "13", "pr")]
    options = [{}, {"nominal": ["b"]}, {"ordered": {"a": ["x", "z"]}}, {"missing": ["x"]}]
    digests = [load(edit).digest for edit in edits] + [load(content, **o).digest for o in options]
    assert len(set(digests)) == 9


def test_a_folder_is_no_table(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        load_dataset(tmp_path)


def test_a_holdout_may_have_other_truth_words(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\nyes,a\nno,b\n")
    (tmp_path / "new.csv").write_text("x,y\nTRUE,a\n0,b\nY,a\n?,b\n")
    x = load_dataset(tmp_path / "t.csv", holdout=tmp_path / "new.csv").X.x[2:]
    assert (x.dropna().tolist(), x.isna().sum()) == (["yes", "no", "yes"], 1)
