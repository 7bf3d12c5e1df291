"""Scoring a run's predictions.

scikit-learn takes longer to score a small tree than to fit it. So the worker scores its run, and
the record keeps the scores with a hash of all that they follow from. They count only while that
hash holds, so none is ever stale.
"""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

from mqsrun.evaluation import metrics as formulas
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined

Scores = dict[str, float | str]  # by metric: the value, or why there is none


class KeptScores(TypedDict):
    source: str  # the hash
    values: Scores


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


def up_to_date(
    kept: KeptScores | None, predictions: Predictions, metrics: Iterable[Metric]
) -> KeptScores:
    """The kept scores that still hold, with those that they lack. `metrics` are mqsrun's own."""
    source = _source(predictions)
    known = kept["values"] if kept and kept["source"] == source else {}
    lacking = (metric for metric in metrics if metric.name not in known)
    return KeptScores(source=source, values=known | scores_of(predictions, lacking))


def _source(predictions: Predictions) -> str:
    positive = [predictions.positive or ""]
    digest = hashlib.sha256()
    for texts in _code(), positive, predictions.classes, predictions.truth, predictions.predicted:
        digest.update("\0".join([str(len(texts)), *texts, ""]).encode(errors="surrogatepass"))
    for matrix in predictions.probabilities, predictions.decisions:
        digest.update(b"none" if matrix is None else matrix.astype("<f8").tobytes())
    return digest.hexdigest()[:32]


@cache
def _code() -> list[str]:
    ours = hashlib.sha256(Path(formulas.__file__).read_bytes()).hexdigest()
    return [ours, version("scikit-learn")]
