"""The decision tree. It is flat and nothing here recurses, so no depth overflows the stack."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mqsrun.schema.decide import Reading
from mqsrun.trees.questions import YES, Question, as_interval
from mqsrun.trees.sample import EPSILON, Cases, Sample, branch_shares
from mqsrun.trees.schema import Schema, as_text

State = TypeVar("State")


class Node(NamedTuple):
    counts: np.ndarray  # the training rows of each class that get here; C4.5's may be fractions
    question: Question | None = None  # None in a leaf
    label: int | None = None  # by default the majority, or the parent's label if no row gets here
    # A learner may estimate these for all its nodes. The label is then the most probable class.
    probabilities: np.ndarray | None = None


class NodeSplit(NamedTuple):
    """A node as a learner's own arrays describe it. `NodeSplit()` is a leaf."""

    query: Question | None = None  # with two branches, which between them take all training rows
    children: Sequence[int] = ()  # the learner's indices of the child for yes and the child for no
    label: int | None = None  # as in `Node`
    probabilities: np.ndarray | None = None  # as in `Node`


class Visit(NamedTuple):
    """The rows of a table that get to one node."""

    node: int
    arrived: Cases
    ended: Cases  # those of them that go no further


def majority(shares: np.ndarray) -> np.ndarray:
    """The index of the largest share along the last axis; the first wins a tie."""
    return np.argmax(shares > shares.max(axis=-1, keepdims=True) - EPSILON, axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Parallel sequences indexed by node, in preorder: the root is 0 and parents come first."""

    schema: Schema
    classes: tuple[str, ...]
    questions: tuple[Question | None, ...]
    children: tuple[tuple[int, ...], ...]  # one for each branch of the node's question
    counts: np.ndarray  # nodes × classes: the training rows, each times its class's weight
    labels: np.ndarray
    # If true, a row that fits no branch is shared among all branches, as in C4.5. If not, it stops.
    spreads: bool = False
    estimates: np.ndarray | None = None  # nodes × classes: the learner's own probabilities
    class_weight: np.ndarray | None = None
    is_risk: bool = False  # it was learned for its probabilities, so its text and picture show them
    target: str | None = None  # the name of the column of classes
    positive: int | None = None  # the class whose risk is shown, if the user chose it

    @classmethod
    def build(
        cls,
        schema: Schema,
        classes: tuple[str, ...],
        root: State,
        expand: Callable[[State], tuple[Node, Sequence[State]]],
        spreads: bool = False,
    ) -> Self:
        """Grow from the top: `expand` turns a state into a node and a state for each branch."""
        nodes: list[Node] = []
        parents: list[int] = []
        children: list[list[int]] = []
        pending = [(root, -1)]
        while pending:
            state, parent = pending.pop()
            node, states = expand(state)
            if parent >= 0:
                children[parent].append(len(nodes))
            pending.extend((child, len(nodes)) for child in reversed(states))
            nodes.append(node)
            parents.append(parent)
            children.append([])

        counts = np.array([node.counts for node in nodes], dtype=float)
        if nodes[0].probabilities is None:
            estimates, labels = None, _labels(nodes, counts, parents)
        else:
            estimates = np.array([node.probabilities for node in nodes], dtype=float)
            labels = majority(estimates)
        questions, branches = tuple(node.question for node in nodes), tuple(map(tuple, children))
        return cls(schema, classes, questions, branches, counts, labels, spreads, estimates)

    @classmethod
    def from_splits(cls, train: Sample, split_at: Callable[[int, np.ndarray], NodeSplit]) -> Self:
        """Convert a learner's binary tree, and count the training rows that reach each node.

        `split_at` gets a node's index, which is 0 for the root, and the rows that reach it.
        """

        def expand(state: tuple[int, np.ndarray]) -> tuple[Node, list[tuple[int, np.ndarray]]]:
            index, rows = state
            query, children, label, probabilities = split_at(index, rows)
            node = Node(train.class_counts(rows), query, label, probabilities)
            if query is None:
                return node, []
            is_yes = query.branch(train.X[rows, query.column]) == YES
            return node, list(zip(children, (rows[is_yes], rows[~is_yes]), strict=True))

        return cls.build(train.schema, train.classes, (0, np.arange(len(train))), expand)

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

    @property
    def columns_used(self) -> list[int]:
        return sorted({question.column for question in self.questions if question})

    @property
    def names_used(self) -> list[str]:
        return [self.schema[index].name for index in self.columns_used]

    @cached_property
    def depths(self) -> np.ndarray:
        depths = [0] * self.n_nodes
        for node, children in enumerate(self.children):
            for child in children:
                depths[child] = depths[node] + 1
        return np.array(depths)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of nodes in each node's subtree."""
        sizes = [1] * self.n_nodes
        for node in reversed(range(self.n_nodes)):
            sizes[node] += sum(sizes[child] for child in self.children[node])
        return sizes

    @cached_property
    def row_counts(self) -> np.ndarray:
        """`counts` without the class weights."""
        return self.counts if self.class_weight is None else self.counts / self.class_weight

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The learner's estimates; or each node's class shares, and its parent's if it is empty.

        A label that is not the majority gets all the probability, so that the most probable
        class is always the predicted one.
        """
        if self.estimates is not None:
            return self.estimates
        totals = self.counts.sum(axis=1)
        shares = self.counts / np.maximum(totals, EPSILON)[:, None]
        for node, children in enumerate(self.children):
            for child in children:
                if totals[child] < EPSILON:
                    shares[child] = shares[node]
        overruled = np.flatnonzero(majority(shares) != self.labels)
        shares[overruled] = 0
        shares[overruled, self.labels[overruled]] = 1
        return shares

    def spread_shares(self, node: int) -> np.ndarray | None:
        """Each branch's share of a row that fits none; None if such a row stops at the node."""
        if not (self.spreads and self.children[node] and self.counts[node].any()):
            return None
        return branch_shares(self.counts[list(self.children[node])].sum(axis=1))

    def visits(self, X: np.ndarray) -> Iterator[Visit]:
        """Send encoded rows down the tree, and yield each node that any of them reach."""
        pending = [(0, Cases.of(X))]
        while pending:
            node, cases = pending.pop()
            question, children = self.questions[node], self.children[node]
            if question is None:
                yield Visit(node, cases, cases)
                continue
            parts, undecided = cases.divide(question, X)
            if self.spreads and len(undecided.rows) and self.counts[node].any():
                parts = undecided.share_among(parts, self.counts[list(children)].sum(axis=1))
                undecided = Cases.of(())
            yield Visit(node, cases, undecided)
            pending += [state for state in zip(children, parts, strict=True) if len(state[1].rows)]

    def apply(self, X: np.ndarray) -> np.ndarray:
        """For each encoded row: its leaf, or else the first node at which it fits no branch."""
        nodes = np.zeros(len(X), dtype=int)
        if self._intervals is None:
            for node, _, ended in replace(self, spreads=False).visits(X):
                nodes[ended.rows] = node
            return nodes
        columns, lows, highs, if_missing, if_unseen, moves = self._intervals
        moving, at, is_plain = np.arange(len(X)), nodes.copy(), np.isfinite(X).all()
        while len(moving):
            codes = X[moving, columns[at]]
            branches = ((codes < lows[at]) | (codes > highs[at])).astype(int)  # NO is 1
            if not is_plain:
                special = np.where(np.isnan(codes), if_missing[at], if_unseen[at])
                branches = np.where(np.isfinite(codes), branches, special)
            nodes[moving] = following = moves[at, branches]
            has_moved = following != at
            moving, at = moving[has_moved], following[has_moved]
        return nodes

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        if not self.spreads:
            return self.probabilities[self.apply(X)]
        probabilities = np.zeros((len(X), len(self.classes)))
        for node, _, (rows, weights) in self.visits(X):
            if len(rows):
                probabilities[rows] += weights[:, None] * self.probabilities[node]
        return probabilities

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Each encoded row's class, as its index in `classes`."""
        return majority(self.predict_proba(X)) if self.spreads else self.labels[self.apply(X)]

    def class_indices(self, labels: Iterable[object]) -> np.ndarray:
        """Where each label stands in `classes`, which need not be sorted."""
        index_of = {name: index for index, name in enumerate(self.classes)}
        return np.array([index_of[as_text(label)] for label in labels])

    def with_readings(self, readings: Mapping[str, Reading]) -> Self:
        """Knowing how the cells of its table were read, so that new ones are read alike."""
        schema = list(self.schema)
        for index in self.columns_used:
            schema[index] = schema[index].with_reading(readings.get(schema[index].name))
        return replace(self, schema=tuple(schema))

    def cut(self, nodes: Container[int]) -> Self:
        """The tree with each of these nodes turned into a leaf."""

        def copy(node: int) -> tuple[Node, Sequence[int]]:
            estimate = None if self.estimates is None else self.estimates[node]
            leaf = Node(self.counts[node], None, int(self.labels[node]), estimate)
            if node in nodes:
                return leaf, ()
            return leaf._replace(question=self.questions[node]), self.children[node]

        tree = self.build(self.schema, self.classes, 0, copy, self.spreads)
        nodes_fields = "questions", "children", "counts", "labels", "estimates"
        return replace(self, **{name: getattr(tree, name) for name in nodes_fields})

    @cached_property
    def _intervals(self) -> list[np.ndarray] | None:
        """If each question asks for an interval, all rows can move down one level at a time."""
        intervals = list(map(as_interval, self.questions))
        if self.n_nodes == 1 or None in intervals:
            return None
        # Where yes leads, where no leads, and the node itself for UNDECIDED, which is -1.
        moves = [(*(pair or (node, node)), node) for node, pair in enumerate(self.children)]
        return list(map(np.array, [*zip(*intervals, strict=True), moves]))


def _labels(nodes: list[Node], counts: np.ndarray, parents: list[int]) -> np.ndarray:
    labels, is_empty = majority(counts), counts.sum(axis=1) < EPSILON
    for index, node in enumerate(nodes):
        if node.label is not None:
            labels[index] = node.label
        elif index and is_empty[index]:
            labels[index] = labels[parents[index]]
    return labels
