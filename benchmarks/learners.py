"""The learners alone, in processor seconds inside one process, after compiling."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from unittest.mock import patch

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import mqsrun
from benchmarks.measure import Figure, Program, Usage, compared
from benchmarks.published import DATASETS
from mqsrun.learners.mqs import classifier, ordering
from mqsrun.replication.authors import given_queries, published_split
from mqsrun.shipped import CONFIGS
from tests.learners import plain_ordering as plain

SEEDS = 5
PLAIN_ORDERS = 200
AUTHORS_PROGRAM = "about 135 s, the authors' program"  # see docs/performance.md


def figures(_: Program) -> Iterator[Figure]:
    datasets = [_learning_rows(name) for name in DATASETS]
    stage_two = _median_seconds(lambda seed, queries: _paper_mqs(queries, seed), datasets)
    yield Figure("Stage 2 of `mqs`", str(stage_two), AUTHORS_PROGRAM)
    by_trees = Usage(sum(_plain_seconds(*dataset) for dataset in datasets), "plain Python")
    yield Figure("The same", "", str(by_trees))
    for name, learner in {
        "`c45`": mqsrun.C45Classifier,
        "`cart`": mqsrun.CARTClassifier,
        "`evo-tree`": mqsrun.EvoTreeClassifier,
        "`acdt`": mqsrun.ACDTClassifier,
    }.items():
        yield Figure(name, str(_median_seconds(partial(_with_defaults, learner), datasets)))
    yield _chaid()


def _learning_rows(name: str) -> tuple:
    """X, y, the mask of the tune rows and the authors' queries."""
    dataset = mqsrun.load_dataset(name, coding="paper")
    split = published_split(dataset)
    rows = np.r_[split.train, split.tune]
    queries = given_queries(CONFIGS / "published" / "query-sets.csv", name, dataset.X)
    return dataset.X.iloc[rows], dataset.y.iloc[rows], np.isin(rows, split.tune), queries


def _paper_mqs(queries: list, seed: int) -> mqsrun.MQSClassifier:
    """With the authors' query set, and the search uncut."""
    return mqsrun.MQSClassifier(
        queries=queries, duplicates="first", search_budget=None, random_state=seed
    )


def _with_defaults(learner: type, seed: int, _queries: list):
    return learner(random_state=seed)


def _median_seconds(make: Callable, datasets: list[tuple]) -> Usage:
    """The median over the seeds of the time for all the data sets. The first seed compiles."""
    seconds = []
    for seed in range(SEEDS):
        start = time.process_time()
        for X, y, tune, queries in datasets:
            make(seed, queries).fit(X, y, tune=tune)
        seconds.append(time.process_time() - start)
    return Usage(median(seconds))


def _chaid() -> Figure:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 20))
    y = X[:, :5].sum(axis=1) + rng.normal(size=len(X)) / 2 > 0

    def fit(learner, note: str = "") -> Usage:
        learner.fit(X[:100], y[:100])
        start = time.process_time()
        learner.fit(X, y)
        return Usage(time.process_time() - start, note)

    rival = fit(DecisionTreeClassifier(random_state=0), "scikit-learn's tree")
    return compared("`chaid`, 20,000 × 20 numbers", fit(mqsrun.CHAIDClassifier()), rival)


def _plain_seconds(X, y, tune, queries) -> float:
    """The time to score some random orders, scaled to as many as Algorithm 2 scores.

    It stops at once only where an order makes no error at all.
    """
    with patch.object(classifier, "best_order", wraps=ordering.best_order) as search:
        solved = _paper_mqs(queries, 0).fit(X, y, tune=tune).details_["tune_errors"] == 0
    train, train_y, tune, tune_y, settings, *_ = search.call_args.args
    train_rows, tune_rows = [
        list(zip(answers.tolist(), classes.tolist(), strict=True))
        for answers, classes in [(train, train_y), (tune, tune_y)]
    ]
    rng, t = np.random.default_rng(0), len(queries)
    start = time.process_time()
    for _ in range(PLAIN_ORDERS):
        plain.count_errors(train_rows, tune_rows, rng.permutation(t).tolist())
    each = (time.process_time() - start) / PLAIN_ORDERS
    steps = ordering.population_size(t, settings.tournament) + settings.iterations_per_query * t
    return each * (1 if solved else settings.restarts * steps)
