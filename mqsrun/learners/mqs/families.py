"""Every query of a table, without listing them: by families, and as columns for a local search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mqsrun import progress
from mqsrun.cover.bits import pack
from mqsrun.cover.budget import Budget
from mqsrun.cover.scan import Scanner
from mqsrun.cover.weighting import WeightingSearch
from mqsrun.trees.questions import AtMost, Equals, Query
from mqsrun.trees.sample import Sample

_MAX_ROWS = 50_000  # one move of the search compares every two rows
_WEIGHT_STEP = 1  # high, as neighbouring thresholds are nearly alike and make deep local minima


@dataclass(frozen=True, eq=False)
class Family:
    """All the queries of one form on one column.

    Query k asks for the k-th value or, with `at_most`, for that or a lower one.
    """

    column: int
    values: np.ndarray  # those that occur, rising; NaN, for missing, is the lowest
    at_most: bool
    numeric: bool

    @classmethod
    def of(cls, sample: Sample, column: int, at_most: bool) -> Self:
        numeric = sample.schema[column].kind == "numeric"
        values = np.unique(sample.X[:, column])  # NaN sorts last
        return cls(column, np.roll(values, 1) if np.isnan(values[-1]) else values, at_most, numeric)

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


class QueryTable:
    """A family has a column for each of its values. The last threshold separates nothing."""

    def __init__(self, families: list[Family], X: np.ndarray) -> None:
        self._families = families
        self._starts = np.cumsum([0, *(len(family.values) for family in families)])
        self.n_columns = int(self._starts[-1])
        # Rows × families: the column of the row's own value.
        self._own = np.column_stack([family.ranks(X) for family in families]) + self._starts[:-1]
        self._is_threshold = np.repeat([f.at_most for f in families], np.diff(self._starts))

    def query(self, column: int) -> Query:
        index = self._family_of(column)
        return self._families[index].query(column - self._starts[index])

    def column(self, query: Query) -> int:
        """The column of one of the families' queries."""
        for family, start in zip(self._families, self._starts.tolist(), strict=False):
            if family.column == query.column and (rank := family.rank_of(query)) is not None:
                return start + rank
        raise KeyError(query)

    def separated_rows(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        index = self._family_of(column)
        own = self._own[:, index]
        is_yes = own <= column if self._is_threshold[column] else own == column
        return is_yes.astype(np.int32), pack(np.array([is_yes, ~is_yes]))

    def gains(
        self, first: np.ndarray, second: np.ndarray, weights: np.ndarray, budget: Budget
    ) -> np.ndarray:
        """A pair is separated by the thresholds between its values, and by equality with either."""
        one, other = self._own[first], self._own[second]
        weights = ((one != other) * weights[:, None]).ravel()
        at_low = np.bincount(np.minimum(one, other).ravel(), weights, self.n_columns)
        at_high = np.bincount(np.maximum(one, other).ravel(), weights, self.n_columns)
        budget.charge(20_000 + 10 * one.size + 5 * self.n_columns)
        return np.where(self._is_threshold, np.cumsum(at_low - at_high), at_low + at_high)

    def _family_of(self, column: int) -> int:
        return int(np.searchsorted(self._starts, column, side="right")) - 1


def search_all_queries(
    queries: tuple[Query, ...], bound: int, rows: Sample, families: list[Family], budget: Budget
) -> tuple[Query, ...]:
    """Look for fewer queries than these, which cover the distinct `rows`, down to `bound`."""
    if len(rows) > _MAX_ROWS:
        return queries
    rows = rows.take(np.argsort(rows.y, kind="stable"))
    table = QueryTable(families, rows.X)
    start, costs = list(map(table.column, queries)), np.ones(table.n_columns, dtype=int)
    search = WeightingSearch(Scanner(table, rows.y, budget), start, costs, weight_step=_WEIGHT_STEP)
    while len(queries) > bound:
        progress.update(f"Searching for fewer than {len(queries):,} queries")
        if (found := search.find_cheaper(len(queries))) is None:
            break
        queries = tuple(map(table.query, sorted(found)))
    return queries
