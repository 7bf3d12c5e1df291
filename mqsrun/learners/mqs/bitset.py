"""The bitset solver: a branch and bound for sets of a given size that hit every clause."""

import numpy as np

from mqsrun.learners.compiled import kernel
from mqsrun.learners.mqs.bits import ONE, ZERO, count_bits, lowest_bit, pack, transpose
from mqsrun.learners.mqs.budget import STEPS_PER_SECOND, Budget

_SLICE = 0.02


class Search:
    def __init__(self, n_queries: int, size: int) -> None:
        self.size = size
        self._n_queries = n_queries
        self._path = np.zeros(size, dtype=np.int64)
        self._free = np.tile(pack(np.ones(n_queries, dtype=bool)), (size + 1, 1))
        self._depth = 0
        self._clauses = np.empty(0)

    @property
    def exhausted(self) -> bool:
        return self._depth < 0

    def skip(self) -> None:
        self._depth -= 1

    def advance(self, clauses: np.ndarray, budget: Budget) -> list[int] | None:
        if clauses is not self._clauses:
            self._clauses, self._hits = clauses, transpose(clauses, self._n_queries)
            self._unhit = np.tile(pack(np.ones(len(clauses), dtype=bool)), (self.size + 1, 1))
            self._unhit[1:] &= ~np.bitwise_or.accumulate(self._hits[self._path])
        steps = int(min(_SLICE, budget.left) * STEPS_PER_SECOND) + 1
        self._depth, found, steps = _descend(
            clauses, self._hits, self._path, self._free, self._unhit, self._depth, steps
        )
        budget.charge(steps + 5000)
        return self._path[: self._depth].tolist() if found else None


class BitsetSolver:
    def __init__(self, n_queries: int) -> None:
        self._n_queries = n_queries
        self._search = Search(n_queries, 0)

    def advance(
        self, clauses: np.ndarray, bound: int, best: list[int], budget: Budget
    ) -> tuple[int, list[int] | None]:
        if self._search.size != bound:
            self._search = Search(self._n_queries, bound)
        found = self._search.advance(clauses, budget)
        return bound + self._search.exhausted, found


@kernel
def _descend(clauses, hits, path, free, unhit, depth, allowance):  # type: ignore[no-untyped-def]
    n_words, steps = clauses.shape[1], 0
    used = np.empty(n_words, dtype=np.uint64)
    while depth >= 0 and steps < allowance:
        left = len(path) - depth
        shortest, fewest, disjoint = -1, 1 << 30, 0
        used[:] = ZERO
        for block in range(unhit.shape[1]):
            rest = unhit[depth, block]
            while rest and disjoint <= left:
                clause = 64 * block + lowest_bit(rest)
                rest &= rest - ONE
                length, shared = 0, ZERO
                for word in range(n_words):
                    length += count_bits(clauses[clause, word] & free[depth, word])
                    shared |= clauses[clause, word] & used[word]
                if shared == ZERO:
                    disjoint += 1
                    for word in range(n_words):
                        used[word] |= clauses[clause, word] & free[depth, word]
                if length < fewest:
                    shortest, fewest = clause, length
                steps += 2 * n_words + 2
        if shortest < 0:
            return depth, True, steps
        if disjoint > left or fewest == 0:
            depth -= 1
            continue
        query, most = -1, -1
        for word in range(n_words):
            rest = clauses[shortest, word] & free[depth, word]
            while rest:
                option = 64 * word + lowest_bit(rest)
                rest &= rest - ONE
                degree = 0
                for block in range(unhit.shape[1]):
                    degree += count_bits(hits[option, block] & unhit[depth, block])
                steps += unhit.shape[1]
                if degree > most:
                    query, most = option, degree
        path[depth] = query
        free[depth, query >> 6] &= ~(ONE << np.uint64(query & 63))
        for word in range(n_words):
            free[depth + 1, word] = free[depth, word]
        for block in range(unhit.shape[1]):
            unhit[depth + 1, block] = unhit[depth, block] & ~hits[query, block]
        depth += 1
    return depth, False, steps
