"""Types, numbers, missing values, the target, and doubts about them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from mqsrun.datasets import numerals
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import Vocabulary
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
        (["01", "1", "1.0"], ["01", "1", "1.0"]),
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


@given(st.lists(st.text("0123.,-+e %$\n", max_size=7), max_size=4), st.sampled_from(".,"))
def test_many_numbers_are_read_as_each_is_alone(texts, mark):
    alone = [numerals.number(text, mark) for text in texts]
    vocabulary = Vocabulary(np.array(["", *texts], np.dtypes.StringDType()))
    np.testing.assert_array_equal(vocabulary.numbers(mark)[1:], alone)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)), st.sampled_from(".,"))
def test_floats_survive_being_written(values, mark):
    assert numerals.numbers([repr(v).replace(".", mark) for v in values], mark).tolist() == values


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


def test_a_word_among_few_numbers_is_doubted(column):
    with pytest.warns(InputWarning, match=r"line 6.*'x' is not a number.*read as categories"):
        assert column([*"1212x"]) == [*"1212x"]


def test_a_code_among_measurements_is_doubted(column):
    cells = [*MEASUREMENTS * 2, "07"]
    with pytest.warns(InputWarning, match=r"line 42.*'07' is a code"):
        assert column(cells) == cells
    assert column(cells, numeric=["v"])[-1] == 7


def test_declared_markers_replace_the_default_ones(column):
    assert column(["?", "NA", "-", ""], missing=["NA"]) == ["?", None, "-", None]
    assert column(["3", "-999.0"], missing=["-999"]) == [3, None]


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


@pytest.mark.parametrize("cells", [["NA", "EU"], ["NA", "NA"]])
def test_na_among_words_is_a_value_but_not_in_silence(column, cells):
    with pytest.warns(InputWarning, match=r"'NA' is read as a value in column 'v'.*`missing: "):
        assert column(cells) == cells
    assert column(cells, missing=["?"]) == cells


def test_rows_without_a_class_are_left_out_before_types_are_decided(load):
    with pytest.warns(InputWarning, match="left out 2 rows with no class in 'y': lines 3 and 5"):
        dataset = load("a,y\n1,0\n2,NA\n3,1\nTotal,\n")
    assert dataset.X["a"].tolist() == [1, 3] and dataset.y.tolist() == ["0", "1"]


def test_classes_that_differ_in_case(load):
    with pytest.warns(InputWarning, match="'Yes' and 'yes' differ only in letter case"):
        assert load("a,y\n1,Yes\n2,yes\n3,no\n").y.nunique() == 3


def test_a_target_that_is_a_measurement(load):
    with pytest.warns(InputWarning, match="has 20 classes in 20 rows"):
        load("a,y\n" + "".join(f"x,{value}\n" for value in MEASUREMENTS))


@pytest.mark.parametrize("cells", [range(100, 120), [f"c{n * 7 % 20}" for n in range(20)]])
def test_an_id_is_doubted(column, cells):
    with pytest.warns(InputWarning, match="column 'v' looks like an ID"):
        column(cells)


def test_distinct_measurements_are_no_id(column):
    incomes = [(n * 7 % 20) * 1013 for n in range(20)]
    assert column(incomes) == incomes


def test_empty_columns_are_doubted_once(load):
    with pytest.warns(InputWarning, match="2 columns with no values: a and c") as heard:
        load("a,b,c,y\n,1,?,p\n,2,,q\n")
    assert len(heard) == 1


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
