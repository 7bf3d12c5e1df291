"""The expected trees are those of J48 in Weka 3.9.7."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from mqsrun import load_dataset
from mqsrun.learners.c45 import C45Classifier, best_cut, nominal_bits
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

# Nodes, leaves and correct training rows, by
#     java -cp weka.jar weka.classifiers.trees.J48 -no-cv -t NAME.arff
J48_ON_ARFF = {
    "anneal": (47, 35, 896),
    "arrhythmia": (99, 50, 417),
    "autos": (69, 49, 195),
    "cmc": (263, 157, 1048),
    "colic": (6, 4, 316),
    "column3C": (23, 12, 288),
    "credit.a": (42, 30, 626),
    "credit.g": (140, 103, 855),
    "diabetes": (39, 20, 646),
    "ecoli": (43, 22, 314),
    "glass": (59, 30, 206),
    "heart.c": (51, 30, 279),
    "heart.h": (10, 6, 247),
    "heart.statlog": (35, 18, 247),
    "hepatitis": (21, 11, 143),
    "hypothyroid": (29, 15, 3765),
    "ionosphere": (35, 18, 350),
    "kr.vs.kp": (59, 31, 3185),
    "labor": (5, 3, 50),
    "letter": (2451, 1226, 19269),
    "nursery": (511, 359, 12718),
    "optdigits": (423, 212, 5506),
    "pendigits": (389, 195, 10913),
    "sick": (61, 34, 3759),
    "sonar": (35, 18, 204),
    "soybean": (93, 61, 658),
    "spambase": (207, 104, 4471),
    "splice": (229, 184, 3073),
    "vehicle": (195, 98, 820),
    "vowel": (198, 106, 967),
    "waveform5000": (659, 330, 4875),
}

# The same with `-C 0.1 -M 5`, with `-C 0.5 -M 1`, with `-C 0.01 -M 30`, and with the rows of the
# first row's class weighing 3 times as much as the others (and all rows 1 on average).
J48_TUNED = {
    "anneal": [(35, 28, 888), (58, 46, 897), (24, 19, 868), (42, 30, 883)],
    "autos": [(53, 37, 182), (104, 79, 201), (5, 3, 111), (54, 40, 182)],
    "cmc": [(67, 39, 918), (739, 442, 1247), (11, 7, 795), (129, 80, 846)],
    "credit.g": [(18, 12, 760), (342, 242, 932), (1, 1, 700), (1, 1, 700)],
    "hepatitis": [(7, 4, 135), (35, 18, 150), (1, 1, 123), (5, 3, 132)],
    "sick": [(34, 19, 3741), (85, 46, 3769), (7, 4, 3697), (16, 10, 3712)],
    "soybean": [(69, 47, 628), (149, 95, 673), (32, 23, 508), (84, 55, 648)],
    "vehicle": [(87, 44, 747), (243, 122, 840), (19, 10, 617), (115, 58, 765)],
}


def fit_on_arff(dataset, **params):
    model = C45Classifier(**params).fit(dataset.X, dataset.y)
    return model.tree_.n_nodes, model.tree_.n_leaves, (model.predict(dataset.X) == dataset.y).sum()


@pytest.mark.slow
@pytest.mark.parametrize("name", J48_ON_ARFF)
def test_equals_j48_on_wekas_files(name, fetched):
    assert fit_on_arff(load_dataset(fetched / f"{name}.arff")) == J48_ON_ARFF[name]


@pytest.mark.parametrize("name", J48_TUNED)
def test_its_parameters_equal_j48s(name, fetched):
    dataset = load_dataset(fetched / f"{name}.arff")
    assert J48_TUNED[name] == [
        fit_on_arff(dataset, confidence=0.1, min_samples_leaf=5),
        fit_on_arff(dataset, confidence=0.5, min_samples_leaf=1),
        fit_on_arff(dataset, confidence=0.01, min_samples_leaf=30),
        fit_on_arff(dataset, class_weight={dataset.y[0]: 3}),
    ]


def test_declared_values_get_a_branch_and_the_first_declared_class_wins_a_tie():
    X = pd.DataFrame({"x": pd.Categorical(list("aaaaccccdd"), categories=list("dcba"))})
    X.attrs["declared_classes"] = ("yes", "unused", "no")
    model = C45Classifier().fit(X, ["no"] * 4 + ["yes"] * 5 + ["no"])
    assert (model.tree_.n_leaves, model.classes_.tolist()) == (4, ["no", "yes"])
    assert model.predict(X[::4]).tolist() == ["no", "yes", "yes"]
    assert model.predict_proba(X[::4]).tolist() == [[1, 0], [0, 1], [0.5, 0.5]]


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
def test_the_kernel_scores_each_nominal_column_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    tables = [rng.integers(1, 5, (n, 3)) * rng.choice([0, 0.3, 1], (n, 3)) for n in (1, 4, 2, 3)]
    tables = [table + np.array([0.1, 0, 0]) for table in tables]  # no line is empty
    values = [[0.0], [np.nan, 0, 1, 2], [np.nan, 1], [0, 1, 2]]

    def bits(counts):
        return counts.sum() * entropy(counts, base=2)

    starts = np.array([0, 1, 5, 7])
    found = nominal_bits(np.vstack(tables), np.concatenate(values), starts, 2.0)
    for table, own, is_admissible, gain, split in zip(tables, values, *found, strict=True):
        known = table[~np.isnan(own)]
        assert is_admissible == (np.count_nonzero(known.sum(axis=1).round(9) >= 2) >= 2)
        assert gain == pytest.approx(bits(known.sum(axis=0)) - sum(map(bits, known)), abs=1e-9)
        assert split == pytest.approx(bits(table.sum(axis=1)), abs=1e-9)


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
