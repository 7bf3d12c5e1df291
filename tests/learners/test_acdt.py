import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.errors import InputError
from mqsrun.learners import acdt, acdt_kernel
from mqsrun.learners.acdt import ACDTClassifier
from mqsrun.learners.inputs import as_table, to_sample
from mqsrun.trees.questions import AtMost, Equals
from tests.learners.plain_acdt import PlainACDT


def as_test(question):
    return question and (question.column, -np.inf if question.value is None else question.value)


def fit_on_twice(learner, X, y):
    """Let the same rows be both train and tune."""
    return learner.fit(np.vstack([X, X]), np.tile(y, 2), tune=np.repeat([False, True], len(y)))


@given(
    seed=st.integers(0, 1000),
    n_train=st.sampled_from([1, 12, 30, 50]),
    n_tune=st.sampled_from([1, 20, 80]),
    n_values=st.sampled_from([2, 4, 9]),
    n_classes=st.integers(2, 5),
    missing=st.sampled_from([0, 0.2]),
    learner=st.builds(
        ACDTClassifier,
        ants=st.integers(1, 3),
        generations=st.integers(1, 4),
        greediness=st.sampled_from([0.3, 0, 1]),
        heuristic_exponent=st.sampled_from([3, 0, 1.5]),
        pheromone_exponent=st.sampled_from([1, 0, 2]),
        evaporation=st.sampled_from([0.1, 0.6, 1]),
        accuracy_weight=st.sampled_from([1, 0.2]),
        size_weight=st.sampled_from([0.05, 1]),
    ),
)
def test_builds_the_same_tree_as_its_plain_twin(
    seed, n_train, n_tune, n_values, n_classes, missing, learner
):
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(n_train + n_tune, 3))
    y = (X[:, 0] + X[:, 1] // 2 + (rng.random(len(X)) < 0.2)) % n_classes
    sample, _ = to_sample(as_table(np.where(rng.random(X.shape) < missing, np.nan, X)), y)
    rows = list(zip(sample.X.tolist(), sample.y.tolist(), strict=True))

    train, tune = sample.take(slice(n_train)), sample.take(slice(n_train, None))
    tree = learner._grow(train, tune, np.random.default_rng(seed))
    twin = PlainACDT(learner, rows[:n_train], rows[n_train:], np.random.default_rng(seed))
    quality, root = twin.run()
    assert list(map(as_test, tree.questions)) == [node.test for node in root.preorder()]
    assert tree.labels.tolist() == [node.label for node in root.preorder()]
    assert learner.details_ == {"quality": quality}


def test_the_quality_is_that_of_the_tree_returned():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    y = (X[:, 0] + X[:, 1] > rng.normal(size=len(X))).astype(int)
    X[rng.random(X.shape) < 0.1] = np.nan
    tune = np.arange(len(X)) % 2 == 0
    fitted = ACDTClassifier(generations=2, random_state=0).fit(X, y, tune=tune)
    expected = fitted.score(X[tune], y[tune]) + 0.05 / (fitted.tree_.n_leaves - 1)
    assert fitted.details_["quality"] == pytest.approx(expected)


@pytest.mark.parametrize(("most", "threshold"), [(99, 30), (9, 29), (3, 24), (1, 49)])
def test_a_column_of_many_values_is_cut_at_quantiles(most, threshold):
    X = np.arange(100)[:, None]
    learner = ACDTClassifier(greediness=1, max_thresholds=most)
    assert fit_on_twice(learner, X, X[:, 0] > 30).tree_.questions[0] == AtMost(0, threshold)


def test_being_missing_can_be_the_test():
    X = np.array([[np.nan], [0], [1]])
    tree = fit_on_twice(ACDTClassifier(random_state=0), X, [1, 0, 0]).tree_
    assert tree.questions == (Equals(0, None), None, None)


def test_a_test_that_changes_no_class_share_is_never_made():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert fit_on_twice(ACDTClassifier(random_state=0), X, [0, 1, 1, 0]).tree_.n_nodes == 1


def test_train_stands_in_for_an_empty_tune_part():
    fitted = ACDTClassifier(random_state=0).fit([[0], [1]], ["a", "b"])
    assert fitted.details_ == {"quality": 1.05}


@pytest.mark.parametrize(
    ("module", "size", "small"),
    [
        (acdt, "_CELLS_PER_CALL", 1),
        (acdt_kernel, "_CACHED_PATHS", 1),
        (acdt_kernel, "_CACHED_CANDIDATES", 0),
        (acdt_kernel, "_CACHED_CANDIDATES", 100),
    ],
)
def test_the_sizes_of_calls_and_of_the_cache_change_nothing(module, size, small, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(300, 4))
    y = (X[:, 0] + X[:, 1] + (rng.random(300) < 0.2)) % 3
    usual = ACDTClassifier(random_state=0).fit(X, y)
    monkeypatch.setattr(module, size, small)
    cramped = ACDTClassifier(random_state=0).fit(X, y)
    assert (cramped.tree_.questions, cramped.details_) == (usual.tree_.questions, usual.details_)


@pytest.mark.parametrize("name", ["ants", "generations"])
def test_refuses_a_colony_that_would_never_finish(name):
    with pytest.raises(InputError, match=f"{name}.* 100000"):
        ACDTClassifier(**{name: 10**9}).fit([[0], [1]], [0, 1])
