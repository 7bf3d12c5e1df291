"""The encoded rows that learners and pruning work on, and their way down a tree."""

from collections.abc import Sized
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from mqsrun.trees.questions import UNDECIDED, Question
from mqsrun.trees.schema import Schema

EPSILON = 1e-6  # weights this close are equal, as in Weka; sums of fractions are not exact
TRAIN_AND_TUNE = (4, 3)  # the paper's division of the learning rows, used where none is given

Rows = np.ndarray | slice  # row numbers, a mask or a slice


@dataclass(frozen=True, eq=False)
class Sample:
    schema: Schema
    classes: tuple[str, ...]
    X: np.ndarray  # rows × columns of codes; see `schema`
    y: np.ndarray  # each row's index in `classes`
    class_weight: np.ndarray | None = None  # the weight of a row of each class; None if all are 1
    groups: np.ndarray | None = None  # each row's group, which no inner split may divide
    # The classes that a header such as ARFF's declares. The schema's values are then declared too.
    declared_classes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.class_weight is None else self.class_weight[self.y]

    def take(self, rows: Rows) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)

    def class_counts(self, rows: Rows = slice(None)) -> np.ndarray:
        """The number of rows of each class, times the class's weight."""
        counts = np.bincount(self.y[rows], minlength=len(self.classes))
        return counts if self.class_weight is None else counts * self.class_weight

    def group_numbers(self) -> np.ndarray:
        """Each row's group, numbered from 0. Without groups, each row is a group of its own."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]


def branch_shares(sizes: np.ndarray) -> np.ndarray:
    """How a row is shared among branches of these sizes. A negligible share becomes 0."""
    if sizes.sum() < EPSILON:
        sizes = np.ones(len(sizes))
    shares = sizes / sizes.sum()
    return np.where(shares > EPSILON, shares, 0)


class Cases(NamedTuple):
    """The rows of a table that reach one node."""

    rows: np.ndarray
    weights: np.ndarray  # a row that is shared out among branches has a part of its weight in each

    @classmethod
    def of(cls, table: Sized) -> Self:
        return cls(np.arange(len(table)), np.ones(len(table)))

    @classmethod
    def weighted(cls, sample: Sample) -> Self:
        return cls(np.arange(len(sample)), sample.row_weights)

    def class_counts(self, sample: Sample) -> np.ndarray:
        return np.bincount(sample.y[self.rows], self.weights, len(sample.classes))

    def divide(self, question: Question, X: np.ndarray) -> tuple[list["Cases"], "Cases"]:
        """The cases of each branch, and those that fit none."""
        branches = question.branch(X[:, question.column][self.rows]) - UNDECIDED
        order = branches.argsort(kind="stable")
        rows, weights = self.rows[order], self.weights[order]
        sizes = np.bincount(branches, minlength=question.n_branches + 1).tolist()
        undecided, *parts = [
            Cases(rows[start:end], weights[start:end])
            for start, end in pairwise(accumulate(sizes, initial=0))
        ]
        return parts, undecided

    def share_among(self, parts: list["Cases"], sizes: np.ndarray | None = None) -> list["Cases"]:
        """The parts, each joined by a share of these cases: by `sizes`, or else by its weight."""
        if not len(self.rows):
            return parts
        if sizes is None:
            sizes = np.array([part.weights.sum() for part in parts])
        return [
            Cases(np.append(part.rows, self.rows), np.append(part.weights, share * self.weights))
            if share
            else part
            for part, share in zip(parts, branch_shares(sizes), strict=True)
        ]
