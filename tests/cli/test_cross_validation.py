import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict, cross_validate

from mqsrun import ID3Classifier, load_dataset
from mqsrun.evaluation.splitters import KFold
from mqsrun.models.validation import Validation

CART = "--method", "cart", "--out", "m.json"


def fitted(mqsrun, *options):
    return json.loads(mqsrun("fit", *options, "--json").stdout)


def write_classes(labels):
    Path("t.csv").write_text("x,class\n" + "".join(f"{n},{c}\n" for n, c in enumerate(labels)))


def test_the_scores_are_scikit_learns_on_the_same_folds(mqsrun):
    options = "--method", "id3", "--set", "max_depth=2", "--cv", 4, "--seed", 7, "--out", "m.json"
    cv = fitted(mqsrun, "car", *options)["cv"]
    car, learner = load_dataset("car"), ID3Classifier(max_depth=2)
    X, y = car.X, car.y.to_numpy(object)
    folds = [(one.learning, one.holdout) for one in KFold(4, stratify=True).split(y, None, 7)]
    scoring = {"accuracy": "accuracy", "roc_auc": "roc_auc_ovr"}
    theirs = cross_validate(learner, X, y, cv=folds, scoring=scoring)
    for name in scoring:
        assert cv[name] == pytest.approx(theirs[f"test_{name}"].mean())
        assert cv[f"{name}_se"] == pytest.approx(theirs[f"test_{name}"].std(ddof=1) / 2)
    classes = sorted(set(y))
    matrix = [[cv["confusion"][true].get(said, 0) for said in classes] for true in classes]
    assert matrix == confusion_matrix(y, cross_val_predict(learner, X, y, cv=folds)).tolist()
    shares = np.array([384, 69, 1210, 65]) / 1728
    expected = {"accuracy": shares[2], "roc_auc": 0.5, "brier": 1 - shares @ shares}
    assert cv["baseline"] == pytest.approx({"class": "unacc", **expected}, abs=1e-4)


def test_the_saved_tree_is_that_of_a_plain_fit_at_the_chosen_size(mqsrun):
    write_classes("a" * 30 + "b" * 30 + "a" * 30)
    result = fitted(mqsrun, "t.csv", *CART, "--sizes", "8, 2,3", "--sizes", "1,2")
    assert [size["max_leaves"] for size in result["sizes"]] == [1, 2, 3, 8]
    assert (result["cv"]["max_leaves"], result["cv"]["folds"]) == (3, 5)
    saved = Path("m.json").read_bytes()
    mqsrun("fit", "t.csv", *CART, "--set", "max_leaves=3")
    assert Path("m.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("objective", "means", "chosen"),
    [("accuracy", [0.70, 0.79, 0.80, 0.75], 1), ("brier", [0.20, 0.13, 0.11, 0.10], 2)],
)
def test_the_rule_takes_the_standard_error_of_the_best(objective, means, chosen):
    errors = [0.5, 0.001, 0.02, 0.02]
    tried = [
        {objective: mean, f"{objective}_se": error}
        for mean, error in zip(means, errors, strict=True)
    ]
    assert Validation("", {}, tried, objective).chosen is tried[chosen]


@pytest.mark.parametrize(
    ("labels", "options", "has_auc"),
    [
        ("ab", ["--sizes", "1,2"], False),
        ("aaabbb", ["--cv", 6], False),
        ("a" * 20 + "b", ["--cv", 5], True),
        ("a" * 9 + "b" * 9 + "c", ["--cv", 3, "--set", "class_weight={c: 5}"], True),
        ([f"c{n // 2}" for n in range(60)], ["--cv", 3], True),
    ],
    ids=["two rows", "leave one out", "a class of one row", "with a weight", "many classes"],
)
def test_every_row_of_an_awkward_table_is_scored_once(mqsrun, labels, options, has_auc):
    write_classes(labels)
    cv = fitted(mqsrun, "t.csv", *CART, *options)["cv"]
    assert {name: sum(row.values()) for name, row in cv["confusion"].items()} == Counter(labels)
    right = sum(row.get(name, 0) for name, row in cv["confusion"].items())
    assert cv["accuracy"] == pytest.approx(right / len(labels))
    text = mqsrun("fit", "t.csv", *CART, *options).stdout
    assert (cv["roc_auc"] is not None) == ("no ROC AUC" not in text) == has_auc
    assert ("commonest mistakes" in text) == (len(set(labels)) > 12)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cv", 1], "not in the range"),
        (["--cv", 102], "101 rows cannot be split into 102 folds"),
        (["--sizes", "2,x"], "not a valid integer"),
        (["--sizes", ","], "not a valid integer"),
        (["--sizes", "0"], "not in the range"),
        (["--method", "mqs", "--sizes", "2,4"], "set --method to mqs-plus or cart"),
        (["--set", "query_set=minimum"], "set --method to mqs"),
        (["--positive", "8"], "unknown class '8'"),
        (["--sizes", "2", "--set", "max_leaves=8"], "leave out --set max_leaves"),
    ],
)
def test_a_mistake_is_named(mqsrun, options, cause):
    assert cause in mqsrun("fit", "zoo", "--out", "m.json", *options, code=2).stderr
    assert not Path("m.json").exists()


NESTED = """
from sklearn.pipeline import Pipeline
from mqsrun import CARTClassifier

def piped(depth=3):
    return Pipeline([("tree", CARTClassifier(max_depth=depth))])
"""


def test_a_nested_estimator_gets_the_seed_and_its_parameters(mqsrun):
    Path("nested.py").write_text(NESTED)
    options = "--set", "tree__max_leaves=2", "--set", "depth=none", "--seed", 9, "--cv", 2
    result = fitted(mqsrun, "zoo", "--method", "nested:piped", *options, "--out", "m.json")
    params = json.loads(Path("m.json").read_bytes())["params"]
    assert (params["random_state"], params["max_depth"], result["cv"]["leaves"]) == (9, None, 2)
