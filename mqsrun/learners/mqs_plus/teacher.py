"""The teacher of `mqs-plus`: an ensemble of extremely randomized trees."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mqsrun import progress
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.binning import BinnedRows, row_numbers

SEEN_SHARE = 0.75  # of the rows grow each tree
MAX_ROWS = 30_000  # that grow one tree
MAX_VOTES = 2**22  # rows × classes that are counted at once


class Vote(NamedTuple):
    """The two heaviest classes of each row, as arrays of 2 × rows. The heaviest comes first."""

    classes: np.ndarray
    weights: np.ndarray  # the class's share of the votes, times its class weight


@dataclass(frozen=True, eq=False)
class Teacher:
    trees: list[np.ndarray]
    unseen: np.ndarray  # trees × training rows: whether the row is out of the tree's bag
    class_weight: np.ndarray

    @classmethod
    def fit(
        cls,
        data: BinnedRows,
        groups: np.ndarray,
        class_weight: np.ndarray,
        n_trees: int,
        rng: np.random.Generator,
    ) -> Self:
        """Grow each tree on a random part of the rows, which divides no group."""
        n_groups, n_queries = groups.max() + 1, math.ceil(math.sqrt(len(data.bins)))
        trees, unseen = [], np.empty((n_trees, len(groups)), dtype=bool)
        for index in range(n_trees):
            progress.update(f"growing tree {index + 1} of the teacher's {n_trees}")
            unseen[index] = (rng.permutation(n_groups) >= SEEN_SHARE * n_groups)[groups]
            rows = rng.permutation(row_numbers(len(groups))[~unseen[index]])[:MAX_ROWS]
            trees.append(kernels.grow_random(data, rows, n_queries, rng))
        return cls(trees, unseen, class_weight)

    def mean_set_size(self) -> float:
        """The number of different queries that a tree asks, on average."""
        queries = (tree[tree[:, kernels.COLUMN] != kernels.LEAF, :3] for tree in self.trees)
        return float(np.mean([len(np.unique(asked @ (2**16, 2**8, 1))) for asked in queries]))

    def out_of_bag_errors(self, data: BinnedRows) -> float:
        """The weight of the training rows that the trees which did not see them get wrong."""
        has_vote = self.unseen.any(axis=0)
        is_wrong = self.vote(data.bins, self.unseen).classes[0] != data.y
        errors = self.class_weight[data.y[is_wrong & has_vote]].sum()
        return float(errors * len(data.y) / max(has_vote.sum(), 1))

    def vote(self, bins: np.ndarray, voters: np.ndarray | None = None) -> Vote:
        """Let the trees vote on each row: all of them, or those marked in trees × rows."""
        n_rows, n_classes = bins.shape[1], len(self.class_weight)
        vote = Vote(np.zeros((2, n_rows), dtype=np.uint32), np.zeros((2, n_rows)))
        step = max(MAX_VOTES // n_classes, 1)
        for start in range(0, n_rows, step):
            batch = slice(start, start + step)
            cells = np.ascontiguousarray(bins[:, batch])
            rows = row_numbers(cells.shape[1])
            shares = np.zeros((len(rows), n_classes))
            for index, tree in enumerate(self.trees):
                asked = rows if voters is None else rows[voters[index, batch]]
                kernels.add_votes(tree, cells, asked, shares)
            shares *= self.class_weight / len(self.trees)
            for rank in range(2):
                heaviest = shares.argmax(axis=1)
                vote.classes[rank, batch] = heaviest
                vote.weights[rank, batch] = shares[rows, heaviest]
                shares[rows, heaviest] = 0
        return vote
