"""The teacher for `objective=probability`: a mixture of a forest and an additive logistic model.

The forest finds interactions. The additive model finds weak, smooth effects in fewer rows.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from mqsrun import progress
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.binning import RARE, REAL_WEIGHT, BinnedRows, row_numbers
from mqsrun.learners.mqs_plus.teacher import MAX_ROWS, Vote, grow_forest, in_batches

QUERY_FACTOR = 3  # a node of the forest tries so many queries, times the root of the columns
SPLIT_FACTOR = 0.5  # it needs so many rows to split, times the root of all rows
PIECES = 4  # the additive model is linear on so many equal ranges of a column's bins
INVERSE_RIDGE = 0.3  # scikit-learn's C
FOLDS = 3  # score the additive model, as its out-of-bag rows score the forest
FOREST_SHARES = np.linspace(0.1, 0.9, 9)  # of the mixture; the one of least log loss is taken
CIRCLE_TREES = 10  # a blend's two rows share a leaf in one of so many trees


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """Each bin of each column adds to the log odds of each class."""

    intercepts: np.ndarray
    effects: list[np.ndarray]  # bins × classes, for each column

    @classmethod
    def fit(cls, data: BinnedRows, rows: np.ndarray) -> Self:
        seen = np.unique(data.y[rows])
        intercepts = np.full(data.n_classes, -np.inf)
        intercepts[seen] = 0
        if len(seen) < 2:
            return cls(intercepts, [])
        bases = list(map(_basis, data.n_bins, data.has_thresholds))
        parts = [basis[cells[rows]] for basis, cells in zip(bases, data.bins, strict=True)]
        with warnings.catch_warnings():  # a rough fit will do, as the mixture weighs it
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            model = LogisticRegression(C=INVERSE_RIDGE, tol=1e-3).fit(
                sparse.hstack(parts, "csr"), data.y[rows], data.weights[rows] / REAL_WEIGHT
            )
        fitted = seen[-len(model.coef_) :]  # of two classes, the first has no coefficients
        slopes = np.zeros((model.coef_.shape[1], data.n_classes))
        intercepts[fitted], slopes[:, fitted] = model.intercept_, model.coef_.T
        ends = np.cumsum([basis.shape[1] for basis in bases])
        return cls(intercepts, [b @ s for b, s in zip(bases, np.split(slopes, ends), strict=False)])

    def predict(self, bins: np.ndarray) -> np.ndarray:
        scores = np.tile(self.intercepts, (bins.shape[1], 1))
        for effect, cells in zip(self.effects, bins, strict=False):
            scores += effect[cells]
        return softmax(scores, axis=1)


def _basis(n_bins: int, has_thresholds: bool) -> sparse.csr_array:
    """The features of each bin: one for each category, or ramps and a mark for a missing cell."""
    if not has_thresholds:
        return sparse.csr_array(np.eye(RARE + 1, n_bins))
    ramps = np.clip(np.linspace(0, PIECES, n_bins - 1)[:, None] - np.arange(PIECES), 0, 1)
    basis = np.zeros((n_bins, PIECES + 1))
    basis[0, 0], basis[1:, 1:] = 1, ramps - 0.5
    return sparse.csr_array(basis)


@dataclass(frozen=True, eq=False)
class Forest:
    trees: list[np.ndarray]
    shares: list[sparse.csr_array]  # leaves × classes, for each tree

    @classmethod
    def of(cls, trees: list[np.ndarray], unseen: np.ndarray, data: BinnedRows) -> Self:
        shares = []
        for tree, is_unseen in zip(trees, unseen, strict=True):
            weights = kernels.class_weights_of(tree, data, row_numbers(len(data.y))[~is_unseen])
            shares.append(sparse.csr_array(weights / weights.sum(axis=1, keepdims=True).clip(1)))
        return cls(trees, shares)

    def predict(self, bins: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """The mean of all trees, or of those marked in trees × rows. It is 0 if none is marked."""
        rows = row_numbers(bins.shape[1])
        sums = np.zeros((len(rows), self.shares[0].shape[1]))
        for index, (tree, shares) in enumerate(zip(self.trees, self.shares, strict=True)):
            votes = shares.toarray()[kernels.leaves_of(tree, 0, bins, rows)]
            sums += votes if voters is None else votes * voters[index, :, None]
        return sums / sums.sum(axis=1, keepdims=True).clip(0.5)


@dataclass(frozen=True, eq=False)
class RiskTeacher:
    forest: Forest
    additive: AdditiveModel
    forest_share: float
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
        rows = rng.permutation(len(data.y))[:MAX_ROWS]
        folds = rng.permutation(groups.max() + 1)[groups[rows]] % FOLDS
        by_forest, by_additive = np.zeros((2, len(rows)))  # the probability of each row's class
        for fold in range(FOLDS if folds.any() else 0):
            held = rows[folds == fold]
            bins, own = data.bins.take(held, axis=1), (np.arange(len(held)), data.y[held])
            by_forest[folds == fold] = forest.predict(bins, unseen[:, held])[own]
            additive = AdditiveModel.fit(data, rows[folds != fold])
            by_additive[folds == fold] = additive.predict(bins)[own]
        mixtures = by_additive + FOREST_SHARES[:, None] * (by_forest - by_additive)
        losses = np.average(-np.log(mixtures.clip(kernels.LEAST_SHARE)), 1, data.weights[rows])
        share, loss = FOREST_SHARES[losses.argmin()], losses.min() * len(data.y)
        return cls(forest, AdditiveModel.fit(data, rows), float(share), float(loss))

    @property
    def trees(self) -> list[np.ndarray]:
        return self.forest.trees

    def circles(self, data: BinnedRows) -> np.ndarray:
        """Rows are blended within a leaf, which keeps the share of each class in a region."""
        rows = row_numbers(len(data.y))
        return np.array(
            [kernels.leaves_of(tree, 0, data.bins, rows) for tree in self.trees[:CIRCLE_TREES]]
        )

    def predict(self, bins: np.ndarray) -> np.ndarray:
        share = self.forest_share
        return share * self.forest.predict(bins) + (1 - share) * self.additive.predict(bins)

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
