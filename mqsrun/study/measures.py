"""What can be said about any fitted estimator: the size of its tree, and what it relies on."""

import warnings
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from sklearn.pipeline import Pipeline

from mqsrun.trees.inspection import importances
from mqsrun.trees.tree import Tree

_SIZES = ("node_count", "n_leaves", "max_depth")


class _Reported(BaseModel):
    """The keys of `details_` that reports read, as MQS fills them."""

    queries: list[str] = []
    optimal: bool = False
    lower_bound: int = 0
    stopped_by: str | None = None
    overruled_rows: int = 0
    solver_seconds: float = 0
    tune_errors: int = 0
    search_capped: bool = False


def own_tree(estimator: Any) -> Tree | None:
    tree = getattr(_innermost(estimator)[0], "tree_", None)
    return tree if isinstance(tree, Tree) else None


def measure(estimator: Any, attributes: list[str]) -> dict[str, Any]:
    """`attributes` names the attribute behind each column that the estimator was given."""
    learner, steps = _innermost(estimator)
    tree = own_tree(estimator)
    nodes = leaves = height = None
    if tree:
        nodes, leaves, height = tree.n_nodes, tree.n_leaves, tree.height
    elif hasattr(grown := getattr(learner, "tree_", None), "node_count"):  # scikit-learn's
        nodes, leaves, height = (int(getattr(grown, name)) for name in _SIZES)
    elif hasattr(learner, "get_n_leaves") and hasattr(learner, "get_depth"):
        leaves, height = int(learner.get_n_leaves()), int(learner.get_depth())
        nodes = 2 * leaves - 1  # the names are those of scikit-learn's trees, which are binary
    shares = importances(tree).values() if tree else getattr(learner, "feature_importances_", None)
    details = getattr(learner, "details_", None)
    return {
        "nodes": nodes,
        "leaves": leaves,
        "height": height,
        "importances": {} if shares is None else _by_attribute(list(shares), steps, attributes),
        "details": _fit_to_report(details) if isinstance(details, dict) else {},
    }


def _fit_to_report(details: dict[str, Any]) -> dict[str, Any]:
    """Another learner may mean something else by one of MQS's keys."""
    try:
        return details | _Reported.model_validate(details).model_dump(exclude_unset=True)
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        warnings.warn(f"details_[{key!r}] is left out, as its type is not MQS's", stacklevel=1)
        return _fit_to_report({name: value for name, value in details.items() if name != key})


def _innermost(estimator: Any) -> tuple[Any, list[Any]]:
    """The learner inside pipelines and parameter searches, and the steps that come before it."""
    steps: list[Any] = []
    while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
        if isinstance(estimator, Pipeline):
            *before, estimator = (step for _, step in estimator.steps)
            steps += [step for step in before if hasattr(step, "transform")]
        else:
            estimator = estimator.best_estimator_
    return estimator, steps


def _by_attribute(shares: list[float], steps: list[Any], attributes: list[str]) -> dict[str, float]:
    """Sum the columns' shares by attribute; nothing if a step has made columns of its own."""
    columns = np.array([f"x{place}" for place in range(len(attributes))], dtype=object)
    if steps:
        columns = getattr(steps[0], "feature_names_in_", columns)
    attribute_of = dict(zip(columns, attributes, strict=False))
    try:
        for step in steps:
            columns = step.get_feature_names_out(columns)
    except (AttributeError, ValueError):  # the step cannot say where its columns come from
        return {}
    if len(shares) != len(columns) or not attribute_of.keys() >= set(columns):
        return {}
    totals = dict.fromkeys(attributes, 0.0)
    for column, share in zip(columns, shares, strict=True):
        totals[attribute_of[column]] += float(share)
    return totals if np.isfinite(list(totals.values())).all() else {}
