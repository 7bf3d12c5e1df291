"""The kernels and the search of mqs-plus, against their plain twins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs_plus import augmentation, kernels
from mqsrun.learners.mqs_plus.binning import bin_sample, row_numbers
from mqsrun.learners.mqs_plus.pruning import prune
from mqsrun.learners.mqs_plus.search import TreeSearch
from mqsrun.learners.mqs_plus.teacher import leaves_of
from mqsrun.trees.questions import YES
from tests.learners import plain_plus as plain

SEEDS = st.integers(0, 2**32 - 1)
UNIT = 2**20  # of weight, where the kernels round a log loss to an integer
ROUNDING = 80  # up to 1 for each of 40 rows, on either side


class RandomTable:
    """Up to 40 weighted rows of every kind of column, with gaps, repeats and up to four classes."""

    def __init__(self, seed, subsets=False, unit=1, n_rows=None, **costs):
        self.rng = rng = np.random.default_rng(seed)
        n_rows = n_rows or rng.integers(1, 41)
        X = pd.DataFrame(
            {
                "nominal": rng.choice(list("abcde" if subsets else "abc"), n_rows),
                "ordered": pd.Categorical(rng.choice(list("lmh"), n_rows), list("lmh"), True),
                "few": rng.integers(4, size=n_rows),
                "many": rng.integers(20, size=n_rows) / 3,
            }
        )
        X = X.mask(rng.random(X.shape) < 0.1).iloc[:, rng.permutation(4)[: rng.integers(1, 5)]]
        self.sample, _ = to_sample(X, rng.integers(rng.integers(1, 5), size=n_rows))
        self.binned_columns, data = bin_sample(self.sample, subsets)
        costs["counts_errors"] = not costs.get("has_log_loss")
        self.data = data = data._replace(weights=unit * rng.integers(1, 4, size=n_rows), **costs)
        self.all = row_numbers(n_rows)
        # The same, for the plain twins
        self.rows = list(
            zip(data.bins.T.tolist(), data.y.tolist(), data.weights.tolist(), strict=True)
        )
        self.columns = list(
            zip(data.n_bins.tolist(), data.has_thresholds, data.has_equalities, strict=True)
        )

    def random_tree(self, rows, min_split):
        rows = rows[np.argsort(self.data.y[rows], kind="stable")]
        return kernels.grow_random(self.data, rows, 1, min_split, self.rng)

    def greedy_tree(self, max_depth, max_leaves, penalty=0, allowed=None):
        allowed = np.ones(len(self.columns), dtype=bool) if allowed is None else allowed
        return kernels.grow_greedy(
            self.data, self.all, max_depth, max_leaves, penalty, allowed[None]
        )


def nested(tree, node=0):
    column, yes, no, label = tree[
        node, [kernels.COLUMN, kernels.YES_CHILD, kernels.NO_CHILD, kernels.LABEL]
    ].tolist()
    if column == kernels.LEAF:
        return label
    query = column, tuple(kernels.yes_bins(tree[node]).tolist())
    return query, nested(tree, yes), nested(tree, no)


@given(SEEDS, st.integers(1, 3), st.integers(2, 6), st.sampled_from([None] * 9 + [600]))
def test_a_random_tree_equals_the_plain_twins(seed, n_queries, min_split, n_rows):
    table = RandomTable(seed, n_rows=n_rows)
    by_class, settings = np.argsort(table.data.y, kind="stable"), (n_queries, min_split)
    tree = kernels.grow_random(
        table.data, table.all[by_class], *settings, np.random.default_rng(seed)
    )
    rows, rng = [table.rows[row] for row in by_class], np.random.default_rng(seed)
    twin = plain.random_tree(rows, table.columns, *settings, kernels.SAMPLED_ROWS, rng)
    assert nested(tree) == twin

    expected = [plain.classify(twin, row) for row in table.rows]
    leaves = leaves_of(tree, table.data.bins, table.all)
    assert tree[leaves, kernels.LABEL].tolist() == expected
    one_hot = np.eye(table.data.n_classes, dtype=np.float32)
    votes, answers = np.zeros((2, len(expected), table.data.n_classes))
    kernels.add_votes(tree, table.data.bins, table.all, votes)
    kernels.add_answers(tree, one_hot[tree[:, kernels.LABEL]], table.data.bins, table.all, answers)
    assert votes.tolist() == answers.tolist() == one_hot[expected].tolist()


@given(SEEDS, st.booleans(), st.booleans())
def test_a_soft_label_counts_as_two_rows(seed, has_log_loss, counts_errors):
    counts_errors |= not has_log_loss
    table = RandomTable(seed, unit=UNIT, has_log_loss=has_log_loss)
    one = table.data._replace(n_real=0, counts_errors=counts_errors)
    y, weights = table.rng.permutation(one.y), table.rng.permutation(one.weights)
    soft = one._replace(other_y=y, other_weights=weights)
    columns = np.ones((1, len(one.bins)), dtype=bool)
    grown = kernels.grow_greedy(soft, table.all, 3, 99, 0, columns)
    rows = table.rows + list(zip(one.bins.T.tolist(), y.tolist(), weights.tolist(), strict=True))
    if len(grown) > 1:
        score = plain.information if has_log_loss else plain.twoing
        useful = [q for q in plain.all_queries(table.columns) if all(plain.split(rows, q))]
        best = float(max(score(rows, query) for query in useful))
        assert score(rows, nested(grown)[0]) == pytest.approx(best)

    refined, cost = prune(kernels.refine(grown, soft, table.all, 0), 0, 99)
    expected = counts_errors * plain.errors(nested(refined), rows)
    if has_log_loss:
        expected += plain.cost(nested(refined), rows, table.columns, True, 0, 0)
    assert cost == pytest.approx(expected, abs=ROUNDING)
    assert cost <= prune(grown, 0, 99)[1] + 1e-3 * UNIT * len(rows)
    totals = kernels.class_weights_of(refined, soft, table.all)[0]
    assert totals.tolist() == [plain.weights(rows)[label] for label in range(one.n_classes)]


@given(SEEDS, st.integers(1, 4), st.integers(0, 3))
def test_a_greedy_tree_takes_the_best_allowed_query_at_each_node(seed, max_depth, penalty):
    table = RandomTable(seed)
    allowed = table.rng.random(len(table.columns)) < 0.7
    tree = nested(table.greedy_tree(max_depth, 10**9, penalty, allowed))
    queries = [query for query in plain.all_queries(table.columns) if allowed[query[0]]]
    for subtree, rows, depth in plain.subtrees(tree, table.rows):
        useful = [query for query in queries if all(plain.split(rows, query))]
        if depth == max_depth or not useful or plain.errors(plain.majority(rows), rows) <= penalty:
            assert subtree == plain.majority(rows)
        else:
            score = plain.right_weight if depth == max_depth - 1 else plain.twoing
            assert subtree[0] in useful
            assert score(rows, subtree[0]) == max(score(rows, query) for query in useful)


@given(SEEDS, st.integers(1, 8), st.integers(0, 2))
def test_pruning_finds_the_cheapest_of_all_prunings(seed, max_leaves, penalty):
    table = RandomTable(seed)
    grown = table.greedy_tree(9, 12)
    assert plain.n_leaves(nested(grown)) <= 12
    costs = {
        tree: plain.errors(tree, table.rows) + penalty * plain.n_leaves(tree)
        for tree in plain.prunings(nested(grown), table.rows)
        if plain.n_leaves(tree) <= max_leaves
    }
    pruned, cost = prune(grown, penalty, max_leaves)
    assert cost == costs[nested(pruned)] == min(costs.values())
    assert len(pruned) == 2 * plain.n_leaves(nested(pruned)) - 1


@given(SEEDS, st.integers(0, 2))
def test_a_refined_tree_equals_the_plain_twins(seed, penalty):
    table = RandomTable(seed)
    tree = table.random_tree(table.all[::3], 2)
    refined = kernels.refine(tree, table.data, table.all, penalty)
    assert nested(refined) == plain.refined(nested(tree), table.rows, table.columns, penalty)


@given(SEEDS, st.booleans(), st.booleans(), st.integers(0, 4))
def test_greedy_growth_finds_the_best_subset(seed, has_log_loss, is_last, min_real):
    table = RandomTable(seed, True, UNIT, has_log_loss=has_log_loss, min_real=min_real)
    tree, rows = nested(table.greedy_tree(1 if is_last else 2, 99)), table.rows
    score = plain.information if has_log_loss else plain.right_weight if is_last else plain.twoing
    queries = [*plain.all_queries(table.columns)]
    if table.data.n_classes == 2 and not min_real:  # only then is the best subset sure to be tried
        queries += plain.all_subsets(table.columns)
    useful = [q for q in queries if min(map(len, plain.split(rows, q))) >= max(min_real, 1)]
    if not plain.is_leaf(tree):
        assert min(map(len, plain.split(rows, tree[0]))) >= min_real
    if useful and table.data.n_classes > 1:
        best = float(max(score(rows, query) for query in useful))
        assert score(rows, tree[0]) >= best - 1e-12 * abs(best) - 1e-6


@given(SEEDS, st.booleans(), st.integers(1, 8), st.sampled_from([0, UNIT // 3]))
def test_pruning_counts_either_loss_and_the_fees(seed, has_log_loss, max_leaves, fee):
    table = RandomTable(seed, True, UNIT, has_log_loss=has_log_loss, value_fee=fee)
    grown = table.greedy_tree(9, 10)
    costs = {
        tree: plain.cost(tree, table.rows, table.columns, has_log_loss, UNIT // 2, fee)
        for tree in plain.prunings(nested(grown), table.rows)
        if plain.n_leaves(tree) <= max_leaves
    }
    pruned, cost = prune(grown, UNIT // 2, max_leaves)
    assert [cost, costs[nested(pruned)]] == pytest.approx([min(costs.values())] * 2, abs=ROUNDING)


@given(SEEDS, st.booleans(), st.sampled_from([0, UNIT // 3]))
def test_refining_finds_the_best_query_or_subset_for_two_subtrees(seed, has_log_loss, fee):
    table = RandomTable(seed, True, UNIT, has_log_loss=has_log_loss, value_fee=fee)
    tree = table.random_tree(table.all, 8)
    if len(tree) == 1:
        return
    old, *subtrees = nested(tree)
    sides = list(zip(subtrees, plain.split(table.rows, old), strict=True))
    losses = [[plain.loss_of_row(*side, row, has_log_loss) for side in sides] for row in table.rows]

    def cost(query, swaps):
        ways = (int(plain.says_yes(row, query) == swaps) for row in table.rows)
        loss = sum(pair[way] for pair, way in zip(losses, ways, strict=True))
        return loss + fee * plain.further_values(query, table.columns)

    refined = kernels.refine(tree, table.data, table.all, -(2**50))  # no node is dropped
    queries = [old, *plain.all_queries(table.columns), *plain.all_subsets(table.columns)]
    least = min(cost(query, swaps) for query in queries for swaps in (False, True))
    found = cost(nested(refined)[0], refined[0, kernels.YES_CHILD] == 2)
    assert found == pytest.approx(least, abs=ROUNDING)


@given(SEEDS, st.integers(1, 6))
def test_refining_leaves_each_leaf_its_real_rows(seed, min_real):
    table = RandomTable(seed, True, UNIT, has_log_loss=True, min_real=min_real)
    refined = kernels.refine(table.random_tree(table.all, 2), table.data, table.all, 0)
    sizes = [len(rows) for _, rows, _ in plain.subtrees(nested(refined), table.rows)]
    assert min(sizes) >= min(min_real, len(table.rows))


@given(SEEDS)
def test_a_node_is_located(seed):
    table = RandomTable(seed)
    tree = table.greedy_tree(4, 10)
    expected = [
        (subtree, rows, depth, plain.n_leaves(subtree))
        for subtree, rows, depth in plain.subtrees(nested(tree), table.rows)
    ]
    for node in range(len(tree)):
        rows, depth, n_leaves = kernels.locate(tree, node, table.data.bins)
        assert (nested(tree, node), [table.rows[row] for row in rows], depth, n_leaves) in expected


@settings(max_examples=20)
@given(SEEDS, st.integers(1, 4), st.integers(1, 9))
def test_the_search_keeps_both_limits(seed, max_depth, max_leaves):
    table = RandomTable(seed)
    tree = nested(TreeSearch(table.data, 0, max_depth, max_leaves).run(table.rng))
    assert plain.depth(tree) <= max_depth
    assert plain.n_leaves(tree) <= max_leaves


def test_the_search_comes_much_closer_to_the_optimum_than_greedy_growth():
    searched = greedy = 0
    for table in map(RandomTable, range(25)):
        fewest = plain.fewest_errors(table.rows, table.columns, 2)
        tree = TreeSearch(table.data, 0, 2, 4).run(table.rng)
        searched += plain.errors(nested(tree), table.rows) - fewest
        greedy += plain.errors(nested(table.greedy_tree(2, 99)), table.rows) - fewest
    assert 0 <= searched < greedy / 2


@given(SEEDS)
def test_a_query_on_bins_means_the_same_on_the_table(seed):
    table = RandomTable(seed)
    for query in [*plain.all_queries(table.columns), *plain.all_subsets(table.columns)]:
        codes, column = table.sample.X[:, query[0]], table.binned_columns[query[0]]
        answers = column.query(np.array(query[1]), codes).branch(codes) == YES
        assert answers.tolist() == [plain.says_yes(row, query) for row in table.rows]


@given(SEEDS)
def test_a_blend_has_only_bins_that_its_column_has(seed):
    table = RandomTable(seed)
    blends, _ = augmentation.blend(table.data, table.sample.y[None], 200, table.rng)
    for new, real in zip(blends, table.data.bins, strict=True):
        assert set(new) <= set(real)
