"""The three scores that `fit` and `show` report, and the trivial rule that they are judged by."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import METRICS, Predictions, Undefined
from mqsrun.trees.tree import Tree, majority

SCORED = {"accuracy": "Accuracy", "roc_auc": "ROC AUC", "brier": "Brier score"}


def scores_of(predictions: Predictions, positive: str | None = None) -> dict[str, float]:
    """Without those that are undefined on these rows."""
    scores, predictions = {}, replace(predictions, positive=positive)
    for name in SCORED:
        with suppress(Undefined):
            scores[name] = METRICS[name].score(predictions)
    return scores


def tree_predictions(tree: Tree, X: np.ndarray, truth: np.ndarray) -> Predictions:
    """For encoded rows, whose true classes are given as text."""
    return _predictions(tree.classes, tree.predict_proba(X), truth)


def trivial_predictions(classes: Sequence[str], rows: np.ndarray, truth: np.ndarray) -> Predictions:
    """Always the class with the most training `rows`, and the classes' shares as the risks."""
    return _predictions(classes, np.tile(rows / rows.sum(), (len(truth), 1)), truth)


def _predictions(known: Sequence[str], probabilities: np.ndarray, truth: np.ndarray) -> Predictions:
    classes = sorted({*known, *pd.unique(truth)})
    by_class = np.zeros((len(truth), len(classes)))
    by_class[:, pd.Index(classes).get_indexer(pd.Index(known))] = probabilities
    predicted = np.array(known, dtype=object)[majority(probabilities)]
    return Predictions(truth.tolist(), predicted.tolist(), classes, by_class)
