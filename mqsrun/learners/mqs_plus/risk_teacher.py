"""The teacher for `objective=probability`: a mixture of a forest and an additive logistic model.

The forest finds interactions. The additive model finds weak, smooth effects in fewer rows.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mqsrun import progress
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.additive import AdditiveModel
from mqsrun.learners.mqs_plus.binning import REAL_WEIGHT, BinnedRows, row_numbers
from mqsrun.learners.mqs_plus.teacher import Vote, grow_forest, in_batches, leaves_of

QUERY_FACTOR = 3  # a node of the forest tries so many queries, times the root of the columns
SPLIT_FACTOR = 0.5  # it needs so many rows to split, times the root of all rows
# Folds score the additive model, as its out-of-bag rows score the forest. A small table can spare
# few rows, and gets more folds: as many as make FOLD_ROWS rows in all.
FOLDS, FOLD_ROWS = (3, 8), 5000
# Of each, the one of least log loss is taken.
FOREST_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
POWERS = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)
CIRCLE_TREES = 10  # a blend's two rows share a leaf in one of so many trees


@dataclass(frozen=True, eq=False)
class Forest:
    trees: list[np.ndarray]
    shares: list[np.ndarray]  # nodes × classes, for each tree

    @classmethod
    def of(cls, trees: list[np.ndarray], unseen: np.ndarray, data: BinnedRows) -> Self:
        shares = []
        for tree, is_unseen in zip(trees, unseen, strict=True):
            weights = kernels.class_weights_of(tree, data, row_numbers(len(data.y))[~is_unseen])
            shares.append((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
        return cls(trees, shares)

    def predict(self, bins: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """The mean of all trees, or of those marked in trees × rows. It is 0 if none is marked."""
        rows = row_numbers(bins.shape[1])
        sums = np.zeros((len(rows), self.shares[0].shape[1]))
        for index, (tree, shares) in enumerate(zip(self.trees, self.shares, strict=True)):
            asked = rows if voters is None else rows[voters[index]]
            kernels.add_answers(tree, shares, bins, asked, sums)
        return sums / sums.sum(axis=1, keepdims=True).clip(0.5)


@dataclass(frozen=True, eq=False)
class RiskTeacher:
    forest: Forest
    additive: AdditiveModel
    forest_share: float
    power: float
    priors: np.ndarray
    loss: float  # the log loss of all training rows, each predicted by models that did not see it

    @classmethod
    def fit(
        cls, data: BinnedRows, groups: np.ndarray, n_trees: int, rng: np.random.Generator
    ) -> Self:
        """The rows' weights must include those of their classes."""
        min_split = math.ceil(SPLIT_FACTOR * math.sqrt(len(data.y)))
        trees, unseen = grow_forest(data, groups, n_trees, QUERY_FACTOR, min_split, rng)
        forest = Forest.of(trees, unseen, data)

        progress.update("fitting the teacher's additive model")
        rows = row_numbers(len(data.y))
        n_folds = np.clip(FOLD_ROWS // len(rows), *FOLDS)
        folds = rng.permutation(groups.max() + 1)[groups] % n_folds
        by_forest = forest.predict(data.bins, unseen)
        by_additive = np.full(by_forest.shape, 1 / data.n_classes)
        for fold in np.unique(folds) if folds.any() else ():
            additive = AdditiveModel.fit(data, rows[folds != fold])
            by_additive[folds == fold] = additive.predict(data.bins[:, folds == fold])
        priors = np.bincount(data.y, data.weights, data.n_classes) / data.weights.sum()

        def loss(share: float, power: float) -> float:
            mixture = _mixed(by_forest, by_additive, share, power, priors)
            own = mixture[rows, data.y].clip(kernels.LEAST_SHARE)
            return float(-(np.log(own) * data.weights).sum() / REAL_WEIGHT)

        share = min(FOREST_SHARES, key=lambda share: loss(share, 1))
        power = min(POWERS, key=lambda power: loss(share, power))
        return cls(forest, AdditiveModel.fit(data, rows), share, power, priors, loss(share, power))

    @property
    def trees(self) -> list[np.ndarray]:
        return self.forest.trees

    def circles(self, data: BinnedRows) -> np.ndarray:
        """Rows are blended within a leaf, which keeps the share of each class in a region."""
        rows = row_numbers(len(data.y))
        return np.array([leaves_of(tree, data.bins, rows) for tree in self.trees[:CIRCLE_TREES]])

    def predict(self, bins: np.ndarray) -> np.ndarray:
        by_forest, by_additive = self.forest.predict(bins), self.additive.predict(bins)
        return _mixed(by_forest, by_additive, self.forest_share, self.power, self.priors)

    def label(self, bins: np.ndarray, rng: np.random.Generator) -> Vote:
        """The most probable class, and one of the others, which is drawn and stands for them all.

        So each class gets its probability on average, and exactly if there are two.
        """
        vote = Vote.empty(bins.shape[1])
        for batch, cells in in_batches(bins, len(self.additive.intercepts)):
            shares, rows = self.predict(cells), np.arange(cells.shape[1])
            first = shares.argmax(axis=1)
            vote.classes[0, batch], vote.weights[0, batch] = first, shares[rows, first]
            shares[rows, first] = 0
            sums = shares.cumsum(axis=1)
            vote.classes[1, batch] = (sums > rng.random((len(rows), 1)) * sums[:, -1:]).argmax(1)
            vote.weights[1, batch] = sums[:, -1]
        return vote


def _mixed(
    by_forest: np.ndarray, by_additive: np.ndarray, share: float, power: float, priors: np.ndarray
) -> np.ndarray:
    """The mixture, with temperature scaling: a power below 1 moves it towards the priors."""
    mixture = share * by_forest + (1 - share) * by_additive
    mixture = priors * (mixture / priors.clip(1e-12)) ** power
    return mixture / np.einsum("ij->i", mixture).clip(1e-300)[:, None]  # faster than `sum`
