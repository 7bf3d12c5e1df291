"""Pruning methods, each a function from any tree to a smaller one.

Cost-complexity and critical-value pruning each give a sequence of nested trees. The sequence is
held as a strength for each node: the tree for a threshold keeps the questions that are stronger.
So the errors of all its trees come from one pass of the tune rows, and only one tree is built.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from mqsrun.trees.sample import EPSILON, Cases, Sample
from mqsrun.trees.tree import Node, Tree

Pruning = Literal[
    "cost-complexity",
    "reduced-error",
    "pessimistic",
    "minimum-error",
    "critical-value",
    "error-based",
]

NEEDS_TUNE = frozenset(["cost-complexity", "reduced-error", "critical-value"])
DEFAULT_CONFIDENCE = 0.25  # of error-based pruning

_TOLERANCE = 0.1 + EPSILON  # there, the simpler tree wins unless it errs this much more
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


def error_based(tree: Tree, train: Sample, confidence: float = DEFAULT_CONFIDENCE) -> Tree:
    """C4.5's, as in Weka's J48: keep a subtree, cut it, or raise its heaviest branch in its place.

    Raising sends rows to other leaves, so all nodes are counted and labelled afresh.
    """
    questions, children, counts = list(tree.questions), list(tree.children), list(tree.counts)
    n_cases, expected = [0] * tree.n_nodes, [0.0] * tree.n_nodes  # the errors of each subtree

    def pass_on(node: int, cases: Cases, own: np.ndarray) -> tuple[float, list[tuple[int, Cases]]]:
        """The errors of the cases that end at a node, and each child with its cases."""
        if (question := questions[node]) is None:
            return _expected_errors(own, confidence), []
        parts, undecided = cases.divide(question, train.X)
        if tree.spreads:
            errors, parts = 0.0, undecided.share_among(parts)
        else:
            errors = _expected_errors(undecided.class_counts(train), confidence, int(own.argmax()))
        return errors, list(zip(children[node], parts, strict=True))

    def errors_with(top: int, all_cases: Cases) -> float:
        """Those of a pruned subtree if it had these cases, which include its own."""
        total, pending = 0.0, [(top, all_cases)]
        while pending:
            node, cases = pending.pop()
            own = cases.class_counts(train)
            is_same = len(cases.rows) == n_cases[node] and (own == counts[node]).all()
            errors, below = (expected[node], []) if is_same else pass_on(node, cases, own)
            total += errors
            pending += below
        return total

    # An inner node comes up twice: to pass its cases on, and to be settled after its children.
    pending = [(0, Cases.weighted(train), False)]
    while pending:
        node, cases, children_done = pending.pop()
        if not children_done:
            counts[node], n_cases[node] = cases.class_counts(train), len(cases.rows)
            expected[node], below = pass_on(node, cases, counts[node])
            if below:
                pending += [(node, cases, True), *((child, part, False) for child, part in below)]
            continue
        expected[node] += sum(expected[child] for child in children[node])
        heaviest, most = 0, 0.0
        for child in children[node]:  # the last of equally heavy ones
            if (weight := counts[child].sum()) > most - EPSILON:
                heaviest, most = child, weight
        as_leaf = _expected_errors(counts[node], confidence)
        if_raised = errors_with(heaviest, cases)
        if as_leaf < min(expected[node], if_raised) + _TOLERANCE:
            questions[node], children[node], expected[node] = None, (), as_leaf
        elif if_raised < expected[node] + _TOLERANCE:  # the raised branch is pruned again
            questions[node], children[node] = questions[heaviest], children[heaviest]
            pending.append((node, cases, False))

    nodes = list(zip(map(Node, counts, questions), children, strict=True))
    pruned = Tree.build(tree.schema, tree.classes, 0, nodes.__getitem__, tree.spreads)
    pruned = replace(pruned, is_risk=tree.is_risk)
    # A learner's own probabilities were for the leaves as they stood before.
    return pruned if tree.estimates is None else _smoothed(pruned)


def _expected_errors(counts: np.ndarray, confidence: float, label: int | None = None) -> float:
    """Of rows that all get one label, by default their majority."""
    weights = counts.tolist()
    rows = sum(weights)
    errors = rows - (max(weights) if label is None else weights[label])
    return errors + added_errors(rows, errors, confidence) if rows >= EPSILON else 0.0


def added_errors(rows: float, errors: float, confidence: float = DEFAULT_CONFIDENCE) -> float:
    """How far the upper confidence limit on a leaf's errors lies above those that were seen."""
    if errors < 1:
        if_none = rows * (1 - confidence ** (1 / rows))
        if not errors:
            return if_none
        return if_none + errors * (added_errors(rows, 1, confidence) - if_none)
    if errors + 0.5 >= rows:
        return max(rows - errors, 0)
    rate, z = (errors + 0.5) / rows, -NormalDist().inv_cdf(confidence)
    spread = z * math.sqrt(rate * (1 - rate) / rows + (z / rows) ** 2 / 4)
    return rows * (rate + z**2 / (2 * rows) + spread) / (1 + z**2 / rows) - errors


def _smoothed(tree: Tree) -> Tree:
    """The tree with probabilities that are never 0: each node gets one more row, of all classes."""
    rows = np.maximum(tree.counts.sum(axis=1, keepdims=True), 1)
    return replace(tree, estimates=(rows * tree.probabilities + 1 / len(tree.classes)) / (rows + 1))
