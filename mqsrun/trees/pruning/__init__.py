"""Pruning methods, each a function from any tree to a smaller one."""

from collections.abc import Callable
from typing import Literal

from mqsrun.trees.pruning.by_counts import minimum_error, pessimistic
from mqsrun.trees.pruning.by_tune import cost_complexity, critical_value, reduced_error
from mqsrun.trees.pruning.error_based import error_based
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Tree

Pruning = Literal[
    "cost-complexity",
    "reduced-error",
    "pessimistic",
    "minimum-error",
    "critical-value",
    "error-based",
]
_BY_TUNE: dict[Pruning, Callable[[Tree, Sample], Tree]] = {
    "cost-complexity": cost_complexity,
    "reduced-error": reduced_error,
    "critical-value": critical_value,
}
_BY_COUNTS: dict[Pruning, Callable[[Tree], Tree]] = {
    "pessimistic": pessimistic,
    "minimum-error": minimum_error,
}
NEEDS_TUNE = frozenset(_BY_TUNE)


def prune(tree: Tree, method: Pruning, train: Sample, tune: Sample) -> Tree:
    """Prune a tree that was grown on `train`. A method that lacks its tune rows cuts nothing."""
    if method in _BY_TUNE:
        return _BY_TUNE[method](tree, tune) if len(tune) else tree
    if method == "error-based":
        return error_based(tree, train)
    return _BY_COUNTS[method](tree)
