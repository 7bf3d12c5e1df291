"""The probabilities of a tree's nodes. A risk must be one that the real rows bear out."""

from dataclasses import replace

import numpy as np

from mqsrun.learners.mqs_plus.binning import REAL_WEIGHT, BinnedRows, row_numbers
from mqsrun.learners.mqs_plus.kernels import class_weights_of
from mqsrun.trees.inspection import wilson_interval
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Tree, majority

Z = 1.95  # just inside the 95% interval, whose z is 1.96
ROUNDS = 50
BLEND_ROWS = 300  # a node's blends count for at most so many real rows
PRIOR_ROWS = 0.5  # are spread evenly over the classes of each node, so that no probability is 0


def smoothed_shares(nodes: np.ndarray, data: BinnedRows, n_rows: int) -> np.ndarray:
    """Each node's class shares among real rows and blends. `data` stands for `n_rows` real rows."""
    parts = np.split(row_numbers(len(data.y)), [data.n_real])
    real, blends = (class_weights_of(nodes, data, rows) for rows in parts)
    scale = np.minimum(BLEND_ROWS * REAL_WEIGHT / blends.sum(axis=1, keepdims=True).clip(1), 1)
    prior = PRIOR_ROWS * data.class_weights().sum() / n_rows
    weights = real + scale * blends + prior / data.n_classes
    return weights / weights.sum(axis=1, keepdims=True)


def calibrated(tree: Tree, train: Sample, row_weights: np.ndarray) -> Tree:
    """The tree with each risk within the Wilson interval of its node's rows.

    Over all rows, each class's mean risk becomes its share, as near as the intervals allow.
    """
    weights = tree.counts if (row_weights == 1).all() else _weighed(tree, train, row_weights)
    sizes = weights.sum(axis=1, keepdims=True)
    shares, risks = weights / sizes, tree.probabilities.copy()
    low, high = wilson_interval(shares, tree.row_counts.sum(axis=1, keepdims=True), Z)
    leaves = [node for node, children in enumerate(tree.children) if not children]
    observed, sizes_of_leaves, estimates = shares[leaves], sizes[leaves], risks[leaves]
    room = (low - shares)[leaves], (high - shares)[leaves]

    for _ in range(ROUNDS):
        risks[leaves] = _held_near(observed, estimates, *room)
        expected = (sizes_of_leaves * risks[leaves]).sum(axis=0)
        estimates *= weights[0].clip(0.5) / expected  # a class without rows keeps some risk
        estimates /= estimates.sum(axis=1, keepdims=True)
    for node, children in reversed(list(enumerate(tree.children))):
        if below := list(children):
            risks[node] = (sizes[below] * risks[below]).sum(axis=0) / sizes[node]
    risks = _held_near(shares, risks, low - shares, high - shares)
    return replace(tree, estimates=risks, labels=majority(risks))


def _weighed(tree: Tree, train: Sample, row_weights: np.ndarray) -> np.ndarray:
    """The tree's counts, with each row's own weight."""
    counts, weights = np.zeros(tree.counts.shape), row_weights * train.row_weights
    for node, (rows, _), _ in tree.visits(train.X):
        counts[node] = np.bincount(train.y[rows], weights[rows], len(tree.classes))
    return counts


def _held_near(
    observed: np.ndarray, estimates: np.ndarray, down: np.ndarray, up: np.ndarray
) -> np.ndarray:
    """Go from the observed shares towards the estimates, until a class has used its room.

    With two classes, this clips the risk. With more, the risks still add up to 1.
    """
    steps = estimates - observed
    room = np.where(steps < 0, down, up)
    parts = np.divide(room, steps, out=np.ones_like(steps), where=abs(steps) > abs(room))
    return observed + parts.min(axis=1, keepdims=True) * steps
