"""The positive class, and the scores of a method that has no probabilities."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.svm import SVC

from mqsrun.errors import InputError, InputWarning
from mqsrun.report.notices import notices
from mqsrun.report.sections import protocol, results
from mqsrun.report.summary import Summary

LOGISTIC, MACHINE = "sklearn.linear_model:LogisticRegression", "sklearn.svm:SVC"
OWN = """
def mean_score(y_true, y_score):
    return y_score[y_true == y_score.name].mean()
"""


def study(lab, *methods, classes=("cancer", "healthy"), positive=None, **keys):
    """The first class is rare. Returns the rows, of which every second one is held out."""
    codes = np.maximum(np.arange(120) // 2 % 6 * len(classes) // 6, np.arange(120) // 2 % 6 > 0)
    X = (np.random.default_rng(0).normal(size=(120, 2)) + codes[:, None]).round(3)
    y = np.array(classes)[codes]
    rows = "".join(f"{a},{b},{-(n % 2)},{y[n]}\n" for n, (a, b) in enumerate(X))
    lab.write("t.csv", f"a,b,fold,class\n{rows}")
    lab.write("mine.py", OWN)
    dataset = {"path": "t.csv", "folds": "fold", "positive": positive}
    lab.configure(*methods, datasets=[dataset], seeds=1, **keys)
    return X, y


def sklearns(name, **params):
    return {"function": f"sklearn.metrics:{name}", "params": params}


@pytest.mark.parametrize("positive", ["cancer", "healthy"])
def test_every_metric_with_a_positive_class_takes_the_named_one(lab, positive):
    own = [*map(sklearns, ["average_precision_score", "roc_auc_score", "f1_score"])]
    study(lab, LOGISTIC)
    lab.run()
    listed = ["average_precision", "roc_auc", "mine:mean_score", *own]
    study(lab, LOGISTIC, positive=positive, metrics=listed)
    (run,) = lab.run().runs
    assert lab.done == []
    truth = np.array(run.holdout.truth) == positive
    score = run.probabilities[:, run.holdout.classes.index(positive)]
    expected = {
        "average_precision": metrics.average_precision_score(truth, score),
        "roc_auc": metrics.roc_auc_score(truth, score),
        "f1_score": metrics.f1_score(truth, np.array(run.predictions) == positive),
        "mean_score": score[truth].mean(),
    }
    expected |= {f"{name}_score": expected[name] for name in ("average_precision", "roc_auc")}
    assert {name: run.scores[name] for name in expected} == pytest.approx(expected)


def test_one_table_may_be_listed_once_for_each_positive_class(lab):
    study(lab, LOGISTIC, classes=("a", "b", "c"))
    datasets = [{"name": c, "path": "t.csv", "folds": "fold", "positive": c} for c in "abc"]
    lab.configure(LOGISTIC, datasets=datasets, seeds=1, metrics=["mine:mean_score", "roc_auc"])
    for column, run in enumerate(lab.run().runs):
        truth, score = np.array(run.holdout.truth) == run.dataset, run.probabilities[:, column]
        assert run.scores["mean_score"] == pytest.approx(score[truth].mean())
        assert run.scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, score))
    assert len(lab.done) == 1


def test_a_metrics_own_pos_label_chooses_its_scores(lab):
    own = sklearns("average_precision_score", pos_label="cancer")
    study(lab, LOGISTIC, metrics=[own])
    (run,) = lab.run().runs
    truth = np.array(run.holdout.truth) == "cancer"
    expected = metrics.average_precision_score(truth, run.probabilities[:, 0])
    assert run.scores["average_precision_score"] == pytest.approx(expected)


@pytest.mark.parametrize("positive", ["healthy", None])
def test_the_report_names_the_positive_class(lab, positive):
    study(lab, LOGISTIC, positive=positive, metrics=["average_precision"])
    summary = Summary(lab.run())
    named = f"positive class is “{positive or 'cancer'}” on t"
    assert named in protocol.paragraph(summary)
    assert named in results.section(summary).blocks[0].caption
    assert any("names no positive class" in text for text in notices(summary)) == (not positive)


def test_a_wrong_name_has_its_line(lab):
    study(lab, "cart", positive="canser")
    with pytest.raises(InputError, match=r"line 4: datasets.positive: .* did you mean 'cancer'"):
        lab.plan()


@pytest.mark.parametrize(
    ("metric", "positive", "is_changed"),
    [
        ("average_precision", "cancer", False),
        ("average_precision", "healthy", True),
        ("roc_auc", "healthy", False),
        ("accuracy", "healthy", False),
        ("mine:mean_score", "cancer", False),
        ("mine:mean_score", "healthy", True),
        ("sklearn.metrics:f1_score", "healthy", True),
    ],
)
def test_naming_it_repeats_only_a_search_that_it_changes(lab, metric, positive, is_changed):
    method = {"method": "cart", "search": {"max_depth": [1, 2]}, "search_metric": metric}
    keys = []
    for named in (None, positive):
        study(lab, method, positive=named)
        keys.append(lab.plan().runs[0].key)
    assert (keys[0] != keys[1]) == is_changed


@pytest.mark.parametrize("positive", ["cancer", "healthy"])
def test_a_search_aims_at_the_positive_class(lab, positive):
    method = {
        "estimator": "sklearn.dummy:DummyClassifier",
        "params": {"strategy": "constant"},
        "search": {"constant": ["healthy", "cancer"]},
        "search_metric": "sklearn.metrics:recall_score",
    }
    study(lab, method, positive=positive)
    assert lab.run().runs[0].chosen == {"constant": positive}


@pytest.mark.parametrize("classes", [("cancer", "healthy"), ("cancer", "flu", "healthy")])
def test_the_decision_function_ranks_rows_but_is_no_probability(lab, classes):
    listed = ["roc_auc", "average_precision", "log_loss", "brier"]
    method = {"estimator": MACHINE, "search": {"C": [1.0]}, "search_metric": "roc_auc"}
    X, y = study(lab, method, classes=classes, positive="cancer", metrics=listed)
    (run,) = lab.run().runs
    given = SVC().fit(X[1::2], y[1::2]).decision_function(X[::2])
    rows = y[::2] == "cancer", -given if given.ndim == 1 else given[:, 0]
    assert run.scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(*rows))
    assert run.scores["average_precision"] == pytest.approx(metrics.average_precision_score(*rows))
    assert run.gaps.keys() == {"log_loss", "brier"}


def test_decisions_between_pairs_are_not_taken_for_classes(lab):
    method = {"estimator": MACHINE, "params": {"decision_function_shape": "ovo"}}
    study(lab, method, classes=["a", "b", "c"], metrics=["roc_auc"])
    with pytest.warns(InputWarning, match="pairs of classes"):
        assert "roc_auc" in lab.run().runs[0].gaps


@pytest.mark.parametrize(("classes", "named"), [(("True", "False"), "true"), (("1.0", "0.0"), "1")])
def test_the_positive_class_is_found_as_pandas_writes_it(lab, classes, named):
    study(lab, LOGISTIC, classes=classes, positive=named)
    assert lab.plan().outline.datasets[0].positive == classes[0]


@pytest.mark.parametrize("classes", [("fraud", "ok"), ("yes", "no"), ("0", "1"), ("1", "0")])
def test_the_rarer_of_two_classes_is_positive(lab, classes):
    study(lab, LOGISTIC, classes=classes, metrics=["average_precision", sklearns("f1_score")])
    (run,) = lab.run().runs
    truth = np.array(run.holdout.truth) == classes[0]
    score = run.probabilities[:, run.holdout.classes.index(classes[0])]
    assert run.scores["average_precision"] == metrics.average_precision_score(truth, score)
    assert run.scores["f1_score"] == metrics.f1_score(
        truth, np.array(run.predictions) == classes[0]
    )


def test_a_curve_keeps_the_positive_class_of_its_first_value(lab):
    generator = {"generator": "sklearn.datasets:make_classification", "name": "made"}
    datasets = [generator | {"params": {"weights": ["$share"]}}]
    lab.configure("cart", datasets=datasets, seeds=1, vary={"share": [0.2, 0.8]})
    assert [level.datasets[0].positive for level in lab.plan().outline.levels] == ["0"] * 2
