"""The decision tree. It is flat and nothing here recurses, so no depth overflows the stack."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mqsrun.trees.questions import UNDECIDED, Question
from mqsrun.trees.schema import Schema

_TIE = 1e-6  # shares this close are equal; sums of fractional rows are not exact

Seed = TypeVar("Seed")


class Node(NamedTuple):
    counts: np.ndarray  # the growing rows of each class that get here; C4.5's may be fractions
    question: Question | None = None  # None in a leaf
    label: int | None = None  # by default the majority, or the parent's label if no row gets here


class Visit(NamedTuple):
    """The rows of a table that get to one node."""

    node: int
    rows: np.ndarray
    weights: np.ndarray  # 1, unless a row was shared out among branches
    ends: np.ndarray  # a mask of the rows that go no further


def majority(shares: np.ndarray) -> np.ndarray:
    """The place of the largest share along the last axis; the first wins a tie."""
    return np.argmax(shares > shares.max(axis=-1, keepdims=True) - _TIE, axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Parallel sequences indexed by node, in preorder: the root is 0 and parents come first."""

    schema: Schema
    classes: tuple[str, ...]
    questions: tuple[Question | None, ...]
    children: tuple[tuple[int, ...], ...]  # one for each branch of the node's question
    counts: np.ndarray  # nodes × classes
    labels: np.ndarray
    # A row that fits no branch takes them all in proportion, as in C4.5, or else stops there.
    blends: bool = False

    @classmethod
    def build(
        cls,
        schema: Schema,
        classes: tuple[str, ...],
        root: Seed,
        expand: Callable[[Seed], tuple[Node, Sequence[Seed]]],
        blends: bool = False,
    ) -> Self:
        """Grow from the top: `expand` turns a seed into a node and a seed for each branch."""
        nodes: list[Node] = []
        parents: list[int] = []
        children: list[list[int]] = []
        pending = [(root, -1)]
        while pending:
            seed, parent = pending.pop()
            node, seeds = expand(seed)
            if parent >= 0:
                children[parent].append(len(nodes))
            pending.extend((child, len(nodes)) for child in reversed(seeds))
            nodes.append(node)
            parents.append(parent)
            children.append([])

        counts = np.array([node.counts for node in nodes], dtype=float)
        labels, is_empty = majority(counts), counts.sum(axis=1) < _TIE
        for place, node in enumerate(nodes):
            if node.label is not None:
                labels[place] = node.label
            elif place and is_empty[place]:
                labels[place] = labels[parents[place]]
        questions = tuple(node.question for node in nodes)
        return cls(schema, classes, questions, tuple(map(tuple, children)), counts, labels, blends)

    def __repr__(self) -> str:
        return f"<Tree of {self.n_nodes} nodes, height {self.height}>"

    @property
    def n_nodes(self) -> int:
        return len(self.questions)

    @property
    def n_leaves(self) -> int:
        return self.questions.count(None)

    @property
    def height(self) -> int:
        """The number of questions on the longest path; 0 for a lone leaf."""
        return int(self.depths.max())

    @cached_property
    def depths(self) -> np.ndarray:
        depths = [0] * self.n_nodes
        for node, children in enumerate(self.children):
            for child in children:
                depths[child] = depths[node] + 1
        return np.array(depths)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each node's class shares, or its parent's if it is empty.

        A label that is not the majority gets all the probability, so that the most probable
        class is always the predicted one.
        """
        totals = self.counts.sum(axis=1)
        shares = self.counts / np.maximum(totals, _TIE)[:, None]
        for node, children in enumerate(self.children):
            for child in children:
                if totals[child] < _TIE:
                    shares[child] = shares[node]
        overruled = np.flatnonzero(majority(shares) != self.labels)
        shares[overruled] = 0
        shares[overruled, self.labels[overruled]] = 1
        return shares

    def visits(self, X: np.ndarray) -> Iterator[Visit]:
        """Send encoded rows down the tree, and yield each node that any of them reach."""
        pending = [(0, np.arange(len(X)), np.ones(len(X)))]
        while pending:
            node, rows, weights = pending.pop()
            question, children = self.questions[node], self.children[node]
            if question is None:
                yield Visit(node, rows, weights, np.ones(len(rows), dtype=bool))
                continue
            branches = question.branch(X[rows, question.column])
            undecided = branches == UNDECIDED
            blended = self.blends and undecided.any() and self.counts[node].any()
            yield Visit(node, rows, weights, np.zeros_like(undecided) if blended else undecided)
            for branch, child in enumerate(children):
                taken, shared = branches == branch, weights
                if blended and (share := self.counts[child].sum() / self.counts[node].sum()):
                    taken, shared = taken | undecided, np.where(undecided, weights * share, weights)
                if np.count_nonzero(taken):
                    pending.append((child, rows[taken], shared[taken]))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(X), len(self.classes)))
        for node, rows, weights, ends in self.visits(X):
            if np.count_nonzero(ends):
                probabilities[rows[ends]] += weights[ends, None] * self.probabilities[node]
        return probabilities

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Each encoded row's class, as its place in `classes`."""
        return majority(self.predict_proba(X))

    def cut(self, nodes: Container[int]) -> Self:
        """The tree with each of these nodes turned into a leaf."""

        def copy(node: int) -> tuple[Node, Sequence[int]]:
            leaf = Node(self.counts[node], None, int(self.labels[node]))
            if node in nodes:
                return leaf, ()
            return leaf._replace(question=self.questions[node]), self.children[node]

        return self.build(self.schema, self.classes, 0, copy, self.blends)
