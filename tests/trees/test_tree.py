import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

from mqsrun import CARTClassifier
from mqsrun.errors import InputError
from mqsrun.trees.drawing import dot, svg
from mqsrun.trees.inspection import accuracy_by_depth
from mqsrun.trees.model_file import tree_from_json, tree_to_json
from mqsrun.trees.privacy import published
from mqsrun.trees.pruning import error_based
from mqsrun.trees.questions import UNDECIDED, AtMost, Multiway
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import UNSEEN, encode, learn_schema
from mqsrun.trees.text import outline, rules
from mqsrun.trees.tree import Node, NodeSplit, Tree
from tests.trees.random_trees import CLASSES, SCHEMA, cells_of, chain, random_rows, random_tree

rngs = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def plain_probabilities(tree, row, node=0):
    question, children = tree.questions[node], tree.children[node]
    if question is None:
        return tree.probabilities[node]
    branch = question.branch(row[[question.column]])[0]
    if branch != UNDECIDED:
        return plain_probabilities(tree, row, children[branch])
    if not tree.spreads or not tree.counts[node].any():
        return tree.probabilities[node]
    parts = [tree.counts[child].sum() * plain_probabilities(tree, row, child) for child in children]
    return sum(parts) / tree.counts[node].sum()


@given(rngs, st.booleans(), st.booleans())
def test_rows_in_bulk_get_what_each_gets_alone(rng, spreads, binary):
    tree, X = random_tree(rng, spreads, binary), random_rows(rng)
    np.testing.assert_allclose(tree.predict_proba(X), [plain_probabilities(tree, x) for x in X])


def test_an_empty_leaf_answers_as_its_parent_and_a_given_label_wins():
    nodes = {
        "root": (Node(np.array([1, 3, 0]), Multiway(0, ((0.0,), (1.0,)))), ["empty", "overruled"]),
        "empty": (Node(np.zeros(3)), []),
        "overruled": (Node(np.array([1, 3, 0]), label=2), []),
    }
    tree = Tree.build(SCHEMA, CLASSES, "root", nodes.get)
    X = np.array([[0.0, 0, 0], [1, 0, 0]])
    assert tree.predict_proba(X).tolist() == [[0.25, 0.75, 0], [0, 0, 1]]
    assert (tree.n_nodes, tree.n_leaves, tree.height) == (3, 2, 1)


@given(rngs, st.booleans())
def test_a_tree_comes_back_whole_from_json(rng, spreads):
    tree = replace(random_tree(rng, spreads), target="kind", positive=1).cut({2})
    again = tree_from_json(json.loads(json.dumps(tree_to_json(tree), allow_nan=False)))
    assert again.schema == tuple(published(tree, index) for index in tree.columns_used)
    rows = pd.DataFrame(cells_of(X := random_rows(rng)))[tree.names_used]
    np.testing.assert_array_equal(again.apply(encode(again.schema, rows)), tree.apply(X))
    assert list(rules(again)) == list(rules(tree))
    for field in ("classes", "children", "spreads", "target", "positive"):
        assert getattr(again, field) == getattr(tree, field)
    np.testing.assert_array_equal(again.counts, tree.counts)
    np.testing.assert_array_equal(again.labels, tree.labels)


def asks(**question):
    return {"question": {"column": "weight", **question}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"children": [0, 4]}, "node 0, is missing or has two parents"),
        ({"children": [3, 9]}, "node 9, is missing"),
        ({"children": [3]}, "a child for each branch"),
        ({"children": "34"}, "'children' cannot be '34': it should be a valid list"),
        ({"counts": [1]}, "a count for each class"),
        ({"counts": [1, np.nan, 0]}, "'counts.1'"),
        ({"class": "z"}, "unknown class 'z'"),
        ({"probabilities": [1, 0, 0]}, "all nodes have probabilities, or none"),
        (asks(column="colour", equals="pink"), "no value 'pink'"),
        (asks(column="height", equals=1), "unknown column 'height'"),
        (asks(at_most=np.nan, missing="yes"), "needs a finite number, not nan"),
        (asks(at_most="inf", missing="yes"), "needs a finite number, not inf"),
        (asks(at_most=None, missing="yes"), "null is no value of column 'weight'"),
        (asks(at_most=1, missing="left"), "'missing' as yes, no or undecided"),
        (asks(one_of=[[1], [1.0]]), "value 1.0 is listed more than once"),
        (asks(one_of=[[1], []]), "'one_of' with lists of values"),
        ({"question": {}}, "'column' is missing"),
    ],
)
def test_a_damaged_node_is_refused_by_its_number(change, cause):
    document = tree_to_json(chain(2))
    document["columns"].append({"name": "colour", "kind": "nominal", "values": ["red"]})
    document["nodes"][2] |= change
    with pytest.raises(ValueError, match=f"^node 2: .*{cause}"):
        tree_from_json(document)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"classes": ["a", "b", "a"]}, "class 'a' is listed more than once"),
        ({"columns": [{"name": "weight", "kind": "numeric"}] * 2}, "column 'weight' is listed"),
        ({"columns": [{"name": "k", "kind": "nominal", "values": ["x"] * 2}]}, "'k': value 'x'"),
        ({"columns": [{"name": "k", "kind": "nominal", "reading": {"kind": "date"}}]}, "as 'date'"),
        ({"class_weight": [1, 2]}, "a weight for each class"),
        ({"spreads": "no"}, "spreads"),
        ({"nodes": []}, "nodes"),
    ],
)
def test_a_damaged_tree_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        tree_from_json(tree_to_json(chain(1)) | change)


def test_a_learners_own_probabilities_decide_and_survive():
    train = Sample(SCHEMA, CLASSES, np.repeat([[0.0] * 3, [1] * 3], 9, axis=0), np.arange(18) // 9)
    splits = [
        NodeSplit(AtMost(2, 0.5), (2, 1), probabilities=[0.3, 0.4, 0.3]),
        NodeSplit(probabilities=[0.1, 0.2, 0.7]),
        NodeSplit(probabilities=[0.8, 0.1, 0.1]),
    ]
    tree = Tree.from_splits(train, lambda node, rows: splits[node])
    again, X = tree_from_json(json.loads(json.dumps(tree_to_json(tree)))), train.X[[0, 9]]
    assert again.predict_proba(X).tolist() == [[0.8, 0.1, 0.1], [0.1, 0.2, 0.7]]
    assert again.counts.tolist() == [[9, 9, 0], [9, 0, 0], [0, 9, 0]]
    assert tree.cut({0}).predict(X).tolist() == [1, 1]
    assert error_based(tree, train).predict_proba(X).min() == pytest.approx(1 / 30)


@pytest.mark.slow
def test_a_tree_thousands_of_levels_deep_overflows_nothing():
    tree = pickle.loads(pickle.dumps(tree_from_json(tree_to_json(chain(3000)))))
    X = np.array([[2999.0], [3000]])
    assert (tree.height, tree.predict(X).tolist()) == (3000, [1, 0])
    assert tree.cut({2}).height == 1
    assert sum(1 for _ in outline(tree)) == 6001
    assert list(rules(tree))[-1] == "if weight > 2999 then a (1 row)"
    assert list(dot(tree))[-1] == "}"
    assert list(svg(tree))[-1] == "</svg>"


@given(rngs, st.booleans())
def test_accuracy_by_depth_is_that_of_the_cut_tree(rng, spreads):
    tree, X, y = random_tree(rng, spreads), random_rows(rng), rng.integers(4, size=40)
    cut_trees = [tree.cut(np.flatnonzero(tree.depths == d)) for d in range(tree.height + 1)]
    expected = [np.mean(cut.predict(X) == y) for cut in cut_trees]
    np.testing.assert_allclose(accuracy_by_depth(tree, X, y), expected)


def test_importances_are_scikit_learns():
    X, y = load_wine(return_X_y=True)
    ours = CARTClassifier(max_depth=2, random_state=0).fit(X, y)
    theirs = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_a_category_is_known_by_its_name_whatever_pandas_made_of_it():
    schema, _ = learn_schema(pd.DataFrame({"a": pd.Categorical([2, 1]), "b": ["01", "1"]}))
    later = pd.DataFrame({"a": [2.0, None, 7.0], "b": pd.Categorical(["1", "01", None])})
    np.testing.assert_array_equal(encode(schema, later), [[1, 1], [np.nan, 0], [UNSEEN, np.nan]])


def test_text_in_a_numeric_column_is_refused_by_name():
    schema, _ = learn_schema(pd.DataFrame({"age": [1.5, 2]}))
    with pytest.raises(InputError, match="column 'age' must hold numbers"):
        encode(schema, pd.DataFrame({"age": ["old"]}))
