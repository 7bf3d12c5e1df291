"""A user's table in the form that the cover engine asks about."""

import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, groupby

import numpy as np

from mqsrun import progress
from mqsrun.compiled import in_place_kernel, inlined
from mqsrun.cover.bits import lowest_bit, pack
from mqsrun.cover.budget import Budget
from mqsrun.cover.scan import NO_PAIRS, CountedPairs
from mqsrun.errors import InputError
from mqsrun.grouping import first_rows, group_rows
from mqsrun.panels.encoding import differ
from mqsrun.phrases import grouped

MAX_ROWS = 100_000  # distinct ones; every pair of them is compared, 64 pairs at a time

_COST_DIGITS = 9  # of the highest cost
_TILE = 4096  # columns whose sums stay in the processor's first cache
_CELLS_AT_ONCE = 2**22
_STRETCH = 64  # columns that are compared before a count is held against its limit

NamePairs = tuple[tuple[str, str], ...]


class StateTable:
    """Columns of sets or of ranges, as in `encoding`. Those of one form should stand together."""

    def __init__(self, columns: Sequence[np.ndarray], rows: np.ndarray) -> None:
        self.n_columns = len(columns)
        self._columns, self.rows = columns, rows
        self._blocks = [  # rows × columns of one form
            np.array(list(block)).swapaxes(0, 1).take(rows, axis=0)
            for _, block in groupby(columns, key=lambda cells: cells.dtype)
        ]
        self._starts = [0, *accumulate(block.shape[1] for block in self._blocks[:-1])]

    def separated_rows(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        cells = self._columns[column][self.rows]
        keys = cells if cells.ndim == 1 else cells.view(np.int64)[:, 0]
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        values, step = cells[firsts, None], max(1, _CELLS_AT_ONCE // len(cells))
        parts = (values[start : start + step] for start in range(0, len(values), step))
        return codes.astype(np.int32), np.vstack([pack(differ(p, cells[None])) for p in parts])

    def gains(
        self, first: np.ndarray, second: np.ndarray, weights: np.ndarray, budget: Budget
    ) -> np.ndarray:
        budget.charge(sum(len(first) * block[0].nbytes for block in self._blocks) / 6)
        gains = np.zeros(self.n_columns, np.float32)
        for block, low in zip(self._blocks, self._starts, strict=True):
            own = gains[low : low + block.shape[1]]
            _add_gains(block, first, second, weights.astype(np.float32), own)
        return gains

    def separates(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.hstack([differ(block[first], block[second]) for block in self._blocks])

    def entropies(self, rows: np.ndarray) -> np.ndarray:
        found = []
        for block in self._blocks:
            if block.ndim == 2:
                counts = np.zeros((block.shape[1], 8 * block.itemsize + 1), np.int32)
                _count_states(block, rows, ~block.dtype.type(0), counts)
                found += _entropies(counts).tolist()
            else:
                found += [_entropies(_point_counts(cells)) for cells in block[rows].swapaxes(0, 1)]
        return np.array(found)


class ReducedTable(StateTable):
    """The distinct rows and columns, with whole numbers for costs.

    The engine's columns are indices into `names`, and its rows are indices into `rows`. Columns
    are equivalent if they separate the same rows. Of these, the `n_copies` cheapest are kept, and
    any that the user `named`. A column costs 1 unless it is in `costs`.
    """

    def __init__(
        self,
        cells: Mapping[str, np.ndarray],
        y: np.ndarray,
        class_names: Sequence[str],
        costs: Mapping[str, float],
        named: Collection[str],
        n_copies: int,
    ) -> None:
        by_cost = sorted(cells, key=lambda name: costs.get(name, 1))
        groups = grouped(((cells[n].dtype, cells[n].tobytes()), n) for n in by_cost).values()
        self.equivalents = {name: group for group in groups for name in group}
        kept = {*named, *(name for group in groups for name in group[:n_copies])}
        self.names = sorted(filter(kept.__contains__, cells), key=lambda n: cells[n].dtype.str)
        self._unit, whole = _whole_costs([costs.get(name, 1) for name in self.names])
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
        super().__init__(columns, firsts[by_class])
        self.y, self.copies = y[self.rows], np.bincount(equal_rows)[by_class]
        self._class_names = class_names

    def indices(self, names: Collection[str]) -> list[int]:
        index_of = {name: index for index, name in enumerate(self.names)}
        return [index_of[name] for name in names]

    def money(self, cost: int) -> float:
        """A cost of the engine, or a lower bound on one, in the user's units."""
        amount = float(int(cost // self._parts) * self._unit)
        return int(amount) if amount.is_integer() else amount

    def close_pairs(self, most: int, max_pairs: int) -> CountedPairs | None:
        """The pairs that 1 to `most` of the user's columns separate; None if they are too many."""
        if not most:
            return NO_PAIRS
        groups = ((name, self.equivalents[name]) for name in self.names)
        # The first column of a group counts for all of it.
        weights = np.array([len(group) * (group[0] == name) for name, group in groups], np.int32)
        next_class = np.searchsorted(self.y, self.y, side="right")
        found, n_found, step = [], 0, max(1, _CELLS_AT_ONCE // len(self.y))
        for start in range(0, len(self.y), step):
            progress.update(f"Looking for near-duplicates: row {start + 1:,} of {len(self.y):,}")
            partners = next_class[start : start + step]
            counts = np.zeros((len(partners), len(self.y)), np.int32)
            for block, low in zip(self._blocks, self._starts, strict=True):
                own = weights[low : low + block.shape[1]]
                _add_differences(block, start, partners, own, most, counts)
            first, second = np.nonzero((counts > 0) & (counts <= most))
            found.append((start + first, second, counts[first, second]))
            if (n_found := n_found + len(first)) > max_pairs:
                return None
        return CountedPairs(*np.hstack(found))

    def named(self, first: np.ndarray, second: np.ndarray) -> NamePairs:
        """The classes of these pairs of rows, and each pair of classes once."""
        return self.closest_first(CountedPairs(first, second, np.zeros_like(first)))[0]

    def closest_first(self, pairs: CountedPairs) -> tuple[NamePairs, tuple[int, ...]]:
        """Likewise, with the count of the closest two rows of each pair of classes."""
        one, other, names = self.y[pairs.first], self.y[pairs.second], self._class_names
        order = np.lexsort((other, one, pairs.counts))
        kept = order[np.sort(first_rows((one * len(names) + other)[order]))]
        classes = zip(one[kept].tolist(), other[kept].tolist(), strict=True)
        return tuple((names[a], names[b]) for a, b in classes), tuple(pairs.counts[kept].tolist())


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


@in_place_kernel
def _count_states(cells: np.ndarray, rows: np.ndarray, missing: int, counts: np.ndarray) -> None:
    """For each column, the rows by their first state; the missing come last."""
    for row in rows:
        for column, cell in enumerate(cells[row]):
            counts[column, -1 if cell == missing else lowest_bit(np.uint64(cell))] += 1


@inlined
def _differ_at(one: np.ndarray, other: np.ndarray, column: int) -> bool:
    """`differ` for one column of two rows. numba compiles only the branch for their form."""
    if one.ndim == 1:
        return one[column] & other[column] == 0
    return (one[column, 1] < other[column, 0]) | (other[column, 1] < one[column, 0])


@in_place_kernel
def _add_gains(
    cells: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray, gains: np.ndarray
) -> None:
    for start in range(0, len(gains), _TILE):
        tile = gains[start : start + _TILE]
        for pair in range(len(first)):
            one, other = cells[first[pair], start:], cells[second[pair], start:]
            weight = weights[pair]
            for column in range(len(tile)):
                tile[column] += weight * np.float32(np.uint8(_differ_at(one, other, column)))


@in_place_kernel
def _add_differences(
    cells: np.ndarray,
    start: int,
    partners: np.ndarray,
    weights: np.ndarray,
    most: int,
    counts: np.ndarray,
) -> None:
    """The weight of the columns that separate row `start + i` from the rows `partners[i]` on.

    Counting stops soon after `most`, so most pairs need only the first few columns.
    """
    for index in range(len(partners)):
        for row in range(partners[index], len(cells)):
            one, other, count, low = cells[start + index], cells[row], counts[index, row], 0
            while count <= most and low < len(weights):
                high = min(low + most + _STRETCH, len(weights))
                for column in range(np.uint64(low), np.uint64(high)):  # unsigned, to vectorise
                    differs = np.int32(_differ_at(one, other, column))
                    count = np.int32(count + weights[column] * differs)
                low = high
            counts[index, row] = count
