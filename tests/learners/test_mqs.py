import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from mqsrun import MQSClassifier, load_dataset
from mqsrun.errors import InputError
from mqsrun.learners.mqs import classifier, query_set
from mqsrun.learners.mqs.ordering import build_tree
from mqsrun.replication.authors import published_split
from mqsrun.shipped import CONFIGS
from mqsrun.trees.questions import Equals
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Column
from mqsrun.trees.text import outline
from tests.cover import plain_cover
from tests.learners import plain_ordering as plain

seeds = st.integers(0, 2**32 - 1)
GRID = pd.DataFrame([(a, b, c) for a in "xyz" for b in "xyz" for c in "xy"], columns=list("abc"))
RULE = np.where((GRID["a"] == "x") ^ (GRID["b"] == "y"), "odd", "even")


def twice(X, y):
    """Arguments to `fit` that make the table both train and tune."""
    return pd.concat([X, X]), np.tile(y, 2), np.arange(2 * len(y)) >= len(y)


@given(seeds, st.sampled_from(["never", "auto", "always"]))
def test_consistent_training_rows_are_classified_without_error(seed, thresholds):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"few": rng.choice([0, 1, np.nan], 30), "many": rng.integers(25, size=30)})
    X = X.assign(text=rng.choice(["a", "b", None], 30)).drop_duplicates()
    y, tune = rng.integers(3, size=len(X)), np.arange(len(X)) < 8
    learner = MQSClassifier(solver="bitset", thresholds=thresholds, restarts=1, random_state=0)
    assert learner.fit(X, y, tune=tune).score(X[~tune], y[~tune]) == 1
    assert learner.details_["tune_errors"] == (learner.predict(X[tune]) != y[tune]).sum()


@given(seeds)
def test_the_tree_is_that_of_algorithm_1(seed):
    rng = np.random.default_rng(seed)
    X = np.unique(rng.integers(2, size=(25, 7)), axis=0)
    y, order = rng.integers(3, size=len(X)), rng.permutation(7).tolist()
    schema = tuple(Column(str(place), "numeric") for place in range(7))
    sample = Sample(schema, ("a", "b", "c"), X.astype(float), y)
    tree = build_tree([Equals(column, 1.0) for column in order], sample, sample)

    def nested(node):
        if tree.questions[node] is None:
            return tree.labels[node]
        yes, no = tree.children[node]
        return tree.questions[node].column, nested(no), nested(yes)

    assert nested(0) == plain.build_tree(list(zip(X.tolist(), y.tolist(), strict=True)), order)


@pytest.mark.parametrize(
    ("duplicates", "label", "tune_errors", "overruled"),
    [("majority", "q", 1, 1), ("first", "p", 0, 2)],
)
def test_rows_with_equal_attributes(duplicates, label, tune_errors, overruled):
    data = twice(pd.DataFrame({"a": list("xxxy")}), list("pqqr"))
    learner = MQSClassifier(solver="bitset", duplicates=duplicates).fit(*data)
    assert learner.predict(data[0][:1]).tolist() == [label]
    assert learner.details_["tune_errors"] == tune_errors
    assert learner.details_["overruled_rows"] == overruled
    assert learner.tree_.counts[0].tolist() == [1, 2, 1]


def test_a_prepared_query_set_gives_the_same_tree_without_solving(monkeypatch):
    data = twice(GRID, RULE)
    direct = MQSClassifier(random_state=1).fit(*data)
    prepared = json.loads(json.dumps(MQSClassifier().prepare(*data)))
    monkeypatch.delattr(classifier, "solve_query_set")
    reused = MQSClassifier(random_state=1).fit(*data, prepared=prepared)
    assert list(outline(reused.tree_)) == list(outline(direct.tree_))
    assert reused.details_["queries"] == ["a = x", "b = y"]
    assert reused.details_["optimal"]


def test_only_stage_1_enters_the_preparations_key():
    key = MQSClassifier().preparation_key()
    assert MQSClassifier(restarts=2, prune="pessimistic", random_state=4).preparation_key() == key
    assert MQSClassifier(solver="bitset").preparation_key() != key
    assert MQSClassifier(queries=[("a", "x")]).preparation_key() is None


def test_each_seed_can_draw_its_own_minimum_set():
    data = twice(pd.DataFrame({"a": list("xyz")}), list("pqr"))
    learners = [MQSClassifier(solver="bitset", draw_set=True, random_state=s) for s in range(20)]
    drawn = {tuple(learner.fit(*data).details_["queries"]) for learner in learners}
    assert drawn == {("a = x", "a = y"), ("a = x", "a = z"), ("a = y", "a = z")}


def test_a_query_set_can_be_given():
    X = pd.DataFrame({"age": [10, 20, 30, np.nan], "sex": list("fmff")})
    queries = [("age", "<=", 25), ("age", None), ("sex", "m")]
    learner = MQSClassifier(queries=queries).fit(*twice(X, list("abcd")))
    assert learner.details_["queries"] == ["age <= 25 or missing", "age is missing", "sex = m"]
    assert not learner.details_["optimal"]
    assert learner.predict(X).tolist() == list("abcd")


@pytest.mark.parametrize(
    ("queries", "cause"),
    [
        ([("a", "x")], "do not separate the classes 'odd' and 'even'"),
        ([("a", "x"), ("b", "y"), ("c", "x")], "not a minimum set: 2 are enough"),
        ([("aa", "x")], "unknown column 'aa'; did you mean 'a'"),
        ([("a", "w")], "column 'a' has no value 'w'"),
        ([("a", ">", "x")], "is neither"),
        ([("a", "<=", None)], "cannot be compared with None"),
        ([("a", ["x"])], "cannot be compared with"),
    ],
)
def test_a_wrong_query_set_is_refused(queries, cause):
    with pytest.raises(InputError, match=cause):
        MQSClassifier(queries=queries, check_minimum=True).fit(*twice(GRID, RULE))


def test_prepare_leaves_a_fitted_model_as_it_is():
    learner = MQSClassifier(solver="bitset").fit(*twice(GRID, RULE))
    details = dict(learner.details_)
    learner.prepare(*twice(pd.DataFrame({"other": list("xyz")}), list("pqr")))
    assert learner.predict(GRID).tolist() == RULE.tolist()
    assert learner.details_ == details


@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.parametrize(
    ("values", "classes", "query"),
    [(range(1, 7), "pppqqq", ("a", "<=", 3)), (range(20), "p" * 9 + "q" + "p" * 10, ("a", 9))],
)
def test_the_bound_holds_for_given_queries_of_another_form(values, classes, query, prepare):
    data = twice(pd.DataFrame({"a": values}), list(classes))
    learner = MQSClassifier(queries=[query], check_minimum=True, solver="bitset")
    details = learner.fit(*data, prepared=learner.prepare(*data) if prepare else None).details_
    assert (details["optimal"], details["lower_bound"]) == (True, 1)


def test_a_given_set_that_meets_the_trials_bound_is_still_proved_by_cp_sat():
    data = twice(GRID, RULE)
    learner = MQSClassifier(queries=[("a", "x"), ("b", "y")], check_minimum=True)
    unproved = learner.prepare(*data)
    unproved["sets"][0].append(0)  # as if stage 1 had ended one query above its bound
    unproved["facts"] |= {"optimal": False, "proved_by": None, "stopped_by": "budget"}
    details = learner.fit(*data, prepared=unproved).details_
    assert (details["optimal"], details["proved_by"]) == (True, "cp-sat")


def test_given_thresholds_are_compared_with_other_thresholds():
    data = twice(pd.DataFrame({"a": range(1, 7)}), list("pppqqq"))
    learner = MQSClassifier(queries=[("a", "<=", 2), ("a", "<=", 3)], check_minimum=True)
    with pytest.raises(InputError, match="1 are enough"):
        learner.fit(*data)


@pytest.mark.parametrize(
    "name", ["restarts", "iterations_per_query", "budget", "time_limit", "search_budget"]
)
def test_an_absurd_value_is_refused(name):
    with pytest.raises(InputError, match=name):
        MQSClassifier(**{name: 10**12}).fit(GRID, RULE)


TUNE_ERRORS = {"bs": 34, "bcw": 15, "car": 38, "derm": 11, "hv84": 6, "lymp": 9, "monk1": 0}
TUNE_ERRORS |= {"SHS": 19, "soy-l": 39, "ttt": 6, "zoo": 5}


@pytest.mark.parametrize("name", TUNE_ERRORS)
def test_the_authors_query_sets_reach_the_authors_tune_errors(fetched, name):
    data = load_dataset(name, coding="paper")
    split, X = published_split(data), data.X
    rows = np.concatenate([split.train, split.tune])
    sets = pd.read_csv(CONFIGS / "published" / "query-sets.csv", index_col="dataset")
    queries = [(X.columns[c], X.iloc[:, c].cat.categories[v]) for c, v in sets.loc[name].to_numpy()]
    learner = MQSClassifier(queries=queries, duplicates="first", random_state=0)
    learner.fit(X.iloc[rows], data.y.iloc[rows], tune=np.isin(rows, split.tune))
    assert learner.details_["tune_errors"] == TUNE_ERRORS[name]


def queries_of(X, y, **params):
    learner = MQSClassifier(solver="bitset", restarts=1, **params).fit(*twice(X, y))
    assert learner.score(X, y) == 1
    return learner.details_["queries"], learner.details_["optimal"]


def test_a_greedy_set_takes_the_bait_that_a_minimum_set_leaves():
    # The class is a XOR b, so each separates half of the pairs. The bait separates more.
    X = pd.DataFrame({"a": list("xxyy") * 2, "b": list("xyxy") * 2, "bait": list("xyyxxyyy")})
    y = list("pqqp") * 2
    assert queries_of(X, y) == (["a = x", "b = x"], True)
    assert queries_of(X, y, query_set="greedy") == (["a = x", "b = x", "bait = x"], False)


def test_all_queries_and_extra_ones():
    every = [f"{name} = {value}" for name in GRID for value in GRID[name].unique()]
    assert queries_of(GRID, RULE, query_set="all") == (every, False)
    assert sorted(queries_of(GRID, RULE, extra_queries=100)[0]) == every
    drawn = [queries_of(GRID, RULE, extra_queries=3, random_state=seed) for seed in (0, *range(5))]
    assert drawn[0] == drawn[1]
    assert any(one != drawn[0] for one in drawn)
    for queries, optimal in drawn:
        assert (queries[:2], len(set(queries)), optimal) == (["a = x", "b = y"], 5, False)


@pytest.mark.parametrize("other", [{"draw_set": True}, {"queries": [("a", "x"), ("b", "y")]}])
def test_two_ways_to_choose_the_set_are_refused(other):
    with pytest.raises(InputError, match=f"cannot be combined with {next(iter(other))}"):
        MQSClassifier(query_set="greedy", **other).fit(GRID, RULE)


def test_too_many_queries_to_order_are_refused():
    X = np.random.default_rng(0).integers(10, size=(100, 300))
    with pytest.raises(InputError, match="at most 2,500 can be put in order"):
        MQSClassifier(query_set="all").fit(X, np.arange(100) % 2)


@given(seeds)
def test_the_default_set_is_the_minimum_one_that_tells_most_about_all_learning_rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(list("xyz"), (40, 4)), columns=list("abcd")).drop_duplicates()
    y, tune = rng.integers(3, size=len(X)), np.arange(len(X)) >= 9
    details = MQSClassifier(solver="bitset", restarts=1).fit(X, y, tune).details_

    says = pd.DataFrame({f"{c} = {v}": X[c] == v for c in X for v in set(X[c][~tune])})
    gains = says.apply(lambda answers: mutual_info_score(answers, y))
    table, size = says[~tune].to_numpy().tolist(), len(details["queries"])
    assert size == len(plain_cover.minimum_covers(table, y[~tune])[0])
    covers = combinations(range(len(gains)), size)
    most = max(
        gains.iloc[list(c)].sum() for c in covers if plain_cover.is_cover(table, y[~tune], c)
    )
    assert gains[details["queries"]].sum() == pytest.approx(most, abs=1e-3)
    assert details["optimal"] and not details.get("choice_capped")


def test_cp_sat_proves_the_informative_set_and_a_study_may_prepare_it():
    lymp = load_dataset("lymp")
    rows = lymp.X, lymp.y, np.arange(len(lymp.y)) % 3 > 0
    chosen, first = MQSClassifier(restarts=1), MQSClassifier(query_set="minimum", restarts=1)
    queries = chosen.fit(*rows).details_["queries"]
    assert chosen.details_["proved_by"] == "cp-sat"
    assert queries != first.fit(*rows).details_["queries"]
    assert len(queries) == len(first.details_["queries"])
    assert chosen.preparation_key() != first.preparation_key()
    assert chosen.fit(*rows, prepared=chosen.prepare(*rows)).details_["queries"] == queries


def test_among_too_many_sets_it_keeps_a_minimum_one_and_says_so(monkeypatch):
    monkeypatch.setattr(query_set, "_CHOICE_SHARE", 1e-6)
    zoo = load_dataset("zoo")
    details = MQSClassifier(solver="bitset", restarts=1, random_state=0).fit(zoo.X, zoo.y).details_
    assert details["choice_capped"] and len(details["queries"]) == details["lower_bound"]


def test_a_scale_of_few_numbers_gets_a_threshold():
    pain = pd.DataFrame({"pain": np.tile(np.arange(1, 11), 4)})
    learner = MQSClassifier(solver="bitset").fit(*twice(pain, pain["pain"] > 5))
    assert learner.details_["queries"] == ["pain <= 5.5"]
    assert learner.predict(pd.DataFrame({"pain": [0, 2.5, 7.5]})).tolist() == [False, False, True]
