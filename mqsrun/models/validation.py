"""Cross-validating one method on one table, and what follows from its scores."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed

from mqsrun import progress
from mqsrun.datasets.dataset import Dataset
from mqsrun.evaluation.metrics import METRICS, Confusion, Predictions
from mqsrun.evaluation.splitters import Groups, KFold, LaterRows, Split, Splitter
from mqsrun.learners.mqs_plus.additive import one_blas_thread
from mqsrun.learners.mqs_plus.classifier import UNLIMITED
from mqsrun.learners.wrappers import innermost
from mqsrun.models.fitting import loaded, tree_of
from mqsrun.models.scoring import SCORED, scores_of, tree_predictions, trivial_predictions
from mqsrun.study.estimators.encoding import StudyData, encoded_inputs
from mqsrun.study.estimators.fitting import EstimatorOnSplit
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.trees.inspection import importances
from mqsrun.trees.tree import Tree

DEFAULT_FOLDS = 5
LEAK_AUC, LEAK_IMPORTANCE = 0.97, 0.8  # a score is near perfect, and hangs on one column
_CELLS_AT_ONCE = 100_000_000  # in the folds that are fitted side by side, as each is a copy


class Estimate(NamedTuple):
    mean: float
    error: float | None  # the standard error; None if only one fold has a value


class _Fold(NamedTuple):
    scores: dict[str, float]
    confusion: Confusion
    leaves: int


@dataclass(frozen=True)
class Validation:
    """How one setting of a method did on the rows that it had not seen."""

    folds: int
    max_leaves: int | None  # if it was one of several sizes
    leaves: float  # on average
    objective: str  # the metric that the learner aims at
    scores: dict[str, Estimate]  # without the metrics that no fold has
    confusion: Confusion

    @classmethod
    def of(cls, folds: Sequence[_Fold], max_leaves: int | None, objective: str) -> Self:
        scores = {}
        for name in SCORED:
            if scored := [fold for fold in folds if name in fold.scores]:
                values = [fold.scores[name] for fold in scored]
                # Weighted by rows, so that the accuracy is that of the confusion matrix.
                mean = np.average(values, weights=[fold.confusion.total() for fold in scored])
                error = np.std(values, ddof=1) / math.sqrt(len(values)) if values[1:] else None
                scores[name] = Estimate(float(mean), error and float(error))
        leaves = float(np.mean([fold.leaves for fold in folds]))
        confusion: Confusion = Counter()
        for fold in folds:
            confusion.update(fold.confusion)
        objective = objective if objective in scores else "accuracy"
        return cls(len(folds), max_leaves, leaves, objective, scores, confusion)

    def as_json(self) -> dict[str, Any]:
        size = {} if self.max_leaves is None else {"max_leaves": self.max_leaves}
        document: dict[str, Any] = size | {"folds": self.folds, "leaves": self.leaves}
        for name in SCORED:
            document[name], document[f"{name}_se"] = self.scores.get(name, (None, None))
        confusion: dict[str, dict[str, int]] = {}
        for (truth, predicted), rows in sorted(self.confusion.items()):
            confusion.setdefault(truth, {})[predicted] = rows
        return document | {"confusion": confusion}


@dataclass(frozen=True)
class Folds:
    """One table's folds. Every method and size is scored on the same ones."""

    data: StudyData
    splits: list[Split]
    description: str
    seed: int
    positive: str | None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        count: int | None,
        seed: int,
        groups: Groups = None,
        order: np.ndarray | None = None,
        positive: str | None = None,
    ) -> Self:
        """Without a `count`, there are five, or as many as a small table allows."""
        y = dataset.y.to_numpy(dtype=object)
        data = StudyData(dataset.name, dataset.X, y, dataset.declared_levels, groups)
        splitter: Splitter
        if order is None:
            units = len(y) if groups is None else len(pd.unique(groups))
            splitter = KFold(count or max(min(DEFAULT_FOLDS, units), 2), stratify=True)
        else:
            splitter = LaterRows(count or DEFAULT_FOLDS, order)
        splits = splitter.split(data.class_codes, groups, seed)
        return cls(data, splits, splitter.describe(), seed, positive)

    def validate(
        self, method: str, params: dict[str, str], sizes: Sequence[int] = ()
    ) -> list[Validation]:
        """A validation for each `max_leaves` in `sizes`; without sizes, one."""
        limits: Sequence[int | None] = sizes or [None]
        with loaded(method, params | ({"max_leaves": str(max(sizes))} if sizes else {})) as spec:
            aim = getattr(innermost(spec.example())[0], "objective", None)
            shares_work = method == "mqs-plus" and not spec.params.get("prune")
            if shares_work:
                with one_blas_thread():  # or one fold would lift the limit that another needs
                    by_size = list(zip(*self._distilled(spec, sizes), strict=True))
            else:
                by_size = [tuple(self._fitted(spec, limit)) for limit in limits]
        objective = "brier" if aim == "probability" else "accuracy"
        return [Validation.of(*pair, objective) for pair in zip(by_size, limits, strict=True)]

    def baseline(self) -> dict[str, Any]:
        """The scores of always naming the commonest class, with the classes' shares as risks."""
        codes, classes = pd.factorize(self.data.y, sort=True)
        folds = []
        for split in self.splits:
            rows = np.bincount(codes[split.learning], minlength=len(classes))
            truth = self.data.y[split.holdout]
            folds.append(self._scored(trivial_predictions(classes.tolist(), rows, truth), 1))
        scores = Validation.of(folds, None, "accuracy").scores
        means = {name: scores[name].mean if name in scores else None for name in SCORED}
        return {"class": classes[np.bincount(codes).argmax()], **means}

    def _fitted(self, spec: MethodSpec, max_leaves: int | None) -> Iterator[_Fold]:
        size = {"max_leaves": max_leaves} if max_leaves else {}
        for number, split in enumerate(self.splits, 1):
            progress.update(f"Cross-validating: fold {number} of {len(self.splits)}")
            run = EstimatorOnSplit(
                spec, self.data, split, self.seed, self._changes(spec, split) | size
            )
            run.fit()
            leaves = tree_of(run.estimator).n_leaves
            yield self._scored(run.predict_holdout(), leaves)

    def _distilled(self, spec: MethodSpec, sizes: Sequence[int]) -> Iterator[list[_Fold]]:
        """For `mqs-plus`, which grows all sizes at once, and whose kernels let threads run."""
        data, sizes = self.data, sizes or [spec.params.get("max_leaves") or UNLIMITED]

        def grow(split: Split) -> tuple[list[Tree], np.ndarray, np.ndarray]:
            inputs, rows = encoded_inputs(data, split), split.learning
            groups = None if data.groups is None else data.groups[rows]
            learner = spec.build(self.seed, **self._changes(spec, split))
            trees = learner.trees_of_sizes(inputs.learning, data.y[rows], sizes, groups)
            return trees, inputs.holdout.codes.copy(), data.y[split.holdout]

        n_jobs = min(cpu_count(), len(self.splits), _CELLS_AT_ONCE // data.X.size + 1)
        in_threads = Parallel(n_jobs, backend="threading", return_as="generator")
        for trees, X, truth in in_threads(map(delayed(grow), self.splits)):
            yield [self._scored(tree_predictions(tree, X, truth), tree.n_leaves) for tree in trees]

    def _changes(self, spec: MethodSpec, split: Split) -> dict[str, Any]:
        if not isinstance(weights := spec.params.get("class_weight"), dict):
            return {}
        absent = self.data.classes - set(self.data.y[split.learning])  # it is all in the holdout
        return {"class_weight": {name: weights[name] for name in weights if name not in absent}}

    def _scored(self, predictions: Predictions, leaves: int) -> _Fold:
        confusion = Counter(zip(predictions.truth, predictions.predicted, strict=True))
        return _Fold(scores_of(predictions, self.positive), confusion, leaves)


def one_standard_error_rule(validations: Sequence[Validation]) -> Validation:
    """The first, and so the smallest, that is within the best one's standard error of the best."""
    leader = min(validations, key=_loss)
    limit = _loss(leader) + (leader.scores[leader.objective].error or 0)
    return next(validation for validation in validations if _loss(validation) <= limit)


def likely_leak(tree: Tree, validation: Validation) -> str | None:
    """The one column of several on which a near-perfect score hangs, if there is one."""
    shares = importances(tree)
    column = max(shares, key=shares.__getitem__)
    score = validation.scores.get("roc_auc", validation.scores["accuracy"]).mean
    is_likely = score >= LEAK_AUC and shares[column] >= LEAK_IMPORTANCE and len(shares) > 1
    return column if is_likely else None


def _loss(validation: Validation) -> float:
    mean = validation.scores[validation.objective].mean
    return mean if METRICS[validation.objective].lower_is_better else -mean
