"""Stage 2 of MQS for one seed on the paper's 11 data sets, against plain Algorithm 1."""

import re
from collections.abc import Iterator
from statistics import median
from unittest.mock import patch

import numba
import numpy as np

from benchmarks.measure import Figure, timed
from benchmarks.published import DATASETS, parts
from mqsrun import MQSClassifier
from mqsrun.learners.mqs import classifier, evolution, ordering
from mqsrun.shipped import CONFIGS
from mqsrun.study.query_sets import QuerySets
from tests.learners import plain_ordering as plain

SEEDS = 7
PLAIN_ORDERS = 200


def figures() -> Iterator[Figure]:
    fits = [_fit_of(name) for name in DATASETS]
    plain_seconds = sum(map(_plain_seconds, fits))
    seconds = median(sum(timed(fit, seed) for fit in fits) for seed in range(SEEDS))
    yield Figure(
        "Stage 2 with set-up and final tree, one seed, 11 sets", f"{seconds:.3f} s", "0.33 s"
    )
    yield Figure(
        "The same by plain Algorithm 1 in Python (extrapolated)",
        f"{plain_seconds:,.0f} s, {plain_seconds / seconds:,.0f} times as long",
    )
    yield Figure("Vector registers in the scoring kernel", _vector_registers())


def _fit_of(name: str):
    """A function of the seed that fits MQS with the authors' query set and parameters."""
    X, y, tune = parts(name)[0]
    queries = QuerySets(CONFIGS / "published" / "query-sets.csv").of(name, X)
    params = {"queries": queries, "duplicates": "first", "search_budget": None}
    return lambda seed: MQSClassifier(**params, random_state=seed).fit(X, y, tune=tune)


def _plain_seconds(fit) -> float:
    """The time to score some random orders, scaled to as many as Algorithm 2 scores.

    It stops at once only where an order makes no error at all.
    """
    with patch.object(classifier, "best_order", wraps=ordering.best_order) as search:
        solved = fit(0).details_["tune_errors"] == 0
    train, train_y, tune, tune_y, settings, *_ = search.call_args.args
    rows = [
        list(zip(X.tolist(), y.tolist(), strict=True))
        for X, y in [(train, train_y), (tune, tune_y)]
    ]
    rng, t = np.random.default_rng(0), train.shape[1]
    orders = [rng.permutation(t).tolist() for _ in range(PLAIN_ORDERS)]
    each = timed(lambda: [plain.count_errors(*rows, order) for order in orders]) / PLAIN_ORDERS
    steps = ordering.population_size(t, settings.tournament) + settings.iterations_per_query * t
    return each * (1 if solved else settings.restarts * steps)


def _vector_registers() -> str:
    """Cached code cannot be inspected, so compile the kernel again."""
    fresh = numba.njit(error_model="numpy")(evolution.count_errors.py_func)
    words = np.zeros(0, np.uint64)
    contest = evolution.Contest(
        np.zeros(1, np.int64), words, words.reshape(0, 0), words, np.zeros((0, 64), np.int64)
    )
    fresh(np.zeros(0, np.uint32), contest, words)
    widths = re.findall(r"= and <(\d+) x i64>", fresh.inspect_llvm(fresh.signatures[0]))
    return f"{64 * max(map(int, widths))} bits wide" if widths else "none"
