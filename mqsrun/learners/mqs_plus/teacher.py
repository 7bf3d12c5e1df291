"""The teacher for `objective=accuracy`: the vote of a forest of extremely randomized trees."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mqsrun import progress
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.binning import REAL_WEIGHT, BinnedRows, row_numbers

SEEN_SHARE = 0.75  # of the rows grow each tree
MAX_VOTES = 2**22  # rows × classes that are counted at once


class Vote(NamedTuple):
    """Two classes for each row, as arrays of 2 × rows. The heaviest comes first."""

    classes: np.ndarray
    weights: np.ndarray  # the class's share of the votes, times its class weight

    @classmethod
    def empty(cls, n_rows: int) -> Self:
        return cls(np.zeros((2, n_rows), dtype=np.uint32), np.zeros((2, n_rows)))


def grow_forest(
    data: BinnedRows,
    groups: np.ndarray,
    n_trees: int,
    query_factor: int,
    min_split: int,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], np.ndarray]:
    """The trees, and the rows that each did not see. A tree's random part divides no group."""
    n_groups, n_queries = groups.max() + 1, math.ceil(query_factor * math.sqrt(len(data.bins)))
    trees, unseen = [], np.empty((n_trees, len(groups)), dtype=bool)
    classes = data.y.astype(np.min_scalar_type(data.n_classes))  # which NumPy sorts fastest
    for index in range(n_trees):
        progress.update(f"growing tree {index + 1} of the teacher's {n_trees}")
        unseen[index] = (rng.permutation(n_groups) >= SEEN_SHARE * n_groups)[groups]
        rows = rng.permutation(row_numbers(len(groups))[~unseen[index]])
        rows = rows[np.argsort(classes[rows], kind="stable")]
        trees.append(kernels.grow_random(data, rows, n_queries, min_split, rng))
    return trees, unseen


def mean_set_size(trees: list[np.ndarray]) -> float:
    """The number of different queries that a tree asks, on average."""
    queries = (tree[tree[:, kernels.COLUMN] != kernels.LEAF, : kernels.QUERY_END] for tree in trees)
    as_bytes = f"S{8 * kernels.QUERY_END}"
    return float(np.mean([len(set(asked.view(as_bytes).ravel().tolist())) for asked in queries]))


def leaves_of(tree: np.ndarray, bins: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The leaf in which each of the rows ends."""
    leaves = np.empty(bins.shape[1], dtype=np.uint32)
    kernels.find_leaves(tree, 0, bins, rows, leaves)
    return leaves[rows]


def in_batches(bins: np.ndarray, n_classes: int) -> Iterator[tuple[slice, np.ndarray]]:
    """The rows in parts whose votes fit in memory."""
    step = max(MAX_VOTES // n_classes, 1)
    for start in range(0, bins.shape[1], step):
        batch = slice(start, start + step)
        yield batch, np.ascontiguousarray(bins[:, batch])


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
        return cls(*grow_forest(data, groups, n_trees, 1, 2, rng), class_weight)

    def out_of_bag_errors(self, data: BinnedRows) -> float:
        """The weight of the training rows that the trees which did not see them get wrong."""
        has_vote = self.unseen.any(axis=0)
        is_wrong = self.vote(data.bins, self.unseen).classes[0] != data.y
        counted = is_wrong & has_vote
        errors = (self.class_weight[data.y[counted]] * data.weights[counted]).sum() / REAL_WEIGHT
        return float(errors * len(data.y) / max(has_vote.sum(), 1))

    def vote(self, bins: np.ndarray, voters: np.ndarray | None = None) -> Vote:
        """Each row's two heaviest classes. All trees vote, or those marked in trees × rows."""
        vote, n_classes = Vote.empty(bins.shape[1]), len(self.class_weight)
        for batch, cells in in_batches(bins, n_classes):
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
