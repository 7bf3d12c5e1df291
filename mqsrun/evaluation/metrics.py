"""Metrics: numbers about a run, each with a name and a direction.

Most are functions of the predictions. A measure is one that the run records, such as its time.
"""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

Confusion = Counter[tuple[str, str]]  # rows by (true class, predicted class)
# From the classes and the named one, a metric's positive class; None if it depends on none.
Positive = Callable[[Sequence[str], str | None], str | None]


class Undefined(Exception):
    """A metric has no value for these predictions. The message says why."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a learner said about some rows, beside the truth."""

    truth: Sequence[str]
    predicted: Sequence[str]
    classes: Sequence[str]  # sorted
    probabilities: np.ndarray | None = None  # rows by classes
    decisions: np.ndarray | None = None  # likewise, from `decision_function`
    positive: str | None = None  # the class that the user named

    @cached_property
    def quality(self) -> dict[str, float]:
        return quality(Counter(zip(self.truth, self.predicted, strict=True)))

    @cached_property
    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        """The true and the predicted classes as numbers, which scikit-learn handles faster."""
        code_of = {label: code for code, label in enumerate(self.classes)}
        truth = np.array([code_of[label] for label in self.truth])
        return truth, np.array([code_of[label] for label in self.predicted])

    def scores(self, or_decisions: bool = False) -> np.ndarray:
        """The probabilities. To rank the rows for each class, the decisions will do instead."""
        if self.probabilities is not None:
            return self.probabilities
        if or_decisions and self.decisions is not None:
            return self.decisions
        other = " and no decision_function" if or_decisions else ""
        raise Undefined(f"the method gives no class probabilities{other}")

    def require_two_classes(self) -> None:
        if len(set(self.truth)) < 2:
            raise Undefined("the holdout rows have only one class")


def positive_class(classes: Sequence[str], named: str | None = None) -> str | None:
    """The class that the user named, or else the second of two. `classes` is sorted."""
    return named or (classes[1] if len(classes) == 2 else None)


class Metric(NamedTuple):
    name: str
    digits: int = 4
    lower_is_better: bool = False
    function: Callable[[Predictions], float] | None = None  # None if it is recorded, as time is
    needs_probabilities: bool = False
    takes_decisions: bool = False  # in place of probabilities
    positive: Positive = lambda classes, named: None
    detail: str | None = None  # the key of the learner's `details_` that holds the value

    @property
    def is_measure(self) -> bool:
        return self.detail is not None or self.name in MEASURES

    def score(self, predictions: Predictions) -> float:
        """The value, which is always finite. Raises `Undefined` if there is none."""
        assert self.function, f"{self.name} is not computed from predictions"
        value = float(self.function(predictions))
        if not math.isfinite(value):
            raise Undefined(f"the function gave {value}")
        return value


def positives_of(
    metrics: Iterable[Metric], classes: Sequence[str], named: str | None
) -> dict[str, str]:
    """By the metric's name, the positive class of each metric that depends on one."""
    return {one.name: label for one in metrics if (label := one.positive(classes, named))}


def quality(confusion: Confusion, classes: Collection[str] | None = None) -> dict[str, float]:
    """Accuracy, and macro averages of precision, recall and F1 in which 0/0 counts as 0.

    The classes are by default those that are true of a row or predicted for one. The values are
    scikit-learn's. They are counted here because every run needs them, and its calls are slow.
    """
    actual: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    for (truth, prediction), rows in confusion.items():
        actual[truth] += rows
        predicted[prediction] += rows
    hits = {label: confusion[label, label] for label in classes or actual | predicted}
    return {
        "accuracy": sum(hits.values()) / (actual.total() or 1),
        "precision": fmean([n / (predicted[label] or 1) for label, n in hits.items()]),
        "recall": fmean([n / (actual[label] or 1) for label, n in hits.items()]),
        "f1": fmean([2 * n / (actual[label] + predicted[label] or 1) for label, n in hits.items()]),
    }


def _sklearn(function: str, *args: Any, **options: Any) -> Any:
    from sklearn import config_context, metrics  # it takes a second, and most reports need none

    # The warnings are about classes that a small fold lacks.
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with unchecked, warnings.catch_warnings(action="ignore"):
        return getattr(metrics, function)(*args, **options)


def _balanced_accuracy(predictions: Predictions) -> float:
    return _sklearn("balanced_accuracy_score", *predictions.codes)


def _mean_class_accuracy(predictions: Predictions) -> float:
    """The accuracy of each class against the rest, averaged: equation 5 of the MQS paper.

    A wrong row counts against two classes: its own, and the one that was predicted.
    """
    return 1 - 2 * (1 - predictions.quality["accuracy"]) / len(predictions.classes)


def _agreement(function: str, predictions: Predictions) -> float:
    predictions.require_two_classes()
    return _sklearn(function, *predictions.codes)


def _area_under_roc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The share of pairs in which the positive row scores higher; a tie counts half.

    `roc_auc_score` gives the same, but its checks take longer than a small tree's fit.
    """
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.sum() / (2 * len(positives) * len(negatives)))


def _ranking(name: str, area: Callable[..., float], positive: Positive) -> Metric:
    """A curve's area for the positive class; or else the mean for each class against the rest."""

    def score(predictions: Predictions) -> float:
        scores, truth = predictions.scores(or_decisions=True), predictions.codes[0]
        predictions.require_two_classes()
        classes, codes = predictions.classes, np.unique(truth).tolist()
        if label := positive_class(classes, positive(classes, predictions.positive)):
            if label not in predictions.truth:
                raise Undefined(f"no holdout row has the class {label!r}")
            codes = [classes.index(label)]
        return fmean(area(truth == code, scores[:, code]) for code in codes)

    needs: dict[str, Any] = {"needs_probabilities": True, "takes_decisions": True}
    return Metric(name, function=score, positive=positive, **needs)


def _log_loss(predictions: Predictions) -> float:
    probabilities, labels = predictions.scores(), range(len(predictions.classes))
    if len(labels) < 2:
        raise Undefined("the rows have only one class")
    return _sklearn("log_loss", predictions.codes[0], probabilities, labels=list(labels))


def _brier(predictions: Predictions) -> float:
    """As scikit-learn's since 1.7. Before that, it took only two classes."""
    probabilities = predictions.scores()
    errors = np.eye(len(predictions.classes))[predictions.codes[0]] - probabilities
    total = float((errors**2).sum(axis=1).mean())
    return total / 2 if len(predictions.classes) == 2 else total


def _counted(name: str) -> Metric:
    return Metric(name, function=lambda predictions: predictions.quality[name])


QUALITY = tuple(map(_counted, ("accuracy", "precision", "recall", "f1")))
ACCURACY = QUALITY[0]
TRAIN_ACCURACY = Metric("train_accuracy")
NODES = Metric("nodes", 1, lower_is_better=True)
LEAVES = Metric("leaves", 1, lower_is_better=True)
HEIGHT = Metric("height", 1, lower_is_better=True)
SECONDS = Metric("seconds", 3, lower_is_better=True)  # of learning and of solving
CPU_SECONDS = SECONDS._replace(name="cpu_seconds")
# The measures that a config can name, beside the keys of `details_`.
MEASURES = {measure.name: measure for measure in (LEAVES, NODES, HEIGHT, SECONDS, CPU_SECONDS)}

# Those that a config can name.
METRICS = {
    metric.name: metric
    for metric in (
        *QUALITY,
        TRAIN_ACCURACY,
        Metric("balanced_accuracy", function=_balanced_accuracy),
        Metric("mean_class_accuracy", function=_mean_class_accuracy),
        Metric("kappa", function=partial(_agreement, "cohen_kappa_score")),
        Metric("mcc", function=partial(_agreement, "matthews_corrcoef")),
        # Two classes have the same area under the ROC curve, whichever is positive.
        _ranking("roc_auc", _area_under_roc, lambda classes, named: named if classes[2:] else None),
        _ranking("average_precision", partial(_sklearn, "average_precision_score"), positive_class),
        Metric("log_loss", lower_is_better=True, function=_log_loss, needs_probabilities=True),
        Metric("brier", lower_is_better=True, function=_brier, needs_probabilities=True),
    )
}


def is_ours(metric: Metric) -> bool:
    return metric == METRICS.get(metric.name)


_PRINTED_NAMES = {name: name.replace("_", " ") for name in METRICS} | {
    "f1": "F1",
    "cpu_seconds": "CPU seconds",
    "kappa": "Cohen's kappa",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "brier": "Brier score",
}


def in_print(metric: str) -> str:
    """A metric's name as a paper writes it."""
    return _PRINTED_NAMES.get(metric, metric)
