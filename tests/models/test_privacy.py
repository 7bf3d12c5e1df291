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
from mqsrun.errors import InputError
from mqsrun.study.results import load_tree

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
    with warnings.catch_warnings(action="error"):  # it cannot tell what it never saw
        assert (load_model(path).predict_proba(new) == expected).all()
    assert export_rules(load_model(path)) == export_rules(model)


def test_a_tree_that_asks_nothing(mqsrun, path):
    save_model(CARTClassifier().fit(X[:3], Y[:3]), path)
    assert load_model(path).predict(X).tolist() == ["no"] * 20
    assert mqsrun("predict", path, "t.csv").stdout.count(",no\n") == 20


def test_sql_is_still_refused_beside_a_name_in_another_case(path):
    save_model(CARTClassifier().fit(X.rename(columns={"street": "Age"}), Y), path)
    assert "Row" not in path.read_text()
    with pytest.raises(InputError, match="only in letter case"):
        export_sql(load_model(path))
