"""Lazy constraint generation: the loop that every proof of a minimum cover runs through.

A solver sees only a few clauses. What it proposes is tried on the rows, and the pairs left
unseparated give the next clauses. Its lower bounds hold for the whole table all along. A
local search by swaps supplies small covers, and clauses too.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mqsrun.compiled import in_place_kernel
from mqsrun.cover.bits import ONE, ZERO, Words, lowest_bit
from mqsrun.cover.budget import SLICE, STEPS_PER_SECOND, Budget
from mqsrun.cover.clauses import Clauses

# From columns, a limit and a budget to as many short clauses that they miss; a cover misses none.
Unseparated = Callable[[Sequence[int], int, Budget], Clauses]
# Given the clauses, a lower bound and a cost, it looks for a while for columns that satisfy every
# clause and cost less. It returns the bound, raised if more has been proved, and the columns if it
# found them. From call to call clauses are only added.
ExactSolver = Callable[[Clauses, int, int, Budget], tuple[int, list[int] | None]]

FIRST_CLAUSES = 128
_MAX_CLAUSES_FOR_SWAPS = 4096  # more would slow the solver down for little
_CLAUSES_PER_ROUND = 32


class LazyCover:
    """The best cover, the lower bound on its cost and the clauses, as they improve."""

    def __init__(
        self,
        unseparated: Unseparated,
        clauses: Clauses,
        costs: np.ndarray,
        best: list[int],
        bound: int,
        budget: Budget,
    ) -> None:
        self.clauses, self.best, self.bound = clauses, best, bound
        self._unseparated, self._costs, self._budget = unseparated, costs, budget
        self.swaps = SwapSearch(best)

    @property
    def cost(self) -> int:
        return int(self._costs[self.best].sum())

    def is_open(self) -> bool:
        """Whether the best cover is still unproved, and there is budget left."""
        return self.bound < self.cost and self._budget.lasts()

    def advance(self, exact: ExactSolver) -> None:
        self.bound, found = exact(self.clauses, self.bound, self.cost, self._budget)
        if found is not None and self.is_cover(found):
            self.best = found

    def may_swap(self) -> bool:
        return self.is_open() and len(self.clauses) < _MAX_CLAUSES_FOR_SWAPS

    def swap(self, seconds: float) -> bool:
        """Search locally on the clauses, if each column costs 1 and each clause needs one.

        Return whether that gave a smaller cover or new clauses.
        """
        if self.swaps.size >= len(self.best):
            self.swaps = SwapSearch(self.best)
        found = self.swaps.advance(self.clauses, self._budget, min(seconds, SLICE))
        if found is not None and self.is_cover(found):
            self.best = found
        return found is not None

    def is_cover(self, columns: list[int]) -> bool:
        """If they are not, the clauses gain some that they miss."""
        if missed := self._unseparated(columns, _CLAUSES_PER_ROUND, self._budget):
            self.clauses = self.clauses.plus(missed)
            self._budget.charge(self.clauses.steps)
        return not missed


class SwapSearch:
    """Looks for fewer columns than a cover has that hit every clause.

    It swaps one column at a time. A clause gains weight for as long as it is not hit, which drives
    the search out of local minima.
    """

    def __init__(self, cover: list[int]) -> None:
        self.size = len(cover) - 1
        self._chosen = np.array(cover)  # the last place is spare, for the column just dropped
        self._weights = np.empty(0, dtype=np.int64)
        self._swaps = 0

    def halve_weights(self) -> None:
        """In a long search old weights swamp the new ones, unless they fade."""
        self._weights = (self._weights + 1) // 2

    def advance(self, clauses: Clauses, budget: Budget, seconds: float) -> list[int] | None:
        if len(self._weights) != len(clauses):
            self._weights = np.ones(len(clauses), dtype=np.int64)
        found, self._swaps, steps = _swap(
            clauses.words,
            clauses.hits,
            np.tile(clauses.all_bits, (3, 1)),
            np.empty_like(self._weights),
            self._weights,
            self._chosen,
            self._swaps,
            seconds * STEPS_PER_SECOND,
        )
        budget.charge(steps + 5_000)
        return self._chosen[:-1].tolist() if found else None


@in_place_kernel
def _swap(
    words: Words,
    hits: Words,
    flags: Words,
    unhit_list: np.ndarray,
    weights: np.ndarray,
    chosen: np.ndarray,
    swaps: int,
    max_steps: float,
) -> tuple[bool, int, int]:
    all_bits, unhit, hit_twice = flags[0], flags[1], flags[2]
    spare, n_blocks = len(chosen) - 1, len(all_bits)
    steps, newest = 0, -1
    while True:
        # Drop the column that alone hits the least weight, but not the one just taken.
        for block in range(n_blocks):
            unhit[block], hit_twice[block] = all_bits[block], ZERO
        for column in chosen:
            for block in range(n_blocks):
                hit_twice[block] |= hits[column, block] & ~unhit[block]
                unhit[block] &= ~hits[column, block]
        dropped, least = spare, 1 << 62
        for position in range(len(chosen)):
            loss = 0
            for block in range(n_blocks):
                rest = hits[chosen[position], block] & ~hit_twice[block]
                while rest and loss < least:
                    loss += weights[64 * block + lowest_bit(rest)]
                    rest &= rest - ONE
                    steps += 2
            if loss < least and chosen[position] != newest:
                dropped, least = position, loss
        chosen[dropped], chosen[spare] = chosen[spare], chosen[dropped]

        n_unhit = 0
        for block in range(n_blocks):
            rest = unhit[block] | (hits[chosen[spare], block] & ~hit_twice[block])
            while rest:
                unhit_list[n_unhit] = 64 * block + lowest_bit(rest)
                weights[unhit_list[n_unhit]] += 1
                n_unhit += 1
                rest &= rest - ONE
        steps += 3 * len(chosen) * n_blocks + 50
        if n_unhit == 0 or steps >= max_steps:
            return n_unhit == 0, swaps, steps

        # Take the column that hits most weight, from a clause picked by a hash of the step number.
        swaps += 1
        clause = unhit_list[((swaps * 2654435761) >> 12) % n_unhit]
        newest, most = chosen[spare], 0
        for word in range(words.shape[1]):
            rest = words[clause, word]
            while rest:
                bit = lowest_bit(rest)
                rest &= rest - ONE
                gain = 0
                for position in range(n_unhit):
                    hit = (words[unhit_list[position], word] >> np.uint64(bit)) & ONE
                    gain += weights[unhit_list[position]] * np.int64(hit)
                steps += n_unhit + 4
                if gain > most and 64 * word + bit != chosen[spare]:
                    newest, most = 64 * word + bit, gain
        chosen[spare] = newest
