"""How to build a method's estimator, and a metric's function, in any process."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import METRICS, Metric, Predictions, Undefined
from mqsrun.learners.registry import learner_class
from mqsrun.learners.wrappers import thread_params
from mqsrun.study.config import Encoding
from mqsrun.study.estimators.modules import Reference

# A metric's function gets probabilities if its second parameter has one of these names.
_PROBABILITY_NAMES = ("y_proba", "y_prob", "y_score", "probabilities")


@dataclass(frozen=True)
class MetricSpec:
    name: str
    function: Reference | None = None  # None for one of METRICS
    params: dict[str, Any] = field(default_factory=dict)
    lower_is_better: bool = False

    def identity(self) -> Any:
        if not self.function:
            return self.name
        return [str(self.function), self.function.digest(), self.params, self.lower_is_better]

    def build(self) -> Metric:
        if not self.function:
            return METRICS[self.name]
        function = self.function.load()
        names = list(inspect.signature(function).parameters)
        second = names[1] if len(names) > 1 else ""
        score = partial(_own_score, partial(function, **self.params), second)
        return Metric(self.name, 4, self.lower_is_better, score, second in _PROBABILITY_NAMES)


def _own_score(function: Callable[..., float], second: str, predictions: Predictions) -> float:
    """`second` is the name of the function's second parameter."""
    y_pred: Any = np.array(predictions.predicted)
    if second in _PROBABILITY_NAMES:
        matrix = predictions.require_probabilities()
        y_pred = pd.DataFrame(matrix, columns=predictions.classes, copy=True)
    if second == "y_score" and len(predictions.classes) == 2:  # as scikit-learn's metrics expect
        y_pred = y_pred.iloc[:, 1]
    try:
        return float(function(np.array(predictions.truth), y_pred))
    except Exception as error:
        raise Undefined(f"the function raised {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class SearchSpec:
    grid: dict[str, list[Any]]
    folds: int
    metric: MetricSpec


@dataclass(frozen=True)
class EstimatorSpec:
    learner: str | Reference  # a name in the registry, or a user's class or function
    params: dict[str, Any]
    revision: int | str  # of our own learner, or a hash of an estimator's source
    encoding: Encoding = "none"
    search: SearchSpec | None = None

    @property
    def is_ours(self) -> bool:
        return isinstance(self.learner, str)

    def factory(self) -> Any:
        learner = self.learner
        return learner.load() if isinstance(learner, Reference) else learner_class(learner)

    def revision_here(self) -> int | str:
        """The revision of the code that this process would run."""
        learner = self.learner
        return learner.digest() if isinstance(learner, Reference) else self.factory().revision

    def build(self, random_state: int, **changes: Any) -> Any:
        """A new estimator with one thread, seeded throughout, unless the config says otherwise."""
        params = copy.deepcopy(self.params | changes)  # an estimator may change what it is given
        direct = {key: value for key, value in params.items() if "__" not in key}
        factory = self.factory()
        if "random_state" in inspect.signature(factory).parameters:
            direct.setdefault("random_state", random_state)
        estimator = factory(**direct)
        later = params
        if not self.is_ours and hasattr(estimator, "get_params"):
            seeds = dict.fromkeys(filter(_is_seed, estimator.get_params()), random_state)
            later = seeds | dict.fromkeys(thread_params(estimator), 1) | params
        if later := {key: value for key, value in later.items() if key not in direct}:
            estimator.set_params(**later)
        return estimator

    def example(self) -> Any:
        """An estimator to look at, with the first values of any search."""
        grid = self.search.grid if self.search else {}
        return self.build(0, **{key: values[0] for key, values in grid.items()})


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"
