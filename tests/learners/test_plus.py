from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.errors import InputError
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier, blend
from mqsrun.learners.mqs_plus.queries import RankedTable
from mqsrun.learners.mqs_plus.sets import MAX_QUERIES, consistent_classes, draw_query_set
from mqsrun.learners.mqs_plus.voters import MAX_ROWS, Committee, Voter
from mqsrun.trees.questions import YES, AtMost
from tests.learners import plain_plus as plain

SEEDS = st.integers(0, 2**32 - 1)


def random_table(seed):
    """Up to 40 rows of every kind of column, with gaps, repeats and up to four classes."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(1, 41)
    X = pd.DataFrame(
        {
            "nominal": rng.choice(list("abc"), n_rows),
            "ordered": pd.Categorical(rng.choice(list("lmh"), n_rows), list("lmh"), ordered=True),
            "few": rng.integers(4, size=n_rows),
            "many": rng.normal(size=n_rows),
        }
    )
    X = X.mask(rng.random(X.shape) < 0.1).iloc[:, rng.permutation(4)[: rng.integers(1, 5)]]
    sample, _ = to_sample(X, rng.integers(rng.integers(1, 5), size=n_rows))
    return sample, RankedTable.of(sample), rng


def all_queries(table):
    queries = []
    for column, values in enumerate(table.values):
        queries += [[column, rank, rank] for rank in range(len(values) + 1)]
        if table.schema[column].kind != "nominal":
            queries += [[column, 0, rank] for rank in range(1, len(values))]
    return np.array(queries, dtype=np.int32)


def grow(table, y, queries, budget=10**9):
    return kernels.grow(table.ranks, y, kernels.by_class(np.arange(len(y)), y), queries, budget)


def nested(tree, queries, node=0):
    query, yes, label, _ = tree[node].tolist()
    if query == kernels.LEAF:
        return label
    return queries[query].tolist(), nested(tree, queries, yes), nested(tree, queries, yes + 1)


@given(SEEDS, st.integers(1, 3), st.integers(1, 4), st.sampled_from([2, 50]))
def test_drawn_queries_equal_the_plain_twins(seed, n_pairs, offers, limit):
    sample, table, _ = random_table(seed)
    y = consistent_classes(table.ranks, sample.y)
    settings = table.equality_chance, n_pairs, offers, limit
    rows = kernels.by_class(np.arange(len(y)), y)
    fast = kernels.draw_queries(table.ranks, y, rows, *settings, np.random.default_rng(seed))
    slow = plain.draw_queries(
        table.ranks.T.tolist(), y.tolist(), *settings, np.random.default_rng(seed)
    )
    assert fast.tolist() == slow


@given(SEEDS)
def test_a_query_set_separates_the_classes_and_has_no_query_to_spare(seed):
    sample, table, rng = random_table(seed)
    y, rows = consistent_classes(table.ranks, sample.y), table.ranks.T.tolist()
    queries = draw_query_set(table, y, np.arange(len(y)), rng).tolist()
    assert plain.separates(queries, rows, y)
    for place in range(len(queries)):
        assert not plain.separates(queries[:place] + queries[place + 1 :], rows, y)


def test_a_query_set_stops_at_its_limit():
    y = np.arange(2 * MAX_QUERIES)
    sample, _ = to_sample(pd.DataFrame({"name": y.astype(str)}), y.astype(str))
    queries = draw_query_set(RankedTable.of(sample), y, y, np.random.default_rng(0))
    assert len(queries) == MAX_QUERIES


@given(SEEDS)
def test_equal_rows_take_their_majority(seed):
    sample, table, _ = random_table(seed)
    rows = table.ranks.T
    expected = [np.bincount(sample.y[(rows == row).all(axis=1)]).argmax() for row in rows]
    assert consistent_classes(table.ranks, sample.y).tolist() == expected


@given(SEEDS, st.sampled_from(["0", "0.4", "1", "1.2"]))
def test_a_pruned_tree_equals_the_plain_twins(seed, penalty):
    sample, table, rng = random_table(seed)
    queries = rng.permutation(all_queries(table))[: rng.integers(12)]
    tree = kernels.pruned(grow(table, sample.y, queries), float(penalty))

    rows, y = table.ranks.T.tolist(), sample.y.tolist()
    _, expected = plain.pruned_tree(range(len(y)), queries.tolist(), rows, y, Fraction(penalty))
    assert nested(tree, queries) == expected
    labels = kernels.classify(tree, queries, table.ranks, np.arange(len(y)))
    assert labels.tolist() == [plain.classify(expected, row) for row in rows]
    assert set(map(tuple, Voter(queries, tree).asked().tolist())) == plain.asked(expected)


def test_growth_stops_when_its_budget_is_spent():
    sample, _ = to_sample(pd.DataFrame({"x": range(8)}), [0, 1] * 4)
    table = RankedTable.of(sample)
    sizes = [len(grow(table, sample.y, all_queries(table), budget)) for budget in (0, 1, 10**6)]
    assert sizes == [1, 3, 9]


@given(SEEDS)
def test_a_query_on_ranks_means_the_same_on_the_table(seed):
    sample, table, _ = random_table(seed)
    for query in all_queries(table).tolist():
        answers = table.query(*query).branch(sample.X[:, query[0]]) == YES
        assert answers.tolist() == [plain.says_yes(row, query) for row in table.ranks.T]


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [(0.1, 0.2, 0.15), (1.0, np.nextafter(1, 2), 1.0), (1e308, 1.6e308, 1.3e308)],
)
def test_a_threshold_lies_between_its_neighbours(below, above, threshold):
    model = MQSPlusClassifier(random_state=0).fit([[below], [above]] * 5, [0, 1] * 5)
    assert model.tree_.questions[0] == AtMost(0, threshold)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=7), st.integers(0, 3))
def test_the_vote_goes_to_the_plurality_and_a_tie_to_the_favourite(ballots, favourite):
    no_queries = np.empty((0, 3), dtype=np.int32)
    voters = [Voter(no_queries, np.array([[kernels.LEAF, 0, label, 0]])) for label in ballots]
    counts = Counter(ballots)
    expected = max(sorted(counts), key=lambda label: (counts[label], label == favourite))
    voted = Committee(voters).vote(np.ones((1, 1), dtype=np.int32), np.array([favourite]))
    assert voted.tolist() == [expected]


def test_a_blend_takes_a_third_of_its_cells_from_one_row_of_its_class():
    rows = np.arange(300)
    y = rows % 3
    blends = blend(np.tile(rows, (30, 1)), y, rows, np.random.default_rng(0))
    assert (y[blends] == y).all()
    assert max(len(set(cells)) for cells in blends.T) == 2
    assert (blends != rows).mean() == pytest.approx(1 / 3, abs=0.02)


def test_it_finds_an_interaction_that_no_single_query_shows():
    X = np.random.default_rng(0).permutation(list(product((0, 1), repeat=9)))
    y = X[:, 4] ^ X[:, 7]
    model = MQSPlusClassifier(random_state=0).fit(X[:200], y[:200])
    assert (model.score(X, y), model.tree_.n_nodes) == (1, 7)


def test_it_sees_through_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(1000, 8))
    truth = (X[:, 0] == 0) | (X[:, 1] == 2)
    model = MQSPlusClassifier(random_state=0).fit(X, truth ^ (rng.random(1000) < 0.15))
    assert model.score(X, truth) > 0.99
    assert model.tree_.n_nodes < 12


def test_it_finds_the_one_useful_column_among_thousands():
    X = np.random.default_rng(0).random((80, 2000))
    model = MQSPlusClassifier(random_state=0).fit(X, X[:, 1234] > 0.5)
    assert [question.column for question in model.tree_.questions if question] == [1234]


def test_its_counts_are_of_all_real_rows_and_of_no_blend():
    X = np.random.default_rng(0).integers(4, size=(MAX_ROWS + 500, 3))
    y = X[:, 0] > X[:, 1]
    model = MQSPlusClassifier(query_sets=3, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert model.tree_.counts[0].tolist() == np.bincount(y).tolist()


@pytest.mark.parametrize("blends", [0, 8])
def test_a_higher_penalty_gives_a_smaller_tree(blends):
    X = np.random.default_rng(0).random((200, 2))
    y = X[:, 0] > X[:, 1]
    models = [MQSPlusClassifier(blends=blends, leaf_penalty=p, random_state=0) for p in (0, 4, 200)]
    full, small, leaf = (model.fit(X, y).tree_.n_nodes for model in models)
    assert full > small > leaf == 1


@pytest.mark.parametrize("params", [{"query_sets": 0}, {"blends": 10**6}, {"leaf_penalty": -1}])
def test_a_bad_parameter_is_named(params):
    with pytest.raises(InputError, match=next(iter(params))):
        MQSPlusClassifier(**params).fit([[0], [1]], [0, 1])
