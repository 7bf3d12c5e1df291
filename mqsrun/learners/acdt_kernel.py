"""ACDT's inner loop: each ant builds one pruned tree.

Tests are numbered column by column and, within a column, by rising threshold. A cell is stored as
its rank: the number of its column's tests that it fails.

Ants often walk the same path from the root. So what follows from a path alone is kept in a cache:
the twoing value of each candidate test, and the accuracy of the two children that a test makes.
"""

import math
from typing import NamedTuple

import numpy as np

from mqsrun.compiled import in_place_kernel, subroutine
from mqsrun.learners import pcg

NO_TEST = -1  # a leaf's test, and the test above the root
_UNKNOWN = -1
_CACHED_PATHS, _CACHED_CANDIDATES = 2**16, 2**20


def _record(*fields: str) -> np.dtype:
    return np.dtype([(field, np.int64) for field in fields], align=True)


_NODE = _record(
    *("test", "parent_test", "left"),  # the right child comes just after the left
    *("train_start", "train_stop", "tune_start", "tune_stop"),  # its rows, in `Part.rows`
    "path",  # its index in `Cache.paths`
)
_PATH = _record(
    *("n_tune", "hits"),  # its tune rows, and those with the majority class of its train rows
    *("start", "stop"),  # its candidates in the cache
)


class Part(NamedTuple):
    """Unsigned numbers, which spare each look-up the check for a negative index."""

    ranks: np.ndarray  # columns × rows
    y: np.ndarray
    rows: np.ndarray  # row numbers, reordered as a tree grows so that a node's stand together


class Problem(NamedTuple):
    train: Part
    tune: Part
    starts: np.ndarray  # column c has the tests from starts[c] up to starts[c + 1]
    columns: np.ndarray  # each test's column
    exponent: float
    greediness: float
    accuracy_weight: float
    size_weight: float


class Trail(NamedTuple):
    """The pheromone on each pair of tests, keyed by `parent's test * number of tests + test`."""

    keys: np.ndarray  # sorted, and closed by a key beyond all pairs
    levels: np.ndarray
    elsewhere: float  # the level on each pair that is not listed


class Cache(NamedTuple):
    paths: np.ndarray  # the root's is the first
    # For each candidate: its test, its twoing value to the exponent, and its left child's path.
    tests: np.ndarray
    heuristics: np.ndarray
    left_paths: np.ndarray
    used: np.ndarray  # two numbers: of paths, and of candidates


class Scratch(NamedTuple):
    nodes: np.ndarray
    best_nodes: np.ndarray
    weights: np.ndarray  # for each candidate of one node
    counts: np.ndarray  # ranks × classes; all zeros between uses, as is the next
    left_counts: np.ndarray  # for each class, as are the next two
    totals: np.ndarray
    labels: np.ndarray


def new_buffers(problem: Problem, n_classes: int) -> tuple[Cache, Scratch]:
    n_nodes, n_tests = 2 * len(problem.train.y) + 1, len(problem.columns)
    n_candidates = _CACHED_CANDIDATES + n_tests
    cache = Cache(
        paths=np.empty(_CACHED_PATHS + 2 * n_nodes, _PATH),
        tests=np.empty(n_candidates, np.int32),
        heuristics=np.empty(n_candidates),
        left_paths=np.empty(n_candidates, np.int32),
        used=np.zeros(2, np.int64),
    )
    return cache, Scratch(
        nodes=np.empty(n_nodes, _NODE),
        best_nodes=np.empty(n_nodes, _NODE),
        weights=np.empty(n_tests),
        counts=np.zeros((np.diff(problem.starts).max(), n_classes), np.int64),
        left_counts=np.zeros(n_classes, np.int64),
        totals=np.empty(n_classes, np.int64),
        labels=np.empty(n_classes, np.uint32),
    )


@in_place_kernel
def send_ants(
    count: int,
    problem: Problem,
    trail: Trail,
    cache: Cache,
    scratch: Scratch,
    streams: tuple[np.ndarray, np.ndarray],
) -> tuple[float, int]:
    """The quality and size of the first best tree, which is left in `scratch.best_nodes`.

    Each ant has its own stretch of random numbers. The first stream strides from one stretch to
    the next, and the second gives the numbers within a stretch.
    """
    stretches, stream = streams
    best_quality, best_size = -math.inf, 0
    for _ in range(count):
        stream[0], stream[1] = stretches[0], stretches[1]
        pcg.random(stretches)
        size, hits = _build_tree(problem, trail, cache, scratch, stream)
        accuracy, n_inner = hits / len(problem.tune.y), max(size // 2, 1)
        quality = problem.accuracy_weight * accuracy + problem.size_weight / n_inner
        if quality > best_quality:
            best_quality, best_size = quality, size
            for index in range(size):
                scratch.best_nodes[index] = scratch.nodes[index]
    return best_quality, best_size


@subroutine
def _build_tree(
    problem: Problem, trail: Trail, cache: Cache, scratch: Scratch, stream: np.ndarray
) -> tuple[int, int]:
    """Fill `scratch.nodes`, level by level. Returns their number and the tune rows got right.

    Whether a node is pruned depends on it and its two children alone. So it is settled as soon as
    they exist, and what pruning would remove is never grown.
    """
    train, tune, nodes, paths = problem.train, problem.tune, scratch.nodes, cache.paths
    root = nodes[0]
    root.parent_test, root.path = NO_TEST, 0
    root.train_start, root.train_stop = 0, len(train.rows)
    root.tune_start, root.tune_stop = 0, len(tune.rows)
    if cache.used[0] == 0 or cache.used[0] + 2 * len(nodes) > len(paths):  # new, or full
        cache.used[0] = cache.used[1] = 0
        _add_path(root, problem, cache, scratch.totals)

    index, n_nodes, hits = -1, 1, paths[0].hits
    while (index := index + 1) < n_nodes:
        node, draws = nodes[index], (pcg.random(stream), pcg.random(stream))
        node.test = NO_TEST
        start, stop = _candidates(node, problem, cache, scratch)
        if start == stop:
            continue
        weights = scratch.weights[: stop - start]
        first_key = node.parent_test * len(problem.columns)
        _weigh(cache.tests[start:stop], cache.heuristics[start:stop], trail, first_key, weights)
        chosen = start + _choose(weights, problem.greediness, draws)

        left, right = nodes[n_nodes], nodes[n_nodes + 1]
        is_new = cache.left_paths[chosen] == _UNKNOWN
        if is_new:
            _split(node, cache.tests[chosen], left, right, problem)
            cache.left_paths[chosen] = cache.used[0]
            for child in (left, right):
                _add_path(child, problem, cache, scratch.totals)
        left.path, right.path = cache.left_paths[chosen], cache.left_paths[chosen] + 1
        if index and _is_pruned(paths[node.path], paths[left.path], paths[right.path], len(tune.y)):
            continue
        if not is_new:
            _split(node, cache.tests[chosen], left, right, problem)
        node.test, node.left = cache.tests[chosen], n_nodes
        n_nodes += 2
        hits += paths[left.path].hits + paths[right.path].hits - paths[node.path].hits
    return n_nodes, hits


@subroutine
def _add_path(node: np.record, problem: Problem, cache: Cache, totals: np.ndarray) -> None:
    train, tune = problem.train, problem.tune
    for label in range(len(totals)):
        totals[label] = 0
    for row in train.rows[node.train_start : node.train_stop]:
        totals[train.y[row]] += 1
    majority = hits = 0
    for label in range(len(totals)):
        majority = label if totals[label] > totals[majority] else majority
    for row in tune.rows[node.tune_start : node.tune_stop]:
        hits += tune.y[row] == majority
    path = cache.paths[cache.used[0]]
    path.n_tune, path.hits = node.tune_stop - node.tune_start, hits
    is_pure = totals[majority] == node.train_stop - node.train_start
    path.start = path.stop = 0 if is_pure else _UNKNOWN
    cache.used[0] += 1


@subroutine
def _candidates(
    node: np.record, problem: Problem, cache: Cache, scratch: Scratch
) -> tuple[int, int]:
    """The range of the cache that has the node's tests of positive twoing value."""
    path = cache.paths[node.path]
    if path.start != _UNKNOWN:
        return path.start, path.stop
    start = cache.used[1]
    stop = _twoing(problem.train.rows[node.train_start : node.train_stop], problem, cache, scratch)
    if stop + len(problem.columns) <= len(cache.tests):  # or the next node will overwrite them
        path.start, path.stop, cache.used[1] = start, stop, stop
    return start, stop


@subroutine
def _twoing(rows: np.ndarray, problem: Problem, cache: Cache, scratch: Scratch) -> int:
    """Write the rows' candidates after those in the cache, and return where they end."""
    ranks, y, starts = problem.train.ranks, problem.train.y, problem.starts
    counts, left, totals = scratch.counts, scratch.left_counts, scratch.totals
    for label in range(len(totals)):
        totals[label] = 0
    for row in rows:
        totals[y[row]] += 1
    n_present = 0
    for label in range(len(totals)):
        scratch.labels[n_present] = label
        n_present += totals[label] > 0

    end, n, present = cache.used[1], len(rows), scratch.labels[:n_present]
    for column in range(len(ranks)):
        for row in rows:
            counts[ranks[column, row], y[row]] += 1
        n_left = 0
        for rank in range(starts[column + 1] - starts[column]):
            before = n_left
            for label in present:
                n_left += counts[rank, label]
            if n_left == before:
                continue
            gap = 0  # n_left · n_right · Σ |p(c|left) − p(c|right)|, whole so that 0 is exact
            for label in present:
                left[label] += counts[rank, label]
                counts[rank, label] = 0
                gap += abs(left[label] * n - totals[label] * n_left)
            if gap:
                value = float(gap) * gap / (n_left * (n - n_left)) / (4 * n * n)
                # The usual exponent is far cheaper as a constant.
                heuristic = value**3 if problem.exponent == 3 else value**problem.exponent
                cache.tests[end], cache.heuristics[end] = starts[column] + rank, heuristic
                cache.left_paths[end] = _UNKNOWN
                end += 1
            if n_left == n:
                break
        for label in present:
            left[label] = 0
    return end


@subroutine
def _weigh(
    tests: np.ndarray, heuristics: np.ndarray, trail: Trail, first_key: int, weights: np.ndarray
) -> None:
    """A candidate's weight is its heuristic value times its pheromone."""
    at, beyond = 0, len(trail.keys)
    while at < beyond:  # np.searchsorted takes a second to compile
        middle = (at + beyond) // 2
        at, beyond = (middle + 1, beyond) if trail.keys[middle] < first_key else (at, middle)
    for index in range(len(tests)):
        key = first_key + tests[index]
        while trail.keys[at] < key:
            at += 1
        level = trail.levels[at] if trail.keys[at] == key else trail.elsewhere
        weights[index] = level * heuristics[index]


@subroutine
def _choose(weights: np.ndarray, greediness: float, draws: tuple[float, float]) -> int:
    """The index of a weight drawn in proportion, or of the first heaviest."""
    if draws[0] >= greediness:
        total = 0.0
        for weight in weights:
            total += weight
        rest = draws[1] * total
        for index in range(len(weights)):
            rest -= weights[index]
            if rest < 0:
                return index
    heaviest = 0
    for index in range(len(weights)):
        if weights[index] > weights[heaviest]:
            heaviest = index
    return heaviest


@subroutine
def _split(node: np.record, test: int, left: np.record, right: np.record, problem: Problem) -> None:
    """Share the node's rows between its two children."""
    column = problem.columns[test]
    rank = test - problem.starts[column]
    train_cut = _partition(problem.train, node.train_start, node.train_stop, column, rank)
    tune_cut = _partition(problem.tune, node.tune_start, node.tune_stop, column, rank)
    left.parent_test = right.parent_test = test
    left.train_start, left.train_stop = node.train_start, train_cut
    right.train_start, right.train_stop = train_cut, node.train_stop
    left.tune_start, left.tune_stop = node.tune_start, tune_cut
    right.tune_start, right.tune_stop = tune_cut, node.tune_stop


@subroutine
def _partition(part: Part, start: int, stop: int, column: int, rank: int) -> int:
    """Move the rows that pass the test to the front of their range; return where they end."""
    ranks, rows, n_passed = part.ranks[column], part.rows[start:stop], np.uint64(0)
    for index in range(len(rows)):
        row = rows[index]
        rows[index], rows[n_passed] = rows[n_passed], row
        n_passed += np.uint64(ranks[row] <= rank)
    return start + int(np.int64(n_passed))


@subroutine
def _is_pruned(path: np.record, left: np.record, right: np.record, n_tune: int) -> bool:
    """Whether neither child is more accurate than the node, or neither clearly less wrong."""
    accuracy, error = _rates(path)
    no_better = not_clearly = True
    for child_accuracy, child_error in (_rates(left), _rates(right)):
        no_better &= accuracy >= child_accuracy
        not_clearly &= child_error + math.sqrt(child_error * (1 - error) / n_tune) >= error
    return no_better or not_clearly


@subroutine
def _rates(path: np.record) -> tuple[float, float]:
    """The shares of its tune rows that a node's own label gets right and wrong; 0 without rows."""
    return path.hits / max(path.n_tune, 1), (path.n_tune - path.hits) / max(path.n_tune, 1)
