"""What a study asks of a table: columns that are set aside, and a given test file."""

import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.errors import InputError, InputWarning

TRAIN = "kind,size,y,fold\nb,1,p,1\nmore,2,q,2\n"
ARFF = "@relation r\n@attribute kind {z,a,b}\n@attribute y {q,p}\n@data\na,p\nz,q\n"


@pytest.fixture
def both(tmp_path):
    def both(train, test, ending="csv", **keywords):
        (first := tmp_path / f"train.{ending}").write_text(train)
        (second := tmp_path / "test.csv").write_text(test)
        return load_dataset(first, holdout=second, **keywords)

    return both


def test_columns_are_matched_by_name_and_keep_their_types(both):
    dataset = both(TRAIN, "Y;fold;size;kind\nq;3;2,5;4\n", aside=["FOLD"])
    assert dataset.X.to_dict("list") == {"kind": ["b", "more", "4"], "size": [1, 2, 2.5]}
    assert dataset.X["kind"].cat.categories.tolist() == ["4", "b", "more"]
    assert (dataset.y.tolist(), dataset.holdout_rows) == (["p", "q", "q"], 1)
    assert dataset.aside["FOLD"].tolist() == ["1", "2", "3"]


def test_declared_levels_hold_for_the_holdout(both):
    dataset = both(ARFF, "kind,y\nb,p\n", "arff")
    assert dataset.X["kind"].cat.codes.tolist() == [1, 0, 2]
    assert dataset.X.attrs["declared_classes"] == ("q", "p")
    with pytest.raises(InputError, match="'c' is not among the declared levels"):
        both(ARFF, "kind,y\nc,p\n", "arff")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("kind,size,y,fold\nb,big,p,1\n", r"test\.csv, line 2, column 'size': 'big' is not a num"),
        ("kind,y,fold\nb,p,1\n", r"test\.csv: unknown column 'size'"),
        ("kind,size,y,fold\nb,1,p,\n", r"test\.csv, line 2, column 'fold'.*every row needs"),
    ],
)
def test_a_holdout_that_does_not_fit(both, test, message):
    with pytest.raises(InputError, match=message):
        both(TRAIN, test, aside=["fold"])


def test_new_classes_are_doubted(both):
    with pytest.warns(InputWarning, match="the training file lacks the classes 'r'"):
        both("a,y\nx,p\nz,q\n", "a,y\nx,r\n")


def test_the_holdout_is_read_by_the_training_files_schema(both):
    train = "town,day,share,y\nAvon,13/01/2024,5%,yes\nBree,02/01/2024,7%,no\n"
    dataset = both(train, "town,day,share,y\nAVON,01/02/2024,9 %,TRUE\n")
    assert dataset.X.iloc[2].astype(str).tolist() == ["Avon", "2024-02-01 00:00:00", "0.09"]
    assert dataset.y.tolist() == ["yes", "no", "yes"]
    with pytest.raises(InputError, match=r"test\.csv, line 2, column 'share'.*one unit"):
        both(train, "town,day,share,y\nAvon,01/02/2024,9,no\n")


def test_rows_with_no_class_are_numbered_through_both_files(both):
    dataset = both("a,y\nx,p\nx,\nz,q\n", "a,y\nx,?\nz,p\n")
    assert (dataset.left_out_rows, dataset.holdout_rows) == ((1, 3), 1)
