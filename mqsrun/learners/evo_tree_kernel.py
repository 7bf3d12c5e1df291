"""EVO-Tree's inner loops: making, crossing and scoring trees.

A tree is an array of nodes in preorder. A node is the pair (column, t), which asks `x > t` and is
followed by its yes side and then its no side, or the pair (LEAF, class).
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numba.typed import List
from numpy.random import Generator

from mqsrun.compiled import kernel

LEAF = -1
_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)


class Domains(NamedTuple):
    """What a node can hold. Column c has the sorted `values[starts[c] : starts[c + 1]]`."""

    columns: np.ndarray  # those that have any value
    values: np.ndarray
    starts: np.ndarray
    classes: np.ndarray


class Task(NamedTuple):
    """The rows as bit planes, so that one word answers a question for 64 rows.

    A plane holds one binary digit of every row's rank among the values of a column. Column c has
    `planes[starts[c] : starts[c + 1]]`, lowest digit first, and the class is the last column.
    Unlike a mask for each threshold, this stays small however many values a column has.
    """

    planes: np.ndarray
    starts: np.ndarray
    n_rows: int
    domains: Domains
    height_penalty: float


class Population(NamedTuple):
    """`trees[slots[i]]` has `fitness[i]`. The fittest come first, and the older on a tie."""

    trees: List  # for kernels only: Python would compile each of its methods on first use
    slots: np.ndarray
    fitness: np.ndarray  # infinite in the places that are still free


@kernel
def free_slots(count: int) -> List:
    trees = List()
    for _ in range(count):
        trees.append(np.empty((0, 2)))
    return trees


@kernel
def tree_in(trees: List, slot: int) -> np.ndarray:
    return trees[slot]


@kernel
def plant(
    population: Population, task: Task, count: int, split: float, most_levels: int, rng: Generator
) -> None:
    """Add random trees, in which a node is a test with probability `split`."""
    for _ in range(count):
        is_test = []
        pending = [1]  # the levels of the nodes still to make
        while pending:
            level = pending.pop()
            is_test.append(level < most_levels and rng.random() < split)
            if is_test[-1]:
                pending.append(level + 1)
                pending.append(level + 1)
        tree = np.empty((len(is_test), 2))
        for node in range(len(tree)):
            tree[node, 0], tree[node, 1] = _random_node(is_test[node], task.domains, rng)
        _admit(population, tree, _fitness(tree, task))


@kernel
def evolve(
    population: Population,
    task: Task,
    generations: int,
    n_parents: int,
    tournament: int,
    mutation: float,
    rng: Generator,
) -> np.ndarray:
    """Breed some generations, and return the best fitness after each."""
    trees, slots, fitness = population
    best = np.empty(generations)
    for generation in range(generations):
        parents = [trees[slots[_tournament(fitness, tournament, rng)]] for _ in range(n_parents)]
        for pair in range(0, n_parents, 2):
            for child in _cross(parents[pair], parents[pair + 1], rng):
                for node in range(len(child)):
                    if rng.random() < mutation:
                        is_test = child[node, 0] != LEAF
                        child[node, 0], child[node, 1] = _random_node(is_test, task.domains, rng)
                _admit(population, child, _fitness(child, task))
        best[generation] = fitness[0]
    return best


@register_jitable
def subtree_end(tree: np.ndarray, node: int) -> int:
    unread = 1
    while unread:
        unread += -1 if tree[node, 0] == LEAF else 1
        node += 1
    return node


@register_jitable
def _random_node(is_test: bool, domains: Domains, rng: Generator) -> tuple[int, float]:
    if not is_test:
        return LEAF, float(domains.classes[int(rng.random() * len(domains.classes))])
    column = domains.columns[int(rng.random() * len(domains.columns))]
    low = domains.values[domains.starts[column]]
    high = domains.values[domains.starts[column + 1] - 1]
    share = rng.random()
    return column, min(max(low * (1 - share) + high * share, low), high)


@register_jitable
def _tournament(fitness: np.ndarray, size: int, rng: Generator) -> int:
    winner = int(rng.random() * len(fitness))
    for _ in range(size - 1):
        rival = int(rng.random() * len(fitness))
        winner = rival if fitness[rival] < fitness[winner] else winner
    return winner


@register_jitable
def _cross(a: np.ndarray, b: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Exchange a subtree, with the two quirks of the authors' program."""
    # Of the 2L − 1 nodes of a tree with L leaves, only the first L can be cut.
    cut_a, cut_b = int(rng.random() * (len(a) // 2 + 1)), int(rng.random() * (len(b) // 2 + 1))
    # A first parent that is cut at its root replaces all of the second, and so is copied.
    return _graft(a, cut_a, b, cut_b), _graft(b, cut_b if cut_a else 0, a, cut_a)


@register_jitable
def _graft(tree: np.ndarray, cut: int, donor: np.ndarray, root: int) -> np.ndarray:
    """A copy of `tree` in which the subtree at `cut` is the donor's subtree at `root`."""
    pieces = tree[:cut], donor[root : subtree_end(donor, root)], tree[subtree_end(tree, cut) :]
    child, end = np.empty((len(pieces[0]) + len(pieces[1]) + len(pieces[2]), 2)), 0
    for piece in pieces:
        for node in range(len(piece)):
            child[end, 0], child[end, 1] = piece[node, 0], piece[node, 1]
            end += 1
    return child


@register_jitable
def _admit(population: Population, tree: np.ndarray, score: float) -> None:
    """Give a tree the slot of the worst, if it is fitter."""
    trees, slots, fitness = population
    place, slot = len(fitness) - 1, slots[-1]
    if score < fitness[place]:
        while place and fitness[place - 1] > score:
            slots[place], fitness[place] = slots[place - 1], fitness[place - 1]
            place -= 1
        trees[slot], slots[place], fitness[place] = tree, slot, score


@register_jitable
def _fitness(tree: np.ndarray, task: Task) -> float:
    levels, errors = _levels(tree), 0
    for word in _mistakes(tree, levels, task):
        while word:  # compiles to one instruction
            word &= word - _ONE
            errors += 1
    return errors / task.n_rows + task.height_penalty * levels


@register_jitable
def _levels(tree: np.ndarray) -> int:
    stack, top = np.empty(len(tree), np.int64), -1
    for node in range(len(tree) - 1, -1, -1):
        top += 1 if tree[node, 0] == LEAF else -1
        stack[top] = 1 if tree[node, 0] == LEAF else 1 + max(stack[top], stack[top + 1])
    return stack[0]


@register_jitable
def _mistakes(tree: np.ndarray, levels: int, task: Task) -> np.ndarray:
    """A bit mask of the rows that the tree gets wrong.

    Read backwards, preorder is a stack program: a leaf pushes the rows of the other classes, and
    a test replaces the masks of its two sides by one.
    """
    planes, starts, n_words = task.planes, task.starts, task.planes.shape[1]
    stack, top = np.empty((levels + 1, n_words), np.uint64), 0
    for node in range(len(tree) - 1, -1, -1):
        column, value = int(tree[node, 0]), tree[node, 1]
        for word in range(n_words):
            stack[top, word] = _NONE
        if column == LEAF:
            for plane in range(starts[-2], starts[-1]):
                digit = _ALL if int(value) >> (plane - starts[-2]) & 1 else _NONE
                for word in range(n_words):
                    stack[top, word] |= planes[plane, word] ^ digit
            top += 1
            continue
        rank = _rank(task.domains, column, value)
        for plane in range(starts[column], starts[column + 1]):
            digit = _ALL if rank >> (plane - starts[column]) & 1 else _NONE
            for word in range(n_words):  # x > t, where a digit that differs overrules lower ones
                differs = planes[plane, word] ^ digit
                stack[top, word] = differs & ~digit | ~differs & stack[top, word]
        for word in range(n_words):
            above, yes, no = stack[top, word], stack[top - 1, word], stack[top - 2, word]
            stack[top - 2, word] = above & yes | ~above & no
        top -= 1
    stack[0, -1] &= _ALL >> np.uint64(-task.n_rows % 64)  # the last word is padded
    return stack[0]


@register_jitable
def _rank(domains: Domains, column: int, threshold: float) -> int:
    """The rank of the column's largest value that is at most the threshold."""
    low, high = domains.starts[column], domains.starts[column + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if domains.values[middle] <= threshold else (low, middle)
    return low - domains.starts[column]
