"""What is measured of a run, and which way is better."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean
from typing import NamedTuple

Confusion = Counter[tuple[str, str]]  # rows by (true class, predicted class)


class Metric(NamedTuple):
    name: str
    digits: int
    lower_is_better: bool = False


ACCURACY = Metric("accuracy", 4)
QUALITY = (ACCURACY, Metric("precision", 4), Metric("recall", 4), Metric("f1", 4))
NODES = Metric("nodes", 1, lower_is_better=True)
HEIGHT = Metric("height", 1, lower_is_better=True)
TIME = Metric("time", 3, lower_is_better=True)  # seconds of learning and of solving


def quality(confusion: Confusion, classes: Collection[str] | None = None) -> dict[str, float]:
    """Accuracy, and unweighted means over classes in which 0/0 counts as 0.

    The classes are by default those that are true of a row or predicted for one.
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
