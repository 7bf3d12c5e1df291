"""The voters of `mqs-plus`: each is a minimal query set, with a tree that asks nothing else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mqsrun.learners.mqs import plus_kernels as kernels
from mqsrun.learners.mqs.plus_queries import RankedTable

SET_SHARE = 0.6  # of a voter's rows draw its set; the others choose its penalty
PAIRS = 2  # of confused rows that offer queries at each step; more makes the sets more alike
PENALTIES = (0.4, 1.2, 2.5, 5.0)  # errors that a leaf must save, from clean data to noisy

# These bound a voter's work, whatever the table.
MAX_ROWS = 10_000
MAX_QUERIES = 128
BUDGET = 50_000_000


class Voter(NamedTuple):
    queries: np.ndarray
    tree: np.ndarray

    def asked(self) -> np.ndarray:
        """The queries that the pruned tree still asks."""
        reached, places = np.zeros(1, dtype=int), []
        while reached.size:
            inner = self.tree[reached[self.tree[reached, kernels.QUERY] != kernels.LEAF]]
            places.append(inner[:, kernels.QUERY])
            reached = np.add.outer(inner[:, kernels.YES_CHILD], (0, 1)).ravel()
        return self.queries[np.unique(np.concatenate(places))]


def by_class(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows in the order that the kernels need."""
    return rows[np.argsort(y[rows], kind="stable")]


def consistent_classes(ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's class replaced by the majority among its equals, which no query can part."""
    _, kinds = np.unique(ranks, axis=1, return_inverse=True)
    (kind, label), counts = np.unique([kinds, y], axis=1, return_counts=True)
    order = np.lexsort((-counts, kind))
    _, firsts = np.unique(kind[order], return_index=True)
    return label[order[firsts]][kinds]


def draw_query_set(
    table: RankedTable, y: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Queries that tell the rows' classes apart, and of which none can be spared."""
    queries = kernels.draw_queries(
        table.ranks, y, by_class(rows, y), table.equality_chance, PAIRS, MAX_QUERIES, rng
    )
    cells = table.ranks[queries[:, :1], rows]
    says_yes = (queries[:, 1:2] <= cells) & (cells <= queries[:, 2:])
    return queries[_needed(says_yes, y[rows], rng)]


def _needed(says_yes: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Drop queries, the latest first, as long as the others tell the classes apart."""
    # A row's answers are hashed as a sum of random words, so a query is simply subtracted.
    words = says_yes * rng.integers(2**64, size=(len(says_yes), 1), dtype=np.uint64)
    hashes = words.sum(axis=0)
    needed = np.ones(len(words), dtype=bool)
    for query in reversed(range(len(words))):
        without = hashes - words[query]
        order = without.argsort()
        keys, classes = without[order], y[order]
        if not ((keys[1:] == keys[:-1]) & (classes[1:] != classes[:-1])).any():
            hashes, needed[query] = without, False
    return needed


def draw_voters(
    table: RankedTable, y: np.ndarray, count: int, rng: np.random.Generator
) -> list[Voter]:
    consistent = consistent_classes(table.ranks, y)
    voters = []
    for _ in range(count):
        rows = rng.choice(len(y), min(len(y), MAX_ROWS), replace=False)
        seen, unseen = np.split(rows, [math.ceil(SET_SHARE * len(rows))])
        queries = draw_query_set(table, consistent, seen, rng)
        voters.append(train_voter(table.ranks, y, queries, seen, unseen))
    return voters


def train_voter(
    ranks: np.ndarray, y: np.ndarray, queries: np.ndarray, seen: np.ndarray, unseen: np.ndarray
) -> Voter:
    """A tree on all its rows, pruned as hard as suits the rows that the set has not seen."""
    trial = kernels.grow(ranks, y, by_class(seen, y), queries, BUDGET)

    def errors(penalty: float) -> int:
        labels = kernels.classify(kernels.pruned(trial, penalty), queries, ranks, unseen)
        return int(np.count_nonzero(labels != y[unseen]))

    tree = kernels.grow(ranks, y, by_class(np.concatenate([seen, unseen]), y), queries, BUDGET)
    return Voter(queries, kernels.pruned(tree, min(PENALTIES, key=errors)))


def vote(voters: Sequence[Voter], ranks: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Each row's class by plurality. A row's `fallback` class wins any tie that it is in."""
    rows = np.arange(ranks.shape[1])
    ballots = np.sort([kernels.classify(v.tree, v.queries, ranks, rows) for v in voters], axis=0)
    winners, most, run = ballots[0].copy(), np.zeros(len(rows)), np.zeros(len(rows))
    for place, ballot in enumerate(ballots):
        run = np.where(ballot == ballots[place - 1], run + 1, 1)
        support = run + 0.5 * (ballot == fallback)
        winners, most = np.where(support > most, ballot, winners), np.maximum(support, most)
    return winners
