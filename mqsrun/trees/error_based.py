"""C4.5's pruning as Weka's J48 does it, with subtree raising, for any tree."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from mqsrun.trees.sample import EPSILON, Cases, Sample
from mqsrun.trees.tree import Node, Tree

DEFAULT_CONFIDENCE = 0.25
_TOLERANCE = 0.1 + EPSILON  # the simpler tree wins unless it is expected to err this much more


def error_based(tree: Tree, train: Sample, confidence: float = DEFAULT_CONFIDENCE) -> Tree:
    """From the leaves up, keep a subtree, cut it, or put its heaviest branch in its place.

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
        as_leaf, if_raised = (
            _expected_errors(counts[node], confidence),
            errors_with(heaviest, cases),
        )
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
