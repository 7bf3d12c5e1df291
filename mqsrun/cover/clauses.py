"""Clauses, and finding those that a set of columns misses in a table of yes-or-no answers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.cover.bits import ZERO, count_bits, pack, sizes, transpose
from mqsrun.cover.budget import Budget

_PAIRS_PER_CALL = 500_000  # so all pairs of up to 1,000 rows are seen, and a large table is linear
_MIN_NEIGHBOURS = 8
_PAIRS_PER_CLAUSE = 8  # many pairs give a clause that another implies, so more are collected
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Clauses:
    """Sets of columns, shortest first. Every cover hits each of them.

    So the smallest set that hits these clauses gives a lower bound, however few they are.
    """

    def __init__(self, words: np.ndarray, n_columns: int) -> None:
        self.words = words  # clauses × words of columns
        self.n_columns = n_columns

    def __len__(self) -> int:
        return len(self.words)

    def plus(self, more: "Clauses") -> "Clauses":
        words = np.concatenate([self.words, more.words])
        return Clauses(words[np.argsort(sizes(words), kind="stable")], self.n_columns)

    @cached_property
    def hits(self) -> np.ndarray:
        """Columns × words of the clauses that each one hits."""
        return transpose(self.words, self.n_columns)

    @cached_property
    def all_bits(self) -> np.ndarray:
        """The words with a bit for each clause."""
        return pack(np.ones(len(self), dtype=bool))

    @property
    def shortest(self) -> int:
        return int(sizes(self.words[:1]).sum())

    @property
    def steps(self) -> int:
        """The work of setting these clauses up for a search."""
        return 30_000 + 20 * self.words.size


class Pairs:
    """The pairs of a table, which are never all built."""

    def __init__(self, splits: np.ndarray, y: np.ndarray, budget: Budget) -> None:
        """`splits` holds, for each column, a bit for each row that answers yes."""
        rows = transpose(splits, len(y))
        # Sorting puts similar rows side by side, and similar rows give short clauses.
        order = np.lexsort(rows.T) if rows.size else np.arange(len(y))
        self._rows, self._y = rows[order], y[order].astype(np.int64)
        self._budget = budget
        self.n_columns = len(splits)

    def unseparated(self, columns: Sequence[int], limit: int) -> Clauses:
        """Up to `limit` short clauses that `columns` miss. There are none only for a cover."""
        chosen = np.zeros(self.n_columns, dtype=bool)
        chosen[list(columns)] = True
        previous, previous_other = _link_groups(self._rows, self._y, pack(chosen))
        candidates, n_pairs = _shortest_clauses(
            self._rows, self._y, previous, previous_other, limit * _PAIRS_PER_CLAUSE
        )
        clauses, n_comparisons = _without_implied(candidates, limit)
        n_rows, n_words = self._rows.shape
        self._budget.charge((n_words + 3) * (4 * n_rows + n_pairs + n_comparisons // 2) + 15_000)
        return Clauses(clauses, self.n_columns)


@kernel
def _shortest_clauses(
    rows: np.ndarray, y: np.ndarray, previous: np.ndarray, previous_other: np.ndarray, limit: int
) -> tuple[np.ndarray, int]:
    """The `limit` shortest clauses of linked rows, shortest first, and the pairs looked at."""
    n_rows, n_words = rows.shape
    n_neighbours = max(_MIN_NEIGHBOURS, 2 * _PAIRS_PER_CALL // max(1, n_rows))
    # A bucket queue: for each length, a linked list of slots. A slot holds a pair of rows.
    longest = 64 * n_words
    head, next_slot = np.full(longest + 1, -1), np.full(limit + 1, -1)
    first, second = np.full(limit + 1, 0), np.full(limit + 1, 0)
    n_kept = free_slot = n_pairs = 0
    for row in range(n_rows):
        other = previous_other[row]
        for _ in range(n_neighbours):
            if other < 0:
                break
            n_pairs += 1
            length = 0
            for word in range(n_words):
                length += count_bits(rows[row, word] ^ rows[other, word])
            if n_kept < limit or length < longest:
                first[free_slot], second[free_slot] = row, other
                next_slot[free_slot] = head[length]
                head[length] = free_slot
                if n_kept < limit:
                    n_kept += 1
                    free_slot = n_kept
                else:  # the queue is full, so the longest pair gives up its slot
                    while head[longest] < 0:
                        longest -= 1
                    free_slot = head[longest]
                    head[longest] = next_slot[free_slot]
            other = previous[other]
            if other >= 0 and y[other] == y[row]:
                other = previous_other[other]

    clauses, n_clauses = np.empty((n_kept, n_words), dtype=np.uint64), 0
    for slot in head:
        while slot >= 0:
            for word in range(n_words):
                clauses[n_clauses, word] = rows[first[slot], word] ^ rows[second[slot], word]
            n_clauses += 1
            slot = next_slot[slot]
    return clauses, n_pairs


@kernel
def _without_implied(clauses: np.ndarray, limit: int) -> tuple[np.ndarray, int]:
    """The first `limit` clauses that contain no earlier one, and the comparisons made."""
    n_kept = n_comparisons = 0
    for clause in range(len(clauses)):
        if n_kept == limit:
            break
        for earlier in range(n_kept):
            n_comparisons += 1
            only_in_earlier = ZERO
            for word in range(clauses.shape[1]):
                only_in_earlier |= clauses[earlier, word] & ~clauses[clause, word]
            if only_in_earlier == ZERO:
                break
        else:
            for word in range(clauses.shape[1]):
                clauses[n_kept, word] = clauses[clause, word]
            n_kept += 1
    return clauses[:n_kept], n_comparisons


@kernel
def _link_groups(
    rows: np.ndarray, y: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Link the rows that agree on the chosen columns.

    For each row: the previous row of its group, and the previous one of another class, or -1.
    """
    n_rows, n_words = rows.shape
    bits = 1
    while 1 << bits < 2 * n_rows:
        bits += 1
    latest = np.full(1 << bits, -1)  # a hash table that holds each group's latest row
    previous, previous_other = np.full(n_rows, -1), np.full(n_rows, -1)
    for row in range(n_rows):
        key = ZERO
        for word in range(n_words):
            key = (key ^ (rows[row, word] & chosen[word])) * _HASH_MULTIPLIER
            key ^= key >> np.uint64(32)
        slot = np.int64((key * _HASH_MULTIPLIER) >> np.uint64(64 - bits))
        while latest[slot] >= 0:
            other = latest[slot]
            differences = ZERO
            for word in range(n_words):
                differences |= (rows[row, word] ^ rows[other, word]) & chosen[word]
            if differences == ZERO:
                previous[row] = other
                previous_other[row] = other if y[other] != y[row] else previous_other[other]
                break
            slot = (slot + 1) & ((1 << bits) - 1)
        latest[slot] = row
    return previous, previous_other
