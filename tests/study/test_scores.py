"""Metrics in a study, and the time limit's part in which runs count."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from mqsrun.errors import InputWarning
from mqsrun.evaluation.metrics import Metric
from mqsrun.study.results import load_results, scoring
from mqsrun.study.results.packing import pack, unpack
from mqsrun.study.results.store import Outcome, writing
from mqsrun.study.running.runner import run_plan
from mqsrun.study.running.worker import do

METRICS = """
def misses(y_true, y_pred, weight=1):
    return weight * (y_true != y_pred).sum()

def faith(y_true, y_proba):
    return y_proba["1"].mean()

def broken(y_true, y_pred):
    return 1 / 0
"""


def test_a_metric_added_later_needs_no_new_runs(lab):
    lab.configure("cart").run()
    lab.write("mine.py", METRICS)
    misses = {"function": "mine:misses", "params": {"weight": 2}, "lower_is_better": True}
    results = lab.configure("cart", metrics=[misses, "ROC-AUC", "mine:faith", "mine:broken"]).run()
    assert lab.done == []
    assert (results.metrics[0].name, results.metrics[0].lower_is_better) == ("misses", True)
    shutil.rmtree(lab.folder)
    for run in load_results(lab.out).runs:
        assert run.scores["misses"] == round(2 * 130 * (1 - run.scores["accuracy"]))
        assert run.scores["faith"] == pytest.approx(run.probabilities[:, 1].mean())
        assert run.scores["train_accuracy"] == 1 >= run.scores["roc_auc"] > 0.5
        assert run.gaps == {"broken": "the function raised ZeroDivisionError: division by zero"}


@pytest.fixture
def scored(monkeypatch):
    """The names of the metrics that this process computes, once for each run."""
    names, score = [], Metric.score
    monkeypatch.setattr(Metric, "score", lambda one, p: names.append(one.name) or score(one, p))
    return names


@pytest.mark.slow
def test_the_workers_score_their_runs(lab, scored):
    runs = lab.configure("cart", metrics=["mcc", "roc_auc"]).run(jobs=1).runs
    assert scored == []
    for run in runs:
        assert run.scores["mcc"] == matthews_corrcoef(run.holdout.truth, run.predictions)
        area = roc_auc_score(run.holdout.truth, run.probabilities[:, 1])
        assert run.scores["roc_auc"] == pytest.approx(area, abs=1e-14)


def test_a_metric_is_computed_once_and_shown_only_while_it_is_listed(lab, scored):
    lab.configure("cart", metrics=["kappa"]).run()
    scored.clear()
    lab.configure("cart", metrics=["mcc", "kappa"]).run()
    runs = lab.configure("cart", metrics=["mcc"]).run().runs
    assert scored == ["mcc"] * 3
    assert all("mcc" in run.scores and "kappa" not in run.scores for run in runs)


def test_scoring_counts_towards_a_batch_but_not_towards_the_time_limit(lab, monkeypatch):
    plan = lab.configure("cart", seeds=1).plan()
    (task,), delay = plan.runs, [0]
    clock = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + delay[0])
    monkeypatch.setattr(Metric, "score", lambda *_: delay.__setitem__(0, 1000) or 0.5)
    outcome = do(plan.data[task.split.table], task)
    assert unpack(outcome.record)["limited_seconds"] < 1000 < outcome.seconds


def test_a_shared_run_is_scored_once_for_each_positive_class(lab, scored):
    lab.write("t.csv", "x,class\n" + "".join(f"{n % 5},{'abc'[n % 3]}\n" for n in range(60)))
    datasets = [{"name": name, "path": "t.csv", "positive": name} for name in "abc"]
    lab.configure("cart", datasets=datasets, metrics=["roc_auc"], seeds=1).run()
    lab.run()
    assert scored.count("roc_auc") == 3


def test_a_report_computes_no_score_and_leaves_the_store_as_it_is(lab, scored, monkeypatch):
    results = lab.configure("cart", metrics=["mcc"]).run()
    scored.clear()
    before = (lab.out / "runs.sqlite").read_bytes()
    monkeypatch.setattr(scoring, "OURS", "other formulas")
    assert (load_results(lab.out), scored) == (results, [])
    assert (lab.out / "runs.sqlite").read_bytes() == before


def test_a_repeated_run_is_scored_anew(lab):
    lab.write(
        "mine.py",
        "from label import L\nclass Mine:\n fit = print\n predict = lambda _, X: [L] * len(X)",
    )
    recalls = []
    for label in 0, 1:
        lab.write("label.py", f"L = {label}")
        metrics = ["sklearn.metrics:recall_score"]
        (run,) = lab.configure("mine:Mine", metrics=metrics, seeds=1).run().runs
        assert run.scores["accuracy"] == np.mean(np.array(run.holdout.truth) == str(label))
        recalls.append(run.scores["recall_score"])
    assert recalls == [0, 1]


def test_an_upgrade_scores_every_run_again(lab, scored, monkeypatch):
    lab.configure("cart", metrics=["mcc"]).run()
    scored.clear()
    monkeypatch.setattr(scoring, "OURS", "other formulas")
    lab.run()
    assert (lab.done, scored.count("mcc")) == ([], 3)


def test_a_learner_without_probabilities_has_a_gap(lab):
    (run,) = lab.configure("stunts:Guess", metrics=["log_loss"], seeds=1).run().runs
    assert run.gaps == {"log_loss": "the method gives no class probabilities"}
    assert "log_loss" not in run.scores


@pytest.mark.parametrize("body", ["return [[2, 1]] * len(X)", "return [1] * len(X)", "1 / 0"])
def test_faulty_probabilities_are_named_and_cost_no_run(lab, body):
    source = f"from stunts import Guess\nclass Mine(Guess):\n    def predict_proba(self, X): {body}"
    lab.write("mine.py", source)
    with pytest.warns(InputWarning, match="Mine: predict_proba is not used"):
        (run,) = lab.configure("mine:Mine", seeds=1).run().runs
    assert run.probabilities is None


@pytest.mark.parametrize("method", ["c45", "sklearn.tree:DecisionTreeClassifier"])
def test_probabilities_follow_their_classes_when_one_was_never_learned(lab, method):
    rows = "".join(f"{n % 2},{['z', '10'][n % 2]},{n % 3}\n" for n in range(30))
    lab.write("t.csv", f"x,class,fold\n{rows}0,9,0\n")
    run = (
        lab.configure(method, datasets=[{"path": "t.csv", "folds": "fold"}], seeds=1).run().runs[0]
    )
    assert run.holdout.classes == ("10", "9", "z")
    assert not run.probabilities[:, 1].any()
    assert tuple(np.array(run.holdout.classes)[run.probabilities.argmax(axis=1)]) == run.predictions


def test_a_time_out_is_repeated_only_if_the_limit_grows(lab):
    (task,) = lab.configure("cart", seeds=1).plan().runs
    lab.out.mkdir()
    with writing(lab.out) as store:
        store.add([(task.key, Outcome(limit_hit=50))])
    for limit, finished in [(50, 0), (20, 0), (51, 1)]:
        results = lab.configure("cart", seeds=1, time_limit=limit).run()
        assert (len(lab.done), len(results.runs)) == (finished, finished)
        assert len(results.timeouts) == 1 - finished


def test_a_stored_run_that_took_longer_than_the_limit_is_a_time_out(lab):
    lab.configure("cart").run()
    results = lab.configure("cart", time_limit=1e-7).run()
    assert (lab.done, results.runs, len(results.timeouts)) == ([], (), 3)


def test_scikit_learns_functions_serve_as_own_metrics_and_for_a_search(lab):
    hits = {"name": "hits", "function": "sklearn.metrics:recall_score", "params": {"pos_label": 1}}
    method = {"method": "cart", "search": {"max_depth": [1, 2]}, "search_metric": "hits"}
    metrics = [hits, "sklearn.metrics:roc_auc_score", "roc_auc"]
    (run,) = lab.configure(method, metrics=metrics, seeds=1).run().runs
    said = np.array(run.predictions)[np.array(run.holdout.truth) == "1"]
    assert run.scores["hits"] == np.mean(said == "1") > 0
    assert run.scores["roc_auc_score"] == pytest.approx(run.scores["roc_auc"], abs=1e-14)


def test_an_old_stores_own_metric_never_gets_the_value_of_ours_with_that_name(lab):
    lab.out.mkdir()
    shutil.copy(Path(__file__).parents[1] / "release/0.2.0/runs.sqlite", lab.out)
    with closing(sqlite3.connect(lab.out / "runs.sqlite")) as store, store:
        outline = unpack(store.execute("SELECT outline FROM study").fetchone()[0])
        outline["metrics"].insert(0, ["mean_class_accuracy", 4, True])
        store.execute("UPDATE study SET outline = ?", [pack(outline)])
    results = load_results(lab.out)
    assert results.metrics[0].lower_is_better
    assert list(results.runs[0].gaps) == ["mean_class_accuracy"]
    assert "accuracy" in results.runs[0].scores


def test_mean_class_accuracy_is_the_accuracy_of_two_classes(lab):
    (run,) = lab.configure("cart", metrics=["mean_class_accuracy"], seeds=1).run().runs
    assert run.scores["mean_class_accuracy"] == pytest.approx(run.scores["accuracy"])


def test_a_narrowed_call_with_another_definition_leaves_the_studys_scores(lab):
    lab.write("mine.py", METRICS)
    whole = lab.configure("cart", metrics=["mine:misses"]).run()
    doubled = {"function": "mine:misses", "params": {"weight": 2}}
    part = run_plan(lab.configure("cart", metrics=[doubled], seeds=1).plan(), lab.out, is_view=True)
    assert part.runs[0].scores["misses"] == 2 * whole.runs[0].scores["misses"] > 0
    assert load_results(lab.out) == whole
