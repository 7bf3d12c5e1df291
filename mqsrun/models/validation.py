"""Cross-validating one method on one table, and choosing the size of its tree."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mqsrun.datasets.dataset import Dataset
from mqsrun.evaluation.metrics import METRICS, Confusion, Predictions, Undefined
from mqsrun.evaluation.splitters import KFold, Split
from mqsrun.learners.wrappers import innermost
from mqsrun.models.fitting import loaded, tree_of
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.fitting import EstimatorOnSplit
from mqsrun.study.estimators.spec import MethodSpec

DEFAULT_FOLDS = 5
SCORED = ("accuracy", "roc_auc", "brier")


class Estimate(NamedTuple):
    mean: float
    error: float | None  # the standard error; None if only one fold has a value


class _Fold(NamedTuple):
    scores: dict[str, float]  # without the metrics that are undefined on its rows
    confusion: Confusion
    leaves: int
    objective: str


@dataclass(frozen=True)
class Validation:
    """How one setting of a method did on the rows that it had not seen."""

    folds: int
    max_leaves: int | None  # if it was one of several sizes
    leaves: float  # on average
    objective: str  # the metric that the learner aims at
    scores: dict[str, Estimate]  # without the metrics that no fold has
    confusion: Confusion

    def as_json(self) -> dict[str, Any]:
        size = {} if self.max_leaves is None else {"max_leaves": self.max_leaves}
        document: dict[str, Any] = size | {"folds": self.folds, "leaves": self.leaves}
        for name in SCORED:
            document[name], document[f"{name}_se"] = self.scores.get(name, (None, None))
        confusion: dict[str, dict[str, int]] = {}
        for (truth, predicted), rows in sorted(self.confusion.items()):
            confusion.setdefault(truth, {})[predicted] = rows
        return document | {"confusion": confusion}


def cross_validate(
    dataset: Dataset,
    method: str,
    params: dict[str, str],
    seed: int,
    folds: int | None,
    sizes: Sequence[int] = (),
    tell: Callable[[int, int], None] = lambda done, total: None,
) -> list[Validation]:
    """A validation for each `max_leaves` in `sizes`, all on the same folds; without sizes, one."""
    y = dataset.y.to_numpy(dtype=object)
    data = StudyData(dataset.name, dataset.X, y, dataset.declared_levels)
    splits = KFold(folds or min(DEFAULT_FOLDS, len(y)), stratify=True).split(y, None, seed)
    limits: Sequence[int | None] = sizes or [None]
    validations: list[Validation] = []
    for limit in limits:
        done = []
        with loaded(method, params | ({"max_leaves": str(limit)} if limit else {})) as spec:
            for split in splits:
                done.append(_run(spec, data, split, seed))
                tell(len(validations) * len(splits) + len(done), len(limits) * len(splits))
        validations.append(_summed_up(done, limit))
    return validations


def one_standard_error_rule(validations: Sequence[Validation]) -> Validation:
    """The first, and so the smallest, that is within the best one's standard error of the best."""
    leader = min(validations, key=_loss)
    limit = _loss(leader) + (leader.scores[leader.objective].error or 0)
    return next(validation for validation in validations if _loss(validation) <= limit)


def baseline(dataset: Dataset) -> dict[str, Any]:
    """The scores of always naming the commonest class, with the classes' shares as its risks."""
    shares = dataset.y.value_counts(normalize=True).sort_index()
    rows, commonest = len(dataset.y), str(shares.idxmax())
    risks = np.broadcast_to(shares.to_numpy(), (rows, len(shares)))
    predictions = Predictions(dataset.y.tolist(), [commonest] * rows, shares.index.tolist(), risks)
    return {"class": commonest, **_scores(predictions)}


def _run(spec: MethodSpec, data: StudyData, split: Split, seed: int) -> _Fold:
    changes = {}
    if isinstance(weights := spec.params.get("class_weight"), dict):
        absent = data.classes - set(data.y[split.learning])  # its only row is in the holdout
        changes["class_weight"] = {name: weights[name] for name in weights if name not in absent}
    run = EstimatorOnSplit(spec, data, split, seed, changes)
    run.fit()
    leaves, predictions = tree_of(run.estimator).n_leaves, run.predict_holdout()
    confusion = Counter(zip(predictions.truth, predictions.predicted, strict=True))
    is_for_risks = getattr(innermost(run.estimator)[0], "objective", None) == "probability"
    scores = _scores(predictions)
    objective = "brier" if is_for_risks and "brier" in scores else "accuracy"
    return _Fold(scores, confusion, leaves, objective)


def _scores(predictions: Predictions) -> dict[str, float]:
    scores = {}
    for name in SCORED:
        with suppress(Undefined):
            scores[name] = METRICS[name].score(predictions)
    return scores


def _summed_up(folds: list[_Fold], max_leaves: int | None) -> Validation:
    scores = {}
    for name in SCORED:
        if scored := [fold for fold in folds if name in fold.scores]:
            values = [fold.scores[name] for fold in scored]
            # Weighted by rows, so that the accuracy is that of the confusion matrix.
            mean = float(np.average(values, weights=[fold.confusion.total() for fold in scored]))
            error = float(np.std(values, ddof=1) / math.sqrt(len(values))) if values[1:] else None
            scores[name] = Estimate(mean, error)
    leaves = float(np.mean([fold.leaves for fold in folds]))
    confusion: Confusion = Counter()
    for fold in folds:
        confusion.update(fold.confusion)
    return Validation(len(folds), max_leaves, leaves, folds[0].objective, scores, confusion)


def _loss(validation: Validation) -> float:
    mean = validation.scores[validation.objective].mean
    return mean if METRICS[validation.objective].lower_is_better else -mean
