"""A user's table in the form that the cover engine asks about."""

import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import groupby

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.cover.bits import lowest_bit, pack
from mqsrun.cover.budget import Budget
from mqsrun.errors import InputError
from mqsrun.grouping import first_rows, group_rows

MAX_ROWS = 100_000  # distinct ones; every pair of them is compared, 64 pairs at a time

_COST_DIGITS = 9  # of the highest cost
_TILE = 4096  # columns whose sums stay in the processor's first cache
_CELLS_AT_ONCE = 2**22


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
        self.cost_unit, self.costs = _whole_costs([costs[name] for name in self.names])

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


def _whole_costs(costs: list[float]) -> tuple[Decimal, np.ndarray]:
    """The largest unit that divides all the costs, and the costs in that unit."""
    unit = Decimal(10) ** (math.floor(math.log10(max(costs))) + 1 - _COST_DIGITS)
    if min(costs) < unit:
        raise InputError(f"the costs {min(costs):g} and {max(costs):g} are too far apart")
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
