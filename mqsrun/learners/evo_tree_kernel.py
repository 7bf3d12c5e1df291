"""EVO-Tree's inner loops: making, crossing and scoring trees, a batch at a time.

A tree is an array of nodes in preorder. A node is the pair (column, t), which asks `x > t` and is
followed by its yes side and then its no side, or the pair (LEAF, class).
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from mqsrun.learners.compiled import kernel

LEAF = -1
_NONE, _ALL = np.uint64(0), ~np.uint64(0)


class Batch(NamedTuple):
    """Trees end to end: tree i is `nodes[bounds[i] : bounds[i + 1]]`."""

    nodes: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, trees: list[np.ndarray]) -> Self:
        return cls(np.concatenate(trees), np.cumsum([0, *map(len, trees)]))

    def trees(self) -> list[np.ndarray]:
        return [self.nodes[start:stop] for start, stop in pairwise(self.bounds.tolist())]


class Domains(NamedTuple):
    """What a node can hold. Column c has the sorted `values[starts[c] : starts[c + 1]]`."""

    columns: np.ndarray  # those that have any value
    values: np.ndarray
    starts: np.ndarray
    classes: np.ndarray


class Planes(NamedTuple):
    """The rows as bit planes, so that a word answers a question for 64 rows at once.

    A plane holds one binary digit of every row's rank among the values of a column. Column c has
    `bits[starts[c] : starts[c + 1]]`, lowest digit first, and the class is the last column. Unlike
    a mask for each threshold, this stays small however many values a column has.
    """

    bits: np.ndarray
    starts: np.ndarray


@kernel
def random_tree(
    domains: Domains, split_probability: float, most_levels: int, rng: np.random.Generator
) -> np.ndarray:
    is_test = []
    pending = [1]  # the levels of the nodes still to make
    while pending:
        level = pending.pop()
        is_test.append(level < most_levels and rng.random() < split_probability)
        if is_test[-1]:
            pending.append(level + 1)
            pending.append(level + 1)
    nodes = np.empty((len(is_test), 2))
    for node in range(len(nodes)):
        nodes[node, 0], nodes[node, 1] = _random_node(is_test[node], domains, rng)
    return nodes


@kernel
def breed(parents: Batch, domains: Domains, mutation: float, rng: np.random.Generator) -> Batch:
    """Two mutated children for each pair of neighbours."""
    nodes, bounds = parents
    children, ends = np.empty((2 * len(nodes), 2)), np.zeros(len(bounds), np.int64)
    for first in range(0, len(bounds) - 1, 2):
        a, b = (bounds[first], bounds[first + 1]), (bounds[first + 1], bounds[first + 2])
        cut_a, cut_b = _random_subtree(nodes, a, rng), _random_subtree(nodes, b, rng)
        ends[first + 1] = _graft(nodes, a, cut_a, cut_b, children, ends[first])
        if cut_a == a:  # the authors' program then leaves the first parent as it is
            b = cut_b = a
        ends[first + 2] = _graft(nodes, b, cut_b, cut_a, children, ends[first + 1])
    for node in range(ends[-1]):
        if rng.random() < mutation:
            is_test = children[node, 0] != LEAF
            children[node, 0], children[node, 1] = _random_node(is_test, domains, rng)
    return Batch(children[: ends[-1]], ends)


@kernel
def count_levels(batch: Batch) -> np.ndarray:
    """Each tree's levels; a lone leaf has one."""
    stack, top = np.zeros(len(batch.nodes), np.int64), len(batch.nodes)
    for node in range(len(batch.nodes) - 1, -1, -1):
        if batch.nodes[node, 0] == LEAF:
            top -= 1
            stack[top] = 1
        else:
            top += 1
            stack[top] = 1 + max(stack[top - 1], stack[top])
    return stack[top:]


@kernel
def mistakes(batch: Batch, most_levels: int, domains: Domains, planes: Planes) -> np.ndarray:
    """For each tree, a bit mask of the rows that it gets wrong.

    Read backwards, preorder is a stack program: a leaf pushes the rows of the other classes, and
    a test replaces the masks of its two sides by one. Each tree leaves its own mask on the stack.
    """
    nodes, (bits, starts) = batch.nodes, planes
    n_words, top = bits.shape[1], len(batch.bounds) + most_levels
    stack, above = np.empty((top, n_words), np.uint64), np.empty(n_words, np.uint64)
    for node in range(len(nodes) - 1, -1, -1):
        column, value = int(nodes[node, 0]), nodes[node, 1]
        if column == LEAF:
            top -= 1
            for word in range(n_words):
                stack[top, word] = _NONE
            for plane in range(starts[-2], starts[-1]):
                digit = _ALL if int(value) >> (plane - starts[-2]) & 1 else _NONE
                for word in range(n_words):
                    stack[top, word] |= bits[plane, word] ^ digit
            continue
        rank = _rank(domains, column, value)
        for word in range(n_words):
            above[word] = _NONE
        for plane in range(starts[column], starts[column + 1]):
            digit = _ALL if rank >> (plane - starts[column]) & 1 else _NONE
            for word in range(n_words):  # a digit that differs overrules all lower ones
                differs = bits[plane, word] ^ digit
                above[word] = differs & ~digit | ~differs & above[word]
        top += 1
        for word in range(n_words):
            stack[top, word] = above[word] & stack[top - 1, word] | ~above[word] & stack[top, word]
    return stack[top:]


@kernel
def subtree_end(nodes: np.ndarray, node: int) -> int:
    unread = 1
    while unread:
        unread += -1 if nodes[node, 0] == LEAF else 1
        node += 1
    return node


@kernel
def _random_node(is_test: bool, domains: Domains, rng: np.random.Generator) -> tuple[int, float]:
    if not is_test:
        return LEAF, float(domains.classes[int(rng.random() * len(domains.classes))])
    column = domains.columns[int(rng.random() * len(domains.columns))]
    low = domains.values[domains.starts[column]]
    high = domains.values[domains.starts[column + 1] - 1]
    share = rng.random()
    return column, min(max(low * (1 - share) + high * share, low), high)


@kernel
def _random_subtree(
    nodes: np.ndarray, tree: tuple[int, int], rng: np.random.Generator
) -> tuple[int, int]:
    """As in the authors' program, only the first L nodes of a tree with L leaves can be drawn."""
    n_leaves = (tree[1] - tree[0] + 1) // 2
    root = tree[0] + int(rng.random() * n_leaves)
    return root, subtree_end(nodes, root)


@kernel
def _graft(
    nodes: np.ndarray,
    tree: tuple[int, int],
    old: tuple[int, int],
    new: tuple[int, int],
    out: np.ndarray,
    end: int,
) -> int:
    """Append `tree` to `out[:end]`, with the subtree `new` in place of `old`; return the end."""
    for start, stop in ((tree[0], old[0]), new, (old[1], tree[1])):
        for node in range(start, stop):
            out[end, 0], out[end, 1] = nodes[node, 0], nodes[node, 1]
            end += 1
    return end


@kernel
def _rank(domains: Domains, column: int, threshold: float) -> int:
    """The rank of the column's largest value that is at most the threshold."""
    low, high = domains.starts[column], domains.starts[column + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if domains.values[middle] <= threshold else (low, middle)
    return low - domains.starts[column]
