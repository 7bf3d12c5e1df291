"""The compiled inner loop of the genetic algorithm: scoring an order, and breeding orders.

Indices are unsigned where speed matters. That spares numba its test for negative indices, which
would keep a loop from becoming vector instructions.
"""

from typing import NamedTuple

import numpy as np

from mqsrun.compiled import in_place_kernel, inlined, subroutine
from mqsrun.learners.mqs.rivals import WORD_BITS, Rivals

MEMO_BITS = 15  # the memo has 2**15 entries, which fit in the processor's cache
_ENTRANT_BITS = 10  # a tournament has at most 1,000 entrants


class Population(NamedTuple):
    orders: np.ndarray  # members × queries
    errors: np.ndarray
    hashes: np.ndarray  # orders with the same 64-bit hash are taken to be equal
    # The best order met so far, and its errors. It outlives the members, and the restarts.
    best_order: np.ndarray
    best_errors: np.ndarray  # one number, in an array so that a kernel can change it
    random_state: np.ndarray  # likewise


class Scratch(NamedTuple):
    child: np.ndarray
    position_of: np.ndarray  # of each query in the child
    entrants: np.ndarray  # of a tournament
    drawn_at: np.ndarray  # for each member, the last step whose tournament it entered
    words: np.ndarray  # for `count_errors`
    multipliers: np.ndarray  # the hash function: a random number for each position in an order
    memo: np.ndarray  # hashes and errors of recent orders; a new entry replaces an old one


@subroutine
def count_errors(order: np.ndarray, rivals: Rivals, scratch: np.ndarray) -> int:
    """The undecided tune rows that the order's tree gets wrong. `scratch` is 3 × words.

    Each query removes the rivals that disagree with the tune row, unless all of them do. First each
    word does so alone, and records in `misses` the queries on which all its rivals disagreed, with
    the earliest query as the highest bit. Among a row's words, those with the least record stay.
    """
    starts, present, agrees, correct, weights = rivals
    alive, misses, of_row = scratch[0], scratch[1], scratch[2]
    last = len(order) - 1
    for word in range(len(present)):
        alive[word] = present[word]
    for first in range(0, len(order), 4):  # four queries in a pass; to repeat one does no harm
        a, b = order[first], order[min(first + 1, last)]
        c, d = order[min(first + 2, last)], order[min(first + 3, last)]
        kept_bits = np.uint16(0xFFFF if first % WORD_BITS else 0)
        for word in range(len(present)):
            left, record = alive[word], np.uint16(misses[word] & kept_bits)
            left, record = _ask(left, record, agrees[a, word])
            left, record = _ask(left, record, agrees[b, word])
            left, record = _ask(left, record, agrees[c, word])
            alive[word], misses[word] = _ask(left, record, agrees[d, word])
        if len(starts) > 2 and ((first + 4) % WORD_BITS == 0 or first + 4 > last):
            _keep_least(starts, alive, misses, of_row)

    for row in range(len(weights)):
        of_row[row] = alive[row] & correct[row]
    for layer in range(1, len(starts) - 1):
        start = starts[layer]
        for row in range(starts[layer + 1] - start):
            of_row[row] |= alive[start + row] & correct[start + row]
    errors = np.int32(0)
    for row in range(len(weights)):
        errors = np.int32(errors + weights[row] * (of_row[row] == 0))
    return int(errors)


@subroutine
def _ask(alive: np.uint16, misses: np.uint16, agrees: np.uint16) -> tuple[np.uint16, np.uint16]:
    agreeing = np.uint16(alive & agrees)
    return agreeing if agreeing else alive, np.uint16(2 * misses + (agreeing == 0))


@subroutine
def _keep_least(
    starts: np.ndarray, alive: np.ndarray, misses: np.ndarray, least: np.ndarray
) -> None:
    """Of each row's words, empty those whose record of misses is not the least."""
    n_rows = starts[2] - starts[1]  # the rows that have more than one word
    for row in range(n_rows):
        least[row] = misses[row]
    for layer in range(1, len(starts) - 1):
        start = starts[layer]
        for row in range(starts[layer + 1] - start):
            least[row] = min(least[row], misses[start + row])
    for layer in range(len(starts) - 1):
        start = starts[layer]
        for row in range(min(starts[layer + 1] - start, n_rows)):
            alive[start + row] *= misses[start + row] == least[row]


@in_place_kernel
def evolve(
    population: Population, rivals: Rivals, scratch: Scratch, first: int, last: int, mutation: float
) -> int:
    """Take the steps `first` to `last` of one run, and return how many orders needed a score.

    A run's first steps score its members, one each. Every later step breeds one child, which
    replaces the worst entrant of a tournament. A child that equals a parent inherits its score.
    """
    orders, errors, hashes, best_order, best_errors, random_state = population
    size, length = orders.shape
    child, position_of, entrants, drawn_at, words, multipliers, memo = scratch
    state, n_scored = random_state[0], 0
    for step in range(first, last):
        if best_errors[0] == 0:
            break
        member = mother = father = np.uint64(step)
        if step >= size:
            state, mother, father, member = _tournament(state, errors, entrants, drawn_at, step)
        _copy(orders[mother], child)
        if step >= size:
            if hashes[mother] != hashes[father]:
                state, one, other = _draw_two(state, length)
                _cross(child, orders[father], min(one, other), max(one, other), position_of)
            state, chance = _draw(state, 2**31)
            if chance < mutation * 2**31:
                state, one, other = _draw_two(state, length)
                child[one], child[other] = child[other], child[one]
        child_hash = np.uint64(0)
        for position in range(length):
            child_hash += multipliers[position] * child[position]
        if step >= size and (child_hash == hashes[mother] or child_hash == hashes[father]):
            errors[member] = errors[mother if child_hash == hashes[mother] else father]
        else:
            entry = child_hash >> np.uint64(64 - MEMO_BITS)
            if memo[entry, 0] != child_hash:
                memo[entry, 0], memo[entry, 1] = child_hash, count_errors(child, rivals, words)
            errors[member], n_scored = memo[entry, 1], n_scored + 1
        _copy(child, orders[member])
        hashes[member] = child_hash
        if errors[member] < best_errors[0]:
            best_errors[0] = errors[member]
            _copy(child, best_order)
    random_state[0] = state
    return n_scored


@inlined
def _tournament(
    state: np.uint64, errors: np.ndarray, entrants: np.ndarray, drawn_at: np.ndarray, step: int
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """The best, the second best and the worst of some distinct members. The earlier wins a tie."""
    best = second = np.iinfo(np.int64).max
    worst = n_drawn = 0
    while n_drawn < len(entrants):
        state, member = _draw(state, len(errors))
        if drawn_at[member] != step:
            drawn_at[member], entrants[n_drawn] = step, member
            rank = errors[member] << _ENTRANT_BITS | n_drawn  # one number to sort by: no branches
            best, second, worst = min(best, rank), min(second, max(best, rank)), max(worst, rank)
            n_drawn += 1
    low_bits = 2**_ENTRANT_BITS - 1
    return state, entrants[best & low_bits], entrants[second & low_bits], entrants[worst & low_bits]


@inlined
def _cross(
    child: np.ndarray, father: np.ndarray, low: np.uint64, high: np.uint64, position_of: np.ndarray
) -> None:
    """Partially mapped crossover: swaps give a copy of the mother a stretch of the father."""
    for position in range(len(child)):
        position_of[child[position]] = position
    for position in range(low, high + np.uint64(1)):
        vacated = position_of[father[position]]
        position_of[child[position]] = vacated
        child[position], child[vacated] = child[vacated], child[position]


@subroutine
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(source)):  # numba's slice assignment is several times slower
        target[position] = source[position]


@subroutine
def _draw_two(state: np.uint64, bound: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    state, one = _draw(state, bound)
    state, other = _draw(state, bound - 1)
    return state, one, other + np.uint64(other >= one)


@subroutine
def _draw(state: np.uint64, bound: int) -> tuple[np.uint64, np.uint64]:
    """A whole number below `bound`, by SplitMix64: NumPy's generators would dominate a step."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state, (bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)
