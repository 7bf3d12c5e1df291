"""Pruning that needs only the class counts that a tree holds."""

import numpy as np

from mqsrun.trees.cases import EPSILON
from mqsrun.trees.tree import Tree

_MIN_GAIN = 1e-3  # in rows, as in Weka


def collapse(tree: Tree) -> Tree:
    """Remove each subtree that makes as many training errors as a single leaf would."""
    errors = leaf_errors(tree)
    return cut_where(tree, _sum_over_leaves(tree, errors) >= errors - _MIN_GAIN)


def pessimistic(tree: Tree) -> Tree:
    """Quinlan's method: each leaf counts 0.5 errors more than it makes.

    A subtree is removed unless it beats a single leaf by one standard error.
    """
    rows = tree.counts.sum(axis=1)
    as_leaf = leaf_errors(tree) + 0.5
    as_subtree = _sum_over_leaves(tree, as_leaf)
    variance = as_subtree * np.maximum(rows - as_subtree, 0) / np.maximum(rows, EPSILON)
    return cut_where(tree, as_leaf <= as_subtree + np.sqrt(variance) + EPSILON)


def minimum_error(tree: Tree) -> Tree:
    """Niblett and Bratko's method: keep a subtree only if it lowers Laplace's error estimate."""
    rows, n_classes = tree.counts.sum(axis=1), np.count_nonzero(tree.counts[0])
    as_leaf = rows * (leaf_errors(tree) + n_classes - 1) / (rows + n_classes)
    if_pruned = as_leaf.tolist()
    for node, children in bottom_up(tree):
        if_pruned[node] = min(if_pruned[node], sum(if_pruned[child] for child in children))
    return cut_where(tree, as_leaf <= np.array(if_pruned) + EPSILON)


def leaf_errors(tree: Tree) -> np.ndarray:
    """The growing rows that each node would get wrong as a leaf, by its own label."""
    return tree.counts.sum(axis=1) - tree.counts[np.arange(tree.n_nodes), tree.labels]


def bottom_up(tree: Tree) -> list[tuple[int, tuple[int, ...]]]:
    """The inner nodes with their children, each after all its descendants."""
    return [(node, children) for node, children in enumerate(tree.children) if children][::-1]


def cut_where(tree: Tree, is_cut: np.ndarray) -> Tree:
    nodes = {node for node in np.flatnonzero(is_cut).tolist() if tree.children[node]}
    return tree.cut(nodes) if nodes else tree


def _sum_over_leaves(tree: Tree, amounts: np.ndarray) -> np.ndarray:
    sums = amounts.tolist()
    for node, children in bottom_up(tree):
        sums[node] = sum(sums[child] for child in children)
    return np.array(sums)
