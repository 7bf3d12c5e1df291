"""Folds, groups, given splits, searches and sweeps in a study."""

import json
from itertools import chain, count

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from mqsrun.errors import InputError, InputWarning
from mqsrun.evaluation.search import inner_splits
from mqsrun.report.notices import notices
from mqsrun.report.sections.measures import speed_ups
from mqsrun.report.sections.protocol import paragraph
from mqsrun.report.summary import Summary
from mqsrun.report.write import write_report
from mqsrun.study.results import load_tree
from tests.study.conftest import found

WITNESS = """
import json
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

class Witness(DummyClassifier):
    def __init__(self, log=None, dial=0):
        super().__init__()
        self.log, self.dial = log, dial

    def fit(self, X, y, tune):
        self.parts = [X[~tune, 0].tolist(), X[tune, 0].tolist()]
        return super().fit(X, y)

    def predict(self, X):
        with open(self.log, "a") as file:
            print(json.dumps([*self.parts, X[:, 0].tolist()]), file=file)
        return super().predict(X)

def wrapped(log):
    return GridSearchCV(Witness(log), {"dial": [0, 1]}, cv=2)
"""
_folders = count()


def table(rows, groups=12, start=0):
    """The first column is the row's number, by which a learner's rows can be told."""
    lines = (f"{n},g{n % groups},{n % groups % 3},c{n % 5 % 2}\n" for n in range(start, rows))
    return "row,person,fold,class\n" + "".join(lines)


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    split=st.sampled_from([{"folds": 3}, {}, {"train": 75, "holdout": 25}]),
    given_split=st.sampled_from([{}, {}, {"folds": "fold"}, {"holdout": "test.csv"}]),
    has_groups=st.booleans(),
    stratify=st.booleans(),
    is_wrapped=st.booleans(),
    series=st.integers(0, 99),
)
def test_no_holdout_row_or_group_reaches_a_fit_or_a_search(
    lab, split, given_split, has_groups, stratify, is_wrapped, series
):
    lab.log.unlink(missing_ok=True)
    lab.write("witness.py", WITNESS)
    lab.write("t.csv", table(60, groups=20))
    lab.write("test.csv", table(70, start=60).replace(",g", ",h"))
    dataset = {"path": "t.csv", "numeric": ["row"], **given_split}
    dataset |= {"groups": "person"} if has_groups else {"drop": ["person"]}
    method = {"estimator": "witness:Witness", "search": {"dial": [0, 1]}, "search_folds": 2}
    method = {"estimator": "witness:wrapped"} if is_wrapped else method
    split = split | {"stratify": stratify, "seed": series}
    lab.configure(
        method | {"params": {"log": str(lab.log)}}, datasets=[dataset], split=split, seeds=1
    )
    results = lab.run(lab.out / str(next(_folders)))
    assert results.runs and not results.failures

    def units(rows):
        return {row % 20 if has_groups and row < 60 else row for row in rows}

    # A run predicts in each of its four inner fits, then the holdout, then its learning rows.
    seen = [json.loads(line) for line in lab.log.read_text().splitlines()]
    assert len(seen) == 6 * len(results.runs)
    for number, run in enumerate(results.runs):
        *inner, outer, _ = seen[6 * number : 6 * number + 6]
        assert outer[2] == run.holdout.rows.tolist()
        for train, tune, scored in (*inner, outer):
            assert not units(train + tune) & units(scored)
            assert not units(train) & units(tune)
        assert not any(units(chain(*fit)) & units(outer[2]) for fit in inner)


def test_repeated_folds_hold_out_every_row_once_in_each_repetition(lab):
    results = lab.configure("cart", datasets=["zoo"], split={"folds": 4}, seeds=2).run()
    assert [(run.repetition, run.fold) for run in results.runs] == list(np.ndindex(2, 4))
    first, second = (
        np.concatenate([run.holdout.rows for run in results.runs if run.repetition == number])
        for number in (0, 1)
    )
    assert sorted(first) == sorted(second) == list(range(101))
    assert first.tolist() != second.tolist()
    assert load_tree(lab.out, "zoo", "cart", 1, 2).n_nodes == results.runs[6].nodes
    assert len({task.random_state for task in lab.done}) == 8


def test_given_folds_keep_their_order_and_fold_minus_one_is_always_learned(lab):
    folds = [10, 9, -1, 2] * 5
    lab.write("t.csv", "x,class,k\n" + "".join(f"{n},c{n % 3},{k}\n" for n, k in enumerate(folds)))
    results = lab.configure("cart", datasets=[{"path": "t.csv", "folds": "k"}], seeds=1).run()
    assert [{folds[row] for row in run.holdout.rows} for run in results.runs] == [{2}, {9}, {10}]
    assert results.datasets[0].attributes == 1


@pytest.mark.slow
def test_a_search_chooses_as_scikit_learns_does_on_the_same_folds(lab):
    rng = np.random.default_rng(0)
    X = rng.integers(100, size=(150, 3))
    y = (X[:, 0] + X[:, 1] + rng.integers(80, size=150) > 140).astype(int)
    rows = (",".join(map(str, row)) for row in np.column_stack([X, y]))
    lab.write("t.csv", "a,b,c,class\n" + "\n".join(rows))
    grid = {"max_depth": [1, 2, 4, None], "min_samples_leaf": [1, 10]}
    method = {"estimator": "sklearn.tree:DecisionTreeClassifier", "search": grid}
    method |= {"search_metric": "log_loss", "search_folds": 3}
    runs = lab.configure(method, datasets=["t.csv"], seeds=4).run().runs
    plan = lab.plan()
    for run, task in zip(runs, plan.runs, strict=True):
        seed = task.random_state
        inner = inner_splits(task.split.rows(), plan.data[task.split.table].y, None, 3, seed)
        folds = [(split.learning, split.holdout) for split in inner]
        tree = DecisionTreeClassifier(random_state=seed)
        theirs = GridSearchCV(tree, grid, scoring="neg_log_loss", cv=folds).fit(X, y)
        assert run.chosen == theirs.best_params_
    assert len({json.dumps(run.chosen) for run in runs}) > 1


@pytest.mark.parametrize("method", ["c45", "mqs"])
def test_a_search_of_one_value_changes_nothing(lab, method):
    params = {"restarts": 2, "solver": "bitset"} if method == "mqs" else {}
    plain = {"name": "plain", "method": method, "params": params | {"prune": "pessimistic"}}
    searched = {"method": method, "params": params, "search": {"prune": ["pessimistic"]}}
    plain, searched = lab.configure(plain, searched, datasets=["zoo"], seeds=1).run().runs
    assert (searched.predictions, searched.nodes) == (plain.predictions, plain.nodes)
    assert (searched.chosen, plain.chosen) == ({"prune": "pessimistic"}, None)


def test_a_sweep_runs_each_value_as_a_method_of_its_own(lab):
    sweep = {"name": "small", "method": "cart", "sweep": {"max_depth": [1, 2]}}
    results = lab.configure(sweep, seeds=1, control="small[max_depth=2]").run()
    assert [(run.method, run.height) for run in results.runs] == [
        ("small[max_depth=1]", 1),
        ("small[max_depth=2]", 2),
    ]
    assert [method.sweep.setting for method in results.methods] == [
        {"max_depth": n} for n in (1, 2)
    ]
    lab.configure({"method": "cart", "params": {"max_depth": 2}}, seeds=1).run()
    assert lab.done == []


def test_a_learner_that_ignores_its_seed_runs_once_on_a_split(lab):
    results = lab.configure("c45", "cart", split={"draw": "once"}).run()
    assert [task.cell.method for task in lab.done] == ["c45", "cart", "cart", "cart"]
    twin = {"name": "c45", "estimator": "mqsrun:C45Classifier"}
    each_run = lab.configure(twin, "cart", split={"draw": "once"}).run()
    assert (len(lab.done), found(each_run)) == (3, found(results))


def test_a_comparison_with_the_paper_times_every_run(lab):
    shared = lab.configure("c45", split={"draw": "once"}).run(lab.out / "shared")
    timed = lab.configure("c45", split={"draw": "once"}, compare_with_paper=True).run()
    assert (len(lab.done), found(timed)) == (3, found(shared))


@pytest.mark.parametrize(
    ("method", "keys", "message"),
    [
        ({"method": "cart", "search": {"max_dept": [1]}}, {}, "search.max_dept: .*'max_depth'"),
        ({"method": "cart", "search": {"max_depth": 3}}, {}, "must be a list"),
        ({"method": "cart", "sweep": {"max_depth": [0]}}, {}, "sweep.max_depth: .*cannot be"),
        ({"method": "cart", "sweep": {"max_depth": [2, 2]}}, {}, "listed twice"),
        ({"method": "cart", "search_folds": 3}, {}, "goes with `search`"),
        ({"method": "cart", "params": {"max_depth": [1, 2]}}, {}, "'max_depth' cannot be"),
        (
            {"estimator": "sklearn.svm:SVC", "search": {"C": [1]}, "search_metric": "brier"},
            {},
            "needs `predict_proba`",
        ),
        ("cart", {"datasets": [{"path": "t.csv", "holdout": "./t.csv"}]}, "another file"),
        ("cart", {"control": "carts"}, "control: .*did you mean 'cart'"),
        ("cart", {"split": {"folds": 5, "train": 40}}, "either `folds` or the shares"),
        ("cart", {"metrics": ["rocauc"]}, "did you mean 'roc_auc'"),
        ("cart", {"metrics": ["mine:accuracy"]}, "is taken"),
        ("cart", {"metrics": ["mine:cost"]}, "neither installed nor in"),
    ],
)
def test_a_mistake_is_named_before_any_run(lab, method, keys, message):
    with pytest.raises(InputError, match=rf"line \d+: .*{message}"):
        lab.configure(method, **keys).plan()


NEIGHBOURS = {"estimator": "sklearn.neighbors:KNeighborsClassifier", "name": "near"}


def test_a_search_says_what_it_could_not_fit(lab):
    grid = {"algorithm": ["kd_tree", "brute"], "metric": ["cosine", "euclidean"]}
    lab.configure(NEIGHBOURS | {"search": grid}, seeds=1)
    with pytest.warns(InputWarning, match="the search leaves out {'algorithm': 'kd_tree', 'me"):
        lab.run()
    protocol = paragraph(Summary(lab.run()))
    assert (lab.done, "left out (algorithm=kd_tree, metric=cosine)," in protocol) == ([], True)


@pytest.mark.parametrize("trials", [None, 3])
def test_a_value_that_fails_in_every_combination_is_an_error(lab, trials):
    grid = {"weights": ["uniform", "distanse"], "n_neighbors": [1, 3]}
    lab.configure(NEIGHBOURS | {"search": grid, "search_trials": trials}, seeds=1)
    assert "weights=distanse fails in every combination" in lab.run().failures[0].message


@pytest.mark.filterwarnings("ignore")
def test_a_random_search_that_draws_only_a_values_bad_combinations_goes_on(lab):
    grid = {"algorithm": ["kd_tree", "brute"], "metric": ["cosine", "euclidean"]}
    results = lab.configure(NEIGHBOURS | {"search": grid, "search_trials": 2}, seeds=8).run()
    assert not results.failures
    assert any(run.left_out for run in results.runs)


@pytest.mark.parametrize("kind", ["Guess", "Prepared"])
def test_warnings_are_stored_and_reported(lab, kind):
    lab.configure("cart", lab.stunt("warn", kind=kind), metrics=["seconds"], control="cart")
    with pytest.warns(InputWarning):
        lab.run()
    summary = Summary(lab.run())
    assert lab.done == []
    assert any(
        "stunt warned in 3 of 3 runs" in text and "always" in text for text in notices(summary)
    )
    assert "limit of its own" in speed_ups(summary).caption


def test_a_run_can_be_repeated_by_hand_from_the_report(lab):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (120, 4)), columns=[*"xyz", "c"])
    table["c"] = table["c"].mod(2).map({0: "no", 1: "yes"})
    lab.write("t.csv", table.to_csv(index=False))
    forest = {"estimator": "sklearn.ensemble:RandomForestClassifier", "params": {"n_estimators": 3}}
    results = lab.configure(forest, datasets=["t.csv"], split={"folds": 2}, seeds=2).run()
    write_report(results, lab.folder / "report", predictions=True)
    runs, folds, predictions = (
        pd.read_csv(lab.folder / "report" / f"{name}.csv").query("seed == 1 and fold == 1")
        for name in ("runs", "folds", "predictions")
    )
    train = table.iloc[folds.query("part != 'holdout'")["row"]]
    model = RandomForestClassifier(3, random_state=runs["random_state"].item())
    model.fit(train[[*"xyz"]], train["c"])
    by_hand = model.predict(table.iloc[predictions["row"]][[*"xyz"]])
    assert list(by_hand) == list(predictions["prediction"])
