"""A local search on the clauses. It finds small covers, and proves nothing."""

import numpy as np

from mqsrun.compiled import in_place_kernel
from mqsrun.cover.bits import ONE, ZERO, Words, lowest_bit
from mqsrun.cover.budget import STEPS_PER_SECOND, Budget
from mqsrun.cover.clauses import Clauses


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
