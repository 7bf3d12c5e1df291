"""How to build a method's estimator, and a metric's function, in any process."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.evaluation import metrics
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined, positive_class
from mqsrun.learners.registry import learner_class
from mqsrun.learners.wrappers import takes
from mqsrun.masking import masked
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.settings import SEEDS, set_up
from mqsrun.study.results.records import Encoding, MethodInfo

# A metric's function gets probabilities if its second parameter has one of these names.
_PROBABILITY_NAMES = ("y_proba", "y_prob", "y_score", "probabilities")


@dataclass(frozen=True)
class MetricSpec:
    name: str
    function: Reference | None = None  # None for one of ours, and for a detail
    params: dict[str, Any] = field(default_factory=dict)
    lower_is_better: bool = False
    detail: str | None = None

    def identity(self) -> Any:
        if not self.function:
            return self.name
        return [str(self.function), self.function.digest, self.params, self.lower_is_better]

    def build(self) -> Metric:
        if self.detail:
            return Metric(self.name, lower_is_better=self.lower_is_better, detail=self.detail)
        if not self.function:
            return (metrics.METRICS | metrics.MEASURES)[self.name]
        return _own_metric(self, self.function.load())


def _own_metric(spec: MetricSpec, function: Callable[..., float]) -> Metric:
    """A user's function hears of the positive class through `y_score` and `pos_label`."""
    names = list(inspect.signature(function).parameters)
    second, has_label = "".join(names[1:2]), "pos_label" in names
    is_ranking, needs_probabilities = second == "y_score", second in _PROBABILITY_NAMES
    is_averaged = not is_ranking and spec.params.get("average", "binary") != "binary"

    def positive(classes: Sequence[str], named: str | None) -> str | None:
        is_sklearns = getattr(function, "__module__", "").startswith("sklearn.")
        if is_sklearns and (is_averaged or len(classes) > 2 or not has_label):
            return None  # it would ignore a label or, as roc_auc_score, cannot be told of one
        label = spec.params.get("pos_label") or named
        return positive_class(classes, label) if is_ranking else label if has_label else None

    def score(predictions: Predictions) -> float:
        classes, named = predictions.classes, predictions.positive
        label, y_pred = positive(classes, named), np.array(predictions.predicted)
        params = {"pos_label": label} | spec.params if label and has_label else spec.params
        if needs_probabilities:
            y_pred = pd.DataFrame(predictions.scores(is_ranking), columns=classes, copy=True)
        if is_ranking and (column := positive_class(classes, label)) and (named or not classes[2:]):
            if column not in classes:
                raise Undefined(f"no row has the class {column!r}")
            y_pred = y_pred[column]
        try:
            return float(function(np.array(predictions.truth), y_pred, **params))
        except Exception as error:
            cause = f"the function raised {type(error).__name__}: {error}"
            if "pos_label" in str(error) and "pos_label" not in params:
                cause += " (name the class with the data set's key `positive`)"
            raise Undefined(masked(cause, params)) from error

    return Metric(
        spec.name,
        lower_is_better=spec.lower_is_better,
        function=score,
        needs_probabilities=needs_probabilities,
        takes_decisions=is_ranking,
        positive=positive,
    )


@dataclass(frozen=True, kw_only=True)
class MethodSpec(MethodInfo):
    """A method's description, with the code that a worker needs and a store does not keep."""

    code: Reference | None = None  # a user's class or function; None for a learner of ours
    encoding: Encoding = "none"
    search_metric: MetricSpec | None = None
    positive: str | None = None  # the positive class, only where it changes the search's metric
    params_by_dataset: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def is_ours(self) -> bool:
        return self.code is None

    @property
    def grid(self) -> dict[str, list[Any]]:
        return self.search.grid if self.search else {}

    @property
    def references(self) -> list[Reference]:
        """To all of the user's code that decides a run."""
        parts = self.code, self.search_metric and self.search_metric.function
        return [part for part in parts if isinstance(part, Reference)]

    def masked(self, value: Any) -> Any:
        """Without the passwords and keys that the method is given."""
        return masked(value, [self.params, self.grid])

    def info(self) -> MethodInfo:
        """What a store and a report may know."""
        info = MethodInfo(**{one.name: getattr(self, one.name) for one in fields(MethodInfo)})
        return replace(
            info,
            params=masked(self.params),
            search=self.search and replace(self.search, grid=masked(self.grid)),
            sweep=self.sweep and replace(self.sweep, setting=masked(self.sweep.setting)),
        )

    def factory(self) -> Any:
        return self.code.load() if self.code else learner_class(self.learner)

    def build(self, random_state: int, **changes: Any) -> Any:
        """A new estimator with one thread, seeded throughout, unless the config says otherwise."""
        params = copy.deepcopy(self.params | changes)  # an estimator may change what it is given
        direct = {key: value for key, value in params.items() if "__" not in key}
        factory = self.factory()
        seeds = [name for name in SEEDS if takes(factory, name)]
        if seeds and not params.keys() & SEEDS:
            direct[seeds[-1]] = random_state
        estimator = factory(**direct)
        if nested := {key: value for key, value in params.items() if key not in direct}:
            estimator.set_params(**nested)
        if not self.is_ours:
            set_up(estimator, params, random_state)
        return estimator

    def example(self) -> Any:
        """An estimator to look at, with the first values of any search."""
        return self.build(0, **{key: values[0] for key, values in self.grid.items()})
