import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from mqsrun import InputError
from mqsrun.panels import key
from mqsrun.panels.key import identification_key
from mqsrun.trees.schema import encode
from tests.panels import plain_panel as plain
from tests.panels.tables import DIFFERENCE, frame, small_tables


@given(small_tables)
def test_no_sample_is_taken_for_one_that_differs_from_it(table):
    rows, y = table
    X = frame(rows)
    measured = {name for name in X if any(isinstance(cell, float) for cell in X[name])}
    tree = identification_key(X, pd.Series(y), "/", dict.fromkeys(measured, DIFFERENCE))
    pairs = plain.separating(rows, y, DIFFERENCE)
    for row, answer in enumerate(tree.predict(encode(tree.schema, X))):
        alike = {str(y[r]) for pair, c in pairs.items() if row in pair and not c for r in pair}
        assert tree.classes[answer] in {str(y[row]), *alike}


def test_a_specimen_is_found_by_any_state_that_its_class_allows():
    X = pd.DataFrame({"hair": ["1/3", "2", None], "wing": ["x", "x", "y"]})
    tree = identification_key(X, pd.Series(["p", "q", "r"]), "/", {})
    specimens = pd.DataFrame({"hair": ["1", "3", "2", "1", "2"], "wing": [*"xxxyy"]})
    assert [tree.classes[i] for i in tree.predict(encode(tree.schema, specimens))] == [*"ppqrr"]


def test_the_key_is_shallow(monkeypatch):
    X = pd.DataFrame(np.c_[np.eye(8, dtype=int), np.arange(8)[:, None] >> np.arange(3) & 1])
    arguments = X.rename(columns=str), pd.Series(range(8)), None, {}
    assert identification_key(*arguments).height == 3
    monkeypatch.setattr(key, "MAX_NODES", 14)
    with pytest.raises(InputError, match="more than 14 nodes"):
        identification_key(*arguments)
