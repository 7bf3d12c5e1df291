"""All the queries of one form on one column, without listing them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mqsrun.trees.questions import AtMost, Equals, Query
from mqsrun.trees.sample import Sample


@dataclass(frozen=True, eq=False)
class Family:
    """Query k asks for the k-th value or, with `at_most`, for that or a lower one."""

    column: int
    values: np.ndarray  # those that occur, rising; NaN, for missing, is the lowest
    at_most: bool
    numeric: bool

    @classmethod
    def of(cls, sample: Sample, column: int, at_most: bool) -> Self:
        numeric = sample.schema[column].kind == "numeric"
        return cls(column, _sorted_values(sample.X[:, column]), at_most, numeric)

    def __len__(self) -> int:
        return len(self.values) - self.at_most

    def query(self, rank: int) -> Query:
        value = float(self.values[rank])
        if np.isnan(value):
            return Equals(self.column, None)
        if not self.at_most:
            return Equals(self.column, value)
        if self.numeric:
            return AtMost(self.column, short_number(value, float(self.values[rank + 1])))
        return AtMost(self.column, value)

    def rank_of(self, query: Query) -> int | None:
        """The inverse of `query`; None for a query of the other form."""
        if query.value is None:
            return 0
        if self.at_most != isinstance(query, AtMost):
            return None
        return int(np.count_nonzero(~(self.values > query.value))) - 1

    def ranks(self, X: np.ndarray) -> np.ndarray:
        """Each row's index in `values`."""
        codes, gaps = X[:, self.column], int(np.isnan(self.values[0]))
        return np.where(np.isnan(codes), 0, gaps + np.searchsorted(self.values[gaps:], codes))

    def on(self, X: np.ndarray) -> Self:
        """The same form of query on other rows."""
        return replace(self, values=_sorted_values(X[:, self.column]))


def short_number(low: float, high: float) -> float:
    """The number of fewest digits in the middle half of the gap; always `low <= it < high`."""
    middle, leeway = low / 2 + high / 2, high / 4 - low / 4
    if abs(middle) <= leeway and low <= 0 < high:
        return 0.0
    for digits in range(17):
        number = float(f"{middle:.{digits}e}")
        if abs(number - middle) <= leeway and low <= number < high:
            return number
    return low  # no floating-point number lies between them


def _sorted_values(codes: np.ndarray) -> np.ndarray:
    """The values in a column, rising, with missing first."""
    values = np.unique(codes)
    return np.roll(values, 1) if np.isnan(values[-1]) else values
