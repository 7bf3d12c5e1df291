from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, recall_score
from sklearn.tree import DecisionTreeClassifier

from mqsrun.errors import InputError
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs_plus import augmentation, classifier, kernels, teacher
from mqsrun.learners.mqs_plus.binning import MAX_BINS, RARE, bin_sample, thinned
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier
from mqsrun.learners.mqs_plus.teacher import Teacher
from mqsrun.trees.questions import NO, YES, AtMost, Equals, OneOf


def fit(X, y, **params):
    return MQSPlusClassifier(random_state=0, **params).fit(X, y)


def diagonal(n_rows):
    X = np.random.default_rng(0).random((n_rows, 2))
    return X, X[:, 0] > X[:, 1]


def test_many_numbers_share_bins_and_rare_categories_share_one():
    X = pd.DataFrame({"number": np.arange(1000) / 7, "name": np.arange(1000).clip(max=900)})
    sample, _ = to_sample(X.astype({"name": str}), np.zeros(1000))
    columns, data = bin_sample(sample)
    assert set(np.bincount(data.bins[0])[1:]) == {3, 4}
    assert np.sum(data.bins[1] == RARE) == 901 - MAX_BINS
    assert data.bins[1, -1] != RARE
    answers = columns[0].query(np.arange(101), sample.X[:, 0]).branch(sample.X[:, 0]) == YES
    assert answers.tolist() == (data.bins[0] <= 100).tolist()


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [(0.1, 0.2, 0.15), (1.0, np.nextafter(1, 2), 1.0), (1e308, 1.6e308, 1.3e308)],
)
def test_a_threshold_lies_between_its_neighbours(below, above, threshold):
    assert fit([[below], [above]] * 5, [0, 1] * 5).tree_.questions[0] == AtMost(0, threshold)


@pytest.mark.parametrize("n_low", [5, 25])
def test_a_first_missing_cell_goes_with_most_rows(n_low):
    y = np.arange(30) < n_low
    assert fit(np.arange(30.0)[:, None], y).predict([[np.nan]]).tolist() == [n_low > 15]


def leaf(label):
    tree = np.zeros((1, kernels.N_FIELDS), dtype=np.int64)
    tree[0, [kernels.COLUMN, kernels.LABEL]] = kernels.LEAF, label
    return tree


def test_the_vote_gives_the_two_heaviest_classes(monkeypatch):
    monkeypatch.setattr(teacher, "MAX_VOTES", 6)  # two rows at once
    voters = Teacher([leaf(label) for label in (0, 0, 0, 1, 2)], None, np.array([1.0, 2.0, 5.0]))
    vote = voters.vote(np.ones((1, 3), dtype=np.uint8))
    assert vote.classes.tolist() == [[2] * 3, [0] * 3]
    np.testing.assert_allclose(vote.weights, [[1] * 3, [0.6] * 3])


def test_out_of_bag_errors_tell_noise_from_signal_and_respect_groups():
    rng = np.random.default_rng(0)
    X, noise = rng.random((100, 3)).repeat(4, axis=0), rng.integers(2, size=100).repeat(4)

    def error_rate(y, groups):
        _, data = bin_sample(to_sample(pd.DataFrame(X), y)[0])
        return Teacher.fit(data, groups, np.ones(2), 30, rng).out_of_bag_errors(data) / 400

    copies = np.arange(400) // 4
    assert error_rate(X[:, 0] > 0.5, copies) < 0.1
    assert error_rate(noise, copies) > 0.35
    assert error_rate(noise, np.arange(400)) < 0.05  # each row's copies give its class away


def test_a_blend_mixes_two_rows_of_one_class():
    y = np.arange(240) % 3
    X = pd.DataFrame(np.tile(np.char.zfill(np.arange(240).astype(str), 3), (30, 1)).T)
    _, data = bin_sample(to_sample(X, y)[0])
    sources = augmentation.blend(data, y[None], 480, np.random.default_rng(0))[0].T - 1
    assert {len(set(y[rows])) for rows in sources} == {1}
    assert max(len(set(rows)) for rows in sources) == 2
    assert set(sources.ravel()) == set(range(240))


def test_blends_take_the_lines_of_circles_in_turn():
    X = pd.DataFrame(np.tile(np.char.zfill(np.arange(100).astype(str), 2), (30, 1)).T)
    _, data = bin_sample(to_sample(X, np.zeros(100))[0])
    circles = np.array([np.arange(100) // 10, np.arange(100) % 10])
    blends, parents = augmentation.blend(data, circles, 400, np.random.default_rng(0))
    for line, half in zip(circles, (slice(200), slice(200, None)), strict=True):
        assert (line[blends[:, half] - 1] == line[parents[half]]).all()
        assert (blends[:, half] - 1 != parents[half]).any()


def test_blends_keep_the_spike_of_a_column():
    rng = np.random.default_rng(0)
    days = np.where(rng.random(4000) < 0.95, 999, rng.integers(25, size=4000))
    X = pd.DataFrame({"days": days, "age": rng.random(4000)})
    _, data = bin_sample(to_sample(X, np.zeros(4000))[0])
    blends, parents = augmentation.blend(data, np.arange(4000)[None], 40_000, rng)
    assert np.mean(blends[0] == data.bins[0].max()) == pytest.approx(
        np.mean(days == 999), abs=0.003
    )
    assert np.mean(blends[1] != data.bins[1, parents]) > 0.8


def test_a_sample_keeps_every_row_of_a_rare_class_and_each_class_its_weight():
    y = np.repeat([0, 1, 2], [90_000, 9_000, 30])
    rows, factors = thinned(y, 3000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(y[rows]), [1485, 1485, 30], rtol=0.1)
    np.testing.assert_allclose(np.bincount(y[rows], factors), np.bincount(y))


def test_it_finds_an_interaction_that_no_single_query_shows():
    X = np.random.default_rng(0).permutation(list(product((0, 1), repeat=9)))
    y = X[:, 4] ^ X[:, 7]
    model = fit(X[:200], y[:200])
    assert (model.score(X, y), model.tree_.n_nodes) == (1, 7)


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaves": 4}])
def test_it_searches_within_its_limit_where_greedy_growth_is_misled(limit):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 5))
    y = X[:, 0] ^ X[:, 1]
    X[:, 2] = y ^ (rng.random(600) < 0.2)
    assert DecisionTreeClassifier(max_depth=2).fit(X, y).score(X, y) < 0.9
    assert fit(X, y, **limit).score(X, y) == 1


@pytest.mark.parametrize("max_leaves", [1, 2, 7])
def test_it_uses_the_leaves_that_it_may(max_leaves):
    assert fit(*diagonal(400), max_leaves=max_leaves).tree_.n_leaves == max_leaves


def test_it_sees_through_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(1000, 8))
    truth = (X[:, 0] == 0) | (X[:, 1] == 2)
    model = fit(X, truth ^ (rng.random(1000) < 0.15))
    assert model.score(X, truth) > 0.99
    assert model.tree_.n_nodes < 12


@pytest.mark.slow
def test_it_finds_the_one_useful_column_among_thousands():
    X = np.random.default_rng(0).random((80, 2000))
    assert fit(X, X[:, 1234] > 0.5).tree_.columns_used == [1234]


def test_it_finds_a_frequent_value_among_thousands_of_categories():
    rng = np.random.default_rng(0)
    shops = np.where(rng.random(8000) < 0.1, 4321, rng.integers(5000, size=8000)).astype(str)
    tree = fit(pd.DataFrame({"shop": shops}), shops == "4321", query_sets=5).tree_
    assert tree.questions == (Equals(0, tree.schema[0].code_of("4321")), None, None)


def test_rows_that_no_teacher_or_blend_has_seen_still_count(monkeypatch):
    monkeypatch.setattr(classifier, "TEACHER_ROWS", 20)
    monkeypatch.setattr(augmentation, "MAX_ROWS", 20)
    X = np.random.default_rng(0).integers(8, size=(5000, 2))
    y = X[:, 0] > X[:, 1]
    model = fit(X, y, leaf_penalty=0.1)
    assert model.score(X, y) == 1
    assert model.tree_.counts[0].tolist() == np.bincount(y).tolist()


def test_class_weights_trade_accuracy_for_the_recall_of_a_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.06
    X = rng.normal(size=(3000, 2)) + 1.2 * y[:, None]
    recalls = [
        recall_score(y[1000:], fit(X[:1000], y[:1000], class_weight=weight).predict(X[1000:]))
        for weight in (None, "balanced")
    ]
    assert recalls[0] < 0.4 < 0.6 < recalls[1]


def test_probabilities_are_never_zero_and_agree_with_predict():
    X, y = diagonal(1200)
    y = y + 2 * (X[:, 0] > 0.8)
    model = fit(X[:200], y[:200])
    probabilities = model.predict_proba(X[200:])
    assert probabilities.min() > 0
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == model.predict(X[200:]).tolist()
    assert log_loss(y[200:], probabilities) < 0.35


@pytest.mark.parametrize("blends", [0, 8])
def test_a_higher_penalty_gives_a_smaller_tree(blends):
    models = [fit(*diagonal(200), blends=blends, leaf_penalty=p) for p in (0, 8, 1e300)]
    full, small, stump = (model.tree_.n_nodes for model in models)
    assert full > small > stump == 1


@pytest.mark.parametrize(
    "params",
    [
        {"query_sets": 0},
        {"blends": 10**6},
        {"leaf_penalty": -1},
        {"max_leaves": 0},
        {"max_depth": 0},
        {"min_samples_leaf": 0},
        {"objective": "auc"},
    ],
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(InputError, match=next(iter(params))):
        fit([[0], [1]], [0, 1], **params)


@pytest.mark.parametrize(
    ("n_rows", "max_leaves", "expected"),
    [(50, 99, 8000), (1599, 16, 8 * 1599), (1600, 16, 0), (30_000, 999, 80_000)],
)
def test_the_number_of_blends(n_rows, max_leaves, expected):
    _, data = bin_sample(to_sample(pd.DataFrame({"x": range(n_rows)}), np.zeros(n_rows))[0])
    assert augmentation.count_blends(data, 8, max_leaves) == expected


def test_a_class_much_rarer_than_a_bin_is_found():
    X = np.random.default_rng(0).normal(size=(30_000, 1))
    y = X[:, 0] > np.sort(X[:, 0])[-21]
    assert fit(X, y, query_sets=5, blends=1).score(X, y) == 1


def cars():
    rng = np.random.RandomState(0)  # its stream is frozen across NumPy's versions
    X = pd.DataFrame(
        {
            "make": rng.choice(list("abcdefgh"), 300),
            "age": rng.randint(400, size=300) / 4,
            "doors": rng.randint(4, size=300),
        }
    )
    y = X["make"].isin(list("ade")) + 1 * (X["age"] + 20 * rng.randn(300) > 20 * X["doors"])
    return X.mask(rng.rand(300, 3) < 0.05), y


each_objective = pytest.mark.parametrize("objective", ["accuracy", "probability"])


@each_objective
@pytest.mark.parametrize(("blanks_say_yes", "branch"), [(True, YES), (False, NO)])
def test_a_subset_states_where_missing_and_unseen_values_go(objective, blanks_say_yes, branch):
    X = pd.DataFrame({"make": [*"abcdefghi", None] * 20})
    y = X["make"].isin(list("adg")) | (X["make"].isna() & blanks_say_yes)
    model = fit(X, y, objective=objective, max_leaves=2)
    assert model.tree_.questions[0] == OneOf(0, (0.0, 3.0, 6.0), branch)
    new = pd.DataFrame({"make": ["d", "e", None, "new"]})
    assert model.predict(new).tolist() == [True, False, blanks_say_yes, blanks_say_yes]


@each_objective
def test_a_subset_of_many_useless_categories_does_not_beat_a_weak_effect(objective):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(200, size=2000).astype(str), "x": rng.random(2000)})
    y = rng.random(2000) < np.where(X["x"] > 0.5, 0.6, 0.4)
    assert fit(X, y, objective=objective, max_leaves=2).tree_.columns_used == [1]


@each_objective
@pytest.mark.parametrize(("least", "n_leaves"), [(12, range(5, 26)), (10**30, [1])])
def test_each_leaf_has_the_rows_that_it_must(objective, least, n_leaves):
    tree = fit(*cars(), objective=objective, min_samples_leaf=least, leaf_penalty=0.05).tree_
    assert tree.row_counts.sum(axis=1).min() >= min(least, 300)
    assert tree.n_leaves in n_leaves


@each_objective
def test_sample_weights_decide_between_rows_that_disagree(objective):
    X, y = diagonal(200)
    X, both = np.vstack([X, X]), np.concatenate([y, ~y])
    model = MQSPlusClassifier(objective=objective, max_leaves=8, random_state=0)
    for weights, truth in [([9, 1], y), ([1, 9], ~y)]:
        model.fit(X, both, sample_weight=np.repeat(weights, 200))
        assert model.score(X[:200], truth) > 0.85


@each_objective
def test_a_row_of_weight_zero_is_left_out_and_the_scale_does_not_matter(objective):
    X, y = diagonal(200)
    model = MQSPlusClassifier(objective=objective, max_leaves=4, random_state=0)
    expected = model.fit(X[:120], y[:120]).predict_proba(X)
    model.fit(X, y, sample_weight=7 * (np.arange(200) < 120))
    np.testing.assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize(
    ("weights", "prune", "message"),
    [
        ([1, 1, 1], None, "must have 2 numbers"),
        ([1, -1], None, "cannot be negative"),
        ([0, 0], None, "zero for all"),
        ([1, 2], "pessimistic", "prune would ignore sample_weight"),
    ],
)
def test_bad_sample_weights_are_named(weights, prune, message):
    with pytest.raises(InputError, match=message):
        MQSPlusClassifier(prune=prune).fit([[0], [1]], [0, 1], sample_weight=weights)
