"""An additive logistic model on binned columns. It finds weak, smooth effects in few rows."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from mqsrun.learners.mqs_plus.binning import RARE, REAL_WEIGHT, BinnedRows

PIECES = 4  # the model is linear on so many equal ranges of a column's bins
RIDGE = 10 / 3  # times half the squared coefficients is added to the log loss
TOLERANCE = 1e-3  # a rough fit will do: it ends at a step that saves this share of the loss

# Threads would change the order of sums, and so make the tree depend on the number of cores.
one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """Each bin of each column adds to the log odds of each class."""

    intercepts: np.ndarray
    effects: np.ndarray  # bins × classes, for one column after another; see `_one_hot`
    n_bins: np.ndarray

    @classmethod
    def fit(cls, data: BinnedRows, rows: np.ndarray) -> "AdditiveModel":
        """Ridge regression, by L-BFGS. The rows' weights must include those of their classes."""
        cells, basis = _one_hot(data.bins.take(rows, axis=1), data.n_bins), _basis(data)
        y, weights, own = data.y[rows], data.weights[rows] / REAL_WEIGHT, np.arange(len(rows))
        shares = np.bincount(y, weights, data.n_classes) / weights.sum()
        priors = np.log(shares.clip(1e-12))
        free = slice(int(data.n_classes == 2), None)  # of two classes, one needs no coefficients

        # Centred features, scaled by the curvature of the loss, take far fewer steps.
        in_bins, by_bin, by_feature = cells.T @ weights, cells.T, basis.T
        means = by_feature @ in_bins / weights.sum()
        spreads = by_feature.power(2) @ in_bins - weights.sum() * means**2
        spreads[0], means[0] = weights.sum(), 0  # the intercept
        ridges = RIDGE * (np.arange(len(means)) > 0)[:, None]
        scales = (np.outer(spreads, (shares * (1 - shares))[free]) + RIDGE) ** -0.5

        def model(point: np.ndarray) -> AdditiveModel:
            slopes = np.zeros((len(means), data.n_classes))
            slopes[:, free] = scales * point.reshape(scales.shape)
            return cls(priors - means @ slopes, basis @ slopes, data.n_bins)

        def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, misses = scales * point.reshape(scales.shape), model(point)._predict(cells)
            loss = (ridges * slopes**2).sum() / 2 - weights @ np.log(misses[y, own].clip(1e-300))
            misses[y, own] -= 1
            misses = misses[free] * weights
            gradient = by_feature @ (by_bin @ misses.T) - np.outer(means, misses.sum(axis=1))
            return loss, (scales * (gradient + ridges * slopes)).ravel()

        start, options = np.zeros(scales.size), {"ftol": TOLERANCE, "maxiter": 50}
        found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        return model(found.x)

    def predict(self, bins: np.ndarray) -> np.ndarray:
        """The probabilities, as rows × classes."""
        return self._predict(_one_hot(bins, self.n_bins)).T

    def _predict(self, cells: sparse.csr_array) -> np.ndarray:
        scores = np.ascontiguousarray((cells @ self.effects).T)
        return softmax(scores + self.intercepts[:, None], axis=0)


def _one_hot(bins: np.ndarray, n_bins: np.ndarray) -> sparse.csr_array:
    """Rows × bins. Each column has one bin more than its own, for RARE."""
    ends = np.cumsum(n_bins + 1, dtype=np.int32)
    places = np.minimum(bins.T, n_bins, order="C", dtype=np.int32) + (ends - n_bins - 1)
    starts = np.arange(0, places.size + 1, len(bins))
    shape = len(places), ends[-1]
    return sparse.csr_array((np.ones(places.size), places.ravel(), starts), shape)


def _basis(data: BinnedRows) -> sparse.csr_array:
    """Bins × features. The first feature is the intercept: all bins of one column have it."""
    blocks = list(map(_features, data.n_bins.tolist(), data.has_thresholds.tolist()))
    features = sparse.block_diag(blocks, "csr")
    intercept = np.arange(features.shape[0])[:, None] <= data.n_bins[0]
    return sparse.hstack([sparse.csr_array(intercept, dtype=float), features], "csr")


@lru_cache(2 * RARE)
def _features(n_bins: int, has_thresholds: bool) -> sparse.coo_array:
    """Those of one column: one for each category, or ramps and a mark for a missing cell."""
    if not has_thresholds:
        return sparse.coo_array(np.eye(n_bins + 1, n_bins))
    ramps = np.clip(np.linspace(0, PIECES, n_bins - 1)[:, None] - np.arange(PIECES), 0, 1)
    features = np.zeros((n_bins + 1, PIECES + 1))
    features[0, 0], features[1:-1, 1:] = 1, ramps - 0.5
    return sparse.coo_array(features)
