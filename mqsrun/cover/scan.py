"""Finding the pairs of rows that a set of columns does not separate often enough.

Here a column may have many values, and missing ones. A row is compared with 64 others at once.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from mqsrun.compiled import in_place_kernel
from mqsrun.cover.bits import ONE, ZERO, Words, count_bits, lowest_bit, pack
from mqsrun.cover.budget import Budget

_CACHED_COLUMNS = 256


class Table(Protocol):
    """A pair of rows is `first[i]` and `second[i]`."""

    n_columns: int

    def separated_rows(self, column: int) -> tuple[np.ndarray, Words]:
        """Each row's code in the column, and for each code the bits of the rows that differ."""

    def separates(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Pairs × columns, true where the column separates the pair."""

    def gains(
        self, first: np.ndarray, second: np.ndarray, weights: np.ndarray, budget: Budget
    ) -> np.ndarray:
        """For each column, the total weight of the pairs that it separates."""

    def entropies(self, rows: np.ndarray) -> np.ndarray:
        """For each column, the entropy in bits of some labels that differ for separated rows."""


class Scan(NamedTuple):
    """Pairs of rows of different class. A pair is unmet if it is separated too seldom."""

    first: np.ndarray  # in rising order
    second: np.ndarray
    is_unmet: np.ndarray
    is_complete: bool  # if not, the pairs are an even sample
    n_unmet: int  # among all pairs, with each row counted as often as it has copies


class CountedPairs(NamedTuple):
    """Pairs of rows, with `first` in rising order, and a number of separations for each."""

    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray

    def where(self, selection: np.ndarray) -> "CountedPairs":
        return CountedPairs(*(part[selection] for part in self))


NO_PAIRS = CountedPairs(*np.empty((3, 0), dtype=np.int64))


class Scanner:
    """The pairs of a table whose rows are sorted by their class `y`.

    Each pair must be separated `redundancy` times. A row stands for `copies` equal rows.
    """

    def __init__(
        self, table: Table, y: np.ndarray, budget: Budget, redundancy: int, copies: np.ndarray
    ) -> None:
        self.table, self.y, self.budget = table, y, budget
        self.redundancy, self.copies = redundancy, copies
        digits = np.arange(int(self.copies.max()).bit_length())
        self._copy_digits = pack((self.copies >> digits[:, None]) & 1 == 1)
        self._next_class = np.searchsorted(y, y, side="right")
        self._separated_rows = lru_cache(_CACHED_COLUMNS)(table.separated_rows)
        self._stacked = lru_cache(1)(self._stack)
        self.lowered = NO_PAIRS
        self.lower_demands(*NO_PAIRS)

    def lower_demands(self, first: np.ndarray, second: np.ndarray, demands: np.ndarray) -> None:
        """Ask less than the redundancy of these pairs too. A demand of 0 waives a pair."""
        joined = CountedPairs(*np.hstack([self.lowered, (first, second, demands)]))
        self.lowered = joined.where(joined.first.argsort(kind="stable"))
        first, second, demands = self.lowered
        starts = np.searchsorted(first, np.arange(len(self.y) + 1))
        # A pair starts with the separations that it does not need, and a spare if it needs none.
        head_starts = self.redundancy - demands + (demands == 0)
        self._head_starts = starts, second, head_starts

    def scan(self, columns: Sequence[int], limit: int, *, critical: bool = False) -> Scan:
        """Up to `limit` unmet pairs; with `critical`, also those with no separation to spare."""
        codes, bits = self._stacked(tuple(columns))
        n_levels = self.redundancy + critical
        pairs = np.empty((3, 2 * max(1, limit // 2)), dtype=np.int64)
        n_listed, stride, n_unmet = _scan(
            codes,
            bits,
            self._next_class,
            *self._head_starts,
            self.copies,
            self._copy_digits,
            self.redundancy,
            np.empty((n_levels, bits.shape[1]), dtype=np.uint64),
            pairs,
        )
        per_row = (len(columns) + 2) * max(1, n_levels - 1) * (2.5 + 0.4 * bits.shape[1])
        self.budget.charge(30_000 + len(self.y) * per_row + 9 * n_listed + bits.size)
        first, second, is_unmet = pairs[:, :n_listed]
        return Scan(first, second, is_unmet == 1, stride == 1, n_unmet)

    def count_unmet(self, columns: Sequence[int]) -> int:
        return self.scan(columns, 0).n_unmet

    def separated(
        self, columns: Sequence[int], first: np.ndarray, second: np.ndarray
    ) -> np.ndarray:
        """Columns × pairs, true where the column separates the pair."""
        self.budget.charge(10_000 + len(columns) * len(first))
        separated = np.empty((len(columns), len(first)), dtype=bool)
        _look_up(*self._stacked(tuple(columns)), first, second, separated)
        return separated

    def _stack(self, columns: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The columns' bits in one array, and columns × rows of indices into it."""
        parts = [self._separated_rows(column) for column in columns]
        bits = [self._copy_digits[:0], *(bits for _, bits in parts)]
        starts = np.array([*accumulate(map(len, bits))][:-1], dtype=np.int32)
        codes = np.array([codes for codes, _ in parts], dtype=np.int32).reshape(-1, len(self.y))
        return codes + starts[:, None], np.concatenate(bits)


@in_place_kernel
def _scan(
    codes: np.ndarray,
    bits: Words,
    next_class: np.ndarray,
    lowered_starts: np.ndarray,
    lowered_rows: np.ndarray,
    head_starts: np.ndarray,
    copies: np.ndarray,
    copy_digits: Words,
    redundancy: int,
    levels: Words,
    pairs: np.ndarray,
) -> tuple[int, int, int]:
    """List every `stride`-th pair that is not in the last level. Return how many, the stride, and
    the unmet count. Level i has a bit for each later row that is separated more than i times.
    """
    n_rows, (n_levels, n_words), limit = len(copies), levels.shape, pairs.shape[1]
    n_listed = n_unmet = to_skip = 0
    stride, once, twice = 1, levels[0], levels[min(1, n_levels - 1)]
    for row in range(n_rows):
        if next_class[row] == n_rows:
            break
        start = next_class[row] >> 6
        words = range(np.uint64(start), np.uint64(n_words))  # unsigned, so that loops vectorise
        for level in range(n_levels):
            for word in words:
                levels[level, word] = ZERO
            # The bits before the next class and after the last row stand for no pair.
            levels[level, start] |= (ONE << np.uint64(next_class[row] & 63)) - ONE
            levels[level, n_words - 1] |= ~ONE << np.uint64((n_rows - 1) & 63)
        for index in range(lowered_starts[row], lowered_starts[row + 1]):
            other = lowered_rows[index]
            for level in range(min(head_starts[index], n_levels)):
                levels[level, other >> 6] |= ONE << np.uint64(other & 63)
        for column in range(len(codes)):
            separated = bits[codes[column, row]]
            for level in range(n_levels - 1, 1, -1):
                for word in words:
                    levels[level, word] |= levels[level - 1, word] & separated[word]
            if n_levels == 1:
                for word in words:
                    once[word] |= separated[word]
            else:
                for word in words:
                    twice[word] |= once[word] & separated[word]
                    once[word] |= separated[word]

        for block in range(start, n_words):
            wanted, unmet = ~levels[n_levels - 1, block], ~levels[redundancy - 1, block]
            if not wanted:
                continue
            for digit in range(len(copy_digits)):
                n_unmet += copies[row] * count_bits(unmet & copy_digits[digit, block]) << digit
            while to_skip < count_bits(wanted):
                for _ in range(to_skip):
                    wanted &= wanted - ONE
                bit = lowest_bit(wanted)
                wanted &= wanted - ONE
                if n_listed == limit:  # keep every second pair, and list half as many from now on
                    n_listed, stride = limit // 2, 2 * stride
                    for index in range(n_listed):
                        for part in range(3):
                            pairs[part, index] = pairs[part, 2 * index]
                pairs[0, n_listed], pairs[1, n_listed] = row, 64 * block + bit
                pairs[2, n_listed] = (unmet >> np.uint64(bit)) & ONE
                n_listed += 1
                to_skip = stride - 1
            to_skip -= count_bits(wanted)
    return n_listed, stride, n_unmet


@in_place_kernel
def _look_up(
    codes: np.ndarray, bits: Words, first: np.ndarray, second: np.ndarray, separated: np.ndarray
) -> None:
    for column in range(len(codes)):
        for pair in range(len(first)):
            word = bits[codes[column, first[pair]], second[pair] >> 6]
            separated[column, pair] = (word >> np.uint64(second[pair] & 63)) & ONE
