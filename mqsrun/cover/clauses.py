"""Clauses, and finding those that a set of columns misses in a table of yes-or-no answers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mqsrun.compiled import in_place_kernel
from mqsrun.cover.bits import ONE, ZERO, Words, count_bits, pack, sizes, transpose
from mqsrun.cover.budget import Budget

_PAIRS_PER_CALL = 500_000  # so all pairs of up to 1,000 rows are seen, and a large table is linear
_MIN_NEIGHBOURS = 8
_PAIRS_PER_CLAUSE = 8  # many pairs give a clause that another implies, so more are collected
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Clauses:
    """Sets of columns, shortest first. Every cover hits each of them.

    So the smallest set that hits these clauses gives a lower bound, however few they are.
    """

    def __init__(self, words: Words, n_columns: int) -> None:
        self.words = words  # clauses × words of columns
        self.n_columns = n_columns

    def __len__(self) -> int:
        return len(self.words)

    def plus(self, more: "Clauses") -> "Clauses":
        words = np.concatenate([self.words, more.words])
        return Clauses(words[np.argsort(sizes(words), kind="stable")], self.n_columns)

    @cached_property
    def hits(self) -> Words:
        """Columns × words of the clauses that each one hits."""
        return transpose(self.words, self.n_columns)

    @cached_property
    def all_bits(self) -> Words:
        """The words with a bit for each clause."""
        return pack(np.ones(len(self), dtype=bool))

    def count_disjoint(self) -> int:
        """How many of them, taken in order, share no column."""
        used, count = np.zeros(self.words.shape[1], dtype=np.uint64), 0
        while len(free := self.words[~(self.words & used).any(axis=1)]):
            used, count = used | free[0], count + 1
        return count

    @property
    def steps(self) -> int:
        """The work of setting these clauses up for a search."""
        return 30_000 + 20 * self.words.size


class Pairs:
    """The pairs of a table of answers (rows × columns), which are never all built.

    Of columns that split the rows alike or oppositely only the first is kept. A column's number
    is its index in `kept`.
    """

    def __init__(self, answers: np.ndarray, y: np.ndarray) -> None:
        splits = pack(answers.T)
        # Flip the columns whose first row is yes, so that opposite splits become equal.
        flipped = splits ^ (splits[:, :1] & ONE) * pack(np.ones(len(y), dtype=bool))
        first: dict[bytes, int] = {}
        for column in np.flatnonzero(flipped.any(axis=1)).tolist():
            first.setdefault(flipped[column].tobytes(), column)
        self.kept, self.n_columns = np.array([*first.values()], dtype=int), len(first)
        rows = transpose(splits[self.kept], len(y))
        # Sorting puts similar rows side by side, and similar rows give short clauses.
        order = np.lexsort(rows.T) if rows.size else np.arange(len(y))
        self._rows, self.y = rows[order], y[order].astype(np.int64)

    def unseparated(self, columns: Sequence[int], limit: int, budget: Budget) -> Clauses:
        """Up to `limit` short clauses that `columns` miss. There are none only for a cover."""
        chosen = np.zeros(self.n_columns, dtype=bool)
        chosen[list(columns)] = True
        rows, (n_rows, n_words) = self._rows, self._rows.shape
        links = np.full((2, n_rows), -1)
        _link_groups(rows, self.y, pack(chosen), np.full(2 << n_rows.bit_length(), -1), links)
        # A bucket queue: for each length, a linked list of slots. A slot has two rows and a link.
        heads, slots = (
            np.full(64 * n_words + 1, -1),
            np.full((limit * _PAIRS_PER_CLAUSE + 1, 3), -1),
        )
        n_pairs = _queue_closest(rows, self.y, links, heads, slots)
        clauses = np.empty((limit, n_words), dtype=np.uint64)
        n_kept, n_comparisons = _without_implied(rows, heads, slots, clauses)
        budget.charge((n_words + 3) * (4 * n_rows + n_pairs + n_comparisons // 2) + 15_000)
        return Clauses(clauses[:n_kept], self.n_columns)


@in_place_kernel
def _link_groups(
    rows: Words, y: np.ndarray, chosen: Words, latest: np.ndarray, links: np.ndarray
) -> None:
    """Link each row to the previous one that agrees on `chosen`, and to that of another class.

    `latest` is a hash table for each group's latest row.
    """
    for row in range(len(rows)):
        key = ZERO
        for word in range(len(chosen)):
            key = (key ^ (rows[row, word] & chosen[word])) * _HASH_MULTIPLIER
            key ^= key >> np.uint64(32)
        slot = np.int64(key * _HASH_MULTIPLIER >> np.uint64(32)) & (len(latest) - 1)
        while latest[slot] >= 0:
            other, word = latest[slot], 0
            while word < len(chosen) and not (rows[row, word] ^ rows[other, word]) & chosen[word]:
                word += 1
            if word == len(chosen):
                links[0, row] = other
                links[1, row] = other if y[other] != y[row] else links[1, other]
                break
            slot = (slot + 1) & (len(latest) - 1)
        latest[slot] = row


@in_place_kernel
def _queue_closest(
    rows: Words, y: np.ndarray, links: np.ndarray, heads: np.ndarray, slots: np.ndarray
) -> int:
    """Fill all slots but one with the linked pairs that differ least; count the pairs looked at."""
    limit, longest = len(slots) - 1, len(heads) - 1
    n_kept = free_slot = n_pairs = 0
    for row in range(len(rows)):
        other = links[1, row]
        for _ in range(max(_MIN_NEIGHBOURS, 2 * _PAIRS_PER_CALL // len(rows))):
            if other < 0:
                break
            n_pairs += 1
            length = 0
            for word in range(rows.shape[1]):
                length += count_bits(rows[row, word] ^ rows[other, word])
            if n_kept < limit or length < longest:
                slots[free_slot, 0], slots[free_slot, 1] = row, other
                slots[free_slot, 2], heads[length] = heads[length], free_slot
                if n_kept < limit:
                    free_slot = n_kept = n_kept + 1
                else:  # the queue is full, so the longest pair gives up its slot
                    while heads[longest] < 0:
                        longest -= 1
                    free_slot = heads[longest]
                    heads[longest] = slots[free_slot, 2]
            other = links[0, other]
            if other >= 0 and y[other] == y[row]:
                other = links[1, other]
    return n_pairs


@in_place_kernel
def _without_implied(
    rows: Words, heads: np.ndarray, slots: np.ndarray, clauses: Words
) -> tuple[int, int]:
    """Keep the queue's first clauses that contain no earlier one; count those and comparisons."""
    n_kept = n_comparisons = 0
    for length in range(len(heads)):
        slot = heads[length]
        while slot >= 0 and n_kept < len(clauses):
            for word in range(rows.shape[1]):
                clauses[n_kept, word] = rows[slots[slot, 0], word] ^ rows[slots[slot, 1], word]
            for earlier in range(n_kept):
                n_comparisons += 1
                only_in_earlier = ZERO
                for word in range(rows.shape[1]):
                    only_in_earlier |= clauses[earlier, word] & ~clauses[n_kept, word]
                if only_in_earlier == ZERO:
                    break
            else:
                n_kept += 1
            slot = slots[slot, 2]
    return n_kept, n_comparisons
