import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.learners.criteria import bits_gained, false_positives_scores, split_bits
from mqsrun.learners.id3 import ID3Classifier
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.tables import Tabulator, domain, quantiles
from mqsrun.trees.questions import AtMost, Equals
from mqsrun.trees.sample import Cases
from tests.learners.paper_splits import learning_and_holdout

CRITERIA = ["gain", "gain-ratio", "false-positives"]
WEKA_NODES = {"bs": 411, "bcw": 174, "car": 359, "derm": 253, "hv84": 52, "lymp": 76}
WEKA_NODES |= {"monk1": 142, "SHS": 132, "soy-l": 138, "ttt": 262, "zoo": 22}

# Quinlan's 14 days, a letter for each value.
WEATHER = pd.DataFrame(
    {
        "temperature": list("hhhmcccmcmmmhm"),
        "humidity": list("hhhhnnnhnnnhnh"),
        "outlook": list("ssorrrossrsoor"),
        "wind": list("wswwwsswwwssws"),
    }
)
PLAY = list("nnyyynynyyyyyn")


def tables_of(X, y, rows=slice(None)):
    sample, _ = to_sample(X, y)
    tabulator = Tabulator(sample, dict(enumerate(map(domain, sample.X.T))))
    return tabulator.tables(Cases(*(part[rows] for part in Cases.of(sample))))


@pytest.mark.parametrize("name", WEKA_NODES)
def test_sizes_equal_wekas_on_the_published_split(name, fetched):
    X, y, *_ = learning_and_holdout(name)
    assert ID3Classifier().fit(X, y).tree_.n_nodes == WEKA_NODES[name]


def test_the_criteria_on_the_weather():
    tables = tables_of(WEATHER, PLAY)
    gains = bits_gained(tables)
    assert gains / 14 == pytest.approx([0.029, 0.152, 0.247, 0.048], abs=5e-4)
    assert gains / split_bits(tables) == pytest.approx([0.019, 0.152, 0.156, 0.049], abs=5e-4)
    assert false_positives_scores(tables).tolist() == [[4, 0, 2], [6, 0, 5], [6, 1, 4], [4, 0, 4]]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_criterion_grows_the_textbook_tree(criterion):
    tree = ID3Classifier(criterion=criterion).fit(WEATHER, PLAY).tree_
    asked = [WEATHER.columns[question.column] for question in tree.questions if question]
    assert (asked, tree.n_nodes) == (["outlook", "wind", "humidity"], 8)


def test_only_the_gain_ratio_resists_a_column_of_names():
    X = pd.DataFrame({"name": list("abcdefgh"), "side": list("llllrrrr")})
    trees = [ID3Classifier(criterion=name).fit(X, X.side).tree_ for name in CRITERIA]
    assert [tree.questions[0].column for tree in trees] == [0, 1, 0]


def test_only_false_positives_splits_when_nothing_is_gained():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert [ID3Classifier(criterion=name).fit(X, y).tree_.n_nodes for name in CRITERIA] == [1, 1, 7]


def test_missing_is_a_value_and_an_unseen_one_gets_the_parents_majority():
    model = ID3Classifier().fit(pd.DataFrame({"x": ["a", "b", "b", None]}), list("pqqr"))
    assert model.predict(pd.DataFrame({"x": ["a", None, "new"]})).tolist() == list("prq")


def test_many_numbers_get_thresholds():
    X = np.append(np.arange(30.0), [np.nan] * 3)[:, None]
    y = [0] * 12 + [1] * 10 + [0] * 8 + [2] * 3
    model = ID3Classifier().fit(X, y)
    assert set(model.tree_.questions) == {None, Equals(0, None), AtMost(0, 11), AtMost(0, 21)}
    assert model.predict([[-5], [15.5], [99], [np.nan]]).tolist() == [0, 1, 0, 2]


@given(st.integers(0, 10_000))
def test_the_root_gains_most_among_columns_and_thresholds(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.permutation(16), rng.integers(3, size=16), rng.permutation(16)])
    y = rng.permutation(16) % 3
    sides = [X[:, 1], *(X[:, column] <= value for column in (0, 2) for value in range(15))]

    def bits_left(branches):
        parts = [y[branches == branch].tolist() for branch in set(branches)]
        return sum(np.log2(len(part) / part.count(label)) for part in parts for label in part)

    root = ID3Classifier().fit(X, y).tree_.questions[0]
    found = bits_left(root.branch(X[:, root.column].astype(float)))
    assert found == pytest.approx(min(map(bits_left, sides)))


@pytest.mark.parametrize("rows", [slice(None), slice(40, 60)])
def test_tables_are_cross_tabulations_of_few_rows_or_many(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"wide": rng.integers(900, size=900), "narrow": rng.integers(3, size=900)})
    y = np.arange(900) % 3
    tables = tables_of(X, y, rows)
    for place, name in enumerate(X):
        expected = pd.crosstab(X[name][rows], y[rows])
        assert tables.values[tables.lines(place)].tolist() == expected.index.tolist()
        assert tables.counts[tables.lines(place)].tolist() == expected.to_numpy().tolist()


def test_a_very_common_number_gets_an_interval_of_its_own():
    codes = np.concatenate([np.arange(-20, 0), np.zeros(960), np.arange(1, 21)])
    assert quantiles(codes, 10).tolist() == [-1, 0, 20]
    assert quantiles(np.arange(100.0), 4).tolist() == [24, 49, 74, 99]
