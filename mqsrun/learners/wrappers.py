"""Looking through pipelines, parameter searches and other estimators that wrap a learner.

A wrapper must change nothing but what it does itself: the learner inside gets the same input,
and is measured in the same way, as it would be alone.
"""

import inspect
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags

from mqsrun.learners.base import TreeClassifier

_SEARCHES = GridSearchCV.__bases__  # what all searches derive from has no public name
_signature = lru_cache(inspect.signature)  # every run asks, and Python is slow to answer


def innermost(estimator: Any) -> tuple[Any, list[Any]]:
    """The learner itself, and the steps that transform its input."""
    steps: list[Any] = []
    while True:
        if isinstance(estimator, Pipeline):
            *before, estimator = (step for _, step in estimator.steps)
            steps += [step for step in before if hasattr(step, "transform")]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif hasattr(getattr(estimator, "estimator_", None), "tree_"):  # an ensemble's is unfitted
            estimator = estimator.estimator_
        else:
            return estimator, steps


def receivers(estimator: Any) -> Iterator[Any]:
    """The estimators that are the first to see the rows that this one is given."""
    inner = _members(estimator)
    if not inner:
        yield estimator
    for member in inner[:1] if isinstance(estimator, Pipeline) else inner:
        yield from receivers(member)


def input_tags(estimator: Any) -> InputTags:
    try:
        return get_tags(estimator).input_tags
    except AttributeError:  # it has `fit` and `predict`, but none of scikit-learn's base classes
        return InputTags()


def takes_nan(estimator: Any) -> bool:
    """Whether everything inside does, or in a pipeline, everything up to an imputer."""
    inner = _members(estimator)
    if input_tags(estimator).allow_nan or not inner:
        return input_tags(estimator).allow_nan
    for member in inner:
        if type(member).__module__.startswith("sklearn.impute"):
            return True
        if not takes_nan(member):
            return False
    return True


def takes(function: Any, name: str) -> bool:
    """Whether a class, function or method has this parameter."""
    shared = getattr(function, "__func__", function)  # by all objects of a class
    is_known = inspect.isclass(shared) or inspect.isfunction(shared)
    return name in (_signature if is_known else inspect.signature)(shared).parameters


def fit_keyword(estimator: Any, name: str) -> str | None:
    """The keyword of `fit` that reaches the learner's own argument `name`, if it has one."""
    if takes(estimator.fit, name):
        return name
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        keyword = fit_keyword(last, name)
        return keyword and f"{step}__{keyword}"
    # A search passes its arguments on, except `groups`, which it keeps for its own folds.
    if isinstance(estimator, _SEARCHES) and name != "groups":
        return fit_keyword(estimator.estimator, name)
    return None


def uses_tune(estimator: Any) -> bool:
    """Whether it is told the tune rows, and does not simply learn from them too."""
    if not fit_keyword(estimator, "tune"):
        return False
    ours = [one for one in (estimator, *descendants(estimator)) if isinstance(one, TreeClassifier)]
    return not ours or any(learner.needs_tune for learner in ours)


def cross_validators(estimator: Any) -> list[Any]:
    """scikit-learn's estimators in here that split the very rows that this one is given."""
    from sklearn.ensemble import VotingClassifier  # slow to import, and needed only with groups
    from sklearn.multiclass import OneVsRestClassifier

    if _has_folds(estimator):
        return [estimator]
    if not isinstance(estimator, Pipeline | VotingClassifier | OneVsRestClassifier):
        return []
    return [found for member in _members(estimator) for found in cross_validators(member)]


def hidden_splitter(estimator: Any) -> Any:
    """An estimator inside that splits its rows, and that cannot be told the groups; or None."""
    reached = cross_validators(estimator)
    for part in descendants(estimator):
        if _has_folds(part) and not any(part is other for other in reached):
            return part
        if isinstance(part, TreeClassifier):
            if part.needs_tune and not fit_keyword(estimator, "tune"):
                return part
            if getattr(part, "cv", None) and not fit_keyword(estimator, "groups"):
                return part
    return None


def _members(estimator: Any) -> list[Any]:
    """A pipeline's steps, the members of a vote, or the one estimator that is wrapped."""
    named = getattr(estimator, "steps", None) or getattr(estimator, "estimators", None)
    if isinstance(named, list):
        inner = [pair[1] for pair in named if isinstance(pair, tuple)]
    else:
        inner = [getattr(estimator, "estimator", None)]
    return [member for member in inner if hasattr(member, "fit")]  # not "passthrough" or "drop"


def descendants(estimator: Any) -> Iterator[Any]:
    for member in _members(estimator):
        yield member
        yield from descendants(member)


def _has_folds(estimator: Any) -> bool:
    return _is_sklearns(estimator) and not isinstance(getattr(estimator, "cv", "prefit"), str)


def _is_sklearns(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")
