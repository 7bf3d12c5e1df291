"""Stage 2 of MQS: search for the order of the queries whose tree errs least on tune."""

import math
from typing import NamedTuple

import numpy as np

from mqsrun.learners.mqs.evolution import Population, evolve
from mqsrun.learners.mqs.rivals import Contest, find_rivals

# The budget counts work, not time, so that a capped search is repeatable. These rates turn work
# into nominal seconds, which are a little longer than a current processor's.
_SECONDS_PER_WORD = 0.5e-9  # one query applied to one word of a contest
_SECONDS_PER_COMPARISON = 3e-9  # in finding rivals
_SECONDS_PER_PLACE = 10e-9  # one place of an order, in one step of the genetic algorithm
_SECONDS_PER_CALL = 0.1  # Ctrl-C waits for a kernel
_LEAST_SCORINGS = 20_000  # under a budget, a search of fewer tune rows beats a shorter one


class Evolution(NamedTuple):
    restarts: int
    iterations_per_query: int
    tournament: int
    mutation: float


class Ordering(NamedTuple):
    order: np.ndarray
    capped: bool  # the budget left out tune rows or iterations


def best_order(
    train: np.ndarray,
    train_y: np.ndarray,
    tune: np.ndarray,
    tune_y: np.ndarray,
    evolution: Evolution,
    budget: float | None,
    rng: np.random.Generator,
) -> Ordering:
    """`train` and `tune` are answers, rows × queries; the queries tell train's classes apart."""
    n_queries = train.shape[1]
    if n_queries < 2:
        return Ordering(np.arange(n_queries), capped=False)
    seconds = math.inf if budget is None else budget
    rivalry = find_rivals(
        train,
        train_y,
        tune,
        tune_y,
        max_work=seconds / 3 / _SECONDS_PER_COMPARISON,
        max_words=seconds / _LEAST_SCORINGS / _SECONDS_PER_WORD,
    )
    seconds -= rivalry.work * _SECONDS_PER_COMPARISON
    order, capped = _search(rivalry.contest, evolution, seconds, rng)
    return Ordering(order, capped or not rivalry.is_whole)


def population_size(n_queries: int, tournament: int) -> int:
    return max(round(2 * n_queries * math.log(n_queries)), tournament)


def _search(
    contest: Contest, evolution: Evolution, seconds: float, rng: np.random.Generator
) -> Ordering:
    n_queries = len(contest.agrees)
    size = population_size(n_queries, evolution.tournament)
    population = Population(
        orders=np.tile(np.arange(n_queries, dtype=np.uint32), (size, 1)),
        errors=np.zeros(size, dtype=np.int64),
        best_order=np.arange(n_queries, dtype=np.uint32),
        best_errors=np.array([np.iinfo(np.int64).max]),
        random_state=rng.integers(2**64, size=1, dtype=np.uint64),
    )
    per_scoring, per_step = contest.agrees.size * _SECONDS_PER_WORD, n_queries * _SECONDS_PER_PLACE
    n_steps = size + evolution.iterations_per_query * n_queries
    stride = math.ceil(_SECONDS_PER_CALL / (per_scoring + per_step))

    for _ in range(evolution.restarts):
        rng.permuted(population.orders, axis=1, out=population.orders)
        for first in range(0, n_steps, stride):
            if seconds < 0:
                return Ordering(population.best_order, capped=True)
            last = min(first + stride, n_steps)
            n_scored = evolve(
                population, contest, first, last, evolution.tournament, float(evolution.mutation)
            )
            seconds -= n_scored * per_scoring + (last - first) * per_step
            if population.best_errors[0] == 0:  # only rows that no order gets right are left
                return Ordering(population.best_order, capped=False)
    return Ordering(population.best_order, capped=False)
