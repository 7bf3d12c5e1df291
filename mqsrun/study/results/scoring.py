"""Scoring a run's predictions.

scikit-learn takes longer to score a small tree than to fit it. So a worker scores its own run, and
the store keeps the scores. A report only reads them.
"""

import hashlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from mqsrun.evaluation import metrics as formulas
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined

Scores = dict[str, float | str]  # by metric: the value, or why there is none

# Names the code of our metrics. It is read on import, so that it is of the code which runs.
OURS = hashlib.sha256(Path(formulas.__file__).read_bytes()).hexdigest()[:16] + version(
    "scikit-learn"
)


def scores_of(predictions: Predictions, metrics: Iterable[Metric]) -> Scores:
    scores: Scores = {}
    for metric in metrics:
        try:
            if not predictions.truth:
                raise Undefined("the data set has no holdout")
            scores[metric.name] = metric.score(predictions)
        except Undefined as error:
            scores[metric.name] = str(error)
    return scores


def stamped(scores: Scores, positive: str | None) -> dict[str, tuple[str, Scores]]:
    """As the store keeps those of our metrics."""
    return {positive or "": (OURS, scores)}
