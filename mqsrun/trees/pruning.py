"""Pruning methods, each a function from a tree to a smaller one."""

from collections.abc import Callable
from typing import Literal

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
NEEDS_TUNE = {"cost-complexity", "reduced-error", "critical-value"}
_METHODS: dict[Pruning, Callable[[Tree, Sample, Sample], Tree]] = {}


def prune(tree: Tree, method: Pruning, train: Sample, tune: Sample) -> Tree:
    """Prune a tree that was grown on `train`."""
    return _METHODS[method](tree, train, tune)
