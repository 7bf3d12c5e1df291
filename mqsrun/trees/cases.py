"""Weighted rows on their way down a tree."""

from collections.abc import Sized
from typing import NamedTuple, Self

import numpy as np

from mqsrun.trees.questions import UNDECIDED, Question
from mqsrun.trees.sample import Sample

EPSILON = 1e-6  # weights this close are equal, as in Weka; sums of fractions are not exact


class Cases(NamedTuple):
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
        branches = question.branch(X[self.rows, question.column]) - UNDECIDED
        order = branches.argsort(kind="stable")
        rows, weights = self.rows[order], self.weights[order]
        ends = np.bincount(branches, minlength=question.n_branches + 1).cumsum().tolist()
        undecided, *parts = (
            Cases(rows[start:end], weights[start:end])
            for start, end in zip([0, *ends], ends, strict=False)
        )
        return parts, undecided

    def share_among(self, parts: list["Cases"], sizes: np.ndarray | None = None) -> list["Cases"]:
        """The parts, each joined by a share of these cases: by `sizes`, or else by its weight."""
        if not len(self.rows):
            return parts
        if sizes is None:
            sizes = np.array([part.weights.sum() for part in parts])
        if sizes.sum() < EPSILON:
            sizes = np.ones(len(parts))
        return [
            Cases(np.append(part.rows, self.rows), np.append(part.weights, share * self.weights))
            if share > EPSILON
            else part
            for part, share in zip(parts, sizes / sizes.sum(), strict=True)
        ]
