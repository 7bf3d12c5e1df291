"""The compiled inner loop of the genetic algorithm: scoring an order, and breeding orders."""

from typing import NamedTuple

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.learners.mqs.rivals import LANES, Contest


class Population(NamedTuple):
    orders: np.ndarray  # members × queries
    errors: np.ndarray
    # The best order met so far, and its errors. It outlives the members, and the restarts.
    best_order: np.ndarray
    best_errors: np.ndarray  # one number, in an array so that a kernel can change it
    random_state: np.ndarray  # likewise


@kernel
def count_errors(order: np.ndarray, contest: Contest, alive: np.ndarray) -> int:
    """The contested tune rows that the order's tree gets wrong. `alive` is scratch space."""
    starts, present, agrees, right, weights = contest
    errors = 0
    for block in range(len(weights)):
        # Unsigned indices spare numba its test for negative ones, which blocks vectorisation.
        words = range(np.uint64(starts[block]), np.uint64(starts[block + 1]))
        # A query knocks out the rivals that disagree with the row, except in the rows where all
        # do, which are `spared`. One pass applies a query and finds whom the next one spares.
        applied, spared = order[0], ~np.uint64(0)
        for word in words:
            alive[word] = present[word]
        for query in order:
            some_agree = np.uint64(0)
            for word in words:
                alive[word] &= agrees[applied, word] | spared
                some_agree |= alive[word] & agrees[query, word]
            applied, spared = query, ~some_agree
        wrong = np.uint64(0)
        for word in words:
            wrong |= alive[word] & (agrees[applied, word] | spared) & ~right[word]
        for lane in range(LANES):
            errors += weights[block, lane] if wrong >> np.uint64(lane) & np.uint64(1) else 0
    return errors


@kernel
def evolve(
    population: Population,
    contest: Contest,
    first: int,
    last: int,
    tournament: int,
    mutation: float,
) -> int:
    """Take the steps `first` to `last` of one run, and return how many orders were scored.

    A run's first steps score its members, one each; every later step breeds one child.
    """
    orders, errors, best_order, best_errors, random_state = population
    size, length = orders.shape
    alive = np.empty(len(contest.present), dtype=np.uint64)
    child = np.empty(length, dtype=orders.dtype)
    place_of = np.empty(length, dtype=orders.dtype)
    drawn_at = np.full(size, -1)
    state = random_state[0]
    n_scored = 0
    for step in range(first, last):
        if best_errors[0] == 0:
            break
        member = step
        if step >= size:
            state, mother, father, member = _tournament(state, errors, tournament, drawn_at, step)
            for place in range(length):
                child[place] = orders[mother, place]
            if not _is_member(child, orders, father):
                state = _cross(state, child, orders, father, place_of)
            state, chance = _draw(state, 2**31)
            if chance < mutation * 2**31:
                state, one, other = _draw_two(state, length)
                child[one], child[other] = child[other], child[one]
            twin = mother if _is_member(child, orders, mother) else father
            inherits = _is_member(child, orders, twin)
            for place in range(length):
                orders[member, place] = child[place]
            if inherits:
                errors[member] = errors[twin]
                continue
        errors[member] = count_errors(orders[member], contest, alive)
        n_scored += 1
        if errors[member] < best_errors[0]:
            best_errors[0] = errors[member]
            for place in range(length):
                best_order[place] = orders[member, place]
    random_state[0] = state
    return n_scored


@kernel
def _tournament(
    state: np.uint64, errors: np.ndarray, n_entrants: int, drawn_at: np.ndarray, step: int
) -> tuple[np.uint64, int, int, int]:
    """The best, the second best and the worst of some distinct members."""
    best = second = worst = -1
    n_drawn = 0
    while n_drawn < n_entrants:
        state, member = _draw(state, len(errors))
        if drawn_at[member] == step:
            continue
        drawn_at[member] = step
        n_drawn += 1
        if best < 0 or errors[member] < errors[best]:
            best, second = member, best
        elif second < 0 or errors[member] < errors[second]:
            second = member
        if worst < 0 or errors[member] >= errors[worst]:
            worst = member
    return state, best, second, worst


@kernel
def _cross(
    state: np.uint64, child: np.ndarray, orders: np.ndarray, father: int, place_of: np.ndarray
) -> np.uint64:
    """Partially mapped crossover: swaps give `child` a random stretch of the father's order."""
    state, one, other = _draw_two(state, len(child))
    for place in range(len(child)):
        place_of[child[place]] = place
    for place in range(min(one, other), max(one, other) + 1):
        incoming, outgoing = orders[father, place], child[place]
        child[place_of[incoming]], place_of[outgoing] = outgoing, place_of[incoming]
        child[place], place_of[incoming] = incoming, place
    return state


@kernel
def _is_member(order: np.ndarray, orders: np.ndarray, member: int) -> bool:
    differences = 0
    for place in range(len(order)):
        differences |= order[place] ^ orders[member, place]
    return differences == 0


@kernel
def _draw_two(state: np.uint64, bound: int) -> tuple[np.uint64, int, int]:
    state, one = _draw(state, bound)
    state, other = _draw(state, bound - 1)
    return state, one, other + (other >= one)


@kernel
def _draw(state: np.uint64, bound: int) -> tuple[np.uint64, np.int64]:
    """A whole number below `bound`, by SplitMix64: NumPy's generators would dominate a step."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state, np.int64((bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))
