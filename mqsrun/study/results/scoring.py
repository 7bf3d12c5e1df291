"""Scoring a run's predictions.

scikit-learn takes longer to score a small tree than to fit it. So a worker scores its own run, and
the store keeps the scores. A report only reads them.
"""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mqsrun.evaluation import metrics as formulas
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined

Scores = dict[str, float | str]  # by metric: the value, or why there is none

# Scores are kept with the code that gave them: this hash, read on import so that it is of the code
# which runs, or else `USERS`.
OURS = f"{hashlib.sha256(Path(formulas.__file__).read_bytes()).hexdigest()[:16]} "
OURS += version("scikit-learn")
USERS = "user's"


def scores_of(predictions: Predictions, metrics: Iterable[Metric]) -> Scores:
    """By each metric that has a function."""
    scores: Scores = {}
    for metric in metrics:
        try:
            if metric.function and not predictions.truth:
                scores[metric.name] = "the data set has no holdout"
            elif metric.function:
                scores[metric.name] = metric.score(predictions)
        except Undefined as error:
            scores[metric.name] = str(error)
    return scores


def stored_predictions(
    run: Mapping[str, Any], split: Mapping[str, Any], flat: np.ndarray | None, positive: str | None
) -> Predictions:
    """From the records of a run and of its split, and the run's probabilities."""
    truth, decisions = split["truth"], run["decisions"]
    return Predictions(
        truth,
        run["predictions"],
        sorted({*truth, *split["learned_classes"]}),
        None if flat is None else flat.reshape(len(truth), -1),
        None if decisions is None else np.array(decisions),
        positive,
    )
