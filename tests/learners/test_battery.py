"""What every learner must do. A learner joins these tests by being in the registry."""

import hashlib
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

import mqsrun
from mqsrun.errors import InputError
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.trees.model_file import tree_from_json, tree_to_json
from mqsrun.trees.pruning import NEEDS_TUNE, Pruning
from mqsrun.trees.schema import encode
from mqsrun.trees.text import outline, rules

# scikit-learn's checks fit dozens of tables of random numbers, where no proof is in reach.
QUICK = {"mqs": {"solver": "bitset", "budget": 0.05, "restarts": 1, "iterations_per_query": 20}}

# The tree that each revision grows on `mixed_table`. If one changes, raise the learner's
# `revision`, so that stores do its runs again, and then note the new digest.
GOLDEN = {
    "mqs": (3, "312359f3843c"),
    "mqs-plus": (5, "54a8407a675c"),
    "c45": (1, "051d909fc516"),
    "cart": (1, "bb5a1e32a83b"),
    "evo-tree": (1, "22d083ab20c4"),
    "acdt": (2, "1f1824bd9b7b"),
    "id3": (1, "07cadc2c483b"),
    "chaid": (2, "a7a1fc996b65"),
}


@pytest.fixture(params=METHODS)
def name(request):
    return request.param


@pytest.fixture
def learner(name):
    return learner_class(name)(random_state=0, **QUICK.get(name, {}))


def mixed_table(n_rows=150):
    """Every kind of column, each with gaps, and a class that two of them decide."""
    rng = np.random.RandomState(0)  # its stream is frozen across NumPy's versions
    sizes = ["small", "medium", "large"]
    X = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "NA"], n_rows),
            "size": pd.Categorical(rng.choice(sizes, n_rows), sizes, ordered=True),
            "weight": rng.randint(0, 200, n_rows) / 4,
            "count": pd.array(rng.randint(0, 3, n_rows), dtype="Int64"),
            "flag": pd.array(rng.rand(n_rows) < 0.5, dtype="boolean"),
            "constant": "same",
            "empty": np.nan,
        }
    )
    y = np.where(X["colour"] == "red", "01", np.where(X["weight"] > 25, "1", "1.0"))
    return X.mask(rng.rand(*X.shape) < 0.03), y


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # their y of infinity
def test_it_passes_scikit_learns_checks(learner):
    # A random forest fails this check too: a row and its copies are not sampled alike.
    exempt = {"check_sample_weight_equivalence_on_dense_data": "the teacher samples rows"}
    results = check_estimator(learner, expected_failed_checks=exempt, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    check_dataframe_column_names_consistency(type(learner).__name__, learner)


def test_it_is_public(name):
    assert getattr(mqsrun, METHODS[name].estimator) is learner_class(name)


def test_it_learns_from_a_mixed_table(learner):
    X, y = mixed_table()
    assert learner.fit(X, y).score(X, y) > 0.8
    assert learner.classes_.tolist() == ["01", "1", "1.0"]
    assert learner.feature_importances_[[0, 2]].sum() > 0.5
    json.dumps(learner.details_, allow_nan=False)


def test_its_tree_changes_only_with_its_revision(name, learner):
    text = "\n".join(outline(learner.fit(*mixed_table()).tree_))
    assert (learner.revision, hashlib.sha256(text.encode()).hexdigest()[:12]) == GOLDEN[name]


@pytest.mark.parametrize("name", ["c45", "id3", "chaid"])
@pytest.mark.parametrize("prune", [None, "reduced-error"])
@pytest.mark.parametrize("has_tune", [False, True])
def test_it_knows_whether_its_seed_matters(learner, prune, has_tune):
    X, y = mixed_table()
    tune = np.arange(len(y)) >= 90 if has_tune else None
    trees = {
        tuple(outline(learner.set_params(prune=prune, random_state=seed).fit(X, y, tune).tree_))
        for seed in range(3)
    }
    assert learner.uses_seed(has_tune) == (len(trees) > 1)


def test_booleans_and_zeros_and_ones_stand_for_each_other(learner):
    flags, y = pd.DataFrame({"flag": [False, True] * 20}), ["no", "yes"] * 20
    forms = [flags, flags.astype(int), flags.astype(int).astype("category")]
    for learned in forms:
        learner.fit(learned, y)
        assert [learner.score(new, y) for new in forms] == [1, 1, 1]


def test_a_subclass_may_add_a_parameter():
    class Noted(mqsrun.ID3Classifier):
        def __init__(self, note=""):
            super().__init__()
            self.note = note

    assert Noted("mine").fit([["a"], ["b"]], ["x", "y"]).predict([["b"]]).tolist() == ["y"]


def test_values_never_seen_get_a_class_from_training(learner):
    X, y = mixed_table()
    new = pd.DataFrame(
        [["pink", "huge", -1e9, 7, None, "other", None], [None] * 7], columns=X.columns
    )
    assert set(learner.fit(X, y).predict(new)) <= set(y)
    np.testing.assert_allclose(learner.predict_proba(new).sum(axis=1), 1)


def test_its_tree_survives_json_and_pickle(learner):
    X, y = mixed_table()
    tree = learner.fit(X[:100], y[:100]).tree_
    again = tree_from_json(json.loads(json.dumps(tree_to_json(tree), allow_nan=False)))
    expected = learner.predict_proba(X)
    np.testing.assert_array_equal(
        again.predict_proba(encode(again.schema, X[again.names_used])), expected
    )
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(learner)).predict_proba(X), expected)
    assert list(rules(again)) == list(rules(tree))


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([["a"]], ["x"], "x"),
        ([["a"], ["b"], ["c"]], ["x"] * 3, "x"),
        ([["a", 1.0]] * 9, ["y"] * 8 + ["x"], "y"),
        ([[None]] * 9, ["y"] * 8 + ["x"], "y"),
    ],
    ids=["one row", "one class", "equal rows", "all missing"],
)
def test_it_copes_with_nothing_to_learn(learner, X, y, expected):
    assert learner.fit(X, y).predict(X).tolist() == [expected] * len(y)


def test_a_drawn_tune_part_leaves_every_class_in_train():
    X, y = np.arange(21)[:, None], ["rare", "scarce", "scarce"] + ["common"] * 18
    learner = mqsrun.ID3Classifier(prune="reduced-error")
    for seed in range(30):
        counts = learner.set_params(random_state=seed).fit(X, y).tree_.counts[0]
        assert counts.all()
        assert 12 <= counts.sum() <= 14


def test_a_class_may_be_in_tune_alone(learner):
    X, y = mixed_table()
    assert learner.fit(X, y, tune=y == "1").predict_proba(X).shape == (150, 3)


@pytest.mark.parametrize("method", Pruning.__args__)
def test_every_pruning_method_fits_it(learner, method):
    X, y = mixed_table()
    y[::7] = "1"
    tune = np.arange(len(y)) >= 90
    kept = ~tune if method in NEEDS_TUNE and not learner.steers_by_tune else slice(None)
    whole = learner.set_params(prune=None).fit(X[kept], y[kept], tune=tune[kept]).tree_
    pruned = learner.set_params(prune=method).fit(X, y, tune=tune).tree_
    assert 1 < pruned.n_nodes <= whole.n_nodes
    assert pruned.counts[0].tolist() == pytest.approx(whole.counts[0].tolist())
    assert learner.score(X, y) > 0.55


def test_it_works_in_scikit_learns_tools(learner):
    X, y = mixed_table(90)
    pipeline = make_pipeline(FunctionTransformer(), learner)
    assert cross_val_score(pipeline, X, y, cv=2, error_score="raise").mean() > 0.5
    search = GridSearchCV(learner, {"prune": [None, "pessimistic"]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ > 0.5


def test_bad_input_is_named(learner):
    X, y = mixed_table(20)
    with pytest.raises(InputError, match="tune must be 20 booleans"):
        learner.fit(X, y, tune=[1, 2, 3])
    with pytest.raises(InputError, match="every row needs a class"):
        learner.fit(X, [None, *y[1:]])
    with pytest.raises(InputError, match="parameter 'prune' cannot be 'hard'"):
        learner.set_params(prune="hard").fit(X, y)
