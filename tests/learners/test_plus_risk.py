"""mqs-plus with `objective=probability`."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs_plus import additive, classifier
from mqsrun.learners.mqs_plus.binning import bin_sample, row_numbers
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier
from mqsrun.learners.mqs_plus.risk_teacher import RiskTeacher
from mqsrun.trees.model_file import tree_from_json, tree_to_json
from mqsrun.trees.questions import OneOf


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
    assert teacher_of(X[:, :3], X[:, 0] * X[:, 1] > 0)[0].forest_share >= 0.7
    assert teacher_of(X, X.sum(axis=1) + rng.normal(size=600) > 0)[0].forest_share <= 0.3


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


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_additive_model_is_scikit_learns_ridge_regression(monkeypatch, n_classes):
    monkeypatch.setattr(additive, "TOLERANCE", 1e-12)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(5, size=300), "kind": rng.choice(list("abc"), 300)})
    y = (X["x"] + 2 * (X["kind"] == "b") + rng.integers(4, size=300)) * n_classes // 10
    _, data = bin_sample(to_sample(X, y)[0])
    features = np.hstack([X[["x"]].to_numpy() > np.arange(4), pd.get_dummies(X["kind"])])
    theirs = LogisticRegression(C=1 / additive.RIDGE, tol=1e-9).fit(features, y)
    ours = additive.AdditiveModel.fit(data, row_numbers(300))
    np.testing.assert_allclose(ours.predict(data.bins), theirs.predict_proba(features), atol=1e-3)


def assert_borne_out(tree, X, y):
    for node in np.flatnonzero([not children for children in tree.children]):
        n_rows = int(tree.counts[node].sum())
        assert n_rows >= min(5, len(y) // 2)
        for cases, risk in zip(tree.counts[node], tree.probabilities[node], strict=True):
            low, high = binomtest(int(cases), n_rows).proportion_ci(method="wilson")
            assert risk > 0 and low <= risk <= high + 1e-12
    np.testing.assert_allclose(tree.probabilities.sum(axis=1), 1)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    np.testing.assert_allclose(tree.predict_proba(X).mean(axis=0), shares, atol=0.003)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(4, 400), st.integers(2, 6))
def test_the_rows_bear_out_each_risk_of_each_size(seed, n_rows, n_classes):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((n_rows, 4)) < 0.6, 9, rng.normal(size=(n_rows, 4)))
    slopes = rng.normal(size=(4, n_classes)) * rng.random()
    y = (np.sin(X) @ slopes * 6 + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    trees = risk_tree(query_sets=10).trees_of_sizes(X, y, [2, 16, 5])
    for tree, size in zip(trees, [2, 16, 5], strict=True):
        assert tree.n_leaves <= size
        assert_borne_out(tree, X, y)
    alone = risk_tree(query_sets=10, max_leaves=16).fit(X, y).tree_
    assert alone.questions == trees[1].questions


def test_a_sample_of_a_large_table_finds_a_very_rare_outcome(monkeypatch):
    monkeypatch.setattr(classifier, "TEACHER_ROWS", 1000)
    monkeypatch.setattr(classifier, "ROWS_PER_LEAF", 100)
    X, y, _ = table_of([[1, 0]] * 9 + [[0.98, 0.02]], 40_000)
    tree = risk_tree(max_leaves=4).fit(X, y).tree_
    assert tree.counts[0].tolist() == np.bincount(y).tolist()
    assert tree.predict_proba(X)[X[:, 0] < 9, 1].max() < 1e-3
    assert_borne_out(tree, X, y)


@pytest.mark.parametrize(
    ("shares", "n_rows", "n_leaves"),
    [
        ([[0.7, 0.3]], 1000, 1),
        ([[0.9, 0.1], [0.3, 0.7]], 1000, 2),
        ([[1, 0], [0, 1]], 30, 2),
        ([[0.95, 0.05], [0.2, 0.8], [0.6, 0.4]], 2000, 3),
    ],
)
def test_it_has_no_more_leaves_than_the_truth(shares, n_rows, n_leaves):
    X, y, _ = table_of(shares, n_rows)
    assert risk_tree(max_leaves=16).fit(X, y).tree_.n_leaves == n_leaves


@pytest.mark.slow
@pytest.mark.parametrize(("risk_if_marked", "n_leaves"), [(0.05, 1), (1, 2)])
def test_noise_seldom_fills_the_leaves(risk_if_marked, n_leaves):
    def leaves(seed):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.random(600) < 0.04, rng.normal(size=600)]
        y = rng.random(600) < np.where(X[:, 0], risk_if_marked, 0.05)
        return risk_tree(max_leaves=16).fit(X, y).tree_.n_leaves

    # Two are expected, at one table in 30. More than five have a chance of 1.5%.
    assert sum(leaves(seed) > n_leaves + 2 for seed in range(60)) <= 5


def test_no_subset_splits_rows_of_one_class():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"rate": rng.exponential(size=1000), "state": rng.integers(45, size=1000)})
        X["state"] = pd.Categorical(X.state)
        tree = (
            risk_tree(max_leaves=28).fit(X, np.digitize(X.rate, [0.3, 0.8, 1.5, 2.8, 4, 5])).tree_
        )
        asks_subset = [isinstance(question, OneOf) for question in tree.questions]
        assert (np.count_nonzero(tree.counts[asks_subset], axis=1) > 1).all()
