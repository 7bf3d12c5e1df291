"""The best pruning of a tree within a limit on its leaves, by dynamic programming."""

import math

import numpy as np
from scipy.special import xlogy

from mqsrun.compiled import kernel, subroutine
from mqsrun.learners.mqs_plus.binning import REAL_WEIGHT, BinnedRows, row_numbers
from mqsrun.learners.mqs_plus.kernels import (
    COLUMN,
    FEE,
    LEAF,
    LOSS,
    N_FIELDS,
    NO_CHILD,
    YES_CHILD,
    class_weights_of,
)

CHANCE_GAIN = 4  # plus the log of the columns: the log loss that the best query saves on noise
STRONG_GAIN = 50  # of log loss, by all proved queries together
LUCK = 0.5  # the log loss that a query saves on rows that had little say in its choice
EVIDENCE = 3  # of log loss; on noise, a teacher is so far ahead about once in 30 times


def without_noise(tree: np.ndarray, data: BinnedRows, teacher_loss: float) -> np.ndarray:
    """The part of a risk tree that the real rows prove by themselves, unless there is more to know.

    The other queries follow the teacher. They stay if, on rows that it did not see, the teacher
    clearly beats that part with its charges, and if they save more on the real rows than luck.
    """
    weights = class_weights_of(tree, data, row_numbers(data.n_real))
    real = tree.copy()
    real[:, LOSS] = -xlogy(weights, weights / weights.sum(axis=1, keepdims=True).clip(1)).sum(1)
    whole_loss = real[tree[:, COLUMN] == LEAF, LOSS].sum()

    charge = int(min(CHANCE_GAIN + math.log(len(data.bins)), data.n_real / 3) * REAL_WEIGHT)
    real[:, FEE] = tree[:, FEE] // max(data.value_fee, 1) * (charge // 4)
    proved, cost = prune(real, charge, len(tree))
    loss, n_dropped = proved[proved[:, COLUMN] == LEAF, LOSS].sum(), (len(tree) - len(proved)) // 2
    # Strong queries lose less than their charges on new rows.
    is_strong = proved[0, LOSS] - loss > STRONG_GAIN * REAL_WEIGHT
    optimism = (cost - charge - loss) * (0.6 if is_strong else 1)
    knows_more = (loss + optimism) / REAL_WEIGHT > teacher_loss + EVIDENCE
    if knows_more and loss - whole_loss > LUCK * n_dropped * REAL_WEIGHT:
        return prune(real, -1, len(tree))[0]  # a leaf is free, but a subset still pays its fee
    return proved


@kernel
def prune(tree: np.ndarray, penalty: int, max_leaves: int) -> tuple[np.ndarray, int]:
    """The pruning of least cost, which is loss + fees + penalty × leaves, and that cost.

    Nodes that the root does not reach are dropped.
    """
    cost, sizes = _best_without_limit(tree, penalty)
    starts = yes_leaves = sizes  # not read unless the limit binds
    if sizes[0] > max_leaves:
        cost, starts, yes_leaves = _best_within(tree, penalty, max_leaves, sizes)

    pruned = np.zeros((len(tree), N_FIELDS), dtype=np.int64)
    sources, budgets = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), max_leaves)
    node, n_nodes = 0, 1
    while node < n_nodes:
        source, budget = sources[node], budgets[node]
        yes, no = tree[source, YES_CHILD], tree[source, NO_CHILD]
        for field in range(N_FIELDS):
            pruned[node, field] = tree[source, field]
        if sizes[source] == 1:
            for_yes = 0
        elif budget >= sizes[source]:
            for_yes = sizes[yes]
        else:
            for_yes = yes_leaves[starts[source] + budget]
        if for_yes == 0:
            pruned[node, COLUMN] = LEAF
        else:
            pruned[node, YES_CHILD], pruned[node, NO_CHILD] = n_nodes, n_nodes + 1
            sources[n_nodes], budgets[n_nodes] = yes, for_yes
            sources[n_nodes + 1], budgets[n_nodes + 1] = no, budget - for_yes
            n_nodes += 2
        node += 1
    return pruned[:n_nodes], cost


@subroutine
def _best_without_limit(tree: np.ndarray, penalty: int) -> tuple[int, np.ndarray]:
    """The least cost of the tree, and the leaves that each node's subtree has at its least cost."""
    costs, sizes = np.empty(len(tree), dtype=np.int64), np.ones(len(tree), dtype=np.int64)
    for node in range(len(tree) - 1, -1, -1):
        yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
        costs[node] = tree[node, LOSS] + penalty
        if tree[node, COLUMN] != LEAF:
            cost = costs[yes] + costs[no] + tree[node, FEE]
            if cost < costs[node]:
                costs[node], sizes[node] = cost, sizes[yes] + sizes[no]
    return costs[0], sizes


@subroutine
def _best_within(
    tree: np.ndarray, penalty: int, max_leaves: int, sizes: np.ndarray
) -> tuple[int, np.ndarray, np.ndarray]:
    """The least cost within the limit, and how each node best shares any number of leaves.

    Entry `starts[node] + k` of a table is for the node's subtree with at most k leaves.
    `yes_leaves` says how many of them the yes child gets; 0 makes the node a leaf.
    """
    starts = np.zeros(len(tree) + 1, dtype=np.int64)
    for node in range(len(tree)):
        starts[node + 1] = starts[node] + min(sizes[node], max_leaves) + 1
    costs, yes_leaves = np.empty(starts[-1], dtype=np.int64), np.zeros(starts[-1], dtype=np.int64)
    for node in range(len(tree) - 1, -1, -1):
        yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
        costs[starts[node] : starts[node + 1]] = tree[node, LOSS] + penalty
        for budget in range(2, min(sizes[node], max_leaves) + 1):
            entry = starts[node] + budget
            for for_yes in range(max(1, budget - sizes[no]), min(sizes[yes], budget - 1) + 1):
                cost = costs[starts[yes] + for_yes] + costs[starts[no] + budget - for_yes]
                cost += tree[node, FEE]
                if cost < costs[entry]:
                    costs[entry], yes_leaves[entry] = cost, for_yes
    return costs[max_leaves], starts, yes_leaves
