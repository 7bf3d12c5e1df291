"""Every query of a table, without listing them: by families, and a greedy cover from those."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.compiled import in_place_kernel
from mqsrun.errors import InputError
from mqsrun.grouping import group_rows
from mqsrun.trees.questions import AtMost, Equals, Query
from mqsrun.trees.sample import Sample

# A cover may have this many queries, or as many as keep rows × queries under the second limit.
_QUERIES_ALWAYS_ALLOWED, _MAX_ANSWERS = 1000, 2**28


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


def greedy_ranks(sample: Sample, families: list[Family]) -> list[list[int]]:
    """For each family the queries taken from it, each for separating the most pairs left."""
    most = max(_QUERIES_ALWAYS_ALLOWED, _MAX_ANSWERS // len(sample))
    ranks = [family.ranks(sample.X).astype(np.int32) for family in families]
    orders = [np.argsort(rank, kind="stable").astype(np.int32) for rank in ranks]
    # A group is the rows that have answered alike so far; a cell is its rows of one class.
    groups, cells = np.zeros(len(sample), dtype=np.int64), pd.factorize(sample.y)[0]
    equal_rows = group_rows(ranks, len(sample))
    inseparable = _mixed_pairs(equal_rows, group_rows([equal_rows, cells], len(sample)))
    separable = _mixed_pairs(groups, cells) - inseparable
    taken: list[list[int]] = [[] for _ in families]
    n_yes = np.zeros((2, len(sample)), dtype=np.int32)
    while separable:
        progress.update(f"Choosing the candidate queries: {separable:,} pairs of rows are left")
        # For each row, the number of rows in its group that have another class.
        opponents = np.bincount(groups)[groups] - np.bincount(cells)[cells]
        orders = [order[opponents[order] > 0] for order in orders]
        offers = [
            _best_query(order, rank, family.at_most, groups, cells, opponents, n_yes.copy())
            for family, rank, order in zip(families, ranks, orders, strict=True)
        ]
        index = max(range(len(families)), key=lambda index: offers[index][0])
        gain, rank = offers[index]
        if sum(map(len, taken)) + separable / gain > most:  # later gains are no greater
            raise InputError(
                f"telling the classes apart takes more than {most:,} queries, the limit for this"
                f" many rows: drop or round columns of very many values, such as"
                f" {sample.schema[families[index].column].name!r}"
            )
        taken[index].append(rank)
        separable -= gain
        yes = ranks[index] <= rank if families[index].at_most else ranks[index] == rank
        groups, cells = pd.factorize(2 * groups + yes)[0], pd.factorize(2 * cells + yes)[0]
    return taken


def _mixed_pairs(groups: np.ndarray, cells: np.ndarray) -> int:
    return int((np.bincount(groups) ** 2).sum() - (np.bincount(cells) ** 2).sum()) // 2


@in_place_kernel
def _best_query(
    order: np.ndarray,
    ranks: np.ndarray,
    at_most: bool,
    groups: np.ndarray,
    cells: np.ndarray,
    opponents: np.ndarray,
    n_yes: np.ndarray,
) -> tuple[int, int]:
    """The most pairs that a query separates, and its rank. Rows turn to yes in rising order."""
    yes_in_group, yes_in_cell = n_yes[0], n_yes[1]
    most = best = gain = start = 0
    for index in range(len(order)):
        row = order[index]
        gain += opponents[row] - 2 * (yes_in_group[groups[row]] - yes_in_cell[cells[row]])
        yes_in_group[groups[row]] += 1
        yes_in_cell[cells[row]] += 1
        if index + 1 < len(order) and ranks[order[index + 1]] == ranks[row]:
            continue
        if gain > most:
            most, best = gain, ranks[row]
        if not at_most:
            for done in range(start, index + 1):
                yes_in_group[groups[order[done]]] = yes_in_cell[cells[order[done]]] = 0
            gain, start = 0, index + 1
    return most, best
