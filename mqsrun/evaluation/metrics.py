"""Metrics. A metric is a function of predictions, with a name and a direction."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

Confusion = Counter[tuple[str, str]]  # rows by (true class, predicted class)


class Undefined(Exception):
    """A metric has no value for these predictions. The message says why."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a learner said about some rows, beside the truth."""

    truth: Sequence[str]
    predicted: Sequence[str]
    classes: Sequence[str]  # sorted
    probabilities: np.ndarray | None = None  # rows by classes

    @cached_property
    def quality(self) -> dict[str, float]:
        return quality(Counter(zip(self.truth, self.predicted, strict=True)))

    def require_probabilities(self) -> np.ndarray:
        if self.probabilities is None:
            raise Undefined("the method gives no class probabilities")
        return self.probabilities

    def require_two_classes(self) -> None:
        if len(set(self.truth)) < 2:
            raise Undefined("the holdout rows have only one class")

    def one_against_rest(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have this class, and the probability that each row was given for it."""
        column = self.require_probabilities()[:, self.classes.index(label)]
        return np.array(self.truth, dtype=object) == label, column


class Metric(NamedTuple):
    name: str
    digits: int = 4
    lower_is_better: bool = False
    function: Callable[[Predictions], float] | None = None  # None if it is recorded, as time is
    needs_probabilities: bool = False

    def score(self, predictions: Predictions) -> float:
        """The value, which is always finite. Raises `Undefined` if there is none."""
        assert self.function, f"{self.name} is not computed from predictions"
        value = float(self.function(predictions))
        if not math.isfinite(value):
            raise Undefined(f"the function gave {value}")
        return value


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
        "precision": fmean(n / (predicted[label] or 1) for label, n in hits.items()),
        "recall": fmean(n / (actual[label] or 1) for label, n in hits.items()),
        "f1": fmean(2 * n / (actual[label] + predicted[label] or 1) for label, n in hits.items()),
    }


def _sklearn(function: str, *args: Any, **options: Any) -> float:
    metrics = import_module("sklearn.metrics")  # it takes a second, and most reports need none
    with warnings.catch_warnings(action="ignore"):  # about classes that a small fold lacks
        return getattr(metrics, function)(*args, **options)


def _balanced_accuracy(predictions: Predictions) -> float:
    return _sklearn("balanced_accuracy_score", predictions.truth, predictions.predicted)


def _kappa(predictions: Predictions) -> float:
    predictions.require_two_classes()
    return _sklearn("cohen_kappa_score", predictions.truth, predictions.predicted)


def _mcc(predictions: Predictions) -> float:
    predictions.require_two_classes()
    return _sklearn("matthews_corrcoef", predictions.truth, predictions.predicted)


def _roc_auc(predictions: Predictions) -> float:
    return _mean_against_rest("roc_auc_score", predictions)


def _average_precision(predictions: Predictions) -> float:
    return _mean_against_rest("average_precision_score", predictions)


def _mean_against_rest(function: str, predictions: Predictions) -> float:
    """Of two classes the second is the positive one. Of more, each in the truth takes a turn."""
    predictions.require_probabilities()
    predictions.require_two_classes()
    classes = predictions.classes
    positives = classes[1:] if len(classes) == 2 else set(predictions.truth)
    return fmean(_sklearn(function, *predictions.one_against_rest(label)) for label in positives)


def _log_loss(predictions: Predictions) -> float:
    probabilities = predictions.require_probabilities()
    if len(predictions.classes) < 2:
        predictions.require_two_classes()
    return _sklearn("log_loss", predictions.truth, probabilities, labels=predictions.classes)


def _brier(predictions: Predictions) -> float:
    """Summed over the classes here, as scikit-learn before 1.7 takes only two."""
    total = sum(
        _sklearn("brier_score_loss", *predictions.one_against_rest(label), pos_label=True)
        for label in predictions.classes
    )
    return total / 2 if len(predictions.classes) == 2 else total


ACCURACY = Metric("accuracy", function=lambda predictions: predictions.quality["accuracy"])
QUALITY = (
    ACCURACY,
    Metric("precision", function=lambda predictions: predictions.quality["precision"]),
    Metric("recall", function=lambda predictions: predictions.quality["recall"]),
    Metric("f1", function=lambda predictions: predictions.quality["f1"]),
)
TRAIN_ACCURACY = Metric("train_accuracy")
NODES = Metric("nodes", 1, lower_is_better=True)
HEIGHT = Metric("height", 1, lower_is_better=True)
TIME = Metric("time", 3, lower_is_better=True)  # seconds of learning and of solving

# Those that a config can name.
METRICS = {
    metric.name: metric
    for metric in (
        *QUALITY,
        TRAIN_ACCURACY,
        Metric("balanced_accuracy", function=_balanced_accuracy),
        Metric("kappa", function=_kappa),
        Metric("mcc", function=_mcc),
        Metric("roc_auc", function=_roc_auc, needs_probabilities=True),
        Metric("average_precision", function=_average_precision, needs_probabilities=True),
        Metric("log_loss", lower_is_better=True, function=_log_loss, needs_probabilities=True),
        Metric("brier", lower_is_better=True, function=_brier, needs_probabilities=True),
    )
}
