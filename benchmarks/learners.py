"""The learners alone: beside the release, and stage 2 beside the paper's Algorithm 1."""

import json
import platform
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.measure import Figure, Programs
from benchmarks.published import DATASETS
from benchmarks.workloads import load, paper_mqs
from mqsrun import load_dataset
from mqsrun.learners.mqs import classifier, ordering
from mqsrun.replication.authors import QuerySets, published_split
from mqsrun.shipped import CONFIGS
from tests.learners import plain_ordering as plain

AVX2_ALONE = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
PLAIN_ORDERS = 200


def stage_two(programs: Programs) -> Iterator[Figure]:
    inputs = _write_splits(programs.folder)
    for figure in programs.script("workloads.py", inputs, "stage_two"):
        yield figure._replace(target="1.5 times")
    if platform.machine() == "x86_64":
        for figure in programs.script("workloads.py", inputs, "stage_two", **AVX2_ALONE):
            yield figure._replace(work=f"{figure.work}, AVX2 alone", target="1.5 times")
    seconds = sum(_plain_seconds(*dataset) for dataset in load(inputs).values())
    yield Figure("The search by plain Algorithm 1 in Python, extrapolated", f"{seconds:,.0f} s")


def others(programs: Programs) -> Iterator[Figure]:
    yield from programs.script(
        "workloads.py", _write_splits(programs.folder), "proofs", "baselines"
    )
    for figure in programs.script("chaid.py"):
        yield figure._replace(work=f"`chaid`, 20,000 rows, {figure.work}", target="5 times")


def _write_splits(folder: Path) -> Path:
    """The authors' splits and query sets, in the form that `workloads.load` reads."""
    query_sets, splits = QuerySets(CONFIGS / "published" / "query-sets.csv"), {}
    for name in DATASETS:
        dataset = load_dataset(name, coding="paper")
        split = published_split(dataset)
        splits[name] = split.train.tolist(), split.tune.tolist(), query_sets.of(name, dataset.X)
    (folder / "splits.json").write_text(json.dumps(splits))
    return folder / "splits.json"


def _plain_seconds(X, y, tune, queries) -> float:
    """The time to score some random orders, scaled to as many as Algorithm 2 scores.

    It stops at once only where an order makes no error at all.
    """
    with patch.object(classifier, "best_order", wraps=ordering.best_order) as search:
        solved = paper_mqs(queries, 0).fit(X, y, tune=tune).details_["tune_errors"] == 0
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
