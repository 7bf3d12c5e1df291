import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputWarning

DOTTED = "a,y\nx,<=50K.\nz,>50K\nx,<=50K\nz,>50K.\n"
PLAIN = DOTTED.replace(".", "")


def test_a_final_dot_needs_no_renaming(load):
    assert load(DOTTED).digest == load(PLAIN).digest


def test_values_are_replaced_at_once_and_in_their_column_only(load):
    rename = {"A": {"p": "q", "q": "p"}, "n": {"none": "0", "-": ""}}
    dataset = load("a,n,y\np,none,p\nq,-,q\nq,2,p\n", rename=rename)
    assert dataset.digest == load("a,n,y\nq,0,p\np,,q\np,2,p\n").digest


def test_declared_levels_are_renamed_too(load):
    content = "@relation r\n@attribute x real\n@attribute c {q,r,p,s}\n@data\n1,p\n2,q\n3,r\n"
    dataset = load(content, "t.arff", rename={"c": {"r": "q", "s": "t"}})
    assert (dataset.declared_classes, dataset.y.tolist()) == (("q", "p", "t"), ["p", "q", "q"])


def test_a_catalogued_set():
    options = ReadOptions(rename={"class": {"good": "acc", "vgood": "acc"}})
    assert set(load_dataset("car", options).y) == {"acc", "unacc"}
    doors = load_dataset("car", ReadOptions(rename={"doors": {"5more": "5"}})).X["doors"]
    assert doors.cat.ordered and list(doors.cat.categories) == ["2", "3", "4", "5"]


def test_a_value_that_is_in_neither_file_is_named(tmp_path):
    (train := tmp_path / "train.csv").write_text(PLAIN)
    (test := tmp_path / "test.csv").write_text(DOTTED)
    options = ReadOptions(rename={"y": {"<=50K.": "<=50K", ">50K.": ">50K"}})
    assert load_dataset(train, options, holdout=test).y.nunique() == 2
    with pytest.warns(InputWarning, match="column 'y' has no value '.*50K.' to rename"):
        load_dataset(train, options)
