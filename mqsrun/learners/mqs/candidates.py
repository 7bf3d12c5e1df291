"""The yes-or-no queries that a table offers, their answers, and a greedy cover from all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.compiled import in_place_kernel
from mqsrun.errors import InputError
from mqsrun.grouping import group_rows
from mqsrun.learners.tables import FEW_VALUES
from mqsrun.trees.questions import YES, AtMost, Equals, Query
from mqsrun.trees.sample import Sample

# never: equality only. auto: thresholds instead, on numbers. continuous: the same, but a number of
# few values is taken for a code. always: as continuous, with both forms on such codes and on ranks.
Thresholds = Literal["never", "auto", "continuous", "always"]

MAX_CANDIDATES = 2048
_MAX_ANSWERS = 2**27  # rows × candidates
_SMALL_FAMILY = 16  # never thinned
# A cover may have this many queries, or as many as keep rows × queries under the second limit.
_QUERIES_ALWAYS_ALLOWED, _MAX_COVER_ANSWERS = 1000, 2**28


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


def query_families(sample: Sample, thresholds: Thresholds) -> list[Family]:
    families = []
    for index, column in enumerate(sample.schema if len(sample) else ()):
        equality = Family.of(sample, index, at_most=False)
        is_code = thresholds != "auto" and np.isfinite(equality.values).sum() <= FEW_VALUES
        only_thresholds = equality.numeric and not is_code and thresholds != "never"
        if not only_thresholds:
            families.append(equality)
        if only_thresholds or (thresholds == "always" and column.kind != "nominal"):
            families.append(replace(equality, at_most=True))
    return families


def families_outside(
    queries: Sequence[Query], sample: Sample, families: list[Family]
) -> list[Family]:
    """The families of those `queries` whose form is not among `families`."""
    offered = {(family.column, family.at_most) for family in families}
    used = {(query.column, isinstance(query, AtMost)) for query in queries}
    return [Family.of(sample, column, at_most) for column, at_most in sorted(used - offered)]


def candidate_queries(sample: Sample, thresholds: Thresholds) -> list[Query]:
    """Queries enough to separate any two rows of different class that differ at all.

    Past the cap a large family keeps what a greedy cover takes from it, and an even share of the
    cap: thresholds at quantiles, or the most frequent values.
    """
    families = query_families(sample, thresholds)
    if (share := capped_share(sample, families)) is None:
        return all_queries(families)
    queries = []
    for family, needed in zip(families, greedy_ranks(sample, families), strict=True):
        counts = np.bincount(family.ranks(sample.X))
        if len(family) <= max(share, _SMALL_FAMILY):
            spread = np.arange(len(family))
        elif family.at_most:
            quantiles = len(sample) * np.arange(1, share + 1) // (share + 1)
            spread = np.searchsorted(counts.cumsum()[:-2], quantiles)
        else:
            spread = np.argsort(-counts, kind="stable")[:share]
        queries += [family.query(rank) for rank in sorted({*needed, *spread.tolist()})]
    return list(dict.fromkeys(queries))


def capped_share(sample: Sample, families: list[Family]) -> int | None:
    """How many candidates each large family may offer; None if there is room for all."""
    room = min(MAX_CANDIDATES, _MAX_ANSWERS // max(1, len(sample)))
    large = [len(family) for family in families if len(family) > _SMALL_FAMILY]
    total = sum(map(len, families))
    if total <= room or not large:
        return None
    share = max(room - (total - sum(large)), room // 2) // len(large)
    return share if share < max(large) else None


def all_queries(families: list[Family]) -> list[Query]:
    queries = (family.query(rank) for family in families for rank in range(len(family)))
    return list(dict.fromkeys(queries))  # both families of a column ask whether it is missing


def answers(queries: Sequence[Query], X: np.ndarray) -> np.ndarray:
    """Rows × queries, true where the answer is yes. Each column is contiguous."""
    table = np.empty((len(X), len(queries)), dtype=bool, order="F")
    X = np.asfortranarray(X)
    for index, query in enumerate(queries):
        table[:, index] = query.branch(X[:, query.column]) == YES
    return table


def greedy_queries(rows: Sample, families: list[Family]) -> list[Query]:
    """The textbook greedy cover: each query is taken for separating the most pairs left."""
    taken = zip(families, greedy_ranks(rows, families), strict=True)
    return [family.query(rank) for family, ranks in taken for rank in sorted(ranks)]


def greedy_ranks(sample: Sample, families: list[Family]) -> list[list[int]]:
    """For each family the queries taken from it, each for separating the most pairs left."""
    most = max(_QUERIES_ALWAYS_ALLOWED, _MAX_COVER_ANSWERS // len(sample))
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
