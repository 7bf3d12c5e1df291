"""ACDT: ants build trees, led by the twoing criterion and by the pheromone of good trees.

The original's source is not published, so this is a reconstruction; see docs/replication.md.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from mqsrun import progress
from mqsrun.learners import pcg
from mqsrun.learners.acdt_kernel import NO_TEST, Part, Problem, Trail, new_buffers, send_ants
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.parameters import Count, NonNegative, Probability
from mqsrun.trees.questions import AtMost, Equals
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree

_MISSING = -np.inf  # a value of its own, below all others
_CELLS_PER_CALL = 10**6  # ants × cells in one kernel call, which Ctrl-C has to wait for

Repeats = Annotated[int, Field(ge=1, le=100_000)]
Exponent = Annotated[float, Field(ge=0, le=20)]  # far higher powers leave the range of a float


@dataclass(kw_only=True, repr=False, eq=False)
class ACDTClassifier(TreeClassifier):
    """A binary tree of threshold tests, the best of those that an ant colony builds.

    Trees grow on the train rows, and are pruned and judged on the tune rows. Categories are
    compared by their codes, and a missing value counts as a value below all others.

    Parameters
    ----------
    ants : int, default=25
        The trees built in a generation, up to 100,000.
    generations : int, default=10
        Up to 100,000. After each, its best tree lays pheromone on its root and left children.
    greediness : float, default=0.3
        The chance (q0) that an ant takes the heaviest test, and does not draw one by weight.
    heuristic_exponent : float, default=3
        The power of the twoing value in a test's weight, up to 20.
    pheromone_exponent : float, default=1
        The power of the pheromone in a test's weight, up to 20.
    evaporation : float, default=0.1
        The share of the pheromone that is lost in a generation.
    accuracy_weight : float, default=1
        A tree's quality is this times its accuracy on tune, ...
    size_weight : float, default=0.05
        ... plus this divided by the number of its inner nodes.
    max_thresholds : int, default=255
        A column that offers more thresholds is cut at this many quantiles.
    prune, random_state
        See `TreeClassifier`. `prune` comes on top of the ants' own pruning.

    Attributes
    ----------
    details_ : dict
        The `quality` of the best tree.
    """

    ants: Repeats = 25
    generations: Repeats = 10
    greediness: Probability = 0.3
    heuristic_exponent: Exponent = 3.0
    pheromone_exponent: Exponent = 1.0
    evaporation: Probability = 0.1
    accuracy_weight: NonNegative = 1.0
    size_weight: NonNegative = 0.05
    max_thresholds: Count = 255

    revision: ClassVar[int] = 2
    steers_by_tune: ClassVar[bool] = True

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        thresholds = [_thresholds(codes, self.max_thresholds) for codes in train.X.T]
        problem = self._problem(train, tune if len(tune) else train, thresholds)
        pheromone = _Pheromone(len(problem.columns), len(np.unique(train.y)))
        cache, scratch = new_buffers(problem, len(train.classes))
        # An ant's stretch has two random numbers for every node that a tree could have.
        streams = pcg.stream_of(rng, stride=4 * len(train)), pcg.stream_of(rng)
        per_call = math.ceil(_CELLS_PER_CALL / train.X.size)
        best, best_quality = np.empty(0), -math.inf
        for generation in range(self.generations):
            progress.update(f"ACDT: generation {generation + 1:,} of {self.generations:,}")
            trail = pheromone.trail(self.pheromone_exponent)
            nodes, quality = np.empty(0), -math.inf
            for sent in range(0, self.ants, per_call):
                count = min(per_call, int(self.ants) - sent)
                found, size = send_ants(count, problem, trail, cache, scratch, streams)
                if found > quality:
                    nodes, quality = scratch.best_nodes[:size].copy(), found
            pheromone.evaporate(self.evaporation)
            pheromone.lay(nodes, quality)
            if quality > best_quality:
                best, best_quality = nodes, quality
        self.details_ = {"quality": best_quality}
        return _to_tree(best, problem.columns, np.concatenate(thresholds), train)

    def _problem(self, train: Sample, tune: Sample, thresholds: list[np.ndarray]) -> Problem:
        sizes = list(map(len, thresholds))
        return Problem(
            train=_part(train, thresholds),
            tune=_part(tune, thresholds),
            starts=np.cumsum([0, *sizes]),
            columns=np.repeat(np.arange(len(sizes)), sizes),
            exponent=float(self.heuristic_exponent),
            greediness=float(self.greediness),
            accuracy_weight=float(self.accuracy_weight),
            size_weight=float(self.size_weight),
        )


class _Pheromone:
    """A level for each pair of a parent's test and a child's. Only pairs once laid are stored."""

    def __init__(self, n_tests: int, n_classes: int) -> None:
        self._n_tests = n_tests
        self._laid: dict[int, float] = {}
        self._elsewhere = math.log2(n_classes) / n_tests

    def evaporate(self, share: float) -> None:
        self._laid = {key: level * (1 - share) for key, level in self._laid.items()}
        self._elsewhere *= 1 - share

    def lay(self, nodes: np.ndarray, amount: float) -> None:
        tests, parent_tests = nodes["test"].tolist(), nodes["parent_test"].tolist()
        for node in _marked(tests, nodes["left"].tolist()):
            key = parent_tests[node] * self._n_tests + tests[node]
            self._laid[key] = self._laid.get(key, self._elsewhere) + amount

    def trail(self, exponent: float) -> Trail:
        keys = sorted(self._laid)
        levels = np.array([*map(self._laid.get, keys), self._elsewhere]) ** exponent
        return Trail(np.array([*keys, self._n_tests**2]), levels[:-1], float(levels[-1]))


def _marked(tests: list[int], lefts: list[int]) -> list[int]:
    """The nodes that get pheromone. As in the authors' executable, no right child does."""
    left_children = [left for test, left in zip(tests, lefts, strict=True) if test != NO_TEST]
    return [node for node in [0, *left_children] if tests[node] != NO_TEST]


def _thresholds(codes: np.ndarray, limit: int) -> np.ndarray:
    """The column's values or, if they are too many, its quantiles. The last splits nothing off."""
    known = codes[~np.isnan(codes)]
    values = np.unique(known)
    if len(values) - 1 > limit:
        shares = np.linspace(0, 1, limit + 2)[1:]
        values = np.unique(np.quantile(known, shares, method="lower"))
    return values if len(known) == len(codes) else np.append(_MISSING, values)


def _part(sample: Sample, thresholds: list[np.ndarray]) -> Part:
    ranks = [
        values.searchsorted(np.where(np.isnan(codes), _MISSING, codes)).astype(np.uint32)
        for values, codes in zip(thresholds, sample.X.T, strict=True)
    ]
    return Part(
        np.array(ranks), sample.y.astype(np.uint32), np.arange(len(sample), dtype=np.uint32)
    )


def _to_tree(nodes: np.ndarray, columns: np.ndarray, values: np.ndarray, train: Sample) -> Tree:
    tests, lefts = nodes["test"].tolist(), nodes["left"].tolist()

    def split_at(node: int, _: np.ndarray) -> NodeSplit:
        if tests[node] == NO_TEST:
            return NodeSplit()
        column, value = int(columns[tests[node]]), float(values[tests[node]])
        query = Equals(column, None) if value == _MISSING else AtMost(column, value)
        return NodeSplit(query, (lefts[node], lefts[node] + 1))

    return Tree.from_splits(train, split_at)
