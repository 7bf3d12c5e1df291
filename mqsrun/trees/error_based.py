"""C4.5's pruning as Weka's J48 does it, with subtree raising, for any tree."""

import math
from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np

from mqsrun.trees.questions import Question
from mqsrun.trees.sample import EPSILON, Cases, Sample
from mqsrun.trees.tree import Node, Tree

DEFAULT_CONFIDENCE = 0.25
_TOLERANCE = 0.1 + EPSILON  # the simpler tree wins unless it is expected to err this much more


def error_based(tree: Tree, train: Sample, confidence: float = DEFAULT_CONFIDENCE) -> Tree:
    """From the leaves up, keep a subtree, cut it, or put its heaviest branch in its place.

    Raising sends rows to other leaves, so all nodes are counted and labelled afresh.
    """
    nodes = [_MutableNode(question) for question in tree.questions]
    for node, children in zip(nodes, tree.children, strict=True):
        node.children = [nodes[child] for child in children]
    root = nodes[0]
    _Pruner(train, tree.spreads, confidence).prune(root)
    pruned = Tree.build(tree.schema, tree.classes, root, _MutableNode.expand, tree.spreads)
    pruned = replace(pruned, is_risk=tree.is_risk)
    # A learner's own probabilities were for the leaves as they stood before.
    return pruned if tree.estimates is None else _smoothed(pruned)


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


@dataclass(eq=False, repr=False, slots=True)
class _MutableNode:
    """A node that can still change."""

    question: Question | None
    children: list["_MutableNode"] = field(default_factory=list)
    counts: np.ndarray = field(init=False)
    n_cases: int = 0
    estimate: float = 0.0  # of the whole subtree, once that is pruned

    def expand(self) -> tuple[Node, list["_MutableNode"]]:
        return Node(self.counts, self.question), self.children

    def heaviest_child(self) -> "_MutableNode":
        """The last of equally heavy ones."""
        heaviest, most = self.children[0], 0.0
        for child in self.children:
            if (weight := child.counts.sum()) > most - EPSILON:
                heaviest, most = child, weight
        return heaviest


@dataclass
class _Pruner:
    train: Sample
    spreads: bool
    confidence: float

    def prune(self, root: _MutableNode) -> None:
        # An inner node comes up twice: to pass its cases on, and to be settled after its children.
        pending = [(root, Cases.weighted(self.train), False)]
        while pending:
            node, cases, children_done = pending.pop()
            if children_done:
                if self._settle(node, cases):
                    pending.append((node, cases, False))
                continue
            node.counts, node.n_cases = cases.class_counts(self.train), len(cases.rows)
            node.estimate, below = self._pass_on(node, cases, node.counts)
            if below:
                pending.append((node, cases, True))
                pending.extend((child, part, False) for child, part in below)

    def _settle(self, node: _MutableNode, cases: Cases) -> bool:
        """Keep, cut or raise. True if a branch was raised, which must then be pruned again."""
        node.estimate += sum(child.estimate for child in node.children)
        heaviest = node.heaviest_child()
        as_leaf, if_raised = self._estimate(node.counts), self._estimate_with(heaviest, cases)
        if as_leaf < min(node.estimate, if_raised) + _TOLERANCE:
            node.question, node.children, node.estimate = None, [], as_leaf
        elif if_raised < node.estimate + _TOLERANCE:
            node.question, node.children = heaviest.question, heaviest.children
            return True
        return False

    def _estimate(self, counts: np.ndarray, label: int | None = None) -> float:
        """The errors to expect of rows that all get one label, by default their majority."""
        weights = counts.tolist()
        rows = sum(weights)
        errors = rows - (max(weights) if label is None else weights[label])
        return errors + added_errors(rows, errors, self.confidence) if rows >= EPSILON else 0.0

    def _estimate_with(self, top: _MutableNode, all_cases: Cases) -> float:
        """A pruned subtree's estimate if it had these cases, which include its own."""
        total, pending = 0.0, [(top, all_cases)]
        while pending:
            node, cases = pending.pop()
            counts = cases.class_counts(self.train)
            if len(cases.rows) == node.n_cases and (counts == node.counts).all():
                total += node.estimate  # nothing new gets here
            else:
                estimate, below = self._pass_on(node, cases, counts)
                total += estimate
                pending += below
        return total

    def _pass_on(
        self, node: _MutableNode, cases: Cases, counts: np.ndarray
    ) -> tuple[float, list[tuple[_MutableNode, Cases]]]:
        """The estimate for the cases that end at a node, and each child with its cases."""
        if node.question is None:
            return self._estimate(counts), []
        parts, undecided = cases.divide(node.question, self.train.X)
        if self.spreads:
            estimate, parts = 0.0, undecided.share_among(parts)
        else:
            estimate = self._estimate(undecided.class_counts(self.train), int(counts.argmax()))
        return estimate, list(zip(node.children, parts, strict=True))
