"""Pruning that needs only the class counts that a tree holds."""

import numpy as np

from mqsrun.trees.cases import EPSILON
from mqsrun.trees.tree import Tree

_NO_GAIN = 1e-3  # of a row; Weka's margin


def collapse(tree: Tree) -> Tree:
    """Cut the subtrees that put right no growing row."""
    errors = leaf_errors(tree)
    return cut_where(tree, _sum_over_leaves(tree, errors) >= errors - _NO_GAIN)


def pessimistic(tree: Tree) -> Tree:
    """Quinlan's: charge half an error a leaf, and cut what gains under one standard error."""
    charged = leaf_errors(tree) + 0.5
    subtree, rows = _sum_over_leaves(tree, charged), tree.counts.sum(axis=1)
    variance = subtree * np.maximum(rows - subtree, 0) / np.maximum(rows, EPSILON)
    return cut_where(tree, charged <= subtree + np.sqrt(variance) + EPSILON)


def minimum_error(tree: Tree) -> Tree:
    """Niblett and Bratko's: cut where Laplace's estimate is no worse than the children's."""
    rows, n_classes = tree.counts.sum(axis=1), np.count_nonzero(tree.counts[0])
    own = rows * (leaf_errors(tree) + n_classes - 1) / (rows + n_classes)
    least = own.tolist()
    for node, children in bottom_up(tree):
        least[node] = min(least[node], sum(least[child] for child in children))
    return cut_where(tree, own <= np.array(least) + EPSILON)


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
