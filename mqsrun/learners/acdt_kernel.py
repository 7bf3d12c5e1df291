"""ACDT's inner loop: one ant builds one pruned tree.

Tests are numbered column by column and, within a column, by rising threshold. A cell is stored as
its rank: the number of its column's tests that it fails.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from mqsrun.compiled import kernel

NO_TEST = -1  # a leaf's test, and the test above the root

_FIELDS = [
    *("test", "parent_test", "left"),  # the right child comes just after the left
    *("train_start", "train_stop", "tune_start", "tune_stop"),  # its rows, in `Part.rows`
    "hits",  # its tune rows that have the majority class of its train rows
]
_NODE = np.dtype((np.record, [(field, np.int64) for field in _FIELDS]))


class Part(NamedTuple):
    """Unsigned numbers, which spare each look-up the check for a negative index."""

    ranks: np.ndarray  # columns × rows
    y: np.ndarray
    rows: np.ndarray  # row numbers, reordered as a tree grows so that a node's stand together


class Task(NamedTuple):
    train: Part
    tune: Part
    n_classes: int
    most_ranks: int
    starts: np.ndarray  # column c has the tests from starts[c] up to starts[c + 1]
    columns: np.ndarray  # each test's column


class Trail(NamedTuple):
    """The pheromone on each pair of tests, keyed by `parent's test * number of tests + test`."""

    keys: np.ndarray  # sorted, and closed by a key beyond all pairs
    levels: np.ndarray
    elsewhere: float  # the level on each pair that is not listed


@kernel
def build_tree(
    task: Task, trail: Trail, exponent: float, greediness: float, draws: np.ndarray
) -> tuple[np.ndarray, int]:
    """The nodes, level by level, and the number of tune rows that the tree gets right.

    A node's random numbers are the pair in `draws` that has its place; there are enough for all.

    Whether a node is pruned depends on it and its two children alone. So it is settled as soon as
    they exist, and what pruning would remove is never grown.
    """
    train, tune, n_tests = task.train, task.tune, len(task.columns)
    counts = np.zeros((task.most_ranks, task.n_classes), np.int64)
    tests, weights = np.zeros(n_tests, np.int64), np.empty(n_tests)
    nodes = np.empty(2 * len(train.rows), _NODE)
    _open(nodes[0], task, np.int64(NO_TEST), (0, len(train.rows)), (0, len(tune.rows)))
    place, n_nodes, hits = -1, 1, nodes[0].hits
    while (place := place + 1) < n_nodes:
        node = nodes[place]
        found = _twoing(
            task, train.rows[node.train_start : node.train_stop], counts, tests, weights
        )
        if not found:
            continue
        _weigh(tests[:found], weights, exponent, trail, node.parent_test * n_tests)
        test = tests[_choose(weights[:found], greediness, draws[place])]
        column = task.columns[test]
        rank = test - task.starts[column]
        train_cut = _partition(train, node.train_start, node.train_stop, column, rank)
        tune_cut = _partition(tune, node.tune_start, node.tune_stop, column, rank)
        left, right = nodes[n_nodes], nodes[n_nodes + 1]
        _open(left, task, test, (node.train_start, train_cut), (node.tune_start, tune_cut))
        _open(right, task, test, (train_cut, node.train_stop), (tune_cut, node.tune_stop))
        if place == 0 or not _is_pruned(node, left, right, len(tune.rows)):
            node.test, node.left = test, n_nodes
            n_nodes += 2
            hits += left.hits + right.hits - node.hits
    return nodes[:n_nodes], hits


@register_jitable
def _open(
    node: np.record,
    task: Task,
    parent_test: np.int64,
    train: tuple[int, int],
    tune: tuple[int, int],
) -> None:
    """Make `node` a leaf over these ranges of rows."""
    node.test, node.parent_test, node.hits = NO_TEST, parent_test, 0
    node.train_start, node.train_stop = train
    node.tune_start, node.tune_stop = tune
    totals, label = np.zeros(task.n_classes, np.int64), 0
    for row in task.train.rows[train[0] : train[1]]:
        totals[task.train.y[row]] += 1
    for other in range(task.n_classes):
        if totals[other] > totals[label]:
            label = other
    for row in task.tune.rows[tune[0] : tune[1]]:
        node.hits += task.tune.y[row] == label


@register_jitable
def _twoing(
    task: Task, rows: np.ndarray, counts: np.ndarray, tests: np.ndarray, scores: np.ndarray
) -> int:
    """List the tests of positive twoing value in `tests` and `scores`; return their number.

    `counts` is scratch space for ranks × classes, and is all zeros before and after.
    """
    ranks, y, starts = task.train.ranks, task.train.y, task.starts
    totals, left = np.zeros(task.n_classes, np.int64), np.zeros(task.n_classes, np.int64)
    present, n_present = np.empty(task.n_classes, np.uint32), 0
    for row in rows:
        if not totals[y[row]]:
            present[n_present] = y[row]
            n_present += 1
        totals[y[row]] += 1
    if n_present == 1:
        return 0

    found, n, labels = 0, len(rows), present[:n_present]
    for column in range(len(ranks)):
        for row in rows:
            counts[ranks[column, row], y[row]] += 1
        n_left = 0
        for rank in range(starts[column + 1] - starts[column]):
            before = n_left
            for label in labels:
                n_left += counts[rank, label]
            if n_left == before:
                continue
            gap = 0  # n_left · n_right · Σ |p(c|left) − p(c|right)|, whole so that 0 is exact
            for label in labels:
                left[label] += counts[rank, label]
                counts[rank, label] = 0
                gap += abs(left[label] * n - totals[label] * n_left)
            if gap:
                tests[found] = starts[column] + rank
                scores[found] = float(gap) * gap / (n_left * (n - n_left)) / (4 * n * n)
                found += 1
        for label in labels:
            left[label] = 0
    return found


@register_jitable
def _weigh(
    tests: np.ndarray, scores: np.ndarray, exponent: float, trail: Trail, first_key: int
) -> None:
    """Turn each test's twoing value into its weight."""
    at, beyond = 0, len(trail.keys)
    while at < beyond:  # np.searchsorted takes a second to compile
        middle = (at + beyond) // 2
        at, beyond = (middle + 1, beyond) if trail.keys[middle] < first_key else (at, middle)
    for place in range(len(tests)):
        key = first_key + tests[place]
        while trail.keys[at] < key:
            at += 1
        level = trail.levels[at] if trail.keys[at] == key else trail.elsewhere
        score = scores[place]  # the usual exponent is far cheaper as a constant
        scores[place] = level * (score**3 if exponent == 3 else score**exponent)


@register_jitable
def _choose(weights: np.ndarray, greediness: float, draws: np.ndarray) -> int:
    """The place of the first heaviest weight, or of one drawn in proportion."""
    heaviest, total = 0, 0.0
    for place in range(len(weights)):
        total += weights[place]
        if weights[place] > weights[heaviest]:
            heaviest = place
    if draws[0] >= greediness:
        rest = draws[1] * total
        for place in range(len(weights)):
            rest -= weights[place]
            if rest < 0:
                return place
    return heaviest


@register_jitable
def _partition(part: Part, start: int, stop: int, column: int, rank: int) -> int:
    """Move the rows that pass the test to the front of their range; return where they end."""
    ranks, _, rows = part
    for place in range(start, stop):
        row = rows[place]
        rows[place], rows[start] = rows[start], row
        start += ranks[column, row] <= rank
    return start


@register_jitable
def _is_pruned(node: np.record, left: np.record, right: np.record, n_tune: int) -> bool:
    """Whether neither child is more accurate than the node, or neither clearly less wrong."""
    accuracy, error = _rates(node)
    no_better = not_clearly = True
    for child_accuracy, child_error in (_rates(left), _rates(right)):
        no_better &= accuracy >= child_accuracy
        not_clearly &= child_error + math.sqrt(child_error * (1 - error) / n_tune) >= error
    return no_better or not_clearly


@register_jitable
def _rates(node: np.record) -> tuple[float, float]:
    """The shares of its tune rows that a node's own label gets right and wrong; 0 without rows."""
    n_rows = node.tune_stop - node.tune_start
    return node.hits / max(n_rows, 1), (n_rows - node.hits) / max(n_rows, 1)
