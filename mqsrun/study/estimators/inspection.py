"""What can be said about any fitted estimator: its size, what it relies on, its own numbers."""

import warnings
from typing import Any

import numpy as np

from mqsrun.errors import InputWarning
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
    shares = importances(tree).values() if tree else getattr(learner, "feature_importances_", None)
    return {} if shares is None else _by_attribute(list(shares), steps, attributes)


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
    if size["nodes"] is None and size["leaves"]:
        size["nodes"] = _binary_nodes(size["leaves"], size["height"])
    return size


def _binary_nodes(leaves: int, height: int | None) -> int | None:
    is_possible = height is not None and leaves <= 2**height
    outcome = (
        "as those of a binary tree"
        if is_possible
        else "only if get_depth() shows that the tree can be binary"
    )
    message = f"it has no method get_n_nodes(), so its nodes are counted {outcome}"
    warnings.warn(message, InputWarning, stacklevel=1)
    return 2 * leaves - 1 if is_possible else None


def details_of(estimator: Any) -> dict[str, Any]:
    details = getattr(innermost(estimator)[0], "details_", None)
    if not isinstance(details, dict):
        return {}
    details = as_json(details)
    seconds = details.get("solver_seconds", 0)  # the one key that enters a result: the time
    if not (isinstance(seconds, int | float) and 0 <= seconds < _MAX_SECONDS):
        message = "details_['solver_seconds'] is left out, as it is not a number of seconds"
        warnings.warn(message, InputWarning, stacklevel=1)
        del details["solver_seconds"]
    return details


def _by_attribute(shares: list[float], steps: list[Any], attributes: list[str]) -> dict[str, float]:
    """Sum the columns' shares by attribute; nothing if a step has made columns of its own."""
    columns = np.array([f"x{index}" for index in range(len(attributes))], dtype=object)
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
