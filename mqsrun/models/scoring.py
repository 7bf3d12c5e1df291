"""The three scores that `fit` and `show` report, of a tree and of the trivial rule."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import METRICS, Predictions, Undefined
from mqsrun.trees.tree import majority

SCORED = {"accuracy": "Accuracy", "roc_auc": "ROC AUC", "brier": "Brier score"}


def scores_of(predictions: Predictions, positive: str | None) -> dict[str, float]:
    """Without those that are undefined on these rows."""
    scores, predictions = {}, replace(predictions, positive=positive)
    for name in SCORED:
        with suppress(Undefined):
            scores[name] = METRICS[name].score(predictions)
    return scores


def predictions_of(known: Sequence[str], risks: np.ndarray, truth: np.ndarray) -> Predictions:
    """From the `risks` of the `known` classes: for each row, or the same for all rows."""
    classes = sorted({*known, *pd.unique(truth)})
    by_class = np.zeros((len(truth), len(classes)))
    by_class[:, pd.Index(classes).get_indexer(pd.Index(known))] = risks
    predicted = np.array(known, dtype=object)[np.broadcast_to(majority(risks), len(truth))]
    return Predictions(truth.tolist(), predicted.tolist(), classes, by_class)
