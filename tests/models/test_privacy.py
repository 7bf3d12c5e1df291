"""What is saved holds only the columns that the tree asks about."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mqsrun import (
    CARTClassifier,
    MQSClassifier,
    MQSPlusClassifier,
    export_python,
    export_rules,
    export_sql,
    load_model,
    run_study,
    save_model,
)
from mqsrun.errors import InputError, InputWarning
from mqsrun.study.results import load_tree
from mqsrun.trees.python import python
from mqsrun.trees.questions import Equals
from mqsrun.trees.schema import Column
from mqsrun.trees.sql import sql
from tests.models.test_exports import in_python, in_sqlite
from tests.trees.test_showing import tree_of

X = pd.DataFrame({"street": ["Elm Row", "Oak Row"] * 10, "age": np.repeat([21, 34, 47, 58, 72], 4)})
Y = pd.Series(np.where(X.age > 50, "yes", "no"), name="ill")


@pytest.fixture
def path(mqsrun):
    X.assign(ill=Y).to_csv("t.csv", index=False)
    return Path("m.json")


def is_private(text):
    return "age" in text and not any(word in text for word in ("street", "Row"))


def test_a_model_file(mqsrun, path):
    options = "--method", "cart", "--rename", "street", "Elm Row", "Ash Row"
    mqsrun("fit", "t.csv", *options, "--out", path)
    assert is_private(path.read_text())
    assert "(20 of 20 rows)" in mqsrun("predict", path, "t.csv").stderr


def test_queries_that_the_tree_does_not_use(path):
    queries = [("street", "Elm Row"), ("age", "<=", 50)]
    model = MQSClassifier(queries=queries, check_minimum=False, prune="error-based", random_state=0)
    assert model.fit(X, X.age > 50, tune=np.arange(20) % 7 == 0).tree_.names_used == ["age"]
    save_model(model, path)
    assert is_private(path.read_text())
    assert json.loads(path.read_text())["details"]["queries"] == ["age <= 50"]


@pytest.mark.slow
def test_the_tree_of_a_study(path):
    Path("s.yaml").write_text("datasets: [t.csv]\nmethods: [cart]\nseeds: 1\n")
    tree = load_tree(run_study("s.yaml", jobs=1).folder, "t", "cart", 0)
    assert [column.name for column in tree.schema] == ["age"]


def test_a_loaded_model_still_takes_the_arrays_of_its_fit(path):
    save_model(CARTClassifier().fit(X.to_numpy(), Y), path)
    loaded = load_model(path)
    assert (loaded.feature_names_in_.tolist(), loaded.feature_importances_.tolist()) == (
        ["x1"],
        [1],
    )
    assert loaded.score(X.to_numpy(), Y) == loaded.score(X[["age"]].to_numpy(), Y) == 1


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
@pytest.mark.parametrize("learner", [CARTClassifier, MQSClassifier, MQSPlusClassifier])
def test_of_many_values_only_those_in_questions(path, learner):
    names = [f"Name {number:02}" for number in range(60)]
    table = pd.DataFrame({"name": [*names * 6, "NAME 59"]})
    model = learner(random_state=0).fit(table, table.name.isin(names[:3]))
    save_model(model, path)
    for text in path.read_text(), export_sql(model), export_python(model):
        assert [name for name in names if name.lower() in text.lower()] == names[:3]
    new = pd.DataFrame({"name": [*names, "name 01", "Nobody", None]})
    expected = model.predict_proba(new)
    with pytest.warns(InputWarning, match="never saw"):
        assert (load_model(path).predict_proba(new) == expected).all()
    assert export_rules(load_model(path)) == export_rules(model)


@pytest.mark.parametrize("learner", [CARTClassifier, MQSClassifier, MQSPlusClassifier])
@pytest.mark.parametrize("count", [3, 27])
def test_files_and_exports_name_only_the_values_that_matter_however_few(path, learner, count):
    names = [f"p{number:02}@x.org" for number in range(count)]
    table = pd.DataFrame({"mail": names * 20})
    save_model(learner(random_state=0).fit(table, table.mail == names[1]), path)
    model = load_model(path)
    for text in path.read_text(), export_sql(model), export_python(model):
        assert [name for name in names if name in text.lower()] == [names[1]]
    with warnings.catch_warnings(action="error"):
        model.predict(pd.DataFrame({"mail": [*names, names[0].upper()]}))
    with pytest.warns(
        InputWarning, match="in 1 row, values that the model never saw: 'new@x.org'$"
    ):
        model.predict(pd.DataFrame({"mail": [names[0], "new@x.org"]}))


@pytest.mark.parametrize(
    ("values", "others"),
    [
        (("Van Dyke", "Vandyke", "VAN DYKE", "Smith"), ["smith", "Jones"]),
        (("never", "smoker", "former"), ["NEVER"]),  # one is the column's name
        (("n", "yes"), ["no", "Y", "false"]),
        (("yes", "no", "maybe"), ["YES", "y", "true", "1"]),
        (("Aa", "aa", "unknown"), ["AA"]),
        (("100", "100.0", "0100", "250"), ["250.0", "7"]),
        (("100", "250", "none"), ["100.0", "nan"]),
    ],
)
def test_the_values_that_are_left_out_change_no_answer(values, others):
    column, cells = Column("smoker", "nominal", values), [*values, *others, None]
    codes = column.encode(pd.Series(cells))[:, None]
    for value in None, *range(len(values)):
        tree = tree_of((Equals(0, value), [1, 0, 0], [0, 1, 0]), (column,))
        expected = [tree.classes[index] for index in tree.predict(codes)]
        assert in_sqlite(pd.DataFrame({"smoker": cells}), "\n".join(sql(tree))) == expected
        assert in_python([{"smoker": cell} for cell in cells], "\n".join(python(tree))) == expected


def test_a_tree_that_asks_nothing(mqsrun, path):
    save_model(CARTClassifier().fit(X[:3], Y[:3]), path)
    assert load_model(path).predict(X).tolist() == ["no"] * 20
    assert mqsrun("predict", path, "t.csv").stdout.count(",no\n") == 20


def test_sql_is_still_refused_beside_a_name_in_another_case(path):
    save_model(CARTClassifier().fit(X.rename(columns={"street": "Age"}), Y), path)
    assert "Row" not in path.read_text()
    with pytest.raises(InputError, match="only in letter case"):
        export_sql(load_model(path))
