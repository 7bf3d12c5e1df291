"""Pruning methods, each a function from any tree to a smaller one.

Cost-complexity and critical-value pruning each give a sequence of nested trees. The sequence is
held as a strength for each node: the tree for a threshold keeps the questions that are stronger.
So the errors of all its trees come from one pass of the tune rows, and only one tree is built.
"""

import heapq
import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from mqsrun.trees.error_based import error_based
from mqsrun.trees.sample import EPSILON, Cases, Sample
from mqsrun.trees.tree import Tree

Pruning = Literal[
    "cost-complexity",
    "reduced-error",
    "pessimistic",
    "minimum-error",
    "critical-value",
    "error-based",
]

NEEDS_TUNE = frozenset(["cost-complexity", "reduced-error", "critical-value"])

_MIN_GAIN = 1e-3  # in rows, as in Weka
_DECIMALS = 9  # strengths that differ only by rounding must be cut together


def prune(tree: Tree, method: Pruning, train: Sample, tune: Sample) -> Tree:
    """Prune a tree that was grown on `train`. A method that lacks its tune rows cuts nothing."""
    if method in NEEDS_TUNE and not len(tune):
        return tree
    match method:
        case "cost-complexity":  # Breiman's: the smallest tree within a standard error
            return _best_on_tune(tree, link_strengths(tree, leaf_errors(tree)), tune, 1)
        case "critical-value":  # Mingers's
            return _best_on_tune(tree, chi_square_strengths(tree), tune, 0)
        case "reduced-error":
            return reduced_error(tree, tune)
        case "pessimistic":
            return pessimistic(tree)
        case "minimum-error":
            return minimum_error(tree)
        case "error-based":
            return error_based(tree, train)


def collapse(tree: Tree) -> Tree:
    """Remove each subtree that makes as many training errors as a single leaf would."""
    errors = leaf_errors(tree)
    return cut_where(tree, _folded(tree, errors, lambda _, below: sum(below)) >= errors - _MIN_GAIN)


def pessimistic(tree: Tree) -> Tree:
    """Quinlan's method: each leaf counts 0.5 errors more than it makes.

    A subtree is removed unless it beats a single leaf by one standard error.
    """
    rows, as_leaf = tree.counts.sum(axis=1), leaf_errors(tree) + 0.5
    as_subtree = _folded(tree, as_leaf, lambda _, below: sum(below))
    variance = as_subtree * np.maximum(rows - as_subtree, 0) / np.maximum(rows, EPSILON)
    return cut_where(tree, as_leaf <= as_subtree + np.sqrt(variance) + EPSILON)


def minimum_error(tree: Tree) -> Tree:
    """Niblett and Bratko's method: keep a subtree only if it lowers Laplace's error estimate."""
    rows, n_classes = tree.counts.sum(axis=1), np.count_nonzero(tree.counts[0])
    as_leaf = rows * (leaf_errors(tree) + n_classes - 1) / (rows + n_classes)
    if_pruned = _folded(tree, as_leaf, lambda own, below: min(own, sum(below)))
    return cut_where(tree, as_leaf <= if_pruned + EPSILON)


def reduced_error(tree: Tree, tune: Sample) -> Tree:
    """Quinlan's: the smallest of the prunings that make the fewest errors on tune."""
    _, by_question = _errors_saved(tree, tune)
    saved = _folded(tree, by_question, lambda own, below: max(own + sum(below), 0))
    return cut_where(tree, saved < EPSILON)


def _best_on_tune(tree: Tree, strengths: np.ndarray, tune: Sample, standard_errors: int) -> Tree:
    thresholds = np.unique(strengths)
    errors = errors_at(thresholds, tree, strengths, tune)
    variance = max(errors.min() * (1 - errors.min() / tune.row_weights.sum()), 0)
    threshold = last_within(thresholds, errors, standard_errors * math.sqrt(variance))
    return cut_where(tree, strengths <= threshold)


def leaf_errors(tree: Tree) -> np.ndarray:
    """The training rows that each node would get wrong as a leaf, by its own label."""
    return tree.counts.sum(axis=1) - tree.counts[np.arange(tree.n_nodes), tree.labels]


def bottom_up(tree: Tree) -> list[tuple[int, tuple[int, ...]]]:
    """The inner nodes with their children, each after all its descendants."""
    return [(node, children) for node, children in enumerate(tree.children) if children][::-1]


def cut_where(tree: Tree, is_cut: np.ndarray) -> Tree:
    nodes = {node for node in np.flatnonzero(is_cut).tolist() if tree.children[node]}
    return tree.cut(nodes) if nodes else tree


def _folded(tree: Tree, own: np.ndarray, fold: Callable[[float, list[float]], float]) -> np.ndarray:
    """From the leaves up, each inner node's value is made of its own and those of its children."""
    values = own.tolist()
    for node, children in bottom_up(tree):
        values[node] = fold(values[node], [values[child] for child in children])
    return np.array(values)


def link_strengths(tree: Tree, costs: np.ndarray) -> np.ndarray:
    """The alpha (cost of a leaf, per row) at which weakest-link pruning removes each split.

    `costs` has each node's cost as a leaf. A subtree keeps a heap of the cuts that a rising alpha
    makes in it; those that would come after the cut at its root become part of that cut.
    """
    strengths, cost = np.full(tree.n_nodes, -np.inf), costs.tolist()
    cuts: dict[int, list[tuple[float, float, int]]] = {}  # minus the alpha, cost saved, leaves
    for node, children in bottom_up(tree):
        *smaller, heap = sorted((cuts.pop(child, []) for child in children), key=len)
        for other in smaller:
            for cut in other:
                heapq.heappush(heap, cut)
        saved, leaves = cost[node] - sum(cost[child] for child in children), len(children) - 1
        while heap and -heap[0][0] >= saved / leaves:
            _, more_saved, more_leaves = heapq.heappop(heap)
            saved, leaves = saved + more_saved, leaves + more_leaves
        heapq.heappush(heap, (-saved / leaves, saved, leaves))
        cuts[node], strengths[node] = heap, saved / leaves
    for node, children in enumerate(tree.children):
        for child in children:
            strengths[child] = min(strengths[child], strengths[node])
    return strengths.round(_DECIMALS) / tree.counts[0].sum()


def chi_square_strengths(tree: Tree) -> np.ndarray:
    """The largest chi-square of a branch-by-class table in each node's subtree."""
    own = [chi_square(tree.counts[list(below)]) if below else -np.inf for below in tree.children]
    return _folded(tree, np.array(own), lambda own, below: max(own, *below)).round(_DECIMALS)


def chi_square(table: np.ndarray) -> float:
    """Pearson's statistic, without the empty rows and columns."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), EPSILON)
    filled = expected > 0
    return float(((table - expected)[filled] ** 2 / expected[filled]).sum())


def errors_at(
    thresholds: np.ndarray, tree: Tree, strengths: np.ndarray, tune: Sample
) -> np.ndarray:
    """For each threshold, the errors on tune of the tree that keeps the stronger questions."""
    as_lone_leaf, saved = _errors_saved(tree, tune)
    order = np.argsort(-strengths)
    n_kept = np.searchsorted(-strengths[order], -thresholds)
    return as_lone_leaf - np.append(0, saved[order].cumsum())[n_kept]


def last_within(thresholds: np.ndarray, errors: np.ndarray, margin: float = 0) -> float:
    """Of rising thresholds, the last whose errors are within a margin of the fewest."""
    return thresholds[errors < errors.min() + margin + EPSILON][-1]


def _errors_saved(tree: Tree, tune: Sample) -> tuple[float, np.ndarray]:
    """The root's errors as a leaf, and how many each question saves if its children are leaves.

    A row that is shared out among branches counts in each with its share.
    """
    as_leaf, passed_on = np.zeros((2, tree.n_nodes))
    row_weights = tune.row_weights

    def errors(cases: Cases, label: int) -> float:
        return cases.weights @ (row_weights[cases.rows] * (tune.y[cases.rows] != label))

    for node, arrived, ended in tree.visits(tune.X):
        as_leaf[node] = errors(arrived, tree.labels[node])
        passed_on[node] = as_leaf[node] - errors(ended, tree.labels[node])
    below = [sum(as_leaf[child] for child in children) for children in tree.children]
    return as_leaf[0], passed_on - below
