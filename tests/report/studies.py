"""Made-up results, to report on without running a learner."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np

from mqsrun.evaluation.metrics import quality
from mqsrun.report.document import Table
from mqsrun.study.results import DatasetInfo, Holdout, MethodInfo, Results, Run
from mqsrun.study.results.records import Level

ODD_NAMES = (
    '<b>&_%"',
    "=1+1",
    "a|b",
    "$x$",
    "Żółć café",
    "αβΩ",
    "决策树",
    "[x]*y*\\z^~{}#",
    "_a--b",
)
HOLDOUT = Holdout(
    truth=tuple("ab" * 20),
    first_of_its_kind=(True,) * 40,
    learned_classes=frozenset("ab"),
    rows=np.arange(160, 200),
    train_rows=np.arange(100),
    tune_rows=np.arange(100, 160),
    commonest_class="a",
)
SEED = 714786823  # the `random_state` of the first run
NO_TREE = {"nodes": None, "leaves": None, "height": None}
SOLVED = {"queries": ["a = 1", "b = 2"], "optimal": True, "solver_seconds": 1.5, "tune_errors": 3}


def run(dataset="d", method="m", seed=0, *, errors=0, holdout=HOLDOUT, scores=(), **changes):
    """A run that gets the first `errors` rows wrong."""
    other = {"a": "b", "b": "a"}
    predictions = (*(other[label] for label in holdout.truth[:errors]), *holdout.truth[errors:])
    fields = {"predictions": predictions, "seconds": 0.25, "nodes": 7, "leaves": 4, "height": 2}
    fields |= {"importances": {}, "details": {}} | changes
    confusion = Counter(zip(holdout.truth, fields["predictions"], strict=True))
    return Run(dataset, method, seed, holdout, scores=quality(confusion) | dict(scores), **fields)


def study(runs, /, *, is_redrawn=False, **changes):
    """The study of exactly the data sets, methods, seeds and folds that occur in the runs."""
    datasets, methods, seeds, folds = (
        tuple(dict.fromkeys(getattr(each, key) for each in runs))
        for key in ("dataset", "method", "repetition", "fold")
    )
    splits = {"folds": len(folds), "splitting": "a made-up split", "is_redrawn": is_redrawn}
    fields = {
        "name": "mine",
        "datasets": tuple(DatasetInfo(name, 200, 4, 2, True, **splits) for name in datasets),
        "methods": tuple(method(name) for name in methods),
        "seeds": seeds,
        "draw": "once",
        "coding": "natural",
        "alpha": 0.05,
        "compare_with_paper": False,
        "notices": (),
        "versions": {"numpy": "2.0"},
    }
    others = (*changes.pop("failures", ()), *changes.pop("timeouts", ()))
    fields |= {"planned": (*changes.pop("runs", runs), *others)} | changes
    level = Level(None, *(fields.pop(key, None) for key in ("datasets", "methods", "time_limit")))
    return Results(levels=(level,), **fields)


def with_datasets(results, *datasets):
    return replace(results, levels=(replace(results.levels[0], datasets=datasets),))


def failed(dataset, method, seed, message, **more):
    return Run(dataset, method, seed, HOLDOUT, status="failed", message=message, **more)


def timed_out(dataset, method, seed, **more):
    return Run(dataset, method, seed, HOLDOUT, status="timed out", **more)


def method(name, learner=None, given_queries=False, **params):
    return MethodInfo(name, learner or name, params, given_queries)


def grid(datasets, methods, seeds=2, **changes):
    """Runs in which later methods tend to err more and to grow larger trees."""
    chance = random.Random(0)
    return [
        run(
            dataset,
            name,
            seed,
            errors=chance.randrange(6) + index % 12,
            **{"nodes": 5 + 2 * index + 2 * chance.randrange(20), **changes},
        )
        for dataset, (index, name), seed in product(datasets, enumerate(methods), range(seeds))
    ]


def table_of(document, name):
    (table,) = [table for table in document.every(Table) if table.name == name]
    return table


def rows_of(document, name):
    return [[entry and str(entry) for entry in row] for row in table_of(document, name).rows]
