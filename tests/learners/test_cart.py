import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from mqsrun.learners.cart import CARTClassifier, ccp_strengths, choose_features
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs.candidates import candidate_queries
from mqsrun.trees.pruning import cut_where
from mqsrun.trees.questions import AtMost, Equals
from tests.learners.paper_splits import learning_and_holdout

# scikit-learn 1.9.1 on the authors' codes, seeds 0 to 199: ranges of accuracy, nodes and height.
RANGES = {
    "bs": ((0.8032, 0.8138), (241, 241), (10, 10)),
    "bcw": ((0.8857, 0.9333), (69, 75), (11, 13)),
    "car": ((0.9730, 0.9769), (163, 163), (14, 14)),
    "derm": ((0.9182, 0.9364), (27, 27), (10, 10)),
    "hv84": ((0.9313, 0.9542), (41, 41), (6, 6)),
    "lymp": ((0.7556, 0.8667), (49, 49), (7, 7)),
    "monk1": ((0.9077, 1.0), (81, 107), (10, 11)),
    "SHS": ((0.3953, 0.5814), (85, 93), (13, 13)),
    "soy-l": ((0.8495, 0.8710), (75, 75), (17, 18)),
    "ttt": ((0.9062, 0.9271), (149, 151), (10, 11)),
    "zoo": ((0.9355, 1.0), (19, 19), (7, 7)),
}


@pytest.mark.parametrize("name", RANGES)
def test_codes_fall_within_the_reference_ranges(name, fetched):
    X, y, *holdout = learning_and_holdout(name)
    for seed in range(5):
        model = CARTClassifier(encoding="codes", random_state=seed).fit(X, y)
        found = (round(model.score(*holdout), 4), model.tree_.n_nodes, model.tree_.height)
        for value, (low, high) in zip(found, RANGES[name], strict=True):
            assert low <= value <= high


@given(
    seed=st.integers(0, 10_000),
    missing=st.sampled_from([0, 0.2]),
    limits=st.sampled_from(
        [
            {},
            {"max_depth": 3},
            {"min_samples_leaf": 4, "min_impurity_decrease": 0.01},
            {"max_leaves": 7},
            {"ccp_alpha": 0.02},
        ]
    ),
)
def test_numbers_give_scikit_learns_own_predictions(seed, missing, limits):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-40, 40, size=(200, 3)) / 4, rng.integers(3, size=60)
    X[rng.random(X.shape) < np.repeat([missing, 0.2], [60, 140])[:, None]] = np.nan
    ours = CARTClassifier(random_state=seed, **limits).fit(X[:60], y)
    limits = {key.replace("leaves", "leaf_nodes"): value for key, value in limits.items()}
    theirs = DecisionTreeClassifier(random_state=seed, **limits).fit(X[:60], y)
    assert ours.tree_.n_nodes == theirs.tree_.node_count
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_one_hot_is_scikit_learn_on_dummy_columns(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(["a", "b", "c", None], size=(200, 4))).add_prefix("x")
    y, dummies = rng.integers(3, size=100), pd.get_dummies(X, dummy_na=True)
    ours = CARTClassifier(random_state=seed).fit(X[:100], y)
    theirs = DecisionTreeClassifier(random_state=seed).fit(dummies[:100], y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(dummies))


@pytest.mark.parametrize(
    "numbers",
    [1.7e9 + np.arange(8), 1e-12 * np.arange(8), 2e307 * np.arange(8), 1 + 2.0**-52 * np.arange(8)],
)
def test_numbers_that_float32_cannot_tell_apart_stay_apart(numbers):
    X, y = numbers[:, None], np.arange(8) % 2
    assert CARTClassifier().fit(X, y).score(X, y) == 1


def test_queries_are_those_of_mqs_with_all_thresholds():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "nominal": rng.choice(["a", "b", None], 50),
            "ordered": pd.Categorical(rng.integers(4, size=50), ordered=True),
            "few": rng.integers(12, size=50),
            "many": np.append(rng.random(49), np.nan),
        }
    )
    sample, _ = to_sample(table, rng.integers(2, size=50))
    expected = {
        query.column if isinstance(query, AtMost) else query
        for query in candidate_queries(sample, "always")
    }
    assert set(choose_features(sample, "queries")[0]) == expected


def test_of_thousands_of_values_the_commonest_get_an_indicator():
    names = [f"n{row}" for row in range(3000)] + ["usual"] * 50
    model = CARTClassifier().fit(pd.DataFrame({"name": names}), [0] * 3000 + [1] * 50)
    assert model.tree_.questions == (Equals(0, 3000), None, None)
    assert model.details_["values_left_out"] == 3001 - 256


@pytest.mark.parametrize("criterion", ["gini", "entropy", "log_loss"])
@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_the_pruning_sequence_is_scikit_learns(criterion, seed):
    rng, shared = np.random.default_rng(seed), {"criterion": criterion, "random_state": seed}
    X, y = rng.integers(20, size=(80, 3)), rng.integers(3, size=80)
    tree = CARTClassifier(**shared).fit(X, y).tree_
    for alpha in rng.uniform(0, 0.03 if criterion == "gini" else 0.08, size=3):
        theirs = DecisionTreeClassifier(**shared, ccp_alpha=alpha).fit(X, y)
        ours = cut_where(tree, ccp_strengths(tree, criterion) <= alpha)
        assert ours.n_nodes == theirs.tree_.node_count


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_cross_validation_cuts_the_noise_and_keeps_the_rule(criterion):
    rng = np.random.default_rng(0)
    X = rng.integers(10, size=(600, 4))
    rule = (X[:, 0] > 3) & (X[:, 1] > 3)
    y = rule ^ (rng.random(600) < 0.1)
    model = CARTClassifier(criterion=criterion, cv=5, random_state=0).fit(X, y)
    assert (model.tree_.n_nodes, model.score(X, rule)) == (5, 1)
    assert CARTClassifier(random_state=0).fit(X, y).tree_.n_nodes > 100


@pytest.mark.parametrize(("max_leaves", "expected"), [(1, 1), (3, 3), (10**30, 8)])
def test_max_leaves_at_its_extremes(max_leaves, expected):
    model = CARTClassifier(max_leaves=max_leaves).fit(np.arange(8)[:, None], np.arange(8) % 2)
    assert model.tree_.n_leaves == expected


@pytest.mark.parametrize("pruning", [{"cv": 4}, {"prune": "cost-complexity"}])
def test_copies_of_a_row_in_one_group_cannot_vouch_for_each_other(pruning):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    X, y = rng.random((100, 2))[groups], (rng.random(100) < 0.25)[groups]
    model = CARTClassifier(random_state=0, **pruning)
    assert model.fit(X, y).tree_.n_leaves > 20
    assert model.fit(X, y, groups=groups).tree_.n_leaves < 5
    assert model.fit(X, y, groups=["one"] * 600).score(X, y) == 1


def test_more_folds_than_rows_leave_one_out():
    model = CARTClassifier(cv=10**30).fit([[0], [1], [5], [6]], list("aabb"))
    assert model.predict([[0], [6]]).tolist() == ["a", "b"]
