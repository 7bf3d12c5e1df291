"""Learners on the paper's data, timed inside one process: `workloads.py SPLITS.json NAME...`.

The release runs this script too, so it uses nothing that the release lacks. It prints the
processor seconds of each piece of work, and a digest of its result.
"""

import hashlib
import json
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

import mqsrun
from mqsrun.learners.mqs import classifier, ordering

SEEDS = 9
HARD_PROOFS = ("bcw", "derm", "soy-l")


def load(path: Path) -> dict[str, tuple]:
    """X, y, the mask of the tune rows and the authors' queries, for each data set."""
    datasets = {}
    for name, (train, tune, queries) in json.loads(path.read_text()).items():
        dataset, rows = mqsrun.load_dataset(name, coding="paper"), train + tune
        datasets[name] = dataset.X.iloc[rows], dataset.y.iloc[rows], np.isin(rows, tune), queries
    return datasets


def paper_mqs(queries: list, seed: int) -> "mqsrun.MQSClassifier":
    """With the authors' query set, and the search uncut."""
    return mqsrun.MQSClassifier(
        queries=queries, duplicates="first", search_budget=None, random_state=seed
    )


def stage_two(datasets: dict) -> dict:
    searching = [0.0] * SEEDS

    def fit(seed, X, y, tune, queries):
        def timed_search(*args):
            start = time.process_time()
            found = ordering.best_order(*args)
            searching[seed] += time.process_time() - start
            return found

        with patch.object(classifier, "best_order", timed_search):
            return paper_mqs(queries, seed).fit(X, y, tune=tune)

    seconds, trees = _fits(fit, datasets)
    return {
        "Stage 2, the search alone": (median(searching), trees),
        "Stage 2 with reading the rows and building the tree": (seconds, trees),
    }


def baselines(datasets: dict) -> dict:
    def fit(learner, seed, X, y, tune, _):
        return learner(random_state=seed).fit(X, y, tune=tune)

    learners = {"`evo-tree`": mqsrun.EvoTreeClassifier, "`acdt`": mqsrun.ACDTClassifier}
    return {name: _fits(partial(fit, learner), datasets) for name, learner in learners.items()}


def proofs(datasets: dict) -> dict:
    def prove(name, solver):
        X, y, tune, _ = datasets[name]
        options = {"thresholds": "never", "duplicates": "first", "solver": solver}
        found = mqsrun.minimum_query_set(X[~tune], y[~tune], **options)
        return found.optimal, found.describe()

    measured = {}
    for solver in ("bitset", "cp-sat"):
        prove(HARD_PROOFS[0], solver)  # compiles
        start = time.process_time()
        sets = [prove(name, solver) for name in HARD_PROOFS]
        work = f"Stage 1 on bcw, derm and soy-l, by `{solver}`"
        measured[work] = time.process_time() - start, _digest(sets)
    return measured


def _fits(fit, datasets: dict) -> tuple[float, str]:
    """The median over the seeds of the time for all the data sets. The first seed compiles."""
    seconds, trees = [], []
    for seed in range(SEEDS):
        start = time.process_time()
        fitted = [fit(seed, *dataset).tree_ for dataset in datasets.values()]
        seconds.append(time.process_time() - start)
        trees += [(tree.questions, tree.labels.tolist()) for tree in fitted]
    return median(seconds), _digest(trees)


def _digest(result: object) -> str:
    return hashlib.sha256(repr(result).encode()).hexdigest()


if __name__ == "__main__":
    inputs = load(Path(sys.argv[1]))
    workloads = {workload.__name__: workload for workload in (stage_two, baselines, proofs)}
    print(json.dumps({k: v for name in sys.argv[2:] for k, v in workloads[name](inputs).items()}))
