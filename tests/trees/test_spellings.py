"""In a DataFrame, as in a file, the spellings of one value are one category."""

import pandas as pd
import pytest

from mqsrun import ID3Classifier
from mqsrun.trees.schema import Column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Male", "female", "female", " Female", "MALE", "Male"], ("Male", "female")),
        (["yes", "Y", "yes", "no"], ("no", "yes")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (pd.Categorical(["Male", "male"]), ("Male", "male")),
    ],
)
def test_the_values_that_are_learned(cells, values):
    column, codes = Column.learn("x", pd.Series(cells))
    assert (column.values, set(codes)) == (values, set(range(len(values))))


@pytest.mark.parametrize(
    ("learned", "new"),
    [
        (["female", "male"], ["Female", " MALE"]),
        (pd.Categorical(["no", "yes"]), [False, True]),
        ([False, True], ["No", "y"]),
        ([None, "yes"], [None, True]),
        (["Ja", "Nein"], ["JA", "NEIN"]),
        (["AA", "EV"], ["aa", "ev"]),
    ],
)
def test_new_rows_may_spell_them_in_another_way(learned, new):
    model = ID3Classifier().fit(pd.DataFrame({"x": learned}), ["a", "b"])
    assert model.predict(pd.DataFrame({"x": new})).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "learned", [("AA", "Aa"), ("AA", "AB", "BB"), ("Aa", "Bb"), ("AA", "x", "X")]
)
def test_letter_case_counts_where_the_column_shows_it(learned):
    assert Column("x", "nominal", learned).codes_of_texts(["aa"]) == [float("inf")]
