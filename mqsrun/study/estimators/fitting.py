"""One estimator on one split: giving it the rows in its own form, and checking its answers."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from mqsrun.errors import InputError, warn
from mqsrun.evaluation.metrics import Predictions
from mqsrun.evaluation.search import Choice, Params, best_candidate, grid, inner_splits, random_grid
from mqsrun.evaluation.splitters import KFold, Split
from mqsrun.learners import wrappers
from mqsrun.study.estimators import settings
from mqsrun.study.estimators.encoding import StudyData, encoded_inputs, make_inputs
from mqsrun.study.estimators.spec import MethodSpec

_SUM_TOLERANCE = 1.1e-4  # of a row's probabilities, which a learner may have rounded


class EstimatorOnSplit:
    """It needs only a table in memory: no config, no store and no worker."""

    def __init__(
        self, spec: MethodSpec, data: StudyData, split: Split, seed: int, changes: Params
    ) -> None:
        """`changes` replaces some of the spec's parameters."""
        random.seed(seed)  # for estimators that take no seed
        np.random.seed(seed)
        self.estimator = estimator = spec.build(seed, **changes)
        if spec.is_ours:
            self.inputs = encoded_inputs(data, split)
        else:
            self.inputs = make_inputs(data, split, spec.encoding, estimator)
        if spec.encoding == "categories":
            settings.declare_categories(estimator, self.inputs.learning)

        self._labels, self._truth = data.y[split.learning], data.y[split.holdout]
        codes, distinct = pd.factorize(self._labels, sort=True)
        learned, self.has_class_codes = distinct.tolist(), spec.encoding != "none"
        may_need_codes = self.has_class_codes or not settings.reads_class_names(estimator)
        if may_need_codes and (coded := settings.coded_params(estimator, learned, data.classes)):
            estimator.set_params(**coded)
            self.has_class_codes = True
        self._y = codes if self.has_class_codes else self._labels
        in_y = range(len(learned)) if self.has_class_codes else learned
        self._class_of: dict[Any, str] = dict(zip(in_y, learned, strict=True))

        self._extras: dict[str, np.ndarray] = {"tune": np.arange(len(self._y)) >= len(split.train)}
        if data.groups is not None:
            self._extras["groups"] = np.unique(data.groups[split.learning], return_inverse=True)[1]
            self._keep_groups_in_own_folds(seed)

    def prepare(self) -> Any:
        """The step that the runs on this split can share."""
        prepare = self.estimator.prepare
        extras = {key: value for key, value in self._extras.items() if wrappers.takes(prepare, key)}
        return prepare(self.inputs.learning, self._y, **extras)

    def fit(self, prepared: Any = None) -> None:
        given = {} if prepared is None else {"prepared": prepared}
        for name, value in self._extras.items():
            if keyword := wrappers.fit_keyword(self.estimator, name):
                given[keyword] = value
        self.estimator.fit(self.inputs.learning, self._y, **given)

    def predict_holdout(self, with_probabilities: bool = True) -> Predictions:
        predicted = self._predict(self.inputs.holdout) if self._truth.size else []
        classes = sorted({*self._class_of.values(), *self._truth})
        probabilities = decisions = None
        if with_probabilities and predicted:
            probabilities = self._by_class("predict_proba", _as_probabilities, classes)
            if probabilities is None:
                decisions = self._by_class("decision_function", self._as_decisions, classes)
        return Predictions(self._truth.tolist(), predicted, classes, probabilities, decisions)

    def train_accuracy(self) -> float:
        """On all the learning rows."""
        predicted = np.array(self._predict(self.inputs.learning), dtype=object)
        return float(np.mean(predicted == self._labels))

    def _predict(self, X: Any) -> list[str]:
        predicted = np.ravel(self.estimator.predict(X)).tolist()
        if len(predicted) != len(X):
            raise InputError(f"predict gave {len(predicted)} values for {len(X)} rows")
        if strays := set(predicted) - self._class_of.keys():
            raise InputError(f"predict gave {min(strays, key=str)!r}, which is not a class in y")
        return list(map(self._class_of.__getitem__, predicted))

    def _by_class(
        self, method: str, checked: Callable[[np.ndarray], np.ndarray], classes: list[str]
    ) -> np.ndarray | None:
        """Rows by classes. Faulty values cost the run nothing but the metrics that need them."""
        if not hasattr(self.estimator, method):
            return None
        try:
            given = checked(np.asarray(getattr(self.estimator, method)(self.inputs.holdout), float))
            order = getattr(self.estimator, "classes_", sorted(self._class_of))
            columns = [classes.index(self._class_of[value]) for value in order]
            if given.shape != (len(self._truth), len(columns)):
                raise ValueError(f"the shape {given.shape} is not that of rows by classes")
        except Exception as error:
            warn(f"{method} is not used: {type(error).__name__}: {error}")
            return None
        matrix = np.zeros((len(given), len(classes)))
        matrix[:, columns] = given
        return matrix

    def _as_decisions(self, given: np.ndarray) -> np.ndarray:
        if not np.isfinite(given).all():
            raise ValueError("its values must be finite")
        if given.size == len(self._truth):  # with two classes, it scores only the second
            return np.column_stack([-given, given])
        learner = wrappers.innermost(self.estimator)[0]
        if getattr(learner, "decision_function_shape", None) == "ovo":  # 3 classes have 3 pairs
            raise ValueError("its columns are pairs of classes; use decision_function_shape: ovr")
        return given

    def _keep_groups_in_own_folds(self, seed: int) -> None:
        """Give GridSearchCV and its like as many folds as they ask for, but of whole groups."""
        if hidden := wrappers.hidden_splitter(self.estimator):
            raise InputError(
                f"the inner {type(hidden).__name__} splits its rows, and the groups cannot reach "
                "it through its wrapper; use it without the wrapper, or use `search` in the config"
            )
        groups = self._extras["groups"]
        for part in wrappers.cross_validators(self.estimator):
            folds = check_cv(part.cv).get_n_splits(self.inputs.learning, self._y, groups)
            splits = KFold(folds, stratify=True).split(self._y, groups, seed)
            part.cv = [(split.learning, split.holdout) for split in splits]


def searched_params(spec: MethodSpec, data: StudyData, outer: Split, seed: int) -> Choice:
    """What the method's search chooses on the learning rows; nothing if it has no search."""
    if not (spec.search and spec.search_metric):
        return Choice({}, [])
    metric = spec.search_metric.build()

    def predict(params: Params, split: Split) -> Predictions:
        model = EstimatorOnSplit(spec, data, split, seed, params)
        model.fit()
        return replace(model.predict_holdout(metric.needs_probabilities), positive=spec.positive)

    splits = inner_splits(outer, data.y, data.groups, spec.search.folds, seed)
    trials = spec.search.trials
    candidates = random_grid(spec.grid, trials, seed) if trials else grid(spec.grid)
    return best_candidate(spec.grid, candidates, splits, predict, metric)


def _as_probabilities(given: np.ndarray) -> np.ndarray:
    if not (given.min() >= 0 and abs(given.sum(axis=-1) - 1).max() <= _SUM_TOLERANCE):
        raise ValueError("a row's values must not be negative, and must add up to 1")
    return given.clip(max=1)  # rounding can take a sum of shares just past 1
