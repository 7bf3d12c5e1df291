"""Weighted rows on their way down a tree that is being grown or reshaped."""

from typing import NamedTuple, Self

import numpy as np

from mqsrun.trees.questions import UNDECIDED, Question
from mqsrun.trees.sample import Sample

EPSILON = 1e-6  # weights this close are equal, as in Weka; sums of fractions are not exact


class Cases(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray  # 1, unless a row was shared out among branches

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(np.arange(len(sample)), np.ones(len(sample)))

    def class_counts(self, sample: Sample) -> np.ndarray:
        return np.bincount(sample.y[self.rows], self.weights, len(sample.classes))

    def divide(self, question: Question, sample: Sample) -> tuple[list["Cases"], "Cases"]:
        """The cases of each branch, and those that fit none."""
        branches = question.branch(sample.X[self.rows, question.column]) - UNDECIDED
        order = branches.argsort(kind="stable")
        rows, weights = self.rows[order], self.weights[order]
        ends = np.bincount(branches, minlength=question.n_branches + 1).cumsum().tolist()
        undecided, *parts = (
            Cases(rows[start:end], weights[start:end])
            for start, end in zip([0, *ends], ends, strict=False)
        )
        return parts, undecided

    def share_among(self, parts: list["Cases"]) -> list["Cases"]:
        """The parts, each joined by a fraction of these cases in proportion to its weight."""
        if not len(self.rows):
            return parts
        sizes = np.array([part.weights.sum() for part in parts])
        if sizes.sum() < EPSILON:
            sizes[:] = 1
        return [
            Cases(np.append(part.rows, self.rows), np.append(part.weights, share * self.weights))
            if share > EPSILON
            else part
            for part, share in zip(parts, sizes / sizes.sum(), strict=True)
        ]
