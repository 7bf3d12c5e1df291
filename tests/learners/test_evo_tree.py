import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.errors import InputError
from mqsrun.learners import evo_tree
from mqsrun.learners.evo_tree import EvoTreeClassifier
from mqsrun.learners.inputs import as_table, to_sample
from tests.learners.plain_evo_tree import PlainEvoTree


def random_table(seed, n_rows, n_values, n_classes, missing):
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(n_rows, 3)) / 2 - 1
    y = (2 * X[:, 0] + (rng.random(n_rows) < 0.3)).astype(int) % n_classes
    return np.where(rng.random(X.shape) < missing, np.nan, X), y


def nested(tree, node=0):
    if (question := tree.questions[node]) is None:
        return tree.labels[node]
    at_most, above = tree.children[node]
    return question.column, question.value, nested(tree, above), nested(tree, at_most)


@given(
    seed=st.integers(0, 1000),
    n_rows=st.sampled_from([1, 7, 63, 64, 65, 150]),
    n_values=st.sampled_from([1, 2, 5, 200]),
    n_classes=st.integers(1, 5),
    missing=st.sampled_from([0, 0.2, 0.9]),
    learner=st.builds(
        EvoTreeClassifier,
        population=st.integers(1, 30),
        parents=st.sampled_from([2, 8]),
        tournament=st.integers(1, 4),
        mutation=st.sampled_from([0, 0.3, 1]),
        height_penalty=st.sampled_from([0, 0.002]),
        generations=st.integers(1, 25),
        patience=st.integers(1, 12),
        tolerance=st.sampled_from([0, 0.001, 0.05]),
        split_probability=st.sampled_from([0.3, 0.5]),
        initial_levels=st.integers(1, 8),
    ),
)
def test_breeds_the_same_tree_as_its_plain_twin(
    seed, n_rows, n_values, n_classes, missing, learner
):
    X, y = random_table(seed, n_rows, n_values, n_classes, missing)
    train, _ = to_sample(as_table(X), y)
    tree = learner._grow(train, train.take(slice(0)), np.random.default_rng(seed))
    twin = PlainEvoTree(learner, X.tolist(), train.y.tolist(), np.random.default_rng(seed))
    fitness, expected, generations = twin.run()
    assert nested(tree) == expected
    assert learner.details_ == {"generations": generations, "fitness": fitness}


@pytest.mark.parametrize("seed", range(3))
def test_the_fitness_is_that_of_the_tree_returned(seed):
    X, y = random_table(seed, 1000, 300, 3, missing=0.1)
    fitted = EvoTreeClassifier(random_state=seed).fit(X, y)
    errors = 1 - fitted.score(X, y)
    levels = fitted.tree_.height + 1
    assert fitted.details_["fitness"] == pytest.approx(errors + 0.025 * levels / 15)


def test_a_threshold_on_categories_is_one_of_their_codes():
    table, y = pd.DataFrame({"grade": ["a", "b", "c", None]}), [0, 1, 2, 0]
    fitted = EvoTreeClassifier(random_state=0).fit(table, y)
    assert fitted.predict(table).tolist() == y
    assert {question.value for question in fitted.tree_.questions if question} == {0, 1}


@pytest.mark.parametrize(
    ("size", "small"), [("_WORK_PER_CALL", 700), ("_FIRST_POOL_SIZE", 1), ("_MAX_CACHED_WORDS", 2)]
)
def test_the_sizes_of_calls_and_buffers_change_nothing(size, small, monkeypatch):
    X, y = random_table(0, 100, 5, 3, missing=0)
    whole = EvoTreeClassifier(random_state=0).fit(X, y)
    monkeypatch.setattr(evo_tree, size, small)
    pieces = EvoTreeClassifier(random_state=0).fit(X, y)
    assert (nested(pieces.tree_), pieces.details_) == (nested(whole.tree_), whole.details_)


def test_values_whose_range_overflows_can_be_split():
    X, y = [[-1.7e308], [1.7e308]], [0, 1]
    assert EvoTreeClassifier(random_state=0).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("parents", 5),
        ("split_probability", 0.6),
        ("initial_levels", 10**6),
        ("population", 10**9),
        ("parents", 10**9),
        ("tournament", 10**9),
    ],
)
def test_refuses_settings_that_cannot_work(name, value):
    with pytest.raises(InputError, match=name):
        EvoTreeClassifier(**{name: value}).fit([[0], [1]], [0, 1])
