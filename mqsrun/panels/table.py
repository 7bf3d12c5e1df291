"""A user's table in the form that the cover engine asks about."""

import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import groupby

import numpy as np

from mqsrun import progress
from mqsrun.compiled import kernel
from mqsrun.cover.bits import lowest_bit, pack
from mqsrun.cover.budget import Budget
from mqsrun.cover.scan import CountedPairs
from mqsrun.errors import InputError
from mqsrun.grouping import first_rows, group_rows

MAX_ROWS = 100_000  # distinct ones; every pair of them is compared, 64 pairs at a time

_COST_DIGITS = 9  # of the highest cost
_TILE = 4096  # columns whose sums stay in the processor's first cache
_CELLS_AT_ONCE = 2**22
_STRETCH = 64  # columns that are compared before a count is held against its limit


class ReducedTable:
    """The distinct rows and columns, with whole numbers for costs.

    The engine's columns are indices into `names`, and its rows are indices into `rows`. Columns
    are equivalent if they separate the same rows. Of these, the `n_copies` cheapest are kept, and
    any that the user `named`.
    """

    def __init__(
        self,
        cells: Mapping[str, np.ndarray],
        y: np.ndarray,
        costs: Mapping[str, float],
        named: Collection[str],
        n_copies: int,
    ) -> None:
        groups: dict[tuple[str, bytes], list[str]] = {}
        for name in sorted(cells, key=costs.__getitem__):
            groups.setdefault((cells[name].dtype.str, cells[name].tobytes()), []).append(name)
        self.equivalents = {name: group for group in groups.values() for name in group}
        kept = {*named, *(name for group in groups.values() for name in group[:n_copies])}
        self.names = sorted(filter(kept.__contains__, cells), key=lambda n: cells[n].dtype.str)
        self._unit, whole = _whole_costs([costs[name] for name in self.names])
        # The engine needs costs above 0. So a free column costs it 1, and all of them together
        # cost less than one unit. Of the cheapest panels it then prefers those with few of them.
        self._parts = 1 + np.count_nonzero(whole == 0)
        if int(whole.sum()) * self._parts >= 2**61:
            raise InputError("the costs have too many digits for so many columns; round them")
        self.costs = np.maximum(whole * self._parts, 1)

        columns = [cells[name] for name in self.names]
        keys = (column if column.ndim == 1 else column[:, 0] for column in columns)
        equal_rows = group_rows([y, *keys], len(y))
        firsts = first_rows(equal_rows)
        if len(firsts) > MAX_ROWS:
            raise InputError(
                f"the table has {len(firsts):,} different rows, and the limit for a panel is "
                f"{MAX_ROWS:,}"
            )
        by_class = np.argsort(y[firsts], kind="stable")
        self.rows, self.copies = firsts[by_class], np.bincount(equal_rows)[by_class]
        self.y = y[self.rows]
        self.table = MarkerTable(columns, self.rows)

    def indices(self, names: Collection[str]) -> list[int]:
        index_of = {name: index for index, name in enumerate(self.names)}
        return [index_of[name] for name in names]

    def money(self, cost: int) -> float:
        """A cost of the engine, or a lower bound on one, in the user's units."""
        amount = float(int(cost // self._parts) * self._unit)
        return int(amount) if amount.is_integer() else amount

    def close_pairs(self, most: int, max_pairs: int) -> CountedPairs | None:
        """The pairs that 1 to `most` of the user's columns separate; None if they are too many."""
        weights = np.zeros(len(self.names), dtype=np.int32)
        for index, name in enumerate(self.names):
            if self.equivalents[name][0] == name:  # it counts for all of its group
                weights[index] = len(self.equivalents[name])
        next_class = np.searchsorted(self.y, self.y, side="right")
        found, n_found, step = [], 0, max(1, _CELLS_AT_ONCE // len(self.y))
        for start in range(0, len(self.y), step):
            progress.update(f"Looking for near-duplicates: row {start + 1:,} of {len(self.y):,}")
            counts = self.table.differences(start, next_class[start : start + step], weights, most)
            first, second = np.nonzero((counts > 0) & (counts <= most))
            found.append((start + first, second, counts[first, second]))
            if (n_found := n_found + len(first)) > max_pairs:
                return None
        return CountedPairs(*np.hstack(found))


def _whole_costs(costs: list[float]) -> tuple[Decimal, np.ndarray]:
    """The largest unit that divides all the costs, and the costs in that unit."""
    if not any(costs):
        return Decimal(1), np.zeros(len(costs), dtype=np.int64)
    unit = Decimal(10) ** (math.floor(math.log10(max(costs))) + 1 - _COST_DIGITS)
    if (least := min(filter(None, costs))) < unit:
        raise InputError(f"the costs {least:g} and {max(costs):g} are too far apart")
    whole = np.rint(np.array(costs) / float(unit)).astype(np.int64)
    divisor = int(np.gcd.reduce(whole))
    return unit * divisor, whole // divisor


class MarkerTable:
    """Columns of sets or of ranges, as in `markers`. Those of one form should stand together."""

    def __init__(self, columns: Sequence[np.ndarray], rows: np.ndarray) -> None:
        self.n_columns = len(columns)
        self._columns, self._rows = columns, rows
        self._blocks = [  # rows × columns of one form
            np.array(list(block)).swapaxes(0, 1).take(rows, axis=0)
            for _, block in groupby(columns, key=lambda cells: cells.dtype)
        ]

    def separated_rows(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        cells = self._columns[column][self._rows]
        keys = cells if cells.ndim == 1 else cells.view(np.int64)[:, 0]
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        values, step = cells[firsts, None], max(1, _CELLS_AT_ONCE // len(cells))
        parts = (values[start : start + step] for start in range(0, len(values), step))
        return codes.astype(np.int32), np.vstack([pack(_differ(p, cells[None])) for p in parts])

    def gains(
        self, first: np.ndarray, second: np.ndarray, weights: np.ndarray, budget: Budget
    ) -> np.ndarray:
        weights = weights.astype(np.float32)
        budget.charge(sum(len(first) * block[0].nbytes for block in self._blocks) / 6)
        return np.concatenate(
            [
                (_set_gains if block.ndim == 2 else _range_gains)(block, first, second, weights)
                for block in self._blocks
            ]
        )

    def separates(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.hstack([_differ(block[first], block[second]) for block in self._blocks])

    def differences(
        self, start: int, partners: np.ndarray, weights: np.ndarray, most: int
    ) -> np.ndarray:
        """The weight of the columns that separate row `start + i` from rows `partners[i]` on.

        Counting stops soon after `most`, so most pairs need only the first few columns.
        """
        counts = np.zeros((len(partners), len(self._rows)), dtype=np.int32)
        for block in self._blocks:
            own, weights = np.split(weights, [block.shape[1]])
            add = _add_set_differences if block.ndim == 2 else _add_range_differences
            add(block, start, partners, own, most, counts)
        return counts

    def entropies(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [
                _entropies(_state_counts(block, rows))
                if block.ndim == 2
                else [_entropies(_point_counts(cells)) for cells in block[rows].swapaxes(0, 1)]
                for block in self._blocks
            ]
        )


def _entropies(counts: np.ndarray) -> np.ndarray:
    """Along the last axis. Its last count is of missing cells, and is added to the largest."""
    known = np.sort(counts[..., :-1], axis=-1)
    known[..., -1] += counts[..., -1]
    shares = known / known.sum(axis=-1, keepdims=True)
    return -(shares * np.log2(np.where(known, shares, 1))).sum(axis=-1)


def _point_counts(ranges: np.ndarray) -> np.ndarray:
    """Group ranges that have a point in common, and count each group; the missing come last."""
    is_missing = ranges[:, 0] < 0
    known = ranges[~is_missing]
    counts, point = [0], -1
    for low, high in known[known[:, 1].argsort(kind="stable")].tolist():
        if low > point:
            counts.append(0)
            point = high
        counts[-1] += 1
    return np.array([*counts, is_missing.sum()])


@kernel
def _state_counts(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each column, the rows by their first state; the missing come last."""
    n_states, missing = 8 * cells.itemsize, np.iinfo(cells.dtype).max
    counts = np.zeros((cells.shape[1], n_states + 1), dtype=np.int32)
    for row in rows:
        for column, cell in enumerate(cells[row]):
            counts[column, n_states if cell == missing else lowest_bit(np.uint64(cell))] += 1
    return counts


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    if one.ndim == 2:
        return one & other == 0
    return (one[..., 1] < other[..., 0]) | (other[..., 1] < one[..., 0])


@kernel
def _set_gains(
    cells: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    gains = np.zeros(cells.shape[1], dtype=np.float32)
    for start in range(0, len(gains), _TILE):
        tile = gains[start : start + _TILE]
        for pair in range(len(first)):
            one, other = cells[first[pair], start:], cells[second[pair], start:]
            weight = weights[pair]
            for column in range(len(tile)):
                tile[column] += weight * np.float32(np.uint8(one[column] & other[column] == 0))
    return gains


@kernel
def _range_gains(
    cells: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    gains = np.zeros(cells.shape[1], dtype=np.float32)
    for pair in range(len(first)):
        one, other = cells[first[pair]], cells[second[pair]]
        for column in range(len(gains)):
            differ = (one[column, 1] < other[column, 0]) | (other[column, 1] < one[column, 0])
            gains[column] += weights[pair] * np.float32(differ)
    return gains


@kernel
def _add_set_differences(
    cells: np.ndarray,
    start: int,
    partners: np.ndarray,
    weights: np.ndarray,
    most: int,
    counts: np.ndarray,
) -> None:
    for index in range(len(partners)):
        row = start + index
        for other in range(partners[index], len(cells)):
            count, low = counts[index, other], 0
            while count <= most and low < len(weights):
                high = min(low + most + _STRETCH, len(weights))
                for column in range(np.uint64(low), np.uint64(high)):  # unsigned, to vectorise
                    differ = cells[row, column] & cells[other, column] == 0
                    count = np.int32(count + weights[column] * np.int32(differ))
                low = high
            counts[index, other] = count


@kernel
def _add_range_differences(
    cells: np.ndarray,
    start: int,
    partners: np.ndarray,
    weights: np.ndarray,
    most: int,
    counts: np.ndarray,
) -> None:
    for index in range(len(partners)):
        for row in range(partners[index], len(cells)):
            one, other = cells[start + index], cells[row]
            for column in range(len(weights)):
                if counts[index, row] > most:
                    break
                if one[column, 1] < other[column, 0] or other[column, 1] < one[column, 0]:
                    counts[index, row] += weights[column]
