"""Columns cut into bins, so that the kernels of `mqs-plus` work on bytes and histograms.

Bin 0 holds the missing cells. A query asks whether a column's bin is in a set. That covers `x <= t`
with missing cells on either side, `x = v` and `x in {a, b}`.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mqsrun.learners.tables import FEW_VALUES, domain, quantiles
from mqsrun.trees.questions import NO, YES, AtMost, Equals, OneOf, midpoint
from mqsrun.trees.sample import Sample

MAX_BINS = 254  # for the values of one column
RARE = MAX_BINS + 1  # the bin of all further categories; the final tree does not ask about it
REAL_WEIGHT = 2**20  # of a real row; large, so that rounding to integers loses nothing
LEAST_CLASS_SHARE = 0.25  # in the quantiles, a class counts as about this much of a mean class


class BinnedRows(NamedTuple):
    """Weighted rows, as the kernels read them. Weights are integers, so that sums are exact."""

    bins: np.ndarray  # columns × rows
    y: np.ndarray
    weights: np.ndarray
    # A blend has a soft label, so it has weight in a second class too. A real row's is 0.
    other_y: np.ndarray
    other_weights: np.ndarray
    n_classes: int
    # These have an entry for each column.
    n_bins: np.ndarray  # with the missing bin, and without RARE
    has_thresholds: np.ndarray
    has_equalities: np.ndarray
    has_subsets: np.ndarray
    n_real: int  # the first rows are real, and the others are blends
    # These say what a tree on the rows costs.
    has_log_loss: bool = False
    # Among many classes, the log loss alone would rather polish sure leaves than tell two classes
    # apart. So there the loss is the sum of both.
    counts_errors: bool = True
    value_fee: int = 0  # for each value of a subset but the first
    min_real: int = 0  # rows that a leaf must have

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, which must be real."""
        by_row = ("y", "weights", "other_y", "other_weights")
        taken = {name: getattr(self, name)[rows] for name in by_row}
        return self._replace(bins=self.bins.take(rows, axis=1), n_real=len(rows), **taken)

    def class_weights(self) -> np.ndarray:
        first = np.bincount(self.y, self.weights, self.n_classes)
        return first + np.bincount(self.other_y, self.other_weights, self.n_classes)

    def balanced(self, power: float) -> Self:
        """The same weight, moved towards equal classes: all the way if `power` is 1."""
        totals = self.class_weights()
        factors = totals.clip(1) ** -power
        factors *= totals.sum() / (factors * totals).sum()
        others = np.ceil(self.other_weights * factors[self.other_y]).astype(np.int64)
        return self.times(factors[self.y])._replace(other_weights=others)

    def times(self, factors: np.ndarray) -> Self:
        """The rows, each with the weight of its first class multiplied."""
        return self._replace(weights=np.ceil(self.weights * factors).astype(np.int64))


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    index: int
    kind: str
    tops: np.ndarray  # the highest value of each bin, from bin 1 on
    values: np.ndarray  # all values that occur, in rising order
    has_missing: bool

    @classmethod
    def of(cls, sample: Sample, index: int) -> Self:
        """Quantile bins for numbers, and a bin for each of the most frequent categories."""
        codes, kind = sample.X[:, index], sample.schema[index].kind
        values, is_missing = domain(codes), np.isnan(codes)
        if kind == "nominal":
            counts = np.unique(codes[~is_missing], return_counts=True)[1]
            tops = np.sort(values[np.argsort(-counts, kind="stable")[:MAX_BINS]])
        else:
            tops = quantiles(codes.repeat(_repeats(sample.y)), MAX_BINS)
        return cls(index, kind, tops, values, bool(is_missing.any()))

    @property
    def has_thresholds(self) -> bool:
        return self.kind != "nominal"

    @property
    def has_equalities(self) -> bool:
        # A few numbers may be mere labels. Of two values, `=` would ask the same as `<=`.
        return self.kind == "nominal" or 2 < len(self.values) <= FEW_VALUES

    def bins(self, codes: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(self.tops, codes) + 1
        if self.kind == "nominal":
            bins[~np.isin(codes, self.tops)] = RARE
        return np.where(np.isnan(codes), 0, bins).astype(np.uint8)

    def query(self, bins: np.ndarray, codes: np.ndarray) -> Equals | AtMost | OneOf:
        """The query on these bins, as a query on values. `codes` reach its node."""
        if bins[-1] == 0:
            return Equals(self.index, None)
        values = self.tops[bins[bins > 0] - 1].tolist()
        if len(bins) == 1 and (self.kind == "nominal" or bins[0] > 1):
            return Equals(self.index, values[0])
        # If training saw no missing cell, one that comes later goes with most of the rows.
        is_yes = np.isin(codes, values) if self.kind == "nominal" else codes <= values[-1]
        says_yes = bins[0] == 0 if self.has_missing else 2 * is_yes.sum() >= len(codes)
        missing, threshold = YES if says_yes else NO, values[-1]
        if self.kind == "nominal":
            return OneOf(self.index, tuple(values), missing)
        if self.kind == "numeric":
            above = self.values[np.searchsorted(self.values, threshold) + 1]
            threshold = midpoint(threshold, float(above), digits=15)
        return AtMost(self.index, threshold, missing)


def _repeats(y: np.ndarray) -> np.ndarray:
    """How often each row counts in the quantiles, so that a rare class gets bins of its own."""
    sizes = np.bincount(y)
    least = int(LEAST_CLASS_SHARE * sizes[sizes > 0].mean())
    return np.maximum(least // sizes[y], 1)


def bin_sample(sample: Sample, subsets: bool = False) -> tuple[list[BinnedColumn], BinnedRows]:
    """The sample's columns, and its rows with equal weights."""
    columns = [BinnedColumn.of(sample, index) for index in range(len(sample.schema))]
    return columns, BinnedRows(
        bins=np.array([column.bins(sample.X[:, column.index]) for column in columns]),
        y=sample.y.astype(np.uint32),
        weights=np.full(len(sample), REAL_WEIGHT, dtype=np.int64),
        other_y=sample.y.astype(np.uint32),
        other_weights=np.zeros(len(sample), dtype=np.int64),
        n_classes=len(sample.classes),
        n_bins=np.array([len(column.tops) + 1 for column in columns], dtype=np.int64),
        has_thresholds=np.array([column.has_thresholds for column in columns]),
        has_equalities=np.array([column.has_equalities for column in columns]),
        has_subsets=np.array([subsets and column.kind == "nominal" for column in columns]),
        n_real=len(sample),
    )


def thinned(y: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At most about so many random rows, and how many rows each stands for.

    Only the common classes lose rows, so a rare outcome keeps all its cases.
    """
    if len(y) <= most:
        return np.arange(len(y)), np.ones(len(y))
    sizes = np.bincount(y)
    rising = np.sort(sizes)
    per_class = ((most - rising.cumsum() + rising) / np.arange(len(sizes), 0, -1)).max()
    rows = np.flatnonzero(rng.random(len(y)) * sizes[y] < per_class)
    return rows, sizes[y[rows]] / np.bincount(y[rows])[y[rows]]


def row_numbers(n_rows: int) -> np.ndarray:
    """0, 1, 2 and so on. They are unsigned, because numba checks every signed index for a minus."""
    return np.arange(n_rows, dtype=np.uint32)
