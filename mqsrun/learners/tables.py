"""Value-by-class tables of all columns at once, for the learners that branch on every value."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mqsrun.trees.questions import Multiway
from mqsrun.trees.sample import Cases, Sample

FEW_VALUES = 12  # a numeric column with at most this many values is read as categories
# Past this, a column's values are too many to carry every one of them to every node.
MANY_VALUES = 256


class Tables(NamedTuple):
    """One table for each column, stacked. A line is a value that some row has, or a branch."""

    counts: np.ndarray  # lines × classes
    values: np.ndarray  # each line's code, rising within a table; NaN, for missing, comes first
    starts: np.ndarray  # each table's first line

    @property
    def sizes(self) -> np.ndarray:
        return np.append(self.starts[1:], len(self.counts)) - self.starts

    def sum(self, by_line: np.ndarray) -> np.ndarray:
        """Add up something that each line has, table by table."""
        return np.add.reduceat(by_line, self.starts)

    def lines(self, table: int) -> slice:
        end = self.starts[table + 1] if table + 1 < len(self.starts) else len(self.counts)
        return slice(self.starts[table], end)


class Tabulator:
    """Counts any of a sample's rows. `domains` has the rising codes to count each column by.

    A number between two codes of its domain counts as the higher, so a domain can be a few edges.
    """

    def __init__(self, sample: Sample, domains: Mapping[int, np.ndarray]) -> None:
        self._sample = sample
        self._slots = np.empty((len(sample), len(domains)), dtype=np.intp)
        values: list[float] = []
        firsts = []
        for index, (column, domain) in enumerate(domains.items()):
            codes = sample.X[:, column]
            ranks = np.where(np.isnan(codes), 0, 1 + np.searchsorted(domain, codes))
            self._slots[:, index] = len(values) + ranks
            firsts.append(len(values))
            values += [np.nan, *domain.tolist()]
        self._values, self._firsts = np.array(values), np.array(firsts, dtype=np.intp)

    def tables(self, cases: Cases) -> Tables:
        slots, n_classes = self._slots[cases.rows], len(self._sample.classes)
        if len(self._values) > MANY_VALUES + slots.size:  # a few rows must not pay for all values
            listed, slots = np.unique(slots, return_inverse=True)
        else:
            listed = np.arange(len(self._values))
        cells = slots * n_classes + self._sample.y[cases.rows, None]
        weights = cases.weights.repeat(slots.shape[1])
        counts = np.bincount(cells.ravel(), weights, len(listed) * n_classes).reshape(-1, n_classes)
        is_present = counts.any(axis=1)
        present = listed[is_present]
        return Tables(counts[is_present], self._values[present], present.searchsorted(self._firsts))


def domain(codes: np.ndarray) -> np.ndarray:
    """The values that occur, rising. A column may list more: all those of the whole file."""
    return np.unique(codes[~np.isnan(codes)])


def is_continuous(sample: Sample) -> np.ndarray:
    """Which columns hold too many different numbers to be read as categories."""
    columns = zip(sample.schema, sample.X.T, strict=True)
    return np.array(
        [column.kind == "numeric" and len(domain(codes)) > FEW_VALUES for column, codes in columns]
    )


def quantiles(codes: np.ndarray, n_intervals: int) -> np.ndarray:
    """The upper edges of at most `n_intervals` intervals, which hold about equally many rows."""
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(values) <= n_intervals:
        return values
    # Going by a value's middle row keeps a very common one apart from those on either side.
    intervals = (counts.cumsum() - counts / 2) * n_intervals // counts.sum()
    return values[np.diff(intervals, append=n_intervals) > 0]


def branch_per_value(column: int, values: np.ndarray, present: np.ndarray) -> Multiway:
    """A branch for each of a column's values, or if they are many, for those at the node."""
    codes = values if len(values) <= MANY_VALUES else present
    return Multiway(column, tuple((value,) for value in as_values(codes)))


def as_values(codes: np.ndarray) -> list[float | None]:
    """Codes as questions hold them, with None for missing."""
    return [None if math.isnan(code) else code for code in codes.tolist()]
