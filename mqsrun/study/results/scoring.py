"""Scoring a run's predictions.

scikit-learn takes longer to score a small tree than to fit it. So the worker scores its run, and
the record keeps the scores with a hash of all that they follow from. They count only while that
hash holds, so none is ever stale.
"""

import hashlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

from mqsrun.evaluation import metrics as formulas
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined

Scores = dict[str, float | str]  # by metric: the value, or why there is none

# Read on import, so that it is the code which this process runs.
_CODE = [hashlib.sha256(Path(formulas.__file__).read_bytes()).hexdigest(), version("scikit-learn")]


class _Hashed(TypedDict):
    source: str
    values: Scores


# By positive class, or "" for none: data sets that differ only in that share their runs.
KeptScores = dict[str, _Hashed]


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


def up_to_date(kept: KeptScores, predictions: Predictions, metrics: Iterable[Metric]) -> KeptScores:
    """The kept scores that still hold, with those that they lack. `metrics` are mqsrun's own."""
    positive, source = predictions.positive or "", _source(predictions)
    found = kept.get(positive)
    known = found["values"] if found and found["source"] == source else {}
    values = known | scores_of(predictions, (one for one in metrics if one.name not in known))
    return kept | {positive: _Hashed(source=source, values=values)}


def _source(predictions: Predictions) -> str:
    digest = hashlib.sha256()
    for texts in _CODE, predictions.classes, predictions.truth, predictions.predicted:
        digest.update("\0".join([str(len(texts)), *texts, ""]).encode(errors="surrogatepass"))
    for matrix in predictions.probabilities, predictions.decisions:
        digest.update(b"none" if matrix is None else matrix.astype("<f8").tobytes())
    return digest.hexdigest()[:32]
