import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from mqsrun.evaluation.metrics import METRICS, Metric, Predictions, Undefined


def by_scikit_learn(truth, predicted, classes, probabilities, positive=1):
    """Every metric, by the call that a user of scikit-learn would write."""
    macro = {"average": "macro", "zero_division": 0}
    indicators = np.array(truth)[:, None] == np.array(classes)
    if len(classes) == 2:
        auc = sk.roc_auc_score(truth, probabilities[:, 1])
        precision = sk.average_precision_score(indicators[:, positive], probabilities[:, positive])
        brier = sk.brier_score_loss(truth, probabilities[:, 1], pos_label=classes[1])
    else:
        auc = sk.roc_auc_score(truth, probabilities, multi_class="ovr", labels=classes)
        precision = sk.average_precision_score(indicators, probabilities)
        brier = sk.brier_score_loss(truth, probabilities, labels=classes)
    return {
        "accuracy": sk.accuracy_score(truth, predicted),
        "precision": sk.precision_score(truth, predicted, **macro),
        "recall": sk.recall_score(truth, predicted, **macro),
        "f1": sk.f1_score(truth, predicted, **macro),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted),
        "mean_class_accuracy": np.mean(
            [sk.accuracy_score(np.equal(truth, c), np.equal(predicted, c)) for c in classes]
        ),
        "kappa": sk.cohen_kappa_score(truth, predicted),
        "mcc": sk.matthews_corrcoef(truth, predicted),
        "roc_auc": auc,
        "average_precision": precision,
        "log_loss": sk.log_loss(truth, probabilities, labels=classes),
        "brier": brier,
    }


@pytest.mark.slow
@given(st.integers(2, 4), st.integers(0, 5))
def test_every_metric_is_scikit_learns(n_classes, seed):
    rng, classes = np.random.default_rng(seed), list("abcd"[:n_classes])
    truth = [*classes, *rng.choice(classes, 20).tolist()]
    probabilities = rng.dirichlet(np.ones(n_classes), len(truth))
    said = truth, rng.choice(classes, len(truth)).tolist(), classes, probabilities
    ours = {name: m.score(Predictions(*said)) for name, m in METRICS.items() if m.function}
    assert ours == pytest.approx(by_scikit_learn(*said))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(-2, 2)), max_size=12))
def test_the_area_under_the_curve_is_scikit_learns_where_scores_tie(rows):
    truth, scores = zip(("a", 0), ("b", 0), *rows, strict=True)
    decisions = np.outer(scores, [-1.0, 1.0])
    area = METRICS["roc_auc"].score(Predictions(truth, truth, "ab", decisions=decisions))
    assert area == pytest.approx(sk.roc_auc_score(truth, scores), abs=1e-14)


def test_a_class_that_the_holdout_lacks_is_left_out_of_the_average():
    probabilities = np.array([[0.6, 0.2, 0.2], [0.1, 0.3, 0.6], [0.7, 0.25, 0.05]])
    predictions = Predictions(list("abb"), list("aca"), list("abc"), probabilities)
    assert METRICS["roc_auc"].score(predictions) == (0.5 + 1) / 2


def test_mean_class_accuracy_counts_a_class_that_only_the_learning_rows_have():
    predictions = Predictions(list("aabb"), list("abbb"), list("abc"))
    assert METRICS["mean_class_accuracy"].score(predictions) == pytest.approx((0.75 + 0.75 + 1) / 3)


@pytest.mark.parametrize("name", ["kappa", "mcc", "roc_auc", "average_precision"])
def test_one_class_in_the_holdout_leaves_no_value(name):
    predictions = Predictions(list("aa"), list("ab"), list("ab"), np.eye(2))
    with pytest.raises(Undefined, match="only one class"):
        METRICS[name].score(predictions)


@pytest.mark.parametrize("name", [name for name, m in METRICS.items() if m.needs_probabilities])
def test_no_probabilities_leave_no_value(name):
    with pytest.raises(Undefined, match="no class probabilities"):
        METRICS[name].score(Predictions(list("ab"), list("ab"), list("ab")))


def test_nan_is_no_score():
    with pytest.raises(Undefined, match="gave nan"):
        Metric("odd", function=lambda _: np.nan).score(Predictions(["a"], ["a"], ["a"]))
