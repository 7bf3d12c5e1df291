"""What can be said about any fitted estimator: its size, what it relies on, its own numbers."""

from typing import Any

import numpy as np

from mqsrun.errors import warn
from mqsrun.learners.wrappers import innermost
from mqsrun.plain_json import as_json
from mqsrun.trees.inspection import importances
from mqsrun.trees.tree import Tree

# The methods by which an estimator states its size. The last two are scikit-learn's.
_SIZE_METHODS = {"nodes": "get_n_nodes", "leaves": "get_n_leaves", "height": "get_depth"}
_MAX_SECONDS = 1e9


def own_tree(estimator: Any) -> Tree | None:
    tree = getattr(innermost(estimator)[0], "tree_", None)
    return tree if isinstance(tree, Tree) else None


def importances_of(estimator: Any, attributes: list[str]) -> dict[str, float]:
    """`attributes` names the attribute behind each column that the estimator was given."""
    learner, steps = innermost(estimator)
    tree = own_tree(estimator)
    found = importances(tree).values() if tree else getattr(learner, "feature_importances_", None)
    if found is None:
        return {}
    columns = np.array([f"x{index}" for index in range(len(attributes))], dtype=object)
    columns = getattr(steps[0], "feature_names_in_", columns) if steps else columns
    attribute_of = dict(zip(columns, attributes, strict=False))
    totals = dict.fromkeys(attributes, 0.0)
    try:
        for step in steps:
            columns = step.get_feature_names_out(columns)
        for column, share in zip(columns, found, strict=True):
            totals[attribute_of[column]] += float(share)
    except (AttributeError, KeyError, ValueError):  # a step has made columns of its own
        return {}
    return totals if np.isfinite(list(totals.values())).all() else {}


def size_of(estimator: Any) -> dict[str, int | None]:
    learner = innermost(estimator)[0]
    tree = getattr(learner, "tree_", None)
    size: dict[str, int | None] = dict.fromkeys(_SIZE_METHODS)
    if isinstance(tree, Tree):
        size = {"nodes": tree.n_nodes, "leaves": tree.n_leaves, "height": tree.height}
    elif tree is not None and hasattr(tree, "node_count"):  # scikit-learn's
        size = {"nodes": tree.node_count, "leaves": tree.n_leaves, "height": tree.max_depth}
    for key, method in _SIZE_METHODS.items():
        if hasattr(learner, method):
            size[key] = int(getattr(learner, method)())
    leaves, height = size["leaves"], size["height"]
    if size["nodes"] is None and leaves and height is not None and leaves <= 2**height:
        size["nodes"] = 2 * leaves - 1
        warn("it has no method get_n_nodes(), so its nodes are counted as those of a binary tree")
    return size


def details_of(estimator: Any) -> dict[str, Any]:
    details = getattr(innermost(estimator)[0], "details_", None)
    if not isinstance(details, dict):
        return {}
    details = as_json(details)
    seconds = details.get("solver_seconds", 0)  # the one key that enters a result: the time
    if not (isinstance(seconds, int | float) and 0 <= seconds < _MAX_SECONDS):
        warn("details_['solver_seconds'] is left out, as it is not a number of seconds")
        del details["solver_seconds"]
    return details
