"""The voters of `mqs-plus`: each is a query set, with a tree that asks nothing else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mqsrun.learners.mqs_plus import kernels

SET_SHARE = 0.6  # of a voter's rows draw its set; the others choose its penalty
PENALTIES = (0.4, 1.2, 2.5, 5.0)  # errors that a leaf must save, from clean data to noisy

# These bound a voter's work, whatever the table.
MAX_ROWS = 10_000
BUDGET = 200_000_000  # answers read to grow a tree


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


@dataclass
class Committee:
    voters: Sequence[Voter]

    def mean_set_size(self) -> float:
        return float(np.mean([len(voter.queries) for voter in self.voters]))

    def asked(self) -> np.ndarray:
        """Every query that some voter asks, sorted by column."""
        return np.unique(np.concatenate([voter.asked() for voter in self.voters]), axis=0)

    def vote(self, ranks: np.ndarray, favourites: np.ndarray) -> np.ndarray:
        """Each row's class by plurality. Its favourite wins a tie, or else the first class."""
        rows = np.arange(ranks.shape[1])
        ballots = np.sort(
            [kernels.classify(voter.tree, voter.queries, ranks, rows) for voter in self.voters],
            axis=0,
        )
        # Counting runs in sorted ballots needs no table of rows × classes.
        winners, most, run = ballots[0], np.zeros(len(rows)), np.zeros(len(rows))
        for place, ballot in enumerate(ballots):
            run = np.where(ballot == ballots[place - 1], run + 1, 1)
            support = run + 0.5 * (ballot == favourites)
            winners, most = np.where(support > most, ballot, winners), np.maximum(support, most)
        return winners


def draw_rows(n_rows: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A voter's rows: those that its query set sees, and those that it does not."""
    rows = rng.choice(n_rows, min(n_rows, MAX_ROWS), replace=False)
    return np.split(rows, [math.ceil(SET_SHARE * len(rows))])


def train_voter(
    ranks: np.ndarray, y: np.ndarray, queries: np.ndarray, seen: np.ndarray, unseen: np.ndarray
) -> Voter:
    """A tree on all its rows, pruned as hard as suits the rows that the set has not seen."""
    trial = kernels.grow(ranks, y, kernels.by_class(seen, y), queries, BUDGET)

    def errors(penalty: float) -> int:
        labels = kernels.classify(kernels.pruned(trial, penalty), queries, ranks, unseen)
        return int(np.count_nonzero(labels != y[unseen]))

    rows = kernels.by_class(np.concatenate([seen, unseen]), y)
    tree = kernels.grow(ranks, y, rows, queries, BUDGET)
    return Voter(queries, kernels.pruned(tree, min(PENALTIES, key=errors)))
