"""How to build a method's estimator, and a metric's function, in any process."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import (
    MEASURES,
    METRICS,
    Metric,
    Predictions,
    Undefined,
    positive_class,
)
from mqsrun.learners.registry import learner_class
from mqsrun.learners.wrappers import takes
from mqsrun.masking import masked
from mqsrun.study.estimators.libraries import SEEDS, set_up
from mqsrun.study.estimators.modules import Reference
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
            return (METRICS | MEASURES)[self.name]
        own = _OwnFunction(self.function.load(), self.params)
        return Metric(
            self.name,
            lower_is_better=self.lower_is_better,
            function=own.score,
            needs_probabilities=own.second in _PROBABILITY_NAMES,
            takes_decisions=own.second == "y_score",
            positive=own.positive,
        )


class _OwnFunction:
    """A user's metric. It hears of the positive class through `y_score` and `pos_label`."""

    def __init__(self, function: Callable[..., float], params: dict[str, Any]) -> None:
        names = list(inspect.signature(function).parameters)
        self.second = names[1] if len(names) > 1 else ""
        self._function, self._params, self._has_label = function, params, "pos_label" in names
        self._is_sklearns = getattr(function, "__module__", "").startswith("sklearn.")

    def positive(self, classes: Sequence[str], named: str | None) -> str | None:
        if self._is_sklearns and not self._has_label:
            return None
        given = self._params.get("pos_label")
        return self.column(classes, named) or self.pos_label(classes, named) or given

    def column(self, classes: Sequence[str], named: str | None) -> str | None:
        """The class whose scores alone are `y_score`."""
        if self.second != "y_score":
            return None
        if self._is_sklearns and not (self._has_label and len(classes) == 2):
            return positive_class(classes)  # roc_auc_score, for one, cannot be told of another
        given = self._params.get("pos_label") if named or len(classes) == 2 else None
        return positive_class(classes, given or named)

    def pos_label(self, classes: Sequence[str], named: str | None) -> str | None:
        """The value for that parameter, where the config leaves it open."""
        is_averaged = self.second != "y_score" and self._params.get("average", "binary") != "binary"
        is_ignored = self._is_sklearns and (is_averaged or len(classes) > 2)
        is_open = self._has_label and "pos_label" not in self._params
        return named if is_open and not is_ignored else None

    def score(self, predictions: Predictions) -> float:
        classes, params = predictions.classes, self._params
        y_pred: Any = np.array(predictions.predicted)
        if self.second in _PROBABILITY_NAMES:
            is_ranking = self.second == "y_score"
            read = predictions.require_scores if is_ranking else predictions.require_probabilities
            y_pred = pd.DataFrame(read(), columns=classes, copy=True)
        if column := self.column(classes, predictions.positive):
            y_pred = y_pred.iloc[:, predictions.code_of(column)]
        if label := self.pos_label(classes, predictions.positive):
            params = params | {"pos_label": label}
        try:
            return float(self._function(np.array(predictions.truth), y_pred, **params))
        except Exception as error:
            cause = f"the function raised {type(error).__name__}: {error}"
            if "pos_label" in str(error) and "pos_label" not in params:
                cause += " (name the class with the data set's key `positive`)"
            raise Undefined(masked(cause, params)) from error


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
    def entry_name(self) -> str:
        """The name of its entry in the config."""
        return self.sweep.name if self.sweep else self.name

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
        if not params.keys() & SEEDS:
            direct |= dict.fromkeys(
                [name for name in SEEDS if takes(factory, name)][:1], random_state
            )
        estimator = factory(**direct)
        if nested := {key: value for key, value in params.items() if key not in direct}:
            estimator.set_params(**nested)
        if not self.is_ours:
            set_up(estimator, params, random_state)
        return estimator

    def example(self) -> Any:
        """An estimator to look at, with the first values of any search."""
        return self.build(0, **{key: values[0] for key, values in self.grid.items()})
