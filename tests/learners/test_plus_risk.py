"""mqs-plus with `objective=probability`."""

import json

import numpy as np
import pandas as pd
import pytest

from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs_plus.binning import bin_sample
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier
from mqsrun.learners.mqs_plus.risk_teacher import RiskTeacher
from mqsrun.trees.model_file import tree_from_json, tree_to_json


def risk_tree(**params):
    return MQSPlusClassifier(**{"objective": "probability", "random_state": 0} | params)


def table_of(shares, n_rows):
    """Rows whose first column picks a line of class shares, and the shares of each row."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(len(shares), size=n_rows), rng.random((n_rows, 3))])
    truth = np.array(shares)[X[:, 0].astype(int)]
    return X, (truth.cumsum(axis=1) > rng.random((n_rows, 1))).argmax(axis=1), truth


def teacher_of(X, y):
    _, data = bin_sample(to_sample(pd.DataFrame(X), y)[0])
    return RiskTeacher.fit(data, np.arange(len(y)), 30, np.random.default_rng(0)), data


@pytest.mark.parametrize(
    "shares",
    [[[0.97, 0.03], [0.7, 0.3]], [[0.6, 0.25, 0.1, 0.05], [0.6, 0.05, 0.1, 0.25]]],
    ids=["two classes", "four classes"],
)
def test_it_makes_a_split_that_only_changes_the_risk(shares):
    X, y, truth = table_of(shares, 3000)
    assert risk_tree(objective="accuracy", max_leaves=2).fit(X, y).tree_.n_leaves == 1
    model = risk_tree(max_leaves=2).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), truth, atol=0.03)

    saved = tree_from_json(json.loads(json.dumps(tree_to_json(model.tree_))))
    assert saved.is_risk
    np.testing.assert_array_equal(saved.predict_proba(X), model.predict_proba(X))


def test_class_weights_and_sample_weights_move_the_risk_alike():
    X, y, _ = table_of([[0.9, 0.1]], 1000)
    expected = 4 * y.sum() / (4 * y.sum() + (1 - y).sum())
    for model in (
        risk_tree(max_leaves=1, class_weight={1: 4}).fit(X, y),
        risk_tree(max_leaves=1).fit(X, y, sample_weight=1 + 3 * y),
    ):
        assert model.predict_proba(X)[0, 1] == pytest.approx(expected, abs=0.02)


def test_the_teacher_trusts_the_model_that_suits_the_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 12))
    assert teacher_of(X[:, :3], X[:, 0] * X[:, 1] > 0)[0].forest_share > 0.7
    assert teacher_of(X, X.sum(axis=1) + rng.normal(size=600) > 0)[0].forest_share < 0.3


def test_two_classes_of_a_label_give_every_class_its_probability_on_average():
    teacher, data = teacher_of(*table_of([[0.4, 0.3, 0.2, 0.1]], 300)[:2])
    bins = data.bins[:, :1].repeat(20_000, axis=1)
    vote = teacher.label(bins, np.random.default_rng(0))
    means = np.bincount(vote.classes.ravel(), vote.weights.ravel()) / 20_000
    np.testing.assert_allclose(means, teacher.predict(bins)[0], atol=0.01)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([["a"]], ["x"]),
        ([["a"], ["b"]], ["x", "y"]),
        ([["a"], ["b"], ["c"]], ["x"] * 3),
        ([[None, 1.0]] * 9, ["x"] * 8 + ["y"]),
        ([[number] for number in range(30)], list(map(str, range(30)))),
    ],
    ids=["one row", "two rows", "one class", "nothing known", "a class for each row"],
)
@pytest.mark.parametrize("blends", [0, 1])
def test_it_copes_with_little_to_learn(X, y, blends):
    probabilities = risk_tree(max_leaves=4, blends=blends, query_sets=5).fit(X, y).predict_proba(X)
    assert probabilities.min() > 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
