"""Looking through pipelines, parameter searches and other estimators that wrap a learner.

A wrapper must change nothing but what it does itself: the learner inside gets the same input,
and is measured in the same way, as it would be alone.
"""

import inspect
from collections.abc import Iterator
from typing import Any

from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags


def receivers(estimator: Any) -> Iterator[Any]:
    """The estimators that are the first to see the rows that this one is given."""
    if isinstance(estimator, Pipeline):
        inner = _steps(estimator)[:1]
    elif hasattr(getattr(estimator, "estimator", None), "fit"):
        inner = [estimator.estimator]
    elif isinstance(members := getattr(estimator, "estimators", None), list):  # a vote or a stack
        inner = [pair[1] for pair in members if isinstance(pair, tuple) and hasattr(pair[1], "fit")]
    else:
        inner = []
    if not inner:
        yield estimator
    for member in inner:
        yield from receivers(member)


def input_tags(estimator: Any) -> InputTags:
    try:
        return get_tags(estimator).input_tags
    except AttributeError:  # it has `fit` and `predict`, but none of scikit-learn's base classes
        return InputTags()


def takes_nan(estimator: Any) -> bool:
    """A pipeline that begins with an imputer takes NaN, whatever its own tags say."""
    return input_tags(estimator).allow_nan or all(
        input_tags(receiver).allow_nan for receiver in receivers(estimator)
    )


def fit_keyword(estimator: Any, name: str) -> str | None:
    """The keyword of `fit` that reaches the learner's own argument `name`, if it has one."""
    if name in inspect.signature(estimator.fit).parameters:
        return name
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        keyword = fit_keyword(last, name)
        return keyword and f"{step}__{keyword}"
    # A search passes its arguments on, except `groups`, which it keeps for its own folds.
    if isinstance(estimator, BaseSearchCV) and name != "groups":
        return fit_keyword(estimator.estimator, name)
    return None


def takes_tune_indirectly(estimator: Any) -> bool:
    is_direct = "tune" in inspect.signature(estimator.fit).parameters
    return not is_direct and fit_keyword(estimator, "tune") is not None


def cross_validators(estimator: Any) -> list[Any]:
    """scikit-learn's estimators in here that split the very rows that this one is given."""
    parts = _steps(estimator) if isinstance(estimator, Pipeline) else [estimator]
    return [
        part
        for part in parts
        if _is_sklearns(part) and not isinstance(getattr(part, "cv", "prefit"), str)
    ]


def thread_params(estimator: Any) -> list[str]:
    """The `n_jobs` that would let a library, such as LightGBM, start a thread on every core."""
    params = estimator.get_params()
    return [
        key
        for key, value in params.items()
        if key.rpartition("__")[2] == "n_jobs"
        and (value is None or value == -1)
        and not _is_sklearns(params.get(key.rpartition("__")[0], estimator))  # joblib governs it
    ]


def _steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if hasattr(step, "fit")]  # not "passthrough"


def _is_sklearns(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")
