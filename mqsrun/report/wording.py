"""Ranges, p-values and lists as they stand in a report's sentences, and the names of its files."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mqsrun.phrases import listed

_SMALLEST_P = 0.0001
_METRIC_NAMES = {
    "f1": "F1",
    "train_accuracy": "train accuracy",
    "balanced_accuracy": "balanced accuracy",
    "mean_class_accuracy": "mean class accuracy",
    "kappa": "Cohen's kappa",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "brier": "Brier score",
}


def in_print(metric: str) -> str:
    """A metric's name as a paper would write it, for all that can go into one."""
    return _METRIC_NAMES.get(metric, metric)


def on_which(datasets_by_method: Mapping[str, Sequence[str]]) -> str:
    """As in "a and b on x; c on x and y"."""
    methods: dict[str, list[str]] = {}
    for method, datasets in datasets_by_method.items():
        if datasets:
            methods.setdefault(listed(datasets), []).append(method)
    return "; ".join(f"{listed(names)} on {datasets}" for datasets, names in methods.items())


def span(values: Iterable[float], form: str = "g") -> str:
    """As in "3 to 5", or "3" if that is all."""
    ordered = sorted(values)
    low, high = format(ordered[0], form), format(ordered[-1], form)
    return low if low == high else f"{low} to {high}"


def p_text(p: float) -> str:
    return f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.4f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < _SMALLEST_P else f"p = {p_text(p)}"


def file_stem(name: str) -> str:
    """A user's name for a metric, made safe for a file's name and a LaTeX label."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda char: f"-{ord(char[0]):x}-", name)


def pages(stem: str, items: Sequence[str], per_page: int) -> Iterator[tuple[str, list[str]]]:
    """The items of each page, under the names stem, stem-2, stem-3 and so on."""
    for page, start in enumerate(range(0, len(items), per_page), start=1):
        yield f"{stem}-{page}" if start else stem, list(items[start : start + per_page])
