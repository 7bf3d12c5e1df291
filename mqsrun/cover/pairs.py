"""Finding the pairs of rows of different class that a set of queries fails to tell apart.

A pair gives a clause: the queries that its rows answer differently. A cover needs one of them.
"""

from collections.abc import Sequence

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.cover.bits import ZERO, count_bits, pack, transpose
from mqsrun.cover.budget import Budget
from mqsrun.cover.clauses import Clauses

_PAIRS_PER_CALL = 500_000  # so all pairs of up to 1,000 rows are seen, and a large table is linear
_FEWEST_NEIGHBOURS = 8
_SIFTED_PER_CLAUSE = 8  # short pairs looked at for each clause wanted; many repeat or nest
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Pairs:
    """The pairs of a table, which are never all built."""

    def __init__(self, splits: np.ndarray, y: np.ndarray, budget: Budget) -> None:
        """`splits` holds, for each query, a bit for each row that answers yes."""
        rows = transpose(splits, len(y))
        # Sorted, like rows stand near each other, and those give the short, telling clauses.
        order = np.lexsort(rows.T) if rows.size else np.arange(len(y))
        self._rows, self._y = rows[order], y[order].astype(np.int64)
        self._budget = budget
        self.n_queries = len(splits)

    def unseparated(self, queries: Sequence[int], most: int) -> Clauses:
        """Up to `most` short clauses that hold none of `queries`; none only if they are a cover."""
        chosen = np.zeros(self.n_queries, dtype=bool)
        chosen[list(queries)] = True
        clauses, steps = _unseparated(self._rows, self._y, pack(chosen), most)
        self._budget.charge(steps + 15_000)
        return Clauses(clauses, self.n_queries)


@kernel
def _unseparated(
    rows: np.ndarray, y: np.ndarray, chosen: np.ndarray, most: int
) -> tuple[np.ndarray, int]:
    n_rows, n_words = rows.shape
    alike, other = _link_groups(rows, y, chosen)
    reach = max(_FEWEST_NEIGHBOURS, 2 * _PAIRS_PER_CALL // max(1, n_rows))
    # The shortest pairs so far, in a linked list for each length.
    wanted = most * _SIFTED_PER_CLAUSE
    longest = 64 * n_words
    head = np.full(longest + 1, -1)
    link, first, second = np.full(wanted + 1, -1), np.full(wanted + 1, 0), np.full(wanted + 1, 0)
    kept = slot = seen = 0
    for row in range(n_rows):
        mate = other[row]
        for _ in range(reach):
            if mate < 0:
                break
            seen += 1
            length = 0
            for word in range(n_words):
                length += count_bits(rows[row, word] ^ rows[mate, word])
            if kept < wanted or length < longest:
                first[slot], second[slot], link[slot] = row, mate, head[length]
                head[length] = slot
                if kept < wanted:
                    kept += 1
                    slot = kept
                else:  # the longest pair gives up its slot
                    while head[longest] < 0:
                        longest -= 1
                    slot = head[longest]
                    head[longest] = link[slot]
            mate = alike[mate]
            if mate >= 0 and y[mate] == y[row]:
                mate = other[mate]

    clauses = np.empty((most, n_words), dtype=np.uint64)
    found = compared = 0
    for length in range(longest + 1):
        slot = head[length]
        while slot >= 0 and found < most:
            for word in range(n_words):
                clauses[found, word] = rows[first[slot], word] ^ rows[second[slot], word]
            implied = False
            for shorter in range(found):
                compared += 1
                beyond = ZERO
                for word in range(n_words):
                    beyond |= clauses[shorter, word] & ~clauses[found, word]
                if beyond == ZERO:
                    implied = True
                    break
            found += not implied
            slot = link[slot]
    return clauses[:found], (n_words + 3) * (4 * n_rows + seen + compared // 2)


@kernel
def _link_groups(
    rows: np.ndarray, y: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the last one before it with the same answers, and the last of another class."""
    n_rows, n_words = rows.shape
    bits = 1
    while 1 << bits < 2 * n_rows:
        bits += 1
    latest = np.full(1 << bits, -1)  # a hash table of groups
    alike, other = np.full(n_rows, -1), np.full(n_rows, -1)
    for row in range(n_rows):
        key = ZERO
        for word in range(n_words):
            key = (key ^ (rows[row, word] & chosen[word])) * _SCRAMBLE
            key ^= key >> np.uint64(32)
        slot = np.int64((key * _SCRAMBLE) >> np.uint64(64 - bits))
        while latest[slot] >= 0:
            mate = latest[slot]
            differences = ZERO
            for word in range(n_words):
                differences |= (rows[row, word] ^ rows[mate, word]) & chosen[word]
            if differences == ZERO:
                alike[row] = mate
                other[row] = mate if y[mate] != y[row] else other[mate]
                break
            slot = (slot + 1) & ((1 << bits) - 1)
        latest[slot] = row
    return alike, other
