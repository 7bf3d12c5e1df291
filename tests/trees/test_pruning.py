import math
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from mqsrun.trees.pruning import (
    NEEDS_TUNE,
    Pruning,
    added_errors,
    chi_square_strengths,
    cut_where,
    minimum_error,
    pessimistic,
    prune,
)
from mqsrun.trees.questions import UNDECIDED, AtMost, Equals, Multiway
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree
from tests.trees.random_trees import CLASSES, SCHEMA, chain, random_question, random_rows

METHODS = get_args(Pruning)
seeds = st.integers(0, 100_000)


def sample_of(X, y):
    return Sample(SCHEMA, CLASSES, np.array(X, dtype=float), np.array(y, dtype=int))


def random_problem(seed, spreads=False):
    """A small tree with empty nodes and some labels that are no majority; its train and tune."""
    rng = np.random.default_rng(seed)
    X = random_rows(rng, 120)
    rule = np.nan_to_num(X, posinf=1) @ rng.integers(2, size=3) % 3
    rows = sample_of(X, np.where(rng.random(120) < 0.2, rng.integers(3, size=120), rule))

    def expand(seed):
        part, depth = seed
        if depth == 3 or rng.random() < 0.15:
            label = int(rng.integers(3)) if rng.random() < 0.2 else None
            return Node(part.class_counts(), None, label), ()
        question = random_question(rng)
        branches = question.branch(part.X[:, question.column])
        branches[branches == UNDECIDED] = 0
        parts = [part.take(branches == branch) for branch in range(question.n_branches)]
        return Node(part.class_counts(), question), [(part, depth + 1) for part in parts]

    train, tune = rows.take(slice(80)), rows.take(slice(80, None))
    return Tree.build(SCHEMA, CLASSES, (train, 0), expand, spreads), train, tune


def stump(*leaves):
    def expand(counts):
        if np.ndim(counts) == 1:
            return Node(np.array(counts)), ()
        question = Multiway(2, tuple((float(value),) for value in range(len(counts))))
        return Node(np.sum(counts, axis=0), question), counts

    return Tree.build(SCHEMA, CLASSES, [[*leaf, 0] for leaf in leaves], expand)


def errors(tree, sample):
    """A row that is shared out errs by the shares that end at a wrong label."""
    return sum(
        weights[sample.y[rows] != tree.labels[node]].sum()
        for node, _, (rows, weights) in tree.visits(sample.X)
    )


def best(trees, sample, margin=lambda least: 0):
    scores = [errors(tree, sample) for tree in trees]
    limit = min(scores) + margin(min(scores)) + 1e-6
    good = [tree for tree, score in zip(trees, scores, strict=True) if score <= limit]
    return min(good, key=lambda tree: tree.n_nodes)


def all_cuts(tree, node=0):
    yield {node}
    if tree.children[node]:
        for below in product(*(all_cuts(tree, child) for child in tree.children[node])):
            yield set().union(*below)


def subtree(tree, node):
    return [node] + [lower for child in tree.children[node] for lower in subtree(tree, child)]


def weakest_link_sequence(tree):
    yield tree
    while tree.n_nodes > 1:
        wrong = [int(row.sum() - row[at]) for row, at in zip(tree.counts, tree.labels, strict=True)]
        links = {}
        for node in filter(tree.children.__getitem__, range(tree.n_nodes)):
            leaves = [wrong[lower] for lower in subtree(tree, node) if not tree.children[lower]]
            links[node] = Fraction(wrong[node] - sum(leaves), len(leaves) - 1)
        tree = tree.cut({node for node in links if links[node] == min(links.values())})
        yield tree


def plain_chi_square(tree, node):
    table = tree.counts[list(tree.children[node])]
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    return chi2_contingency(table, correction=False).statistic if table.size else 0


def shape(tree):
    return tree.questions, tree.labels.tolist()


@pytest.mark.slow
@given(seeds, st.booleans())
def test_reduced_error_equals_brute_force(seed, spreads):
    tree, train, tune = random_problem(seed, spreads)
    expected = best([tree.cut(nodes) for nodes in all_cuts(tree)], tune)
    assert shape(prune(tree, "reduced-error", train, tune)) == shape(expected)


@given(seeds, st.booleans())
def test_cost_complexity_equals_cutting_one_weakest_link_after_another(seed, spreads):
    tree, train, tune = random_problem(seed, spreads)
    expected = best(
        list(weakest_link_sequence(tree)), tune, lambda least: math.sqrt(least * (1 - least / 40))
    )
    assert shape(prune(tree, "cost-complexity", train, tune)) == shape(expected)


@given(seeds)
def test_critical_value_equals_trying_every_threshold(seed):
    tree, train, tune = random_problem(seed)
    nodes = range(tree.n_nodes)
    scores = [plain_chi_square(tree, node) for node in nodes]
    highest = [max(scores[lower] for lower in subtree(tree, node)) for node in nodes]
    trees = [
        tree.cut({node for node in nodes if highest[node] < threshold})
        for threshold in [0, *np.unique(scores) + 1e-7]
    ]
    assert shape(prune(tree, "critical-value", train, tune)) == shape(best(trees, tune))
    assert cut_where(tree, chi_square_strengths(tree) < 0) is tree


@pytest.mark.parametrize(("last_leaf", "n_nodes"), [((0, 4), 1), ((0, 5), 5)])
def test_pessimistic_worked_example(last_leaf, n_nodes):
    """With 80 rows, 4 leaves and 5 errors the limit is 9.527: a node of 9 errors is cut."""
    tree = stump((30, 2), (25, 2), (20 - last_leaf[1], 1), last_leaf)
    assert pessimistic(tree).n_nodes == n_nodes


@pytest.mark.parametrize(
    ("leaves", "n_nodes"),
    [
        (((15, 2), (0, 3)), 3),  # 0.2727 as a leaf, 0.1642 below
        (((8, 2), (7, 3)), 1),  # 0.2727 and 0.2917
        (((15, 5), (0, 0)), 1),  # equal
    ],
)
def test_minimum_error_worked_examples(leaves, n_nodes):
    assert minimum_error(stump(*leaves)).n_nodes == n_nodes


def test_a_leaf_errs_by_its_own_label():
    tree = stump((20, 0), (0, 10))
    mislabelled = replace(tree, labels=np.array([0, 1, 0]))
    for method in (pessimistic, minimum_error):
        assert (method(tree).n_nodes, method(mislabelled).n_nodes) == (3, 1)


@pytest.mark.parametrize(
    ("rows", "wrong", "added"),
    [(6, 0, 1.237797), (16, 1, 1.475715), (14, 5, 1.761120), (2, 0.5, 0.895747), (1.2, 1, 0.2)],
)
def test_the_confidence_limits_are_wekas(rows, wrong, added):
    assert added_errors(rows, wrong) == pytest.approx(added, abs=1e-6)


def test_error_based_raises_a_branch_and_counts_its_new_rows():
    train = sample_of([[0, 0, 0]] * 9 + [[0, 1, 0]] * 9 + [[1, 1, 0]] * 2, [0] * 9 + [1] * 11)
    questions = (Equals(0, 0.0), AtMost(1, 0.0), None, None, None)
    counts = np.array([[9, 11, 0], [9, 9, 0], [9, 0, 0], [0, 9, 0], [0, 2, 0]])
    children = ((1, 4), (2, 3), (), (), ())
    tree = Tree(SCHEMA, CLASSES, questions, children, counts, counts.argmax(axis=1))
    pruned = prune(tree, "error-based", train, train)
    assert pruned.questions == (AtMost(1, 0.0), None, None)
    assert pruned.counts.tolist() == [[9, 11, 0], [9, 0, 0], [0, 11, 0]]


@given(seeds, st.booleans(), st.sampled_from(METHODS))
def test_any_tree_gets_no_larger_and_keeps_its_rows(seed, spreads, method):
    tree, train, tune = random_problem(seed, spreads)
    pruned = prune(tree, method, train, tune)
    assert pruned.n_nodes <= tree.n_nodes
    assert set(pruned.questions) <= set(tree.questions)
    assert pruned.counts[0].tolist() == train.class_counts().tolist()
    assert pruned.predict_proba(tune.X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("method", sorted(NEEDS_TUNE))
def test_without_tune_rows_nothing_is_cut(method):
    tree, train, tune = random_problem(1)
    assert prune(tree, method, train, tune.take(slice(0))) is tree


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_very_deep_tree_that_is_right_stays_whole(method):
    tree = chain(1100)
    tree = replace(tree, counts=20 * tree.counts)
    weights = np.arange(1101).repeat(20 if method == "error-based" else 1)
    rows = sample_of(np.outer(weights, [0, 0, 1]), weights % 2)
    assert prune(tree, method, rows, rows).height == 1100
