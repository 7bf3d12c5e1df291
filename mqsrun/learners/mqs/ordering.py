"""Stage 2 of MQS: search for the order of the queries whose tree errs least on tune."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mqsrun import progress
from mqsrun.learners.mqs.candidates import answers
from mqsrun.learners.mqs.evolution import MEMO_BITS, Population, Scratch, evolve
from mqsrun.learners.mqs.rivals import RivalSearch, find_rivals
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree

# The budget counts work, not time, so that a capped search is repeatable. These rates turn work
# into nominal seconds, which are longer than a current processor's. To change one changes trees.
_SECONDS_PER_WORD = 0.5e-9  # one query applied to one rival of each of 64 tune rows
_SECONDS_PER_COMPARISON = 3e-9  # in finding rivals
_SECONDS_PER_POSITION = 10e-9  # one position of an order, in one step of the genetic algorithm
_SECONDS_PER_CALL = 0.1  # Ctrl-C waits for a kernel
_MIN_SCORINGS = 20_000  # under a budget, a search of fewer tune rows beats a shorter one
_Seed = tuple[np.ndarray, np.ndarray, int]  # rows of `distinct`, rows of `train`, the next query


class Evolution(NamedTuple):
    restarts: int
    iterations_per_query: int
    tournament: int
    mutation: float


class Ordering(NamedTuple):
    order: np.ndarray
    capped: bool  # the budget left out tune rows or iterations
    errors: int | None = None  # on all the tune rows, if the search counted them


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
    progress.update("Ordering the queries: comparing the tune rows with the training rows")
    found = find_rivals(
        train,
        train_y,
        tune,
        tune_y,
        max_comparisons=seconds / 3 / _SECONDS_PER_COMPARISON,
        max_rivals=64 * (seconds / _MIN_SCORINGS / _SECONDS_PER_WORD) / n_queries,
    )
    seconds -= found.comparisons * _SECONDS_PER_COMPARISON
    return _search(found, evolution, seconds, rng)


def population_size(n_queries: int, tournament: int) -> int:
    return max(round(2 * n_queries * math.log(n_queries)), tournament)


def _search(
    found: RivalSearch, evolution: Evolution, seconds: float, rng: np.random.Generator
) -> Ordering:
    """Run the genetic algorithm for at most so many nominal `seconds`."""
    n_queries = len(found.rivals.agrees)
    size = population_size(n_queries, evolution.tournament)
    population = Population(
        orders=np.tile(np.arange(n_queries, dtype=np.uint32), (size, 1)),
        errors=np.zeros(size, dtype=np.int64),
        hashes=np.zeros(size, dtype=np.uint64),
        best_order=np.arange(n_queries, dtype=np.uint32),
        best_errors=np.array([np.iinfo(np.int64).max]),
        random_state=rng.integers(2**64, size=1, dtype=np.uint64),
    )
    scratch = Scratch(
        child=np.empty(n_queries, np.uint32),
        position_of=np.empty(n_queries, np.uint32),
        entrants=np.empty(evolution.tournament, np.uint64),
        drawn_at=np.empty(size, np.int64),
        words=np.empty((3, len(found.rivals.present)), np.uint16),
        multipliers=np.random.default_rng(0).integers(2**64, size=[n_queries], dtype=np.uint64),
        memo=np.zeros((2**MEMO_BITS, 2), np.uint64),
    )
    per_scoring = n_queries * int(found.counts[::64].sum()) * _SECONDS_PER_WORD
    per_step = n_queries * _SECONDS_PER_POSITION
    n_steps = size + evolution.iterations_per_query * n_queries
    stride = math.ceil(_SECONDS_PER_CALL / (per_scoring + per_step))
    mutation = float(evolution.mutation)

    for restart in range(evolution.restarts):
        progress.update(f"Ordering {n_queries} queries: run {restart + 1} of {evolution.restarts}")
        rng.permuted(population.orders, axis=1, out=population.orders)
        scratch.drawn_at.fill(-1)
        for first in range(0, n_steps, stride):
            if seconds < 0:
                return Ordering(population.best_order, capped=True)
            last = min(first + stride, n_steps)
            n_scored = evolve(population, found.rivals, scratch, first, last, mutation)
            seconds -= n_scored * per_scoring + (last - first) * per_step
            if not population.best_errors[0]:  # only rows that no order gets right are left
                break
        if not population.best_errors[0]:
            break
    errors = found.settled_errors + int(population.best_errors[0]) if found.is_complete else None
    return Ordering(population.best_order, not found.is_complete, errors)


def build_tree(queries: Sequence[Query], distinct: Sample, train: Sample) -> Tree:
    """The paper's Algorithm 1: each node asks the first query that splits its rows, until pure.

    `distinct`, which the queries must cover, shapes the tree; all of `train` is counted in it.
    """
    distinct_says, train_says = answers(queries, distinct.X).T, answers(queries, train.X).T

    def expand(seed: _Seed) -> tuple[Node, Sequence[_Seed]]:
        rows, counted, first = seed
        counts, labels = train.class_counts(counted), distinct.y[rows]
        if not np.count_nonzero(labels - labels[0]):
            return Node(counts, label=labels[0]), ()
        index = first
        while np.count_nonzero(yes := distinct_says[index][rows]) in (0, len(rows)):
            index += 1
        also = train_says[index][counted]
        sides = (rows[yes], counted[also], index + 1), (rows[~yes], counted[~also], index + 1)
        return Node(counts, queries[index]), sides

    root = np.arange(len(distinct)), np.arange(len(train)), 0
    return Tree.build(train.schema, train.classes, root, expand)
