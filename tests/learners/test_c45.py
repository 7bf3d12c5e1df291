"""The expected trees are those of J48 in Weka 3.9.7, with its default options."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from mqsrun.learners.c45 import C45Classifier, best_cut
from mqsrun.trees.questions import UNDECIDED, AtMost
from tests.learners.paper_splits import learning_and_holdout

# Correct holdout rows, nodes, leaves, levels, the root's column, nodes if codes are numbers.
J48 = {
    "bs": (128, 31, 25, 4, 1, 65),
    "bcw": (196, 22, 20, 3, 1, 27),
    "car": (470, 134, 96, 6, 5, 95),
    "derm": (103, 25, 19, 7, 5, 15),
    "hv84": (124, 7, 5, 3, 3, 13),
    "lymp": (37, 20, 13, 6, 8, 31),
    "monk1": (109, 32, 22, 5, 4, 19),
    "SHS": (19, 9, 7, 3, 5, 5),
    "soy-l": (78, 67, 49, 9, 25, 49),
    "ttt": (241, 124, 83, 7, 4, 81),
    "zoo": (30, 15, 8, 6, 1, 15),
}


def parse(text):
    cells = np.array([row.split(",") for row in text.replace("?", "nan").split()], dtype=float)
    return cells[:, :-1], cells[:, -1].astype(int)


def leaves(tree):
    """As Weka prints them: the class, the weight, and the weight of other classes."""
    return [
        (label, round(counts.sum(), 2), round(counts.sum() - counts[label], 2))
        for question, label, counts in zip(tree.questions, tree.labels, tree.counts, strict=True)
        if question is None
    ]


def thresholds(tree):
    return [(question.column, question.value) for question in tree.questions if question]


@pytest.mark.parametrize("name", J48)
def test_equals_j48_on_the_published_split(name, fetched):
    X, y, X_holdout, y_holdout = learning_and_holdout(name)
    model = C45Classifier().fit(X, y)
    tree = model.tree_
    on_numbers = C45Classifier().fit(X.apply(lambda cells: cells.cat.codes), y).tree_
    correct = (model.predict(X_holdout) == y_holdout).sum()
    shape = (tree.n_nodes, tree.n_leaves, tree.height + 1, tree.questions[0].column)
    assert (correct, *shape, on_numbers.n_nodes) == J48[name]
    assert y_holdout.isin(model.classes_).sum() == len(y_holdout) - (name == "soy-l")


def test_raises_a_nominal_subtree():
    X, y = parse("""5,0,1 1,0,0 3,1,0 4,0,2 0,1,1 2,0,1 5,1,2 3,1,1 5,0,2 5,1,2 2,0,0 1,1,2 1,1,2
        5,0,1 4,0,1 0,1,2 3,1,2 2,1,1 0,1,2""")
    tree = C45Classifier(nominal=True).fit(X, y).tree_
    assert (tree.questions[0].column, leaves(tree)) == (1, [(1, 8, 4), (2, 11, 4)])


def test_raises_a_numeric_subtree():
    X, y = parse("""-.2,0,-.2,2 .7,2,-2.6,0 -1.2,-2,-.1,3 -.5,4,-.7,0 1,-2,-4.4,3 -.3,3,-6.7,0
        -4.2,-2,-3.1,1 1.9,2,1.3,1 3.6,3,-1.2,0 -4.3,-1,.3,1 -1.4,4,8.8,2 -1.1,-4,-2.3,3
        -.8,0,-2.1,2 .3,5,-2.1,0 -2.2,-3,1.6,3 .1,5,-2.2,0 -1.1,0,6.2,3 -2.1,-1,-3.3,3 -1,2,.6,3""")
    tree = C45Classifier().fit(X, y).tree_
    assert thresholds(tree) == [(0, -1), (0, -4.2), (1, 0)]
    assert leaves(tree) == [(1, 2, 0), (3, 7, 1), (2, 3, 1), (0, 7, 1)]


def test_raising_shares_missing_values_out_afresh():
    X, y = parse("""1.85,8.37,.2,0 ?,.72,.4,2 -2.15,.09,-3.6,1 ?,?,-1.3,0 ?,?,-2.8,2
        2.24,1.75,-3.4,3 1.71,1.76,?,3 ?,3.91,4.1,3 ?,?,3.8,3 -2.18,2.93,3.7,3 -.57,?,-1.9,0
        ?,1.43,-5.3,3 ?,?,?,1""")
    model = C45Classifier().fit(X, y)
    assert thresholds(model.tree_) == [(2, -2.8), (2, 0.4)]
    assert leaves(model.tree_) == [(3, 4.73, 2.36), (0, 4.73, 1.73), (3, 3.55, 0.27)]
    assert model.predict_proba([[np.nan] * 3])[0] == pytest.approx(np.bincount(y) / len(y))


def test_a_listed_value_that_no_row_has_gets_no_branch_and_counts_as_missing():
    def table(letters):
        return pd.DataFrame({"x": pd.Categorical(list(letters), categories=list("abc"))})

    model = C45Classifier().fit(table("aaaaaacc"), [0] * 6 + [1] * 2)
    assert model.tree_.questions[0].groups == ((0,), (2,))
    assert model.predict_proba(table("b")).tolist() == [[0.75, 0.25]]


def test_an_ordered_column_gets_a_threshold_unless_all_are_nominal():
    X = pd.DataFrame({"x": pd.Categorical(list("cba") * 5, list("cba"), ordered=True)})
    y = [0, 0, 1] * 5
    assert C45Classifier().fit(X, y).tree_.questions[0] == AtMost(0, 1, UNDECIDED)
    assert C45Classifier(nominal=True).fit(X, y).tree_.questions[0].n_branches == 3


def test_a_column_of_very_many_values_makes_no_empty_leaves():
    value = np.repeat(np.arange(400), 6)
    half, useless = value < 200, np.arange(2400) % 2  # which lowers the average gain
    X, y = np.column_stack([half, value, useless]), 2 * half + value % 2
    tree = C45Classifier(nominal=True).fit(X, y).tree_
    assert (tree.n_leaves, tree.height) == (400, 2)


@given(st.integers(0, 10_000))
def test_the_kernel_finds_the_cut_that_trying_each_finds(seed):
    rng = np.random.default_rng(seed)
    codes, y = np.sort(rng.integers(12, size=30)).astype(float), rng.integers(3, size=30)
    weights = rng.uniform(0.1, 1, size=30)

    def bits(rows):
        return weights[rows].sum() * entropy(np.bincount(y[rows], weights[rows]), base=2)

    gains = {
        last: bits(slice(None)) - bits(slice(last + 1)) - bits(slice(last + 1, None))
        for last in np.flatnonzero(np.diff(codes))
        if min(weights[: last + 1].sum(), weights[last + 1 :].sum()) >= 2
    }
    best = max(gains, key=gains.get)
    found = best_cut(codes, y, weights, np.bincount(y, weights), 2.0, weights.sum())
    assert found == pytest.approx((best, gains[best], len(gains)))
