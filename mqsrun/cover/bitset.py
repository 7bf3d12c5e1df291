"""The bitset solver: a branch and bound for the sets of one size that hit every clause.

A node takes the shortest clause that is not yet hit, and from it the column that hits most clauses.
One branch has that column, and the other excludes it. A node fails when more clauses are disjoint
than columns may still be added. If the columns have weights, it also fails when no set below it can
weigh more than a floor. The columns must then come heaviest first.

In the kernels `words` is clauses × bits of columns, and `hits` is its transpose. At a node,
`free` has the columns that are not excluded, `unhit` the clauses that are not yet hit, and `left`
is the number of columns that may still be added.
"""

from collections.abc import Sequence

import numpy as np

from mqsrun.compiled import in_place_kernel, subroutine
from mqsrun.cover.bits import ONE, ZERO, Words, count_bits, lowest_bit, pack
from mqsrun.cover.budget import SLICE, STEPS_PER_SECOND, Budget
from mqsrun.cover.clauses import Clauses

# Near the leaves, where nearly all nodes are, only the shortest clauses are worth a look.
_SCANNED_WITH_TWO_LEFT, _SCANNED_WITH_THREE_LEFT = 8, 32
_MIN_LEFT_FOR_DOMINANCE = 4  # under smaller subtrees the test costs more than it saves


class BitsetSolver:
    """Refutes one size after another, so the lower bound rises as the work goes on."""

    def __init__(self) -> None:
        self._search: Search | None = None

    def __call__(
        self, clauses: Clauses, bound: int, cost: int, budget: Budget
    ) -> tuple[int, list[int] | None]:
        if self._search is None or self._search.size != bound:
            self._search = Search(clauses.n_columns, bound, every_set=False)
        found = self._search.advance(clauses, budget)
        return bound + self._search.exhausted, found


class Search:
    """A depth-first search that can pause. A branch that failed also fails with more clauses.

    So new clauses need no restart. Without `every_set`, dominated columns are skipped.
    """

    def __init__(
        self, n_columns: int, size: int, *, every_set: bool, weights: Sequence[int] = ()
    ) -> None:
        self.size = size
        self.floor = -1  # with `weights`, only heavier sets are found; it may be raised at any time
        self._weights = np.array(weights, dtype=np.int64)
        self._every_set = every_set
        self._depth = 0
        self._path = np.zeros(size, dtype=np.int64)  # the column taken at each depth
        self._free = np.tile(pack(np.ones(n_columns, dtype=bool)), (size + 1, 1))
        self._unhit = np.empty(0, dtype=np.uint64)
        self._clauses: Clauses | None = None

    @property
    def exhausted(self) -> bool:
        return self._depth < 0

    def advance(self, clauses: Clauses, budget: Budget) -> list[int] | None:
        """Search for a slice of time. It stays at a set until `skip` or a clause rejects it."""
        if clauses is not self._clauses:
            self._clauses = clauses
            self._unhit = np.tile(clauses.all_bits, (self.size + 1, 1))
            self._unhit[1:] &= ~np.bitwise_or.accumulate(clauses.hits[self._path])
            budget.charge(20_000 + 4 * (self._unhit.size + self._free.size))
        self._depth, found, steps = _descend(
            clauses.words,
            clauses.hits,
            self._path,
            self._free,
            self._unhit,
            np.empty_like(self._free[0]),
            self._depth,
            self._every_set,
            self._weights,
            self.floor,
            min(SLICE, budget.left) * STEPS_PER_SECOND,
        )
        budget.charge(steps + 10_000)
        return self._path[: self._depth].tolist() if found else None

    def skip(self) -> None:
        """Move on from the set just found."""
        self._depth -= 1


@in_place_kernel
def _descend(
    words: Words,
    hits: Words,
    path: np.ndarray,
    free_at: Words,
    unhit_at: Words,
    used: Words,
    depth: int,
    every_set: bool,
    weights: np.ndarray,
    floor: int,
    max_steps: float,
) -> tuple[int, bool, int]:
    """The depth reached, whether the path to it hits every clause, and the steps taken."""
    n_words, n_blocks = words.shape[1], hits.shape[1]
    steps = 0
    while depth >= 0 and steps <= max_steps:
        free, unhit, left = free_at[depth], unhit_at[depth], len(path) - depth
        shortest, feasible, scanned = _shortest_clause(words, free, unhit, left, used)
        clause = words[shortest] if shortest >= 0 else free
        steps += 40 + scanned * (n_words + 3)
        if feasible and len(weights):
            feasible = _most_weight(weights, path, depth, free, clause) > floor
            steps += 2 * len(path)
        if feasible and shortest < 0:
            return depth, True, steps
        if feasible and left == 2:
            feasible, tried = _two_suffice(words, hits, free, unhit, clause)
            steps += tried * (6 * n_words + 4)
        if feasible:
            column, tried = _most_hitting(hits, free, unhit, clause)
            steps += tried * (n_blocks // 2 + 4) + n_blocks
            path[depth] = column
            free[column >> 6] &= ~(ONE << np.uint64(column & 63))
            depth += 1
            for word in range(n_words):
                free_at[depth, word] = free[word]
            for block in range(n_blocks):
                unhit_at[depth, block] = unhit[block] & ~hits[column, block]
        else:
            depth -= 1
            if depth >= 0 and left + 1 >= _MIN_LEFT_FOR_DOMINANCE and not every_set:
                no_heavier = path[depth] if len(weights) else 0
                steps += _drop_dominated(hits, free_at[depth], unhit, no_heavier)
    return depth, False, steps


@subroutine
def _most_weight(
    weights: np.ndarray, path: np.ndarray, depth: int, free: Words, owed: Words
) -> int:
    """The weight of the path, filled up with the heaviest free columns, one of them in `owed`."""
    total, left, is_owed = 0, len(path) - depth, True
    for taken in range(depth):
        total += weights[path[taken]]
    for word in range(len(free)):
        options = free[word]
        while options and left:
            bit = lowest_bit(options)
            options &= options - ONE
            if owed[word] >> np.uint64(bit) & ONE:
                is_owed = False
            if left > 1 or not is_owed:
                total += weights[64 * word + bit]
                left -= 1
    return total


@subroutine
def _shortest_clause(
    words: Words, free: Words, unhit: Words, left: int, used: Words
) -> tuple[int, bool, int]:
    """The unhit clause with the fewest free columns, or -1, and whether the node may succeed.

    `used` collects the columns of disjoint clauses, each of which needs a column of its own.
    """
    max_scanned = len(words)
    if left <= 3:
        max_scanned = _SCANNED_WITH_THREE_LEFT if left == 3 else _SCANNED_WITH_TWO_LEFT
    shortest, fewest, disjoint, scanned = -1, 1 << 62, 0, 0
    for word in range(len(used)):
        used[word] = ZERO
    for block in range(len(unhit)):
        rest = unhit[block]
        while rest and disjoint <= left and scanned < max_scanned:
            clause = 64 * block + lowest_bit(rest)
            rest &= rest - ONE
            scanned += 1
            length, shared = 0, ZERO
            for word in range(len(used)):
                length += count_bits(words[clause, word] & free[word])
                shared |= words[clause, word] & used[word]
            if shared == ZERO:
                disjoint += 1
                for word in range(len(used)):
                    used[word] |= words[clause, word] & free[word]
            if length < fewest:
                shortest, fewest = clause, length
    return shortest, disjoint <= left and fewest > 0, scanned


@subroutine
def _two_suffice(
    words: Words, hits: Words, free: Words, unhit: Words, clause: Words
) -> tuple[bool, int]:
    """Whether a column of `clause` and one more column can hit all the unhit clauses."""
    tried = 0
    for first_word in range(len(free)):
        options = clause[first_word] & free[first_word]
        while options:
            first = 64 * first_word + lowest_bit(options)
            options &= options - ONE
            tried += 1
            # The second column must be in every clause that the first one misses.
            for word in range(len(free)):
                common, block = free[word], 0
                while common and block < len(unhit):
                    missed = unhit[block] & ~hits[first, block]
                    while missed and common:
                        common &= words[64 * block + lowest_bit(missed), word]
                        missed &= missed - ONE
                    block += 1
                if common:
                    return True, tried
    return False, tried


@subroutine
def _most_hitting(hits: Words, free: Words, unhit: Words, clause: Words) -> tuple[int, int]:
    best, most, tried = -1, -1, 0
    for word in range(len(free)):
        options = clause[word] & free[word]
        while options:
            column = 64 * word + lowest_bit(options)
            options &= options - ONE
            tried += 1
            hit = 0
            for block in range(len(unhit)):
                hit += count_bits(hits[column, block] & unhit[block])
            if hit > most:
                best, most = column, hit
    return best, tried


@subroutine
def _drop_dominated(hits: Words, free: Words, unhit: Words, first: int) -> int:
    """Exclude the columns from `first` on that hit nothing that a failed column left `unhit`."""
    steps = 0
    for word in range(len(free)):
        options = free[word]
        while options:
            bit = lowest_bit(options)
            options &= options - ONE
            block = 0
            while block < len(unhit) and not hits[64 * word + bit, block] & unhit[block]:
                block += 1
            if block == len(unhit) and 64 * word + bit >= first:
                free[word] &= ~(ONE << np.uint64(bit))
            steps += 4 + block
    return steps
