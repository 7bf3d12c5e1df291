"""The bitset solver: a branch and bound for the sets of one size that hit every clause.

A node takes the clause with the fewest free queries, and from it the query that hits most
clauses: first with that query, then without. It fails when more clauses are disjoint than queries
may still be taken.
"""

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.cover.bits import ONE, ZERO, count_bits, lowest_bit, pack
from mqsrun.cover.budget import SLICE, STEPS_PER_SECOND, Budget
from mqsrun.cover.clauses import Clauses

# Near the leaves, where nearly all nodes are, only the shortest clauses are worth a look.
_SCANNED_WITH_TWO_LEFT, _SCANNED_WITH_THREE_LEFT = 8, 32
_LEFT_FOR_DOMINANCE = 4  # under smaller subtrees the test costs more than it saves


class BitsetSolver:
    """Refutes one size after another, so the lower bound rises as the work goes on."""

    def __init__(self) -> None:
        self._search: Search | None = None

    def advance(
        self, clauses: Clauses, bound: int, size: int, budget: Budget
    ) -> tuple[int, list[int] | None]:
        if self._search is None or self._search.size != bound:
            self._search = Search(clauses.n_queries, bound, every_set=False)
        found = self._search.advance(clauses, budget)
        return bound + self._search.exhausted, found


class Search:
    """A depth-first search that can pause. New clauses cost no restart: what failed stays failed.

    Without `every_set` it passes over sets that another set would do as well as.
    """

    def __init__(self, n_queries: int, size: int, *, every_set: bool) -> None:
        self.size = size
        self._every_set = every_set
        self._depth = 0
        # For each depth: the query taken, the queries not yet tried, and the clauses not yet hit.
        self._path = np.zeros(size, dtype=np.int64)
        self._free = np.tile(pack(np.ones(n_queries, dtype=bool)), (size + 1, 1))
        self._unhit = np.empty(0, dtype=np.uint64)
        self._clauses: Clauses | None = None

    @property
    def exhausted(self) -> bool:
        return self._depth < 0

    def advance(self, clauses: Clauses, budget: Budget) -> list[int] | None:
        """Search for a slice of time. A set found is found again until it is skipped or refuted."""
        if clauses is not self._clauses:
            self._clauses = clauses
            self._unhit = np.tile(clauses.everything, (self.size + 1, 1))
            self._unhit[1:] &= ~np.bitwise_or.accumulate(clauses.hits[self._path])
            budget.charge(20_000 + 4 * (self._unhit.size + self._free.size))
        self._depth, found, steps = _descend(
            clauses.words,
            clauses.hits,
            self._path,
            self._free,
            self._unhit,
            self._depth,
            self._every_set,
            min(SLICE, budget.left) * STEPS_PER_SECOND,
        )
        budget.charge(steps + 10_000)
        return self._path[: self._depth].tolist() if found else None

    def skip(self) -> None:
        """Move on from the set just found."""
        self._depth -= 1


@kernel
def _descend(
    words: np.ndarray,
    hits: np.ndarray,
    path: np.ndarray,
    free: np.ndarray,
    unhit: np.ndarray,
    depth: int,
    every_set: bool,
    allowance: float,
) -> tuple[int, bool, int]:
    """The depth reached, whether the path to it hits every clause, and the steps taken."""
    n_words, n_blocks = words.shape[1], hits.shape[1]
    used = np.empty(n_words, dtype=np.uint64)
    steps = 0
    while depth >= 0 and steps <= allowance:
        left = len(path) - depth
        clause, hopeful, scanned = _shortest_clause(words, free, unhit, depth, left, used)
        steps += 40 + scanned * (n_words + 3)
        if clause < 0:
            return depth, True, steps
        if hopeful and left == 2:
            hopeful, tried = _two_suffice(words, hits, free, unhit, depth, clause)
            steps += tried * (6 * n_words + 4)
        if hopeful:
            query, tried = _most_hitting(words, hits, free, unhit, depth, clause)
            steps += tried * (n_blocks // 2 + 4) + n_blocks
            path[depth] = query
            free[depth, query >> 6] &= ~(ONE << np.uint64(query & 63))
            for word in range(n_words):
                free[depth + 1, word] = free[depth, word]
            for block in range(n_blocks):
                unhit[depth + 1, block] = unhit[depth, block] & ~hits[query, block]
            depth += 1
        else:
            depth -= 1
            if depth >= 0 and left + 1 >= _LEFT_FOR_DOMINANCE and not every_set:
                steps += _drop_dominated(hits, free, unhit, depth)
    return depth, False, steps


@kernel
def _shortest_clause(
    words: np.ndarray, free: np.ndarray, unhit: np.ndarray, depth: int, left: int, used: np.ndarray
) -> tuple[int, bool, int]:
    """The unhit clause with the fewest free queries, or -1, and whether the node may succeed."""
    enough = len(words)
    if left <= 3:
        enough = _SCANNED_WITH_THREE_LEFT if left == 3 else _SCANNED_WITH_TWO_LEFT
    shortest, fewest, disjoint, scanned = -1, 1 << 62, 0, 0
    for word in range(len(used)):
        used[word] = ZERO
    for block in range(unhit.shape[1]):
        rest = unhit[depth, block]
        while rest and disjoint <= left and scanned < enough:
            clause = 64 * block + lowest_bit(rest)
            rest &= rest - ONE
            scanned += 1
            length, shared = 0, ZERO
            for word in range(len(used)):
                length += count_bits(words[clause, word] & free[depth, word])
                shared |= words[clause, word] & used[word]
            if shared == ZERO:
                disjoint += 1
                for word in range(len(used)):
                    used[word] |= words[clause, word] & free[depth, word]
            if length < fewest:
                shortest, fewest = clause, length
    return shortest, disjoint <= left and fewest > 0, scanned


@kernel
def _two_suffice(
    words: np.ndarray,
    hits: np.ndarray,
    free: np.ndarray,
    unhit: np.ndarray,
    depth: int,
    clause: int,
) -> tuple[bool, int]:
    """Does some query of `clause` leave only clauses that have a free query in common?"""
    tried, common = 0, ZERO
    for first_word in range(words.shape[1]):
        options = words[clause, first_word] & free[depth, first_word]
        while options and not common:
            first = 64 * first_word + lowest_bit(options)
            options &= options - ONE
            tried += 1
            word = 0
            while word < words.shape[1] and not common:
                common, block = free[depth, word], 0
                while common and block < unhit.shape[1]:
                    rest = unhit[depth, block] & ~hits[first, block]
                    while rest and common:
                        common &= words[64 * block + lowest_bit(rest), word]
                        rest &= rest - ONE
                    block += 1
                word += 1
    return common != ZERO, tried


@kernel
def _most_hitting(
    words: np.ndarray,
    hits: np.ndarray,
    free: np.ndarray,
    unhit: np.ndarray,
    depth: int,
    clause: int,
) -> tuple[int, int]:
    best, most, tried = -1, -1, 0
    for word in range(words.shape[1]):
        options = words[clause, word] & free[depth, word]
        while options:
            query = 64 * word + lowest_bit(options)
            options &= options - ONE
            tried += 1
            hit = 0
            for block in range(unhit.shape[1]):
                hit += count_bits(hits[query, block] & unhit[depth, block])
            if hit > most:
                best, most = query, hit
    return best, tried


@kernel
def _drop_dominated(hits: np.ndarray, free: np.ndarray, unhit: np.ndarray, depth: int) -> int:
    """The query last taken at `depth` failed; so must any that hits nothing of what it left."""
    steps = 0
    for word in range(free.shape[1]):
        options = free[depth, word]
        while options:
            bit = lowest_bit(options)
            options &= options - ONE
            block = 0
            while block < unhit.shape[1]:
                if hits[64 * word + bit, block] & unhit[depth + 1, block]:
                    break
                block += 1
            if block == unhit.shape[1]:
                free[depth, word] &= ~(ONE << np.uint64(bit))
            steps += 4 + block
    return steps
