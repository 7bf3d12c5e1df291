"""Cross-validating one method on one table. The scores have the form that `fit --json` prints."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed

from mqsrun import progress
from mqsrun.datasets.dataset import Dataset
from mqsrun.evaluation.metrics import METRICS, Confusion, Predictions
from mqsrun.evaluation.splitters import Groups, KFold, LaterRows, Split
from mqsrun.learners.mqs_plus.additive import one_blas_thread
from mqsrun.learners.mqs_plus.classifier import UNLIMITED
from mqsrun.learners.wrappers import innermost
from mqsrun.models.fitting import tree_of
from mqsrun.models.scoring import SCORED, predictions_of, scores_of
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.fitting import EstimatorOnSplit
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.trees.model_file import Json

DEFAULT_FOLDS = 5
LEAK_AUC, LEAK_IMPORTANCE = 0.97, 0.8  # a score is near perfect, and hangs on one column
_CELLS_AT_ONCE = 100_000_000  # in the folds that are fitted side by side, as each is a copy


class _Fold(NamedTuple):
    scores: dict[str, float]
    confusion: Confusion
    leaves: int


class Validation(NamedTuple):
    folds: str  # in words
    baseline: Json  # the scores of always naming the commonest class
    tried: list[Json]  # the scores of each size
    objective: str  # the metric that the learner aims at

    @property
    def chosen(self) -> Json:
        """The first, and so the smallest, size within the best one's standard error of the best."""
        sign = 1 if METRICS[self.objective].lower_is_better else -1
        best = min(self.tried, key=lambda size: sign * size[self.objective])
        limit = sign * best[self.objective] + (best[f"{self.objective}_se"] or 0)
        return next(size for size in self.tried if sign * size[self.objective] <= limit)

    def likely_leak(self, importances: dict[str, float]) -> str | None:
        """The one column of several on which a near-perfect score hangs, if there is one."""
        column = max(importances, key=importances.__getitem__)
        score = self.chosen["accuracy" if self.chosen["roc_auc"] is None else "roc_auc"]
        is_likely = score >= LEAK_AUC and importances[column] >= LEAK_IMPORTANCE
        return column if is_likely and len(importances) > 1 else None


def cross_validate(
    spec: MethodSpec,
    dataset: Dataset,
    sizes: Sequence[int],
    n_folds: int | None,
    groups: Groups,
    positive: str | None,
    seed: int,
) -> Validation:
    """Score each `max_leaves` in `sizes` on the same folds; without sizes, the method as it is."""
    y = dataset.y.to_numpy(dtype=object)
    data = StudyData(dataset.name, dataset.X, y, dataset.declared_levels, groups)
    codes, classes = pd.factorize(y, sort=True)
    n_units = len(y) if groups is None else len(pd.unique(groups))
    dealt = KFold(n_folds or max(min(DEFAULT_FOLDS, n_units), 2), stratify=True)
    order = dataset.order
    splitter = dealt if order is None else LaterRows(n_folds or DEFAULT_FOLDS, order)
    splits = splitter.split(data.class_codes, groups, seed)
    settings: list[Json] = [{"max_leaves": size} for size in sizes] or [{}]
    # mqs-plus grows all sizes at once, and its kernels let threads run.
    shares_work = spec.name == "mqs-plus" and not spec.params.get("prune")

    def predict(split: Split) -> list[tuple[Predictions, int]]:
        """With the number of leaves: by the trivial rule, and then by each size."""
        rows, truth, changes = split.learning, y[split.holdout], {}
        shares = np.bincount(codes[rows], minlength=len(classes)) / len(rows)
        found = [(predictions_of(classes.tolist(), shares, truth), 1)]
        if isinstance(weights := spec.params.get("class_weight"), dict):
            absent = classes[shares == 0].tolist()  # all their rows are in the holdout
            changes["class_weight"] = {key: weights[key] for key in weights if key not in absent}
        if shares_work:
            run = EstimatorOnSplit(spec, data, split, seed, changes)
            limits = sizes or [spec.params.get("max_leaves") or UNLIMITED]
            own = None if groups is None else groups[rows]
            for tree in run.estimator.trees_of_sizes(run.inputs.learning, y[rows], limits, own):
                risks = tree.predict_proba(run.inputs.holdout.codes)
                found.append((predictions_of(tree.classes, risks, truth), tree.n_leaves))
            return found
        for setting in settings:
            (run := EstimatorOnSplit(spec, data, split, seed, changes | setting)).fit()
            found.append((run.predict_holdout(), tree_of(run.estimator).n_leaves))
        return found

    n_jobs = min(cpu_count(), len(splits), _CELLS_AT_ONCE // data.X.size + 1) if shares_work else 1
    in_threads = Parallel(n_jobs, backend="threading", return_as="generator")
    folds = []
    with one_blas_thread() if shares_work else nullcontext():  # or one fold would lift the limit
        for found in in_threads(map(delayed(predict), splits)):
            folds.append([_scored(predictions, leaves, positive) for predictions, leaves in found])
            progress.update(f"Cross-validating: {len(folds)} of {len(splits)} folds done")
    trivial, *tried = map(_summary, zip(*folds, strict=True))
    baseline = {"class": classes[np.bincount(codes).argmax()]} | {k: trivial[k] for k in SCORED}
    tried = [setting | scores for setting, scores in zip(settings, tried, strict=True)]
    is_risk = getattr(innermost(spec.example())[0], "objective", None) == "probability"
    objective = "brier" if is_risk and tried[0]["brier"] is not None else "accuracy"
    return Validation(splitter.describe(), baseline, tried, objective)


def _scored(predictions: Predictions, leaves: int, positive: str | None) -> _Fold:
    confusion = Counter(zip(predictions.truth, predictions.predicted, strict=True))
    return _Fold(scores_of(predictions, positive), confusion, leaves)


def _summary(folds: Sequence[_Fold]) -> Json:
    """Each mean is weighted by rows, so that the accuracy is that of the confusion matrix."""
    summary: Json = {"folds": len(folds), "leaves": float(np.mean([fold.leaves for fold in folds]))}
    for name in SCORED:
        values = [fold.scores[name] for fold in folds if name in fold.scores]
        rows = [fold.confusion.total() for fold in folds if name in fold.scores]
        summary[name] = float(np.average(values, weights=rows)) if values else None
        error = np.std(values, ddof=1).item() / math.sqrt(len(values)) if values[1:] else None
        summary[f"{name}_se"] = error
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for (truth, predicted), count in sorted(pair for f in folds for pair in f.confusion.items()):
        confusion[truth][predicted] += count
    return summary | {"confusion": dict(confusion)}
